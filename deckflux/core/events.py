"""A row of a series' calendar, and the one table of what each kind of event means."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from deckflux.core.names import fold
from deckflux.core.period_labels import Period, iso_day

# The paper's three sizes of change, largest first, and the relabels that are no change to the game.
EventGroup = Literal["rotation", "expansion", "patch", "relabel"]
GROUPS: tuple[EventGroup, ...] = get_args(EventGroup)

# The kinds of balance patch: -1 hurts the decks that it hits, 1 helps them, and 0 does not say.
_PATCH_DIRECTIONS = {
    **dict.fromkeys(("nerf", "limit", "ban"), -1),
    **dict.fromkeys(("buff", "unban"), 1),
    **dict.fromkeys(("patch", "hotfix", "balance", "rules"), 0),
}
PATCH_KINDS = tuple(_PATCH_DIRECTIONS)

_SYNONYMS = {
    **dict.fromkeys(("restrict", "restriction", "semilimit"), "limit"),
    **dict.fromkeys(("unlimit", "unrestrict", "unrestriction"), "unban"),
    "forbidden": "ban",
}
_WORDS = (*PATCH_KINDS, *_SYNONYMS, "expansion", "rotation")
_ANY_FORM = re.compile(rf"({'|'.join(_WORDS)})(?:e?s|n?ed)?[.!:]?")


def event_kind(text: str) -> str:
    """The kind that a calendar's word stands for, in any form of the word. An unknown word is kept, in lower case.

    >>> [event_kind(word) for word in ("Banned", "nerfs", "Semi-Limited", "un-ban", "Season Reset")]
    ['ban', 'nerf', 'limit', 'unban', 'season reset']
    """
    found = _ANY_FORM.fullmatch(re.sub(r"^(un|semi)[ -]", r"\1", fold(text)))
    return _SYNONYMS.get(found[1], found[1]) if found else fold(text)


@dataclass(frozen=True)
class SeriesEvent:
    """A change to the game, as a calendar gives it.

    Attributes:
        period: The period that it falls in; None if it lies outside the series.
        kind: As `event_kind` gives it.
        label: Its name in reports.
        date: An ISO date, with or without a time.
        cards: The cards that it changes.
        archetypes: The decks that it hits, by name or by a pattern with `*`.
        copies: For a limit, the copies of each card that stay allowed; None if the calendar does not say.
    """

    period: Period | None
    kind: str
    label: str = ""
    date: str | None = None
    cards: tuple[str, ...] = ()
    archetypes: tuple[str, ...] = ()
    copies: int | None = None

    @property
    def day(self) -> str | None:
        return iso_day(self.date) if self.date else None

    @property
    def group(self) -> EventGroup:
        """A release is an expansion, and whatever is not known to be larger is a patch."""
        kind = fold(self.kind)
        return "expansion" if kind == "release" else next((group for group in GROUPS if group in kind), "patch")

    @property
    def is_patch(self) -> bool:
        """Whether its kind is one that changes the balance of the cards in play."""
        return self.kind in _PATCH_DIRECTIONS

    @property
    def is_release(self) -> bool:
        """Whether it changes the pool of cards, as an expansion or a rotation does."""
        return self.group in ("expansion", "rotation")

    @property
    def is_removal(self) -> bool:
        """Whether its cards leave the game altogether."""
        return self.kind in ("ban", "rotation")

    @property
    def direction(self) -> int:
        """-1 if it hurts the decks that it hits, 1 if it helps them, and 0 if its kind does not say."""
        return _PATCH_DIRECTIONS.get(self.kind, 0)

    @property
    def spared_copies(self) -> int:
        """The copies of each card that a list may keep as they are. A limit allows one unless it says otherwise."""
        if self.kind != "limit":
            return 0
        return 1 if self.copies is None else self.copies

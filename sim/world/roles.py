"""A card's role in each deck that plays it: as the user states it, or else the chances that the lists give each role.

A deck is built around a core card, is helped by a support card, and would do nearly as well without a filler card.
"""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from deckflux.core.arrays import Bools, Floats, padded
from deckflux.core.cards import Card, DeckList, Role, playset
from deckflux.core.list_use import ListUse, likely_lands
from deckflux.core.names import card_key, fold
from deckflux.core.played_lists import card_overlap

ROLES: tuple[Role, ...] = get_args(Role)
Land = Literal["", "land", "likely land"]

# The log odds that a card is core, if every list runs a playset and the deck plays half of all its copies...
_CORE = -0.3
# ... and what is added for each unit of the evidence in `CardRoles`.
_BY_OWNED, _BY_USE, _BY_LIVED, _BY_NAME, _BY_POWER = 2.0, 4.0, -1.5, 1.5, 0.75
# A deck that needs a card runs all that it may, so the part of a playset that a list runs counts to this power. But
# a card that no list runs twice may be limited to one, as a legendary is.
_PLAYSET_POWER, _SINGLE_POWER = 2.0, 0.75
# A deck is built around only a few cards. One with more playsets of its own than this shares the odds among them.
_CORE_CARDS = 6
# Added where the deck's core is stated to be other cards, and for a likely land.
_OTHER_CORE, _LIKELY_LAND = -1.0, -2.5
# The log odds that a card which is not core is filler, if every list runs a playset; and if hardly any list runs it.
# A card that unlike decks choose too is good in its own right, so it is less likely to be filler.
_FILLER, _FILLER_IF_RARE, _FILLER_BY_OTHERS = -1.1, 1.5, -3.0
_CERTAIN = 50.0  # in log odds
# A role with this chance is taken as known.
_SURE = 0.97
# Decks count as one by their card overlap to this power, so splitting a deck in two changes nothing.
_LIKENESS = 4
# A deck that nobody plays yet still counts as this much of play, so that it can own a card.
_LEAST_SHARE = 0.002
# A shorter word of a card, such as "Red" or "ex", does not name a deck.
_SHORTEST_WORD = 4


@dataclass(frozen=True, eq=False)
class CardRoles:
    """One card's role in each deck, and the evidence for it. The first axis is the deck."""

    card: str
    land: Land
    by_copies: Floats  # [deck, n]: the fraction of its lists that run n + 1 copies
    owned: Floats  # the fraction of all played copies that it plays, together with the decks that are like it
    lived: Floats  # the largest share that it had without the card in the past year, over its share now; at most 1
    namesake: Bools  # it is named after the card
    stated: Bools  # the user gives the role
    core_odds: Floats  # in logs
    filler_odds: Floats  # in logs, if the card is not core

    @functools.cached_property
    def held(self) -> Floats:
        """The fraction of its lists that run the card."""
        return np.asarray(self.by_copies.sum(axis=1))

    @functools.cached_property
    def chances(self) -> Floats:
        """`[deck, role]`, in the order of `ROLES`."""
        core, filler = expit(self.core_odds), expit(self.filler_odds)
        return np.column_stack([core, (1 - core) * (1 - filler), (1 - core) * filler])

    @property
    def core(self) -> Floats:
        """How far a central run takes it to be core. As in the median draw, an unlikely role does not count."""
        return np.asarray(np.clip(2 * self.chances[:, 0] - 0.5, 0, 1))

    @property
    def likeliest(self) -> list[Role]:
        return [ROLES[role] for role in self.chances.argmax(axis=1).tolist()]

    @property
    def is_known(self) -> Bools:
        """Whether it is stated, or the evidence is strong, that the card is core or that it is not."""
        return np.asarray(np.abs(self.chances[:, 0] - 0.5) >= _SURE - 0.5)

    def copies_over(self, limit: float = 0) -> Floats:
        """The mean copies in its lists beyond `limit`."""
        return np.asarray(self.by_copies @ np.maximum(self._counts - limit, 0))

    def part_over(self, limit: float) -> Floats:
        """The mean over its lists of the fraction of their copies that are beyond `limit`."""
        return np.asarray(self.by_copies @ np.maximum(1 - limit / self._counts, 0))

    @property
    def _counts(self) -> Floats:
        return np.arange(1.0, self.by_copies.shape[1] + 1)

    def with_stated(self, roles: Mapping[int, Role]) -> Self:
        if not roles:
            return self
        stated, core, filler = self.stated.copy(), self.core_odds.copy(), self.filler_odds.copy()
        for deck, role in roles.items():
            stated[deck] = True
            core[deck], filler[deck] = (_CERTAIN if role == each else -_CERTAIN for each in ("core", "filler"))
        return replace(self, stated=stated, core_odds=core, filler_odds=filler)

    def with_adopters(self, decks: Sequence[int]) -> Self:
        """These decks have only now taken the card up, so they have lived without it."""
        lived = self.lived.copy()
        lived[decks] = 1.0
        return replace(self, lived=lived, core_odds=self.core_odds + _BY_LIVED * (lived - self.lived))

    def filled_from(self, other: "CardRoles") -> Self:
        """With the rows of `other`, which may have more decks, for the decks that do not hold the card here."""
        size, width = len(other.held), max(self.by_copies.shape[1], other.by_copies.shape[1])
        own = padded(self.held, size) > 0
        by_copies = np.where(
            own[:, None], padded(padded(self.by_copies.T, size).T, width), padded(other.by_copies, width)
        )
        names = ("owned", "lived", "namesake", "stated", "core_odds", "filler_odds")
        rows: dict[str, Any] = {
            name: np.where(own, np.resize(getattr(self, name), size), getattr(other, name)) for name in names
        }
        return replace(self, by_copies=by_copies, **rows)


@dataclass(frozen=True, eq=False)
class RoleEvidence:
    """What is known of the decks and their cards as a scenario starts."""

    use: ListUse = field(default_factory=lambda: ListUse.of({}, {}))
    shares: Mapping[str, float] = field(default_factory=dict)
    lists: Mapping[str, Sequence[DeckList]] = field(default_factory=dict)  # by deck, with any stated roles and powers
    cards: Mapping[str, Card] = field(default_factory=dict)
    borrowed: Mapping[str, str] = field(default_factory=dict)  # a deck without lists -> the deck that lends it some
    names_tell: bool = True  # False if the decks were named after their cards by a program

    def roles(self, card: str, decks: Sequence[str]) -> CardRoles:
        return _roles(self, card, tuple(decks))

    def of_lists(self, decks: Sequence[str], lists: Sequence[tuple[DeckList, ...]]) -> "RoleEvidence":
        """The evidence of these `lists[deck]` alone, for cards that have come into them since the start."""
        return _of_lists(self, tuple(decks), tuple(lists))

    def land(self, card: str) -> Land:
        """Whether a card is a land or a basic resource, or the lists treat it as a land."""
        known = self.cards.get(card) or Card(card, 0)
        if known.is_land or known.is_basic:
            return "land"
        return "likely land" if not (known.types or known.mana) and card in likely_lands(self.use) else ""

    def substitute(self, card: str, deck: str) -> str:
        """The card that the deck's lists without `card` most often run in its place; empty if there is none."""
        use = self.use
        now, holds = use.now * (use.deck_of == use.rows_of([deck])[0]), use.copies_of(card) > 0
        if not 0.05 < (held := now @ holds) < 0.95:
            return ""
        gains = (now * np.where(holds, -1 / held, 1 / (1 - held))) @ use.copies
        return use.cards[gains.argmax()] if gains.max() >= 0.5 else ""


@functools.lru_cache(maxsize=64)
def _of_lists(evidence: RoleEvidence, decks: tuple[str, ...], lists: tuple[tuple[DeckList, ...], ...]) -> RoleEvidence:
    by_deck = dict(zip(decks, lists, strict=True))
    cards = {card.name: card for each in lists for deck in each for card in deck.cards}
    return replace(evidence, use=ListUse.of(by_deck, evidence.shares), lists=by_deck, cards=cards)


class _Field(NamedTuple):
    """What the roles of all cards have in common. Decks are the rows of `ListUse.by_deck`."""

    shares: Floats
    owned: Floats  # [deck, card], with a last card that nobody plays
    in_use: Floats  # [deck, card]: 1 if every list runs a playset
    crowding: Floats  # what the deck's other candidates add to the log odds that a card is core
    roles: Mapping[str, dict[int, Role]]  # by card and deck, those that the lists state
    powers: Mapping[str, dict[int, float]]  # by card and deck: its measured power, less the usual for its cost
    has_core: Bools  # some card is stated to be core
    titles: list[set[str]]  # the words of its names


@functools.lru_cache(maxsize=64)
def _field_of(evidence: RoleEvidence) -> _Field:
    use, size = evidence.use, len(evidence.use.decks) + 1
    means = use.by_deck_matrix(use.now) @ use.copies
    alike = card_overlap(csr_array(means), use.cards) ** _LIKENESS
    sizes, nameless = use.copies.sum(axis=1), use.copies_of("")
    # Lists that stand in for a table of holders are mostly nameless. They say who holds a card, but not how a deck
    # is built, so any number of copies counts as a playset there.
    is_stand_in = 2 * nameless > sizes
    unknown = use.by_deck(use.now * is_stand_in) > 0
    alike[unknown], alike[:, unknown] = 0, 0
    np.fill_diagonal(alike, 1)
    roles: dict[str, dict[int, Role]] = {}
    powers: dict[str, dict[int, float]] = {}
    has_core, titles = np.zeros(size, bool), [set[str]() for _ in range(size)]
    for deck, name in enumerate(use.decks):
        lists = sorted(evidence.lists.get(name, ()), key=lambda each: each.weight)  # the main list has the last word
        for each in lists:
            for card in dict.fromkeys(each.cards):
                if role := "core" if card.key or card in each.commanders else card.role:
                    roles.setdefault(card.name, {})[deck] = role
                    has_core[deck] |= role == "core"
                if card.power is not None:
                    powers.setdefault(card.name, {})[deck] = card.power - Card("", card.cost).power_before_patches
        if evidence.names_tell:
            titles[deck] = _words(" ".join([name, *(each.archetype for each in lists)]))
            titles[deck] -= {fold(each.deck_class) for each in lists}
    shares = np.maximum([*(evidence.shares.get(name, 0.0) for name in use.decks), 0.0], _LEAST_SHARE)
    played = padded(shares[:, None] * means.toarray(), len(use.cards) + 1)
    owned = alike @ played / np.maximum(played.sum(axis=0), 1e-12)
    parts = csr_array(use.copies.multiply(1 / np.where(is_stand_in, 1.0, playset(sizes))[:, None])).minimum(1)
    is_single = (use.copies > 1).sum(axis=0) == 0
    parts.data **= np.where(is_single, _SINGLE_POWER, _PLAYSET_POWER)[parts.indices]
    in_use = padded((use.by_deck_matrix(use.now) @ parts).toarray(), len(use.cards) + 1)
    candidates = (owned * in_use) @ [*(bool(card) and not evidence.land(card) for card in use.cards), False]
    crowding = -np.log(np.maximum(candidates / _CORE_CARDS, 1))
    return _Field(shares, owned, in_use, crowding, roles, powers, has_core, titles)


@functools.lru_cache(maxsize=4096)
def _roles(evidence: RoleEvidence, card: str, decks: tuple[str, ...]) -> CardRoles:
    use, known, land = evidence.use, _field_of(evidence), evidence.land(card)
    copies = use.copies_of(card)
    by_copies = np.zeros((len(known.shares), max(int(copies.max(initial=0)), 1) + 1))
    np.add.at(by_copies, (use.deck_of, copies.astype(int)), use.now)
    column = use.cards.index(card) if card in use.cards else -1
    owned, in_use = known.owned[:, column], known.in_use[:, column]
    without = (use.by_deck_matrix((copies == 0).astype(float)) @ use.windows.T).toarray().max(axis=1, initial=0)
    lived = np.minimum(without / known.shares, 1)
    words = [word for word in _words(card) if len(word) >= _SHORTEST_WORD]
    namesake = np.array([any(each.startswith(word) for each in title for word in words) for title in known.titles])
    edge = np.zeros(len(known.shares))
    for deck, power in known.powers.get(card, {}).items():
        edge[deck] = _BY_POWER * np.clip(power, -2, 2)
    edge += {"": 0.0, "likely land": _LIKELY_LAND, "land": -2 * _CERTAIN}[land]
    core = _CORE + _BY_OWNED * (owned - 0.5) + _BY_USE * (in_use - 1) + _BY_LIVED * lived + _BY_NAME * namesake
    core += edge + known.crowding + _OTHER_CORE * known.has_core
    filler = _FILLER + (_FILLER_IF_RARE - _FILLER) * (1 - np.sqrt(in_use)) + _FILLER_BY_OTHERS * (1 - owned) - edge
    rows = use.rows_of(decks)
    columns: list[Any] = [by_copies[:, 1:], owned, lived, namesake, np.zeros(len(core), bool), core, filler]
    found = (each[rows] for each in columns)
    stated = known.roles.get(card, {})
    return CardRoles(card, land, *found).with_stated(
        {deck: stated[row] for deck, row in enumerate(rows.tolist()) if row in stated}
    )


def _words(name: str) -> set[str]:
    return {card_key(word) for word in re.findall(r"\w+", name)}

"""Tables that say which archetypes hold a card and what a patch did to it, for series without lists."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from deckflux import scenarios
from deckflux.core.cards import ChangeKind, Role
from deckflux.core.names import fold

BUNDLED_HOLDERS = scenarios.FOLDER / "records" / "card-holders.csv"
DECK_SIZE, MOST_MANA = 30, 10


@dataclass(frozen=True)
class Holding:
    """An archetype holds a card: unless more is known, two copies in 30 at a cost of 3, changed by one mana."""

    card: str
    archetype: str
    copies: float = 2.0  # the mean in a list of DECK_SIZE cards
    cost: int = 3
    key: bool = False  # the deck is built around it
    patch: str = ""  # "" for any
    kind: ChangeKind | None = None
    mana: int = 1  # by how much a change of cost moves it
    role: Role | None = None


@dataclass(frozen=True)
class CardRecords:
    """The user's tables of holders and of changes, whose rows have no archetype. The bundled table backs both."""

    holders: Sequence[Holding] = ()
    changes: Sequence[Holding] = ()

    def states_holders(self, card: str, label: str) -> bool:
        """Whether the user's table has the card, at the patch of this label."""
        return bool(_rows_of(card, label, self.holders))

    def holders_of(self, card: str, label: str) -> list[Holding]:
        """The decks that held the card at the patch of this label, all with one cost and one change."""
        if not (rows := _rows_of(card, label, self.holders) or _rows_of(card, label, bundled_holders())):
            return []
        change = self.change_of(card, label) or rows[0]
        return [replace(row, card=fold(card), cost=rows[-1].cost, kind=change.kind, mana=change.mana) for row in rows]

    def change_of(self, card: str, label: str) -> Holding | None:
        """The first row that says what the patch of this label did to the card."""
        tables = (self.changes, self.holders, bundled_holders())
        return next((row for rows in tables for row in _rows_of(card, label, rows) if row.kind), None)


@cache
def bundled_holders() -> tuple[Holding, ...]:
    """The holders of the cards in the patches of the track record."""
    kinds: dict[str, ChangeKind] = {"mana": "mana", "stat": "stat", "text": "text"}
    return tuple(
        Holding(
            row["card"],
            row["archetype"],
            copies=float(row["copies"]) * DECK_SIZE / float(row["deck_size"]),
            cost=int(row["cost"]),
            key=row["key"] == "yes",
            kind=kinds.get(row["kind"]),
            mana=int(row["mana_change"]) if row["kind"] == "mana" else 1,
        )
        for row in csv.DictReader(BUNDLED_HOLDERS.read_text("utf-8").splitlines())
    )


def _rows_of(card: str, label: str, rows: Sequence[Holding]) -> list[Holding]:
    """The card's rows for the patch that `label` names; else those for any patch; else those of its only patch."""
    wanted = fold(card)
    found = [row for row in rows if fold(row.card) == wanted]
    patches = {fold(row.patch) for row in found}
    named = [patch for patch in patches if patch and re.search(rf"(?<![\d.]){re.escape(patch)}(?!\.?\w)", fold(label))]
    if not named and len(patches) == 1:
        return found
    return [row for row in found if fold(row.patch) == max(sorted(named), key=len, default="")]

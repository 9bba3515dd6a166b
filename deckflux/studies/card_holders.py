"""Which archetypes hold a card, and what a patch did to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import pandas as pd

from deckflux import scenarios
from deckflux.core.cards import ChangeKind
from deckflux.core.names import fold
from deckflux.io.decklists.card_columns import read_flags
from deckflux.io.files import StrPath
from deckflux.io.headers import header_key
from deckflux.io.table_search import read_table
from deckflux.io.tables import Table

BUNDLED_HOLDERS = scenarios.FOLDER / "records" / "card-holders.csv"
DECK_SIZE, MOST_MANA = 30, 10

_CHANGE_COLUMNS = {"card": ("card name",), "patch": (), "kind": ("change",), "mana_change": ("mana",)}
_HOLDER_COLUMNS = {
    "archetype": ("deck", "deck name"),
    "copies": ("count", "quantity", "qty"),
    "deck_size": (),
    "cost": ("cost_x", "mana", "mana cost", "mana value"),  # the first is what joining two tables makes of it
    "key": ("key card", "combo piece"),
    **_CHANGE_COLUMNS,
}
_KINDS: dict[str, ChangeKind] = {"mana": "mana", "cost": "mana", "stat": "stat", "stats": "stat", "text": "text"}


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


@dataclass(frozen=True)
class CardRecords:
    """The user's holders, and changes without an archetype. The bundled holders stand behind both."""

    holders: Sequence[Holding] = ()
    changes: Sequence[Holding] = ()

    @classmethod
    def read(cls, holders: StrPath | None = None, changes: StrPath | None = None) -> Self:
        return cls(() if holders is None else read_holders(holders), () if changes is None else read_changes(changes))

    def holders_of(self, card: str, label: str) -> list[Holding]:
        """The decks that held the card at the patch of this label, all with one cost and one change."""
        changes, own, bundled = (_rows_of(card, label, rows) for rows in (self.changes, self.holders, _bundled()))
        if not (rows := own or bundled):
            return []
        change = next((row for row in (*changes, *own, *bundled) if row.kind), rows[0])
        return [replace(row, card=fold(card), cost=rows[-1].cost, kind=change.kind, mana=change.mana) for row in rows]


def read_holders(path: StrPath) -> list[Holding]:
    """A table of `card` and `archetype`, with optional `copies`, `deck_size`, `cost`, `key` and a change's columns."""
    table = read_table(path, _HOLDER_COLUMNS, required=["card", "archetype"])
    # A column of this name may also be about something else, such as minions and spells.
    has_kinds = bool(_folded(table, "kind")["kind"].isin(_KINDS).any())
    if has_kinds and "cost" in table and header_key(table.header("cost")) == "mana" and "mana_change" not in table:
        raise table.error("is this the card's cost or the change to it? Name it cost or mana_change", role="cost")
    changes, archetypes = _changes(table, has_kinds), table.names("archetype")
    sizes, costs = table.numbers("deck_size").fillna(DECK_SIZE), table.numbers("cost").fillna(Holding.cost)
    copies = table.numbers("copies").fillna(Holding.copies * sizes / DECK_SIZE)
    table.refuse(sizes < 1, "{} is not the size of a deck", "deck_size")
    table.refuse((copies <= 0) | (copies > sizes), "{} should be above 0, and at most the deck's size", "copies")
    table.refuse((costs < 0) | (costs % 1 > 0), "{} is not a whole number from 0 up", "cost")
    table.refuse(
        _folded(table, "card", "patch", "archetype").duplicated(), "{} is given twice for this card", "archetype"
    )
    rows = zip(
        changes, archetypes, copies * DECK_SIZE / sizes, costs.astype(int), read_flags(table, "key"), strict=True
    )
    return [replace(row, archetype=name, copies=copies, cost=cost, key=key) for row, name, copies, cost, key in rows]


@cache
def _bundled() -> list[Holding]:
    return read_holders(BUNDLED_HOLDERS)


def read_changes(path: StrPath) -> list[Holding]:
    """A table of `card` and `kind`, with optional `mana` and `patch`."""
    table = read_table(path, _CHANGE_COLUMNS, required=["card", "kind"])
    changes = _changes(table, has_kinds=True)
    table.refuse(_folded(table, "card", "patch").duplicated(), "{} is given twice for one patch", "card")
    return changes


def _changes(table: Table, has_kinds: bool) -> list[Holding]:
    if not len(table):
        raise table.error("the table has no rows")
    cards, patches = table.names("card"), table.text("patch")
    if not has_kinds:
        return [Holding(card, "", patch=patch) for card, patch in zip(cards, patches, strict=True)]
    words = _folded(table, "kind")["kind"]
    table.refuse(~words.isin([*_KINDS, "", "nerf", "buff", "ban"]), "{} is none of mana, stat and text", "kind")
    kinds = words.map(_KINDS)
    mana = table.numbers("mana_change").abs().where(kinds == "mana").fillna(Holding.mana)
    table.refuse(
        ~mana.isin(range(1, MOST_MANA + 1)), f"{{}} is not a whole number from 1 to {MOST_MANA}", "mana_change"
    )
    stated = _folded(table, "card", "patch").assign(kind=kinds, mana=mana)[kinds.notna()].drop_duplicates()
    table.refuse(stated.duplicated(["card", "patch"]), "{} has another change on an earlier line", "card")
    rows = zip(cards, patches, words, mana.astype(int), strict=True)
    return [Holding(card, "", patch=patch, kind=_KINDS.get(word), mana=size) for card, patch, word, size in rows]


def _folded(table: Table, *roles: str) -> pd.DataFrame:
    return pd.DataFrame({role: table.text(role).astype(str).map(fold) for role in roles})


def _rows_of(card: str, label: str, rows: Sequence[Holding]) -> list[Holding]:
    """The card's rows for the patch that `label` names; else those for any patch; else those of its only patch."""
    own = [row for row in rows if fold(row.card) == fold(card)]
    patches = {fold(row.patch) for row in own}
    named = [patch for patch in patches if patch and re.search(rf"(?<![\d.]){re.escape(patch)}(?!\.?\w)", fold(label))]
    if not named and len(patches) == 1:
        return own
    return [row for row in own if fold(row.patch) == max(sorted(named), key=len, default="")]

"""Read a user's tables of who holds a card, and of what a patch did to it."""

from dataclasses import replace
from typing import Any

import pandas as pd

from deckflux.core.card_holders import DECK_SIZE, MOST_MANA, CardRecords, Holding
from deckflux.core.cards import ChangeKind
from deckflux.core.names import fold
from deckflux.io.decklists.cards import read_flags
from deckflux.io.decklists.table import read_roles
from deckflux.io.files import StrPath
from deckflux.io.tables import Table, header_key, read_table

_CHANGE_COLUMNS = {"card": ("card name",), "patch": (), "kind": ("change",), "mana_change": ("mana",)}
_HOLDER_COLUMNS = {
    "archetype": ("deck", "deck name"),
    "copies": ("count", "quantity", "qty"),
    "deck_size": (),
    "cost": ("cost_x", "mana", "mana cost", "mana value"),  # the first is what joining two tables makes of it
    "key": ("key card", "combo piece"),
    "role": ("card role",),
    **_CHANGE_COLUMNS,
}
_KINDS: dict[str, ChangeKind] = {"mana": "mana", "cost": "mana", "stat": "stat", "stats": "stat", "text": "text"}


def read_card_records(holders: StrPath | None = None, changes: StrPath | None = None) -> CardRecords:
    """The tables in these files; either may be left out."""
    return CardRecords(read_holders(holders) if holders else (), read_changes(changes) if changes else ())


def read_holders(path: StrPath) -> list[Holding]:
    """A table of `card` and `archetype`, with optional `copies`, `deck_size`, `cost`, `key`, `role` and a change's."""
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
    is_repeat = _folded(table, "card", "patch", "archetype").duplicated()
    table.refuse(is_repeat, "{} is given twice for this card", "archetype")
    facts: dict[str, Any] = {"archetype": archetypes, "copies": copies * DECK_SIZE / sizes, "cost": costs.astype(int)}
    facts |= {"key": read_flags(table, "key"), "role": [role or None for role in read_roles(table)]}
    rows = zip(changes, zip(*facts.values(), strict=True), strict=True)
    return [replace(row, **dict(zip(facts, values, strict=True))) for row, values in rows]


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
    cause = f"{{}} is not a whole number from 1 to {MOST_MANA}"
    table.refuse(~mana.isin(range(1, MOST_MANA + 1)), cause, "mana_change")
    stated = _folded(table, "card", "patch").assign(kind=kinds, mana=mana)[kinds.notna()].drop_duplicates()
    table.refuse(stated.duplicated(["card", "patch"]), "{} has another change on an earlier line", "card")
    rows = zip(cards, patches, words, mana.astype(int), strict=True)
    return [Holding(card, "", patch=patch, kind=_KINDS.get(word), mana=size) for card, patch, word, size in rows]


def _folded(table: Table, *roles: str) -> pd.DataFrame:
    return pd.DataFrame({role: table.text(role).astype(str).map(fold) for role in roles})

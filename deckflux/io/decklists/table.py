"""Deck lists as a plain table: one row for each card of each list."""

import math
from pathlib import Path
from typing import Any

import pandas as pd

from deckflux.core.names import fold
from deckflux.io.decklists.card_file import CardFile
from deckflux.io.decklists.codes import decode
from deckflux.io.decklists.draft import MOST_COPIES, MOST_MANA, Draft, Line, parse_style
from deckflux.io.tables import Table, is_total

CARD_HEADERS = ("card name", "name", "cards")
COLUMNS = {
    "archetype": ("archetype name", "deck archetype", "deck", "deck name"),
    "card": CARD_HEADERS,
    "cost": ("mana", "mana cost", "mana value", "cmc", "energy"),
    "code": ("deck code", "deckstring"),
    "list": ("list name", "variant", "version", "build", "deck list", "deck", "deck name"),
    "copies": ("count", "quantity", "qty", "amount", "number", "n"),
    "power": ("strength",),
    "draws": ("draw", "cards drawn", "card draw"),
    "key": ("key card", "combo piece"),
    "set": ("card set", "expansion"),
    "style": ("speed",),
    "weight": ("list weight",),
    "class": ("hero", "family", "faction"),
    "key_bonus": (),
    "sideboard": ("board", "section", "zone", "sideboarded"),
}
SHAPES = (("archetype", "card"), ("archetype", "code"), ("card", "copies"))

_YES = dict.fromkeys(("1", "1.0", "yes", "y", "true", "x", "✓", "key", "side", "sideboard", "sb"), True)
_NO = dict.fromkeys(("", "0", "0.0", "no", "n", "false", "-", "main", "mainboard", "maindeck", "deck"), False)


def read_list_table(table: Table, cards: CardFile | None) -> list[Draft]:
    table = table.rows(~read_flags(table, "sideboard"))
    table = table.rows([not is_total(name) for name in table.text("card")])
    if not len(table):
        raise table.error("there are no cards under the header")
    file, coded = Path(table.grid.file), "card" not in table
    drafts: dict[tuple[object, ...], Draft] = {}
    for line, row in _rows(table).items():
        place = table.grid.place(line)
        row["archetype"] = row["archetype"] or file.stem
        identity = (line,) if coded else (fold(row["archetype"]), fold(row["list"] or ""))
        draft = drafts.setdefault(identity, Draft(file, place, row["archetype"], row["list"] or ""))
        row["style"] = row["style"] and parse_style(row["style"], file, place)
        _add_list_facts(draft, row, table, line)
        if coded:
            decoded = decode(row["code"], cards, file, place)
            draft.lines, draft.assumptions = decoded.lines, decoded.assumptions
            draft.deck_class = draft.deck_class or decoded.deck_class
        else:
            copies = 1 if row["copies"] is None else row["copies"]
            facts = row["cost"], row["power"], row["draws"], row["set"], row["key"]
            draft.lines.append(Line(row["card"], copies, place, *facts))
    return list(drafts.values())


def read_flags(table: Table, role: str) -> pd.Series:
    """A column of yes and no; blank or absent is no."""
    flags = table.text(role).astype(object).map(fold).map(_YES | _NO)
    table.refuse(flags.isna(), "{} is neither yes nor no", role)
    return flags.astype(bool)


def _rows(table: Table) -> dict[int, dict[str, Any]]:
    """Each row by its line, with None for what is blank."""
    named = ("archetype", "card" if "card" in table else "code")
    columns = {role: table.names(role) if role in table else table.text(role) for role in named}
    columns |= {role: table.text(role) for role in ("list", "set", "style", "class")}
    columns |= {role: table.numbers(role) for role in ("power", "key_bonus", "weight")}
    table.refuse(columns["weight"] < 0, "{} is negative", "weight")
    columns["key"] = read_flags(table, "key")
    wholes = {"cost": MOST_MANA, "copies": MOST_COPIES, "draws": MOST_COPIES}
    for role, most in wholes.items():
        columns[role] = numbers = table.numbers(role)
        bad = (numbers % 1 > 0) | (numbers < 0) | (numbers > most)
        table.refuse(bad, f"{{}} is not a whole number from 0 to {most}", role)
    cells = {role: [_stated(cell, role in wholes) for cell in column.tolist()] for role, column in columns.items()}
    return {line: {role: cells[role][at] for role in cells} for at, line in enumerate(table.cells.index.tolist())}


def _stated(cell: Any, whole: bool) -> Any:
    if cell == "" or (isinstance(cell, float) and math.isnan(cell)):
        return None
    return int(cell) if whole else cell


def _add_list_facts(draft: Draft, row: dict[str, Any], table: Table, line: int) -> None:
    """A fact about the whole list may be on any of its rows, or on all of them alike."""
    for role, name in (("class", "deck_class"), ("style", "style"), ("weight", "weight"), ("key_bonus", "key_bonus")):
        earlier, value = getattr(draft, name), row[role]
        if value is None or (role == "class" and fold(value) == "neutral"):
            continue
        if earlier in (None, ""):
            setattr(draft, name, value)
        elif fold(str(earlier)) != fold(str(value)):
            cause = f"this list of {draft.archetype!r} has {earlier!r} above and {value!r} here"
            raise table.error(f"{cause}; tell an archetype's lists apart in a 'list' column", line, role)

"""Deck lists as a plain table, read and written: one row for each card of each list."""

import difflib
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from deckflux.core.cards import Card, DeckList
from deckflux.core.names import fold
from deckflux.io.decklists.cards import (
    CARD_COLUMNS,
    card_lines,
    read_flags,
    undrawn_rows,
    whole_numbers,
    without_sideboard,
)
from deckflux.io.decklists.draft import MOST_COPIES, ROLES, Draft, parse_style
from deckflux.io.decklists.hearthstone import HearthstoneCards, add_deck_code
from deckflux.io.tables import Table, is_total
from deckflux.io.values import is_blank

COLUMNS = {
    "archetype": ("archetype name", "deck archetype", "deck", "deck name"),
    **CARD_COLUMNS,
    "code": ("deck code", "deckstring"),
    "list": ("list name", "variant", "version", "build", "deck list", "deck", "deck name"),
    "copies": ("count", "quantity", "qty", "amount", "number", "n"),
    "key": ("key card", "combo piece"),
    "role": ("card role",),
    "style": ("speed",),
    "weight": ("list weight",),
    "class": ("hero", "family", "faction"),
    "key_bonus": (),
    "sideboard": ("board", "section", "zone", "sideboarded"),
}
SHAPES = (("archetype", "card"), ("archetype", "code"), ("card", "copies"))


def read_list_table(table: Table, cards: HearthstoneCards | None) -> list[Draft]:
    """The lists in a table with a row for each card, or for each deck code."""
    table = without_sideboard(table, kept=undrawn_rows(table))
    table = table.rows(~table.marks("card", is_total))
    if not len(table):
        raise table.error("there are no cards under the header")
    file, coded = Path(table.grid.file), "card" not in table
    rows, lines = _rows(table), {} if coded else card_lines(table)
    is_vague = table.marks("copies", lambda text: text and is_blank(text))
    table.refuse(pd.Series(is_vague, table.cells.index), "{} is not a number; an empty cell is one copy", "copies")
    copies, undrawn_lines = whole_numbers(table, "copies", MOST_COPIES), set(table.cells.index[undrawn_rows(table)])
    drafts: dict[tuple[object, ...], Draft] = {}
    for line, row in rows.items():
        place = table.grid.place(line)
        row["archetype"] = row["archetype"] or file.stem
        identity = (line,) if coded else (fold(row["archetype"]), fold(row["list"] or ""))
        draft = drafts.setdefault(identity, Draft(file, place, row["archetype"], row["list"] or ""))
        row["style"] = row["style"] and parse_style(row["style"], file, place)
        _add_list_facts(draft, row, table, line)
        if coded:
            add_deck_code(draft, row["code"], cards, place)
        else:
            stated = {"key": row["key"], "role": row["role"], "is_drawn": line not in undrawn_lines}
            draft.lines.append(replace(lines[line], copies=copies.get(line, 1), **stated))
    return list(drafts.values())


def _rows(table: Table) -> dict[int, dict[str, Any]]:
    """What each row says of its list, by its line, with None for what is blank."""
    named = ("archetype",) if "card" in table else ("archetype", "code")
    columns = {role: table.names(role) if role in table else table.text(role) for role in named}
    columns |= {role: table.text(role) for role in ("list", "style", "class")}
    columns |= {role: table.numbers(role) for role in ("key_bonus", "weight")}
    table.refuse(columns["weight"] < 0, "{} is negative", "weight")
    columns |= {"key": read_flags(table, "key"), "role": _roles(table)}
    cells = {role: [_stated(cell) for cell in column.tolist()] for role, column in columns.items()}
    return {line: {role: cells[role][at] for role in cells} for at, line in enumerate(table.cells.index.tolist())}


def _roles(table: Table) -> pd.Series:
    """Each row's role. A column that mostly holds other words, such as "removal", means something else."""
    words = table.text("role").astype(object).map(lambda text: "" if is_blank(text) else fold(text))
    stated = words[words != ""]
    alike = [word for word in set(stated) if difflib.get_close_matches(word, ROLES, cutoff=0.75)]
    if 2 * stated.isin(alike).sum() < len(stated):
        return words.map(lambda _: "")
    table.refuse(~words.isin(["", *ROLES]), "{} is not core, support or filler; leave it empty if unsure", "role")
    return words


def _stated(cell: Any) -> Any:
    return None if cell == "" or (isinstance(cell, float) and math.isnan(cell)) else cell


def _add_list_facts(draft: Draft, row: dict[str, Any], table: Table, line: int) -> None:
    """Take a row's facts about its whole list. They may be on any of its rows, but must not differ."""
    for role, name in (("class", "deck_class"), ("style", "style"), ("weight", "weight"), ("key_bonus", "key_bonus")):
        earlier, value = getattr(draft, name), row[role]
        if value is None or (role == "class" and fold(value) == "neutral"):
            continue
        if earlier in (None, ""):
            setattr(draft, name, value)
        elif fold(str(earlier)) != fold(str(value)):
            cause = f"this list of {draft.archetype!r} has {earlier!r} above and {value!r} here"
            raise table.error(f"{cause}; tell an archetype's lists apart in a 'list' column", line, role)


LISTS_TABLE = "tables/deck_lists.csv"  # where a what-if's output folder keeps the lists that it read


def list_table(lists: Iterable[DeckList]) -> pd.DataFrame:
    """A row for each card of each list, at the cost and power that any patch left it with."""
    rows = []
    for deck in lists:
        facts = {"archetype": deck.archetype, "list": deck.name, "class": deck.deck_class, "style": deck.style}
        key_bonus = deck.key_bonus if any(card.key for card in deck.cards) else None
        drawn = len(deck.draw_pile)
        for (card, is_drawn), copies in Counter((card, at < drawn) for at, card in enumerate(deck.cards)).items():
            board = {"board": "" if is_drawn else "companion", "weight": deck.weight, "key_bonus": key_bonus}
            rows.append({**facts, "card": card.name, "copies": copies, **_card_columns(card), **board})
    return pd.DataFrame(rows).replace("", None).dropna(axis=1, how="all")


def _card_columns(card: Card) -> dict[str, object]:
    is_assumed = card.power is None and card.new_cost is None and not card.power_change
    printed = card.mana if card.new_cost is None else ""
    return {
        "cost": printed or (card.current_cost if card.has_cost or card.new_cost is not None else None),
        "power": None if is_assumed else card.power_before_patches + card.power_change,
        "draws": card.draws,
        "key": "yes" if card.key else "",
        "role": None if card.key else card.role,
        "type": card.types,
        "set": card.card_set,
    }

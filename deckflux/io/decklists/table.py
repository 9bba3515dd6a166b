"""Deck lists as a plain table, read and written: one row for each card of each list."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from deckflux.core.cards import MAX_DECK_SIZE, Card, DeckList
from deckflux.core.names import deck_key, fold
from deckflux.core.notes import Note, info
from deckflux.core.words import quoted
from deckflux.io.decklists.cards import CARD_COLUMNS, card_lines, read_flags, sideboard_rows, whole_numbers
from deckflux.io.decklists.draft import MOST_COPIES, ROLES, USUAL_SIZES, Draft, parse_style, zone_of, zone_of_category
from deckflux.io.decklists.hearthstone import HearthstoneCards, add_deck_code
from deckflux.io.tables import Table, header_key, is_total
from deckflux.io.values import is_blank

COLUMNS = {
    "archetype": ("archetype name", "deck archetype", "deck", "deck name"),
    **CARD_COLUMNS,
    "code": ("deck code", "deckstring"),
    "list": ("list name", "variant", "version", "build", "deck list", "deck", "deck name"),
    "copies": ("count", "quantity", "qty", "amount", "card count", "number of copies", "number", "n"),
    "key": ("key card", "combo piece"),
    "role": ("card role",),
    "style": ("speed",),
    "weight": ("list weight",),
    "class": ("hero", "family", "faction"),
    "key_bonus": (),
    "sideboard": ("board", "section", "zone", "sideboarded"),
}
SHAPES = (("archetype", "card"), ("archetype", "code"), ("card", "copies"))
_COUNT_WORDS = re.compile(
    "cop(y|ie|ia)|count(?!er|ry)|quanti|qty|qte|anzahl|menge|cantidad|aantal|antal|ilo[sś]|枚数|数量|колич"
)
_NO_COUNT_WORDS = re.compile(
    "att?ac?k|atk|def|health|^hp|tough|life|level|rar|tier|rank|price|rating|score|owned|collect|side|^(row|index|id|no)$"
)


def with_copies(table: Table) -> Table:
    """The table with its column of copies, under any header: the one that makes whole decks, or that says so.

    Other small whole numbers beside lists that are no whole decks are refused, as they may well be the copies.
    """
    if "card" not in table or ("copies" in table and header_key(table.header("copies")) not in ("number", "n")):
        return table
    cards = table.rows(~table.marks("card", is_total) & ~sideboard_rows(table))
    lists = [cards.text(role).astype(object).map(deck_key).to_numpy() for role in ("archetype", "list")]
    taken = table.without_roles("copies", "card_id").roles.values()

    def sizes(copies: pd.Series) -> pd.Series:
        return copies.groupby(lists).sum()

    fits: dict[int, tuple[bool, ...]] = {}  # by position; the first fact weighs most
    for at, header in enumerate(map(header_key, table.headers)):
        cells = cards.cells[at].astype(object)
        numbers = pd.to_numeric(cells[cells != ""].str.strip("xX×"), errors="coerce").replace(math.inf, math.nan)
        if at not in taken and not _NO_COUNT_WORDS.search(header) and (numbers % 1 == 0).mean() > 0.5:
            size = sizes(numbers.reindex(cells.index).fillna(1))
            counts_rows = len(numbers) > 2 and (numbers.diff().iloc[1:] == 1).all()
            may_count = size.max() <= MAX_DECK_SIZE and numbers.max() > 1 and not counts_rows
            fits[at] = size.isin(USUAL_SIZES).mean() > 0.5, bool(_COUNT_WORDS.search(header)), may_count
    best = [at for at in fits if fits[at] == max(fits.values()) and any(fits[at])]
    if len(best) == 1 and any(fits[best[0]][:2]):
        others = {role: at for role, at in table.roles.items() if at != best[0]}
        return replace(table, roles=others | {"copies": best[0]})
    are_singles = sizes(pd.Series(1, cards.cells.index)).isin(USUAL_SIZES).mean() > 0.5
    if "copies" in table or not best or (are_singles and not fits[best[0]][0]):
        return table
    cause = f"{quoted([table.headers[at] for at in best], word='or')} may hold the copies of each card"
    raise table.error(f"{cause}; head the right column 'copies', or add an empty one if each row is one copy")


def _columns_note(table: Table) -> Note:
    """How a table of lists was read."""
    uses = ", ".join(f"{table.header(role)!r} as {role}" for role in sorted(table.roles, key=table.roles.__getitem__))
    rest = [header for at, header in enumerate(table.headers) if header and at not in table.roles.values()]
    passed_over = f" Passed over: {quoted(rest, 40)}." if rest else ""
    singles = " Each row is one copy." if "card" in table and "copies" not in table else ""
    return info("list_columns", f"Columns of {table.short_name}: {uses}.{passed_over}{singles}")


def read_list_table(table: Table, cards: HearthstoneCards | None, notes: list[Note]) -> list[Draft]:
    """The lists in a table with a row for each card, or for each deck code."""
    table = _without_other_roles(table.rows(~table.marks("card", is_total)))
    if not len(table):
        raise table.error("there are no cards under the header")
    notes.append(_columns_note(table))
    file, coded = Path(table.grid.file), "card" not in table
    rows, lines = _rows(table), {} if coded else card_lines(table)
    is_vague = table.marks("copies", lambda text: text and is_blank(text))
    table.refuse(pd.Series(is_vague, table.cells.index), "{} is not a number; an empty cell is one copy", "copies")
    copies = whole_numbers(table, "copies", MOST_COPIES)
    drafts: dict[tuple[object, ...], Draft] = {}
    for line, row in rows.items():
        place = table.grid.place(line)
        row["archetype"] = row["archetype"] or file.stem
        identity = (line,) if coded else (deck_key(row["archetype"]), fold(row["list"] or ""))
        draft = drafts.setdefault(identity, Draft(file, place, row["archetype"], row["list"] or ""))
        row["style"] = row["style"] and parse_style(row["style"], file, place)
        _add_list_facts(draft, row, table, line)
        if coded:
            add_deck_code(draft, row["code"], cards, place)
        else:
            stated = {fact: row[fact] for fact in ("key", "role", "zone")}
            draft.lines.append(replace(lines[line], copies=copies.get(line, 1), **stated))
    return list(drafts.values())


def _rows(table: Table) -> dict[Any, Any]:
    """What each row says of its list, by its line, with None for what is blank."""
    named = ("archetype",) if "card" in table else ("archetype", "code")
    columns = {role: table.names(role) if role in table else table.text(role) for role in named}
    columns |= {role: table.text(role) for role in ("list", "style", "class")}
    columns |= {role: table.numbers(role) for role in ("key_bonus", "weight")}
    table.refuse(columns["weight"] < 0, "{} is negative", "weight")
    rows = pd.DataFrame(columns).assign(key=read_flags(table, "key"), zone=_zones(table), role=read_roles(table))
    return rows.astype(object).where(rows.notna() & (rows != ""), None).to_dict("index")


def read_roles(table: Table) -> pd.Series:
    """The card's role in each row; empty where none is stated."""
    texts = _without_other_roles(table).text("role").astype(object)
    roles = texts.map(lambda text: "" if is_blank(text) else fold(text))
    table.refuse(~roles.isin(["", *ROLES]), "{} is not core, support or filler; leave it empty if unsure", "role")
    return roles


def _without_other_roles(table: Table) -> Table:
    """A column of roles that mostly holds other words, such as "removal", means something else."""
    words = Counter(fold(text) for text in table.text("role") if not is_blank(text))
    alike = sum(rows for word, rows in words.items() if difflib.get_close_matches(word, ROLES, cutoff=0.75))
    return table if 2 * alike >= words.total() else table.without_roles("role")


def _zones(table: Table) -> list[str]:
    """By the column of boards or, as in Archidekt's tables, by a card's first category."""
    at = next((at for at, name in enumerate(table.headers) if header_key(name) in ("category", "categories")), None)
    categories = [""] * len(table) if at is None else table.cells[at]
    return [
        "aside" if is_side else zone_of(board) or zone_of_category(category)
        for is_side, board, category in zip(sideboard_rows(table), table.text("sideboard"), categories, strict=True)
    ]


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

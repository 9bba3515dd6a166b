"""What a table says of each row's card, be it a table of lists or of cards."""

import math
import re
from dataclasses import replace

import pandas as pd

from deckflux.core.arrays import Bools
from deckflux.core.cards import Card
from deckflux.core.names import fold
from deckflux.io.decklists.draft import MOST_COPIES, MOST_MANA, Line
from deckflux.io.decklists.mana import parse_mana
from deckflux.io.tables import Table

CARD_HEADERS = ("card name", "name", "cards")
CARD_COLUMNS = {
    "card": CARD_HEADERS,
    "cost": ("mana", "mana cost", "casting cost", "mana value", "cmc", "energy"),
    "mana_value": ("cmc", "converted mana cost", "mv"),  # beside a column of printed costs
    "type": ("type line", "card type", "type", "supertype", "types", "category"),
    "stage": ("evolution stage", "subtypes", "subtype"),
    "basic": ("is basic", "basic pokemon", "basic pokémon"),
    "power": ("strength",),
    "draws": ("draw", "cards drawn", "card draw"),
    "set": ("card set", "expansion", "set code"),
}

_YES = dict.fromkeys(("1", "1.0", "yes", "y", "true", "x", "✓", "key", "side", "sideboard", "sb", "basic"), True)
_NO = dict.fromkeys(("", "0", "0.0", "no", "n", "false", "-", "main", "mainboard", "maindeck", "deck"), False)
_TRAINER = re.compile("(?i)trainer|item|supporter|tool")  # some tables give these, and fossils above all, a stage
_STAGES = {"basic": "Basic", "0": "Basic", "1": "Stage 1", "stage1": "Stage 1", "2": "Stage 2", "stage2": "Stage 2"}


def read_flags(table: Table, role: str) -> pd.Series:
    """A column of yes and no; blank or absent is no."""
    flags = table.text(role).astype(object).map(fold).map(_YES | _NO)
    table.refuse(flags.isna(), "{} is neither yes nor no", role)
    return flags.astype(bool)


def undrawn_rows(table: Table) -> Bools:
    """Those of commanders and companions, which belong to a list without being shuffled into it."""
    return table.marks("sideboard", lambda zone: fold(zone).removesuffix("s") in ("commander", "companion"))


def without_sideboard(table: Table, kept: Bools) -> Table:
    is_side = read_flags(table.rows(~kept), "sideboard").reindex(table.cells.index, fill_value=False)
    return table.without(is_side.to_numpy(), "of sideboards")


def whole_numbers(table: Table, role: str, most: int) -> dict[int, int]:
    """By line, without the blanks."""
    numbers = table.numbers(role)
    bad = (numbers % 1 > 0) | (numbers < 0) | (numbers > most)
    table.refuse(bad, f"{{}} is not a whole number from 0 to {most}", role)
    return dict(zip(numbers.dropna().index.tolist(), map(int, numbers.dropna()), strict=True))


def card_lines(table: Table) -> dict[int, Line]:
    """One copy of each row's card, by its line."""
    printed = {text: parse_mana(text) for text in table.text("cost").cat.categories if re.search(r"[^\d\s]", text)}
    symbols = [printed.get(text) for text in table.text("cost")]
    costs = whole_numbers(table, "mana_value", MOST_MANA)
    costs |= whole_numbers(table.rows([each is None for each in symbols]), "cost", MOST_MANA)
    draws = whole_numbers(table, "draws", MOST_COPIES)
    columns = table.names("card"), symbols, _types(table), table.numbers("power"), table.text("set")
    lines = {}
    for line, name, printed_cost, types, power, card_set in zip(table.cells.index.tolist(), *columns, strict=True):
        mana, cost = printed_cost or ("", costs.get(line))
        facts = None if math.isnan(power) else power, draws.get(line), card_set or None
        lines[line] = Line(name, 1, table.grid.place(line), cost, *facts, types=types, mana=mana)
    return lines


def stated_card(line: Line) -> Card:
    """A land's blank cost is 0. Any other is unknown."""
    card = Card(line.name, line.cost or 0, draws=line.draws or 0, types=line.types, mana=line.mana)
    return replace(card, card_set=line.card_set or "", has_cost=line.cost is not None or card.is_land)


def _types(table: Table) -> list[str]:
    """The type, after the stage if a column gives that."""
    stages = [_STAGES.get(fold(text).replace(" ", "").partition(",")[0], "") for text in table.text("stage")]
    stages = [
        "Basic" if is_basic else stage for stage, is_basic in zip(stages, read_flags(table, "basic"), strict=True)
    ]
    return [
        types if fold(stage) in fold(types) or _TRAINER.search(types) else f"{stage} {types or 'Pokémon'}"
        for stage, types in zip(stages, table.text("type"), strict=True)
    ]

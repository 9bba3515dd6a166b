"""Decks whose name alone does not tell them apart, such as "Control" in three classes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.names import fold
from deckflux.core.notes import Note, info
from deckflux.core.series import is_unclassified
from deckflux.core.words import quoted
from deckflux.io.grids import categorical
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.reader import ENTRIES, MATCHES, MATCHUPS, SHARES, Part
from deckflux.io.readers.common.sample import STYLES
from deckflux.io.tables import Table, is_total
from deckflux.io.values import is_blank

_SIDES = (("archetype", "class"), ("opponent", "opposing_class"))
_MOST_SLIPS = 0.1  # of a deck's rows may have a wrong class
# One deck is played in several colours, and a family is the user's own grouping.
_LOOSE = re.compile(r"(?i)colou?r|family")


def join(parts: list[Part[Any]], options: Preparation, notes: list[Note]) -> list[Part[Any]]:
    """If a name comes in several classes, a deck is its name and its class together, in every table."""
    kinds = (SHARES, ENTRIES, MATCHES, MATCHUPS)
    tables = {id(part): part.item for part in parts if part.kind in kinds and not part.origin}
    counts = [each for table in tables.values() for each in _counts(table)]
    if not counts:
        return parts
    rows = pd.concat(counts).groupby(["deck", "class"], as_index=False)[["size"]].sum()
    decks = rows.groupby("deck")["size"]
    shared = list(decks.max().index[decks.max() < (1 - _MOST_SLIPS) * decks.sum()])
    if not shared:
        return parts
    found = f"{quoted(shared, 3)} {'is' if len(shared) == 1 else 'are'} played in several classes"
    found += ", so a deck is its name and its class together."
    advice = "`--columns class=none` keeps the names as they are."
    notes.append(info("decks_by_class", found, option="columns", advice=advice))
    only_class = dict(rows.sort_values("size")[["deck", "class"]].to_numpy().tolist())
    return [replace(part, item=_named(part.item, shared, only_class)) if id(part) in tables else part for part in parts]


def _counts(table: Table) -> Iterator[pd.DataFrame]:
    """The rows of each deck in each class, for the decks whose names do not hold a class."""
    if "class" in table.named and "class" not in table:
        return
    for deck, role in _SIDES:
        if deck in table and role in table:
            pairs = pd.DataFrame({"deck": table.text(deck), "class": table.text(role)})
            sizes = pairs.groupby(["deck", "class"], observed=True).size().reset_index(name="size")
            sizes = sizes.astype({"deck": str, "class": str})
            is_style = sizes["deck"].map(fold).isin(STYLES)
            if _LOOSE.search(table.header(role)) and sizes["size"][is_style].sum() < 0.8 * len(table):
                continue
            any_class = "|".join(re.escape(fold(each)) for each in sizes["class"].unique() if each)
            has_class = re.compile(rf"(?<![a-z])({any_class})(?![a-z])").search
            names = [name for name in sizes["deck"].unique() if name and not (is_unclassified(name) or is_total(name))]
            is_bare = sizes["deck"].isin([name for name in names if not has_class(fold(name))])
            yield sizes[is_bare & ~sizes["class"].map(is_blank).astype(bool)]


def _named(table: Table, shared: list[str], only_class: dict[str, str]) -> Table:
    cells = table.cells.copy(deep=False)
    for deck, role in (side for side in _SIDES if side[0] in table):
        names, classes = table.text(deck), table.text(role)
        if role not in table:
            table.refuse(names.isin(shared), "{} is played in several classes; add a column that says which", deck)
        codes, pairs = pd.factorize(pd.MultiIndex.from_arrays([names, classes]))
        full = [
            f"{name} {family or ('' if name in shared else only_class[name])}".strip() if name in only_class else name
            for name, family in pairs
        ]
        cells[table.roles[deck]] = categorical(np.array(full, object)).take(codes)
    return replace(table, cells=cells)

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
    tables = {
        id(part): part.item for part in parts if part.kind in (SHARES, ENTRIES, MATCHES, MATCHUPS) and not part.origin
    }
    counts = [each for table in tables.values() for each in _counts(table)]
    if not counts:
        return parts
    rows = pd.concat(counts).groupby(["deck", "class"], as_index=False)[["size"]].sum()
    decks = rows.groupby("deck")["size"]
    shared = list(decks.max().index[decks.max() < (1 - _MOST_SLIPS) * decks.sum()])
    if not shared:
        return parts
    found = f"{quoted(shared, 3)} {'is' if len(shared) == 1 else 'are'} played in several classes"
    advice = "`--columns class=none` keeps the names as they are."
    notes.append(
        info(
            "decks_by_class", f"{found}, so a deck is its name and its class together.", option="columns", advice=advice
        )
    )
    only_class = dict(rows.sort_values("size")[["deck", "class"]].to_numpy().tolist())
    return [replace(part, item=_named(part.item, shared, only_class)) if id(part) in tables else part for part in parts]


def _counts(table: Table) -> Iterator[pd.DataFrame]:
    """The rows of each deck in each class, for the decks whose names do not hold a class."""
    if "class" in table.named and "class" not in table:
        return
    for deck, role in _SIDES:
        if deck in table and role in table:
            pairs = pd.DataFrame({"deck": table.text(deck), "class": table.text(role)})
            sizes = (
                pairs.groupby(["deck", "class"], observed=True, as_index=False)
                .size()
                .astype({"deck": str, "class": str})
            )
            is_style = sizes["deck"].map(fold).isin(STYLES)
            if _LOOSE.search(table.header(role)) and sizes["size"][is_style].sum() < 0.8 * len(table):
                continue
            classes = set(map(fold, sizes["class"]))
            keep = [
                _is_bare(name, classes) and not is_blank(family)
                for name, family in zip(sizes["deck"], sizes["class"], strict=True)
            ]
            yield sizes[np.array(keep, bool)]


def _is_bare(name: str, classes: set[str]) -> bool:
    is_deck = name and not is_unclassified(name) and not is_total(name)
    return bool(is_deck) and not any(
        re.search(rf"(?<![a-z]){re.escape(each)}(?![a-z])", fold(name)) for each in classes if each
    )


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

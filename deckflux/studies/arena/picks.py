"""Pick data: how often each card is taken when it is offered."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats, Ints
from deckflux.core.names import fold, unknown
from deckflux.io.decklists.card_columns import CARD_HEADERS, read_flags
from deckflux.io.table_search import read_table
from deckflux.io.tables import Table, listed
from deckflux.studies.arena.logs import GameLogs
from deckflux.studies.arena.pools import OFFER

_COLUMNS = {
    "card": CARD_HEADERS,
    "class": ("hero",),
    "pick_rate": ("pick %", "picked %", "pickrate"),
    "offered": ("times offered", "offers", "seen"),
    "picked": ("times picked", "picks", "taken"),
    "legendary": (),
    "rarity": (),
}


def pick_rate_of(picked: Floats | Ints, offered: Floats | Ints) -> Floats:
    """With one more pick in three more offers, so that a rare card's rate is neither 0 nor 1."""
    return np.asarray((picked + 1) / (offered + OFFER))


def read_picks(path: Path, logs: GameLogs) -> tuple[Floats, GameLogs]:
    """Pick rates `[class, card]`, and the logs with the legendaries that the table marks."""
    table = read_table(path, _COLUMNS, ["card"])
    if not len(table):
        raise table.error("there are no cards under the header")
    stated = _rates(table).clip(0.01, 0.99)
    cards = _numbers(table, "card", (*logs.cards, *logs.other_cards), table.names("card"))
    classes = _numbers(table, "class", logs.classes, table.text("class"))
    table.refuse(pd.concat([cards, classes], axis=1).duplicated(), "{} has a row above already", "card")
    rates = np.full((len(logs.classes), len(logs.cards)), np.nan)
    logged = cards < len(logs.cards)
    for_all, for_one = logged & (classes < 0), logged & (classes >= 0)
    rates[:, cards[for_all]] = stated[for_all].to_numpy()
    rates[classes[for_one], cards[for_one]] = stated[for_one].to_numpy()

    notes = logs.notes
    if lacking := [
        logs.cards[card] for card in np.flatnonzero((np.isnan(rates) & (logs.copies_by_class() > 0)).any(0))
    ]:
        notes += (f"No pick rate, in some class, for {listed(lacking, 3)}: one pick in three is assumed.",)
    marked = read_flags(table, "legendary") | (table.text("rarity").astype(object).map(fold) == "legendary")
    legendary = logs.legendary | {logs.cards[card] for card in cards[marked & logged]}
    return np.nan_to_num(rates, nan=1 / OFFER), replace(logs, legendary=legendary, notes=notes)


def _rates(table: Table) -> pd.Series:
    if "offered" in table and "picked" in table:
        offered, picked = table.counts("offered"), table.counts("picked")
        table.refuse(offered.isna(), "the cell is empty", "offered")
        table.refuse(picked.isna(), "the cell is empty", "picked")
        table.refuse(picked > offered, "{} is more than the times it was offered", "picked")
        return pd.Series(pick_rate_of(picked.to_numpy(), offered.to_numpy()), index=picked.index)
    if "pick_rate" not in table:
        raise table.error("pick data needs a column 'pick_rate', or the two columns 'offered' and 'picked'")
    rates = table.rates("pick_rate")
    table.refuse(rates.isna(), "the cell is empty", "pick_rate")
    return rates


def _numbers(table: Table, role: str, known: tuple[str, ...], names: pd.Series) -> pd.Series:
    """Each name's place among the known ones; −1 where blank or neutral."""
    places = {"": -1} | ({"neutral": -1} if role == "class" else {})
    places |= {fold(name): place for place, name in reversed(list(enumerate(known)))}
    numbers = names.astype(object).map(fold).map(places)
    if numbers.isna().any():
        line = int(numbers.index[numbers.isna()][0])
        raise table.error(
            f"mend or remove this row, since no game has it: {unknown(role, names[line], known)}", line, role
        )
    return numbers.astype(int)

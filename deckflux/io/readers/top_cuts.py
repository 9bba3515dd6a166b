"""Tournaments that list only their best players, and so are no fair sample of the decks played."""

import pandas as pd

from deckflux.core.notes import Note, warning
from deckflux.core.words import counted
from deckflux.io.preparation import choice_note

# In a whole field every win is someone's loss. Byes leave a small surplus of wins, and a top cut a large one.
_SURPLUS_PER_PLAYER = 0.5
_WIN_RATE = 0.55
_NEARLY_ALL = 0.9


def in_top_cuts(entries: pd.DataFrame) -> pd.Series:
    """Which entries are of a top cut. Each tournament is judged alone, so later data changes no earlier period."""
    totals = entries.groupby("tournament", observed=True)[["wins", "losses"]]
    wins, losses = (totals.transform("mean")[column] for column in ("wins", "losses"))
    cut = (wins - losses > _SURPLUS_PER_PLAYER) & (wins > _WIN_RATE * (wins + losses))
    return cut & (entries["tournament"] != "")


def drops_top_cuts(entries: pd.DataFrame, cut: pd.Series, keep: bool | None, notes: list[Note]) -> bool:
    """Whether to leave top cuts out of the shares: wherever there are whole fields to take the shares from."""
    cut = cut & entries["in_shares"]
    if keep or not cut.any():
        return False
    events = counted(entries.loc[cut, "tournament"].nunique(), "tournament")
    won = entries.loc[cut, "wins"].sum() / entries.loc[cut, ["wins", "losses"]].sum().sum()
    found = f"{events} ({counted(cut.sum(), 'entry')}) seem to list only their best players, who won {won:.0%}"
    if cut.sum() > _NEARLY_ALL * entries["in_shares"].sum():
        kept = "There is little else, so they are kept, and the shares favour strong decks."
        notes.append(warning("only_top_cuts", f"{found}. {kept}"))
        return False
    notes.append(choice_note("top_cuts_dropped", f"{found}; they are left out of the shares.", "keep_top_cuts"))
    return True

"""Count who moved from which deck to which, between one period and the next."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.series import is_unclassified
from deckflux.studies.fit.evidence import FitEvidence

# Players are dealt into groups, which serve for holding players out and for errors that allow for their habits.
GROUPS = 20
# After a launch more players than usual try things out. Wait the longer time for that to pass, if the series allows.
_LONG_WAIT_DAYS, _SHORT_WAIT_DAYS = 42, 21


@dataclass(frozen=True, eq=False)
class Switches:
    """Choices by step, where step s leads from period `periods[s]` to the next, among that step's `decks`."""

    periods: Ints
    decks: Ints  # [step, deck]
    counts: Floats  # [group, step, had a losing record, to, from]; the last `to` is every other deck
    players: int
    games: int  # in a typical record; 0 if records are not known

    @property
    def moves(self) -> int:
        """How many choices were of another deck."""
        return int(self.counts.sum() - np.trace(self.counts, axis1=3, axis2=4).sum())


def count_switches(spells: pd.DataFrame, evidence: FitEvidence) -> Switches | None:
    """Each player's main deck in a period against theirs in the next. None if no player was seen in two running."""
    choices = _choices(spells, evidence)
    choices = choices[_calm_steps(evidence)[choices["period"]]]
    periods, decks, counts = [], [], []
    for period, rows in choices.groupby("period"):
        number = int(str(period))
        leading = pd.Index(evidence.leading(slice(number, number + 2)))
        origin, target = (leading.get_indexer(pd.Index(rows[side])) for side in ("deck", "next_deck"))
        cells = rows["player"].to_numpy() % GROUPS, rows["lost"].to_numpy(int), target, origin
        table = np.zeros((GROUPS, 2, len(leading) + 1, len(leading)))
        np.add.at(table, tuple(index[origin >= 0] for index in cells), 1.0)  # a target of -1 is the last row
        if table.any():
            periods.append(number)
            decks.append(leading.to_numpy())
            counts.append(table)
    if not counts:
        return None
    games = int(choices["games"].median())
    return Switches(np.array(periods), np.array(decks), np.stack(counts, axis=1), choices["player"].nunique(), games)


def _choices(spells: pd.DataFrame, evidence: FitEvidence) -> pd.DataFrame:
    """player, period, deck, lost, games and next_deck. A deck outside the evidence is -1."""
    labels, names = pd.factorize(spells["archetype"])
    wins, losses = (spells[column].astype(float).fillna(0.0).to_numpy() for column in ("wins", "losses"))
    table = pd.DataFrame(
        {
            "player": pd.factorize(spells["player"])[0],
            "period": pd.Index(evidence.view.periods).get_indexer(pd.Index(spells["period"])),
            "label": labels,
            "games": wins + losses,
            "margin": wins - losses,
            "order": np.arange(len(spells)),
        }
    )
    table = table[(table["period"] >= 0) & ~np.array([is_unclassified(name) for name in names], bool)[labels]]
    totals = table.groupby(["player", "period", "label"], as_index=False).agg(
        {"games": "sum", "margin": "sum", "order": "max"}
    )
    main = totals.sort_values(["games", "order"]).drop_duplicates(["player", "period"], keep="last")
    main = main.assign(
        deck=evidence.view.archetypes.get_indexer(pd.Index(names))[main["label"]], lost=main["margin"] < 0
    )
    following = main[["player"]].assign(period=main["period"] - 1, next_deck=main["deck"])
    return main.merge(following, on=["player", "period"])


def _calm_steps(evidence: FitEvidence) -> Bools:
    """For each period, whether the step out of it was a free choice in ordinary times."""

    def after(days: int) -> Bools:
        launches = np.convolve(evidence.launched, np.ones(int(np.ceil(days / evidence.period_days))))
        return ~np.append((evidence.reshuffled | (launches[: len(evidence.launched)] > 0))[1:], True)

    calm = after(_LONG_WAIT_DAYS)
    return calm if calm.mean() >= 1 / 3 else after(_SHORT_WAIT_DAYS)

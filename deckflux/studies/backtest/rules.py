"""What the rules of deck choice make of one period's report: its shares and matchups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.kernels import same_class
from deckflux.core.matchups import fit_strengths
from deckflux.core.series import MetaSeries, Period
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import (
    log_pull,
    losing_chances,
    pick_chances,
    reconsider_chances,
    solve_appeal,
    step_shares,
)

# The rules move this many decks. The long tail has too few games to say where it is going, and stays as it is.
_LEADING_DECKS = 60
# A counted pair gains this many games at the win rate that the two decks' strengths imply.
_PRIOR_GAMES = 50.0
_GAMES_IN_A_RECORD = 10


@dataclass(frozen=True, eq=False)
class Report:
    """The leading decks of one period."""

    decks: Ints  # their positions among all decks
    shares: Floats  # sums to 1
    win_rates: Floats
    same_class: Bools


def read_report(series: MetaSeries, period: Period, names: pd.Index, shares: Floats) -> Report:
    """The report of `period`, in which the decks `names` had `shares`."""
    decks = np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares), _LEADING_DECKS)]
    leading = list(names[decks])
    raw, games = series.raw_matchups(period, leading)
    strengths = fit_strengths(raw, games)
    implied = expit(strengths[:, None] - strengths[None, :])
    trust = np.where(np.isnan(games), 1.0, games / (games + _PRIOR_GAMES))
    return Report(
        decks=decks,
        shares=shares[decks] / shares[decks].sum(),
        win_rates=implied + trust * np.nan_to_num(raw - implied),
        same_class=same_class([series.classes.get(name, "") for name in leading]),
    )


def choice_drift(report: Report) -> Floats:
    """Each deck's log growth in a week under the default behaviour, were the meta at rest with all matchups at 50%."""
    behaviour, even = Behaviour(), np.full_like(report.win_rates, 0.5)
    pull = log_pull(report.shares, even, report.same_class, behaviour)
    log_appeal, _ = solve_appeal(report.shares, [pull], [_leaving(report.shares, even, behaviour, 7)], np.ones(1))
    return np.asarray(np.log(_choice_step(report.shares, report, behaviour, log_appeal, 7) / report.shares))


def replicator_shares(report: Report, steps: int) -> Floats:
    """Replicator dynamics: each period, `share_i *= win rate_i against the field / 0.5`."""
    shares = report.shares
    for _ in range(steps):
        shares = shares * (report.win_rates @ shares) / 0.5
    return np.asarray(shares / shares.sum())


def kernel_shares(report: Report, steps: int, behaviour: Behaviour, period_days: float) -> Floats:
    """The choice rule with no appeal, as the paper has it."""
    shares = report.shares
    for _ in range(steps):
        shares = _choice_step(shares, report, behaviour, np.zeros_like(shares), period_days)
    return shares


def _choice_step(shares: Floats, report: Report, behaviour: Behaviour, log_appeal: Floats, days: float) -> Floats:
    picks = pick_chances(log_pull(shares, report.win_rates, report.same_class, behaviour), log_appeal)
    return step_shares(shares, _leaving(shares, report.win_rates, behaviour, days), picks)


def _leaving(shares: Floats, win_rates: Floats, behaviour: Behaviour, days: float) -> Floats:
    content, losing = reconsider_chances(behaviour, days)
    return content + (losing - content) * losing_chances(win_rates @ shares, _GAMES_IN_A_RECORD, behaviour.skill_spread)

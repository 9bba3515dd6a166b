"""A series as the arrays that both estimators read."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckflux.analysis.events import event_group
from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.kernels import Shape, log_win_rate_response, same_class, win_rate_gaps
from deckflux.core.names import fold
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.studies.fit.denoise import denoise_matchups

# A fit reads the latest periods and the decks with the highest peaks; the rest add time and little else.
MOST_PERIODS, _MOST_DECKS = 156, 100
_LEADING_DECKS = 30
_FEWEST_PERIODS = 2

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Arrays by period and deck. Event marks cover an event's period, and the next if it came in mid-period."""

    periods: pd.Index
    archetypes: pd.Index
    period_days: float
    shares: Floats
    counts: Floats  # NaN where only shares were given
    win_rates: Floats  # denoised
    win_rate_spread: Floats
    has_matchups: bool
    same_class: Bools
    patched: Bools  # any event
    reshuffled: Bools  # decks came, went or were renamed, so players did not simply choose
    launched: Bools  # an expansion or a rotation

    def leading(self, periods: slice) -> Ints:
        """The most played decks of these periods, with unplayed ones last where there are too few."""
        return np.argsort(-self.shares[periods].sum(axis=0), kind="stable")[:_LEADING_DECKS]

    def report(self, period: int, decks: Ints) -> tuple[Floats, Floats]:
        """Shares and win rates among `decks`."""
        shares = self.shares[period, decks]
        return shares / max(shares.sum(), 1e-12), self.win_rates[period][np.ix_(decks, decks)]

    def win_rate_response(self, period: int, decks: Ints, shape: Shape, softness: float) -> Floats:
        """`log g_WR` among `decks`, averaged over what each true win rate may have been."""
        gaps = win_rate_gaps(*self.report(period, decks))
        possible = gaps[..., None] + self.win_rate_spread[period][np.ix_(decks, decks)][..., None] * _NODES
        return np.asarray(log_win_rate_response(possible, shape, softness) @ _WEIGHTS / _WEIGHTS.sum())


def gather_evidence(series: MetaSeries) -> Evidence:
    table = series.share_table()
    table = table[table.sum(axis=1) > 0].iloc[-MOST_PERIODS:]
    if len(table) < _FEWEST_PERIODS:
        raise InputError(
            f"a fit learns from change, so it needs at least {_FEWEST_PERIODS} periods with classified decks, and this "
            f"series has {len(table)}; give more data, or cut dated data finer with --period-length",
            series.name,
        )
    peaks = table.max().sort_values(ascending=False, kind="stable")
    table = table[peaks[peaks > 0].index[:_MOST_DECKS]]
    periods, names, shares = table.index, table.columns, table.to_numpy(float)
    counted = series.shares[series.shares["archetype"].isin(names)].groupby("period")["count"].sum(min_count=1)
    counts = (
        shares
        / np.maximum(shares.sum(axis=1, keepdims=True), 1e-12)
        * counted.reindex(periods).to_numpy(float)[:, None]
    )
    raw, games = np.array([series.raw_matchups(period, list(names)) for period in periods]).swapaxes(0, 1)
    patched = _marks(periods, list(series.events))
    win_rates, spread = denoise_matchups(raw, games, patched.astype(float))
    upheavals = [event for event in series.events if event_group(event.kind) != "patch" or "ban" in fold(event.kind)]
    launches = [event for event in upheavals if event_group(event.kind) in ("expansion", "rotation")]
    return Evidence(
        periods=periods,
        archetypes=names,
        period_days=series.period_days or 7.0,
        shares=shares,
        counts=counts,
        win_rates=win_rates,
        win_rate_spread=spread,
        has_matchups=bool(np.isfinite(raw).any()),
        same_class=same_class([series.classes.get(name, "") for name in names]),
        patched=patched,
        reshuffled=_marks(periods, upheavals) | _vanishings(shares, counts),
        launched=_marks(periods, launches),
    )


def _marks(periods: pd.Index, events: list[SeriesEvent]) -> Bools:
    late = [event.period for event in events if event.date and event.date[:10] > str(event.period)[:10]]
    return np.asarray(periods.isin([event.period for event in events]) | np.append(False, periods.isin(late)[:-1]))


def _vanishings(shares: Floats, counts: Floats) -> Bools:
    """Periods in which a sizeable deck is suddenly gone, whether or not an event says why."""
    sizeable = (shares > 0.02) & ~(counts < 20)
    return np.append(False, (sizeable[:-1] & (shares[1:] == 0)).any(axis=1))

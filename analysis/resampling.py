"""What the measures would be with other luck: a shuffled-shares null, a bootstrap, and smaller samples."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from deckflux.analysis.information import Measure, Panel, entropy, ratio, sum_over_lags
from deckflux.core.arrays import Floats
from deckflux.core.intervals import HIGH, LOW, STANDARD_ERRORS
from deckflux.core.matchups import complete_matrix
from deckflux.core.series import Snapshot

_SHUFFLES = 200
# A period costs about as much as this many matrix cells, whatever its size.
_CELLS_OF_OVERHEAD = 2500
# Resamples are measured together, in arrays of about this many cells: larger ones fall out of the processor's cache.
_BATCH_CELLS, _MOST_IN_A_BATCH = 70_000, 50
# NumPy's hypergeometric draws refuse a larger population.
_LARGEST_URN = 10**9 - 1


class Redrawn(NamedTuple):
    """A panel's `shares[period, deck]`, `entropy[period]` and `ais[period]` in one resample, or with a row for each."""

    shares: Floats
    entropy: Floats
    ais: Floats


def affordable_draws(panel: Panel, cells: float, most: int) -> int:
    """How many redraws of the panel fit a budget of matrix cells. It depends on size alone, so results repeat."""
    cost = (panel.played.sum(axis=1) ** 2 + _CELLS_OF_OVERHEAD).sum()
    return min(int(cells // cost), most)


def shuffled_null(panel: Panel, measure: Measure, rng: np.random.Generator) -> pd.DataFrame:
    """AIS if each period's shares were dealt at random among its decks: the exact mean and an 80% range.

    New decks keep their shares, so that the null has the same entropy and the same share that scores 0.
    """
    storage, known = panel.storage(measure), panel.has_history(measure.history)
    null = np.zeros((len(panel.periods), 3))
    for row in panel.rows:
        scoring = panel.played[row] & ~np.isnan(storage[row])
        if scoring.any():
            shares, scores = panel.shares[row, scoring], storage[row, scoring]
            dealt = rng.permuted(np.tile(shares, (_SHUFFLES, 1)), axis=1)
            null[row] = shares.sum() * scores.mean(), *np.quantile(dealt @ scores, [LOW, HIGH])
    return pd.DataFrame(null * known[:, None], columns=["null_ais", "null_ais_low", "null_ais_high"])


def bootstrap_intervals(panel: Panel, measure: Measure, resamples: int, rng: np.random.Generator) -> pd.DataFrame:
    """80% intervals of entropy, AIS and explainability, from redrawing the counted decks and the counted games.

    Noise inflates AIS, so resamples lie above the estimate and their percentiles would miss it. The interval is
    therefore the estimate ± 1.28 bootstrap standard errors. It is NaN in a period whose shares have no counts.
    """

    def measures(entropies: Floats, ais: Floats) -> Floats:
        return np.stack([entropies, ais, ratio(ais, entropies)])

    def batch(size: int) -> Floats:
        drawn = _measure_redrawn(panel, measure, lambda _, seen: _resampled(seen, panel.prior_games, size, rng), size)
        return measures(drawn.entropy, drawn.ais)

    estimates = measures(panel.entropy, panel.ais(measure))
    margins = np.full_like(estimates, np.nan)
    counted = ~np.isnan(panel.sample_sizes)
    if resamples > 1 and counted.any():
        most = int(np.clip(_BATCH_CELLS // panel.played.sum(axis=1).max() ** 2, 1, _MOST_IN_A_BATCH))
        draws = np.hstack([batch(min(most, resamples - done)) for done in range(0, resamples, most)])
        margins[:, counted] = STANDARD_ERRORS * draws.std(axis=1, ddof=1)[:, counted]
    columns: dict[str, Floats] = {}
    for name, estimate, margin in zip(("entropy", "ais", "explainability"), estimates, margins, strict=True):
        columns |= {f"{name}_low": np.maximum(estimate - margin, 0.0), f"{name}_high": estimate + margin}
    return pd.DataFrame(columns)


def games_counted(panel: Panel) -> Floats:
    """The games behind each period's matchups; NaN where none are counted."""
    totals = np.array([np.nansum(panel.snapshots[row].games) if row in panel.snapshots else 0 for row in panel.rows])
    return np.where(totals > 0, totals / 2, np.nan)


def thinned(panel: Panel, measure: Measure, decks: Floats, games: Floats, rng: np.random.Generator) -> Redrawn:
    """The panel as seen from a subsample of this many decks and games in each period. NaN keeps a period whole."""
    kept_games = games / games_counted(panel)

    def redraw(row: int, snapshot: Snapshot) -> tuple[Floats, Floats]:
        shares = _thin_shares(snapshot, decks[row], rng) if decks[row] < snapshot.sample_size else snapshot.shares
        is_thinned = kept_games[row] < 1
        return shares, _thin_win_rates(panel, snapshot, kept_games[row], rng) if is_thinned else snapshot.win_rates

    return Redrawn(*(each[0] for each in _measure_redrawn(panel, measure, redraw, 1)))


def _measure_redrawn(
    panel: Panel, measure: Measure, redraw: Callable[[int, Snapshot], tuple[Floats, Floats]], size: int
) -> Redrawn:
    """`redraw` gives a period's shares and win rates in `size` resamples."""
    shape = len(panel.periods), len(panel.archetypes), size
    shares, by_lag = np.zeros(shape), np.full(shape, np.nan)
    for row, snapshot in panel.snapshots.items():
        drawn, win_rates = redraw(row, snapshot)
        shares[row, panel.played[row]] = np.atleast_2d(drawn).T
        by_lag[row, panel.played[row]] = np.atleast_2d(measure.storage(drawn, win_rates, snapshot.classes)).T
    ais = np.nansum(shares * sum_over_lags(by_lag, measure.history), axis=1).T * panel.has_history(measure.history)
    shares = shares.transpose(2, 0, 1)
    return Redrawn(shares, np.where(np.isnan(panel.entropy), np.nan, entropy(shares)), ais)


def _resampled(snapshot: Snapshot, prior_games: float, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Counted decks are drawn again, and counted pairs are played and smoothed again. The rest stays as it is."""
    shares, win_rates = np.tile(snapshot.shares, (size, 1)), np.tile(snapshot.win_rates, (size, 1, 1))
    if not np.isnan(snapshot.sample_size):
        decks = max(round(snapshot.sample_size), 1)
        shares = rng.multinomial(decks, snapshot.shares, size) / decks
    i, j = np.nonzero(np.triu(snapshot.games > 0, 1))
    games = snapshot.games[i, j, None]
    played = np.maximum(np.rint(games), 1).astype(np.int64)
    # A pair's draws come one after another, so that NumPy sets up its distribution once.
    wins = rng.binomial(played, snapshot.win_rates[i, j, None], (len(i), size))
    edges = ((wins / played - 0.5) * (games / (games + prior_games))).T
    win_rates[:, i, j], win_rates[:, j, i] = 0.5 + edges, 0.5 - edges
    return shares, win_rates


def _thin_shares(snapshot: Snapshot, size: float, rng: np.random.Generator) -> Floats:
    # Stratified rounding keeps the total where counts are weights and not whole numbers.
    urn = max(round(min(snapshot.sample_size, _LARGEST_URN)), 1)
    counts = np.diff(np.rint(np.cumsum(snapshot.shares) * urn), prepend=0).astype(np.int64)
    drawn = rng.multivariate_hypergeometric(counts, min(max(round(size), 1), urn))
    return np.asarray(drawn / drawn.sum())


def _thin_win_rates(panel: Panel, snapshot: Snapshot, kept: float, rng: np.random.Generator) -> Floats:
    raw, games = panel.series.raw_matchups(snapshot.period, snapshot.archetypes)
    i, j = np.nonzero(np.triu(games > 0, 1))
    played = np.rint(games[i, j]).astype(np.int64)
    won = np.floor(raw[i, j] * played + rng.random(len(i))).astype(np.int64)  # half a win falls either way
    wins, losses = rng.binomial(won, kept), rng.binomial(played - won, kept)
    games[i, j] = games[j, i] = wins + losses
    raw[i, j] = ratio(wins.astype(float), games[i, j])
    raw[j, i] = 1 - raw[i, j]
    return complete_matrix(raw, games, panel.prior_games)[0]

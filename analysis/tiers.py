"""What analysts read first: the tier list, and a meta's diversity, polarity and distance from a Nash equilibrium."""

import numpy as np
import pandas as pd

from deckflux.analysis.information import Panel, has_matchups
from deckflux.core.arrays import Bools, Floats
from deckflux.core.estimate import LEAST_FIELD_SHARE, Estimate
from deckflux.core.intervals import STANDARD_ERRORS, share_interval

# The lowest win rates against the field of tiers 1, 2 and 3.
TIER_FLOORS = (0.52, 0.50, 0.47)
# Rarer decks get no tier: with few games, the best of many looks strong by chance alone.
MAIN_SHARE, FEWEST_MAIN_DECKS = 0.01, 10
# Only ties in share make more main decks than this. The equilibrium's time grows faster than their cube.
MOST_NASH_DECKS = 500
# The weight of nearness to the given shares: enough to break ties between equilibria, and too little to move one.
_TIE_BREAK = 1e-7
# An equilibrium's time grows with the cube of its decks, so beyond 50 decks fewer matrices are drawn.
_MOST_DRAWS, _FEWEST_DRAWS, _DRAW_WORK = 300, 10, 300 * 50**3


def main_decks(shares: Floats) -> Bools:
    """`[deck]`: those with 1% of play or more, and at least the ten most played, with any that tie with the tenth."""
    return np.asarray(shares >= min(MAIN_SHARE, np.sort(shares)[-FEWEST_MAIN_DECKS:][0]))


def tier_list(panel: Panel, row: int) -> pd.DataFrame:
    """A period's decks, the main ones first and by win rate against the field; `low` and `high` bound it at 80%."""
    estimated, sample_size = panel.series.estimate_shares(panel.periods[row])
    shares = estimated.to_numpy()
    share_low, share_high = share_interval(shares, sample_size)
    table = pd.DataFrame(
        {
            "tier": pd.Series(pd.NA, range(len(shares)), "Int64"),
            "archetype": estimated.index.tolist(),
            "class": [panel.classes.get(name, "") for name in estimated.index],
            "share": shares,
            "share_low": share_low,
            "share_high": share_high,
            **dict.fromkeys(("win_rate", "low", "high", "games", "polarity", "nash_share"), np.nan),
        }
    )
    if not panel.series.has_win_rates:
        return table

    estimate = panel.estimate(row)
    field = _field(estimate.shares)
    rated = np.where(estimate.rated, 1.0, np.nan)
    win_rates, margin = rated * (estimate.win_rates @ field), STANDARD_ERRORS * _field_errors(estimate, field)
    tiers = 1 + (win_rates.round(9)[:, None] < np.array(TIER_FLOORS)).sum(axis=1)
    table = table.assign(
        tier=pd.Series(tiers, dtype="Int64").where(main_decks(estimate.shares) & estimate.rated),
        win_rate=win_rates,
        low=np.maximum(win_rates - margin, 0.0),
        high=np.minimum(win_rates + margin, 1.0),
        games=rated * estimate.deck_games,
        polarity=rated * _polarity(estimate.win_rates, field),
    )
    ranked = table["tier"].notna().to_numpy()
    if has_matchups(estimate) and 0 < ranked.sum() <= MOST_NASH_DECKS:
        table.loc[ranked, "nash_share"] = mean_equilibrium(panel.estimate(row, table["archetype"][ranked].tolist()))
    return table.iloc[np.lexsort((-estimate.shares, np.where(ranked, -win_rates, 0.0)))].reset_index(drop=True)


def _field(shares: Floats) -> Floats:
    """The shares of the opponents that a win rate is against: the decks that a scenario would simulate."""
    field = np.where(shares >= min(LEAST_FIELD_SHARE, shares.max()), shares, 0.0)
    return np.asarray(field / field.sum())


def _field_errors(estimate: Estimate, field: Floats) -> Floats:
    """`[deck]`: the standard error of a win rate against `field`, from the matchups and from the field's own sample."""
    variance = np.maximum(estimate.win_rates**2 @ field - (estimate.win_rates @ field) ** 2, 0.0)
    errors = np.sqrt(estimate.field_errors(field) ** 2 + np.nan_to_num(variance / estimate.sample_size))
    return np.where(estimate.rated & ~np.isnan(estimate.deck_games), errors, np.nan)


def health_table(panel: Panel) -> pd.DataFrame:
    """For each period: the effective number of decks (2^H), polarity, and the best main deck's edge over 50%."""
    health = np.full((len(panel.periods), 2), np.nan)
    for row in panel.snapshots if panel.series.has_win_rates else ():
        if (estimate := panel.estimate(row)).rated.any():
            win_rates, field = estimate.win_rates, _field(estimate.shares)
            polarity = field @ _polarity(win_rates, field)
            health[row] = polarity, max((win_rates[main_decks(estimate.shares)] @ field).max() - 0.5, 0.0)
    return pd.DataFrame(
        {"effective_decks": np.exp2(panel.entropy), "polarity": health[:, 0], "exploitability": health[:, 1]}
    )


def nash_equilibrium(win_rates: Floats, near: Floats | None = None) -> Floats:
    """A field x that no deck beats, from `(W − 0.5) x + slack = 0` and `Σ x = 1` with `x, slack ≥ 0`.

    Twin decks or even matchups allow many equilibria. The one nearest to the shares `near` is then taken.

    >>> cycle = np.array([[0.5, 0.7, 0.3], [0.3, 0.5, 0.7], [0.7, 0.3, 0.5]])
    >>> nash_equilibrium(cycle).round(3).tolist()
    [0.333, 0.333, 0.333]
    """
    from scipy.optimize import nnls

    size = len(win_rates)
    system = np.block([[win_rates - 0.5, np.eye(size)], [np.ones(size), np.zeros(size)]])
    target = np.append(np.zeros(size), 1.0)
    if near is not None:
        system, target = np.vstack([system, _TIE_BREAK * np.eye(size, 2 * size)]), np.append(target, _TIE_BREAK * near)
    mixture = nnls(system, target, maxiter=50 * size)[0][:size].round(9)
    return np.asarray(mixture / mixture.sum())


def mean_equilibrium(estimate: Estimate) -> Floats:
    """`[deck]`: its share in the equilibrium, averaged over draws of the matchups from their sampling error.

    One matrix's equilibrium gives everything to a deck that is a shade ahead against every other, as a deck with few
    games can be by luck.
    """
    if not estimate.pair_errors.any():
        return nash_equilibrium(estimate.win_rates, estimate.shares)
    rng, draws = np.random.default_rng(0), np.clip(_DRAW_WORK // len(estimate.shares) ** 3, _FEWEST_DRAWS, _MOST_DRAWS)
    return np.asarray(np.mean([nash_equilibrium(estimate.draw_win_rates(rng)) for _ in range(draws)], axis=0))


def _polarity(win_rates: Floats, shares: Floats) -> Floats:
    """`[deck]`: the mean gap between its chances of winning and of losing, `Σ_j s_j |2 W[i, j] − 1|`."""
    return np.asarray(np.abs(2 * win_rates - 1) @ shares)

"""What analysts read first: the tier list, and a meta's diversity, polarity and exploitability."""

import numpy as np
import pandas as pd
from scipy.special import expit

from deckflux.analysis.equilibrium import deck_polarity, exploitability, nash_equilibrium
from deckflux.analysis.information import Panel
from deckflux.core.arrays import Bools, Floats
from deckflux.core.intervals import STANDARD_ERRORS, share_interval
from deckflux.core.matchups import DEFAULT_PRIOR_GAMES, fit_strengths
from deckflux.core.series import Snapshot

# The lowest win rates against the field of tiers 1, 2 and 3.
TIER_FLOORS = (0.52, 0.50, 0.47)
# Rarer decks get no tier: with few games, the best of many looks strong by chance alone.
MAIN_SHARE, FEWEST_MAIN_DECKS = 0.01, 10
# Only ties in share make more main decks than this. The equilibrium's time grows faster than their cube.
MOST_NASH_DECKS = 500
_STRENGTH_SPREAD = 0.3  # logits, as in `fit_strengths`


def main_decks(shares: Floats) -> Bools:
    """`[deck]`: those with 1% of play or more, and at least the ten most played, with any that tie with the tenth."""
    return np.asarray(shares >= min(MAIN_SHARE, np.sort(shares)[-FEWEST_MAIN_DECKS:][0]))


def has_matchups(snapshot: Snapshot) -> bool:
    return bool(np.triu(~snapshot.filled, 1).any())


def best_estimate(panel: Panel, row: int) -> tuple[Floats, Floats]:
    """The matchups `[deck, opponent]` of the panel's period `row`, and `[deck]` the standard error of each win rate
    against the field (NaN without counts). Both are fractions, over the decks played in that period.

    Shrinking every thin pair towards 50% would pull a strong deck's overall win rate to 50% however many games it
    has in all. So here the prior games are played at the rate that the two decks' strengths imply:
    `W = implied + games / (games + prior) · (raw − implied)`, where `implied = sigmoid(s_i − s_j)`.
    """
    seen = panel.snapshots[row]
    if not has_matchups(seen):
        return seen.win_rates, np.full(len(seen.shares), np.nan)
    raw, games = panel.series.raw_matchups(seen.period, seen.archetypes)
    strengths = fit_strengths(raw, games)
    implied = expit(strengths[:, None] - strengths[None, :])
    stated, games = np.isnan(games), np.nan_to_num(games)
    prior = np.where(games > 0, panel.prior_games, DEFAULT_PRIOR_GAMES)
    trust = np.where(stated, 1.0, games / (games + prior))
    win_rates = implied + trust * np.nan_to_num(raw - implied)

    unsure = ~stated & ~np.eye(len(games), dtype=bool)
    slope = implied * (1 - implied) * unsure
    pair_variance = (slope / (games + prior)) @ seen.shares**2
    strength_variance = 1 / (_STRENGTH_SPREAD**-2 + (slope * games * (1 - trust)).sum(axis=1))
    leaning = (slope * (1 - trust)) @ seen.shares
    field_variance = np.nan_to_num((win_rates**2 @ seen.shares - (win_rates @ seen.shares) ** 2) / seen.sample_size)
    variance = pair_variance + leaning**2 * strength_variance + np.maximum(field_variance, 0.0)
    return win_rates, np.where(stated.any(axis=1), np.nan, np.sqrt(variance))


def tier_list(panel: Panel, row: int) -> pd.DataFrame:
    """A period's decks, the main ones first and by win rate against the field; `low` and `high` bound it at 80%."""
    seen = panel.snapshots[row]
    win_rates, error = best_estimate(panel, row)
    main = main_decks(seen.shares)
    rated = np.where((~seen.filled).sum(axis=1) > 1, 1.0, np.nan)  # blanks a deck with no matchup but its mirror
    field = rated * (win_rates @ seen.shares)
    tiers = 1 + (field.round(9)[:, None] < np.array(TIER_FLOORS)).sum(axis=1)
    share_low, share_high = share_interval(seen.shares, seen.sample_size)
    table = pd.DataFrame(
        {
            "tier": pd.Series(tiers, dtype="Int64").where(main & ~np.isnan(field)),
            "archetype": seen.archetypes,
            "class": seen.classes,
            "share": seen.shares,
            "share_low": share_low,
            "share_high": share_high,
            "win_rate": field,
            "low": np.maximum(field - STANDARD_ERRORS * error, 0.0),
            "high": np.minimum(field + STANDARD_ERRORS * error, 1.0),
            "games": rated * seen.games.sum(axis=1),
            "polarity": rated * deck_polarity(win_rates, seen.shares),
            "nash_share": np.nan,
        }
    )
    ranked = table["tier"].notna().to_numpy()
    if 0 < ranked.sum() <= MOST_NASH_DECKS:
        near = seen.shares[ranked] / seen.shares[ranked].sum()
        table.loc[ranked, "nash_share"] = nash_equilibrium(win_rates[np.ix_(ranked, ranked)], near)
    return table.iloc[np.lexsort((-seen.shares, np.where(ranked, -field, 0.0)))].reset_index(drop=True)


def health_table(panel: Panel) -> pd.DataFrame:
    """For each period: the effective number of decks (2^H), polarity, and exploitability by a main deck."""
    health = np.full((len(panel.periods), 2), np.nan)
    for row, seen in panel.snapshots.items():
        if has_matchups(seen):
            win_rates = best_estimate(panel, row)[0]
            polarity = seen.shares @ deck_polarity(win_rates, seen.shares)
            health[row] = polarity, exploitability(win_rates[main_decks(seen.shares)], seen.shares)
    return pd.DataFrame(
        {"effective_decks": np.exp2(panel.entropy), "polarity": health[:, 0], "exploitability": health[:, 1]}
    )

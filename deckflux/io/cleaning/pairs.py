"""From results seen from either deck's side to one win rate for each pair and period."""

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.notes import Note, info
from deckflux.core.words import counted
from deckflux.io.observations import Observations
from deckflux.io.preparation import Preparation, choice_note

_KEYS = ["period", "archetype", "opponent"]
_FULL_WEIGHT_GAMES = 20  # in an average, a side with fewer games counts in proportion
_AMPLE_GAMES, _AMPLE_PAIRS = 100, 20
# The standard deviation of the two sides' differences, in standard errors, is 1 for separate samples of games and 0.5
# if they share 75% of them.
_OVERLAP_SPREAD = 0.5
_ROUNDING = 0.0101  # two whole percents may miss 100 by this much
# Sides that were measured apart miss 100% by up to 20 points in published sheets. Equal sides suggest a copied cell.
_TYPO, _COPIED = 0.2501, 0.1001
_USUAL_EDGE = 0.05  # the standard deviation of its prior: those who track their games win about 54%


def without_filler(
    rows: pd.DataFrame, observed: Observations, filler: float | str | None, notes: list[Note]
) -> pd.DataFrame:
    """The matchups without the stated win rates that equal `filler`, or that equal 50% too often to be real."""
    stated, source = rows["games"].isna(), observed.source
    if stated.any():
        stated &= rows["archetype"].astype(object) != rows["opponent"].astype(object)
    rate = filler if isinstance(filler, float) else 0.5
    same = stated & np.isclose(rows["win_rate"], rate, rtol=0, atol=1e-12)
    if not isinstance(filler, float):
        if filler or not observed.is_raw or same.sum() <= max(stated.sum() / 2, 20):
            return rows
        # Measured win rates are seldom exactly 50%. Among estimates in steps of 5%, it may well be meant.
        steps = 20 * rows.loc[stated & ~same, "win_rate"]
        if not ((steps - steps.round()).abs() > 1e-6).mean() > 0.1:
            if same.sum() <= 0.75 * stated.sum() or steps.empty:
                return rows
            first = " against ".join(map(repr, rows.loc[same, ["archetype", "opponent"]].iloc[0]))
            cause = f"{same.sum() / stated.sum():.0%} of the win rates are exactly 50%, first {first}"
            cause += ", which may stand for a pair that was not observed"
            advice = "give --filler 0.5 to have them estimated, or --filler none if they are even matchups"
            raise InputError(cause, source, code="suspected_filler", option="filler", value="0.5", advice=advice)
    found = f"Took {counted(same.sum(), 'win rate')} of exactly {rate:g} as not observed."
    notes.append(info("filler", found, option="filler", advice="" if filler else "--filler none keeps them."))
    return rows[~same]


def combine_sides(
    rows: pd.DataFrame, observed: Observations, options: Preparation, notes: list[Note]
) -> tuple[pd.DataFrame, float]:
    """One row for each pair and period, without mirrors, and the edge of those who report, which was taken out.

    `games` is the effective sample size of the win rate, and `met` the plain number of games played.
    """
    how = options.perspectives or observed.perspectives
    pairs = _both_sides(rows[rows["archetype"] != rows["opponent"]])
    rate, games, other_rate, other_games = pairs[["rate", "games", "rate_other", "games_other"]].to_numpy(float).T
    both = (games > 0) & (other_games > 0)
    is_counted = (games > 0) | (other_games > 0)
    _check_stated(pairs[~is_counted], observed.source, observed.is_raw and not options.perspectives, notes)
    stated_how = how is not None
    how = how or ("same" if _count_same_games(pairs[both]) else "pool")
    weight, other_weight = games, other_games
    overall_edge = 0.0
    if how == "average":
        edge, overall_edge = _reporters_edge(pairs, both)
        rate, other_rate = rate - edge, other_rate + edge
        weight, other_weight = np.minimum(games, _FULL_WEIGHT_GAMES), np.minimum(other_games, _FULL_WEIGHT_GAMES)
    weight = np.where(is_counted, weight, ~np.isnan(rate))
    other_weight = np.where(is_counted, other_weight, ~np.isnan(other_rate))
    part = weight / (weight + other_weight)
    win_rate = np.clip(part * np.nan_to_num(rate) + (1 - part) * np.nan_to_num(other_rate), 0, 1)
    met = np.maximum(games, other_games) if how == "same" else games + other_games
    effective_games = met.copy()
    if how == "average":  # the games that would give a plain win rate the same standard error
        variance = part[both] ** 2 / games[both] + (1 - part[both]) ** 2 / other_games[both]
        effective_games[both] = np.round(1 / variance)
    if both.any() and (how != "pool" or not stated_how):
        found = _DESCRIPTIONS[how].format(100 * overall_edge, counted(met[both].sum(), "game"))
        notes.append(choice_note("perspectives", f"{found}.", "perspectives"))
    effective_games[~is_counted] = np.nan
    return pairs[_KEYS].assign(win_rate=win_rate, games=effective_games, met=met), overall_edge


_DESCRIPTIONS = {
    "average": "A-vs-B and B-vs-A are averaged. The players who report have an edge of {:+.1f} points, judged from {} "
    "of pairs seen from both sides, and it is taken out of every win rate",
    "pool": "A-vs-B and B-vs-A are different games, and are added up",
    "same": "A-vs-B and B-vs-A agree too well to be separate samples: both are used, but their games count once",
}


def _both_sides(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each pair, the way round that it first appears, with the results seen from each side.

    `rate` and `rate_other` are both the first deck's, and NaN for a side without results.
    """
    codes, decks = pd.factorize(np.concatenate([rows[side].to_numpy(object) for side in ("archetype", "opponent")]))
    (deck, opponent), period, size = codes.reshape(2, -1), rows["period"].to_numpy(int), len(decks)
    side, keys = pd.factorize((period * size + deck) * size + opponent)
    first = np.unique(side, return_index=True)[1]  # each side's first row
    rates, counts = rows["win_rate"].to_numpy(float), rows["games"].to_numpy(float)
    games, is_stated = np.bincount(side, np.nan_to_num(counts)), np.isnan(counts) & ~np.isnan(rates)
    # Stated rates count only on a side that has no games.
    weights = np.where(games[side] > 0, np.nan_to_num(counts), is_stated)
    with np.errstate(invalid="ignore"):
        rate = np.bincount(side, weights * np.nan_to_num(rates)) / np.bincount(side, weights)
    reverse = pd.Index(keys).get_indexer(pd.Index(((period * size + opponent) * size + deck)[first]))
    kept = np.flatnonzero((reverse < 0) | (reverse > np.arange(len(keys))))
    results = {
        "rate": rate[kept],
        "games": games[kept],
        "rate_other": 1 - np.append(rate, np.nan)[reverse[kept]],
        "games_other": np.append(games, 0.0)[reverse[kept]],
    }
    return rows[_KEYS].iloc[first[kept]].reset_index(drop=True).assign(**results)


def _count_same_games(pairs: pd.DataFrame) -> bool:
    """Whether the two sides agree better than separate samples could. Draws may count as losses on both."""
    gaps = pairs["rate_other"] - pairs["rate"]
    alike = ((pairs["games"] / pairs["games_other"] - 1).abs() <= 0.02) & gaps.between(-0.011, 0.06)
    ample = np.minimum(pairs["games"], pairs["games_other"]) >= _AMPLE_GAMES
    if ample.sum() < _AMPLE_PAIRS:
        return bool(alike.mean() > 0.5)
    z_scores = gaps / np.sqrt(0.25 / pairs["games"] + 0.25 / pairs["games_other"])
    return bool(alike.mean() > 0.9 or z_scores[ample].std() < _OVERLAP_SPREAD)


def _reporters_edge(pairs: pd.DataFrame, both: np.ndarray) -> tuple[Floats, float]:
    """How much more a deck wins when its own player reports: in each pair's period, and over all periods.

    Each period's edge is shrunk towards that of the periods before it, and that towards none, by the games behind it.
    """
    # The edge is half the gap between the two sides, so its variance is (1/n + 1/m) / 16.
    precision = (16 / (1 / pairs["games"] + 1 / pairs["games_other"])).where(both, 0.0)
    weighted = (precision * (pairs["rate"] - pairs["rate_other"]) / 2).fillna(0.0)
    weighted, precision = (column.groupby(pairs["period"]).sum() for column in (weighted, precision))
    prior = 1 / _USUAL_EDGE**2
    earlier = (weighted.cumsum() - weighted) / (precision.cumsum() - precision + prior)
    edges = (weighted + prior * earlier) / (precision + prior)
    return pairs["period"].map(edges).to_numpy(float), float(weighted.sum() / (precision.sum() + prior))


def _check_stated(pairs: pd.DataFrame, source: str, is_strict: bool, notes: list[Note]) -> None:
    """Note the stated pairs whose two sides miss 100%. Refuse a symmetric table, and a few pairs that are far off."""
    pairs = pairs[pairs["rate_other"].notna()]
    gaps = (pairs["rate"] - pairs["rate_other"]).abs()
    off = pairs[gaps > _ROUNDING]
    if off.empty:
        return
    are_equal = np.isclose(pairs["rate"], 1 - pairs["rate_other"])
    is_typo = gaps > np.where(are_equal, _COPIED, _TYPO)
    worst = pairs.iloc[int((gaps + is_typo).argmax())]
    example = (
        f"{worst['archetype']!r} beats {worst['opponent']!r} {worst['rate']:.1%} of the time, "
        f"and the reverse is given as {1 - worst['rate_other']:.1%}"
    )
    if len(off) > len(pairs) / 2 and are_equal[gaps > _ROUNDING].all():
        cause = f"the win rates are symmetric, not antisymmetric: {example}"
        raise InputError(f"{cause}. Empty one half of the table", source)
    if is_strict and len(off) <= max(1, len(pairs) / 3) and is_typo.any():
        cause = f"{example}, but the two should sum to 100%; correct one of them"
        advice = "or give --perspectives average to take their mean"
        raise InputError(cause, source, code="not_antisymmetric", option="perspectives", value="average", advice=advice)
    found = f"In {len(off):,} of {len(pairs):,} pairs the two sides' win rates do not sum to 100%, so they are averaged"
    notes.append(info("not_antisymmetric", f"{found}. At worst, {example}."))

"""The best estimate of a period's shares and matchups, with its error, from Bradley-Terry strengths of the decks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from deckflux.core.arrays import Bools, Floats, Ints, times
from deckflux.core.matchups import safe_logit
from deckflux.core.notes import Note, info
from deckflux.core.period_labels import Period
from deckflux.core.pooling import DECK_GAMES, PAIR_GAMES, Evidence, Pool, Pooled, pool_shares
from deckflux.core.words import counted

# By default a rarer deck is no part of the field, in a tier list and in a scenario alike.
LEAST_FIELD_SHARE = 0.0005


# Strengths usually spread by this many logits, which weighs as much as this many well-measured decks.
_USUAL_SPREAD, _SPREAD_DECKS = 0.25, 4.0
_SPREAD_STEPS = 3
# An overall win rate that is stated without a count is met to within rounding.
_STATED_OVERALL_GAMES = 1e6
# The fit is cubic in its decks, so of those that are no longer played it takes only the best known.
_MOST_GONE_DECKS = 200


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One period as arrays. `win_rates[i, j]` is the chance that i beats j: complete, and antisymmetric about 0.5."""

    period: Period
    archetypes: tuple[str, ...]
    classes: tuple[str, ...]  # "" for a deck without a class
    shares: Floats  # sums to 1
    win_rates: Floats
    games: Floats  # behind each win rate: 0 if filled in, NaN if stated without a count
    filled: Bools
    sample_size: float  # decks counted for the shares; NaN if only shares were given

    @property
    def field_win_rates(self) -> Floats:
        """Each deck's win rate against the field, mirror included."""
        return self.win_rates @ self.shares


@dataclass(frozen=True, eq=False)
class Estimate(Snapshot):
    """A `Snapshot` from all the games up to its period. `games` and `sample_size` count each at its weight.

    The logit of `win_rates[i, j]` has the error `shrinkage[i, j] · (d_i − d_j) + pair_errors[i, j] · z_ij`, where the
    errors d of the strengths have the covariance `strength_covariance` and each z is standard normal.
    """

    strength_covariance: Floats  # [deck, deck], in logits²
    shrinkage: Floats  # [deck, opponent]: the weight of what the strengths imply, against the pair's games
    pair_errors: Floats  # [deck, opponent], in logits
    overall_games: Floats  # [deck]: in records without matchups; NaN for a stated overall win rate
    from_earlier: float  # the part of all the games' weight that comes from earlier periods
    shares_from_earlier: float  # the same for the decks counted
    half_life: float  # of a game's weight, in periods

    @property
    def rated(self) -> Bools:
        """`[deck]`: whether any matchup or overall record tells how good it is."""
        return np.asarray(((~self.filled).sum(axis=1) > 1) | (self.overall_games != 0))

    @property
    def deck_games(self) -> Floats:
        """`[deck]`: the games behind its win rates; NaN if one of them was stated without a count."""
        return np.asarray(self.games.sum(axis=1) + self.overall_games)

    @property
    def _pinned(self) -> Floats:
        """`[deck]`: how far its overall record fixes the sum of its pairs' errors."""
        return np.asarray(np.nan_to_num(self.overall_games / (self.overall_games + DECK_GAMES), nan=1.0))

    def notes(self) -> list[Note]:
        """What it rests on besides its own period's matchups."""
        notes = []
        if self.from_earlier >= 0.005:
            finding = (
                f"Win rates pool earlier periods, which give {self.from_earlier:.0%} of the weight, with a"
                f" {self.half_life:g}-period half-life. A deck's past is dropped when it changes."
            )
            notes.append(info("win_rates_pooled", finding))
        if self.shares_from_earlier >= 0.005:
            finding = f"The sample is thin, so earlier periods give {self.shares_from_earlier:.0%} of the shares."
            notes.append(info("shares_pooled", finding))
        if (overall := int(np.count_nonzero(self.overall_games))) > 0:
            finding = (
                f"Overall win rates without matchups give the strength of {counted(overall, 'deck')}. Where they cover"
                " the field they are shifted to average 50%."
            )
            notes.append(info("overall_win_rates", finding))
        return notes

    def draw_win_rates(self, rng: np.random.Generator) -> Floats:
        """`[deck, opponent]`: matchups that the same games could have come from, as one draw from the posterior.

        Args:
            rng: The source of chance.
        """
        return np.asarray(self.draws_of_win_rates([rng])[0])

    def draws_of_win_rates(self, rngs: Sequence[np.random.Generator]) -> Floats:
        """`[draw, deck, opponent]`: `draw_win_rates` with each generator."""
        size = len(self.shares)
        deviates = np.array([rng.normal(size=(1 + size, size)) for rng in rngs]).reshape(-1, 1 + size, size)
        strengths = times(np.linalg.cholesky(self.strength_covariance), deviates[:, 0])
        pairs = np.triu(self.pair_errors, 1) * deviates[:, 1:]
        pairs -= pairs.mT
        strengths -= self._pinned * (pairs @ self.shares)
        errors = self.shrinkage * (strengths[..., None] - strengths[:, None]) + pairs
        return np.asarray(expit(safe_logit(self.win_rates) + errors))

    def field_errors(self, field: Floats) -> Floats:
        """`[deck]`: the standard error of each deck's win rate against a field, by the delta method.

        Args:
            field: The decks' shares, taken as fixed.
        """
        slopes = self.win_rates * (1 - self.win_rates) * field
        by_strength = np.diag((slopes * self.shrinkage).sum(axis=1)) - slopes * self.shrinkage
        strengths = ((by_strength @ self.strength_covariance) * by_strength).sum(axis=1)
        pairs = (1 - self._pinned) ** 2 * ((slopes * self.pair_errors) ** 2).sum(axis=1)
        return np.asarray(np.sqrt(strengths + pairs))


class Estimator:
    """Estimates any period of one series, after a single pass over it."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._pool = evidence, Pool(evidence)
        self._shares, self._counts = pool_shares(evidence)

    def shares(self, row: int) -> tuple["pd.Series[float]", "pd.Series[float]"]:
        """The shares and the counts of the decks in play in period `row`, by name and most played first."""
        order = np.lexsort((self._evidence.ranks[row], -self._shares[row]))[: np.count_nonzero(self._shares[row])]
        names = self._evidence.decks[order]
        return pd.Series(self._shares[row, order], names), pd.Series(self._counts[row, order], names)

    def estimate(self, row: int, archetypes: Sequence[str], classes: Sequence[str], prior_games: float) -> Estimate:
        """See `MetaSeries.estimate`. A name that the series lacks is a deck of which nothing is known."""
        pooled, size = self._pool.at(row), len(archetypes)
        decks = self._evidence.decks.get_indexer(pd.Index(list(archetypes), dtype=object))
        strengths, covariance = fit_pooled_strengths(pooled, self._shares[row], decks)
        implied = expit(strengths[:, None] - strengths[None, :])

        # One row and column more hold the field, and another the decks that were not asked for.
        places = np.full(len(self._evidence.decks) + 1, size + 1)
        places[decks[decks >= 0]], places[-1] = np.flatnonzero(decks >= 0), size
        first, second = places[pooled.first], places[pooled.second]
        raw, games = np.zeros((2, size + 2, size + 2))
        raw[first, second], raw[second, first] = pooled.win_rate, 1 - pooled.win_rate
        games[first, second] = games[second, first] = pooled.games
        raw, games, overall_games = raw[:size, :size], games[:size, :size], games[:size, size].copy()

        stated, filled = np.isnan(games), (games == 0) & ~np.eye(size, dtype=bool)
        weight = np.where(games > 0, games + prior_games, PAIR_GAMES)
        shrinkage = np.where(stated, 0.0, 1 - games / weight)
        win_rates = shrinkage * implied + (1 - shrinkage) * raw
        pair_errors = 1 / np.sqrt(np.maximum(weight * np.maximum(win_rates * (1 - win_rates), 0.05), 0.25))
        shares = np.where(decks >= 0, self._shares[row, decks], 0.0)
        return Estimate(
            period=self._evidence.periods[row],
            archetypes=tuple(archetypes),
            classes=tuple(classes),
            shares=shares / shares.sum(),
            win_rates=win_rates,
            games=games,
            filled=filled,
            sample_size=float(self._counts[row, decks[decks >= 0]].sum()),
            strength_covariance=covariance,
            shrinkage=shrinkage,
            pair_errors=np.where(stated | np.eye(size, dtype=bool), 0.0, pair_errors),
            overall_games=overall_games,
            from_earlier=pooled.from_earlier,
            shares_from_earlier=float(np.nan_to_num(1 - self._evidence.counts[row].sum() / self._counts[row].sum())),
            half_life=pooled.half_life,
        )


def fit_pooled_strengths(pooled: Pooled, shares: Floats, decks: Ints) -> tuple[Floats, Floats]:
    """Strengths s `[deck]` in logits, `P(i beats j) = sigmoid(s_i − s_j)`, and their covariance `[deck, deck]`.

    Both are of `decks`, which are places in `shares` or -1 for a deck that the series lacks, and are fitted on all
    results. A pair has a quirk of its own, so its n games weigh `n·k / (n + k)` with k = `PAIR_GAMES`. An overall
    win rate is against the field `shares`. The prior is normal about 0, with a spread learned from the results.
    """
    overall = pooled.second == len(shares)
    pair_weights = np.nan_to_num(pooled.games * PAIR_GAMES / (pooled.games + PAIR_GAMES), nan=PAIR_GAMES)
    known_by = np.bincount(np.append(pooled.first, pooled.second), np.tile(pair_weights, 2), len(shares) + 1)[:-1]
    is_fitted = (shares > 0) & ((known_by > 0) | overall.any())
    gone = np.flatnonzero((shares == 0) & (known_by > 0))
    is_fitted[gone[np.argsort(-known_by[gone], kind="stable")[:_MOST_GONE_DECKS]]] = True
    fitted, size = np.flatnonzero(is_fitted), int(is_fitted.sum())
    first, second = np.searchsorted(fitted, pooled.first), np.searchsorted(fitted, pooled.second)
    met = is_fitted[pooled.first] & np.append(is_fitted, False)[pooled.second]
    pairs = first[met], second[met], pooled.win_rate[met], pair_weights[met]
    overall &= is_fitted[pooled.first]
    record_games = np.nan_to_num(pooled.games[overall], nan=_STATED_OVERALL_GAMES)
    records = first[overall], pooled.win_rate[overall], record_games, shares[fitted] / shares.sum()

    strengths, spread = np.zeros(size), _USUAL_SPREAD
    for number in range(50):
        gradient, precision = _pair_terms(strengths, *pairs)
        if overall.any():
            more_gradient, more_precision = _record_terms(strengths, *records)
            gradient, precision = gradient + more_gradient, precision + more_precision
        precision[np.diag_indices(size)] += spread**-2
        inverse = np.linalg.inv(precision)
        step = inverse @ (gradient - strengths / spread**2)
        strengths += step / max(np.abs(step).max(initial=0), 1.0)
        if number < _SPREAD_STEPS:  # MacKay's update, towards the spread that makes the results likeliest
            measured = size - np.trace(inverse) / spread**2
            spread = np.sqrt((strengths @ strengths + _SPREAD_DECKS * _USUAL_SPREAD**2) / (measured + _SPREAD_DECKS))
        elif np.abs(step).max(initial=0) < 1e-4:
            break

    known = np.isin(decks, fitted)
    places = np.searchsorted(fitted, decks[known])
    wanted, covariance = np.zeros(len(decks)), np.eye(len(decks)) * spread**2
    wanted[known] = strengths[places]
    covariance[np.ix_(known, known)] = inverse[np.ix_(places, places)]
    return wanted, covariance


def _pair_terms(strengths: Floats, first: Ints, second: Ints, rates: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The gradient and the Fisher information of the matchups' log likelihood."""
    size, predicted = len(strengths), expit(strengths[first] - strengths[second])
    residuals, curvature = weights * (rates - predicted), np.zeros((size, size))
    curvature[first, second] = curvature[second, first] = weights * predicted * (1 - predicted)
    gradient = np.bincount(first, residuals, size) - np.bincount(second, residuals, size)
    return gradient.astype(float), np.diag(curvature.sum(axis=1)) - curvature


def _record_terms(strengths: Floats, decks: Ints, rates: Floats, games: Floats, field: Floats) -> tuple[Floats, Floats]:
    """The same for overall records, where deck i wins `Σ_j field_j · sigmoid(s_i − s_j)`."""
    matchups = expit(strengths[decks, None] - strengths[None, :])
    predicted = matchups @ field
    slopes = -matchups * (1 - matchups) * field
    slopes[np.arange(len(decks)), decks] -= slopes.sum(axis=1)
    weights = games / np.maximum(predicted * (1 - predicted), 0.01)
    return slopes.T @ (weights * (rates - predicted)), slopes.T @ (weights[:, None] * slopes)

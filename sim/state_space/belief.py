"""What the model holds of a meta on one day, and what it expects of later days."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.sim.state_space import kernel
from deckflux.sim.state_space.kernel import SHARE, XX, Constants, Pull
from deckflux.sim.state_space.shocks import Shock

NO_PULL = Pull(np.zeros(0, int), np.zeros((0, 0)), np.zeros((0, 0)))
# A filter with less weight than this is left out of what lies ahead.
_LEAST_WEIGHT = 0.01
# A window's mean share is taken at these parts of it.
_WINDOW_POINTS = (1 / 6, 1 / 2, 5 / 6)


@dataclass(frozen=True, eq=False)
class Outlook:
    """Each deck's mean share over some days. Arrays are `[deck]`."""

    shares: Floats  # sums to 1
    variance: Floats  # of the true share, without the error of any sample that measures it
    dispersion: float  # a sample of n decks has the variance of n / dispersion independent ones,
    largest_sample: float  # and one row of the data is never more precise than this many

    def sampling_variance(self, size: float, rows: int = 1) -> Floats:
        """Of the shares among `size` decks that are counted in so many days or periods. `size` may be infinite."""
        return self.shares * (1 - self.shares) * (self.dispersion / size + 1 / (self.largest_sample * rows))

    def interval(self, size: float | None = None, rows: int = 1) -> tuple[Floats, Floats]:
        """The 80% interval of the true shares or, given its `size`, of those in a sample."""
        reach = STANDARD_ERRORS * np.sqrt(self.variance + (self.sampling_variance(size, rows) if size else 0))
        return np.maximum(self.shares - reach, 0), np.minimum(self.shares + reach, 1)


@dataclass(eq=False)
class Belief:
    """The states of several filters, which differ in their parameters, at the start of the day `day`.

    Each filter is weighed by its prior and by how well it has predicted the data so far. That is how the model learns
    a game's volatility and memory, and how noisy its samples are. Arrays are in the order of `decks`.
    """

    decks: tuple[str, ...]
    day: float
    state: Floats  # [filter, deck, field]
    parameters: Floats  # [filter, parameter]
    log_prior: Floats  # [filter]
    log_likelihood: Floats  # [filter]
    constants: Constants = field(default_factory=Constants)
    pull: Pull = NO_PULL
    stir: float = 0.0  # the extra speed that the latest event has left, as a multiple of the usual

    @classmethod
    def at_rest(cls, shares: Floats, parameters: Floats, **others: Any) -> Self:
        """On day 0, of a meta that is known exactly and holds `shares[..., deck]` but for chance and events."""
        state, parameters = np.zeros((len(parameters), shares.shape[-1], kernel.FIELDS)), parameters.copy()
        state[..., SHARE], state[..., kernel.APPEAL], parameters[:, kernel.FADE] = shares, np.log(shares + 1e-300), 0
        return cls((), 0.0, state, parameters, np.zeros(len(state)), np.zeros(len(state)), **others)

    @property
    def weights(self) -> Floats:
        """`[filter]`, summing to 1."""
        log_weights = self.log_prior + self.constants.learning_rate * self.log_likelihood
        weights = np.exp(log_weights - log_weights.max())
        return np.asarray(weights / weights.sum())

    @property
    def shares(self) -> Floats:
        """`[deck]`: the mean; 0 for a deck that has not been seen yet."""
        return self.mean(SHARE)

    @property
    def relative_variance(self) -> Floats:
        """`[deck]`: of its share."""
        return _summing_to_one(self.mean(XX), self.shares)

    def mean(self, of: int) -> Floats:
        """`[deck]`: one field of the state, in the mean over the filters."""
        return np.asarray(self.weights @ self.state[..., of])

    def copy(self) -> Self:
        return replace(self, state=self.state.copy(), log_likelihood=self.log_likelihood.copy())

    def likely(self) -> Self:
        """A copy without the filters that have hardly any weight."""
        weights = self.weights
        kept = weights >= min(_LEAST_WEIGHT, weights.max())
        by_filter = ("state", "parameters", "log_prior", "log_likelihood")
        return replace(self, **{key: getattr(self, key)[kept] for key in by_filter})

    def outlook(self, first: float | None = None, end: float | None = None, shocks: Iterable[Shock] = ()) -> Outlook:
        """What it expects of the days from `first` up to `end`, if these `shocks` come; by default, of this moment."""
        first = self.day if first is None else first
        end = first if end is None else end
        ahead, coming = self.likely(), sorted((each for each in shocks if each.day >= self.day), key=lambda s: s.day)
        shares, variances = [], []
        for part in _WINDOW_POINTS:
            day = first + part * (end - first)
            while coming and coming[0].day <= day:
                ahead.shake(coming.pop(0))
            ahead.advance(day)
            shares.append(ahead.shares)
            variances.append(ahead.mean(XX))
        mean = np.mean(shares, axis=0)
        relative = _summing_to_one(variances[len(variances) // 2], mean)
        dispersion, largest = ahead.parameters[:, [kernel.DISPERSION, kernel.LARGEST_SAMPLE]].T
        weights = ahead.weights
        return Outlook(mean, mean**2 * relative, float(weights @ dispersion), float(1 / (weights @ (1 / largest))))

    def advance(self, day: float) -> None:
        """Move on to a later day, without events or data."""
        self.stir = kernel.predict(self.state, self.parameters, self.constants, self.pull, day - self.day, self.stir)
        self.day = max(self.day, day)

    def observe(self, days: Floats, counts: Floats, top_cuts: Floats) -> None:
        """Take in the rows `counts[row, deck]` and `top_cuts[row, deck]`, which stand for these later moments."""
        if len(days):
            rows = np.diff(days, prepend=self.day), np.ascontiguousarray(counts), np.ascontiguousarray(top_cuts)
            model = self.state, self.parameters, self.constants, self.pull
            self.stir, self.day = kernel.follow(*model, *rows, self.stir, self.log_likelihood), float(days[-1])

    def shake(self, shock: Shock) -> None:
        """Move on to an event, and take it."""
        self.advance(shock.day)
        if self.state[..., SHARE].any():
            shock.apply(self.state, self.parameters, self.constants)
            self.stir = max(self.stir, self.constants.release_stir if shock.is_release else self.constants.patch_stir)

    def read_report(self, pull: Pull, errors: Floats) -> None:
        """Choose by a newer estimate of the matchups, in which each leading deck's win rate has these standard errors.

        Where games are few, an estimate changes mostly by luck, or by learning what players knew already. So appeal
        makes up for the change, but for the part that is likely to be news to the players too.
        """
        shares, news = self.shares, np.zeros(len(self.decks))
        if not shares.any():
            self.pull = pull
            return
        change = (_edges(pull, shares) - _edges(self.pull, shares))[pull.decks]
        news[pull.decks] = np.nan_to_num(change * self.news_part(errors))
        kernel.change_pull(self.state, self.parameters, self.pull, pull, news)
        self.pull = pull

    def news_part(self, errors: Floats) -> Floats:
        """The part of a change in the estimate of a win rate that is news, given the estimate's standard error."""
        return np.asarray(1 / (1 + (errors / self.constants.news_error) ** 2))


def _summing_to_one(variances: Floats, shares: Floats) -> Floats:
    """Shares sum to 1, so part of a deck's own error cancels, and each takes on some of the others'."""
    return np.asarray(np.maximum(variances * (1 - 2 * shares) + shares**2 @ variances, 0))


def _edges(pull: Pull, shares: Floats) -> Floats:
    """`[deck]`: points of win rate above 50% against the leading decks; NaN for the other decks."""
    edges, leading = np.full(len(shares), np.nan), shares[pull.decks]
    edges[pull.decks] = pull.edges @ leading / max(leading.sum(), 1e-12)
    return edges

"""Estimate the keys that shape a meta in the long run, by matching quick simulations of a series' own history.

A likelihood of steps says little of how concentrated a meta stays, and nothing of decks that were not there. So this
is a synthetic likelihood (Wood, 2010): the mean of a few statistics is regressed on the logs of the keys, and with the
residuals' covariance that is a linear Gaussian model, whose posterior is where the next round simulates.
"""

from collections.abc import Collection

import numpy as np
from scipy.special import softmax

from deckflux.analysis.comparison import total_variation
from deckflux.analysis.information import entropy
from deckflux.core.arrays import Floats
from deckflux.core.series import MetaSeries
from deckflux.sim.choice.behaviour import USUAL_TURNOVER, Behaviour, bounds
from deckflux.sim.state_space.kernel import FADE, RATE
from deckflux.sim.streams import stream
from deckflux.sim.synthetic.origin import ARRIVAL_SPREAD, Origin, belief_at_end
from deckflux.sim.synthetic.sampling import draw_counts
from deckflux.sim.world import turnover

# The standard deviation of each key's log-normal prior, and its median.
PRIOR_SPREADS = {"fade": 1.5, "arrivals": 1.3, "release_arrivals": 1.0, "arrival_appeal": 0.9, "experiment": 0.6}
_PRIOR_MEDIANS = Behaviour(**USUAL_TURNOVER.model_dump() | {"fade": 0.025})
FEWEST_PERIODS = 6
_ROUNDS, _RUNS, _MOST_STEPS = 3, 140, 80
# A deck is new for this long after it is first seen with this share.
_NEW_DAYS, _SEEN_SHARE = 91, 0.005
_RESPONSE_DAYS = 21
_FARTHEST = 2.5  # standard deviations of the prior, by which an estimate may leave it
# No values make the model match a real series, and it must not be bent to one statistic that it cannot. It is taken to
# be wrong by this much in the mean entropy, which comes first, and in each of the others, which are mostly logs.
_ENTROPY_MISFIT, _MISFIT = 0.02, 0.2


Noise = tuple[float, float] | None


def estimate_long_run(
    series: MetaSeries, behaviour: Behaviour, noise: Noise = None, held: Collection[str] = (), seed: int = 0
) -> dict[str, tuple[float, float]]:
    """For each key of `PRIOR_SPREADS`, its posterior median and the standard deviation of its log.

    A series with too few periods gives the prior. `behaviour` has the steps that were fitted to it, and `noise` any
    fitted dispersion and largest sample. Keys that are `held` stay as the behaviour has them, and are not returned.
    """
    least, most = np.array([bounds(key) for key in PRIOR_SPREADS]).T
    is_free = ~np.isin(list(PRIOR_SPREADS), list(held))
    given = np.array([getattr(behaviour, key) for key in PRIOR_SPREADS])
    keys = [key for key in PRIOR_SPREADS if key not in held]
    prior_mean = np.log([getattr(_PRIOR_MEDIANS, key) for key in keys])
    prior = np.diag([PRIOR_SPREADS[key] ** 2 for key in keys])
    mean, covariance, reach = prior_mean, prior, _FARTHEST * np.sqrt(np.diag(prior))
    if keys and (history := _History.of(series, behaviour, noise)):
        rng, values = stream(seed, "long run"), np.tile(given, (_RUNS, 1))
        for _ in range(_ROUNDS):
            logs = rng.multivariate_normal(mean, covariance + prior / 8, _RUNS, method="cholesky")
            values[:, is_free] = np.exp(logs)
            simulated = history.statistics(quick_runs(history.origin, behaviour, values.clip(least, most), rng))
            predictors = np.c_[np.ones(_RUNS), logs - prior_mean]
            coefficients = np.linalg.lstsq(predictors, simulated)[0]
            scatter = np.cov(simulated - predictors @ coefficients, rowvar=False)
            scatter += np.diag(np.where(np.arange(len(scatter)), _MISFIT, _ENTROPY_MISFIT) ** 2)
            weighted = np.linalg.solve(scatter, coefficients[1:].T).T
            covariance = np.linalg.inv(np.linalg.inv(prior) + weighted @ coefficients[1:].T)
            mean = prior_mean + covariance @ weighted @ (history.observed - coefficients[0])
            mean = mean.clip(prior_mean - reach, prior_mean + reach)  # beyond that, a line is no guide
    medians, errors = np.minimum(np.exp(mean), most[is_free]), np.sqrt(np.diag(covariance))
    return {key: (float(median), float(error)) for key, median, error in zip(keys, medians, errors, strict=True)}


def quick_runs(origin: Origin, behaviour: Behaviour, keys: Floats, rng: np.random.Generator) -> Floats:
    """`[run, period, deck]`: sampled shares, where players choose by appeal. `keys[run]` follows `PRIOR_SPREADS`."""
    runs, (fade, weekly, by_release, arrival_appeal, experiment) = len(keys), keys.T
    parameters = np.repeat(turnover.turnover_parameters([behaviour]), runs, axis=0)
    parameters[:, FADE], drawn, stir = fade, origin.draw(runs, rng), origin.stir
    shares, appeal, decks = drawn.shares, np.log(drawn.heading + 1e-300), np.full(runs, len(origin.decks))
    held = np.tile(np.where(np.arange(origin.places) < len(origin.decks), np.arange(origin.places), -1), (runs, 1))
    history = []
    for step in origin.steps:
        if step.has_nerf:
            appeal = appeal - experiment[:, None] * turnover.above_typical(appeal, shares)
        count = step.draw_arrivals(weekly, by_release, origin.places, rng)
        run, rank = np.nonzero(np.arange(count.max()) < count[:, None])
        place = np.argsort(shares + softmax(appeal, axis=1), axis=1)[run, rank]
        usual = turnover.typical_appeal(appeal, shares)[:, 0] + np.log(arrival_appeal)
        moving = np.where(held >= 0, np.maximum(shares, turnover.LEAST_SHARE), 0.0)
        appeal[run, place], moving[run, place] = usual[run] + ARRIVAL_SPREAD * rng.standard_normal(len(run)), 0.0
        held[run, place], decks = decks[run] + rank, decks + count
        shocks = step.aimed(shares, held < len(origin.decks))
        deviates = rng.standard_normal((*held.shape, turnover.DEVIATES))
        steps = turnover.draw_steps(appeal, moving, parameters, step.days, shocks, stir, deviates)
        steps.sway[run, place] = step.head_start(parameters)[run, 0]
        appeal, stir, staying = appeal + steps.appeal, steps.stir, np.exp(-parameters[0, RATE] * step.days / 7)
        shares = turnover.swayed_shares(staying * shares + (1 - staying) * softmax(appeal, axis=1), steps.sway)
        history.append((shares, held.copy()))

    samples = origin.draw_samples(rng)
    counts, dispersions = np.zeros((runs, len(samples.sizes), decks.max() + 1)), drawn.dispersions(samples.lumps)
    for period, (parts, sizes) in enumerate(zip(origin.schedule.steps, samples.sizes, strict=True)):
        if size := sizes.sum():
            shares = np.average([history[part][0] for part in parts], axis=0, weights=sizes)
            sample = draw_counts(shares, np.full(runs, size), dispersions[:, period] @ sizes / size, rng)
            np.put_along_axis(counts[:, period], history[parts[-1]][1], sample / size, axis=1)
    is_named = np.maximum.accumulate(counts >= origin.least_named_share * (1 + samples.unclassified[:, None]), axis=1)
    is_named[..., : len(origin.decks)] |= origin.is_named[: len(origin.decks)]
    counts *= is_named
    return np.asarray(counts / np.maximum(counts.sum(axis=2, keepdims=True), 1e-300))


class _History:
    """A series' later periods, and the start from which they are simulated."""

    def __init__(self, series: MetaSeries, known: MetaSeries, behaviour: Behaviour, noise: Noise) -> None:
        self.origin = origin = Origin.of(known, belief_at_end(known, behaviour, noise), series)
        schedule, table = origin.schedule, series.share_table()
        self._was_seen = (known.share_table().reindex(columns=list(origin.decks)).max() >= _SEEN_SHARE).to_numpy()
        self._counted, self._days = origin.samples.sizes.any(axis=1), schedule.edges[schedule.steps[:, 0]]
        releases = schedule.edges[:-1][[step.releases > 0 for step in origin.steps]]
        since = schedule.edges[schedule.steps[:, -1] + 1, None] - releases
        self._after_release = np.asarray(((since > 0) & (self._days[:, None] - releases < 14)).any(axis=1))
        nerfs = schedule.edges[:-1][[step.has_nerf for step in origin.steps]]
        ends = schedule.edges[schedule.steps[self._counted, -1] + 1]
        self._nerf_response = np.zeros(len(ends))  # weights: the mean of the weeks after each, less the period before
        for day in nerfs[(nerfs >= ends[0]) & (nerfs < ends[-1])]:
            first = np.searchsorted(ends, day, side="right")
            after = slice(first, max(np.searchsorted(ends, day + _RESPONSE_DAYS), first + 2))
            self._nerf_response[after] += 1 / len(ends[after])
            self._nerf_response[first - 1] -= 1
        decks = [*origin.decks, *table.columns.difference([*origin.decks])]
        shares = table.reindex(list(schedule.labels), columns=decks)
        self.observed = self.statistics(shares.fillna(0.0).to_numpy()[None])[0]

    @classmethod
    def of(cls, series: MetaSeries, behaviour: Behaviour, noise: Noise) -> "_History | None":
        """From the latest relabel on, and not the first periods, in which a series is still finding its decks."""
        time, played = series.time, np.flatnonzero(series.share_table().sum(axis=1))
        relabels = [time.rows[e.period] + 1 for e in series.events if e.group == "relabel" and e.period in time.rows]
        steps = (time.steps[-1] - time.steps) * max((time.step_days or 7) / 7 if series.has_days else 1, 1)
        first = max(len(time.periods) // 8, int(np.argmax(steps <= _MOST_STEPS)), *relabels)
        if np.count_nonzero(played > first) < FEWEST_PERIODS or played[0] > first:
            return None
        return cls(series, series.through(time.periods[first]), behaviour, noise)

    def statistics(self, shares: Floats) -> Floats:
        """`[run, statistic]` of `shares[run, period, deck]`: concentration, new decks, and turnover."""
        is_seen = np.maximum.accumulate(shares >= _SEEN_SHARE, axis=1)
        is_new = np.asarray(is_seen[:, -1] & ~np.pad(self._was_seen, (0, shares.shape[2] - len(self._was_seen))))
        first_seen = is_seen.argmax(axis=1)
        after_release = (is_new & self._after_release[first_seen]).sum(axis=1)
        is_young = is_new[:, None] & is_seen & (self._days[:, None] - self._days[first_seen][:, None] < _NEW_DAYS)
        young_share = (shares * is_young).sum(axis=(1, 2)) / self._counted.sum()
        counted = shares[:, self._counted]
        bits = entropy(counted)
        lags = sorted({1, 3, counted.shape[1] // 3})
        return np.column_stack(
            [
                bits.mean(axis=1),
                np.log(bits.std(axis=1) + 0.01),
                bits @ self._nerf_response,
                np.log(counted.max(axis=2).mean(axis=1)),
                np.log(is_new.sum(axis=1) - after_release + 2),
                np.log(after_release + 2),
                np.log(young_share + 0.01),
                *(np.log(total_variation(counted[:, lag:], counted[:, :-lag]).mean(axis=1) + 1e-3) for lag in lags),
            ]
        )

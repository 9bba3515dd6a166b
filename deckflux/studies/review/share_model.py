"""What the state-space model expects of the shares at a patch: without it, and with it and the play since."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from deckflux.core.arrays import Bools, Floats
from deckflux.core.intervals import HIGH, LOW, STANDARD_ERRORS
from deckflux.core.series import MetaSeries
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.state_space.belief import Belief, Outlook
from deckflux.sim.state_space.kernel import MM, XM, XX
from deckflux.sim.state_space.shocks import Predicted, Shock, plainly_gone, played_since
from deckflux.sim.state_space.tracking import Tracker
from deckflux.studies.review.cut import SETTLED_DAYS, Cut, Targets

# A deck has moved if drift and sampling would take it so far, up or down, only one time in ten.
BY_CHANCE = 0.1
CRITICAL_Z = float(ndtri(1 - BY_CHANCE / 2))
# The model is checked on decks of this share. Its own variances count for as much as so many of them.
_LEAST_SHARE, _PRIOR_DECKS = 0.01, 30
_LEAST_SCALE = 0.05
# The part of play that a real patch hits on average, which is spread over all decks where nothing says which.
_USUAL_REACH = 0.3


class Change(NamedTuple):
    """`[deck]`: a difference from before a patch to after it, and the variance that it would have without the patch."""

    size: Floats
    sampling_variance: Floats  # of the data since the patch: the part that more games shrink
    other_variance: Floats  # drift, and the sampling error before the patch

    @property
    def variance(self) -> Floats:
        return self.sampling_variance + self.other_variance

    @property
    def z_scores(self) -> Floats:
        """The change, in standard errors; 0 where it is not known."""
        return np.asarray(np.nan_to_num(self.size / np.sqrt(self.variance + 1e-12)))

    @property
    def moved(self) -> Bools:
        return np.abs(self.z_scores) > CRITICAL_Z


class Settling(NamedTuple):
    """`[deck]`: the shares, and the variance of their square roots in two parts."""

    shares: Floats
    sampling_variance: Floats  # from not knowing today's shares: the part that more games shrink
    other_variance: Floats  # drift and sampling error in the weeks to come

    @property
    def interval(self) -> tuple[Floats, Floats]:
        margin = STANDARD_ERRORS * np.sqrt(self.sampling_variance + self.other_variance)
        low, high = (np.clip(np.sqrt(self.shares) + side * margin, 0, 1) ** 2 for side in (-1, 1))
        return np.minimum(low, self.shares), np.maximum(high, self.shares)


@dataclass(frozen=True, eq=False)
class ShareModel:
    """The model on the eve of a cut.

    Variances are of the square roots of shares, whose sampling error is alike for large decks and small. The model
    learns from one row to the next, and looks further ahead here, so its variances are scaled to what it missed by on
    quiet days.
    """

    cut: Cut
    tracker: Tracker
    eve: Belief
    moved_scale: float = 1.0  # at which `BY_CHANCE` of the decks moved on those days
    interval_scale: float = 1.0  # at which 80% of them were inside their intervals

    @classmethod
    def of(cls, series: MetaSeries, cut: Cut, quiet: list[Cut]) -> Self:
        """From one pass over the months before `cut`. `quiet` are earlier cuts, at which nothing happened."""
        # On real patches matchups add nothing to what the shares say, and each period's costs an estimate.
        tracker = Tracker(series, Behaviour(), cut.earliest, reports_since=np.inf)
        # A period that counts as before is read as untouched, even if it holds the patch.
        tracker.shocks = [replace(each, day=cut.eve) if each.day == cut.day else each for each in tracker.shocks]
        tracker.shocks.sort(key=lambda each: each.day)
        *earlier, eve = tracker.beliefs([each.eve for each in (*quiet, cut)])
        changes, misses = list[float](), list[float]()
        for each, belief in zip(quiet, earlier, strict=True):
            # The filters are weighed as they are now, since it is today's variances that are being checked.
            then = cls(each, tracker, replace(belief, log_likelihood=eve.log_likelihood))
            change, miss = then._change_and_miss()
            large = np.maximum(each.before.shares, each.after.shares) >= _LEAST_SHARE
            changes.extend(change.z_scores[large] / CRITICAL_Z)
            misses.extend(miss.z_scores[large] / STANDARD_ERRORS)
        return cls(cut, tracker, eve, _scale(changes, 1 - BY_CHANCE), _scale(misses, HIGH - LOW))

    def change(self) -> Change:
        """The part of each deck's change from before to after that also takes it away from where it was heading."""
        return self._change_and_miss()[0]

    def patch(self, targets: Targets, predicted: Predicted | None = None) -> Shock:
        """The patch, aimed at the decks that the review found, with whatever else happened on its day."""
        is_release = any(each.is_release for each in self.tracker.shocks if each.day == self.cut.eve)
        hit = targets.reach if targets.reach.any() else _USUAL_REACH
        return Shock(self.eve.day, is_release, hit, targets.direction, predicted=predicted)

    def ordinary_variances(self, patch: Shock) -> tuple[Floats, Floats]:
        """`[deck]`: how far sampling and drift take the shares since the patch, if its pushes are exactly right."""
        cut = self.cut
        outlook = self._eve_of(patch).outlook(*cut.after_days, [patch.with_exact_pushes()])
        return self._variances(outlook, self.interval_scale, cut.after.size, cut.after_rows.sum())

    def settle(self, patch: Shock, banned: Bools) -> Settling:
        """The outlook for the `SETTLED_DAYS`, as a sample of the usual size would count them."""
        cut, play, now = self.cut, self.tracker.play, self._now(patch)
        shares = now.outlook(cut.settled_from, cut.settled_from + SETTLED_DAYS).shares
        # The mean of a random walk over some days is as uncertain as the walk is a third of the way through them.
        outlook, if_known = (
            each.outlook(cut.settled_from + SETTLED_DAYS / 3) for each in (now, _with_shares_known(now))
        )
        counted_since = (play.within(cut.day, cut.end) & (play.ends > cut.day + 1)) @ self.tracker.counts
        stays = ~(banned & plainly_gone(cut.before.shares, counted_since))

        times = SETTLED_DAYS / (cut.end - cut.first)
        sample = times * (cut.before.size + cut.after.size), max(times * (cut.before_rows | cut.after_rows).sum(), 1)
        noise, drift = self._variances(if_known, self.interval_scale, *sample)
        # Calm quiet days say nothing of how well a few days after a patch pin the shares down.
        whole, later = (self._variances(each, max(self.interval_scale, 1), *sample)[1] for each in (outlook, if_known))
        shares = shares * stays
        return Settling(shares / shares.sum(), (whole - later).clip(0) * stays, drift * stays + noise)

    def _change_and_miss(self) -> tuple[Change, Change]:
        cut = self.cut
        outlook = self.eve.outlook(*cut.after_days)
        variances = self._variances(outlook, self.moved_scale, cut.after.size, cut.after_rows.sum())
        both = np.sqrt(cut.after.shares) - np.sqrt([cut.before.shares, outlook.shares])
        return Change(np.clip(0, both.min(axis=0), both.max(axis=0)), *variances), Change(both[1], *variances)

    def _variances(self, outlook: Outlook, scale: float, size: float, rows: float) -> tuple[Floats, Floats]:
        """`[deck]`: that of a sample of `size` decks in so many days or periods, and that of the true share."""
        noise = max(scale * (outlook.dispersion / size + 1 / (outlook.largest_sample * rows)), 1 / size)
        # A deck that has not been seen is as uncertain as a count of none.
        true = np.where(
            outlook.shares > 0, outlook.variance.clip(0) / outlook.shares.clip(1e-300), 1 / self.cut.before.size
        )
        return (1 - outlook.shares).clip(0) * noise / 4, scale * true / 4

    def _eve_of(self, patch: Shock) -> Belief:
        """A copy of `eve` to move on through this patch."""
        eve = self.eve
        constants = eve.constants._replace(patch_stir=patch.stir(eve.shares))
        return replace(eve.copy(), constants=constants)

    def _now(self, patch: Shock) -> Belief:
        """The belief after the patch and the rows that count as after it."""
        cut, tracker, play, belief = self.cut, self.tracker, self.tracker.play, self._eve_of(patch)
        rows = np.flatnonzero(play.within(min(belief.day, cut.play.span(cut.after_rows)[0]), cut.end))
        counts, moments = tracker.counts[rows], tracker.moments[rows]
        shocks = [patch]
        if cut.days_too_early:
            part = (cut.end - cut.day) / (cut.end - cut.day + cut.days_too_early)
            counts[0], moments[0] = played_since(counts[0], belief.shares, part), (cut.day + cut.end) / 2
        elif play.ends[rows[0]] == cut.day + 1:
            shocks = patch.during_its_day()
        shocks += [each for each in tracker.shocks if patch.day < each.day < cut.end]
        for at, moment in enumerate(moments):
            while shocks and shocks[0].day <= moment:
                belief.shake(shocks.pop(0))
            belief.observe(moments[[at]], counts[[at]], play.top_cuts[rows[[at]]])
        for each in shocks:
            belief.shake(each)
        return belief


def _scale(misses: list[float], inside: float) -> float:
    """The factor on a variance that brings this part of the `misses` within ±1, shrunk towards 1 where they are few."""
    found = max(float(np.quantile(np.square(misses), inside)), _LEAST_SCALE) if misses else 1.0
    return float(found ** (len(misses) / (len(misses) + _PRIOR_DECKS)))


def _with_shares_known(belief: Belief) -> Belief:
    """The belief that endless games today would leave, if they bore its shares out."""
    state = belief.state.copy()
    state[..., MM] -= state[..., XM] ** 2 / np.maximum(state[..., XX], 1e-300)
    state[..., [XX, XM]] = 0.0
    return replace(belief, state=state)

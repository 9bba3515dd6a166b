"""The shares of one coming period: the model's forecast, with the patches that the data does not show yet.

Each such patch is run by itself as a what-if, and multiplies the shares by that run's ratio to its baseline. They then
leave room for decks that do not exist yet.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, bordered, normalise, padded
from deckflux.core.errors import InputError
from deckflux.core.intervals import HIGH, LOW, STANDARD_ERRORS
from deckflux.core.matchups import safe_logit
from deckflux.core.names import NEW_DECKS
from deckflux.core.notes import Note
from deckflux.sim.choice.sources import BehaviourTable
from deckflux.sim.state_space.shocks import Predicted, Shock
from deckflux.studies.backtest.forecaster import Change, Forecaster, Window
from deckflux.studies.calendar_events import CalendarWhatIf, calendar_what_if, title_of
from deckflux.studies.experiment import Arm, Experiment
from deckflux.studies.forecast.choice import BannedDecks, ComingField

_DRAWS = 20
_GRACE_DAYS = 2  # lists of a ban's first days can still hold the card
# Standard deviations of the change in a deck's true win rate, as its lists and players change: in a week (it grows with
# the fourth root of time), in a release, and around the expected effect of a patch that hits the deck.
_WEEKLY_DRIFT, _RELEASE_DRIFT, _PATCH_DRIFT = 0.016, 0.05, 0.025
# The forecast already allows for sampling error and drift, so the draws vary a patch's impact alone.
_IMPACT_ONLY = {"uncertainty.draws": _DRAWS, "uncertainty.sampling": False, "uncertainty.behaviour": False}


@dataclass(frozen=True, eq=False)
class SimulatedPatch:
    """One change's effect on `decks`, against a run without it. Draw 0 is the central one.

    `ratios` and `shifts` have one more deck, which is untouched and stands for any other.
    """

    change: Change
    step_days: float
    decks: pd.Index
    hit: tuple[str, ...]
    ratios: Floats  # [draw, period, deck]: shares over the baseline's, from the period of the change on
    new_shares: Floats  # [draw, period]: of the decks that a ban's displaced players build
    shifts: Floats  # [deck, opponent]: of the matchups, in logits
    gone: Bools  # [deck]: no longer legal

    def factors(self, shown: Window, target: Window, decks: pd.Index) -> Floats:
        """`[draw, deck]`: what multiplies a share between two windows, each of which may see a part of the change."""
        if self.change.seen_in(shown) == 1:
            return np.ones((len(self.ratios), len(decks)))
        before, after = self._ratios_in(shown), self._ratios_in(target)
        return np.asarray(after / before)[:, self.decks.get_indexer(decks)]

    def as_shock(self, decks: pd.Index, before: Floats) -> Shock:
        """The change as the model takes it, with this what-if as what is expected of it, from the shares `before`."""
        after = before * self.ratios[:, 0, self.decks.get_indexer(decks)]
        predicted = Predicted.of(before, after[0], *np.quantile(after[1:], [LOW, HIGH], axis=0))
        return Shock(self.change.day, self.change.is_release, 1.0 * decks.isin(self.hit), predicted=predicted)

    def _ratios_in(self, window: Window) -> Floats:
        """`[draw, deck]`: the ratios in a window, which may have begun before the change."""
        seen = self.change.seen_in(window)
        return np.asarray(1 - seen + seen * self.ratios[:, self.period(window)])

    def period(self, window: Window) -> int:
        return _periods_until(self.change, window, self.step_days) - 1


def _periods_until(change: Change, window: Window, step_days: float) -> int:
    """From the one that the change falls in, to the window; at least 1."""
    return max(math.ceil((window.end - change.day - 1) / step_days), 1)


def _simulate(change: Change, step_days: float, what_if: CalendarWhatIf) -> SimulatedPatch:
    setup, patch = what_if.setup.with_settings(_IMPACT_ONLY), Arm(what_if.events)
    baseline, central = Experiment(setup, [Arm(), patch]).expectation()
    drawn = (run for (run,) in Experiment(setup, [patch]).draws(range(_DRAWS)))
    shares = np.array([run.shares[1:] for run in (central, *drawn)])
    decks, size = pd.Index(setup.start.archetypes), len(setup.start.archetypes)
    gone = ~central.world.legal[:size]
    ratios = np.where(gone, 0.0, shares[..., :size] / np.maximum(baseline.shares[1:], 1e-12))
    shifts = safe_logit(central.world.game.win_rates[:size, :size]) - safe_logit(baseline.world.game.win_rates)
    return SimulatedPatch(
        change=change,
        step_days=step_days,
        decks=decks,
        hit=tuple(decks[what_if.hit]),
        ratios=padded(ratios, size + 1, 1.0),
        new_shares=shares[..., size:].sum(axis=-1),
        shifts=bordered(shifts, size + 1),
        gone=gone,
    )


class Present:
    """All that is known where the data ends, which in a dated log may be some days after its last whole period.

    The what-if of a patch that has just shipped becomes the model's prior, which the days since correct. That of a
    later one, up to `furthest` periods ahead, is applied to the forecast.
    """

    def __init__(self, forecaster: Forecaster, furthest: int, behaviour: BehaviourTable) -> None:
        tracker, series, play = forecaster.tracker, forecaster.tracker.series, forecaster.tracker.play
        self.forecaster, self.time, self.last = forecaster, forecaster.view.time, forecaster.windows[-1]
        self.series, self.banned = series, BannedDecks(series, forecaster.changes, forecaster.decks)
        self.changes = [change for change in forecaster.changes if change.seen_in(self.last) < 1]
        # The latest row of the data. A day or a snapshot stands for one moment.
        is_moment = play.by_day or play.taken is not None
        self.shown = Window(*[tracker.moments[-1]] * 2) if is_moment else Window(play.starts[-1], play.ends[-1])
        # The days that the data goes on after its last period with decks or, below 0, that it lacks of a partial one.
        goes_on = series.has_days or self.time.periods[-1] != series.periods[-1]
        lag = float(series.end_day - self.time.ends[-1]) if goes_on else 0.0
        self.lag = lag if series.preparation.get("keep_partial") else max(lag, 0.0)
        self.notes: list[Note] = []
        self.patches = list(self._simulated(self.window(furthest), behaviour))

        shipped = [patch for patch in self.patches if patch.change.seen_in(self.shown) == 1]
        before, days = forecaster.observed[-2:].mean(axis=0), {patch.change.day for patch in shipped}
        shocks = [patch.as_shock(forecaster.decks, before) for patch in shipped]
        others = (shock for shock in tracker.shocks if shock.day not in days)
        shocks += [shock.unaimed() if shock.day > self.shown.first else shock for shock in others]
        tracker.shocks = sorted(shocks, key=lambda shock: shock.day)
        self.gone = np.zeros(len(tracker.decks), bool)  # by a ban that has shipped, and not played since
        for patch in shipped:
            is_played = tracker.counts[play.starts >= patch.change.day + _GRACE_DAYS].any(axis=0)
            self.gone |= np.isin(tracker.decks, patch.decks[patch.gone]) & ~is_played

    def window(self, horizon: int) -> Window:
        """The days of a coming period. The first begins `lag` days after the end of the last."""
        first, end = self.forecaster.window(self.forecaster.view.rows[-1], horizon)
        return Window(first + self.lag, end + self.lag)

    def _simulated(self, furthest: Window, behaviour: BehaviourTable) -> Iterator[SimulatedPatch]:
        """Run each change that hits a deck. The `notes` say what could not run."""
        series, step_days, origin = self.series, self.forecaster.step_days, self.time.periods[-1]
        for change in self.changes:
            rows = [row for row in change.events if (row.is_patch or row.is_removal) and (row.cards or row.archetypes)]
            if rows and change.seen_in(furthest):
                periods = _periods_until(change, furthest, step_days)
                what_if = calendar_what_if(series, change.events, periods=periods, behaviour=behaviour, origin=origin)
                self.notes += what_if.notes
                try:
                    yield from [_simulate(change, step_days, what_if)] if what_if.events else []
                except InputError as error:
                    raise error.at(place=title_of(rows[0])) from None

    def shares(self, horizon: int) -> pd.DataFrame:
        """By deck: share, low and high, with a row NEW_DECKS if any are expected."""
        forecaster, window = self.forecaster, self.window(horizon)
        origin, names = forecaster.view.rows[-1], forecaster.decks
        projection = forecaster.project(origin, window, forecaster.beliefs[-1])
        factors: Floats = np.ones((_DRAWS + 1, len(names))) * ~self.gone
        kept: Floats = np.ones(_DRAWS + 1)  # the share that today's decks keep, where bans lead to new ones
        for patch in self.patches:
            factors = factors * patch.factors(self.shown, window, names)
            kept = kept * (1 - patch.change.unseen(self.shown, window) * patch.new_shares[:, patch.period(window)])
        if not (projection.shares * factors[0]).any():
            raise InputError("the announced bans leave no deck to play", code="no_legal_deck", option="events")
        patched, (new, *ends) = normalise(projection.shares * factors) * kept[:, None], projection.new_decks
        low, high = projection.moved_to(patched[0]).bounds(forecaster.error_quantiles(origin, horizon))
        decks = _with_patch_spread(patched * (1 - new), low, high, names)
        if new or kept[0] < 1:
            low, high = 1 - kept[0] * (1 - np.array(ends)[:, None])
            others = _with_patch_spread(1 - kept[:, None] * (1 - new), low, high, pd.Index([NEW_DECKS]))
            decks = pd.concat([decks, others]).groupby(level=0, sort=False).sum()  # a simulated series has the row
        return decks

    def field(self, horizon: int, decks: pd.DataFrame) -> ComingField:
        """The coming field, if it were of these rows of `shares` alone."""
        forecaster, names = self.forecaster, decks.index
        last, target = self.last, self.window(horizon)
        shifts, legal, hit = np.zeros((len(names), len(names))), np.ones(len(names), bool), np.zeros(len(names), bool)
        for patch in self.patches:
            places = patch.decks.get_indexer(names)
            shifts += patch.change.unseen(last, target) * patch.shifts[np.ix_(places, places)]
            if patch.change.seen_in(target) > 0:
                legal &= ~names.isin(patch.decks[patch.gone])
                hit |= names.isin(patch.hit)
        barred = self.banned.barred(last, target.end)[forecaster.decks.get_indexer(names)]
        shares, widths = decks["share"].to_numpy(), (decks["high"] - decks["low"]).to_numpy()
        errors, days = widths / shares.sum() / (2 * STANDARD_ERRORS), horizon * forecaster.step_days + self.lag
        released = sum(change.unseen(last, target) for change in forecaster.changes if change.is_release)
        usual = _WEEKLY_DRIFT * (max(days, 1.0) / 7) ** 0.25
        drift = np.sqrt(usual**2 + min(released, 1.0) * _RELEASE_DRIFT**2 + hit * _PATCH_DRIFT**2)
        return ComingField(normalise(shares), errors, shifts, legal, barred, drift)


def _with_patch_spread(drawn: Floats, low: Floats, high: Floats, names: pd.Index) -> pd.DataFrame:
    """A table of share, low and high, widened in quadrature by the spread of the patches' `drawn[draw, deck]`.

    Draw 0 is the central one.
    """
    shares, (least, most) = drawn[0], np.quantile(drawn[1:], [LOW, HIGH], axis=0)
    low = np.maximum(shares - np.hypot(shares - low, np.maximum(shares - least, 0)), 0.0)
    high = np.minimum(shares + np.hypot(high - shares, np.maximum(most - shares, 0)), 1.0)
    return pd.DataFrame({"share": shares, "low": low, "high": high}, names)

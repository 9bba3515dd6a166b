"""What both estimators read of a series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckflux.analysis.events import event_group
from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.kernels import same_class
from deckflux.core.names import fold
from deckflux.core.overlap import played_overlap
from deckflux.core.period_labels import is_date
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.sim.choice.terms import MetaReport
from deckflux.studies.fit.denoise import Denoised, denoise_matchups

# A fit reads the latest periods and the decks with the highest peaks; the rest add time and little else.
MOST_PERIODS, _MOST_DECKS = 156, 100
_LEADING_DECKS = 30
_FEWEST_PERIODS = 2


@dataclass(frozen=True, eq=False)
class FitEvidence:
    """A view with its matchups denoised. Event marks cover an event's period, and the next if it came in mid-period."""

    view: MetaView
    win_rates: Denoised  # [period, deck, opponent]
    has_matchups: bool
    same_class: Bools
    overlaps: list[Floats | None]  # [period][deck, deck], by the lists played until then
    patched: Bools  # any event
    reshuffled: Bools  # decks came, went or were renamed, or a gap came before: no single step of choice leads here
    launched: Bools  # an expansion or a rotation

    @property
    def period_days(self) -> float:
        return self.view.period_days or 7.0

    def leading(self, periods: slice) -> Ints:
        """The most played decks of these periods, with unplayed ones last where there are too few."""
        return np.argsort(-self.view.shares[periods].sum(axis=0), kind="stable")[:_LEADING_DECKS]

    def report(self, period: int, decks: Ints, hindsight: bool = False) -> MetaReport:
        """`decks` as this period ended, with the matchups that the games so far, or all the games, suggest."""
        shares, pairs = self.view.shares[period, decks], np.ix_(decks, decks)
        win_rates = (self.win_rates.hindsight if hindsight else self.win_rates.means)[period][pairs]
        errors = self.win_rates.errors[period][pairs]
        overlap = None if (among_all := self.overlaps[period]) is None else among_all[pairs]
        return MetaReport(shares / max(shares.sum(), 1e-12), win_rates, self.same_class[pairs], errors, overlap)


def evidence_for_fit(series: MetaSeries) -> FitEvidence:
    view = MetaView(series).without_empty_periods().select(slice(-MOST_PERIODS, None))
    if len(view.periods) < _FEWEST_PERIODS:
        raise InputError(
            f"a fit learns from change, so it needs at least {_FEWEST_PERIODS} periods with classified decks, and this "
            f"series has {len(view.periods)}; give more data, or cut dated data finer with --period-length",
            series.name,
        )
    peaks = pd.Series(view.shares.max(axis=0), view.archetypes).sort_values(ascending=False, kind="stable")
    names = list(peaks[peaks > 0].index[:_MOST_DECKS])
    view = view.select(archetypes=names)
    raw, games = np.array([series.raw_matchups(period, names) for period in view.periods]).swapaxes(0, 1)
    patched = _marks(view, view.events)
    upheavals = [event for event in view.events if event_group(event.kind) != "patch" or "ban" in fold(event.kind)]
    launches = [event for event in upheavals if event_group(event.kind) in ("expansion", "rotation")]
    return FitEvidence(
        view=view,
        win_rates=denoise_matchups(raw, games, (patched | view.after_gap).astype(float)),
        has_matchups=bool(np.isfinite(raw).any()),
        same_class=same_class(view.classes_of(names)),
        overlaps=[played_overlap(series.lists, names, view.periods[: row + 1]) for row in range(len(view.periods))],
        patched=patched,
        reshuffled=_marks(view, upheavals) | _vanishings(view.shares, view.counts) | view.after_gap,
        launched=_marks(view, launches),
    )


def _marks(view: MetaView, events: Sequence[SeriesEvent]) -> Bools:
    late = [event for event in events if is_date(event.period) and (event.date or "")[:10] > str(event.period)[:10]]
    return np.asarray(view.periods_of(events) | np.append(False, view.periods_of(late)[:-1]))


def _vanishings(shares: Floats, counts: Floats) -> Bools:
    """Periods in which a sizeable deck is suddenly gone, whether or not an event says why."""
    sizeable = (shares > 0.02) & ~(counts < 20)
    return np.append(False, (sizeable[:-1] & (shares[1:] == 0)).any(axis=1))

"""A series' patches as cases: what was known before each and, kept apart from that, what happened."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.card_holders import CardRecords
from deckflux.core.errors import InputError
from deckflux.core.estimate import Estimate
from deckflux.core.notes import Note, warning
from deckflux.core.period_labels import is_date
from deckflux.core.series import MetaSeries, Period, SeriesEvent, is_unclassified
from deckflux.core.time_axis import date_of, day_number
from deckflux.core.words import listed
from deckflux.sim.choice.sources import BehaviourTable
from deckflux.studies.calendar_events import SIMULATED_KINDS, CalendarWhatIf, calendar_what_if, title_of

# Periods after a patch's origin that are scored. The first holds the patch itself, with days from before it.
HORIZONS = (2, 3, 4)
# With dated lists, the days after a patch that are scored. Lists of the first two can still be from before it.
FIRST_DAY, LAST_DAY = 2, 29
# Scored by period, a rotation cannot be told from the expansion that comes with it.
_KINDS_BY_PERIOD = set(SIMULATED_KINDS) - {"rotation"}
# Snapshots have no period length, so those taken this many days after a patch are scored.
_SNAPSHOT_DAYS = range(7, 29)
# A patch up to this many days into a month leaves enough of it to score.
_LATEST_IN_MONTH = 10
_FEWEST_DAYS, _FEWEST_ENTRIES = 7, 30


class Question(NamedTuple):
    """All that the prediction of one patch may see."""

    what_if: CalendarWhatIf
    steps: list[list[int]]  # [target]: the simulated periods whose mean predicts it

    def at_targets(self, shares: Floats) -> Floats:
        """`[..., target, deck]`, from `shares[..., period, deck]`."""
        return np.stack([shares[..., steps, :].mean(axis=-2) for steps in self.steps], axis=-2)


@dataclass(frozen=True, eq=False)
class Case:
    """One patch. Its **targets** are the times after it whose shares are scored: some periods, or one span of days."""

    series: MetaSeries
    label: str
    when: str  # its date, or its period
    kind: str  # the weightiest among its rows
    question: Question
    targets: list[Period]  # their labels
    observed: Floats  # [target, deck]; a row is short of 1 by the decks that were not played before the patch
    last_row: int  # among the series' periods, the last that is scored

    @property
    def what_if(self) -> CalendarWhatIf:
        return self.question.what_if

    @property
    def start(self) -> Estimate:
        return self.what_if.setup.start

    def is_same_patch(self, other: "Case") -> bool:
        """In whatever series: by its date or, where periods are numbers, by its label and period."""
        return self.when == other.when and (self.label == other.label or is_date(self.when))

    def is_like(self, other: "Case") -> bool:
        """Both take cards out of a series' lists, both do so without lists, or neither takes any out."""
        return self._bans == other._bans and (other.kind != "rotation" or self.kind == "rotation")

    def may_learn_from(self, other: "Case") -> bool:
        """A like patch that is no rotation, and whose periods do not overlap its own."""
        if not self.is_like(other) or other.kind == "rotation" or self.is_same_patch(other):
            return False
        return self.series is not other.series or other.last_row <= self._origin or other._origin > self.last_row

    @property
    def _bans(self) -> tuple[bool, bool]:
        bans = self.kind in ("ban", "limit", "rotation")
        return bans, bans and self.what_if.from_lists

    @property
    def _origin(self) -> int:
        return self.series.time.rows[self.start.period]


class _Aftermath(NamedTuple):
    """What happened after a patch, and how far a run must go to predict it."""

    origin: Period | None  # the period that the run starts from; None for the patch's eve
    steps: list[list[int]]
    shares: pd.DataFrame  # [target, archetype], of the classified decks
    last_row: int


def find_cases(series: MetaSeries, records: CardRecords, behaviour: BehaviourTable, notes: list[Note]) -> list[Case]:
    """A case for each patch that can be scored. `notes` gains a warning for each other, and those of the what-ifs.

    With dated lists, the events of one day that names cards are one patch, scored on the days that follow. Otherwise
    those of one period are, scored on the periods that follow.
    """
    patches = list(_patches(series))
    if not patches:
        finding = f"No nerf, buff or ban falls within {series.name}."
        notes.append(warning("no_patches", finding, option="events", advice="List them in its events.csv."))
    cases = []
    for rows, by_day in patches:
        label = " and ".join(dict.fromkeys(title_of(row) for row in rows if row.kind in SIMULATED_KINDS))
        try:
            cases.append(_case(series, label, rows, by_day, records, behaviour, notes))
        except InputError as error:
            finding = f"{label} ({series.name}) is left out: {error.cause}."
            notes.append(warning(error.code or "patch_left_out", finding))
    return cases


def _patches(series: MetaSeries) -> Iterator[tuple[list[SeriesEvent], bool]]:
    """The rows of each patch, and whether it is scored by day. Those of a day include all its other events."""
    has_days = series.lists is not None and series.lists.is_dated and series.time.is_dated
    days = {row.day for row in series.events if has_days and row.day and row.cards and row.kind in SIMULATED_KINDS}
    others = [row for row in series.events if row.kind in _KINDS_BY_PERIOD and row.day not in days]
    for period in series.periods:
        if rows := [row for row in others if row.period == period]:
            yield rows, False
    for day in sorted(days):
        yield [row for row in series.events if row.day == day], True


def _case(
    series: MetaSeries,
    label: str,
    rows: Sequence[SeriesEvent],
    by_day: bool,
    records: CardRecords,
    behaviour: BehaviourTable,
    notes: list[Note],
) -> Case:
    """Raises an `InputError` that says why the patch cannot be scored."""
    date = max((row.day for row in rows if row.day), default=None)
    together = rows if by_day else [row for row in series.events if row.period == rows[0].period]
    releases = [row.label or f"a new {row.kind}" for row in together if row.is_release]
    if releases and not any(row.kind == "rotation" and row.cards for row in rows):  # a rotation always has one
        cause = f"it came {'on the day' if by_day else 'in the period'} of {listed(releases)}"
        raise InputError(f"{cause}, and the effects of the two cannot be told apart", code="patch_with_release")
    after = _days_after(series, day_number(date)) if by_day else _periods_after(series, rows[0].period, date)
    periods = max(map(max, after.steps))
    what_if = calendar_what_if(series, rows, periods=periods, behaviour=behaviour, origin=after.origin, records=records)
    notes += what_if.notes
    if not what_if.events:
        raise InputError("no deck played before it is known to be hit", code="patch_hits_no_deck")
    if what_if.removed.all():
        raise InputError("it bans every deck", code="patch_bans_every_deck")
    return Case(
        series=series,
        label=label,
        when=date or str(rows[0].period),
        kind=next(kind for kind in SIMULATED_KINDS if any(row.kind == kind for row in rows)),
        question=Question(what_if, after.steps),
        targets=after.shares.index.tolist(),
        observed=after.shares.reindex(columns=list(what_if.setup.start.archetypes), fill_value=0.0).to_numpy(),
        last_row=after.last_row,
    )


def _too_close() -> InputError:
    return InputError("the series ends, or another event comes, too close to it", code="patch_without_aftermath")


def _days_after(series: MetaSeries, day: float) -> _Aftermath:
    """One target: the classified entries from `FIRST_DAY` to `LAST_DAY` after the patch, or to the next event."""
    assert series.lists is not None
    time, entries = series.time, series.lists.entries
    unclassified = [name for name in entries["archetype"].unique() if is_unclassified(name)]
    counted = (entries["in_shares"] & ~entries["archetype"].isin(unclassified)).to_numpy()
    days, (decks, names) = series.lists.days(time)[counted] - day, pd.factorize(entries["archetype"][counted])
    if (days < 0).all() or (days >= 0).all():
        side = "after" if (days < 0).all() else "before"
        raise InputError(f"the series has no lists from {side} it", code="patch_outside_series")
    events = np.array([each - day for each in map(time.day_of, series.events) if each is not None])
    last = int(min(LAST_DAY, days.max(), *events[events > 0] - 1))
    scored = (days >= FIRST_DAY) & (days <= last)
    if last < _FEWEST_DAYS or scored.sum() < _FEWEST_ENTRIES:
        raise _too_close()
    shares = np.bincount(decks[scored], minlength=len(names)) / scored.sum()
    return _Aftermath(
        origin=None,
        steps=[list(range(1, round(last / 7) + 1))],
        shares=pd.DataFrame([shares], [f"{date_of(day + FIRST_DAY)} to {date_of(day + last)}"], list(names)),
        last_row=int(np.searchsorted(time.starts, day + last, side="right")) - 1,
    )


def _periods_after(series: MetaSeries, period: Period | None, date: str | None) -> _Aftermath:
    """A target for each of the `HORIZONS`, until another event comes; failing those, the patch's own period."""
    shares, origin = series.share_table(), series.time.rows[period] - 1
    played = shares.any(axis=1).to_numpy()
    if origin < 0 or not played[origin]:
        raise InputError("the series has no shares from the period before it", code="patch_outside_series")
    if any(event.group != "patch" for event in series.events if event.period == period):
        raise _too_close()
    steps = {row: [count] for row, count in _steps_to_targets(series, origin, date) if played[row]}
    if not steps and played[origin + 1] and (within := _steps_in_own_period(series, origin + 1, date)):
        steps = {origin + 1: within}
    if not steps:
        raise _too_close()
    return _Aftermath(series.periods[origin], list(steps.values()), shares.iloc[list(steps)], max(steps))


def _steps_to_targets(series: MetaSeries, origin: int, date: str | None) -> Iterator[tuple[int, int]]:
    """The position of each period to score, with the simulated periods from the patch to its end."""
    time = series.time
    for row in range(origin + 1, len(series.periods)):
        if row > origin + 1 and any(event.period == series.periods[row] for event in series.events):
            return
        days = time.starts[row] - day_number(date) if date and time.is_dated else None
        if days is not None and not series.period_days:
            if days in _SNAPSHOT_DAYS:
                yield row, round(days / 7)
        elif row - origin in HORIZONS:
            yield row, row - origin if days is None else max(round(days / series.period_days) + 1, 1)


def _steps_in_own_period(series: MetaSeries, row: int, date: str | None) -> list[int]:
    """The simulated periods that cover the patch's own, if it begins with the patch or is a month with it early on."""
    time = series.time
    if date and time.is_monthly and day_number(date) < time.starts[row] + _LATEST_IN_MONTH:
        return list(range(1, round((time.ends[row] - day_number(date)) / 7) + 1))
    return [1] if series.period_days and date == series.periods[row] else []

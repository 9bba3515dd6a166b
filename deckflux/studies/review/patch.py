"""Which patch is reviewed, and which rows of a timeline lie before and after it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from deckflux.core.arrays import Bools
from deckflux.core.errors import InputError
from deckflux.core.names import fold, matches, unknown
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.core.words import with_and
from deckflux.studies.recent_patch import RECENT_DAYS
from deckflux.studies.timeline import Sample, Timeline, date_of, event_day

# "Before" is the shortest of these that counts so many decks: a 10% share then has a standard error of 0.7 points.
_DAYS_BEFORE, _ENOUGH_DECKS = (7, 14, 28, 56), 2000
# An event that names only decks with less of the play than this leaves the rest of the meta undisturbed.
_MINOR_SHARE = 0.03
_DUE_DAYS = 7
_CALENDAR = "an events.csv beside the data, or --events FILE, with the columns date, kind (nerf, buff or ban) and label"


@dataclass(frozen=True)
class Patch:
    """The calendar's events of one day."""

    day: float
    events: tuple[SeriesEvent, ...]
    when: str  # its date, or its period

    @property
    def label(self) -> str:
        """Of several labels, the words that they begin with, as in "Patch 7.1 nerfs" and "Patch 7.1 buffs"."""
        labels = [event.label.split() for event in self.events if event.label]
        shared = takewhile(lambda words: len(set(words)) == 1, zip(*labels, strict=False))
        words = [each[0] for each in shared]
        is_own = bool(labels) and all(each == words for each in labels)
        return " ".join(words) if is_own or len(words) > 1 else f"the patch of {self.when}"

    @property
    def subject(self) -> str:
        """The label as a sentence needs it: one that only names cards becomes "the ban of" them."""
        first, label = self.events[0], self.label
        noun = first.kind if first.kind in ("nerf", "buff", "ban", "unban") else "change"
        return f"the {noun} of {with_and(first.cards)}" if label == " + ".join(first.cards) else label

    @property
    def title(self) -> str:
        """The label, with its time."""
        return self.label if self.when in self.label else f"{self.label} ({self.when})"


@dataclass(frozen=True, eq=False)
class Cut:
    """A timeline, cut at the start of `day`. Its rows that hold `breaks`, the days of other events, are not quiet."""

    timeline: Timeline
    day: float
    before_rows: Bools
    after_rows: Bools
    breaks: tuple[float, ...]

    @cached_property
    def before(self) -> Sample:
        return self.timeline.sample(self.before_rows)

    @cached_property
    def after(self) -> Sample:
        return self.timeline.sample(self.after_rows)

    @property
    def end(self) -> float:
        """The day on which the data since the patch is over."""
        return self.timeline.span(self.after_rows)[1]

    @property
    def days_too_early(self) -> float:
        """The days before the patch in the only period after it; 0 if the cut is clean."""
        return max(self.day - self.timeline.span(self.after_rows)[0], 0.0)


def patches_of(series: MetaSeries, wanted: str | None = None) -> list[Patch]:
    """In time order: those with an event that `wanted` names by label or date, or else all balance patches."""
    placed = [(day, event) for event in series.events if (day := event_day(event, series)) is not None]
    if wanted is None:
        named = [event for _, event in placed if event.is_patch]
    else:
        text = fold(wanted)
        named = [event for _, event in placed if text in (fold(event.label), (event.date or "")[:10])]
        named = named or [event for _, event in placed if text == str(event.period) and not event.date]
        named = named or [event for _, event in placed if f" {text} " in f" {fold(event.label)} "]
    patches = []
    for day in sorted({day for day, event in placed if event in named}):
        events = tuple(event for own, event in placed if own == day and (event.is_patch or event in named))
        patches.append(Patch(day, events, (events[0].date or "")[:10] or f"period {events[0].period}"))
    return patches


def find_patch(series: MetaSeries, wanted: str | None, end: float) -> Patch:
    """The patch that `wanted` names, or the last. The data is over on the day `end`.

    A calendar may go on past the data. A recent patch is then meant, unless the next is about due.
    """
    patches = patches_of(series, wanted)
    if wanted is not None and len(patches) > 1:
        dates = ", ".join(patch.when for patch in patches)
        raise InputError(f"{wanted!r} fits several patches; give one of {dates}", series.name, "--event")
    if patches:
        near = [patch for patch in patches if end - RECENT_DAYS <= patch.day < end + _DUE_DAYS]
        return (near or patches)[-1]
    if not series.events:
        raise InputError(f"there is no calendar, so no patch to review; give {_CALENDAR}", series.name)
    labels = [event.label or str(event.date or event.period) for event in series.events]
    if wanted is not None and fold(wanted) not in map(fold, labels):
        raise InputError(unknown("event", wanted, labels), series.name, "--event")
    if wanted is not None or any(event.is_patch for event in series.events):
        raise InputError("the patch falls in no period of the series, so there is no data after it", series.name)
    kinds = with_and(sorted({event.kind for event in series.events}))
    cause = f"the calendar has no patch, only events of the kind {kinds}; name one with --event, or add to {_CALENDAR}"
    raise InputError(cause, series.name)


def breaks_of(series: MetaSeries, timeline: Timeline) -> tuple[float, ...]:
    """The days of the events that may have shaken the whole meta."""
    breaks, named = set[float](), dict[float, float]()
    for event in series.events:
        if (day := event_day(event, series)) is None:
            continue
        row = min(int(np.searchsorted(timeline.starts, day)), len(timeline.starts) - 1)
        decks = [any(matches(pattern, name) for pattern in event.archetypes) for name in timeline.names]
        named[day] = named.get(day, 0.0) + timeline.play[row] @ decks / timeline.sizes[row]
        if not (event.is_patch and event.archetypes) or named[day] >= _MINOR_SHARE:
            breaks.add(day)
    return tuple(sorted(breaks))


def rows_before(timeline: Timeline, day: float, breaks: tuple[float, ...]) -> Bools:
    """The last rows before `day`, going back past the previous event only if there are none since."""
    rows = timeline.within(max((each for each in breaks if each < day), default=-np.inf), day)
    rows = rows if rows.any() else timeline.within(-np.inf, day)
    for days in _DAYS_BEFORE:
        recent = rows & (timeline.ends > timeline.ends[rows].max(initial=-np.inf) - days)
        if not timeline.has_counts or timeline.sizes @ recent >= _ENOUGH_DECKS:
            break
    return np.asarray(recent)


def cut_at(timeline: Timeline, patch: Patch, breaks: tuple[float, ...], source: str) -> Cut:
    """After the patch come the rows up to the next event; failing those, the first that lies wholly or partly after."""
    following = min((each for each in breaks if each > patch.day), default=np.inf)
    before, after = rows_before(timeline, patch.day, breaks), timeline.within(patch.day, following)
    if not after.any():
        later = timeline.starts >= patch.day
        later = later if later.any() else timeline.ends > patch.day
        after = later & (np.cumsum(later) == 1)
    if not after.any():
        cause = f"there is no data after {patch.title}: it ends on {date_of(timeline.ends[-1] - 1)}"
        raise InputError(f"{cause}. Add newer data, or name an earlier patch with --event", source)
    if not before.any():  # a first share list is usually a snapshot, whatever time lies between it and the next
        before = (timeline.starts < patch.day) & ~after
    if not before.any():
        raise InputError(f"there is no data from before {patch.title} to compare with", source)
    return Cut(timeline, patch.day, before, after, breaks)

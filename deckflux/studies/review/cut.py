"""Which patch is reviewed, which play lies before and after it, and which decks it was meant to move."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, takewhile
from typing import NamedTuple

import numpy as np

from deckflux.core.arrays import Bools, Floats
from deckflux.core.card_holders import CardRecords
from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.exposure import exposure
from deckflux.core.names import fold, unknown
from deckflux.core.notes import Note, warning
from deckflux.core.play_table import PlayTable, Sample
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.core.time_axis import date_of
from deckflux.core.words import counted, listed, quoted
from deckflux.reports.numbers import span_in_words
from deckflux.studies.recent_patch import RECENT_DAYS

# "Settles" is a deck's share over three weeks, which begin a week after the patch or else as the data ends.
SETTLING_DAYS, SETTLED_DAYS = 7, 21

# "Before" is the shortest of these that counts so many decks: a 10% share then has a standard error of 0.7 points.
_DAYS_BEFORE, _ENOUGH_DECKS = (7, 14, 28, 56), 2000
# A patch that hits only decks with less of the play than this leaves the rest of the meta undisturbed.
_MINOR_SHARE = 0.03
_DUE_DAYS = 7
# Drift is learned from at most so many days before the patch, and so many rows.
_MEMORY_DAYS, _MEMORY_ROWS = 365, 120
_CALM_DAYS, _LONGEST_QUIET_DAYS, _MOST_QUIET_CUTS = 7, 28, 20
_CALENDAR = "an events.csv beside the data, or --events FILE, with the columns date, kind (nerf, buff or ban) and label"
_NO_RECORDS = CardRecords()


class ShippedPatch(NamedTuple):
    """The calendar's events of one day."""

    day: float
    events: tuple[SeriesEvent, ...]

    @property
    def when(self) -> str:
        """Its date, or its period."""
        return self.events[0].day or f"period {self.events[0].period}"

    @property
    def cards(self) -> list[str]:
        return list(dict.fromkeys(card for event in self.events for card in event.cards))

    @property
    def label(self) -> str:
        """Of several labels, the words that they begin with, as in "Patch 7.1 nerfs" and "Patch 7.1 buffs"."""
        labels = {tuple(event.label.split()) for event in self.events if event.label}
        words = [each[0] for each in takewhile(lambda words: len(set(words)) == 1, zip(*labels, strict=False))]
        return " ".join(words) if len(labels) == 1 or len(words) > 1 else f"the patch of {self.when}"

    @property
    def subject(self) -> str:
        """The label as a sentence needs it: one that only names cards becomes "the ban of" them."""
        first, label = self.events[0], self.label
        noun = first.kind if first.direction else "change"
        return f"the {noun} of {listed(first.cards)}" if label == " + ".join(first.cards) else label

    @property
    def title(self) -> str:
        """The label, with its time."""
        return self.label if self.when in self.label else f"{self.label} ({self.when})"


def patches_of(series: MetaSeries, wanted: str | None = None) -> list[ShippedPatch]:
    """In time order: those with an event that `wanted` names by label or date, or else all balance patches."""
    days = {event: day for event in series.events if (day := series.time.day_of(event)) is not None}
    if wanted is None:
        named = {event for event in days if event.is_patch}
    else:
        text = fold(wanted)
        named = {event for event in days if text in (fold(event.label), event.day)}
        named = named or {event for event in days if text == str(event.period) and not event.date}
        named = named or {event for event in days if f" {text} " in f" {fold(event.label)} "}
    return [
        ShippedPatch(day, tuple(event for event in days if days[event] == day and (event.is_patch or event in named)))
        for day in sorted({days[event] for event in named})
    ]


def find_patch(series: MetaSeries, wanted: str | None, end: float) -> ShippedPatch:
    """The patch that `wanted` names, or the last. `end` is the first day after the data.

    A calendar may go on past the data. A patch of the data's last weeks is then meant, unless the next is about due.
    """
    patches = patches_of(series, wanted)
    if wanted is not None and len(patches) > 1:
        cause = f"{wanted!r} fits several patches; give one of {', '.join(patch.when for patch in patches)}"
        raise InputError(cause, series.name, code="unclear_event", option="event")
    if patches:
        near = [patch for patch in patches if end - RECENT_DAYS <= patch.day < end + _DUE_DAYS]
        return (near or patches)[-1]
    if not series.events:
        cause = "there is no calendar, so no patch to review"
        raise InputError(cause, series.name, code="no_calendar", option="events", advice=f"give {_CALENDAR}")
    labels = [event.label or str(event.date or event.period) for event in series.events]
    if wanted is not None and fold(wanted) not in map(fold, labels):
        raise InputError(unknown("event", wanted, labels), series.name, code="unknown_event", option="event")
    if wanted is not None or any(event.is_patch for event in series.events):
        cause = "the patch falls in no period of the series, so there is no data after it"
        raise InputError(cause, series.name, code="no_data_after")
    cause = f"the calendar has no patch, only events of the kind {listed(sorted({e.kind for e in series.events}))}"
    advice = f"name one with --event, or add to {_CALENDAR}"
    raise InputError(cause, series.name, code="no_patch", option="events", advice=advice)


@dataclass(frozen=True, eq=False)
class Cut:
    """A series' play, cut at the start of `day`: that day itself falls after the cut."""

    play: PlayTable
    day: float
    before_rows: Bools
    after_rows: Bools
    breaks: tuple[float, ...]  # the days of the events that may have shaken the whole meta

    @property
    def decks(self) -> tuple[str, ...]:
        return self.play.decks

    @cached_property
    def before(self) -> Sample:
        return self.play.sample(self.before_rows)

    @cached_property
    def after(self) -> Sample:
        return self.play.sample(self.after_rows)

    @property
    def first(self) -> float:
        """The first day of "before"."""
        return self.play.span(self.before_rows)[0]

    @property
    def end(self) -> float:
        """The first day after "after"."""
        return self.play.span(self.after_rows)[1]

    @property
    def earliest(self) -> float:
        """The first day from which drift is learned."""
        earlier = self.play.starts[self.play.starts < self.day][-_MEMORY_ROWS:]
        return min(max(float(earlier[0]), self.day - _MEMORY_DAYS), self.first)

    @property
    def eve(self) -> float:
        """The day of the cut, or the end of a period that counts as before although it holds that day."""
        return max(self.day, self.play.span(self.before_rows)[1])

    @property
    def after_days(self) -> tuple[float, float]:
        """The first day of "after" that is not before the cut, and its `end`."""
        return max(self.play.span(self.after_rows)[0], self.day), self.end

    @property
    def settled_from(self) -> float:
        """The first of the `SETTLED_DAYS`."""
        return max(self.end, self.day + SETTLING_DAYS)

    @property
    def settling_window(self) -> str:
        """The `SETTLED_DAYS`, in words."""
        first = self.settled_from
        return self._window(first, first + SETTLED_DAYS) if self.play.time.is_dated else "the next three weeks"

    @property
    def days_too_early(self) -> float:
        """The days before the patch in the only period after it; 0 if the cut is clean."""
        return max(self.day - self.play.span(self.after_rows)[0], 0.0)

    @property
    def games_after(self) -> float:
        """The games since the patch; 0 if the data does not count them."""
        return float(self.after.games.sum() / 2 * self.play.has_game_counts)

    @property
    def windows(self) -> dict[str, str]:
        """For "before" and "after", their first and last day or period, in words."""
        before = self.first, min(self.play.span(self.before_rows)[1], self.day)
        return {"before": self._window(*before), "after": self._window(*self.play.span(self.after_rows))}

    def duration(self, days: float) -> str:
        """In weeks or days or, where periods have no known length, in periods."""
        if self.play.time.is_dated or self.play.time.period_days:
            return span_in_words(days)
        return counted(max(round(days / 7), 1), "period")

    def _window(self, first: float, end: float) -> str:
        if (time := self.play.time).is_dated:
            return " to ".join(dict.fromkeys([date_of(first), date_of(end - 1)]))
        periods = list(compress(time.periods, (first <= time.starts) & (time.starts < end)))
        return f"period {periods[0]}" if len(periods) == 1 else f"periods {periods[0]} to {periods[-1]}"


def breaks_of(series: MetaSeries, play: PlayTable) -> tuple[float, ...]:
    """The days of all events, but for patches that name their decks and hit only small ones."""
    breaks, hit = set[float](), dict[float, Bools]()
    for event in series.events:
        if (day := series.time.day_of(event)) is None:
            continue
        if event.is_patch and event.archetypes:
            row = min(int(np.searchsorted(play.starts, day)), len(play.starts) - 1)
            hit[day] = exposure(series, event, decks=play.decks).hit | hit.get(day, False)
            if play.counts[row] @ hit[day] < _MINOR_SHARE * play.sizes[row]:
                continue
        breaks.add(day)
    return tuple(sorted(breaks))


def rows_before(play: PlayTable, day: float, breaks: tuple[float, ...]) -> Bools:
    """The last rows before `day`, going back past the previous event only if there are none since."""
    rows = play.within(max((each for each in breaks if each < day), default=-np.inf), day)
    rows = rows if rows.any() else play.within(-np.inf, day)
    for days in _DAYS_BEFORE:
        recent = rows & (play.ends > play.ends[rows].max(initial=-np.inf) - days)
        if not play.has_counts or play.sizes @ recent >= _ENOUGH_DECKS:
            break
    return np.asarray(recent)


def cut_at(play: PlayTable, patch: ShippedPatch, breaks: tuple[float, ...], source: str) -> Cut:
    """After the patch come the rows up to the next event; failing those, the first that lies wholly or partly after."""
    following = min((each for each in breaks if each > patch.day), default=np.inf)
    before, after = rows_before(play, patch.day, breaks), play.within(patch.day, following)
    if not after.any():
        later = play.starts >= patch.day
        later = later if later.any() else play.ends > patch.day
        after = later & (np.cumsum(later) == 1)
    if not after.any():
        cause = f"there is no data after {patch.title}: it ends on {date_of(play.ends[-1] - 1)}. Add newer data"
        advice = "or name an earlier patch with --event"
        raise InputError(cause, source, code="no_data_after", option="event", advice=advice)
    if not before.any():  # a first share list is usually a snapshot, whatever time lies between it and the next
        before = (play.starts < patch.day) & ~after
    if not before.any():
        raise InputError(f"there is no data from before {patch.title} to compare with", source, code="no_data_before")
    return Cut(play, patch.day, before, after, breaks)


def quiet_cuts(cut: Cut) -> list[Cut]:
    """Cuts like this one in the months before it, each a week past any event and with none in its "after".

    Where no quiet stretch is long enough for that, their "after" is shorter.
    """
    play, events = cut.play, np.array([*cut.breaks, cut.day])
    days = min(float(np.ptp(play.span(cut.after_rows))), _LONGEST_QUIET_DAYS)
    recent = play.starts[play.starts >= cut.earliest][1:]
    while True:
        is_stirred = ((recent[:, None] - _CALM_DAYS < events) & (events < recent[:, None] + days)).any(axis=1)
        starts = recent[~is_stirred & (recent + days <= cut.day)]
        cuts = [
            Cut(play, day, rows_before(play, day, cut.breaks), play.within(day, day + days), cut.breaks)
            for day in starts[:: len(starts) // _MOST_QUIET_CUTS + 1]
        ]
        if (cuts := [each for each in cuts if each.after_rows.any()]) or days <= 1:
            return cuts
        days = np.ceil(days / 2)


class Targets(NamedTuple):
    """The decks that a patch was meant to move. Arrays are `[deck]`."""

    hit: Bools
    reach: Floats  # the part of its lists that hold a changed card; 1 if it is named
    direction: Floats  # -1 if the patch hurts the deck, 1 if it helps; 0 if it does both, neither, or does not say
    ownership: Floats  # the deck's part of all played copies of the changed cards, at most 1; 1 if it is named
    banned: Bools
    notes: tuple[Note, ...] = ()


def find_targets(
    series: MetaSeries,
    patch: ShippedPatch,
    cut: Cut,
    lists: Sequence[DeckList] = (),
    records: CardRecords = _NO_RECORDS,
    predicted_hits: Sequence[str] = (),
) -> Targets:
    """The decks that the patch's events hit or, if there are none, the `predicted_hits` of a what-if."""
    shares, events = np.maximum(cut.before.shares, 1e-9), patch.events
    hits = np.zeros((len(events), len(shares)), bool)
    ownership: Floats = np.zeros(len(shares))
    reach: Floats = np.zeros(len(shares))
    unheld, notes = list[str](), list[Note]()
    for row, event in enumerate(events):
        adopted_by = cut.end if event.kind == "unban" else None
        found = exposure(series, event, decks=cut.decks, records=records, lists=lists, adopted_by=adopted_by)
        played = shares[:, None] * found.copies
        parts = np.minimum(found.copies, 1) * played / np.maximum(played.sum(axis=0), 1e-300)
        hits[row], reach = found.hit, np.maximum(reach, np.where(found.named, 1.0, found.holding))
        ownership += found.named + found.hit * parts.sum(axis=1)
        if not event.archetypes:
            unheld += compress(found.cards, found.hit @ found.copies == 0)
        for name in found.unknown_names:
            finding = f"The calendar names a deck that was not played ({unknown('archetype', name, cut.decks)})."
            notes.append(warning("unknown_deck", finding, option="events"))
    if not hits.any() and (predicted := np.isin(cut.decks, predicted_hits)).any():
        hits[0], reach, ownership = predicted, predicted.astype(float), predicted * shares / (shares @ predicted)
    elif unheld:
        advice = "Name the decks in the calendar's archetypes column, or give --decks or --holders."
        finding = f"No deck is known to hold {quoted(unheld, most=12)}."
        notes.append(warning("hit_decks_unknown", finding, option="holders", advice=advice))
    # An event whose kind has no direction counts as both.
    hurt = np.array([event.direction <= 0 for event in events]) @ hits
    helped = np.array([event.direction >= 0 for event in events]) @ hits
    banned = np.array([event.kind == "ban" for event in events]) @ hits
    return Targets(hurt | helped, reach, 1.0 * helped - hurt, np.minimum(ownership, 1), banned, tuple(notes))

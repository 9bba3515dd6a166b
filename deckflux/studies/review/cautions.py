"""What a review rests on, and where to be careful."""

from collections.abc import Iterator

import numpy as np

from deckflux.core.arrays import Bools
from deckflux.core.words import counted, with_and
from deckflux.studies.review.result import ReviewFindings
from deckflux.studies.review.settling import SETTLED_DAYS, settled_from
from deckflux.studies.review.wording import length_of
from deckflux.studies.timeline import date_of, event_day, period_spans

_FEW_DECKS = 200


def window_of(findings: ReviewFindings, rows: Bools) -> str:
    """The first and last day of these rows, or their periods."""
    first, end = findings.cut.timeline.span(rows)
    end = min(end, findings.cut.day) if rows is findings.cut.before_rows else end
    if findings.cut.timeline.is_dated:
        return " to ".join(dict.fromkeys([date_of(first), date_of(end - 1)]))
    starts = period_spans(findings.series)[0]
    periods = [period for period, start in zip(findings.series.periods, starts, strict=True) if first <= start < end]
    return f"period {periods[0]}" if len(periods) == 1 else f"periods {periods[0]} to {periods[-1]}"


def settling_window(findings: ReviewFindings) -> str:
    cut = findings.cut
    first = settled_from(cut)
    return (
        f"{date_of(first)} to {date_of(first + SETTLED_DAYS - 1)}" if cut.timeline.is_dated else "the next three weeks"
    )


def review_notes(findings: ReviewFindings) -> Iterator[str]:
    cut = findings.cut
    windows = []
    for side, rows, sample in (("Before", cut.before_rows, cut.before), ("after", cut.after_rows, cut.after)):
        amounts = [f"{counted(sample.size, 'deck')} counted"] if cut.timeline.has_counts else []
        amounts += [counted(round(sample.games.sum() / 2), "game")] if findings.counts_games else []
        windows.append(f"{side} is {window_of(findings, rows)}" + (f" ({', '.join(amounts)})" if amounts else ""))
    yield f"{', and '.join(windows)}. “Settles” is the share over {settling_window(findings)}, if nothing else changes."
    if not findings.by_day and (cut.timeline.ends - cut.timeline.starts).max() > 1:
        yield _whole_periods(findings)
    if findings.drift.quiet_days:
        quiet = length_of(findings, findings.drift.quiet_days)
        yield f"Ordinary drift was measured on {quiet} without events. One deck in ten goes beyond it by chance."
    if findings.prediction is not None:
        yield "“Settles” starts from the what-if's prediction, and is corrected by the data since the patch."
    if not cut.timeline.has_counts:
        yield "The shares come without counts, so they are taken as exact, and drift stands for all their noise."
    if findings.moves.empty and findings.series.players is not None:
        yield "No player was seen both before the patch and in a whole period since, so none is followed."


def _whole_periods(findings: ReviewFindings) -> str:
    cut, text = findings.cut, "The series has periods, not days, so it is cut between them"
    if ((cut.timeline.starts < cut.day) & (cut.day < cut.timeline.ends) & ~cut.after_rows & ~cut.before_rows).any():
        text += ", and the one that holds the patch is left out"
    if not cut.timeline.is_dated:
        return f"{text}."
    return f"{text}. If it came from a dated log, review that, or import it again."


def review_warnings(findings: ReviewFindings) -> Iterator[str]:
    cut, series = findings.cut, findings.series
    yield from findings.input_warnings
    yield from findings.targets.warnings
    if series.days is not None and not findings.by_day:
        yield "The shares were edited since the import, and no longer match its days, so whole periods are used."
    if cut.days_too_early:
        early = length_of(findings, cut.days_too_early)
        yield f"The only period since the patch also holds {early} from before it, so “after” understates every change."
    elif series.overlapping:
        yield "These snapshots may cover days from before the patch, in which case “after” understates every change."
    if (span := cut.timeline.span(cut.before_rows))[1] > cut.day:
        yield f"The period of {date_of(span[0])} is the only one that begins before the patch, so it counts as before."
    if not findings.drift.quiet_days:
        yield "No quiet stretch before the patch is long enough to measure drift on, so Hearthstone's is assumed."
    if cut.after.size < _FEW_DECKS:
        yield f"Only {counted(cut.after.size, 'deck')} since the patch count towards the shares."
    yield from _other_events(findings)


def _other_events(findings: ReviewFindings) -> Iterator[str]:
    cut, patch = findings.cut, findings.patch
    others = [
        (day, f"{event.label or f'the {event.kind}'} ({event.date or f'period {event.period}'})")
        for event in findings.series.events
        if event not in patch.events and (day := event_day(event, findings.series)) is not None
    ]
    first = cut.timeline.span(cut.before_rows)[0]
    if mixed := list(dict.fromkeys(name for day, name in others if first < day < cut.end)):
        yield f"The changes also hold the effect of {with_and(mixed)}."
    later = [name for day, name in sorted(others) if day in cut.breaks and day >= cut.end]
    if later and np.any(cut.timeline.ends > cut.end):
        yield f"The data from {later[0]} on is left out, so “settles” is where the meta was heading until then."

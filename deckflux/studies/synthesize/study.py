"""`synthesize`: metas that agents play on from the end of the data, with only a calendar."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from deckflux.analysis.comparison import total_variation
from deckflux.analysis.view import MetaView
from deckflux.core.errors import whole_number
from deckflux.core.events import SeriesEvent
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MetaSeries, Period
from deckflux.core.table import validated
from deckflux.core.words import counted, quoted
from deckflux.execution import Arrays, Compute, Progress, run_tasks
from deckflux.io.files import StrPath
from deckflux.io.load import Data, Preparation, load
from deckflux.io.output import check_output_folder
from deckflux.sim.agents import Player, PlayerTypes
from deckflux.sim.choice.behaviour import Behaviour, Segment, bounds
from deckflux.sim.choice.sources import (
    BehaviourFile,
    BehaviourLike,
    BehaviourTable,
    ResolvedBehaviour,
    SegmentTable,
    resolve,
)
from deckflux.sim.streams import stream
from deckflux.sim.synthetic.origin import Origin
from deckflux.sim.synthetic.synthesizer import Synthesizer
from deckflux.sim.world.assumptions import value_at
from deckflux.sim.world.turnover import lasting_variance
from deckflux.studies.calendar_events import title_of, unknown_deck_notes
from deckflux.studies.fit.study import quick_fit
from deckflux.studies.forecast.study import with_announced, with_calendar_file
from deckflux.studies.synthesize.result import Synthesis

RUNS = 60
_FEWEST_PERIODS, _MOST_PERIODS, _MOST_RUNS, _MOST_PLAYERS = 4, 10_000, 10_000, 10_000_000
# A fit knows the steps of the past, which differ from one year to another: by this standard deviation of logs.
_PACE_SPREAD = 0.2
Segments = Sequence[SegmentTable | Mapping[str, Any]]
# A step is an upheaval if it moves this many times as much of the play as the median step, and at least this much.
_UPHEAVAL, _LEAST_UPHEAVAL = 4.0, 0.25

FITTED = "fitted"  # as a behaviour's name


def synthesize(
    data: Data,
    *,
    periods: int | None = None,
    runs: int = RUNS,
    behaviour: BehaviourLike | BehaviourFile | None = None,
    events: StrPath | Iterable[SeriesEvent] | None = None,
    seed: int | None = None,
    player: PlayerTypes = Player,
    segments: Segments = (),
    players: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    out: StrPath | None = None,
    **options: Any,
) -> Synthesis:
    """Let agents play on from the end of the data. The result is a list of series, each sampled as the data was.

    Args:
        data: A series, or the files, folders or tables that `load` reads.
        periods: How many periods to run; by default half as many as the data has.
        runs: How many metas to make.
        behaviour: A preset's name, a behaviour file or some keys, with the turnover that they give. By default it is
            fitted to the data. Each run draws from the intervals of a fit.
        events: A calendar, or its rows. They replace the data's own later rows of the same kind and day.
        seed: Of every random draw.
        player: A subclass of `Player` for everybody, or a dict of one for each named segment.
        segments: Groups of players, as in a scenario: each has a `name`, a `share` and any behaviour keys.
        players: How many agents; by default so many that their number hardly matters.
        jobs: Local processes; by default, every core.
        scheduler: The address of a Dask scheduler to run on.
        progress: Called with a label, the runs done and their total.
        out: The folder for the report, and for a folder of each series.
        **options: Passed to `load`, such as `period_length="7d"`.
    """
    runs, seed = whole_number(runs, "runs", 1, _MOST_RUNS), whole_number(0 if seed is None else seed, "seed", 0)
    periods = None if periods is None else whole_number(periods, "periods", 1, _MOST_PERIODS)
    players = None if players is None else whole_number(players, "players", 2, _MOST_PLAYERS)
    compute = Compute(jobs, scheduler, None if out is None else Path(out), progress)
    if out is not None:
        check_output_folder(Path(out), reads=(data, events if isinstance(events, str | PathLike) else None))
    series = load(data, **options)
    if isinstance(events, str | PathLike):
        series = with_calendar_file(series, Path(events), Preparation.of(options))
    elif events is not None:
        series = with_announced(series, events)
    behaviour = None if isinstance(behaviour, str) and behaviour == FITTED else behaviour
    resolved = synthetic_behaviour(series, behaviour, segments)
    synthesizer = Synthesizer(series, periods or max(len(series.periods) // 2, _FEWEST_PERIODS), resolved.common)
    metas = synthetic_metas(synthesizer, resolved, runs, seed, player, players, compute)
    notes = [*(note for note in series.notes if note.level == "warning"), *resolved.notes]
    notes += _notes(series, synthesizer.origin)
    result = Synthesis(metas, series, resolved, behaviour is None, notes)
    if out is not None:
        result.save(out)
    return result


def synthetic_behaviour(
    series: MetaSeries, given: BehaviourLike | BehaviourFile | None, segments: Segments = ()
) -> ResolvedBehaviour:
    """The behaviour that is given, with its file's turnover, or else one that is fitted to the series."""
    tables = [each if isinstance(each, SegmentTable) else validated(SegmentTable, each) for each in segments]
    if given is None:
        given = quick_fit(series).as_file()
    table = BehaviourTable() if isinstance(given, BehaviourFile) else BehaviourTable.of(given)
    source = given if isinstance(given, BehaviourFile) else table.source()
    resolved = resolve(source, table.model_copy(update={"turnover": bool(source.turnover.model_fields_set)}), tables)
    if any(segment.behaviour.has_turnover for segment in resolved.segments):
        return resolved
    finding = "The behaviour has no turnover, so only the choice rule and the decks that events hit move the meta."
    note = warning("no_turnover", finding, option="behaviour", advice="Leave out the behaviour to have one fitted.")
    return replace(resolved, notes=(*resolved.notes, note))


def synthetic_metas(
    synthesizer: Synthesizer,
    behaviour: ResolvedBehaviour,
    runs: int,
    seed: int,
    player: PlayerTypes,
    players: int | None,
    compute: Compute,
    label: str = "synthetic metas",
) -> list[MetaSeries]:
    """So many runs, each under its own draw from the intervals of the behaviour's fit."""
    records = run_tasks(_record, (synthesizer, behaviour, seed, player, players), range(runs), compute, label)
    return [synthesizer.series(record) for record in records]


def _record(shared: tuple[Synthesizer, ResolvedBehaviour, int, PlayerTypes, int | None], number: int) -> Arrays:
    synthesizer, behaviour, seed, player, players = shared
    segments = _drawn_segments(behaviour, stream(seed, "synthetic behaviour", number))
    return synthesizer.observe(segments, seed, number, player, players)


def _drawn_segments(behaviour: ResolvedBehaviour, rng: np.random.Generator) -> list[Segment]:
    """A segment keeps each key in which it differs from the rest."""
    common, quantiles = behaviour.common, rng.uniform(0.01, 0.99, len(Behaviour.model_fields))
    ranges = ((key, behaviour.fitted_ranges.get(key)) for key in Behaviour.model_fields)
    drawn = {key: value_at(quantile, *ends) for (key, ends), quantile in zip(ranges, quantiles, strict=True) if ends}
    pace = np.exp(_PACE_SPREAD * rng.standard_normal())
    drawn |= {key: drawn[key] * pace for key in ("drift", "fashion", "upheaval") if key in drawn}
    # These two were fitted to balance the steps, so they keep in proportion: a quicker meta is no more concentrated.
    if usual := lasting_variance(common):
        quicker = lasting_variance(common.model_copy(update=drawn)) / usual
        drawn |= {key: drawn[key] * quicker for key in ("fade", "arrivals") if key in drawn}
    drawn = {key: float(np.clip(value, *bounds(key))) for key, value in drawn.items()}

    def varied(of_segment: Behaviour) -> Behaviour:
        return of_segment.model_copy(
            update={key: drawn[key] for key in drawn if getattr(of_segment, key) == getattr(common, key)}
        )

    return [replace(segment, behaviour=varied(segment.behaviour)) for segment in behaviour.segments]


def _notes(series: MetaSeries, origin: Origin) -> Iterator[Note]:
    past = [event for event in series.events if event.period in series.time.rows and event.group != "relabel"]
    if len(past) * len(origin.schedule.labels) >= len(series.periods) and not origin.events:
        finding = f"The calendar has no event in these periods, though the data had {counted(len(past), 'event')}."
        yield info("no_events_ahead", finding, option="events", advice="Give the coming ones with --events.")
    yield from unknown_deck_notes(series, origin.events)
    for event, hits_leader in origin.unaimed:
        if hits_leader:
            finding = f"{title_of(event)} reaches no deck played today, so it hits whichever deck leads each run."
            yield warning("leader_hit", finding, option="events")
        elif not event.archetypes:
            finding = f"{title_of(event)} hits no deck, since none is known to hold {quoted(event.cards)}."
            advice = "Name the decks in the calendar's archetypes column."
            yield warning("hit_decks_unknown", finding, option="events", advice=advice)
    if series.overlapping:
        finding = "The periods may count the same games, so turnover is poorly measured and the runs may be far off."
        yield warning("overlapping_periods", finding)
    if (period := _unexplained_upheaval(series)) is not None:
        finding = (
            f"Much of the play changed decks in the period {period}, and the calendar has no event there. That is taken"
            " for ordinary turnover, so the runs may be far too wild. If a release or a patch came then, add it."
        )
        yield warning("unexplained_upheaval", finding, option="events")


def _unexplained_upheaval(series: MetaSeries) -> Period | None:
    """The period of the largest step far beyond the usual ones that no event in it, or the two before, explains."""
    view = MetaView(series).without_empty_periods()
    steps = total_variation(view.shares[1:], view.shares[:-1])
    if len(steps) < _FEWEST_PERIODS:
        return None
    explained = np.convolve(view.periods_of(view.events), np.ones(3))[1 : len(view.periods)] > 0
    unexplained = np.where(explained | view.time.after_gap[1:], 0.0, steps)
    is_upheaval = unexplained.max() > max(_UPHEAVAL * np.median(steps), _LEAST_UPHEAVAL)
    return view.periods[1 + int(unexplained.argmax())] if is_upheaval else None

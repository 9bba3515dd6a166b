"""`forecast`: the coming weeks' shares, the best deck to bring, and how both did earlier in the series."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError, whole_number
from deckflux.core.events import SeriesEvent
from deckflux.core.series import MetaSeries
from deckflux.core.time_axis import date_of
from deckflux.io.files import StrPath
from deckflux.io.load import Data, Preparation, load
from deckflux.io.output import check_output_folder
from deckflux.io.readers.events import read_calendar
from deckflux.sim.choice.sources import BehaviourLike, BehaviourTable, resolve
from deckflux.sim.state_space.tracking import Tracker
from deckflux.studies.backtest.forecaster import LONGEST_HORIZON, Forecaster
from deckflux.studies.backtest.scores import FEWEST_PERIODS, model_forecast, score_forecast, scored_origins
from deckflux.studies.forecast.choice import coming_matchups, contenders, rate_decks
from deckflux.studies.forecast.outlook import Present
from deckflux.studies.forecast.result import Forecast

_SHORTEST_PATH = 4
_LEAST_LISTED = 1e-4
_MOST_RATED = 300  # matchups take memory by the square
_MOST_ORIGINS = 104  # of the track record
_MOST_PERIODS = _MOST_ORIGINS + LONGEST_HORIZON + 1  # earlier ones no longer matter
_RATINGS = ["win_rate", "win_rate_low", "win_rate_high", "games", "best_chance"]


def forecast(
    data: Data,
    *,
    horizon: int = 1,
    events: StrPath | None = None,
    behaviour: BehaviourLike | None = None,
    seed: int | None = None,
    out: StrPath | None = None,
    **options: Any,
) -> Forecast:
    """Forecast the shares in a period after the data ends, and each deck's win rate against them.

    Args:
        data: A series, or the files, folders or tables that `load` reads.
        horizon: How many periods after the end of the data to look, from 1 to 52.
        events: A calendar of announced changes. Its rows replace the data's rows of the same kind and day.
        behaviour: The players whom the choice rule assumes: a preset's name, a behaviour file or a fit's `behaviour`.
        seed: For the draws behind each deck's chance of being the best.
        out: The folder for the report.
        **options: Passed to `load`, such as `period_length="7d"`.
    """
    horizon = whole_number(horizon, "horizon", 1, LONGEST_HORIZON)
    if out is not None:
        check_output_folder(Path(out), reads=(data, events))
    table = BehaviourTable.of(behaviour)
    source = table.source()
    series = load(data, **options)
    if events is not None:
        series = with_calendar_file(series, Path(events), Preparation.of(options))
    players = resolve(source, table)
    view = MetaView(series).for_learning(FEWEST_PERIODS, "a forecast").select(slice(-_MOST_PERIODS, None))
    first_origin = view.time.starts[-_MOST_ORIGINS - horizon :][0]
    tracker = Tracker(series, players.common, since=view.time.starts[0], reports_since=first_origin)
    steps = range(1, max(horizon, _SHORTEST_PATH) + 1)
    present = Present(Forecaster(tracker, view), steps[-1], table)
    path = {step: present.shares(step) for step in steps}
    decks, matchups, barred = _deck_table(present, horizon, path[horizon], seed or 0)
    notes = [*series.notes, *players.notes, *source.in_sample_notes(series), *present.notes]
    result = Forecast(
        series=series,
        present=present,
        horizon=horizon,
        decks=decks,
        path=pd.concat([_path_rows(present, step, rows) for step, rows in path.items()], ignore_index=True),
        matchups=matchups,
        scores=_earlier_forecasts(present, horizon),
        barred=barred,
        later_decks=float(tracker.counts[tracker.ends > present.last.end].sum()),
        input_notes=tuple(note for note in notes if note.level == "warning"),
    )
    if out is not None:
        result.save(out)
    return result


def with_announced(series: MetaSeries, events: Iterable[SeriesEvent]) -> MetaSeries:
    """Add events to a series' calendar. Each replaces the calendar's events of the same kind and day.

    They need a date if the series has dates, and otherwise a period: one of the series', or a later number.
    """
    added = [_placed(event, series) for event in events]
    restated = {(event.kind, event.day or event.period) for event in added}
    kept = [event for event in series.events if (event.kind, event.day or event.period) not in restated]
    return replace(series, events=(*kept, *added))


def _placed(event: SeriesEvent, series: MetaSeries) -> SeriesEvent:
    time = series.time
    if not time.is_dated:
        with suppress(InputError):  # a file's 1.11 is read as a number, and may be the series' version "1.11"
            event = replace(event, period=series.find_period(event.period))
    if time.is_dated and event.date is None:
        cause = f"the {event.kind} in period {event.period} needs a date, as the periods are dated"
        raise InputError(cause, code="event_needs_date", option="events")
    if not time.is_dated and time.step_of(event) is None:
        last, place = time.periods[-1], f"the {event.kind} of {event.date or event.period}"
        remedy = (
            "dates to the data" if isinstance(last, str) else f"the events a column `period`, with one after {last}"
        )
        cause = f"the series' periods have no dates, so this has no place; give {remedy}"
        raise InputError(cause, place=place, code="event_needs_period", option="events")
    return time.place(event)


def with_calendar_file(series: MetaSeries, file: Path, options: Preparation) -> MetaSeries:
    notes = list(series.notes)
    events = read_calendar(file, options, notes)
    try:
        return with_announced(replace(series, notes=tuple(notes)), events)
    except InputError as error:
        raise error.at(file, error.place) from None


def _deck_table(
    present: Present, horizon: int, table: pd.DataFrame, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, tuple[str, ...]]:
    """The decks that are played now or will be, the largest first; their matchups; and those that a ban bars."""
    series, view = present.series, present.forecaster.view
    now = pd.Series(view.shares[-1], view.archetypes).reindex(table.index, fill_value=0.0)
    table = table.assign(now=now, change=table["share"] - now)[["now", "share", "low", "high", "change"]]
    table = table[(table["share"] >= _LEAST_LISTED) | (now > 0)].sort_values("share", ascending=False, kind="stable")
    ratings, matchups, barred = pd.DataFrame(np.nan, table.index, _RATINGS), pd.DataFrame(), tuple[str, ...]()
    if series.has_win_rates:
        names = table.index.intersection(view.archetypes, sort=False)[:_MOST_RATED]
        estimate = series.estimate(view.periods[-1], archetypes=list(names))
        field = present.field(horizon, table.loc[names])
        ratings = rate_decks(series, estimate, field, seed)
        matchups = pd.DataFrame(coming_matchups(estimate, field), names, names)
        barred = tuple(names[field.barred & field.legal & contenders(field.shares, estimate.deck_games)])
    return table.join(ratings).rename_axis("archetype").reset_index(), matchups, barred


def _path_rows(present: Present, horizon: int, table: pd.DataFrame) -> pd.DataFrame:
    view = present.forecaster.view
    table = table.sort_values("share", ascending=False, kind="stable").rename_axis("archetype").reset_index()
    table.insert(0, "start", date_of(present.window(horizon).first) if view.time.is_dated else None)
    table.insert(0, "horizon", horizon)
    played = view.archetypes[view.played[-1]]
    return pd.DataFrame(table[(table["share"] >= _LEAST_LISTED) | table["archetype"].isin(played)])


def _earlier_forecasts(present: Present, horizon: int) -> pd.DataFrame:
    """The backtest's scores at its latest origins, each with the deck that would have been picked.

    `pick_win_rate` is what was expected of the `pick`; `pick_wins` and `pick_games` are its record in the target
    period against classified decks, without mirrors.
    """
    forecaster, rows = present.forecaster, []
    for origin in scored_origins(forecaster.view, horizon)[-_MOST_ORIGINS:]:
        if (target := forecaster.target(origin, horizon)) is not None:
            shares = model_forecast(forecaster, origin, horizon)
            pick = _earlier_pick(present, origin, target, shares["forecast"])
            rows.append(score_forecast(forecaster, origin, target, shares) | pick)
    return pd.DataFrame(rows)


def _earlier_pick(present: Present, origin: int, target: int, shares: Floats) -> dict[str, object]:
    series, forecaster = present.series, present.forecaster
    view, report, last = forecaster.view, forecaster.report(origin), forecaster.windows[origin]
    no_pick: dict[str, object] = {"pick": None, "pick_win_rate": np.nan, "pick_wins": 0.0, "pick_games": 0.0}
    if report is None or not series.has_win_rates:
        return no_pick
    decks = report.pull.decks
    chosen = contenders(shares[decks], report.games) & ~present.banned.barred(last, last.end)[decks]
    if not chosen.any():
        return no_pick
    win_rates = report.meta.win_rates @ shares[decks] / shares[decks].sum()
    best = int(np.where(chosen, win_rates, 0.0).argmax())
    name = forecaster.decks[decks[best]]
    opponents = [deck for deck in view.archetypes[view.played[target]].tolist() if deck != name]
    rates, games = (table[0] for table in series.raw_matchups(view.periods[target], [name, *opponents]))
    record = {"pick_wins": np.nansum(rates * games), "pick_games": np.nansum(games)}
    return {"pick": name, "pick_win_rate": win_rates[best], **record}

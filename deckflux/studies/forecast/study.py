"""`forecast`: the coming weeks' shares, and the best deck to bring."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deckflux.analysis.view import MetaView
from deckflux.core.errors import InputError
from deckflux.core.notes import texts_at
from deckflux.core.series import MetaSeries
from deckflux.io.files import StrPath
from deckflux.io.load import Data, Preparation, load
from deckflux.io.output import check_output_folder
from deckflux.sim.choice.resolve import resolve
from deckflux.sim.choice.tables import BehaviourLike, BehaviourTable
from deckflux.studies.backtest.clock import Change, Clock
from deckflux.studies.backtest.forecaster import Forecaster
from deckflux.studies.backtest.history import History, read_history
from deckflux.studies.backtest.scores import FEWEST_PERIODS
from deckflux.studies.backtest.smoothing import MEMORY
from deckflux.studies.forecast.calendar import with_announced
from deckflux.studies.forecast.choice import coming_matchups, rate_decks
from deckflux.studies.forecast.first_days import first_days
from deckflux.studies.forecast.outlook import Outlook, look_ahead
from deckflux.studies.forecast.patches import SimulatedPatch, is_stated
from deckflux.studies.forecast.record import earlier_forecasts
from deckflux.studies.forecast.report import Forecast

_SHORTEST_PATH = 4
_LEAST_LISTED = 1e-4
_MOST_RATED = 300  # matchups take memory by the square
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
    """Forecast the period that lies `horizon` periods after the last one of `data`.

    `events` is a calendar of announced changes, which adds to the data's own. `behaviour` is a preset's name, a
    behaviour file or a fit's `behaviour`. `options`, such as `period_length="7d"`, go to `load`. With `out`, the report
    is written to that folder.
    """
    if horizon not in range(1, MEMORY + 1):
        raise InputError(f"the horizon is a whole number of periods from 1 to {MEMORY}, not {horizon!r}")
    if out is not None:
        check_output_folder(Path(out), reads=(data, events))
    horizon, table = int(horizon), BehaviourTable.of(behaviour)
    source = table.source()
    series = load(data, **options)
    clock = Clock(_view(series))
    if events is not None:
        series = with_announced(series, clock, Path(events), Preparation.of(options))
    players = resolve(source, table)
    history = read_history(series, _view(series), players.common)
    forecaster, steps = Forecaster.of(history), range(1, max(horizon, _SHORTEST_PATH) + 1)
    changes = tuple(change for change in history.changes if change.seen_in(clock.last_step) < 1)
    end = clock.last_step + steps[-1]
    patches, unfound = _patches(series, history, [change for change in changes if change.seen_in(end)], end, table)
    days = first_days(series, history, clock)
    outlooks = [look_ahead(forecaster, history.view.rows[-1], step, patches, days) for step in steps]
    decks, matchups = _deck_table(series, outlooks[horizon - 1], seed or 0)
    past = outlooks[0].past.view
    result = Forecast(
        series=series,
        clock=clock,
        horizon=horizon,
        observed=pd.DataFrame(past.shares, past.steps - clock.last_step, past.archetypes),
        decks=decks,
        path=pd.concat([_path_rows(outlook, clock) for outlook in outlooks], ignore_index=True),
        matchups=matchups,
        scores=earlier_forecasts(series, forecaster, horizon),
        changes=changes,
        patches=tuple(patches),
        first_days=days,
        input_warnings=[*texts_at("warning", players.notes), *source.warnings_for(series), *unfound],
    )
    if out is not None:
        result.save(out)
    return result


def _view(series: MetaSeries) -> MetaView:
    view = MetaView(series).without_empty_periods()
    if len(view.periods) < FEWEST_PERIODS:
        raise InputError(
            f"a forecast needs at least {FEWEST_PERIODS} periods with classified decks, and this series has "
            f"{len(view.periods)}. Give more data with a date or period column, or cut a log finer with "
            "--period-length; `deckflux analyze` gives the tier list of a single period",
            series.name,
        )
    return view


def _patches(
    series: MetaSeries, history: History, changes: list[Change], end: int, behaviour: BehaviourTable
) -> tuple[list[SimulatedPatch], list[str]]:
    if not any(is_stated(event) for change in changes for event in change.events):
        return [], []
    from deckflux.studies.forecast.simulation import Simulator  # loads Numba

    simulator = Simulator(series, history.view.periods[-1], end, behaviour)
    return [patch for change in changes for patch in simulator.patches(change)], simulator.warnings


def _deck_table(series: MetaSeries, outlook: Outlook, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The decks that are played now or will be, the largest first, and the matchups of those that are rated."""
    view, table = outlook.past.view, outlook.decks
    now = pd.Series(view.shares[-1], view.archetypes).reindex(table.index, fill_value=0.0)
    table = table.assign(now=now, change=table["share"] - now)[["now", "share", "low", "high", "change"]]
    table = table[(table["share"] >= _LEAST_LISTED) | (now > 0)].sort_values("share", ascending=False, kind="stable")
    ratings, matchups = pd.DataFrame(np.nan, table.index, _RATINGS), pd.DataFrame()
    if series.has_win_rates:
        names = table.index.intersection(view.archetypes, sort=False)[:_MOST_RATED]
        estimate, field = series.estimate(view.periods[-1], archetypes=list(names)), outlook.field(names)
        ratings = rate_decks(series, estimate, field, seed)
        matchups = pd.DataFrame(coming_matchups(estimate, field), names, names)
    return table.join(ratings).rename_axis("archetype").reset_index(), matchups


def _path_rows(outlook: Outlook, clock: Clock) -> pd.DataFrame:
    table = outlook.decks.sort_values("share", ascending=False, kind="stable").rename_axis("archetype").reset_index()
    table.insert(0, "start", clock.start(outlook.horizon).date().isoformat() if clock.is_dated else None)
    table.insert(0, "horizon", outlook.horizon)
    played = outlook.past.view.archetypes[outlook.past.view.played[-1]]
    return pd.DataFrame(table[(table["share"] >= _LEAST_LISTED) | table["archetype"].isin(played)])

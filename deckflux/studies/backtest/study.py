"""`backtest`: forecast from every period of a series in turn, and score each forecast."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Floats, normalise
from deckflux.core.errors import InputError, whole_number
from deckflux.core.words import counted
from deckflux.execution import Arrays, Compute, Progress, run_tasks
from deckflux.io.files import StrPath
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_folder
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import period_picks, step_shares, usual_leaving
from deckflux.sim.choice.sources import BehaviourLike, BehaviourTable, behaviour_of, resolve
from deckflux.sim.choice.terms import MetaReport
from deckflux.sim.state_space import kernel
from deckflux.sim.state_space.tracking import Tracker
from deckflux.studies.backtest.forecaster import LONGEST_HORIZON, Forecaster
from deckflux.studies.backtest.result import Backtest
from deckflux.studies.backtest.scores import FEWEST_PERIODS, WARM_UP, model_forecast, score_forecast, scored_origins

HORIZONS = 1, 2, 4
_LEAST_LISTED = 1e-4


def backtest(
    data: Data,
    *,
    horizons: Sequence[int] = HORIZONS,
    behaviour: BehaviourLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    out: StrPath | None = None,
    **options: Any,
) -> Backtest:
    """Forecast each period from the periods before it, and score that against "nothing changes".

    Args:
        data: A series, or the files, folders or tables that `load` reads.
        horizons: How many periods ahead to forecast, each from 1 to 52.
        behaviour: The players whom the choice rule assumes: a preset's name, a behaviour file or a fit's `behaviour`.
        jobs: How many processes to use; by default one for each core.
        scheduler: The address of a Dask scheduler to run on instead.
        progress: Called with a label, the origins done and their total.
        out: The folder for the report. An interrupted backtest resumes from it.
        **options: Passed to `load`, such as `period_length="14d"`.
    """
    wanted = tuple(sorted({whole_number(horizon, "horizons", 1, LONGEST_HORIZON) for horizon in horizons}))
    if not wanted:
        raise InputError("a backtest needs at least one horizon", option="horizons")
    store = None if out is None else Path(out)
    if store:
        check_output_folder(store, reads=data)
    table = BehaviourTable.of(behaviour)
    source = table.source()
    series = load(data, **options)
    players = resolve(source, table)
    view = MetaView(series).for_learning(FEWEST_PERIODS + wanted[0] - 1, "a backtest")
    if not (scored := scored_origins(view, wanted[0])):
        cause = f"the series has too many gaps to score a forecast {counted(wanted[0], 'period')} ahead"
        advice = "give longer periods with --period-length, or another --horizon"
        raise InputError(cause, series.name, code="too_many_gaps", option="period_length", advice=advice)
    origins = range(min(scored[0], WARM_UP - 1), len(view.periods))  # the last has no target, and is the outlook
    tracker = Tracker(series, players.common)
    forecaster, counts_only = Forecaster(tracker, view), tracker.without_top_cuts()
    with_less_data = {
        "smoothed": Forecaster(counts_only.without_reports(), view),
        "smoothed_choice": Forecaster(counts_only, view) if tracker.play.top_cuts.any() else forecaster,
    }
    simple = _simple_forecasts(forecaster, origins, wanted, Compute(jobs, scheduler, store, progress))
    scores, forecasts = [], []
    for origin in origins:
        for horizon in wanted:
            shares = model_forecast(forecaster, origin, horizon)
            forecasts.append(_forecast_rows(forecaster, origin, horizon, shares))
            if (target := forecaster.target(origin, horizon)) is not None:
                shares |= {name: each.ahead(origin, horizon).shares for name, each in with_less_data.items()}
                shares |= {name: values[horizon - 1] for name, values in simple[origin].items()}
                scores.append(score_forecast(forecaster, origin, target, shares))
    forecasts_table = pd.DataFrame({key: np.concatenate([rows[key] for rows in forecasts]) for key in forecasts[0]})
    notes = [*series.notes, *players.notes, *source.in_sample_notes(series)]
    warnings = tuple(note for note in notes if note.level == "warning")
    result = Backtest(series, pd.DataFrame(scores), forecasts_table, _weights(forecaster, wanted), warnings)
    if store:
        result.save(store)
    return result


def _simple_forecasts(
    forecaster: Forecaster, origins: Sequence[int], horizons: Sequence[int], compute: Compute
) -> Mapping[int, Arrays]:
    """By origin and rule, `[step, deck]`. The rules move the leading decks, and leave the rest as they are."""
    shares = {origin: np.tile(forecaster.observed[origin], (max(horizons), 1)) for origin in origins}
    found = {origin: {"replicator": each, "paper": each.copy()} for origin, each in shares.items()}
    reports = {origin: report for origin in origins if (report := forecaster.report(origin))}
    common = max(horizons), behaviour_of("paper"), forecaster.view.time.period_days or 7.0
    results = run_tasks(_follow_rules, common, [report.meta for report in reports.values()], compute, "origins")
    for (origin, report), arrays in zip(reports.items(), results, strict=True):
        decks = report.pull.decks
        for name, path in arrays.items():
            found[origin][name][:, decks] = path * forecaster.observed[origin, decks].sum()
    return found


def _follow_rules(common: tuple[int, Behaviour, float], report: MetaReport) -> Arrays:
    """`[step, deck]`: the shares under replicator dynamics, and under the paper's choice rule, which has no appeal."""
    (steps, behaviour, period_days), replicator, paper = common, [report.shares], []
    for _ in range(steps):
        replicator.append(normalise(replicator[-1] * (report.win_rates @ replicator[-1])))
        leaving = usual_leaving(report, behaviour, period_days)
        picks = period_picks(report, behaviour, report.shares * leaving, period_days)
        report = replace(report, shares=step_shares(report.shares, leaving, picks))
        paper.append(report.shares)
    return {"replicator": np.array(replicator[1:]), "paper": np.array(paper)}


def _weights(forecaster: Forecaster, horizons: Sequence[int]) -> pd.DataFrame:
    """What moves the forecast from the last period, and what the model has learned of the series by then."""
    tracker, belief, report = forecaster.tracker, forecaster.beliefs[-1], forecaster.report(-1)
    learned, weeks = belief.weights @ belief.parameters, np.array(horizons) * forecaster.step_days / 7
    moved = -np.expm1(-learned[kernel.RATE] * weeks)
    by_matchups = moved * learned[kernel.FIELD_STRENGTH] * tracker.series.has_win_rates
    news = report.meta.shares @ belief.news_part(report.errors) if report and tracker.series.has_win_rates else 0.0
    top_cuts = tracker.play.top_cuts.sum()
    return pd.DataFrame(
        {
            "horizon": horizons,
            "matchups": by_matchups,
            "matchup_news": news,
            "matchup_change": by_matchups * news,
            "momentum": moved,
            "small_decks": 1 - (1 - learned[kernel.FADE]) ** weeks,
            "latest_entries": top_cuts / (top_cuts + tracker.counts.sum()),
            "drift": learned[kernel.DRIFT],
            "fashion": learned[kernel.FASHION],
        }
    )


def _forecast_rows(
    forecaster: Forecaster, origin: int, horizon: int, shares: Mapping[str, Floats]
) -> dict[str, np.ndarray]:
    """The columns of `forecasts`, with the largest deck first."""
    target, decks = forecaster.target(origin, horizon), np.argsort(-shares["forecast"], kind="stable")
    decks = decks[shares["forecast"][decks] >= _LEAST_LISTED]
    return {
        "origin": np.full(len(decks), forecaster.view.periods[origin]),
        "horizon": np.full(len(decks), horizon),
        "archetype": np.array(forecaster.tracker.decks, object)[decks],
        "origin_share": shares["no_change"][decks],
        **{key: shares[key][decks] for key in ("forecast", "low", "high")},
        "observed": np.full(len(decks), np.nan) if target is None else forecaster.observed[target, decks],
    }

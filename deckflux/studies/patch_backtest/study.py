"""Predict every patch of some series from the period before it, and collect the scores."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.notes import texts_at
from deckflux.core.series import MetaSeries
from deckflux.core.words import with_and
from deckflux.execution import Arrays, Compute, Progress, run_tasks
from deckflux.io.files import StrPath
from deckflux.io.load import Data, load, warnings_of
from deckflux.io.output import check_output_folder
from deckflux.sim.choice.resolve import resolve
from deckflux.sim.choice.tables import BehaviourLike, BehaviourTable
from deckflux.studies.card_holders import CardRecords
from deckflux.studies.patch_backtest import tables
from deckflux.studies.patch_backtest.ban_fit import with_learned_rules
from deckflux.studies.patch_backtest.cases import Case, find_cases
from deckflux.studies.patch_backtest.constants import AS_SHIPPED, DEFAULT, FEWEST_BANS_TO_LEARN, FEWEST_TO_LEARN, LADDER
from deckflux.studies.patch_backtest.list_bans import ListCase, find_list_cases, scored_from_lists
from deckflux.studies.patch_backtest.predict import draw_changes, predict
from deckflux.studies.patch_backtest.question import Question
from deckflux.studies.patch_backtest.report import PatchBacktest
from deckflux.studies.patch_backtest.scores import Intervals, enough_to_learn, training_weights
from deckflux.studies.patch_backtest.tables import Method

_MOST_DRAWS, _DRAWS_A_TASK = 1000, 10


def backtest_patches(
    data: Data | Sequence[Data],
    *,
    holders: StrPath | None = None,
    changes: StrPath | None = None,
    draws: int = 50,
    behaviour: BehaviourLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    out: StrPath | None = None,
    **options: Any,
) -> PatchBacktest:
    """Predict each nerf, buff and ban in `data` as a what-if, and score that against pro rata and "nothing changes".

    Each item of `data` is one series. Its own lists, if it has them, say whom a ban or a rotation hits. For other
    patches `holders` is a table of the archetypes that hold each card, and `changes` one of the kind of change to each.
    `draws` are the sets of assumptions behind an interval. `behaviour` is a preset's name, a behaviour file or a fit's
    `behaviour`. `options` go to `load`. With `out`, the report is written to that folder.
    """
    if not 1 <= draws <= _MOST_DRAWS:
        raise InputError(f"draws should be from 1 to {_MOST_DRAWS:,}, not {draws}")
    compute = Compute(jobs, scheduler, None if out is None else Path(out), progress)
    if compute.store:
        check_output_folder(compute.store, reads=(data, holders, changes))
    records, table = CardRecords.read(holders, changes), BehaviourTable.of(behaviour)
    source = table.source()
    given = [data] if isinstance(data, MetaSeries | str | PathLike | pd.DataFrame) else data
    distinct = {each if isinstance(each, str | PathLike) else id(each): each for each in given}
    loaded = [load(each, **options) for each in distinct.values()]
    found = [each for series in loaded for each in find_cases(series, records, table, scored_from_lists(series))]
    found += [each for series in loaded for each in find_list_cases(series, table)]
    cases, ban_rule = with_learned_rules([each for each in found if isinstance(each, Case)])
    warnings = [each for each in found if isinstance(each, str)]
    if not cases:
        raise InputError(f"there is no patch to score. {' '.join(warnings) or 'No data was given.'}")
    predictions = list(run_tasks(_predict, [case.question for case in cases], range(len(cases)), compute, "Patches"))
    methods = tables.methods_of(cases, predictions)
    intervals = _intervals(cases, methods, draws, compute)
    result = PatchBacktest(
        patches=tables.patches_table(intervals, methods),
        methods=tables.methods_table(cases, methods, ban_rule),
        coverage=tables.coverage_table(intervals),
        decks=tables.decks_table(intervals, methods),
        warnings=(
            *(text for series in loaded for text in (*warnings_of(series), *source.warnings_for(series))),
            *texts_at("warning", resolve(source, table).notes),
            *warnings,
            *_limits(cases),
        ),
        synthetic=any(series.synthetic for series in loaded),
        from_lists=sum(isinstance(case, ListCase) for case in cases),
    )
    if compute.store:
        result.save(compute.store)
    return result


def _predict(questions: Sequence[Question], number: int) -> Arrays:
    return {name: predict(questions[number], candidates) for name, candidates in questions[number].models.items()}


def _draw(shared: tuple[Sequence[Question], int], item: tuple[int, int, int]) -> Arrays:
    (questions, draws), (number, pick, first) = shared, item
    widths = [*((questions[number].models[DEFAULT][pick], rung) for rung in LADDER), ({}, {})]
    return {"changes": draw_changes(questions[number], widths, range(draws)[first : first + _DRAWS_A_TASK], draws)}


def _intervals(cases: Sequence[Case], methods: Mapping[str, Method], draws: int, compute: Compute) -> list[Intervals]:
    """Each rung about the case's held-out constants, then the ranges and constants that ship."""
    firsts, held_out, shipped = range(0, draws, _DRAWS_A_TASK), methods[DEFAULT], methods[AS_SHIPPED]
    items = [(number, pick, first) for number, pick in enumerate(held_out.picks) for first in firsts]
    results = run_tasks(_draw, ([case.question for case in cases], draws), items, compute, "Trying other assumptions")
    known = [case.drift.volatility for case in cases if case.drift.volatility is not None]
    volatility = float(np.median(known)) if known else 0.0
    central = (
        np.array([own] * len(LADDER) + [usual]) for own, usual in zip(held_out.shares, shipped.shares, strict=True)
    )
    changes = (np.concatenate([next(results)["changes"] for _ in firsts]) for _ in cases)
    return [Intervals.of(*each, volatility) for each in zip(cases, central, changes, strict=True)]


def _limits(cases: Sequence[Case]) -> list[str]:
    borrowed = any(case.drift.volatility is not None for case in cases)
    drift = "takes the other patches' median drift" if borrowed else "allows for no drift"
    found, as_shipped = [], list[str]()
    weights = training_weights(cases)[:-1]
    for case, others, enough in zip(cases, weights, enough_to_learn(weights), strict=True):
        name = f"{case.label} ({case.series.name})"
        if case.drift.volatility is None:
            found.append(f"{name} has too few quiet periods before it, so its interval {drift}.")
        if isinstance(case, ListCase):
            if not case.question.learned:
                as_shipped.append(name)
        elif not others.any():
            found.append(f"{name} has no other patch to learn from, so it takes the values that deckflux ships with.")
        elif not enough.any():
            found.append(
                f"{name} has fewer than {FEWEST_TO_LEARN} like patches to learn from, "
                "so the model takes the values that deckflux ships with."
            )
    if as_shipped:
        found.append(
            f"With fewer than {FEWEST_BANS_TO_LEARN} other bans to learn from, {with_and(as_shipped)} "
            f"{'takes' if len(as_shipped) == 1 else 'take'} the values that deckflux ships with. Those were fitted to "
            "the bans of Modern, Pauper, Pioneer and Standard of 2024 to 2026, so for these it is no held-out test."
        )
    return found

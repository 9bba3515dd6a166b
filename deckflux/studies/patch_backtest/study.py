"""`backtest_patches`: predict each past patch of some series from the data before it, and score the predictions."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.intervals import HIGH, LOW
from deckflux.core.names import NEW_DECKS
from deckflux.core.notes import Note
from deckflux.core.series import MetaSeries
from deckflux.execution import Arrays, Compute, Progress, run_tasks
from deckflux.io.card_holders import read_card_records
from deckflux.io.files import StrPath
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_folder
from deckflux.sim.choice.sources import BehaviourLike, BehaviourTable, resolve
from deckflux.studies.experiment import Arm, Experiment
from deckflux.studies.outcomes import DECISION_SHARE, GONE_BELOW
from deckflux.studies.patch_backtest.cases import Question, find_cases
from deckflux.studies.patch_backtest.result import PatchBacktest
from deckflux.studies.patch_backtest.scores import scored_tables
from deckflux.studies.share_intervals import share_interval

_MOST_DRAWS, _DRAWS_AT_ONCE = 1000, 25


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
    """Predict each past nerf, buff and ban as a what-if with the defaults, and score what it would have shown.

    Args:
        data: One series with its calendar, or several. A series' own lists, if it has them, say whom a patch hits.
        holders: For a series without lists, a table of the archetypes that hold each card.
        changes: A table of the kind of change to each card: mana, stat or text.
        draws: The sets of assumptions behind each interval.
        behaviour: A preset's name, a behaviour file, or a fit's `behaviour`.
        jobs: How many processes to use; by default, one for each core.
        scheduler: The address of a Dask scheduler to run on instead.
        progress: Called with a label, the tasks done and their total.
        out: A folder for the report and its tables.
        **options: Passed to `load`.
    """
    if not 1 <= draws <= _MOST_DRAWS:
        raise InputError(f"draws should be from 1 to {_MOST_DRAWS:,}, not {draws}", option="draws")
    compute = Compute(jobs, scheduler, None if out is None else Path(out), progress)
    if compute.store:
        check_output_folder(compute.store, reads=(data, holders, changes))
    records, table = read_card_records(holders, changes), BehaviourTable.of(behaviour)
    source = table.source()
    given = [data] if isinstance(data, MetaSeries | str | PathLike | pd.DataFrame) else data
    distinct = {each if isinstance(each, str | PathLike) else id(each): each for each in given}
    loaded = [load(each, **options) for each in distinct.values()]
    case_notes: list[Note] = []
    cases = [case for series in loaded for case in find_cases(series, records, table, case_notes)]
    if not cases:
        reasons = " ".join(note.text for note in case_notes) or "No data was given."
        raise InputError(f"there is no patch to score. {reasons}", code="no_patch_to_score")

    questions = [case.question for case in cases]
    predictions = list(run_tasks(_predict, (questions, draws), range(len(cases)), compute, "Patches"))
    input_notes = [note for series in loaded for note in (*series.notes, *source.in_sample_notes(series))]
    input_notes += resolve(source, table).notes
    result = PatchBacktest(
        *scored_tables(cases, predictions),
        notes=(*(note for note in input_notes if note.level == "warning"), *case_notes),
        synthetic=any(series.synthetic for series in loaded),
    )
    if compute.store:
        result.save(compute.store)
    return result


def predict(question: Question, draws: int) -> Arrays:
    """What `run` would have shown, as `[target, deck]`. `what_if_low` and `what_if_high` are the ends of the change."""
    setup, events = question.what_if.setup.with_settings({"uncertainty.draws": draws}), question.what_if.events
    experiment, decks = Experiment(setup, [Arm(), Arm(events)]), np.s_[:, : len(setup.start.archetypes)]
    baseline, run = experiment.expectation()
    drawn = [
        [each.shares[decks] for each in runs]
        for first in range(0, draws, _DRAWS_AT_ONCE)
        for runs in experiment.draws(range(draws)[first : first + _DRAWS_AT_ONCE])
    ]
    unpatched, patched = np.moveaxis(np.array(drawn), 1, 0)  # [draw, period, deck]
    before, after = baseline.shares[decks], run.shares[decks]
    ends = (before + np.quantile(patched - unpatched, [LOW, HIGH], axis=0)) * (after > 0)
    shown = dict(zip(("low", "high"), share_interval(setup, events, run, patched, decks), strict=True))
    shown |= {"predicted": after, "what_if_low": np.clip(ends[0], 0, after), "what_if_high": np.clip(ends[1], after, 1)}
    gone = question.at_targets(patched) < GONE_BELOW * question.at_targets(unpatched)
    return {name: question.at_targets(shares) for name, shares in shown.items()} | {
        "chance_gone": gone.mean(axis=0),
        "kill_chance": np.asarray(gone[:, -1, before[-1] >= DECISION_SHARE].any(axis=1).mean()),
        "has_new_decks": np.asarray(NEW_DECKS in run.names),
    }


def _predict(shared: tuple[Sequence[Question], int], number: int) -> Arrays:
    questions, draws = shared
    return predict(questions[number], draws)

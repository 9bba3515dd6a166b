"""Run a scenario at many settings. Each point is the scenario with some keys set, against its own baseline."""

import math
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.table import validated
from deckflux.engines import EngineLike, engine_scenario, least_games, load_engine, play_scenario
from deckflux.execution import Arrays, Compute, Failure, Progress, try_tasks
from deckflux.io.files import StrPath
from deckflux.io.output import check_output_folder
from deckflux.sim.agents import Player, PlayerTypes
from deckflux.sim.events import Event
from deckflux.sim.period import begin_period
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.loading import load_series, load_setup
from deckflux.sim.scenario.setup import ScenarioLike, Setup, needs_reading
from deckflux.studies.experiment import Arm, Experiment, expectations
from deckflux.studies.factors import Factor, read_factors
from deckflux.studies.goals import Goal, Judge
from deckflux.studies.sweep.designs import assumed_ranges, make_design
from deckflux.studies.sweep.result import OUTCOMES, Sweep

MAX_ROWS = 5_000_000
MAX_SETUPS = 2_000
# Of an engine's games, for playing again the points that meet a goal.
_FRESH_PART = 0.4

_AGENT_KEYS = ("players", "replicates", "publish")
_Keys = Mapping[str, Any]
_ROW = ["point", "candidate", "archetype"]
_COLUMNS = (
    *(*_ROW, "start_share", "baseline_share", "share", "change"),
    *("baseline_win_rate", "win_rate", "share_error"),
)
# Without agents, the points of a task are stepped together.
_MOST_POINTS_PER_TASK, _FEWEST_TASKS = 25, 16

# By deck, in the last period of one arm: its share, its win rate, and the standard error of the share.
_Ending = dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class _Plan:
    """What all points share. Files are read before any point runs, so that workers need none."""

    setups: tuple[Setup | str, ...]  # or why a setup could not be made
    player: PlayerTypes | None  # None runs the expectation


class _Point(NamedTuple):
    number: int  # in the design
    setup: int  # in the plan
    settings: Mapping[str, Any]  # the keys that are still to be set on it
    change: tuple[Event, ...] = ()  # of the engine's settings


def sweep(
    scenario: ScenarioLike | None = None,
    vary: Mapping[str, Any] | None = None,
    *,
    engine: EngineLike | None = None,
    design: str | None = None,
    points: int | None = None,
    agents: bool = False,
    player: PlayerTypes | None = None,
    archetype: str | None = None,
    outcome: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    out: StrPath | None = None,
    **goal: float | None,
) -> Sweep:
    """Run a scenario at many settings, each against its own baseline, and rank the keys by how much they matter.

    Args:
        scenario: A scenario file, a dict of its keys, or a `Scenario`. With an engine it may be left out.
        vary: For each key to vary, a list of values, a tuple `(low, high)` or `(low, high, steps)`, or the text that
            the command takes. By default the assumptions behind the intervals of `run` are varied.
        engine: Your rules engine, as `load_engine` takes it. Its settings are then keys too, which change in period 1.
        design: "grid", "lhs" (a Latin hypercube) or "sobol". By default a grid, or "sobol" if one of several keys is a
            range.
        points: The most points to run.
        agents: If true, points are played by agents. By default they run on the noise-free expectation.
        player: Your own `Player` subclass, or a dict of one for each named segment. It implies `agents`.
        archetype: The deck whose outcome the keys are ranked by; by default the one that the events move most.
        outcome: "change" (of share from the baseline), "share" or "win_rate". By default the change, or the share if
            the events change none.
        settings: Scenario keys to fix at other values, as in `{"behaviour.char": 3}`.
        seed: Replaces the scenario's `seed`, which also draws a sampled design.
        jobs: The number of local processes; by default one for each core. It changes no result.
        scheduler: The address of a Dask scheduler, to run on its workers instead.
        progress: Called with a label, the number of points done and their total.
        out: The folder to save the results in. An interrupted sweep resumes from it. By default nothing is written.
        **goal: Any of `balance`'s goals but target matchups, such as `max_share=0.1`. `points` then says which meet it.
    """
    agents = agents or player is not None
    compute = Compute(jobs, scheduler, None if out is None else Path(out), progress)
    if outcome is not None and outcome not in OUTCOMES:
        raise InputError(unknown("outcome", outcome, OUTCOMES), place="--outcome", option="outcome")
    changes = dict(settings or {}) | ({} if seed is None else {"seed": seed})
    fixed = engine_scenario(scenario, engine).with_settings(changes)
    if compute.store:
        check_output_folder(compute.store, reads=fixed.files())
    if "target_matchups" in goal:
        raise InputError("a sweep cannot aim at target matchups; `balance` can", option="target_matchups")
    stated = {key: limit for key, limit in goal.items() if limit is not None}
    aim = validated(Goal, stated) if stated else None
    planner = _Planner(fixed, engine, compute, (player or Player) if agents else None)
    assumed = {key: ends for key, ends in assumed_ranges(planner.base).items() if key not in changes}
    factors = read_factors(vary or assumed, fixed, planner.engine)
    _check_factors(factors, agents, planner.settings)
    if any(factor.key in planner.settings for factor in factors):
        outcome = outcome or "share"
    chosen = make_design(factors, design, points, fixed.seed)
    if (size := len(chosen.fractions) * len(planner.base.arms()) * len(planner.base.start.archetypes)) > MAX_ROWS:
        cause = f"points × candidates × archetypes is {size:,}, more than the limit of {MAX_ROWS:,} rows"
        advice = "use fewer points, or raise meta.min_share"
        raise InputError(cause, fixed.file, code="too_many_rows", option="points", advice=advice)
    wanted = dict(enumerate(chosen.points()))
    plan, items = planner.plan(wanted, 1 - _FRESH_PART if aim else 1.0)
    focus = _find_archetype(plan, archetype) if archetype else None
    rows, failures = _run_points(plan, items, compute)
    if aim:
        rows["meets_goal"] = _meeting(aim, planner.base, rows)
    if aim and planner.engine and (working := {point: wanted[point] for point in rows["point"][rows["meets_goal"]]}):
        again, _ = _run_points(*planner.plan(working, _FRESH_PART, fresh=True), compute)
        rows = rows.merge(again[_ROW].assign(confirmed=_meeting(aim, planner.base, again)), "left", _ROW)
        rows["confirmed"] = rows["meets_goal"] & rows["confirmed"].eq(True)
    result = Sweep(planner.base, chosen, agents, rows, failures, focus, outcome, aim, not vary, planner.games)
    if compute.store:
        result.save(compute.store)
    return result


def _check_factors(factors: Sequence[Factor], agents: bool, of_engine: Collection[str]) -> None:
    if not factors:
        raise InputError("nothing to vary", option="vary", advice="name a key, as in --vary behaviour.char=1,2,3")
    for factor in factors:
        if factor.key in _AGENT_KEYS and factor.key not in of_engine and not agents:
            cause = "the expectation does not depend on this key"
            raise InputError(cause, place=factor.key, code="key_needs_agents", option="agents", advice="add --agents")


def _find_archetype(plan: _Plan, name: str) -> str | None:
    """The deck's name as the results will spell it. Events are played through, since one may bring the deck."""
    known: list[str] = []
    for setup in (each for each in plan.setups if isinstance(each, Setup)):
        for events in setup.arms().values():
            world = setup.world()
            while world.roster.index_of(name) is None and world.period < setup.periods:
                begin_period(world, events, setup.scenario)
            if (index := world.roster.index_of(name)) is not None:
                return world.names[index]
            known += world.names
    if known:
        raise InputError(unknown("archetype", name, dict.fromkeys(known)), place="--archetype", option="archetype")
    return None  # no point can run, as the sweep is about to say


# Running the points


class _Planner:
    """Reads the files and plays an engine's games, so that the points need neither."""

    def __init__(self, scenario: Scenario, engine: EngineLike, compute: Compute, player: PlayerTypes | None) -> None:
        self._scenario, self._compute, self._player = scenario, compute, player
        self.engine = None if engine is None else load_engine(engine)
        self.settings, self.games = self.engine.settings if self.engine else {}, 0
        if self.engine:  # only to learn the decks and the assumptions
            fewest = least_games(self.engine, len(list(scenario.placed_events())))
            self.base = play_scenario(scenario, self.engine, compute, budget=min(fewest, self.engine.budget)).setup
        else:
            self._series = load_series(scenario)
            self.base = load_setup(scenario, series=self._series)

    def plan(self, points: Mapping[int, _Keys], part: float, fresh: bool = False) -> tuple[_Plan, list[_Point]]:
        """One setup for each choice of the keys that change what is read or played, with this part of the games."""
        keys = [key for key in next(iter(points.values())) if key not in self.settings]
        read_keys = [key for key in keys if needs_reading(key) or (self.engine and "events." in key)]
        groups: dict[str, list[int]] = {}
        for number, point in points.items():
            groups.setdefault(repr([point[key] for key in read_keys]), []).append(number)
        if len(groups) > MAX_SETUPS:
            cause = f"these keys make the data be read again, and {len(groups):,} different settings of them are more"
            raise InputError(f"{cause} than the limit of {MAX_SETUPS:,}; list fewer values", place=", ".join(read_keys))
        setups, planned = list[Setup | str](), []
        for numbers in groups.values():
            choice = {key: points[numbers[0]][key] for key in read_keys}
            setup, changes = self._prepared(choice, [points[each] for each in numbers], part / len(groups), fresh)
            setups.append(setup)
            for number, change in zip(numbers, changes, strict=True):
                left = {key: points[number][key] for key in keys if key not in choice}
                planned.append(_Point(number, len(setups) - 1, left, change))
        return _Plan(tuple(setups), self._player), sorted(planned, key=lambda point: point.number)

    def _prepared(
        self, choice: _Keys, points: Sequence[_Keys], part: float, fresh: bool
    ) -> tuple[Setup | str, list[tuple[Event, ...]]]:
        """The setup of one choice, and each point's change of an engine's settings."""
        if not self.engine:
            return self._loaded(choice) if choice else self.base, [()] * len(points)
        values = [{key: value for key, value in point.items() if key in self.settings} for point in points]
        variants = {repr(each): each for each in values if each}
        scenario = self._scenario.with_settings(choice)
        engine = replace(self.engine, budget=int(part * self.engine.budget))
        played = play_scenario(scenario, engine, self._compute, variants=[*variants.values()], fresh=fresh)
        events, self.games = dict(zip(variants, played.events, strict=True)), self.games + played.games
        self.base = self.base if fresh else played.setup
        return played.setup, [(events[repr(each)],) if each else () for each in values]

    def _loaded(self, choice: _Keys) -> Setup | str:
        series = None if any(key.startswith(("meta.data", "meta.prepare")) for key in choice) else self._series
        try:
            return load_setup(self._scenario, choice, series)
        except InputError as error:
            return str(error)


def _meeting(goal: Goal, base: Setup, rows: pd.DataFrame) -> Bools:
    """For each row, whether its point and candidate meet the goal."""
    class_of, met = dict(zip(base.start.archetypes, base.start.classes, strict=True)), np.zeros(len(rows), bool)
    before, shares, rates = rows[["baseline_share", "share", "win_rate"]].to_numpy(float).T
    for each in rows.groupby(["point", "candidate"]).indices.values():
        decks = rows["archetype"].iloc[each].tolist()
        classes = [class_of.get(deck, "") for deck in decks]
        judge = Judge.among(goal, decks, classes, before[each], len(decks), decks.index)
        met[each] = judge.miss(judge.outcome(shares[each], rates[each], np.zeros((0, 0)))) <= 0
    return met


def _run_points(plan: _Plan, points: Sequence[_Point], compute: Compute) -> tuple[pd.DataFrame, dict[int, str]]:
    """A row for each point that ran, candidate and deck; and by number, why the other points did not."""
    size = 1 if plan.player else min(_MOST_POINTS_PER_TASK, math.ceil(len(points) / _FEWEST_TASKS))
    parts, errors = _in_tasks(plan, points, size, compute, "Points")
    if size > 1:  # a point at fault has failed its whole task
        failed = [point for point in points if point.number in errors]
        more, errors = _in_tasks(plan, failed, 1, compute, "Points to try alone")
        parts += more
    if not parts:
        raise InputError(f"every point failed; the first with: {next(iter(errors.values()))}")
    rows = pd.DataFrame({column: np.concatenate([part[column] for part in parts]) for column in _COLUMNS})
    return rows.sort_values("point", kind="stable", ignore_index=True), errors


def _in_tasks(
    plan: _Plan, points: Sequence[_Point], size: int, compute: Compute, label: str
) -> tuple[list[Arrays], dict[int, str]]:
    """Run `size` points to a task. Return the rows of each task that ended well, and each other point's error."""
    tasks, total = [tuple(points[first : first + size]) for first in range(0, len(points), size)], len(points)
    if report := compute.progress:  # in points, not in tasks
        compute = replace(compute, progress=lambda _, done, __: report(label, min(done * size, total), total))
    parts: list[Arrays] = []
    errors: dict[int, str] = {}
    for task, outcome in zip(tasks, try_tasks(_rows_of, plan, tasks, compute, label), strict=True):
        if isinstance(outcome, Failure):
            errors |= {point.number: outcome.message for point in task}
        else:  # millions of rows have only a few names, which are held once each
            names = {column: list(map(sys.intern, outcome[column].tolist())) for column in ("candidate", "archetype")}
            parts.append({**outcome, **{column: np.array(values, object) for column, values in names.items()}})
    return parts, errors


def _rows_of(plan: _Plan, points: Sequence[_Point]) -> Arrays:
    """The `_COLUMNS` of these points, with a row for each candidate and deck in the last period."""
    experiments = [_experiment_at(plan, point) for point in points]
    if plan.player is None:
        endings = [
            [_ending(run.names, run.shares[-1], run.win_rates[-1], np.nan) for run in runs]
            for runs in expectations(experiments)
        ]
    else:
        endings = [[_played(each, arm, plan.player) for arm in range(len(each.arms))] for each in experiments]
    rows = []
    for point, experiment, (baseline, *arms) in zip(points, experiments, endings, strict=True):
        start = dict(zip(experiment.setup.start.archetypes, experiment.setup.start.shares, strict=True))
        for candidate, ending in zip(experiment.setup.arms(), arms, strict=True):
            for deck, (share, win_rate, error) in ending.items():
                baseline_share, baseline_win_rate, _ = baseline.get(deck, (0.0, np.nan, np.nan))
                shares = start.get(deck, 0.0), baseline_share, share, share - baseline_share
                rows.append((point.number, candidate, deck, *shares, baseline_win_rate, win_rate, error))
    return {column: np.array(values) for column, values in zip(_COLUMNS, zip(*rows, strict=True), strict=True)}


def _experiment_at(plan: _Plan, point: _Point) -> Experiment:
    setup = plan.setups[point.setup]
    if isinstance(setup, str):
        raise InputError(setup)
    baseline, *arms = Experiment.of_scenario(setup := setup.with_settings(point.settings)).arms
    return Experiment(setup, [baseline, *(Arm((*arm.events, *point.change)) for arm in arms)])


def _played(experiment: Experiment, arm: int, player: PlayerTypes) -> _Ending:
    """The mean over replicates. They run here, since the point is a task already."""
    count = experiment.setup.scenario.replicates
    shares, win_rates = [], []
    for number in range(count):
        world = experiment.replicate(arm, number, player).world
        shares.append(world.shares)
        win_rates.append(world.field_win_rates())
    errors = np.std(shares, axis=0, ddof=1) / np.sqrt(count) if count > 1 else np.nan
    return _ending(world.names, np.mean(shares, axis=0), np.mean(win_rates, axis=0), errors)


def _ending(names: Sequence[str], shares: Floats, win_rates: Floats, errors: Floats | float) -> _Ending:
    return dict(zip(names, np.column_stack(np.broadcast_arrays(shares, win_rates, errors)).tolist(), strict=True))

"""Search for the smallest patch that meets a goal after the players have adapted.

The search runs on the noise-free expectation. The best patch of each size is then checked under other assumptions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.table import validated
from deckflux.engines import EngineLike, engine_scenario, load_engine
from deckflux.execution import Compute, Progress
from deckflux.io.files import StrPath
from deckflux.io.output import check_output_folder
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import ScenarioLike, Setup
from deckflux.studies.balance.check import checked
from deckflux.studies.balance.levers import Budget, list_moves, sensible_moves
from deckflux.studies.balance.result import PATCH_FILE, Balance
from deckflux.studies.balance.search import THRIFTY, Effort, Search, background
from deckflux.studies.balance.settings import SettingSearch
from deckflux.studies.experiment import Arm, Experiment
from deckflux.studies.goals import Goal, Judge


def balance(
    scenario: ScenarioLike | None = None,
    out: StrPath | None = None,
    *,
    max_share: float | None = None,
    min_win_rate: float | None = None,
    max_win_rate: float | None = None,
    min_effective_decks: float | None = None,
    class_parity: float | None = None,
    target_matchups: StrPath | None = None,
    matchup_tolerance: float = 0.02,
    engine: EngineLike | None = None,
    vary: Mapping[str, Any] | None = None,
    levers: Sequence[str] = (),
    lock: Sequence[str] = (),
    roles: Mapping[str, str] | None = None,
    max_changes: int = 3,
    max_step: int | None = None,
    nerfs_only: bool = False,
    all_checks: bool = False,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Balance:
    """Find the smallest period-1 patch under which the scenario's last period meets every goal given.

    The scenario's own events still happen, and its candidates are left out. Give at least one goal. Shares and win
    rates are fractions.

    Args:
        scenario: A scenario file, a dict of its keys, or a `Scenario`. With an engine it may be left out.
        out: The folder to save the results in. An interrupted search resumes from it. By default nothing is written.
        max_share: Goal: no deck has more than this share of play.
        min_win_rate: Goal: no deck with 1% of play or more wins less than this.
        max_win_rate: Goal: no such deck wins more than this.
        min_effective_decks: Goal: the meta is as varied as this many equally played decks (2 to the entropy).
        class_parity: Goal: every class's win rate is within this of 0.5.
        target_matchups: Goal: a file with a table of matchups to come close to.
        matchup_tolerance: How close each of those matchups must come.
        engine: Your rules engine, as `load_engine` takes it. A patch then changes its settings.
        vary: The only settings to change, each with its values as `sweep` takes them. By default all numbers and
            switches, a number in steps of about a tenth.
        levers: What a patch may change: any of "cost", "power", "strength" and "ban". By default the cost and power of
            cards; bans under Magic's rules; and the strength of whole decks if there are no lists.
        lock: Cards, decks or settings to leave alone. A locked deck locks all its cards.
        roles: By card, whether it is "core", "support" or "filler" to the decks that play it.
        max_changes: The most cards, decks or settings in one patch.
        max_step: The most steps in one change. By default 1 mana or stat point on a card, 2 if it costs 5 or more, and
            3 points of win rate, or 25 at a launch.
        nerfs_only: If true, nothing is buffed.
        all_checks: If true, the best patches are also played by agents, and run under other behaviours alone. That is
            slow, and fills the columns `agents_miss` and `across_behaviours`.
        seed: Replaces the scenario's `seed`.
        settings: Any other scenario keys to change, as in `{"behaviour.char": 3}`.
        jobs: The number of local processes; by default one for each core. It changes no result.
        scheduler: The address of a Dask scheduler, to run on its workers instead.
        progress: Called with a label, the number of tasks done and their total.
    """
    arguments = dict(
        locals(), levers=[levers] if isinstance(levers, str) else levers, roles=roles or {}, vary=vary or {}
    )
    goal = validated(Goal, {key: arguments[key] for key in Goal.model_fields})
    budget = validated(Budget, {key: arguments[key] for key in Budget.model_fields})
    changes = {**(settings or {}), "candidates": [], **({} if seed is None else {"seed": seed})}
    scenario = engine_scenario(scenario, engine).with_settings(changes)
    if out is not None:
        check_output_folder(Path(out), writes=["report.html", PATCH_FILE], reads=scenario.files())
    compute = Compute(jobs, scheduler, None if out is None else Path(out), progress)
    if engine is None:
        search = _searched(load_setup(scenario), goal, budget, compute)
    else:
        search = SettingSearch(scenario, load_engine(engine), goal, budget, compute)
        search.search()
    result = checked(scenario, search, budget, compute if all_checks else None)
    if out is not None:
        result.save(out)
    return result


def _searched(setup: Setup, goal: Goal, budget: Budget, compute: Compute) -> Search:
    if budget.vary:
        raise InputError("only an engine has settings to vary", option="engine", advice="give its file with --engine")
    levers = budget.levers_in(setup.world())
    (unpatched,) = Experiment(setup, [Arm(background(setup, "ban" in levers))]).expectation()
    judge = Judge.of(goal, unpatched)
    moves = sensible_moves(list_moves(budget, setup.world(), setup.launch), judge, unpatched)
    effort = Effort()
    if levers == ("ban",):  # so few are run that storing them, or sending them to workers, takes longer than they do
        effort, compute = THRIFTY, replace(compute, store=None, jobs=1)
    search = Search(setup, judge, moves, budget.max_changes, compute)
    search.search(effort)
    return search

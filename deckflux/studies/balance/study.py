"""Search for the smallest patch that meets a goal after the players have adapted.

The search runs on the noise-free expectation. The best patch of each size is then checked under other assumptions.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.analysis.information import entropy
from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import NEW_DECKS
from deckflux.core.table import validated
from deckflux.engines import EngineLike, engine_scenario, load_engine
from deckflux.execution import Arrays, Compute, Progress
from deckflux.io.files import StrPath
from deckflux.io.output import check_output_folder
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import ScenarioLike, Setup
from deckflux.studies.balance.levers import Budget, Move, list_moves, rivals_of, sensible_moves
from deckflux.studies.balance.result import PATCH_FILE, Balance
from deckflux.studies.balance.search import (
    THRIFTY,
    Effort,
    MoveSet,
    Search,
    background,
    drawn_outcomes,
    obvious_patch,
    remedies,
)
from deckflux.studies.balance.settings import SettingSearch
from deckflux.studies.experiment import Arm, Experiment
from deckflux.studies.goals import Goal, Judge
from deckflux.studies.outcomes import GONE_BELOW
from deckflux.studies.share_intervals import share_interval

if TYPE_CHECKING:  # it loads Mesa
    from deckflux.sim.model import MetaModel

# Above any replicate that `run` plays, so that running the written scenario is one more independent check.
_FRESH_REPLICATES = 1_000_000
# Each row of the trade-off is run under many draws, so a long one is thinned.
_MOST_ROWS = 7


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
    result = _checked(scenario, search, budget, compute if all_checks else None)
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


def _checked(scenario: Scenario, search: Search, budget: Budget, slow_checks: Compute | None) -> Balance:
    """The best patches of a finished search and the obvious one, checked, and the one to ship."""
    obvious, obvious_decks = obvious_patch(search) or (None, ())
    found = _thinned(search)
    check = _Check(search, [*found, *([] if obvious is None else [obvious])])
    table = check.table(len(found), slow_checks)
    chosen = recommended(table)
    moves = [search.moves[move] for move in check.patches[chosen]]
    return Balance(
        setup=check.experiment.setup,
        unpatched=scenario,
        goal=search.judge.goal,
        budget=budget,
        patches=table,
        chosen=chosen,
        moves=moves,
        undecided=_undecided(moves, search),
        events=search.events(check.patches[chosen]),
        effects=check.effects(chosen),
        breaches=check.breaches(),
        courses=[pd.DataFrame(check.runs[row].shares, columns=search.judge.names) for row in (0, chosen)],
        obvious_decks=obvious_decks,
        bans=_bans(search),
        patches_tried=len(search.outcomes),
        games=search.games if isinstance(search, SettingSearch) else None,
    )


class _Check:
    """Some patches of a finished search, run again. The first is no patch. A `row` is a place among them."""

    def __init__(self, search: Search, patches: Sequence[MoveSet]) -> None:
        self.search, self.patches, self.judge = search, patches, search.judge
        self.experiment = search.second_look(patches)
        self.runs = self.experiment.expectation()
        self.outcomes = np.array([self.judge.outcome_of(run) for run in self.runs])
        self._drawn = drawn_outcomes(self.experiment, self.judge, search.compute)  # [draw, row, outcome]

    def table(self, found: int, slow_checks: Compute | None) -> pd.DataFrame:
        """`Balance.patches`. The rows after the first `found` are not the search's, but the obvious patch.

        `slow_checks` says where agents and other behaviours are run, if they are asked for.
        """
        search, judge, rows = self.search, self.judge, range(len(self.patches))
        misses, agents_miss, behaviours = judge.miss(self.outcomes), np.full(len(rows), np.nan), self._drawn[:0]
        if slow_checks:
            agents_miss = _agents_miss(self.experiment, judge, slow_checks)
            behaviours = drawn_outcomes(replace(self.experiment, behaviour_only=True), judge, slow_checks)
        in_search = np.array([search.misses[patch] for patch in self.patches])
        bystanders = self.runs[0].shares[-1] * ~judge.offenders(self.outcomes[0])
        return pd.DataFrame(
            {
                "patch": [search.label(patch) for patch in self.patches],
                "source": ["search" if row < found else "top deck" for row in rows],
                "changes": [len(patch) for patch in self.patches],
                "size": [search.size(patch) for patch in self.patches],
                "miss": misses,
                "meets_goal": misses <= 0,
                "agents_miss": agents_miss,
                "confirmed": np.nanmax([misses, in_search, agents_miss], axis=0) <= 0,
                "across_behaviours": [self._chance(behaviours[:, row]) for row in rows],
                "across_all": [self._chance(self._drawn[:, row]) for row in rows],
                "collateral": [bystanders[search.decks_hit(patch)].sum() for patch in self.patches],
                "role_doubt": [search.doubt(patch) for patch in self.patches],
                "top_share": [run.shares[-1, np.array(run.names) != NEW_DECKS].max() for run in self.runs],
                "effective_decks": [2 ** entropy(run.shares[-1]) for run in self.runs],
            }
        )

    def effects(self, row: int) -> pd.DataFrame:
        """Each deck in the last period, with this patch and with none."""
        before, after, hit = self.runs[0], self.runs[row], self.search.decks_hit(self.patches[row])
        table = pd.DataFrame(
            {
                "archetype": after.names,
                "hit": [deck in hit for deck in range(len(after.names))],
                "baseline_share": before.shares[-1],
                "share": after.shares[-1],
                **dict.fromkeys(["share_low", "share_high", "chance_gone"], np.nan),
                "change": after.shares[-1] - before.shares[-1],
                "baseline_win_rate": before.win_rates[-1],
                "win_rate": after.win_rates[-1],
            }
        )
        if len(self._drawn):
            shares = self.judge.shares(self._drawn)
            # A deck that would take over a launch is not killed by being cut down to the size of the others.
            unpatched = shares[:, 0].clip(max=1 / len(table) if self.experiment.setup.launch else 1)
            table["chance_gone"] = (shares[:, row] < GONE_BELOW * unpatched).mean(axis=0)
            setup, events = self.experiment.setup, self.experiment.arms[row].events
            table["share_low"], table["share_high"] = share_interval(setup, events, after, shares[:, row])
        unused = (table["archetype"] == NEW_DECKS) & (table["share"] < 1e-5)
        return table[~unused].sort_values("baseline_share", ascending=False, kind="stable", ignore_index=True)

    def breaches(self) -> pd.DataFrame:
        """A row for each patch (`row`) and breach. It is `reachable` if an allowed move would help one of its decks."""
        rows, moves = [], self.search.moves
        by_settings = any(move.lever == "setting" for move in moves)  # which may reach any deck
        for row, outcome in enumerate(self.outcomes):
            for each in self.judge.breaches(outcome):
                reachable = by_settings or any(remedies(int(deck), each, moves) for deck in np.flatnonzero(each.blame))
                rows.append((row, each.subject, each.measure, each.value, each.limit, each.excess, reachable))
        return pd.DataFrame(rows, columns=["row", "subject", "measure", "value", "limit", "miss", "reachable"])

    def _chance(self, outcomes: Floats) -> float:
        return float((self.judge.miss(outcomes) <= 0).mean()) if len(outcomes) else np.nan


def recommended(patches: pd.DataFrame) -> int:
    """The row of the smallest patch that meets the goal, a confirmed one if any; or else of the closest.

    The search ranks patches of one size by their margin, so the obvious patch may be kinder to bystanders.
    """
    works = patches.assign(unconfirmed=~patches["confirmed"])[patches["meets_goal"]]
    if works.empty:
        return int(patches[patches["source"] == "search"].sort_values("miss", kind="stable").index[0])
    return int(works.sort_values(["unconfirmed", "size", "role_doubt", "collateral"], kind="stable").index[0])


def _agents_miss(experiment: Experiment, judge: Judge, compute: Compute) -> Floats:
    """`[arm]`: the miss of the mean shares and win rates over replicates."""
    outcomes, count = [], experiment.setup.scenario.replicates
    for ends in experiment.measure_replicates(_ending, compute, first=_FRESH_REPLICATES):
        mean: dict[str, Floats] = {}
        for end in ends:
            mean = {name: mean.get(name, 0.0) + values / count for name, values in end.items()}
        outcomes.append(judge.outcome(**mean))
    return judge.miss(np.array(outcomes))


def _ending(model: "MetaModel") -> Arrays:
    world = model.world
    return {"shares": world.shares, "win_rates": world.field_win_rates(), "matchups": world.game.win_rates}


def _undecided(moves: Sequence[Move], search: Search) -> pd.DataFrame:
    """The cards whose roles the patch hangs on, with those that cannot be told from them."""
    rows = [
        (each.target, search.judge.names[deck], each.core[deck], each.verb)
        for move in moves
        for each in rivals_of(move, search.moves)
        if (deck := each.unsure_of) is not None
    ]
    return pd.DataFrame(list(dict.fromkeys(rows)), columns=["card", "archetype", "chance_core", "change"])


def _bans(search: Search) -> pd.DataFrame:
    """Each single ban that was run, in the order of the search's preference."""
    judge, rows = search.judge, []
    before = judge.shares(search.outcomes[()])
    for patch in search.ranked():
        if len(patch) == 1 and (move := search.moves[patch[0]]).lever == "ban":
            owner, miss = int(move.owns.argmax()), search.misses[patch]
            after = judge.shares(search.outcomes[patch])[owner]
            taken = move.exposure @ search.bystanders[: len(move.exposure)]
            rows.append((move.target, judge.names[owner], before[owner], after, taken, miss, miss <= 0))
    columns = ["card", "archetype", "baseline_share", "share", "bystanders", "miss", "meets_goal"]
    return pd.DataFrame(rows, columns=columns)


def _thinned(search: Search) -> list[MoveSet]:
    """The frontier, with as many of the patches that fall short as there is room for, evenly spaced."""
    frontier = search.frontier()
    short = [patch for patch in frontier if search.misses[patch] > 0]
    room = max(_MOST_ROWS - (len(frontier) - len(short)), 2)
    kept = np.unique(np.linspace(0, len(short) - 1, min(room, len(short))).round().astype(int))
    return [*(short[index] for index in kept), *frontier[len(short) :]]

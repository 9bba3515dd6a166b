"""Check the best patches of a search under draws of all that is not known, and choose the one to ship."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from deckflux.analysis.information import entropy
from deckflux.core.arrays import Floats
from deckflux.core.names import NEW_DECKS
from deckflux.execution import Arrays, Compute
from deckflux.sim.scenario import Scenario
from deckflux.studies.balance.levers import Budget, Move, rivals_of
from deckflux.studies.balance.result import Balance
from deckflux.studies.balance.search import MoveSet, Search, drawn_outcomes, obvious_patch, remedies
from deckflux.studies.balance.settings import SettingSearch
from deckflux.studies.experiment import Experiment
from deckflux.studies.goals import Judge
from deckflux.studies.outcomes import GONE_BELOW
from deckflux.studies.share_intervals import share_interval

if TYPE_CHECKING:  # it loads Mesa
    from deckflux.sim.model import MetaModel

# Above any replicate that `run` plays, so that running the written scenario is one more independent check.
_FRESH_REPLICATES = 1_000_000
# Each row of the trade-off is run under many draws, so a long one is thinned.
_MOST_ROWS = 7


class Check:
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


def checked(scenario: Scenario, search: Search, budget: Budget, slow_checks: Compute | None) -> Balance:
    """The best patches of a finished search and the obvious one, checked, and the one to ship."""
    obvious, obvious_decks = obvious_patch(search) or (None, ())
    found = _thinned(search)
    check = Check(search, [*found, *([] if obvious is None else [obvious])])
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

"""Play the games that a scenario needs, in rounds, and turn it into one that the simulator can run by itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.arrays import Ints
from deckflux.core.errors import InputError
from deckflux.core.notes import Note, info, warning
from deckflux.core.words import counted, listed, quoted
from deckflux.engines import allocation
from deckflux.engines.allocation import FIRST_SEEDS, MATCHUPS, Arm, Seeds, Tally, by_settings, games_in
from deckflux.engines.games import Games
from deckflux.engines.loading import EngineLike, UserEngine, load_engine
from deckflux.engines.steps import Step, steps_of
from deckflux.execution import Compute
from deckflux.sim.events import Event, Setting
from deckflux.sim.events.matchups import MeasuredChange, series_of_matchups
from deckflux.sim.match.threads import one_blas_thread
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import ScenarioLike, Setup, as_scenario

# With more of the observed play than this in decks that the engine lacks, a note becomes a warning.
_MUCH_UNKNOWN = 0.2
# A spent budget is worth a warning from here on, where twice the games would take about 5% off an interval.
_MUCH_EXCESS = 5.0

# A round multiplies the games by at most this, as each is planned from the rounds before it.
_GROWTH = 3
# A round that would add less than this part is not worth its planning.
_LEAST_GROWTH = 0.02


@dataclass(frozen=True, eq=False, repr=False)
class Played:
    """A scenario with its engine's games played. `play_scenario` makes one."""

    engine: UserEngine
    scenario: Scenario  # as the user wrote it, which is the one to save
    setup: Setup  # ready to run, with `notes` among its own
    events: list[Setting]  # one for each of the variants
    games: int  # that the answer rests on, whether they were stored or not
    new_games: int  # that this call played. No file tells it, so that files do not depend on the store
    excess: float  # the variance that the games leave, over that at which intervals stop narrowing
    table: pd.DataFrame  # by event and pair of decks; the rows without an event have the matchups of a launch
    decks: Mapping[str, str]  # the engine's decks that were played, each with its name in the setup
    idle: Sequence[str]  # the titles of the scenario's events that changed no game

    @property
    def is_narrow(self) -> bool:
        """Whether the intervals had stopped narrowing. If not, the budget was spent."""
        return self.excess <= 1

    @property
    def summary(self) -> str:
        """How many games were used, and why no more."""
        if not self.games:
            return f"No game of {self.engine.name} was needed, since no event changes its settings."
        why = "More would hardly narrow the intervals." if self.is_narrow else "That is as many as the budget allows."
        return f"This rests on {counted(self.games, 'game')} of {self.engine.name}. {why}"

    @property
    def reminder(self) -> str:
        """A comment for a saved scenario, which never names code to run."""
        return f"It needs the engine {self.engine.name!r}, which only --engine can give it."

    def to_json(self) -> dict[str, Any]:
        spent = not self.is_narrow
        return {"name": self.engine.name, "games": self.games, "budget": self.engine.budget, "budget_spent": spent}

    @property
    def notes(self) -> list[Note]:
        notes = [info("engine_games", self.summary)]
        if self.excess > _MUCH_EXCESS:
            finding = (
                f"The budget of {counted(self.engine.budget, 'game')} ran out while more games were still narrowing "
                "the intervals. They include the error that is left."
            )
            advice = "Raise --engine-games to go on; the games so far are kept."
            notes.append(warning("engine_budget_spent", finding, option="budget", advice=advice))
        if self.idle:
            finding = f"No game ended differently with {listed(self.idle, 4)}."
            advice = "If some should have, check that play() reads its argument settings, and not SETTINGS."
            notes.append(warning("setting_changed_no_game", finding, advice=advice))
        if not self.scenario.meta.data:
            finding = "The matchups are those of the engine's bots. People may play some decks better or worse."
            return [*notes, info("engine_matchups", finding)]
        return [*notes, *self._ladder_notes()] if self.games else notes

    def _ladder_notes(self) -> list[Note]:
        finding = (
            "Bots are not people, so the matchups are the observed ones, and only the change that the engine measured "
            "is added to them. Players react to that change of win rates, and to nothing else about it."
        )
        notes, start = [info("engine_change_added", finding)], self.setup.start
        lacking = ~np.isin(start.archetypes, list(self.decks.values()))
        if lacking.any():
            share = start.shares[lacking].sum()
            finding = (
                f"The engine lacks {listed(np.array(start.archetypes)[lacking], 4)} ({share:.0%} of play). No setting "
                "is taken to change such a deck, and against it other decks change by as much as they do on average."
            )
            if len(self.decks) == 2:
                finding += " Games between only two decks cannot tell which of them changed, so each is given half."
            advice = "If the engine has them under other names, link those in [meta] aliases."
            note = warning if share > _MUCH_UNKNOWN else info
            notes.append(note("decks_not_in_engine", finding, option="meta.aliases", advice=advice))
        if unused := [deck for deck in self.engine.decks if deck not in self.decks]:
            finding = f"The data has no play of {listed(unused, 4)}, so the engine played no such games."
            notes.append(info("decks_not_in_data", finding, option="meta.aliases"))
        return notes


def engine_scenario(given: ScenarioLike | None, engine: EngineLike | None) -> Scenario:
    """The scenario given or, without one, the launch of the engine's game as it stands."""
    if given is not None:
        return as_scenario(given)
    if engine is None:
        raise InputError("there is nothing to run", option="scenario", advice="name a scenario file, or give --engine")
    file = engine.file if isinstance(engine, UserEngine) else getattr(engine, "__file__", engine)
    return Scenario.from_dict({"name": Path(file).stem if isinstance(file, str | PathLike) else "Launch"})


def play_scenario(
    scenario: ScenarioLike | None,
    engine: EngineLike,
    compute: Compute,
    *,
    variants: Sequence[Mapping[str, Any]] = (),
    budget: int | None = None,
    fresh: bool = False,
) -> Played:
    """Measure what a scenario asks of an engine, until its intervals stop narrowing or the budget is spent.

    Args:
        scenario: Without `[meta] data`, or without a scenario, the engine's matchups make a launch.
        engine: What `load_engine` takes.
        compute: Where the games are played. They are kept in the engine's store, not in this one's.
        variants: Further values of settings to measure, each in period 1 and after the scenario's own `events`.
        budget: The most games to use, stored ones included; by default the engine's budget.
        fresh: Whether to use other seeds, to confirm what a search has found.
    """
    engine = load_engine(engine, budget=budget)
    scenario = engine_scenario(scenario, engine)
    games = Games(engine, compute, f"{scenario.seed} fresh" if fresh else str(scenario.seed))
    measuring = _Measuring(scenario, engine, [Setting(values=dict(values)) for values in variants], games)
    seeds, excess = measuring.first_seeds(), 0.0
    if (least := games_in(seeds)) > engine.budget:
        cause = f"a budget of {engine.budget:,} games is too small to try every pair of decks, which takes {least:,}"
        raise InputError(cause, engine.name, code="budget_too_small", option="budget", advice="raise --engine-games")
    while True:
        tallies = measuring.play(seeds)
        setup, measured = measuring.setup_from(tallies)
        if not seeds:
            break
        with one_blas_thread():  # the last bits decide how many games are played
            answers = allocation.answers_of(setup, measuring.arms(setup, measured), measuring.places(setup), seeds)
        seeds = {step: tally.seeds for step, tally in tallies.items()}
        variances = {step: tally.variance(planning=True) for step, tally in tallies.items()}
        if (excess := allocation.excess(answers, variances, seeds)) <= 1:
            break
        more = allocation.allocate(answers, variances, seeds, min(_GROWTH * games_in(seeds), engine.budget))
        if games_in(more) < (1 + _LEAST_GROWTH) * games_in(seeds):
            excess = allocation.excess(answers, variances, more)
            break
        seeds = more
    return measuring.result(setup, measured, tallies, games_in(seeds), excess)


class _Measuring:
    """One scenario's questions to an engine, and its setup as far as they have been answered."""

    def __init__(self, scenario: Scenario, engine: UserEngine, variants: Sequence[Setting], games: Games) -> None:
        self._scenario, self._engine, self._variants, self._games = scenario, engine, variants, games
        self._asked = steps_of(scenario, _events_by_arm(scenario, variants), engine)
        self._observed: Setup | None = None
        self._names = {deck: deck for deck in sorted(engine.decks)}  # the engine's, with the simulator's
        if scenario.meta.data:
            self._observed = load_setup(self._with({key: each.setting for key, each in self._asked.items()}))
            self._names = _shared_decks(engine, self._observed)
        self._pairs = list(combinations(self._names, 2))
        self._numbers = np.array(list(combinations(range(len(self._names)), 2)))

    def first_seeds(self) -> Seeds:
        steps = [each.step for each in self._asked.values() if each.step.before != each.step.after]
        return {step: np.full(len(self._pairs), FIRST_SEEDS) for step in [MATCHUPS] * (not self._observed) + steps}

    def play(self, seeds: Seeds) -> dict[Step, Tally]:
        """Each step's tally has all the seeds on which both of its sides were played, for whichever step."""
        counts, tallies = by_settings(seeds), {}
        if seeds:
            self._games.play(
                {(key, pair): int(n) for key, row in counts.items() for pair, n in zip(self._pairs, row, strict=True)}
            )
        for step in seeds:
            shared = list(zip(self._pairs, np.minimum(counts[step.before], counts[step.after]), strict=True))
            scores = [self._games.scores(step.after, *each) for each in shared]
            if step != MATCHUPS:
                scores = [
                    new - self._games.scores(step.before, *each) for new, each in zip(scores, shared, strict=True)
                ]
            tallies[step] = Tally.of(self._numbers, scores)
        return tallies

    def setup_from(self, tallies: Mapping[Step, Tally]) -> tuple[Setup, dict[int, Setting]]:
        """The setup, and each measured event by the `id` of the one that it stands for."""
        decks, measured = tuple(self._names.values()), {}
        unchanged = [np.zeros(FIRST_SEEDS)] * len(self._pairs)
        for key, (setting, step) in self._asked.items():
            tally = tallies[step] if step.before != step.after else Tally.of(self._numbers, unchanged)
            change, errors = tally.square(tally.mean, -1), tally.square(tally.errors)
            measured[key] = setting.model_copy(
                update={"measured": MeasuredChange(setting.values, decks, change, errors)}
            )
        if self._observed:
            return replace(self._observed, scenario=self._with(measured, self._observed.scenario)), measured
        series = series_of_matchups(decks, *tallies[MATCHUPS].matchups(), name=self._engine.name)
        return load_setup(self._with(measured), {"meta.data": series}), measured

    def _with(self, settings: Mapping[int, Setting], scenario: Scenario | None = None) -> Scenario:
        placed = self._scenario.placed_events()
        changes = {place: settings[id(event)] for place, event in placed if id(event) in settings}
        return (scenario or self._scenario).with_settings(changes)

    def arms(self, setup: Setup, measured: Mapping[int, Setting]) -> list[Arm]:
        ready = _events_by_arm(setup.scenario, [measured[id(variant)] for variant in self._variants])
        return [
            Arm([*setup.replay, *events], {self._asked[id(event)].step for event in given if id(event) in measured})
            for events, given in zip(ready, _events_by_arm(self._scenario, self._variants), strict=True)
        ]

    def places(self, setup: Setup) -> Ints:
        """`[pair, 2]`: the decks of each pair, by their places in the setup."""
        places = [setup.start.archetypes.index(name) for name in self._names.values()]
        return np.asarray(np.take(places, self._numbers))

    def result(
        self, setup: Setup, measured: Mapping[int, Setting], tallies: Mapping[Step, Tally], games: int, excess: float
    ) -> Played:
        titles = {each.step: each.setting.title for each in self._asked.values()} | {MATCHUPS: ""}
        names = np.array(list(self._names.values()))[self._numbers]
        parts = [
            pd.DataFrame(
                {"event": titles[step], "archetype": names[:, 0], "opponent": names[:, 1], "games": 2 * tally.seeds}
                | {"win_rate" if step == MATCHUPS else "change": tally.mean, "standard_error": tally.errors}
            )
            for step, tally in tallies.items()
        ]
        columns = ["event", "archetype", "opponent", "games", "win_rate", "change", "standard_error"]
        table = (pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()).reindex(columns=columns)
        own = {self._asked[id(event)].step for _, event in self._scenario.placed_events() if id(event) in self._asked}
        played = Played(
            engine=self._engine,
            scenario=self._scenario,
            setup=setup,
            events=[measured[id(variant)] for variant in self._variants],
            games=games,
            new_games=self._games.played,
            excess=excess,
            table=table,
            decks=self._names,
            idle=[titles[step] for step, tally in tallies.items() if step in own and not tally.errors.any()],
        )
        return replace(played, setup=replace(setup, data_notes=(*played.notes, *setup.data_notes)))


def _events_by_arm(scenario: Scenario, variants: Sequence[Setting]) -> list[Sequence[Event]]:
    """The baseline's, and then those of each run that is compared with it."""
    return [scenario.background, *filter(None, scenario.arms().values()), *((*scenario.events, v) for v in variants)]


def _shared_decks(engine: UserEngine, setup: Setup) -> dict[str, str]:
    """The engine's decks that are in the observed meta, each with its name there."""
    found = {
        deck: name for deck in sorted(engine.decks) if (name := setup.aliases.resolve(deck, setup.start.archetypes))
    }
    names = list(found.values())
    if twice := [deck for deck, name in found.items() if names.count(name) > 1]:
        raise InputError(
            f"the engine's decks {quoted(twice)} stand for one deck of the data", setup.scenario.file, "meta"
        )
    if len(found) < 2:
        cause = f"fewer than two of the engine's decks ({quoted(engine.decks, 5)}) are among those of the data"
        cause += f" ({quoted(setup.start.archetypes, 5)})"
        advice = "name them alike, or link their names in [meta] aliases"
        raise InputError(
            cause, setup.scenario.file, "meta", code="no_shared_decks", option="meta.aliases", advice=advice
        )
    return found

"""Estimate what a scenario's events do, against the same run without them.

The estimate is the mean over paired replicates with agents. Its interval adds two things to it: the spread of the
expectation over draws of the assumptions, and the standard error of that mean.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from deckflux import scenarios
from deckflux.analysis.information import ratio
from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.intervals import HIGH, LOW
from deckflux.core.names import NEW_DECKS
from deckflux.core.table import validated
from deckflux.engines import EngineLike, engine_scenario, play_scenario
from deckflux.execution import Arrays, Compute, Progress
from deckflux.io.files import StrPath
from deckflux.io.output import check_output_folder
from deckflux.sim.agents import Player, PlayerTypes
from deckflux.sim.events import Event, Unban
from deckflux.sim.expectation import Expectation
from deckflux.sim.model import MetaModel
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import ScenarioLike, Setup, as_scenario
from deckflux.sim.streams import stream
from deckflux.studies.experiment import Experiment
from deckflux.studies.goals import Goal, Judge
from deckflux.studies.outcomes import ALIVE_SHARE, GONE_BELOW
from deckflux.studies.saved_scenario import SCENARIO_FILE
from deckflux.studies.share_intervals import possible_shares, share_interval
from deckflux.studies.whatif.result import Launch, WhatIf
from deckflux.studies.whatif.tables import Aims, ArmEffect, ArmRuns, align, unused_name

PREVIEW_DRAWS = 100

# A task holds all its draws in memory at once, each with several deck-by-deck matrices.
_DRAWS_PER_TASK, _DECK_PAIRS_PER_TASK = 40, 200_000
# In a scenario without draws, an interval is taken from this many values of the simulation noise alone.
_NOISE_VALUES = 200


def run(
    scenario: ScenarioLike | None = None,
    out: StrPath | None = None,
    *,
    seed: int | None = None,
    players: int | None = None,
    replicates: int | None = None,
    settings: Mapping[str, Any] | None = None,
    player: PlayerTypes = Player,
    agents: bool = True,
    engine: EngineLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **goal: Any,
) -> WhatIf:
    """Run a scenario's events, or each of its candidates, against the same run without them.

    Args:
        scenario: A scenario file, a dict of its keys, or a `Scenario`. With an engine it may be left out.
        out: The folder to save the results in. An interrupted run resumes from it. By default nothing is written.
        seed: Replaces the scenario's `seed`.
        players: Replaces the scenario's `players`, the number of agents in each run.
        replicates: Replaces the scenario's `replicates`, the number of runs to average.
        settings: Any other scenario keys to change, as in `{"behaviour.char": 3}`.
        player: Your own `Player` subclass, or a dict of one for each named segment.
        agents: If false, no matches are played: the noise-free expectation is the estimate, and there is no `series`.
        engine: Your rules engine, as a Python file, a module or what `load_engine` gives. It plays the matchups.
        jobs: The number of local processes; by default one for each core. It changes no result.
        scheduler: The address of a Dask scheduler, to run on its workers instead.
        progress: Called with a label, the number of tasks done and their total.
        **goal: Any of `balance`'s goals, such as `max_share=0.1`. The answer then says which candidates meet it.
    """
    stated = {key: value for key, value in goal.items() if value is not None}
    wanted = validated(Goal, stated) if stated else None
    keywords = {"seed": seed, "players": players, "replicates": replicates}
    changes = dict(settings or {}) | {key: value for key, value in keywords.items() if value is not None}
    if changes or not isinstance(scenario, Setup):
        scenario = engine_scenario(scenario, engine).with_settings(changes)
    if out is not None:
        check_output_folder(Path(out), ["report.html", SCENARIO_FILE], reads=as_scenario(scenario).files())
    compute = Compute(jobs, scheduler, None if out is None else Path(out), progress)
    played = None if engine is None else play_scenario(scenario, engine, compute)
    result = _estimate(played.setup if played else load_setup(scenario), player if agents else None, wanted, compute)
    result.played = played
    if out is not None:
        result.save(out)
    return result


def preview(scenario: ScenarioLike, *, progress: Progress | None = None) -> WhatIf:
    """A quick `run`, for trying one change after another: in this process, without agents, and with at most 100 draws.

    Args:
        scenario: A scenario file, a dict of its keys, or a `Scenario`. A `Setup` spares reading the files again.
        progress: Called with a label, the number of tasks done and their total.
    """
    setup = load_setup(scenario)
    if setup.scenario.uncertainty.draws > PREVIEW_DRAWS:
        setup = setup.with_settings({"uncertainty.draws": PREVIEW_DRAWS})
    return run(setup, agents=False, jobs=1, progress=progress)


def demo(out: StrPath | None = None, *, jobs: int | None = None, progress: Progress | None = None) -> WhatIf:
    """Compare three candidate nerfs on the bundled synthetic meta.

    Args:
        out: The folder to save the results in. By default nothing is written.
        jobs: The number of local processes; by default one for each core. It changes no result.
        progress: Called with a label, the number of tasks done and their total.
    """
    return run(scenarios.FOLDER / "demo.toml", out, jobs=jobs, progress=progress)


def _estimate(setup: Setup, player: PlayerTypes | None, goal: Goal | None, compute: Compute) -> WhatIf:
    """The expectation runs first, so that a faulty event or focus stops the study before any long work."""
    experiment = Experiment.of_scenario(setup)
    names = [unused_name("baseline", setup.arms()), *setup.arms()]
    runs = [
        ArmRuns(setup, name, tuple(arm.events), expected, expected.shares, expected.win_rates)
        for name, arm, expected in zip(names, experiment.arms, experiment.expectation(), strict=True)
    ]
    aims = [_aims(arm, runs[0].expected) for arm in runs[1:]]
    if goal is not None:
        Judge.of(goal, runs[0].expected)  # refuses one that cannot be met
    if player is not None:
        records = experiment.measure_replicates(_history, compute, player=player)
        runs = [_with_replicates(arm, replicates) for arm, replicates in zip(runs, records, strict=True)]
    if goal is not None:
        runs = [replace(arm, meets_goal=_meets(goal, arm, runs[0])) for arm in runs]
    baseline, *others = runs
    arms = [ArmEffect(**vars(arm), baseline=baseline, aims=aim) for arm, aim in zip(others, aims, strict=True)]

    kind = Launch if setup.launch and not any(setup.arms().values()) else WhatIf
    result = kind(setup, baseline, arms, has_own_players=player not in (None, Player), goal=goal)
    per_task = min(max(_DECK_PAIRS_PER_TASK // len(baseline.names) ** 2, 1), _DRAWS_PER_TASK)
    drawn = experiment.measure_draws(partial(_shares_in_draw, result.focus), compute, per_task=per_task)
    for number, arm in enumerate(arms):
        own = {name: values for key, values in drawn.items() if (name := key.removeprefix(f"{number} ")) != key}
        _add_share_intervals(arm, own, result.focus)
        _add_changes(arm, own, result.has_own_players)
    return result


def _meets(goal: Goal, arm: ArmRuns, baseline: ArmRuns) -> bool:
    world, unpatched = arm.expected.world, align(baseline.shares[-1], baseline.names, arm.names)
    judge = Judge.among(goal, arm.names, world.classes, unpatched, len(arm.names), world.find_archetype)
    return bool(judge.miss(judge.outcome(arm.shares[-1], arm.win_rates[-1], world.game.win_rates)) <= 0)


# Replicates


def _history(model: MetaModel) -> Arrays:
    return model.history.arrays()


def _with_replicates(arm: ArmRuns, replicates: Iterable[Arrays]) -> ArmRuns:
    """The arm with the agents' mean in place of the expectation."""
    total: dict[str, Any] = {}
    last_shares = []
    for record in replicates:
        # Single players' histories cannot be summed, so the first replicate's are kept.
        total |= {key: total[key] + part for key, part in record.items() if key != "spells"} if total else record
        last_shares.append(record["counts"][-1] / record["counts"][-1].sum())
    shares = total["counts"] / total["counts"].sum(axis=1, keepdims=True)  # a user's own players may come and go
    win_rates = total["win_rates"] / len(last_shares)
    return replace(arm, shares=shares, win_rates=win_rates, record=total, last_shares=np.array(last_shares))


# Intervals


def _shares_in_draw(focus: str, runs: Sequence[Expectation]) -> Arrays:
    """For each arm: its last shares, the baseline's, and the whole path of the deck `focus`."""
    baseline, *arms = runs
    measured = {}
    for number, arm in enumerate(arms):  # as copies, since a view would keep every period in memory
        measured[f"{number} shares"] = arm.shares[-1].copy()
        measured[f"{number} unpatched"] = align(baseline.shares[-1].copy(), baseline.names, arm.names)
        measured[f"{number} path"] = align(arm.shares, arm.names, [focus])[:, 0].copy()
    return measured


def _add_share_intervals(arm: ArmEffect, drawn: Arrays, focus: str) -> None:
    """The draws give the spread around the expectation. The agents, who may be a user's own, give the centre."""
    setup, expected = arm.setup, arm.expected.shares

    def ends_of(name: str, at: Any) -> Floats:
        ends = share_interval(setup, arm.events, arm.expected, drawn.get(name, expected[at][None]), at)
        return np.asarray(np.clip(ends - expected[at] + arm.shares[at], 0, 1))

    arm.share_ends = ends_of("shares", -1)
    if focus in arm.names:
        arm.bands[focus] = ends_of("path", np.s_[:, arm.names.index(focus)])
    if arm.aims.invented:
        at = np.s_[-1, arm.aims.arrivals]
        draws = drawn.get("shares", expected[-1:])[:, arm.aims.arrivals]
        low, high = np.quantile(possible_shares(setup, arm.events, arm.expected, draws, at).sum(axis=1), [LOW, HIGH])
        arm.arrivals_ends = min(low, total := arm.shares[at].sum()), min(max(high, total), 1.0)


def _add_changes(arm: ArmEffect, drawn: Arrays, has_own_players: bool) -> None:
    """Each draw's difference from the baseline, centred on the agents', and its ratio to it."""
    if not drawn:
        arm.drawn_changes = arm.change[-1] + _simulation_noise(arm, _NOISE_VALUES)
        return
    shares, unpatched = drawn["shares"], drawn["unpatched"]
    central, central_unpatched = arm.expected.shares[-1], arm.aligned(arm.baseline.expected.shares[-1])
    changes = shares - unpatched + (arm.change[-1] - (central - central_unpatched))
    arm.drawn_changes = changes + _simulation_noise(arm, len(changes))
    ratios = ratio(shares, unpatched)
    if has_own_players:  # the draws are of stock players
        stock = ratio(central, central_unpatched)
        ratios *= np.where(stock > 0, ratio(ratio(arm.shares[-1], arm.baseline_shares[-1]), stock), 1.0)
    if arm.setup.launch:  # a deck that would have taken over can lose most of that, and still be healthy
        ratios = np.where(shares >= ALIVE_SHARE, np.maximum(ratios, GONE_BELOW), ratios)
    arm.drawn_ratios = ratios


def _simulation_noise(arm: ArmEffect, count: int) -> Floats:
    """`[count, deck]`: shuffled quantiles of Student's t for the error in the replicates' mean change."""
    if arm.last_shares is None or arm.baseline.last_shares is None or arm.events == arm.baseline.events:
        return np.zeros((count, len(arm.names)))
    patched, unpatched = arm.last_shares, arm.aligned(arm.baseline.last_shares)
    replicates = len(patched)
    if replicates > 2:
        standard_error = (patched - unpatched).std(axis=0, ddof=1) / np.sqrt(replicates)
        degrees_of_freedom = replicates - 1
    else:  # too few to measure their spread, so take that of two independent samples of the players
        variance = (patched * (1 - patched) + unpatched * (1 - unpatched)).mean(axis=0)
        standard_error, degrees_of_freedom = np.sqrt(variance / (arm.setup.scenario.players * replicates)), 1000
    quantiles = (stream(arm.setup.scenario.seed, "simulation noise").permutation(count) + 0.5) / count
    return np.asarray(stdtrit(degrees_of_freedom, quantiles)[:, None] * standard_error)


# What an arm aims at


def _aims(arm: ArmRuns, baseline: Expectation) -> Aims:
    """The scenario's `focus`; else the decks that the events single out or bring by name; else invented ones."""
    setup, run = arm.setup, arm.expected
    try:
        stated = run.world.find_archetypes(setup.scenario.focus_of(arm.name), legal_only=False)
    except InputError as error:
        raise error.at(setup.scenario.file, "focus") from None
    old = run.names if setup.replay else (*baseline.names, NEW_DECKS)  # a replay's arrivals are not the events' doing
    arrivals = [deck for deck, deck_name in enumerate(run.names) if deck_name not in old]
    described = {deck.name for deck in setup.scenario.stated_new_decks()}
    invented = [deck for deck in arrivals if run.names[deck] not in described]
    if stated:
        return Aims([run.names[deck] for deck in stated], arrivals, invented)
    moves = np.abs(run.shares[-1] - align(baseline.shares[-1], baseline.names, run.names))
    named = _singled_out(setup.added_events(arm.name), run, baseline, moves) | (set(arrivals) - set(invented))
    ranked = sorted(named or invented, key=lambda deck: (-round(moves[deck], 9), deck))
    return Aims([run.names[deck] for deck in ranked], arrivals, invented)


def _singled_out(events: Sequence[Event], run: Expectation, baseline: Expectation, moves: Floats) -> set[int]:
    """The decks that an arm's own events hit as a whole and, for each card, the deck that plays most of it.

    For an unbanned card it is the one that `moves` most, since the deck built around it has few players left.
    """
    roster = run.world.roster
    owners, holders, cards = set[int](), set[int](), dict[str, bool]()  # whether each is unbanned
    for effect in run.card_effects:
        if any(effect.event is event for event in events):
            cards.update({hit.card: isinstance(effect.event, Unban) for hit in effect.hits})
    for bans in run.bans:
        if bans.limits not in [shared.limits for shared in baseline.bans]:
            cards.update(dict.fromkeys(bans.limits, False))
    for card, is_unbanned in cards.items():
        changed = run.world.changed_cards[card]
        copies = changed.roles.copies_over(0 if changed.limit == np.inf else changed.limit)
        holders.update(np.flatnonzero(copies).tolist())
        if copies.any():
            sizes = (moves if is_unbanned else run.shares[0])[: len(copies)]
            owners.add(int((copies * (sizes + 1e-12)).argmax()))
    hit_anyway = {roster.index_of(baseline.names[deck]) for deck in baseline.world.roster.hit}
    named = {roster.index_of(deck) for event in events for deck in event.named_archetypes()}
    return owners | (roster.hit_directly - holders - (hit_anyway - named))

"""`sweep`, the Python twin of the command."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.execution import Arrays, Compute, Failure, Progress
from deckflux.io.files import StrPath
from deckflux.io.output import check_output_folder
from deckflux.sim.agents import Player, PlayerTypes
from deckflux.sim.period import begin_period
from deckflux.sim.scenario.loading import load_series, load_setup
from deckflux.sim.scenario.setup import ScenarioLike, Setup, as_scenario
from deckflux.studies.sweep.designs import make_design
from deckflux.studies.sweep.factors import Factor, assumed_ranges, read_factors
from deckflux.studies.sweep.points import MEASURES, Plan, plan_points, run_points
from deckflux.studies.sweep.report import Sweep
from deckflux.studies.sweep.result import OUTCOMES

MAX_ROWS = 5_000_000

_AGENT_KEYS = ("players", "replicates", "publish")


def sweep(
    scenario: ScenarioLike,
    vary: Mapping[str, Any] | None = None,
    *,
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
) -> Sweep:
    """Run a scenario at many settings, each against its own baseline, and rank the keys by how much they matter.

    `vary` gives each key a list of values, a tuple `(low, high)` or `(low, high, steps)`, or the text that the command
    takes. Without it, the assumptions behind the intervals of `run` are varied. `design` is "grid", "lhs" or "sobol",
    with at most `points` points. They run on the noise-free expectation unless `agents` is set, or a `player`
    of your own is given. The ranking is of one `outcome` ("change", "share" or "win_rate") of one `archetype`,
    by default the deck that the events move most.
    """
    agents = agents or player is not None
    compute = Compute(jobs, scheduler, None if out is None else Path(out), progress)
    if outcome is not None and outcome not in OUTCOMES:
        raise InputError(unknown("outcome", outcome, OUTCOMES), place="--outcome")
    fixed = as_scenario(scenario).with_settings(dict(settings or {}) | ({} if seed is None else {"seed": seed}))
    if compute.store:
        check_output_folder(compute.store, reads=fixed.files())
    series = load_series(fixed)
    base = load_setup(fixed, series=series)
    factors = read_factors(vary or _unfixed(assumed_ranges(base), settings or {}), fixed)
    _check_factors(factors, agents)
    chosen = make_design(factors, design, points, fixed.seed)
    _check_rows(base, len(chosen.fractions))
    plan, items = plan_points(base, series, chosen.points(), (player or Player) if agents else None)
    focus = _find_archetype(plan, archetype) if archetype else None
    rows, failures = _gather(run_points(plan, items, compute))
    result = Sweep(base, chosen, agents, rows, failures, focus, outcome)
    if compute.store:
        result.save(compute.store)
    return result


def _unfixed(ranges: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: ends for key, ends in ranges.items() if key not in settings}


def _check_factors(factors: Sequence[Factor], agents: bool) -> None:
    if not factors:
        raise InputError("nothing to vary; name a key, as in --vary behaviour.char=1,2,3")
    for factor in factors:
        if factor.key in _AGENT_KEYS and not agents:
            raise InputError("the expectation does not depend on this key; add --agents", place=factor.key)


def _check_rows(base: Setup, points: int) -> None:
    rows = points * len(base.arms()) * len(base.start.archetypes)
    if rows > MAX_ROWS:
        cause = f"points × candidates × archetypes is {rows:,}, more than the limit of {MAX_ROWS:,} rows"
        raise InputError(f"{cause}; use fewer points, or raise meta.min_share", base.scenario.file)


def _find_archetype(plan: Plan, name: str) -> str | None:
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
        raise InputError(unknown("archetype", name, dict.fromkeys(known)), place="--archetype")
    return None  # no point can run, as the sweep is about to say


def _gather(outcomes: Iterable[tuple[int, Arrays | Failure]]) -> tuple[pd.DataFrame, dict[int, str]]:
    """The rows of the points that ran, and why the others did not."""
    labels: dict[tuple[str, str], int] = {}
    codes, values, failures = {}, [], {}
    for number, outcome in outcomes:
        if isinstance(outcome, Failure):
            failures[number] = outcome.message
            continue
        codes[number] = np.array([labels.setdefault(tuple(pair), len(labels)) for pair in outcome["names"].tolist()])
        values.append(outcome["values"])
    if not values:
        raise InputError(f"every point failed; the first with: {failures[0]}")
    rows = pd.DataFrame(list(labels), columns=["candidate", "archetype"]).iloc[np.concatenate(list(codes.values()))]
    rows = rows.reset_index(drop=True).join(pd.DataFrame(np.concatenate(values), columns=list(MEASURES)))
    rows.insert(0, "point", np.repeat(list(codes), [len(each) for each in codes.values()]))
    return rows.sort_values("point", kind="stable", ignore_index=True), failures

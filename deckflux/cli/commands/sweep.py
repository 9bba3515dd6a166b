"""`deckflux sweep`."""

from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli import goal_options, options
from deckflux.cli.options import TRUST, AsJson, Jobs, Out, Scheduler, Seed, Settings
from deckflux.cli.terminal import present, print_table, progress_bars, say, say_reading

if TYPE_CHECKING:
    from deckflux.studies.sweep import Sweep

_MOST_ROWS = 30
_VARY = (
    "A scenario key or an engine's setting, and its values: a list (behaviour.char=1,2,3), a range (0:0.8) or even "
    "steps (0:0.8:5). Repeatable. By default, the assumptions behind the intervals of `run`."
)
_DESIGN = "grid, lhs or sobol. By default a grid, or sobol if one of several keys is a range."
_ARCHETYPE = "The deck to report on. By default, the one that the events move most."


def sweep(
    scenario: options.OptionalScenarioFile = None,
    vary: Annotated[list[str] | None, typer.Option("--vary", metavar="KEY=VALUES", help=_VARY)] = None,
    design: Annotated[str | None, typer.Option("--design", metavar="DESIGN", help=_DESIGN)] = None,
    points: Annotated[int | None, typer.Option("--points", help="The most points to run.")] = None,
    agents: Annotated[bool, typer.Option("--agents", help="Simulate players one by one. Slow.")] = False,
    archetype: Annotated[str | None, typer.Option("--archetype", metavar="NAME", help=_ARCHETYPE)] = None,
    outcome: Annotated[
        str | None, typer.Option("--outcome", metavar="OUTCOME", help="change (of share), share or win_rate.")
    ] = None,
    engine: options.Engine = None,
    engine_games: options.EngineGames = None,
    engine_timeout: options.EngineTimeout = None,
    max_share: goal_options.MaxShare = None,
    min_win_rate: goal_options.MinWinRate = None,
    max_win_rate: goal_options.MaxWinRate = None,
    min_effective_decks: goal_options.MinEffectiveDecks = None,
    class_parity: goal_options.ClassParity = None,
    out: Out = None,
    settings: Settings = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Run a scenario under many settings, and show which of them matter."""
    from deckflux.execution.local import preload

    preload("deckflux.studies.sweep", jobs, scheduler)
    from deckflux.sim.scenario import parse_settings
    from deckflux.studies.factors import parse_vary
    from deckflux.studies.sweep import sweep as study

    with progress_bars() as progress:
        result = study(
            scenario,
            parse_vary(vary or ()),
            engine=options.engine(engine, engine_games, engine_timeout),
            max_share=max_share,
            min_win_rate=min_win_rate,
            max_win_rate=max_win_rate,
            min_effective_decks=min_effective_decks,
            class_parity=class_parity,
            design=design,
            points=points,
            agents=agents,
            archetype=archetype,
            outcome=outcome,
            settings=parse_settings(settings or ()),
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            out=out,
        )
    present(result, _print, out, as_json)


def _print(result: "Sweep") -> None:
    if result.details:
        say("\n".join(result.details))
    points, checks = result.points, [name for name in ("meets_goal", "confirmed") if name in result.points]
    if checks and len(points) > _MOST_ROWS:
        points = points[points[checks[-1]]].head(_MOST_ROWS)
    if 0 < len(points) <= _MOST_ROWS:
        shown = points[[*result.design.keys, "candidate", "baseline_share", "share", "change", "win_rate", *checks]]
        print_table(result.trimmed(shown).rename(columns=result.name_of), result.formats)
    else:
        print_table(result.trimmed(result.summary), result.formats)
    if result.has_ranking:
        ranking = result.ranking.assign(key=result.ranking["key"].map(result.name_of)).dropna(axis=1, how="all")
        print_table(ranking.rename(columns={"key": "varied", "part": "part_of_variance"}), result.formats)
    say_reading(result)


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=TRUST)(sweep)

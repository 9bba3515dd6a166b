"""`deckflux sweep`."""

from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli.options import TRUST, AsJson, Jobs, Out, ScenarioFile, Scheduler, Seed, Settings
from deckflux.cli.terminal import present, print_part, print_table, progress_bars, say, say_reading

if TYPE_CHECKING:
    from deckflux.studies.sweep import Sweep

_MOST_ROWS = 30
_VARY = (
    "A scenario key and its values: a list (behaviour.char=1,2,3), a range (0:0.8) or even steps (0:0.8:5). "
    "Repeatable. By default, the assumptions behind the intervals of `run`."
)
_DESIGN = "grid, lhs or sobol. By default a grid, or sobol if one of several keys is a range."
_ARCHETYPE = "The deck whose outcome is ranked. By default, the one that the events move most."


def sweep(
    scenario: ScenarioFile,
    vary: Annotated[list[str] | None, typer.Option("--vary", metavar="KEY=VALUES", help=_VARY)] = None,
    design: Annotated[str | None, typer.Option("--design", metavar="DESIGN", help=_DESIGN)] = None,
    points: Annotated[int | None, typer.Option("--points", help="The most points to run.")] = None,
    agents: Annotated[bool, typer.Option("--agents", help="Run agents, not the noise-free expectation.")] = False,
    archetype: Annotated[str | None, typer.Option("--archetype", metavar="NAME", help=_ARCHETYPE)] = None,
    outcome: Annotated[
        str | None, typer.Option("--outcome", metavar="OUTCOME", help="change (of share), share or win_rate.")
    ] = None,
    out: Out = None,
    settings: Settings = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Run a scenario over many settings, and rank what its conclusion hangs on."""
    from deckflux.execution.local import preload

    preload("deckflux.studies.sweep", jobs, scheduler)
    from deckflux.sim.scenario import parse_settings
    from deckflux.studies.sweep import sweep as study
    from deckflux.studies.sweep.designs import parse_vary

    with progress_bars() as progress:
        result = study(
            scenario,
            parse_vary(vary or ()),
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
    say_reading(result)
    if len(result.points) <= _MOST_ROWS:
        columns = [*result.design.keys, "candidate", "baseline_share", "share", "change", "win_rate"]
        print_table(result.trimmed(result.points[columns]), result.formats)
    else:
        print_table(result.trimmed(result.summary), result.formats)
    if result.has_ranking:
        ranking = result.ranking.dropna(axis=1, how="all").rename(columns={"part": "part_of_variance"})
        print_table(ranking, result.formats)
    if len(result.tipping_points):
        say("Tipping points:")
        tipping = result.trimmed(result.tipping_points.head(_MOST_ROWS))
        print_part(tipping, result.formats, len(result.tipping_points), "tipping points")
    else:
        say(result.tipping_note, "dim")


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=TRUST)(sweep)

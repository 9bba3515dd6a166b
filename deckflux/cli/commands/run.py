"""`run` and `demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli import options, terminal

if TYPE_CHECKING:
    from deckflux.studies.whatif import WhatIf

_MOVERS_SHOWN = 10


def run(
    scenario: options.OptionalScenarioFile = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="Folder for the results. By default deckflux-NAME, after the file."),
    ] = None,
    seed: options.Seed = None,
    players: Annotated[int | None, typer.Option(help="Players in each run.")] = None,
    replicates: Annotated[int | None, typer.Option(help="Runs to average, each paired with a baseline.")] = None,
    focus: Annotated[
        list[str] | None, typer.Option(metavar="DECK", help="A deck that the patch aims at. Repeatable.")
    ] = None,
    settings: options.Settings = None,
    engine: options.Engine = None,
    engine_games: options.EngineGames = None,
    engine_timeout: options.EngineTimeout = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Run a scenario against the same run without its events, and write a report."""
    _preload(jobs, scheduler)
    from deckflux.sim.scenario import parse_settings
    from deckflux.studies import whatif

    if out is None and not as_json and (named_after := scenario or engine):
        out = Path(f"deckflux-{named_after.stem}")
    with terminal.progress_bars() as progress:
        result = whatif.run(
            scenario,
            out,
            seed=seed,
            players=players,
            replicates=replicates,
            settings=parse_settings(settings or ()) | ({"focus": focus} if focus else {}),
            engine=options.engine(engine, engine_games, engine_timeout),
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    terminal.present(result, _print, out, as_json)


def demo(out: options.Out = Path("deckflux-demo"), jobs: options.Jobs = None, as_json: options.AsJson = False) -> None:
    """Compare three candidate nerfs on a bundled synthetic meta, and write a report."""
    _preload(jobs)
    from deckflux.studies import whatif

    with terminal.progress_bars() as progress:
        result = whatif.demo(out, jobs=jobs, progress=progress)
    terminal.present(result, _print, out, as_json)


def _preload(jobs: int | None, scheduler: str | None = None) -> None:
    from deckflux.execution.local import preload

    preload("deckflux.studies.whatif", jobs, scheduler, figures="deckflux.studies.whatif.figures")


def _print(result: "WhatIf") -> None:
    terminal.say_reading(result)
    if result.played:
        terminal.say(result.played.summary)
    if len(result.arms) > 1:
        cells = result.decision_cells().drop(index="Changes")
        terminal.print_table((cells if len(result.arms) <= 3 else cells.T).reset_index(names=" "))
    elif result.setup.launch and not result.arms[0].events:
        terminal.print_table(result.table.head(_MOVERS_SHOWN), result.FORMATS)
    else:
        movers = result.effects.loc[result.effects["change"].abs().nlargest(_MOVERS_SHOWN).index.sort_values()]
        columns = ["archetype", "baseline_share", "share", "change", "low", "high", "win_rate"]
        terminal.print_table(movers[columns], result.FORMATS)
    if len(result.outcomes):
        largest = result.outcomes.nlargest(_MOVERS_SHOWN, "baseline_share").sort_index()
        terminal.print_table(largest if len(result.arms) > 1 else largest.drop(columns="candidate"), result.FORMATS)


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.START)(demo)
    app.command(rich_help_panel=options.SIMULATE)(run)

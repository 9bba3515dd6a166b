"""`run` and `demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli import goal_options, options, terminal

if TYPE_CHECKING:
    from deckflux.studies.whatif import WhatIf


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
    max_share: goal_options.MaxShare = None,
    min_win_rate: goal_options.MinWinRate = None,
    max_win_rate: goal_options.MaxWinRate = None,
    min_effective_decks: goal_options.MinEffectiveDecks = None,
    class_parity: goal_options.ClassParity = None,
    engine: options.Engine = None,
    engine_games: options.EngineGames = None,
    engine_timeout: options.EngineTimeout = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Show what a scenario's patches would do to the meta."""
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
            max_share=max_share,
            min_win_rate=min_win_rate,
            max_win_rate=max_win_rate,
            min_effective_decks=min_effective_decks,
            class_parity=class_parity,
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
    if result.played:
        terminal.say(result.played.summary)
    terminal.print_table(result.glance())
    terminal.say_reading(result)


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.START)(demo)
    app.command(rich_help_panel=options.SIMULATE)(run)

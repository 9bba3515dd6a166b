"""The commands that simulate a meta: `demo`, `run` and `synthesize`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from deckflux.cli import options
from deckflux.cli.calling import call, default_out
from deckflux.cli.terminal import present, print_table, say, say_reading

if TYPE_CHECKING:
    from deckflux.studies.synthesize import Synthesis
    from deckflux.studies.whatif import WhatIf


def run(
    scenario: options.OptionalScenarioFile = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Folder for the results. By default deckflux-NAME, after the file.")
    ] = None,
    seed: options.Seed = None,
    players: Annotated[int | None, Option(help="Players in each run.")] = None,
    replicates: Annotated[int | None, Option(help="Runs to average, each paired with a baseline.")] = None,
    focus: Annotated[
        list[str] | None, Option(metavar="DECK", help="A deck that the patch aims at. Repeatable.")
    ] = None,
    settings: options.Settings = None,
    max_share: options.MaxShare = None,
    min_win_rate: options.MinWinRate = None,
    max_win_rate: options.MaxWinRate = None,
    min_effective_decks: options.MinEffectiveDecks = None,
    class_parity: options.ClassParity = None,
    engine: options.Engine = None,
    engine_games: options.EngineGames = None,
    engine_timeout: options.EngineTimeout = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Show what a scenario's patches would do to the meta."""
    out = out or default_out(scenario or engine, as_json)
    present(call("run", locals(), preloaded="whatif"), _print_what_if, out, as_json)


def demo(out: options.Out = Path("deckflux-demo"), jobs: options.Jobs = None, as_json: options.AsJson = False) -> None:
    """Compare three candidate nerfs on a bundled synthetic meta, and write a report."""
    present(call("demo", locals(), preloaded="whatif"), lambda result: print_table(result.glance()), out, as_json)


def _print_what_if(result: "WhatIf") -> None:
    if result.played:
        say(result.played.summary)
    print_table(result.glance())
    say_reading(result)


def synthesize(
    data: options.Data,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Folder for the report, and for each series under runs/.")
    ] = None,
    periods: Annotated[int | None, Option(metavar="N", help="Periods to run. By default, half the data's.")] = None,
    runs: Annotated[int, Option(metavar="N", help="How many metas to make.")] = 60,
    events: Annotated[
        Path | None, Option(metavar="FILE", help="The coming changes: date, kind, label, cards, archetypes.")
    ] = None,
    behaviour: options.Behaviour = None,
    players: Annotated[
        int | None, Option(metavar="N", help="Agents in a run. By default, enough for the data.")
    ] = None,
    period_length: options.PeriodLength = None,
    format: options.Format = None,
    seed: options.Seed = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.AsJson = False,
) -> None:
    """Make synthetic metas that go on from the end of the data."""
    present(call("synthesize", locals(), preloaded="synthesize"), _print_synthesis, out, as_json)


def _print_synthesis(result: "Synthesis") -> None:
    for note in (*result.details, *result.remarks):
        say(note)

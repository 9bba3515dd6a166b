"""`deckflux synthesize`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli.options import SIMULATE, AsJson, Behaviour, Data, Format, Jobs, PeriodLength, Scheduler, Seed
from deckflux.cli.terminal import present, progress_bars, say

if TYPE_CHECKING:
    from deckflux.studies.synthesize import Synthesis


def synthesize(
    data: Data,
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="Folder for the report, and for each series under runs/."),
    ] = None,
    periods: Annotated[
        int | None, typer.Option("--periods", metavar="N", help="Periods to run. By default, half the data's.")
    ] = None,
    runs: Annotated[int, typer.Option("--runs", metavar="N", help="How many metas to make.")] = 60,
    events: Annotated[
        Path | None,
        typer.Option("--events", metavar="FILE", help="The coming changes: date, kind, label, cards, archetypes."),
    ] = None,
    behaviour: Behaviour = None,
    players: Annotated[
        int | None, typer.Option("--players", metavar="N", help="Agents in a run. By default, enough for the data.")
    ] = None,
    period_length: PeriodLength = None,
    format: Format = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Make synthetic metas that go on from the end of the data."""
    from deckflux.execution.local import preload

    preload("deckflux.studies.synthesize", jobs, scheduler)
    from deckflux.studies.synthesize import synthesize as study

    with progress_bars() as progress:
        result = study(
            data,
            periods=periods,
            runs=runs,
            behaviour=behaviour,
            events=events,
            seed=seed,
            players=players,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            out=out,
            period_length=period_length,
            format=format,
        )
    present(result, _print, out, as_json)


def _print(result: "Synthesis") -> None:
    for note in (*result.details, *result.remarks):
        say(note)


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=SIMULATE)(synthesize)

"""`deckflux backtest`."""

from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli.options import TRUST, AsJson, Behaviour, Data, Format, Jobs, Out, PeriodLength, Scheduler
from deckflux.cli.terminal import present, print_table, progress_bars, say

if TYPE_CHECKING:
    from deckflux.studies.backtest import Backtest


def backtest(
    data: Data,
    out: Out = None,
    horizon: Annotated[
        list[int] | None,
        typer.Option("--horizon", metavar="N", help="Periods ahead to forecast. Repeatable; by default 1, 2 and 4."),
    ] = None,
    behaviour: Behaviour = None,
    period_length: PeriodLength = None,
    format: Format = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Forecast each period from the ones before it, and score that against "nothing changes"."""
    from deckflux.studies.backtest.study import HORIZONS
    from deckflux.studies.backtest.study import backtest as study

    with progress_bars() as progress:
        result = study(
            data,
            horizons=horizon or HORIZONS,
            behaviour=behaviour,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            out=out,
            period_length=period_length,
            format=format,
        )
    present(result, _print, out, as_json)


def _print(result: "Backtest") -> None:
    say(" ".join(result.details))
    print_table(result.shown_scores())
    say("Each method's error, as a multiple of that of “nothing changes”:")
    print_table(result.shown_methods())


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=TRUST)(backtest)

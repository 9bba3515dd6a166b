"""`deckflux backtest`."""

from typing import Annotated

import typer

from deckflux.cli.measure_options import PeriodLength
from deckflux.cli.options import TRUST, AsJson, Data, Jobs, Out, Scheduler
from deckflux.cli.terminal import print_json, print_table, progress_bars, say, tell, warn


def backtest(
    data: Data,
    out: Out = None,
    horizon: Annotated[
        list[int] | None,
        typer.Option("--horizon", metavar="N", help="Periods ahead to forecast. Repeatable; by default 1, 2 and 4."),
    ] = None,
    period_length: PeriodLength = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Forecast each period from the ones before it, and score that against "nothing changes"."""
    from deckflux.reports.backtest import formats_for
    from deckflux.studies.backtest.study import HORIZONS
    from deckflux.studies.backtest.study import backtest as study

    with progress_bars() as progress:
        result = study(
            data,
            horizons=horizon or HORIZONS,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            out=out,
            period_length=period_length,
        )
    for warning in result.warnings:
        warn(warning)
    if as_json:
        print_json(result.to_json())
        return
    say(result.answer, "bold")
    print_table(result.table, formats_for(result.table))
    say('Error as a multiple of that of "nothing changes":')
    print_table(result.methods, formats_for(result.methods))
    tell(f"Report: {out / 'report.html'}" if out else "Add --out DIR for the report, with figures and the outlook.")


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=TRUST)(backtest)

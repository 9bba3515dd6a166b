"""`deckflux fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli.options import TRUST, AsJson, Data, Format, Jobs, PeriodLength, Scheduler, Seed
from deckflux.cli.terminal import present, print_table, progress_bars, say, tell

if TYPE_CHECKING:
    from deckflux.studies.fit import Fit

_VARY = (
    "Calibrate a key by simulation, within a range: reconsider=0.1:0.8, segments.NAME.KEY=... or "
    "segments.NAME.share=... One number holds it. Repeatable."
)
_SEGMENT = "A group of players for --vary, with any fixed keys, as in grinders:share=0.3,reconsider=0.9. Repeatable."


def fit(
    data: Data,
    out: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="The behaviour file to write (TOML).")
    ] = None,
    report: Annotated[
        Path | None, typer.Option("--report", metavar="DIR", help="Folder for a report. A calibration resumes from it.")
    ] = None,
    vary: Annotated[list[str] | None, typer.Option("--vary", metavar="KEY=RANGE", help=_VARY)] = None,
    segment: Annotated[list[str] | None, typer.Option("--segment", metavar="NAME:KEYS", help=_SEGMENT)] = None,
    simulations: Annotated[int | None, typer.Option("--simulations", help="Metas to simulate for --vary.")] = None,
    players: Annotated[int | None, typer.Option("--players", help="Players in each simulated meta.")] = None,
    replay: Annotated[
        bool, typer.Option("--replay", help="Also fit the earlier periods, and test that fit on the later ones.")
    ] = False,
    held_out: Annotated[
        float | None,
        typer.Option("--held-out", metavar="FRACTION", help="The part that --replay tests on; by default a third."),
    ] = None,
    period_length: PeriodLength = None,
    format: Format = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Estimate how players behave, with intervals, for a what-if to use."""
    from deckflux.execution.local import preload

    ranges, segments = None, []
    if vary or segment:  # what these load would slow a plain fit
        preload("deckflux.studies.fit.calibration", jobs, scheduler)
        from deckflux.studies.factors import parse_vary
        from deckflux.studies.fit.calibration import parse_segments

        ranges, segments = parse_vary(vary) if vary else None, parse_segments(segment or ())
    from deckflux.studies.fit import fit as study

    with progress_bars() as progress:
        result = study(
            data,
            vary=ranges,
            segments=segments,
            simulations=simulations,
            players=players,
            replay=replay,
            held_out=held_out,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            out=out,
            report=report,
            period_length=period_length,
            format=format,
        )
    present(result, _print, report, as_json, flag="--report")
    tell(f'Use it in a scenario: [behaviour] file = "{out.as_posix()}"' if out else "Add --out FILE to keep the fit.")


def _print(result: "Fit") -> None:
    from deckflux.studies.fit.result import TURNOVER_NOTE

    say(" ".join(result.details))
    if found := result.calibration:
        print_table(found.estimates, found.FORMATS)
        print_table(found.readable_checks())
    fitted, others = result.shown_keys()
    if len(fitted):
        print_table(fitted.drop(columns="basis"))
    print_table(others[["key", "value", "basis"]])
    say(TURNOVER_NOTE)


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=TRUST)(fit)

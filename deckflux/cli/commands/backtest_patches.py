"""`deckflux backtest-patches`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli.options import TRUST, AsJson, Behaviour, Format, Jobs, Out, PeriodLength, Scheduler
from deckflux.cli.terminal import present, print_table, progress_bars, say

if TYPE_CHECKING:
    from deckflux.studies.patch_backtest import PatchBacktest


def backtest_patches(
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...", help="Each is one series with its events: imported, or a folder of raw files."
        ),
    ],
    out: Out = None,
    holders: Annotated[
        Path | None,
        typer.Option(
            "--holders",
            metavar="FILE",
            help="Which decks hold each card: columns card, archetype and, if known, copies, deck_size, cost, key, "
            "and those of --changes.",
        ),
    ] = None,
    changes: Annotated[
        Path | None,
        typer.Option(
            "--changes",
            metavar="FILE",
            help="What was done to each card: columns card, kind (mana, stat or text) and, if known, mana, patch.",
        ),
    ] = None,
    draws: Annotated[int, typer.Option("--draws", metavar="N", help="Sets of assumptions behind an interval.")] = 50,
    behaviour: Behaviour = None,
    period_length: PeriodLength = None,
    format: Format = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Predict past nerfs, buffs and bans as what-ifs, and score that against what happened."""
    from deckflux.studies.patch_backtest import backtest_patches as study

    with progress_bars() as progress:
        result = study(
            data,
            holders=holders,
            changes=changes,
            draws=draws,
            behaviour=behaviour,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            out=out,
            period_length=period_length,
            format=format,
        )
    present(result, _print, out, as_json)


def _print(result: "PatchBacktest") -> None:
    from deckflux.studies.patch_backtest.result import RULE_OF_THUMB

    say(result.trust)
    print_table(result.glance())
    say(RULE_OF_THUMB, "dim")


def register(app: typer.Typer) -> None:
    app.command("backtest-patches", rich_help_panel=TRUST)(backtest_patches)

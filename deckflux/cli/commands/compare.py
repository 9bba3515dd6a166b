"""`deckflux compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli.measure_options import Char, FrequencyResponse, History, WinRateResponse
from deckflux.cli.options import MEASURE, AsJson, Format, Jobs, Out, PeriodLength, PriorGames, Scheduler, Seed
from deckflux.cli.terminal import present, print_part, print_table, progress_bars, say

if TYPE_CHECKING:
    from deckflux.studies.compare import Comparison, ModelCheck

_MOST_DECKS, _MOST_PERIODS = 8, 12


def compare(
    a: Annotated[Path, typer.Argument(metavar="DATA", help="A series folder, or data that `import` reads.")],
    b: Annotated[
        Path | None,
        typer.Argument(
            metavar="[OTHER]",
            help="A second series, to compare with DATA in place of synthetic metas.",
        ),
    ] = None,
    out: Out = None,
    behaviour: Annotated[
        list[str] | None,
        typer.Option(
            "--behaviour",
            metavar="NAME|FILE",
            help="The players to judge: a preset, a file, or `fitted`, the default. Repeat it to rank several.",
        ),
    ] = None,
    runs: Annotated[
        int | None, typer.Option("--runs", metavar="N", help="Synthetic metas for each behaviour; by default 60.")
    ] = None,
    frequency_response: FrequencyResponse = "quartic",
    win_rate_response: WinRateResponse = "quartic",
    char: Char = 2.0,
    history: History = 1,
    prior_games: PriorGames = None,
    period_length: PeriodLength = None,
    format: Format = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Ask whether simulated players make a meta like the real one, or how far one series is from another."""
    from deckflux.studies.compare import ModelCheck
    from deckflux.studies.compare import compare as study

    with progress_bars() as progress:
        result = study(
            a,
            b,
            behaviour=behaviour or None,
            runs=runs,
            frequency_response=frequency_response,
            win_rate_response=win_rate_response,
            char=char,
            history=history,
            prior_games=prior_games,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            out=out,
            period_length=period_length,
            format=format,
        )
    if isinstance(result, ModelCheck):
        present(result, _print_checks, out, as_json)
    else:
        present(result, _print_distances, out, as_json)


def _print_checks(result: "ModelCheck") -> None:
    from deckflux.reports.statistics import INFORMATION_EXPLAINED

    for line in result.details:
        say(line)
    if len(result.ranking) > 1:
        print_table(result.short_ranking, result.FORMATS)
        say(f"The checks of “{result.ranking['behaviour'][0]}”:")
    print_table(result.readable())
    say(INFORMATION_EXPLAINED, "dim")


def _print_distances(comparison: "Comparison") -> None:
    periods = comparison.main_periods.tail(_MOST_PERIODS).dropna(axis=1, how="all")
    print_part(periods, comparison.FORMATS, len(comparison.periods), "periods", "last")
    print_part(comparison.decks.head(_MOST_DECKS), comparison.FORMATS, len(comparison.decks), "decks")
    if comparison.dynamics_answer:
        say(comparison.dynamics_answer)
        print_table(comparison.readable(comparison.dynamics))
    for note in comparison.remarks:
        say(note, "dim")


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=MEASURE)(compare)

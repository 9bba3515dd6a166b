"""`deckflux analyze`."""

from typing import TYPE_CHECKING, Annotated, cast

import typer

from deckflux.cli.measure_options import Char, FrequencyResponse, History, WinRateResponse
from deckflux.cli.options import MEASURE, AsJson, Data, Format, Out, PeriodLength, PriorGames, Seed
from deckflux.cli.terminal import present, print_part, print_table, say

if TYPE_CHECKING:
    from deckflux.core.kernels import Shape
    from deckflux.studies.analyze import Analysis

_MOST_DECKS, _MOST_CARDS, _MOST_PERIODS = 15, 10, 12


def analyze(
    data: Data,
    out: Out = None,
    period: Annotated[
        str | None, typer.Option("--period", metavar="PERIOD", help="Period of the tier list. By default, the last.")
    ] = None,
    frequency_response: FrequencyResponse = "quartic",
    win_rate_response: WinRateResponse = "quartic",
    char: Char = 2.0,
    history: History = 1,
    prior_games: PriorGames = None,
    period_length: PeriodLength = None,
    format: Format = None,
    resamples: Annotated[
        int | None, typer.Option("--resamples", help="Bootstrap resamples; 0 for none. By default, up to 100.")
    ] = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Measure a meta: tier list, entropy, AIS and what events did to them."""
    from deckflux.studies.analyze import analyze as study

    analysis = study(
        data,
        frequency_response=cast("Shape", frequency_response),
        win_rate_response=cast("Shape", win_rate_response),
        char=char,
        history=history,
        prior_games=prior_games,
        period=period,
        resamples=resamples,
        seed=seed,
        out=out,
        period_length=period_length,
        format=format,
    )
    present(analysis, _print, out, as_json)


def _print(analysis: "Analysis") -> None:
    from deckflux.reports.statistics import INFORMATION, INFORMATION_EXPLAINED

    say(f"\n{analysis.tiers_title}", "bold")
    tiers = analysis.main_tiers.drop(columns=["games", "polarity"], errors="ignore")
    print_part(tiers.head(_MOST_DECKS), analysis.FORMATS, len(analysis.tiers), "decks")
    if "nash_share" in tiers:
        say("The Nash share is a deck's share in a field that none of these decks beats.", "dim")
    if len(cards := analysis.main_cards(_MOST_CARDS)):
        say(f"\nThe {len(cards)} most played of {len(analysis.cards):,} cards", "bold")
        cards = cards.drop(columns=["lists", "low", "high", "owned"], errors="ignore")
        print_table(cards.rename(columns={"owner": "played most in"}), analysis.FORMATS)
    say(f"\n{INFORMATION}", "bold")
    say(INFORMATION_EXPLAINED, "dim")
    periods = analysis.main_periods.tail(_MOST_PERIODS).dropna(axis=1, how="all")
    print_part(periods, analysis.FORMATS, len(analysis.periods), "periods", "last")
    for note in analysis.remarks:
        say(note, "dim")


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=MEASURE)(analyze)

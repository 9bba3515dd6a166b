"""`deckflux analyze`."""

from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli.measure_options import Char, FrequencyResponse, History, WinRateResponse
from deckflux.cli.options import MEASURE, AsJson, Data, Format, Out, PeriodLength, PriorGames, Seed
from deckflux.cli.terminal import present, print_part, print_table, say

if TYPE_CHECKING:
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
    from deckflux.analysis.information import response_named
    from deckflux.studies.analyze import analyze as study

    analysis = study(
        data,
        frequency_response=response_named(frequency_response, "frequency"),
        win_rate_response=response_named(win_rate_response, "win-rate"),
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
    from deckflux.studies.analyze.lists import main_cards
    from deckflux.studies.analyze.wording import FORMATS, PERIOD_COLUMNS, main_tiers

    tiers = main_tiers(analysis).drop(columns=["games", "polarity"], errors="ignore")
    print_part(tiers.head(_MOST_DECKS), FORMATS, len(analysis.tiers), "decks")
    if len(cards := main_cards(analysis, _MOST_CARDS)):
        print_table(cards.drop(columns=["lists", "low", "high"], errors="ignore"), FORMATS)
        say(f"The {len(cards)} most played of {len(analysis.cards):,} cards.", "dim")
    periods = analysis.periods[PERIOD_COLUMNS].tail(_MOST_PERIODS).dropna(axis=1, how="all")
    print_part(periods, FORMATS, len(analysis.periods), "periods", "last")
    for note in analysis.notes:
        say(note, "dim")


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=MEASURE)(analyze)

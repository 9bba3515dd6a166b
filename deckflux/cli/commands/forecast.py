"""`deckflux forecast`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.cli.options import MEASURE, AsJson, Behaviour, Data, Format, Out, PeriodLength, Seed
from deckflux.cli.terminal import present, print_part, print_table, say

if TYPE_CHECKING:
    from deckflux.studies.forecast import Forecast

_MOST_DECKS, _MOST_CHOICES = 15, 5


def forecast(
    data: Data,
    out: Out = None,
    horizon: Annotated[
        int, typer.Option("--horizon", metavar="N", help="How many periods (weeks, in weekly data) to look ahead.")
    ] = 1,
    events: Annotated[
        Path | None,
        typer.Option("--events", metavar="FILE", help="Announced changes: date, kind, label, cards, archetypes."),
    ] = None,
    behaviour: Behaviour = None,
    period_length: PeriodLength = None,
    format: Format = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Forecast the coming weeks' shares, and the best deck to bring."""
    from deckflux.studies.forecast import forecast as study

    result = study(
        data,
        horizon=horizon,
        events=events,
        behaviour=behaviour,
        seed=seed,
        out=out,
        period_length=period_length,
        format=format,
    )
    present(result, _print, out, as_json)


def _print(result: "Forecast") -> None:
    if result.details:
        say(" ".join(result.details))
    print_part(result.main_table.head(_MOST_DECKS), result.FORMATS, len(result.decks), "decks")
    if result.pick is not None:
        choices = result.choices[["archetype", "win_rate", "win_rate_low", "win_rate_high", "games", "best_chance"]]
        short = choices.rename(columns={"archetype": "what to bring", "win_rate_low": "low", "win_rate_high": "high"})
        print_table(short.head(_MOST_CHOICES).dropna(axis=1, how="all"), result.FORMATS)
    for note in result.remarks:
        say(note)


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=MEASURE)(forecast)

"""What a designer wants of the meta, as the flags that `run`, `balance` and `review` share."""

from pathlib import Path
from typing import Annotated

import typer

_GOALS = "Goals, as fractions"

MaxShare = Annotated[float | None, typer.Option(help="No deck above this share.", rich_help_panel=_GOALS)]
MinWinRate = Annotated[float | None, typer.Option(help="No win rate below this.", rich_help_panel=_GOALS)]
MaxWinRate = Annotated[float | None, typer.Option(help="No win rate above this.", rich_help_panel=_GOALS)]
MinEffectiveDecks = Annotated[
    float | None, typer.Option(help="At least the variety of this many equal decks.", rich_help_panel=_GOALS)
]
ClassParity = Annotated[
    float | None, typer.Option(help="Every class's win rate within this of 0.5.", rich_help_panel=_GOALS)
]
TargetMatchups = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A matchup table to come close to.", rich_help_panel=_GOALS)
]
MatchupTolerance = Annotated[float, typer.Option(help="How close each must come.", rich_help_panel=_GOALS)]

"""The options of the paper's measures, which `analyze` and `compare` share."""

from typing import Annotated

import typer

_RESPONSES = "linear, quadratic, sqrt, quartic or none"

FrequencyResponse = Annotated[
    str, typer.Option("--frequency-response", metavar="R", help=f"AIS's response to popularity: {_RESPONSES}.")
]
WinRateResponse = Annotated[
    str, typer.Option("--win-rate-response", metavar="R", help=f"AIS's response to win rates: {_RESPONSES}.")
]
Char = Annotated[float, typer.Option("--char", metavar="X", help="How many times likelier a move within a class is.")]
History = Annotated[int, typer.Option("--history", metavar="K", help="Past periods that AIS looks at.")]

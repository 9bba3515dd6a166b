"""Options that several commands share, so that each reads the same everywhere."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def option(panel: str | None, text: str, metavar: str | None = None, flag: str = "") -> Any:
    """An option in a group of --help. Without a `flag` it is named after its parameter."""
    return Option(*filter(None, [flag]), help=text, metavar=metavar, rich_help_panel=panel)


Data = Annotated[list[Path], Argument(metavar="DATA...", help="A series folder, or files that `import` reads.")]
OptionalScenarioFile = Annotated[
    Path | None, Argument(metavar="[SCENARIO]", help="A scenario file (TOML). With --engine it may be left out.")
]
Out = Annotated[Path | None, Option(metavar="DIR", help="Folder for the report and its tables.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document on stdout.")]
Seed = Annotated[int | None, Option(min=0, help="Seed of every random draw.")]
Jobs = Annotated[int | None, Option(min=1, help="Local processes. By default, every core.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at this address.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a scenario key, as in behaviour.char=3. Repeatable."),
]
PriorGames = Annotated[float | None, Option(min=0, help="Games at 50% added to each counted matchup; 0 is raw.")]
Behaviour = Annotated[
    str | None, Option(metavar="NAME|FILE", help="A preset, such as pocket, or a file that `fit` wrote.")
]
PeriodLength = Annotated[str | None, Option(metavar="LENGTH", help="Length of a period for raw logs, as in 7d.")]
Format = Annotated[
    str | None, Option(metavar="NAME", help="The format to read from tournaments' JSON files, as in Pauper.")
]
Engine = Annotated[
    Path | None, Option(metavar="FILE.py", help="Run this rules engine, to measure matchups by playing.")
]
EngineGames = Annotated[int | None, Option(min=1, help="The most games of the engine to use. By default 100,000.")]
EngineTimeout = Annotated[
    float | None, Option(metavar="SECONDS", help="The longest that a game may take. By default 60.")
]

_GOALS = "Goals, as fractions"

MaxShare = Annotated[float | None, option(_GOALS, "No deck above this share.")]
MinWinRate = Annotated[float | None, option(_GOALS, "No win rate below this.")]
MaxWinRate = Annotated[float | None, option(_GOALS, "No win rate above this.")]
MinEffectiveDecks = Annotated[float | None, option(_GOALS, "At least the variety of this many equal decks.")]
ClassParity = Annotated[float | None, option(_GOALS, "Every class's win rate within this of 0.5.")]
TargetMatchups = Annotated[Path | None, option(_GOALS, "A matchup table to come close to.", "FILE")]
MatchupTolerance = Annotated[float, option(_GOALS, "How close each must come.")]

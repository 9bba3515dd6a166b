"""Options that several commands share, so that each reads the same everywhere."""

from pathlib import Path
from typing import Annotated

import typer

# Groups of commands in --help.
SIMULATE, MEASURE, TRUST, DESIGN, START = "Simulate", "Measure", "Tune and test", "Design", "Get started"

Data = Annotated[list[Path], typer.Argument(metavar="DATA...", help="A series folder, or files that `import` reads.")]
ScenarioFile = Annotated[Path, typer.Argument(metavar="SCENARIO", help="A scenario file (TOML).")]
Out = Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Folder for the report and its tables.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document on stdout.")]
Seed = Annotated[int | None, typer.Option("--seed", min=0, help="Seed of every random draw.")]
Jobs = Annotated[int | None, typer.Option("--jobs", min=1, help="Local processes. By default, every core.")]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a scenario key, as in behaviour.char=3. Repeatable."),
]
PriorGames = Annotated[
    float | None, typer.Option("--prior-games", min=0, help="Games at 50% added to each counted matchup; 0 is raw.")
]
Behaviour = Annotated[
    str | None,
    typer.Option("--behaviour", metavar="NAME|FILE", help="A preset, such as pocket, or a file that `fit` wrote."),
]
PeriodLength = Annotated[
    str | None, typer.Option("--period-length", metavar="LENGTH", help="Length of a period for raw logs, as in 7d.")
]
Format = Annotated[
    str | None,
    typer.Option("--format", metavar="NAME", help="The format to read from tournaments' JSON files, as in Pauper."),
]

"""Options that several commands share, so that each reads the same everywhere."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deckflux.core.errors import InputError

if TYPE_CHECKING:
    from deckflux.engines import UserEngine

# Groups of commands in --help.
SIMULATE, MEASURE, TRUST, DESIGN, START = "Simulate", "Measure", "Tune and test", "Design", "Get started"

Data = Annotated[list[Path], typer.Argument(metavar="DATA...", help="A series folder, or files that `import` reads.")]
ScenarioFile = Annotated[Path, typer.Argument(metavar="SCENARIO", help="A scenario file (TOML).")]
OptionalScenarioFile = Annotated[
    Path | None, typer.Argument(metavar="[SCENARIO]", help="A scenario file (TOML). With --engine it may be left out.")
]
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
Engine = Annotated[
    Path | None,
    typer.Option("--engine", metavar="FILE.py", help="Run this rules engine, to measure matchups by playing."),
]
EngineGames = Annotated[
    int | None, typer.Option("--engine-games", min=1, help="The most games of the engine to use. By default 100,000.")
]
EngineTimeout = Annotated[
    float | None,
    typer.Option("--engine-timeout", metavar="SECONDS", help="The longest that a game may take. By default 60."),
]


def engine(file: Path | None, games: int | None, timeout: float | None) -> "UserEngine | None":
    """What the three options of an engine come to."""
    if file is None:
        if games is not None or timeout is not None:
            raise InputError("--engine-games and --engine-timeout go with --engine", option="engine")
        return None
    from deckflux.engines import load_engine

    return load_engine(file, budget=games, timeout=timeout)


def named_pairs(texts: list[str], flag: str, form: str) -> dict[str, str]:
    if odd := [text for text in texts if "=" not in text]:
        raise InputError(f"{flag} takes {form}, not {odd[0]!r}", option=flag.lstrip("-").replace("-", "_"))
    return {key.strip(): value.strip() for key, _, value in (text.partition("=") for text in texts)}


def pairs_or_file(texts: list[str] | None, flag: str) -> dict[str, str] | str | None:
    """The value of a flag that is repeated with OLD=NEW, or given once with a file."""
    if texts and len(texts) == 1 and ("=" not in texts[0] or Path(texts[0]).is_file()):
        return texts[0]
    return named_pairs(texts or [], flag, "OLD=NEW") or None

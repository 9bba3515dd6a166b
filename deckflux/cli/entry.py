"""The `deckflux` program: every command, and the exit code of each kind of error."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from deckflux.cli.commands import design, measure, odds, simulate, start, tune
from deckflux.cli.terminal import fail, warn
from deckflux.core.errors import InputError

PANELS: dict[str, list[Callable[..., None]]] = {  # of --help
    "Get started": [start.app, simulate.demo, start.import_, start.init],
    "Simulate": [simulate.run, simulate.synthesize],
    "Measure": [measure.analyze, measure.compare, measure.forecast],
    "Tune and test": [tune.backtest, tune.backtest_patches, tune.fit, tune.sweep],
    "Design": [design.arena, design.balance, odds.odds, design.review],
}

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"deckflux {version('deckflux')}")
        raise typer.Exit


@app.callback()
def _about(
    _: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """Simulate a card game's metagame: if we ship this change, where do the players go, and how sure are we?"""


for _panel, _commands in PANELS.items():
    for _command in _commands:
        app.command(_command.__name__.strip("_").replace("_", "-"), rich_help_panel=_panel)(_command)

_data = typer.Typer(no_args_is_help=True, help="Download and import public Hearthstone data.")
_data.command("list")(start.data_list)
_data.command("get")(start.data_get)
app.add_typer(_data, name="data", rich_help_panel="Get started")


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits with 2, and trouble with the disk with 1."""
    if arguments is None:  # the process is this command's, and collecting its libraries' objects takes half a second
        atexit.register(gc.freeze)
        gc.set_threshold(500_000)
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # or its idle threads spin on the workers' cores
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # it would search every installed package for them
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: warn(str(message))
            app(args=arguments, prog_name="deckflux")
    except InputError as error:
        fail(str(error))
        sys.exit(2)
    except OSError as error:
        fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)

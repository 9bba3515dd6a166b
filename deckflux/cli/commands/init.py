"""`init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from deckflux.cli import options, terminal


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write them. No file there is replaced.")],
    preset: Annotated[
        str,
        typer.Option(
            metavar="GAME",
            help="hearthstone, magic, pocket or plain; or engine, for a game with rules and bots.",
        ),
    ] = "hearthstone",
    as_json: options.AsJson = False,
) -> None:
    """Write a commented scenario and sample tables to edit."""
    from deckflux.studies import starter

    files = starter.init(folder, preset)
    if as_json:
        terminal.print_json({"files": files.to_dict("records")})
    else:
        terminal.print_table(files)
        flags, file = (["--engine"], "game.py") if preset == "engine" else ([], "scenario.toml")
        terminal.tell(f"Next: deckflux run {shlex.join([*flags, (folder / file).as_posix()])}")


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel=options.START)(init)

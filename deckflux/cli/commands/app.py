"""`app`."""

from pathlib import Path
from typing import Annotated

import typer

from deckflux.cli import options, terminal


def app_command(
    folder: Annotated[Path, typer.Argument(help="Where your data, patches and results are kept.")] = Path(
        "deckflux-app"
    ),
    engine: options.Engine = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="By default 8501, or a free one if that is taken.")
    ] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Print the address, and open nothing.")] = False,
) -> None:
    """Load data and try patches in your browser."""
    import webbrowser

    from deckflux.app.launcher import LOOPBACK, serve
    from deckflux.core.errors import import_extra

    def when_ready(address: str) -> None:
        if host not in LOOPBACK:
            terminal.warn(f"the page has no login: anyone who can reach {host} can use it.")
        terminal.say(f"deckflux is at {address} (Ctrl-C stops it)", "bold")
        terminal.tell(f"Your work is kept in {folder}.")
        if not no_browser:
            webbrowser.open(address)

    import_extra("streamlit", "app")
    terminal.tell("Starting. The first time takes longer, while the match code is compiled.")
    if engine:
        terminal.tell(f"{engine} plays its decks against each other first. Its games are kept for the next time.")
    serve(folder, engine, host, port, when_ready)


def register(app: typer.Typer) -> None:
    app.command("app", rich_help_panel=options.START)(app_command)

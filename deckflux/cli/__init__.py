"""The command line."""

from deckflux.cli.entry import app, main

__all__ = ["app", "main"]

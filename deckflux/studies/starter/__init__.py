"""A folder to start from: a commented scenario, sample tables, and the scenario's JSON Schema."""

from deckflux.studies.starter.study import init

__all__ = ["init"]

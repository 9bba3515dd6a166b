"""deckflux: an agent-based simulator of card-game metagames.

Each command has a twin here. The names load when they are first used, so that importing deckflux costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from deckflux.analysis.errors import InputError
    from deckflux.analysis.load import load
    from deckflux.analysis.series import MetaSeries
    from deckflux.sim.agents import Player
    from deckflux.sim.events import Event
    from deckflux.sim.model import MetaModel
    from deckflux.sim.scenario import Scenario
    from deckflux.studies.analyze import analyze
    from deckflux.studies.arena import arena, card_powers
    from deckflux.studies.backtest import backtest
    from deckflux.studies.balance import balance
    from deckflux.studies.compare import compare
    from deckflux.studies.datasets import get_data, list_data
    from deckflux.studies.fit import fit
    from deckflux.studies.importing import import_data
    from deckflux.studies.odds import odds
    from deckflux.studies.patch_backtest import backtest_patches
    from deckflux.studies.starter import init
    from deckflux.studies.sweep import sweep
    from deckflux.studies.whatif import demo, run

__all__ = [
    "Event",
    "InputError",
    "MetaModel",
    "MetaSeries",
    "Player",
    "Scenario",
    "analyze",
    "arena",
    "backtest",
    "backtest_patches",
    "balance",
    "card_powers",
    "compare",
    "demo",
    "fit",
    "get_data",
    "import_data",
    "init",
    "list_data",
    "load",
    "odds",
    "run",
    "sweep",
]

_HOMES = {
    "analysis.errors": ("InputError",),
    "analysis.load": ("load",),
    "analysis.series": ("MetaSeries",),
    "sim.agents": ("Player",),
    "sim.events": ("Event",),
    "sim.model": ("MetaModel",),
    "sim.scenario": ("Scenario",),
    "studies.analyze": ("analyze",),
    "studies.arena": ("arena", "card_powers"),
    "studies.backtest": ("backtest",),
    "studies.balance": ("balance",),
    "studies.compare": ("compare",),
    "studies.datasets": ("get_data", "list_data"),
    "studies.fit": ("fit",),
    "studies.importing": ("import_data",),
    "studies.odds": ("odds",),
    "studies.patch_backtest": ("backtest_patches",),
    "studies.starter": ("init",),
    "studies.sweep": ("sweep",),
    "studies.whatif": ("demo", "run"),
}


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"deckflux.{home}"), name)
        raise AttributeError(f"module 'deckflux' has no attribute {name!r}")

"""Load a study's libraries, which takes seconds, in a command's process and in its workers at the same time."""

import gc
import importlib
import sys

import numpy as np

from deckflux.core.collector import collector_paused
from deckflux.execution.cores import usable_cores
from deckflux.execution.local import start_workers

# Each costs memory, and the study may turn out to be short. It starts more if they pay.
_MOST_WORKERS = 3


def preload(study: str, jobs: int | None = None, scheduler: str | None = None, figures: str | None = None) -> None:
    """Import the module `study` for a command that is about to simulate, with the `--jobs` and `--scheduler` given.

    Workers have no files to read, so they have time to import the module `figures` too, and can draw them later.
    """
    if study in sys.modules:
        return
    if not scheduler:
        cores = usable_cores()
        start_workers(min(min(jobs or cores, cores) - 1, _MOST_WORKERS), _warm_up, [study, *filter(None, [figures])])
    _import([study])


def _import(modules: list[str]) -> None:
    # What an import makes lasts as long as the process, so looking through it for garbage is time lost.
    with collector_paused():
        for module in ("mesa", *modules):  # Mesa first, as it looks up every module for each import that it is in
            importlib.import_module(module)
        gc.freeze()


def _warm_up(modules: list[str]) -> None:
    _import(modules)
    from deckflux.sim.match.win_chances import mix_cumulants

    # Numba sets itself up at the first call.
    mix_cumulants(np.zeros((1, 4, 2, 1)), np.zeros((1, 1)), np.ones(1), np.empty((4, 2, 1)))

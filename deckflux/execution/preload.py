"""Load a study's libraries, which takes seconds, in a command's process and in its workers at the same time."""

import gc
import importlib
import sys

import numpy as np

from deckflux.execution.cores import usable_cores
from deckflux.execution.local import start_workers

# Each costs memory, and the study may turn out to be short. It starts more if they pay.
_MOST_WORKERS = 3


def preload(study: str, jobs: int | None = None, scheduler: str | None = None) -> None:
    """Import the module `study` for a command that is about to simulate, with the `--jobs` and `--scheduler` given."""
    if study in sys.modules:
        return
    if not scheduler:
        cores = usable_cores()
        start_workers(min(min(jobs or cores, cores) - 1, _MOST_WORKERS), _warm_up, study)
    _import(study)


def _import(study: str) -> None:
    # What an import makes lasts as long as the process, so looking through it for garbage is time lost.
    gc.disable()
    try:
        importlib.import_module("mesa")  # first, as it looks up every module for each import that it is nested in
        importlib.import_module(study)
    finally:
        gc.freeze()
        gc.enable()


def _warm_up(study: str) -> None:
    _import(study)
    from deckflux.sim.match.win_chances import mix_cumulants

    # Numba sets itself up at the first call.
    mix_cumulants(np.zeros((1, 4, 2, 1)), np.zeros((1, 1)), np.ones(1), np.empty((4, 2, 1)))

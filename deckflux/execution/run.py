"""Run tasks in order, wherever `Compute` says, and resume from those that are stored."""

import pickle
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from deckflux.core.errors import InputError
from deckflux.execution.board import Board
from deckflux.execution.cluster import dask_cluster
from deckflux.execution.cores import share_cores, usable_cores
from deckflux.execution.job import Arrays, Failure, Job, Outcome, cores_of_task
from deckflux.execution.local import local_processes
from deckflux.execution.store import Store
from deckflux.io.output import check_output_folder

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Progress = Callable[[str, int, int], None]  # label, done, total


@dataclass(frozen=True)
class Compute:
    """Where tasks run. No field changes a result."""

    jobs: int | None = None  # local processes, this one included; None is every core
    scheduler: str | None = None  # address of a Dask scheduler
    store: Path | None = None  # the study's output folder, where finished tasks are kept so that it can resume
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be at least 1, not {self.jobs}; leave it out to use every core")


def run_tasks(
    task: Callable[[Shared, Item], Arrays], shared: Shared, items: Sequence[Item], compute: Compute, label: str
) -> Iterator[Arrays]:
    """Yield `task(shared, item)` for each item, in order, and raise the error of the first that fails.

    `task` reads no files and changes neither argument. It returns arrays of numbers or text.
    """
    with closing(try_tasks(task, shared, items, compute, label)) as outcomes:
        for outcome in outcomes:
            if isinstance(outcome, Failure):
                raise outcome.error
            yield outcome


def try_tasks(
    task: Callable[[Shared, Item], Arrays], shared: Shared, items: Sequence[Item], compute: Compute, label: str
) -> Generator[Outcome, None, None]:
    """Like `run_tasks`, but a task that raises an error yields a `Failure`, and the rest go on."""
    if not len(items):
        return
    job = Job(task, shared)
    store, stored = _open_store(job, items, compute.store)
    board = Board(items, (index for index in range(len(items)) if index not in stored), store)
    report = compute.progress or (lambda *_: None)
    report(label, 0, len(items))
    with _workforce(job, board, compute) as advance:
        for index, item in enumerate(items):
            outcome: Outcome | None = None
            if store and index in stored and (outcome := store.load(item)) is None:
                board.give_back([index])
            while outcome is None and (outcome := board.collect(index)) is None:
                advance(index)
            report(label, index + 1, len(items))
            if index + 1 < len(items):
                yield outcome
    # Workers are let go before the last result, after which a caller may never come back.
    assert outcome is not None
    yield outcome


def _workforce(job: Job, board: Board, compute: Compute) -> AbstractContextManager[Callable[[int], None]]:
    if compute.scheduler:
        return dask_cluster(job, board, compute.scheduler)
    if cores := cores_of_task.get():
        processes, threads = 1, cores
    else:
        processes, threads = share_cores(usable_cores(), compute.jobs, board.waiting)
    return local_processes(replace(job, threads=threads), board, processes)


def _open_store(job: Job, items: Sequence[Any], out: Path | None) -> tuple[Store | None, set[int]]:
    """The store, and the items that it holds."""
    if out is None:
        return None, set()
    check_output_folder(Path(out))
    try:
        store = Store(Path(out), job)
        return store, {index for index, item in enumerate(items) if store.has(item)}
    except (TypeError, ValueError, RecursionError, pickle.PicklingError) as error:
        warnings.warn(f"this study cannot resume if it is interrupted ({error})", stacklevel=2)
        return None, set()

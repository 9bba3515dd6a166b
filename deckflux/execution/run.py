"""Run tasks in order, wherever `Compute` says, and resume from those that are stored."""

import io
import pickle
import zipfile
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from deckflux.core.errors import InputError
from deckflux.core.notes import warn, warning
from deckflux.execution.cluster import DaskWorkers, connect
from deckflux.execution.dispatch import POLL_SECONDS, TaskQueue, dispatching
from deckflux.execution.fingerprint import code_fingerprint, fingerprint
from deckflux.execution.job import Arrays, Failure, Job, Outcome, cores_of_task
from deckflux.execution.local import LocalWorkers, share_cores, usable_cores
from deckflux.io.output import STORE, check_output_folder, explain_full_disk, write_atomically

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
    keep: Callable[[Any, Arrays], None] | None = None  # in place of a store: gets each result at once, in any thread

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be at least 1, not {self.jobs}; leave it out to use every core", option="jobs")


def run_tasks(
    task: Callable[[Shared, Item], Arrays], shared: Shared, items: Sequence[Item], compute: Compute, label: str
) -> Generator[Arrays, None, None]:
    """Yield `task(shared, item)` for each item, in order, and raise the error of the first that fails.

    Args:
        task: Returns arrays of numbers or text, by name. It reads no files and changes neither argument.
        shared: What every task needs. It is sent to each worker once.
        items: What tells the tasks apart.
        compute: Where they run, where they are stored, and who is told of their progress.
        label: The name of this stage, for `compute.progress`.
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
    waiting = (index for index in range(len(items)) if index not in stored)
    queue = TaskQueue(items, waiting, store.save if store else compute.keep)
    processes, threads = 1, 1
    if not compute.scheduler:
        given = cores_of_task.get()
        processes, threads = (1, given) if given else share_cores(usable_cores(), compute.jobs, queue.waiting)
    job = replace(job, threads=threads)
    report = compute.progress or (lambda *_: None)
    report(label, 0, len(items))
    with ExitStack() as stack:
        if compute.scheduler:
            client = stack.enter_context(closing(connect(compute.scheduler)))  # closing cancels what is left to do
            stack.enter_context(dispatching(queue, DaskWorkers(client, job, compute.scheduler)))
        elif processes > 1:
            stack.enter_context(dispatching(queue, stack.enter_context(closing(LocalWorkers(job, processes)))))
        for index, item in enumerate(items):
            outcome: Outcome | None = None
            if store and index in stored and (outcome := store.load(item)) is None:
                queue.retry([index])
            if outcome is None:
                outcome = _outcome_of(index, queue, None if compute.scheduler else job)
            report(label, index + 1, len(items))
            if index + 1 == len(items):
                stack.close()  # after the last result a caller may never come back
            yield outcome


def _outcome_of(index: int, queue: TaskQueue, job: Job | None) -> Outcome:
    """Wait for a task. With a `job`, this process runs waiting tasks meanwhile."""
    outcome = queue.collect(index)
    while outcome is None:
        if job and (batch := queue.take(1)):
            queue.finish(batch, *job.run([queue.items[batch[0]]]))
            outcome = queue.collect(index)
        else:
            outcome = queue.collect(index, patience=POLL_SECONDS)
    return outcome


class Store:
    """Finished tasks, kept in the output folder until the study's results are published.

    Each is one `.npz` file, named by everything that its result depends on. Nothing in it is ever unpickled.
    """

    def __init__(self, out: Path, job: Job) -> None:
        self._out = out
        self._folder = out / STORE / fingerprint((code_fingerprint(), job.task, job.shared))

    def has(self, item: Any) -> bool:
        return self._path(item).exists()

    def load(self, item: Any) -> Arrays | None:
        """None if the file is gone or fails its checksum, as it may after a power cut."""
        try:
            with zipfile.ZipFile(self._path(item)) as archive:
                return {name[: -len(".npy")]: np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()}
        except (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile):
            return None

    def save(self, item: Any, arrays: Arrays) -> None:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, values in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, values, allow_pickle=False)
        # Another command that publishes to this folder clears the store, perhaps at this moment.
        with explain_full_disk(self._out), suppress(FileNotFoundError):
            write_atomically(self._path(item), buffer.getvalue())

    def _path(self, item: Any) -> Path:
        return self._folder / f"{fingerprint(item)}.npz"


def _open_store(job: Job, items: Sequence[Any], out: Path | None) -> tuple[Store | None, set[int]]:
    """The store, and the items that it holds."""
    if out is None:
        return None, set()
    check_output_folder(Path(out))
    try:
        store = Store(Path(out), job)
        return store, {index for index, item in enumerate(items) if store.has(item)}
    except (TypeError, ValueError, RecursionError, pickle.PicklingError) as error:
        warn(warning("cannot_resume", f"this study cannot resume if it is interrupted ({error})"), None)
        return None, set()

"""Run a study's independent tasks, here or on a cluster, with the same results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Arrays = Mapping[str, NDArray[Any]]
Progress = Callable[[str, int, int], None]  # label, done, total


@dataclass(frozen=True)
class Compute:
    """Where tasks run. No field changes a result."""

    jobs: int | None = None  # local processes; None is every core
    scheduler: str | None = None  # address of a Dask scheduler
    store: Path | None = None  # the study's output folder, where finished tasks are kept so that it can resume
    progress: Progress | None = None


def run_tasks(
    task: Callable[[Shared, Item], Arrays], shared: Shared, items: Sequence[Item], compute: Compute, label: str
) -> Iterator[Arrays]:
    """Yield `task(shared, item)` for each item, in order. `task` is a module-level function that reads no files."""
    for done, item in enumerate(items, start=1):
        yield task(shared, item)
        if compute.progress:
            compute.progress(label, done, len(items))

"""Finished tasks, kept in the output folder until the study's results are published."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from deckflux.execution.fingerprint import code_fingerprint, fingerprint
from deckflux.execution.job import Arrays, Job
from deckflux.io.output import STORE, explain_full_disk, write_atomically


class Store:
    """One `.npz` file a task, named by everything that its result depends on. Nothing in it is ever unpickled."""

    def __init__(self, out: Path, job: Job) -> None:
        self._out = out
        self._folder = out / STORE / fingerprint((code_fingerprint(), job.task, job.shared))

    def has(self, item: Any) -> bool:
        return self._path(item).exists()

    def load(self, item: Any) -> Arrays | None:
        """None if the file is gone or fails its checksum, as it may after a power cut."""
        try:
            with zipfile.ZipFile(self._path(item)) as archive:
                members = {name.removesuffix(".npy"): archive.read(name) for name in archive.namelist()}
            return {name: np.load(io.BytesIO(content), allow_pickle=False) for name, content in members.items()}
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

"""New results replace a folder's earlier ones, so a study must not read those and write there too."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from deckflux.analysis.errors import InputError
from deckflux.analysis.output import _MANIFEST, _read_manifest


def refuse_replacing(out: str | PathLike[str], *inputs: object) -> None:
    """Refuse an `out` whose earlier results are among the inputs: paths, lists of them, or objects in memory."""
    folder = Path(out).resolve()
    earlier = [folder / name for name in _read_manifest(folder / _MANIFEST)]
    replaced = {*earlier, *(path.parent for path in earlier)} - {folder}
    for path in _paths_in(inputs):
        if path.expanduser().resolve() in replaced:
            raise InputError(f"the new results in {out} would replace this input; choose another --out", path)


def _paths_in(given: object) -> Iterator[Path]:
    if isinstance(given, str | PathLike):
        yield Path(given)
    elif isinstance(given, list | tuple):
        for each in given:
            yield from _paths_in(each)

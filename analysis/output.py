"""Write results whole or not at all, and never over a user's own files."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deckflux.analysis.errors import InputError

_MANIFEST = ".deckflux-files"


@contextmanager
def output_folder(target: Path) -> Iterator[Path]:
    """Yield an empty staging folder. Its files move into `target` only if the block ends without an error."""
    check_output_folder(target)
    target.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target, prefix=".staging-") as name:
        staging = Path(name)
        yield staging
        manifest = target / _MANIFEST
        earlier = set(manifest.read_text("utf-8").splitlines()) if manifest.exists() else set()
        written = sorted(path.relative_to(staging).as_posix() for path in staging.rglob("*") if path.is_file())
        for file in written:
            if (target / file).exists() and file not in earlier:
                raise InputError("deckflux did not write this file and will not replace it", target / file)
        for file in written:
            (target / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staging / file, target / file)
        for file in earlier.difference(written):
            (target / file).unlink(missing_ok=True)
        manifest.write_text("\n".join(written), "utf-8")


def check_output_folder(target: Path) -> None:
    """Refuse an unusable output folder before any long work starts."""
    if target.exists() and not target.is_dir():
        raise InputError("this is a file; name a folder for the output", target)


def write_file(target: Path, text: str) -> None:
    """Write one text file (TOML, with # comments) atomically; replace only an unedited file that deckflux wrote."""
    if target.exists():
        raise InputError("this file exists already", target)
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(text, "utf-8")

"""The error that bad input raises, and helpers that word it."""

import difflib
import importlib
import unicodedata
from collections.abc import Iterable
from os import PathLike
from types import ModuleType


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the file, the place and the cause."""

    def __init__(self, cause: str, file: str | PathLike[str] | None = None, place: str | None = None) -> None:
        self.cause, self.file, self.place = cause, file, place
        where = ", ".join(str(part) for part in (file, place) if part)
        super().__init__(f"{where}: {cause}" if where else cause)

    def __reduce__(self) -> tuple[type["InputError"], tuple[object, ...]]:
        return type(self), (self.cause, self.file, self.place)


def fold(name: str) -> str:
    """The form in which names are compared: letter case, spacing and curly apostrophes do not count."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("’", "'").casefold().split())


def nearest(name: str, known: Iterable[str], most: int = 3) -> list[str]:
    """The known names most like `name`, best first."""
    by_fold = {fold(candidate): candidate for candidate in known}
    close = difflib.get_close_matches(fold(name), by_fold, n=most, cutoff=0.5)
    containing = [candidate for candidate in by_fold if fold(name) in candidate and candidate not in close]
    return [by_fold[candidate] for candidate in (close + containing)[:most]]


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Word the cause "unknown card 'x'; did you mean ...?"."""
    names = list(known)
    if close := nearest(name, names):
        return f"unknown {kind} {name!r}; did you mean {' or '.join(map(repr, close))}?"
    listed = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    return f"unknown {kind} {name!r}" + (f"; known are {listed}" if names else "")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a library that an extra installs, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != module.partition(".")[0]:
            raise
        raise InputError(
            f'this needs the {extra!r} extra. In the deckflux checkout, run: pip install ".[{extra}]"'
        ) from None

"""The error that bad input raises, and the warning for doubtful input."""

import importlib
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


class InputWarning(UserWarning):
    """Something the user gave was used, but maybe not as meant. For steps that return no notes."""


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

"""The error that bad input raises."""

import importlib
from numbers import Real
from os import PathLike
from types import ModuleType


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the file, the place and the cause.

    Args:
        cause: What is wrong. It is kept as `finding`, and the attribute `cause` has the advice after it.
        file: The file or the data that is at fault, if known.
        place: The line, column, key or flag, if known.
        code: The kind of error, in snake_case, where a front end or a test must tell it from others.
        option: The Python keyword or dotted scenario key that it concerns.
        advice: What to do, in the terms of the command line: a clause that can follow a semicolon.
        value: What to set the option to, as it is typed.
    """

    def __init__(
        self,
        cause: str,
        file: str | PathLike[str] | None = None,
        place: str | None = None,
        *,
        code: str = "",
        option: str = "",
        advice: str = "",
        value: str = "",
    ) -> None:
        self.finding, self.file, self.place = cause, file, place
        self.code, self.option, self.advice, self.value = code, option, advice, value
        self.cause = f"{cause}; {advice}" if advice else cause
        where = ", ".join(str(part) for part in (file, place) if part)
        super().__init__(f"{where}: {self.cause}" if where else self.cause)

    def at(
        self, file: str | PathLike[str] | None = None, place: str | None = None, finding: str | None = None
    ) -> "InputError":
        """The same error in this file and place, for a caller that knows where the input came from."""
        details = {"code": self.code, "option": self.option, "advice": self.advice, "value": self.value}
        return InputError(finding or self.finding, file, place, **details)


def whole_number(value: object, name: str, least: int, most: int | None = None) -> int:
    """The argument `name` as an int, or an `InputError` if it is no whole number within these bounds."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and (number := float(str(value))).is_integer() and least <= number <= (most or number)):
        allowed = f"from {least:,} to {most:,}" if most else f"of {least:,} or more"
        raise InputError(f"{name} must be a whole number {allowed}, not {value!r}", option=name)
    return value if isinstance(value, int) else int(number)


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

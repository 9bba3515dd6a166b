"""What a step tells the user besides its result."""

import warnings
from collections.abc import Iterable
from typing import Literal, Self

from deckflux.core.errors import InputWarning

Level = Literal["info", "warning"]

_WARNING_MARK = "Warning: "


class Note(str):
    """A sentence with a level. As a string it reads as it is printed and stored: a warning begins "Warning: ".

    >>> note = Note("Two rows were left out.", "warning")
    >>> note, note.level, note.text
    ('Warning: Two rows were left out.', 'warning', 'Two rows were left out.')
    """

    text: str
    level: Level

    def __new__(cls, text: str, level: Level = "info") -> Self:
        note = super().__new__(cls, _WARNING_MARK + text if level == "warning" else text)
        note.text, note.level = text, level
        return note

    def __reduce__(self) -> tuple[type[Self], tuple[str, Level]]:
        return type(self), (self.text, self.level)

    @classmethod
    def parse(cls, stored: str) -> Self:
        """The note that prints as `stored`."""
        return cls(stored.removeprefix(_WARNING_MARK), "warning" if stored.startswith(_WARNING_MARK) else "info")


def warn(text: str, notes: list[Note] | None) -> None:
    """Add a warning to `notes` or, without them, raise it as an `InputWarning`."""
    if notes is None:
        warnings.warn(text, InputWarning, stacklevel=3)
    else:
        notes.append(Note(text, "warning"))


def texts_at(level: Level, notes: Iterable[Note]) -> list[str]:
    """The sentences of the notes of one level, in order."""
    return [note.text for note in notes if note.level == level]

"""What a step tells the user besides its result."""

import warnings
from collections.abc import Iterable
from typing import Literal, Self

Level = Literal["info", "warning"]

_WARNING_MARK = "Warning: "


class Note(str):
    """A message that each front end can word in its own terms. Make one with `info` or `warning`.

    As a string it reads as the terminal prints it, so a warning begins "Warning: ".

    Attributes:
        code: The kind of note, in snake_case. Programs and tests go by this, never by the words. It is empty only
            for text from outside, such as a note that a user wrote into a series' folder.
        level: "info" or "warning".
        finding: What is the case. It names no flag, scenario key or command.
        advice: What to do about it, in the terms of the command line; may be empty.
        option: What the advice concerns: a Python keyword, a dotted scenario key or a command; may be empty.
        value: What to set that option to, as it is typed; may be empty.

    >>> note = warning("short_rows", "Two rows were left out.", option="keep", advice="Give --keep to read them.")
    >>> note, note.code, note.finding
    ('Warning: Two rows were left out. Give --keep to read them.', 'short_rows', 'Two rows were left out.')
    """

    code: str
    level: Level
    finding: str
    advice: str
    option: str
    value: str

    def __new__(
        cls, finding: str, level: Level = "info", code: str = "", option: str = "", advice: str = "", value: str = ""
    ) -> Self:
        text = " ".join(filter(None, [finding, advice]))
        note = super().__new__(cls, _WARNING_MARK + text if level == "warning" else text)
        note.finding, note.level, note.code = finding, level, code
        note.option, note.advice, note.value = option, advice, value
        return note

    def with_finding(self, finding: str) -> Self:
        return type(self)(finding, self.level, self.code, self.option, self.advice, self.value)

    @property
    def text(self) -> str:
        """The finding and the advice, without the mark of a warning."""
        return " ".join(filter(None, [self.finding, self.advice]))

    @classmethod
    def parse(cls, stored: str) -> Self:
        """The note, without a code, that prints as `stored`."""
        return cls(stored.removeprefix(_WARNING_MARK), "warning" if stored.startswith(_WARNING_MARK) else "info")


class InputWarning(UserWarning):
    """Something the user gave was used, but maybe not as meant. It carries the note of a step that returns none."""

    def __init__(self, note: Note) -> None:
        super().__init__(note)
        self.note = note

    def __str__(self) -> str:
        return self.note.text


def info(code: str, finding: str, *, option: str = "", advice: str = "", value: str = "") -> Note:
    """Something that is good to know. The arguments are the attributes of a `Note`."""
    return Note(finding, "info", code, option, advice, value)


def warning(code: str, finding: str, *, option: str = "", advice: str = "", value: str = "") -> Note:
    """Something to know before acting on a result. The arguments are the attributes of a `Note`."""
    return Note(finding, "warning", code, option, advice, value)


def warn(note: Note, notes: list[Note] | None) -> None:
    """Add a warning to `notes` or, without them, raise it as an `InputWarning`."""
    if notes is None:
        warnings.warn(InputWarning(note), stacklevel=3)
    else:
        notes.append(note)


def merged_warnings(notes: Iterable[Note]) -> list[Note]:
    """The warnings, with those of one kind as one that gives their advice once.

    >>> merged_warnings([warning("gap", f"{name} is empty.", advice="Fill it in.") for name in "AB"])
    ['Warning: A is empty. B is empty. Fill it in.']
    """
    kinds: dict[tuple[str, str], list[Note]] = {}
    for note in dict.fromkeys(note for note in notes if note.level == "warning"):
        kinds.setdefault((note.code or note, note.advice), []).append(note)
    return [alike[0].with_finding(" ".join(note.finding for note in alike)) for alike in kinds.values()]


def texts_at(level: Level, notes: Iterable[Note]) -> list[str]:
    return [note.text for note in notes if note.level == level]

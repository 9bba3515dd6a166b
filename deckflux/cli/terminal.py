"""What commands print. Results go to stdout; progress, warnings and errors to stderr. Text is never markup."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from deckflux.reports.numbers import format_table

if TYPE_CHECKING:
    import pandas as pd

    from deckflux.studies.result import Result

Shown = TypeVar("Shown", bound="Result")


def say(text: str, style: str = "") -> None:
    Console().print(Text(text, style), soft_wrap=True)


def tell(text: str, style: str = "") -> None:
    """A remark beside the result, on stderr."""
    Console(stderr=True).print(Text(text, style), soft_wrap=True)


def warn(text: str) -> None:
    tell(f"Warning: {text}", "yellow")


def fail(text: str) -> None:
    tell(f"Error: {text}", "red")


def print_json(document: Mapping[str, Any]) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def print_table(table: "pd.DataFrame", formats: Mapping[str, Callable[[float], str]] | None = None) -> None:
    header, rows, numeric = format_table(table, formats)
    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for title, right in zip(header, numeric, strict=True):
        shown.add_column(Text(title), justify="right" if right else "left", overflow="fold")
    for row in rows:
        shown.add_row(*map(Text, row))
    console = Console()
    if not console.is_terminal:
        console.width = 200  # a pipe has no width to fit
    console.print(shown)


def print_part(
    part: "pd.DataFrame", formats: Mapping[str, Callable[[float], str]], total: int, noun: str, end: str = "first"
) -> None:
    """The rows at one `end` of a table of `total` rows, with a word if that leaves any out."""
    print_table(part, formats)
    if len(part) < total:
        say(f"The {end} {len(part)} of {total:,} {noun}.", "dim")


def say_reading(result: "Result") -> None:
    """How the study read any raw tables, in the words of `import`."""
    from deckflux.io.load import reading_notes

    for note in reading_notes(result.notes):
        say(f"- {note}", "dim")


def present(
    result: Shown, print_details: Callable[[Shown], None], out: Path | None, as_json: bool, flag: str = "--out"
) -> None:
    """End a command: what changes the answer, the answer and its details or the JSON, other warnings, the report."""
    for note in result.warnings_above:
        warn(note.text)
    if as_json:
        print_json(result.to_json())
    else:
        if result.verdict_word:
            say(f"[{result.verdict_word}]", "bold reverse")
        say(result.answer, "bold")
        print_details(result)
    for note in result.warnings_below:
        warn(note.text)
    if out is not None:
        tell(f"Report: {out / 'report.html'}")
    elif not as_json:
        tell(f"Add {flag} DIR for the report, with figures and all tables.")


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int], None]]:
    """Yield a `progress(label, done, total)` callback that draws one bar a label, on a terminal only."""
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
        tasks: dict[str, TaskID] = {}

        def update(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(label)
            bars.update(tasks[label], completed=done, total=total)

        yield update

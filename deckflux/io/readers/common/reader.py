"""What a reader is. It recognises one format of source, and reads it into parts of known kinds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar

from deckflux.core.errors import InputError
from deckflux.core.notes import Note
from deckflux.io.observations import Observations
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.filters import RowFilter
from deckflux.io.sources import Source
from deckflux.io.tables import Table

Item = TypeVar("Item")
Taken = TypeVar("Taken", bound=Source)


@dataclass(frozen=True, eq=False)
class Kind(Generic[Item]):
    """A kind of thing that sources hold. A series needs "data"; "support" serves data; "skipped" is only mentioned."""

    name: str
    use: Literal["data", "support", "skipped"] = "data"
    # These three go into the error for a user who gave nothing else; the last two are those of `InputError`.
    remark: str = ""
    option: str = ""
    advice: str = ""


# Tables with the roles that `signs.py` lists. A reader that gives these need not observe them itself.
SHARES = Kind[Table]("share list")
ENTRIES = Kind[Table]("table of entries")
MATCHES = Kind[Table]("log of matches")  # with the role "id", a game that several logs hold counts once
MATCHUPS = Kind[Table]("matchup table")
LISTS = Kind[Table]("table of lists", "support")  # serves the role "list" of entries
PAIRINGS = Kind[Table]("log of matches between entries", "support")  # serves their role "entry"
EVENTS = Kind[Table]("calendar of events", "support", "give data with it")
TOURNAMENTS = Kind[Table]("table of tournaments", "support", "give their matches with it")

DOCUMENT = Kind[None]("document", "skipped", "it holds no table of data")
DECK_LIST = Kind[None]("deck list", "skipped", option="meta.decks", advice="name it in a scenario, as [meta] decks")
CARD_FILE = Kind[None](
    "card file", "skipped", option="meta.card_file", advice="name it in a scenario, as [meta] card_file"
)
AMBIGUOUS = Kind[InputError]("table that could be read in two ways")  # always an error, even in a folder
NOT_UNDERSTOOD = Kind[InputError]("file that is not understood", "support")


@dataclass(frozen=True)
class Spread:
    """A wide sheet, in which the headers of many `columns` are the values of one `role`."""

    table: Table
    role: str
    columns: Sequence[int]  # positions


@dataclass(frozen=True)
class Part(Generic[Item]):
    """One thing that a source holds."""

    kind: Kind[Item]
    item: Item
    file: str  # what messages call the source
    origin: str = ""  # whom to credit for data in this format
    spread: Spread | None = None  # the sheet as it was laid out, if the item was reshaped from one
    notes: tuple[Note, ...] = ()  # on how it was read


@dataclass
class Reading:
    """The parts of all the inputs, in the order of their files."""

    options: Preparation
    parts: list[Part[Any]]
    is_stored: bool = False  # deckflux wrote the tables: every row is data, and no number is rounded
    notes: list[Note] = field(default_factory=list)  # on the inputs as a whole

    def of(self, kind: Kind[Item]) -> list[Item]:
        return [part.item for part in self.parts if part.kind is kind]

    @cached_property
    def row_filter(self) -> RowFilter:
        """The options' conditions on rows."""
        return RowFilter(self.options, self.of(TOURNAMENTS))


Found = Sequence[Part[Any] | Source] | None


@dataclass(frozen=True)
class Reader(Generic[Taken]):
    """One format of source.

    `read(source, options)` is offered each source of the type `takes` that no earlier reader took. It returns None
    if the format is not its own, and else the parts that the source holds. Sources among them, such as the sheets of
    a workbook, are offered to the readers in turn.

    `join(parts, options, notes)` is called once, after all files are read, and returns the parts to be observed.
    It is for parts whose meaning depends on what else was found.

    `observe(reading, needs_shares)` is called once after that, and turns the parts of the reader's own
    kind into observations; None if there are none. Readers observe by rising `precedence`, and `needs_shares` says
    that none has given shares yet.
    """

    takes: type[Taken]
    read: Callable[[Taken, Preparation], Found] = lambda source, options: None
    observe: Callable[[Reading, bool], Observations | None] | None = None
    precedence: int = 100
    join: Callable[[list[Part[Any]], Preparation, list[Note]], list[Part[Any]]] | None = None


def not_understood(error: InputError) -> Part[InputError]:
    """A source that no reader can read: an error if the user named it and it holds nothing else, else a warning."""
    return Part(NOT_UNDERSTOOD, error, str(error.file))


def column_needed(cause: str, example: str, file: str, place: str | None = None) -> InputError:
    """The error for a table that could be read if the user named its columns, as in the `example` "winner=HEADER"."""
    advice = f"name {'them' if ',' in example else 'it'} as in --columns {example}"
    return InputError(cause, file, place, code="column_needed", option="columns", value=example, advice=advice)

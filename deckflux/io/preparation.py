"""The options that turn files into a series: the flags of `import`, and the keys of a scenario's `[meta]`."""

import datetime
import re
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from deckflux.core.errors import InputError
from deckflux.core.notes import Note, info
from deckflux.core.table import validated
from deckflux.core.words import listed
from deckflux.io.dates import DateOrder
from deckflux.io.text import CodePage


def _days(value: object) -> object:
    if not isinstance(value, str):
        return value
    found = re.fullmatch(r"(\d+)\s*(d|days?|w|weeks?)?", value.strip().casefold())
    if not found:
        raise ValueError(f"should be whole days or weeks, as in 7d or 2w, not {value!r}")
    return int(found[1]) * (7 if (found[2] or "").startswith("w") else 1)


def _text(value: object) -> object:
    if isinstance(value, datetime.date):
        return value.isoformat()
    return str(value) if isinstance(value, int | float | PathLike) else value


def _fraction(value: object) -> object:
    if isinstance(value, str) and value.strip().endswith("%"):
        with suppress(ValueError):
            return float(value.strip()[:-1]) / 100
    return value


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(f"should be the name of an encoding, as in cp1251 or shift_jis, not {name!r}") from None
    return name


def _several(value: object) -> object:
    return (value,) if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_text)]
Fraction = Annotated[float, BeforeValidator(_fraction), Field(ge=0, le=1)]
Conditions = Annotated[tuple[str, ...], BeforeValidator(_several)]


class Preparation(BaseModel):
    """How to read and prepare data. What is left as None is told from the content and stated in the notes."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    name: Text | None = None
    """What reports call the series."""
    origin: str | None = None
    """Whom to credit for the data."""
    events: Text | None = None
    """A calendar of changes to the game, in place of one found among the files."""

    period_length: Annotated[int, BeforeValidator(_days), Field(ge=1, le=3660)] | None = None
    """Days in a period, as in 7, "7d" or "2w"."""
    start: Text | None = None
    """The first period's first day; earlier rows are dropped."""
    end: Text | None = None
    """The last day to read."""
    keep_partial: bool = False
    """Keep a first or last period that a log covers only in part."""

    format: str | None = None
    """The format to keep from tournaments' JSON files, as in "Pauper"."""
    mode: str | None = None
    """The game mode to keep from a log, or "all"."""
    ranks: Text | None = None
    """The ladder ranks to keep from a log, as in "1-5" or "legend-15"."""
    only: Conditions = ()
    """Keep only rows that meet every condition, as in "region=Europe" or "players>=32"."""
    exclude: Conditions = ()
    """Drop rows that meet any condition."""
    exclude_from_shares: Conditions = ()
    """Leave rows that meet any condition out of the shares alone."""
    keep_top_cuts: bool | None = None
    """Count tournaments that list only their best players towards the shares, beside whole fields too."""

    shares_from: Literal["opponents", "players", "both", "matchups"] | None = None
    """Whose decks in a log make the shares; or "matchups", for each deck's games in a matchup table."""
    perspectives: Literal["average", "pool", "same"] | None = None
    """How A-vs-B and B-vs-A combine: averaged, pooled by games, or as the same games seen twice."""
    min_games: int = Field(0, ge=0)
    """Keep only decks that met every other kept deck this often in the period. The paper uses 20."""
    prior_games: float | None = Field(None, ge=0)
    """Games at 50% added to each counted matchup; 0 is raw."""
    filler: Fraction | Literal["none"] | None = None
    """A stated win rate that stands for "not observed", as in 0.5, or "none"."""

    aliases: dict[str, str] | Text | None = None
    """Other names, each with the name to use, or a table of them. Decks given one name merge."""
    card_aliases: dict[str, str] | Text | None = None
    """Other names of the lists' cards, each with the name to use; or a table of them, or a card file."""
    families: dict[str, str] | Text | None = None
    """Classes for Char: a column, "first-word", "last-word", "first-part", "none", or a table of decks."""
    min_share: Fraction | None = None
    """Pool decks into "Other" that have not reached this share."""
    tail: Literal["so-far", "ever"] = "so-far"
    """Name a deck from the period in which it reaches `min_share`, or throughout if it ever does."""
    unclassified: Literal["keep", "drop", "spread", "class"] = "keep"
    """Unclassified decks stay as "Unknown", are dropped, are spread over their class, or are a deck per class."""

    columns: dict[str, str] = Field(default_factory=dict)
    """Headers by role, as in {archetype = "Mazo"}; they go before those that are recognised. "none" is no column."""
    date_order: DateOrder | None = None
    """How to read 01/02/2024."""
    matrix: Literal["rates", "wins"] | None = None
    """What the numbers in a square table are."""
    sheet: Text | None = None
    """The one sheet of a workbook to read."""
    encoding: Annotated[Text, AfterValidator(_text_encoding)] | None = None
    """The encoding of the files that are not Unicode, as in "cp1251" or "shift_jis"."""

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Preparation":
        """Validate options, or raise `InputError`. None means the default."""
        try:
            return validated(cls, {key: value for key, value in options.items() if value is not None})
        except InputError as error:
            option = (error.place or "").partition(".")[0]
            raise InputError(error.finding, place=error.place, code="bad_option", option=option) from None

    @property
    def code_page(self) -> CodePage:
        return CodePage(self.encoding, option="encoding")

    @property
    def files(self) -> dict[str, str]:
        """The options that may name a file, by key."""
        keys = "events", "aliases", "card_aliases", "families"
        return {key: value for key in keys if isinstance(value := getattr(self, key), str)}

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults, as plain TOML values."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def recorded(self) -> dict[str, Any]:
        """`given`, with files by their names: their folders mean nothing on another machine."""
        return self.given() | {key: Path(file).name for key, file in self.files.items()}

    def relative_to(self, folder: Path) -> "Preparation":
        """The same options, with the files that they name looked for in `folder`."""
        paths = {key: folder / file for key, file in self.files.items()}
        found = {key: str(path) for key, path in paths.items() if key != "families" or path.is_file()}
        return self.model_copy(update=found)


def choice_note(code: str, finding: str, *options: str) -> Note:
    """A note on something that these options can change. The first is the one that it concerns most.

    >>> choice_note("period_length", "Periods are 7 days long.", "period_length", "start")
    'Periods are 7 days long. See --period-length and --start.'
    """
    flags = listed(f"--{option.replace('_', '-')}" for option in options)
    return info(code, finding, option=options[0], advice=f"See {flags}.")

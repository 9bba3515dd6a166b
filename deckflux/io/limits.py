"""How much input deckflux accepts. Each limit is far above real use and is checked before the work that it guards."""

from os import PathLike

from deckflux.core.errors import InputError

MAX_FILE_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_CELLS = 200_000_000
MAX_ARCHETYPES = 5_000
MAX_PERIODS = 10_000
MAX_LISTED_ENTRIES = 5_000_000
MAX_CARD_NAMES = 100_000


def check_file_size(size: int, file: str | PathLike[str]) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_FILE_BYTES / 1e6:,.0f} MB; split it", file)


def check_unpacked_size(size: int, file: str | PathLike[str]) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e6:,.0f} MB; split it", file)


def check_cells(rows: int, columns: int, file: str | PathLike[str]) -> None:
    if columns > 2 * MAX_ARCHETYPES:
        raise InputError(f"{columns:,} columns are more than the limit of {2 * MAX_ARCHETYPES:,}", file)
    if rows * columns > MAX_CELLS:
        raise InputError(f"{rows:,} rows of {columns:,} columns are more than the limit of {MAX_CELLS:,} cells", file)


def check_archetypes(count: int, file: str | PathLike[str]) -> None:
    _check(count, MAX_ARCHETYPES, "archetypes", "is the right column read as the archetype?", file)


def check_listed_entries(count: int, file: str | PathLike[str]) -> None:
    hint, advice = "import fewer at a time", "--only chooses rows"
    _check(count, MAX_LISTED_ENTRIES, "entries with lists", hint, file, option="only", advice=advice)


def check_card_names(count: int, file: str | PathLike[str]) -> None:
    _check(count, MAX_CARD_NAMES, "different cards", "is the right column read as the card?", file)


def check_periods(count: int, file: str | PathLike[str]) -> None:
    advice = "a longer --period-length makes fewer"
    _check(count, MAX_PERIODS, "periods", "look for a mistyped date", file, option="period_length", advice=advice)


def _check(count: int, most: int, things: str, hint: str, file: str | PathLike[str], **details: str) -> None:
    if count > most:
        raise InputError(f"{count:,} {things} are more than the limit of {most:,}; {hint}", file, **details)

"""Files that only carry data. What they hold is offered to the other readers."""

from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.reader import Found, Reader, not_understood
from deckflux.io.sources import File, Json


def _read_workbook(file: File, options: Preparation) -> Found:
    if not file.content.is_workbook:
        return None
    if options.sheet is None:
        return _read_grids(file, options)
    grids = file.grids()
    chosen = [grid for grid in grids if fold(grid.sheet or "") == fold(options.sheet)]
    if not chosen:
        raise InputError(unknown("sheet", options.sheet, [grid.sheet or "" for grid in grids]), file.name)
    return chosen


def _read_parquet(file: File, options: Preparation) -> Found:
    return _read_grids(file, options) if file.content.is_parquet else None


def _read_json(file: File, options: Preparation) -> Found:
    return [Json(file.name, file.json())] if file.is_json else None


def _read_grids(file: File, options: Preparation) -> Found:
    return file.grids() or [not_understood(InputError("the file is empty", file.name))]


WORKBOOK = Reader(File, _read_workbook)
PARQUET = Reader(File, _read_parquet)
JSON = Reader(File, _read_json)
DELIMITED_TEXT = Reader(File, _read_grids)

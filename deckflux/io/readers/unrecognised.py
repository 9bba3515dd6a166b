"""The last readers, which take what no other recognised and say what it lacks."""

from deckflux.core.errors import InputError
from deckflux.io import values
from deckflux.io.grids import Grid
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.reader import DOCUMENT, Found, Part, Reader, not_understood
from deckflux.io.readers.common.shapes import PAIR, has_pairs
from deckflux.io.readers.matrix import lost_row_names
from deckflux.io.sources import Json
from deckflux.io.table_search import find_table, likeliest_header
from deckflux.io.tables import listed


def _read_any_json(json: Json, options: Preparation) -> Found:
    cause = (
        'this JSON is not an HSReplay snapshot (with "series") or name list, nor a Collect-o-Bot log, '
        'nor Firestone\'s deck statistics, nor a tournament (with "Tournament" and "Decks")'
    )
    return [not_understood(InputError(cause, json.name))]


def _read_pairs(grid: Grid, options: Preparation) -> Found:
    """Two decks in a row are no share list, whatever numbers stand beside them."""
    return None if find_table(grid, roles.PAIRS, [PAIR], options.columns) is None else _read_any_grid(grid, options)


def _read_any_grid(grid: Grid, options: Preparation) -> Found:
    if (lost := lost_row_names(grid, _known_headers(grid))) is not None:
        return [not_understood(lost)]
    if len(grid.cells) > 1 and not _has_numbers(grid) and not _known_headers(grid) and not has_pairs(grid, options):
        return [Part(DOCUMENT, None, grid.name)]
    return [not_understood(_strange_table(grid, options))]


def _has_numbers(grid: Grid) -> bool:
    return any(values.is_number(text) for row in grid.head.values() for text in row)


def _known_headers(grid: Grid) -> bool:
    return find_table(grid, roles.PAIRS, [["archetype"], ["opponent"], ["period"], ["winner"]]) is not None


def _strange_table(grid: Grid, options: Preparation) -> InputError:
    line, row = likeliest_header(grid, {**roles.PAIRS, **roles.DECKS})
    if has_pairs(grid, options):
        lacking, example = "results (winner; wins and losses; record; or win_rate)", "win_rate"
    elif find_table(grid, roles.PAIRS, [["archetype"]]) is not None:
        lacking, example = "a share, a count, a player or an opponent", "share"
    else:
        lacking, example = "the archetype", "archetype"
    cause = f"no column is recognised as {lacking} among {listed(row)}; name it as in --columns {example}=HEADER"
    return InputError(cause, grid.name, grid.place(line))


ANY_JSON = Reader(Json, _read_any_json)
PAIRS_WITHOUT_RESULTS = Reader(Grid, _read_pairs)
ANY_GRID = Reader(Grid, _read_any_grid)

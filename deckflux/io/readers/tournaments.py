"""A row for each tournament, whose columns serve conditions on its matches and entries."""

from deckflux.core.errors import InputError
from deckflux.io.grids import Grid
from deckflux.io.headers import match_roles
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.readers.common.reader import TOURNAMENTS, Found, Part, Reader, not_understood
from deckflux.io.table_search import find_table


def read(grid: Grid, options: Preparation) -> Found:
    table = find_table(grid, roles.TOURNAMENTS, [["tournament"]], options.columns)
    if table is None:
        return None
    has_results = match_roles(table.headers, {"winner": roles.PAIRS["winner"]}, options.columns)
    if has_results and table.text("tournament")[~table.cells.duplicated()].duplicated().any():
        cause = "these look like matches, but no two columns name their sides; give them as in --columns "
        return [not_understood(InputError(f"{cause}player=HEADER,opposing_player=HEADER", grid.name))]
    return [Part(TOURNAMENTS, table, grid.name)]


READER = Reader(Grid, read)

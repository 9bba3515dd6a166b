"""The further tables of a series folder, which a user may have edited or saved again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from deckflux.core.names import fold
from deckflux.core.series import MetaSeries
from deckflux.io.grids import recode
from deckflux.io.preparation import Preparation
from deckflux.io.table_search import read_table
from deckflux.io.tables import Table


def read_stored(file: Path, roles: Sequence[str], options: Preparation) -> Table:
    table = read_table(file, dict.fromkeys(roles, ()), roles, code_page=options.code_page)
    return replace(table, date_order=options.date_order)


def stored_decks(table: Table, series: MetaSeries) -> pd.Series:
    """The column of archetypes, spelled as in the series' shares."""
    decks, spelling = table.names("archetype"), {fold(name): name for name in series.archetypes}
    return recode(decks, (spelling.get(fold(name), name) for name in decks.cat.categories)).astype(str)

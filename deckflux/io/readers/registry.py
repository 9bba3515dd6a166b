"""Every reader, in the order in which a source is offered to them. The first that recognises it reads it."""

from typing import Any

from deckflux.io.readers import (
    collectobot,
    containers,
    entries,
    entry_ids,
    events,
    firestone,
    hsreplay,
    list_table,
    matches,
    matchup_lists,
    matrix,
    pairings,
    seats,
    share_sheets,
    shares,
    side_by_side,
    skipped_files,
    stacked,
    tournaments,
    unrecognised,
)
from deckflux.io.readers.common.reader import Reader
from deckflux.io.readers.tournament_files import reader as tournament_files

READERS: list[Reader[Any]] = [
    # Files. One that is not text goes before the first reader that asks for text.
    containers.WORKBOOK,
    containers.PARQUET,
    collectobot.READER,
    skipped_files.MAGIC_CARDS,
    containers.JSON,
    skipped_files.DECK_TEXT,
    containers.DELIMITED_TEXT,
    # JSON documents.
    hsreplay.READER,
    firestone.READER,
    tournament_files.READER,
    skipped_files.CARD_FILE,
    unrecognised.ANY_JSON,
    # Grids. A more specific shape goes before one that its headers would also fit.
    side_by_side.READER,
    stacked.READER,
    matches.READER,
    pairings.READER,
    list_table.READER,
    matchup_lists.READER,
    events.READER,
    matrix.READER,
    skipped_files.DECK_TABLE,
    unrecognised.PAIRS_WITHOUT_RESULTS,
    seats.READER,
    entries.READER,
    shares.READER,
    entry_ids.READER,
    pairings.BY_PLAYER,
    tournaments.READER,
    share_sheets.READER,
    unrecognised.ANY_GRID,
]

"""Rows of a log in which one side had no opponent."""

from collections.abc import Callable

import numpy as np

from deckflux.core.arrays import Bools
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.core.series import is_unclassified
from deckflux.core.words import counted
from deckflux.io import values
from deckflux.io.observations import short_names
from deckflux.io.readers.common.outcomes import Outcome, is_bye
from deckflux.io.readers.common.winners import Outcomes
from deckflux.io.tables import Table

_YES = frozenset({"true", "yes", "y", "1", "x"})
_SUSPECT_WINS = 3


def byes_of(table: Table) -> Bools:
    """A row that is marked as a bye, has "bye" for a deck, or has neither a player nor a deck on one side."""
    byes = _marked(table, "bye", is_bye)
    if not byes.any():
        byes = _marked(table, "bye", lambda text: fold(text) in _YES)
    for deck, player in (("archetype", "player"), ("opponent", "opposing_player")):
        byes |= _marked(table, deck, is_bye)
        no_deck = _marked(table, deck, lambda text: values.is_blank(text) or is_unclassified(text))
        if player in table and no_deck.any():
            rows = table.rows(no_deck)
            absent = _marked(rows, player, is_bye)
            # Where players often go unnamed, a missing name says nothing.
            if no_deck.all() or (table.cells[table.roles[player]] != "").to_numpy()[~no_deck].mean() > 0.9:
                absent |= _marked(rows, player, values.is_blank)
            absent |= rows.text(player).isin(_stand_ins(table, no_deck, player)).to_numpy()
            byes[no_deck] |= absent
    return byes


def _stand_ins(table: Table, no_deck: Bools, player: str) -> list[str]:
    """The ids that programs give to nobody, unless someone has such an id."""
    others = [
        table.cells[table.roles[role]] for role in ("player", "opposing_player") if role in table and role != player
    ]
    others.append(table.cells[table.roles[player]][~no_deck])
    return [text for text in ("0", "-1") if not any((column == text).any() for column in others)]


def without_byes(table: Table, role: str) -> Table:
    """A table of entries or matchups without the rows whose deck is "bye"."""
    return table.without(_marked(table, role, is_bye), "of byes")


def unsure_bye_notes(table: Table, outcomes: Outcomes) -> list[Note]:
    """Without players, a bye looks like a win over a deck that nobody recorded."""
    if "opposing_player" in table:
        return []
    blank = outcomes[_marked(table, "opponent", values.is_blank) & (outcomes <= Outcome.WIN)]
    if len(blank) < _SUSPECT_WINS or (blank != Outcome.WIN).any():
        return []
    found = f"in {short_names([table.file])}, all {counted(len(blank), 'match')} without an opposing deck are wins"
    return [Note(f'{found}. They are counted; if they are byes, write "bye" for the deck.', "warning")]


def _marked(table: Table, role: str, test: Callable[[str], bool]) -> Bools:
    if role not in table:
        return np.zeros(len(table), bool)
    return np.array(table.parsed(role, lambda texts: np.array([*map(test, texts)], bool)), bool)

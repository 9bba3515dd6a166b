"""Rows of a log in which one side had no opponent."""

import numpy as np

from deckflux.core.arrays import Bools
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.core.series import is_unclassified
from deckflux.core.words import counted
from deckflux.io import values
from deckflux.io.readers.common.outcomes import YES, Outcome, is_bye
from deckflux.io.readers.common.winners import Outcomes
from deckflux.io.tables import Table

_SUSPECT_WINS = 3


def byes_of(table: Table) -> Bools:
    """A row that is marked as a bye, has "bye" for a deck, or has neither a player nor a deck on one side."""
    byes = table.marks("bye", is_bye)
    if not byes.any():
        byes = table.marks("bye", lambda text: fold(text) in YES)
    for deck, player in (("archetype", "player"), ("opponent", "opposing_player")):
        byes |= table.marks(deck, is_bye)
        no_deck = table.marks(deck, lambda text: values.is_blank(text) or is_unclassified(text))
        if player in table and no_deck.any():
            rows = table.rows(no_deck)
            absent = rows.marks(player, is_bye)
            # Where players often go unnamed, a missing name says nothing.
            if no_deck.all() or (table.cells[table.roles[player]] != "").to_numpy()[~no_deck].mean() > 0.9:
                absent |= rows.marks(player, values.is_blank)
            absent |= rows.text(player).isin(_stand_ins(table, no_deck, player)).to_numpy()
            byes[no_deck] |= absent
        if player in table:
            byes |= _with_stand_in_deck(table, deck, player)
    return byes


def _with_stand_in_deck(table: Table, deck: str, player: str) -> Bools:
    """A player called "bye" is a person only with a deck that someone else plays too, and that is no copy."""
    players = table.cells[table.roles[player]]
    names = [text for text in players.cat.categories.tolist() if not text.isdecimal() and "bye" in text.lower()]
    if not (names := [*filter(is_bye, names)]):
        return np.zeros(len(table), bool)
    is_called_bye = players.isin(names).to_numpy()
    decks, others = table.text(deck), table.text("opponent" if deck == "archetype" else "archetype")
    is_copy = (decks[is_called_bye].astype(object) == others[is_called_bye].astype(object)).all()
    is_played = decks.isin({*decks[~is_called_bye].unique(), *others.unique()}).to_numpy()
    return np.asarray(is_called_bye & (is_copy | ~is_played))


def _stand_ins(table: Table, no_deck: Bools, player: str) -> list[str]:
    """The ids that programs give to nobody, unless someone has such an id."""
    others = [
        table.cells[table.roles[role]] for role in ("player", "opposing_player") if role in table and role != player
    ]
    others.append(table.cells[table.roles[player]][~no_deck])
    return [text for text in ("0", "-1") if not any((column == text).any() for column in others)]


def without_byes(table: Table, role: str) -> Table:
    """A table of entries or matchups without the rows whose deck is "bye"."""
    return table.without(table.marks(role, is_bye), "of byes")


def unsure_bye_notes(table: Table, outcomes: Outcomes) -> list[Note]:
    """A bye under an unknown name, or without one, looks like a win over a deck that nobody recorded."""
    no_deck = table.marks("opponent", values.is_blank) & (outcomes <= Outcome.WIN)
    blank = outcomes[no_deck]
    if len(blank) < (2 if "opposing_player" in table else _SUSPECT_WINS) or (blank != Outcome.WIN).any():
        return []
    if table.rows(no_deck).text("opposing_player").nunique() > 1:
        return []
    found = f"all {counted(len(blank), 'match')} without an opposing deck are wins"
    return [table.warning(f'{found}. They are counted; if they are byes, write "bye" for the deck')]

"""Who won a row of a log, however the log spells it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.names import fold
from deckflux.io import values
from deckflux.io.headers import header_key
from deckflux.io.readers.common.columns import record_columns
from deckflux.io.tables import Table

# Side A's score by the words for a result.
_RESULTS = dict.fromkeys(("win", "won", "w", "victory", "true", "yes", "y"), 1.0)
_RESULTS |= dict.fromkeys(("loss", "lose", "lost", "l", "defeat", "false", "no", "n"), 0.0)
_DRAWS = dict.fromkeys(("draw", "tie", "tied", "d", "t", "id", "0.5", "0,5"), 0.5)
_UNPLAYED = dict.fromkeys(("", "-", "bye", "n/a", "unplayed", "double loss"), np.nan)
# A's score if this side wins, the side's letter and number, and the roles whose headers may name it.
_SIDES = ((1.0, "a", 1, ("player", "archetype")), (0.0, "b", 2, ("opposing_player", "opponent")))


def scores_of(table: Table) -> pd.Series:
    """Side A's score in each row: 1, 0.5 or 0; NaN if the match was not played."""
    if table.roles.get("losing_deck") == table.roles["opponent"]:
        return pd.Series(1.0, index=table.cells.index)
    if "winner" not in table and "score" in table:
        return pd.Series((np.sign(table.counts("score") - table.counts("opposing_score")) + 1) / 2)
    role = next(role for role in ("winner", "winning_deck", "wins") if role in table)
    texts = [text for text in table.text(role).cat.categories if fold(text) not in _UNPLAYED]
    if texts and all(map(values.is_record, texts)):
        played = table.rows(table.text(role).isin(texts).to_numpy())
        games = record_columns(played, role)
        return pd.Series((np.sign(games["wins"] - games["losses"]) + 1) / 2).reindex(table.cells.index)
    words = _result_words(table, texts)
    if any(fold(text) not in words for text in texts):
        return _scores_by_name(table, role, words)
    return table.parsed(role, lambda texts: np.array([words[fold(text)] for text in texts], float))


def _result_words(table: Table, texts: Sequence[str]) -> dict[str, float]:
    """1 and 2 name the winning side, and then 0 is a draw; without a 2, 1 and 0 say whether side A won."""
    numbers = {"1": 1.0, "2": 0.0, "0": 0.5} if {"2", "2.0"} & set(texts) else {"1": 1.0, "0": 0.0}
    words = _RESULTS | _DRAWS | _UNPLAYED | numbers | {f"{text}.0": score for text, score in numbers.items()}
    for score, letter, number, side in _SIDES:
        headers = [fold(table.header(role)) for role in side if role in table]
        words |= dict.fromkeys((letter, f"p{number}", f"player {number}", f"player{number}", *headers), score)
    return words


def _scores_by_name(table: Table, role: str, words: dict[str, float]) -> pd.Series:
    """The winner's cell may repeat the winning player or deck."""
    winners = table.text(role).map(fold).astype(object)
    for first, second in (("player", "opposing_player"), ("archetype", "opponent")):
        is_a, is_b = (winners == table.text(side).map(fold).astype(object) for side in (first, second))
        named = (is_a | is_b) & (winners != "")
        if named.any():
            break
    table.refuse(~named & ~winners.isin(list(words)), "{} is not a result: write a, b or draw, or win or loss", role)
    scores: Floats = np.where(named, 0.5 + (is_a.astype(float) - is_b.astype(float)) / 2, winners.map(words))
    return pd.Series(scores.astype(float), index=winners.index)


def is_from_one_side(table: Table) -> bool:
    """A tracker's log has its user's deck, the opponent's, and whether the user won."""
    names_both = "player" in table and "opposing_player" in table
    role = "winner" if "winner" in table else "wins"
    if role not in table or names_both or header_key(table.header("opponent")).endswith(("b", "2")):
        return False
    return all(fold(text) in _RESULTS | _DRAWS | _UNPLAYED for text in table.text(role).cat.categories)

"""How a match can end, and how one cell spells it."""

import re
from collections.abc import Mapping
from enum import IntEnum

import numpy as np
import numpy.typing as npt

from deckflux.core.names import fold
from deckflux.io import values
from deckflux.io.readers.common.roles import words_of


class Outcome(IntEnum):
    """From side A's view. Up to MIRROR a match was played, and up to UNPLAYED_DRAW both decks were there."""

    LOSS = 0
    DRAW = 1
    WIN = 2
    MIRROR = 3  # the winner is named by a deck that both sides played
    AGREED_DRAW = 4
    UNPLAYED_DRAW = 5
    BYE = 6
    DOUBLE_LOSS = 7
    FORFEIT = 8
    NO_RESULT = 9
    UNREADABLE = 10


def _words(text: str, outcome: Outcome) -> dict[str, Outcome]:
    return dict.fromkeys(text.split(", "), outcome)


_SPELT = _words("win, won, w, victory", Outcome.WIN) | _words("loss, lose, lost, l, defeat", Outcome.LOSS)
_SPELT |= _words("draw, drawn, tie, tied, d, t", Outcome.DRAW)
_SPELT |= _words("id, i.d., intentional draw, agreed draw, draw (id), draw by agreement, split", Outcome.AGREED_DRAW)
_SPELT |= _words("draw (intentional), draw (agreed), intentional tie, intentional, id (draw)", Outcome.AGREED_DRAW)
_SPELT |= _words("double loss, double-loss, double game loss, double match loss, dl, l-l", Outcome.DOUBLE_LOSS)
_SPELT |= _words("both lost, both lose, double defeat, double dq, l/l", Outcome.DOUBLE_LOSS)
_SPELT |= _words("forfeit, no show, no-show, noshow, walkover, w/o, double forfeit", Outcome.FORFEIT)
_SPELT |= _words("unplayed, not played, not reported, unreported, pending, cancelled, canceled", Outcome.NO_RESULT)
_SPELT |= _words("no contest, no result, neither, void, tbd", Outcome.NO_RESULT)
# The words that say how the match went for side A without naming a side.
OWN_RESULTS = _SPELT | _words("true, yes, y, ✓, ✔, ✅", Outcome.WIN) | _words("false, no, n, ✗, ✘, ❌", Outcome.LOSS)
OWN_RESULTS |= _words("ww, wlw, lww", Outcome.WIN) | _words("ll, lwl, wll", Outcome.LOSS)  # game by game
OWN_RESULTS |= _words(fold("0.5, 0,5, ½, ½-½, 1/2-1/2, 0.5-0.5"), Outcome.DRAW)

YES = frozenset({"true", "yes", "y", "1", "1.0", "x"})
TICKS = frozenset({"x", "1", "1.0", "✓", "✔"})
FLAGS = YES | {"false", "no", "n", "0", "0.0"}

_BESIDE_BYE = r"(?:[\W\d_]|(?<![a-z])(?:round|rd?|awarded|assigned|earned|random|player|match|win|won|by|a)(?![a-z]))*"
_BYE = re.compile(
    rf"{_BESIDE_BYE}(?:auto\W?)?bye{_BESIDE_BYE}"
    r"|\W*(?:no opp(?:onent)?|nobody|free win|unpaired|freilos|spielfrei|exempt|descansa|descanso|folga|不戦勝|轮空)\W*"
)
_SCORE = r"\(?(?P<score>\d+ ?[-:] ?\d+(?: ?[-:] ?\d+)?)\)?"
_WORD_AND_SCORE = re.compile(rf"(?P<word>\D+?)[ ,:]*{_SCORE}"), re.compile(rf"{_SCORE}[ ,:]*(?P<word>\D+)")
_SENTENCE = re.compile(rf"(?P<name>.+?) (?:won|wins?)(?: the match)?(?: {_SCORE})?")
_EXCUSES = (
    (re.compile(r".+ (?:awarded|assigned|received|had|has|got) a bye"), Outcome.BYE),
    (re.compile(r".+ forfeited(?: the match)?"), Outcome.FORFEIT),
)
_AGREED_DRAWS = 3  # an intentional draw is reported as 0-0-3


def is_bye(text: str) -> bool:
    """
    >>> is_bye("*** BYE ***"), is_bye("Round 2 (bye)"), is_bye("Bye Bye Burn")
    (True, True, False)
    """
    return not text.isdecimal() and _BYE.fullmatch(fold(text)) is not None  # a log may have a million ids


def is_spelt_result(text: str) -> bool:
    """Whether a text is a result in words, whatever column it stands in."""
    key = fold(text)
    is_sentence = winner_in(key) != key and not key.endswith((" win", " wins"))  # "Red Deck Wins" is a deck
    return is_sentence or (not values.is_record(key) and outcome_of(key, _SPELT) != Outcome.UNREADABLE)


def winner_in(key: str) -> str:
    """The name in "ana won 2-1-0"; any other folded text as it is."""
    found = _SENTENCE.fullmatch(key) if " w" in key else None
    return found["name"] if found else key


def outcome_of(key: str, words: Mapping[str, Outcome]) -> Outcome:
    """What a folded text says without the names in its row. Beside a score, a word goes first: "L 2-1" is a loss."""
    if (name := winner_in(key)) in words:
        return words[name]
    if values.is_blank(key):
        return Outcome.NO_RESULT
    if is_bye(key):
        return Outcome.BYE
    if values.is_record(key):
        return _of_score(key)
    for pattern in _WORD_AND_SCORE:
        if (found := pattern.fullmatch(key)) and (word := found["word"].strip("() ")) in words:
            is_draw = words[word] == Outcome.DRAW and _of_score(found["score"]) >= Outcome.AGREED_DRAW
            return _of_score(found["score"]) if is_draw else words[word]
    return next((outcome for pattern, outcome in _EXCUSES if pattern.fullmatch(key)), Outcome.UNREADABLE)


def _of_score(text: str) -> Outcome:
    wins, losses, draws = values.parse_records([text])[0]
    if wins != losses:
        return Outcome.WIN if wins > losses else Outcome.LOSS
    if wins == 0 and draws in (0, _AGREED_DRAWS):
        return Outcome.AGREED_DRAW if draws else Outcome.UNPLAYED_DRAW
    return Outcome.DRAW


Outcomes = npt.NDArray[np.int8]
_NOT_PLAYED = (Outcome.AGREED_DRAW, Outcome.BYE, Outcome.DOUBLE_LOSS, Outcome.FORFEIT)


def flagged_as(header: str) -> Outcome | None:
    """The outcome that a column of flags such as `is_draw` marks."""
    outcome = OWN_RESULTS.get(" ".join(word for word in words_of(header) if word not in ("is", "was")))
    return outcome if outcome in (Outcome.DRAW, *_NOT_PLAYED) else None


def noted_as(text: str) -> Outcome | None:
    """The outcome that a note such as "ID" beside a result gives."""
    outcome = None if re.match("[1-9]", text) else outcome_of(fold(text), OWN_RESULTS)  # which may be a date
    return outcome if outcome in _NOT_PLAYED else None

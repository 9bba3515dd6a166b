"""How well a column fits a role: one table of header words and kinds of value."""

import re
from collections.abc import Callable, Mapping
from functools import cache

import numpy as np

from deckflux.core.names import fold
from deckflux.core.period_labels import is_version
from deckflux.io import values
from deckflux.io.dates import is_patch_header, needs_year
from deckflux.io.readers.common.columns import id_of
from deckflux.io.readers.common.outcomes import YES, Outcome, flagged_as, is_bye, noted_as
from deckflux.io.readers.common.sample import MOST_GAMES_WON, STYLES, Column, rows_repeat

Roles = Mapping[str, Column]  # those that a reading has given so far
Test = Callable[[Column, Roles], object]
# The nouns and the sides that a header may have, a test of the values, and the score that the column then gets.
# The noun "?" is a header whose words say nothing, and "*" any header; the side "-" is none.
_Sign = tuple[str, str, Test, float]

_MATCH_POINTS = frozenset({"0", "0.5", "1", "2", "3"})
_STATUS_WORDS = frozenset({"status", "note", "notes", "comment", "comments", "remark", "remarks", "type", "reason"})
# From about 2010: a spreadsheet's serial day, a Unix time, or YYYYMMDD.
_RECENT_DATE = re.compile(r"4\d[ ,.]?\d{3}([.,]\d+)?|1[3-9]\d{8}(\d{3})?|20[1-3]\d[01]\d[0-3]\d")
_HINT = 0.0001  # enough for a role, but not to choose between two readings
_LONGEST_MATCH = 7  # games


def _any(column: Column, roles: Roles) -> bool:
    return bool(column.distinct)


def _usual(column: Column, roles: Roles) -> bool:
    """Under a usual header, cells that do not fit are refused by their rows, and not passed over."""
    is_filled = any(column.texts) if column.meaning.noun in ("deck", "opponent") else column.distinct  # "NA" is a name
    return column.meaning.is_usual and bool(is_filled or not column.texts)


def _names(column: Column, roles: Roles) -> bool:
    return column.holds_names


def _decks(column: Column, roles: Roles) -> bool:
    is_numbered = column.meaning.is_usual and not any(text.startswith(("http", "AAE")) for text in column.distinct)
    return column.holds_names or (is_numbered and _usual(column, roles))


def _own_names(column: Column, roles: Roles) -> bool:
    """Not only "Aggro" and "Control", which are broader than the decks beside them."""
    return _decks(column, roles) and not (column.keys and column.keys <= STYLES - {"burn", "mill"})


def _numbers(column: Column, roles: Roles) -> bool:
    return column.numbers is not None or _usual(column, roles)


def _amounts(column: Column, roles: Roles) -> bool:
    return column.holds_amounts or (_usual(column, roles) and not column.holds_own_results and not column.holds_names)


def _counts(column: Column, roles: Roles) -> bool:
    """Under "Players" may stand their names, and under "#" the rows' own numbers."""
    if column.meaning.words in (("#",), ("number",)) and len(column.keys) > 1:
        return column.holds_counts and column.texts[:2] != ["1", "2"]
    return _amounts(column, roles) or (_usual(column, roles) and column.meaning.words == ("count",))


def _percents(column: Column, roles: Roles) -> bool:
    return column.meaning.words != ("rate",) and _numbers(column, roles)


def _percents_of_counts(column: Column, roles: Roles) -> bool:
    counts = [each for each in column.peers if each.meaning.noun in ("count", "games")]
    return _percents(column, roles) and any(map(column.is_in_proportion_to, counts))


def _games_won(column: Column, roles: Roles) -> bool:
    return _amounts(column, roles) and column.largest <= MOST_GAMES_WON and not column.holds_records


def _race(column: Column, roles: Roles) -> bool:
    """Under headers that say nothing, two numbers are scores if the winner's is the same in nearly every row."""
    first = roles["score"].numbers if "score" in roles else None
    if first is None or column.numbers is None or not column.holds_amounts or len(first) < 4:
        return False
    ahead = np.maximum(first, column.numbers)[np.abs(first - column.numbers) > 0]
    if len(ahead) <= 0.6 * len(first):
        return False
    return bool(np.median(ahead) <= _LONGEST_MATCH and np.mean(ahead == np.median(ahead)) > 0.8)


def _says_who_won(column: Column, roles: Roles) -> bool:
    return column.holds_own_results or column.holds_flags or column.holds_match_scores


def _tells_winner(column: Column, roles: Roles) -> bool:
    return column.holds_results or (column.holds_names and column.picked != ()) or column.holds_match_scores


def _only_winner(column: Column, roles: Roles) -> bool:
    """A column whose header says little may name who began. It names the winner only if no other column does."""
    own, other = (roles[role].numbers if role in roles else None for role in ("score", "opposing_score"))
    if own is not None and other is not None and (own < other).any():
        return False
    for each in column.peers:
        if each is not column and each.meaning.noun in ("result", "wins", "record", "score"):
            scores = [re.findall(r"\d+", text) for text in each.distinct if values.is_record(text)]
            is_said = each.holds_own_results or each.holds_flags or each.meaning.side == "winner"
            if is_said or any(float(score[0]) < float(score[1]) for score in scores):
                return False
    return _tells_winner(column, roles) and not _statuses(column, roles)


def _picked_as(side: int) -> Test:
    """Whether a column holds the players of this side, as the winner's names show."""
    return lambda column, roles: any(
        roles[role].picked[side : side + 1] == (column,) for role in ("winner", "second_result") if role in roles
    )


def _result(column: Column, roles: Roles) -> bool:
    """A side's number alone may be its games won, and a column of remarks such as "close" gives way to scores."""
    if column.meaning.side == "a" and column.numbers is not None and not column.keys <= {"0", "0.5", "1", "3", "-1"}:
        return False
    if "score" in roles and column.meaning.side != "winner":
        return _says_who_won(column, roles) or _tells_winner(column, roles) or column.mostly(lambda text: len(text) < 3)
    return bool(column.distinct) or _usual(column, roles)


def _is_log(roles: Roles) -> bool:
    return "winner" in roles or "score" in roles or "player" in roles


def _is_one_row_a_deck(roles: Roles) -> bool:
    """In such a table, dates that differ are facts about the decks."""
    is_summed = roles.keys() & {"share", "count"} or (
        "opponent" in roles and roles.keys() & {"wins", "record", "win_rate"}
    )
    return bool(is_summed) and not rows_repeat(roles.get("archetype"), roles.get("opponent"))


def _periods(column: Column, roles: Roles) -> bool:
    """What is not a date under "day" or "patch" gives way to a column of dates, and "time" may be the hour."""
    if not _usual(column, roles):
        return False
    is_day_of_month = {"year", "month"} <= {word for each in column.peers for word in each.meaning.words}
    if column.meaning.words == ("day",) and is_day_of_month:
        return True
    return column.meaning.words not in (("day",), ("time",), ("patch",)) or column.dates is not None or not column.texts


def _dates(column: Column, roles: Roles) -> bool:
    if column.dates is None or column.distinct.total() < 0.9 * (len(column.texts) - 1):
        return False
    return not _is_one_row_a_deck(roles) or (column.meaning.noun == "period" and len(column.distinct) == 1)


def _serial_dates(column: Column, roles: Roles) -> bool:
    """In a log without a header. A cell among them that is no date is then refused by its row."""
    return "opponent" in roles and column.mostly(lambda text: _RECENT_DATE.fullmatch(id_of(text)))


def _numbered_periods(column: Column, roles: Roles) -> bool:
    """Such as 7 or "Week 7". A log's games of several seasons may be meant as one."""
    words, has_year = set(column.meaning.words), any(_years(each, roles) for each in column.peers)
    is_edition = words & {"season", "report", "snapshot", "month"} and len(column.distinct) > 1
    if has_year and "month" in words:
        return needs_year(list(column.distinct))
    is_period = words & {"week", "wk", "period"} or (is_edition and not _is_log(roles))
    is_numbered = column.mostly(re.compile(r"[^\d-]*\d+(\.\d+)?").fullmatch, 1)
    return bool(is_period and is_numbered and not (_is_one_row_a_deck(roles) and len(column.distinct) > 1))


def _patches(column: Column, roles: Roles) -> bool:
    """A patch's name, the same in every row, is a remark. In a log, a bare "version" may be that of one's own deck."""
    words = set(column.meaning.words)
    if not is_patch_header(column.header):
        return words == {"day"} and bool(column.distinct)
    if column.meaning.is_usual:
        return len(column.distinct) > 1 or column.numbers is not None or column.mostly(is_version)
    may_be_of_deck = _is_log(roles) or words & {"deck", "list"}
    is_of_game = words & {"patch", "game", "client", "app", "balance"} or not may_be_of_deck
    is_dotted = column.mostly(is_version, 1) and any("." in text for text in column.distinct)
    return bool(is_of_game and is_dotted and not (_is_one_row_a_deck(roles) and len(column.distinct) > 1))


def _years(column: Column, roles: Roles) -> bool:
    words = set(column.meaning.words)
    if column.meaning.noun == "year" or words == {"season"}:
        return column.mostly(re.compile(r"\d").search)
    is_year = "year" in words and not words & {"birth", "born", "release"}
    return is_year and column.mostly(re.compile(r"(19|20)\d\d").fullmatch, 1)


def _year_of_period(column: Column, roles: Roles) -> bool:
    return "period" in roles and _years(column, roles) and needs_year(list(roles["period"].distinct))


def _statuses(column: Column, roles: Roles) -> bool:
    """A note such as "ID" beside some results, or a flag such as `is_draw`."""
    flagged = flagged_as(column.header)
    if flagged is None or not column.holds_flags:
        return bool(_STATUS_WORDS.intersection(column.meaning.words)) and any(map(noted_as, column.distinct))
    if flagged != Outcome.DRAW:
        return column.meaning.words != ("id",) or column.numbers is None
    result = next((roles[role] for role in ("winner", "score", "losing_deck") if role in roles), column)
    results = {fold(text) for flag, text in zip(column.texts, result.texts, strict=True) if fold(flag) in YES}
    return len(results) == 1 and not results & (YES | {"w", "win", "won"})  # and not who was on the draw


def _only_numbers(column: Column, roles: Roles) -> bool:
    """In a table without a header: the one column of percents, or of plain numbers that do not just count the rows."""
    if "archetype" not in roles or roles["archetype"].header or column.numbers is None or column.dates is not None:
        return False
    alike = [each for each in column.peers if each.numbers is not None and each.holds_percents == column.holds_percents]
    return [column] in (alike, [each for each in alike if each.holds_counts or not each.mostly(str.isdecimal)])


def _bare_counts(column: Column, roles: Roles) -> bool:
    """Whole numbers are counts, unless they sum to 100."""
    is_whole = column.holds_counts and any(map(str.isdecimal, column.keys)) and _only_numbers(column, roles)
    return is_whole and column.numbers is not None and abs(float(np.nansum(column.numbers)) - 100) > 2


def _match_record(column: Column, roles: Roles) -> bool:
    """Beside a result, a record is the one so far."""
    is_so_far = column.holds_records and any(each.meaning.noun == "result" for each in column.peers)
    return _says_who_won(column, roles) and not is_so_far


def _many_records(column: Column, roles: Roles) -> bool:
    return column.holds_records and ("opponent" not in roles or column.largest > MOST_GAMES_WON)


def _opposing_players(column: Column, roles: Roles) -> bool:
    """A name beside "my deck" and "opponent deck" does not make one player's log a tournament's."""
    own = {role for role, each in roles.items() if each.meaning.is_relative}
    is_own_log = "archetype" in own and column.meaning.is_relative
    return bool(column.distinct) and not (is_own_log and ("player" in own or not column.meaning.is_usual))


def _deck_signs(sides: str, unsaid: str) -> list[_Sign]:
    """What either side's deck shows. `unsaid` are the sides of a header that names no deck."""
    return [
        ("deck", sides, _own_names, 1),
        ("deck", sides, _decks, 0.8),
        ("faction", sides, _names, 0.6),
        ("list", sides[-1], lambda column, _: column.holds_titles, 0.5),
        ("? blank id", unsaid, lambda column, _: column.holds_decks, 0.3),
        ("? blank id", unsaid, lambda column, _: column.holds_names and column.dates is None, 0.2),
        ("deck", sides, lambda column, _: column.meaning.is_usual, 0.1),
    ]


def _class_signs(sides: str, deck: str) -> list[_Sign]:
    def follows_deck(column: Column, roles: Roles) -> bool:
        return column.meaning.is_usual and deck in roles and bool(column.distinct) and column.goes_with(roles[deck])

    return [("faction", sides, follows_deck, 0.4), ("faction", sides, _usual, 0.3)]


# For each role, its signs. The first that a column shows gives its score.
_SIGNS: dict[str, list[_Sign]] = {
    "archetype": [
        *_deck_signs("- a", "- a"),
        ("name", "-", _decks, 0.5),
        ("count", "-", lambda column, _: column.meaning.words == ("decks",) and column.holds_names, 0.9),
    ],
    "opponent": [*_deck_signs("b", "- b"), ("opponent", "b", _usual, 0.7)],
    "winning_deck": [("deck", "winner", _decks, 1), ("faction", "winner", _names, 0.6)],
    "losing_deck": [
        ("deck", "loser", _decks, 1),
        ("faction", "loser", _names, 0.6),
        ("player", "loser", lambda column, _: column.distinct and not column.holds_flags, 0.4),
        ("losses", "-", lambda column, _: column.holds_names and column.picked, 0.4),
    ],
    "class": _class_signs("- a", "archetype"),
    "opposing_class": _class_signs("b", "opponent"),
    "player": [
        ("player id", "- a", _any, 1),
        ("player", "-", _usual, 1),
        ("name", "-", _any, 0.4),
        ("? blank", "- a", _picked_as(0), _HINT),
    ],
    "opposing_player": [
        ("player id", "b", _opposing_players, 1),
        ("opponent", "b", _any, 0.5),
        ("? blank", "- b", _picked_as(1), _HINT),
    ],
    "tournament": [("tournament", "-", lambda column, roles: _any(column, roles) or _usual(column, roles), 1)],
    "list": [("list", "-", lambda column, _: True, 0.4)],
    "entry": [("entry", "- a", _any, 0.4)],
    "opposing_entry": [("entry", "b", _any, 2)],
    "match": [("match", "-", _any, 0.5)],
    "winner": [
        ("result", "winner", _result, 1.1),
        ("result", "- a", _result, 1),
        ("wins score", "- a", _says_who_won, 0.8),
        ("record", "- a", _match_record, 0.8),
        ("faction", "winner", lambda column, _: "team" in column.meaning.words, 0.8),
        ("wins", "-", lambda column, _: column.holds_names and column.picked, 0.8),
        ("match", "-", lambda column, _: column.holds_results, 0.6),
        ("? blank player", "-", _only_winner, 0.4),
    ],
    "second_result": [
        ("result score", "- a winner", lambda c, roles: c.holds_records or c.holds_results or c.picked, 0.5),
        ("wins", "- a", lambda column, _: column.holds_own_results, 0.4),
        ("? blank", "-", _only_winner, 0.3),
    ],
    "opposing_result": [
        ("result wins", "b", lambda column, _: column.holds_own_results or column.holds_flags, 0.7),
        (
            "losses",
            "- a",
            lambda column, roles: column.holds_own_results and not _is_log(roles),
            0.4,
        ),
    ],
    "score": [
        ("score", "- a", lambda column, _: bool(column.distinct) and not column.holds_records, 0.9),
        ("games result", "a", _amounts, 0.9),
        ("wins", "- a", _games_won, 0.8),
        ("points", "a", lambda column, _: column.holds_amounts and column.keys <= _MATCH_POINTS, 0.5),
        ("? blank", "- a", lambda column, _: column.holds_amounts, 0.1),
    ],
    "opposing_score": [
        ("score", "b", _any, 0.9),
        ("games result", "b", _amounts, 0.9),
        ("wins", "b", _games_won, 0.9),
        ("losses", "- a", _games_won, 0.7),
        ("points", "b", lambda column, _: column.holds_amounts and column.keys <= _MATCH_POINTS, 0.5),
        ("? blank", "- b", _race, 0.1),
    ],
    "wins": [("wins", "- a", lambda column, roles: _amounts(column, roles) and not column.holds_own_results, 1)],
    "losses": [("losses", "- a", _amounts, 1), ("wins", "b", lambda c, _: c.holds_amounts and not c.holds_flags, 0.5)],
    "draws": [("draws", "- a", lambda column, _: column.holds_amounts and len(column.meaning.words) < 3, 0.5)],
    "record": [
        ("record", "- a", lambda column, roles: column.mostly(values.is_record, 0.01) or not column.texts, 1),
        ("score", "-", _many_records, 0.9),
        ("result ?", "-", lambda c, roles: "player" in roles and "opponent" not in roles and c.holds_records, 0.3),
    ],
    "win_rate": [
        ("win_rate", "- a", _numbers, 1),
        ("percent", "-", lambda column, roles: "opponent" in roles and _numbers(column, roles), 0.8),
        ("win_rate", "b", lambda column, _: column.meaning.is_relative and column.numbers is not None, 0.6),
    ],
    "games": [
        ("games", "-", _amounts, 0.7),
        ("count", "-", lambda column, roles: "opponent" in roles and _amounts(column, roles), 0.6),
    ],
    "share": [
        ("share", "-", _numbers, 1),
        ("percent", "-", _percents_of_counts, 0.75),
        ("percent", "-", _percents, 0.7),
        ("blank", "-", lambda column, roles: _only_numbers(column, roles) and not _bare_counts(column, roles), 0.3),
    ],
    "count": [("count", "-", _counts, 1), ("games", "-", _amounts, 0.8), ("blank", "-", _bare_counts, 0.3)],
    "period": [
        ("period", "-", _periods, 1),
        ("period", "-", _dates, 0.9),
        ("? blank", "-", _dates, 0.6),
        ("blank", "-", _serial_dates, 0.55),
        ("period", "-", _numbered_periods, 0.5),
        ("period aside ?", "-", _patches, 0.35),
        ("year", "-", _usual, 0.3),
    ],
    "year": [("year period aside", "-", _year_of_period, 0.5)],
    "month": [("period", "-", lambda column, roles: "year" in roles and column.meaning.words == ("month",), 0.5)],
    "bye": [
        ("bye", "- a b", lambda column, _: column.holds_flags or column.mostly(is_bye), 0.5),
        ("player", "loser", lambda column, _: any(map(is_bye, column.distinct)), 0.5),
    ],
    "status": [("*", "-", _statuses, 0.3)],
    "mode": [("mode", "-", _any, 0.1)],
    "rank": [("rank", "-", _any, 0.1)],
}


@cache
def _signs(role: str, noun: str, side: str) -> list[_Sign]:
    return [sign for sign in _SIGNS.get(role, ()) if {noun, "*"} & {*sign[0].split()} and side in sign[1].split()]


def score_of(column: Column, role: str, roles: Roles) -> float:
    """From 0, if the column shows no sign of the role, to about 1."""
    for _, _, test, score in _signs(role, column.meaning.noun or "?", column.meaning.side or "-"):
        if test(column, roles):
            return score * column.meaning.strength
    return 0.0


def may_count_rows(column: Column) -> bool:
    """In a log: not "Mulligan Count", a total so far, or how many games each match had."""
    meaning, numbers = column.meaning, column.numbers
    words = set(meaning.words) - {"of", "#", "game", "games", "match", "matches", "played", "number", "total", "count"}
    is_count = meaning.noun in ("count", "games") or meaning.words in (("frequency",), ("weight",))
    if not is_count or meaning.side or words - {"n", "num", "freq", "frequency", "times", "occurrences", "weight"}:
        return False
    if numbers is None or not column.holds_counts or (len(numbers) > 2 and (np.diff(numbers) > 0).all()):
        return False
    longest, shortest = column.largest, np.nanmin(numbers)
    is_length = "games" in meaning.words and (longest <= 3 or (longest <= _LONGEST_MATCH and 2 * shortest > longest))
    return longest > 1 and not is_length

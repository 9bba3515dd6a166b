"""One reading of a whole table. Each layout takes the columns that fit its roles best, and the readings compete.

A reading scores the sum of its columns' signs, and more or less by how they go together. It must explain the table:
an objection, such as a column of opponents that it leaves over, rules it out.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.words import listed
from deckflux.io import values
from deckflux.io.grids import Grid
from deckflux.io.readers.common.outcomes import TICKS
from deckflux.io.readers.common.reader import ENTRIES, MATCHES, MATCHUPS, PAIRINGS, SHARES, TOURNAMENTS, Kind
from deckflux.io.readers.common.roles import meaning_of, words_of
from deckflux.io.readers.common.sample import MOST_GAMES_WON, Column, columns_of, rows_repeat
from deckflux.io.readers.common.signs import Roles, may_count_rows, score_of
from deckflux.io.tables import NO_COLUMN, Table, first_text, is_total, position_of, table_under

SEATS = Kind[Table]("log with a row for each player of a match")
TWO_DECKS = 3.0  # what a reading gains by explaining who met whom
_TIED = 0.0005  # closer than this, not even the order of the usual headers tells two readings apart
_AGAINST = 20.0  # more than any columns are worth
_UNSAID = frozenset({"", "blank", "id"})  # the nouns of headers that say nothing
_IN_STANDINGS = frozenset({"place", "placing", "placement", "rank", "position", "finish"})
_IN_STANDINGS |= {"note", "notes", "remark", "remarks", "comment", "comments"}
_CANDIDATES = 4  # columns that are tried in each role
_DOUBT = "ambiguous_columns"
_CLOSE = 0.05  # between the scores of two kinds of table
_SAME_OCCASION = pd.Timedelta(days=31)
# The roles in which another column would give other numbers.
_COUNTED = ("archetype", "opponent", "period", "share", "count", "wins", "losses", "record", "win_rate", "games")
_NAMED = 1.5  # the score of a column that the user names
_HEADER_ROWS = 3  # so many of the first rows are tried
# The ways to state a result. If the user names a column of one, the others give way.
_FORMS = [{"score", "opposing_score"}, {"wins", "losses"}]
_FORMS += [{role} for role in ("winner", "winning_deck", "record", "win_rate", "second_result", "opposing_result")]
# A column that the user names for a role may turn out to hold single results, or sums of them.
_ALSO = {"winner": ("wins", "record", "score"), "record": ("score",)}


@dataclass(eq=False)
class Sheet:
    """The columns under one row of a grid, which is taken for its header."""

    grid: Grid
    line: int  # of a table without a header, the line before its first
    headers: list[str]
    chosen: Mapping[str, str]  # the user's headers by role
    _best: dict[object, list[tuple[float, Column]]] = field(default_factory=dict)  # most layouts ask the same

    @cached_property
    def columns(self) -> list[Column]:
        rows = self.grid.cells.loc[self.line + 1 :]
        has_total = len(rows) > 1 and is_total(first_text(rows, -1))  # whose sums are unlike the rest
        return columns_of(rows.iloc[:-1] if has_total else rows, self.headers)

    @cached_property
    def titles(self) -> list[str]:
        return [header or f"column {at + 1}" for at, header in enumerate(self.headers)]

    @cached_property
    def named(self) -> dict[str, int | None]:
        """The position of each role that the user settled here; None for one that is to have no column."""
        found = {role: position_of(header, self.titles) for role, header in self.chosen.items()}
        return {role: at for role, at in found.items() if at is not None or fold(self.chosen[role]) == NO_COLUMN}

    def score(self, column: Column, role: str, roles: Roles) -> float:
        named = self.named
        if not named:
            return score_of(column, role, roles)
        if role in named:
            return _NAMED * (named[role] == column.at)
        given = {each for each, at in named.items() if at is not None}
        if any(named.get(each) == column.at for each in _ALSO.get(role, ())):
            is_single = role == "winner" and (column.holds_flags or column.holds_own_results)
            return _NAMED * (column.holds_records or is_single)
        gives_way = any(role in form and not form & given for form in _FORMS) and any(form & given for form in _FORMS)
        return 0.0 if gives_way or column.at in named.values() else score_of(column, role, roles)

    def best(self, role: str, roles: Roles) -> list[tuple[float, Column]]:
        """The columns without a role that fit this one, best first."""
        if (key := (role, *roles.items())) not in self._best:
            scored = [(self.score(each, role, roles), each) for each in self.columns if each not in roles.values()]
            self._best[key] = sorted((each for each in scored if each[0] > 0), key=lambda each: -each[0])
        return self._best[key]

    def has(self, role: str) -> bool:
        """Whether a header says that its column has this role."""
        return any(score > 0.55 for score, _ in self.best(role, {}))

    def filled(self, roles: Roles, *more: str) -> dict[str, int]:
        """The positions of the `roles`, and of the best column for each of `more` that has one."""
        for role in more:
            if best := self.best(role, roles):
                roles = {**roles, role: best[0][1]}
        return {role: column.at for role, column in roles.items()}


@dataclass(frozen=True, eq=False)
class Guess:
    """One reading of a sheet: a kind of table, and a column for each of its roles."""

    sheet: Sheet
    kind: Kind[Table]
    roles: dict[str, Column]
    score: float
    rivals: list[tuple[str, Column]] = field(default_factory=list)  # columns that fit a role as well as its own

    @property
    def unused(self) -> list[Column]:
        return [column for column in self.sheet.columns if column not in self.roles.values()]

    def has(self, *roles: str) -> bool:
        return any(role in self.roles for role in roles)

    def left_over(self, role: str, least: float) -> list[Column]:
        """The columns without a role that would fit this one."""
        return [column for score, column in self.sheet.best(role, self.roles) if score >= least]

    def repeats(self, *roles: str) -> bool:
        """Whether two rows of one period and tournament are alike in these roles."""
        return rows_repeat(*map(self.roles.get, ("period", "year", "tournament", *roles)))

    def table(self) -> Table:
        sheet, roles = self.sheet, {role: column.at for role, column in self.roles.items()}
        named = {*sheet.named, *(role for role, at in roles.items() if at in sheet.named.values())}
        headers = [sheet.titles[at] if at in roles.values() else text for at, text in enumerate(sheet.headers)]
        return replace(table_under(sheet.grid, sheet.line, roles, headers), named=frozenset(named))

    def choice_against(self, other: "Guess") -> str:
        """A value of the option `columns` that tells this reading from the other."""
        role = min(self.roles, key=other.has)
        return f"{role}={self.sheet.titles[self.roles[role].at]}"

    def error(self, cause: str, *choices: str) -> InputError:
        """A refusal of the whole table. Each of the `choices` is a value of the option `columns` that settles it."""
        grid = self.sheet.grid
        advice = "give " + listed([f'--columns "{choice}"' for choice in choices], word="or")
        place = grid.place(max(self.sheet.line, int(grid.cells.index[0])))
        return InputError(cause, grid.name, place, code=_DOUBT, option="columns", value=choices[0], advice=advice)


def sheets_of(grid: Grid, chosen: Mapping[str, str]) -> list[Sheet]:
    """The rows that may be the header, the likeliest first, and the table without one if its first row is data."""
    rows = {line: row for line, row in grid.head.items() if sum(map(bool, row)) > 1 or row[0] == "period"} or grid.head
    typed = set(map(fold, chosen.values()))
    known = {line: sum(_is_known(text) or fold(text) in typed for text in row) for line, row in rows.items()}
    lines = sorted((line for line in rows if known[line]), key=lambda line: -known[line])
    most = max(sum(map(bool, row)) for row in rows.values())
    # A header may lack its corner, and a first row of data a cell.
    widest = next(line for line, row in rows.items() if sum(map(bool, row)) >= most - (most > 3 or not row[0]))
    is_data = _is_data(rows[widest], [row for line, row in rows.items() if line > widest])
    lines = [*lines[:_HEADER_ROWS], *([] if is_data else [widest])]
    by_text = {tuple(rows[line]): line for line in sorted(lines, reverse=True)}
    sheets = [Sheet(grid, line, rows[line], chosen) for line in dict.fromkeys(lines) if line in by_text.values()]
    if is_data and not any(line < widest for line in rows):
        sheets.append(Sheet(grid, widest - 1, [""] * len(rows[widest]), chosen))
    return sheets or [Sheet(grid, widest, rows[widest], chosen)]


def _is_known(text: str) -> bool:
    """Whether a cell may be a header. "Win", "Total" and "B" are as likely to be data."""
    meaning = meaning_of(text)
    is_word = len(text) > 1 and not text[0].isdigit() and not is_total(text) and meaning.strength >= 0.8
    return is_word and meaning.noun not in ("", "blank", "aside", "wins", "losses", "draws", "bye")


def _is_data(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row is like those below it: it has numbers or dates where they have, or names that come again."""
    if not below or any(meaning_of(text).is_usual and not meaning_of(text).side and _is_known(text) for text in row):
        return False
    is_numeric = np.array([[text[:1].isdigit() or values.is_number(text) for text in each] for each in (row, *below)])
    if (counted := is_numeric[1:].any(axis=0)).any():
        return bool(is_numeric[0, counted].mean() >= 0.5)
    later = {text for each in below for text in each}
    return sum(text in later for text in row if text) > 1


@dataclass(frozen=True)
class _Layout:
    kind: Kind[Table]
    needs: tuple[str, ...]
    takes: tuple[str, ...]  # in the order in which they are given out
    score: float


def _layouts(kind: Kind[Table], sides: str, forms: str, takes: str, score: float = 0) -> list[_Layout]:
    return [_Layout(kind, (*sides.split(), *form.split()), tuple(takes.split()), score) for form in forms.split(", ")]


_WHEN = "tournament period year month"
_PAIR = f"{_WHEN} player opposing_player class opposing_class mode rank"
_RESULTS = "winner, score opposing_score, winning_deck, losing_deck, opposing_result"
_CHECKS = "winner winning_deck losing_deck opposing_result second_result bye status"
_TOTALS, _RECORD = "wins losses, record, win_rate, wins games, wins", "wins losses draws record win_rate games"
_ENTRY = f"archetype player {_WHEN} class wins losses record list entry"
_LAYOUTS = [
    *_layouts(MATCHES, "archetype opponent", _RESULTS, f"{_CHECKS} {_PAIR}", TWO_DECKS),
    *_layouts(MATCHES, "losing_deck", "winning_deck, winner", f"second_result bye status {_WHEN} mode rank", 2.5),
    *_layouts(MATCHUPS, "archetype opponent", _TOTALS, f"{_RECORD} {_PAIR}", TWO_DECKS),
    *_layouts(PAIRINGS, "entry opposing_entry", _RESULTS, f"{_CHECKS} {_WHEN} player opposing_player"),
    *_layouts(PAIRINGS, "player opposing_player", _RESULTS, f"{_CHECKS} {_WHEN}"),
    *_layouts(SEATS, "archetype match", "winner, score", f"player {_WHEN} class", 1),
    *_layouts(SHARES, "archetype", "share, count", f"{_WHEN} share count class {_RECORD}"),
    *_layouts(ENTRIES, "", "archetype player, archetype tournament, list entry", _ENTRY),
    *_layouts(ENTRIES, "", "archetype", _ENTRY, -0.3),
    *_layouts(ENTRIES, "list", "period, player, tournament", _ENTRY),
    *_layouts(ENTRIES, "entry", "period, player, tournament", _ENTRY),
    *_layouts(TOURNAMENTS, "", "tournament", "period", -0.8),
]


def guesses(grid: Grid, chosen: Mapping[str, str]) -> list[Guess]:
    """Every reading of the grid against which nothing speaks, best first."""
    found = []
    for order, sheet in enumerate(sheets_of(grid, chosen)):
        for layout in _LAYOUTS:
            for roles, score in _choices(sheet, layout.needs, {}, layout.score - order / 10):
                guess = _completed(sheet, layout, roles, score)
                if not any(_objections(guess)):
                    found.append(replace(guess, score=guess.score + _support(guess)))
    return sorted(found, key=lambda guess: -guess.score)


def _choices(sheet: Sheet, needs: Sequence[str], roles: Roles, score: float) -> Iterator[tuple[Roles, float]]:
    if not needs:
        yield roles, score
        return
    for gain, column in sheet.best(needs[0], roles)[:_CANDIDATES]:
        yield from _choices(sheet, needs[1:], {**roles, needs[0]: column}, score + gain)


def _completed(sheet: Sheet, layout: _Layout, needed: Roles, score: float) -> Guess:
    roles, rivals = dict(needed), []
    takes = ("draws",) * ("opposing_score" in roles) + layout.takes
    for role in takes:
        is_idle = (role == "record" and "wins" in roles) or (role in ("wins", "losses", "draws") and "record" in roles)
        best = [] if role in roles or is_idle else sheet.best(role, roles)
        if best and (role != "archetype" or best[0][0] > 0.55):
            (gain, roles[role]), *others = best
            rivals += [(role, column) for other, column in others if gain - other < _TIED]
            score += gain
    guess = Guess(sheet, layout.kind, roles, score, rivals)
    if layout.kind is MATCHES and (count := _count_of_rows(guess)):
        return replace(guess, roles=roles | {"games": count}, score=score + 0.5)
    return guess


def _count_of_rows(log: Guess) -> Column | None:
    """The column that says how many games each row stands for, if no two rows say the same of the same decks."""
    if "games" in log.sheet.named:
        return next((column for _, column in log.sheet.best("games", log.roles)), None)
    counts = _possible_counts(log)
    keys = [each for each in log.sheet.columns if each in log.roles.values() or (each.holds_names and each.repeats)]
    return counts[0] if len(counts) == 1 and not rows_repeat(*keys) else None


def _possible_counts(log: Guess) -> list[Column]:
    # Beside a win rate, a number of games is the one behind it.
    if log.has("player", "opposing_player") or "games" in log.sheet.named or log.left_over("win_rate", 0.4):
        return []
    has_scores = log.has("score") or any(column.holds_records for column in log.roles.values())
    counts = [each for each in log.unused if may_count_rows(each) and not _is_event_size(each, log)]
    return [each for each in counts if not (has_scores and "games" in each.meaning.words)]


def _is_event_size(column: Column, guess: Guess) -> bool:
    return guess.has("tournament") and guess.roles["tournament"].repeats and column.goes_with(guess.roles["tournament"])


def _support(guess: Guess) -> float:
    """What a reading gains or loses by how its columns go together."""
    roles, named = guess.roles, guess.sheet.named
    gain = -_AGAINST * sum(at is not None and guess.sheet.columns[at] not in roles.values() for at in named.values())
    if guess.has("opponent"):
        deck, opponent = roles["archetype"], roles["opponent"]
        nouns = {deck.meaning.noun, opponent.meaning.noun}
        gain += 0.5 * opponent.shares_names_with(deck)
        gain -= 1.5 * (nouns == {"faction"} and deck.meaning.words[-1:] != opponent.meaning.words[-1:])
    if guess.kind is MATCHUPS and _lists_matches(guess):
        gain -= _AGAINST / 2
    if guess.kind is MATCHES and guess.has("opposing_score") and roles["opposing_score"].meaning.noun == "losses":
        gain -= 0.2 * (not guess.has("winner"))
    return gain


def _lists_matches(totals: Guess) -> bool:
    """Whether what was taken for a matchup's totals are single matches."""
    roles, columns = totals.roles, totals.sheet.columns
    if totals.sheet.named.keys() & {"wins", "losses", "record", "win_rate"}:
        return False
    counted = [roles[role] for role in ("wins", "losses", "record") if role in roles]
    most = max((column.largest for column in counted), default=0)
    period = roles.get("period")  # which tells nothing where each row has its own time of day
    is_moment = period and period.header != "period" and not period.repeats and ":" in "".join(period.texts[:1])
    keys = [roles["archetype"], roles["opponent"], roles.get("tournament"), None if is_moment else period]
    pairs = [row for row in zip(*(key.texts for key in keys if key), strict=True) if row[0] != row[1]]
    is_own = bool(counted) and roles["archetype"].meaning.is_relative and "games" in counted[0].meaning.words
    is_log = len(set(pairs)) < len(pairs) or is_own or any("round" in each.meaning.words for each in columns)
    if any(each.meaning.noun == "result" or each.holds_own_results for each in totals.left_over("winner", 0.5)):
        return is_log or most <= MOST_GAMES_WON
    if totals.has("wins") and roles["wins"].holds_flags and not totals.has("losses"):
        return is_log
    if counted and all(column.keys <= TICKS and column.numbers is None for column in counted):
        return any(column.keys for column in counted)
    is_pair_of_sides = totals.has("losses") and roles["losses"].meaning.side == "b"
    return 0 < most < MOST_GAMES_WON and (is_log or is_pair_of_sides) and not totals.has("win_rate", "games")


def _objections(guess: Guess) -> Iterator[object]:
    """For each thing that would rule a reading out, whether it does."""
    roles, named = guess.roles, guess.sheet.named
    nouns = {role: "named" if role in named else column.meaning.noun for role, column in roles.items()}
    left = {column.meaning.noun for column in guess.unused}
    if guess.has("opposing_score") and not {"score", "opposing_score"} & named.keys():
        pair = nouns["score"], nouns["opposing_score"]
        yield pair[0] != pair[1] and pair != ("wins", "losses") and not {"wins", "score", "games"}.issuperset(pair)
        is_reversed = not roles["score"].meaning.side and roles["score"].at > roles["opposing_score"].at
        yield pair[0] in _UNSAID and (is_reversed or guess.has("winner"))
    if guess.has("opponent"):
        yield from _objections_to_two_decks(guess, nouns, left)
    elif guess.kind is PAIRINGS:
        yield not guess.has("opposing_entry") and (guess.left_over("archetype", 0.55) or nouns["player"] == "id")
        yield guess.left_over("archetype", 0.75) and guess.left_over("opponent", 0.75)
    elif guess.kind is not MATCHES:
        yield from _objections_to_one_deck(guess, nouns, left)
    elif not guess.has("winning_deck") and "winner" not in named:  # under "Winner" may stand a person
        yield roles["winner"].meaning.side != "winner" or guess.left_over("winning_deck", 0.55)
        are_alike = roles["winner"].shares_names_with(roles["losing_deck"])
        yield nouns["losing_deck"] in ("deck", "faction") and not are_alike


def _objections_to_two_decks(guess: Guess, nouns: Mapping[str, str], left: set[str]) -> Iterator[object]:
    deck, opponent = guess.roles["archetype"], guess.roles["opponent"]
    pair, are_alike = (nouns["archetype"], nouns["opponent"]), opponent.shares_names_with(deck)
    if _UNSAID.intersection(pair):  # then only the values say that these are two sides
        yield not are_alike and not any(each.picked == (deck, opponent) for each in guess.roles.values())
        yield any(nouns[role] in _UNSAID and guess.sheet.has(role) for role in ("archetype", "opponent"))
        yield not opponent.meaning.side and (not deck.repeats or (pair[1] in _UNSAID and opponent.at < deck.at))
        yield "share" in left or ("count" in left and not guess.repeats("archetype"))
        yield guess.kind is MATCHUPS and pair[0] in _UNSAID and not deck.holds_decks
    is_mixed = set(pair) == {"deck", "faction"} or pair == ("faction", "opponent") or pair[0] == "name"
    yield is_mixed and not are_alike
    # A player's record beside two decks of that player's own is no result between them.
    is_lineup = guess.has("player") and not guess.has("opposing_player") and not guess.roles["player"].meaning.side
    is_record = guess.kind is MATCHUPS or nouns.get("winner") == "record" or nouns.get("opposing_score") == "losses"
    yield is_lineup and is_record and pair[1] == "deck" and not opponent.meaning.is_relative
    is_wins_alone = guess.kind is MATCHUPS and not guess.has("losses", "games", "win_rate", "record")
    yield is_wins_alone and guess.roles["wins"].largest <= 1


def _objections_to_one_deck(guess: Guess, nouns: Mapping[str, str], left: set[str]) -> Iterator[object]:
    roles, kind = guess.roles, guess.kind
    yield "card" in left or ("cost" in left and ("name" in left or nouns.get("archetype") == "name"))
    if not guess.has("archetype"):
        yield kind is TOURNAMENTS and guess.left_over("opponent", 0.55)
        return
    deck = roles["archetype"]
    yield nouns["archetype"] in ("", "id") or (nouns["archetype"] == "blank" and kind is not SHARES)
    yield deck.meaning.side == "a" and not deck.meaning.is_relative and guess.left_over("opponent", 0.1)
    # A column of opponents is left over, or one that holds the decks' names again.
    yield any(each.meaning.noun != "opponent" or kind is not SEATS for each in guess.left_over("opponent", 0.45))
    yield nouns["archetype"] == "blank" and any(each.holds_names for each in guess.unused)
    # Beside a tournament or a deck, "name" is the tournament's or the player's.
    is_beside_player = guess.has("player") and roles["player"].meaning.words in (("player",), ("pilot",))
    is_beside_player &= len(deck.keys) > 1 and (deck.repeats or deck.holds_decks)
    is_other_name = guess.has("tournament") or guess.sheet.has("archetype")
    yield nouns["archetype"] == "name" and (is_other_name or (kind is ENTRIES and not is_beside_player))
    if kind is ENTRIES and not guess.has("player", "tournament", "list", "entry"):  # a bare tally, or standings
        others = [each for each in guess.unused if each.distinct]
        yield nouns["archetype"] != "deck" or not guess.repeats("archetype") or guess.has("wins", "losses")
        yield any(not each.meaning.words or not _IN_STANDINGS.issuperset(each.meaning.words) for each in others)
    if kind is SHARES and not guess.sheet.named.keys() & {"share", "count"}:
        is_field = nouns.get("share") == "share" and not guess.repeats("archetype")
        yield not is_field and guess.left_over("player", 0.35 if guess.repeats("archetype") else 0.9)
        yield not guess.has("share") and _is_event_size(roles["count"], guess) and guess.repeats("archetype")
    if kind is SEATS:
        result = roles.get("winner") or roles["score"]
        yield {"share", "count", "losses"} & left or result.largest > MOST_GAMES_WON or result.meaning.side == "winner"
        yield nouns.get("score") in ("", "blank") or (guess.has("winner") and result.holds_amounts)
        rows = guess.sheet.grid.cells.loc[guess.sheet.line + 1 :]
        sizes = rows.groupby(match_keys(guess), observed=True, sort=False).size()
        yield sizes.max() != 2 or 2 * (sizes == 2).sum() < 0.7 * len(rows)  # most matches must have two rows


def match_keys(seats: Guess) -> list[int]:
    """The columns that together tell one match from another."""
    keys = [each.at for each in seats.sheet.columns if each.meaning.noun == "match" or "round" in words_of(each.header)]
    return keys + [seats.roles[role].at for role in ("tournament",) if seats.has(role)]


# Why the best reading may still not do: another is close, or a column that matters is left over.


def refusal(best: Guess, others: Sequence[Guess]) -> InputError | None:
    """The error that names both readings, if another is close to the `best` and would give other numbers."""
    rivals = list(best.rivals)
    for other in others:
        if other.sheet is not best.sheet or best.score - other.score > _CLOSE:
            continue
        if other.kind is not best.kind and {other.kind, best.kind} != {MATCHES, MATCHUPS}:
            cause = f"this could be a {best.kind.name} or a {other.kind.name}"
            return best.error(cause, best.choice_against(other), other.choice_against(best))
        if best.score - other.score < _TIED:
            rivals += [(role, column) for role, column in other.roles.items() if best.roles.get(role, column) != column]
    for role, column in rivals:
        if role in _COUNTED and not _say_the_same(best.roles[role], column, role):
            first, second = (best.sheet.titles[each.at] for each in (best.roles[role], column))
            cause = f"{first!r} and {second!r} could both be the {role.replace('_', ' ')}, and they differ"
            if first == second:
                cause = f"two columns are called {first!r} and differ; rename one, or choose the first"
            return best.error(cause, *dict.fromkeys([f"{role}={first}", f"{role}={second}"]))
    return next(_unexplained(best), None)


def _say_the_same(first: Column, second: Column, role: str) -> bool:
    if first.dates is not None and second.dates is not None:
        return not (np.abs(first.dates.to_numpy() - second.dates.to_numpy()) > _SAME_OCCASION).any()
    if first.header == second.header or role not in ("archetype", "opponent", "period", "share", "count", "win_rate"):
        return first.texts == second.texts
    if role in ("share", "count", "win_rate"):
        return first.is_in_proportion_to(second)
    return first.goes_with(second) and second.goes_with(first)


def _unexplained(guess: Guess) -> Iterator[InputError]:
    """An error for each column without a role that would change the numbers if it had one."""
    roles, kind, named = guess.roles, guess.kind, guess.sheet.named
    unsaid = [each for each in guess.unused if not each.meaning.noun and kind in (MATCHUPS, ENTRIES)]
    large = [each for each in unsaid if each.holds_counts and len(each.keys) > 1 and each.largest > len(each.texts)]

    def may_be(column: Column, role: str, what: str) -> InputError:
        return guess.error(f"the column {column.header!r} may be {what}", f"{role}={column.header}", f"{role}=none")

    if kind is MATCHES and not guess.has("games"):
        yield from (may_be(each, "games", "how many games each row stands for") for each in _possible_counts(guess))
    if kind is MATCHUPS and not guess.has("games", "wins", "record") and "games" not in named:
        yield from (may_be(each, "games", "the games behind each win rate") for each in large)
    if kind is MATCHUPS and _rates_are_far_from_counts(guess):
        rate, wins = roles["win_rate"].header, roles["wins"].header
        yield guess.error(f"{rate!r} is far from what the wins and losses give", f"wins={wins}", f"win_rate={rate}")
    if kind is ENTRIES and guess.has("archetype") and not guess.repeats("archetype") and "count" not in named:
        counts = [each for each in guess.left_over("count", 0.85) if not _is_event_size(each, guess)]
        counts = [each for each in counts if each.largest > 1] + ([] if guess.has("player") else large)
        yield from (may_be(each, "count", "how many played each deck") for each in counts if len(each.texts) > 1)
    if kind is MATCHES and guess.has("opposing_score") and not named.keys() & {"score", "opposing_score"}:
        own, other = roles["score"], roles["opposing_score"]
        is_long = max(own.largest, other.largest) > 2 and len(own.texts) > 1 and other.meaning.noun == "wins"
        if is_long and not guess.has("player", "winner", "tournament") and not guess.repeats("archetype", "opponent"):
            cause = f"{own.header!r} and {other.header!r} could be the games of one match, or count many matches"
            yield guess.error(cause, f"score={own.header}", f"wins={own.header}")


def _rates_are_far_from_counts(totals: Guess) -> bool:
    """In most rows, by more than draws or shrinking explain."""
    roles = totals.roles
    wins, losses, rates = (roles[role].numbers if role in roles else None for role in ("wins", "losses", "win_rate"))
    if wins is None or losses is None or rates is None or roles["win_rate"].meaning.side == "b":
        return False
    games = wins + losses
    gaps = np.abs(rates / (100 if np.nanmax(rates) > 1 else 1) * games - wins) - 0.15 * games
    return bool((games >= 20).any() and np.mean(gaps[games >= 20] > 0) > 0.5)

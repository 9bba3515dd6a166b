"""One reading of a whole table. Each layout takes the columns that fit its roles best, and the readings compete.

A reading scores the sum of its columns' signs, and more or less by how they go together. It must explain the table:
an objection, such as a column of opponents that it leaves over, rules it out.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from deckflux.io.grids import Grid
from deckflux.io.readers.common.outcomes import TICKS
from deckflux.io.readers.common.reader import ENTRIES, MATCHES, MATCHUPS, PAIRINGS, SHARES, TOURNAMENTS, Kind
from deckflux.io.readers.common.roles import words_of
from deckflux.io.readers.common.sample import MOST_GAMES_WON, Column, rows_repeat
from deckflux.io.readers.common.sheet import Guess, Sheet, sheets_of
from deckflux.io.readers.common.signs import Roles, may_count_rows
from deckflux.io.tables import Table

SEATS = Kind[Table]("log with a row for each player of a match")
TWO_DECKS = 3.0  # what a reading gains by explaining who met whom
TIED = 0.0005  # closer than this, not even the order of the usual headers tells two readings apart
_AGAINST = 20.0  # more than any columns are worth
_UNSAID = frozenset({"", "blank", "id"})  # the nouns of headers that say nothing
_PLACES = frozenset({"place", "placing", "placement", "rank", "position", "standing", "finish"})
_CANDIDATES = 4  # columns that are tried in each role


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
            rivals += [(role, column) for other, column in others if gain - other < TIED]
            score += gain
    guess = Guess(sheet, layout.kind, roles, score, rivals)
    if layout.kind is MATCHES and (count := _count_of_rows(guess)):
        return replace(guess, roles=roles | {"games": count}, score=score + 0.5)
    return guess


def _count_of_rows(log: Guess) -> Column | None:
    """The column that says how many games each row stands for, if no two rows say the same of the same decks."""
    if "games" in log.sheet.named:
        return next((column for _, column in log.sheet.best("games", log.roles)), None)
    counts = possible_counts(log)
    keys = [each for each in log.sheet.columns if each in log.roles.values() or (each.holds_names and each.repeats)]
    return counts[0] if len(counts) == 1 and not rows_repeat(*keys) else None


def possible_counts(log: Guess) -> list[Column]:
    # Beside a win rate, a number of games is the one behind it.
    if log.has("player", "opposing_player") or "games" in log.sheet.named or log.left_over("win_rate", 0.4):
        return []
    has_scores = log.has("score") or any(column.holds_records for column in log.roles.values())
    counts = [each for each in log.sheet.columns if each not in log.roles.values() and may_count_rows(each)]
    return [
        each for each in counts if not (has_scores and "games" in each.meaning.words) and not is_event_size(each, log)
    ]


def is_event_size(column: Column, guess: Guess) -> bool:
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
    pairs = [row for row in zip(*(roles[role].texts for role in _pair_keys(totals)), strict=True) if row[0] != row[1]]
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


def _pair_keys(guess: Guess) -> list[str]:
    """Where each row has its own time of day, that tells nothing."""
    period = guess.roles.get("period")
    is_moment = period and period.header != "period" and not period.repeats and ":" in "".join(period.texts[:1])
    return [role for role in ("archetype", "opponent", "tournament", "" if is_moment else "period") if guess.has(role)]


def _objections(guess: Guess) -> Iterator[object]:
    """For each thing that would rule a reading out, whether it does."""
    roles, named = guess.roles, guess.sheet.named
    nouns = {role: "named" if role in named else column.meaning.noun for role, column in roles.items()}
    left = {column.meaning.noun for column in guess.sheet.columns if column not in roles.values()}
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
        yield nouns["losing_deck"] in ("deck", "faction") and not roles["winner"].shares_names_with(
            roles["losing_deck"]
        )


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
    yield nouns["archetype"] == "blank" and any(each.holds_names for each in deck.peers if each not in roles.values())
    # Beside a tournament or a deck, "name" is the tournament's or the player's.
    is_beside_player = guess.has("player") and roles["player"].meaning.words in (("player",), ("pilot",))
    is_beside_player &= len(deck.keys) > 1
    is_other_name = guess.has("tournament") or guess.sheet.has("archetype")
    yield nouns["archetype"] == "name" and (is_other_name or (kind is ENTRIES and not is_beside_player))
    if kind is ENTRIES and not guess.has("player", "tournament", "list", "entry"):  # a bare tally, or standings
        others = [each for each in deck.peers if each not in roles.values() and each.distinct]
        yield nouns["archetype"] != "deck" or not guess.repeats("archetype") or guess.has("wins", "losses")
        yield any(not each.meaning.words or not _PLACES.issuperset(each.meaning.words) for each in others)
    if kind is SHARES and not guess.sheet.named.keys() & {"share", "count"}:
        is_field = nouns.get("share") == "share" and not guess.repeats("archetype")
        yield not is_field and guess.left_over("player", 0.35 if guess.repeats("archetype") else 0.9)
        yield not guess.has("share") and is_event_size(roles["count"], guess) and guess.repeats("archetype")
    if kind is SEATS:
        result = roles.get("winner") or roles["score"]
        yield {"share", "count", "losses"} & left or result.largest > MOST_GAMES_WON or result.meaning.side == "winner"
        yield nouns.get("score") in ("", "blank") or (guess.has("winner") and result.holds_amounts)
        yield not _pair_up(guess)


def match_keys(seats: Guess) -> list[int]:
    """The columns that together tell one match from another."""
    keys = [each.at for each in seats.sheet.columns if each.meaning.noun == "match" or "round" in words_of(each.header)]
    return keys + [seats.roles[role].at for role in ("tournament",) if seats.has(role)]


def _pair_up(seats: Guess) -> bool:
    """Whether most matches have two rows, and none has more."""
    keys, rows = match_keys(seats), seats.sheet.grid.cells.loc[seats.sheet.line + 1 :]
    sizes = rows.groupby(keys, observed=True, sort=False).size()
    return bool(sizes.max() == 2 and 2 * (sizes == 2).sum() >= 0.7 * len(rows))

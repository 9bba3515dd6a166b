"""Why the best reading of a table may still not do: another is close, or a column that matters is left over."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.io.readers.common.reader import ENTRIES, MATCHES, MATCHUPS
from deckflux.io.readers.common.recognition import TIED, is_event_size, possible_counts
from deckflux.io.readers.common.sample import Column
from deckflux.io.readers.common.sheet import Guess

_CLOSE = 0.05  # between the scores of two kinds of table
_SAME_OCCASION = pd.Timedelta(days=31)
# The roles in which another column would give other numbers.
_COUNTED = ("archetype", "opponent", "period", "share", "count", "wins", "losses", "record", "win_rate", "games")


def refusal(best: Guess, others: Sequence[Guess]) -> InputError | None:
    """The error that names both readings, if another is close to the `best` and would give other numbers."""
    rivals = list(best.rivals)
    for other in others:
        if other.sheet is not best.sheet or best.score - other.score > _CLOSE:
            continue
        if other.kind is not best.kind and {other.kind, best.kind} != {MATCHES, MATCHUPS}:
            ours, theirs = (_own_choice(one, two) for one, two in ((best, other), (other, best)))
            return best.error(f"this could be a {best.kind.name} or a {other.kind.name}", ours, theirs)
        if best.score - other.score < TIED:
            rivals += [(role, column) for role, column in other.roles.items() if best.roles.get(role, column) != column]
    for role, column in rivals:
        if role in _COUNTED and not _say_the_same(best.roles[role], column, role):
            first, second = (best.sheet.titles[each.at] for each in (best.roles[role], column))
            if first == second:
                return best.error(
                    f"two columns are called {first!r} and differ; rename one, or choose the first", f"{role}={first}"
                )
            cause = f"{first!r} and {second!r} could both be the {role.replace('_', ' ')}, and they differ"
            return best.error(cause, f"{role}={first}", f"{role}={second}")
    return next(_unexplained(best), None)


def _own_choice(guess: Guess, other: Guess) -> str:
    role = next((role for role in guess.roles if role not in other.roles), next(iter(guess.roles)))
    return f"{role}={guess.sheet.titles[guess.roles[role].at]}"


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
    left = [each for each in guess.sheet.columns if each not in roles.values() and each.header]

    def may_be(column: Column, role: str, what: str) -> InputError:
        return guess.error(f"the column {column.header!r} may be {what}", f"{role}={column.header}", f"{role}=none")

    def may_count(column: Column) -> bool:
        return (
            not column.meaning.noun
            and column.holds_counts
            and column.largest > len(column.texts)
            and len(column.keys) > 1
        )

    if kind is MATCHES and not guess.has("games"):
        yield from (may_be(each, "games", "how many games each row stands for") for each in possible_counts(guess))
    if kind is MATCHUPS and not guess.has("games", "wins", "record") and "games" not in named:
        yield from (may_be(each, "games", "the games behind each win rate") for each in left if may_count(each))
    if kind is MATCHUPS and _rates_are_far_from_counts(guess):
        rate, wins = roles["win_rate"].header, roles["wins"].header
        yield guess.error(f"{rate!r} is far from what the wins and losses give", f"wins={wins}", f"win_rate={rate}")
    if kind is ENTRIES and guess.has("archetype") and not guess.repeats("archetype") and "count" not in named:
        counts = [
            each for each in guess.left_over("count", 0.85) if not is_event_size(each, guess) and each.largest > 1
        ]
        counts += [each for each in left if may_count(each) and not guess.has("player")]
        yield from (may_be(each, "count", "how many played each deck") for each in counts if len(each.texts) > 1)
    if kind is MATCHES and guess.has("opposing_score") and not named.keys() & {"score", "opposing_score"}:
        own, other = roles["score"], roles["opposing_score"]
        is_long = max(own.largest, other.largest) > 2 and len(own.texts) > 1 and other.meaning.noun == "wins"
        if is_long and not guess.has("player", "winner", "tournament") and not guess.repeats("archetype", "opponent"):
            cause = f"{own.header!r} and {other.header!r} could be the games of one match, or count many matches"
            yield guess.error(cause, f"score={own.header}", f"wins={own.header}")


def _rates_are_far_from_counts(totals: Guess) -> bool:
    """In most rows, by more than draws or shrinking explain."""
    wins, losses, rates = (
        totals.roles[role].numbers if totals.has(role) else None for role in ("wins", "losses", "win_rate")
    )
    if wins is None or losses is None or rates is None or totals.roles["win_rate"].meaning.side == "b":
        return False
    games = wins + losses
    gaps = np.abs(rates / (100 if np.nanmax(rates) > 1 else 1) * games - wins) - 0.15 * games
    return bool((games >= 20).any() and np.mean(gaps[games >= 20] > 0) > 0.5)

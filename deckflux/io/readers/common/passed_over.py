"""Columns without a role that look as if they should have one, and would change the series if they had."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.io.readers.common.reader import ENTRIES, MATCHES, MATCHUPS, SHARES, Kind
from deckflux.io.readers.common.samples import Column, columns_of
from deckflux.io.readers.common.tallies import may_be_match_length
from deckflux.io.tables import Table

_RESULT_NOUNS = {"result": "winner", "score": "score", "record": "record", "win_rate": "win_rate"}
_RESULT_NOUNS |= {noun: noun for noun in ("wins", "losses", "draws")}
_RESULT_ROLES = frozenset({*_RESULT_NOUNS.values(), "winning_deck", "losing_deck"})
_PERIOD_WORDS = frozenset({"date", "week", "wk", "month", "quarter", "season", "period"})
_SAME_OCCASION = pd.Timedelta(days=7)


@dataclass(frozen=True)
class Doubt:
    """A column at `at` that `looks` like "a date", say, and the sentence that says so."""

    at: int
    looks: str
    text: str


def passed_over_doubts(table: Table, kind: Kind[Any], rest: Sequence[int], is_spread: bool) -> Iterator[Doubt]:
    """Each column at `rest` that looks like a date, a count, a result or a second column of decks."""
    checks = (_as_date, _beside_spread) if is_spread else (_as_date, _as_decks, _as_count, _as_result)
    columns = columns_of(table)
    used = {role: columns[at] for role, at in table.roles.items()}
    for column in (columns[at] for at in rest):
        if not column.distinct:
            continue
        for check in checks:
            if found := check(column, used, kind):
                looks, role = found
                if not table.named & (_RESULT_ROLES if role in _RESULT_ROLES else {role}):
                    yield Doubt(column.at, looks, _sentence(column, looks, role, used))
                break


def _sentence(column: Column, looks: str, role: str, used: dict[str, Column]) -> str:
    found = f"{column.header or f'column {column.at + 1}'!r} looks like {looks} but is passed over"
    if not role:
        return f"{found}."
    if looks == "a result" and role == "opponent":
        return f"{found}. For matchups, add a column with the opponent's deck or the match's id."
    if not column.header:
        return f"{found}. To use it, head it {role!r}."
    flag = f"{role}={column.header}" if column.header.replace("_", "").isalnum() else f'"{role}={column.header}"'
    if role in used:
        return f"{found} for {used[role].header!r}. To use it instead, give --columns {flag}."
    return f"{found}. To use it, give --columns {flag}; {role}=none ends this warning."


def _as_date(column: Column, used: dict[str, Column], kind: Kind[Any]) -> tuple[str, str] | None:
    if len(column.distinct) < 2:
        return None
    dates, period = column.dates, used.get("period")
    if dates is None:
        is_time = column.meaning.noun == "period" and _PERIOD_WORDS & set(column.meaning.words)
        is_season = period is not None and period.dates is None and "season" in column.meaning.words
        is_lost = period is None or (is_season and not column.goes_with(period))
        return ("a date", "period") if is_time and is_lost else None
    if period is not None and (column.meaning.noun == "aside" or _agrees_in_time(dates, period)):
        return None
    return "a date", "period"


def _agrees_in_time(dates: pd.Series, period: Column) -> bool:
    if period.dates is not None and not (np.abs(dates.to_numpy() - period.dates.to_numpy()) > _SAME_OCCASION).any():
        return True
    return len(period.distinct) > 1 and _are_apart(dates, period)


def _are_apart(dates: pd.Series, period: Column) -> bool:
    """Whether each period's dates end before the next one's begin."""
    spans = dates.groupby(np.array(period.texts)).agg(["min", "max"]).dropna().sort_values("min")
    return bool((spans["max"].to_numpy()[:-1] <= spans["min"].to_numpy()[1:]).all())


def _as_decks(column: Column, used: dict[str, Column], kind: Kind[Any]) -> tuple[str, str] | None:
    role = "opponent" if column.meaning.side == "b" else "archetype"
    decks = [used[side] for side in ("archetype", "opponent", "winning_deck", "losing_deck") if side in used]
    if column.meaning.noun == "deck":
        is_deck = column.holds_names and column.meaning.side not in ("winner", "loser")
    else:
        is_deck = not column.meaning.noun and len(decks) == 1 and column.shares_names_with(decks[0])
        role = "opponent"
    if not is_deck or any(column.goes_with(deck) and deck.goes_with(column) and deck.repeats for deck in decks):
        return None
    return None if any(column.texts == deck.texts for deck in decks) else ("a second column of decks", role)


def _beside_spread(column: Column, used: dict[str, Column], kind: Kind[Any]) -> tuple[str, str] | None:
    """In a square or a wide sheet. A total, or a square's overall results, only says again what its cells say."""
    noun, is_wide = column.meaning.noun, kind is SHARES
    if noun == "deck" and column.holds_names and not any(column.texts == each.texts for each in used.values()):
        return "a second column of decks", ""
    if noun in ("count", "games") and column.holds_amounts and not used.keys() & {"share", "count"}:
        return None if is_wide and "total" in column.meaning.words else ("a count", "" if is_wide else "count")
    return ("a result", "") if is_wide and noun in _RESULT_NOUNS else None


def _as_count(column: Column, used: dict[str, Column], kind: Kind[Any]) -> tuple[str, str] | None:
    numbers, noun = column.numbers, column.meaning.noun
    if numbers is None or column.meaning.side:
        return None
    if kind in (MATCHES, ENTRIES):
        if kind is ENTRIES and not noun and _may_count(numbers) and _lists_each_deck_once(used):
            noun = "count"
        if noun not in ("count", "games", "share") or ("tournament" in used and column.goes_with(used["tournament"])):
            return None
        if kind is MATCHES:
            is_harmless = may_be_match_length(column) or noun == "share" or np.nanmax(numbers) <= 1
            return None if is_harmless else ("a count", "games")
        return None if noun == "games" else (f"a {noun}", noun)
    role = "games" if kind is MATCHUPS else "count"
    known = _known_counts(used, role)
    if noun == "share" and kind is not MATCHUPS:
        known += [used["share"].numbers] if "share" in used and used["share"].numbers is not None else []
        return None if any(_in_proportion(numbers, each, used) for each in known) else ("a share", "share")
    is_count = noun in ("count", "games") or (not noun and not known and _may_count(numbers))
    if not is_count or not column.holds_amounts or any(np.allclose(numbers, each, equal_nan=True) for each in known):
        return None
    if kind is MATCHUPS and "record" in used:
        return None
    return None if known and _is_sum_over_rows(column, used) else ("a count", role)


def _lists_each_deck_once(used: dict[str, Column]) -> bool:
    """As a tournament's summary does, and its entries hardly ever."""
    rows = list(zip(*(used[role].texts for role in ("tournament", "period", "archetype") if role in used), strict=True))
    return "player" not in used and len(set(rows)) == len(rows)


def _known_counts(used: dict[str, Column], role: str) -> list[Floats]:
    numbers = {name: column.numbers for name, column in used.items() if column.numbers is not None}
    known = [numbers[name] for name in (role, "games") if name in numbers]
    if "wins" in numbers and "losses" in numbers:
        decided = numbers["wins"] + numbers["losses"]
        known += [decided, decided + np.nan_to_num(numbers.get("draws", 0.0))]
    return known


def _may_count(numbers: Floats) -> bool:
    """Whole numbers that are not the rows' own, and not the same throughout."""
    given = numbers[~np.isnan(numbers)]
    return bool((given % 1 == 0).all() and given.max() > len(given) and len(set(np.diff(given))) > 1)


def _is_sum_over_rows(column: Column, used: dict[str, Column]) -> bool:
    """The same number for a whole period, tournament or, among pairs, deck."""
    groups = [used[role] for role in ("period", "tournament") if role in used]
    groups += [used["archetype"]] if "opponent" in used else []
    return len(column.distinct) == 1 or any(group.repeats and column.goes_with(group) for group in groups)


def _in_proportion(numbers: Floats, other: Floats, used: dict[str, Column]) -> bool:
    rows = pd.DataFrame({"ours": numbers, "theirs": other})
    periods = np.array(used["period"].texts) if "period" in used else np.zeros(len(rows))
    parts = rows / rows.groupby(periods).transform("sum")
    return not ((parts["ours"] - parts["theirs"]).abs() > 0.01).any()


def _as_result(column: Column, used: dict[str, Column], kind: Kind[Any]) -> tuple[str, str] | None:
    noun, has_results = column.meaning.noun, bool(_RESULT_ROLES & set(used))
    if noun not in _RESULT_NOUNS and (noun or not (column.holds_results or column.holds_records)):
        return None
    role = _RESULT_NOUNS.get(noun, "winner")
    if kind is MATCHES:
        is_result = column.holds_results or column.holds_records or noun == "result"
        return ("a result", "winner") if is_result and "losing_deck" not in used else None
    if kind is MATCHUPS:
        # A rate beside counts, or one side's losses beside the other's wins, says the same again.
        is_rival = role in used or (role in ("wins", "draws") and "record" not in used and column.meaning.side != "b")
        is_same = role in used and column.numbers is not None and column.goes_with(used[role])
        is_same = is_same and used[role].goes_with(column) and role == "win_rate"
        is_idle = role == "win_rate" and ("wins" in used or "record" in used)
        return ("a result", role) if is_rival and not is_same and not is_idle else None
    if kind is ENTRIES and not has_results and column.holds_results:
        return "a result", "opponent"
    if has_results or not (column.holds_records or (role in ("wins", "losses") and column.holds_amounts)):
        return None
    return "a result", "record" if column.holds_records else role

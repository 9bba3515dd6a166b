"""What each row of a share list weighs, from its stated share, its count, or both."""

import re

import numpy as np
import pandas as pd

from deckflux.core.arrays import Ints
from deckflux.core.names import deck_key
from deckflux.core.notes import Note, info
from deckflux.core.words import quoted
from deckflux.io.readers.common.columns import when_of
from deckflux.io.tables import Table, first_line
from deckflux.io.values import parse_numbers

MOST_OF_WHOLE = 1.02  # the most that rounded shares can sum to
_LEAST_OF_WHOLE = 0.95  # shares that sum to less are those of the leading decks alone
_ROUNDING = 0.01  # by which a share and its count may differ
_GAMES = re.compile(r"(?i)game|match|battle")


def share_weights(table: Table, notes: list[Note], is_stored: bool) -> pd.DataFrame:
    """The rows of `Observations.shares`. A share is of its own event, and the events of a period pool by their counts.

    `stated` is the share as a fraction, and `rest` the play that its event does not list, per unit of the listed.
    """
    blank = pd.Series(np.nan, index=table.cells.index)
    rows = pd.DataFrame({"when": when_of(table), "archetype": table.names("archetype")})
    period = pd.factorize(rows["when"], use_na_sentinel=False)[0]
    event = pd.factorize(period * len(table) + _codes(table.text("tournament")))[0]
    counts = table.counts("count") if "count" in table else blank
    stated = _fractions(table, event) if "share" in table else blank
    table.refuse(counts.isna() & stated.isna(), "the deck has no share or count; write 0 if it was not played")
    is_counted, is_stated = (_sums(column.isna(), event) == 0 for column in (counts, stated))
    cause = "this period has counts for some decks and shares for others; give one kind for all"
    table.refuse(~(is_counted | is_stated), cause)
    counts, stated = counts.where(is_counted), stated.where(is_stated)
    size, total = _sums(counts, event), _sums(stated, event)
    if is_stored:
        return rows.assign(count=counts, weight=(stated / total).fillna(0).where(is_stated, counts))

    stated = stated.mask(_holds_several_events(table, event, total > MOST_OF_WHOLE, is_counted, notes))
    # Whole percents may fall well short by rounding alone, as their counts then show.
    is_rounded = ((counts / size - stated).abs() < 0.00501) & np.isclose(100 * stated, (100 * stated).round())
    stated = stated.mask(_sums(~is_rounded, event) == 0)
    differs = (counts / size - stated / total).abs() * total.clip(upper=1) > _ROUNDING
    if differs.any() and not _shares_go_first(table, differs, notes):
        stated = stated.mask(is_counted)
    by_share, rest = stated.notna() & (~is_counted | bool(differs.any())), rest_of(total.where(stated.notna()))
    off = (total - 1).abs().where(by_share & (rest == 0))
    if off.max() > 0.005:
        found = f"The shares in {table.short_name} sum to {100 * total.iloc[int(off.argmax())]:.4g}%"
        notes.append(info("shares_rescaled", f"{found}{' in one period' if event.any() else ''}; they are rescaled."))
    if len(set(event[~is_counted])) > len(set(period[~is_counted])):
        notes.append(info("events_without_counts", f"The events in {table.short_name} have no counts, so weigh alike."))
    weights = (stated * (size / total).where(is_counted, 1 / total.clip(lower=1))).where(by_share, counts)
    return rows.assign(count=counts, weight=weights, stated=stated.where(rest > 0), rest=rest)


def _codes(names: pd.Series) -> Ints:
    """Numbers for a categorical column's names, which are equal for two spellings of one."""
    return np.asarray(pd.factorize(np.array([*map(deck_key, names.cat.categories)], object))[0][names.cat.codes])


def _sums(values: pd.Series, event: Ints) -> pd.Series:
    """The sum over each row's event, without blanks. On hundreds of small files, `groupby` would take most time."""
    return pd.Series(np.bincount(event, np.nan_to_num(values.to_numpy(float)))[event], values.index)


def _holds_several_events(
    table: Table, event: Ints, is_over: pd.Series, is_counted: pd.Series, notes: list[Note]
) -> pd.Series:
    """Where decks are named again among shares that sum to over 100%, as in events that no column tells apart."""
    names = table.names("archetype")
    repeated = pd.Series(event * len(table) + _codes(names), names.index).duplicated()
    are_several = is_over & (_sums(repeated, event) > np.where(is_counted, 0, np.bincount(event)[event] / 4))
    cause = "{} is listed again in its period, whose shares sum to over 100%; add a column of counts or of events"
    table.refuse(repeated & are_several & ~is_counted, f"{cause}, or keep one row for each deck", "archetype")
    if repeated.any():
        found = f"{table.short_name} repeats {quoted(names[repeated.to_numpy()].unique().tolist(), 4)} within a period"
        notes.append(info("repeated_deck", f"{found}; the rows are added up."))
    return are_several


def rest_of(totals: pd.Series) -> pd.Series:
    """The play that shares with these totals leave over, per unit of theirs."""
    return (1 / totals - 1).where((totals > 0) & (totals < _LEAST_OF_WHOLE - 1e-9), 0.0)


def period_totals(numbers: pd.Series, when: pd.Series) -> pd.Series:
    return pd.Series(numbers.to_numpy()).groupby(when.to_numpy(), dropna=False).transform("sum")


def refuse_thousands(table: Table) -> None:
    """Raise if shares that do not sum to a whole may be counts, in which 1.500 is 1500."""
    table.parsed("share", lambda texts: parse_numbers(["" if "%" in text else text for text in texts], counts=True))


def _fractions(table: Table, event: Ints) -> pd.Series:
    """The column of shares as fractions. A number without a sign is a percent or a fraction, by its event's sum."""
    shares = table.numbers("share")
    table.refuse(shares < 0, "{} is negative", "share")
    marked = table.marks("share", lambda text: "%" in text)
    plain, signed = (_sums(shares.where(rows), event) for rows in (~marked, marked))
    # 1.500 beside 90 may be 1500, unless the sum is 100. If no number is plain digits, both readings give one result.
    is_whole = np.isclose(plain + signed, 100, atol=2) | (plain <= MOST_OF_WHOLE)
    if not is_whole.all() and table.marks("share", lambda text: text.isdigit() and text != "0").any():
        refuse_thousands(table)
    are_fractions = ((signed + 100 * plain - 100).abs() < (signed + plain - 100).abs()) & ~marked
    are_fractions |= (signed == 0) & ~marked & (_sums(shares > 1, event) == 0)  # as of line-ups
    return shares / np.where(are_fractions, 1, 100)


def _shares_go_first(table: Table, differs: pd.Series, notes: list[Note]) -> bool:
    """Which of two columns that disagree to go by. Games may well differ from the shares, as winners play more."""
    if "count" in table.named and "share" not in table.named:
        return False
    share, count = table.header("share"), table.header("count")
    if "share" in table.named or _GAMES.search(count):
        found = f"In {table.short_name}, the shares are those of {share!r}, and {count!r} gives the sample's size."
        notes.append(info("shares_and_counts_differ", found))
        return True
    raise table.error(
        f"{share!r} and {count!r} give this deck different shares; correct one, or say which to go by",
        first_line(differs),
        code="shares_and_counts_differ",
        option="columns",
        value=f"share={share}",
        advice=f'give --columns "share={share}" or --columns "count={count}"',
    )

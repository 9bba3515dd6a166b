"""How large a series can be measured. Each period keeps square tables of its decks, so pairs of decks set the cost."""

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.series import MetaSeries, is_unclassified

MAX_DECK_PAIRS = 100_000_000  # 17 bytes each
# Work on a period needs a dozen more square tables, and cubic time to fit strengths. A lone list of shares needs less.
MAX_DECKS_A_PERIOD = 3_000
MAX_LOCAL_AIS_ROWS = 20_000_000

_REMEDY = "pool the rarest decks with `deckflux import --min-share`"


def check_measurable(*measured: MetaSeries) -> None:
    """Refuse series that are too large to be measured together, before any square table is built."""
    counts = [_decks_by_period(series) for series in measured]
    lone_share_list = sum(map(len, counts)) == 1 and not any(series.has_win_rates for series in measured)
    for series, decks in zip(measured, counts, strict=True):
        if (decks > MAX_DECKS_A_PERIOD).any() and not lone_share_list:
            cause = f"{decks.max():,} archetypes are more than the limit of {MAX_DECKS_A_PERIOD:,} in a period"
            raise InputError(f"{cause}; {_REMEDY}", series.name, f"period {decks.idxmax()}")
    pairs = sum(int((decks**2).sum()) for decks in counts)
    if pairs > MAX_DECK_PAIRS:
        cause = f"archetypes², summed over the periods, is {pairs:,}, more than the limit of {MAX_DECK_PAIRS:,}"
        names = " and ".join(series.name for series in measured)
        raise InputError(f"{cause}; {_REMEDY}, or take fewer periods", names)


def check_local_ais_rows(rows: int, series: MetaSeries) -> None:
    if rows > MAX_LOCAL_AIS_ROWS:
        cause = f"local AIS has {rows:,} rows, more than the limit of {MAX_LOCAL_AIS_ROWS:,}"
        raise InputError(f"{cause}; {_REMEDY}, or read the report's table of the most played ones", series.name)


def _decks_by_period(series: MetaSeries) -> "pd.Series[int]":
    """The number of classified decks played in each period that has one."""
    classified = [name for name in series.archetypes if not is_unclassified(name)]
    played = series.shares[(series.shares["share"] > 0) & series.shares["archetype"].isin(classified)]
    return played.groupby("period", observed=True).size()

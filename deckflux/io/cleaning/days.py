"""A dated log, day by day, under the names that its series gave the decks."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools
from deckflux.core.names import OTHER, deck_key, fold
from deckflux.core.series import DAY_COLUMNS, PLAYER_DAY_COLUMNS, TOP_CUTS, DailyPlay, MetaSeries, is_unclassified
from deckflux.core.time_axis import day_number, day_numbers
from deckflux.io.cleaning.names import class_of_unknown, without_class
from deckflux.io.cleaning.periods import PeriodBins
from deckflux.io.cleaning.shares import DEFAULT_MIN_SHARE
from deckflux.io.observations import Observations, time_kind
from deckflux.io.preparation import Preparation

_LAST_DAYS = 14

_Rename = Callable[[pd.Series], pd.Series]


def daily_play(
    observed: Observations, series: MetaSeries, bins: PeriodBins, options: Preparation, edge: float
) -> DailyPlay | None:
    """The play of each day between the start and the end; None unless days are finer than the series' periods.

    `edge` is that of the players who report, which is taken out of the results.
    """
    if observed.days is not None:
        decks, players = observed.days.decks, observed.days.players
    elif observed.shares is not None and _is_daily(observed.shares, observed.is_log, bins):
        decks = pd.DataFrame({"date": observed.shares["when"].dt.floor("D"), "count": observed.shares["weight"]})
        decks, players = decks.assign(archetype=observed.shares["archetype"]), _players(observed.spells, series, bins)
    else:
        return None
    decks = decks[bins.in_bounds(decks["date"])]
    rename = _renaming(decks, observed, series, bins, options)
    parts = [decks.assign(archetype=rename(decks["archetype"]))]
    if observed.days is None:
        parts += _results(observed, rename, options.perspectives or observed.perspectives, edge)
    if (cuts := observed.top_cuts) is not None:
        columns = {"date": cuts["when"], "archetype": rename(cuts["archetype"]), TOP_CUTS: cuts["count"]}
        parts.append(pd.DataFrame(columns))
    rows = pd.concat([part.astype({"archetype": object}) for part in parts])
    rows = rows.reindex(columns=[*DAY_COLUMNS, *rows.columns.intersection([TOP_CUTS])])
    rows = rows[bins.in_bounds(rows["date"])].astype({"date": "datetime64[s]"})
    decks = rows.groupby(["date", "archetype"]).sum().round(2).reset_index().infer_objects()
    if players is not None:
        players = players[bins.in_bounds(players["date"])].reset_index(drop=True)
        players = players.assign(archetype=rename(players["archetype"]).astype(str))
    return DailyPlay(decks, players if players is not None and len(players) else None)


def _is_daily(shares: pd.DataFrame, is_log: bool, bins: PeriodBins) -> bool:
    """Whether the rows are a log's, or daily counts, and fall on more days than begin a period."""
    if bins.kind != "dates" or not bins.days:
        return False
    days = np.unique(day_numbers(shares["when"]))
    if np.isin(days, bins.starts).all():
        return False
    return is_log or bool(shares["count"].notna().all() and len(days) > 1 and np.median(np.diff(days)) == 1)


def _renaming(
    decks: pd.DataFrame, observed: Observations, series: MetaSeries, bins: PeriodBins, options: Preparation
) -> _Rename:
    """A function from raw names to the series'. A deck that grows large only after the last period is named too."""
    spelling = {deck_key(name): name for name in series.archetypes}
    own = {fold(name): name for name in series.archetypes}
    aliases = {deck_key(old): new for old, new in series.aliases.items() if old not in observed.aliases}

    def settled(name: str) -> str:
        name = aliases.get(deck_key(name), name)
        family = class_of_unknown(name) if options.unclassified == "class" else None
        name = f"{OTHER} {family}" if family else without_class(name)
        return own.get(fold(name)) or spelling.setdefault(deck_key(name), name)

    late = decks[day_numbers(decks["date"]) >= bins.ends[-1]]
    counts = late["count"].groupby(late["archetype"].astype(object).map(settled)).sum()
    kept = {*series.archetypes, *counts.index[counts >= (options.min_share or DEFAULT_MIN_SHARE) * counts.sum()]}

    def rename(column: pd.Series) -> pd.Series:
        codes, old = pd.factorize(column)  # a log has millions of rows, and few decks
        names = [name if name in kept or OTHER not in series.archetypes else OTHER for name in map(settled, old)]
        new_codes, new = pd.factorize(pd.Series(names, dtype=object))
        return pd.Series(pd.Categorical.from_codes(new_codes[codes], new), column.index)

    return rename


def _results(observed: Observations, rename: _Rename, perspectives: str | None, edge: float) -> list[pd.DataFrame]:
    """Wins and losses by date and archetype, in a table for each side of the games."""
    if (rows := observed.matchups) is None or rows.empty:
        return _stated_results(observed, rename)
    if time_kind(rows["when"]) != "dates" or rows["games"].isna().any():
        return []
    dates, decks, opponents = rows["when"].dt.floor("D"), rename(rows["archetype"]), rename(rows["opponent"])
    games = rows["games"] * (_is_classified(decks) & _is_classified(opponents)) / (2 if perspectives == "same" else 1)
    wins, losses = games * rows["win_rate"], games * (1 - rows["win_rate"])
    if edge and wins.any() and losses.any():
        extra = min(edge * games.sum(), wins.sum()) if edge > 0 else max(edge * games.sum(), -losses.sum())
        wins, losses = wins * (1 - extra / wins.sum()), losses * (1 + extra / losses.sum())
    return [_summed(dates, decks, wins, losses), _summed(dates, opponents, losses, wins)]


def _stated_results(observed: Observations, rename: _Rename) -> list[pd.DataFrame]:
    """The same from a share list that gives each deck's record."""
    if (rows := observed.shares) is None or "games" not in rows:
        return []
    wins = rows["games"] * rows["win_rate"]
    return [_summed(rows["when"].dt.floor("D"), rename(rows["archetype"]), wins, rows["games"] - wins)]


def _is_classified(decks: pd.Series) -> Bools:
    return np.asarray(~np.array([*map(is_unclassified, decks.cat.categories)], bool)[decks.cat.codes.to_numpy()])


def _summed(dates: pd.Series, decks: pd.Series, wins: pd.Series, losses: pd.Series) -> pd.DataFrame:
    rows = pd.DataFrame({"date": dates, "archetype": decks, "wins": wins, "losses": losses}, copy=False)
    sums = rows.groupby(["date", "archetype"], observed=True).sum().reset_index()
    return sums[sums["wins"] + sums["losses"] > 0]


def _players(spells: pd.DataFrame | None, series: MetaSeries, bins: PeriodBins) -> pd.DataFrame | None:
    """Players' decks by day, kept only where a review needs them: in periods that a patch divides, and at the end."""
    if spells is None or spells.empty or time_kind(spells["when"]) != "dates":
        return None
    days = day_numbers(spells["when"])
    patches = np.array([day_number(event.day) for event in series.events if event.is_patch and event.day], float)
    divided = ((bins.starts < patches[:, None]) & (patches[:, None] < bins.ends)).any(axis=0)
    wanted = np.append(divided | (bins.ends > bins.ends[-1] - _LAST_DAYS), True)
    at = np.searchsorted(bins.starts, days, side="right") - 1  # -1, before the first period, takes the last place
    rows = spells[wanted[at]]
    rows = rows.assign(date=rows["when"].dt.floor("D").astype("datetime64[s]"))[list(PLAYER_DAY_COLUMNS)]
    return rows.drop_duplicates(keep="last").astype({"player": str})

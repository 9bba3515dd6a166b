"""The meta series: the one type that holds observed and simulated data alike."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.estimate import Estimate, Estimator
from deckflux.core.estimate import Snapshot as Snapshot
from deckflux.core.events import SeriesEvent as SeriesEvent
from deckflux.core.exposure import exposure
from deckflux.core.matchups import DEFAULT_PRIOR_GAMES, complete_matrix
from deckflux.core.names import fold, unknown
from deckflux.core.notes import Note
from deckflux.core.period_labels import VERSION, iso_day, time_key
from deckflux.core.period_labels import Period as Period
from deckflux.core.played_lists import PlayedLists
from deckflux.core.pooling import Evidence
from deckflux.core.time_axis import TimeAxis, date_of, day_number, day_numbers

DAY_COLUMNS = ("date", "archetype", "count", "wins", "losses")
TOP_CUTS = "top_cuts"  # a further column of the days, where there are any
PLAYER_DAY_COLUMNS = ("date", "player", "archetype")
UNCLASSIFIED = frozenset({"unknown", "other"})
SIMULATED_FROM = "simulated_from"  # the key of `preparation` under which a run records its observed start
MATCHUP_COLUMNS = ("period", "archetype", "opponent", "win_rate", "games")
PLAYER_COLUMNS = ("player", "period", "archetype", "wins", "losses")


@dataclass(frozen=True, eq=False)
class DailyPlay:
    """What a series keeps of a dated log by day, so that it can be cut at a patch's date.

    Both tables are in time order, and hold the days of a period that was dropped as partial too.

    `decks` has a row for each deck and day: date, archetype, count (as in the shares), wins and losses. Results are
    against classified decks, mirrors included, with a draw as half of each and the edge of reporting players taken out.
    If entries were left out of the shares, as top cuts are, the column top_cuts counts them.
    A deck that the series ever names has that name on every day.
    `players` has date, player and archetype, only where whole periods would not do: for the periods that a patch
    divides, and those that hold the last two weeks.
    """

    decks: pd.DataFrame
    players: pd.DataFrame | None = None


def is_unclassified(archetype: str) -> bool:
    """Whether this label pools unlike decks. Players never choose such a label."""
    return fold(archetype) in UNCLASSIFIED


@dataclass(frozen=True, eq=False)
class MetaSeries:
    """Shares and matchups of deck archetypes, period by period.

    Attributes:
        shares: The columns period, archetype, share (sums to 1 in a period) and count (NaN if not known). It may also
            have win_rate and games, a deck's overall record (each NaN if not known).
        matchups: The columns period, archetype, opponent, win_rate (raw; a draw is half a win) and games (NaN if not
            known), with each pair once a period, in either direction, and no mirrors.
        classes: Each archetype's class, where it has one.
        events: The calendar of changes to the game.
        players: If known, a row for each player's spell on a deck (a tournament, or a period), in time order: player,
            period, archetype, wins, losses.
        name: Its name in reports and messages.
        origin: Whose data it is, for the credit in reports.
        synthetic: Whether it was invented or simulated.
        period_days: The length of a period; None if periods are irregular, or nothing says.
        prior_games: The weight of the prior that shrinks a thin matchup, in games.
        aliases: Other names of archetypes, each with the name that is used here.
        preparation: The options of the import that made it.
        notes: What that import kept, dropped, filled in and assumed.
        overlapping: Whether a period may count the same games as the one before it.
        lists: If known, the deck list that each tournament entry played.
        days: If the series is of a dated log, its play day by day.
    """

    shares: pd.DataFrame
    matchups: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=list(MATCHUP_COLUMNS)))
    classes: Mapping[str, str] = field(default_factory=dict)
    events: tuple[SeriesEvent, ...] = ()
    players: pd.DataFrame | None = None
    name: str = "series"
    origin: str = ""
    synthetic: bool = False
    period_days: float | None = None
    prior_games: float = DEFAULT_PRIOR_GAMES
    aliases: Mapping[str, str] = field(default_factory=dict)
    preparation: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    overlapping: bool = False
    lists: PlayedLists | None = None
    days: DailyPlay | None = None

    def __post_init__(self) -> None:
        # Stored notes, and those that a user gives, are plain strings.
        notes = tuple(note if isinstance(note, Note) else Note.parse(note) for note in self.notes)
        object.__setattr__(self, "notes", notes)

    @cached_property
    def periods(self) -> tuple[Period, ...]:
        """In time order."""
        return tuple(sorted(self.shares["period"].drop_duplicates().tolist(), key=time_key))

    @cached_property
    def time(self) -> TimeAxis:
        """When the periods begin and end, and where events fall among them."""
        return TimeAxis.of(self.periods, self.period_days)

    @cached_property
    def archetypes(self) -> tuple[str, ...]:
        """Most played first."""
        totals = self.shares.groupby("archetype", observed=True)["share"].sum()
        return tuple(map(str, totals.sort_values(ascending=False, kind="stable").index))

    @cached_property
    def has_overall_win_rates(self) -> bool:
        return "win_rate" in self.shares and bool(self.shares["win_rate"].notna().any())

    @property
    def has_win_rates(self) -> bool:
        return self.has_overall_win_rates or not self.matchups.empty

    @cached_property
    def has_days(self) -> bool:
        """Whether it has `days` that add up to its periods, as they no longer do once its shares are edited.

        The days may stop within the last period, since an `end` for a prepared series cuts them and not it.
        """
        if self.days is None or self.days.decks.empty or not self.time.is_dated:
            return False
        time, rows = self.time, self.days.decks
        days = day_numbers(rows["date"])
        at = np.searchsorted(time.starts, days, side="right") - 1
        inside = (at >= 0) & (days < time.ends[at])
        summed = rows["count"][inside].groupby([np.array(self.periods)[at[inside]], rows["archetype"][inside]]).sum()
        whole = [period for period, end in zip(self.periods, time.ends, strict=True) if end <= days.max() + 1]
        stated = self.shares[self.shares["period"].isin(whole)].set_index(["period", "archetype"])["count"].dropna()
        stated = stated[~stated.index.isin(list(filter(is_unclassified, stated.index.unique(1))), level=1)]
        return bool(np.allclose(summed.reindex(stated.index, fill_value=0.0), stated, atol=0.5))

    @property
    def end_day(self) -> float:
        """The first day of its `time` on which it knows of no play: after its last day, or else its last period."""
        if self.days is not None and len(self.days.decks):
            return float(day_numbers(self.days.decks["date"]).max() + 1)
        return float(self.time.ends[-1])

    def share_table(self, unclassified: bool = False) -> pd.DataFrame:
        """The shares, with a row for each period and a column for each archetype.

        Args:
            unclassified: Keep "Unknown" and "Other". By default they are left out, and the rest rescaled to sum to 1.
        """
        names = [name for name in self.archetypes if unclassified or not is_unclassified(name)]
        table = self.shares.pivot_table("share", "period", "archetype", aggfunc="sum", observed=True)
        table = table.reindex(index=list(self.periods), columns=names).fillna(0.0)
        return table.div(table.sum(axis=1), axis=0).fillna(0.0)

    def find_period(self, wanted: object) -> Period:
        """The period with this label or, for a date, the last one that starts by that day."""
        text = re.sub(r"(?<=\d) (?=\d)", "T", str(wanted).strip())
        if isinstance(wanted, float) and f"{text}0" in self.periods:  # the number 1.10 is 1.1
            cause = f'a number cannot tell patch {text} from {text}0; put it in quotes, as "{text}0"'
            raise InputError(cause, self.name)
        for period in self.periods:
            if period == wanted or str(period) == text:
                return period
        if (version := VERSION.fullmatch(str(wanted).strip())) and version[1].casefold() in self.periods:
            return version[1].casefold()
        if self.time.is_dated and _is_iso_date(text):
            begun = [period for period in self.periods if str(period)[: len(text)] <= text]
            if begun and day_number(text) - self.time.starts[-1] < (self.period_days or 1):
                return begun[-1]
            raise InputError(f"unknown period {text!r}: no period holds that day ({self._span})", self.name)
        if text == "1" and len(self.periods) == 1:  # as a lone period is called where nothing dates it
            return self.periods[0]
        cause = unknown("period", text, map(str, self.periods))
        raise InputError(f"{cause} ({self._span})", self.name)

    @property
    def _span(self) -> str:
        return f"the series runs from {self.periods[0]} to {self.periods[-1]}"

    def until(self, when: object) -> "MetaSeries":
        """The series as it was known when the day `when` began. That day itself falls after the cut.

        Shares and matchups are kept of the periods that had ended by then; lists, daily play and events, of every
        earlier day.

        Args:
            when: A date, or a day of the series' `time`.
        """
        return self.window(-np.inf, when)

    def window(self, first: object, end: object) -> "MetaSeries":
        """The series from the day `first`, which is included, up to the day `end`, which is not.

        Only whole periods are kept. Earlier events stay in the calendar, since what they banned stays banned.

        Args:
            first: A date, or a day of the series' `time`.
            end: The same.
        """
        time, (first_day, end_day) = self.time, map(self._day, (first, end))
        events = [event for event in self.events if (day := time.day_of(event)) is not None and day < end_day]
        kept = (time.starts >= first_day) & (time.ends <= end_day)
        if not kept.any():
            word: Callable[[float], str] = date_of if time.is_dated else "day {:g}".format
            bounds = {"on or after": first_day, "before": end_day}
            days = " and ".join(f"{side} {word(day)}" for side, day in bounds.items() if np.isfinite(day))
            raise InputError(f"no whole period lies {days} ({self._span})", self.name)
        return self._cut(kept, first_day, end_day, events)

    def through(self, period: Period) -> "MetaSeries":
        """The series as it was known when `period` ended.

        Args:
            period: The label of the last period to keep.
        """
        time = self.time
        last, end_day = time.rows[period], time.ends[time.rows[period]]
        # By their periods, since a snapshot shows only what came before it.
        inside = [event for event in self.events if time.rows.get(event.period, np.inf) <= last]
        earlier = [e for e in self.events if (day := time.day_of(e)) is not None and day < time.starts[0]]
        return self._cut(np.arange(len(self.periods)) <= last, -np.inf, end_day, dict.fromkeys([*earlier, *inside]))

    def _cut(self, kept: Bools, first_day: float, end_day: float, events: Iterable[SeriesEvent]) -> "MetaSeries":
        periods = [period for period, keep in zip(self.periods, kept, strict=True) if keep]

        def of_periods(rows: pd.DataFrame) -> pd.DataFrame:
            return rows[rows["period"].isin(periods)]

        def within(rows: pd.DataFrame) -> Bools:
            days = day_numbers(rows["date"])
            return (days >= first_day) & (days < end_day)

        lists, days = self.lists, self.days
        if lists is not None:
            in_periods = lists.entries["period"].isin(periods)
            known = within(lists.entries) if lists.is_dated and self.time.is_dated else in_periods.to_numpy()
            entries = lists.entries.assign(period=lists.entries["period"].astype(object).where(in_periods, None))
            lists = replace(lists, entries=entries).where(known)
        if days is not None:
            players = None if days.players is None else days.players[within(days.players)]
            days = DailyPlay(days.decks[within(days.decks)], players)
        return replace(
            self,
            shares=of_periods(self.shares),
            matchups=of_periods(self.matchups),
            players=None if self.players is None else of_periods(self.players),
            events=tuple(event if event.period in periods else replace(event, period=None) for event in events),
            lists=lists,
            days=days,
        )

    def _day(self, when: object) -> float:
        if isinstance(when, Real):
            return float(when)
        if not (self.time.is_dated and _is_iso_date(str(when))):
            cause = "it is no date such as 2025-03-31" if self.time.is_dated else "the periods have no dates"
            raise InputError(f"cannot cut at {str(when)!r}: {cause}", self.name)
        return day_number(when)

    def snapshot(
        self,
        period: Period | None = None,
        *,
        archetypes: Sequence[str] | None = None,
        prior_games: float | None = None,
    ) -> Snapshot:
        """One period by itself, as arrays.

        A pair with w wins in n games has the win rate (w + k/2) / (n + k), and unseen pairs are filled in.

        Args:
            period: Its label; by default the last.
            archetypes: The decks, over which shares are rescaled; by default the classified ones that were played.
            prior_games: k; by default the series'.
        """
        period = self.periods[-1] if period is None else period
        names, given, counts = self._share_rows[period]
        if archetypes is None:
            played = np.argsort(-given, kind="stable")[: np.count_nonzero(given > 0)]
            archetypes = [name for name in names[played] if not is_unclassified(name)]
        at = _positions(archetypes, names)
        shares, counts = np.nan_to_num(np.append(given, 0.0)[at]), np.append(counts, np.nan)[at]
        if not shares.sum() > 0:
            raise InputError("no classified deck was played", self.name, f"period {period}")
        raw, games = self.raw_matchups(period, archetypes)
        win_rates, filled = complete_matrix(raw, games, self.prior_games if prior_games is None else prior_games)
        return Snapshot(
            period=period,
            archetypes=tuple(archetypes),
            classes=tuple(self.classes.get(name, "") for name in archetypes),
            shares=shares / shares.sum(),
            win_rates=win_rates,
            games=games,
            filled=filled,
            sample_size=np.nan if np.isnan(counts).all() else float(np.nansum(counts)),
        )

    def estimate(
        self,
        period: Period | None = None,
        *,
        archetypes: Sequence[str] | None = None,
        prior_games: float | None = None,
    ) -> Estimate:
        """The meta in one period, as that period and the earlier ones show it, with its error.

        Earlier games count for less, by a half-life chosen from the data, and a patch wipes the past of the decks that
        it hits. A pair with w wins in n such games has the win rate (w + k·p) / (n + k), where p is what the two decks'
        strengths imply. A win rate stated without a count stays as given.

        Args:
            period: Its label; by default the last.
            archetypes: The decks, over which shares are rescaled; by default the classified ones in play, most played
                first. A pair's win rate does not depend on which others are asked for.
            prior_games: k; by default the series'.
        """
        period = self.periods[-1] if period is None else period
        archetypes = list(self.estimate_shares(period)[0].index) if archetypes is None else archetypes
        classes = [self.classes.get(name, "") for name in archetypes]
        prior_games = self.prior_games if prior_games is None else prior_games
        if not self._estimator.shares(self.time.rows[period])[0].reindex(list(archetypes)).sum() > 0:
            raise InputError("no classified deck was played", self.name, f"period {period}")
        return self._estimator.estimate(self.time.rows[period], archetypes, classes, prior_games)

    def estimate_shares(self, period: Period | None = None) -> tuple["pd.Series[float]", float]:
        """The shares of `estimate` by name, and its `sample_size`, without the cost of its square tables.

        They are the period's own, unless its sample is thin: then the periods since the last event top it up.
        """
        shares, counts = self._estimator.shares(self.time.rows[self.periods[-1] if period is None else period])
        classified = np.array([not is_unclassified(name) for name in shares.index], bool)
        return shares[classified] / shares[classified].sum(), float(counts[classified].sum(min_count=1))

    def raw_matchups(self, period: Period, archetypes: Sequence[str]) -> tuple[Floats, Floats]:
        """Win rates (NaN where unseen) and games (0 where unseen) as square arrays, neither shrunk nor filled.

        Both are in the order of `archetypes`, and `win_rates[i, j]` is the fraction that i won against j.
        """
        size = len(archetypes)
        win_rates, games = np.full((size, size), np.nan), np.zeros((size, size))
        if (rows := self._matchup_rows.get(period)) is not None:
            (i, j), rate, count = (_positions(side, archetypes) for side in rows[:2]), *rows[2:]
            known = (i >= 0) & (j >= 0) & (count != 0) & ~np.isnan(rate)
            i, j = i[known], j[known]
            win_rates[i, j], win_rates[j, i] = rate[known], 1 - rate[known]
            games[i, j] = games[j, i] = count[known]
        return win_rates, games

    @cached_property
    def _estimator(self) -> Estimator:
        def hit_by(event: SeriesEvent, decks: Sequence[str]) -> Bools:
            # Not by the bundled table: it would wipe thin samples that still predict later games better than none.
            return exposure(self, event, decks=decks, records=None).hit

        return Estimator(Evidence(self.time, self.shares, self.matchups, self.events, hit_by, self.overlapping))

    @cached_property
    def _share_rows(self) -> dict[Any, list[NDArray[Any]]]:
        return _by_period(self.shares, ["archetype"], ["share", "count"])

    @cached_property
    def _matchup_rows(self) -> dict[Any, list[NDArray[Any]]]:
        return _by_period(self.matchups, ["archetype", "opponent"], ["win_rate", "games"])

    def __repr__(self) -> str:
        span = f"{self.periods[0]} to {self.periods[-1]}"
        return f"<MetaSeries {self.name!r}: {len(self.archetypes)} archetypes, {len(self.periods)} periods, {span}>"


def _by_period(table: pd.DataFrame, names: list[str], numbers: list[str]) -> dict[Any, list[NDArray[Any]]]:
    """Each period's columns as arrays: a table for each period would cost more than what is measured on it."""
    columns = [*(table[key].to_numpy(object) for key in names), *(table[key].to_numpy(float) for key in numbers)]
    rows = table.groupby("period", observed=True).indices
    return {period: [column[at] for column in columns] for period, at in rows.items()}


def _positions(wanted: Iterable[str], among: Iterable[str]) -> Ints:
    """Where each wanted name stands; -1 for one that is not there."""
    known = {name: at for at, name in enumerate(among)}
    return np.array([known.get(name, -1) for name in wanted], int)


def _is_iso_date(text: str) -> bool:
    return not pd.isna(pd.to_datetime(iso_day(text), format="%Y-%m-%d", errors="coerce"))

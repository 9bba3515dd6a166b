"""What a scenario starts from: the series as it was known on that day, its estimated shares, and their notes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array

from deckflux.core.arrays import Bools, Floats, normalise
from deckflux.core.errors import InputError
from deckflux.core.estimate import Estimate
from deckflux.core.events import SeriesEvent
from deckflux.core.exposure import RECENT_DAYS, present_play
from deckflux.core.list_use import ListUse
from deckflux.core.notes import Note, info, warning
from deckflux.core.period_labels import Period, is_date, iso_day
from deckflux.core.played_lists import PlayedLists
from deckflux.core.series import DailyPlay, MetaSeries, is_unclassified
from deckflux.core.time_axis import date_of, day_number, day_numbers
from deckflux.core.words import counted
from deckflux.io.cleaning.shares import DEFAULT_MIN_SHARE
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.scenario.schema import Scenario
from deckflux.sim.state_space.kernel import XX
from deckflux.sim.state_space.tracking import Drift, Tracker

# The model reads this many days or, of a series without days, at least this many periods. More gains nothing.
_DAYS_READ, _PERIODS_READ = 182, 12
# Earlier periods add nothing to one that counts this many decks.
_LARGE_SAMPLE = 10_000
# After a ban, the decks that it hit are held to their play in so many of the latest days.
_DAYS_SINCE_BAN = 14

# In days: how far back a deck's past counts, and the windows in which its largest share is sought.
YEAR, _WINDOW = 365, 28
# A window with fewer entries says nothing of how large a deck was.
_FEWEST_IN_WINDOW = 50
# With more than this part of all games in matchups that were never observed, a note becomes a warning.
_MANY_UNSEEN = 0.25


@dataclass(frozen=True, eq=False)
class StartShares:
    """Both series are by deck, of the classified decks in play, most played first."""

    shares: "pd.Series[float]"
    # Each share is as precise as that of a deck counted this often in independent draws; NaN if it is merely stated.
    counts: "pd.Series[float]"
    is_filtered: bool = False
    drift: Drift = field(default_factory=Drift.usual)

    @classmethod
    def of_period(cls, series: MetaSeries, period: Period) -> Self:
        """One period's own."""
        return cls._of_rows(series.shares[series.shares["period"] == period])

    @classmethod
    def since_last_event(cls, series: MetaSeries) -> Self:
        """The mean over those periods. A playtest may have finished with one deck weeks before it tried another."""
        rows = series.time.rows
        first = max((rows[event.period] for event in series.events if event.period in rows), default=0)
        return cls._of_rows(series.shares[series.shares["period"].isin(series.periods[first:])])

    @classmethod
    def _of_rows(cls, rows: pd.DataFrame) -> Self:
        rows = rows[(rows["share"] > 0) & ~rows["archetype"].map(is_unclassified).astype(bool)]
        shares = rows["share"].groupby(rows["archetype"].to_numpy(object), sort=False).sum() / rows["share"].sum()
        shares = shares.sort_values(ascending=False, kind="stable")
        return cls(shares, shares * (rows["count"].sum() or np.nan))

    @property
    def sample_size(self) -> float:
        """The number of independent decks that would measure the shares as well, in the sum of squared errors."""
        return float(1 / (self.shares**2 / self.counts).sum(min_count=1))

    def without(self, decks: set[str]) -> Self:
        kept = ~self.shares.index.isin(decks)
        return replace(self, shares=self.shares[kept] / self.shares[kept].sum(), counts=self.counts[kept])


def start_shares(known: MetaSeries, day: float) -> StartShares:
    """The shares as `day` begins, from a series that holds nothing later. Without days, those of its last period.

    The model takes the default behaviour, so that every behaviour is tried on the same start, and reads no matchups,
    which tell where shares are heading but not where they are.
    """
    last_period, time = StartShares.of_period(known, known.periods[-1]), known.time
    is_noisy = _has_noise_to_filter(known, last_period.sample_size)
    if last_period.shares.empty or not (is_noisy or len(known.periods) > 1):
        return last_period
    if known.has_days:
        known, since = _without_later_names(known), day - _DAYS_READ
    else:
        since = min(time.ends[-1] - _DAYS_READ, time.starts[-_PERIODS_READ:][0])
    # Play under earlier labels is not that of the same decks.
    relabels = (time.day_of(event) for event in known.events if event.kind == "relabel")
    since = max([since, *(each for each in relabels if each is not None)])
    tracker = Tracker(known, Behaviour(), since=since, reports_since=np.inf)
    if len(tracker.counts) < 2:
        return last_period
    if not known.has_days:  # stop in the middle of the last period, for which its counts stand
        tracker.ends, day = tracker.moments, tracker.moments[-1]
    belief = tracker.belief(day)
    drift = Drift.of(belief, tracker.play)
    if not (is_noisy and tracker.play.has_counts):
        return replace(last_period, drift=drift)
    shares = np.minimum(belief.shares, _ceilings(tracker, belief.shares))
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 0)]
    names = pd.Index(belief.decks)[order]
    counts = 1 / belief.mean(XX)[order]  # a count's relative variance is its inverse
    return StartShares(pd.Series(shares[order] / shares.sum(), names), pd.Series(counts, names), True, drift)


def _has_noise_to_filter(known: MetaSeries, last_sample: float) -> bool:
    """Not if the last period is all there is, is large, has no counts, or shares its games with the one before."""
    if known.overlapping or np.isnan(last_sample):
        return False
    if known.has_days:
        return len(known.periods) > 1 or bool(known.events) or known.end_day > known.time.ends[-1]
    return len(known.periods) > 1 and last_sample < _LARGE_SAMPLE


def _without_later_names(known: MetaSeries) -> MetaSeries:
    """Daily play names a rare deck from its first day if it grew large later, which nobody knew at the time.

    So this keeps the decks that the periods name, and those that the lists or the size of their play name since.
    """
    assert known.days is not None
    rows = known.days.decks
    if known.lists is not None:
        named_since = known.lists.entries["archetype"].unique()
    else:
        late = rows[day_numbers(rows["date"]) >= known.time.ends[-1]].groupby("archetype")["count"].sum()
        named_since = late.index[late >= DEFAULT_MIN_SHARE * late.sum()]
    return replace(known, days=DailyPlay(rows[rows["archetype"].isin([*known.archetypes, *named_since])]))


def _ceilings(tracker: Tracker, shares: Floats) -> Floats:
    """`[deck]`: the model never takes a share to 0, and lets one fall only as fast as the counts bear out.

    So a deck that has not been counted of late is gone. And the part of a deck that a recent ban hit has no more play
    than the deck has had since.
    """
    play, last = tracker.play, tracker.play.ends[-1]
    ceilings = np.where(play.counts[play.ends > last - RECENT_DAYS].any(axis=0), 1.0, 0.0)
    for ban in tracker.shocks:
        since = (play.ends > max(ban.day, last - _DAYS_SINCE_BAN)) & (play.sizes > 0)
        if ban.is_removal and ban.day > last - RECENT_DAYS and since.any():
            ceilings = np.minimum(ceilings, (1 - ban.hit) * shares + play.sample(since).shares)
    return ceilings


@dataclass(frozen=True, eq=False)
class KnownPlay:
    """The entries of the year before the start that count towards the shares and have a classified list."""

    lists: PlayedLists
    ages: Floats  # [entry]: days before the start
    removed: Mapping[str, SeriesEvent]  # by `card_key`, the cards that the calendar has taken out by the start
    legal: Bools  # [entry]: it holds none of them
    weights: Floats  # [entry]: its weight among its deck's present lists

    @property
    def illegal_decks(self) -> set[str]:
        """The decks that have recent lists, but no legal one."""
        decks = self.lists.entries["archetype"]
        return set(decks[self.ages < RECENT_DAYS].unique()) - set(decks[self.weights > 0].unique())

    def use_of(self, decks: list[str]) -> ListUse:
        """How much each legal list of `decks` is played. Shares of play are of every deck, not just these."""
        deck, lists, entries = self.lists.positions_among(decks), self.lists.copies.shape[0], len(self.weights)
        kept = np.flatnonzero((deck >= 0) & self.legal)
        pairs, row = np.unique(deck[kept] * lists + self.lists.numbers[kept], return_inverse=True)
        row_of_entry = csr_array((np.ones(len(kept)), (kept, row)), shape=(entries, len(pairs)))
        now, deck_of = self.weights @ row_of_entry, pairs // lists
        newest = np.arange(0, YEAR - _WINDOW, 7)[:, None]  # a window ends with each week
        inside = (self.ages >= newest) & (self.ages < newest + _WINDOW)
        inside = inside[(inside.sum(axis=1) >= _FEWEST_IN_WINDOW) | (newest[:, 0] == 0)]
        return ListUse(
            decks=tuple(decks),
            cards=self.lists.cards,
            deck_of=deck_of,
            copies=csc_array(self.lists.copies[pairs % lists]),
            now=now / np.maximum(np.bincount(deck_of, now, len(decks)), 1e-300)[deck_of],
            usual=np.bincount(row, minlength=len(pairs)) / entries,
            windows=csr_array(csr_array(normalise(inside * 1.0)) @ row_of_entry),
        )


def start_period(series: MetaSeries, start: object) -> Period:
    """The period that `[meta] start` names. In a dated log, any day up to eight weeks after the last will do."""
    if is_date(day := iso_day(start)) and (after_log := _end_of_log(series)) is not None:
        moment = pd.to_datetime(day, errors="coerce")
        if pd.notna(moment) and series.time.starts[-1] < day_number(moment) < after_log + RECENT_DAYS:
            return series.periods[-1]
    return series.find_period(start)


def known_at(series: MetaSeries, start: object, period: Period) -> tuple[MetaSeries, float]:
    """The series as it was known at `start`, which names `period`, and the first day after the cut.

    In a dated log the `start` day itself is known, and a period's first day stands for the whole period. But an event
    on `start` is yet to come, and so is one later in that period if there are lists; the cut falls before it.
    """
    if series.days is None and series.lists is not None and series.lists.is_dated:  # it was stored without its days
        entries = series.lists.entries[series.lists.entries["in_shares"]].astype({"archetype": object})
        counts = entries.groupby(["date", "archetype"]).size().astype(float).reset_index(name="count")
        series = replace(series, days=DailyPlay(counts.assign(wins=0.0, losses=0.0)))
    time, after_log = series.time, _end_of_log(series)
    first, end = time.starts[time.rows[period]], time.ends[time.rows[period]]
    # A scenario has no use for players, and they are slow to cut.
    series = replace(series, players=None, days=series.days and replace(series.days, players=None))
    if after_log is None:
        return series.through(period), end
    event_days = {event: day for event in series.events if (day := time.day_of(event)) is not None}
    if start is None:
        # The last period is kept even if its last days have no entries.
        past = tuple(event for event, day in event_days.items() if day < after_log)
        return replace(series, events=past).until(max(end, after_log)), after_log
    if (today := day_number(start)) <= first and series.lists is None:
        return series.through(period), min(end, after_log)
    coming = [day for event, day in event_days.items() if event.date and day >= today]
    cut_day = min([end if today <= first else today + 1, max(end, after_log), *coming])
    if cut_day < time.ends[0]:
        raise InputError(f"no whole period of the series ends by {date_of(cut_day - 1)}; start later")
    return series.until(cut_day), cut_day


def _end_of_log(series: MetaSeries) -> float | None:
    """The first day after a series' dated lists or daily play; None if it has neither."""
    if series.lists is not None and series.lists.is_dated and series.time.is_dated:
        return max(float(series.lists.days(series.time).max()) + 1, series.end_day if series.has_days else -np.inf)
    return series.end_day if series.has_days else None


def known_play(known: MetaSeries, cut_day: float) -> KnownPlay | None:
    """What the lists of a series show, which `known_at` has cut. None if no list is recent."""
    if known.lists is None:
        return None
    play, entries = present_play(known, cut_day), known.lists.entries
    pooled = entries["archetype"].map({name: is_unclassified(name) for name in entries["archetype"].unique()})
    kept = entries["in_shares"].to_numpy(bool) & ~pooled.to_numpy(bool) & (play.ages < YEAR)
    if not play.weights[kept].any():
        return None
    return KnownPlay(known.lists.where(kept), play.ages[kept], play.removed, play.legal[kept], play.weights[kept])


def start_notes(
    scenario: Scenario, series: MetaSeries, start: Estimate, shares: StartShares, last_day: str | None
) -> list[Note]:
    """What a report says of the estimate that a scenario starts from."""
    origin = f"The start is {last_day or f'period {start.period}'} of {series.name}"
    origin += f", with {len(start.archetypes)} archetypes."
    if last_day:
        origin += f" Matchups are from the periods up to that of {start.period}. Nothing later is used."
    notes = [info("start", origin, option="meta.start")]
    rows = series.shares[series.shares["period"] == start.period]
    if pooled := rows["share"][rows["archetype"].map(is_unclassified).astype(bool)].sum():
        finding = f"Unclassified decks ({pooled:.1%} of play) are left out; shares are of the rest."
        notes.append(info("unclassified_left_out", finding))
    if len(small := shares.shares[~shares.shares.index.isin(start.archetypes)]):
        finding = (
            f"The start leaves out {counted(len(small), 'deck')} below {scenario.meta.min_share:.2%} "
            f"({small.sum():.1%} of play). Win rates are against the decks that remain."
        )
        notes.append(info("small_decks_left_out", finding, option="meta.min_share"))
    notes += start.notes()
    if shares.is_filtered:
        finding = (
            "Shares are estimated from the play up to the start, in which older play counts for less, by how fast this "
            f"meta has moved. They are as precise as a sample of {float(f'{shares.sample_size:.2g}'):,.0f} decks."
        )
        notes.append(info("shares_pooled", finding))
    elif np.isnan(shares.sample_size):
        notes.append(info("shares_as_stated", "The shares have no counts, so intervals leave out their error."))
    if scenario.meta.prior_games is not None:
        finding = f"Whatever the series says, counted win rates are shrunk by {series.prior_games:g} prior games."
        notes.append(info("stated_prior_games", finding, option="meta.prior_games"))
    return notes + _matchup_notes(start)


def _matchup_notes(start: Estimate) -> list[Note]:
    """How many of the start's matchups were never observed, with a warning if that is many."""
    if not start.filled.any():
        return []
    size, unseen = len(start.shares), start.shares @ start.filled @ start.shares
    finding = f"{start.filled.sum() // 2} unseen matchups ({unseen:.1%} of games) are filled in"
    notes = [info("matchups_filled", f"{finding} from the two decks' strengths.")]
    if start.filled.sum() < size * (size - 1):
        if unseen > _MANY_UNSEEN:
            finding = f"{unseen:.0%} of games are in matchups that were never observed and are filled in."
            notes.append(warning("many_matchups_filled", finding))
    elif np.any(start.overall_games != 0):
        finding = (
            "There are overall win rates but no matchups, so the stronger deck of a pair is assumed to be its "
            "favourite, and no deck to counter another."
        )
        notes.append(warning("only_overall_win_rates", finding))
    else:
        finding = "The start has no matchups or overall win rates, so every pair is assumed to be even."
        notes.append(warning("no_win_rates", finding))
    return notes

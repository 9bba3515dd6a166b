"""What `forecast` returns: the coming shares and win rates as tables, sentences and a report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from deckflux.analysis.tiers import main_decks
from deckflux.core.names import NEW_DECKS
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MetaSeries
from deckflux.core.time_axis import TimeAxis, date_of
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import (
    day_in_words,
    interval,
    likely_share,
    percent,
    points,
    whole_number,
    whole_percent,
)
from deckflux.reports.page import Page
from deckflux.studies.backtest.forecaster import Change, Window, length_in_words
from deckflux.studies.backtest.scores import summarise
from deckflux.studies.error_ratios import ratio_verdict
from deckflux.studies.forecast.choice import FEWEST_GAMES
from deckflux.studies.forecast.outlook import SimulatedPatch
from deckflux.studies.recent_patch import recent_patch_notes
from deckflux.studies.result import Formats, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEAST_MOVE, _MOVERS = 0.003, 3
_COMMON_SHARE = 0.02  # a rarer opponent is not worth preparing for
_DECKS_NAMED = 5
_FEW_PERIODS = 8
_CLEAR_CHANCE = 0.25  # of being the best, below which no deck stands out
_CLOSE = 0.01  # a difference in win rate


def _chance(fraction: float) -> str:
    """A chance in words. It comes from draws, which cannot show that anything is certain.

    >>> _chance(0.0), _chance(0.314), _chance(1.0)
    ('<1%', '31%', '>99%')
    """
    return "<1%" if fraction < 0.01 else ">99%" if fraction > 0.99 else whole_percent(fraction)


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Result):
    """The coming shares of one series, and each deck's win rate against them.

    Shares are of the classified decks, and intervals are 80%.

    Attributes:
        series: The data, with the announced events in its calendar.
        time: The axis of its periods that have a classified deck.
        horizon: How many periods after the end of the data `decks` describes.
        lag: The days from the end of the last period to the start of the first that is forecast.
        windows: The days of the last period, and of each coming one.
        observed: The recent shares, by step and deck. The last period is step 0.
        decks: Archetype, now, share, low, high, change, win_rate, win_rate_low, win_rate_high, games and best_chance.
        path: Horizon, start, archetype, share, low and high, for each step up to the horizon, and at least four.
        matchups: The expected win rates of row against column.
        scores: The earlier forecasts at this horizon, and their picks.
        changes: The changes to the game that the last period does not wholly show.
        patches: The simulated effects of those that hit a deck.
        barred: The decks that could be picked but for a ban.
        banned_names: By deck, the card in its name that is banned by then.
        later_decks: The decks that were counted after the last period.
        input_notes: The warnings about the series, the behaviour and the announced events.
    """

    series: MetaSeries
    time: TimeAxis
    horizon: int
    lag: float
    windows: tuple[Window, ...]
    observed: pd.DataFrame
    decks: pd.DataFrame
    path: pd.DataFrame
    matchups: pd.DataFrame
    scores: pd.DataFrame
    changes: tuple[Change, ...]
    patches: tuple[SimulatedPatch, ...]
    barred: tuple[str, ...]
    banned_names: Mapping[str, str]
    later_decks: float
    input_notes: tuple[Note, ...]

    TABLES = ("decks", "path", ("scores", "_shown_scores"))
    JSON = (
        ("series", "series.name"),
        "answer",
        "details",
        "warnings",
        ("notes", "remarks"),
        "horizon",
        "when",
        "decks",
        ("risers", "_riser_names"),
        ("fallers", "_faller_names"),
        "pick",
        "track_record",
        "path",
    )
    CHANGES_ANSWER = ("no_earlier_release", "events_unplaced", "shares_look_assigned")
    FORMATS: ClassVar[Formats] = {
        **dict.fromkeys(("now", "share", "low", "high", "new_share"), percent),
        **dict.fromkeys(("win_rate", "win_rate_low", "win_rate_high", "pick_win_rate"), percent),
        **dict.fromkeys(("error", "no_change_error", "noise_floor"), percent),
        **dict.fromkeys(("games", "pick_games", "pick_wins"), whole_number),
        **dict.fromkeys(("origin", "period"), str),
        "change": points,
        "best_chance": _chance,
    }

    @property
    def table(self) -> pd.DataFrame:
        return self.decks

    @property
    def main_table(self) -> pd.DataFrame:
        """The decks that matter now or will, in the columns that a reader wants first."""
        rows = main_decks(self.decks[["now", "share"]].max(axis=1).to_numpy())
        columns = ["archetype", "now", "share", "low", "high", "change", "win_rate"]
        return self.decks.loc[rows, columns].dropna(axis=1, how="all")

    @property
    def risers(self) -> pd.DataFrame:
        """The rows of the three decks that should gain most, of those that gain 0.3 points or more."""
        return self._existing[self._existing["change"] >= _LEAST_MOVE].nlargest(_MOVERS, "change")

    @property
    def fallers(self) -> pd.DataFrame:
        """The same for losses."""
        return self._existing[self._existing["change"] <= -_LEAST_MOVE].nsmallest(_MOVERS, "change")

    @cached_property
    def choices(self) -> pd.DataFrame:
        """The decks that can be picked, by their expected win rate."""
        return self.decks.dropna(subset="best_chance").sort_values("win_rate", ascending=False, kind="stable")

    @property
    def pick(self) -> str | None:
        """The deck to bring; None without win rates, or if no main deck has enough games."""
        return None if self.choices.empty else str(self.choices["archetype"].iloc[0])

    @cached_property
    def track_record(self) -> dict[str, Any]:
        """The summary of `scores`, as in a backtest, and how the picks did. Only `origins` if there are none."""
        if self.scores.empty:
            return {"origins": 0}
        played = self.scores[self.scores["pick_games"] > 0]
        games = played["pick_games"].sum()
        return summarise(self.scores) | {
            "pick_games": games,
            "pick_win_rate": played["pick_wins"].sum() / games if games else np.nan,
            "pick_expected": played["pick_win_rate"] @ played["pick_games"] / games if games else np.nan,
        }

    @property
    def when(self) -> str:
        """The forecast period in words."""
        return _period_in_words(self.time, self.horizon, self.lag)

    @property
    def answer(self) -> str:
        top = self._existing.iloc[0]
        verb = "stay" if top["now"] == self.decks["now"].max() else "become"
        among = "deck" if len(self._existing) == len(self.decks) else "of today's decks"
        share = likely_share(top["share"], top["low"], top["high"])
        text = f"For {self.when}, {self._label(top['archetype'])} should {verb} the most played {among}, with {share}."
        return f"{text} {_pick_sentence(self)}" if self.series.has_win_rates else text

    @property
    def details(self) -> list[str]:
        """The sentences under the answer: on the pick, the next best deck, and new decks."""
        details, choices = [], self.choices.head(2).to_dict("records")
        if choices:
            best = choices[0]
            likely = interval(best["win_rate_low"], best["win_rate_high"], whole_percent)
            details.append(f"{self.pick} should win {best['win_rate']:.0%} against that field (likely {likely}).")
        for second in choices[1:]:
            among = f"among the {len(self.choices)} with enough games"
            details.append(f"Its chance of being the best deck {among} is {_chance(best['best_chance'])}.")
            rival = "close behind" if best["win_rate"] - second["win_rate"] < _CLOSE else "next"
            details.append(f"{second['archetype']} is {rival}, at {second['win_rate']:.0%}.")
        for row in self.decks.loc[self.decks["archetype"] == NEW_DECKS, ["share", "low", "high"]].to_numpy():
            details.append(f"Decks that do not exist yet should take {likely_share(*row)}.")
        return details

    @property
    def notes(self) -> list[Note]:
        """The warnings; then risers and fallers, the pick's matchups, announced events and the track record."""
        parts = _mover_notes, _matchup_notes, _last_pick_notes, _ban_notes, _event_notes, _last_day_notes, _record_notes
        remarks = (note for part in parts for note in part(self))
        return [*self.input_notes, *_limit_notes(self), *remarks, *recent_patch_notes(self.series)]

    def plot(self) -> "Figure":
        """The fan chart: the leading decks' recent shares, and their forecasts."""
        from deckflux.studies.forecast.figures import plot_fans

        lag = self.lag / (self.time.step_days or 7.0)
        return plot_fans(
            self.observed, self.path, self.horizon, lag, self._change_marks, partial(_tick_label, self.time)
        )

    def report(self) -> Page:
        return _page(self)

    def _label(self, deck: str) -> str:
        """A deck's name in a sentence, which must not seem to say that a banned card is played."""
        return f"{deck} (without {card})" if (card := self.banned_names.get(deck)) else deck

    @property
    def _existing(self) -> pd.DataFrame:
        return pd.DataFrame(self.decks[self.decks["archetype"] != NEW_DECKS])

    @property
    def _riser_names(self) -> list[str]:
        return self.risers["archetype"].tolist()

    @property
    def _faller_names(self) -> list[str]:
        return self.fallers["archetype"].tolist()

    @property
    def _shown_scores(self) -> pd.DataFrame | None:
        return self.scores.dropna(axis=1, how="all") if len(self.scores) else None

    @property
    def _change_marks(self) -> list[float]:
        """The times of the changes that `path` reaches, in steps after the start of the last period."""
        reached, step_days = self.windows[self.path["horizon"].max()], self.time.step_days or 7.0
        return [(change.day - self.windows[0].first) / step_days for change in self.changes if change.seen_in(reached)]

    def _glance(self) -> pd.DataFrame:
        return self.main_table


def _page(result: Forecast) -> Page:
    from deckflux.studies.forecast.figures import plot_choices

    series, time, formats = result.series, result.time, result.FORMATS
    ahead, now = length_in_words(time, result.horizon), _period_in_words(time, 0)
    facts = [f"{ahead.capitalize()} ahead", f"“now” is {now}, the last whole period"]
    page = result._open_page(
        f"{series.name}: forecast for {result.when}", facts, series.synthetic, details=result.details
    )
    for note in [*_last_day_notes(result), *recent_patch_notes(series)]:
        page.note(note)
    if result.changes:
        page.heading("Changes to the game")
        page.bullets(_event_notes(result))
    if result.pick is not None:
        page.heading("What to bring")
        page.figure(
            plot_choices(result.choices, _chance),
            f"Lines are 80% intervals. Main decks with {FEWEST_GAMES} games or more take part. A deck with few games "
            "can have a fair chance of being the best, and as fair a one of being far worse.",
        )
        page.bullets([*_matchup_notes(result), *_last_pick_notes(result), *_ban_notes(result)])
        page.note("A win rate belongs to a deck and those who play it: it does not say how you will do with a new one.")

    page.heading("What you will face")
    page.figure(
        result.plot(),
        f"Black is what was played. The dashed line is the forecast, in its 80% interval; its dot is {result.when}."
        + (" A dotted line is a change to the game." if result._change_marks else ""),
    )
    page.bullets(_mover_notes(result))
    page.table(result.main_table, formats=formats)
    against = " The win rate is against that field." if series.has_win_rates else ""
    page.note(
        f"Share is the forecast, low and high bound its 80% interval, and change is in points.{against}",
        "Part of a change is the last sample's luck wearing off.",
    )
    page.table(result.decks, "decks", formats, folded=f"All {counted(len(result.decks), 'deck')}, in full")
    page.table(result.path, "path", formats, folded="The shares further ahead", rows=60)

    page.heading("How far to trust it")
    for note in _record_notes(result):
        page.text(note)
    if (scores := result._shown_scores) is not None:
        page.table(scores, "scores", formats, folded="Each earlier forecast, made from the data up to its origin")
    advice = "`deckflux backtest` scores the same model in more detail."
    page.note("Shares leave out “Unknown” and “Other”.", info("see_backtest", "", option="backtest", advice=advice))
    return page


def _pick_sentence(result: Forecast) -> str:
    choices = result.choices
    if choices.empty:
        return f"No main deck{' that the bans spare' if result.barred else ''} has enough games to be recommended."
    if len(choices) == 1:
        return f"Only {result.pick} has enough games to be recommended."
    if np.ptp(choices["win_rate"]) < 0.0005:
        return "No deck has an edge against that field."
    if choices["best_chance"].iloc[0] < _CLEAR_CHANCE:
        return f"The deck to bring is {result.pick}, but only just."
    return f"The deck to bring is {result.pick}."


def _mover_notes(result: Forecast) -> Iterator[Note]:
    if result.risers.empty and result.fallers.empty:
        yield info("no_movers", "No deck is expected to move much.")
    for code, word, rows in (("risers", "Rising", result.risers), ("fallers", "Falling", result.fallers)):
        moves = zip(
            rows["archetype"].map(result._label if code == "risers" else str), rows["now"], rows["share"], strict=True
        )
        if named := listed(f"{name} ({percent(now)} to {percent(share)})" for name, now, share in moves):
            yield info(code, f"{word}: {named}.")


def _matchup_notes(result: Forecast) -> Iterator[Note]:
    """The common opponents that the pick is best and worst against."""
    if result.pick is None or result.series.matchups.empty:
        return
    shares, rates = result.decks.set_index("archetype")["share"], result.matchups.T[result.pick]
    rates = rates[shares[rates.index] >= _COMMON_SHARE]
    for code, verb, opponents in (
        ("good_matchups", "does best against", rates[rates > 0.51].nlargest(3)),
        ("bad_matchups", "struggles against", rates[rates < 0.49].nsmallest(3)),
    ):
        if named := listed(f"{result._label(str(name))} ({whole_percent(rate)})" for name, rate in opponents.items()):
            yield info(code, f"{result.pick} {verb} {named}.")


def _last_pick_notes(result: Forecast) -> Iterator[Note]:
    """Near ties make the pick change often, which is no reason to change decks."""
    scores, rates = result.scores, result.choices.set_index("archetype")["win_rate"]
    if result.pick is None or scores.empty or scores["period"].iloc[-1] != result.series.periods[-1]:
        return
    if (last := scores["pick"].iloc[-1]) == result.pick:
        yield info("same_pick", f"{last} was also the pick for {_period_in_words(result.time, 0)}.")
    elif last in rates and (gap := rates.max() - rates[last]) < _CLOSE:
        finding = f"The last pick, {last}, is only {100 * gap:.1f} points behind: if you play it, stay with it."
        yield info("last_pick_close", finding)


def _ban_notes(result: Forecast) -> Iterator[Note]:
    named = [deck for deck in result.barred if deck in result.banned_names]
    if named:
        finding = f"Left out of the choice, as named after a banned card: {listed(named, _DECKS_NAMED)}."
        advice = "If players have rebuilt such a deck, give it another name with --aliases when you import."
        yield info("named_after_banned_card", finding, option="aliases", advice=advice)
    if others := [deck for deck in result.barred if deck not in named]:
        finding = "Left out of the choice, as known by games with lists that are no longer legal"
        yield info("record_before_ban", f"{finding}: {listed(others, _DECKS_NAMED)}.")


def _last_day_notes(result: Forecast) -> Iterator[Note]:
    if result.later_decks and result.lag > 0:
        days = result.windows[0].end, result.windows[1].first - 1
        first, last = (day_in_words(pd.Timestamp(date_of(day)), short=True) for day in days)
        when = f"on {last}" if first == last else f"from {first} to {last}"
        yield info(
            "first_days_used",
            f"The shares also rest on the {counted(round(result.later_decks), 'deck')} counted {when}, after the"
            " last whole period. The matchups and the track record are of whole periods alone.",
        )


def _event_notes(result: Forecast) -> Iterator[Note]:
    """Each announced change, and what the forecast makes of it."""
    for change in result.changes:
        yield _change_note(result, change)
    target = result.windows[result.horizon]
    simulated = (event for patch in result.patches if patch.change.seen_in(target) for event in patch.change.events)
    if any(event.kind in ("nerf", "buff") for event in simulated):
        finding, advice = "A nerf or buff is taken to be of the usual size.", "`deckflux run` tries an exact one."
        yield info("usual_patch_size", finding, option="run", advice=advice)


def _change_note(result: Forecast, change: Change) -> Note:
    first = change.events[0]
    when = day_in_words(pd.Timestamp(first.day), short=True) if first.day else f"period {first.period}"
    title = f"{listed(dict.fromkeys(event.label or event.kind.capitalize() for event in change.events))}, {when}"
    # The first coming period that it reaches; 0 if it came before them all.
    has_come = change.day < result.windows[0].end + result.lag
    ahead = 0 if has_come else sum(not change.seen_in(window) for window in result.windows[1:]) + 1
    if ahead > result.horizon:
        finding = f"{title}: comes later, so it is not in these figures."
        if ahead >= len(result.windows):
            return info("event_beyond_horizon", finding)
        advice = f"Give --horizon {ahead} to reach it."
        return info("event_beyond_horizon", finding, option="horizon", value=str(ahead), advice=advice)

    effects = []
    for patch in (patch for patch in result.patches if patch.change == change):
        gone = patch.decks[patch.gone].tolist()
        by_verb = {"removes": gone, "hits": [name for name in patch.hit if name not in gone]}
        effects += [f"{verb} {listed(names, _DECKS_NAMED)}" for verb, names in by_verb.items() if names]
    if change.brings_decks and ahead > 0:
        effects.append("brings new decks, which no win rate here allows for")
    if ahead <= 0 and not effects:
        finding = f"{title}: came near the end of the data, so the meta is still moving and the intervals are wider."
        return info("event_settling", finding)
    finding = f"{title}: {'; '.join(effects) or 'widens the intervals'}."
    if ahead == result.horizon and change.seen_in(result.windows[ahead]) < 1:
        finding += f" It falls within {result.when}, so the figures show only part of its effect."
        advice = f"Give --horizon {ahead + 1} for all of it."
        return info("event_partly_shown", finding, option="horizon", value=str(ahead + 1), advice=advice)
    return info("event_effect", finding)


def _record_notes(result: Forecast) -> Iterator[Note]:
    record, ahead = result.track_record, length_in_words(result.time, result.horizon)
    if not record["origins"]:
        finding = f"The series is too short to test a forecast {ahead} ahead, so this one has no track record."
        yield info("no_track_record", finding)
        return
    text = (
        f"Track record on this series: {counted(record['origins'], 'forecast')} made {ahead} ahead put"
        f" {percent(record['error'])} of players on the wrong deck, against {percent(record['no_change_error'])} for"
        " “nothing changes”"
    )
    if pd.isna(record["ratio_low"]):
        text += "; that tells little." if record["no_change_error"] else "."
    else:
        verdict = ratio_verdict(record["ratio_low"], record["ratio_high"])
        text += f" ({record['ratio']:.2f} times its error: {verdict})."
    if not pd.isna(record["coverage80"]):
        text += f" The 80% intervals held {whole_percent(record['coverage80'])} of outcomes."
    yield info("track_record", text)
    if record["pick_games"]:
        yield info(
            "pick_record",
            f"The decks picked this way went on to win {percent(record['pick_win_rate'])} of"
            f" {counted(record['pick_games'], 'game')}, where {percent(record['pick_expected'])} was expected.",
        )


def _limit_notes(result: Forecast) -> Iterator[Note]:
    """Warnings of what the data lacks."""
    series, target = result.series, result.windows[result.horizon]
    if not series.has_win_rates:
        finding = "The series has shares only, so no win rate is forecast and no deck is picked. Add matchups."
        yield warning("shares_only", finding)
    elif series.matchups.empty:
        finding = "The series has overall win rates but no matchups, so it cannot show who counters the field."
        yield warning("no_matchups", finding)
    if (periods := len(result.observed)) < _FEW_PERIODS:
        yield warning("few_periods", f"With only {periods} periods to learn from, the intervals are rough.")
    had_release = any(event.group == "expansion" and event.period in series.periods for event in series.events)
    if not had_release and any(change.brings_decks and change.seen_in(target) for change in result.changes):
        yield warning(
            "no_earlier_release",
            "The calendar has no earlier release, so the new decks' share is a guess from other games. In a format with"
            " a large card pool it is far too high: add the earlier releases.",
            option="events",
        )
    if not result.time.is_dated:
        finding = "The periods have no dates, so time is counted from the last one. A date column gives dates."
        yield warning("undated_periods", finding)
        if unplaced := sum(event.period is None for event in series.events):
            yield warning(
                "events_unplaced",
                f"The calendar has {counted(unplaced, 'event')} outside the series, which without dates has no place.",
                option="events",
                advice="Give a coming one with --events, by the number of its period.",
            )


def _period_in_words(time: TimeAxis, ahead: int, lag: float = 0.0) -> str:
    """The period that begins this many steps and `lag` days after the last one, in words that can follow "for"."""
    if not time.is_dated:
        if ahead > 1:
            return f"{length_in_words(time, ahead)} ahead"
        return f"the {'next' if ahead else 'last'} {'week' if time.step_days == 7 else 'period'}"
    first, last = (
        time.start_after(ahead) + pd.Timedelta(days=lag),
        time.start_after(ahead + 1) + pd.Timedelta(days=lag - 1),
    )
    if time.is_monthly:
        return f"{first:%B %Y}"
    start, end = day_in_words(first, short=True), day_in_words(last, short=True)
    if time.is_irregular and ahead:
        return f"about {start}"
    if time.is_irregular or last <= first:
        return start
    if first.year != last.year:
        return f"{start} – {end}"
    if first.month != last.month:
        return f"{first.day} {first:%b} – {end}"
    return f"{first.day}–{end}"


def _tick_label(time: TimeAxis, ahead: int) -> str:
    """The period that lies this many steps after the last one, on a figure's axis."""
    if not time.is_dated or time.is_irregular:
        return f"{ahead:+d}".replace("-", "−") if ahead else "now"
    start = time.start_after(ahead)
    return f"{start:%b %Y}" if (time.step_days or 0) >= 28 else f"{start.day} {start:%b}"

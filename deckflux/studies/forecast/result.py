"""What `forecast` returns: the coming shares and win rates as tables, sentences and a report."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from deckflux.analysis.tiers import main_decks
from deckflux.core.names import NEW_DECKS
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MetaSeries
from deckflux.core.time_axis import TimeAxis
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import day_in_words, interval, likely_share, percent, points, whole_number, whole_percent
from deckflux.reports.page import Page
from deckflux.studies.backtest.forecaster import LONGEST_HORIZON, Change, length_in_words
from deckflux.studies.backtest.scores import summarise
from deckflux.studies.error_ratios import ratio_verdict
from deckflux.studies.forecast.choice import FEWEST_GAMES
from deckflux.studies.forecast.outlook import Present
from deckflux.studies.recent_patch import recent_patch_notes
from deckflux.studies.result import Formats, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEAST_MOVE, _MOVERS = 0.003, 3
_COMMON_SHARE = 0.02  # a rarer opponent is not worth preparing for
_DECKS_NAMED = 5
_FEW_PERIODS = 8
_FANS, _STEPS_BACK = 9, 12
_CLEAR_CHANCE = 0.25  # of being the best, below which no deck stands out
_CLOSE = 0.01  # a difference in win rate


def _chance(fraction: float) -> str:
    """A chance in words. It comes from draws, which cannot show that anything is certain."""
    return "<1%" if fraction < 0.01 else ">99%" if fraction > 0.99 else whole_percent(fraction)


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Result):
    """The coming shares of one series, and each deck's win rate against them.

    Shares are of the classified decks, and intervals are 80%.

    Attributes:
        decks: Archetype, now, share, low, high, change, win_rate, win_rate_low, win_rate_high, games and best_chance.
        path: Horizon, start, archetype, share, low and high, for each step up to the horizon, and at least four.
        matchups: The expected win rates of row against column.
        scores: The earlier forecasts at this horizon, and their picks.
        barred: The decks that could be picked but for a ban.
        later_decks: The decks that were counted after the last whole period.
    """

    series: MetaSeries
    present: Present
    horizon: int
    decks: pd.DataFrame
    path: pd.DataFrame
    matchups: pd.DataFrame
    scores: pd.DataFrame
    barred: tuple[str, ...]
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
        ("risers", "risers.archetype"),
        ("fallers", "fallers.archetype"),
        "pick",
        "track_record",
        "path",
    )
    CHANGES_ANSWER = ("no_earlier_release", "events_unplaced", "shares_look_assigned")
    FORMATS: ClassVar[Formats] = {
        **dict.fromkeys(("now", "share", "low", "high", "win_rate", "win_rate_low", "win_rate_high"), percent),
        **dict.fromkeys(("error", "no_change_error", "noise_floor", "new_share", "pick_win_rate"), percent),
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

    def shown_choices(self) -> pd.DataFrame:
        """`choices`, in the columns that a reader wants first."""
        titles = {"archetype": "what to bring", "win_rate_low": "low", "win_rate_high": "high"}
        columns = ["archetype", "win_rate", "win_rate_low", "win_rate_high", "games", "best_chance"]
        return self.choices[columns].rename(columns=titles).dropna(axis=1, how="all")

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
        return _period_in_words(self.present.time, self.horizon, self.present.lag)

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
        """The sentences under the answer: on the pick, and on new decks."""
        details = []
        for best in self.choices.head(1).to_dict("records"):
            likely = interval(best["win_rate_low"], best["win_rate_high"], whole_percent)
            details.append(f"{self.pick} should win {best['win_rate']:.0%} against that field (likely {likely}).")
            details.append(f"Its chance of being the best choice is {_chance(best['best_chance'])}.")
        for row in self.decks.loc[self.decks["archetype"] == NEW_DECKS, ["share", "low", "high"]].to_numpy():
            details.append(f"Decks that do not exist yet should take {likely_share(*row)}.")
        return details

    @property
    def notes(self) -> list[Note]:
        """The warnings; then risers and fallers, the pick's matchups, announced events and the track record."""
        remarks = *_mover_notes(self), *_pick_notes(self), *_event_notes(self), *_record_notes(self)
        return [*self.input_notes, *_limit_notes(self), *remarks, *recent_patch_notes(self.series)]

    def plot(self) -> "Figure":
        """The fan chart: the leading decks' recent shares, and their forecasts. Time is in steps from the last."""
        from deckflux.studies.fan_chart import plot_fans

        present, view, last = self.present, self.present.forecaster.view, self.path["horizon"].max()
        steps, step_days = view.time.steps - view.time.steps[-1], present.forecaster.step_days
        observed = pd.DataFrame(view.shares, steps, view.archetypes)
        observed = observed.reindex(columns=self.path["archetype"].unique(), fill_value=0.0)
        now, fans = observed.iloc[-1], {}
        for name in self.path.groupby("archetype")["share"].max().clip(lower=now).nlargest(_FANS).index:
            fan = self.path[self.path["archetype"] == name].set_index("horizon")[["share", "low", "high"]]
            fan = fan.reindex(range(last + 1), fill_value=0.0)
            fan.loc[0] = now[name]
            fans[name] = fan.set_axis(fan.index + present.lag / step_days * (fan.index > 0))
        reached = (change.day for change in present.changes if change.seen_in(present.window(last)))
        marks = [(day - present.last.first) / step_days - 0.5 for day in reached]  # a period's dot is at its middle
        recent = range(max(steps[0], -max(_STEPS_BACK, last)), 1)
        return plot_fans(observed.reindex(recent), fans, marks, partial(_tick_label, view.time))

    def report(self) -> Page:
        series, time = self.series, self.present.time
        facts = f"{length_in_words(time, self.horizon).capitalize()} ahead", f"“now” is {_period_in_words(time, 0)}"
        title = f"{series.name}: forecast for {self.when}"
        page = self._open_page(title, facts, series.synthetic, details=self.details)
        page.note(*recent_patch_notes(series))
        if self.present.changes:
            page.heading("Changes to the game")
            page.bullets(_event_notes(self))
        if self.pick is not None:
            page.heading("What to bring")
            page.table(self.shown_choices(), formats=self.FORMATS, rows=10)
            page.bullets(_pick_notes(self))
            page.note(
                f"Main decks with {FEWEST_GAMES} games or more take part.",
                "“Best chance” is a deck's chance of truly being the best of them.",
                "A win rate belongs to a deck and those who play it, so yours may differ.",
            )
        page.heading("What you will face")
        caption = "Black is what was played, and colour the forecast with its 80% interval. Dotted lines are events."
        page.figure(self.plot(), caption)
        page.bullets(_mover_notes(self))
        page.table(self.main_table, formats=self.FORMATS)
        page.note(
            "Share is the forecast, without “Unknown” and “Other”. Low and high bound its 80% interval.",
            "Change is in points, and part of it is the last sample's luck wearing off.",
        )
        page.table(self.decks, "decks", self.FORMATS, folded=f"All {counted(len(self.decks), 'deck')}, in full")
        page.table(self.path, "path", self.FORMATS, folded="The shares further ahead", rows=60)
        page.heading("How far to trust it")
        page.bullets(_record_notes(self))
        if (scores := self._shown_scores) is not None:
            page.table(scores, "scores", self.FORMATS, folded="Each earlier forecast, made from the data up to then")
        page.note(info("see_backtest", "", option="backtest", advice="`deckflux backtest` scores it in more detail."))
        return page

    def _label(self, deck: str) -> str:
        """A deck's name in a sentence, which must not seem to say that a banned card is played."""
        return f"{deck} (without {card})" if (card := self._banned_names.get(deck)) else deck

    @cached_property
    def _banned_names(self) -> dict[str, str]:
        return self.present.banned.named_after(self.present.window(self.horizon).end)

    @property
    def _existing(self) -> pd.DataFrame:
        return pd.DataFrame(self.decks[self.decks["archetype"] != NEW_DECKS])

    @property
    def _shown_scores(self) -> pd.DataFrame | None:
        return self.scores.dropna(axis=1, how="all") if len(self.scores) else None

    def _glance(self) -> pd.DataFrame:
        return self.main_table


def _pick_sentence(result: Forecast) -> str:
    choices = result.choices
    if choices.empty:
        return f"No main deck{' that the bans spare' if result.barred else ''} has enough games to be recommended."
    if len(choices) == 1:
        return f"Only {result.pick} has enough games to be recommended."
    if np.ptp(choices["win_rate"]) < 0.0005:
        return "No deck has an edge against that field."
    doubt = ", but only just" if choices["best_chance"].iloc[0] < _CLEAR_CHANCE else ""
    return f"The deck to bring is {result.pick}{doubt}."


def _mover_notes(result: Forecast) -> Iterator[Note]:
    for code, word, rows in (("risers", "Rising", result.risers), ("fallers", "Falling", result.fallers)):
        names = map(result._label, rows["archetype"]) if code == "risers" else rows["archetype"]
        moves = zip(names, rows["now"], rows["share"], strict=True)
        if named := listed(f"{name} ({percent(now)} to {percent(share)})" for name, now, share in moves):
            yield info(code, f"{word}: {named}.")


def _pick_notes(result: Forecast) -> Iterator[Note]:
    """The pick's best and worst common opponents, the last period's pick, and the decks that bans rule out."""
    pick, scores, decks = result.pick, result.scores, result.decks.set_index("archetype")
    if pick is not None and len(result.series.matchups):
        rates = result.matchups.T[pick][decks["share"] >= _COMMON_SHARE]
        for code, verb, opponents in (
            ("good_matchups", "does best against", rates[rates > 0.51].nlargest(3)),
            ("bad_matchups", "struggles against", rates[rates < 0.49].nsmallest(3)),
        ):
            if named := listed(f"{result._label(str(name))} ({rate:.0%})" for name, rate in opponents.items()):
                yield info(code, f"{pick} {verb} {named}.")
    if pick is not None and len(scores) and scores["period"].iloc[-1] == result.series.periods[-1]:
        last, rates = scores["pick"].iloc[-1], result.choices.set_index("archetype")["win_rate"]
        if last == pick:
            yield info("same_pick", f"{last} was also the pick for {_period_in_words(result.present.time, 0)}.")
        elif last in rates and (gap := rates.max() - rates[last]) < _CLOSE:
            finding = f"The last pick, {last}, is only {100 * gap:.1f} points behind: if you play it, stay with it."
            yield info("last_pick_close", finding)
    if namesakes := [deck for deck in result.barred if deck in result._banned_names]:
        finding = f"Left out of the choice, as named after a banned card: {listed(namesakes, _DECKS_NAMED)}."
        advice = "If players have rebuilt such a deck, give it another name with --aliases when you import."
        yield info("named_after_banned_card", finding, option="aliases", advice=advice)
    if others := listed([deck for deck in result.barred if deck not in namesakes], _DECKS_NAMED):
        yield info("record_before_ban", f"Left out of the choice, as their lists are no longer legal: {others}.")


def _event_notes(result: Forecast) -> Iterator[Note]:
    """Each announced change, and what the forecast makes of it."""
    present, target = result.present, result.present.window(result.horizon)
    for change in present.changes:
        first = change.events[0]
        when = day_in_words(pd.Timestamp(first.day), short=True) if first.day else f"period {first.period}"
        title = f"{listed(dict.fromkeys(event.label or event.kind.capitalize() for event in change.events))}, {when}"
        if change.seen_in(target):
            partly = " Only part of its effect shows in that period." if change.seen_in(target) < 1 else ""
            yield info("event_effect", f"{title}: {'; '.join(_effects(present, change))}.{partly}")
        else:
            steps = range(result.horizon, LONGEST_HORIZON + 1)
            ahead = next((str(step) for step in steps if change.seen_in(present.window(step))), "")
            finding = f"{title}: comes later, so it is not in these figures."
            advice = ahead and f"Give --horizon {ahead} to reach it."
            yield info("event_beyond_horizon", finding, option=ahead and "horizon", value=ahead, advice=advice)
    simulated = (event for patch in present.patches if patch.change.seen_in(target) for event in patch.change.events)
    if any(event.kind in ("nerf", "buff") for event in simulated):
        finding, advice = "A nerf or buff is taken to be of the usual size.", "`deckflux run` tries an exact one."
        yield info("usual_patch_size", finding, option="run", advice=advice)


def _effects(present: Present, change: Change) -> list[str]:
    effects = []
    for patch in (patch for patch in present.patches if patch.change == change):
        gone = patch.decks[patch.gone].tolist()
        by_verb = {"removes": gone, "hits": [name for name in patch.hit if name not in gone]}
        effects += [f"{verb} {listed(names, _DECKS_NAMED)}" for verb, names in by_verb.items() if names]
    if change.brings_decks and change.day >= present.last.end + present.lag:
        effects.append("brings new decks, which no win rate here allows for")
    return effects or ["widens the intervals"]


def _record_notes(result: Forecast) -> Iterator[Note]:
    """The track record, and the data that it leaves out."""
    record, ahead = result.track_record, length_in_words(result.present.time, result.horizon)
    if result.later_decks and result.present.lag > 0:
        later = f"{counted(round(result.later_decks), 'deck')} counted after the last whole period"
        yield info("first_days_used", f"The shares also rest on the {later}. The matchups and the track record do not.")
    if not record["origins"]:
        yield info("no_track_record", f"The series is too short to test a forecast {ahead} ahead.")
        return
    low, high, covered = record["ratio_low"], record["ratio_high"], record["coverage80"]
    text = f"Track record on this series: {counted(record['origins'], 'forecast')} made {ahead} ahead put "
    text += f"{record['error']:.1%} of players on the wrong deck, against {record['no_change_error']:.1%} for "
    text += f"“nothing changes” ({'too little to tell' if pd.isna(low) else ratio_verdict(low, high)})."
    text += "" if pd.isna(covered) else f" The 80% intervals held {covered:.0%} of outcomes."
    yield info("track_record", text)
    if record["pick_games"]:
        won = f"{percent(record['pick_win_rate'])} of {counted(record['pick_games'], 'game')}"
        yield info("pick_record", f"Their picks won {won}, where {record['pick_expected']:.1%} was expected.")


def _limit_notes(result: Forecast) -> Iterator[Note]:
    """Warnings of what the data lacks."""
    series, present, target = result.series, result.present, result.present.window(result.horizon)
    if not series.has_win_rates:
        finding = "The series has shares only, so no win rate is forecast and no deck is picked. Add matchups."
        yield warning("shares_only", finding)
    elif series.matchups.empty:
        finding = "The series has overall win rates but no matchups, so it cannot show who counters the field."
        yield warning("no_matchups", finding)
    if (periods := len(present.time.periods)) < _FEW_PERIODS:
        yield warning("few_periods", f"With only {periods} periods to learn from, the intervals are rough.")
    had_release = any(event.group == "expansion" and event.period in series.periods for event in series.events)
    if not had_release and any(change.brings_decks and change.seen_in(target) for change in present.changes):
        finding = "The calendar has no earlier release, so the new decks' share is a guess from other games. "
        finding += "For a large card pool it is far too high: add the earlier releases."
        yield warning("no_earlier_release", finding, option="events")
    if not present.time.is_dated:
        finding = "The periods have no dates, so time is counted from the last one. A date column gives dates."
        yield warning("undated_periods", finding)
        if unplaced := sum(event.period is None for event in series.events):
            finding = f"The calendar has {counted(unplaced, 'event')} that an undated series has no place for."
            advice = "Give a coming one with --events, by the number of its period."
            yield warning("events_unplaced", finding, option="events", advice=advice)


def _period_in_words(time: TimeAxis, ahead: int, lag: float = 0.0) -> str:
    """The period that begins this many steps and `lag` days after the last one, in words that can follow "for"."""
    if not time.is_dated:
        if ahead > 1:
            return f"{length_in_words(time, ahead)} ahead"
        return f"the {'next' if ahead else 'last'} {'week' if time.step_days == 7 else 'period'}"
    first = time.start_after(ahead) + pd.Timedelta(days=lag)
    last = time.start_after(ahead + 1) + pd.Timedelta(days=lag - 1)
    if time.is_monthly:
        return f"{first:%B %Y}"
    start, end = day_in_words(first, short=True), day_in_words(last, short=True)
    if time.is_irregular or last <= first:
        return f"about {start}" if time.is_irregular and ahead else start
    if first.year != last.year:
        return f"{start} – {end}"
    return f"{first.day}–{end}" if first.month == last.month else f"{first.day} {first:%b} – {end}"


def _tick_label(time: TimeAxis, ahead: int) -> str:
    """The period that lies this many steps after the last one, on a figure's axis."""
    if not time.is_dated or time.is_irregular:
        return f"{ahead:+d}".replace("-", "−") if ahead else "now"
    start = time.start_after(ahead)
    return f"{start:%b %Y}" if (time.step_days or 0) >= 28 else f"{start.day} {start:%b}"

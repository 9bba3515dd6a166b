"""The sentences and number formats of a forecast, for the report, the terminal and JSON alike."""

import math

import pandas as pd

from deckflux.analysis.events import event_group
from deckflux.analysis.tiers import main_decks
from deckflux.core.names import NEW_DECKS
from deckflux.core.words import counted, with_and
from deckflux.io.load import warnings_of
from deckflux.reports.dates import day_in_words
from deckflux.reports.numbers import percent, percent_range, points, whole_number, whole_percent
from deckflux.studies.backtest.clock import Change
from deckflux.studies.backtest.smoothing import MEMORY
from deckflux.studies.error_ratios import ratio_verdict
from deckflux.studies.forecast.choice import FEWEST_GAMES
from deckflux.studies.forecast.dates import length_in_words, period_in_words
from deckflux.studies.forecast.result import ForecastFindings
from deckflux.studies.result import Formats

_FRACTIONS = ("now", "share", "low", "high", "win_rate", "win_rate_low", "win_rate_high", "pick_win_rate")
_ERRORS = ("error", "no_change_error", "noise_floor", "new_share")
_COMMON_SHARE = 0.02  # a rarer opponent is not worth preparing for
_DECKS_NAMED = 4
_FEW_PERIODS = 8
_CLEAR_CHANCE = 0.25
_CLOSE = 0.01  # in win rate


def chance(fraction: float) -> str:
    """Draws cannot show that anything is certain.

    >>> chance(0.0), chance(0.314), chance(1.0)
    ('<1%', '31%', '>99%')
    """
    return "<1%" if fraction < 0.01 else ">99%" if fraction > 0.99 else whole_percent(fraction)


FORMATS: Formats = {
    **dict.fromkeys((*_FRACTIONS, *_ERRORS), percent),
    **dict.fromkeys(("games", "pick_games", "pick_wins"), whole_number),
    **dict.fromkeys(("origin", "period"), str),
    "change": points,
    "best_chance": chance,
}


def main_rows(findings: ForecastFindings) -> pd.DataFrame:
    """The decks that matter now or will."""
    decks = findings.decks
    return pd.DataFrame(decks[main_decks(decks[["now", "share"]].max(axis=1).to_numpy())])


def share_table(findings: ForecastFindings) -> pd.DataFrame:
    """The rows and columns that a reader wants first."""
    columns = ["archetype", "now", "share", "low", "high", "change", "win_rate"]
    return main_rows(findings)[columns].dropna(axis=1, how="all")


def forecast_answer(findings: ForecastFindings) -> str:
    decks = findings.decks.set_index("archetype")
    top = decks.drop(NEW_DECKS, errors="ignore").reset_index().iloc[0]
    stays = top["now"] == decks["now"].max()
    among = " of today's decks" if NEW_DECKS in decks.index else " deck"
    when = period_in_words(findings.clock, findings.horizon)
    sentences = [
        f"For {when}, {top['archetype']} should {'stay' if stays else 'become'} the"
        f" most played{among}, at {percent(top['share'])} (80% interval {percent_range(top['low'], top['high'])})."
    ]
    if NEW_DECKS in decks.index:
        share, low, high = decks[["share", "low", "high"]].to_numpy()[decks.index == NEW_DECKS][0]
        sentences.append(f"Decks that do not exist yet should take about {share:.0%} ({100 * low:.0f}–{high:.0%}).")
    return " ".join([*sentences, *_pick(findings)])


def _pick(findings: ForecastFindings) -> list[str]:
    choices = findings.choices
    if choices.empty:
        return [f"No deck is picked: no main deck has {FEWEST_GAMES} games."] if findings.series.has_win_rates else []
    best = choices.iloc[0]
    wins = (
        f"{percent(best['win_rate'])} against that field ({percent_range(best['win_rate_low'], best['win_rate_high'])})"
    )
    if len(choices) == 1:
        return [f"Only {best['archetype']} has enough games to be picked, and should win {wins}."]
    second = choices.iloc[1]
    if best["win_rate"] - choices["win_rate"].iloc[-1] < 0.0005:
        return ["No deck has an edge against that field."]
    lead_in = "The deck to bring is" if best["best_chance"] >= _CLEAR_CHANCE else "No deck stands out. Narrowly best is"
    among = f" among the {len(choices)} with enough games" if 2 * len(choices) < len(main_rows(findings)) else ""
    rival = "close behind" if best["win_rate"] - second["win_rate"] < _CLOSE else "next"
    return [
        f"{lead_in} {best['archetype']}: it should win {wins}, and its chance of being the best choice{among} is"
        f" {chance(best['best_chance'])}. {second['archetype']} is {rival}, at {percent(second['win_rate'])}."
    ]


def mover_lines(findings: ForecastFindings) -> list[str]:
    lines = []
    for word, rows in (("Rising", findings.risers), ("Falling", findings.fallers)):
        moves = zip(rows["archetype"], rows["now"], rows["share"], strict=True)
        if named := [f"{name} ({percent(now)} to {percent(share)})" for name, now, share in moves]:
            lines.append(f"{word}: {with_and(named)}.")
    return lines or ["No deck is expected to move much."]


def pick_lines(findings: ForecastFindings) -> list[str]:
    return [] if findings.pick is None else [*_matchup_lines(findings), *_earlier_pick(findings)]


def _earlier_pick(findings: ForecastFindings) -> list[str]:
    """Near ties make a pick change often, which is no reason to change decks."""
    scores, rates = findings.scores, findings.choices.set_index("archetype")["win_rate"]
    if scores.empty or scores["period"].iloc[-1] != findings.series.periods[-1]:
        return []
    if (earlier := scores["pick"].iloc[-1]) == findings.pick:
        return [f"{earlier} was also the pick for {period_in_words(findings.clock, 0)}."]
    if earlier not in rates or (gap := rates.max() - rates[earlier]) >= _CLOSE:
        return []
    return [f"The last pick, {earlier}, is only {100 * gap:.1f} points behind: if you play it, stay with it."]


def _matchup_lines(findings: ForecastFindings) -> list[str]:
    """The common opponents that the pick is best and worst against."""
    if findings.series.matchups.empty:
        return []
    shares = findings.decks.set_index("archetype")["share"]
    rates = findings.matchups.T[findings.pick]
    rates = rates[shares[rates.index] >= _COMMON_SHARE]
    good, bad = rates[rates > 0.51].nlargest(3), rates[rates < 0.49].nsmallest(3)
    return [
        f"{findings.pick} {verb} {with_and([f'{name} ({whole_percent(rate)})' for name, rate in found.items()])}."
        for verb, found in (("does best against", good), ("struggles against", bad))
        if len(found)
    ]


def first_day_lines(findings: ForecastFindings) -> list[str]:
    if (days := findings.first_days) is None:
        return []
    first, last = day_in_words(days.first, short=True), day_in_words(days.last, short=True)
    when = f"on {last}" if days.first == days.last else f"from {first} to {last}"
    return [
        f"The shares are corrected by the {counted(round(days.counts.sum()), 'deck')} counted {when}, after the last"
        " whole period. The matchups and the track record are of whole periods alone."
    ]


def event_lines(findings: ForecastFindings) -> list[str]:
    """Each announced change, and what the forecast makes of it."""
    return [f"{_title(change)}: {_effect(findings, change)}." for change in findings.changes]


def _title(change: Change) -> str:
    first = change.events[0]
    names = dict.fromkeys(event.label or event.kind.capitalize() for event in change.events)
    when = day_in_words(pd.Timestamp(first.date), short=True) if first.date else f"period {first.period}"
    return f"{with_and(list(names))}, {when}"


def _effect(findings: ForecastFindings, change: Change) -> str:
    ahead = math.floor(change.time) - findings.clock.last_step
    if ahead > findings.horizon:
        reach = f"; --horizon {ahead} reaches it" if ahead <= MEMORY else ""
        return f"comes later, so it is not in these figures{reach}"
    effects = []
    for patch in (patch for patch in findings.patches if patch.change == change):
        gone = patch.decks[patch.gone].tolist()
        changed = [name for name in patch.hit if name not in gone]
        effects += [f"{verb} {_some(names)}" for verb, names in (("removes", gone), ("hits", changed)) if names]
    if effects and any(event.kind in ("nerf", "buff") for event in change.events):
        effects.append("a nerf or buff is taken to be of the usual size, and `deckflux run` tries an exact one")
    if change.brings_decks and ahead > 0:
        effects.append("brings new decks, which no win rate here allows for")
    if ahead <= 0 and not effects:
        return "came during the last period, so the meta is still settling and the intervals are wider"
    text = "; ".join(effects) or "widens the intervals, and moves no share"
    if ahead == findings.horizon and change.time % 1:
        when = period_in_words(findings.clock, ahead)
        return f"{text}. It falls within {when}, so --horizon {ahead + 1} shows its full effect"
    return text


def _some(names: list[str]) -> str:
    if len(names) <= _DECKS_NAMED + 1:
        return with_and(names)
    return with_and([*names[:_DECKS_NAMED], f"{len(names) - _DECKS_NAMED} more decks"])


def record_lines(findings: ForecastFindings) -> list[str]:
    record, ahead = findings.track_record, length_in_words(findings.clock, findings.horizon)
    if not record["origins"]:
        return [f"The series is too short to test a forecast {ahead} ahead, so this one has no track record."]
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
    if not record["pick_games"]:
        return [text]
    return [
        text,
        f"The decks picked this way went on to win {percent(record['pick_win_rate'])} of"
        f" {counted(record['pick_games'], 'game')}, where {percent(record['pick_expected'])} was expected.",
    ]


def _expects_release(findings: ForecastFindings) -> bool:
    end = findings.clock.last_step + findings.horizon
    return any(change.brings_decks and change.seen_in(end) for change in findings.changes)


def forecast_warnings(findings: ForecastFindings) -> list[str]:
    series, clock = findings.series, findings.clock
    found = [*warnings_of(series), *findings.input_warnings]
    if not series.has_win_rates:
        found.append("The series has shares only, so no win rate is forecast and no deck is picked. Add matchups.")
    elif series.matchups.empty:
        found.append("The series has overall win rates but no matchups, so it cannot show who counters the field.")
    if len(findings.observed) < _FEW_PERIODS:
        found.append(f"With only {len(findings.observed)} periods to learn from, the intervals are rough.")
    earlier = {event_group(event.kind) for event in series.events if event.period in series.periods}
    if "expansion" not in earlier and _expects_release(findings):
        found.append(
            "The calendar has no earlier release, so the new decks' share is a guess from other games. In a format with"
            " a large card pool it is far too high: add the earlier releases."
        )
    if not clock.is_dated:
        found.append("The periods have no dates, so time is counted from the last one. A date column gives dates.")
        if unplaced := [event for event in series.events if event.period is None]:
            found.append(
                f"The calendar has {counted(len(unplaced), 'event')} outside the series, which without dates has no"
                " place. Give a coming one with --events, by the number of its period."
            )
    return found

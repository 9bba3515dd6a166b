"""The sentences of a review, for the report, the terminal and JSON alike."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from deckflux.core.names import OTHER
from deckflux.core.words import counted, with_and
from deckflux.reports.numbers import percent, percent_range
from deckflux.studies.review.goal_check import MISSED
from deckflux.studies.review.result import ReviewFindings
from deckflux.studies.review.tables import LEAST_SHOWN, main_outcomes, main_rows
from deckflux.studies.review.verdict import AS_MEANT, TOO_EARLY, UNCLEAR, UNMOVED, WRONG_WAY

_MOST_NAMED, _LEAST_PLAYERS, _PLAYERS_FOR_PERCENT = 2, 5, 50

_OPENINGS = {
    "worked": "{} did what it was meant to",
    "partly": "{} did part of what it was meant to",
    "failed": "{} has not done what it was meant to",
    "too early": "It is too early to say whether {} did what it was meant to",
    "too close": "It is too close to call whether {} did what it was meant to",
    "no aim": "Nothing says which decks {} was meant to move",
}
_MEASURES = {
    "share": "",
    "win_rate": "an estimated win rate of ",
    "class_win_rate": "a win rate of ",
    "matchup": "a win rate of ",
}


def length_of(findings: ReviewFindings, days: float) -> str:
    """In days or, where the series has no dates, in periods."""
    if findings.cut.timeline.is_dated:
        return counted(round(days), "day")
    return counted(max(round(days / (findings.series.period_days or 7)), 1), "period")


def review_answer(findings: ReviewFindings) -> str:
    verdict, label = findings.verdict, findings.patch.subject
    opening = _OPENINGS[verdict.finding].format(label)
    if findings.goal is not None:
        opening += f" ({'; '.join(findings.goal.clauses())})"
    evidence = "; ".join(_goal_evidence(findings) if findings.goal else _deck_evidence(findings))
    since = length_of(findings, findings.cut.end - findings.cut.day)
    sentences = [f"{opening[0].upper()}{opening[1:]}: after {since}, {evidence}.", _needed(findings)]
    broke = [*_newly_missed(findings), *_side_effects(findings)]
    if (gainer := _main_gainer(findings)) and not any(gainer in text for text in (evidence, *broke)):
        deck = _row(findings, gainer)
        sentences.append(f"{gainer} gained most, from {percent(deck['before'])} to {percent(deck['after'])}.")
    if broke:
        sentences.append(f"What it broke: {'; '.join(broke[:4])}.")
    elif verdict.finding in ("worked", "partly"):
        sentences.append("No side effect shows so far.")
    return " ".join(filter(None, sentences))


def _row(findings: ReviewFindings, name: str) -> Any:
    return findings.decks.set_index("archetype").loc[name]


def _main_gainer(findings: ReviewFindings) -> str:
    """The deck that gained most, if that was more than ordinary drift."""
    deck = findings.decks.iloc[int((findings.decks["after"] - findings.decks["before"]).argmax())]
    return str(deck["archetype"]) if deck["moved"] else ""


def _went(findings: ReviewFindings, name: str) -> str:
    deck = _row(findings, name)
    if deck["win_rate_moved"] and not deck["moved"]:
        return f"{name}'s win rate went from {percent(deck['win_rate_before'])} to {percent(deck['win_rate_after'])}"
    if not deck["settles"]:
        return f"{name} is gone from {percent(deck['before'])} of play"
    verb = "went" if not deck["moved"] else "rose" if deck["after"] > deck["before"] else "fell"
    heading = f" and is heading for {percent(deck['settles'])}" if deck["moved"] else ""
    return f"{name} {verb} from {percent(deck['before'])} to {percent(deck['after'])} of play{heading}"


def _deck_evidence(findings: ReviewFindings) -> Iterator[str]:
    checks, finding = findings.verdict.checks, findings.verdict.finding
    if finding == "no aim":
        moved = findings.decks[findings.decks["moved"]]
        largest = moved.loc[(moved["after"] - moved["before"]).abs().nlargest(_MOST_NAMED).index, "archetype"]
        yield "; ".join(_went(findings, name) for name in largest) or "no deck has moved by more than ordinary drift"
        return
    against = [WRONG_WAY, UNMOVED]
    told = {"worked": [[AS_MEANT]], "partly": [[AS_MEANT], against], "failed": [against]}
    remarks = {
        UNMOVED: ", no more than ordinary drift",
        TOO_EARLY: ", which may be chance",
        UNCLEAR: ", which may be ordinary drift",
        WRONG_WAY: ", the wrong way",
    }
    for statuses in told.get(finding, [[TOO_EARLY if finding == "too early" else UNCLEAR], [AS_MEANT]]):
        own = checks[checks["status"].isin(statuses)]
        names = own[["archetype", "status"]].to_numpy()[: _MOST_NAMED if finding in ("worked", "failed") else 1]
        yield from (_went(findings, name) + remarks.get(status, "") for name, status in names)
        if finding == "worked" and len(own) > len(names):
            yield f"{counted(len(own) - len(names), 'more deck')} moved as meant"
    rest = checks[(checks["status"] != AS_MEANT) & checks["archetype"].isin(_sizeable(findings))]
    if finding == "worked" and len(rest):
        yield f"{counted(len(rest), 'other deck')} that it hit did not clearly move that way"


def _sizeable(findings: ReviewFindings) -> list[str]:
    return findings.decks.loc[findings.decks["before"] >= LEAST_SHOWN, "archetype"].tolist()


def _condition(row: Any) -> str:
    if row.measure == "effective_decks":
        return f"the meta is heading for {row.settles:.1f} effective decks, from {row.before:.1f}"
    earlier = "" if pd.isna(row.before) else f", from {percent(row.before)}"
    verb = "is heading for" if row.measure == "share" else "has"
    return f"{row.subject} {verb} {_MEASURES[row.measure]}{percent(row.settles)}{earlier}"


def _goal_evidence(findings: ReviewFindings) -> Iterator[str]:
    checks, finding = findings.verdict.checks, findings.verdict.finding
    if checks.empty:
        yield "the goal holds, as it did before"
    elif finding == "failed":
        missed = checks[checks["chance_missed"] >= MISSED]
        still = missed[missed["missed_before"] | missed["before"].isna()]
        yield from map(_condition, still.head(_MOST_NAMED).itertuples())
        if still.empty:
            yield "the goal is missed in a new place"
    elif finding == "worked":
        yield from map(_condition, checks.head(_MOST_NAMED).itertuples())
    else:
        first = next(checks.itertuples())
        yield f"{_condition(first)}, which misses the goal with a chance of {checks['chance_missed'].iloc[0]:.0%}"


def _newly_missed(findings: ReviewFindings) -> list[str]:
    if findings.goal is None:
        return []
    checks = findings.verdict.checks
    new = checks[(checks["chance_missed"] >= MISSED) & ~checks["missed_before"] & checks["before"].notna()]
    return list(map(_condition, new.itertuples()))


def _side_effects(findings: ReviewFindings) -> Iterator[str]:
    said = set(findings.verdict.checks.query(f"chance_missed >= {MISSED}")["subject"]) if findings.goal else set()
    is_gone = findings.broke["effect"] == "wiped out"
    for name, effect in findings.broke[~is_gone].head(_MOST_NAMED).to_numpy():
        deck = _row(findings, name)
        before, settles = percent(deck["before"]), percent(deck["settles"])
        rates = (percent(deck[f"win_rate_{side}"]) for side in ("after", "before"))
        if name not in said:
            yield {
                "dominant": f"{name} is heading from {before} to {settles}, more than any deck held before",
                "too strong": "{} now wins {}, from {}".format(name, *rates),
                "bystander": f"{name}, which it is not known to touch, is falling from {before} to {settles}",
            }[effect]
    if gone := findings.broke.loc[is_gone, "archetype"].tolist()[:3]:
        yield f"{with_and(gone)} {'are' if len(gone) > 1 else 'is'} all but gone"


def _needed(findings: ReviewFindings) -> str:
    finding = findings.verdict.finding
    if finding == "too close":
        return "More games like these would not decide it, since ordinary drift is the larger doubt."
    if finding != "too early":
        return ""
    days = length_of(findings, findings.days_needed)
    if not findings.games_needed:
        return f"About {days} more would tell."
    more = counted(findings.games_needed, "more game" if findings.counts_games else "more counted deck")
    return f"About {more} would tell, which is {days} at this pace."


def prediction_answer(findings: ReviewFindings) -> str:
    if findings.prediction is None or findings.outcomes is None:
        return ""
    rows = main_outcomes(findings.outcomes)
    text = (
        f"Of the {counted(len(rows), 'main deck')} in the what-if “{findings.prediction.candidate}”, "
        f"{rows['inside'].sum()} fell inside their 80% intervals once drift and sampling error are added "
        f"({rows['inside_own'].sum()} without them)."
    )
    if (missed := rows[~rows["inside"]]).empty:
        return text
    worst = missed.iloc[int((missed["after"] - missed["predicted"]).abs().argmax())]
    expected = f"{percent(worst['predicted'])} ({percent_range(worst['fair_low'], worst['fair_high'])})"
    return f"{text} The largest miss is {worst['archetype']}: {percent(worst['after'])}, against {expected}."


def move_lines(findings: ReviewFindings) -> list[str]:
    """For each deck that lost players or was meant to, and enough of whose players were seen again."""
    decks = main_rows(findings)
    fell = decks[(decks["meant_to"] == "fall") | (decks["moved"] & (decks["after"] < decks["before"]))]
    lines = []
    for name in fell["archetype"]:
        own = findings.moves[findings.moves["origin"] == name]
        if (players := own["players"].sum()) >= _LEAST_PLAYERS:
            now = {
                deck: f"{count / players:.0%}" if players >= _PLAYERS_FOR_PERCENT else str(count)
                for deck, count in own[["archetype", "players"]].to_numpy()
            }
            line = f"Of {counted(players, 'player')} of {name} who were seen again, {now.pop(name, 'none')} stayed"
            went = with_and([f"{part} to {deck}" for deck, part in now.items() if deck != OTHER][:3])
            lines.append(f"{line}; {went.replace(' to ', ' went to ', 1)}." if went else f"{line}.")
    stayed = findings.moves[~findings.moves["origin"].isin(fell["archetype"])]
    if lines and stayed["players"].sum() >= _LEAST_PLAYERS:
        part = stayed.loc[stayed["origin"] == stayed["archetype"], "players"].sum() / stayed["players"].sum()
        lines = [*lines[:5], f"For comparison, {part:.0%} of the other decks' players stayed."]
    return lines

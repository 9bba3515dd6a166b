"""What `review` returns: its findings as tables, sentences and a report."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from deckflux.core.names import OTHER
from deckflux.core.notes import Note, info
from deckflux.core.series import MetaSeries
from deckflux.core.words import counted, listed, spelled
from deckflux.reports.numbers import interval, likely_share, percent, rounded_share, whole_number, whole_percent
from deckflux.reports.page import Page
from deckflux.reports.track_record import review_record_line
from deckflux.studies.goals import Goal
from deckflux.studies.result import Formats, Result
from deckflux.studies.review.cut import Cut, ShippedPatch
from deckflux.studies.review.prediction import Prediction
from deckflux.studies.review.verdict import AS_MEANT, MISSED, TOO_EARLY, UNCLEAR, UNMOVED, WRONG_WAY, Verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from deckflux.studies.review.follow_up import FollowUp

_LEAST_SHARE_SHOWN, _LEAST_GAMES_SHOWN = 0.01, 30
_MOST_NAMED, _LEAST_PLAYERS = 4, 5
_SIDES = "before", "after", "win_rate_before", "win_rate_after"

# By finding: the answer's opening, and the statuses of the deck that it cites.
_FINDINGS = {
    "worked": ("{} did what it was meant to", [AS_MEANT]),
    "partly": ("{} did part of what it was meant to", [AS_MEANT]),
    "failed": ("{} has not done what it was meant to", [WRONG_WAY, UNMOVED]),
    "too early": ("It is too early to say whether {} did what it was meant to", [TOO_EARLY]),
    "too close": ("It is too close to call whether {} did what it was meant to", [UNCLEAR]),
    "no aim": ("Nothing says which decks {} was meant to move", []),
}
_REMARKS = {AS_MEANT: "", WRONG_WAY: ", the wrong way"}
_SIDE_EFFECTS = {
    "dominant": "{deck} is growing {shares}, more than any deck held before",
    "too strong": "{deck}'s win rate rose {rates}",
    "bystander": "{deck}, which it is not known to touch, is falling {shares}",
}


@dataclass(frozen=True, eq=False, repr=False)
class Review(Result):
    """What a shipped patch did. Shares are of the classified decks, and intervals are 80%.

    Attributes:
        decks: Each deck, the largest first. `low` and `high` bound `settles`; `moved` is beyond drift and sampling.
        verdict: Whether the patch met the goals or, without any, moved the decks that it hit.
        broke: Side effects: a deck that is now `dominant` or `too strong`, was `wiped out`, or fell as a `bystander`.
        moves: What each deck's players now play; empty unless the data follows players across the patch.
        outcomes: A what-if's prediction for each deck, and whether the share since lies in its interval; or None.
    """

    TABLES = ("decks", ("checks", "verdict.checks"), "broke", "moves", "outcomes")
    JSON = (
        ("name", "series.name"),
        ("event", "patch.label"),
        ("date", "_date"),
        "answer",
        "details",
        ("verdict", "verdict.finding"),
        "games_needed",
        "days_needed",
        ("windows", "cut.windows"),
        "decks",
        ("checks", "verdict.checks"),
        "broke",
        "moves",
        ("prediction", "_prediction_json"),
        ("notes", "remarks"),
        "warnings",
    )
    CHANGES_ANSWER = (
        *("period_holds_patch", "snapshots_overlap_patch", "before_holds_patch"),
        *("other_events", "hit_decks_unknown"),
    )
    FORMATS: ClassVar[Formats] = {
        **{f"{side}{end}": percent for side in _SIDES for end in ("", "_low", "_high")},
        **dict.fromkeys(("settles", "heading_for", "low", "high", "predicted", "fair_low", "fair_high"), percent),
        **dict.fromkeys(("weight", "chance_of_failing", "fraction"), whole_percent),
        **dict.fromkeys(("games_before", "games_after"), whole_number),
    }

    series: MetaSeries
    patch: ShippedPatch
    cut: Cut
    goal: Goal | None
    prediction: Prediction | None
    decks: pd.DataFrame
    verdict: Verdict
    broke: pd.DataFrame
    moves: pd.DataFrame
    outcomes: pd.DataFrame | None
    notes: Sequence[Note]
    make_follow_up: Callable[[], "FollowUp"]  # put off, since it loads the simulator

    @cached_property
    def follow_up(self) -> "FollowUp":
        """The scenario that `save` writes, with its start, its lists and what was `learned` about these players."""
        return self.make_follow_up()

    @property
    def games_needed(self) -> int:
        """How many more games would decide what is too early to say; decks counted, in data that has no games."""
        so_far = self.cut.games_after or self.cut.after.size
        if self.verdict.times_the_data <= 1 or not np.isfinite(so_far):
            return 0
        return int(np.ceil(float(f"{(self.verdict.times_the_data - 1) * so_far:.2g}")))

    @property
    def days_needed(self) -> int:
        """The same in days, at the pace since the patch."""
        return int(np.ceil((self.verdict.times_the_data - 1) * (self.cut.end - self.cut.day)))

    @property
    def table(self) -> pd.DataFrame:
        return self.decks

    @property
    def answer(self) -> str:
        opening = _FINDINGS[self.verdict.finding][0].format(self.patch.subject)
        since = spelled(self.cut.duration(self.cut.end - self.cut.day))
        return f"{_sentence(opening)} After {since}, {self._evidence()[0]}."

    @property
    def details(self) -> list[str]:
        """The sentences under the answer: more evidence, what the patch broke, and what data would decide."""
        evidence, broke, finding = self._evidence(), self._side_effects(), self.verdict.finding
        clauses, days = evidence[1:], self.cut.duration(self.days_needed)
        gainer = self.decks.iloc[int((self.decks["after"] - self.decks["before"]).argmax())]
        if gainer["moved"] and not any(gainer["archetype"] in text for text in (*evidence, *broke)):
            clauses.append(f"{gainer['archetype']} gained most, {_from_to(gainer['before'], gainer['after'])}")
        if broke:
            clauses.append(f"what it broke: {'; '.join(broke[:_MOST_NAMED])}")
        elif finding in ("worked", "partly"):
            clauses.append("no side effect shows so far")
        if finding == "too close":
            clauses.append("more games would not decide it, since shares move this much even without a patch")
        elif finding == "too early":
            more = counted(self.games_needed, "more game" if self.cut.games_after else "more counted deck")
            clauses.append(f"about {days} more would tell" + (f", or {more}" if self.games_needed else ""))
        return list(map(_sentence, clauses))

    @property
    def verdict_word(self) -> str:
        return "" if self.verdict.finding == "no aim" else self.verdict.finding.capitalize()

    @property
    def prediction_answer(self) -> str:
        """How the what-if fared. Empty without one."""
        if self.prediction is None:
            return ""
        rows = self._main_outcomes()
        text = f"The what-if “{self.prediction.candidate}” was right about {rows['inside'].sum()} of {len(rows)} decks."
        if (wrong := rows[~rows["inside"]]).empty:
            return text
        worst = wrong.iloc[int((wrong["after"] - wrong["predicted"]).abs().argmax())]
        after, expected = rounded_share(worst["after"]), rounded_share(worst["predicted"])
        return f"{text} It was furthest off on {worst['archetype']}, which has {after} of play and not {expected}."

    def move_lines(self) -> list[str]:
        """Where the players went: a sentence for each deck that fell or was meant to, if enough were seen again."""
        decks = self._main_decks
        fell = decks[(decks["meant_to"] == "fall") | (decks["moved"] & (decks["after"] < decks["before"]))]
        lines = []
        for name in fell["archetype"]:
            moves = self.moves[self.moves["origin"] == name]
            if (players := moves["players"].sum()) >= _LEAST_PLAYERS:
                now = {deck: f"{part:.0%}" for deck, part in moves[["archetype", "fraction"]].to_numpy()}
                line = f"Of {counted(players, 'player')} of {name} who were seen again, {now.pop(name, 'none')} stayed"
                went = listed([f"{part} went to {deck}" for deck, part in now.items() if deck != OTHER][:3])
                lines.append(f"{line}; {went}." if went else f"{line}.")
        rest = self.moves[~self.moves["origin"].isin(fell["archetype"])]
        if lines and rest["players"].sum() >= _LEAST_PLAYERS:
            stayed = rest.loc[rest["origin"] == rest["archetype"], "players"].sum() / rest["players"].sum()
            lines = [*lines[:5], f"For comparison, {stayed:.0%} of the other decks' players stayed."]
        return lines

    def shown_decks(self) -> pd.DataFrame:
        """The rows and columns of `decks` that a reader wants first."""
        decks = self._main_decks
        table = decks[["archetype", "meant_to", "before", "after"]].assign(heading_for=decks["settles"])
        table["likely"] = list(map(interval, decks["low"], decks["high"]))
        table[["win_rate_before", "win_rate_after"]] = decks[["win_rate_before", "win_rate_after"]]
        words = {(True, True): "both", (True, False): "share", (False, True): "win rate", (False, False): ""}
        table["clear_change"] = [words[flags] for flags in zip(decks["moved"], decks["win_rate_moved"], strict=True)]
        return table.dropna(axis=1, how="all").drop(columns=[] if table["meant_to"].any() else ["meant_to"])

    def shown_checks(self) -> pd.DataFrame:
        """The conditions of the goals, each in its own unit."""
        checks = self.verdict.checks
        table = checks[["subject"]].assign(measure=[each.replace("_", " ") for each in checks["measure"]])
        for title, column in (("limit", "limit"), ("was", "before"), ("expected", "settles")):
            table[title] = list(map(_in_unit, checks[column], checks["measure"]))
        return table.assign(chance_of_failing=checks["chance_missed"])

    def shown_outcomes(self) -> pd.DataFrame:
        """The main rows of `outcomes`, with each interval in one column."""
        rows = self._main_outcomes()
        return rows[["archetype", "before", "predicted"]].assign(
            its_interval=list(map(interval, rows["low"], rows["high"])),
            allowing_for_luck=list(map(interval, rows["fair_low"], rows["fair_high"])),
            after=rows["after"],
            inside=rows["inside"],
        )

    def plot(self) -> "Figure":
        """Each main deck's share and win rate before and after, and where it is heading."""
        from deckflux.studies.review.figures import plot_changes

        return plot_changes(self._main_decks)

    def report(self) -> Page:
        from deckflux.studies.review.figures import plot_shares_over_time

        facts = self.series.name, self.patch.when, listed(self.patch.cards, most=12)
        page = self._open_page(f"Review of {self.patch.label}", facts, self.series.synthetic, details=self.details)
        windows, *basis = self.remarks
        page.note(windows)
        if self.goal is not None and len(self.verdict.checks):
            page.heading("The goals")
            page.table(self.shown_checks(), formats=self.FORMATS, rows=20)
            page.note("Any win rates here are estimates, drawn towards 50% and towards those before the patch.")
        page.heading("What moved")
        page.figure(self.plot(), "Grey bars are 80% intervals. A clear change is more than decks move in quiet times.")
        page.table(self.shown_decks(), formats=self.FORMATS, rows=20)
        page.table(self.decks, "decks", self.FORMATS, folded="Every deck, with all intervals")
        page.heading("Where the meta is heading")
        caption = f"The dotted line is the patch, and the band the 80% interval for {self.cut.settling_window}."
        page.figure(plot_shares_over_time(self._main_decks, self.cut), caption)
        if len(self.moves):
            page.heading("Where the players went")
            page.bullets(self.move_lines() or ["Of the decks that fell, too few players were seen again to say."])
            page.table(self.moves, "moves", self.FORMATS, folded="Each player's last deck before the patch, and since")
        if self.outcomes is not None:
            page.heading("What the what-if predicted")
            page.text(self.prediction_answer)
            page.table(self.shown_outcomes(), formats=self.FORMATS, rows=20)
            page.note("The what-if was right if a deck's share lies in its 80% interval, allowing for luck.")
        page.heading("Try a follow-up patch")
        advice = f"It is {self.follow_up.FILE}, beside this report. Add a patch and give it to `deckflux run`."
        page.text(
            "The follow-up scenario starts from the meta since the patch, and goes on to where that is heading.",
            "Its players react to patches a little more as these did." if self.follow_up.learned else "",
            info("follow_up", "", option="run", advice=advice),
            *self.follow_up.notes,
        )
        page.heading("How far to trust it")
        page.bullets([*basis, review_record_line()])
        page.code("\n".join(self.series.notes), folded="How the data was read")
        return page

    def _glance(self) -> pd.DataFrame:
        return self.shown_decks()

    def _write_files(self, folder: Path, out: Path) -> None:
        self.follow_up.write(folder)

    @property
    def _date(self) -> str | None:
        return self.patch.when if self.series.time.is_dated else None

    @property
    def _prediction_json(self) -> dict[str, Any] | None:
        if self.prediction is None:
            return None
        return {
            "candidate": self.prediction.candidate,
            "answer": self.prediction_answer,
            "outcomes": self.outcomes,
            "learned": {key: value for key, (_, value) in self.follow_up.learned.items()},
        }

    @cached_property
    def _main_decks(self) -> pd.DataFrame:
        """The decks with 1% of play and the ten largest, without win rates that rest on few games.

        Those that moved as meant come first, then those that moved or were meant to.
        """
        large = self.decks[["before", "after"]].max(axis=1) >= _LEAST_SHARE_SHOWN
        decks = self.decks[large | (self.decks.index < 10)].copy()
        for side in ("before", "after"):
            decks.loc[decks[f"games_{side}"] < _LEAST_GAMES_SHOWN, f"win_rate_{side}"] = np.nan
        hit = decks["meant_to"] != ""
        rank = 2 * hit * decks["moved"] + (hit | decks["moved"])
        return decks.loc[rank.sort_values(ascending=False, kind="stable").index]

    def _main_outcomes(self) -> pd.DataFrame:
        """The what-if's decks with 1% of play, those that it hit first."""
        assert self.outcomes is not None
        large = self.outcomes[["before", "predicted", "after"]].max(axis=1) >= _LEAST_SHARE_SHOWN
        return self.outcomes[large].sort_values("hit", ascending=False, kind="stable")

    def _evidence(self) -> list[str]:
        """Clauses, of which the first is about the deck or the condition that decides the verdict."""
        checks, finding, decks = self.verdict.checks, self.verdict.finding, self.decks.set_index("archetype")
        if self.goal is not None:
            first = next(_conditions(checks), "the goal holds, as it did before")
            if finding in ("too early", "too close"):
                first += f", with a {checks['chance_missed'].iloc[0]:.0%} chance of failing the goal"
            return [first, f"the goal is to have {listed(self.goal.clauses())}"]
        if finding == "no aim":
            largest = (decks["after"] - decks["before"])[decks["moved"]].abs().nlargest(2).index
            return [_how_it_moved(decks.loc[name]) for name in largest] or ["no deck has moved more than usual"]
        statuses = checks.set_index("archetype")["status"]
        name = str(statuses.isin(_FINDINGS[finding][1]).idxmax())
        deck: Any = decks.loc[name]
        clauses = [_how_it_moved(deck) + _REMARKS.get(statuses[name], ", which it might have done without the patch")]
        if deck["moved"] and deck["settles"]:
            clauses.append(f"it is heading for {likely_share(deck['settles'], deck['low'], deck['high'])}")
        if len(rest := statuses.drop(name)):
            as_meant = (rest == AS_MEANT).sum() or "none"
            clauses.append(f"of the {counted(len(rest), 'other deck')} that it hit, {as_meant} moved as meant")
        return clauses

    def _side_effects(self) -> list[str]:
        """Clauses on the goal's conditions that are newly missed, then on the rows of `broke` about other decks."""
        clauses, checks = {}, self.verdict.checks
        if self.goal is not None:
            missed = checks[(checks["chance_missed"] >= MISSED) & ~checks["missed_before"] & checks["before"].notna()]
            clauses = dict(zip(missed["subject"], _conditions(missed), strict=True))
        is_gone = self.broke["effect"] == "wiped out"
        for deck in self.broke[~is_gone].merge(self.decks).to_dict("records"):
            name, shares = deck["archetype"], _from_to(deck["before"], deck["settles"])
            rates = _from_to(deck["win_rate_before"], deck["win_rate_after"])
            clauses.setdefault(name, _SIDE_EFFECTS[deck["effect"]].format(deck=name, shares=shares, rates=rates))
        gone = listed(self.broke.loc[is_gone, "archetype"], _MOST_NAMED)
        return [*clauses.values(), *([f"players are abandoning {gone}"] if gone else [])]


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _from_to(before: float, after: float) -> str:
    format = rounded_share if abs(after - before) >= 0.02 else percent
    return f"from {format(before)} to {format(after)}"


def _how_it_moved(deck: Any) -> str:
    """A clause on this row of `decks`."""
    if deck["win_rate_moved"] and not deck["moved"]:
        return f"{deck.name}'s win rate went {_from_to(deck['win_rate_before'], deck['win_rate_after'])}"
    if not deck["settles"]:
        return f"{deck.name}, which had {rounded_share(deck['before'])} of play, is gone"
    verb = "went" if not deck["moved"] else "rose" if deck["after"] > deck["before"] else "fell"
    return f"{deck.name} {verb} {_from_to(deck['before'], deck['after'])} of play"


def _in_unit(value: float, measure: str) -> str:
    return "" if pd.isna(value) else f"{value:.1f}" if measure == "effective_decks" else percent(value)


def _conditions(checks: pd.DataFrame) -> Iterator[str]:
    """A clause for each of these conditions of a goal."""
    for subject, measure, before, settles in checks[["subject", "measure", "before", "settles"]].to_numpy():
        what = {"share": "{} of play", "effective_decks": "{} effective decks"}.get(measure, "a win rate of {}")
        earlier = "" if pd.isna(before) else f", from {_in_unit(before, measure)}"
        yield f"{subject} is heading for {what.format(_in_unit(settles, measure))}{earlier}"

"""What `review` returns: its findings, worded for the report, the terminal and JSON alike."""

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
from deckflux.reports.numbers import (
    interval,
    likely_share,
    percent,
    rounded_share,
    whole_number,
    whole_percent,
)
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
_MOST_NAMED, _LEAST_PLAYERS, _PLAYERS_FOR_PERCENT = 2, 5, 50

_FRACTIONS = [
    f"{measure}{side}{end}"
    for measure in ("", "win_rate_")
    for side in ("before", "after")
    for end in ("", "_low", "_high")
]
_OPENINGS = {
    "worked": "{} did what it was meant to",
    "partly": "{} did part of what it was meant to",
    "failed": "{} has not done what it was meant to",
    "too early": "It is too early to say whether {} did what it was meant to",
    "too close": "It is too close to call whether {} did what it was meant to",
    "no aim": "Nothing says which decks {} was meant to move",
}
# By finding: the statuses from which the headline takes its deck.
_EVIDENCE = {
    "worked": [AS_MEANT],
    "partly": [AS_MEANT],
    "failed": [WRONG_WAY, UNMOVED],
    "too early": [TOO_EARLY],
    "too close": [UNCLEAR],
}
_REMARKS = {
    AS_MEANT: "",
    UNMOVED: ", no more than it might have without the patch",
    TOO_EARLY: ", which may be chance",
    UNCLEAR: ", which it might have done without the patch",
    WRONG_WAY: ", the wrong way",
}
_MEASURES = {
    "share": "is heading for",
    "win_rate": "has an estimated win rate of",
    "class_win_rate": "has a win rate of",
    "matchup": "has a win rate of",
}
_LEARNED = {
    "ownership": "How hard players leave a deck when a core card is nerfed",
    "buff_pull": "How far a buff draws players",
    "appeal_shock": "How hard players react to each point of win rate lost",
    "card_size": "How much a card change does to win rates",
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
        **dict.fromkeys(
            (*_FRACTIONS, "settles", "heading_for", "low", "high", "predicted", "fair_low", "fair_high"), percent
        ),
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
        opening = _OPENINGS[self.verdict.finding].format(self.patch.subject)
        evidence = next(self._goal_evidence() if self.goal else self._deck_evidence())
        since = spelled(self.cut.duration(self.cut.end - self.cut.day))
        return f"{_sentence(opening)} After {since}, {evidence}."

    @property
    def details(self) -> list[str]:
        """The sentences under the answer: the goal, other decks, what the patch broke, and what data would decide."""
        first, *others = self._goal_evidence() if self.goal else self._deck_evidence()
        clauses = [f"the goal is to have {listed(self.goal.clauses())}", *others] if self.goal else others
        broke = list(self._side_effects())
        gainer = self.decks.iloc[int((self.decks["after"] - self.decks["before"]).argmax())]
        if gainer["moved"] and not any(gainer["archetype"] in text for text in (first, *others, *broke)):
            clauses.append(f"{gainer['archetype']} gained most, {_from_to(gainer['before'], gainer['after'])}")
        if broke:
            clauses.append(f"what it broke: {'; '.join(broke[:4])}")
        elif self.verdict.finding in ("worked", "partly"):
            clauses.append("no side effect shows so far")
        return [*map(_sentence, clauses), *self._data_needed()]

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
                now = {
                    deck: f"{count / players:.0%}" if players >= _PLAYERS_FOR_PERCENT else str(count)
                    for deck, count in moves[["archetype", "players"]].to_numpy()
                }
                line = f"Of {counted(players, 'player')} of {name} who were seen again, {now.pop(name, 'none')} stayed"
                others = [deck for deck in now if deck != OTHER][:3]
                went = listed(f"{now[deck]} {'to' if rank else 'went to'} {deck}" for rank, deck in enumerate(others))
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

        def worded(column: str) -> list[str]:
            rows = zip(checks[column], checks["measure"] == "effective_decks", strict=True)
            return [
                "" if pd.isna(value) else f"{value:.1f}" if is_count else percent(value) for value, is_count in rows
            ]

        columns = {"limit": worded("limit"), "was": worded("before"), "expected": worded("settles")}
        table = checks[["subject"]].assign(measure=[each.replace("_", " ") for each in checks["measure"]], **columns)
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
        patch, series = self.patch, self.series
        facts = series.name, patch.when, listed(patch.cards, most=12)
        page = self._open_page(f"Review of {patch.label}", facts, series.synthetic, details=self.details)
        windows, *basis = self.remarks
        page.note(windows)
        self._add_goals(page)
        self._add_decks(page)
        self._add_moves(page)
        self._add_outcomes(page)
        self._add_follow_up(page)
        page.heading("How far to trust it")
        page.bullets([*basis, review_record_line()])
        page.code("\n".join(series.notes), folded="How the data was read")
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

    # The clauses of the answer

    def _deck(self, name: str) -> Any:
        return self.decks.set_index("archetype").loc[name]

    def _how_it_moved(self, name: str) -> str:
        deck = self._deck(name)
        if deck["win_rate_moved"] and not deck["moved"]:
            return f"{name}'s win rate went {_from_to(deck['win_rate_before'], deck['win_rate_after'])}"
        if not deck["settles"]:
            return f"{name}, which had {rounded_share(deck['before'])} of play, is gone"
        verb = "went" if not deck["moved"] else "rose" if deck["after"] > deck["before"] else "fell"
        return f"{name} {verb} {_from_to(deck['before'], deck['after'])} of play"

    def _deck_evidence(self) -> Iterator[str]:
        """Clauses, of which the first is about the deck that decides the verdict."""
        checks, finding = self.verdict.checks.set_index("archetype")["status"], self.verdict.finding
        if finding == "no aim":
            moved = self.decks[self.decks["moved"]]
            largest = moved.loc[(moved["after"] - moved["before"]).abs().nlargest(_MOST_NAMED).index, "archetype"]
            yield from list(map(self._how_it_moved, largest)) or ["no deck has moved by more than it usually does"]
            return
        deciding = str(checks.isin(_EVIDENCE[finding]).idxmax())
        named = [deciding, *checks.index.drop(deciding)[:_MOST_NAMED]]
        for name in named:
            yield self._how_it_moved(name) + _REMARKS[checks[name]]
            if name == deciding and (deck := self._deck(name))["moved"] and deck["settles"]:
                yield f"it is heading for {likely_share(deck['settles'], deck['low'], deck['high'])}"
        if len(rest := checks.drop(named)):
            as_meant = (rest == AS_MEANT).sum() or "none"
            yield f"of the {counted(len(rest), 'other deck')} that it hit, {as_meant} moved as meant"

    def _goal_evidence(self) -> Iterator[str]:
        checks, finding = self.verdict.checks, self.verdict.finding
        if checks.empty:
            yield "the goal holds, as it did before"
        elif finding == "failed":
            still = checks[(checks["chance_missed"] >= MISSED) & (checks["missed_before"] | checks["before"].isna())]
            yield from _conditions(still.head(_MOST_NAMED) if len(still) else checks.head(1))
        elif finding == "worked":
            yield from _conditions(checks.head(_MOST_NAMED))
        else:
            (likeliest,), chance = _conditions(checks.head(1)), checks["chance_missed"].iloc[0]
            yield f"{likeliest}, with a {chance:.0%} chance of failing the goal"

    def _side_effects(self) -> Iterator[str]:
        """The goal's conditions that are newly missed, then the rows of `broke` about other decks."""
        already_named: set[str] = set()
        if self.goal is not None:
            missed = self.verdict.checks[self.verdict.checks["chance_missed"] >= MISSED]
            yield from _conditions(missed[~missed["missed_before"] & missed["before"].notna()])
            already_named = set(missed["subject"])
        is_gone = self.broke["effect"] == "wiped out"
        for name, effect in self.broke[~is_gone].head(_MOST_NAMED).to_numpy():
            if name not in already_named:
                deck = self._deck(name)
                shares = _from_to(deck["before"], deck["settles"])
                rates = f"{percent(deck['win_rate_after'])}, from {percent(deck['win_rate_before'])}"
                yield {
                    "dominant": f"{name} is growing {shares}, more than any deck held before",
                    "too strong": f"{name} now wins {rates}",
                    "bystander": f"{name}, which it is not known to touch, is falling {shares}",
                }[effect]
        if gone := self.broke.loc[is_gone, "archetype"].tolist()[:3]:
            yield f"{listed(gone)} {'are' if len(gone) > 1 else 'is'} being abandoned"

    def _data_needed(self) -> Iterator[str]:
        days = self.cut.duration(self.days_needed)
        if self.verdict.finding == "too close":
            yield "More games like these would not decide it, since shares move this much even without a patch."
        elif self.verdict.finding == "too early" and self.games_needed:
            more = counted(self.games_needed, "more game" if self.cut.games_after else "more counted deck")
            yield f"About {more} would tell, which is {days} at this pace."
        elif self.verdict.finding == "too early":
            yield f"About {days} more would tell."

    # The sections of the report

    def _add_goals(self, page: Page) -> None:
        if self.goal is None or self.verdict.checks.empty:
            return
        page.heading("The goals")
        page.table(self.shown_checks(), formats=self.FORMATS, rows=20)
        if (self.verdict.checks["measure"] == "win_rate").any():
            page.note(
                "These win rates are estimates: a record of few games is drawn towards 50%, and one since the patch "
                "towards the earlier one. So they differ from the plain records below."
            )

    def _add_decks(self, page: Page) -> None:
        from deckflux.studies.review.figures import plot_shares_over_time

        page.heading("What moved")
        page.figure(
            self.plot(),
            "Grey bars are 80% intervals. A clear change is larger than decks make in quiet times, so it "
            "is probably the patch's doing.",
        )
        page.table(self.shown_decks(), formats=self.FORMATS, rows=20)
        page.table(self.decks, "decks", self.FORMATS, folded="Every deck, with all intervals")
        page.heading("Where the meta is heading")
        window = self.cut.settling_window
        caption = f"The upright line is the patch. The band is the 80% interval of the share over {window}."
        page.figure(plot_shares_over_time(self._main_decks, self.cut), caption)

    def _add_moves(self, page: Page) -> None:
        if self.moves.empty:
            return
        page.heading("Where the players went")
        page.bullets(self.move_lines() or ["Of the decks that fell, too few players were seen again to say."])
        about = "Each player's last deck before the patch, and their last since"
        page.table(self.moves, "moves", self.FORMATS, folded=about)

    def _add_outcomes(self, page: Page) -> None:
        from deckflux.studies.review.figures import plot_outcomes

        if self.outcomes is None:
            return
        page.heading("What the what-if predicted")
        page.text(self.prediction_answer)
        caption = "The what-if was right if a deck's share lies in its 80% interval, widened for the sample's luck."
        page.figure(plot_outcomes(self._main_outcomes()), caption)
        page.table(self.shown_outcomes(), formats=self.FORMATS, folded="In numbers")

    def _add_follow_up(self, page: Page) -> None:
        follow_up = self.follow_up
        page.heading("Try a follow-up patch")
        lists = ", with the lists as they now are" if follow_up.has_lists else ""
        page.text(
            f"The follow-up scenario starts from the shares and win rates since the patch{lists}. Without events its "
            "meta goes on to where it is heading.",
            info(
                "follow_up",
                "",
                option="run",
                advice=f"It is {follow_up.FILE}, beside this report. Add a patch and give it to `deckflux run`, or to "
                "`deckflux balance`.",
            ),
        )
        learned = [
            info(
                "learned",
                f"{_LEARNED[key]}: {value:g}, from {assumed:g}.",
                option=f"patches.{key}",
                advice=f"That is [patches] {key}.",
            )
            for key, (assumed, value) in follow_up.learned.items()
        ]
        page.bullets([*learned, *follow_up.notes])


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _from_to(before: float, after: float) -> str:
    format = rounded_share if abs(after - before) >= 0.02 else percent
    return f"from {format(before)} to {format(after)}"


def _conditions(checks: pd.DataFrame) -> list[str]:
    """A clause for each of these conditions of a goal."""
    clauses = []
    for subject, measure, before, settles in checks[["subject", "measure", "before", "settles"]].to_numpy():
        if measure == "effective_decks":
            clauses.append(f"the meta is heading for {settles:.1f} effective decks, from {before:.1f}")
        else:
            earlier = "" if pd.isna(before) else f", from {percent(before)}"
            clauses.append(f"{subject} {_MEASURES[measure]} {percent(settles)}{earlier}")
    return clauses

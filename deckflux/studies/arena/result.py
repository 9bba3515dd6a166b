"""What `card_powers` and `arena` return, in words, as a page, and as files for a scenario."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import pandas as pd
import tomli_w
from scipy.special import expit

from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MATCHUP_COLUMNS, MetaSeries
from deckflux.core.words import listed
from deckflux.io.csv_text import write_csv
from deckflux.io.decklists.powers import LOGITS_PER_DRAWN_POWER, LOGITS_PER_PLAYED_POWER
from deckflux.io.folder import write_series_files
from deckflux.reports.numbers import decimals, fine_percent, interval, percent, points
from deckflux.reports.page import Page
from deckflux.studies.arena.logs import GameLogs
from deckflux.studies.arena.model import CardModel
from deckflux.studies.result import Declared, Formats, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Below this split-half correlation, less than about four fifths of the variance between cards is real.
_RELIABLE = 0.7
# The report singles out this many changes for each class, if their weights move by this fraction.
_CHANGES_SHOWN, _NOTICEABLE = 2, 0.01

# `low` and `high` are in the units of their table, so each kind of table has its formats.
CLASS_FORMATS: Formats = dict.fromkeys(
    ("share", "win_rate", "low", "high", "predicted", "simulated_before", "simulated_after"), percent
)
SCORE_FORMATS: Formats = dict.fromkeys(("log_loss", "gain", "low", "high"), decimals(4)) | {"accuracy": percent}
CARD_FORMATS: Formats = {
    **dict.fromkeys(("win_rate_effect", "low", "high"), points),
    **dict.fromkeys(("multiplier", "weight", "new_weight"), decimals(2)),
    **dict.fromkeys(("appearance", "new_appearance"), fine_percent),
    "power_change": decimals(1),
    "pick_rate": percent,
}
_HOTFIX_HEADER = """\
# The draft weights as a hotfix: each class gains or loses what it did in the simulated drafts.
# Players choose a class as they would a deck on a ladder, which is an assumption.
"""


@dataclass(frozen=True, eq=False, repr=False)
class CardPowers(Result):
    """Each card's effect on winning. `save` also writes `powers.csv`, for a scenario's `[meta] powers`."""

    TABLES: ClassVar[Declared] = ("scores", "cards")
    JSON: ClassVar[Declared] = (
        *("answer", "games", ("evidence", "logs.evidence"), ("synthetic", "logs.synthetic"), "scores"),
        *(("reliability", "model.reliability"), ("held_out_slope", "model.calibration_slope")),
        *("warnings", ("notes", "remarks"), "cards"),
    )

    logs: GameLogs
    model: CardModel

    @property
    def games(self) -> int:
        return len(self.logs.won)

    @cached_property
    def cards(self) -> pd.DataFrame:
        """Strongest first. `win_rate_effect` is for one copy against an average card; `low` and `high` bound 80%."""
        effects, margin = self.model.win_rate_effects, STANDARD_ERRORS * self.model.win_rate_errors
        per_power = LOGITS_PER_DRAWN_POWER if self.logs.evidence == "drawn" else LOGITS_PER_PLAYED_POWER
        columns = {
            "card": self.logs.cards,
            "copies": self.logs.copies_by_class().sum(axis=0).astype(np.int64),
            "win_rate_effect": effects,
            "low": effects - margin,
            "high": effects + margin,
            "power_change": self.model.fit.cards / per_power,
        }
        return pd.DataFrame(columns).sort_values("win_rate_effect", ascending=False, kind="stable", ignore_index=True)

    @property
    def scores(self) -> pd.DataFrame:
        """Each model's log loss on held-out players, and its gain on the one above with an 80% interval."""
        return self.model.scores

    @property
    def table(self) -> pd.DataFrame:
        return self.cards

    @property
    def answer(self) -> str:
        best, worst = self.cards.iloc[0], self.cards.iloc[-1]
        return (
            f"Powers of {len(self.cards):,} cards from {self.games:,} games. For each copy {self.logs.evidence}, they"
            f" run from {points(best['win_rate_effect'])} points of win rate ({best['card']}) to"
            f" {points(worst['win_rate_effect'])} ({worst['card']})."
        )

    @property
    def reliability_text(self) -> str:
        if math.isnan(reliability := self.model.reliability):
            return "Reliability: too few cards are seen often enough to measure it."
        return f"Reliability: card effects fitted on two halves of the {self._held_out} correlate at {reliability:.2f}."

    @property
    def notes(self) -> Sequence[Note]:
        notes = []
        if not self.model.cards_help:
            finding = "The cards do not clearly improve held-out predictions: do not act on these results."
            notes.append(warning("cards_do_not_help", finding))
        elif not self.model.reliability >= _RELIABLE:
            finding = "The card effects are noisy, and are shrunk for it: trust the broad order, not one card's place."
            notes.append(warning("noisy_card_effects", finding))
        if self.logs.evidence == "played":
            finding = (
                "These logs list cards played, not drawn. Only the first turns count, with mana spent held equal, so an"
                " effect is an association, finishers are underrated, and cards too dear to play by then are missing."
            )
            notes.append(warning("cards_played_not_drawn", finding))
        return [*notes, *self.logs.notes]

    def plot(self) -> "Figure":
        from deckflux.studies.arena.figures import card_effects

        return card_effects(self.cards, self.logs.evidence)

    def report(self) -> Page:
        page = self._open_page("Card powers", [self._source])
        page.figure(self.plot(), "Strongest and weakest, with 80% intervals.")
        page.text("Name the file beside this report in a scenario, and its cards take these powers:")
        page.code('[meta]\npowers = "powers.csv"')
        page.heading("The card model")
        self._add_evidence(page)
        return page

    @property
    def _held_out(self) -> str:
        return "players" if self.logs.named_players else "games"

    @property
    def _source(self) -> str:
        return f"{self.logs.name}: {self.games:,} games, with the cards {self.logs.evidence}"

    def _add_evidence(self, page: Page) -> None:
        mana = ", with the mana spent" if self.logs.evidence == "played" else ""
        page.text(
            f"Each model is scored on {self._held_out} that it was not fitted on; a lower log loss is better. Gain is"
            " over the model above, with its 80% interval. The controls are who went first and how many cards each"
            f" side had{mana}."
        )
        page.table(self.scores, "scores", SCORE_FORMATS)
        page.text(self.reliability_text)
        if not math.isnan(slope := self.model.calibration_slope):
            page.text(
                f"In held-out games the cards mattered {slope:.2f} times as much as the model said (standard error"
                f" {self.model.calibration_slope_error:.2f}). Above 1, its effects are shrunk on the safe side."
            )
        page.table(self.cards, "cards", CARD_FORMATS, folded="Every card's effect")
        page.heading("The data", 3)
        page.bullets(self.remarks)

    def _formats(self, table: pd.DataFrame) -> Formats:
        if "log_loss" in table:
            return SCORE_FORMATS
        return CARD_FORMATS if "card" in table else CLASS_FORMATS

    def _write_files(self, folder: Path, out: Path) -> None:
        write_csv(self.cards[["card", "power_change", "copies"]].round(3), folder / "powers.csv")


@dataclass(frozen=True, eq=False, repr=False)
class ArenaBalance(CardPowers):
    """The cards' effects, and the draft weights that follow. `save` also writes `hotfix.toml`, a scenario for `run`.

    Attributes:
        classes: Each class's win rate now, as predicted under the new weights, and in simulated drafts.
        weights: Each card's buckets and the multiplier of its weight, by class.
        constraints: Whether the finished weights meet each constraint.
    """

    TABLES = ("classes", "constraints", "weights", *CardPowers.TABLES)
    JSON = (*CardPowers.JSON, "relative_only", "classes", "constraints", "weights")

    classes: pd.DataFrame
    weights: pd.DataFrame
    constraints: pd.DataFrame
    max_change: float
    simulated_games: int
    seed: int

    @property
    def relative_only(self) -> bool:
        """Without pick data the present weights are unknown, and only multipliers of them are given."""
        return "new_weight" not in self.weights

    @property
    def table(self) -> pd.DataFrame:
        return self.classes

    @property
    def answer(self) -> str:
        classes, limit = self.classes, f"±{100 * self.max_change:g}%"
        now, after = (interval(classes[key].min(), classes[key].max()) for key in ("win_rate", "simulated_after"))
        moved = f"Weights within {limit} take the classes' win rates from {now} to {after} in simulated drafts."
        short = classes[~classes["reachable"]]
        if short.empty:
            return f"{moved} 50% is within reach for every class."
        best = listed(f"{name} ({percent(rate)})" for name, rate in short[["class", "predicted"]].to_numpy())
        return f"{moved} 50% is out of reach, and this is the best that can be had, for {best}."

    @property
    def notes(self) -> Sequence[Note]:
        unmet = self.constraints.loc[~self.constraints["holds"], "constraint"]
        notes = [warning("constraint_not_met", f"Constraint not met: {name}.") for name in unmet]
        if self.relative_only:
            finding = (
                "There is no pick data, so the present weights are unknown: the output is relative multipliers of them,"
                " buckets follow win rate alone, and simulated players pick at random."
            )
            notes.append(warning("no_pick_data", finding, option="picks"))
        if not self.logs.legendary:
            finding = "No card is marked as legendary, so none has a bucket apart; pick data or a card file can say."
            notes.append(warning("no_legendaries", finding, option="card_file"))
        return [*notes, *super().notes]

    def plot(self) -> "Figure":
        from deckflux.studies.arena.figures import class_moves

        return class_moves(self.classes)

    def report(self) -> Page:
        from deckflux.studies.arena.figures import weight_curves

        page = self._open_page("Arena balance", [self._source])
        page.heading("Classes")
        page.figure(self.plot())
        page.table(self.classes, "classes", CLASS_FORMATS)
        under = "the planted card strengths" if self.logs.synthetic else "the fitted card model, so they cannot test it"
        page.note(
            "Low and high bound an 80% interval of today's win rate. Predicted is the optimiser's figure. The simulated"
            f" figures are from {self.simulated_games:,} fresh games between decks drafted three cards at a time,"
            f" under {under}. A class is at its limit when the constraints let it move no further."
        )
        page.heading("Draft weights")
        page.figure(
            weight_curves(self.weights, self.classes["class"].tolist(), self.max_change),
            "A card's weight is how often a draft offers it, and each dot is a card. A class that wins too much is"
            " offered its strong cards less and its weak ones more; a class that wins too little, the reverse.",
        )
        page.table(self.constraints.drop(columns="worst_breach"), "constraints")
        page.heading("The changes that matter most", 3)
        page.table(self._largest_changes(), formats=CARD_FORMATS)
        page.table(self.weights, "weights", CARD_FORMATS, folded="Every card's buckets and weight")
        page.heading("The card model")
        page.figure(super().plot(), "Strongest and weakest, with 80% intervals.")
        self._add_evidence(page)
        page.heading("What players do next")
        page.text("The scenario beside this report applies the weights as a hotfix, to show how class choice responds:")
        page.code("deckflux run hotfix.toml --out what-if")
        return page

    def _largest_changes(self) -> pd.DataFrame:
        weights = self.weights[(self.weights["multiplier"] - 1).abs() >= _NOTICEABLE]
        impact = ((weights["new_appearance"] - weights["appearance"]) * weights["win_rate_effect"]).abs()
        ranked = weights.loc[impact.sort_values(ascending=False, kind="stable").index]
        largest = pd.concat([ranked[ranked["class"] == name].head(_CHANGES_SHOWN) for name in self.classes["class"]])
        return pd.DataFrame(largest).filter(["class", "card", "win_rate_effect", "multiplier", "weight", "new_weight"])

    def _write_files(self, folder: Path, out: Path) -> None:
        """The weights as a what-if: a series whose decks are the classes, and a scenario that shifts each one."""
        write_series_files(self._class_series(), folder / "classes")
        changes = (self.classes["simulated_after"] - self.classes["simulated_before"]).fillna(0.0)
        # Wins and losses must cancel over the field, so the sampling error of their mean is taken out.
        changes = (changes - changes @ self.classes["share"]).round(5)
        events = [
            {"period": 1, "kind": "buff" if change > 0 else "nerf", "archetypes": [name], "win_rate_change": change}
            for name, change in zip(self.classes["class"], changes.tolist(), strict=True)
        ]
        name = "Arena hotfix (synthetic)" if self.logs.synthetic else "Arena hotfix"
        head = {"format": 1, "name": name, "periods": 8, "seed": self.seed, "meta": {"data": "classes"}}
        tables = [tomli_w.dumps(head), *(f"[[events]]\n{tomli_w.dumps(event)}" for event in events)]
        (folder / "hotfix.toml").write_text("\n".join([_HOTFIX_HEADER, *tables]), "utf-8")

    def _class_series(self) -> MetaSeries:
        names, strengths = self.logs.classes, self.model.class_fit.classes
        counts = (self.classes["share"] * self.games).round()
        shares = {"period": 0, "archetype": self.classes["class"], "share": counts / counts.sum(), "count": counts}
        rates = expit(strengths[:, None] - strengths)
        pairs = [(0, names[i], names[j], rates[i, j], math.nan) for i in range(len(names)) for j in range(i)]
        finding = "Matchups follow from each class's fitted strength; shares are those of the opponents met."
        return MetaSeries(
            pd.DataFrame(shares),
            pd.DataFrame(pairs, columns=list(MATCHUP_COLUMNS)),
            name="Arena classes",
            origin=f"{self.games:,} games",
            synthetic=self.logs.synthetic,
            notes=(info("fitted_matchups", finding),),
        )

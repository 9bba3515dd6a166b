"""What `backtest_patches` returns: its scores, worded and drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.core.notes import Note
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import whole_percent
from deckflux.reports.page import Page
from deckflux.studies.error_ratios import score_formats
from deckflux.studies.patch_backtest import scores
from deckflux.studies.patch_backtest.cases import FIRST_DAY, LAST_DAY
from deckflux.studies.patch_backtest.scores import DEFAULT, NO_CHANGE, PATCH, PRO_RATA, TOLD_LOSS
from deckflux.studies.result import Formats, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = {
    "series": "series",
    "patch": "patch",
    "known_error": "what-if's error",
    "pro_rata_known_error": "rule of thumb's",
    "no_change_known_error": "“nothing changes”",
    "hit_coverage80": "hit decks in interval",
    "other_coverage80": "others in interval",
}
RULE_OF_THUMB = (
    "The error is the share of players put on the wrong deck, among the decks played before the patch. The rule of "
    "thumb takes the same fraction of players from every deck that is hit, and shares them out among the rest."
)


@dataclass(frozen=True, eq=False, repr=False)
class PatchBacktest(Result):
    """Past patches predicted as what-ifs with the defaults. An error is a total-variation distance.

    Attributes:
        patches: A row for each patch.
        decks: A row for each deck in each scored period. `low` and `high` are the share's interval, as `run` shows it.
            Shares are of the decks played before the patch or, if the what-if has a row for new decks, of all play.
    """

    TABLES = ("patches", "methods", "coverage", "reliability", "decks")
    JSON = ("answer", "warnings", "summary", *TABLES)

    patches: pd.DataFrame
    decks: pd.DataFrame
    notes: Sequence[Note] = ()
    synthetic: bool = False

    @cached_property
    def methods(self) -> pd.DataFrame:
        """A row for each way to predict. Ratios are to pro rata; those named `known` leave out new decks."""
        return scores.methods_table(self._counted(self.patches))

    @cached_property
    def coverage(self) -> pd.DataFrame:
        """How often the intervals held, in one row. `without_drift` is for the interval of the change alone."""
        return pd.DataFrame([scores.coverage_of(self._counted(self.decks))])

    @cached_property
    def reliability(self) -> pd.DataFrame:
        """The hit decks by their stated chance of being gone, and how many of them were."""
        return scores.reliability_table(self._counted(self.decks))

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The main figures. Rotations count only if nothing else does."""
        methods = self.methods.set_index("method").to_dict("index")
        patches, rotations = self._counted(self.patches), self.patches[self.patches["rotation"]]
        return {
            "patches": len(patches),
            **{str(key): value for key, value in methods[DEFAULT].items()},
            "ratio_known_to_best": methods[DEFAULT]["ratio_known"] / methods[TOLD_LOSS]["ratio_known"],
            "rotations": len(rotations),
            "rotations_ratio": rotations["error"].sum() / rotations["pro_rata_error"].sum() if len(rotations) else None,
            "pro_rata_error": methods[PRO_RATA]["error"],
            "no_change_error": methods[NO_CHANGE]["error"],
            **{str(key): float(value) for key, value in self.coverage.iloc[0].items()},
            **scores.kill_scores(patches, self._counted(self.decks)),
        }

    @property
    def verdict_word(self) -> str:
        low, high = self.summary["ratio_known_low"], self.summary["ratio_known_high"]
        return "Better" if high < 1 else "Worse" if low > 1 else "No clear gain"

    @property
    def answer(self) -> str:
        patches = self._counted(self.patches)
        return (
            f"Over {counted(len(patches), 'patch')}, the what-if put {patches['known_error'].mean():.1%} of players on "
            f"the wrong deck, and a rule of thumb {patches['pro_rata_known_error'].mean():.1%}."
        )

    @property
    def trust(self) -> str:
        """How often the intervals held, and how the risk of killing a deck fared."""
        found, sentences = self.summary, []
        groups = {"the decks that were hit": found["hit_coverage80"], "the decks not hit": found["other_coverage80"]}
        if held := [f"{value:.0%} of {name}" for name, value in groups.items() if pd.notna(value)]:
            sentences.append(f"Its 80% intervals held {listed(held)}.")
        if pd.notna(found["gone_rate"]):
            said, were = found["gone_chance"], found["gone_rate"]
            sentences.append(f"It expected {said:.0%} of the hit decks to be killed, and {were:.0%} were.")
        return " ".join(sentences)

    @property
    def table(self) -> pd.DataFrame:
        return self.patches

    def glance(self) -> pd.DataFrame:
        """The main columns of `patches` as text, under plain headings."""
        return self.readable(self.patches[list(_SHOWN)]).set_axis(list(_SHOWN.values()), axis=1)

    def plot(self) -> "Figure":
        """For each patch, the decks that mattered most: where they began, the prediction, and where they went."""
        from deckflux.studies.patch_backtest.figures import plot_patches

        return plot_patches(self.decks)

    def report(self) -> Page:
        found, names = self.summary, ", ".join(self.patches["series"].unique())
        page = self._open_page("Patch backtest", [names], self.synthetic, details=[self.trust])
        page.table(self.glance())
        page.note(RULE_OF_THUMB)
        page.heading("Patch by patch")
        page.text(
            "Each patch is run as a what-if with the defaults, from what was known before it. With dated lists it is "
            f"scored on days {FIRST_DAY} to {LAST_DAY}, and otherwise 2 to 4 periods on, or until the next event. "
            "Rotations are left out of the totals."
        )
        page.figure(self.plot(), "The hit decks (*) and the others that moved most, in the last period scored.")
        self._add_table(page, "patches", "Every score of each patch")
        self._add_table(page, "decks", "Every prediction")
        page.heading("Against simple rules")
        page.text(
            "“Default” is the what-if, and “pro rata” the rule of thumb, from the same start. Its fraction is chosen "
            "on the other patches or, in the last row, with hindsight. Each ratio is to pro rata's error. “Error” "
            "counts all new decks as one more, which pro rata never foresees; “ratio known” leaves them out."
        )
        self._add_table(page, "methods")
        page.heading("Intervals")
        page.text(
            "Coverage is how often a share's 80% interval held, for decks with 1% of play that were not banned "
            "outright. The interval score is its width plus 10 times the distance by which it fell short; lower is "
            "better. “Without drift” is for the interval of the change alone, which is no forecast."
        )
        self._add_table(page, "coverage")
        if len(self.reliability):
            page.heading("The risk of killing a deck")
            page.text(
                "A hit deck is gone if it kept under a quarter of its share. The chances stated have a Brier score of "
                f"{found['gone_brier']:.3f}, where lower is better. Giving every deck the rate that turned out, "
                f"{found['gone_rate']:.0%}, has {found['gone_base_brier']:.3f}."
            )
            self._add_table(page, "reliability")
        return page

    def _add_table(self, page: Page, name: str, folded: str = "") -> None:
        page.table(table := getattr(self, name), name, self._formats(table), folded=folded, rows=60)

    def _formats(self, table: pd.DataFrame) -> Formats:
        return {**score_formats(table), **dict.fromkeys(("chance_gone", "were_gone", "kill_chance"), whole_percent)}

    def _counted(self, table: pd.DataFrame) -> pd.DataFrame:
        """Its rows of the patches that are no rotations, if there are any."""
        patches = self.patches[~self.patches["rotation"]]
        return table.merge(patches[PATCH].drop_duplicates()) if len(patches) else table

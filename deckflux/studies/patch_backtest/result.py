"""What `backtest_patches` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.reports.page import Page
from deckflux.studies.patch_backtest.ideas import DEFAULT, OBSERVED
from deckflux.studies.patch_backtest.report import formats_for, patch_backtest_report
from deckflux.studies.patch_backtest.tables import NO_CHANGE, PRO_RATA
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class PatchBacktest(Result):
    """Patches predicted as what-ifs, and their scores. An error is a total-variation distance.

    `patches` has a row for each patch, `methods` for each way to predict them, `coverage` for each width of interval,
    and `decks` for each deck in each scored period, as shares of the decks that were played at the origin.
    """

    patches: pd.DataFrame
    methods: pd.DataFrame
    coverage: pd.DataFrame
    decks: pd.DataFrame
    warnings: tuple[str, ...]
    synthetic: bool

    @property
    def summary(self) -> dict[str, Any]:
        """The headline figures, all held out. Ratios are to pro rata."""
        methods = self.methods.set_index("method").to_dict("index")
        return {
            "patches": len(self.patches),
            **{key: methods[DEFAULT][key] for key in ("error", "ratio", "ratio_low", "ratio_high")},
            "observed_preset_ratio": methods[OBSERVED]["ratio"],
            "pro_rata_error": methods[PRO_RATA]["error"],
            "no_change_error": methods[NO_CHANGE]["error"],
            **{str(key): float(value) for key, value in self.coverage.select_dtypes("float").iloc[0].items()},
        }

    @property
    def answer(self) -> str:
        found = self.summary
        patches = f"{found['patches']} patch{'es' * (found['patches'] > 1)}"
        text = (
            f"Over {patches}, the what-if misplaces {found['error']:.1%} of players; pro rata misplaces "
            f'{found["pro_rata_error"]:.1%} and "nothing changes" {found["no_change_error"]:.1%}.'
        )
        if pd.notna(found["ratio_low"]):
            low, high = found["ratio_low"], found["ratio_high"]
            verdict = "better" if high < 1 else "worse" if low > 1 else "not clearly different"
            text += f" That is {found['ratio']:.2f} × pro rata (80% interval {low:.2f}–{high:.2f}), which is {verdict}."
        groups = {"the hit decks": found["hit_coverage80"], "the decks not hit": found["other_coverage80"]}
        held = [f"{value:.0%} of outcomes for {name}" for name, value in groups.items() if pd.notna(value)]
        return f"{text} With drift added, its 80% intervals held {' and '.join(held)}." if held else text

    @property
    def table(self) -> pd.DataFrame:
        return self.patches

    def plot(self) -> "Figure":
        """For each patch, the decks that mattered most: where they began, the prediction, and where they went."""
        from deckflux.studies.patch_backtest.figures import plot_patches

        return plot_patches(self.decks)

    def report(self) -> Page:
        return patch_backtest_report(self)

    def _formats(self, table: pd.DataFrame) -> Formats:
        return formats_for(table)

    def to_json(self) -> dict[str, Any]:
        tables = {"patches": self.patches, "methods": self.methods, "coverage": self.coverage, "decks": self.decks}
        return dict(jsonable({"answer": self.answer, "warnings": self.warnings, "summary": self.summary} | tables))

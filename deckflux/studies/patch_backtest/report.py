"""What `backtest_patches` returns: its findings, worded and drawn."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.core.words import counted
from deckflux.reports.page import Page
from deckflux.studies.error_ratios import ratio_verdict, score_formats
from deckflux.studies.opening import open_page
from deckflux.studies.patch_backtest.constants import FEWEST_TO_LEARN
from deckflux.studies.patch_backtest.list_bans import FIRST_DAY, LAST_DAY
from deckflux.studies.patch_backtest.result import PatchBacktestFindings
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VARIANTS = (
    "“Observed” is the what-if under the [patches] preset of that name, and in “win rates alone” players mind only "
    "what a patch does to win rates. "
)
_KNOWN = ("known_error", "pro_rata_known_error")


class PatchBacktest(PatchBacktestFindings, Result):
    """Past patches predicted as what-ifs, scored against pro rata."""

    @property
    def answer(self) -> str:
        found = self.summary
        patches = counted(found["patches"], "patch")
        text = (
            f"Over {patches}, the what-if misplaces {found['error']:.1%} of players; pro rata misplaces "
            f'{found["pro_rata_error"]:.1%} and "nothing changes" {found["no_change_error"]:.1%}.'
        )
        if pd.notna(found["ratio_low"]):
            low, high = found["ratio_low"], found["ratio_high"]
            verdict = ratio_verdict(low, high)
            text += f" That is {found['ratio']:.2f} × pro rata (80% interval {low:.2f}–{high:.2f}), which is {verdict}."
        if self.from_lists:
            text += f" Among the decks that were played before, its error is {found['ratio_known']:.2f} × pro rata's."
        if 0 < found["rotations"] < len(self.patches):
            text += f" The same rule has {found['rotations_ratio']:.2f} × on {counted(found['rotations'], 'rotation')}."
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
        return _page(self)

    def _formats(self, table: pd.DataFrame) -> Formats:
        return score_formats(table)

    def to_json(self) -> dict[str, Any]:
        tables = {"patches": self.patches, "methods": self.methods, "coverage": self.coverage, "decks": self.decks}
        return dict(jsonable({"answer": self.answer, "warnings": self.warnings, "summary": self.summary} | tables))


def _page(result: PatchBacktest) -> Page:
    names = ", ".join(result.patches["series"].unique())
    page = open_page("Patch backtest", [names], result.answer, result.warnings, result.synthetic)
    page.note(
        "Pro rata is the rule of thumb to beat: banned decks vanish, every other hit deck loses the same fraction of "
        "its players, and all shares are scaled back to 100%."
    )
    page.heading("Patch by patch")
    if result.from_lists:
        page.text(
            "A ban or rotation in a series with lists is run as a what-if from its eve, from the lists alone. The "
            f"error is the share of players put on the wrong deck on days {FIRST_DAY} to {LAST_DAY}, with all decks "
            "that were not played before as one. Its pro rata starts from the same shares and foresees no new decks, "
            "so “ratio known” compares the two without those. Rotations teach nothing and are not in the totals."
        )
    if result.from_lists < len(result.patches):
        page.text(
            "A patch without lists is run as a what-if from the last period before it, knowing only which decks hold "
            "the cards that it hit, and the kind of each change. A ban removes a deck that is built around the card, "
            "and gives the other holders a weaker one. The error is the share of players put on the wrong deck 2 to 4 "
            "periods on, decks that were not played at the origin included. Its figure has shares of the known decks."
        )
    page.figure(
        result.plot(),
        "The hit decks (*) and the others that moved most, in the last period scored. "
        "The dark bar is the what-if's own 80% interval; the pale one adds drift and sampling noise.",
    )
    shown = result.patches.drop(
        columns=["origin", "periods", "rotation", "observed_preset_error", "hit_interval_score", "constants", *_KNOWN]
    )
    page.table(shown, formats=score_formats(shown))
    page.table(result.patches, "patches", score_formats(result.patches), folded="With origins, scores and constants")

    page.heading("Against other rules")
    page.text(
        "Each ratio is to the error of pro rata; “ratio known” leaves out the decks that were not played before. Pro "
        "rata's fraction, and the constants of “default”, are chosen on the other patches, never on the one being "
        "scored. “Learned” is what all the patches together would choose. “As shipped” is what a what-if uses. "
        f"{'' if result.from_lists == len(result.patches) else _VARIANTS}"
        "The last row uses hindsight: it shows how much of the error lies with the hit decks at all."
    )
    page.table(result.methods, "methods", score_formats(result.methods))

    page.heading("Intervals")
    page.text(
        "A what-if's interval is of the change that the patch causes. What is observed also holds drift and sampling "
        "noise, so these are added, as measured in the series' quiet periods before the patch. Coverage80 is how often "
        "the 80% intervals held, for decks with 1% of play or more that were not banned outright. “Reaction” is the "
        "doubt about how hard players react. The first row is held out; the others use every patch. “Chosen” marks "
        "the range with the best interval score for the hit decks, or for bans from lists the one that holds nearest "
        f"to 80% of them; with fewer than {FEWEST_TO_LEARN} patches, the one that ships. That score is the width plus "
        "10 times any miss; lower is better."
    )
    page.table(result.coverage, "coverage", score_formats(result.coverage))
    page.table(result.decks, "decks", score_formats(result.decks), folded="Every prediction", rows=30)
    return page

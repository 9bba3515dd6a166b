"""`python scripts/score_patches.py DATA` backtests the real Hearthstone nerfs in the folder DATA.

It prints the patch tables of docs/reference/track-record.md, and rewrites their figure and the record that what-if
reports quote.
"""

from pathlib import Path
from typing import Any

from script_tools import DOCS, data_folder, markdown, write_record

from deckflux.analysis.plots.style import save_png
from deckflux.core.series import MetaSeries
from deckflux.io.load import load
from deckflux.reports.numbers import format_table
from deckflux.studies.error_ratios import score_formats
from deckflux.studies.patch_backtest import PatchBacktest, backtest_patches
from deckflux.studies.patch_backtest.constants import AS_SHIPPED


def hearthstone(data: Path) -> list[MetaSeries]:
    return [
        load(data / "collectobot", start="2016-07-06", name="Collect-o-Bot"),
        load(data / "hsreplay" / "nerf-2018-02", name="HSReplay"),
        *(
            load(data / "hearthstone-2018" / name.lower(), shares_from="opponents", perspectives="average", name=name)
            for name in ("Kobolds", "Boomsday")
        ),
        load(data / "firestone-2026" / "series", name="Firestone"),
    ]


def scored(series: list[MetaSeries], **tables: Any) -> PatchBacktest:
    result = backtest_patches(series, **tables)
    for table in (result.patches, result.methods, result.coverage):
        print(markdown(*format_table(table, score_formats(table))), end="\n\n", flush=True)
    return result


def record_of(result: PatchBacktest) -> dict[str, Any]:
    shipped = result.methods.set_index("method")["ratio"][AS_SHIPPED]
    figures = result.summary | {"distinct_patches": result.patches["patch"].nunique(), "shipped_ratio": shipped}
    return {
        key: round(float(value), 3) if isinstance(value, float) else value
        for key, value in figures.items()
        if value is not None
    }


def main() -> None:
    data = data_folder(__doc__)
    nerfs = scored(
        hearthstone(data), holders=data / "patches" / "holders.csv", changes=data / "patches" / "card-changes.csv"
    )
    ranges = nerfs.coverage.loc[nerfs.coverage["chosen"].eq(True), "ranges"].iloc[0]
    write_record("patches", record_of(nerfs) | {"ranges": ranges})
    save_png(nerfs.plot(), DOCS / "figures" / "patches.png")


if __name__ == "__main__":
    main()

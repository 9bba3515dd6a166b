"""`python scripts/score_patches.py DATA` backtests the real nerfs and bans in the folder DATA.

It prints the patch tables of docs/track-record.md, and rewrites their figure and the record that what-if reports quote.
"""

import argparse
from pathlib import Path

import pandas as pd
import tomli_w

from deckflux.analysis.plots.style import save_png
from deckflux.core.series import MetaSeries
from deckflux.io.load import load
from deckflux.reports.numbers import format_table
from deckflux.reports.track_record import RECORDS
from deckflux.studies.patch_backtest import backtest_patches
from deckflux.studies.patch_backtest.report import formats_for

FIGURE = Path(__file__).parents[1] / "docs" / "figures" / "patches.png"


def real_series(data: Path) -> list[MetaSeries]:
    return [
        load(data / "collectobot", start="2016-07-06", name="Hearthstone"),
        load(data / "hsreplay" / "nerf-2018-02", name="HSReplay"),
        *(
            load(data / "magic" / name.lower(), exclude_from_shares="source=MTGO", name=name)
            for name in ("Modern", "Pauper")
        ),
    ]


def markdown(table: pd.DataFrame) -> str:
    header, rows, numeric = format_table(table, formats_for(table))
    lines = [header, ["--:" if right else "---" for right in numeric], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description="Backtest the real patches and rewrite their track record.")
    parser.add_argument("data", type=Path, help="The folder that holds collectobot/, hsreplay/ and magic/.")
    result = backtest_patches(real_series(parser.parse_args().data))
    print(*map(markdown, (result.patches, result.methods, result.coverage)), sep="\n\n")
    coverage = result.coverage.set_index("ranges")
    record = {key: round(value, 3) for key, value in result.summary.items()} | {
        "observed_preset": result.methods.set_index("method")["learned"]["observed"],
        "ranges": coverage.index[coverage["chosen"].eq(True)][0],
        "command": "python scripts/score_patches.py data",
    }
    (RECORDS / "patches.toml").write_text(tomli_w.dumps({"format": 1, "patches": record}), "utf-8")
    save_png(result.plot(), FIGURE)


if __name__ == "__main__":
    main()

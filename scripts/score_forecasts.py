"""`python scripts/score_forecasts.py DATA` backtests the four real series in the folder DATA.

It prints the forecast table of docs/track-record.md, and rewrites the record that what-if reports quote.
"""

import argparse
from pathlib import Path

import pandas as pd
import tomli_w

from deckflux import scenarios
from deckflux.studies.backtest import Backtest, backtest
from deckflux.studies.backtest.scores import summarise

SERIES = {"Hearthstone": "collectobot", "Pocket": "pocket", "Modern": "magic/modern", "Pauper": "magic/pauper"}
RECORD = scenarios.FOLDER / "records" / "forecasts.toml"

MULTIPLES = {
    "smoothed": "smoothed_error",
    "smoothed + choice rule": "smoothed_choice_error",
    "replicator": "replicator_error",
    "`paper` preset": "paper_error",
    "noise floor": "noise_floor",
}


def figures(result: Backtest) -> dict[str, float]:
    """One column of the table. Errors are multiples of that of "nothing changes", one period ahead unless stated."""
    by_horizon = {horizon: result.scores[result.scores["horizon"] == horizon] for horizon in (1, 2, 4)}
    scores, periods = by_horizon[1], result.series.periods
    whole = summarise(scores)
    # The procedure was developed on the first half of each series and one period more.
    unseen = summarise(scores[scores["period"].isin(periods[(len(periods) + 1) // 2 + 2 :])])
    kinds = {kind: summarise(scores[scores["kind"] == kind]) for kind in ("quiet", "event")}
    longer = {horizon: summarise(by_horizon[horizon]) for horizon in (2, 4)}
    return {
        "origins": whole["origins"],
        "error of “nothing changes”, %": whole["no_change_error"],
        "**forecast**": whole["ratio"],
        "its 80% interval, from": whole["ratio_low"],
        "to": whole["ratio_high"],
        "**forecast, unseen later part**": unseen["ratio"],
        **{f"forecast, {kind} periods": summary["ratio"] for kind, summary in kinds.items()},
        **{f"forecast, {horizon} periods ahead": summary["ratio"] for horizon, summary in longer.items()},
        **{label: whole[column] / whole["no_change_error"] for label, column in MULTIPLES.items()},
        "**coverage, %**": whole["coverage80"],
        "coverage, unseen later part, %": unseen["coverage80"],
        **{f"coverage, {kind} periods, %": summary["coverage80"] for kind, summary in kinds.items()},
        **{f"coverage, {horizon} periods ahead, %": summary["coverage80"] for horizon, summary in longer.items()},
    }


def markdown(table: pd.DataFrame) -> str:
    def cell(label: str, value: float) -> str:
        return f"{100 * value:.0f}" if "%" in label[-4:] else f"{value:.0f}" if label == "origins" else f"{value:.2f}"

    rows = {str(label): [cell(str(label), value) for value in row] for label, row in table.iterrows()}
    spans = [f"{low}–{high}" for low, high in zip(rows["its 80% interval, from"], rows.pop("to"), strict=True)]
    rows["its 80% interval, from"] = [*spans[:-1], ""]
    lines = [["", *table.columns], ["---", *["--:"] * table.shape[1]]]
    lines += [[label.removesuffix(", from"), *cells] for label, cells in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description="Backtest the real series and rewrite the forecasts' track record.")
    parser.add_argument("data", type=Path, help="The folder that holds collectobot/, pocket/ and magic/.")
    folder = parser.parse_args().data
    table = pd.DataFrame({name: figures(backtest(folder / path)) for name, path in SERIES.items()})
    table["mean"] = mean = table.mean(axis=1)
    print(markdown(table))
    record = {
        "ratio": round(mean["**forecast**"], 3),
        "unseen_ratio": round(mean["**forecast, unseen later part**"], 3),
        "choice_ratio": round(mean["smoothed + choice rule"], 3),
        "coverage80": round(mean["**coverage, %**"], 3),
        "series": list(SERIES.values()),
        "command": "python scripts/score_forecasts.py data",
    }
    RECORD.parent.mkdir(exist_ok=True)
    RECORD.write_text(tomli_w.dumps({"format": 1, "forecasts": record}), "utf-8")


if __name__ == "__main__":
    main()

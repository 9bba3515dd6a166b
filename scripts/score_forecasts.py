"""`python scripts/score_forecasts.py DATA` backtests the four real series in the folder DATA.

It prints the tables on forecasts and picks of docs/reference/track-record.md, and rewrites the record that what-if
reports quote.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from script_tools import data_folder, markdown, write_record

from deckflux.analysis.information import Panel
from deckflux.analysis.tiers import main_decks, tier_list
from deckflux.analysis.view import MetaView
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.core.series import MetaSeries, Period
from deckflux.io.load import load
from deckflux.sim.choice.resolve import behaviour_of
from deckflux.studies.backtest import Backtest, backtest
from deckflux.studies.backtest.forecaster import Forecaster
from deckflux.studies.backtest.history import read_history
from deckflux.studies.backtest.methods import own_forecast
from deckflux.studies.backtest.scores import score_forecast, scored_origins, summarise
from deckflux.studies.forecast.choice import rate_decks
from deckflux.studies.forecast.outlook import look_ahead

SERIES = {"Hearthstone": "collectobot", "Pocket": "pocket", "Modern": "magic/modern", "Pauper": "magic/pauper"}

MULTIPLES = {
    "smoothed": "smoothed_error",
    "smoothed + choice rule": "smoothed_choice_error",
    "replicator": "replicator_error",
    "`paper` preset": "paper_error",
    "noise floor": "noise_floor",
}


PICKS = {
    "pick": "**the forecast's pick**",
    "tier": "top of the tier list",
    "snapshot": "best on one period's games",
    "popular": "most played",
}


def in_later_half(series: MetaSeries, period: Period) -> bool:
    """Whether no constant was chosen on this period."""
    return period in series.periods[(len(series.periods) + 1) // 2 + 2 :]


def later_half(result: Backtest) -> pd.DataFrame:
    scores = result.scores[result.scores["horizon"] == 1]
    return scores[[in_later_half(result.series, period) for period in scores["period"]]]


def unannounced_coverage(series: MetaSeries, scores: pd.DataFrame) -> float:
    """The coverage at the origins of `scores`, had the calendar ended at each of them."""
    history = read_history(series, MetaView(series).without_empty_periods(), behaviour_of("default"))
    forecaster, rows = Forecaster.of(history), []
    for origin in map(history.view.periods.index, scores["origin"]):
        past = tuple(change for change in history.changes if change.seen_in(history.view.steps[origin]) > 0)
        unaware = replace(forecaster, history=replace(history, changes=past))
        rows.append(score_forecast(history, origin, origin + 1, own_forecast(unaware, origin, 1)))
    return summarise(pd.DataFrame(rows))["coverage80"]


def figures(series: MetaSeries) -> dict[str, float]:
    """One column of the table. Errors are multiples of that of "nothing changes", one period ahead unless stated."""
    result, bare = backtest(series), backtest(replace(series, players=None), horizons=[1])
    by_horizon = {horizon: result.scores[result.scores["horizon"] == horizon] for horizon in (1, 2, 4)}
    scores, later = by_horizon[1], later_half(result)
    whole, unseen, later_events = summarise(scores), summarise(later), later[later["kind"] == "event"]
    kinds = {kind: summarise(scores[scores["kind"] == kind]) for kind in ("quiet", "event")}
    longer = {horizon: summarise(by_horizon[horizon]) for horizon in (2, 4)}
    return {
        "origins": whole["origins"],
        "error of “nothing changes”, %": whole["no_change_error"],
        "**forecast**": whole["ratio"],
        "its 80% interval, from": whole["ratio_low"],
        "to": whole["ratio_high"],
        "**forecast, unseen later part**": unseen["ratio"],
        "**from shares and matchups alone**": summarise(bare.scores)["ratio"],
        "**the same, unseen later part**": summarise(later_half(bare))["ratio"],
        **{f"forecast, {kind} periods": summary["ratio"] for kind, summary in kinds.items()},
        **{f"forecast, {horizon} periods ahead": summary["ratio"] for horizon, summary in longer.items()},
        **{label: whole[column] / whole["no_change_error"] for label, column in MULTIPLES.items()},
        "**coverage, %**": whole["coverage80"],
        "coverage, unseen later part, %": unseen["coverage80"],
        **{f"coverage, {kind} periods, %": summary["coverage80"] for kind, summary in kinds.items()},
        "the same, unseen later part, %": summarise(later_events)["coverage80"] if len(later_events) else float("nan"),
        "the same, no event announced, %": unannounced_coverage(series, scores[scores["kind"] == "event"]),
        **{f"coverage, {horizon} periods ahead, %": summary["coverage80"] for horizon, summary in longer.items()},
    }


def pick_figures(series: MetaSeries) -> dict[str, float]:
    """One column of the picks' table: how each rule's deck did in the next period, and the win rates' intervals."""
    history = read_history(series, MetaView(series).without_empty_periods(), behaviour_of("default"))
    forecaster, view, rows, covered = Forecaster.of(history), history.view, [], []
    panel = Panel(series)
    for origin in scored_origins(view, 1):
        outlook, names = look_ahead(forecaster, origin, 1), view.archetypes[: history.known[origin]]
        estimate = series.estimate(view.periods[origin], archetypes=list(names))
        decks = rate_decks(series, estimate, outlook.field(names), seed=0)
        rates, games = series.raw_matchups(view.periods[origin + 1], list(view.archetypes))
        record = pd.DataFrame({"wins": np.nansum(rates * games, axis=1), "games": games.sum(axis=1)}, view.archetypes)
        decks = decks.rename(columns={"games": "known"}).join(record)
        choices, own = decks.dropna(subset="best_chance"), series.snapshot(view.periods[origin])
        picks = {
            "pick": choices["win_rate"].idxmax() if len(choices) else None,
            "tier": tier_list(panel, series.periods.index(view.periods[origin]))["archetype"].iloc[0],
            "snapshot": own.archetypes[np.where(main_decks(own.shares), own.field_win_rates, 0).argmax()],
            "popular": own.archetypes[0],
        }
        rows += [{"rule": rule, "deck": deck, **decks.loc[deck]} for rule, deck in picks.items() if deck]
        if in_later_half(series, view.periods[origin + 1]):
            played = choices[choices["games"] >= 20]
            reach = np.hypot(played["win_rate_high"] - played["win_rate"], STANDARD_ERRORS / 2 / played["games"] ** 0.5)
            covered += ((played["wins"] / played["games"] - played["win_rate"]).abs() <= reach).tolist()
    by_rule, found = dict(iter(pd.DataFrame(rows).groupby("rule"))), {}
    for rule, label in PICKS.items():
        found[f"{label}: wins, %"] = by_rule[rule]["wins"].sum() / by_rule[rule]["games"].sum()
        found[f"{label}: changes, %"] = by_rule[rule]["deck"].ne(by_rule[rule]["deck"].shift()).iloc[1:].mean()
    expected = np.average(by_rule["pick"]["win_rate"], weights=by_rule["pick"]["games"])
    return found | {"expected of the pick, %": expected, "win rates' coverage, unseen later part, %": np.mean(covered)}


def worded(table: pd.DataFrame) -> str:
    def cell(label: str, value: float) -> str:
        if pd.isna(value):
            return "–"
        if "wins" in label or "expected" in label:
            return f"{100 * value:.1f}"
        return f"{100 * value:.0f}" if "%" in label[-4:] else f"{value:.0f}" if label == "origins" else f"{value:.2f}"

    rows = {str(label): [cell(str(label), value) for value in row] for label, row in table.iterrows()}
    if "to" in rows:
        spans = [f"{low}–{high}" for low, high in zip(rows["its 80% interval, from"], rows.pop("to"), strict=True)]
        rows["its 80% interval, from"] = [*spans[:-1], ""]
    return markdown(["", *table.columns], ([label.removesuffix(", from"), *cells] for label, cells in rows.items()))


def main() -> None:
    folder = data_folder(__doc__)
    series = {name: load(folder / path) for name, path in SERIES.items()}
    table, picks = (pd.DataFrame({name: score(series[name]) for name in series}) for score in (figures, pick_figures))
    table["mean"] = mean = table.mean(axis=1)
    print(worded(table), worded(picks.assign(mean=picks.mean(axis=1))), sep="\n\n")
    record = {
        "ratio": round(mean["**forecast**"], 3),
        "unseen_ratio": round(mean["**forecast, unseen later part**"], 3),
        "without_entries_ratio": round(mean["**from shares and matchups alone**"], 3),
        "choice_ratio": round(mean["smoothed + choice rule"], 3),
        "coverage80": round(mean["**coverage, %**"], 3),
        "series": list(SERIES.values()),
    }
    write_record("forecasts", record)


if __name__ == "__main__":
    main()

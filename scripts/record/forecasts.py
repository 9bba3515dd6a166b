"""Forecasts of each period from the earlier ones, and how the deck that they pick does in the next period."""

import copy

import numpy as np
import pandas as pd

from deckflux.analysis.information import Panel
from deckflux.analysis.tiers import main_decks, tier_list
from deckflux.analysis.view import MetaView
from deckflux.core.series import MetaSeries, Period
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.state_space.tracking import Tracker
from deckflux.studies.backtest import Backtest, backtest
from deckflux.studies.backtest.forecaster import Forecaster
from deckflux.studies.backtest.scores import model_forecast, score_forecast, scored_origins, summarise
from deckflux.studies.forecast.choice import BannedDecks, contenders
from scripts.record.inputs import LONG_SERIES, Inputs, Record

# No constant was chosen on these, but the first three were in view when the model's form was settled.
OTHER_SERIES = (
    *("other-games/unite", "other-games/wild-rift", "hsreplay/matchups"),
    *("magic-lists/modern", "magic-lists/pioneer", "magic-lists/standard", "magic-lists/duel-commander"),
)


def in_later_half(series: MetaSeries, period: Period) -> bool:
    """Whether no constant was chosen on this period."""
    return period in series.periods[(len(series.periods) + 1) // 2 + 2 :]


def later_half(result: Backtest) -> pd.DataFrame:
    scores = result.scores[result.scores["horizon"] == 1]
    return scores[[in_later_half(result.series, period) for period in scores["period"]]]


def forecaster_of(series: MetaSeries) -> Forecaster:
    return Forecaster(Tracker(series, Behaviour()), MetaView(series).without_empty_periods())


def unannounced_coverage(series: MetaSeries, scores: pd.DataFrame) -> float:
    """The coverage at the origins of `scores`, had the calendar ended at each of them."""
    forecaster, rows = forecaster_of(series), []
    for origin in map(forecaster.view.periods.index, scores["origin"]):
        shares, unaware = model_forecast(forecaster, origin, 1), copy.copy(forecaster)
        unaware.changes = tuple(change for change in forecaster.changes if change.seen_in(forecaster.windows[origin]))
        projection = unaware.project(origin, forecaster.window(origin, 1))
        low, high = projection.bounds(forecaster.error_quantiles(origin, 1))
        shares |= {"forecast": projection.shares, "low": low, "high": high}
        rows.append(score_forecast(forecaster, origin, origin + 1, shares))
    return summarise(pd.DataFrame(rows))["coverage80"]


def forecast_figures(series: MetaSeries) -> Record:
    """Ratios are to the error of "nothing changes", one period ahead unless their name says otherwise."""
    result = backtest(series, horizons=[1, 4], jobs=1)
    scores, horizons = result.scores[result.scores["horizon"] == 1], result.horizons.set_index("horizon")
    whole, unseen, at_events = horizons.loc[1], summarise(later_half(result)), scores[scores["kind"] == "event"]
    return {
        "origins": len(scores),
        **whole[["no_change_error", "ratio", "ratio_low", "ratio_high", "coverage80"]],
        "unseen_ratio": unseen["ratio"],
        "four_ahead_ratio": horizons["ratio"][4],
        "smoothed_ratio": whole["smoothed_error"] / whole["no_change_error"],
        "choice_ratio": whole["smoothed_choice_error"] / whole["no_change_error"],
        "paper_ratio": whole["paper_error"] / whole["no_change_error"],
        "unseen_coverage80": unseen["coverage80"],
        "event_coverage80": summarise(at_events)["coverage80"],
        "unannounced_coverage80": unannounced_coverage(series, at_events),
    }


def pick_figures(series: MetaSeries) -> Record:
    """For each rule of choosing a deck, its win rate in the next period; and what the forecast expected of its pick."""
    forecaster, panel, rows = forecaster_of(series), Panel(series), []
    view, banned = forecaster.view, BannedDecks(series, forecaster.changes, forecaster.decks)
    for origin in scored_origins(view, 1):
        known, last = forecaster.known[origin], forecaster.windows[origin]
        names, field = forecaster.decks[known], forecaster.ahead(origin, 1).shares[known]
        estimate, latest = (
            series.estimate(view.periods[origin], archetypes=list(names)),
            series.snapshot(view.periods[origin]),
        )
        rates, games = series.raw_matchups(view.periods[origin + 1], list(view.archetypes))
        decks = pd.DataFrame({"wins": np.nansum(rates * games, axis=1), "games": games.sum(axis=1)}, view.archetypes)
        decks["win_rate"] = pd.Series(estimate.win_rates @ field, names)
        choices = decks.loc[names[contenders(field, estimate.deck_games) & ~banned.barred(last, last.end)[known]]]
        picks = {
            "pick": choices["win_rate"].idxmax() if len(choices) else None,
            "tier": tier_list(panel, series.periods.index(view.periods[origin]))["archetype"].iloc[0],
            "snapshot": latest.archetypes[np.where(main_decks(latest.shares), latest.field_win_rates, 0).argmax()],
            "popular": latest.archetypes[0],
        }
        rows += [{"rule": rule, "deck": deck, **decks.loc[deck]} for rule, deck in picks.items() if deck]
    by_rule = dict(iter(pd.DataFrame(rows).groupby("rule")))
    expected = np.average(by_rule["pick"]["win_rate"], weights=by_rule["pick"]["games"])
    return {rule: picks["wins"].sum() / picks["games"].sum() for rule, picks in by_rule.items()} | {
        "expected": expected
    }


def other_figures(series: MetaSeries) -> Record:
    return dict(backtest(series, horizons=[1], jobs=1).horizons.iloc[0][["ratio", "coverage80"]])


def measure(inputs: Inputs) -> Record:
    """The figures at the top are means over the series."""
    loaded = {name: inputs.series(path) for name, path in LONG_SERIES.items()}
    each = {name: forecast_figures(series) for name, series in loaded.items()}
    return {
        **pd.DataFrame(each).drop(["ratio_low", "ratio_high"]).mean(axis=1),
        "each": each,
        "others": {path: other_figures(inputs.series(path)) for path in OTHER_SERIES},
        "picks": dict(pd.DataFrame(map(pick_figures, loaded.values())).mean()),
    }

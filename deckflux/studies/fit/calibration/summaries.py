"""The statistics that a calibration matches, taken in the same way from the data and from a synthetic meta.

Those of `compare` describe a whole meta, and say little of who made it. So there are two more kinds: how shares answer
win rates and their own past and, where the data follows players, how those switch.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import total_variation
from deckflux.analysis.dynamics import Timeline, meta_statistics
from deckflux.analysis.information import ratio, share_ais
from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.series import MetaSeries
from deckflux.execution import Arrays
from deckflux.studies.fit.switches import consecutive_choices

# Win rates are worked out among so many of the largest decks, from games that count this much less each period.
_RATED_DECKS, _MEMORY, _PRIOR_GAMES = 40, 0.75, 30
_SHARE_FLOOR = 0.002  # added before logs are taken
_MOST_CHOICES = 40_000


@dataclass(frozen=True, eq=False)
class Observer:
    """Sees a synthetic meta only when and where the data saw the real one.

    A choice is one player seen in two periods in a row. Choices are in order of player, then period.
    """

    rows: Ints  # which of a synthetic meta's periods the data has
    timeline: Timeline  # of those periods
    players: Ints  # [choice]: whose it is
    periods: Ints  # [choice]: the first of its two, as a position in `rows`

    @classmethod
    def of(cls, series: MetaSeries, view: MetaView, rows: Ints) -> tuple[Self, dict[str, float]]:
        """The observer of `view`, a part of the series without empty periods, and the statistics of the data."""
        timeline, choices = Timeline.of(view), np.zeros((5, 0), int)
        if series.players is not None:
            table = consecutive_choices(series.players, view).sort_values(["player", "period"])
            table = table[timeline.follows[table["period"] + 1]].head(_MOST_CHOICES)
            lost = np.where(table["games"] > 0, table["lost"], -1)
            choices = np.array(
                [pd.factorize(table["player"])[0], table["period"], table["deck"], table["next_deck"], lost]
            )
        observer, (pairs, share_rows) = cls(rows, timeline, *choices[:2]), (series.matchups, series.shares)
        opponents = view.archetypes.get_indexer(pd.Index(pairs["opponent"]))
        matchups = np.array([*view.positions(pairs), opponents, pairs["win_rate"], pairs["games"]], float)
        records, cells = np.full((2, *view.shares.shape), np.nan), np.array(view.positions(share_rows))
        known = (cells >= 0).all(axis=0)
        records[:, *cells[:, known]] = (
            share_rows.reindex(columns=["win_rate", "games"]).to_numpy(float, na_value=np.nan)[known].T
        )
        classes = np.array(view.classes_of(view.archetypes))
        return observer, observer._statistics(view.shares, classes, matchups, records, *choices[2:])

    def statistics(self, record: Arrays) -> dict[str, float]:
        """Those of a `Synthesizer.record`."""
        counts, matchups, spells = record["counts"][self.rows], record["matchups"].copy(), record["spells"][self.rows]
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
        matchups[0] = pd.Index(self.rows).get_indexer(pd.Index(matchups[0].astype(int)))
        agents = self.players % spells.shape[2]
        deck, wins, losses = spells[self.periods, :, agents].T
        choices = deck, spells[self.periods + 1, 0, agents], (losses > wins) * 1
        return self._statistics(shares, record["classes"], matchups, record["records"][:, self.rows], *choices)

    def _statistics(
        self, shares: Floats, classes: Ints, matchups: Floats, records: Floats, deck: Ints, then: Ints, lost: Ints
    ) -> dict[str, float]:
        edges = field_edges(shares, matchups, records)
        statistics = meta_statistics(shares, self.timeline, share_ais(shares, classes.tolist()))
        statistics |= responses(shares, edges, self.timeline.follows[1:])
        if len(deck):
            known = (deck >= 0) & (then >= 0)
            choices = (each[known] for each in (self.players, self.periods, deck, then, lost))
            statistics |= switching(shares, edges, classes, *choices)
        return statistics


def field_edges(shares: Floats, matchups: Floats, records: Floats) -> Floats:
    """`[period, deck]`: points of win rate above 50% against the field, as the games so far show them; NaN if unrated.

    Args:
        shares: `[period, deck]`.
        matchups: `[period / deck / opponent / win rate / games, row]`. A row with a position of -1 is left out.
        records: `[win rate / games, period, deck]` against everybody, which serve where there are no matchups.
    """
    rated, edges = np.argsort(-shares.max(axis=0), kind="stable")[:_RATED_DECKS], np.full(shares.shape, np.nan)
    place = np.full(shares.shape[1] + 1, -1)
    place[rated] = np.arange(len(rated))
    period, (deck, opponent) = matchups[0].astype(int), place[matchups[1:3].astype(int)]
    known = (period >= 0) & (deck >= 0) & (opponent >= 0) & (deck != opponent) & ~np.isnan(matchups[3])
    if known.any():
        rates, games = np.full((2, len(shares), len(rated), len(rated)), np.nan)
        for first, second, rate in ((deck, opponent, matchups[3]), (opponent, deck, 1 - matchups[3])):
            cells = period[known], first[known], second[known]
            rates[cells], games[cells] = rate[known], matchups[4, known]
        edges[:, rated] = (_pooled_edges(rates, games) * shares[:, None, rated]).sum(axis=2)
    elif not np.isnan(records[0]).all():
        edges[:, rated] = _pooled_edges(*records[..., rated])
    return np.where(shares > 0, edges, np.nan)


def _pooled_edges(rates: Floats, games: Floats) -> Floats:
    """Along the first axis. A rate that is stated without its games counts as well measured."""
    games = np.where(np.isnan(rates), 0, np.nan_to_num(games, nan=10 * _PRIOR_GAMES))
    age = np.subtract.outer(*[np.arange(len(rates))] * 2)
    weights = np.tril(_MEMORY ** np.abs(age))
    margins, totals = (np.tensordot(weights, each, 1) for each in (games * np.nan_to_num(rates - 0.5), games))
    return np.asarray(100 * margins / (totals + _PRIOR_GAMES))


def responses(shares: Floats, edges: Floats, unbroken: Bools) -> dict[str, float]:
    """How shares move in the steps that are `unbroken[period]`, given `field_edges`."""
    logs, changes, periods = np.log(shares + _SHARE_FLOOR), np.diff(shares, axis=0), np.arange(len(shares) - 1)
    weights = np.minimum(shares[:-1], shares[1:]) * unbroken[:, None]
    growth = np.diff(logs, axis=0)
    deck_means = (weights * logs[:-1]).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-300)
    statistics = {
        "reversion": -_slope(logs[:-1] - deck_means, growth, weights),
        "momentum": _slope(growth[:-1], growth[1:], np.minimum(weights[:-1], weights[1:])),
        "top_deck_gain": _mean(changes[periods, shares[:-1].argmax(axis=1)], unbroken),
        "distance_from_start": float(total_variation(shares[1:], shares[0]).mean()),
    }
    if (is_rated := ~np.isnan(edges)).any():
        points, best = np.nan_to_num(edges), _best_decks(edges)
        statistics |= {
            "growth_by_win_rate": _slope(points[:-1], growth, weights * is_rated[:-1]),
            "share_by_win_rate": _slope(points, logs, shares * is_rated),
            "win_rate_spread": float(np.sqrt((shares * points**2).sum(axis=1).mean())) / 100,
            "best_deck_share": float(shares[periods + 1, best[:-1]].mean()),
            "best_deck_gain": _mean(changes[periods, best[:-1]], unbroken),
        }
    return statistics


def switching(
    shares: Floats, edges: Floats, classes: Ints, player: Ints, period: Ints, deck: Ints, then: Ints, lost: Ints
) -> dict[str, float]:
    """How players switch. A choice has the `deck` played, the one played `then`, and `lost`: 1, 0 or, unknown, -1."""
    moved, top, points = deck != then, shares.argmax(axis=1)[period], np.nan_to_num(edges)
    follows = (np.diff(player) == 0) & (np.diff(period) == 1)  # the next choice is the same player's next
    seen, moves = np.bincount(player), np.bincount(player, moved)
    arrivals = np.bincount((period * shares.shape[1] + then)[moved], minlength=shares.size).reshape(shares.shape)
    movers = arrivals.sum(axis=1)
    statistics = {
        "switching": _mean(moved),
        "switching_after_loss": _mean(moved, lost == 1),
        "switching_after_win": _mean(moved, lost == 0),
        "switching_after_two_losses": _mean(moved[1:], follows & ~moved[:-1] & (lost[:-1] == 1) & (lost[1:] == 1)),
        "switching_again": _mean(moved[1:], follows & moved[:-1]),
        "switching_back": _mean(then[1:] == deck[:-1], follows & moved[:-1] & moved[1:]),
        "never_switching": _mean(moves == 0, seen > 1),
        "switching_spread": float(np.sqrt(_mean((moves / np.maximum(seen, 1) - _mean(moved)) ** 2, seen > 1))),
        "switching_alike": float(ratio((arrivals * (arrivals - 1)).sum(), (movers * (movers - 1)).sum())),
        "to_top_deck": _mean(then == top, moved & (deck != top)),
        "from_top_deck": _mean(moved, deck == top),
        "destination_share": _mean(shares[period, then], moved),
        "to_same_class": _mean(classes[deck] == classes[then], moved & (classes[deck] != "")),
    }
    if not np.isnan(edges).all():
        best = _best_decks(edges)[period]
        statistics |= {
            "to_best_deck_after_loss": _mean(then == best, (deck != best) & (lost == 1)),
            "to_best_deck_after_win": _mean(then == best, (deck != best) & (lost == 0)),
            "to_best_deck": _mean(then == best, moved & (deck != best)),
            "from_best_deck": _mean(moved, deck == best),
            "win_rate_gained": _mean(points[period, then] - points[period, deck], moved) / 100,
        }
    return statistics


def _best_decks(edges: Floats) -> Ints:
    return np.asarray(np.nan_to_num(edges, nan=-np.inf).argmax(axis=1))


def _mean(values: Floats | Bools, among: Bools | None = None) -> float:
    chosen = values if among is None else values[among]
    return float(chosen.mean()) if len(chosen) else np.nan


def _slope(cause: Floats, effect: Floats, weights: Floats) -> float:
    """Of a weighted regression between the decks of a period, over `[period, deck]`."""
    means = (weights * cause).sum(axis=1, keepdims=True) / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    return float(ratio((weights * (cause - means) * effect).sum(), (weights * (cause - means) ** 2).sum()))

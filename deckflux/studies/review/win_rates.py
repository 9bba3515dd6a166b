"""Win rates and matchups as they now are: the games since the patch, leaning on those before."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from deckflux.core.arrays import Bools, Floats
from deckflux.core.matchups import DEFAULT_PRIOR_GAMES, safe_logit
from deckflux.core.series import MetaSeries
from deckflux.studies.review.patch import Cut
from deckflux.studies.timeline import period_spans

_EVEN_GAMES = 200  # at 50%, added to each deck's record: real decks differ by about 3.5 points
# Standard deviations of the change in a deck's win rate: from the new field alone, and from a change to its cards.
_FIELD_CHANGE, _OWN_CHANGE = 0.015, 0.03


@dataclass(frozen=True, eq=False)
class WinRates:
    """`[deck]`, against the field. `doubt` is the variance that `now` would have had without the games since."""

    earlier: Floats
    now: Floats
    doubt: Floats
    games: Floats

    def variance(self, times_the_games: float = 1.0) -> Floats:
        return np.asarray(1 / (1 / self.doubt + 4 * self.games * times_the_games))


def estimate_win_rates(cut: Cut, hit: Bools, predicted_changes: Floats) -> WinRates:
    """A normal prior about each deck's earlier win rate plus any predicted change, updated by its games since."""
    before, after = cut.before, cut.after
    earlier = (before.wins + _EVEN_GAMES / 2) / (before.games + _EVEN_GAMES)
    doubt = 0.25 / (before.games + _EVEN_GAMES) + _FIELD_CHANGE**2 + _OWN_CHANGE**2 * hit
    now = ((earlier + predicted_changes) / doubt + 4 * after.wins) / (1 / doubt + 4 * after.games)
    return WinRates(earlier, now, doubt, after.games)


def matchups_now(
    series: MetaSeries, cut: Cut, names: Sequence[str], shares: Floats, win_rates: Floats
) -> tuple[Floats, Floats]:
    """`[deck, opponent]`: win rates, and the games that each is worth.

    A few days say little of single pairs. So these are the series' pooled matchups, with each deck's strength moved
    until it wins `win_rates` against the field `shares`.
    """
    last = max(int(np.searchsorted(period_spans(series)[0], cut.end)) - 1, 0)
    known = series.estimate_shares(series.periods[last])[0].index
    estimate = series.estimate(series.periods[last], archetypes=[*names, *known.difference(list(names))[:1]])
    logits, strengths = safe_logit(estimate.win_rates[: len(names), : len(names)]), np.zeros(len(names))
    wanted = win_rates - shares @ win_rates + 0.5
    for _ in range(60):
        matchups = expit(logits + strengths[:, None] - strengths[None, :])
        strengths += 3 * (wanted - matchups @ shares)
    return matchups, np.nan_to_num(estimate.games[: len(names), : len(names)], nan=200.0) + DEFAULT_PRIOR_GAMES

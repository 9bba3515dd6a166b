"""Which decks can be picked, their win rates against a coming field, and their chances of being the best."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from deckflux.analysis.tiers import main_decks
from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.estimate import Estimate
from deckflux.core.exposure import exposure, removed_cards
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.core.matchups import safe_logit
from deckflux.core.names import card_key
from deckflux.core.series import MetaSeries
from deckflux.sim.state_space.tracking import LEADING_DECKS
from deckflux.studies.backtest.forecaster import Change, Window

# A win rate from fewer games than this has a standard error of five points, which is more than good decks differ by.
FEWEST_GAMES = 100
_DRAWS = 1000
# A deck's record is that of illegal lists once this fraction of them holds a banned card.
_MOST_LISTS = 0.5


@dataclass(frozen=True, eq=False)
class ComingField:
    """The forecast field. Arrays are by deck, in the order of the `Estimate` that it is used with."""

    shares: Floats  # sums to 1
    errors: Floats  # the standard error of each share
    shifts: Floats  # [deck, opponent]: what announced patches do to the matchups, in logits
    legal: Bools
    barred: Bools  # from the choice, as it is known by lists or by a name that a ban has outdated
    drift: Floats  # the standard deviation of the change in its true win rate until then


def contenders(shares: Floats, games: Floats) -> Bools:
    """`[deck]`: the main decks with enough games to be picked. NaN games stand for a win rate that was stated."""
    return np.asarray(main_decks(shares) & (shares > 0) & ~(games < FEWEST_GAMES))


def coming_matchups(estimate: Estimate, field: ComingField) -> Floats:
    """`[deck, opponent]`: the estimate's win rates after the announced patches."""
    return np.where(field.shifts == 0, estimate.win_rates, expit(safe_logit(estimate.win_rates) + field.shifts))


def rate_decks(series: MetaSeries, estimate: Estimate, field: ComingField, seed: int) -> pd.DataFrame:
    """By deck: `win_rate` against the field, mirror included, with its 80% interval, `games` and `best_chance`.

    A win rate's variance is the sum of those from the matchups, from the field's shares, and from drift until then.
    `best_chance` is how often a deck has the highest win rate among the `contenders`, over draws of those three errors.
    """
    matchups = coming_matchups(estimate, field)
    rated = estimate.rated & field.legal
    win_rates, games = np.where(rated, matchups @ field.shares, np.nan), np.where(rated, estimate.deck_games, 0.0)
    by_field = (matchups - win_rates[:, None]) ** 2 @ field.errors**2
    half_width = STANDARD_ERRORS * np.sqrt(estimate.field_errors(field.shares) ** 2 + by_field + field.drift**2)
    chances = np.full(len(games), np.nan)
    leading = np.argsort(-field.shares, kind="stable")[: min(np.count_nonzero(field.shares), LEADING_DECKS)]
    if (chosen := (contenders(field.shares, games) & ~field.barred)[leading]).any():
        rng = np.random.default_rng(seed)
        errors = _drawn_errors(series, estimate, field, leading, rng)[:, chosen]
        drawn = win_rates[leading[chosen]] + errors + field.drift[leading[chosen]] * rng.normal(size=errors.shape)
        chances[leading[chosen]] = np.bincount(drawn.argmax(axis=1), minlength=drawn.shape[1]) / _DRAWS
    return pd.DataFrame(
        {
            "win_rate": win_rates,
            "win_rate_low": np.maximum(win_rates - half_width, 0.0),
            "win_rate_high": np.minimum(win_rates + half_width, 1.0),
            "games": np.where(rated, games, np.nan),
            "best_chance": chances,
        },
        estimate.archetypes,
    )


def _drawn_errors(
    series: MetaSeries, estimate: Estimate, field: ComingField, decks: Ints, rng: np.random.Generator
) -> Floats:
    """`[draw, deck]`: errors of these decks' win rates against each other, from the matchups and from the shares."""
    among = series.estimate(estimate.period, archetypes=[estimate.archetypes[deck] for deck in decks])
    shares = np.maximum(field.shares[decks] + field.errors[decks] * rng.normal(size=(_DRAWS // 2, len(decks))), 1e-12)
    drawn = np.array([among.draw_win_rates(rng) @ row / row.sum() for row in shares])
    errors = drawn - drawn.mean(axis=0)
    return np.vstack([errors, -errors])  # antithetic draws, as the errors are close to symmetric


class BannedDecks:
    """Which of the `decks` the calendar's bans, rotations and limits have outdated by some day."""

    def __init__(self, series: MetaSeries, changes: Sequence[Change], decks: pd.Index) -> None:
        self._series, self._changes, self._decks = series, changes, decks
        cards = {card for change in changes for event in change.events if event.is_removal for card in event.cards}
        # A deck goes by a legend's own name, which comes before the comma.
        by_key = {card_key(name): card for card in sorted(cards) for name in (card.partition(",")[0], card)}
        self._namesakes = [
            (deck, by_key[key]) for deck in (decks if cards else ()) for key in _phrases(deck) if key in by_key
        ]

    def named_after(self, end: float) -> dict[str, str]:
        """By deck, the card in its name that has left the game before the day `end`."""
        if not self._namesakes:
            return {}
        removed = removed_cards(event for change in self._changes if change.day < end for event in change.events)
        return {deck: card for deck, card in self._namesakes if card_key(card) in removed}

    def barred(self, last: Window, end: float) -> Bools:
        """`[deck]`: it is `named_after` such a card, or its games up to the period `last` are of lists now illegal."""
        barred = self._decks.isin(self.named_after(end))
        for change in (change for change in self._changes if change.seen_in(last) < 1 and change.day < end):
            for event in (event for event in change.events if event.is_removal or event.kind == "limit"):
                found = exposure(self._series, event, decks=list(self._decks))
                barred |= found.named | (found.holding >= _MOST_LISTS)
        return np.asarray(barred)


def _phrases(name: str) -> Iterator[str]:
    """The `card_key` of each run of words in a deck's name.

    >>> list(_phrases("Mono Red / Goblin"))
    ['mono', 'mono red', 'red', 'goblin']
    """
    for words in map(str.split, re.split(r"[/+()]", name)):
        for first in range(len(words)):
            yield from (card_key(" ".join(words[first:end])) for end in range(first + 1, len(words) + 1))

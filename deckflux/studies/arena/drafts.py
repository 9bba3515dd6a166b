"""Simulated drafts, three cards from one bucket at a time, and matches between the drafted decks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from deckflux.core.arrays import Floats, Ints
from deckflux.studies.arena.pools import OFFER, Pool

_DECK_SIZE = 30
_GAMES_A_DECK = 6
_SHUFFLES = 64
_PICKS_TO_CALIBRATE = 100_000
# Normal noise of variance v flattens a logit by about sqrt(1 + v · this).
_FLATTENING = np.pi / 8


@dataclass(frozen=True, eq=False)
class Matches:
    classes: Ints  # [side, game]
    cards: Ints  # [side, game, draw]; −1 past the last card drawn
    chance: Floats  # [game]: that side 0 wins


@dataclass(frozen=True, eq=False)
class DraftFormat:
    """`logit P(win) = bias − opponent's bias + Σ own cards drawn − Σ opponent's + noise`."""

    pools: Sequence[Pool]
    shares: Floats
    strengths: Floats  # [card]
    cards_a_side: Floats  # [class]
    bias: Floats  # [class]
    noise: float = 0.0  # standard deviation of everything else, such as skill

    def calibrated(self, logits: Floats, damping: float, rng: np.random.Generator) -> Self:
        """The format whose classes have these strengths on average, and whose noise flattens a logit by `damping`."""
        picks = np.array([self.strengths[pick(pool, _PICKS_TO_CALIBRATE, rng)] for pool in self.pools])
        from_cards = 2 * float(self.shares @ (self.cards_a_side * picks.var(axis=1)))
        variance = max((damping**-2 - 1) / _FLATTENING, from_cards)
        bias = logits * np.sqrt(1 + _FLATTENING * variance) - self.cards_a_side * picks.mean(axis=1)
        return replace(self, bias=bias, noise=float(np.sqrt(variance - from_cards)))

    def play(self, games: int, rng: np.random.Generator) -> Matches:
        """The random numbers used do not depend on the weights, so two formats can be compared on the same draws."""
        classes = rng.choice(len(self.pools), (2, games), p=self.shares)
        most = int(np.ceil(self.cards_a_side.max()))
        cards = np.empty((2, games, most), np.int32)
        for number, (pool, own) in enumerate(zip(self.pools, rng.spawn(len(self.pools)), strict=True)):
            cards[classes == number] = _hands(pool, int((classes == number).sum()), most, own)
        drawn = self.cards_a_side[classes] + rng.random(classes.shape)
        cards[np.arange(1, most + 1) > drawn[..., None]] = -1
        scores = self.bias[classes] + np.append(self.strengths, 0.0)[cards].sum(axis=2)
        return Matches(classes, cards, expit(scores[0] - scores[1] + self.noise * rng.standard_normal(games)))

    def win_rates(self, games: int, rng: np.random.Generator) -> Floats:
        """Each class's mean chance of winning in fresh games; NaN for one too rare to have played."""
        matches, size = self.play(games, rng), len(self.pools)
        wins = np.bincount(matches.classes.ravel(), np.concatenate([matches.chance, 1 - matches.chance]), size)
        played = np.bincount(matches.classes.ravel(), minlength=size)
        return np.asarray(np.divide(wins, played, out=np.full(size, np.nan), where=played > 0))


def reweighted(pool: Pool, multipliers: Floats) -> Pool:
    weights = pool.appearance * multipliers
    return replace(pool, appearance=weights / weights.sum())


def offers(pool: Pool, count: int, rng: np.random.Generator) -> Ints:
    """`[offer, 3]` positions in the pool. A bucket appears in proportion to its weight, and so does each card.

    Three evenly spaced points on a shuffled line of weights give different cards, unless one holds over a third of its
    bucket. Drawing one card after another would flatten the weights.
    """
    weights = pool.membership * pool.appearance
    bucket_weights = weights.sum(axis=1)
    orders = rng.permuted(np.tile(np.arange(len(pool.cards)), (len(weights), _SHUFFLES, 1)), axis=2)
    lengths = np.take_along_axis((weights / bucket_weights[:, None])[:, None], orders, axis=2)
    inside = lengths > 0
    line, cards = np.cumsum(lengths[inside]), orders[inside]
    start = rng.choice(len(weights), count, p=bucket_weights) * _SHUFFLES + rng.integers(_SHUFFLES, size=count)
    points = start[:, None] + (rng.random((count, 1)) + np.arange(OFFER)) / OFFER
    return np.asarray(cards[np.searchsorted(line[:-1], points, side="right")])


def choose(pool: Pool, offered: Ints, rng: np.random.Generator) -> Ints:
    """One card of each offer, in proportion to the odds of its pick rate."""
    liking = np.cumsum((pool.pick_rate / (1 - pool.pick_rate))[offered], axis=1)
    place = (liking[:, :-1] < rng.random((len(offered), 1)) * liking[:, -1:]).sum(axis=1)
    return np.asarray(offered[np.arange(len(offered)), place])


def pick(pool: Pool, count: int, rng: np.random.Generator) -> Ints:
    return pool.cards[choose(pool, offers(pool, count, rng), rng)]


def _hands(pool: Pool, sides: int, draws: int, rng: np.random.Generator) -> Ints:
    size = max(_DECK_SIZE, draws)
    decks = pick(pool, -(-sides // _GAMES_A_DECK) * size, rng).reshape(-1, size)
    shuffled = rng.permuted(np.repeat(decks.astype(np.int32), _GAMES_A_DECK, axis=0), axis=1)
    return shuffled[:sides, :draws]

"""A draft format: each class's pool of cards, drafts of three cards from one bucket at a time, and their matches.

A format is either inferred from game logs, or invented with known card strengths to try the method and to test it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.notes import info
from deckflux.sim.streams import stream
from deckflux.studies.arena.logs import OFFER, GameLogs, count_cards, pick_rate_of

_BUCKETS = 7
# A pick rate only compares a card with the others of its present bucket, so it counts for less than the win rate.
_PICK_RATE_WEIGHT = 0.5
_DECK_SIZE = 30
_GAMES_A_DECK = 6
_SHUFFLES = 64
_PICKS_TO_CALIBRATE = 100_000
# The probit approximation: normal noise of variance v divides a logit by about sqrt(1 + v · this).
_FLATTENING = np.pi / 8

# The invented format.
CLASSES = ("Alchemist", "Bard", "Corsair", "Duellist", "Engineer", "Falconer", "Gladiator", "Herbalist", "Illusionist")
_NEUTRALS, _CLASS_CARDS, _LEGENDARY_EVERY = 120, 30, 10
_CARD_SD = 0.1  # logits: drawing a card one deviation better is worth about 2 points of win rate
_CARDS_DRAWN, _DAMPING, _GAMES_A_PLAYER = 14.0, 0.92, 100


@dataclass(frozen=True, eq=False)
class Pool:
    """One class's cards. Buckets count from 1, the strongest, and legendaries have their own."""

    cards: Ints
    appearance: Floats  # the chance that an offered card is this one; sums to 1
    pick_rate: Floats
    legendary: Bools
    buckets: Ints  # [card, 2]: its two buckets, or the same one twice

    @cached_property
    def membership(self) -> Floats:
        """`[bucket, card]`: a card in two buckets gives each half of its weight."""
        labels = np.where(self.legendary[:, None], -self.buckets, self.buckets)
        return np.array([(labels == label).mean(axis=1) for label in np.unique(labels)])

    def leverage(self, strengths: Floats) -> Floats:
        """`[card]`: the derivative of a pick's mean strength with respect to the card's appearance probability.

        More appearances make its bucket b likelier, and shift the picks within b. For a card of strength s and
        pick rate q that gives `s_b + (q / q_b) · (s − s_b)`, where s_b and q_b are the bucket's means.
        """
        card_strength, offered = strengths[self.cards], self.membership * self.appearance
        picked = offered * self.pick_rate
        bucket_strength = (picked @ card_strength / picked.sum(axis=1))[:, None]
        bucket_pick_rate = (picked.sum(axis=1) / offered.sum(axis=1))[:, None]
        gain = bucket_strength + self.pick_rate / bucket_pick_rate * (card_strength - bucket_strength)
        return np.asarray((self.membership * gain).sum(axis=0))


def observed_pools(logs: GameLogs, strengths: Floats, pick_rates: Floats | None) -> list[Pool]:
    """Each class's pool. A card's copies in the logs are proportional to its appearances times its pick rate."""
    legendary = np.array([name in logs.legendary for name in logs.cards])
    pools = []
    for number, (name, copies) in enumerate(zip(logs.classes, logs.copies_by_class(), strict=True)):
        cards = np.flatnonzero((copies > 0) & np.array([logs.owners.get(card, name) == name for card in logs.cards]))
        if len(cards) < OFFER:
            cause = f"class {name!r} has {len(cards)} cards in these games, too few for an offer of {OFFER}"
            raise InputError(f"{cause}; add games in which its cards were recorded, or mend its spelling", logs.name)
        pick_rate = np.full(len(cards), 1 / OFFER) if pick_rates is None else pick_rates[number, cards]
        offered = copies[cards] / pick_rate
        buckets = sort_into_buckets(strengths[cards], pick_rate, legendary[cards])
        pools.append(Pool(cards, offered / offered.sum(), pick_rate, legendary[cards], buckets))
    return pools


def sort_into_buckets(strengths: Floats, pick_rates: Floats, legendary: Bools) -> Ints:
    """Rank the cards and cut them into slices; a bucket is two neighbouring slices, so most cards are in two."""
    quality = _standardised(strengths) + _PICK_RATE_WEIGHT * _standardised(pick_rates)
    buckets = np.zeros((len(quality), 2), np.int64)
    for members in (np.flatnonzero(legendary), np.flatnonzero(~legendary)):
        ranked = members[np.argsort(-quality[members], kind="stable")]
        count = int(np.clip(len(ranked) // OFFER - 1, 1, _BUCKETS))
        for number, cards in enumerate(np.array_split(ranked, count + 1)):
            buckets[cards] = max(number, 1), min(number + 1, count)
    return buckets


def _standardised(values: Floats) -> Floats:
    spread = values.std()
    return np.asarray((values - values.mean()) / spread) if spread > 1e-12 else np.zeros(len(values))


@dataclass(frozen=True, eq=False)
class DraftFormat:
    """Drafts and matches, in which `logit P(win) = bias − opponent's bias + Σ cards drawn − Σ opponent's + noise`."""

    pools: Sequence[Pool]
    shares: Floats  # [class]: of play
    strengths: Floats  # [card]
    cards_per_side: Floats  # [class]
    bias: Floats  # [class]
    noise: float = 0.0  # standard deviation of everything else, such as skill

    def calibrated(self, logits: Floats, damping: float, rng: np.random.Generator) -> Self:
        """The format whose classes have these strengths on average, and whose noise flattens a logit by `damping`."""
        picks = np.array([self.strengths[pick(pool, _PICKS_TO_CALIBRATE, rng)] for pool in self.pools])
        from_cards = 2 * float(self.shares @ (self.cards_per_side * picks.var(axis=1)))
        variance = max((damping**-2 - 1) / _FLATTENING, from_cards)
        bias = logits * np.sqrt(1 + _FLATTENING * variance) - self.cards_per_side * picks.mean(axis=1)
        return replace(self, bias=bias, noise=float(np.sqrt(variance - from_cards)))

    def play(self, games: int, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
        """Classes `[side, game]`, cards `[side, game, draw]` padded with −1, and the chance that side 0 wins.

        The random numbers used do not depend on the weights, so two formats can be compared on the same draws.
        """
        classes = rng.choice(len(self.pools), (2, games), p=self.shares)
        most = int(np.ceil(self.cards_per_side.max()))
        cards = np.empty((2, games, most), np.int32)
        for number, (pool, class_rng) in enumerate(zip(self.pools, rng.spawn(len(self.pools)), strict=True)):
            cards[classes == number] = _hands(pool, int((classes == number).sum()), most, class_rng)
        drawn = self.cards_per_side[classes] + rng.random(classes.shape)
        cards[np.arange(1, most + 1) > drawn[..., None]] = -1
        scores = self.bias[classes] + np.append(self.strengths, 0.0)[cards].sum(axis=2)
        return classes, cards, expit(scores[0] - scores[1] + self.noise * rng.standard_normal(games))

    def win_rates(self, games: int, rng: np.random.Generator) -> Floats:
        """Each class's mean chance of winning in fresh games; NaN for one too rare to have played."""
        (classes, _, chance), size = self.play(games, rng), len(self.pools)
        wins = np.bincount(classes.ravel(), np.concatenate([chance, 1 - chance]), size)
        played = np.bincount(classes.ravel(), minlength=size)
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


def _choose(pool: Pool, offered: Ints, rng: np.random.Generator) -> Ints:
    """One card of each offer, in proportion to the odds of its pick rate."""
    pick_odds = np.cumsum((pool.pick_rate / (1 - pool.pick_rate))[offered], axis=1)
    place = (pick_odds[:, :-1] < rng.random((len(offered), 1)) * pick_odds[:, -1:]).sum(axis=1)
    return np.asarray(offered[np.arange(len(offered)), place])


def pick(pool: Pool, count: int, rng: np.random.Generator) -> Ints:
    """The cards taken from `count` fresh offers."""
    return pool.cards[_choose(pool, offers(pool, count, rng), rng)]


def _hands(pool: Pool, sides: int, draws: int, rng: np.random.Generator) -> Ints:
    """`[side, draw]`: the top cards of drafted decks, each of which plays several games."""
    size = max(_DECK_SIZE, draws)
    decks = pick(pool, -(-sides // _GAMES_A_DECK) * size, rng).reshape(-1, size)
    shuffled = rng.permuted(np.repeat(decks.astype(np.int32), _GAMES_A_DECK, axis=0), axis=1)
    return shuffled[:sides, :draws]


class Synthetic(NamedTuple):
    logs: GameLogs
    pick_rates: Floats  # [class, card], as measured in its drafts
    truth: DraftFormat


def synthetic_format(games: int, seed: int) -> Synthetic:
    """Nine classes that win 44% to 56% of their games, with the logs and pick rates of `games` games."""
    rng = stream(seed, "synthetic format")
    owners = np.repeat(["Neutral", *CLASSES], [_NEUTRALS] + [_CLASS_CARDS] * len(CLASSES))
    names = tuple(f"{owner} {(owners[:at] == owner).sum() + 1}" for at, owner in enumerate(owners))
    legendary = np.arange(1, len(names) + 1) % _LEGENDARY_EVERY == 0
    strengths = rng.normal(0, _CARD_SD, len(names)) + _CARD_SD * legendary
    weights = np.where(legendary, 0.2, rng.choice([1, 0.7, 0.4], len(names))) * np.where(owners == "Neutral", 1, 2)
    # Players judge cards well, but not perfectly.
    pick_rate = expit(logit(1 / OFFER) + 4 * (strengths + rng.normal(0, _CARD_SD / 2, len(names))))
    pools = []
    for name in CLASSES:
        cards = np.flatnonzero(np.isin(owners, ["Neutral", name]))
        buckets = sort_into_buckets(strengths[cards], pick_rate[cards], legendary[cards])
        pools.append(Pool(cards, weights[cards] / weights[cards].sum(), pick_rate[cards], legendary[cards], buckets))
    size = len(CLASSES)
    truth = DraftFormat(pools, np.full(size, 1 / size), strengths, np.full(size, _CARDS_DRAWN), np.zeros(size))
    truth = truth.calibrated(logit(rng.permutation(np.linspace(0.44, 0.56, size))), _DAMPING, rng)
    logs = _synthetic_logs(truth, names, frozenset(np.array(names)[legendary].tolist()), games, rng)
    return Synthetic(logs, np.array([_measured_pick_rates(pool, len(names), games, rng) for pool in pools]), truth)


def _synthetic_logs(
    truth: DraftFormat, names: tuple[str, ...], legendary: frozenset[str], games: int, rng: np.random.Generator
) -> GameLogs:
    classes, cards, chance = truth.play(games, rng)
    own, opponent = (count_cards(side[side >= 0], (side >= 0).sum(axis=1), len(names)) for side in cards)
    return GameLogs(
        classes=CLASSES,
        cards=names,
        player=np.arange(games) // _GAMES_A_PLAYER,
        won=rng.random(games) < chance,
        own_class=classes[0],
        opponent_class=classes[1],
        own_cards=own,
        opponent_cards=opponent,
        controls=np.zeros((games, 0)),
        legendary=legendary,
        name="synthetic format",
        synthetic=True,
        notes=(info("synthetic", f"Synthetic: {games:,} games of an invented format with planted card strengths."),),
    )


def _measured_pick_rates(pool: Pool, cards: int, picks: int, rng: np.random.Generator) -> Floats:
    offered = offers(pool, picks, rng)
    picked = _choose(pool, offered, rng)
    return pick_rate_of(*(np.bincount(pool.cards[seen.ravel()], minlength=cards) for seen in (picked, offered)))

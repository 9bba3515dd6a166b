"""What each class can draft: how often a card is offered, how often it is picked, and its buckets."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.errors import InputError
from deckflux.studies.arena.logs import GameLogs

OFFER = 3  # cards to pick from

_BUCKETS = 7
# A pick rate only compares a card with the others of its present bucket, so it counts for less than the win rate.
_PICK_RATE_WEIGHT = 0.5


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
        """What more appearances of each card add to the mean strength of a pick.

        They make its bucket b likelier, and shift the picks within b: `s_b + (q / q_b) · (s − s_b)`,
        for a card of strength s and pick rate q, where s_b and q_b are the bucket's means.
        """
        own, offered = strengths[self.cards], self.membership * self.appearance
        picked = offered * self.pick_rate
        bucket_strength = (picked @ own / picked.sum(axis=1))[:, None]
        bucket_pick_rate = (picked.sum(axis=1) / offered.sum(axis=1))[:, None]
        gain = bucket_strength + self.pick_rate / bucket_pick_rate * (own - bucket_strength)
        return np.asarray((self.membership * gain).sum(axis=0))


def observed_pools(logs: GameLogs, strengths: Floats, pick_rates: Floats | None) -> list[Pool]:
    """A card reaches decks in proportion to its appearances times its pick rate, so the logs give the appearances."""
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

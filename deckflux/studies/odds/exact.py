"""Exact chances of holding cards, by counting hands."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import comb

Counts = tuple[int, ...]


@dataclass(frozen=True)
class Draw:
    """A deck as the odds see it. Card n is in group `groups[n]`; the last group is every card that is not wanted."""

    groups: Counts
    keep: tuple[bool, ...]  # whether the mulligan keeps each card
    needs: Counts  # copies needed from each wanted group
    hand: int

    def count(self, kept: bool | None = None) -> Counts:
        """Cards in each group: all of them, or only those that the mulligan keeps or rejects."""
        chosen = [group for group, keep in zip(self.groups, self.keep, strict=True) if kept in (None, keep)]
        return tuple(chosen.count(group) for group in range(len(self.needs) + 1))


def holding_chance(draw: Draw, draws: int) -> Fraction:
    """The chance that the hand after the mulligan, and `draws` more cards, meet every need."""
    sizes = draw.count()
    draws = min(draws, len(draw.groups) - draw.hand)
    total = Fraction(0)
    for hand, chance in _hands_after_mulligan(draw).items():
        # Rejects are shuffled back, so the pile is simply every card that is not in hand.
        missing = (*_minus(draw.needs, hand[:-1]), 0)
        total += chance * _chance_of_at_least(missing, _minus(sizes, hand), draws)
    return total


def binomial(tries: int, chance: float) -> list[float]:
    """The chance of 0, 1, ... `tries` successes.

    >>> binomial(2, 0.5)
    [0.25, 0.5, 0.25]
    """
    return [comb(tries, hits) * chance**hits * (1 - chance) ** (tries - hits) for hits in range(tries + 1)]


@lru_cache(maxsize=32)
def _hands_after_mulligan(draw: Draw) -> dict[Counts, Fraction]:
    """Replacements come from the cards not dealt, so no reject returns at once, though its second copy may."""
    sizes, undealt = draw.count(), len(draw.groups) - draw.hand
    hands: dict[Counts, Fraction] = defaultdict(Fraction)
    for dealt, ways in _samples(draw.count(kept=True) + draw.count(kept=False), draw.hand):
        kept, rejected = dealt[: len(sizes)], dealt[len(sizes) :]
        chance = Fraction(ways, comb(len(draw.groups), draw.hand) * comb(undealt, sum(rejected)))
        for replacements, more_ways in _samples(_minus(_minus(sizes, kept), rejected), sum(rejected)):
            hands[tuple(map(sum, zip(kept, replacements, strict=True)))] += chance * more_ways
    return hands


def _samples(pile: Counts, size: int) -> Iterator[tuple[Counts, int]]:
    """Each way to split `size` cards among the pile's groups, with the number of hands that split so."""
    if len(pile) == 1:
        if size <= pile[0]:
            yield (size,), comb(pile[0], size)
        return
    for taken in range(min(pile[0], size) + 1):
        for rest, ways in _samples(pile[1:], size - taken):
            yield (taken, *rest), comb(pile[0], taken) * ways


def _chance_of_at_least(missing: Counts, pile: Counts, draws: int) -> Fraction:
    """The multivariate hypergeometric tail: `ways[n]` counts the n-card hands that meet the groups so far."""
    ways = [1] + [0] * draws
    for least, size in zip(missing, pile, strict=True):
        ways = [
            sum(ways[n - taken] * comb(size, taken) for taken in range(max(least, 0), min(size, n) + 1))
            for n in range(draws + 1)
        ]
    return Fraction(ways[draws], comb(sum(pile), draws))


def _minus(left: Sequence[int], right: Sequence[int]) -> Counts:
    return tuple(a - b for a, b in zip(left, right, strict=True))

"""The chance of holding cards by a turn: counted exactly, and estimated from dealt games.

Cards are sorted into groups, one for each wanted card and a last one for the rest, so a hand is a count for each group
and is multivariate hypergeometric. Each game's mulligan gives the chance of every start (`starts`) and, independently,
deals random ones (`deal`). The two are shown side by side, so each checks the other.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import comb

import numpy as np

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.cards import MAX_DECK_SIZE
from deckflux.core.errors import InputError

Counts = tuple[int, ...]
# The chance of each start: the cards of each group that are in hand, and those that are left to draw.
Starts = dict[tuple[Counts, Counts], Fraction]

_GAMES_AT_ONCE = 100_000


@dataclass(frozen=True)
class DrawProblem:
    """A deck, and what is needed from it. Card n is in group `groups[n]`; the last group is the unwanted cards."""

    groups: Counts
    marked: tuple[bool, ...]  # the cards that an opening hand is judged by: those worth keeping, lands, or Basics
    needs: Counts  # copies needed from each wanted group
    hand: int  # the size of the opening hand
    land_drops: bool = False  # the last wanted group is the lands, of which one is needed for each turn
    label: str = ""  # the wanted cards in words; "" where only land drops are wanted

    def count(self, marked: bool | None = None) -> Counts:
        """Cards in each group: all of them, or only those that are marked or are not."""
        chosen = [group for group, mark in zip(self.groups, self.marked, strict=True) if marked in (None, mark)]
        return tuple(chosen.count(group) for group in range(len(self.needs) + 1))


def holding_chance(starts: Starts, needs: Counts, draws: int) -> Fraction:
    """The chance that the starting hand, and `draws` more cards, meet every need."""
    total = Fraction(0)
    for (hand, pile), chance in starts.items():
        total += chance * _chance_of_at_least((*_minus(needs, hand[:-1]), 0), pile, min(draws, sum(pile)))
    return total


def binomial(tries: int, chance: float) -> list[float]:
    """The chance of 0, 1, ... `tries` successes."""
    return [comb(tries, hits) * chance**hits * (1 - chance) ** (tries - hits) for hits in range(tries + 1)]


def _first_hands(problem: DrawProblem) -> Iterator[tuple[Counts, Counts, Fraction]]:
    """Each hand that can be dealt, as the marked and the other cards of each group, with its chance."""
    groups = len(problem.needs) + 1
    for dealt, chance in _samples(problem.count(marked=True) + problem.count(marked=False), problem.hand):
        yield dealt[:groups], dealt[groups:], chance


def _samples(pile: Counts, size: int) -> Iterator[tuple[Counts, Fraction]]:
    """Each way that `size` cards from the pile can fall into its groups, with its chance."""
    return ((taken, Fraction(ways, comb(sum(pile), size))) for taken, ways in _splits(pile, size))


def _plus(left: Sequence[int], right: Sequence[int]) -> Counts:
    return tuple(a + b for a, b in zip(left, right, strict=True))


def _minus(left: Sequence[int], right: Sequence[int]) -> Counts:
    return tuple(a - b for a, b in zip(left, right, strict=True))


def _splits(pile: Counts, size: int) -> Iterator[tuple[Counts, int]]:
    if len(pile) == 1:
        if size <= pile[0]:
            yield (size,), comb(pile[0], size)
        return
    for taken in range(min(pile[0], size) + 1):
        for rest, ways in _splits(pile[1:], size - taken):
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


@dataclass(frozen=True)
class Replacement:
    """Hearthstone's mulligan: unmarked cards are replaced from those not dealt, and only then shuffled back in."""

    mulligan: bool = False  # replace every card that is not wanted ...
    keep_cost: int | None = None  # ... or, as matches do, every card dearer than this; with both, those that are both

    @property
    def policy(self) -> str:
        if self.keep_cost is None:
            return "full, replacing every card that is not wanted" if self.mulligan else "keep the opening hand"
        return f"replace cards that cost more than {self.keep_cost}" + (", unless wanted" if self.mulligan else "")

    def keeps(self, wanted: bool, cost: int) -> bool:
        if self.keep_cost is None:
            return wanted or not self.mulligan
        return cost <= self.keep_cost or (wanted and self.mulligan)

    def starts(self, problem: DrawProblem) -> Starts:
        sizes = problem.count()
        starts: Starts = defaultdict(Fraction)
        for kept, rejected, chance in _first_hands(problem):
            for replacements, further in _samples(_minus(_minus(sizes, kept), rejected), sum(rejected)):
                hand = _plus(kept, replacements)
                starts[hand, _minus(sizes, hand)] += chance * further
        return starts

    def deal(self, problem: DrawProblem, games: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        kept, rejected = _deal(problem, games, rng)
        hands = kept + _take(problem.count() - kept - rejected, rejected.sum(axis=1), rng)
        return hands, problem.count() - hands


@dataclass(frozen=True)
class London:
    """Magic's mulligan: deal anew until a hand is kept, then put one card for each mulligan out of reach."""

    seeks_wanted: bool = False  # keep only a hand that holds the wanted cards, land drops aside ...
    keep_lands: tuple[int, int] | None = None  # ... and has from so many to so many marked cards
    down_to: int = 5  # a hand of this size is always kept

    @property
    def policy(self) -> str:
        wanted = ["the wanted cards"] if self.seeks_wanted else []
        wanted += [f"{self.keep_lands[0]} to {self.keep_lands[1]} lands"] if self.keep_lands else []
        rule = f"London, until the cards dealt hold {' and '.join(wanted)}, down to a hand of {self.down_to}"
        return f"{rule}; cards that are not needed go to the bottom first" if wanted else "keep the opening hand"

    def starts(self, problem: DrawProblem) -> Starts:
        lands, others, chances = zip(*_first_hands(problem), strict=True)
        dealt = np.add(lands, others)
        piles, keeps = (problem.count() - dealt).tolist(), self._keeps(problem, dealt, np.sum(lands, axis=1)).tolist()
        goes_back = sum(chance for chance, keep in zip(chances, keeps, strict=True) if not keep)
        most = max(problem.hand - self.down_to, 0)
        starts: Starts = defaultdict(Fraction)
        for mulligans in range(most + 1):
            hands = _after_bottoming(dealt, problem.needs, problem.hand - mulligans).tolist()
            for hand, pile, chance, keep in zip(hands, piles, chances, keeps, strict=True):
                if keep or mulligans == most:
                    starts[tuple(hand), tuple(pile)] += goes_back**mulligans * chance
        return starts

    def deal(self, problem: DrawProblem, games: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        hands, piles = [], []
        for size in range(problem.hand, min(self.down_to, problem.hand) - 1, -1):
            lands, others = _deal(problem, games, rng)
            keeps = self._keeps(problem, lands + others, lands.sum(axis=1)) | (size <= self.down_to)
            kept = (lands + others)[keeps]
            hands.append(_after_bottoming(kept, problem.needs, size))
            piles.append(problem.count() - kept)
            games -= len(kept)
        return np.concatenate(hands), np.concatenate(piles)

    def _keeps(self, problem: DrawProblem, dealt: Ints, lands: Ints) -> Bools:
        least, most = self.keep_lands or (0, problem.hand)
        sought = len(problem.needs) - problem.land_drops if self.seeks_wanted else 0
        has_wanted = (dealt[:, :sought] >= problem.needs[:sought]).all(axis=1)
        return np.asarray((least <= lands) & (lands <= most) & has_wanted)


@dataclass(frozen=True)
class GuaranteedBasic:
    """Pocket's rule: a hand without a marked card swaps a random card for a random marked one, if there is any."""

    policy = "none, as the game has none"

    def starts(self, problem: DrawProblem) -> Starts:
        sizes, in_deck = problem.count(), problem.count(marked=True)
        starts: Starts = defaultdict(Fraction)
        for basics, others, chance in _first_hands(problem):
            swaps = int(any(in_deck) and any(others) and not any(basics))
            for staying, chance_to_stay in _samples(others, sum(others) - swaps):
                for joining, chance_to_join in _samples(in_deck, swaps):
                    hand = _plus(_plus(basics, joining), staying)
                    starts[hand, _minus(sizes, hand)] += chance * chance_to_stay * chance_to_join
        return starts

    def deal(self, problem: DrawProblem, games: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        basics, others = _deal(problem, games, rng)
        swaps = np.where(any(problem.marked) & others.any(axis=1) & ~basics.any(axis=1), 1, 0)
        hands = basics + others - _take(others, swaps, rng) + _take(problem.count(marked=True) - basics, swaps, rng)
        return hands, problem.count() - hands


# `deal` gives two arrays `[game, group]`: the hand, and the pile that is left to draw from.
Opening = Replacement | London | GuaranteedBasic


def _take(piles: Ints, sizes: Ints, rng: np.random.Generator) -> Ints:
    """`[game, group]`: `sizes[game]` random cards from `piles[game, group]`."""
    taken, left, rest = np.zeros_like(piles), np.array(sizes), piles.sum(axis=1)
    for group in np.flatnonzero(piles.any(axis=0)):
        rest = rest - piles[:, group]
        taken[:, group] = rng.hypergeometric(piles[:, group], rest, left) if rest.any() else left
        left -= taken[:, group]
    return taken


def _deal(problem: DrawProblem, games: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The marked and the other cards of each group in each game's first hand."""
    deck = np.tile(problem.count(marked=True) + problem.count(marked=False), (games, 1))
    marked, others = np.hsplit(_take(deck, np.full(games, problem.hand), rng), 2)
    return marked, others


def _after_bottoming(dealt: Ints, needs: Counts, size: int) -> Ints:
    """The needed cards among the `size` that stay. If they are too many, the earlier groups' stay."""
    needed = np.minimum(dealt, (*needs, 0))
    return np.asarray(np.diff(np.minimum(needed.cumsum(axis=1), size), axis=1, prepend=0))


@dataclass(frozen=True)
class Dealing:
    """The opening hand, the mulligan and the draws."""

    preset: str
    second: bool
    hand: int
    opening: Opening
    skips_first_draw: bool
    extra_draws: int
    chance_draws: int
    chance: float

    @property
    def policy(self) -> str:
        return self.opening.policy if self.hand else "none, as there is no opening hand"

    @property
    def seat(self) -> str:
        if self.preset == "magic":
            return "on the draw" if self.second else "on the play"
        return "going second" if self.second else "going first"

    def describe(self, problem: DrawProblem) -> list[str]:
        """The rules, in sentences."""
        first = " but the first" if self.skips_first_draw else ", turn 1 included"
        lines = [f"A deck of {len(problem.groups)}, an opening hand of {self.hand}, and a draw on every turn{first}."]
        if not isinstance(self.opening, GuaranteedBasic):
            lines.insert(0, f"Mulligan: {self.policy}.")
        elif any(problem.marked):
            lines.append(f"A hand without a Basic Pokémon swaps a card for one of the deck's {sum(problem.marked)}.")
        if self.hand == 0:
            lines.append("These are the odds of the draws alone; the chance of holding the card is higher.")
        if self.extra_draws:
            lines.append(f"Extra draws: {self.extra_draws}.")
        elif self.preset in ("magic", "pocket"):
            lines.append("No card is played, so none draws or searches; count those with --extra-draws.")
        if self.chance_draws:
            lines.append(f"Chance draws: {self.chance_draws}, each drawing a card {100 * self.chance:g}% of the time.")
        return lines

    def check(self, deck_size: int) -> None:
        if not 2 <= deck_size <= MAX_DECK_SIZE:
            raise InputError(f"a deck must hold 2 to {MAX_DECK_SIZE} cards, not {deck_size}")
        replaces = isinstance(self.opening, Replacement) and self.opening != Replacement()
        if self.hand * (2 if replaces else 1) > deck_size:
            action = "deal and replace" if replaces else "deal"
            raise InputError(f"a deck of {deck_size} cards cannot {action} a hand of {self.hand}")

    def odds(self, problem: DrawProblem, turns: Sequence[int], trials: int, rng: np.random.Generator) -> Floats:
        """`[turn, 2]`: the exact chance of holding what is needed, and the simulated one."""
        asked = [(problem, turns)]
        if problem.land_drops:  # at one draw a turn, n lands by turn n imply a land for each earlier turn
            asked = [(replace(problem, needs=(*problem.needs[:-1], turn)), [turn]) for turn in turns]
        return np.vstack([np.column_stack([self.exact(*each), self.monte_carlo(*each, trials, rng)]) for each in asked])

    def exact(self, problem: DrawProblem, turns: Sequence[int]) -> list[float]:
        """The chance of holding what is needed by each turn: `Σ_k Binomial(k) · holding_chance(draws + k)`."""
        starts, chances = self.opening.starts(problem), list(enumerate(binomial(self.chance_draws, self.chance)))
        return [
            sum(chance * holding_chance(starts, problem.needs, self._draws(turn) + more) for more, chance in chances)
            for turn in turns
        ]

    def monte_carlo(self, problem: DrawProblem, turns: Sequence[int], trials: int, rng: np.random.Generator) -> Floats:
        """The fraction of `trials` dealt games that hold what is needed by each of these rising turns."""
        hits = np.zeros(len(turns))
        for done in range(0, trials, _GAMES_AT_ONCE):
            hands, piles = self.opening.deal(problem, min(_GAMES_AT_ONCE, trials - done), rng)
            lucky = rng.binomial(self.chance_draws, self.chance, len(hands))
            for at, draws in enumerate(np.diff([*map(self._draws, turns)], prepend=0)):
                drawn = _take(piles, np.minimum(draws + lucky * (at == 0), piles.sum(axis=1)), rng)
                hands, piles = hands + drawn, piles - drawn
                hits[at] += (hands[:, :-1] >= problem.needs).all(axis=1).sum()
        return hits / trials

    def _draws(self, turn: int) -> int:
        return max(turn - self.skips_first_draw, 0) + self.extra_draws

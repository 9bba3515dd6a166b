"""The game as it stands: an engine, each archetype's lists, and the fixed terms that tie their scores to win rates."""

import functools
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from deckflux.core.arrays import Floats, Ints, bordered, padded
from deckflux.core.cards import STAT_POINT, Card, CardChange, DeckList, Style
from deckflux.sim.compiled import compiled
from deckflux.sim.match.engine import PACES, SPEEDS, Engine, Lineup, PlayRound
from deckflux.sim.match.threads import match_threads
from deckflux.sim.match.win_chances import WinChances, mix_cumulants

# Which way a card change can move a deck.
Direction = Literal["worse", "better", "either"]

# The least and the most that one mana is worth, in stat points on a list's mean card. The score ranks changes of cost
# poorly, and near the most mana that a turn has it jumps, so it may stray only this far from real nerfs' 1.2.
_MANA_WORTH = 0.7, 1.7
# Real nerfs have cost this many times what the score loses.
_CALIBRATION = 1.8
# Win rates are calibrated to within this, so a smaller change is none.
_SOLVED_TO = 1e-6
# Below this many matches, starting threads costs more than it saves.
_THREADED_FROM = 10_000


class Builds:
    """The lists of one archetype in one game, and all that follows from their cards alone.

    `builds_of` gives the same object for equal lists, so this is worked out once for every run and draw.
    """

    def __init__(self, decks: tuple[DeckList, ...], engine: Engine) -> None:
        self.decks, self.engine = decks, engine
        weights = np.array([deck.weight for deck in decks], float)
        self.weights: Floats = weights / weights.sum()  # [list]: its fraction of the archetype's play
        self.moments: Floats = np.array([_moments(deck, engine) for deck in decks])  # [list, moment, seat, pace]

    @functools.cached_property
    def cards(self) -> dict[str, Card]:
        return {card.name: card for deck in self.decks for card in deck.cards if card.name}

    @functools.cached_property
    def versions(self) -> dict[str, list[tuple[DeckList, Card]]]:
        """By a card's name, each list that holds it, with each distinct form that it has there."""
        versions = defaultdict(list)
        for deck in self.decks:
            for card in dict.fromkeys(deck.cards):
                versions[card.name].append((deck, card))
        return dict(versions)

    @functools.cached_property
    def copies(self) -> dict[str, float]:
        """By a card's name, its mean copies in a list. The nameless cards count as one."""
        copies: dict[str, float] = defaultdict(float)
        for deck, weight in zip(self.decks, self.weights.tolist(), strict=True):
            for card in deck.cards:
                copies[card.name] += weight
        return dict(copies)

    @functools.cached_property
    def mean_list(self) -> frozenset[tuple[str, float]]:
        """`copies`, as a key for caches."""
        return frozenset(self.copies.items())


@functools.lru_cache(maxsize=4096)
def builds_of(decks: tuple[DeckList, ...], engine: Engine) -> Builds:
    return Builds(decks, engine)


@functools.lru_cache(maxsize=8192)
def _moments(deck: DeckList, engine: Engine) -> Floats:
    return engine.score_moments(deck)


def mean_score(deck: DeckList, engine: Engine) -> Floats:
    """`[pace]`, over both seats."""
    return np.asarray(_moments(deck, engine)[0].mean(axis=0))


class ScoreChange(NamedTuple):
    """What a change of cards does to the mean scores of an archetype's lists."""

    builds: Builds  # after the change
    sampled: Floats  # [list, pace]: as the engine's sampled games show it
    calibrated: Floats  # [list, pace]: as it is taken to be, in view of real patches
    mean_calibrated: Floats  # [pace]
    parts: dict[str, float]  # by card, its part of all the copies that change


@functools.lru_cache(maxsize=4096)
def score_change(builds: Builds, change: CardChange, direction: Direction) -> ScoreChange:
    by_list = (_list_score_change(change, deck, direction, builds.engine) for deck in builds.decks)
    decks, sampled, calibrated = zip(*by_list, strict=True)
    copies = {name: builds.copies[name] for name in sorted(change.names) if builds.copies.get(name)}
    parts = {name: count / sum(copies.values()) for name, count in copies.items()}
    changed = builds_of(decks, builds.engine)
    return ScoreChange(changed, np.array(sampled), np.array(calibrated), builds.weights @ np.array(calibrated), parts)


@functools.lru_cache(maxsize=8192)
def _list_score_change(
    change: CardChange, deck: DeckList, direction: Direction, engine: Engine
) -> tuple[DeckList, Floats, Floats]:
    """The changed list, and the sampled and the calibrated change in its mean score.

    The fixed order of play is not the best one, so a weaker card can happen to score better. Real players would have
    found that line before the patch, so a nerf never helps and a buff never hurts.
    """
    if not change.reaches(deck):
        return deck, np.zeros(PACES), np.zeros(PACES)
    changed, before = change(deck), mean_score(deck, engine)
    sampled = mean_score(changed, engine) - before
    held = [card for card in deck.cards if card.name in change.names]
    by_cost, bounded_cost = np.zeros((2, PACES))
    if mana := 0 if change.cost is None else sum(card.current_cost - change.cost for card in held):
        by_cost = mean_score(CardChange(change.names, cost=change.cost)(deck), engine) - before
        least, most = (worth * _stat_point(deck, engine) for worth in _MANA_WORTH)
        way = np.sign(mana)
        bounded_cost = way * np.clip(way * by_cost, least * min(abs(mana), len(held)), most * abs(mana))
    bounded = sampled - by_cost + bounded_cost
    bounded = np.clip(bounded, 0 if direction == "better" else -np.inf, 0 if direction == "worse" else np.inf)
    return changed, sampled, _CALIBRATION * bounded + engine.text_score * change.text_change * len(held)


@functools.lru_cache(maxsize=1024)
def _stat_point(deck: DeckList, engine: Engine) -> Floats:
    """`[pace]`: the score of one stat point on one copy of the list's mean card, as it was before any patch."""
    unpatched = tuple(replace(card, new_cost=None, power_change=0.0, text_change=0.0) for card in deck.cards)
    stronger = tuple(replace(card, power_change=STAT_POINT) for card in unpatched)
    gain = mean_score(replace(deck, cards=stronger), engine) - mean_score(replace(deck, cards=unpatched), engine)
    return np.asarray(np.maximum(gain, 0) / len(deck.cards))


@dataclass(frozen=True, eq=False)
class ScoredList:
    """A list, and what is added to its score at each pace."""

    deck: DeckList
    offset: Floats


class Archetype:
    """An archetype's lists, their `offsets[list, pace]`, and the cumulants `[order, seat, pace]` of its score."""

    def __init__(self, builds: Builds, offsets: Floats, style: Style) -> None:
        self.builds, self.offsets, self.style, self.speed = builds, offsets, style, SPEEDS[style]
        self.cumulants = np.empty(builds.moments.shape[1:])
        mix_cumulants(builds.moments, offsets, builds.weights, self.cumulants)

    @classmethod
    def fresh(cls, name: str, lists: Sequence[DeckList], engine: Engine) -> Self:
        """Each list's score is centred on 0, so that no list of an archetype starts out better than another."""
        style = engine.style_of(name, lists)
        decks = tuple(lists) or (engine.template_list(style),)
        return cls(builds_of(decks, engine), -np.array([mean_score(deck, engine) for deck in decks]), style)

    @property
    def lists(self) -> tuple[ScoredList, ...]:
        return tuple(map(ScoredList, self.builds.decks, self.offsets))

    @property
    def decks(self) -> list[DeckList]:
        return list(self.builds.decks)

    @property
    def cards(self) -> dict[str, Card]:
        return self.builds.cards


class Game:
    """Win rates for every pair of archetypes.

    As it is made, a bias for each pair is solved so that the win rates are those observed. From then on they change
    only through cards, rules and stated shifts of `strength`, all in logits.
    """

    def __init__(
        self, engine: Engine, archetypes: Sequence[Archetype], win_rates: Floats, shares: Floats, skill_variance: float
    ) -> None:
        self.engine = engine
        self._line_up(archetypes)
        self.skill_variance = skill_variance
        self.strength: Floats = np.zeros(len(archetypes))
        self.pair_shifts: Floats | None = None  # [deck, opponent]: the logits that `shift_pairs` has added
        self._unpatched = tuple(archetypes)
        chances = self.chances
        self._base_bias, self.first_player = chances.calibrate(win_rates, shares, engine.rules.first_player_win_rate)
        self._win_rates: tuple[Floats, Floats] | None = chances.win_rates(self._base_bias, self.first_player)

    def copy(self) -> Self:
        self._win_rates_and_slopes()  # before copying, so that the copies share the result
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin.archetypes, twin.builds, twin._cumulants = list(self.archetypes), list(self.builds), self._cumulants.copy()
        return twin

    @property
    def bias(self) -> Floats:
        """`[deck, opponent]`: the logits that a pair's cards do not explain."""
        bias = self._base_bias
        if self.pair_shifts is not None:
            bias = bias + bordered(self.pair_shifts, len(bias))
        return bias + self.strength[:, None] - self.strength[None, :] if np.count_nonzero(self.strength) else bias

    @property
    def chances(self) -> WinChances:
        return WinChances(self._cumulants, self._speeds, self.skill_variance, self.engine.rules.best_of)

    @property
    def win_rates(self) -> Floats:
        """`[deck, opponent]`: the mean over hands, seats and skill."""
        return self._win_rates_and_slopes()[0]

    def decks_with(self, cards: Collection[str]) -> list[int]:
        by_card = _decks_by_card(*self.builds)
        return sorted({deck for card in cards for deck in by_card.get(card, ())})

    def points_per_score(self, shares: Floats) -> Floats:
        """`[deck, pace]`: the points of win rate over `shares` that a deck gains for each logit of score."""
        points = np.zeros((len(shares), PACES))
        _sum_by_pace(self._win_rates_and_slopes()[1], 100 * shares, self._speeds, points)
        return points

    def set_lists(self, index: int, lists: Sequence[ScoredList]) -> None:
        builds, offsets = builds_of(tuple(each.deck for each in lists), self.engine), [each.offset for each in lists]
        self._replace(index, Archetype(builds, np.array(offsets, float), self.archetypes[index].style))

    def set_engine(self, engine: Engine) -> None:
        self.engine = engine
        for index, archetype in enumerate(self.archetypes):
            self.set_lists(index, archetype.lists)

    def swap_lists(self, index: int, decks: Sequence[DeckList], extra: float = 0.0) -> None:
        """Give an archetype other lists, which score what its present ones do and `extra` more."""
        level = self.archetypes[index].cumulants[0].mean(axis=0) + extra
        self.set_lists(index, [ScoredList(deck, level - mean_score(deck, self.engine)) for deck in decks])

    def apply_score_change(self, index: int, change: ScoreChange, size: float, extra: float = 0.0) -> None:
        """Change one archetype's lists, with the effect on their mean scores scaled by `size`, and `extra` added."""
        old = self.archetypes[index]
        offsets = old.offsets + size * change.calibrated - change.sampled
        self._replace(index, Archetype(change.builds, offsets + extra if extra else offsets, old.style))

    def shift_field_win_rates(self, indices: Ints, changes: Floats, shares: Floats) -> Floats:
        """Solve for the strengths at which these decks' win rates over `shares` change as stated; return the misses."""
        target, chances = self.win_rates[indices] @ shares + changes, self.chances
        for _ in range(30):
            win_rates, slopes = chances.win_rates(self.bias, self.first_player)
            weighted = slopes * shares
            jacobian = (np.diag(weighted.sum(axis=1)) - weighted)[np.ix_(indices, indices)]
            step = np.linalg.lstsq(jacobian, target - win_rates[indices] @ shares, rcond=1e-8)[0]
            if np.abs(step).max() < 1e-9:
                break
            self.strength = self.strength.copy()
            self.strength[indices] = np.clip(self.strength[indices] + np.clip(step, -1, 1), -12, 12)
        self._win_rates = None
        return np.asarray(target - self.win_rates[indices] @ shares)

    def shift_pairs(self, changes: Floats) -> None:
        """Add the antisymmetric `changes[deck, opponent]` to the win rates, as far as 0% and 100% allow."""
        moved = np.abs(changes) > _SOLVED_TO
        if moved.any():
            shifts = np.where(
                moved, self.chances.solve_bias(self.win_rates + changes, self.first_player) - self.bias, 0
            )
            self.pair_shifts = shifts if self.pair_shifts is None else shifts + bordered(self.pair_shifts, len(shifts))
            self._win_rates = None

    def add(self, archetypes: Sequence[Archetype], win_rates: Floats) -> None:
        """Add archetypes. Their rows of the enlarged matrix `win_rates` are met; the other rows stay as they are."""
        old = len(self.archetypes)
        self._line_up([*self.archetypes, *archetypes])
        self._unpatched += tuple(archetypes)
        self.strength = padded(self.strength, len(self.archetypes))
        self._win_rates = None
        bias = self.chances.solve_bias(win_rates, self.first_player) - self.strength[:, None] + self.strength[None, :]
        bias[:old, :old] = self._base_bias
        self._base_bias = bias

    def observe(self, indices: Ints, win_rates: Floats) -> None:
        """Take newly observed win rates among these decks. Patches made so far still apply on top."""
        cumulants = np.array([self._unpatched[index].cumulants for index in indices])
        chances = WinChances(cumulants, self._speeds[indices], self.skill_variance, self.engine.rules.best_of)
        self._base_bias = self._base_bias.copy()
        self._base_bias[np.ix_(indices, indices)] = chances.solve_bias(win_rates, self.first_player)
        self._win_rates = None

    def round(self) -> PlayRound:
        cumulative = [each.builds.weights.cumsum() for each in self.archetypes]
        lineup = Lineup(
            first_list=np.cumsum([0] + [len(weights) for weights in cumulative[:-1]]),
            list_chance=np.concatenate([weights / weights[-1] for weights in cumulative]),
            speed=self._speeds,
            offset=np.concatenate([archetype.offsets for archetype in self.archetypes]),
            bias=np.ascontiguousarray(self.bias),
            first_player=self.first_player,
        )
        return self.engine.round_of([deck for each in self.archetypes for deck in each.builds.decks], lineup)

    def _win_rates_and_slopes(self) -> tuple[Floats, Floats]:
        if self._win_rates is None:
            self._win_rates = self.chances.win_rates(self.bias, self.first_player)
        return self._win_rates

    def _line_up(self, archetypes: Sequence[Archetype]) -> None:
        self.archetypes, self.builds = list(archetypes), [each.builds for each in archetypes]
        self._speeds = np.array([each.speed for each in archetypes])
        self._cumulants = np.array([each.cumulants for each in archetypes])

    def _replace(self, index: int, archetype: Archetype) -> None:
        self.archetypes[index], self.builds[index] = archetype, archetype.builds
        self._cumulants[index], self._win_rates = archetype.cumulants, None


@functools.lru_cache(maxsize=256)
def _decks_by_card(*builds: Builds) -> dict[str, list[int]]:
    decks = defaultdict(list)
    for deck, each in enumerate(builds):
        for name in each.cards:
            decks[name].append(deck)
    return dict(decks)


@compiled
def _sum_by_pace(slopes: Floats, weights: Floats, speeds: Ints, sums: Floats) -> None:
    for deck in range(len(speeds)):
        for opponent in range(len(speeds)):
            sums[deck, speeds[deck] + speeds[opponent]] += slopes[deck, opponent] * weights[opponent]


@dataclass(frozen=True, eq=False)
class MatchResults:
    wins: Ints  # [player]
    losses: Ints  # [player]
    pair_wins: Ints  # [winner's archetype, loser's archetype]
    first_player_wins: int


def play_matches(game: Game, deck: Ints, skill: Floats, rounds: int, rng: np.random.Generator) -> MatchResults:
    """Each player plays `rounds` matches. With an odd number of players, one sits the period out.

    The players are seated once, at random, in two halves; each round turns one half against the other.
    """
    seating = rng.permutation(len(deck))[: len(deck) // 2 * 2]
    shifts = rng.integers(len(deck) // 2, size=rounds)
    keys = rng.integers(2**64, size=rounds, dtype=np.uint64)
    play_round, seated_deck, seated_skill = game.round(), deck[seating], skill[seating]
    size = len(game.archetypes)

    def play(numbers: range) -> tuple[Ints, Ints, int]:
        wins, pair_wins = np.zeros(len(seating), np.int16), np.zeros((size, size), np.int64)
        firsts = [play_round(seated_deck, seated_skill, shifts[n], keys[n], wins, pair_wins) for n in numbers]
        return wins, pair_wins, sum(firsts)

    threads = min(match_threads(), rounds) if rounds * len(seating) // 2 >= _THREADED_FROM else 1
    if threads == 1:
        tallies = [play(range(rounds))]
    else:
        with ThreadPoolExecutor(threads) as pool:
            tallies = list(pool.map(play, (range(first, rounds, threads) for first in range(threads))))
    seated_wins, pair_wins, first_player_wins = (np.sum(part, axis=0) for part in zip(*tallies, strict=True))
    wins, losses = np.zeros((2, len(deck)), np.int16)
    wins[seating], losses[seating] = seated_wins, rounds - seated_wins
    return MatchResults(wins, losses, pair_wins, int(first_player_wins))

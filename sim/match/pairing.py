"""Pair the players and play one period's matches with real draws."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from deckflux.core.arrays import Floats, Ints
from deckflux.sim.match.game import Game
from deckflux.sim.match.threads import match_threads

# Below this many matches, starting threads costs more than it saves.
_THREADED_FROM = 10_000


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

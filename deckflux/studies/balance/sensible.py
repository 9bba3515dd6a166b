"""Rule out changes that would help a goal's number but that no designer would ship."""

from collections.abc import Sequence

import numpy as np

from deckflux.sim.expectation import Expectation
from deckflux.studies.balance.breaches import breaches_of
from deckflux.studies.balance.goals import Judge
from deckflux.studies.balance.levers import Move

# A deck this far from an even win rate is plainly weak or strong.
_PLAIN = 0.02


def sensible_moves(moves: Sequence[Move], judge: Judge, unpatched: Expectation) -> list[Move]:
    """Without nerfs to weak decks and buffs to strong ones, unless the goal itself is about such a deck.

    Driving a weak deck away does lower the best decks' win rates, since they lose their easy games.
    """
    shares, edges = unpatched.shares[-1], np.nan_to_num(unpatched.win_rates[-1] - 0.5)
    blames = [breach.blame for breach in breaches_of(judge, judge.outcome_of(unpatched))]
    if judge.goal.max_share or judge.goal.min_effective_decks:
        blames.append((shares >= shares.max() / 2).astype(float))  # next in line once the top deck is nerfed
    blamed = np.reshape(blames, (-1, len(shares)))

    def is_sensible(move: Move) -> bool:
        decks, direction = len(move.exposure), np.sign(move.steps)
        holders = move.exposure if move.lever == "strength" else move.owns
        asked_for = (direction * blamed[:, :decks] * move.exposure < 0).any()
        return bool(asked_for or direction * (holders @ edges[:decks]) <= _PLAIN)

    return [move for move in moves if is_sensible(move)]

"""Win probability given the cards: a logistic regression with shrunken card and player effects.

logit P(win) = recorder's edge + player + class − opponent's class + controls + Σ own cards − Σ opponent's cards
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.studies.arena.logs import GameLogs

Terms = Literal["classes", "controls", "cards"]  # each includes those before it

# Prior standard deviations, in logits. The cards' is only where its estimate starts.
_PLAYER_SPREAD, _CLASS_SPREAD, _CONTROL_SPREAD, _CARD_SPREAD = 0.3, 0.3, 3.0, 0.1
_SPREAD_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class WinFit:
    classes: Floats
    cards: Floats  # logits for each copy, against an average card
    card_errors: Floats
    logits: Floats  # of every game, also those not fitted on; an unseen player is an average one


class WinModel:
    """The regression for one set of logs, to be fitted on any part of them."""

    def __init__(self, logs: GameLogs, terms: Terms) -> None:
        games, classes = len(logs.won), len(logs.classes)
        blocks = [
            (_one_hot(logs.own_class, classes) - _one_hot(logs.opponent_class, classes), _CLASS_SPREAD),
            (sparse.csr_array(np.ones((games, 1))), _CONTROL_SPREAD),
        ]
        if logs.named_players:
            blocks.append((_one_hot(logs.player, int(logs.player.max()) + 1), _PLAYER_SPREAD))
        if terms != "classes":
            blocks.append((sparse.csr_array(logs.controls - logs.controls.mean(axis=0)), _CONTROL_SPREAD))
        first_card = sum(block.shape[1] for block, _ in blocks)
        if terms == "cards":
            blocks.append((logs.own_cards - logs.opponent_cards, _CARD_SPREAD))
        self._design = sparse.csr_array(sparse.hstack([block for block, _ in blocks], format="csr"))
        self._precision = np.concatenate([np.full(block.shape[1], spread**-2) for block, spread in blocks])
        self._classes, self._cards, self._won = slice(classes), slice(first_card, None), logs.won

    def fit(self, games: Bools | None = None) -> WinFit:
        """How hard to shrink the cards is estimated from these games alone, by MacKay's evidence updates."""
        design, won = (self._design, self._won) if games is None else (self._design[games], self._won[games])
        information = np.bincount(design.indices, design.data**2, design.shape[1]) * won.var()
        precision, cards = self._precision.copy(), self._cards
        effects = _maximise(design, won, precision, information, np.zeros(len(precision)))
        spread = _CARD_SPREAD
        for _ in range(_SPREAD_ROUNDS if information[cards].any() else 0):
            determined = information[cards] / (information[cards] + precision[cards])
            before, spread = spread, max(float(np.sqrt((effects[cards] ** 2).sum() / determined.sum())), 1e-3)
            precision[cards] = spread**-2
            effects = _maximise(design, won, precision, information, effects)
            if abs(spread / before - 1) < 0.05:
                break
        errors = (information[cards] + precision[cards]) ** -0.5
        return WinFit(effects[self._classes], effects[cards], errors, self._design @ effects)


def log_loss(logits: Floats, won: Bools) -> Floats:
    """Of each game, in nats."""
    return np.asarray(-log_expit(np.where(won, logits, -logits)))


def _maximise(design: sparse.csr_array, won: Bools, precision: Floats, information: Floats, start: Floats) -> Floats:
    # In units of its own standard error every effect is equally easy to find.
    unit = (information + precision) ** -0.5

    def loss(scaled: Floats) -> tuple[float, Floats]:
        effects = scaled * unit
        logits = design @ effects
        gradient = design.T @ (expit(logits) - won) + precision * effects
        return float(log_loss(logits, won).sum() + precision @ effects**2 / 2), gradient * unit

    found = minimize(loss, start / unit, jac=True, method="L-BFGS-B", options={"gtol": 0.02, "ftol": 0})
    return np.asarray(found.x * unit)


def _one_hot(numbers: Ints, size: int) -> sparse.csr_array:
    return sparse.csr_array(sparse.eye_array(size, format="csr"))[numbers]

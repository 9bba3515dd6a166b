"""The card model: a hierarchical logistic regression of winning on the cards, checked on held-out players.

    logit P(win) = intercept + player + class − opponent's class + controls + Σ own cards − Σ opponent's cards

Every effect has a normal prior about 0, and the fit is the posterior mode. The cards' prior variance is estimated by
MacKay's evidence updates (Bayesian Interpolation, 1992), with a diagonal approximation of the Hessian.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.studies.arena.logs import GameLogs

Terms = Literal["classes", "controls", "cards"]  # each includes those before it

# Prior standard deviations, in logits. The cards' is only where its estimate starts.
_PLAYER_SD, _CLASS_SD, _CONTROL_SD, _CARD_SD = 0.3, 0.3, 3.0, 0.1
_EVIDENCE_ROUNDS = 4
_FOLDS = 4
_LEAST_COPIES = 30  # of a card in each half, for it to count towards reliability
_MODELS: dict[Terms, str] = {"classes": "class only", "controls": "class and controls", "cards": "with cards"}
# Small logs are split in half several times, since one split is itself noisy.
_GAMES_TO_SPLIT, _MOST_SPLITS = 60_000, 10


@dataclass(frozen=True, eq=False)
class WinFit:
    """The effects at the posterior mode, in logits."""

    classes: Floats
    cards: Floats  # of one copy, against an average card
    card_errors: Floats  # posterior standard deviations
    logits: Floats  # of every game, also those not fitted on; an unseen player is an average one


class _Regression:
    """The regression for one set of logs, to be fitted on any part of them."""

    def __init__(self, logs: GameLogs, terms: Terms) -> None:
        games, classes = len(logs.won), len(logs.classes)
        blocks = [
            (_one_hot(logs.own_class, classes) - _one_hot(logs.opponent_class, classes), _CLASS_SD),
            (sparse.csr_array(np.ones((games, 1))), _CONTROL_SD),
        ]
        if logs.named_players:
            blocks.append((_one_hot(logs.player, int(logs.player.max()) + 1), _PLAYER_SD))
        if terms != "classes":
            blocks.append((sparse.csr_array(logs.controls - logs.controls.mean(axis=0)), _CONTROL_SD))
        first_card = sum(block.shape[1] for block, _ in blocks)
        if terms == "cards":
            blocks.append((logs.own_cards - logs.opponent_cards, _CARD_SD))
        self._design = sparse.csr_array(sparse.hstack([block for block, _ in blocks], format="csr"))
        self._precision = np.concatenate([np.full(block.shape[1], sd**-2) for block, sd in blocks])
        self._classes, self._cards, self._won = slice(classes), slice(first_card, None), logs.won

    def fit(self, games: Bools | None = None) -> WinFit:
        """Fit the games that the mask keeps, by default all. The cards' prior too is estimated from those alone."""
        design, won = (self._design, self._won) if games is None else (self._design[games], self._won[games])
        information = np.bincount(design.indices, design.data**2, design.shape[1]) * won.var()
        precision, cards = self._precision.copy(), self._cards
        effects = _posterior_mode(design, won, precision, information, np.zeros(len(precision)))
        sd = _CARD_SD
        for _ in range(_EVIDENCE_ROUNDS if information[cards].any() else 0):
            determined = information[cards] / (information[cards] + precision[cards])
            before, sd = sd, max(float(np.sqrt((effects[cards] ** 2).sum() / determined.sum())), 1e-3)
            precision[cards] = sd**-2
            effects = _posterior_mode(design, won, precision, information, effects)
            if abs(sd / before - 1) < 0.05:
                break
        errors = (information[cards] + precision[cards]) ** -0.5
        return WinFit(effects[self._classes], effects[cards], errors, self._design @ effects)


def _log_loss(logits: Floats, won: Bools) -> Floats:
    """Of each game, in nats."""
    return np.asarray(-log_expit(np.where(won, logits, -logits)))


def _posterior_mode(
    design: sparse.csr_array, won: Bools, precision: Floats, information: Floats, start: Floats
) -> Floats:
    # Scaling each effect by its standard error preconditions the search.
    unit = (information + precision) ** -0.5

    def loss(scaled: Floats) -> tuple[float, Floats]:
        effects = scaled * unit
        logits = design @ effects
        gradient = design.T @ (expit(logits) - won) + precision * effects
        return float(_log_loss(logits, won).sum() + precision @ effects**2 / 2), gradient * unit

    found = minimize(loss, start / unit, jac=True, method="L-BFGS-B", options={"gtol": 0.02, "ftol": 0})
    return np.asarray(found.x * unit)


def _one_hot(numbers: Ints, size: int) -> sparse.csr_array:
    return sparse.csr_array(sparse.eye_array(size, format="csr"))[numbers]


@dataclass(frozen=True, eq=False)
class CardModel:
    """The fit on every game, and the evidence for it."""

    fit: WinFit
    class_fit: WinFit  # without cards or controls
    scores: pd.DataFrame  # held-out log loss of each model, and its gain on the one before
    reliability: float  # correlation of card effects between two halves of the players
    calibration_slope: float  # held out, on the cards' part of the logit: 1 if their effects are the right size
    calibration_slope_error: float

    @cached_property
    def damping(self) -> float:
        """The ratio of a marginal effect to a conditional one: below 1, because games differ in so much else."""
        within, overall = (expit(fit.logits) * expit(-fit.logits) for fit in (self.fit, self.class_fit))
        return min(float(within.mean() / overall.mean()), 1.0)

    @property
    def win_rate_effects(self) -> Floats:
        """`[card]`: what one copy adds to the chance of winning an even game."""
        return self.fit.cards * self.damping / 4

    @property
    def win_rate_errors(self) -> Floats:
        return self.fit.card_errors * self.damping / 4

    @property
    def cards_help(self) -> bool:
        """Whether the interval of the cards' held-out gain lies above 0."""
        return bool(self.scores["low"].iloc[-1] > 0)


def fit_card_model(logs: GameLogs, rng: np.random.Generator) -> CardModel:
    """Fit every game, and cross-validate by player with classes alone, then controls too, then cards too."""
    models = {terms: _Regression(logs, terms) for terms in _MODELS}
    folds = _split_by_player(logs.player, _FOLDS, rng)
    logits: dict[Terms, Floats] = {terms: np.zeros(len(folds)) for terms in models}
    card_part, differences = np.zeros(len(folds)), logs.own_cards - logs.opponent_cards
    for fold in np.unique(folds):
        held_out = folds == fold
        fits = {terms: model.fit(~held_out) for terms, model in models.items()}
        for terms, fit in fits.items():
            logits[terms][held_out] = fit.logits[held_out]
        card_part[held_out] = (differences @ fits["cards"].cards)[held_out]
    splits = int(np.clip(_GAMES_TO_SPLIT // len(folds), 1, _MOST_SPLITS))
    return CardModel(
        models["cards"].fit(),
        models["classes"].fit(),
        _score_table(logits, logs),
        float(np.mean([_split_half(models["cards"], logs, rng) for _ in range(splits)])),
        *_calibration_slope(card_part, logits["cards"], logs),
    )


def _split_by_player(player: Ints, parts: int, rng: np.random.Generator) -> Ints:
    """Each game's part. A player's games stay together, and the busiest players are dealt evenly."""
    games = np.bincount(player)
    rounds = -(-len(games) // parts)
    dealt = rng.permuted(np.tile(np.arange(parts), (rounds, 1)), axis=1).ravel()
    part = np.empty(len(games), np.int64)
    part[np.argsort(-games, kind="stable")] = dealt[: len(games)]
    return part[player]


def _score_table(logits: dict[Terms, Floats], logs: GameLogs) -> pd.DataFrame:
    rows, previous = [], None
    for terms, label in _MODELS.items():
        losses = _log_loss(logits[terms], logs.won)
        gain, error = (np.nan, np.nan) if previous is None else _clustered_mean(previous - losses, logs.player)
        accuracy, margin = ((logits[terms] > 0) == logs.won).mean(), STANDARD_ERRORS * error
        rows.append((label, losses.mean(), accuracy, gain, gain - margin, gain + margin))
        previous = losses
    return pd.DataFrame(rows, columns=["model", "log_loss", "accuracy", "gain", "low", "high"])


def _clustered_mean(values: Floats, player: Ints) -> tuple[float, float]:
    """The mean, and its standard error clustered by player."""
    totals = np.bincount(player, values - values.mean())
    return float(values.mean()), float(np.sqrt(totals @ totals * len(totals) / (len(totals) - 1)) / len(values))


def _split_half(model: _Regression, logs: GameLogs, rng: np.random.Generator) -> float:
    """The correlation of the common cards' effects between two random halves of the players."""
    first = _split_by_player(logs.player, 2, rng) == 0
    copies = [(logs.own_cards.T @ half) + (logs.opponent_cards.T @ half) for half in (first * 1.0, ~first * 1.0)]
    common = np.minimum(*copies) >= _LEAST_COPIES
    if common.sum() < 3:
        return np.nan
    effects = np.array([model.fit(half).cards[common] for half in (first, ~first)])
    return float(np.corrcoef(effects)[0, 1]) if effects.std(axis=1).all() else np.nan


def _calibration_slope(card_part: Floats, logits: Floats, logs: GameLogs) -> tuple[float, float]:
    """One Newton step from a slope of 1, with its standard error."""
    chance, centred = expit(logits), card_part - card_part.mean()
    information = float((chance * (1 - chance)) @ centred**2)
    if information < 1e-9:
        return np.nan, np.nan
    return 1 + float((logs.won - chance) @ centred) / information, information**-0.5

"""How far the card model can be trusted, judged on players that it has not seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from deckflux.core.arrays import Floats, Ints
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.studies.arena.logs import GameLogs
from deckflux.studies.arena.model import Terms, WinFit, WinModel, log_loss

_FOLDS = 4
_LEAST_COPIES = 30  # of a card in each half, for it to count towards reliability
_MODELS: dict[Terms, str] = {"classes": "class only", "controls": "class and controls", "cards": "with cards"}
# Small logs are split in half several times, since one split is itself noisy.
_GAMES_TO_SPLIT, _MOST_SPLITS = 60_000, 10


@dataclass(frozen=True, eq=False)
class CardModel:
    """The fit on every game, and the evidence for it."""

    fit: WinFit
    class_fit: WinFit  # without cards or controls
    scores: pd.DataFrame  # held-out log loss of each model, and its gain on the one before
    reliability: float  # correlation of card effects between two halves of the players
    borne_out: float  # held-out slope on the cards' part of the logit: 1 if their effects are the right size
    borne_out_error: float

    @cached_property
    def damping(self) -> float:
        """A logit within one game moves a class's average by less, because games differ in so much else."""
        within, overall = (expit(fit.logits) * expit(-fit.logits) for fit in (self.fit, self.class_fit))
        return min(float(within.mean() / overall.mean()), 1.0)

    @property
    def win_rate_effects(self) -> Floats:
        """Of one copy of each card, in an even game."""
        return self.fit.cards * self.damping / 4

    @property
    def win_rate_errors(self) -> Floats:
        return self.fit.card_errors * self.damping / 4

    @property
    def cards_help(self) -> bool:
        return bool(self.scores["low"].iloc[-1] > 0)


def fit_card_model(logs: GameLogs, rng: np.random.Generator) -> CardModel:
    models = {terms: WinModel(logs, terms) for terms in _MODELS}
    folds = _deal_players(logs.player, _FOLDS, rng)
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
        *_slope(card_part, logits["cards"], logs),
    )


def _deal_players(player: Ints, parts: int, rng: np.random.Generator) -> Ints:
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
        losses = log_loss(logits[terms], logs.won)
        gain, error = (np.nan, np.nan) if previous is None else _mean_by_player(previous - losses, logs.player)
        accuracy = ((logits[terms] > 0) == logs.won).mean()
        rows.append(
            (label, losses.mean(), accuracy, gain, gain - STANDARD_ERRORS * error, gain + STANDARD_ERRORS * error)
        )
        previous = losses
    return pd.DataFrame(rows, columns=["model", "log_loss", "accuracy", "gain", "low", "high"])


def _mean_by_player(values: Floats, player: Ints) -> tuple[float, float]:
    """The mean, and its standard error given that one player's games are alike."""
    totals = np.bincount(player, values - values.mean())
    return float(values.mean()), float(np.sqrt(totals @ totals * len(totals) / (len(totals) - 1)) / len(values))


def _split_half(model: WinModel, logs: GameLogs, rng: np.random.Generator) -> float:
    first = _deal_players(logs.player, 2, rng) == 0
    copies = [(logs.own_cards.T @ half) + (logs.opponent_cards.T @ half) for half in (first * 1.0, ~first * 1.0)]
    common = np.minimum(*copies) >= _LEAST_COPIES
    if common.sum() < 3:
        return np.nan
    effects = np.array([model.fit(half).cards[common] for half in (first, ~first)])
    return float(np.corrcoef(effects)[0, 1]) if effects.std(axis=1).all() else np.nan


def _slope(card_part: Floats, logits: Floats, logs: GameLogs) -> tuple[float, float]:
    """One Newton step from a slope of 1, with its standard error."""
    chance, centred = expit(logits), card_part - card_part.mean()
    information = float((chance * (1 - chance)) @ centred**2)
    if information < 1e-9:
        return np.nan, np.nan
    return 1 + float((logs.won - chance) @ centred) / information, information**-0.5

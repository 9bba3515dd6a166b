"""Compare the shapes of a response on players who were left out of the fit."""

from collections.abc import Callable, Collection
from typing import Final

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from deckflux.core.arrays import Floats
from deckflux.core.kernels import RESPONSES, Shape
from deckflux.studies.fit.switch_model import Point, choice_chances, log_posterior, maximise

Terms = Callable[[Shape], Floats]

_DEFAULT: Final = "quartic"
_EXPONENT_RANGE = 0.05, 3.0
# A shape replaces the default only if it is ahead by this many standard errors. Four rivals are tried.
_CLEAR_LEAD = 2.5


def compare_shapes(terms: Terms, counts: Floats, fixed: Collection[str], start: Point) -> pd.DataFrame:
    """Each shape's held-out log-likelihood less the default's, with its standard error, and which one to use.

    `counts` is by group of players first. Each half of the groups is scored by a fit to the other half.
    """
    scores = {name: np.zeros(len(counts)) for name in (*RESPONSES, "free")}
    exponents = []
    for half in (0, 1):
        training = counts[1 - half :: 2].sum(axis=0)
        near = maximise(terms(_DEFAULT), training, fixed, start)
        exponents.append(_best_exponent(terms, training, fixed, near))
        shapes: list[Shape] = [*RESPONSES, exponents[-1]]
        for score, shaped in zip(scores.values(), map(terms, shapes), strict=True):
            chances, _ = choice_chances(shaped, maximise(shaped, training, fixed, near))
            score[half::2] = (counts[half::2] * np.log(chances)).sum(axis=(1, 2, 3, 4))
    gains = pd.DataFrame(scores).sub(scores[_DEFAULT], axis=0)
    table = pd.DataFrame({"gain": gains.sum(), "error": gains.std() * np.sqrt(len(gains))})
    table.insert(0, "exponent", pd.Series({"free": round(float(np.mean(exponents)), 2)}))
    return table.assign(chosen=table.index == _choose(gains)).rename_axis("shape").reset_index()


def _choose(gains: pd.DataFrame) -> str:
    """The default, unless a named shape clearly beats it; and that, unless the free exponent clearly beats it."""
    chosen: str = _DEFAULT
    for rival in (str(gains[list(RESPONSES)].sum().idxmax()), "free"):
        lead = gains[rival] - gains[chosen]
        if lead.sum() > max(_CLEAR_LEAD * lead.std() * np.sqrt(len(lead)), 2.0):
            chosen = rival
    return chosen


def _best_exponent(terms: Terms, counts: Floats, fixed: Collection[str], start: Point) -> float:
    def misfit(log_exponent: float) -> float:
        shaped = terms(float(np.exp(log_exponent)))
        return -log_posterior(shaped, counts, maximise(shaped, counts, fixed, start))

    low, high = np.log(_EXPONENT_RANGE)
    return float(np.exp(minimize_scalar(misfit, bounds=(low, high), method="bounded", options={"xatol": 0.1}).x))

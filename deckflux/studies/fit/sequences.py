"""Estimate behaviour from players' own sequences of decks."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from deckflux.core.arrays import Floats
from deckflux.core.kernels import Shape
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import USUAL_GAMES, losing_chances
from deckflux.sim.choice.terms import TERMS, Responses
from deckflux.studies.fit.estimate import KeyEstimate
from deckflux.studies.fit.evidence import FitEvidence
from deckflux.studies.fit.reach import depend_on_origin
from deckflux.studies.fit.responses import compare_shapes
from deckflux.studies.fit.switch_model import PARAMETERS, Curvature, Point, choice_terms, log_posterior, maximise
from deckflux.studies.fit.switches import Switches

_STRENGTHS = {"win_rate_response": "win_rate_strength", "frequency_response": "frequency_strength"}
_DECISIVE_LOG_LIKELIHOOD = 8.0


@dataclass(frozen=True, eq=False)
class SequenceFit:
    """Estimates, whether sharp enough to use or not, the response shapes that were settled, and their comparison."""

    estimates: dict[str, KeyEstimate]
    shapes: dict[str, Shape]
    comparison: pd.DataFrame


def fit_sequences(evidence: FitEvidence, switches: Switches) -> SequenceFit:
    """Fit what the switches can speak to; hold what they leave vague at its default; then compare shapes."""
    counts = switches.counts.sum(axis=0)
    shapes: dict[str, Shape] = {}

    def terms(**changes: Shape) -> Floats:
        return choice_terms(evidence, switches, Responses().model_copy(update=shapes | changes))

    def terms_with(key: str, shape: Shape) -> Floats:
        return terms(**{key: shape})

    fixed = {term.key for term in TERMS}.difference(depend_on_origin(terms()[:, :-1, :, : len(TERMS)]))
    point = maximise(terms(), counts, fixed)
    first = {each.key: each for each in _estimates(terms(), switches, point, fixed, evidence.period_days)}
    fixed |= {key for key, each in first.items() if not each.identified}

    # Players who follow the paper's own unrounded roots would otherwise pass for a much smaller exponent.
    rounded, unrounded = (
        log_posterior(each, counts, maximise(each, counts, fixed, point)) for each in (terms(), terms(softness=0.0))
    )
    if unrounded > rounded + _DECISIVE_LOG_LIKELIHOOD:
        shapes["softness"] = 0.0

    tables = []
    for key, strength in _STRENGTHS.items():
        if strength in fixed:
            continue
        table = compare_shapes(partial(terms_with, key), switches.counts, fixed, point)
        table.insert(0, "response", key)
        table["chosen"] &= first[strength].substantial  # a response that is hardly there has no shape to speak of
        for best in table[table["chosen"]].to_dict("records"):
            shapes[key] = best["exponent" if best["shape"] == "free" else "shape"]
        tables.append(table)

    final = _estimates(terms(), switches, maximise(terms(), counts, fixed, point), fixed, evidence.period_days)
    estimates = first | {each.key: each for each in final}
    return SequenceFit(estimates, shapes, pd.concat(tables, ignore_index=True) if tables else pd.DataFrame())


def _estimates(terms: Floats, switches: Switches, point: Point, fixed: set[str], days: float) -> list[KeyEstimate]:
    """Errors are the largest of the three that `Curvature.covariances` gives."""
    free = np.array([name not in fixed for name in PARAMETERS])
    covariances = Curvature(terms, switches.counts.sum(axis=0), point, free).covariances(switches.counts)
    has_records = bool(switches.counts[:, :, 1].any())

    def readings(values: Floats) -> Floats:
        return np.append(values[: len(TERMS)], _log_reconsidering(values[-2:], days, has_records))

    values = readings(point.values)
    slopes = np.array([readings(point.values + 1e-5 * unit) - values for unit in np.eye(len(free))]) / 1e-5
    errors = np.sqrt(np.max([np.diag(slopes.T @ covariance @ slopes) for covariance in covariances], axis=0))
    keys = {term.key: term.is_factor for term in TERMS} | {"reconsider": True, "loss_factor": True}
    return [
        KeyEstimate.of(key, "switches", value, error, relative)
        for (key, relative), value, error, wanted in zip(
            keys.items(), values, errors, [*free[: len(TERMS)], True, has_records], strict=True
        )
        if wanted
    ]


def _log_reconsidering(logits: Floats, period_days: float, has_records: bool) -> Floats:
    """Log `reconsider` and `loss_factor`, from the chances in one period: the inverse of `reconsider_chances`."""
    content, losing = -np.expm1(np.log(expit(-logits)) * 7 / period_days)
    if not has_records:
        # Everyone was counted as content, but the default loss factor will act on those who lose.
        usual = Behaviour()
        content /= 1 + (usual.loss_factor - 1) * losing_chances(np.array([0.5]), USUAL_GAMES, usual.skill_spread)[0]
    return np.log([content, losing / content])

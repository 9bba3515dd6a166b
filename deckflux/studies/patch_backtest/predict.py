"""Predictions of one patch: the what-if's expectation under one variant, its draws, and pro rata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.sim.events import Ban, Event
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.assumptions import draw_assumptions
from deckflux.studies.patch_backtest.question import Question

# Scenario keys, as `--set` takes them.
Keys = Mapping[str, Any]


@dataclass(frozen=True)
class Variant:
    """One way to state a patch in a scenario. With no arguments it is what `run` does by default."""

    patches: Keys = field(default_factory=dict)
    behaviour: Keys = field(default_factory=dict)
    ban: Keys = field(default_factory=dict)

    def __str__(self) -> str:
        keys = {**self.patches, **self.behaviour, **self.ban}
        return ", ".join(f"{key} {value:g}" for key, value in keys.items()) or "default"

    def events(self, question: Question) -> list[Event]:
        power_loss = self.ban.get("power_loss", Ban.model_fields["power_loss"].default)
        return question.events(power_loss, self.ban.get("successor_pull", 0.0))


def predict(question: Question, variants: Sequence[Variant]) -> Floats:
    """Shares `[variant, target, deck]`."""
    usual, predictions = question.setup.world(), []
    for variant in variants:
        if variant.behaviour:
            keys = {f"behaviour.{key}": value for key, value in variant.behaviour.items()}
            start = question.setup.with_settings(keys).world()
        else:
            start = usual
        # A patch's size plays no part in calibrating the start.
        start = replace(start, assumptions=replace(start.assumptions, **variant.patches))
        predictions.append(expect(question.setup, variant.events(question), start).shares[question.steps])
    return np.array(predictions)


def draw_changes(question: Question, widths: Sequence[Keys], numbers: Sequence[int], draws: int) -> Floats:
    """The changes from the baseline, `[number, width, target, deck]`, from which `run` takes its intervals."""
    setups = [question.setup.with_settings({"uncertainty.draws": draws, **keys}) for keys in widths]
    events = Variant().events(question)
    changes = np.empty((len(numbers), len(widths), len(question.steps), len(question.hit)))
    for row, number in enumerate(numbers):
        world = setups[0].world(draw_assumptions(setups[0], number))
        baseline = expect(setups[0], (), world).shares
        for column, setup in enumerate(setups):  # widths differ in the patch's size alone
            start = replace(world, assumptions=draw_assumptions(setup, number))
            changes[row, column] = (expect(setup, events, start).shares - baseline)[question.steps]
    return changes


def pro_rata(question: Question, loss: float) -> Floats:
    """Banned decks vanish, weakened decks keep `1 - loss` of their players, and all is scaled back to 1."""
    kept = np.where(question.removed, 0.0, question.setup.start.shares * (1 - loss) ** -question.direction)
    return np.asarray(kept / kept.sum())

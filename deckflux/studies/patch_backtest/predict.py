"""Predictions of one patch: the what-if's expectation under one setting, its draws, and pro rata."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.sim.events import Ban, Event
from deckflux.sim.expectation import expect
from deckflux.sim.scenario.assumptions import central_assumptions, draw_assumptions
from deckflux.sim.world import World
from deckflux.studies.patch_backtest.question import Question

# Scenario keys, as `--set` takes them.
Keys = Mapping[str, Any]


@dataclass(frozen=True)
class Setting:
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


def predict(question: Question, settings: Sequence[Setting]) -> Floats:
    """Shares `[setting, target, deck]`."""
    central, usual = central_assumptions(question.setup), World(question.setup)
    predictions = []
    for setting in settings:
        segments = (
            replace(each, behaviour=each.behaviour.model_copy(update=setting.behaviour)) for each in central.segments
        )
        assumptions = replace(central, segments=tuple(segments), **setting.patches)
        world = World(question.setup, assumptions) if setting.behaviour else usual
        world.assumptions = assumptions  # a patch's size plays no part in calibrating the start
        predictions.append(expect(world, setting.events(question)).shares[question.steps])
    return np.array(predictions)


def draw_changes(question: Question, widths: Sequence[Keys], numbers: Sequence[int], draws: int) -> Floats:
    """The changes from the baseline, `[number, width, target, deck]`, from which `run` takes its intervals."""
    scenario, events = question.setup.scenario, Setting().events(question)
    setups = [
        replace(question.setup, scenario=scenario.with_settings({"uncertainty.draws": draws, **keys}))
        for keys in widths
    ]
    changes = np.empty((len(numbers), len(widths), len(question.steps), len(question.hit)))
    for row, number in enumerate(numbers):
        world = World(setups[0], draw_assumptions(setups[0], number))
        baseline = expect(world, ()).shares
        for column, setup in enumerate(setups):
            world.assumptions = draw_assumptions(setup, number)  # widths differ in the patch's size alone
            changes[row, column] = (expect(world, events).shares - baseline)[question.steps]
    return changes


def pro_rata(question: Question, loss: float) -> Floats:
    """Banned decks vanish, weakened decks keep `1 - loss` of their players, and all is scaled back to 1."""
    kept = np.where(question.removed, 0.0, question.setup.start.shares * (1 - loss) ** -question.direction)
    return np.asarray(kept / kept.sum())

"""What may be learned from patches. Each idea lists its candidates; with no patch to learn from, the first stands."""

from deckflux.sim.scenario.uncertainty import PatchEffects
from deckflux.studies.patch_backtest.predict import Keys, Variant

DEFAULT, OBSERVED = "default", "observed"

_SIZES, _SHOCKS = (1, 1.5, 2, 3, 5), (0, 0.05, 0.1, 0.2, 0.3, 0.5)
_PRESET = PatchEffects(preset="observed").model_dump(exclude={"preset"})

IDEAS: dict[str, list[Variant]] = {
    DEFAULT: [Variant()],
    OBSERVED: [
        Variant(patches=_PRESET),
        *(Variant(patches={"card_size": size, "appeal_shock": shock}) for size in _SIZES for shock in _SHOCKS),
    ],
    "larger card changes": [Variant(patches={"card_size": size}) for size in _SIZES],
    "harder bans for survivors": [Variant(ban={"power_loss": loss}) for loss in (1, 0.5, 2, 3)],
    "a successor in the family": [Variant(ban={"successor_pull": pull}) for pull in (0, 0.15, 0.3, 0.6)],
    "the pull of the family": [Variant(behaviour={"char": char}) for char in (2, 1, 4, 8)],
    "imitation": [Variant(behaviour={"imitation": power}) for power in (0, 0.3, 0.6)],
    "keener players": [Variant(behaviour={"win_rate_strength": power}) for power in (0.5, 0.25, 1, 2)],
    "a meta that is not at rest": [Variant(behaviour={"anchor": anchor}) for anchor in (1, 0.85, 0.7, 0.55)],
}

# The fraction of its players that a weakened deck loses under pro rata.
LOSSES = (0.2, 0.0, 0.1, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)

# Ranges of card_size and appeal_shock, narrowest first.
_LADDER = [((1, 1), 0), ((0.5, 2), 0.1), ((0.4, 3), 0.2), ((0.3, 5), 0.3), ((0.25, 8), 0.4)]
LADDER: list[Keys] = [
    {"uncertainty.card_size": size, "uncertainty.appeal_shock": (0, shock)} for size, shock in _LADDER
]
# The ladder, then the ranges as they ship, under each preset.
WIDTHS: list[Keys] = [*LADDER, {}, {"patches.preset": OBSERVED}]
# The narrowest rung that covers this much is taken: fifty decks cannot tell it from 80%.
ENOUGH_COVERAGE = 0.75

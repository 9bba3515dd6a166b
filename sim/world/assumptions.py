"""What a run does not know exactly: the tables `[patches]` and `[uncertainty]`, and one set of values for it all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator
from scipy.special import ndtri

from deckflux.core.arrays import Floats
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.core.table import Table
from deckflux.sim.choice.behaviour import Ranges, Segment, check_ranges
from deckflux.sim.world.bans import BanRule

_OBSERVED_PRESET = {"card_size": 1.0, "appeal_shock": 0.1}


def _check_range(ends: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= ends[0] <= ends[1] <= 1000:
        raise ValueError(f"a range is [low, high] with 0 <= low <= high <= 1000, not {list(ends)}")
    return ends


Range = Annotated[tuple[float, float], AfterValidator(_check_range)]


class PatchEffects(Table):
    """What a patch does beyond what the draw score sees. Keys given here override the preset."""

    preset: Literal["default", "observed"] = Field("default", description="observed: with an appeal_shock of 0.1.")
    card_size: float = Field(1.0, ge=0, le=100, description="Multiplies a card change's effect on the draw score.")
    appeal_shock: float = Field(
        0.0, ge=0, le=10, description="Log-appeal a patched deck loses for each point it loses."
    )

    # The defaults of these two, and those of the ranges below, are scored against real patches by `make record`.
    ownership: float = Field(
        1.6, ge=0, le=10, description="Log pull that a deck loses when a card that it owns is nerfed."
    )
    buff_pull: float = Field(
        0.8, ge=0, le=10, description="Log pull that a deck gains when a card that it owns is buffed."
    )
    announced: bool = Field(True, description="Players know at once what a card change does to win rates.")

    @model_validator(mode="after")
    def _fill_from_preset(self) -> Self:
        if self.preset == "observed":  # through `vars`, so that these keys do not count as stated
            vars(self).update(
                {key: value for key, value in _OBSERVED_PRESET.items() if key not in self.model_fields_set}
            )
        return self


class Uncertainty(Table):
    """What the intervals cover. Every range holds 80% of the draws, and the central run takes its median."""

    draws: int = Field(200, ge=0, le=10_000, description="Sets of assumptions to try; 0 leaves only simulation noise.")
    sampling: bool = Field(True, description="Cover the sampling error of the observed matchups and shares.")
    behaviour: bool = Field(True, description="Cover other plausible behaviours.")
    # Measured on the leading decks of real metas, by scripts/record/launch.py.
    appeal: float = Field(0.7, ge=0, le=5, description="At a launch, the standard deviation of a deck's log appeal.")
    ranges: Annotated[Ranges, AfterValidator(check_ranges)] = Field(
        {}, description="Your own range for a behaviour key."
    )
    card_size: Range = Field((0.5, 2.0), description="Multiplies [patches] card_size, for each deck apart.")
    appeal_shock: Range = Field((0.0, 0.0), description="Is added to [patches] appeal_shock, for each deck apart.")
    reaction: float = Field(
        0.5, ge=0, le=2, description="Up to this is added to or taken from the root of a changed deck's appeal factor."
    )

    @model_validator(mode="after")
    def _count_reaction_once(self) -> Self:
        """Both keys describe the uncertainty of players' reaction, so a stated `appeal_shock` replaces the default."""
        if self.model_fields_set & {"appeal_shock", "reaction"} == {"appeal_shock"}:
            vars(self)["reaction"] = 0.0
        return self


class Impact(NamedTuple):
    """How hard a patch hits one deck. The fields are the keys of `[patches]` and `[uncertainty]`."""

    card_size: float
    appeal_shock: float
    ownership: float
    buff_pull: float
    reaction: float  # signed, and 0 in the central run


@dataclass(frozen=True, eq=False)
class Assumptions:
    """The values that one run takes for all that is uncertain: the central ones, or one draw for the intervals."""

    shares: Floats  # [deck], at the start
    win_rates: Floats  # [deck, opponent], at the start
    segments: tuple[Segment, ...]
    median_impact: Impact
    bans: BanRule
    draw: int = 0  # 0 for the central run; each other number gives events other random streams
    # One patch can end one deck and leave the next as it was, so a draw has an impact for each starting deck.
    # One more, at the end, is for the decks that arrive later.
    impacts: Sequence[Impact] = ()
    log_appeal: Floats | float = 0.0  # [deck], at a launch
    is_resampled: bool = False  # whether it covers sampling error, so that events draw that of their own games

    def impact_on(self, deck: int) -> Impact:
        return self.impacts[min(deck, len(self.impacts) - 1)] if self.impacts else self.median_impact


def median_impact(patches: PatchEffects, uncertainty: Uncertainty) -> Impact:
    """The central run's impact."""
    return impacts_at(patches, uncertainty, *np.full((3, 1, 1), 0.5))[0][0]


def impacts_at(
    patches: PatchEffects, uncertainty: Uncertainty, sizes: Floats, shocks: Floats, reactions: Floats
) -> list[list[Impact]]:
    """`[draw][deck]`: the impact at these quantiles, each `[draw, deck]`, of the three ranges of `uncertainty`."""
    fields = np.broadcast_arrays(
        patches.card_size * values_at(sizes, *uncertainty.card_size),
        patches.appeal_shock + values_at(shocks, *uncertainty.appeal_shock),
        patches.ownership,
        patches.buff_pull,
        values_at(reactions, -uncertainty.reaction, uncertainty.reaction),
    )
    return [list(map(Impact._make, draw)) for draw in np.stack(fields, axis=-1).tolist()]


def value_at(quantile: float, low: float, high: float) -> float:
    """A quantile of the distribution whose middle 80% is [low, high]: log-normal, or normal if it reaches 0.

    >>> round(value_at(0.9, 1, 4), 6), round(value_at(0.5, 1, 4), 6), round(value_at(0.5, 0, 4), 6)
    (4.0, 2.0, 2.0)
    """
    return float(values_at(np.array(quantile), low, high))


def values_at(quantiles: Floats, low: float, high: float) -> Floats:
    """`value_at` for each of several quantiles."""
    positions = 0.5 + ndtri(quantiles) / (2 * STANDARD_ERRORS)
    return np.asarray(low * (high / low) ** positions if low > 0 else low + (high - low) * positions)

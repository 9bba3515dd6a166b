"""The tables `[patches]` and `[uncertainty]`: how hard a patch is taken to hit, and what the intervals cover."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from deckflux.core.table import Table
from deckflux.sim.choice.behaviour import Ranges, check_ranges

# What fitted real nerfs and bans best. This and the ranges of Uncertainty come from scripts/score_patches.py.
_OBSERVED = {"card_size": 1.0, "appeal_shock": 0.1}


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= ends[0] <= ends[1] <= 1000:
        raise ValueError(f"a range is [low, high] with 0 <= low <= high <= 1000, not {list(ends)}")
    return ends


Range = Annotated[tuple[float, float], AfterValidator(_ordered)]


class PatchEffects(Table):
    """What a patch does beyond what the draw score sees. Keys given here override the preset."""

    preset: Literal["default", "observed"] = Field("default", description="observed: as hard as real patches have hit.")
    card_size: float = Field(1.0, ge=0, le=100, description="Multiplies a card change's effect on the draw score.")
    appeal_shock: float = Field(
        0.0, ge=0, le=10, description="Log-appeal a patched deck loses for each point it loses."
    )

    @model_validator(mode="after")
    def _fill_from_preset(self) -> Self:
        if self.preset == "observed":  # past the frozen model's guard, so that these do not count as stated
            vars(self).update({key: value for key, value in _OBSERVED.items() if key not in self.model_fields_set})
        return self


class Uncertainty(Table):
    """What the intervals cover. Every range holds 80% of the draws."""

    draws: int = Field(200, ge=0, le=10_000, description="Sets of assumptions to try; 0 leaves only simulation noise.")
    sampling: bool = Field(True, description="Cover the sampling error of the observed matchups and shares.")
    behaviour: bool = Field(True, description="Cover other plausible behaviours.")
    ranges: Annotated[Ranges, AfterValidator(check_ranges)] = Field(
        {}, description="Your own range for a behaviour key."
    )
    card_size: Range = Field((0.3, 5.0), description="Multiplies [patches] card_size, for each deck apart.")
    appeal_shock: Range = Field((0.0, 0.3), description="Is added to [patches] appeal_shock, for each deck apart.")

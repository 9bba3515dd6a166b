"""How players behave: the parameters of the choice step."""

from typing import Annotated, Literal

from pydantic import Field

from deckflux.core.kernels import Response
from deckflux.core.table import Table

ResponseShape = Response | Literal["none"] | Annotated[float, Field(gt=0, le=4)]


class Behaviour(Table):
    """One segment of players. `docs/model.md` gives the evidence for each default."""

    frequency_response: ResponseShape = Field("quartic", description="Response to a gap in share, or an exponent.")
    win_rate_response: ResponseShape = Field("quartic", description="Response to a gap in win rate, or an exponent.")
    char: float = Field(2.0, gt=0, le=1e6, description="How many times likelier a deck of one's own class is picked.")
    frequency_strength: float = Field(0.3, ge=0, le=20, description="Exponent on the frequency response.")
    win_rate_strength: float = Field(0.5, ge=0, le=20, description="Exponent on the win-rate response.")
    imitation: float = Field(0.0, ge=0, le=3, description="Exponent on a deck's published share.")
    reconsider: float = Field(0.35, ge=0, le=1, description="Chance in 7 days that a player reconsiders their deck.")
    loss_factor: float = Field(1.5, gt=0, le=100, description="Multiplies that chance after a losing record.")
    anchor: float = Field(1.0, ge=0, le=1, description="Scales log-appeal: 1 holds the observed start at rest.")
    softness: float = Field(0.02, ge=0, le=1, description="Rounds off the root responses near a gap of 0.")
    skill: float = Field(0.0, ge=-3, le=3, description="Mean skill, in logits of win chance.")
    skill_spread: float = Field(0.15, ge=0, le=1, description="Standard deviation of skill between players.")


def bounds(key: str) -> tuple[float, float]:
    """The least and the greatest value of a numeric key."""
    rules = Behaviour.model_fields[key].metadata
    low = next((rule.ge for rule in rules if hasattr(rule, "ge")), 1e-6)
    return low, next(rule.le for rule in rules if hasattr(rule, "le"))

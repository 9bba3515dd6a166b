"""What a run does not know exactly: `[patches]`, `[bans]` and `[uncertainty]`, and one set of values for it all."""

import functools
import math
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field, model_validator
from scipy.special import ndtri

from deckflux.core.arrays import Floats
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.core.table import Table
from deckflux.sim.choice.behaviour import Ranges, Segment, check_ranges
from deckflux.sim.streams import stream


def _check_range(ends: tuple[float, float]) -> tuple[float, float]:
    if not 0 <= ends[0] <= ends[1] <= 1000:
        raise ValueError(f"a range is [low, high] with 0 <= low <= high <= 1000, not {list(ends)}")
    return ends


Range = Annotated[tuple[float, float], AfterValidator(_check_range)]


# `make record` scores the defaults of these three tables against real patches.
class PatchEffects(Table):
    """How hard a nerf or a buff hits."""

    card_size: float = Field(1.0, ge=0, le=100, description="Multiplies the size of every change to a card.")
    ownership: float = Field(1.6, ge=0, le=10, description="Log pull that a deck loses when a core card is nerfed.")
    buff_pull: float = Field(0.4, ge=0, le=10, description="Log pull that a deck gains when a core card is buffed.")
    appeal_shock: float = Field(
        0.0, ge=0, le=10, description="Log-appeal a patched deck also loses for each point of win rate."
    )
    announced: bool = Field(True, description="Players know at once what a patch does to win rates.")

    @model_validator(mode="before")
    @classmethod
    def _migrate_preset(cls, given: Any) -> Any:
        """Stored scenarios may name a preset, which stood for an `appeal_shock`."""
        if not isinstance(given, dict) or given.get("preset") not in ("default", "observed"):
            return given
        keys = {key: value for key, value in given.items() if key != "preset"}
        return {"appeal_shock": 0.1} | keys if given["preset"] == "observed" else keys


class BanRule(Table):
    """How hard a ban, a limit or a rotation hits, and where the players go who leave a deck."""

    ownership: float = Field(2.7, ge=-20, le=20, description="Log pull that a deck loses when a core card is banned.")
    lived_without: float = Field(
        0.5, ge=-20, le=20, description="How much less that is, in logs, if the deck was once as large without it."
    )
    new_decks: float = Field(0.5, ge=0, le=1, description="The part of the displaced players who take up new decks.")
    comeback: float = Field(1.7, ge=-10, le=10, description="The pull of decks that were larger in the past year.")
    likeness: float = Field(0.8, ge=-20, le=20, description="The pull of decks that share cards with those left.")

    @model_validator(mode="before")
    @classmethod
    def _migrate_rebuild(cls, given: Any) -> Any:
        """Stored scenarios may give `rebuild`: less `ownership`, it was the log odds of playing on without the card."""
        if not isinstance(given, dict) or "rebuild" not in given:
            return given
        keys = {key: value for key, value in given.items() if key != "rebuild"}
        rebuild, ownership = given["rebuild"], given.get("ownership", 2.7)
        if not all(isinstance(each, int | float) for each in (rebuild, ownership)):
            return given
        return keys | {"ownership": min(float(np.logaddexp(0, ownership - rebuild)), 20.0)}


class Uncertainty(Table):
    """What the intervals cover. Every range holds 80% of the draws, and the central run takes its median."""

    draws: int = Field(200, ge=0, le=10_000, description="Sets of assumptions to try; 0 leaves only simulation noise.")
    sampling: bool = Field(True, description="Cover the sampling error of the observed matchups and shares.")
    behaviour: bool = Field(True, description="Cover other plausible behaviours.")
    ranges: Annotated[Ranges, AfterValidator(check_ranges)] = Field(
        {}, description="Your own range for a behaviour key."
    )
    card_size: Range = Field((0.5, 2.0), description="Multiplies [patches] card_size, for each card apart.")
    appeal_shock: Range = Field((0.0, 0.0), description="Is added to [patches] appeal_shock, for each deck apart.")
    reaction: float = Field(
        0.5, ge=0, le=2, description="Each deck's players react to a patch by up to this fraction more or less."
    )
    # Measured on the leading decks of real metas, by scripts/record/launch.py.
    appeal: float = Field(0.7, ge=0, le=5, description="At a launch, the standard deviation of a deck's log appeal.")


class Strata(NamedTuple):
    """One draw's place in a Latin hypercube: over all the draws, each named quantity takes each stratum once."""

    seed: int
    number: int  # counted from 0
    draws: int

    def quantile(self, name: str) -> float:
        return _quantiles(self.seed, self.draws, name)[self.number % self.draws]


@functools.lru_cache(maxsize=4096)
def _quantiles(seed: int, count: int, name: str) -> list[float]:
    return list(((stream(seed, f"assumption {name}").permutation(count) + 0.5) / count).tolist())


@dataclass(frozen=True, eq=False)
class Assumptions:
    """The values that one run takes for all that is uncertain: the central ones, or one draw for the intervals."""

    shares: Floats  # [deck], at the start
    win_rates: Floats  # [deck, opponent], at the start
    segments: tuple[Segment, ...]
    patches: PatchEffects = field(default_factory=PatchEffects)
    bans: BanRule = field(default_factory=BanRule)
    uncertainty: Uncertainty = field(default_factory=Uncertainty)
    draw: int = 0  # 0 for the central run; each other number gives events other random streams
    strata: Strata | None = None  # None takes a patch's central impact
    log_appeal: Floats | float = 0.0  # [deck], at a launch
    is_resampled: bool = False  # whether it covers sampling error, so that events draw that of their own games

    @functools.cached_property
    def field_strength(self) -> float:
        """The mean over the players."""
        return sum(segment.size * segment.behaviour.field_strength for segment in self.segments)

    @property
    def median_card_size(self) -> float:
        return self.patches.card_size * value_at(0.5, *self.uncertainty.card_size)

    def card_size(self, card: str) -> float:
        """How large a change to this card turns out. All the decks that play it share the draw."""
        return self.patches.card_size * value_at(self._quantile(f"size of {card}"), *self.uncertainty.card_size)

    def appeal_shock(self, deck: str) -> float:
        return self.patches.appeal_shock + value_at(self._quantile(f"shock to {deck}"), *self.uncertainty.appeal_shock)

    def reaction(self, deck: str) -> float:
        """The factor on how strongly this deck's players react."""
        reach = self.uncertainty.reaction
        return max(1 + value_at(self._quantile(f"reaction of {deck}"), -reach, reach), 0)

    def _quantile(self, name: str) -> float:
        return self.strata.quantile(name) if self.strata else 0.5


@functools.lru_cache(maxsize=16384)  # all quantities share a few strata and ranges
def value_at(quantile: float, low: float, high: float) -> float:
    """A quantile of the distribution whose middle 80% is [low, high]: log-normal, or normal if it reaches 0.

    >>> round(value_at(0.9, 1, 4), 6), round(value_at(0.5, 1, 4), 6), round(value_at(0.5, 0, 4), 6)
    (4.0, 2.0, 2.0)
    """
    position = 0.5 + float(ndtri(quantile)) / (2 * STANDARD_ERRORS)
    return low * math.pow(high / low, position) if low > 0 else low + (high - low) * position

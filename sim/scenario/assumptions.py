"""What a run assumes, and plausible other assumptions, from which its intervals come."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator
from scipy.special import expit, ndtri

from deckflux.core.arrays import Floats
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.core.matchups import safe_logit
from deckflux.core.series import Snapshot
from deckflux.core.table import Table
from deckflux.sim.choice.behaviour import Behaviour, bounds
from deckflux.sim.choice.segments import Ranges, Segment, check_ranges
from deckflux.sim.events.expansion import PAIR_SPREAD
from deckflux.sim.streams import stream

if TYPE_CHECKING:
    from deckflux.sim.scenario.setup import Setup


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


@dataclass(frozen=True, eq=False)
class Assumptions:
    """One version of everything that is not known exactly."""

    shares: Floats
    win_rates: Floats
    segments: tuple[Segment, ...]
    card_size: float = 1.0
    appeal_shock: float = 0.0
    luck: int = 0  # which draw of new decks' unknowns; 0 is the central run's
    # One patch can end one deck and leave the next as it was, so in a draw each starting deck has its own values.
    card_sizes: Sequence[float] = ()
    appeal_shocks: Sequence[float] = ()

    def card_size_of(self, deck: int) -> float:
        return self.card_sizes[deck] if deck < len(self.card_sizes) else self.card_size

    def appeal_shock_of(self, deck: int) -> float:
        return self.appeal_shocks[deck] if deck < len(self.appeal_shocks) else self.appeal_shock


def central_assumptions(setup: "Setup") -> Assumptions:
    patches = setup.scenario.patches
    return Assumptions(
        setup.start.shares, setup.start.win_rates, setup.segments, patches.card_size, patches.appeal_shock
    )


def plausible_ranges(behaviour: Behaviour) -> Ranges:
    """80% ranges around a stated behaviour. Around the default, they span about what the fitted presets show."""
    return {
        "win_rate_strength": (behaviour.win_rate_strength / 2, min(behaviour.win_rate_strength * 2, 20)),
        "frequency_strength": (behaviour.frequency_strength / 6, min(behaviour.frequency_strength * 1.3, 20)),
        # No fit identifies it. Real patches ask for none, and with much more a meta collapses to one deck.
        "imitation": (behaviour.imitation / 2, min(behaviour.imitation + 0.25, 3)),
        "char": (behaviour.char * 0.45, behaviour.char * 1.25),
        "reconsider": (behaviour.reconsider / 2, min(behaviour.reconsider * 2, 1)),
        "loss_factor": (behaviour.loss_factor * 0.75, behaviour.loss_factor * 1.15),
    }


def behaviour_ranges(setup: "Setup") -> Ranges:
    """The scenario's own ranges, else a fit's intervals, else the plausible ones."""
    uncertainty = setup.scenario.uncertainty
    assumed = plausible_ranges(setup.behaviour) | setup.fitted_ranges if uncertainty.behaviour else {}
    return assumed | uncertainty.ranges


def draw_assumptions(setup: "Setup", number: int) -> Assumptions:
    """Draw `number` of a Latin hypercube of `uncertainty.draws`."""
    uncertainty, seed = setup.scenario.uncertainty, setup.scenario.seed

    def within(name: str, ends: tuple[float, float], count: int = 1) -> list[float]:
        rng = stream(seed, f"assumption {name}")
        strata = rng.permutation(uncertainty.draws)
        offsets = rng.permutation(max(count, uncertainty.draws))[:count]
        return [value_at((own + 0.5) / len(strata), *ends) for own in strata[(number + offsets) % len(strata)]]

    drawn = {key: within(key, ends)[0] for key, ends in behaviour_ranges(setup).items()}
    patches, decks = setup.scenario.patches, len(setup.start.archetypes)
    size, *sizes = (patches.card_size * each for each in within("card_size", uncertainty.card_size, 1 + decks))
    shock, *shocks = (patches.appeal_shock + each for each in within("shock", uncertainty.appeal_shock, 1 + decks))
    start = setup.start
    shares, win_rates = start.shares, start.win_rates
    if uncertainty.sampling:
        shares, win_rates = _resample(start, setup.prior_games, stream(seed, "sampling error", number))
    return Assumptions(
        shares=shares,
        win_rates=win_rates,
        segments=tuple(_moved(segment, setup.behaviour, drawn) for segment in setup.segments),
        card_size=size,
        appeal_shock=shock,
        luck=number + 1,
        card_sizes=sizes,
        appeal_shocks=shocks,
    )


def value_at(quantile: float, low: float, high: float) -> float:
    """A quantile of the distribution whose middle 80% is [low, high]: log-normal, or normal if it reaches 0.

    >>> round(value_at(0.9, 1, 4), 6), round(value_at(0.5, 1, 4), 6), round(value_at(0.5, 0, 4), 6)
    (4.0, 2.0, 2.0)
    """
    position = 0.5 + float(ndtri(quantile)) / (2 * STANDARD_ERRORS)
    return float(low * (high / low) ** position) if low > 0 else low + (high - low) * position


def _moved(segment: Segment, central: Behaviour, drawn: Mapping[str, float]) -> Segment:
    """Move a segment as the draw moves the common behaviour, so that segments keep their differences."""
    moved: dict[str, Any] = {}
    for key, value in drawn.items():
        own, common = getattr(segment.behaviour, key), getattr(central, key)
        if isinstance(own, str) or isinstance(common, str):
            moved[key] = value
            continue
        shifted = own * value / common if common > 0 and key != "skill" else own + value - common
        moved[key] = float(np.clip(shifted, *bounds(key)))
    return replace(segment, behaviour=segment.behaviour.model_copy(update=moved))


def _resample(start: Snapshot, prior_games: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Shares and win rates as another sample of the same size might have shown them."""
    information = (start.games + prior_games) * np.maximum(start.win_rates * (1 - start.win_rates), 0.05)
    spread = np.where(start.filled, PAIR_SPREAD, np.nan_to_num(1 / np.sqrt(np.maximum(information, 0.25))))
    error = np.triu(spread * rng.normal(size=spread.shape), 1)
    counted = start.sample_size > 0
    shares = rng.dirichlet(start.shares * start.sample_size + 1e-3) if counted else start.shares
    return shares, expit(safe_logit(start.win_rates) + error - error.T)

"""How players behave: the weight of each term of the choice rule, and how often they choose."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import Field, create_model

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.table import Table, validated
from deckflux.sim.choice.terms import TERMS, Responses, Term

Ranges = dict[str, tuple[float, float]]


def _field_of(term: Term) -> Any:
    low, high = term.limits
    least: dict[str, Any] = {"gt" if term.is_factor else "ge": low}
    return float, Field(term.default, le=high, description=term.description, **least)


# A field for each of TERMS, made at run time so that a new term is a new key.
if TYPE_CHECKING:

    class _TermKeys(Responses):
        def __getattr__(self, key: str) -> float: ...

else:
    _TermKeys = create_model("_TermKeys", __base__=Responses, **{term.key: _field_of(term) for term in TERMS})


class Turnover(Table):
    """What moves a meta that is left alone."""

    fade: float = Field(
        0.0, ge=0, le=1, description="The part of its log-appeal above the typical deck's that a deck loses a week."
    )
    drift: float = Field(0.0, ge=0, le=2, description="Standard deviation of log-appeal's random step in a week.")
    fashion: float = Field(0.0, ge=0, le=3, description="The same for a step in log share that soon passes.")
    upheaval: float = Field(0.0, ge=0, le=3, description="Standard deviation of log-appeal's step at a patch.")
    arrivals: float = Field(0.0, ge=0, le=50, description="New decks in a week of a synthetic meta, releases apart.")
    release_arrivals: float = Field(0.0, ge=0, le=100, description="New decks that a release brings to it.")
    arrival_appeal: float = Field(1.0, gt=0, le=1000, description="Their appeal, against the typical deck's.")
    experiment: float = Field(0.0, ge=0, le=1, description="What a nerf or a ban in it adds to that week's fading.")

    @property
    def has_turnover(self) -> bool:
        """Whether the appeal or the shares of the decks that there are move by themselves."""
        return bool(self.fade or self.drift or self.fashion or self.upheaval)


# Chosen on the first halves of the four long series of the track record.
USUAL_TURNOVER = Turnover(
    fade=0.01,
    drift=0.18,
    fashion=0.22,
    upheaval=0.11,
    arrivals=0.15,
    release_arrivals=4.0,
    arrival_appeal=1.0,
    experiment=0.4,
)


class Behaviour(Turnover, _TermKeys):
    """One segment of players. `docs/reference/model.md` gives the evidence for each default."""

    reconsider: float = Field(0.5, ge=0, le=1, description="Chance in 7 days that a player reconsiders their deck.")
    loss_factor: float = Field(1.5, gt=0, le=100, description="Multiplies that chance after a losing record.")
    anchor: float = Field(1.0, ge=0, le=1, description="Scales log-appeal: 1 holds the observed start at rest.")
    newcomer_appeal: float = Field(1.0, gt=0, le=1000, description="A new deck's lasting appeal, against the median's.")
    skill: float = Field(0.0, ge=-3, le=3, description="Mean skill, in logits of win chance.")
    skill_spread: float = Field(0.15, ge=0, le=1, description="Standard deviation of skill between players.")

    def moving(self) -> Self:
        """Itself or, if its meta stands still, a copy with the usual turnover."""
        return self if self.has_turnover else self.model_copy(update=USUAL_TURNOVER.model_dump())

    def weights(self) -> Floats:
        return np.array([term.weight(getattr(self, term.key)) for term in TERMS])

    def stated(self) -> dict[str, Any]:
        """The behaviour keys that were given, as opposed to those left at their defaults."""
        return {key: getattr(self, key) for key in Behaviour.model_fields if key in self.model_fields_set}

    def plausible_ranges(self) -> Ranges:
        """80% ranges around these values, for the keys that intervals vary."""
        ranges = {term.key: term.plausible(getattr(self, term.key)) for term in TERMS}
        ranges["reconsider"] = self.reconsider / 1.5, self.reconsider * 1.5
        ranges["loss_factor"] = self.loss_factor / 1.25, self.loss_factor * 1.25
        return {key: (min(ends), min(max(ends), bounds(key)[1])) for key, ends in ranges.items()}


@dataclass(frozen=True)
class Segment:
    """A group of players who behave alike."""

    name: str
    size: float  # fraction of all players
    behaviour: Behaviour

    @cached_property
    def weights(self) -> Floats:
        return self.behaviour.weights()

    @cached_property
    def shapes(self) -> tuple[object, ...]:
        """All that a feature reads of the behaviour."""
        return tuple(getattr(self.behaviour, key) for key in Responses.model_fields)

    def __getstate__(self) -> dict[str, object]:
        # Without the cached values, so that equal segments pickle alike.
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


def bounds(key: str) -> tuple[float, float]:
    rules = Behaviour.model_fields[key].metadata
    low = next((rule.ge for rule in rules if hasattr(rule, "ge")), 1e-6)
    return low, next(rule.le for rule in rules if hasattr(rule, "le"))


def check_ranges(ranges: Ranges) -> Ranges:
    """A validator: each range is of a behaviour key, runs forwards and lies within the key's bounds."""
    for key, (low, high) in ranges.items():
        if key not in Behaviour.model_fields:
            raise ValueError(unknown("key", key, Behaviour.model_fields))
        if low > high:
            raise ValueError(f"{key}: the range [{low}, {high}] runs backwards")
        for end in (low, high):
            try:
                validated(Behaviour, {key: end})
            except InputError as error:
                raise ValueError(f"{key}: {error.cause}") from None
    return ranges

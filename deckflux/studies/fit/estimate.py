"""One parameter's estimate, and when it is sharp enough to use."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.sim.choice.behaviour import bounds
from deckflux.sim.choice.terms import TERMS

# The size of a large value of each key whose error is not relative.
SCALES = {term.key: term.scale for term in TERMS} | {"fade": 0.1, "drift": 0.3}


@dataclass(frozen=True)
class KeyEstimate:
    """A value with its standard error, which is that of the value's logarithm if `relative`."""

    key: str
    source: str
    value: float
    error: float
    relative: bool = False

    @classmethod
    def of(cls, key: str, source: str, weight: float, error: float, relative: bool) -> Self:
        """From the value on the scale of its error."""
        return cls(key, source, float(np.exp(weight) if relative else weight), float(error), relative)

    @property
    def weight(self) -> float:
        """The value on the scale of its error."""
        return float(np.log(self.value)) if self.relative else self.value

    @property
    def identified(self) -> bool:
        """Whether the data says more than the range that a what-if assumes anyway."""
        # A bar that rose with any lucky high value would let mostly those through.
        return self.error < (0.3 if self.relative else max(SCALES[self.key] / 4, self.value / 6))

    @property
    def substantial(self) -> bool:
        """Whether a strength is surely large enough to matter."""
        return self.identified and self.weight - 2 * self.error > SCALES[self.key] / 10

    @property
    def interval(self) -> tuple[float, float]:
        """The 80% interval."""
        steps = STANDARD_ERRORS * min(self.error, 100.0) * np.array([-1.0, 1.0])
        low, high = self.value * np.exp(steps) if self.relative else self.value + steps
        return float(low), float(high)

    @property
    def allowed(self) -> tuple[float, float, float]:
        """The value and its interval, held to what the key can take, in three significant figures."""
        least, greatest = bounds(self.key)
        inside = replace(self, value=float(np.clip(self.value, least, greatest)))
        value, low, high = (float(f"{np.clip(each, least, greatest):.3g}") for each in (inside.value, *inside.interval))
        return value, low, high

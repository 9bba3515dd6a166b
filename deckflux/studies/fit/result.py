"""What `fit` finds."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from deckflux.core.series import MetaSeries
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.studies.fit.estimate import Estimate


@dataclass(frozen=True, eq=False, repr=False)
class FitFindings:
    """A fitted `behaviour`. `unidentified` says of each key that stayed at its default why it did.

    `responses` compares the response shapes on held-out players: the gain in log-likelihood over the quartic.
    """

    series: MetaSeries
    behaviour: Behaviour
    used: Mapping[str, Estimate]
    tried: tuple[Estimate, ...]
    responses: pd.DataFrame
    unidentified: Mapping[str, str]
    sample: Mapping[str, int]
    command: str

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """80% intervals of what was estimated."""
        return {key: self.used[key].allowed[1:] for key in Behaviour.model_fields if key in self.used}

    @property
    def estimates(self) -> pd.DataFrame:
        """Each estimator's own result, before it is held to a key's range, and whether it was sharp enough to use."""
        rows = [(each.key, each.source, each.value, *each.interval, each.identified) for each in self.tried]
        return pd.DataFrame(rows, columns=["parameter", "source", "estimate", "low", "high", "sharp"])

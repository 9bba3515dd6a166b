"""What `fit` finds."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from deckflux.core.series import MetaSeries
from deckflux.sim.choice.behaviour import Behaviour, Turnover
from deckflux.studies.fit.estimate import KeyEstimate
from deckflux.studies.fit.held_out import ReplayScores


@dataclass(frozen=True, eq=False, repr=False)
class FitFindings:
    """A fitted `behaviour`. `unidentified` says of each key that stayed at its default why it did.

    `responses` compares the response shapes on held-out players: the gain in log-likelihood over the quartic.
    After tuning to a replay, `series` is the earlier part, `tuned` the keys that it set and `replay` its scores.
    """

    series: MetaSeries
    with_turnover: Behaviour
    used: Mapping[str, KeyEstimate]
    tried: tuple[KeyEstimate, ...]
    responses: pd.DataFrame
    unidentified: Mapping[str, str]
    sample: Mapping[str, int]
    periods_given: int
    command: str = ""
    tuned: tuple[str, ...] = ()
    replay: ReplayScores | None = None

    @property
    def behaviour(self) -> Behaviour:
        """Without `turnover`, so that a what-if's baseline stays at rest."""
        return Behaviour(**self.with_turnover.model_dump(exclude_unset=True, exclude=set(Turnover.model_fields)))

    @property
    def turnover(self) -> dict[str, float]:
        """`fade` and `drift`, as far as they were found."""
        return {key: getattr(self.with_turnover, key) for key in Turnover.model_fields if key not in self.unidentified}

    @property
    def keys_by_evidence(self) -> list[str]:
        """Every behaviour key, the tuned and fitted ones first."""
        numbers = {*self.used, *self.tuned}
        return sorted(Behaviour.model_fields, key=lambda key: (key in self.unidentified, key not in numbers))

    def basis(self, key: str) -> str:
        """What a key's value rests on."""
        if key in self.unidentified:
            return f"not identified: {self.unidentified[key]}"
        if key in self.tuned:
            return f"tuned to a replay's {'turnover, leaders and entropy' if key == 'drift' else 'distance'}"
        if key.endswith("response"):
            return "no other shape did clearly better on held-out players"
        return f"fitted to {self.used[key].source if key in self.used else 'switches'}"

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """80% intervals of what was estimated."""
        return {key: self.used[key].allowed[1:] for key in Behaviour.model_fields if key in self.used}

    @property
    def estimates(self) -> pd.DataFrame:
        """Each estimator's own result, before it is held to a key's range, and whether it was sharp enough to use."""
        rows = [(each.key, each.source, each.value, *each.interval, each.identified) for each in self.tried]
        return pd.DataFrame(rows, columns=["parameter", "source", "estimate", "low", "high", "sharp"])

"""How far a game's shares wander by themselves, as the model has learned it up to a start."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.play_table import PlayTable
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.state_space.belief import Belief
from deckflux.sim.state_space.kernel import APPEAL, DISPERSION, FADE, FIELDS, MM, SHARE, XM, XX, step_scale
from deckflux.sim.state_space.shocks import Shock
from deckflux.sim.state_space.tracking import usual_filters

_MONTH, _RECENT_DAYS = 28, 56


@dataclass(frozen=True, eq=False)
class Drift:
    """The filters that fit a series. It holds nothing of any one deck, so it serves for new decks too."""

    parameters: Floats  # [filter, parameter]
    weights: Floats  # [filter]
    unsettled: Floats  # [filter]: the variance of a usual deck's log appeal once its share is known: its unknown trend
    stir: float = 0.0
    sample_size: float = np.inf  # the independent decks that would be as precise as four weeks of the game's data

    @classmethod
    def usual(cls) -> Self:
        """That of a game with no history to learn from."""
        parameters, log_prior = usual_filters(Behaviour())
        return cls(parameters, np.exp(log_prior) / np.exp(log_prior).sum(), np.zeros(len(parameters)))

    @classmethod
    def of(cls, belief: Belief, play: PlayTable) -> Self:
        """From the belief at the end of `play`."""
        belief = belief.likely()
        state = belief.state
        trends = state[..., MM] - state[..., XM] ** 2 / np.maximum(state[..., XX], 1e-300)
        unsettled = (state[..., SHARE] * trends.clip(0) / step_scale(state[..., SHARE])).sum(axis=1)
        recent = play.ends > play.ends[-1] - _RECENT_DAYS
        counted = play.counts[recent].sum() * _MONTH / (play.ends[-1] - play.starts[recent][0])
        size = counted / (belief.weights @ belief.parameters[:, DISPERSION]) if play.has_counts and counted else np.inf
        return cls(belief.parameters, belief.weights, unsettled, belief.stir, float(size))

    def variances(self, shares: Floats, days: Sequence[float], shocks: Sequence[Shock]) -> Floats:
        """`[day, deck]`: the relative variance of decks that are expected to hold `shares`, which are all above 0.

        Days are counted from the start, and both they and the `shocks` are in time order.
        """
        state, parameters = np.zeros((len(self.weights), len(shares), FIELDS)), self.parameters.copy()
        state[..., SHARE], state[..., APPEAL], parameters[:, FADE] = shares, np.log(shares), 0.0
        state[..., MM] = self.unsettled[:, None] * step_scale(shares)
        belief = Belief((), 0.0, state, parameters, np.log(self.weights), 0 * self.weights, stir=self.stir)
        coming, variances = list(shocks), []
        for day in days:
            while coming and coming[0].day < day:
                belief.shake(coming.pop(0))
            belief.advance(day)
            variances.append(belief.relative_variance)
        return np.array(variances)

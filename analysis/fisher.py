"""The Fisher information of a meta's shares with respect to a control parameter, and its peaks: the tipping points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from deckflux.core.arrays import Floats

# A peak has this many times the information of the lowest step on each side of it.
PEAK_RATIO = 1.5
# What a peak moves beyond its surroundings, as a Fisher distance: two points of share between two even decks.
_LEAST_EXCESS = 0.04


@dataclass(frozen=True, eq=False)
class SharePath:
    """`shares[value, deck]` at rising `values` of a parameter θ, with their standard `errors` (0 if exact).

    A step lies between two neighbouring values.
    """

    values: Floats
    shares: Floats
    errors: Floats

    @cached_property
    def information(self) -> Floats:
        """`[step]`: `I(θ) = Σ_i (∂s_i/∂θ)² / s_i`, per unit of θ squared.

        It is taken as `(d / Δθ)²` with the Fisher distance `d = 2 arccos Σ_i √(s_i s'_i)`, which stays finite where a
        share is 0. For two decks with a logistic share p of slope k, it nears `k² p (1 − p)` as the steps shrink.
        """
        chords = np.linalg.norm(np.diff(np.sqrt(self.shares), axis=0), axis=1)
        return np.asarray((4 * np.arcsin(chords / 2) / np.diff(self.values)) ** 2)

    def peaks(self) -> list[int]:
        """The steps at which the shares move clearly faster than both before and after, beyond their errors."""
        from scipy.signal import find_peaks

        widths, speeds = np.diff(self.values), np.sqrt(self.information)
        noise = self._step_noise() / widths
        tops, found = find_peaks(speeds, prominence=0)
        peaks = []
        for top, left, right in zip(tops, found["left_bases"], found["right_bases"], strict=True):
            floor = (speeds + noise)[[left, right]].max()
            excess = np.maximum(speeds - floor, 0)[left:right] @ widths[left:right]
            if speeds[top] - 2 * noise[top] >= np.sqrt(PEAK_RATIO) * floor and excess >= _LEAST_EXCESS:
                peaks.append(int(top))
        return peaks

    def _step_noise(self) -> Floats:
        """The Fisher distance that errors alone put between neighbours. Few replicates may understate one error."""
        variances = (self.errors**2 / np.where(self.shares > 0, self.shares, np.inf)).sum(axis=1)
        variances = np.maximum(variances, variances.mean())
        return np.asarray(np.sqrt(variances[1:] + variances[:-1]))

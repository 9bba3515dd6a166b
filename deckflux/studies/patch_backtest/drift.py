"""How far shares move without a patch. A what-if's interval leaves this out, but what is observed holds it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from deckflux.analysis.events import event_group
from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Floats
from deckflux.core.intervals import HIGH, LOW, STANDARD_ERRORS

# Periods after a patch's origin that are scored. The first holds the patch itself, with days from before it.
HORIZONS = (2, 3, 4)
# Smaller decks are mostly sampling noise: they set no drift, and their intervals are not scored.
SMALLEST_SCORED = 0.01

_MOST_VOLATILE = 10.0
_NOISES = 20  # added to each draw of a what-if


@dataclass(frozen=True, eq=False)
class Drift:
    """The root of a share p errs by a normal amount of variance `(sampling + volatility · weeks · √p) / 4`."""

    sampling: Floats  # [target]: 1/n at the origin + 1/n at the target
    weeks: Floats  # [target]
    volatility: float | None  # None if the series has no quiet periods before the patch

    def interval(self, draws: Floats, fallback: float) -> Floats:
        """`[low or high, target, deck]` of the shares `draws[draw, target, deck]`, once drift is added."""
        volatility = fallback if self.volatility is None else self.volatility
        roots = np.sqrt(np.clip(draws, 0, 1))
        spread = _spread(roots, self.sampling[:, None], self.weeks[:, None], volatility)
        noises = ndtri((np.arange(_NOISES) + 0.5) / _NOISES)[:, None, None, None]
        return np.asarray(np.clip(np.quantile(roots + noises * spread, [LOW, HIGH], axis=(0, 1)), 0, 1) ** 2)


def measure_drift(view: MetaView, origin: int, targets: Sequence[int]) -> Drift:
    """The volatility under which "nothing changes" had 80% intervals in the quiet periods up to `origin`."""
    shares, weeks = view.shares, view.weeks
    # Where shares come without counts, their noise is part of the volatility.
    noise = np.divide(1, view.sample_sizes, out=np.zeros(len(weeks)), where=view.sample_sizes > 0)
    rows = []
    for first, last in _quiet_pairs(view, origin):
        if (later := shares[last] * (shares[first] > 0)).any():
            gaps = noise[first] + noise[last], weeks[last] - weeks[first]
            rows.append(quiet_moves(shares[first], later / later.sum(), *gaps))
    return Drift(noise[origin] + noise[list(targets)], weeks[list(targets)] - weeks[origin], volatility_of(rows))


def quiet_moves(before: Floats, after: Floats, sampling: float, weeks: float) -> Floats:
    """What one stretch without a patch shows, from the shares at its ends: a row for `volatility_of`."""
    scored = before >= SMALLEST_SCORED
    roots = np.sqrt(before[scored])
    return np.stack(np.broadcast_arrays(np.abs(np.sqrt(after[scored]) - roots), roots, sampling, weeks))


def volatility_of(rows: Sequence[Floats]) -> float | None:
    return _volatility(*np.hstack(rows)) if sum(row.size for row in rows) else None


def _spread(roots: Floats, sampling: Floats, weeks: Floats, volatility: float) -> Floats:
    return np.asarray(np.sqrt(sampling + volatility * weeks * roots) / 2)


def _volatility(moves: Floats, roots: Floats, sampling: Floats, weeks: Floats) -> float:
    from scipy.optimize import brentq

    def excess(volatility: float) -> float:
        reach = STANDARD_ERRORS * _spread(roots, sampling, weeks, volatility)
        return float(np.quantile(moves - reach, HIGH - LOW))

    if excess(0) <= 0:
        return 0.0
    return _MOST_VOLATILE if excess(_MOST_VOLATILE) > 0 else float(brentq(excess, 0, _MOST_VOLATILE))


def _quiet_pairs(view: MetaView, origin: int) -> list[tuple[int, int]]:
    """Spans without an event. They also skip the periods that score an earlier patch, which must teach no other."""
    unsettled = np.zeros(len(view.periods), bool)
    for event in view.events:
        first = view.periods.index(event.period)
        unsettled[first : first + (max(HORIZONS) if event_group(event.kind) == "patch" else 1)] = True
    spans = ((last - horizon, last) for horizon in HORIZONS for last in range(horizon, origin + 1))
    return [(first, last) for first, last in spans if not unsettled[first : last + 1].any()]

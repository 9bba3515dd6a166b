"""Top up a period's thin sample of decks from the periods before it."""

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.evidence import Evidence

# A period that counts this many decks predicts the next as well alone as with its past.
FULL_SAMPLE = 500.0
_HALF_LIFE = 2.0  # periods
# A deck that is not seen any more has gone once it is down to this many decks of the sample.
_GONE = 0.25


def pool_shares(evidence: Evidence) -> tuple[Floats, Floats]:
    """Shares and counts `[period, deck]`, each from that period and earlier ones.

    Earlier decks fill a sample up to `FULL_SAMPLE`, as far as the new shares are within sampling error of theirs.
    Nothing is carried across an event, into a period without counts, or between periods that overlap.
    """
    shares, counts = evidence.shares.copy(), evidence.counts.copy()
    shaken = evidence.unsettled | (evidence.still_true < 1).any(axis=1)
    for row in range(1, len(shares)):
        size = counts[row].sum()
        earlier = counts[row - 1].sum() * 2 ** ((evidence.ages[row - 1] - evidence.ages[row]) / _HALF_LIFE)
        if evidence.overlapping or shaken[row] or not (size < FULL_SAMPLE and earlier > 0):
            continue
        worth = _worth(shares[row], size, shares[row - 1], counts[row - 1].sum())
        carried = shares[row - 1] * min(earlier, worth, FULL_SAMPLE - size)
        carried[(shares[row] == 0) & (carried < _GONE)] = 0.0
        counts[row] = shares[row] * size + carried
        shares[row] = counts[row] / counts[row].sum()
    return shares, counts


def _worth(new: Floats, size: float, old: Floats, old_size: float) -> float:
    """The sample size m at which the old shares would be as far from the new as they are: χ²/df = 1 + size/m."""
    both = (new * size + old * old_size) / (size + old_size)
    seen = both > 0
    excess = size * ((new - old)[seen] ** 2 / both[seen]).sum() / max(seen.sum() - 1, 1) - 1
    return float(size / excess) if excess > 0 else np.inf

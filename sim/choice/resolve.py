"""The one place that turns what a user wrote about behaviour into the behaviour that is used."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.kernels import log_frequency_response
from deckflux.core.notes import Note
from deckflux.sim.choice.behaviour import Behaviour, Ranges
from deckflux.sim.choice.tables import BehaviourFile, BehaviourLike, BehaviourTable, SegmentTable

_FREQUENCY = "frequency_strength"
# The most gain that `_steadied` leaves, which few periods of the real series pass; and the step that measures a slope.
_STEADY_GAIN, _NUDGE = 0.65, 0.002


@dataclass(frozen=True)
class Segment:
    name: str
    size: float  # fraction of all players
    behaviour: Behaviour


@dataclass(frozen=True)
class Resolved:
    """`common` is what the segments start from, and `fitted_ranges` the 80% intervals of a fit that still apply."""

    common: Behaviour
    segments: tuple[Segment, ...]
    fitted_ranges: Ranges
    notes: tuple[Note, ...]


def resolve(
    source: BehaviourFile, table: Behaviour, segments: Sequence[SegmentTable] = (), start_shares: Floats | None = None
) -> Resolved:
    """The defaults, then the preset or file `source`, then the keys that `table` states, then each segment's own.

    A run gives its `start_shares`, at which a default `frequency_strength` is lowered until they are a stable rest.
    """
    stated = table.stated()
    ranges = {key: ends for key, ends in source.intervals.items() if key not in stated}
    common, notes = source.behaviour.model_copy(update=stated), []
    default = Behaviour().frequency_strength
    assumed = _FREQUENCY not in stated and _FREQUENCY not in ranges and common.frequency_strength == default
    if start_shares is not None and assumed and common.anchor == 1:
        common = _steadied(common, start_shares)
        if (lowered := common.frequency_strength) != default:
            notes.append(
                Note(
                    f"{_FREQUENCY} is {lowered:g} in place of the default {default:g}, under which decks of such "
                    "similar shares would drift apart with no event. State it in [behaviour] to have your own value."
                )
            )
    total = sum(each.share for each in segments)
    groups = [Segment(each.name, each.share / total, common.model_copy(update=each.stated())) for each in segments]
    return Resolved(common, tuple(groups or [Segment("everyone", 1.0, common)]), ranges, tuple(notes))


def behaviour_of(given: BehaviourLike | None) -> Behaviour:
    """The behaviour that a preset's name, a file or some keys stand for, outside any scenario."""
    table = BehaviourTable.of(given)
    return resolve(table.source(), table).common


def _steadied(behaviour: Behaviour, shares: Floats) -> Behaviour:
    """The behaviour with `frequency_strength` lowered, if need be, until `shares` are a stable rest.

    A deck that gets ahead by chance draws more players. Where that feedback has a gain above 1, as it has among a few
    decks of similar share, the meta runs away from a start at which it was observed to stay.
    """
    gaps, shape, softness = shares[:, None] - shares[None, :], behaviour.frequency_response, behaviour.softness
    above, below = (log_frequency_response(gaps + nudge, shape, softness) for nudge in (_NUDGE, -_NUDGE))
    slopes = (above - below) / (2 * _NUDGE)
    feedback = np.diag(shares * (slopes @ shares)) - np.outer(shares, shares) * slopes
    own_deck = 1 + 2 * shares @ shares  # staying put responds too, which doubles the gain between two decks
    gain = behaviour.frequency_strength * float(own_deck * np.linalg.eigvalsh(feedback)[-1])
    if gain <= _STEADY_GAIN:
        return behaviour
    return behaviour.model_copy(update={_FREQUENCY: round(behaviour.frequency_strength * _STEADY_GAIN / gain, 3)})

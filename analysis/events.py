"""A series' events in the paper's three groups, and the relabels that are no change to the game."""

from collections.abc import Iterable, Sequence
from typing import Literal, get_args

from deckflux.core.names import fold
from deckflux.core.series import Period, SeriesEvent

EventGroup = Literal["rotation", "expansion", "patch", "relabel"]
GROUPS: tuple[EventGroup, ...] = get_args(EventGroup)
EVENT_LINES_NOTE = "Vertical lines: solid for a rotation, dash-dot for an expansion, dotted for a patch."


def event_group(kind: str) -> EventGroup:
    """Every small change (nerf, buff, ban, unban, rules) is a patch, and a release is an expansion.

    >>> event_group("ban"), event_group("expansion")
    ('patch', 'expansion')
    """
    if fold(kind) == "release":
        return "expansion"
    return next((group for group in GROUPS if group in fold(kind)), "patch")


def groups_by_position(periods: Sequence[Period], events: Iterable[SeriesEvent]) -> dict[int, EventGroup]:
    """The largest kind of change in each period that has one, by the period's position."""
    positions = {period: position for position, period in enumerate(periods)}
    found: dict[int, set[EventGroup]] = {}
    for event in events:
        if event.period is not None and event.period in positions:
            found.setdefault(positions[event.period], set()).add(event_group(event.kind))
    return {position: min(found[position], key=GROUPS.index) for position in sorted(found)}

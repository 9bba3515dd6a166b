"""Entropy and AIS before and after each kind of event."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from deckflux.core.events import GROUPS, EventGroup
from deckflux.core.intervals import HIGH
from deckflux.core.series import Period, SeriesEvent
from deckflux.core.time_axis import TimeAxis

# Periods followed after an event's first.
_FOLLOWED = 4
QUIET = "no event"
_MEASURES = ("entropy", "ais")


def groups_by_position(periods: Sequence[Period], events: Iterable[SeriesEvent]) -> dict[int, EventGroup]:
    """The largest kind of change in each period that has one, by the period's position."""
    positions: dict[Period | None, int] = {period: position for position, period in enumerate(periods)}
    smallest_first = sorted(events, key=lambda event: -GROUPS.index(event.group))
    return dict(sorted({positions[e.period]: e.group for e in smallest_first if e.period in positions}.items()))


class Aftermath(NamedTuple):
    """The periods that show what followed an event, as rows of the time axis."""

    start: int  # the event's own period; changes are from the one before
    kind: str  # an `EventGroup`, or `QUIET`
    label: str
    rows: range  # from the first period that lies mostly after it


def aftermaths(events: Sequence[SeriesEvent], time: TimeAxis) -> Iterator[Aftermath]:
    """What follows each event, until the next event, a gap, or five periods.

    Events of one period count once, as their largest kind. Periods that are not next to an event are followed too, as
    the kind "no event": the yardstick for the others. An event that has no period just before it is left out.
    """
    periods = time.periods
    groups = groups_by_position(periods, events)
    after_gaps = np.flatnonzero(time.after_gap).tolist()
    quiet_from = 0
    for start, period in enumerate(periods):
        inside = [event for event in events if event.period == period]
        next_event = min([len(periods), *(position for position in (*groups, *after_gaps) if position > start)])
        late = bool(inside) and all(time.part_before(event) > 0.5 for event in inside)
        first = min(start + late, next_event - 1)
        quiet_from = first + 2 if inside else quiet_from
        if start > 0 and start not in after_gaps and (inside or start >= quiet_from):
            rows = range(first, min(first + _FOLLOWED + 1, next_event))
            label = "; ".join(dict.fromkeys(event.label or event.kind for event in inside))
            yield Aftermath(start, groups.get(start, QUIET), label, rows)


def event_changes(information: pd.DataFrame, events: Sequence[SeriesEvent], time: TimeAxis) -> pd.DataFrame:
    """A row for each period of each of the `aftermaths`, with its change from the last period wholly before the event.

    `information` has entropy, ais and new_deck_share for each period of `time`.
    """
    values = information[[*_MEASURES, "new_deck_share"]].to_numpy(float)
    rows = []
    for start, kind, label, followed in aftermaths(events, time):
        for periods_after, row in enumerate(followed):
            (entropy, ais, new), (past_entropy, past_ais, _) = values[row], values[start - 1]
            measured = past_entropy, entropy, entropy - past_entropy, past_ais, ais, ais - past_ais, new
            rows.append((time.periods[start], kind, label, periods_after, *measured))
    measures = [f"{name}{part}" for name in _MEASURES for part in ("_before", "", "_change")]
    return pd.DataFrame(rows, columns=["period", "kind", "label", "periods_after", *measures, "new_deck_share"])


def event_study(changes: pd.DataFrame) -> pd.DataFrame:
    """The mean of `event_changes` by kind and `periods_after`, with Student's 80% interval across the events."""
    ordered = changes.assign(kind=pd.Categorical(changes["kind"], [*GROUPS, QUIET]))
    grouped = ordered.groupby(["kind", "periods_after"], observed=True)
    study = grouped.size().to_frame("events")
    for name in _MEASURES:
        change = grouped[f"{name}_change"]
        mean = change.mean().astype(float)
        margin = stdtrit(np.maximum(change.count() - 1, 1), HIGH) * change.sem().astype(float)
        study[f"{name}_change"], study[f"{name}_low"], study[f"{name}_high"] = mean, mean - margin, mean + margin
    study["new_deck_share"] = grouped["new_deck_share"].mean()
    return study.reset_index().astype({"kind": str})

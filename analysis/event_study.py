"""Entropy and AIS before and after each kind of event."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from deckflux.analysis.events import GROUPS, groups_by_position
from deckflux.core.intervals import HIGH
from deckflux.core.period_labels import is_date, steps_from_first
from deckflux.core.series import SeriesEvent

# Periods followed after an event's first.
FOLLOWED = 4
QUIET = "no event"
_MEASURES = ("entropy", "ais")


def event_changes(
    information: pd.DataFrame, events: Sequence[SeriesEvent], period_days: float | None = None
) -> pd.DataFrame:
    """A row for each event and each period that follows it, until the next event or `periods_after` 4.

    Changes are from the last period wholly before the event, and `periods_after` 0 is the first period that lies
    mostly after it. Events of one period count once, as their largest kind. Periods that are not next to an event
    are followed too, as the kind "no event": the yardstick for the others. No change is taken across a gap.
    """
    periods = information["period"].tolist()
    groups = groups_by_position(periods, events)
    values = information[[*_MEASURES, "new_deck_share"]].to_numpy(float)
    after_gaps = (np.flatnonzero(np.diff(steps_from_first(periods)) > 1) + 1).tolist()
    rows, quiet_from = [], 0
    for start, period in enumerate(periods):
        own = [event for event in events if event.period == period]
        next_event = min([len(periods), *(position for position in (*groups, *after_gaps) if position > start)])
        late = bool(own) and all(_is_late(event, period_days) for event in own)
        first = min(start + late, next_event - 1)
        quiet_from = first + 2 if own else quiet_from
        if start == 0 or start in after_gaps or (not own and start < quiet_from):
            continue
        for row in range(first, min(first + FOLLOWED + 1, next_event)):
            (entropy, ais, new), (past_entropy, past_ais, _) = values[row], values[start - 1]
            measured = past_entropy, entropy, entropy - past_entropy, past_ais, ais, ais - past_ais, new
            rows.append((period, groups.get(start, QUIET), _labels(own), row - first, *measured))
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
        reach = stdtrit(np.maximum(change.count() - 1, 1), HIGH) * change.sem().astype(float)
        study[f"{name}_change"], study[f"{name}_low"], study[f"{name}_high"] = mean, mean - reach, mean + reach
    study["new_deck_share"] = grouped["new_deck_share"].mean()
    return study.reset_index().astype({"kind": str})


def _labels(events: Iterable[SeriesEvent]) -> str:
    return "; ".join(dict.fromkeys(event.label or event.kind for event in events))


def _is_late(event: SeriesEvent, period_days: float | None) -> bool:
    """Whether more than half of the event's period came before it."""
    if not (period_days and event.date and is_date(event.period)):
        return False
    return (pd.Timestamp(event.date[:10]) - pd.Timestamp(str(event.period)[:10])).days > period_days / 2

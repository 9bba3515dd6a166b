"""Entropy and AIS before and after each kind of event."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from deckflux.analysis.events import GROUPS, groups_by_position
from deckflux.analysis.intervals import HIGH
from deckflux.analysis.series import SeriesEvent

# Periods followed after the one that an event falls in.
FOLLOWED = 4
QUIET = "no event"
_MEASURES = ("entropy", "ais")


def event_changes(information: pd.DataFrame, events: Sequence[SeriesEvent]) -> pd.DataFrame:
    """A row for each event and each period from its own (`periods_after` 0) until the next event, at most 4 later.

    Changes are from the period before the event. Events of one period count once, as their largest kind. Every period
    with no event in it or just before it is followed too, as the kind "no event": the yardstick for the others.
    """
    periods = information["period"].tolist()
    groups = groups_by_position(periods, events)
    values = information[[*_MEASURES, "new_deck_share"]].to_numpy(float)
    rows = []
    for start in range(1, len(periods)):
        if start not in groups and start - 1 in groups:
            continue
        label = _labels(event for event in events if event.period == periods[start])
        end = min([start + FOLLOWED + 1, len(periods), *(position for position in groups if position > start)])
        for row in range(start, end):
            (entropy, ais, new), (past_entropy, past_ais, _) = values[row], values[start - 1]
            measured = past_entropy, entropy, entropy - past_entropy, past_ais, ais, ais - past_ais, new
            rows.append((periods[start], groups.get(start, QUIET), label, row - start, *measured))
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

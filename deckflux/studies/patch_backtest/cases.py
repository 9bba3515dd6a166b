"""A series' patches as cases: what was known before each and, kept apart from that, what happened."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Floats
from deckflux.core.names import fold, unknown
from deckflux.core.period_labels import is_date
from deckflux.core.series import MetaSeries, Period, SeriesEvent
from deckflux.sim.choice.tables import BehaviourTable
from deckflux.studies.card_holders import CardRecords
from deckflux.studies.patch_backtest.drift import HORIZONS, Drift, measure_drift
from deckflux.studies.patch_backtest.question import Question, decks_named, pose

KINDS = ("nerf", "buff", "ban")
LIST_BANS = "bans from lists"

# Snapshots have no period length, so those taken this many days after a patch are scored.
_SNAPSHOT_DAYS = range(7, 29)
_ADVICE = "name its decks in the archetypes column of the events, or give --holders"


def label_of(events: Sequence[SeriesEvent], when: Period) -> str:
    return " and ".join(dict.fromkeys(event.label or f"The {event.kind} of {when}" for event in events))


def among_known(shares: Floats) -> Floats:
    """Shares `[..., deck]` that are short of 1 by new decks, scaled up to it."""
    return np.asarray(shares / np.maximum(shares.sum(axis=-1, keepdims=True), 1e-12))


@dataclass(frozen=True, eq=False)
class Case:
    """One patch. `origin` and `targets` are positions among the periods of `series`."""

    series: MetaSeries
    label: str
    when: str
    origin: int
    targets: list[int]
    question: Question
    drift: Drift

    @cached_property
    def observed(self) -> Floats:
        """`[target, deck]`. A row is short of 1 by the decks that were not played at the origin."""
        return MetaView(self.series).select(np.array(self.targets), self.question.setup.start.archetypes).shares

    @property
    def as_predicted(self) -> Floats:
        """`observed`, as shares of what the prediction covers."""
        return among_known(self.observed)

    @property
    def target_labels(self) -> list[Period]:
        return [self.series.periods[target] for target in self.targets]

    @property
    def family(self) -> str:
        """Patches that are predicted by the same constants."""
        return "bans" if any(kind == "ban" for kind, _ in self.question.changes) else "nerfs and buffs"

    @property
    def is_rotation(self) -> bool:
        return False

    def is_same_patch(self, other: "Case") -> bool:
        """In whatever series: by its date or, where periods are numbers, by its label and period."""
        return self.when == other.when and (self.label == other.label or is_date(self.when))

    def may_learn_from(self, other: "Case") -> bool:
        """Bans from bans and nerfs from nerfs; not from itself, nor from a patch that overlaps its own aftermath."""
        if self.family != other.family or other.is_rotation or self.is_same_patch(other):
            return False
        return self.series is not other.series or other.targets[-1] <= self.origin or other.origin > self.targets[-1]


def find_cases(
    series: MetaSeries, records: CardRecords, behaviour: BehaviourTable, elsewhere: Collection[SeriesEvent] = ()
) -> Iterator[Case | str]:
    """A case for each period with a patch that is not scored `elsewhere`, and warnings of what is left out."""
    patches = [event for event in series.events if event.kind in KINDS and event not in elsewhere]
    if not elsewhere and not any(event.period in series.periods for event in patches):
        yield f"No nerf, buff or ban falls within {series.name}; list them in its events.csv."
    for position, period in enumerate(series.periods):
        if events := [event for event in patches if event.period == period]:
            label = label_of(events, period)
            for found in _case(series, label, position - 1, events, records, behaviour):
                yield f"{label} ({series.name}) {found}." if isinstance(found, str) else found


def _case(
    series: MetaSeries,
    label: str,
    origin: int,
    events: Sequence[SeriesEvent],
    records: CardRecords,
    behaviour: BehaviourTable,
) -> Iterator[Case | str]:
    view = MetaView(series)
    played = np.asarray(view.played.any(axis=1))
    date = max((event.date for event in events if event.date), default=None)
    steps = {target: count for target, count in _steps_to_targets(series, origin, date) if played[target]}
    if not steps and played[origin + 1] and _fills_its_period(series, origin + 1, date):
        steps = {origin + 1: 1}
    if origin < 0 or not played[origin]:
        yield "is left out: the series has no shares from the period before it"
    elif not steps:
        yield "is left out: the series ends, or another event comes, too close to it"
    elif not (question := pose(series, origin, events, records, list(steps.values()), behaviour)).changes:
        yield f"is left out: no deck played before it is known to be hit; {_ADVICE}"
    elif question.removed.all():
        yield "is left out: it bans every deck"
    else:
        yield from _unplaced(events, question)
        drift = measure_drift(view, origin, list(steps))
        yield Case(series, label, date or str(series.periods[origin + 1]), origin, list(steps), question, drift)


def _steps_to_targets(series: MetaSeries, origin: int, date: str | None) -> Iterator[tuple[int, int]]:
    """Each period to score, until another event comes, with the simulated periods from the patch to its end."""
    dated = date is not None and is_date(series.periods[0])
    for target, period in enumerate(series.periods[origin + 1 :], origin + 1):
        kinds = {event.kind for event in series.events if event.period == period}
        if kinds.difference(KINDS if target == origin + 1 else ()):
            return
        days = (pd.Timestamp(period) - pd.Timestamp(str(date))).days if dated else 0
        if dated and not series.period_days:
            if days in _SNAPSHOT_DAYS:
                yield target, round(days / 7)
        elif target - origin in HORIZONS:
            steps = max(round(days / series.period_days) + 1, 1) if dated and series.period_days else target - origin
            yield target, steps


def _fills_its_period(series: MetaSeries, position: int, date: str | None) -> bool:
    """Whether the period at `position` begins on the day of the patch, and holds no other kind of event."""
    period = series.periods[position]
    alone = all(event.kind in KINDS for event in series.events if event.period == period)
    return alone and bool(series.period_days) and date == period


def _unplaced(events: Sequence[SeriesEvent], question: Question) -> Iterator[str]:
    held = {holding.card for _, holding in question.changes}
    unsized = {holding.card for kind, holding in question.changes if kind != "ban" and not holding.kind}
    for event in events:
        if cards := [card for card in event.cards if fold(card) in unsized]:
            yield f"takes the change to {', '.join(map(repr, cards))} for one mana; give its kind in --changes"
        if not event.archetypes and (cards := [card for card in event.cards if fold(card) not in held]):
            yield f"is predicted without {', '.join(map(repr, cards))}, which no deck is known to hold; {_ADVICE}"
        for name in event.archetypes:
            if not decks_named(name, question.setup):
                cause = unknown("archetype", name, question.setup.start.archetypes)
                yield f"names a deck that was not played before it ({cause})"

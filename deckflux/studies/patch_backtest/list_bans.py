"""Bans and rotations in a series with lists: predicted from the lists alone, and scored on the days that follow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.names import find_card_name
from deckflux.core.period_labels import is_date
from deckflux.core.series import MetaSeries, Period, SeriesEvent, is_unclassified
from deckflux.sim.choice.tables import BehaviourTable
from deckflux.sim.events import Ban, Event
from deckflux.sim.events.adapting import HIT_HOLDING, ban_facts, heading_under
from deckflux.sim.scenario.assumptions import draw_assumptions
from deckflux.sim.scenario.known_play import YEAR, recency
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.world.bans import BanFacts
from deckflux.studies.patch_backtest.cases import LIST_BANS, Case, label_of
from deckflux.studies.patch_backtest.constants import DEFAULT, MODELS, Keys
from deckflux.studies.patch_backtest.drift import Drift, quiet_moves, volatility_of
from deckflux.studies.patch_backtest.question import Question

# The days after a ban that are scored. Lists of the first two can still hold the card.
FIRST_DAY, LAST_DAY = 2, 29
_FEWEST_DAYS, _FEWEST_ENTRIES = 7, 30


@dataclass(frozen=True, eq=False)
class ListQuestion(Question):
    """Its one target is the mean over `steps`, which are weeks."""

    table: ClassVar[str] = "bans"

    cards: tuple[str, ...]
    facts: BanFacts
    learned: Keys = field(default_factory=dict)  # from other bans; empty for the values that ship

    @property
    def hit(self) -> Bools:
        return self.facts.exposure.holding >= HIT_HOLDING

    @property
    def models(self) -> Mapping[str, Sequence[Keys]]:
        return {name: [self.learned if name == DEFAULT else {}] * len(own) for name, own in MODELS.items()}

    def pro_rata(self, loss: float) -> Floats:
        """The lists that hold a card keep `1 - loss` of their players, and all is scaled back to 1."""
        kept = self.facts.shares * (1 - loss * self.facts.exposure.holding)
        return np.asarray(kept / kept.sum())

    def at_targets(self, shares: Floats) -> Floats:
        return np.asarray(shares[self.steps, : len(self.hit)].mean(axis=0, keepdims=True))

    def events(self) -> list[Event]:
        return [Ban(cards=self.cards, replace="adapt")]

    def drawn_change(self, setup: Setup, number: int) -> Floats:
        """`[deck]`, under one draw of the assumptions: where a run would settle, without the cost of running it."""
        assumed = draw_assumptions(setup, number)
        return (
            heading_under(assumed, self.facts._replace(shares=assumed.shares), setup.scenario.seed, 1) - assumed.shares
        )


@dataclass(frozen=True, eq=False)
class ListCase(Case):
    question: ListQuestion
    outcome: Floats  # [deck]: of the classified entries of the days scored
    days: str
    rotates: bool

    @property
    def observed(self) -> Floats:
        return self.outcome[None]

    @property
    def as_predicted(self) -> Floats:
        return self.observed

    @property
    def target_labels(self) -> list[Period]:
        return [self.days]

    @property
    def family(self) -> str:
        return LIST_BANS

    @property
    def is_rotation(self) -> bool:
        return self.rotates


def scored_from_lists(series: MetaSeries) -> list[SeriesEvent]:
    """The bans and rotations that have a date and cards, if the series has dated lists."""
    if series.lists is None or not is_date(series.periods[0]) or series.lists.entries["date"].isna().any():
        return []
    return [event for event in series.events if event.is_removal and event.date and event.cards]


def find_list_cases(series: MetaSeries, behaviour: BehaviourTable) -> Iterator[Case | str]:
    """A case for each date with such an event, and warnings of what is left out."""
    by_date: dict[str, list[SeriesEvent]] = {}
    for event in scored_from_lists(series):
        by_date.setdefault(str(event.date)[:10], []).append(event)
    for date, events in sorted(by_date.items()):
        label = label_of(events, date)
        try:
            yield _case(series, date, label, events, behaviour)
        except InputError as error:
            yield f"{label} ({series.name}) is left out: {error.cause}."


def _pose(series: MetaSeries, date: str, cards: Sequence[str], weeks: int, behaviour: BehaviourTable) -> ListQuestion:
    """The what-if that `run` would start on the eve of `date`."""
    eve = pd.Timestamp(date) - pd.Timedelta(days=1)
    keys = {"meta": {"data": series, "start": str(eve.date())}, "periods": weeks, "period_days": 7}
    setup = load_setup(keys | {"behaviour": behaviour})
    played = sorted({card for name in cards if (card := find_card_name(name, setup.catalogue.played))})
    if not played:
        raise InputError("no deck that was played before it holds any of its cards")
    facts = ban_facts(setup.world(), dict.fromkeys(played, 0), {})
    return ListQuestion(setup, (), list(range(1, weeks + 1)), tuple(played), facts)


def _case(series: MetaSeries, date: str, label: str, events: Sequence[SeriesEvent], behaviour: BehaviourTable) -> Case:
    assert series.lists is not None
    day, entries = pd.Timestamp(date), series.lists.entries
    pooled = [name for name in entries["archetype"].unique() if is_unclassified(name)]
    entries = entries[entries["in_shares"] & ~entries["archetype"].isin(pooled)]
    days, (decks, names) = (entries["date"] - day).dt.days.to_numpy(), pd.factorize(entries["archetype"])
    changes = np.array([(pd.Timestamp(event.date[:10]) - day).days for event in series.events if event.date])
    last = int(min(LAST_DAY, days.max(), *changes[changes > 0] - 1))
    scored = (days >= FIRST_DAY) & (days <= last)
    if (days < 0).all() or (days >= 0).all():
        raise InputError(f"the series has no lists from {'after' if days.max() < 0 else 'before'} it")
    if last < _FEWEST_DAYS or scored.sum() < _FEWEST_ENTRIES:
        raise InputError("the series ends, or another event comes, too close to it")

    question = _pose(series, date, [card for event in events for card in event.cards], round(last / 7), behaviour)
    start, ends = question.setup.start, [str((day + pd.Timedelta(days=count)).date()) for count in (FIRST_DAY, last)]
    outcome = pd.Series(np.bincount(decks[scored], minlength=len(names)) / scored.sum(), names)
    sampling, weeks = np.array([1 / start.sample_size + 1 / scored.sum()]), np.array([last / 7])
    return ListCase(
        series=series,
        label=label,
        when=date,
        origin=series.periods.index(start.period),
        targets=[max(at for at, period in enumerate(series.periods) if str(period)[:10] <= ends[1])],
        question=question,
        drift=Drift(sampling, weeks, volatility_of(list(_quiet_stretches(days, decks, changes)))),
        outcome=outcome.reindex(list(start.archetypes), fill_value=0.0).to_numpy(),
        days=" to ".join(ends),
        rotates=all(event.kind == "rotation" for event in events),
    )


def _quiet_stretches(days: Ints, decks: Ints, changes: Ints) -> Iterator[Floats]:
    """The same prediction of "nothing changes" from each week of the year before that is a month from any event."""
    for origin in range(-LAST_DAY - 1, -YEAR, -7):
        before = recency((origin - 1 - days).astype(float))
        after = ((days >= origin + FIRST_DAY) & (days <= origin + LAST_DAY)).astype(float)
        if min(np.count_nonzero(before), after.sum()) >= _FEWEST_ENTRIES and np.abs(changes - origin).min() > LAST_DAY:
            shares = (np.bincount(decks, weights) / weights.sum() for weights in (before, after))
            sampling = (before**2).sum() / before.sum() ** 2 + 1 / after.sum()
            yield quiet_moves(next(shares), next(shares), sampling, LAST_DAY / 7)

"""Each changed card's role in each deck, the evidence for it, and what hangs on a role that is not known."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from deckflux.core.cards import Role
from deckflux.core.exposure import HIT_HOLDING
from deckflux.core.names import find_card_name
from deckflux.sim.events import Event, Unban
from deckflux.sim.events.base import CardEvent
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.world import World
from deckflux.sim.world.roles import ROLES, CardRoles
from deckflux.studies.experiment import Arm, Experiment
from deckflux.studies.whatif.tables import ArmEffect

SHARES_BY_ROLE = [f"share_if_{role}" for role in ROLES]
# A rotation changes hundreds of cards, and each question costs three runs.
_MOST_ROWS, _MOST_QUESTIONS = 200, 3
# A role is worth asking for if it moves its deck's share by this much.
_WORTH_ASKING = 0.005


def roles_table(arm: ArmEffect) -> pd.DataFrame:
    """A row for each changed card and each deck that plays it, the largest first. `role` is the likeliest one."""
    world, unpatched = arm.expected.world, arm.baseline.expected.world.changed_cards
    shares = np.maximum(arm.baseline_shares[-1], arm.shares[-1])
    unbanned = {hit.card for each in arm.expected.card_effects if isinstance(each.event, Unban) for hit in each.hits}
    pairs = [
        (changed.roles, deck)
        for card, changed in sorted(world.changed_cards.items())
        if card not in unpatched or any(_names(event, card) for event in arm.events[len(arm.baseline.events) :])
        for deck in np.flatnonzero(changed.roles.held >= HIT_HOLDING).tolist()
    ]
    pairs.sort(key=lambda pair: (-shares[pair[1]], -pair[0].chances[pair[1], 0]))
    rows = [
        (
            *(roles.card, arm.names[deck], arm.baseline_shares[-1, deck], roles.likeliest[deck], roles.is_known[deck]),
            *(roles.chances[deck, 0].round(9), "; ".join(_evidence(world, roles, deck, roles.card in unbanned))),
        )
        for roles, deck in pairs[:_MOST_ROWS]
    ]
    columns = ["card", "archetype", "baseline_share", "role", "known", "chance_core", "evidence"]
    return pd.DataFrame(rows, columns=columns)


def _evidence(world: World, roles: CardRoles, deck: int, is_unbanned: bool) -> Iterator[str]:
    evidence, name, held = world.catalogue.evidence, world.names[deck], roles.held[deck]
    if roles.stated[deck] or is_unbanned:
        yield "as stated" if roles.stated[deck] else "it takes the card up once that is unbanned"
        return
    if name in evidence.borrowed:
        yield f"it has no list, and borrows that of {evidence.borrowed[name]}"
    if roles.land:
        yield f"a {roles.land}"
    copies = f"{roles.copies_over()[deck] / held:.2g}"
    lists = "every list" if held > 0.995 else f"{held:.0%} of lists"
    yield f"{copies} {'copy' if copies == '1' else 'copies'} in {lists}"
    yield "no other deck plays it" if roles.owned[deck] > 0.995 else f"it plays {roles.owned[deck]:.0%} of all copies"
    if roles.namesake[deck]:
        yield "it is named after the card"
    if roles.lived[deck] >= 0.5:
        yield "it has done well without the card"
    if substitute := evidence.substitute(roles.card, name):
        yield f"its other lists play {substitute}"


def questions_table(setup: Setup, arms: Sequence[ArmEffect], roles: pd.DataFrame) -> pd.DataFrame:
    """For the unknown roles that matter most, the share with which the deck would end under each role."""
    unknown = roles[~roles["known"].astype(bool)]
    stakes = unknown["baseline_share"] * unknown["chance_core"] * (1 - unknown["chance_core"])
    asked = unknown.loc[stakes.sort_values(ascending=False, kind="stable").index]
    asked = asked.groupby("candidate").head(_MOST_QUESTIONS)[["candidate", "card", "archetype", "baseline_share"]]
    events = {arm.name: arm.events for arm in arms}
    trials = [
        (deck, Arm(_with_role(events[candidate], card, deck, role)))
        for candidate, card, deck, _ in asked.to_numpy()
        for role in ROLES
    ]
    runs = Experiment(setup, [arm for _, arm in trials]).expectation()
    shares = [run.shares[-1, run.names.index(deck)] for (deck, _), run in zip(trials, runs, strict=True)]
    asked[SHARES_BY_ROLE] = by_role = np.reshape(shares, (-1, len(ROLES)))
    spreads = np.ptp(by_role, axis=1)
    return asked.iloc[np.argsort(-spreads, kind="stable")[: (spreads >= _WORTH_ASKING).sum()]].reset_index(drop=True)


class _StatedRole(Event):
    """States the role of one of the several cards of a ban or rotation."""

    card: str
    deck: str
    role: Role

    def apply(self, world: World) -> None:
        if self.deck in world.names:
            world.set_roles(world.roles_of(self.card).with_stated({world.names.index(self.deck): self.role}))


def _with_role(events: Sequence[Event], card: str, deck: str, role: Role) -> list[Event]:
    """The events, had the user stated this role."""
    events = [each for event in events for each in _one_card_each(event)]
    if not any(_names(event, card) for event in events):
        return [*(_StatedRole(period=event.period, card=card, deck=deck, role=role) for event in events), *events]
    return [
        event.model_copy(update={"role": {**(event.role if isinstance(event.role, dict) else {}), deck: role}})
        if isinstance(event, CardEvent) and _names(event, card)
        else event
        for event in events
    ]


def _one_card_each(event: Event) -> list[Event]:
    """An unban must state the role itself, since no deck holds the card before it."""
    if isinstance(event, Unban) and event.cards:
        return [event.model_copy(update={"card": card, "cards": ()}) for card in event.cards]
    return [event]


def _names(event: Event, card: str) -> bool:
    """Whether it is an event of this card alone."""
    return bool((name := getattr(event, "card", None)) and find_card_name(name, [card]))

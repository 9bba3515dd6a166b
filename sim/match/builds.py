"""An archetype's lists, and all that follows from their cards alone, worked out once for every run and draw."""

import functools
from collections import defaultdict
from typing import Literal, NamedTuple

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.cards import MANA_PRICE, Card, CardChange, DeckList
from deckflux.sim.match.engine import Engine

# Which way a card change can move a deck.
Direction = Literal["worse", "better", "either"]

# In stat points: what a dearer card still costs a list that the score says would not miss it.
_LEAST_COST_NERF = 0.25
# Real nerfs cost 1.8 times what the score loses (scripts/measure_patch_sizes.py).
_CALIBRATION = 1.8


class Builds:
    """The lists of one archetype in one game. `builds_of` gives the same object for equal lists."""

    def __init__(self, decks: tuple[DeckList, ...], engine: Engine) -> None:
        self.decks, self.engine = decks, engine
        weights = np.array([deck.weight for deck in decks], float)
        self.parts: Floats = weights / weights.sum()  # [list]: its fraction of the archetype's play
        self.moments: Floats = np.array([engine.score_moments(deck) for deck in decks])  # [list, moment, seat, pace]

    @functools.cached_property
    def cards(self) -> dict[str, Card]:
        return {card.name: card for deck in self.decks for card in deck.cards if card.name}

    @functools.cached_property
    def versions(self) -> dict[str, list[tuple[DeckList, Card]]]:
        """By name, each list that holds the card, with each way in which it does."""
        versions = defaultdict(list)
        for deck in self.decks:
            for card in dict.fromkeys(deck.cards):
                versions[card.name].append((deck, card))
        return dict(versions)

    @functools.cached_property
    def copies(self) -> dict[str, float]:
        """Of each card, as a mean over the lists. The nameless cards count as one."""
        copies: dict[str, float] = defaultdict(float)
        for deck, part in zip(self.decks, self.parts.tolist(), strict=True):
            for card in deck.cards:
                copies[card.name] += part
        return dict(copies)

    @functools.cached_property
    def mean_list(self) -> frozenset[tuple[str, float]]:
        return frozenset(self.copies.items())


class Effect(NamedTuple):
    """What a change of cards does to an archetype's lists."""

    builds: Builds
    scored: Floats  # [list, pace]: the change in the mean score
    worth: Floats  # [list, pace]: what the change is taken to be worth
    mean_worth: Floats  # [pace]
    held: list[tuple[Card, float, float]]  # each card as it was, its mean copies, and their part of all that change


@functools.lru_cache(maxsize=4096)
def builds_of(decks: tuple[DeckList, ...], engine: Engine) -> Builds:
    return Builds(decks, engine)


@functools.lru_cache(maxsize=256)
def decks_by_card(*builds: Builds) -> dict[str, list[int]]:
    """For each card, which of these archetypes hold it."""
    holders = defaultdict(list)
    for deck, each in enumerate(builds):
        for name in each.cards:
            holders[name].append(deck)
    return dict(holders)


@functools.lru_cache(maxsize=4096)
def effect_on(builds: Builds, change: CardChange, direction: Direction) -> Effect:
    decks, scored, worth = zip(
        *(_effect_of(change, deck, direction, builds.engine) for deck in builds.decks), strict=True
    )
    copies = {name: builds.copies[name] for name in sorted(change.names) if builds.copies.get(name)}
    held = [(builds.cards[name], own, own / sum(copies.values())) for name, own in copies.items()]
    changed = builds_of(decks, builds.engine)
    return Effect(changed, np.array(scored), np.array(worth), builds.parts @ np.array(worth), held)


def mean_score(deck: DeckList, engine: Engine) -> Floats:
    """`[pace]`, over both seats."""
    return np.asarray(engine.score_moments(deck)[0].mean(axis=0))


@functools.lru_cache(maxsize=8192)
def _effect_of(
    change: CardChange, deck: DeckList, direction: Direction, engine: Engine
) -> tuple[DeckList, Floats, Floats]:
    """The changed list, the change in its mean score, and what the change is taken to be worth.

    The fixed order of play is not the best one, so a dearer card can happen to score better. Real players would have
    found that line before the patch: a nerf costs between nothing and the loss of a dead card.
    """
    changed, before = change(deck) if change.reaches(deck) else deck, mean_score(deck, engine)
    effect = mean_score(changed, engine) - before
    if direction == "worse":
        dead_loss = mean_score(CardChange(change.names, power_change=-np.inf)(deck), engine) - before
        bounded = np.minimum(np.maximum(effect, dead_loss), 0)
        if change.cost is not None and changed != deck and not bounded.all():
            stat_point = mean_score(CardChange(change.names, power_change=-MANA_PRICE)(deck), engine) - before
            bounded = np.minimum(bounded, _LEAST_COST_NERF * stat_point)
    else:
        bounded = np.maximum(effect, 0) if direction == "better" else effect
    copies = sum(card.name in change.names for card in deck.cards)
    return changed, effect, _CALIBRATION * bounded + engine.text_score * change.text_change * copies

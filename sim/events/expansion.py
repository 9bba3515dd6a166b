"""Expansions: new decks, stated or invented."""

import itertools
from collections import Counter
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, field_validator
from scipy.special import expit

from deckflux.core.arrays import Floats, bordered
from deckflux.core.cards import Style
from deckflux.core.matchups import safe_logit
from deckflux.core.series import is_unclassified
from deckflux.core.table import Table
from deckflux.core.words import counted
from deckflux.sim.events.base import Event
from deckflux.sim.match.game import Archetype
from deckflux.sim.world import World

# In logits, from the decks that were new on HSReplay in December 2017.
_STRENGTH_MEAN, _STRENGTH_SPREAD = -0.27, 0.3
PAIR_SPREAD = 0.34


class NewDeck(Table):
    """A deck that an expansion brings. A list in [meta] decks under its name is its list."""

    name: str = Field(min_length=1)
    deck_class: str | None = Field(None, alias="class", description="By default its list's, or its parent's.")
    matchups: dict[str, float] = Field({}, description="Its win rates, as fractions, against other decks.")
    parent: str | None = Field(None, description="A deck whose matchups it copies, where none is stated.")
    list_file: str | None = Field(None, alias="list", description="A file with its list.")
    strength: float | None = Field(None, ge=-5, le=5, description="Logits added to the parent's matchups.")
    appeal: float | None = Field(None, gt=0, le=1000, description="Once novelty fades, against the median deck's.")
    style: Style | None = None

    @field_validator("name")
    @classmethod
    def _is_not_a_pool(cls, name: str) -> str:
        if is_unclassified(name):
            raise ValueError(f"{name!r} stands for unclassified decks, which nobody can choose; use another name")
        return name

    @field_validator("matchups")
    @classmethod
    def _are_fractions(cls, matchups: dict[str, float]) -> dict[str, float]:
        for opponent, rate in matchups.items():
            if not 0 <= rate <= 1:
                hint = f"; for {rate:g}% write {rate / 100:g}" if 1 < rate <= 100 else ""
                raise ValueError(f"the win rate {rate:g} against {opponent!r} is outside the range 0 to 1{hint}")
        return matchups


class Expansion(Event):
    """New decks arrive, and for a while more players reconsider."""

    kind: Literal["expansion"] = "expansion"
    new_decks: Annotated[int, Field(ge=0, le=200)] | tuple[NewDeck, ...] = Field(
        description="How many decks to invent, or a table for each."
    )

    @property
    def stated_decks(self) -> tuple[NewDeck, ...]:
        return () if isinstance(self.new_decks, int) else self.new_decks

    @property
    def deck_count(self) -> int:
        return self.new_decks if isinstance(self.new_decks, int) else len(self.new_decks)

    def named_archetypes(self) -> tuple[str, ...]:
        return tuple(name for deck in self.stated_decks for name in (deck.parent, *deck.matchups) if name)

    def describe(self) -> str:
        return f"Expansion with {counted(self.deck_count, 'new deck')}"

    def apply(self, world: World) -> None:
        world.excite()
        decks = self._invented_decks(self.new_decks, world) if isinstance(self.new_decks, int) else self.new_decks
        if not decks:
            return
        rng = world.luck("expansion")
        # Invented decks are random. A stated deck is typical in the central run, and varies only for the intervals.
        noise = float(not self.stated_decks or world.assumptions.draw > 0)
        old = len(world.names)
        logits = bordered(safe_logit(world.game.win_rates), old + len(decks))
        parents = [_parent(deck, world, rng) for deck in decks]
        family, edge = np.arange(len(logits)), np.zeros(len(logits))
        for row, (deck, parent) in enumerate(zip(decks, parents, strict=True), start=old):
            drawn = _STRENGTH_MEAN + noise * _STRENGTH_SPREAD * rng.normal()
            if parent is None:
                logits[row, :old] = _row_from_matchups(deck, world, logits[:old, :old])
                logits[:old, row] = -logits[row, :old]
            else:
                family[row] = parent
            edge[row] = deck.strength if deck.strength is not None else 0.0 if parent is None else drawn
        scatter = np.triu(noise * PAIR_SPREAD * rng.normal(size=logits.shape), 1)
        scatter[:old, :old] = 0
        win_rates = expit(logits[np.ix_(family, family)] + edge[:, None] - edge[None, :] + scatter - scatter.T)
        archetypes = []
        for deck, parent in zip(decks, parents, strict=True):
            lists = world.catalogue.patched_lists_of(deck.name)
            fresh = Archetype.fresh(deck.name, lists, world.game.engine)
            style = fresh.style if lists or parent is None else world.game.archetypes[parent].style
            archetypes.append(Archetype(fresh.builds, fresh.offsets, deck.style or style))
            deck_class = deck.deck_class or next((each.deck_class for each in lists), "")
            inherited = "" if parent is None else world.classes[parent]
            world.introduce(deck.name, deck_class or inherited, deck.appeal, noise * rng.normal())
        for row, deck in enumerate(decks, start=old):
            for opponent, rate in deck.matchups.items():
                column = world.find_archetype(opponent, legal_only=False)
                win_rates[row, column], win_rates[column, row] = rate, 1 - rate
        np.fill_diagonal(win_rates, 0.5)
        world.game.add(archetypes, win_rates)

    def _invented_decks(self, count: int, world: World) -> tuple[NewDeck, ...]:
        """Numbered on from any that another expansion of this period or label has brought."""
        names = (f"{self.label or f'Period {self.period} deck'} {number}" for number in itertools.count(1))
        free = (name for name in names if world.roster.index_of(name) is None)
        return tuple(NewDeck(name=name) for name in itertools.islice(free, count))


def _parent(deck: NewDeck, world: World, rng: np.random.Generator) -> int | None:
    """The stated parent; else none if matchups are stated; else the deck most like its list; else a strong one."""
    if deck.parent:
        return world.find_archetype(deck.parent, legal_only=False)
    if deck.matchups:
        return None
    legal = np.array(world.roster.legal_decks() or world.pending.incumbents)  # a rotation may just have taken them all
    cards = {card.name for each in world.catalogue.lists_of(deck.name) for card in each.cards}
    shared = Counter({int(index): len(cards & world.game.archetypes[index].cards.keys()) for index in legal})
    closest, in_common = shared.most_common(1)[0]
    # Builders start from decks that work. From any deck, each generation would be weaker than the last.
    by_strength = legal[np.argsort(-world.game.win_rates[np.ix_(legal, legal)].mean(axis=1).round(3), kind="stable")]
    return closest if in_common else int(rng.choice(np.sort(by_strength[: len(legal) // 3 + 1])))


def _row_from_matchups(deck: NewDeck, world: World, logits: Floats) -> Floats:
    """Logits against every deck, from the strength that the stated matchups imply."""
    strengths = logits @ world.shares
    arriving = {name: world.roster.index_of(name) for name in deck.matchups}
    implied = [
        safe_logit(np.array(deck.matchups[name])) + strengths[index]
        for name, index in arriving.items()
        if index is not None
    ]
    return np.asarray((np.mean(implied) if implied else 0.0) - strengths)

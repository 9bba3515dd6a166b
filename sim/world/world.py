"""The world as events see it: the documented methods, in front of the parts that do the work."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from deckflux.core.arrays import Bools, Floats
from deckflux.core.cards import Card, CardChange
from deckflux.core.errors import InputError
from deckflux.core.names import decks_named, find_card_name, unknown
from deckflux.sim.match.game import Direction, Game
from deckflux.sim.state_space.shocks import Shock
from deckflux.sim.streams import stream
from deckflux.sim.world.assumptions import Assumptions
from deckflux.sim.world.decks import Catalogue, Roster, overlap_of
from deckflux.sim.world.patch import ChangedCard, PeriodChanges, Playtest, change_lists
from deckflux.sim.world.players import EXCITEMENT, EXCITEMENT_FADE, NOVELTY_FADE, Appeal, PlayerBase, PublishedReport
from deckflux.sim.world.roles import CardRoles
from deckflux.sim.world.turnover import DEVIATES, LEAST_SHARE, draw_steps


@dataclass(eq=False, repr=False)
class World:
    """The state that events change. A deck is an index, which it keeps for good. `Setup.world` makes one."""

    roster: Roster
    game: Game
    catalogue: Catalogue
    appeal: Appeal
    players: PlayerBase
    published: PublishedReport
    pending: PeriodChanges
    assumptions: Assumptions
    start_shares: Floats  # [segment, deck]
    seed: int
    period: int = 0
    changed_cards: Mapping[str, ChangedCard] = field(default_factory=dict)  # replaced, and never changed in place

    @classmethod
    def at_start(
        cls, roster: Roster, game: Game, catalogue: Catalogue, players: PlayerBase, assumed: Assumptions, seed: int
    ) -> Self:
        """As at a launch: with the appeal of `assumed`, and every segment at its shares."""
        behaviours, shares = [each.behaviour for each in assumed.segments], assumed.shares
        lasting = np.zeros((len(behaviours), len(shares))) + assumed.log_appeal
        appeal = Appeal(lasting, np.zeros_like(lasting), np.zeros(len(shares)), behaviours, len(shares))
        report, pending = PublishedReport(shares, game.win_rates), PeriodChanges(roster.legal_decks())
        by_segment = np.array([shares] * len(behaviours))
        return cls(roster, game, catalogue, appeal, players, report, pending, assumed, by_segment, seed)

    def copy(self) -> Self:
        """A world that can go through further periods without changing this one."""
        parts = self.roster.copy(), self.game.copy(), self.catalogue, self.appeal.copy(), self.players.copy()
        pending = PeriodChanges(self.pending.incumbents, self.changed_cards)
        fixed = self.assumptions, self.start_shares, self.seed, self.period, self.changed_cards
        return type(self)(*parts, self.published, pending, *fixed)

    # Reading

    @property
    def names(self) -> list[str]:
        """`[deck]`."""
        return self.roster.names

    @property
    def classes(self) -> list[str]:
        """`[deck]`; empty for a deck without one."""
        return self.roster.classes

    @property
    def legal(self) -> Bools:
        """`[deck]`: whether it can be played."""
        return self.roster.legal

    @property
    def shares(self) -> Floats:
        """`[deck]`, as last published."""
        return self.published.shares

    @property
    def reported_win_rates(self) -> Floats:
        """`[deck, opponent]`, as last published."""
        return self.published.win_rates

    @property
    def overlap(self) -> Floats:
        """`[deck, deck]`: the part of their cards that two decks share, from 0 to 1."""
        return overlap_of(*self.game.builds)

    @property
    def is_steady(self) -> bool:
        """Whether time alone changes nothing in it but the shares."""
        return not (self.appeal.has_turnover or np.count_nonzero(self.appeal.novelty) or self.players.excitement)

    def field_win_rates(self) -> Floats:
        """`[deck]`: the mean win rate against the published shares, mirror included; NaN if not legal."""
        return np.where(self.legal, self.published.field_win_rates, np.nan)

    # Finding things by name

    def find_archetype(self, name: str, legal_only: bool = True) -> int:
        """The deck of this name, or an `InputError` with the nearest names.

        Args:
            name: Its name or an alias, in any letter case.
            legal_only: Whether a deck that is no longer legal is an error too.
        """
        index = self.roster.find(name)
        if legal_only and not self.legal[index]:
            raise InputError(f"{self.names[index]!r} is no longer legal in period {self.period}", code="deck_not_legal")
        return index

    def find_archetypes(self, patterns: Iterable[str], legal_only: bool = True) -> list[int]:
        """The decks that these names stand for, each once. One that fits no deck at all is an `InputError`.

        Args:
            patterns: Names, aliases, or patterns in which `*` matches anything. A pattern gives only legal decks.
            legal_only: Whether it is an error to name a deck that is no longer legal.
        """
        found: list[int] = []
        for pattern in patterns:
            if not (names := decks_named(pattern, self.names, self.roster.aliases)):
                raise InputError(unknown("archetype", pattern, self.names), code="unknown_deck")
            decks = [self.names.index(name) for name in names]
            if self.legal[decks].all():
                found += decks
            elif self.roster.index_of(pattern) is None:
                found += [deck for deck in decks if self.legal[deck]]
            else:
                found.append(self.find_archetype(pattern, legal_only))
        return list(dict.fromkeys(found))

    def cards(self) -> dict[str, Card]:
        """The cards in the lists that the legal decks play their matches with, by name."""
        legal = (self.game.archetypes[index] for index in self.roster.legal_decks())
        return {name: card for archetype in legal for name, card in archetype.cards.items()}

    def find_card(self, name: str) -> str:
        """A card's name as the lists spell it, or an `InputError` that says why no legal deck holds it.

        Args:
            name: The card, in any letter case and with or without accents.
        """
        if self.decks_playing([name := self.catalogue.name_of(name)]):
            return name
        cards = self.cards()
        if found := find_card_name(name, cards):
            return found
        raise self.catalogue.missing_card_error(name, cards)

    def holders(self, cards: Collection[str]) -> list[int]:
        """The legal decks that a change to these cards hits: those with one of them in a fifth or more of their lists.

        Args:
            cards: Names as `find_card` gives them. A card that has been banned has no holders.
        """
        limits = {card: 0 for card in sorted(cards) if not self.catalogue.is_banned(card)}
        return np.flatnonzero(self.legal & self.catalogue.holders(self.names, limits)).tolist()

    def decks_playing(self, cards: Collection[str]) -> list[int]:
        """The legal decks with one of these cards in a list that their matches are played with."""
        return [deck for deck in self.game.decks_with(cards) if self.roster.legal[deck]]

    def roles_of(self, card: str) -> CardRoles:
        """A card's role in each deck, as stated so far or as the lists suggest.

        Args:
            card: Its name as `find_card` gives it.
        """
        evidence, changed = self.catalogue.evidence, self.changed_cards.get(card)
        roles = changed.roles if changed else evidence.roles(card, self.names)
        if len(roles.held) == len(self.names) and roles.held[self.game.decks_with([card])].all():
            return roles
        since = evidence.of_lists(self.names, [builds.decks for builds in self.game.builds])
        return roles.filled_from(since.roles(card, self.names))

    # What events can do

    def change_win_rate(self, decks: Iterable[int], change: float) -> None:
        """Change decks' win rates against the field. The changes of a period are met together, after its last event.

        Args:
            decks: The decks to change.
            change: A fraction: -0.03 takes three points.
        """
        for index in decks:
            self.pending.win_rate_changes[index] = self.pending.win_rate_changes.get(index, 0.0) + change
            self.roster.hit_directly.add(index)

    def change_cards(
        self, change: CardChange, direction: Direction = "either", playtest: Mapping[int, Playtest] | None = None
    ) -> list[int]:
        """Rewrite every list that holds one of the cards, and return the decks whose lists those are.

        Args:
            change: The cards, by the names that `find_card` gives, and what becomes of them.
            direction: "worse" or "better" keeps the sampled effect on each list from going the other way.
            playtest: By deck, a measurement of all the period's card changes so far, which corrects their size.
        """
        # Players all read one patch note, so any list that holds a card will do to size it.
        steps = {}
        for name in change.names:
            for deck in self.decks_playing([name])[:1]:
                held_in, card = self.game.builds[deck].versions[name][0]
                steps[name] = change.steps(card, held_in)
        return self._rewrite_lists(change, direction, playtest or {}, steps)

    def scale_appeal(self, decks: Sequence[int], factor: float) -> None:
        """Multiply decks' appeal, from now on.

        Args:
            decks: The decks to change.
            factor: Above 0. At 2, players who reconsider pick each of them at twice the odds.
        """
        if factor != 1:
            self.appeal.from_events[list(decks)] += np.log(factor)
        self.roster.hit_directly.update(decks)

    def remove(self, decks: Sequence[int]) -> None:
        """Make decks illegal. Their players must choose again.

        Args:
            decks: The decks to remove; any that are illegal already are passed over.
        """
        self.roster.hit_directly.update(index for index in decks if self.legal[index])
        self.roster.retire(decks)

    def excite(self) -> None:
        """Make more players reconsider for a while, as an expansion does."""
        self.players.excitement = EXCITEMENT

    def luck(self, name: str) -> np.random.Generator:
        """A random stream for an event: the same in every replicate, and another in each draw of the assumptions.

        Args:
            name: What the numbers are for. Each call gives a new stream, even under the same name.
        """
        self.pending.streams_used += 1
        return stream(self.seed, name, self.assumptions.draw, self.period, self.pending.streams_used)

    # For the period and the built-in events

    def advance(self, periods: int = 1) -> None:
        """Let time pass, up to the moment when a period's events apply."""
        self.period += periods
        self.pending = PeriodChanges(self.roster.legal_decks(), self.changed_cards)
        weeks = periods * self.players.period_days / 7
        self.appeal.novelty *= NOVELTY_FADE**weeks
        self.players.excitement *= EXCITEMENT_FADE**weeks
        self.players.dislodged = {}

    def set_roles(self, roles: CardRoles) -> None:
        changed = ChangedCard.of(roles, self.assumptions, self.changed_cards.get(roles.card))
        self.changed_cards = {**self.changed_cards, roles.card: changed}

    def limit_cards(self, change: CardChange) -> None:
        """Put stand-ins for the copies that `change` does not spare, as a ban to which players adapt."""
        limits = {name: min(change.spared, self.pending.limits.get(name, change.spared)) for name in change.names}
        self.pending.limits = dict(sorted({**self.pending.limits, **limits}.items()))
        self._rewrite_lists(change, "worse", {}, None)

    def _rewrite_lists(
        self,
        change: CardChange,
        direction: Direction,
        playtest: Mapping[int, Playtest],
        steps: Mapping[str, float] | None,
    ) -> list[int]:
        """`steps` has the size of the change to each card, or is None for a limit."""
        names, assumed, pending = sorted(change.names), self.assumptions, self.pending
        pending.changed_cards = {**pending.changed_cards, **dict.fromkeys(names, change.spared)}
        self.roster.card_changes += ((self.catalogue, pending.changed_cards, self.legal.copy()),)  # one patch a period
        cards = {name: ChangedCard.of(self.roles_of(name), assumed, self.changed_cards.get(name)) for name in names}
        decks = self.decks_playing(names)
        hits = change_lists(self.game, decks, change, direction, cards, self.shares, assumed, playtest, pending.hits)
        for name, card in cards.items():
            sizes = np.full(len(self.names), assumed.card_size(name))
            points, scores = card.points.copy(), card.scores.copy()
            for hit in hits:
                if hit.card == name:
                    points[hit.deck] += hit.points
                    scores[hit.deck] += hit.score
                    sizes[hit.deck] = hit.size
            so_far = card.steps if steps is None else card.steps + steps.get(name, 0.0) * sizes
            limit = min(card.limit, change.spared) if steps is None else card.limit
            before_ban = card.before_ban or (card if change.stand_in else None)
            cards[name] = ChangedCard(card.roles, card.core, card.weight, so_far, points, scores, limit, before_ban)
        self.changed_cards = {**self.changed_cards, **cards}
        self.catalogue = self.catalogue._replace(changes=(*self.catalogue.changes, change))
        pending.hits += hits
        return decks

    def turn_over(self, shocks: Iterable[Shock] = ()) -> None:
        """Draw this period's turnover, given its events with days counted from its start. New decks sit it out."""
        shares, incumbents = np.zeros(len(self.names)), self.pending.incumbents
        shares[incumbents] = np.maximum(self.shares[incumbents], LEAST_SHARE)
        # One draw for a run, its baseline and all their replicates, so it neither hides an effect nor averages out.
        rng = stream(self.seed, "drift", self.assumptions.draw, self.period)
        appeal, players, deviates = self.appeal, self.players, rng.standard_normal((len(shares), DEVIATES))
        steps = draw_steps(
            appeal.lasting, shares, players.turnover, players.period_days, shocks, players.stir, deviates
        )
        appeal.lasting += steps.appeal
        players.sway, players.stir = steps.sway, steps.stir

    def introduce(
        self, name: str, deck_class: str, appeal: float | None, deviate: float, win_rates: Floats | float = 0.5
    ) -> None:
        """Tell players of a new deck, with the appeal that `Appeal.add` gives it. `game.add` must follow."""
        self.roster.add(name, deck_class)
        self.appeal.add(self.pending.incumbents, appeal, deviate)
        self.published = self.published.with_new_deck(win_rates)

"""Everything but the players: which decks exist, how they fare and appeal, and the last published report."""

import copy
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from deckflux.core.arrays import Bools, Floats
from deckflux.core.cards import Card, CardChange, DeckList
from deckflux.core.errors import InputError
from deckflux.core.kernels import same_class
from deckflux.core.names import fold, matches, unknown
from deckflux.sim.choice import rule as choice
from deckflux.sim.events.base import Event
from deckflux.sim.limits import MAX_ARCHETYPES
from deckflux.sim.match.game import Direction, Game
from deckflux.sim.scenario.assumptions import Assumptions, central_assumptions
from deckflux.sim.streams import stream

if TYPE_CHECKING:
    from deckflux.sim.scenario.setup import Setup

# Assumed, after the decks that were new on HSReplay in December 2017. Fades are per 7 days.
_SETTLED_APPEAL, _SETTLED_APPEAL_SPREAD, _NOVELTY_FADE = 0.15, 2.0, 0.7
_EXCITEMENT, _EXCITEMENT_FADE = 0.45, 0.5


class World:
    """The state that events change. A deck keeps its index in `names` for good, legal or not.

    `shares` and `reported_win_rates` are the last published report, which is all that players know.
    """

    def __init__(self, setup: "Setup", assumptions: Assumptions | None = None) -> None:
        self.setup = setup
        self.assumptions = assumptions = assumptions or central_assumptions(setup)
        self.segments = assumptions.segments
        self.period = 0
        self.names, self.classes = list(setup.start.archetypes), list(setup.start.classes)
        self.legal: Bools = np.ones(len(self.names), bool)
        self.hit: set[int] = set()  # decks that an event has named, or reached through a card
        self.missed_win_rate = 0.0  # how far this period's stated win-rate changes could not be met

        self.sizes = np.array([segment.size for segment in self.segments])
        skills = np.array([(segment.behaviour.skill, segment.behaviour.skill_spread) for segment in self.segments])
        self._skill_edges = skills[:, 0] - self.sizes @ skills[:, 0]
        skill_variance = float(self.sizes @ (self._skill_edges**2 + skills[:, 1] ** 2))
        self.game = Game(
            setup.scenario.rules, setup.archetypes, assumptions.win_rates, assumptions.shares, skill_variance
        )
        self.publish(assumptions.shares)

        self._excitement = 0.0
        self._novelty, self._favour = np.zeros((2, len(self.names)))
        self._heirs: dict[int, tuple[int, float]] = {}
        self._wanted_changes: dict[int, float] = {}
        self._patched: set[int] = set()
        self._put_off: dict[int, float] = {}  # the fraction of a deck's players that this period's patch unsettles
        self._card_changes: list[CardChange] = []
        self._incumbents = np.flatnonzero(self.legal)
        self._streams_used = 0
        self._same_class = same_class(self.classes)
        pulls = [self._pull(number, self.legal) for number in range(len(self.segments))]
        self._appeal, self.start_shares = choice.solve_appeal(self.shares, pulls, self.expected_leaving(), self.sizes)

    def copy(self) -> Self:
        """A world that can be changed without changing this one."""
        twin = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | set | dict | np.ndarray | Game):
                setattr(twin, name, value.copy())
        return twin

    # One period

    def begin_period(self, events: Iterable[Event]) -> None:
        """Let novelty fade, then apply those of `events` that belong to the new period."""
        self.period += 1
        weeks = self.setup.period_days / 7
        self._novelty *= _NOVELTY_FADE**weeks
        self._excitement *= _EXCITEMENT_FADE**weeks
        self.missed_win_rate, self._streams_used, self._put_off = 0.0, 0, {}
        due = [event for event in events if event.period == self.period]
        if not due:
            return
        before, self._incumbents = self.game.win_rates, np.flatnonzero(self.legal)
        for event in due:
            try:
                event.apply(self)
            except InputError as error:
                raise self.setup.blame(event, error) from None
        if not self.legal.any():
            raise self.setup.blame(due[-1], InputError("this leaves no legal deck to play"))
        self._settle_patches(before)

    def pick_chances(self) -> Floats:
        """`[segment, to, from]`: where a player who reconsiders goes."""
        active = self.legal | (self.shares > 0)
        picks = np.zeros((len(self.segments), len(active), len(active)))
        for number, segment in enumerate(self.segments):
            appeal = segment.behaviour.anchor * (self._appeal + self._novelty) + self._favour
            among_active = choice.pick_chances(
                self._pull(number, active), np.where(self.legal, appeal, -np.inf)[active]
            )
            picks[number][np.ix_(active, active)] = among_active
        for banned, (heir, pull) in self._heirs.items():
            if self.legal[heir]:
                picks[:, :, banned] *= 1 - pull
                picks[:, heir, banned] += pull
        return picks

    def leaving_chances(self) -> Floats:
        """`[segment, deck, had a losing record]`: the chance of reconsidering."""
        days = self.setup.period_days
        chances = [choice.reconsider_chances(segment.behaviour, days, self._excitement) for segment in self.segments]
        leaving = np.where(self.legal[None, :, None], np.array(chances)[:, None, :], 1.0)
        for deck, fraction in self._put_off.items():
            leaving[:, deck] += fraction * (1 - leaving[:, deck])
        return leaving

    def expected_leaving(self) -> list[Floats]:
        """The same for each segment and deck, averaged over the records that its players can have had."""
        field, games = self._played_win_rates @ self.shares, self.setup.scenario.games
        return [
            content + (losing - content) * choice.losing_chances(field, games, segment.behaviour.skill_spread, edge)
            for segment, edge, (content, losing) in zip(
                self.segments, self._skill_edges, self.leaving_chances().transpose(0, 2, 1), strict=True
            )
        ]

    def publish(self, shares: Floats, win_rates: Floats | None = None) -> None:
        """End the period with its report. Unless measured ones are given, win rates are the mean over draws."""
        self.shares, self._played_win_rates = shares, self.game.win_rates
        self.reported_win_rates = self._played_win_rates if win_rates is None else win_rates

    def field_win_rates(self) -> Floats:
        """Each legal deck's mean win rate against the published shares, mirror included."""
        return np.where(self.legal, self._played_win_rates @ self.shares, np.nan)

    def _pull(self, segment: int, active: Bools) -> Floats:
        pairs, behaviour = np.ix_(active, active), self.segments[segment].behaviour
        return choice.log_pull(self.shares[active], self.reported_win_rates[pairs], self._same_class[pairs], behaviour)

    def _settle_patches(self, before: Floats) -> None:
        """Meet this period's stated win-rate changes together, and let the patch itself move players."""
        if self._wanted_changes:
            indices, changes = np.array(list(self._wanted_changes)), np.array(list(self._wanted_changes.values()))
            self.missed_win_rate = float(np.abs(self.game.shift_field_win_rates(indices, changes, self.shares)).max())
        if patched := sorted(index for index in self._patched if index < len(before)):
            shocks = np.array([self.assumptions.appeal_shock_of(index) for index in patched], float)
            shocks *= np.minimum(self._own_points(patched, before), 0)  # no real buff has been scored
            self._favour[patched] += shocks
            # Real decks have collapsed within two weeks, sooner than their players would otherwise reconsider.
            self._put_off = dict(zip(patched, 1 - np.exp(np.minimum(shocks, 0)), strict=True))
        self._wanted_changes, self._patched = {}, set()

    def _own_points(self, patched: list[int], before: Floats) -> Floats:
        """Points of win rate that each deck would have gained had it alone been patched.

        Against the field, a lightly nerfed deck gains from the others' nerfs, which makes it no more appealing.
        """
        old = len(before)
        shares = self.shares[:old]
        gains = (self.game.win_rates[:old, :old] - before) @ shares
        spared = np.delete(shares, patched)
        windfall = np.delete(gains, patched) @ spared / spared.sum() if spared.any() else 0.0
        return np.asarray(100 * (gains[patched] - windfall) * (1 - shares[patched]))

    # Finding things by name

    def index_of(self, name: str) -> int | None:
        known = self.setup.aliases.resolve(name, self.names)
        return None if known is None else self.names.index(known)

    def find_archetype(self, name: str, legal_only: bool = True) -> int:
        index = self.index_of(name)
        if index is None:
            raise InputError(unknown("archetype", name, self.names))
        if legal_only and not self.legal[index]:
            raise InputError(f"{self.names[index]!r} is no longer legal in period {self.period}")
        return index

    def find_archetypes(self, patterns: Iterable[str], legal_only: bool = True) -> list[int]:
        """Indices of the decks that these names stand for; `*` in a name matches anything."""
        found: list[int] = []
        for pattern in patterns:
            if "*" not in pattern or self.index_of(pattern) is not None:
                found.append(self.find_archetype(pattern, legal_only))
            elif matched := [index for index, name in enumerate(self.names) if matches(pattern, name)]:
                found += [index for index in matched if self.legal[index]]
            else:
                raise InputError(unknown("archetype", pattern, self.names))
        return list(dict.fromkeys(found))

    def cards(self) -> dict[str, Card]:
        """The cards in the legal decks' lists."""
        legal = (self.game.archetypes[index] for index in np.flatnonzero(self.legal))
        return {name: card for archetype in legal for name, card in archetype.cards.items()}

    def find_card(self, name: str) -> str:
        cards = self.cards()
        if found := next((known for known in cards if fold(known) == fold(name)), None):
            return found
        raise InputError(self.setup.why_no_card(name, cards))

    def holders(self, cards: Collection[str]) -> list[int]:
        """The legal decks that hold any of these cards."""
        legal = np.flatnonzero(self.legal).tolist()
        return [index for index in legal if not self.game.archetypes[index].cards.keys().isdisjoint(cards)]

    # What events can do

    def change_win_rate(self, decks: Iterable[int], change: float) -> None:
        """Change these decks' win rates against the field, once the period's other events have been applied."""
        for index in decks:
            self._wanted_changes[index] = self._wanted_changes.get(index, 0.0) + change
            self._patched.add(index)
            self.hit.add(index)

    def change_cards(self, change: CardChange, direction: Direction = "either") -> list[int]:
        """Rewrite every list that holds one of the cards, and return the decks that this reaches."""
        holders = self.holders(change.names)
        for index in holders:
            self.game.change_cards(index, change, direction, self.assumptions.card_size_of(index))
        self._card_changes.append(change)
        self._patched.update(holders)
        self.hit.update(holders)
        return holders

    def scale_appeal(self, decks: Sequence[int], factor: float) -> None:
        self._favour[list(decks)] += np.log(factor)
        self.hit.update(decks)

    def remove(self, decks: Sequence[int], hit: bool = True) -> None:
        """Make these decks illegal. Their players must choose again."""
        self.hit.update(index for index in decks if hit and self.legal[index])
        self.legal[list(decks)] = False

    def bequeath(self, banned: Sequence[int], heir: int, pull: float) -> None:
        """Send the fraction `pull` of the banned decks' players, and of their appeal, to `heir`."""
        for index in banned:
            self._heirs[index] = heir, pull
            self._appeal[heir] = np.log(np.exp(self._appeal[heir]) + pull * np.exp(self._appeal[index]))

    def excite(self) -> None:
        """Make more players reconsider for a while, as an expansion does."""
        self._excitement = _EXCITEMENT

    def luck(self, name: str) -> np.random.Generator:
        """A random stream for an event: the same in every replicate, and another in each draw of the assumptions."""
        self._streams_used += 1
        return stream(self.setup.scenario.seed, name, self.assumptions.luck, self.period, self._streams_used)

    def name_new_deck(self, name: str, deck_class: str, appeal: float | None, noise: float) -> None:
        """Enter a deck with the incumbents' median appeal, fading to `appeal` times that. `game.add` must follow."""
        if self.index_of(name) is not None:
            raise InputError(f"there is a deck named {name!r} already")
        if len(self.names) >= MAX_ARCHETYPES:
            raise InputError(f"a scenario can hold at most {MAX_ARCHETYPES} archetypes")
        # Over no more decks than were observed: a long run piles up forgotten ones that no report would list.
        median = np.median(np.sort(self._appeal[self._incumbents])[-len(self.setup.start.archetypes) :])
        settled = np.log(appeal) if appeal else np.log(_SETTLED_APPEAL) + _SETTLED_APPEAL_SPREAD * noise
        self.names.append(name)
        self.classes.append(next((known for known in self.classes if fold(known) == fold(deck_class)), deck_class))
        self._same_class = same_class(self.classes)
        self.legal, self.shares = np.append(self.legal, True), np.append(self.shares, 0.0)
        self._appeal, self._novelty = np.append(self._appeal, median + settled), np.append(self._novelty, -settled)
        self._favour = np.append(self._favour, 0.0)
        self.reported_win_rates = np.pad(self.reported_win_rates, (0, 1), constant_values=0.5)
        self._played_win_rates = np.pad(self._played_win_rates, (0, 1), constant_values=0.5)

    def as_patched(self, lists: Sequence[DeckList]) -> list[DeckList]:
        """A newcomer's lists, with the card changes made before it arrived."""
        for change in self._card_changes:
            lists = [change(deck) for deck in lists]
        return list(lists)

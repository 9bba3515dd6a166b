"""The Mesa model of a synthetic meta, in which decks are known only by their matchups."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from deckflux.core.arrays import Floats, Ints, bordered, padded
from deckflux.core.cards import Card
from deckflux.core.errors import InputError
from deckflux.core.kernels import same_class
from deckflux.core.matchups import safe_logit
from deckflux.core.names import Aliases
from deckflux.sim.agents import AgentModel, Player, PlayerTypes, Population
from deckflux.sim.choice.behaviour import Segment
from deckflux.sim.choice.rule import USUAL_GAMES
from deckflux.sim.compiled import Word, compiled, uniform
from deckflux.sim.match.game import Game
from deckflux.sim.period import next_period, publish
from deckflux.sim.streams import stream, stream_key
from deckflux.sim.synthetic.origin import ARRIVAL_SPREAD, Origin, Step
from deckflux.sim.world import World
from deckflux.sim.world.assumptions import Assumptions
from deckflux.sim.world.decks import Catalogue, Roster
from deckflux.sim.world.patch import PeriodChanges
from deckflux.sim.world.players import Appeal, PlayerBase, PublishedReport, resting_appeal
from deckflux.sim.world.turnover import above_typical, typical_appeal


class Beginning(NamedTuple):
    """One run's start. Arrays are by the decks of its `Origin`."""

    classes: Sequence[str]
    shares: Floats
    heading: Floats  # the shares at which appeal holds it at rest
    win_rates: Floats
    overlap: Floats


class _Matchups(Game):
    """A game without cards."""

    def __init__(self, win_rates: Floats) -> None:
        self.archetypes, self.builds, self._win_rates = [], [], (win_rates, np.zeros(0))


@dataclass(eq=False, repr=False)
class _World(World):
    """A world without cards, in which a deck keeps its index only until a new one needs it."""

    shared_cards: Floats | None = None

    @property
    def overlap(self) -> Floats:
        assert self.shared_cards is not None
        return self.shared_cards

    def cards(self) -> dict[str, Card]:
        return {}


class SyntheticModel(AgentModel):
    """Players who choose as in a `MetaModel`, while decks come and go and a calendar's events stir them.

    `decks` and `classes` are of all the decks that there have been, and `held[place]` is a position in them.
    """

    def __init__(
        self,
        origin: Origin,
        start: Beginning,
        segments: Sequence[Segment],
        player: PlayerTypes,
        players: int,
        seed: int,
    ) -> None:
        world = _world(origin, start, tuple(segments), seed)
        super().__init__(world, Population.at_start(world, players, stream(seed, "start")), player, seed)
        self.decks, self.classes = list(origin.decks), list(start.classes)
        self.held = np.where(world.legal, np.arange(origin.places), -1)
        self._origin, self._newcomers = origin, _Newcomers(start)
        self._names = (name for n in itertools.count(1) if (name := f"New deck {n}") not in origin.decks)
        self._arrivals = stream(seed, "arrivals")
        self._play()

    def step(self) -> None:
        """The schedule's next step: arrivals and turnover, then choices on the last report, then matches."""
        world, step = self.world, self._origin.steps[self.period]
        world.players.period_days = step.days
        next_period(world)
        if step.has_nerf:
            experiment = [[each.experiment] for each in world.appeal.behaviours]
            world.appeal.lasting -= above_typical(world.appeal.lasting, world.shares) * experiment
        places = self._admit_new_decks(step)
        world.turn_over(step.aimed(world.shares, self.held < len(self._origin.decks)))
        world.roster.retire(place for place in step.removed if self.held[place] == place)
        if not world.legal.any():
            raise InputError("the calendar bans every deck", code="no_legal_deck", option="events")
        assert world.players.sway is not None
        world.players.sway[:, places] = step.head_start(world.players.turnover)
        self.choose_decks(world.seed, 0)
        self._play()
        self.running = self.period < len(self._origin.steps)

    def spells(self, players: int) -> Ints:
        """`[deck / wins / losses, player]`: the last step of the first so many players; -1 for one who has left."""
        population = self.population
        columns = self.held[population.deck[:players]], population.wins[:players], population.losses[:players]
        return np.where(population.playing[:players], columns, -1).astype(np.int32)

    def deck_for(self, player: Player, name: str, member: str) -> int:
        if name not in self.world.names and name in self.decks:  # it has made way for a new one
            return int(self.population.stock_choice[player.row])
        return super().deck_for(player, name, member)

    def _admit_new_decks(self, step: Step) -> list[int]:
        """Give each the place of one of the least played decks, and return those places."""
        world, rng, behaviours = self.world, self._arrivals, self.world.appeal.behaviours
        keys = [(each.arrivals, each.release_arrivals, each.anchor * each.field_strength) for each in behaviours]
        weekly, by_release, field_strength = world.players.sizes @ keys
        if not (count := int(step.draw_arrivals(weekly, by_release, len(self.held), rng))):
            return []
        appeal, roster, shares, win_rates = world.appeal, world.roster, world.shares, world.game.win_rates.copy()
        heading = world.players.sizes @ softmax(np.where(world.legal, appeal.lasting, -np.inf), axis=1)
        usual = typical_appeal(appeal.lasting, shares)[:, 0] + np.log([each.arrival_appeal for each in behaviours])
        places: list[int] = np.argsort(shares + heading, kind="stable")[:count].tolist()
        for place in places:
            like = rng.choice(len(shares), p=np.sqrt(shares) / np.sqrt(shares).sum())  # whose cards it shares
            self.held[place] = len(self.decks)
            self.decks.append(next(self._names))
            self.classes.append(self.classes[rng.integers(len(self._origin.decks))])
            roster.names[place], roster.classes[place] = self.decks[-1], self.classes[-1]
            luck = rng.standard_normal()
            row = self._newcomers.draw(win_rates, shares, luck, rng)
            gain = 100 * (row - win_rates[like]) @ shares * field_strength
            appeal.lasting[:, place] = usual + ARRIVAL_SPREAD * luck
            appeal.from_events[place] = appeal.from_events[like] - gain
            win_rates[place] = row
            win_rates[:, place], win_rates[place, place] = 1 - win_rates[place], 0.5
            world.overlap[place], world.overlap[:, place] = world.overlap[like], world.overlap[:, like]
            world.pending.incumbents = [each for each in world.pending.incumbents if each != place]
            roster.legal[place] = True
        roster.same_class, world.game = same_class(roster.classes), _Matchups(win_rates)
        publish(world, shares)
        return places

    def _play(self) -> None:
        world, population = self.world, self.population
        publish(world, population.shares(len(world.players.segments), len(world.names)).sum(axis=0))
        odds_against = np.exp(population.skill[population.rows()].mean() - safe_logit(world.published.field_win_rates))
        key = stream_key(world.seed, "matches", self.period)
        _draw_records(population.deck, population.skill, odds_against, key, population.wins, population.losses)
        self._report = None


@compiled
def _draw_records(deck: Ints, skill: Floats, odds_against: Floats, key: Word, wins: Ints, losses: Ints) -> None:
    """Each player's games against the field. Who met whom is never observed, so nobody is paired."""
    for player in range(len(deck)):
        chance, won = 1 / (1 + odds_against[deck[player]] * np.exp(-skill[player])), 0
        for game in range(USUAL_GAMES):
            won += uniform(key, USUAL_GAMES * player + game) < chance
        wins[player], losses[player] = won, USUAL_GAMES - won


class _Newcomers:
    """New decks' matchups, which vary as those of the start do: in strength, and pair by pair."""

    def __init__(self, start: Beginning) -> None:
        logits = safe_logit(start.win_rates)
        strengths = logits @ start.shares
        pairs = logits - strengths[:, None] + strengths
        apart = max(1 - float(start.shares @ start.shares), 0.1)  # the part of all games that are no mirrors
        self._strength_spread = np.sqrt(start.shares @ strengths**2)
        self._pair_spread = np.sqrt(start.shares @ pairs**2 @ start.shares / apart)

    def draw(self, win_rates: Floats, shares: Floats, luck: float, rng: np.random.Generator) -> Floats:
        """`[opponent]`: the win rates of a deck whose pull is `luck` standard deviations above the usual newcomer's.

        Half of its strength's variance goes with that. Weighted by their play, new decks are as strong as the field.
        """
        strengths, deviates = safe_logit(win_rates) @ shares, rng.standard_normal(len(shares) + 1)
        strength = self._strength_spread * (luck - ARRIVAL_SPREAD + deviates[-1]) / np.sqrt(2)
        return np.asarray(expit(strength - strengths + self._pair_spread * deviates[:-1]))


def _world(origin: Origin, start: Beginning, segments: tuple[Segment, ...], seed: int) -> World:
    places, decks = origin.places, len(origin.decks)
    empty = [""] * (places - decks)
    roster = Roster.of([*origin.decks, *empty], [*start.classes, *empty], Aliases({}, {}))
    roster.retire(range(decks, places))
    shares, win_rates = padded(start.shares, places), bordered(start.win_rates, places, 0.5)
    overlap = bordered(start.overlap, places)
    base = PlayerBase(segments, origin.steps[0].days, USUAL_GAMES, stir=origin.stir)
    heading = PublishedReport(padded(start.heading, places), win_rates)
    (solved,), (resting,) = resting_appeal([base], [heading], roster, overlap)
    # Each deck's players are split among the segments as they would be at rest.
    by_segment = padded(resting / (base.sizes @ resting) * start.shares, places)
    # Turnover moves a deck's whole pull. So that is its lasting appeal, and what the terms gave it is taken off apart.
    whole_pull = np.log(padded(start.heading, places) + 1e-300)
    appeal = Appeal.of(whole_pull, [segment.behaviour for segment in segments])
    appeal.from_events = (
        (solved - whole_pull) * roster.legal * (base.sizes @ [each.anchor for each in appeal.behaviours])
    )
    return _World(
        roster=roster,
        game=_Matchups(win_rates),
        catalogue=Catalogue({}),
        appeal=appeal,
        players=base,
        published=PublishedReport(shares, win_rates),
        pending=PeriodChanges(roster.legal_decks()),
        assumptions=Assumptions(shares, win_rates, segments),
        start_shares=by_segment / by_segment.sum(axis=1, keepdims=True),
        seed=seed,
        shared_cards=overlap,
    )

"""Run synthetic metas from a start that is prepared once, with agents whose decks are known only by their matchups."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, softmax

from deckflux.core.arrays import Floats, Ints, bordered, padded
from deckflux.core.cards import Card
from deckflux.core.errors import InputError
from deckflux.core.kernels import same_class
from deckflux.core.matchups import safe_logit
from deckflux.core.names import OTHER, Aliases
from deckflux.core.played_lists import played_overlap
from deckflux.core.series import DAY_COLUMNS, MATCHUP_COLUMNS, SIMULATED_FROM, DailyPlay, MetaSeries, is_unclassified
from deckflux.sim.agents import AgentModel, Player, PlayerTypes, Population
from deckflux.sim.choice.behaviour import Behaviour, Segment
from deckflux.sim.choice.rule import USUAL_GAMES
from deckflux.sim.compiled import Word, compiled, uniform
from deckflux.sim.match.game import Game
from deckflux.sim.period import publish
from deckflux.sim.state_space.kernel import DRIFT, FASHION, RATE, SHARE, step_scale
from deckflux.sim.streams import stream, stream_key
from deckflux.sim.synthetic.origin import ARRIVAL_SPREAD, Origin, Step, belief_at_end
from deckflux.sim.synthetic.sampling import Counted, draw_counts, observe
from deckflux.sim.world import World
from deckflux.sim.world.assumptions import Assumptions
from deckflux.sim.world.decks import Catalogue, Roster
from deckflux.sim.world.players import PlayerBase
from deckflux.sim.world.stack import Stack, with_shares
from deckflux.sim.world.turnover import above_typical, typical_appeal

# There are enough agents that their own luck adds at most this part to the variance of a period's change.
_AGENTS_NOISE, _FEWEST_PLAYERS, _MOST_PLAYERS = 0.05, 4_000, 100_000
_FOLLOWED = 2000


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
        self._origin = origin
        # New decks' matchups vary as those of the start do: in strength, and pair by pair.
        logits = safe_logit(start.win_rates)
        strengths = logits @ start.shares
        pairs = logits - strengths[:, None] + strengths
        apart = max(1 - float(start.shares @ start.shares), 0.1)  # the part of all games that are no mirrors
        self._strength_spread = np.sqrt(start.shares @ strengths**2)
        self._pair_spread = np.sqrt(start.shares @ pairs**2 @ start.shares / apart)
        self._names = (name for n in itertools.count(1) if (name := f"New deck {n}") not in origin.decks)
        self._arrivals = stream(seed, "arrivals")
        self._play()

    def step(self) -> None:
        """The schedule's next step: arrivals and turnover, then choices on the last report, then matches."""
        world, step = self.world, self._origin.steps[self.period]
        world.players.period_days = step.days
        world.advance()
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
            # Half of its strength's variance goes with its pull. By play, new decks are as strong as the field.
            luck, deviates = rng.standard_normal(), rng.standard_normal(len(shares) + 1)
            strength = self._strength_spread * (luck - ARRIVAL_SPREAD + deviates[-1]) / np.sqrt(2)
            row = expit(strength - safe_logit(win_rates) @ shares + self._pair_spread * deviates[:-1])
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


def _world(origin: Origin, start: Beginning, segments: tuple[Segment, ...], seed: int) -> World:
    places, decks = origin.places, len(origin.decks)
    empty = [""] * (places - decks)
    roster = Roster.of([*origin.decks, *empty], [*start.classes, *empty], Aliases({}, {}))
    roster.retire(range(decks, places))
    shares, win_rates = padded(start.shares, places), bordered(start.win_rates, places, 0.5)
    base = PlayerBase(segments, origin.steps[0].days, USUAL_GAMES, stir=origin.stir)
    # Turnover moves a deck's whole pull. So that is its lasting appeal, and what the terms gave it is taken off apart.
    heading = padded(start.heading, places)
    whole_pull = np.log(heading + 1e-300)
    assumed = Assumptions(shares, win_rates, segments, log_appeal=whole_pull)
    world = _World.at_start(roster, _Matchups(win_rates), Catalogue({}), base, assumed, seed)
    world.shared_cards = bordered(start.overlap, places)
    (solved,), (resting,) = Stack([with_shares(world, heading)]).resting_appeal()
    anchor = base.sizes @ [each.behaviour.anchor for each in segments]
    world.appeal.from_events[:decks] = (solved - whole_pull[:decks]) * anchor
    # Each deck's players are split among the segments as they would be at rest.
    by_segment = padded(resting / (base.sizes @ resting) * start.shares, places)
    world.start_shares = by_segment / by_segment.sum(axis=1, keepdims=True)
    return world


class Synthesizer:
    """Metas that go on from the end of a series. It holds only arrays, so it is cheap to send to a worker.

    Args:
        series: The data.
        ahead: How many periods to run, under the series' own calendar and with samples like its recent ones. Or a
            longer series that begins with this one, whose later periods, calendar and sample sizes are copied.
        behaviour: The players by whose rule the state-space model finds the start. A run may have others.
        same_samples: False leaves the longer series' sample sizes unread, and samples like the recent periods.
    """

    def __init__(
        self, series: MetaSeries, ahead: int | MetaSeries, behaviour: Behaviour | None = None, same_samples: bool = True
    ) -> None:
        played = series.share_table().sum(axis=1) > 0
        if not played.any():
            raise InputError("no classified deck was played", series.name, code="no_classified_deck")
        self.origin = origin = Origin.of(series, belief_at_end(series, behaviour or Behaviour()), ahead, same_samples)
        self.players = _enough_players(origin)
        self.estimate = series.estimate(played.index[played][-1], archetypes=origin.decks)
        overlap = played_overlap(series.lists, origin.decks, series.periods)
        self._overlap = np.zeros((len(origin.decks),) * 2) if overlap is None else overlap
        self._has_win_rates, self._has_days = series.has_win_rates, series.has_days
        self._has_counts = bool(series.shares["count"].notna().all())
        self._pool = OTHER if OTHER in series.archetypes else next(filter(is_unclassified, series.archetypes), OTHER)
        self._like: dict[str, Any] = {
            "name": f"{series.name}, synthetic",
            "origin": f"synthesized by deckflux from {series.name}",
            "period_days": origin.schedule.period_days,
            "prior_games": series.prior_games,
            "preparation": {SIMULATED_FROM: series.periods[-1]},
        }

    def observe(
        self,
        behaviour: Behaviour | Sequence[Segment],
        seed: int = 0,
        number: int = 0,
        player: PlayerTypes = Player,
        players: int | None = None,
        followed: int = 0,
    ) -> dict[str, NDArray[Any]]:
        """One synthetic meta, as arrays that a task can return and `series` reads.

        They are `sampling.observe`'s, and the names of the `decks` and `classes`. Runs with the same `seed` and
        `number` draw the same start, turnover and sample sizes.

        Args:
            behaviour: Everybody's, or the segments. It is taken as exact, with the turnover that it states.
            seed: Of the study.
            number: Of the run.
            player: A subclass of `Player` for everybody, or a dict of one for each named segment.
            players: How many agents; by default `self.players`, so many that their number hardly matters.
            followed: So many agents have their `spells[period, deck / wins / losses, player]` kept.
        """
        origin, rng = self.origin, stream(seed, "synthetic start", number)
        segments = (Segment("everyone", 1.0, behaviour),) if isinstance(behaviour, Behaviour) else behaviour
        samples, drawn, decks = origin.draw_samples(rng), origin.draw(1, rng), slice(len(origin.decks))
        win_rates = self.estimate.draw_win_rates(rng) if self._has_win_rates else self.estimate.win_rates
        classes, overlap = self.estimate.classes, self._overlap
        start = Beginning(classes, drawn.shares[0, decks], drawn.heading[0, decks], win_rates, overlap)
        model_seed = int(stream_key(seed, "synthetic run", number))
        model = SyntheticModel(origin, start, segments, player, players or self.players, model_seed)

        states, matchups, spells, followed = [], [], [], min(followed, model.population.size)
        for steps in origin.schedule.steps:
            for step in steps:
                while model.period <= step:
                    model.step()
                states.append((model.held.copy(), model.world.shares, model.world.published.field_win_rates))
            matchups.append(model.world.game.win_rates)
            spells.append(model.spells(followed))
        held, shares, rates = (
            np.reshape(each, (*origin.schedule.steps.shape, -1)) for each in zip(*states, strict=True)
        )
        rng = stream(seed, "synthetic samples", number)
        counts = draw_counts(shares, samples.sizes, drawn.dispersions(samples.lumps)[0], rng)
        is_named = np.pad(origin.is_named[decks], (0, len(model.decks) - len(origin.decks)))
        observed = observe(Counted(held, counts, rates, matchups), samples, is_named, origin.least_named_share, rng)
        names = {"decks": np.array(model.decks), "classes": np.array(model.classes)}
        return observed | names | {"spells": np.array(spells)}

    def record(
        self,
        behaviour: Behaviour | Sequence[Segment],
        seed: int = 0,
        number: int = 0,
        player: PlayerTypes = Player,
        players: int | None = None,
    ) -> dict[str, NDArray[Any]]:
        """`observe`, with spells, and as tables: `counts[period, deck]` and `records[win rate / games, ...]`."""
        observed = self.observe(behaviour, seed, number, player, players, _FOLLOWED)
        tables = np.full((3, len(observed["unclassified"]), len(observed["decks"])), np.nan)
        period, deck = observed["shares"][:2].astype(int)
        tables[:, period, deck] = observed["shares"][2:]
        return observed | {"counts": np.nan_to_num(tables[0]), "records": tables[1:]}

    def series(self, observed: Mapping[str, NDArray[Any]]) -> MetaSeries:
        """What `observe` gives, in the form that real data has."""
        schedule, names = self.origin.schedule, pd.Index([*observed["decks"].tolist(), self._pool])
        labels, pooled = pd.Index(schedule.labels), np.flatnonzero(observed["unclassified"])
        pools = np.full((5, len(pooled)), np.nan)
        pools[0], pools[1], pools[2] = pooled, len(names) - 1, observed["unclassified"][pooled]
        rows = np.c_[observed["shares"], pools]
        rows = rows[:, np.lexsort((-rows[2], rows[0]))]
        (when, deck), (counts, win_rates, games) = rows[:2].astype(int), rows[2:]
        shares = {"period": labels[when], "archetype": names[deck], "share": counts / np.bincount(when, counts)[when]}
        shares["count"] = counts if self._has_counts else np.nan
        if not np.isnan(win_rates).all():
            shares |= {"win_rate": win_rates, "games": games}
        met, first, second = observed["matchups"][:3].astype(int)
        matchups = labels[met], names[first], names[second], *observed["matchups"][3:]
        seen, classes = set(labels[np.unique(when)]), observed["classes"].tolist()
        return MetaSeries(
            shares=pd.DataFrame(shares),
            matchups=pd.DataFrame(dict(zip(MATCHUP_COLUMNS, matchups, strict=True))),
            classes={names[at]: classes[at] for at in np.unique(deck[deck < len(classes)]).tolist() if classes[at]},
            events=tuple(each if each.period in seen else replace(each, period=None) for each in self.origin.events),
            synthetic=True,
            days=self._days(observed["parts"], names) if self._has_days else None,
            **self._like,
        )

    def _days(self, parts: Ints, names: "pd.Index[str]") -> DailyPlay:
        """Each step's play, on its middle day."""
        (period, part, deck), schedule = parts[:3], self.origin.schedule
        dates = pd.to_datetime(np.floor((schedule.edges[1:] + schedule.edges[:-1]) / 2), unit="D")
        columns = dates[schedule.steps[period, part]], names[deck], *parts[3:] * 1.0
        return DailyPlay(pd.DataFrame(dict(zip(DAY_COLUMNS, columns, strict=False))))


def _enough_players(origin: Origin) -> int:
    shares, parameters = origin.weights @ origin.state[..., SHARE], origin.weights @ origin.parameters
    share, weeks = shares @ shares, origin.steps[0].days / 7  # the mean player's deck
    steps = (parameters[DRIFT] ** 2 + parameters[FASHION] ** 2) * step_scale(share)
    sample = 1 / max(np.median(origin.samples.sizes.sum(axis=1)), 1) / share
    redrawn = -np.expm1(-2 * parameters[RATE] * weeks)
    needed = redrawn / share / (_AGENTS_NOISE * (steps * min(weeks, 1) + sample))
    return int(np.clip(round(needed, -3), _FEWEST_PLAYERS, _MOST_PLAYERS))

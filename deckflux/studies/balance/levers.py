"""The changes that a patch can be made of: those that a budget allows, and that a designer would ship."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field

from deckflux.core.arrays import Floats
from deckflux.core.cards import STAT_POINT, Role
from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.core.table import Names, Table
from deckflux.core.words import counted
from deckflux.engines import UserEngine
from deckflux.sim.events import Ban, Buff, Event, Nerf, Setting
from deckflux.sim.expectation import Expectation
from deckflux.sim.world import World
from deckflux.studies.factors import is_number, setting_levels
from deckflux.studies.goals import Judge

Lever = Literal["cost", "power", "strength", "ban"]

# Real patches move a card by one mana, and by two only if it is about this dear.
_DEAR_COST = 5
# The most points of win rate that a change to a whole deck makes by default, and in a game that is not out yet.
_USUAL_POINTS, _LAUNCH_POINTS = 3, 25
# Beside other levers, a ban counts as this many steps.
BAN_SIZE = 3.0
# A card is worth banning only if it is in this much of all play.
_LEAST_BAN_LOSS = 0.01
# A deck this far from an even win rate is plainly weak or strong.
_PLAIN_EDGE = 0.02
# The part of a card's play that may be on decks that its change pushes further from the goal.
_SIDE_EFFECT = 0.25
# A card may be a deck's core if its chance of that is this part of the likeliest card's.
_CORE = 0.6
# Types of card that have no attack or health to change.
_NO_STATS = re.compile(r"(?i)^(?!.*creature).*\b(spell|instant|sorcery|enchantment|artifact|trainer|item|supporter)")


class Budget(Table):
    """What a patch may touch."""

    levers: tuple[Lever, ...] = ()  # if empty, those of `levers_in`
    lock: Names = ()
    max_changes: int = Field(3, ge=1, le=20)
    max_step: int | None = Field(None, ge=1, le=_LAUNCH_POINTS)  # by default, as far as real patches go
    nerfs_only: bool = False
    roles: dict[str, Role] = Field({})  # by card
    vary: dict[str, Any] = Field({})  # by an engine's setting, the values that it may take

    def levers_in(self, world: World) -> tuple[Lever, ...]:
        """Those given, or the game's usual ones. Magic's printed cards cannot be changed, so they are banned."""
        if self.levers:
            return tuple(dict.fromkeys(self.levers))
        if not world.cards():
            return ("strength",)
        return ("ban",) if world.game.engine.rules.preset == "magic" else ("cost", "power")

    def steps(self, usual: int) -> list[int]:
        """The steps allowed where the `usual` most is this. Nerfs are negative."""
        most = self.max_step or usual
        return [*range(-most, 0), *([] if self.nerfs_only else range(1, most + 1))]


@dataclass(frozen=True, eq=False)
class Move:
    """One change to one card, deck or setting. `steps` is positive for a buff, and for a higher setting.

    A step is a mana, a stat point or a point of win rate. On a card, the first two cost a deck about as much.
    """

    target: str
    lever: str  # a `Lever`, or "setting"
    steps: int
    event: Event
    label: str  # as a patch note would put it
    verb: str  # as in "nerfing"
    # By deck. They are empty for a setting, whose reach only games can tell.
    exposure: Floats = field(default_factory=partial(np.zeros, 0))  # 1 for the deck itself, two copies, or a playset
    owns: Floats = field(default_factory=partial(np.zeros, 0))  # its fraction of all played copies of the card
    core: Floats = field(default_factory=partial(np.zeros, 0))  # the chance that the card is core to it
    step_size: float = 1.0
    unsure_of: int | None = None  # the deck that it matters most to, if the card's role there is not known

    @property
    def size(self) -> float:
        return abs(self.steps) * self.step_size


def setting_moves(budget: Budget, engine: UserEngine) -> list[Move]:
    """Each value that each setting may take. A step is from one of its values to the next."""
    if budget.levers:
        cause, advice = "with an engine, a patch changes its settings", "leave out --lever, and name them with --vary"
        raise InputError(cause, code="levers_with_engine", option="levers", advice=advice)
    levels, moves = setting_levels(budget.vary, engine), []
    for name in budget.lock:
        if not (locked := [key for key in engine.settings if fnmatchcase(fold(key), fold(name))]):
            raise InputError(unknown("engine setting", name, engine.settings), code="unknown_lock", option="lock")
        levels = {key: values for key, values in levels.items() if key not in locked}
    for name, values in levels.items():
        was = engine.settings[name]
        ladder = sorted({*values, was}) if is_number(was) else []
        for value in (each for each in values if each != was):
            steps, event = ladder.index(value) - ladder.index(was) if ladder else 1, Setting(values={name: value})
            verb = "changing" if not ladder else "raising" if steps > 0 else "lowering"
            label = f"{event.describe()} (was {str(was).lower() if isinstance(was, bool) else was})"
            if abs(steps) <= (budget.max_step or abs(steps)):
                moves.append(Move(name, "setting", steps, event, label, verb))
    if not moves:
        raise InputError("no setting is left that could change", engine.name, code="all_locked", option="lock")
    return moves


def list_moves(budget: Budget, world: World, launch: bool = False) -> list[Move]:
    """Every allowed move, in period 1 of `world`."""
    levers = budget.levers_in(world)
    if not world.cards() and (on_cards := [lever for lever in levers if lever != "strength"]):
        cause = f"the {on_cards[0]} lever needs deck lists"
        advice = "name them in [meta] decks, or use --lever strength"
        raise InputError(cause, code="lever_needs_lists", option="meta.decks", advice=advice)
    if "cost" in budget.levers and not world.game.engine.dearest_cost:
        cause = f"under the rules “{world.game.engine.rules.preset}” cards cost no mana"
        raise InputError(cause, code="cards_have_no_cost", option="levers", value="power", advice="use --lever power")
    cards, decks = _locked(budget.lock, world)
    moves = list(_card_moves(levers, budget, world, cards)) if set(levers) - {"strength"} else []
    if "strength" in levers:
        moves += _deck_moves(budget.steps(_LAUNCH_POINTS if launch else _USUAL_POINTS), world, decks)
    if not moves:
        raise InputError("everything that the levers could change is locked", code="all_locked", option="lock")
    return moves


def sensible_moves(moves: Sequence[Move], judge: Judge, unpatched: Expectation) -> list[Move]:
    """Leave out the moves that could help a goal's number, but that no designer would ship.

    Those push a deck further from the goal, or nerf a weak deck or buff a strong one that the goal does not ask about.
    (Either can lower the best decks' win rates, by driving their easy opponents away or by making them stronger.) A ban
    must take a core card of a deck that is too large or too strong.
    """
    shares, edges = unpatched.shares[-1], np.nan_to_num(unpatched.win_rates[-1] - 0.5)
    blames = [breach.blame for breach in judge.breaches(judge.outcome_of(unpatched))]
    too_strong = np.sign(sum(blames, np.zeros_like(shares)))  # and -1 where too weak
    if judge.goal.max_share or judge.goal.min_effective_decks:
        blames.append((shares >= shares.max() / 2).astype(float))  # next in line once the top deck is nerfed
    blamed = np.reshape(blames, (-1, len(shares)))  # [breach, deck]
    most_core = np.max([move.core for move in moves if move.lever == "ban"] or [np.zeros(1)], axis=0)

    def is_sensible(move: Move) -> bool:
        decks, direction = len(move.exposure), np.sign(move.steps)
        if move.lever == "ban":
            return bool(((blamed[:, :decks] > 0) & (move.core > _CORE * most_core)).any())
        holders = move.exposure if move.lever == "strength" else move.owns
        if direction * (holders @ too_strong[:decks]) > _SIDE_EFFECT:
            return False
        asked_for = (direction * blamed[:, :decks] * move.exposure < 0).any()
        return bool(asked_for or direction * (holders @ edges[:decks]) <= _PLAIN_EDGE)

    return [move for move in moves if is_sensible(move)]


def rivals_of(move: Move, moves: Sequence[Move]) -> list[Move]:
    """The same change to each card that may as well be core to the deck, this one first; none if that is known."""
    if (deck := move.unsure_of) is None:
        return []
    alike = [each for each in moves if (each.unsure_of, each.lever, each.steps) == (deck, move.lever, move.steps)]
    least = _CORE * max(each.core[deck] for each in alike)
    rivals = (each for each in alike if each is not move and each.core[deck] > least)
    return [move, *sorted(rivals, key=lambda each: -each.core[deck])]


def _locked(names: tuple[str, ...], world: World) -> tuple[set[str], set[int]]:
    """A locked deck locks its cards too."""
    cards, decks = set(), set()
    for name in names:
        try:
            if "*" in name or world.roster.index_of(name) is not None or not world.cards():
                decks.update(world.find_archetypes([name]))
            else:
                cards.add(world.find_card(name))
        except InputError as error:
            raise InputError(f"cannot lock {name!r}: {error.cause}", code="unknown_lock", option="lock") from None
    return cards.union(*(world.game.archetypes[deck].cards for deck in decks)), decks


def _deck_moves(steps: Sequence[int], world: World, locked: set[int]) -> Iterator[Move]:
    for deck in sorted(set(np.flatnonzero(world.legal).tolist()) - locked):
        name, exposure = world.names[deck], np.eye(len(world.names))[deck]
        for step in steps:
            event, verb = _event(step, archetypes=[name], win_rate_change=step / 100)
            yield Move(name, "strength", step, event, event.describe(), verb, exposure, 0 * exposure, 0 * exposure)


def _card_moves(levers: Sequence[Lever], budget: Budget, world: World, locked: set[str]) -> Iterator[Move]:
    """Lands and basic resources are left out, because players just swap in another."""
    try:
        stated = {world.find_card(name): role for name, role in budget.roles.items()}
    except InputError as error:
        raise InputError(f"cannot state a role: {error.cause}", code=error.code, option="roles") from None
    for name, card in sorted(world.cards().items()):
        if name in locked or (roles := world.roles_of(name)).land:
            continue
        keys: dict[str, Any] = {"card": name, **({"role": stated[name]} if name in stated else {})}
        if name in stated:
            roles = roles.with_stated(dict.fromkeys(range(len(world.names)), stated[name]))
        copies, core = roles.copies_over() * world.legal, roles.chances[:, 0] * roles.held
        owns = copies * world.shares / (copies @ world.shares or 1)
        is_known = roles.is_known[deck := int((owns * core).argmax())]
        move = partial(Move, name, exposure=copies / 2, owns=owns, core=core, unsure_of=None if is_known else deck)
        if "ban" in levers and world.shares @ roles.held >= _LEAST_BAN_LOSS:
            ban, size = Ban(**keys, replace="adapt"), BAN_SIZE if len(levers) > 1 else 1.0
            yield move("ban", -1, ban, ban.describe(), "banning", exposure=roles.held, step_size=size)
        for step in budget.steps(1 if card.current_cost < _DEAR_COST else 2):
            if "power" in levers and not _NO_STATS.search(card.types):
                event, verb = _event(step, **keys, power_change=step * STAT_POINT)
                label = f"{name}: {counted(abs(step), 'stat point')} {'more' if step > 0 else 'less'}"
                yield move("power", step, event, label, verb)
            # An assumed cost would make a patch note up, and the score cannot see what a free card does to a game.
            if "cost" in levers and card.has_cost and 1 <= card.current_cost - step <= world.game.engine.dearest_cost:
                event, verb = _event(step, **keys, cost=card.current_cost - step)
                yield move("cost", step, event, event.describe(card.current_cost), verb)


def _event(step: int, **keys: object) -> tuple[Nerf | Buff, str]:
    """And its verb."""
    return (Buff.model_validate(keys), "buffing") if step > 0 else (Nerf.model_validate(keys), "nerfing")

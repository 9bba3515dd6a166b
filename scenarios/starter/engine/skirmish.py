"""Skirmish, an invented card game with bots. It stands in for your own engine, and knows nothing of deckflux.

Each player has 20 life and a deck of 30 cards. On a turn you draw a card, spend as much mana as you have had turns, and
attack with the units that you had when the turn began. A unit must attack a guard if there is one. Otherwise it attacks
a unit or the other player. Units that fight damage each other, and the damage stays. A player with no life left loses.
"""

import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

LIFE, MOST_MANA, MOST_TURNS = 20, 8, 20


class Card(NamedTuple):
    """A unit, or a spell if it has no health.

    Units: `rush` attacks at once, `guard` is attacked first, `drain` heals its player by its power when it attacks,
    and `rally` gives its player's other units 1 more power.
    Spells, by their power: `bolt` damages a unit or the other player, `storm` damages all enemy units, `draw` draws.
    """

    cost: int
    power: int
    health: int = 0
    ability: str = ""


CARDS = {
    "Scout": Card(1, 1, 2),
    "Soldier": Card(2, 2, 3),
    "Knight": Card(3, 3, 4),
    "Ogre": Card(5, 5, 5),
    "Wolf": Card(2, 2, 3, "rush"),
    "Alpha": Card(4, 5, 3, "rush"),
    "Spark": Card(1, 2, 0, "bolt"),
    "Fireball": Card(3, 4, 0, "bolt"),
    "Sentry": Card(2, 1, 4, "guard"),
    "Golem": Card(5, 2, 6, "guard"),
    "Bat": Card(2, 2, 3, "drain"),
    "Vampire": Card(4, 4, 5, "drain"),
    "Zealot": Card(1, 4, 1),
    "Captain": Card(3, 3, 3, "rally"),
    "Storm": Card(4, 3, 0, "storm"),
    "Dragon": Card(6, 10, 7),
    "Study": Card(2, 2, 0, "draw"),
}

_COMMON = {"Scout": 4, "Soldier": 4, "Knight": 4, "Ogre": 4, "Study": 2}
DECKS = {
    "Wolves": _COMMON | {"Wolf": 4, "Alpha": 4, "Spark": 4},
    "Flames": _COMMON | {"Spark": 4, "Fireball": 4, "Storm": 4},
    "Fortress": _COMMON | {"Sentry": 4, "Golem": 4, "Storm": 4},
    "Vampires": _COMMON | {"Bat": 4, "Vampire": 4, "Spark": 4},
    "Legion": _COMMON | {"Zealot": 4, "Captain": 4, "Sentry": 4},
    "Dragons": _COMMON | {"Dragon": 4, "Storm": 4, "Spark": 4},
}


@dataclass(slots=True, eq=False)
class Unit:
    card: Card
    power: int
    health: int


@dataclass(slots=True)
class Player:
    deck: list[Card]
    life: int = LIFE
    hand: list[Card] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)

    def draw(self, count: int) -> None:
        self.hand += self.deck[:count]
        del self.deck[:count]

    def damage(self, unit: Unit, amount: int) -> None:
        unit.health -= amount
        if unit.health <= 0:
            self.units.remove(unit)


def duel(first: str, second: str, cards: Mapping[str, Card], seed: int) -> int | None:
    """Let the bots play two decks. Return 0 if the first player wins, 1 if the second does, and None for a draw."""
    rng = random.Random(seed)
    players = []
    for name, opening_hand in ((first, 3), (second, 5)):
        deck = [cards[card] for card, copies in DECKS[name].items() for _ in range(copies)]
        rng.shuffle(deck)
        players.append(Player(deck))
        players[-1].draw(opening_hand)
    for turn in range(1, MOST_TURNS + 1):
        for seat in (0, 1):
            me, enemy = players[seat], players[1 - seat]
            me.draw(1)
            ready = me.units.copy()
            play_cards(me, enemy, min(turn, MOST_MANA), ready)
            attack(me, enemy, ready)
            if enemy.life <= 0:
                return seat
    return None


def play_cards(me: Player, enemy: Player, mana: int, ready: list[Unit]) -> None:
    """The bot plays its dearest cards first, and keeps a spell until it is worth casting."""
    for card in sorted(me.hand, reverse=True):
        if card.cost > mana:
            continue
        if card.health:
            summon(card, me, ready)
        elif not cast(card, me, enemy):
            continue
        mana -= card.cost
        me.hand.remove(card)


def summon(card: Card, me: Player, ready: list[Unit]) -> None:
    if card.ability == "rally":
        for other in me.units:
            other.power += 1
    me.units.append(Unit(card, card.power, card.health))
    if card.ability == "rush":
        ready.append(me.units[-1])


def cast(spell: Card, me: Player, enemy: Player) -> bool:
    """Cast the spell if the bot wants to, and return whether it did."""
    victims = [unit for unit in enemy.units if unit.health <= spell.power]
    if spell.ability == "draw":
        me.draw(spell.power)
    elif spell.ability == "storm" and victims and len(enemy.units) > 1:
        for unit in enemy.units.copy():
            enemy.damage(unit, spell.power)
    elif spell.ability == "bolt" and enemy.life <= spell.power:
        enemy.life -= spell.power
    elif spell.ability == "bolt" and victims:
        enemy.damage(max(victims, key=lambda unit: unit.card.cost), spell.power)
    else:
        return False
    return True


def attack(me: Player, enemy: Player, ready: list[Unit]) -> None:
    for unit in ready:
        if unit.card.ability == "drain":
            me.life += unit.power
        target = choose_target(unit, enemy)
        if target is None:
            enemy.life -= unit.power
        else:
            enemy.damage(target, unit.power)
            me.damage(unit, target.power)


def choose_target(unit: Unit, enemy: Player) -> Unit | None:
    """A guard; else a unit that this one kills, if it survives or costs less; else None, for the other player."""
    for other in enemy.units:
        if other.card.ability == "guard":
            return other
    if enemy.life > unit.power:
        for other in enemy.units:
            if other.health <= unit.power and (other.power < unit.health or other.card.cost > unit.card.cost):
                return other
    return None

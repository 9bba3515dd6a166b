"""Nerfs, buffs and changes to the rules."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field, ModelWrapValidatorHandler, field_validator, model_validator

from deckflux.core.cards import STAT_POINT, USUAL_POWER_CHANGE, Card, CardChange, ChangeKind, DeckList
from deckflux.core.errors import InputError
from deckflux.core.names import find_card_name, unknown
from deckflux.core.table import Names
from deckflux.sim.events.base import CardEvent, Event, adopt
from deckflux.sim.match.game import Direction
from deckflux.sim.match.games import engine_for
from deckflux.sim.rules import Rules
from deckflux.sim.world import World
from deckflux.sim.world.patch import Playtest

_CARD_KEYS = ("cost", "power_change", "key_bonus", "draws", "change")
# A playtest of unknown size counts about as much as the calibration.
_USUAL_GAMES = 400

Games = Annotated[int, Field(ge=1, le=10**9)]


def _check_fraction(change: float) -> None:
    if abs(change) >= 0.5:
        hint = f"; for {change:g} points write {change / 100:g}" if abs(change) < 50 else ""
        raise ValueError(f"{change:g} is outside the range -0.5 to 0.5{hint}")


class _Adjustment(CardEvent):
    """What a nerf and a buff share. They differ in `_sign`, the direction in which they move a deck."""

    card: str | None = Field(None, description="The card to change, in every list that holds it.")
    cost: int | None = Field(None, ge=0, le=100, description="Its new cost.")
    power_change: float | None = Field(None, ge=-100, le=100, description="One stat point is 0.5.")
    key_bonus: float | None = Field(None, ge=0, le=100, description="The new bonus of lists in which it is a key card.")
    draws: int | None = Field(None, ge=0, le=20, description="How many cards it now draws.")
    change: ChangeKind | None = Field(
        None, description="The kind of change, which without a number has the usual size."
    )
    playtest: dict[str, float] = Field({}, description="By deck, the change of win rate measured with the new card.")
    playtest_games: Games | dict[str, Games] = Field(_USUAL_GAMES, description="The games behind each, or by deck.")
    playtest_against: Literal["patched", "unchanged"] = Field(
        "patched", description="Whether the opponents in the playtest had the new card too."
    )
    archetypes: Names = Field((), description="Decks to change directly; * is a wildcard.")
    top: int | None = Field(None, ge=1, description="Or: this many of the decks most played at the time.")
    win_rate_change: float | None = Field(None, description="Against the field, as a fraction: -0.03 is three points.")
    appeal_factor: float = Field(1.0, gt=0, le=1000, description="Multiplies the appeal of the decks that are hit.")

    _sign: ClassVar[int]

    @field_validator("win_rate_change")
    @classmethod
    def _is_a_fraction(cls, change: float | None) -> float | None:
        _check_fraction(change or 0.0)
        if change is not None and change * cls._sign < 0:
            raise ValueError(f"{change:g} goes the wrong way: a nerf lowers a win rate and a buff raises it")
        return change

    @field_validator("playtest")
    @classmethod
    def _are_fractions(cls, changes: dict[str, float]) -> dict[str, float]:
        for change in changes.values():
            _check_fraction(change)
        return changes

    @model_validator(mode="after")
    def _keys_go_together(self) -> Self:
        if [bool(self.card), bool(self.archetypes), bool(self.top)].count(True) != 1:
            raise ValueError(f"a {self.kind} takes exactly one of card, archetypes and top")
        if self.role and not self.card:
            raise ValueError("role goes with card")
        usable, unusable = (_CARD_KEYS, ("win_rate_change",)) if self.card else (("win_rate_change",), _CARD_KEYS)
        if wrong := [key for key in unusable if getattr(self, key) is not None]:
            raise ValueError(f"{wrong[0]} goes with {'archetypes' if self.card else 'card'}; here use {usable[0]}")
        if all(getattr(self, key) is None for key in usable) and "appeal_factor" not in self.model_fields_set:
            raise ValueError(f"this {self.kind} changes nothing; give {', '.join(usable)} or appeal_factor")
        if self.playtest and not self.card:
            raise ValueError("playtest goes with card; here use win_rate_change")
        if not self.playtest and (self.playtest_games != _USUAL_GAMES or self.playtest_against != "patched"):
            raise ValueError("playtest_games and playtest_against go with playtest")
        if isinstance(self.playtest_games, dict) and (odd := self.playtest.keys() ^ self.playtest_games.keys()):
            raise ValueError(f"{min(odd)!r} is in only one of playtest and playtest_games")
        return self

    def named_archetypes(self) -> tuple[str, ...]:
        return (*self.archetypes, *self.playtest, *self.decks_with_roles)

    def describe(self, old_cost: int | None = None) -> str:
        was = "" if old_cost is None else f" (was {old_cost})"
        stats = (self.power_change or 0) / STAT_POINT
        changes = [
            f"costs {self.cost}{was}" if self.cost is not None else "",
            f"{stats:+g} stat {'point' if abs(stats) == 1 else 'points'}" if self.power_change is not None else "",
            f"key bonus {self.key_bonus:g}" if self.key_bonus is not None else "",
            f"draws {self.draws}" if self.draws is not None else "",
            f"{self._unsized} {self.kind}" if self._unsized else "",
            f"win rate {100 * self.win_rate_change:+.1f} points" if self.win_rate_change is not None else "",
            f"appeal × {self.appeal_factor:g}" if self.appeal_factor != 1 else "",
        ]
        target = self.card or ", ".join(self.archetypes) or ("top deck" if self.top == 1 else f"top {self.top} decks")
        return f"{target}: {', '.join(filter(None, changes)) or 'no change'}".replace(" -", " −")

    def apply(self, world: World) -> None:
        if self.card:
            decks = self._change_card(world, self._find_card(world, self.card))
        else:
            legal = np.flatnonzero(world.legal)
            most_played = legal[np.argsort(-world.shares[legal], kind="stable")][: self.top].tolist()
            decks = world.find_archetypes(self.archetypes) if self.archetypes else most_played
            if self.win_rate_change is not None:
                world.change_win_rate(decks, self.win_rate_change)
        if self.appeal_factor != 1 or not self.card:  # a card alone hits only its holders
            world.scale_appeal(decks, self.appeal_factor)

    @property
    def _unsized(self) -> ChangeKind | None:
        """The kind of change, unless a number says how large it is."""
        numbers = {"mana": self.cost, "stat": self.power_change, "text": None}
        return self.change if self.change and numbers[self.change] is None else None

    def _find_card(self, world: World, name: str) -> str:
        return world.find_card(name)

    def _change_card(self, world: World, name: str) -> list[int]:
        self._state_roles(world, [name])
        held = [each for deck in world.decks_playing([name]) for each in world.game.builds[deck].versions[name]]
        if self.key_bonus is not None and not any(card.key for _, card in held):
            raise InputError(
                f"key_bonus changes nothing, because no list marks {name!r} as a key card; "
                f"add the line '# Key: {name}' to its lists, or a key column to their table"
            )
        only_draws = self.cost is None and self.power_change is None and self.key_bonus is None and not self.change
        if self.draws and only_draws and self._sign < 0 and not any(card.draws for _, card in held):
            raise InputError(
                f"the lists do not say that {name!r} draws cards, so draws = {self.draws} would add to it",
                option="meta.card_file",
                advice="give them a draws column, or name a card file in [meta] card_file",
            )

        if self.cost is not None or self.change == "mana":
            engine, instead = world.game.engine, 'use power_change, or change = "stat" or "text"'
            if not engine.dearest_cost:
                cause = f"under the {engine.rules.preset} rules cards cost no mana"
                raise InputError(cause, option="events.cost", advice=instead)
            if held[0][1].is_land:
                cause = f"{name!r} is a land, which has no cost to change"
                raise InputError(cause, option="events.cost", advice=instead)
        change = self.change_to(held[0][1])
        return world.change_cards(change, self._direction(change, held), self._playtests(world, name))

    def change_to(self, card: Card) -> CardChange:
        """The change that it makes to `card`, as that card now stands."""
        cost, one_step = self.cost, max(card.current_cost - self._sign, 0)
        if cost is None:
            cost = one_step if self.change == "mana" else None
        elif not card.has_cost and card.new_cost is None:
            # Its present cost is only assumed, so the stated one is at least a step in the event's direction.
            cost = min(cost, one_step) if self._sign > 0 else max(cost, one_step)
        return CardChange(
            frozenset({card.name}),
            cost=cost,
            power_change=self._sign * USUAL_POWER_CHANGE if self._unsized == "stat" else self.power_change or 0.0,
            draws=self.draws,
            key_bonus=self.key_bonus,
            text_change=self._sign if self._unsized == "text" else 0.0,
        )

    def _playtests(self, world: World, card: str) -> dict[int, Playtest]:
        found, games = {}, self.playtest_games
        for name, change in self.playtest.items():
            deck = world.find_archetype(name)
            if deck in found:
                raise InputError(f"playtest names {world.names[deck]!r} twice")
            if card not in world.game.archetypes[deck].cards:
                raise InputError(f"playtest names {name!r}, but no list of that deck holds {card!r}")
            count = games[name] if isinstance(games, dict) else games
            found[deck] = Playtest(change, count, self.playtest_against == "patched")
        return found

    def _direction(self, change: CardChange, held: list[tuple[DeckList, Card]]) -> Direction:
        """The way in which all parts of the change point. It is an error if that is against the event's kind."""
        gains = [change.power_change, change.text_change]
        for deck, card in held:
            gains += [] if change.cost is None else [card.current_cost - change.cost]
            gains += [] if self.draws is None else [self.draws - card.draws]
            gains += [] if self.key_bonus is None or not card.key else [self.key_bonus - deck.key_bonus]
        better, worse = max(gains) > 0, min(gains) < 0
        if better != worse and better != (self._sign > 0):
            card = held[0][1]
            raise InputError(
                f"this {self.kind} makes {card.name!r} (cost {card.current_cost}, draws {card.draws}) "
                f"{'better' if better else 'worse'}",
                code="wrong_direction",
                option="events.kind",
                advice=f'did you mean kind = "{"buff" if better else "nerf"}"?',
            )
        return "either" if better == worse else "better" if better else "worse"


class Nerf(_Adjustment):
    """Weaken a card, or whole archetypes."""

    kind: Literal["nerf"] = "nerf"
    _sign = -1


class Buff(_Adjustment):
    """Strengthen a card, or whole archetypes."""

    kind: Literal["buff"] = "buff"
    adopters: Names = Field((), description="Decks that would take the card up; by default, any that once ran it.")
    _sign = 1

    @model_validator(mode="after")
    def _has_a_card_to_adopt(self) -> Self:
        if self.adopters and not self.card:
            raise ValueError("adopters goes with card")
        return self

    def named_archetypes(self) -> tuple[str, ...]:
        return (*super().named_archetypes(), *self.adopters)

    def _find_card(self, world: World, name: str) -> str:
        catalogue, name = world.catalogue, world.catalogue.name_of(name)
        if self.adopters or not (world.decks_playing([name]) or find_card_name(name, catalogue.played)):
            former = find_card_name(name, catalogue.former)
            if former and catalogue.former[former] is not None:
                raise catalogue.missing_card_error(name, ())
            if self.adopters or former or find_card_name(name, catalogue.unplayed):
                return adopt(world, name, self.adopters)
        return world.find_card(name)


def _allow_rules_beside_kind(schema: dict[str, Any]) -> None:
    schema["properties"] |= Rules.model_json_schema()["properties"]
    del schema["required"]


class RulesChange(Event):
    """Change the match rules."""

    model_config = ConfigDict(json_schema_extra=_allow_rules_beside_kind)

    kind: Literal["rules"] = "rules"
    rules: dict[str, Any] = Field(min_length=1, description="Keys of [rules], with their new values.")

    @model_validator(mode="wrap")
    @classmethod
    def _gather_rules(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """The rules may stand beside `kind`, as every other event's keys do."""
        if not isinstance(given, dict) or not isinstance(nested := given.get("rules", {}), dict):
            return validate(given)
        fields = {key: value for key, value in given.items() if key in cls.model_fields}
        rules = nested | {key: value for key, value in given.items() if key not in fields}
        if stray := [key for key in rules if key not in Rules.model_fields]:
            raise ValueError(unknown("key", str(stray[0]), [*Rules.model_fields, *cls.model_fields]))
        if not rules:
            advice = "give a key of [rules], as in hand_limit = 12"
            raise InputError("this changes no rule", option="rules", advice=advice)
        return validate(fields | {"rules": rules})

    @field_validator("rules")
    @classmethod
    def _can_change(cls, rules: dict[str, Any]) -> dict[str, Any]:
        if fixed := {"preset", "deck_size", "first_player_win_rate"}.intersection(rules):
            raise InputError(f"{min(fixed)} is fixed at the start", option="rules", advice="set it in [rules]")
        return rules

    def describe(self) -> str:
        return "Rules: " + ", ".join(f"{key} = {value}" for key, value in self.rules.items())

    def apply(self, world: World) -> None:
        world.game.set_engine(engine_for(world.game.engine.rules.with_keys(self.rules)))

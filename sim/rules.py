"""The rules of a match, as a value: a game's preset, and any keys that override it."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import (
    Field,
    ModelWrapValidatorHandler,
    SerializerFunctionWrapHandler,
    field_validator,
    model_serializer,
    model_validator,
)

from deckflux.core.cards import HEARTHSTONE_DECKS, MAX_DECK_SIZE
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.table import Table, validated

Preset = Literal["hearthstone", "magic", "pocket", "plain"]
Mulligan = Literal["keep", "curve", "key", "london", "basic"]

# Hearthstone's kernel holds a set of cards as a 64-bit mask, and a card's place as a byte.
MAX_HEARTHSTONE_DECK = 64

_MULLIGANS: dict[Preset, tuple[Mulligan, ...]] = {
    "hearthstone": ("keep", "curve", "key"),
    "magic": ("keep", "london"),
    "pocket": ("keep", "basic"),
    "plain": ("keep",),
}
# What a game without these keys does.
_ABSENT = {"coin": False, "mulligan": "keep", "hand_limit": MAX_DECK_SIZE}


class Rules(Table):
    """How cards are dealt and played. The defaults are Hearthstone's; another preset brings its own."""

    preset: Preset = Field("hearthstone", description="The game. Keys beside it override its values.")
    deck_size: int = Field(
        30,
        ge=2,
        le=MAX_DECK_SIZE,
        description="Cards in a deck; under magic and plain, the fewest. Hearthstone's 30 also admits 40.",
    )
    first_hand: int = Field(3, ge=0, le=20, description="Opening hand of the player who goes first.")
    second_hand: int = Field(4, ge=0, le=20, description="Opening hand of the player who goes second.")
    coin: bool = Field(True, description="The second player gets one extra mana, once.")
    first_turn_draw: bool = Field(True, description="The first player draws on turn 1.")
    turn_draws: int = Field(1, ge=0, le=20, description="Cards drawn each turn; not under hearthstone.")
    mulligan: Mulligan = Field(
        "curve",
        description="keep: no mulligan; curve: replace costs above keep_cost; key: the same, but keep key cards; "
        "london: Magic's; basic: Pocket's hand always holds a Basic.",
    )
    keep_cost: int = Field(3, ge=0, le=100, description="The dearest card that the mulligan keeps.")
    min_lands: int = Field(2, ge=0, le=20, description="The fewest lands in a hand that the London mulligan keeps.")
    max_lands: int = Field(5, ge=0, le=20, description="The most lands in a hand that the London mulligan keeps.")
    hand_limit: int = Field(10, ge=1, le=MAX_DECK_SIZE, description="A card drawn into a full hand is lost.")
    starting_mana: int = Field(1, ge=0, le=100, description="Mana on turn 1; it grows by one a turn.")
    max_mana: int = Field(10, ge=1, le=100, description="The most mana a turn gives.")
    best_of: int = Field(1, description="Games in a match, 1 or 3; not under hearthstone.")
    turns: int = Field(14, ge=1, le=60, description="Turns that count towards the score.")
    game_length: float = Field(10.0, gt=0, le=60, description="Turn at which a midrange mirror is half decided.")
    # The default is from Vicious Syndicate, 2016-17.
    first_player_win_rate: float = Field(
        0.5165, ge=0.2, le=0.8, description="How often going first wins a game, before any event."
    )

    @model_validator(mode="wrap")
    @classmethod
    def _fill_from_preset(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """The preset's values do not count as given, so a copy with another preset takes that one's."""
        if not isinstance(given, dict):
            return validate(given)
        preset = given.get("preset", "hearthstone")
        if not isinstance(preset, str) or preset not in PRESETS:
            return validate(given)
        values = PRESETS[preset]
        if idle := [key for key in given if key in cls.model_fields and key != "preset" and key not in values]:
            games = " or ".join(f'"{name}"' for name in PRESETS if idle[0] in PRESETS[name])
            raise ValueError(f'{idle[0]} means nothing under preset = "{preset}"; it goes with {games}')
        rules = validate(_ABSENT | values | given)
        rules.model_fields_set.intersection_update(given)
        return rules

    @field_validator("preset", mode="before")
    @classmethod
    def _is_known(cls, preset: Any) -> Any:
        if isinstance(preset, str) and preset not in PRESETS:
            raise ValueError(unknown("preset", preset, PRESETS))
        return preset

    @field_validator("best_of")
    @classmethod
    def _is_one_or_three(cls, games: int) -> int:
        if games not in (1, 3):
            raise ValueError(f"should be 1 or 3, not {games}")
        return games

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if self.mulligan not in _MULLIGANS[self.preset]:
            known = " or ".join(f'"{name}"' for name in _MULLIGANS[self.preset])
            raise ValueError(f'under preset = "{self.preset}" the mulligan is {known}, not "{self.mulligan}"')
        if self.preset == "hearthstone" and self.deck_size > MAX_HEARTHSTONE_DECK:
            raise InputError(
                f"a deck has at most {MAX_HEARTHSTONE_DECK} cards under Hearthstone's rules, not {self.deck_size}",
                option="rules.preset",
                advice=f'preset = "magic" and "plain" take up to {MAX_DECK_SIZE}',
            )
        if self.min_lands > self.max_lands:
            raise ValueError(f"min_lands ({self.min_lands}) is more than max_lands ({self.max_lands})")
        hand = max(self.first_hand, self.second_hand)
        if self.mulligan in ("curve", "key") and 2 * hand > self.deck_size:
            raise ValueError(f"a deck of {self.deck_size} cards cannot deal and replace a hand of {hand}")
        if hand > self.deck_size:
            raise ValueError(f"a deck of {self.deck_size} cards cannot deal a hand of {hand}")
        if max(self.first_hand, self.second_hand + self.coin) > self.hand_limit:
            raise ValueError(f"an opening hand is larger than hand_limit ({self.hand_limit})")
        return self

    @model_serializer(mode="wrap")
    def _without_idle_keys(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """So that a dump can be read back."""
        return {key: value for key, value in dump(self).items() if key == "preset" or key in PRESETS[self.preset]}

    @property
    def has_lands(self) -> bool:
        return self.preset == "magic"

    @property
    def has_one_size(self) -> bool:
        """Whether every deck holds exactly `deck_size` cards, and not at least that many."""
        return self.preset in ("hearthstone", "pocket")

    @property
    def deck_sizes(self) -> tuple[int, ...]:
        """The sizes of a deck in a game that `has_one_size`."""
        is_usual = self.preset == "hearthstone" and self.deck_size == HEARTHSTONE_DECKS[0]
        return HEARTHSTONE_DECKS if is_usual else (self.deck_size,)

    def with_keys(self, keys: Mapping[str, Any]) -> Self:
        """These rules with some keys changed, or an `InputError`."""
        return validated(type(self), self.model_dump(exclude_unset=True) | dict(keys))


_NOT_HEARTHSTONE = ("preset", "turn_draws", "min_lands", "max_lands", "best_of")
# Each preset lists every key that means something in its game.
PRESETS: dict[Preset, dict[str, Any]] = {
    "hearthstone": {key: field.default for key, field in Rules.model_fields.items() if key not in _NOT_HEARTHSTONE},
    "magic": {
        "deck_size": 60,
        "first_hand": 7,
        "second_hand": 7,
        "first_turn_draw": False,
        "turn_draws": 1,
        "mulligan": "london",
        "min_lands": 2,
        "max_lands": 5,
        "best_of": 3,
        "turns": 10,
        "game_length": 6.0,
        "first_player_win_rate": 0.53,
    },
    "pocket": {
        "deck_size": 20,
        "first_hand": 5,
        "second_hand": 5,
        "first_turn_draw": True,
        "turn_draws": 1,
        "mulligan": "basic",
        "best_of": 1,
        "turns": 9,
        "game_length": 5.0,
        "first_player_win_rate": 0.5,
    },
    "plain": {
        "deck_size": 40,
        "first_hand": 5,
        "second_hand": 5,
        "first_turn_draw": True,
        "turn_draws": 1,
        "best_of": 1,
        "turns": 10,
        "game_length": 6.0,
        "first_player_win_rate": 0.5,
    },
}

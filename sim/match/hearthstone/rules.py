"""The rules of a match, as a value. The defaults are Hearthstone's."""

from typing import Literal, Self

from pydantic import Field, model_validator

from deckflux.core.table import Table

# A hand is one 64-bit mask.
MAX_DECK_SIZE = 64


class Rules(Table):
    """How cards are dealt and played."""

    deck_size: int = Field(30, ge=2, le=MAX_DECK_SIZE, description="Cards in a deck.")
    first_hand: int = Field(3, ge=0, le=20, description="Opening hand of the player who goes first.")
    second_hand: int = Field(4, ge=0, le=20, description="Opening hand of the player who goes second.")
    coin: bool = Field(True, description="The second player gets one extra mana, once.")
    first_turn_draw: bool = Field(True, description="The first player draws on turn 1.")
    mulligan: Literal["keep", "curve", "key"] = Field(
        "curve",
        description="keep: no mulligan; curve: replace costs above keep_cost; key: the same, but keep key cards.",
    )
    keep_cost: int = Field(3, ge=0, le=100, description="The dearest card that the mulligan keeps.")
    hand_limit: int = Field(10, ge=1, le=MAX_DECK_SIZE, description="A card drawn into a full hand is lost.")
    starting_mana: int = Field(1, ge=0, le=100, description="Mana on turn 1; it grows by one a turn.")
    max_mana: int = Field(10, ge=1, le=100, description="The most mana a turn gives.")
    turns: int = Field(14, ge=1, le=60, description="Turns that count towards the score.")
    game_length: float = Field(10, gt=0, le=60, description="Turn at which a midrange mirror is half decided.")
    first_player_win_rate: float = Field(  # Vicious Syndicate, 2016-17
        0.5165, ge=0.2, le=0.8, description="How often going first wins, before any event."
    )

    @model_validator(mode="after")
    def _hands_fit(self) -> Self:
        hand = max(self.first_hand, self.second_hand)
        if hand * (1 if self.mulligan == "keep" else 2) > self.deck_size:
            raise ValueError(f"a deck of {self.deck_size} cards cannot deal and replace a hand of {hand}")
        if max(self.first_hand, self.second_hand + self.coin) > self.hand_limit:
            raise ValueError(f"an opening hand is larger than hand_limit ({self.hand_limit})")
        return self

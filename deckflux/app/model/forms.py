"""What stands in the page's forms.

A number in a form is kept as it was typed, so that one that cannot be read is refused and no earlier one stands in.
"""

from typing import Literal

from pydantic import Field

from deckflux.app.model.stored import Stored


class CalendarRow(Stored):
    """A change to the real game, past or announced, that the data's own calendar lacks."""

    when: str = ""  # a date or, in undated data, a period
    kind: str = "nerf"
    label: str = ""
    cards: tuple[str, ...] = ()
    decks: tuple[str, ...] = ()


class Draft(Stored):
    """The form that describes one change."""

    editing: str = ""  # the id of the change that it replaces
    subject: Literal["card", "ban", "deck", "expansion", "rotation", "rule"] = "card"
    period: int = 1
    cards_of: str = ""
    card: str = ""
    card_action: Literal["cost", "stats", "text"] = "cost"
    cost: str | None = None  # None is one more than now
    stats: int = -1
    text: Literal["nerf", "buff"] = "nerf"
    playtest: dict[str, str] = Field({})  # by deck, points of win rate
    playtest_games: str = "400"
    cards: tuple[str, ...] = ()
    limit: int = 0
    successor: str = ""
    reaction: Literal["adapt", "stand-in", "illegal"] = "adapt"
    deck: str = ""
    deck_action: Literal["win rate", "ban"] = "win rate"
    points: float = -2.0
    label: str = ""
    new_decks: int = 3
    new_deck: str = ""
    parent: str = ""
    matchups: dict[str, str] = Field({})  # by opponent, the new deck's win rate in percent
    sets: tuple[str, ...] = ()
    decks: tuple[str, ...] = ()
    rule: str = ""
    rule_value: str | None = None  # None is the next from now


class Goals(Stored):
    """In percent, points and decks. An empty one is no condition, and None is the usual one."""

    max_share: str | None = None
    win_rate_band: str = ""
    class_parity: str = ""
    effective_decks: str = ""
    deck: str = ""
    matchups: dict[str, str] = Field({})  # by opponent, the win rate that this deck should have
    matchup_tolerance: str = "2"


class Limits(Stored):
    """What a recommended patch may change."""

    levers: tuple[str, ...] = ()
    lock: tuple[str, ...] = ()
    max_changes: int = 3
    max_step: int = 0  # 0 is as far as real patches go
    nerfs_only: bool = True


class Asked(Stored):
    """What a forecast and a review are asked, and what the other tabs are set to show."""

    horizon: int = 1
    event: str = ""
    prediction: str = ""  # the id of the data set whose full study is checked
    candidate: str = ""
    with_goals: bool = False
    renaming: str = ""
    matchups: Literal["recorded", "estimated"] = "recorded"
    replayed_decks: tuple[str, ...] | None = None  # None is the most played


class Forms(Stored):
    """Undo leaves these alone."""

    draft: Draft = Draft()
    goals: Goals = Goals()
    limits: Limits = Limits()
    asked: Asked = Asked()
    row: CalendarRow = CalendarRow()

"""Games with their cards, as arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.names import fold

Evidence = Literal["drawn", "played"]


@dataclass(frozen=True)
class Side:
    """One player's half of a game. `cards` is empty where they were not recorded."""

    deck: str  # the class or, in constructed play, the archetype
    cards: tuple[str, ...] = ()
    mana: float = 0.0


@dataclass(frozen=True)
class Game:
    player: str
    won: bool
    second: bool | None
    own: Side
    opponent: Side


@dataclass(frozen=True, eq=False)
class GameLogs:
    """One row a game, as the player who recorded it saw it."""

    classes: tuple[str, ...]
    cards: tuple[str, ...]
    player: Ints
    won: Bools
    own_class: Ints
    opponent_class: Ints
    own_cards: csr_array  # games by cards: copies drawn or played
    opponent_cards: csr_array
    controls: Floats  # games by columns: who went first, and how much each side drew, played and spent
    evidence: Evidence = "drawn"
    named_players: bool = True
    legendary: frozenset[str] = frozenset()
    owners: Mapping[str, str] = field(default_factory=dict)  # card -> the one class that can draft it
    other_cards: tuple[str, ...] = ()  # known to exist, but not in these games
    name: str = "games"
    synthetic: bool = False
    notes: tuple[str, ...] = ()

    def copies_by_class(self) -> Floats:
        """Classes by cards: the copies seen on either side."""
        rows = np.eye(len(self.classes))
        own, opponent = self.own_cards.T @ rows[self.own_class], self.opponent_cards.T @ rows[self.opponent_class]
        return np.asarray((own + opponent).T)

    def cards_a_side(self) -> Floats:
        """For each class, the mean number of cards in a side that has any recorded."""
        sides = np.zeros(len(self.classes))
        for classes, cards in ((self.own_class, self.own_cards), (self.opponent_class, self.opponent_cards)):
            sides += np.bincount(classes[cards.sum(axis=1) > 0], minlength=len(self.classes))
        return np.asarray(self.copies_by_class().sum(axis=1) / np.maximum(sides, 1))


class _Names:
    """Numbers names in order of arrival. Letter case and spacing do not count; the first spelling is kept."""

    def __init__(self) -> None:
        self.spellings: list[str] = []
        self._numbers: dict[str, int] = {}

    def number(self, name: str) -> int:
        if name not in self._numbers:
            if fold(name) not in self._numbers:
                self._numbers[fold(name)] = len(self.spellings)
                self.spellings.append(" ".join(name.split()))
            self._numbers[name] = self._numbers[fold(name)]
        return self._numbers[name]


def collect(games: Iterable[Game]) -> GameLogs:
    """Games as arrays. A game without a player's name counts as its own player."""
    players, classes, cards = _Names(), _Names(), _Names()
    facts: list[tuple[float, ...]] = []
    held: tuple[list[int], list[int]] = [], []
    for game in games:
        sides = game.own, game.opponent
        for numbers, side in zip(held, sides, strict=True):
            numbers.extend(map(cards.number, side.cards))
        player = players.number(game.player) if game.player else -1 - len(facts)
        first = 0.0 if game.second is None else 0.5 - game.second
        decks = [classes.number(side.deck) for side in sides]
        facts.append((player, game.won, *decks, *(len(side.cards) for side in sides), *(s.mana for s in sides), first))
    table = np.array(facts, float).reshape(-1, 9)
    player_numbers, won, own, opponent, own_count, opponent_count = table[:, :6].T.astype(np.int64)
    return GameLogs(
        classes=tuple(classes.spellings),
        cards=tuple(cards.spellings),
        player=np.unique(player_numbers, return_inverse=True)[1],
        won=won.astype(bool),
        own_class=own,
        opponent_class=opponent,
        own_cards=count_cards(np.array(held[0], np.int32), own_count, len(cards.spellings)),
        opponent_cards=count_cards(np.array(held[1], np.int32), opponent_count, len(cards.spellings)),
        controls=table[:, 4:],
        named_players=bool(players.spellings),
    )


def count_cards(numbers: Ints, lengths: Ints, cards: int) -> csr_array:
    """Games by cards, from every game's card numbers laid end to end."""
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    return csr_array((np.ones(len(numbers)), numbers.astype(np.int32), starts), shape=(len(lengths), cards))

"""Games from Collect-o-Bot logs, which list cards played, not drawn.

Winners live to play more, and play their finishers because they are winning. So only the first turns count, the mana
that each side spent in them is kept as a control, and a game that was over by then gives no cards at all.
"""

import re
from collections import Counter
from dataclasses import dataclass, field

from deckflux.io.decklists.hearthstone_cards import HearthstoneCards
from deckflux.io.readers.collectobot import LoggedGame, LoggedSide, Play
from deckflux.studies.arena.logs import Game, Side

# Without a card file: the id of a token or of a second hero's power ends in a letter, and these are the rest.
_PLAIN_ID = re.compile(r"(?!GAME_|PART_|DREAM_|LOEA)[A-Za-z0-9]+_\d+")
_HERO_POWER_IDS = frozenset({"CS2_017", "CS2_034", "CS2_049", "CS2_056", "CS2_101", "CS2_102", "CS1h_001", "DS1h_292"})


@dataclass
class PlayedGames:
    """Turns logged games into `Game`s, and remembers what it left out."""

    cut_turn: int
    card_file: HearthstoneCards | None
    by_archetype: bool
    short_games: int = 0
    names: dict[str, None] = field(default_factory=dict)  # of every collectible card played, at any turn
    dropped: Counter[str] = field(default_factory=Counter)

    def game(self, logged: LoggedGame) -> Game | str:
        """The game, or the reason why it is left out."""
        if logged.result not in ("win", "loss"):
            return "tied"
        if not (logged.own.hero and logged.opponent.hero):
            raise logged.error("a class is missing")
        plays = logged.plays()
        self.names |= dict.fromkeys(play.name for play in plays if self._collectible(play))
        if not any(play.turn > self.cut_turn for play in plays):
            self.short_games += 1
            plays = []
        early = [play for play in plays if play.turn <= self.cut_turn]
        own = self._side(logged.own, [play for play in early if play.is_own])
        opponent = self._side(logged.opponent, [play for play in early if not play.is_own])
        return Game(logged.player, logged.result == "win", logged.coin, own, opponent)

    def notes(self) -> list[str]:
        common = ", ".join(name for name, _ in self.dropped.most_common(3))
        known_by = "the card file" if self.card_file else "their ids, for want of a card file"
        return [
            f"Cards count up to turn {self.cut_turn}. The {self.short_games:,} games that had ended by then, or have "
            "no history, count only towards win rates.",
            f"Dropped {self.dropped.total():,} plays of cards that cannot be collected, known by {known_by}"
            + (f" ({common}, ...)." if common else "."),
        ]

    def _side(self, side: LoggedSide, plays: list[Play]) -> Side:
        self.dropped.update(play.name for play in plays if not self._collectible(play))
        return Side(
            side.archetype if self.by_archetype and side.deck else side.hero,
            tuple(play.name for play in plays if self._collectible(play)),
            float(sum(play.mana or 0 for play in plays)),
        )

    def _collectible(self, play: Play) -> bool:
        if self.card_file and (entry := self.card_file.by_id.get(play.card_id)):
            return entry.collectible
        return play.card_id not in _HERO_POWER_IDS and _PLAIN_ID.fullmatch(play.card_id) is not None

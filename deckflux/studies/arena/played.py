"""Games from Collect-o-Bot logs, which list cards played, not drawn.

Winners live to play more, and play their finishers because they are winning. So only the first turns count, the mana
that each side spent in them is kept as a control, and a game that was over by then gives no cards at all.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from deckflux.io.decklists.card_file import CardFile
from deckflux.studies.arena.logs import Game, Side

# Without a card file: the id of a token or of a second hero's power ends in a letter, and these are the rest.
_PLAIN_ID = re.compile(r"(?!GAME_|PART_|DREAM_|LOEA)[A-Za-z0-9]+_\d+")
_HERO_POWER_IDS = frozenset({"CS2_017", "CS2_034", "CS2_049", "CS2_056", "CS2_101", "CS2_102", "CS1h_001", "DS1h_292"})


@dataclass
class PlayedGames:
    """Turns raw games into `Game`s, and remembers what it left out."""

    cut_turn: int
    card_file: CardFile | None
    by_archetype: bool
    short_games: int = 0
    names: dict[str, None] = field(default_factory=dict)  # of every collectible card played, at any turn
    dropped: Counter[str] = field(default_factory=Counter)

    def game(self, raw: Mapping[str, Any]) -> Game | str:
        """The game, or the reason why it is left out."""
        if raw["result"] not in ("win", "loss"):
            return "tied"
        plays = raw.get("card_history") or []
        self.names |= dict.fromkeys(play["card"]["name"] for play in plays if self._collectible(play["card"]))
        if not any(play["turn"] > self.cut_turn for play in plays):
            self.short_games += 1
            plays = []
        sides = [self._side(raw, key, who, plays) for key, who in (("hero", "me"), ("opponent", "opponent"))]
        return Game(str(raw.get("user_hash") or ""), raw["result"] == "win", raw.get("coin"), *sides)

    def notes(self) -> list[str]:
        common = ", ".join(name for name, _ in self.dropped.most_common(3))
        known_by = "the card file" if self.card_file else "their ids, for want of a card file"
        return [
            f"Cards count up to turn {self.cut_turn}. The {self.short_games:,} games that had ended by then, or have "
            "no history, count only towards win rates.",
            f"Dropped {self.dropped.total():,} plays of cards that cannot be collected, known by {known_by}"
            + (f" ({common}, ...)." if common else "."),
        ]

    def _side(self, raw: Mapping[str, Any], key: str, who: str, plays: list[Mapping[str, Any]]) -> Side:
        cards = [play["card"] for play in plays if play["player"] == who and play["turn"] <= self.cut_turn]
        self.dropped.update(card["name"] for card in cards if not self._collectible(card))
        archetype = raw.get(f"{key}_deck") if self.by_archetype else None
        return Side(
            f"{archetype} {raw[key]}" if archetype else raw[key].strip(),
            tuple(card["name"] for card in cards if self._collectible(card)),
            float(sum(card.get("mana") or 0 for card in cards)),
        )

    def _collectible(self, card: Mapping[str, Any]) -> bool:
        if self.card_file and (entry := self.card_file.by_id.get(card["id"])):
            return entry.collectible
        return card["id"] not in _HERO_POWER_IDS and _PLAIN_ID.fullmatch(card["id"]) is not None

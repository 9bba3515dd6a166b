"""How the cards are dealt, and the chance of a hand under those terms, both counted and played out."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from deckflux.core.cards import MAX_DECK_SIZE
from deckflux.core.errors import InputError
from deckflux.sim.rules import MAX_HEARTHSTONE_DECK, Rules
from deckflux.studies.odds.exact import Draw, Starts, binomial, holding_chance
from deckflux.studies.odds.openings import GuaranteedBasic, Opening, Replacement, take

_GAMES_AT_ONCE = 100_000


@dataclass(frozen=True)
class Dealing:
    """The opening hand, the mulligan and the draws."""

    preset: str
    second: bool
    hand: int
    opening: Opening
    skips_first_draw: bool
    extra_draws: int
    chance_draws: int
    chance: float

    @property
    def policy(self) -> str:
        return self.opening.policy if self.hand else "none, as there is no opening hand"

    @property
    def seat(self) -> str:
        if self.preset == "magic":
            return "on the draw" if self.second else "on the play"
        return "going second" if self.second else "going first"

    def describe(self, draw: Draw) -> list[str]:
        draws = (
            "a draw on every turn but the first" if self.skips_first_draw else "a draw on every turn, turn 1 included"
        )
        lines = [f"A deck of {len(draw.groups)}, an opening hand of {self.hand}, and {draws}."]
        if not isinstance(self.opening, GuaranteedBasic):
            lines.insert(0, f"Mulligan: {self.policy}.")
        elif any(draw.marked):
            lines.append(f"A hand without a Basic Pokémon swaps a card for one of the deck's {sum(draw.marked)}.")
        if self.hand == 0:
            lines.append("These are the odds of the draws alone; the chance of holding the card is higher.")
        if self.extra_draws:
            lines.append(f"Extra draws: {self.extra_draws}.")
        elif self.preset in ("magic", "pocket"):
            lines.append("No card is played, so none draws or searches; count those with --extra-draws.")
        if self.chance_draws:
            lines.append(f"Chance draws: {self.chance_draws}, each drawing a card {100 * self.chance:g}% of the time.")
        return lines

    def check(self, deck_size: int) -> None:
        if not 2 <= deck_size <= MAX_DECK_SIZE:
            raise InputError(f"a deck must hold 2 to {MAX_DECK_SIZE} cards, not {deck_size}")
        replaces = isinstance(self.opening, Replacement) and self.opening.replaces
        if self.hand * (2 if replaces else 1) > deck_size:
            action = "deal and replace" if replaces else "deal"
            raise InputError(f"a deck of {deck_size} cards cannot {action} a hand of {self.hand}")

    def exact(self, draw: Draw, turn: int) -> float:
        """The chance of holding what `draw` needs by `turn`: `Σ_k Binomial(k) · holding_chance(draws + k)`."""
        starts, draws = _starts(self.opening, draw), self._draws(turn)
        chances = enumerate(binomial(self.chance_draws, self.chance))
        return sum(chance * float(holding_chance(starts, draw.needs, draws + more)) for more, chance in chances)

    def is_dealt_as_matches(self, draw: Draw) -> bool:
        return self.preset == "hearthstone" and len(draw.groups) <= MAX_HEARTHSTONE_DECK

    def monte_carlo(self, draw: Draw, turn: int, trials: int, rng: np.random.Generator) -> float:
        if self.is_dealt_as_matches(draw):
            return self._hits_in_matches(draw, turn, trials, rng) / trials
        hits = 0
        for done in range(0, trials, _GAMES_AT_ONCE):
            hands, piles = self.opening.deal(draw, min(_GAMES_AT_ONCE, trials - done), rng)
            draws = self._draws(turn) + rng.binomial(self.chance_draws, self.chance, len(hands))
            held = hands + take(piles, np.minimum(draws, len(draw.groups) - draw.hand), rng)
            hits += int((held[:, :-1] >= draw.needs).all(axis=1).sum())
        return hits / trials

    def _draws(self, turn: int) -> int:
        return max(turn - self.skips_first_draw, 0) + self.extra_draws

    def _hits_in_matches(self, draw: Draw, turn: int, trials: int, rng: np.random.Generator) -> int:
        """Dealt by the code that deals the simulator's matches, where an extra draw is like one more turn's."""
        from deckflux.sim.match.hearthstone.draws import cards_seen  # loads Numba

        rejects = sum(1 << card for card, keep in enumerate(draw.marked) if not keep)
        rules = Rules(
            deck_size=len(draw.groups),
            first_hand=self.hand,
            second_hand=self.hand,
            hand_limit=MAX_HEARTHSTONE_DECK,
            mulligan="curve" if rejects else "keep",
        )
        games_by_extra_cards = np.bincount(rng.binomial(self.chance_draws, self.chance, trials))
        hits = 0
        for more, games in enumerate(games_by_extra_cards.tolist()):
            draws = self._draws(turn) + more
            seen = cards_seen(rules, draws, self.second, rejects, games, int(rng.integers(2**62)))
            held = np.zeros((len(draw.needs), games), np.uint8)
            for card, group in enumerate(draw.groups):
                if group < len(draw.needs):
                    held[group] += np.bitwise_and(seen, np.uint64(1 << card)) != 0
            hits += int((held >= np.array(draw.needs)[:, None]).all(axis=0).sum())
        return hits


@lru_cache(maxsize=32)
def _starts(opening: Opening, draw: Draw) -> Starts:
    return opening.starts(draw)

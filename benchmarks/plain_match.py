"""The baseline for a match: the same rules and score, in plain Python with lists and `random`."""

import math
import random
from bisect import insort
from itertools import accumulate

from deckflux.sim.match.engine import turn_weights
from deckflux.sim.match.game import Game, ScoredList
from deckflux.sim.rules import Rules

_NEVER = 10_000  # the cost of a card that is not worth playing


class PlainList:
    """A deck list with all that does not change between matches worked out beforehand."""

    def __init__(self, played: ScoredList, rules: Rules) -> None:
        cards = sorted(played.deck.cards, key=lambda card: (-card.cost, card.name))
        self.cost = [card.current_cost if card.value > 0 else _NEVER for card in cards]
        self.value = [card.value for card in cards]
        self.draws = [card.draws for card in cards]
        self.name = [card.name for card in cards]
        self.keep = [
            rules.mulligan == "keep" or card.cost <= rules.keep_cost or (card.key and rules.mulligan == "key")
            for card in cards
        ]
        self.keys = {card.name for card in cards if card.key}
        self.key_bonus = played.deck.key_bonus
        self.offset = played.offset.tolist()


class PlainGame:
    """Plays matches between the archetypes of a game, whose calibration it takes as given."""

    def __init__(self, game: Game, rng: random.Random) -> None:
        rules = game.engine.rules
        self.rules, self.rng = rules, rng
        self.lists = [[PlainList(played, rules) for played in each.lists] for each in game.archetypes]
        self.list_weights = [list(accumulate(played.deck.weight for played in each.lists)) for each in game.archetypes]
        self.speed = [each.speed for each in game.archetypes]
        self.bias, self.first_player = game.bias.tolist(), float(game.first_player)
        self.weights = turn_weights(rules).tolist()
        self.mana = [min(rules.starting_mana + turn, rules.max_mana) for turn in range(rules.turns)]

    def wins(self, deck: int, opponent: int, skill_edge: float = 0.0) -> bool:
        """Play one match, and say whether `deck` won."""
        second = self.rng.random() < 0.5
        pace = self.speed[deck] + self.speed[opponent]
        lead = self.bias[deck][opponent] + skill_edge + (-self.first_player if second else self.first_player)
        lead += self.score(self._pick(deck), second, pace) - self.score(self._pick(opponent), not second, pace)
        return bool(self.rng.random() < 1 / (1 + math.exp(-lead)))

    def score(self, deck: PlainList, second: bool, pace: int) -> float:
        """Deal and play one side."""
        return self.score_of(deck, *self._deal(deck, second), second, pace)

    def score_of(self, deck: PlainList, hand: list[int], pile: list[int], second: bool, pace: int) -> float:
        """Cards are numbered dearest first, and the hand is kept in that order. The pile's top is its end."""
        cost, limit, coin = deck.cost, self.rules.hand_limit, second and self.rules.coin
        missing, score = set(deck.keys), deck.offset[pace]
        owed = int(second or self.rules.first_turn_draw)
        for mana, weight in zip(self.mana, self.weights[pace], strict=True):
            while True:
                while owed and pile:
                    card, owed = pile.pop(), owed - 1
                    if len(hand) + coin < limit:
                        insort(hand, card)
                budget = mana + coin
                for card in hand:
                    if cost[card] <= budget:
                        break
                else:
                    break
                hand.remove(card)
                mana -= cost[card]
                if mana < 0:
                    mana, coin = 0, False
                score += weight * deck.value[card]
                owed = deck.draws[card]
                if missing and deck.name[card] in missing:
                    missing.remove(deck.name[card])
                    score += 0 if missing else weight * deck.key_bonus
            owed = 1
        return float(score)

    def _pick(self, archetype: int) -> PlainList:
        lists = self.lists[archetype]
        return lists[0] if len(lists) == 1 else self.rng.choices(lists, cum_weights=self.list_weights[archetype])[0]

    def _deal(self, deck: PlainList, second: bool) -> tuple[list[int], list[int]]:
        pile = list(range(len(deck.keep)))
        self.rng.shuffle(pile)
        dealt = [pile.pop() for _ in range(self.rules.second_hand if second else self.rules.first_hand)]
        hand = sorted(card if deck.keep[card] else pile.pop() for card in dealt)
        for card in dealt:
            if not deck.keep[card]:  # a random place in a shuffled pile is as good as shuffling again
                pile.insert(self.rng.randint(0, len(pile)), card)
        return hand, pile

"""Another game needs only an engine: calibration, pairing, events and the model take it as it is."""

from dataclasses import dataclass

import numpy as np
import pytest

from deckflux.core.cards import Card, DeckList
from deckflux.sim.match.engine import PACES
from deckflux.sim.model import MetaModel
from support.scenarios import NAMES, WIN_RATES

LOGITS_A_VALUE = 0.3


@dataclass(frozen=True)
class HighCard:
    """Each side turns over one card, and scores its value."""

    rules: object
    dearest_cost = 10
    text_score = 0.0

    def check_list(self, deck):
        pass

    def style_of(self, archetype, lists):
        return "midrange"

    def template_list(self, style):
        return DeckList("", tuple(Card("", 1 + number % 6) for number in range(30)))

    def score_moments(self, deck):
        scores = LOGITS_A_VALUE * np.array([max(card.value, -9) for card in deck.cards])  # a dead card has -inf
        moments = [scores.mean(), *(((scores - scores.mean()) ** order).mean() for order in (2, 3, 4))]
        return np.tile(np.array(moments)[:, None, None], (1, 2, PACES))

    def round_of(self, lists, lineup):
        scores = (
            LOGITS_A_VALUE * np.array([[card.value for card in deck.cards] for deck in lists]) + lineup.offset[:, :1]
        )

        def play(archetype, skill, shift, key, wins, pair_wins):
            rng, half = np.random.default_rng(key), len(archetype) // 2
            seats = np.stack([np.arange(half), half + (np.arange(half) + shift) % half])
            first, second = rng.permuted(seats, axis=0)
            total = skill + scores[lineup.first_list[archetype], rng.integers(30, size=len(archetype))]
            lead = lineup.bias[archetype[first], archetype[second]] + lineup.first_player + total[first] - total[second]
            won = rng.logistic(size=half) < lead
            winner, loser = np.where(won, first, second), np.where(won, second, first)
            wins[winner] += 1
            np.add.at(pair_wins, (archetype[winner], archetype[loser]), 1)
            return int(won.sum())

        return play


@pytest.mark.slow
def test_a_toy_engine_reproduces_the_observed_matchups_and_takes_a_nerf(meta, monkeypatch):
    monkeypatch.setattr("deckflux.sim.match.games.Hearthstone", HighCard)
    model = MetaModel(
        {"meta": meta, "events": [{"kind": "nerf", "card": "Mare", "power_change": -3, "role": "core"}]},
        players=60_000,
        rules={"first_player_win_rate": 0.6},
    )
    assert model.history.first_player_wins / 300_000 == pytest.approx(0.6, abs=0.004)
    model.step()
    before, after = model.history.arrays()["pair_wins"]
    for wins, expected in ((before, WIN_RATES), (after, model.world.game.win_rates)):
        assert (np.abs(wins / (wins + wins.T) - expected) * np.sqrt(4 * (wins + wins.T))).max() < 4
    # Two cards in 30 lose three points of 0.3 logits, times the calibration and a core card's weight. A logit is 0.23.
    rogue, druid = NAMES.index("Tempo Rogue"), NAMES.index("Jade Druid")
    lost = WIN_RATES[rogue, druid] - model.world.game.win_rates[rogue, druid]
    assert lost == pytest.approx(2 / 30 * 3 * LOGITS_A_VALUE * 1.8 * 1.25 * 0.23, rel=0.1)

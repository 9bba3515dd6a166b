"""Synthetic games with planted card effects, as a table and as a Collect-o-Bot log."""

import numpy as np
import pandas as pd
from scipy.special import expit

CLASS_EDGES = {"Bard": 0.15, "Monk": 0.0, "Witch": -0.15}
CARD_EFFECTS = {f"Card {number}": effect for number, effect in enumerate(np.linspace(-0.4, 0.4, 24))}


def drawn_games(games, seed=0, card_scale=1.0):
    rng = np.random.default_rng(seed)
    classes, cards = rng.integers(3, size=(2, games)), rng.integers(24, size=(2, games, 6))
    scores = np.array(list(CLASS_EDGES.values()))[classes]
    scores += card_scale * np.array(list(CARD_EFFECTS.values()))[cards].sum(axis=2)
    hands = [[";".join(hand) for hand in side] for side in np.array(list(CARD_EFFECTS))[cards]]
    names = np.array(list(CLASS_EDGES))[classes]
    return pd.DataFrame(
        {
            "player": [f"p{number}" for number in rng.integers(40, size=games)],
            "class": names[0],
            "opponent": names[1],
            "result": np.where(rng.random(games) < expit(scores[0] - scores[1]), "win", "loss"),
            "cards": hands[0],
            "opponent_cards": hands[1],
        }
    )


def played_games(games, seed=0):
    """Only mana spent and "Hero" win games. Winners go on to play "Finisher"; "Dear" costs more, and is no better."""
    rng = np.random.default_rng(seed)
    pool = [("Hero", 2), ("Dear", 6), *((f"Plain {number}", 1 + number % 3) for number in range(10))]
    log = []
    for number in range(games):
        plays, scores = [], []
        for who in ("me", "opponent"):
            cards = [pool[at] for at in rng.integers(len(pool), size=4)]
            scores.append(sum(0.2 * mana + 0.8 * (name == "Hero") for name, mana in cards))
            plays += [play(who, turn, name, mana) for turn, (name, mana) in enumerate(cards, start=2)]
        won = rng.random() < expit(scores[0] - scores[1])
        plays += [play("me", 1, "The Coin", None, "GAME_005"), play("opponent", 1, "Token", 0, "SET_01t")]
        plays.append(play("me" if won else "opponent", 9, "Finisher", 9))
        hero, opponent = rng.choice(["Mage", "Rogue"], 2).tolist()
        game = {"id": number, "user_hash": f"u{number % 20}", "mode": "arena", "added": "2020-01-01T00:00:00Z"}
        game |= {"hero": hero, "opponent": opponent, "coin": bool(number % 2), "result": "win" if won else "loss"}
        log.append(game | {"card_history": plays})
    return {"games": log}


def play(who, turn, name, mana, card_id="SET_01"):
    return {"player": who, "turn": turn, "card": {"id": card_id, "name": name, "mana": mana}}

"""Synthetic metas with lists that differ within a deck, for tests of cards' roles."""

import itertools

import numpy as np
import pandas as pd

from support.metas import make_series

DECKS = ("Ash", "Birch", "Cedar", "Dune", "Elm")


def lists_of(deck):
    """Two Hearthstone lists. Each has playsets of its own and of staples, one-ofs, and a card that the other lacks."""
    common = {f"{deck} engine": 2, f"{deck} helper": 2, f"{deck} spare": 1, f"{deck} extra": 1}
    common |= {f"Staple {number}": 2 for number in range(4)} | {f"{deck} card {number}": 2 for number in range(7)}
    return [common | {f"{deck} tech {version}": 2} for version in "AB"]


def write_card_meta(folder, seed=0, split=None, lists=lists_of, without=(), **columns):
    """The `[meta]` of five decks with random shares and matchups. The deck `split` is cut into identical halves."""
    rng = np.random.default_rng(seed)
    shares = dict(zip(DECKS, rng.dirichlet(np.full(len(DECKS), 8)), strict=True))
    upper = np.triu(rng.uniform(-0.08, 0.08, (len(DECKS),) * 2), 1)
    original = {deck: deck for deck in DECKS} | ({f"{split} twin": split} if split else {})
    rates = {
        (a, b): 0.5 + (upper - upper.T)[DECKS.index(original[a]), DECKS.index(original[b])]
        for a, b in itertools.combinations(original, 2)
    }
    series = make_series({0: {name: shares[deck] / (1 + (deck == split)) for name, deck in original.items()}}, rates)
    rows = [
        {"archetype": name, "list": number, "class": deck, "style": "midrange", "card": card, "copies": copies}
        | {"cost": 1 + sum(map(ord, card)) % 6}
        | {column: by_card.get(card) for column, by_card in columns.items()}
        for name, deck in original.items()
        if name not in without
        for number, cards in enumerate(lists(deck))
        for card, copies in cards.items()
    ]
    folder.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows).to_csv(folder / "decks.csv", index=False)
    return {"data": series, "decks": str(folder / "decks.csv"), "prior_games": 0}

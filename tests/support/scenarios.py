"""A small synthetic meta with deck lists, for the simulator's tests."""

import itertools

import numpy as np

from deckflux.sim.expectation import expect
from deckflux.sim.scenario.loading import load_setup

SHARES = {
    "Tempo Rogue": 0.3,
    "Big Priest": 0.22,
    "Zoo Warlock": 0.2,
    "Jade Druid": 0.15,
    "Mill Rogue": 0.08,
    "Aggro Druid": 0.05,
}
NAMES = list(SHARES)
_UPPER = np.triu(np.random.default_rng(5).uniform(-0.13, 0.13, (6, 6)), 1).round(3)
WIN_RATES = 0.5 + _UPPER - _UPPER.T
# Besides these two-ofs each list has its own cards. Big Priest and Aggro Druid have no list.
SHARED_CARDS = {
    "Tempo Rogue": [("Mare", 7, "Frost"), ("Slayer", 5, "Jungle")],
    "Zoo Warlock": [("Mare", 7, "Frost")],
    "Mill Rogue": [("Slayer", 5, "Jungle"), ("Oracle", 3, "Core")],
    "Jade Druid": [],
}


def write_meta(folder):
    """Write meta/ and decks.csv into `folder`, and return the [meta] table that names them."""
    (folder / "meta").mkdir(parents=True)
    shares = [f"0,{name},{share},{name.split()[-1]}" for name, share in SHARES.items()]
    (folder / "meta/shares.csv").write_text("\n".join(["period,archetype,share,class", *shares]))
    pairs = [f"0,{NAMES[i]},{NAMES[j]},{WIN_RATES[i, j]:.3f}" for i, j in itertools.combinations(range(6), 2)]
    (folder / "meta/matchups.csv").write_text("\n".join(["period,archetype,opponent,win_rate", *pairs]))
    rows = ["archetype,card,cost,copies,set,key"]
    for name, shared in SHARED_CARDS.items():
        own_set = "Jungle" if name == "Jade Druid" else "Core"
        own = [(f"{name} card {number}", 1 + number % 5, own_set) for number in range(15 - len(shared))]
        rows += [
            f"{name},{card},{cost},2,{card_set},{'yes' * (card == 'Oracle')}" for card, cost, card_set in shared + own
        ]
    (folder / "decks.csv").write_text("\n".join(rows))
    return {"data": str(folder / "meta"), "decks": str(folder / "decks.csv")}


def expected(meta, events=(), **keys):
    setup = load_setup({"meta": meta, "events": list(events), **keys})
    return expect(setup, setup.scenario.events)


def nerf(archetype="Tempo Rogue", change=-0.03, **keys):
    return {"period": 1, "kind": "nerf", "archetypes": [archetype], "win_rate_change": change, **keys}

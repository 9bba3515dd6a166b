"""The manual's figures on HSReplay's meta of 26 November 2017: `python scripts/study_tempo_rogue.py DATA_FOLDER`.

Redraws the README's picture, and prints the numbers of docs/reference/model.md and docs/reference/methods.md.
"""

import time
from pathlib import Path

import numpy as np
from script_tools import DOCS, data_folder

import deckflux
from deckflux.analysis.plots.style import save_png
from deckflux.core.arrays import Floats
from deckflux.core.cards import CardChange
from deckflux.sim.events import Ban, Buff, Event, Expansion, Nerf, NewDeck
from deckflux.sim.expectation import expect
from deckflux.sim.match.game import score_change
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.world import World

NERFS = {"Bonemare": 8, "Vilespine Slayer": 6, "Prince Keleseth": 3}


def print_one_mana_nerfs(world: World) -> None:
    every, two_ofs = [], []
    for deck, archetype in enumerate(world.game.archetypes):
        for name, card in archetype.cards.items():
            game = world.game.copy()
            change = CardChange(frozenset({name}), cost=card.cost + 1)
            game.apply_score_change(deck, score_change(archetype.builds, change, "worse"), 1.0)
            every.append(100 * (game.win_rates - world.game.win_rates)[deck] @ world.shares)
            if all(sum(held.name == name for held in played.deck.cards) == 2 for played in archetype.lists):
                two_ofs.append(every[-1])
    print(
        f"{len(every)} one-mana nerfs: at best {max(every):+.2f} points; median on a two-of {np.median(two_ofs):+.1f}"
    )


def print_launch(scenario: deckflux.Scenario) -> None:
    setup = load_setup(scenario.with_settings({"events": [{"kind": "expansion", "new_decks": 20}]}))
    new = expect(setup, setup.scenario.events).shares[:, len(setup.start.archetypes) :].sum(axis=1)
    print(f"Twenty invented decks take {new[1]:.0%} at launch and {new[4]:.0%} three weeks later")


def print_responses(scenario: deckflux.Scenario) -> None:
    setup = load_setup(scenario)
    start, names = setup.start, list(setup.start.archetypes)

    def last_shares(event: Event) -> Floats:
        return np.asarray(expect(setup, [event]).shares[-1])

    small, top = names.index("Dragon Priest"), names[0]
    buffed = last_shares(Buff(archetypes=("Dragon Priest",), win_rate_change=0.09))[small]
    print(f"Dragon Priest, buffed 9 points: {start.shares[small]:.1%} to {buffed:.1%}")
    new = last_shares(Expansion(new_decks=(NewDeck(name="New", matchups=dict.fromkeys(names, 0.59)),)))[-1]
    print(f"A new deck that wins 59%: {new:.1%}")
    for banned in range(3):
        growth = last_shares(Ban(archetypes=(names[banned],))) / start.shares
        others = (start.shares >= 0.01) & (np.arange(len(names)) != banned)
        link = np.corrcoef(np.log(growth[others]), start.win_rates[others, banned])[0, 1]
        print(f"Ban of {names[banned]}: growth against the matchup with it, among decks of 1% or more: {link:+.2f}")
    left = [last_shares(Nerf(archetypes=(top,), win_rate_change=-points / 100))[0] for points in range(5)]
    print(f"{top}, log share lost for each further point: {np.round(-np.diff(np.log(left)), 2)}")


def main(data: Path) -> None:
    aliases = {"Razakus Priest": "Highlander Priest", "Aggro-Token Druid": "Aggro Druid"}
    meta = {"data": data / "hsreplay/matchups/hsreplay1126.json", "decks": data / "decks", "aliases": aliases}
    scenario = deckflux.Scenario.from_dict({"meta": meta})
    candidates = [
        {"name": f"{card} to {cost}", "events": [{"kind": "nerf", "card": card, "cost": cost}]}
        for card, cost in NERFS.items()
    ]
    began = time.perf_counter()
    patch = deckflux.balance(scenario, max_share=0.14, max_changes=3)
    print(f"{patch.answer}\n{patch.against_top_deck_nerf}\n{time.perf_counter() - began:.0f} s")
    result = deckflux.run(scenario, settings={"candidates": candidates})
    print(result.answer)
    save_png(result.plot(decks=7), DOCS / "figures" / "tempo-rogue.png")
    print_one_mana_nerfs(load_setup(scenario).world())
    print_launch(scenario)
    print_responses(scenario)


if __name__ == "__main__":
    main(data_folder(__doc__))

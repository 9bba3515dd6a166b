"""What deckflux needs of an engine. To bring your own game, change these three names.

deckflux run --engine game.py
deckflux balance --engine game.py --max-share 0.3
"""

import skirmish

DECKS = list(skirmish.DECKS)

# The numbers that a patch may change, as they are today.
SETTINGS = {"wolf_cost": 2, "wolf_health": 3, "alpha_cost": 4, "alpha_power": 5, "storm_cost": 4, "golem_power": 2}


def play(a, b, settings, seed):
    """Play one game, in which deck `a` goes first. Return 1 if it wins, 0 if it loses and 0.5 for a draw."""
    cards = dict(skirmish.CARDS)
    for setting, value in settings.items():
        name, number = setting.split("_")
        cards[name.title()] = cards[name.title()]._replace(**{number: value})
    winner = skirmish.duel(a, b, cards, seed)
    return 0.5 if winner is None else 1 - winner

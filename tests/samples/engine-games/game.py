"""A synthetic engine. The file of games beside it was stored by the first release that had one."""

import random

DECKS = ["Ash", "Elm"]
SETTINGS = {"edge": 0.1}


def play(a, b, settings, seed):
    edge = settings["edge"] if a == "Ash" else -settings["edge"]
    return int(random.Random(seed).random() < 0.55 + edge)

"""A small engine whose true matchups are known, and which notes each game that it is asked for."""

import json

import numpy as np

STRENGTH = {"Ash": 0.0, "Elm": 0.02, "Oak": 0.0, "Yew": -0.03}

_SOURCE = """import json, random
STRENGTH = {strength}
DECKS = list(STRENGTH)
SETTINGS = {{"edge": 0.1, "Fire Imp.cost": 2, "fire_imp_limit": 2, "unused": 1}}
{top}

def play(a, b, settings, seed):
    if {logs}:
        with open({log!r}, "a") as log:
            print(json.dumps([a, b, settings["edge"], seed]), file=log)
    {body}
    imp = 0.03 * (2 - settings["Fire Imp.cost"]) + 0.04 * (settings["fire_imp_limit"] - 2)
    power = STRENGTH | {{"Ash": STRENGTH["Ash"] + settings["edge"] / 2, "Oak": STRENGTH["Oak"] + imp}}
    return int(random.Random(f"{{seed}} {{a}}").random() < 0.6 + power[a] - power[b])
"""


def write_engine(folder, top="", body="", logs=True):
    """The first seat wins 60%. Ash gains half of `edge` against every deck, and Oak holds Fire Imp."""
    file = folder / "game.py"
    file.write_text(_SOURCE.format(strength=STRENGTH, top=top, body=body, logs=logs, log=str(folder / "calls.log")))
    return file


def calls(folder):
    return [tuple(json.loads(line)) for line in (folder / "calls.log").read_text().splitlines()]


def true_win_rates(edge=0.1):
    power = np.array([strength + edge / 2 * (deck == "Ash") for deck, strength in STRENGTH.items()])
    return 0.5 + power[:, None] - power

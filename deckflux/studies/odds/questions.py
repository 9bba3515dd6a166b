"""The three kinds of question: cards by a turn, chance draws, and random damage."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from deckflux.studies.odds.damage import exact_kills, simulated_kills
from deckflux.studies.odds.dealing import Dealing
from deckflux.studies.odds.exact import Draw, binomial
from deckflux.studies.odds.report import Odds

_TABLE_TURNS = range(1, 11)


def draw_odds(
    wanted: Sequence[tuple[str, Draw]], turn: int | None, dealing: Dealing, trials: int, rng: np.random.Generator
) -> Odds:
    rows = [
        (label, number, dealing.exact(draw, number), dealing.monte_carlo(draw, number, trials, rng))
        for label, draw in wanted
        for number in (_TABLE_TURNS if turn is None else [turn])
    ]
    what = wanted[0][0] if len(wanted) == 1 else "each of these"
    when = "by each turn" if turn is None else f"by turn {turn}"
    order = "second" if dealing.second else "first"
    question = f"Holding {what} {when}, going {order}" if dealing.hand else f"Drawing {what} {when}"
    table = _with_errors(pd.DataFrame(rows, columns=["outcome", "turn", "exact", "monte_carlo"]), trials)
    terms = dealing.describe(len(wanted[0][1].groups))
    return Odds(question, table, trials, tuple(terms), dealing.policy, leads=len(rows) == 1)


def chance_draw_odds(tries: int, chance: float, trials: int, rng: np.random.Generator) -> Odds:
    exact, drawn = binomial(tries, chance), rng.binomial(tries, chance, trials)
    rows = [(f"{n} or more extra cards", sum(exact[n:]), (drawn >= n).mean()) for n in range(1, tries + 1)]
    table = _with_errors(pd.DataFrame(rows, columns=["outcome", "exact", "monte_carlo"]), trials)
    terms = (f"Each try draws a card {100 * chance:g}% of the time, whatever the others did.",)
    return Odds(f"At least one extra card from {tries} {'try' if tries == 1 else 'tries'}", table, trials, terms)


def damage_odds(shots: int, healths: Sequence[int], trials: int, rng: np.random.Generator) -> Odds:
    outcomes = [f"target {number} ({health} health) dies" for number, health in enumerate(healths, start=1)]
    exact, simulated = exact_kills(healths, shots), simulated_kills(healths, shots, trials, rng)
    table = _with_errors(pd.DataFrame({"outcome": outcomes, "exact": exact, "monte_carlo": simulated}), trials)
    terms = ("Each shot deals 1 damage to a random living target; a dead one stops being a target.",)
    question = f"Killing the first target ({healths[0]} health) with {shots} random {'shot' if shots == 1 else 'shots'}"
    return Odds(question, table, trials, terms)


def _with_errors(table: pd.DataFrame, trials: int) -> pd.DataFrame:
    exact = table["exact"].clip(0, 1)
    return table.assign(exact=exact, standard_error=np.sqrt(exact * (1 - exact) / trials))

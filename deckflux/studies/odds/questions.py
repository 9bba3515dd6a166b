"""The three kinds of question: cards by a turn, chance draws, and random damage."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from deckflux.core.words import counted
from deckflux.studies.odds.damage import exact_kills, simulated_kills
from deckflux.studies.odds.dealing import Dealing
from deckflux.studies.odds.exact import binomial
from deckflux.studies.odds.report import Odds
from deckflux.studies.odds.wanted import Wanted

_TABLE_TURNS = range(1, 11)


def draw_odds(
    wanted: Sequence[Wanted], turn: int | None, dealing: Dealing, trials: int, rng: np.random.Generator
) -> Odds:
    rows = []
    simulated: dict[object, float] = {}
    for one in wanted:
        for number in _TABLE_TURNS if turn is None else [turn]:
            draw = one.draw.by_turn(number)
            # Cards with the same counts share their games, or a list of a hundred names would take minutes.
            counts = draw.count(marked=True), draw.count(marked=False), draw.needs, number
            if counts not in simulated or dealing.is_dealt_as_matches(draw):
                simulated[counts] = dealing.monte_carlo(draw, number, trials, rng)
            label = one.label or counted(sum(draw.marked), "land")
            rows.append((label, number, dealing.exact(draw, number), simulated[counts]))
    table = _with_errors(pd.DataFrame(rows, columns=["outcome", "turn", "exact", "monte_carlo"]), trials)
    terms = tuple(dealing.describe(wanted[0].draw))
    return Odds(_draw_question(wanted, turn, dealing), table, trials, terms, dealing.policy, leads=len(rows) == 1)


def _draw_question(wanted: Sequence[Wanted], turn: int | None, dealing: Dealing) -> str:
    first = wanted[0]
    what = first.label if len(wanted) == 1 else "each of these"
    when = "each turn" if turn is None else f"turn {turn}"
    if first.draw.land_drops:
        lands = counted(sum(first.draw.marked), "land") if len(wanted) == 1 else "these counts of lands"
        holding = f", and holding {what} by then" if first.label else ""
        return f"Making every land drop up to {when} with {lands}{holding}, {dealing.seat}"
    if not dealing.hand:
        return f"Drawing {what} by {when}"
    if turn == 0 and dealing.preset != "hearthstone":
        return f"Holding {what} in the opening hand"
    return f"Holding {what} by {when}, {dealing.seat}"


def chance_draw_odds(tries: int, chance: float, trials: int, rng: np.random.Generator) -> Odds:
    exact, drawn = binomial(tries, chance), rng.binomial(tries, chance, trials)
    rows = [(f"{n} or more extra cards", sum(exact[n:]), (drawn >= n).mean()) for n in range(1, tries + 1)]
    table = _with_errors(pd.DataFrame(rows, columns=["outcome", "exact", "monte_carlo"]), trials)
    terms = (f"Each try draws a card {100 * chance:g}% of the time, whatever the others did.",)
    return Odds(f"At least one extra card from {counted(tries, 'try')}", table, trials, terms)


def damage_odds(shots: int, healths: Sequence[int], trials: int, rng: np.random.Generator) -> Odds:
    outcomes = [f"target {number} ({health} health) dies" for number, health in enumerate(healths, start=1)]
    exact, simulated = exact_kills(healths, shots), simulated_kills(healths, shots, trials, rng)
    table = _with_errors(pd.DataFrame({"outcome": outcomes, "exact": exact, "monte_carlo": simulated}), trials)
    terms = ("Each shot deals 1 damage to a random living target; a dead one stops being a target.",)
    question = f"Killing the first target ({healths[0]} health) with {counted(shots, 'random shot')}"
    return Odds(question, table, trials, terms)


def _with_errors(table: pd.DataFrame, trials: int) -> pd.DataFrame:
    exact = table["exact"].clip(0, 1)
    return table.assign(exact=exact, standard_error=np.sqrt(exact * (1 - exact) / trials))

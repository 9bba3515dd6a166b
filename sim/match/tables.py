"""What the kernels of all games do at a table, compiled: seat two players, hand each a list, and toss for the win.

Kernels inline this file, as they do `sim/compiled.py`: after editing, delete the `__pycache__` folders.
"""

import math

from deckflux.sim.compiled import Word, compiled, inlined, uniform
from deckflux.sim.match.engine import Lineup


@inlined
def seats_at(table: int, half: int, shift: int, match: Word) -> tuple[int, int]:
    """The seat that goes first, by a toss, and the other."""
    first, second = table, half + (table + shift) % half
    return (second, first) if uniform(match, 0) < 0.5 else (first, second)


@compiled
def list_of(lineup: Lineup, archetype: int, pick: float) -> int:
    """One of the archetype's lists, by their weights; `pick` is uniform on [0, 1)."""
    row: int = lineup.first_list[archetype]
    while pick >= lineup.list_chance[row]:
        row += 1
    return row


@inlined
def wins_with(lead: float, toss: float) -> bool:
    """True with the chance `sigmoid(lead)`; `toss` is uniform on [0, 1)."""
    return toss * (1 + math.exp(-lead)) < 1

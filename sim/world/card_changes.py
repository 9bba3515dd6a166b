"""Change a card in the decks that hold it, by as much as the draws, the assumptions and any playtest say."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.cards import CardChange
from deckflux.sim.match.builds import Direction, effect_on
from deckflux.sim.match.game import Game
from deckflux.sim.world.assumptions import Assumptions

# In points: the standard deviation of real decks' changes of win rate about the calibration, for a nerf of usual size.
_SCATTER = 2.0
# The standard deviation of one game's result, in points.
_GAME_NOISE = 50.0


@dataclass(frozen=True)
class Measurement:
    """A deck's change of win rate against the field, as a fraction, in a playtest of so many games."""

    change: float
    games: float


class Hit(NamedTuple):
    """What a change to one card did to one deck. Points are of win rate, against unpatched opponents."""

    deck: int
    card: str
    points: float
    owns: float  # the deck's fraction of all played copies of the card
    copies: float  # the mean over its lists
    unsure_points: float  # how far `points` moves if the card size is doubled
    centrality: float = 1.0


def change_in_holders(
    game: Game,
    holders: Sequence[int],
    change: CardChange,
    direction: Direction,
    shares: Floats,
    assumed: Assumptions,
    playtest: Mapping[int, Measurement],
    earlier: Sequence[Hit],
) -> list[Hit]:
    """Rewrite the lists of `holders` in `game`, and say what that does to each.

    A `playtest` is of the whole patch so far: this change, and the `earlier` hits of its period.
    """
    median, field = assumed.median_impact.card_size, np.maximum(shares, 1e-12).tolist()
    effects = {deck: effect_on(game.archetypes[deck].builds, change, direction) for deck in holders}
    played: defaultdict[str, float] = defaultdict(float)
    for deck, effect in effects.items():
        for card, copies, _ in effect.held:
            played[card.name] += field[deck] * copies
    slopes = game.points_per_score(shares)
    unit = {deck: float(slopes[deck].dot(effect.mean_worth)) for deck, effect in effects.items()}
    tested = _weigh({deck: median * unit[deck] for deck in holders}, earlier, shares, playtest) if playtest else {}
    hits = []
    for deck, effect in effects.items():
        correction, doubt = tested.get(deck, (0.0, 1.0))
        size = median + doubt * (assumed.impact_on(deck).card_size - median)
        game.take_effect(deck, effect, size, correction and correction / slopes[deck].sum())
        points, unsure = size * unit[deck] + correction, doubt * median * unit[deck]
        for card, copies, part in effect.held:
            owns = field[deck] * copies / played[card.name]
            hits.append(Hit(deck, card.name, part * points, owns, copies, part * unsure, card.centrality))
    return hits


def _weigh(
    calibrated: Mapping[int, float], earlier: Sequence[Hit], shares: Floats, measured: Mapping[int, Measurement]
) -> dict[int, tuple[float, float]]:
    """By measured deck: what a playtest adds to its `calibrated` points, and the fraction of their spread that is left.

    This is a Kalman update. A playtest sees a deck's own points less the field's mean, since opponents are patched too.
    """
    points = np.zeros(len(shares))
    for deck, own in (*calibrated.items(), *((hit.deck, hit.points) for hit in earlier)):
        points[deck] += own
    rows = list(measured)
    surprise = np.array([100 * each.change for each in measured.values()]) - (points[rows] - shares @ points)
    noise = np.diag([_GAME_NOISE**2 / each.games for each in measured.values()])
    prior, seen = np.diag(np.maximum(np.abs(points[rows]), _SCATTER) ** 2), np.eye(len(rows)) - shares[rows]
    gain = np.linalg.solve(seen @ prior @ seen.T + noise, seen @ prior).T
    corrections, doubts = gain @ surprise, np.sqrt(np.clip(1 - np.diag(gain @ seen), 0, 1))
    return dict(zip(rows, zip(corrections.tolist(), doubts.tolist(), strict=True), strict=True))

"""What a period's patch does to win rates, and what it leaves to be settled after its last event.

Throughout, points are percentage points of win rate.
"""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from deckflux.core.arrays import Floats, padded
from deckflux.core.cards import CardChange
from deckflux.core.list_use import Limits
from deckflux.sim.match.game import Direction, Game, score_change
from deckflux.sim.world.assumptions import Assumptions
from deckflux.sim.world.roles import CardRoles

# What a change to a core, a support and a filler card does to a win rate, against the mean of real patches. Assumed.
ROLE_WEIGHTS = np.array([1.25, 0.85, 0.35])
# In points: the standard deviation of real decks' changes of win rate about the calibration, for a nerf of usual size.
_CALIBRATION_SD = 2.0
# In points: the standard deviation of one game's result.
_GAME_SD = 50.0
# However far a playtest is from the calibration, it makes a change no more than this many times as large to players.
_MOST_RESIZING = 3.0


class Playtest(NamedTuple):
    """A deck's measured change of win rate against the field, as a fraction, and the games behind it."""

    change: float
    games: float
    against_patched: bool = True  # whether its opponents had the changed cards too


class CardHit(NamedTuple):
    """What a change to one card did to one deck."""

    deck: int
    card: str
    points: float  # against unpatched opponents
    score: float  # the same, in logits
    size: float  # how large the change turns out to be, where 1 is as calibrated
    points_per_size: float  # how far `points` moves if `card_size` is doubled; a playtest shrinks it


class ChangedCard(NamedTuple):
    """What patches have done to one card so far, in one run. Arrays are `[deck]`."""

    roles: CardRoles
    core: Floats  # how far this run takes the card to be core, from 0 to 1
    weight: Floats  # its `ROLE_WEIGHTS`
    steps: Floats  # the sum of its changes, where the usual nerf is -1 and the usual buff 1
    points: Floats  # what they and any limit have done to the win rate
    scores: Floats  # the same, in logits
    limit: float = math.inf  # the copies that a list may keep
    before_ban: "ChangedCard | None" = None  # as it was before the first limit or ban

    @classmethod
    def of(cls, roles: CardRoles, assumed: Assumptions, earlier: "ChangedCard | None" = None) -> Self:
        """A card with these roles, as `earlier` changes have left it."""
        size, chances = len(roles.held), roles.chances
        if assumed.strata is None:
            core, weight = roles.core, chances @ ROLE_WEIGHTS
        else:  # all the decks share one draw, so it is core to those whose chances are highest
            core, weight = _drawn_roles(roles, assumed.strata.quantile(f"role of {roles.card}"))
        if earlier is None:
            return cls(roles, core, weight, np.zeros(size), np.zeros(size), np.zeros(size))
        steps, points, scores = (padded(each, size) for each in (earlier.steps, earlier.points, earlier.scores))
        return cls(roles, core, weight, steps, points, scores, earlier.limit, earlier.before_ban)


@functools.lru_cache(maxsize=4096)
def _drawn_roles(roles: CardRoles, quantile: float) -> tuple[Floats, Floats]:
    role = (roles.chances[:, :2].cumsum(axis=1) < quantile).sum(axis=1)
    return (role == 0).astype(float), ROLE_WEIGHTS[role]


@dataclass(eq=False)
class PeriodChanges:
    """What a period's events have done so far. Some of it can be settled only once the last has applied."""

    incumbents: list[int]  # the decks that were legal as the period began
    cards_before: Mapping[str, ChangedCard] = field(default_factory=dict)  # as the period began
    win_rate_changes: dict[int, float] = field(default_factory=dict)  # by deck, against the field
    changed_cards: Limits = field(default_factory=dict)  # card -> the copies in a list that are spared
    hits: list[CardHit] = field(default_factory=list)
    limits: Limits = field(default_factory=dict)  # of the bans to which players adapt; they act as one
    fatal: dict[int, float] = field(default_factory=dict)  # deck -> the fraction of its lists that lose a key card
    successor: tuple[int, float] | None = None  # a deck, and the fraction of the displaced players that it takes
    returning: dict[int, float] = field(default_factory=dict)  # deck -> the share that an unban or a buff brings back
    streams_used: int = 0

    def meet_win_rate_changes(self, game: Game, shares: Floats) -> float:
        """Meet the stated changes together, since one deck's loss is the others' gain. Return the largest miss."""
        if not self.win_rate_changes:
            return 0.0
        decks, changes = np.array(list(self.win_rate_changes)), np.array(list(self.win_rate_changes.values()))
        return float(np.abs(game.shift_field_win_rates(decks, changes, shares)).max())


def change_lists(
    game: Game,
    decks: Sequence[int],
    change: CardChange,
    direction: Direction,
    cards: Mapping[str, ChangedCard],
    shares: Floats,
    assumed: Assumptions,
    playtests: Mapping[int, Playtest],
    earlier: Sequence[CardHit],
) -> list[CardHit]:
    """Rewrite the lists of `decks` in `game`, and say what that does to each.

    `cards` has the roles of the changed cards. The `playtests` are of the whole patch so far: this change, and the
    `earlier` hits of its period.
    """
    median, sizes = assumed.median_card_size, {card: assumed.card_size(card) for card in cards}
    scored = {deck: score_change(game.archetypes[deck].builds, change, direction) for deck in decks}
    slopes = game.points_per_score(shares)
    unit_points = {deck: float(slopes[deck].dot(each.mean_calibrated)) for deck, each in scored.items()}
    # By deck, the factor on its calibrated change: in the central run, and in this one.
    weights = {
        card: ((median * ROLE_WEIGHTS @ state.roles.chances.T).tolist(), (sizes[card] * state.weight).tolist())
        for card, state in cards.items()
    }
    central, drawn = dict.fromkeys(decks, 0.0), dict.fromkeys(decks, 0.0)
    for deck, each in scored.items():
        for card, part in each.parts.items():
            central[deck] += part * weights[card][0][deck]
            drawn[deck] += part * weights[card][1][deck]
    prior, per_logit = {deck: central[deck] * unit_points[deck] for deck in decks}, slopes.sum(axis=1).tolist()
    updates = _update_on(prior, earlier, shares, playtests) if playtests else {}
    hits = []
    for deck, each in scored.items():
        correction, sd_ratio = updates.get(deck, (0.0, 1.0))
        factor = central[deck] + sd_ratio * (drawn[deck] - central[deck])
        game.apply_score_change(deck, each, factor, correction and correction / per_logit[deck])
        points = factor * unit_points[deck] + correction
        score = points / max(per_logit[deck], 1e-12)
        resized = min(max(1 + correction / prior[deck], 0), _MOST_RESIZING) if prior[deck] else 1.0
        for card, part in each.parts.items():
            size = resized * (median + sd_ratio * (sizes[card] - median))
            hits.append(CardHit(deck, card, part * points, part * score, size, part * sd_ratio * prior[deck]))
    return hits


def _update_on(
    prior_points: Mapping[int, float], earlier: Sequence[CardHit], shares: Floats, playtests: Mapping[int, Playtest]
) -> dict[int, tuple[float, float]]:
    """A Kalman update. By tested deck: the correction to its points, and the factor on their standard deviation.

    Against patched opponents, a playtest observes a deck's points less the field's mean.
    """
    points = np.zeros(len(shares))
    for deck, added in (*prior_points.items(), *((hit.deck, hit.points) for hit in earlier)):
        points[deck] += added
    rows, patched = list(playtests), np.array([each.against_patched for each in playtests.values()])
    observed = np.array([100 * each.change for each in playtests.values()])
    innovation = observed - (points[rows] - patched * (shares @ points))
    noise = np.diag([_GAME_SD**2 / each.games for each in playtests.values()])
    prior = np.diag(np.maximum(np.abs(points[rows]), _CALIBRATION_SD) ** 2)
    observation = np.eye(len(rows)) - np.outer(patched, shares[rows])
    gain = np.linalg.solve(observation @ prior @ observation.T + noise, observation @ prior).T
    corrections, sd_ratios = gain @ innovation, np.sqrt(np.clip(1 - np.diag(gain @ observation), 0, 1))
    return dict(zip(rows, zip(corrections.tolist(), sd_ratios.tolist(), strict=True), strict=True))

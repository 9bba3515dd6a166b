"""The terms of the choice rule. A deck's log pull is the sum over `TERMS` of weight × feature.

To add a term, add one entry to `TERMS`. It becomes a `[behaviour]` key, and runs, intervals, sweeps, fits, backtests,
reports and the app follow.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from deckflux.core.arrays import Bools, Floats, Ints, set_diagonals, times
from deckflux.core.kernels import (
    Response,
    Shape,
    field_gaps,
    frequency_gaps,
    log_frequency_response,
    log_win_rate_response,
)
from deckflux.core.table import Table
from deckflux.sim.compiled import compiled

ResponseShape = Response | Literal["none"] | Annotated[float, Field(gt=0, le=4)]

# Added to a share before imitation, so that an unplayed deck can still be found.
SHARE_FLOOR = 0.002
# Decks whose cards overlap more than this are one list, so splitting a deck in two does not make it stickier.
_SAME_LIST = 0.98

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


@dataclass(frozen=True, eq=False)
class MetaReport:
    """What players know as they choose among n decks. In a stack of reports, each array has one more axis in front."""

    shares: Floats  # [n], sums to 1
    win_rates: Floats  # [n, n]: the chance that the row's deck beats the column's
    same_class: Bools  # [n, n]
    win_rate_errors: Floats | None = None  # [n, n]: standard errors, where a fit only estimates what players saw
    overlap: Floats | None = None  # [n, n]: the part of their cards that two decks share, if there are lists

    def __getitem__(self, index: int | slice | Ints | None) -> "MetaReport":
        """Index every array along its first axis. So `report[None]` is a stack of one."""
        errors, overlap = (None if each is None else each[index] for each in (self.win_rate_errors, self.overlap))
        return MetaReport(self.shares[index], self.win_rates[index], self.same_class[index], errors, overlap)


class Responses(Table):
    """The shapes of the paper's two responses."""

    frequency_response: ResponseShape = Field("quartic", description="Response to a gap in share, or an exponent.")
    win_rate_response: ResponseShape = Field("quartic", description="Response to a gap in win rate, or an exponent.")
    softness: float = Field(0.02, ge=0, le=1, description="Rounds off the root responses near a gap of 0.")


Feature = Callable[[MetaReport, Responses], Floats]


@dataclass(frozen=True)
class Term:
    """One reason to pick a deck.

    `feature` gives `[to, from]`, or `[to, 1]` if the player's present deck does not matter. Its weight is the value of
    `key`, or that value's logarithm if `is_factor`. `plausible` gives the 80% range that intervals try around a value.
    `scale` is the size of a strong weight: a fit must be sharper than a quarter of it to count.

    A term with `slopes` is live: it follows the shares from day to day, as the period's choices move them. Its feature
    must be `[to, 1]` and linear in the shares, with the slopes `[to, deck]`.

    Two fields only save time. If the feature depends on the shares only for a player who stays, `staying` gives that
    case as `[deck]`, and `feature` is read once between events. Set `stacks` if the functions take a stack of reports.
    """

    key: str
    feature: Feature
    default: float
    limits: tuple[float, float]
    label: str  # in a designer's words
    description: str
    plausible: Callable[[float], tuple[float, float]] = lambda value: (value / 2, value * 2)
    slider: tuple[float, float] | None = None  # the values worth trying by hand; by default, the limits
    is_factor: bool = False
    slopes: Feature | None = None
    scale: float = 1.0
    staying: Feature | None = None
    stacks: bool = False

    def read(self, function: Feature, reports: MetaReport, shapes: Responses) -> Floats:
        """Apply one of its functions to each report of a stack."""
        if self.stacks:
            return function(reports, shapes)
        return np.array([function(reports[index], shapes) for index in range(len(reports.shares))])

    def weight(self, value: float) -> float:
        return math.log(value) if self.is_factor else value


def _shared_cards(report: MetaReport, shapes: Responses) -> Floats:
    """The card overlap of the two decks. A move to the same list under another name counts as staying."""
    if report.overlap is None:
        return np.zeros((*report.shares.shape, 1))
    return np.where(report.overlap > _SAME_LIST, _usual_shared_cards(report, shapes)[..., None, :], report.overlap)


def _usual_shared_cards(report: MetaReport, _: Responses) -> Floats:
    """Staying gets the mean overlap of a move, so that the term affects where players go but not how many leave."""
    if report.overlap is None:
        return np.zeros(report.shares.shape)
    is_move = (report.overlap <= _SAME_LIST).astype(float)
    set_diagonals(is_move, 0)
    with_others = times(report.overlap * is_move, report.shares)
    return np.asarray(with_others / np.maximum(times(is_move, report.shares), 1e-9))


def _share_gap(report: MetaReport, shapes: Responses) -> Floats:
    """`log g_FR`, Eq. 19 and 20."""
    return respond(log_frequency_response, frequency_gaps(report.shares), shapes.frequency_response, shapes.softness)


def _matchup(report: MetaReport, shapes: Responses) -> Floats:
    """`log g_WR`, Eq. 21."""
    return _win_rate_response(report.win_rates - 0.5, report.win_rate_errors, shapes)


def _record_if_staying(report: MetaReport, shapes: Responses) -> Floats:
    """`log g_WR` of staying, Eq. 22."""
    errors = None if report.win_rate_errors is None else report.win_rate_errors.diagonal(0, -2, -1)
    return _win_rate_response(field_gaps(report.shares, report.win_rates), errors, shapes)


def _win_rate_response(gaps: Floats, errors: Floats | None, shapes: Responses) -> Floats:
    """Where the win rates have errors, it is the mean over what each may have been."""
    if errors is None:
        return respond(log_win_rate_response, gaps, shapes.win_rate_response, shapes.softness)
    possible = gaps[..., None] + errors[..., None] * _NODES
    responses = respond(log_win_rate_response, possible, shapes.win_rate_response, shapes.softness)
    return np.asarray(responses @ _WEIGHTS / _WEIGHTS.sum())


def respond(response: Callable[[Floats, Shape, float], Floats], gaps: Floats, shape: Shape, softness: float) -> Floats:
    """A response of `core.kernels`. The usual one is compiled, or its power would take a sixth of a period's time."""
    if shape != "quartic" or not softness:
        return response(gaps, shape, softness)
    responses = np.array(gaps, float, order="C")
    _soft_quartic(responses.reshape(-1), float(softness))
    return responses


@compiled
def _soft_quartic(gaps: Floats, softness: float) -> None:
    for at in range(len(gaps)):
        fourth_root = math.sqrt(math.sqrt(gaps[at] * gaps[at] + softness * softness))
        gaps[at] = 2 * gaps[at] / (fourth_root * math.sqrt(fourth_root))


# docs/reference/model.md gives the evidence for each default. A plausible range has the value as its median.
TERMS = [
    Term(
        key="field_strength",
        # Points of win rate above 50% against the field: the paper's linear response (Eq. 21) to its Eq. 22.
        feature=lambda report, _: 100 * (report.win_rates @ report.shares[..., None]) - 50,
        default=0.2,
        limits=(0, 2),
        label="Chase win rates",
        description="The log pull of each point of win rate against the field: at 0.2, 3.5 points double a deck.",
        plausible=lambda value: (value / 1.6, value * 1.6),
        slider=(0, 0.5),
        slopes=lambda report, _: 100 * report.win_rates,
        scale=0.3,
        stacks=True,
    ),
    Term(
        key="char",
        feature=lambda report, _: report.same_class.astype(float),  # so that its weight is the paper's Char
        staying=lambda report, _: np.ones(report.shares.shape),
        default=2.0,
        limits=(0, 1e6),
        label="Stay with their class",
        description="How many times likelier a deck of one's own class is picked.",
        plausible=lambda value: (value / 1.5, value * 1.5),
        slider=(0.5, 10),
        is_factor=True,
        stacks=True,
    ),
    Term(
        key="overlap",
        feature=_shared_cards,
        staying=_usual_shared_cards,
        default=2.0,
        limits=(0, 20),
        label="Keep their cards",
        description="The log pull of a deck that shares all its cards with one's own. It needs deck lists.",
        plausible=lambda value: (value / 1.5, value * 1.5),
        slider=(0, 6),
        scale=3.0,
        stacks=True,
    ),
    Term(
        key="frequency_strength",
        feature=_share_gap,
        default=0.02,  # at about 0.035, two decks of equal share drift apart
        limits=(0, 20),
        label="Prefer popular decks",
        description="The pull of a deck that is more played than one's own: the exponent on the frequency response.",
        slider=(0, 2),
        scale=0.4,
        stacks=True,
    ),
    Term(
        key="win_rate_strength",
        feature=_matchup,
        staying=_record_if_staying,
        default=0.15,
        limits=(0, 20),
        label="Pick counters",
        description="The pull of a deck that beats one's own: the exponent on the win-rate response.",
        slider=(0, 3),
        scale=0.4,
        stacks=True,
    ),
    Term(
        key="imitation",
        feature=lambda report, _: np.log(report.shares + SHARE_FLOOR)[..., None],
        default=0.0,
        limits=(0, 3),
        label="Copy the crowd",
        description="Popularity feeds on itself: the exponent on a deck's share. Near 1, one deck can take over.",
        slider=(0, 1),
        stacks=True,
    ),
]

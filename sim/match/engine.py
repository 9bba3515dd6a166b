"""What a game must say about its matches. Calibration, pairing and patches are the same for every game.

    P(i wins a game) = sigmoid(bias[i, j] + score_i - score_j ± first_player + skill_a - skill_b)

An engine supplies the scores, in logits, from the cards that each side draws. A match is `rules.best_of` games,
in which the loser of one goes first in the next. Below the protocol are the parts that all engines share. Their
kernels inline some of those, and Numba's cache does not see a change here: after editing, delete `__pycache__`.
"""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from deckflux.core.arrays import Floats, Ints
from deckflux.core.cards import DeckList, Style
from deckflux.core.errors import InputError
from deckflux.core.words import listed
from deckflux.sim.compiled import Word, compiled, inlined, uniform
from deckflux.sim.rules import PRESETS, Rules

# A match's pace is the sum of the two decks' speeds. The higher it is, the longer the game.
SPEEDS: dict[Style, int] = {"aggro": 0, "midrange": 1, "combo": 1, "control": 2}
PACES = 5


class Lineup(NamedTuple):
    """What turns two scores into a result. Lists are numbered archetype by archetype."""

    first_list: Ints  # [archetype]
    list_chance: Floats  # [list]: cumulative within the archetype
    speed: Ints  # [archetype]
    offset: Floats  # [list, pace]: added to the list's score
    bias: Floats  # [archetype, archetype]
    first_player: float


class PlayRound(Protocol):
    def __call__(
        self, archetype: Ints, skill: Floats, shift: int, key: np.uint64, wins: Ints, pair_wins: Ints, /
    ) -> int:
        """Play one match a seat: seat k of the first half meets seat k + `shift` of the second, counted round.

        `archetype` and `skill` are by seat, and all chance must come from `key`. Add to `wins[seat]` and
        `pair_wins[winner's archetype, loser's archetype]`, and return how many who went first in game 1 won.
        """


class Engine(Hashable, Protocol):
    """One game under one set of rules. An engine is a hashable value, so that its scores can be cached."""

    @property
    def rules(self) -> Rules:
        """The scenario's `[rules]`."""

    @property
    def dearest_cost(self) -> int:
        """The highest cost at which a card can be played; 0 in a game without mana."""

    @property
    def text_score(self) -> float:
        """Logits a copy that the usual change of a card's text adds, beyond what `score_moments` makes of it."""

    def check_list(self, deck: DeckList) -> None:
        """Raise `InputError` for a list that cannot be played."""

    def style_of(self, archetype: str, lists: Sequence[DeckList]) -> Style:
        """From the archetype's lists or, if it has none, from its name."""

    def template_list(self, style: Style) -> DeckList:
        """A list of nameless cards, which an archetype without lists plays."""

    def score_moments(self, deck: DeckList) -> Floats:
        """`[moment, goes second, pace]`: the mean of the list's score, then its second to fourth central moments."""

    def round_of(self, lists: Sequence[DeckList], lineup: Lineup) -> PlayRound:
        """A round of matches among these lists, which may be played on several threads at once."""


# From what a side gains each turn to its score

_LOGITS_PER_POWER = 0.1
_FADE_TURNS = 1.5


def turn_weights(rules: Rules) -> Floats:
    """`[pace, turn]`: logits for each point of value played, `0.1 · sigmoid((L - t) / 1.5)`."""
    lengths = rules.game_length + np.arange(PACES) - PACES // 2
    return np.asarray(_LOGITS_PER_POWER * expit((lengths[:, None] - np.arange(1, rules.turns + 1)) / _FADE_TURNS))


def moments_of(gains: Floats, rules: Rules) -> Floats:
    """`[moment, seat, pace]` of the scores of `gains[seat, sample, turn]`: their mean, then central moments 2 to 4.

    The result is read-only, so that it can be cached.
    """
    moments = np.empty((4, 2, PACES))
    _moments(gains, turn_weights(rules), moments)
    moments.flags.writeable = False
    return moments


@compiled
def _moments(gains: Floats, weights: Floats, moments: Floats) -> None:
    # Not `weights @ gains`: its last bits depend on the number of BLAS threads, and a worker must get the same ones.
    samples = gains.shape[1]
    scores = np.empty(samples)
    for seat in range(2):
        for pace in range(len(weights)):
            mean = second = third = fourth = 0.0
            for sample in range(samples):
                score = 0.0
                for turn in range(gains.shape[2]):
                    score += weights[pace, turn] * gains[seat, sample, turn]
                scores[sample] = score
                mean += score
            mean /= samples
            for sample in range(samples):
                gap = scores[sample] - mean
                second, third, fourth = second + gap**2, third + gap**3, fourth + gap**4
            moments[0, seat, pace], moments[1, seat, pace] = mean, second / samples
            moments[2, seat, pace], moments[3, seat, pace] = third / samples, fourth / samples


# At the table


@inlined
def seats_at(table: int, half: int, shift: int, match: Word) -> tuple[int, int]:
    """The seat that goes first, by a toss, and the other."""
    first, second = table, half + (table + shift) % half
    return (second, first) if uniform(match, 0) < 0.5 else (first, second)


@inlined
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


# Lists that cannot be played


def refusal(deck: DeckList, cause: str, *, option: str = "", advice: str = "") -> InputError:
    place = ", ".join(filter(None, dict.fromkeys([deck.archetype, deck.name])))
    return InputError(cause, deck.source, place, code="unplayable_list", option=option, advice=advice)


def without_cost(deck: DeckList) -> InputError:
    """The error for a list with a card whose cost is unknown, in a game that needs every cost."""
    name, place, nearest = deck.costless or (next(card.name for card in deck.cards if not card.has_cost), "", ())
    if nearest:
        error = refusal(deck, f"unknown card {name!r}; did you mean {listed(map(repr, nearest), word='or')}?")
    else:
        cause = f"{name!r} has no cost; state it, or give a HearthstoneJSON card file that holds it"
        error = refusal(deck, cause, option="rules.preset", advice=_preset_advice(deck))
    return error.at(deck.source, place) if place else error


def wrong_size(deck: DeckList, rules: Rules) -> InputError:
    size = " or ".join(map(str, rules.deck_sizes)) if rules.has_one_size else f"at least {rules.deck_size}"
    cause = f"the list has {len(deck.cards)} cards, but a deck holds {size}"
    option, advice = "rules.deck_size", "mend it, or set [rules] deck_size"
    if _likely_preset(deck) != "plain" and "preset" not in rules.model_fields_set:
        option, advice = "rules.preset", f"{advice}; {_preset_advice(deck)}"
    return refusal(deck, cause, option=option, advice=advice)


def _likely_preset(deck: DeckList) -> str:
    """The game that a list of this size is probably from, if not Hearthstone."""
    if len(deck.cards) >= PRESETS["magic"]["deck_size"]:
        return "magic"
    return "pocket" if len(deck.cards) == PRESETS["pocket"]["deck_size"] else "plain"


def _preset_advice(deck: DeckList) -> str:
    likely = _likely_preset(deck)
    others = listed((f'"{name}"' for name in PRESETS if name not in ("hearthstone", likely)), word="or")
    return f'if the game is not Hearthstone, set [rules] preset = "{likely}" (or {others})'

"""What a designer wants of the meta, and how far an outcome is from it.

An *outcome* is one row of numbers: each deck's log share, each deck's win rate, and the win rate of each pair that has
a target. On that scale the effects of several changes nearly add, which the balance search relies on.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator, model_validator
from scipy.special import entr, softmax

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.names import NEW_DECKS
from deckflux.core.table import Table
from deckflux.io.load import load

if TYPE_CHECKING:
    from deckflux.sim.expectation import Expectation

# Win-rate goals leave out smaller decks: a fringe deck's win rate is not what a patch is for.
JUDGED_SHARE = 0.01
# A smaller deck is judged all the same if the patch lifts it to this share.
RISEN_SHARE = 0.02
# A deck with more play than this mostly meets itself, which hides its strength, so its mirrors are left out.
TAKEOVER_SHARE = 0.5
# A tenth too few effective decks counts like one point of share or win rate.
_DIVERSITY_SCALE = 0.1
# Added to every share before its log is taken.
_SHARE_FLOOR = 1e-12
# The same for the row of new decks. It starts from nothing, and the effects of two bans on its log must still add.
_NEW_DECKS_FLOOR = 0.1

_Limit = Floats | float | None


class Goal(Table):
    """Conditions on the last period. All that are given must hold."""

    max_share: float | None = Field(None, gt=0, le=1)
    min_win_rate: float | None = Field(None, ge=0, le=1)
    max_win_rate: float | None = Field(None, ge=0, le=1)
    min_effective_decks: float | None = Field(None, ge=1)
    class_parity: float | None = Field(None, gt=0, le=0.5)
    target_matchups: Path | None = None
    matchup_tolerance: float = Field(0.02, gt=0, le=0.5)

    @field_validator("max_share", "min_win_rate", "max_win_rate", "class_parity", "matchup_tolerance", mode="before")
    @classmethod
    def _is_no_percentage(cls, given: object) -> object:
        if isinstance(given, int | float) and 1 < given <= 100:
            raise ValueError(f"this is a fraction; for {given:g}% write {given / 100:g}")
        return given

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if not self.clauses():
            flags = "--max-share, --min-win-rate, --max-win-rate, --min-effective-decks, --class-parity"
            advice = f"give a goal: {flags} or --target-matchups"
            raise InputError("there is no goal to meet", code="no_goal", option="max_share", advice=advice)
        if (self.min_win_rate or 0) > 0.5 or (1 if self.max_win_rate is None else self.max_win_rate) < 0.5:
            cause = "the field as a whole always wins 50%, so a band of win rates must include 0.5"
            option = "min_win_rate" if (self.min_win_rate or 0) > 0.5 else "max_win_rate"
            raise InputError(cause, code="impossible_goal", option=option)
        return self

    def clauses(self) -> list[str]:
        """Each condition in words."""
        conditions = {
            "no deck above {:g}% of play": self.max_share,
            "no win rate below {:g}%": self.min_win_rate,
            "no win rate above {:g}%": self.max_win_rate,
            "at least {:g} effective decks": self.min_effective_decks and self.min_effective_decks / 100,
            "every class's win rate within {:g} points of 50%": self.class_parity,
            "matchups within {:g} points of the target": self.matchup_tolerance if self.target_matchups else None,
        }
        return [words.format(100 * value) for words, value in conditions.items() if value is not None]


class Conditions(NamedTuple):
    """One cap or floor of a goal, on each of its subjects: decks, classes, matchups or the whole meta."""

    measure: str
    subjects: Sequence[str]
    values: Floats  # [..., subject]
    limits: Floats | float
    excess: Floats  # [..., subject]: how far past the limit, as a fraction; below 0 it is met
    blame: Floats  # [subject, deck]: 1 if a stronger deck adds to the excess, -1 if a weaker one does, else 0


class Breach(NamedTuple):
    """One subject that breaks a condition. The fields are those of `Conditions`."""

    subject: str
    measure: str
    value: float
    limit: float
    excess: float
    blame: Floats  # [deck]


def _bounded(
    measure: str, subjects: Sequence[str], values: Floats, decks: Floats, low: _Limit, high: _Limit
) -> Iterator[Conditions]:
    for sign, limits in ((-1, low), (1, high)):
        if limits is not None:
            yield Conditions(measure, subjects, values, limits, sign * (values - limits), sign * decks)


@dataclass(frozen=True, eq=False)
class Judge:
    """A goal tied to the decks of one meta, which scores outcomes. Methods that take `outcomes` take any number."""

    goal: Goal
    names: tuple[str, ...]
    judged: Bools  # [deck]: large enough, without the patch, for goals on win rates to apply
    class_names: tuple[str, ...]
    classes: Bools  # [class, deck]
    pairs: tuple[Ints, Ints]  # the deck and the opponent of each target matchup
    targets: Floats  # [pair]: their win rates

    @classmethod
    def of(cls, goal: Goal, unpatched: "Expectation") -> Self:
        """For a simulated meta, as it ends without a patch."""
        world = unpatched.world
        decks = int(world.legal.sum())
        return cls.among(goal, world.names, world.classes, unpatched.shares[-1], decks, world.find_archetype)

    @classmethod
    def among(
        cls,
        goal: Goal,
        names: Sequence[str],
        deck_classes: Sequence[str],
        shares: Floats,
        decks: int,
        find: Callable[[str], int],
    ) -> Self:
        """For any meta. `shares` are those without the patch, `decks` are legal, and `find` gives a name's position."""
        if goal.max_share is not None and goal.max_share * decks < 1:
            cause = f"{decks} decks cannot all stay at or below {goal.max_share:.1%}: one holds {1 / decks:.1%} or more"
            raise InputError(cause, code="impossible_goal", option="max_share")
        if (goal.min_effective_decks or 0) > decks:
            cause = f"{decks} decks cannot make {goal.min_effective_decks:g} effective ones"
            raise InputError(cause, code="impossible_goal", option="min_effective_decks")
        of_deck = np.array(deck_classes)
        classes = tuple(name for name in sorted(set(deck_classes) - {""}) if shares @ (of_deck == name) >= JUDGED_SHARE)
        members = np.array([of_deck == name for name in classes], bool).reshape(-1, len(shares))
        if goal.class_parity is not None and len(members) < 2:
            cause = "class parity needs two classes or more; add a class column to the shares"
            raise InputError(cause, code="no_classes", option="class_parity")
        targets = _targets(goal.target_matchups, find)
        return cls(goal, tuple(names), shares >= JUDGED_SHARE, classes, members, *targets)

    def outcome(self, shares: Floats, win_rates: Floats, matchups: Floats) -> Floats:
        """One row to score, from `shares` and `win_rates` `[deck]` and `matchups` `[deck, opponent]`."""
        mirrors = np.where(shares > TAKEOVER_SHARE, shares.clip(max=1 - 1e-9), 0)
        rates = 0.5 + np.nan_to_num(win_rates - 0.5) / (1 - mirrors)
        floors = _SHARE_FLOOR + _NEW_DECKS_FLOOR * self._is_new_decks
        return np.concatenate([np.log(shares + floors), rates, matchups[self.pairs]])

    def outcome_of(self, run: "Expectation") -> Floats:
        return self.outcome(run.shares[-1], run.win_rates[-1], run.world.game.win_rates)

    @property
    def outcome_size(self) -> int:
        return 2 * len(self.names) + len(self.targets)

    def shares(self, outcomes: Floats) -> Floats:
        """`[..., deck]`. They are scaled to add up to 1, which those of a sum of outcomes need not."""
        floors = _NEW_DECKS_FLOOR * self._is_new_decks
        return np.asarray((softmax(outcomes[..., : len(self.judged)], axis=-1) * (1 + floors.sum()) - floors).clip(0))

    @cached_property
    def _is_new_decks(self) -> Bools:
        """The row for all new decks is no one deck, so no cap applies to it."""
        return np.array([name == NEW_DECKS for name in self.names])

    def miss(self, outcomes: Floats) -> Floats:
        """The sum of all that exceeds the goal; or, once it is met, minus the room to spare at its tightest place."""
        excess = np.concatenate([each.excess for each in self.conditions(outcomes)], axis=-1)
        worst = excess.max(axis=-1, initial=-1)
        return np.asarray(np.where(worst > 0, np.maximum(excess, 0).sum(axis=-1), worst))

    def offenders(self, outcome: Floats) -> Bools:
        """The decks that break the goal."""
        return np.asarray(np.any([(each.excess > 0) @ (each.blame != 0) for each in self.conditions(outcome)], axis=0))

    def breaches(self, outcome: Floats) -> list[Breach]:
        """All that breaks the goal, the worst first. Their excesses add up to the `miss`."""
        found = []
        for each in self.conditions(outcome):
            limits = np.broadcast_to(each.limits, each.values.shape)
            found += [
                Breach(
                    each.subjects[row], each.measure, each.values[row], limits[row], each.excess[row], each.blame[row]
                )
                for row in np.flatnonzero(each.excess > 0).tolist()
            ]
        return sorted(found, key=lambda breach: -breach.excess)

    def conditions(self, outcomes: Floats) -> Iterator[Conditions]:
        """Each cap and floor of the goal. A subject to which one does not apply has an excess of -1."""
        goal, size = self.goal, len(self.judged)
        shares, win_rates, one_deck = self.shares(outcomes), outcomes[..., size : 2 * size], np.eye(size)
        for cap in _bounded("share", self.names, shares, one_deck, None, goal.max_share):
            yield cap._replace(excess=np.where(self._is_new_decks, -1, cap.excess))
        for band in _bounded("win_rate", self.names, win_rates, one_deck, goal.min_win_rate, goal.max_win_rate):
            counts = (self.judged | (shares >= RISEN_SHARE)) & ~self._is_new_decks
            yield band._replace(excess=np.where(counts, band.excess, -1))
        if (floor := goal.min_effective_decks) is not None:
            effective = np.exp(entr(shares).sum(axis=-1, keepdims=True))
            large = (shares.reshape(-1, size)[:1] > 1 / floor).astype(float)
            excess = _DIVERSITY_SCALE * (1 - effective / floor)
            yield Conditions("effective_decks", ["the meta"], effective, floor, excess, large)
        if (parity := goal.class_parity) is not None:
            by_class = (shares * win_rates) @ self.classes.T / (shares @ self.classes.T)
            members = self.classes.astype(float)
            yield from _bounded("class_win_rate", self.class_names, by_class, members, 0.5 - parity, 0.5 + parity)
        if len(self.targets):
            pairs = [f"{self.names[deck]} against {self.names[other]}" for deck, other in zip(*self.pairs, strict=True)]
            ends = self.targets - goal.matchup_tolerance, self.targets + goal.matchup_tolerance
            sides = one_deck[self.pairs[0]] - one_deck[self.pairs[1]]
            yield from _bounded("matchup", pairs, outcomes[..., 2 * size :], sides, *ends)


def _targets(file: PathLike[str] | None, find: Callable[[str], int]) -> tuple[tuple[Ints, Ints], Floats]:
    if file is None:
        return (np.zeros(0, int), np.zeros(0, int)), np.zeros(0)
    series = load(Path(file))
    rows = series.matchups[series.matchups["period"] == series.periods[-1]]
    if rows.empty:
        raise InputError("there are no matchups in it", file, code="no_matchups", option="target_matchups")
    try:
        decks, opponents = (np.array([find(name) for name in rows[side]]) for side in ("archetype", "opponent"))
    except InputError as error:
        raise InputError(error.cause, file, code=error.code, option="target_matchups") from None
    return (decks, opponents), rows["win_rate"].to_numpy(float)

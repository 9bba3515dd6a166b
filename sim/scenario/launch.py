"""A game that has no players yet: whether a scenario is such a launch, how its meta comes to rest, and its notes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.estimate import Estimate
from deckflux.core.notes import Note, warning
from deckflux.core.series import MetaSeries
from deckflux.sim.scenario.schema import Scenario
from deckflux.sim.world.stack import Stack
from deckflux.sim.world.world import World

# A meta has settled once no share is further than this from where it ends.
_SETTLED = 0.001
# A meta is followed for this many days, and until each player has reconsidered this often; within these periods.
_DAYS_FOLLOWED, _CHOICES_FOLLOWED, _PERIODS_FOLLOWED = 728, 20, (104, 1000)
_STILL = 1e-6  # a step this small ends the search early
# A smaller move is not worth telling of.
_LEAST_SWING = 0.01

NO_SHARES = "no_shares"  # the code of the note by which a series says that its shares were not observed
# The codes of the warnings under which the last period of a run does not show that a meta is healthy.
DOUBTS = ("shares_look_assigned", "launch_unsettled", "launch_cycles", "launch_taken_over")

# Players give a deck about this much more log share for each unit of win rate. Shares look assigned if they spread
# less than half as much as that would make them, and less than any real meta's do.
_PULL, _REAL_SPREAD = 20, 0.6
# With a smaller standard deviation of win rates, even shares are what players would choose.
_LEAST_SPREAD = 0.015
# A deck takes over if it wins this much against even shares, and ends with this share.
_TOO_STRONG, _MOST_OF_PLAY = 0.55, 0.6


@dataclass(frozen=True, eq=False)
class Course:
    """The way of a meta that is left alone, followed until it is at rest or clearly never will be."""

    shares: Floats  # [period, deck]

    def moves_after(self, period: int) -> bool:
        """Whether some share is then still a point or more from where it ends."""
        return bool(np.abs(self.shares[period:] - self.shares[-1]).max(initial=0) >= _LEAST_SWING)

    @property
    def late(self) -> Floats:
        """`[period, deck]`: the second half of the way."""
        return self.shares[len(self.shares) // 2 :]

    @property
    def widest_swing(self) -> tuple[int, float, float]:
        """The deck that moves most in `late`, and its least and its largest share there."""
        late = self.late
        deck = int(np.ptp(late, axis=0).argmax())
        return deck, float(late[:, deck].min()), float(late[:, deck].max())

    @property
    def settles_in(self) -> int:
        """The first period from which it stays where it ends."""
        away = np.abs(self.shares - self.shares[-1]).max(axis=1) > _SETTLED
        return int(np.flatnonzero(away).max(initial=-1)) + 1

    @property
    def cycles(self) -> bool:
        """Whether it keeps going back and forth to the end."""
        last = self.shares[-max(len(self.shares) // 4, 2) :]
        travelled, net = np.abs(np.diff(last, axis=0)).sum(), np.abs(last[-1] - last[0]).sum()
        return bool(np.ptp(last, axis=0).max() > _LEAST_SWING and travelled > 2 * net)


def course_of(world: World, by_segment: Floats | None = None) -> Course:
    """Where the players of `world` go from `by_segment[segment, deck]`, by default from the world's start.

    Nothing else changes meanwhile: there are no events, and appeal does not drift.
    """
    by_segment = (world.start_shares if by_segment is None else by_segment)[None]
    path = [world.players.sizes @ by_segment[0]]
    stack = Stack([replace(world, published=world.published._replace(shares=path[0]))])
    sizes = stack.sizes[..., None]
    slowest = max(float(stack.expected_leaving.min()), _STILL)
    periods = max(_DAYS_FOLLOWED / world.players.period_days, _CHOICES_FOLLOWED / slowest)
    for _ in range(int(np.clip(periods, *_PERIODS_FOLLOWED))):
        by_segment = stack.expected_choices(by_segment)
        stack.publish(shares := (sizes * by_segment).sum(axis=1))
        path.append(shares[0])
        if np.abs(path[-1] - path[-2]).max() < _STILL:
            break
    return Course(np.array(path))


def periods_to_settle(world: World) -> int:
    """How long this meta needs after its launch or after a patch, whatever the patch.

    The pace is set by how often players reconsider, far more than by the matchups. So the way from the worst start,
    where everybody plays the weakest deck, is as long as that after any patch.
    """
    weakest = np.eye(len(world.names))[world.field_win_rates().argmin()]
    courses = course_of(world), course_of(world, np.tile(weakest, (len(world.start_shares), 1)))
    return max(len(each.shares) // 4 if each.cycles else each.settles_in for each in courses)


def is_launch(scenario: Scenario, series: MetaSeries) -> bool:
    """As `[meta] launch` says. By default, whether the series has no shares and the scenario no `heading`."""
    meta = scenario.meta
    if meta.launch and meta.heading:
        cause = "a launch finds where the meta comes to rest, so it cannot be told that too; remove one of the two"
        raise InputError(cause, scenario.file, "meta.heading")
    launch = lacks_shares(series) and not meta.heading if meta.launch is None else meta.launch
    if launch and not series.has_win_rates:
        cause = "a launch settles by the matchups, and the data has no win rates"
        raise InputError(cause, scenario.file, "meta.launch", code="no_win_rates", option="meta.launch")
    return launch


def lacks_shares(series: MetaSeries) -> bool:
    return any(note.code == NO_SHARES for note in series.notes)


def launch_notes(course: Course, decks: Sequence[str], periods: int, patch: str = "") -> list[Note]:
    """A warning if a meta on this `course`, with the `patch` of that name or none, is not at rest by `periods`."""
    meta = f"With “{patch}”, the meta" if patch else "The meta"
    if course.cycles:
        deck, low, high = course.widest_swing
        finding = (
            f"{meta} cycles: {decks[deck]} keeps swinging between {low:.0%} and {high:.0%} of play. "
            "The last period is only one moment of that cycle."
        )
        return [warning("launch_cycles", finding)]
    if course.moves_after(periods):
        end = course.shares[-1]
        finding = f"{meta} is still moving when the run ends. "
        finding += f"It ends up with {decks[end.argmax()]} on top, at {end.max():.0%} of play."
        advice = "Run more periods to see that. A launch that states no number of periods runs to the end."
        return [warning("launch_unsettled", finding, option="periods", advice=advice)]
    return []


def takeover_notes(course: Course, start: Estimate) -> list[Note]:
    """A warning if one deck takes over, since its win rate at the end then looks healthy."""
    end = course.shares[-1]
    top = int(end.argmax())
    if course.cycles or end[top] < _MOST_OF_PLAY or start.field_win_rates[top] < _TOO_STRONG:
        return []
    finding = (
        f"Left as it is, {start.archetypes[top]} takes over: it wins {start.field_win_rates[top]:.0%} at launch. That "
        f"falls to {start.win_rates[top] @ end:.0%}, but only because weaker decks vanish and it mostly meets itself."
    )
    return [warning("launch_taken_over", finding)]


def assigned_shares_notes(start: Estimate) -> list[Note]:
    """A warning if the shares look like a playtest's: far more even than the win rates would make them."""
    played = start.shares > 0
    shares, rates = start.shares[played], start.field_win_rates[played]
    if rates.std() < _LEAST_SPREAD or np.log(shares).std() >= min(_PULL * rates.std() / 2, _REAL_SPREAD):
        return []
    worse = rates.argmin()
    names = np.array(start.archetypes)[played]
    finding = (
        f"The shares look assigned, as in a playtest: {names[worse]} wins only {rates[worse]:.0%} of its games, and "
        f"still has {shares[worse]:.0%} of play. This run takes the shares for the players' own choice, and keeps them."
    )
    advice = "If the testers were given their decks, set launch = true in [meta] to let the matchups decide."
    return [warning("shares_look_assigned", finding, option="meta.launch", value="true", advice=advice)]

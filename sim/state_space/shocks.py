"""What an event does to the model's states: it shakes every deck's appeal, and pushes the decks that it hits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from deckflux.core.arrays import Bools, Floats
from deckflux.core.events import SeriesEvent
from deckflux.core.exposure import exposure
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.core.series import MetaSeries
from deckflux.sim.state_space import kernel
from deckflux.sim.state_space.kernel import APPEAL, MM, SHARE, XM, XX, Constants

# Added to a predicted share, so that a deck that is to vanish has a logarithm.
_TRACE = 0.002
# However sure a what-if is, the standard deviation of its push is at least this part of that push, and of the
# usual spread.
_LEAST_SPREAD = 0.5
# A banned deck is gone if it would have been counted this often, and never was.
_PLAINLY_GONE = 5


class Reaction(NamedTuple):
    """How players take a change of unknown size to a deck. The track record scores each patch with these held out."""

    push: float = 0.6  # the log share that a deck loses to a nerf or a ban of its cards, or gains from a buff
    spread: float = 1.0  # the standard deviation of that
    buff_lasts: float = 0.6  # the part of a buff's or an unban's push that is in appeal; the rest is a fashion
    knock_on: float = 0.6  # the standard deviation that is added to every deck's push, if all of play is hit
    stir: float = 4.0  # the extra speed of the meta then, as a multiple of the usual


class Predicted(NamedTuple):
    """`[deck]`: the push that a what-if gives each deck, in log share, and its standard deviation."""

    push: Floats
    spread: Floats

    @classmethod
    def of(cls, before: Floats, after: Floats, low: Floats, high: Floats) -> Self:
        """From the shares without the patch and with it, and the 80% interval of the latter."""
        push = np.log((after + _TRACE) / (before + _TRACE))
        spread = np.log((high + _TRACE) / (low + _TRACE)) / (2 * STANDARD_ERRORS)
        return cls(push, np.maximum(spread, _LEAST_SPREAD * np.abs(push)))


@dataclass(frozen=True, eq=False)
class Shock:
    """An event as the model takes it."""

    day: float
    is_release: bool
    hit: Floats | float = 0.0  # [deck]: the part of it that the event reaches, from 0 to 1
    direction: Floats | float = 0.0  # -1 hurts, 1 helps
    is_removal: bool = False  # cards leave the game
    reaction: Reaction = Reaction()  # noqa: RUF009
    predicted: Predicted | None = None  # takes the place of the usual push and spread
    is_remainder: bool = False  # a repeat on the next day, with a quarter of the variance and no push

    def unaimed(self) -> Self:
        """The same event, with nothing known of whom it hits."""
        return type(self)(self.day, self.is_release)

    def with_exact_pushes(self) -> Self:
        """The same event, if its pushes are known to be right."""
        predicted = self.predicted and self.predicted._replace(spread=0 * self.predicted.spread)
        return replace(self, predicted=predicted, reaction=self.reaction._replace(spread=0.0, knock_on=0.0))

    def during_its_day(self) -> list[Self]:
        """The event at an unknown hour. That day's play may show only part of its effect, so it is repeated."""
        return [self, replace(self, day=self.day + 1, is_remainder=True)]

    def stir(self, shares: Floats) -> float:
        """The extra speed that it leaves, if it is known whom it hits: in proportion to their share of play."""
        return self.reaction.stir * float((shares * self.hit).sum())

    def apply(self, state: Floats, parameters: Floats, constants: Constants) -> None:
        """Change `state[filter, deck, field]`."""
        shares, reaction = state[..., SHARE], self.reaction
        weight, scale = (shares > 0) / (4 if self.is_remainder else 1), kernel.step_scale(shares)
        upheaval = parameters[:, [kernel.UPHEAVAL]] * (constants.release_upheaval if self.is_release else 1)
        state[..., MM] += weight * scale * upheaval**2
        state[..., [XX, XM]] += (constants.sudden * weight * scale * upheaval**2)[..., None]

        push, spread = reaction.push * self.direction * self.hit, reaction.spread * self.hit
        if self.predicted:
            push, spread = self.predicted.push, np.maximum(self.predicted.spread, _LEAST_SPREAD * spread)
        lasts = np.where(np.greater(self.direction, 0), reaction.buff_lasts, 1.0)
        # Nobody knows where the players of the hit decks will go, or come from.
        knock_on = reaction.knock_on**2 * (shares * self.hit).sum(axis=1, keepdims=True)
        for field, factor in ((XX, 1.0), (XM, lasts), (MM, lasts**2)):
            state[..., field] += weight * (spread**2 * factor + knock_on)
        if not self.is_remainder:
            state[..., APPEAL] += weight * push * (1.0 if self.predicted else lasts)
            shares *= np.exp(push)
            shares /= shares.sum(axis=1, keepdims=True)


def shock_of(series: MetaSeries, event: SeriesEvent, decks: Sequence[str]) -> Shock | None:
    """None if the event has no place in the series' time."""
    if (day := series.time.day_of(event)) is None:
        return None
    if not (event.is_patch or event.is_removal):
        return Shock(day, event.group != "patch")
    found = exposure(series, event, decks=decks)
    hit, direction = np.where(found.named, 1.0, found.holding), -1 if event.is_removal else event.direction
    return Shock(day, event.is_release, hit, direction, event.is_removal)


def played_since(counts: Floats, before: Floats, part: float) -> Floats:
    """What a period's `counts[deck]` say of its last `part`, if the rest of it was played at the shares `before`.

    Taking that rest out multiplies the sampling error by 1 / part, so the sample is smaller by its square.
    """
    part = max(part, 1 / 3)  # beyond that, an error in `before` would be most of the answer
    shares = np.maximum(counts - (1 - part) * before * counts.sum(), counts * part / 4)
    return np.asarray(shares / shares.sum() * counts.sum() * part**2)


def plainly_gone(before: Floats, counts: Floats) -> Bools:
    """`[deck]`: whether its absence from `counts` is no luck, given its share `before`.

    A ban may leave no legal list of a deck, and a log share never gets to 0 by itself.
    """
    return np.asarray((counts == 0) & (before * counts.sum() >= _PLAINLY_GONE))

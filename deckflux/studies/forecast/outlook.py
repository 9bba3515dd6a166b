"""The shares of one coming period: the backtest's forecast, with the effects of what is announced."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.intervals import HIGH, LOW, STANDARD_ERRORS
from deckflux.core.names import NEW_DECKS
from deckflux.studies.backtest.forecaster import Forecaster, Projection
from deckflux.studies.backtest.history import History
from deckflux.studies.backtest.intervals import new_decks
from deckflux.studies.backtest.smoothing import normalise
from deckflux.studies.forecast.choice import ComingField
from deckflux.studies.forecast.first_days import FirstDays
from deckflux.studies.forecast.patches import DRAWS, SimulatedPatch


@dataclass(frozen=True, eq=False)
class Outlook:
    past: History
    horizon: int
    patches: Sequence[SimulatedPatch]
    decks: pd.DataFrame  # by name: share, low and high, with a row NEW_DECKS if any are expected

    def field(self, names: pd.Index) -> ComingField:
        """These decks as the whole field."""
        origin, rows = int(self.past.view.steps[-1]), self.decks.loc[names]
        target, shifts = origin + self.horizon, np.zeros((len(names), len(names)))
        legal, hit = np.ones(len(names), bool), np.zeros(len(names), bool)
        for patch in self.patches:
            shifts += patch.matchup_shifts(origin, target, names)
            if patch.change.seen_in(target) > 0:
                legal &= ~names.isin(patch.decks[patch.gone])
                hit |= names.isin(patch.hit)
        shares, widths = rows["share"].to_numpy(), (rows["high"] - rows["low"]).to_numpy()
        errors, days = widths / shares.sum() / (2 * STANDARD_ERRORS), self.horizon * self.past.step_days
        released = sum(float(each.unseen(origin, target)) for each in self.past.changes if each.is_release)
        return ComingField(normalise(shares), errors, shifts, legal, hit, days, min(released, 1.0))


def look_ahead(
    forecaster: Forecaster,
    origin_row: int,
    horizon: int,
    patches: Sequence[SimulatedPatch] = (),
    days: FirstDays | None = None,
) -> Outlook:
    """`horizon` steps after period number `origin_row`, corrected by the `days` that followed that period."""
    projection = forecaster.project(origin_row, horizon)
    past = projection.past
    origin, names = int(past.view.steps[-1]), past.view.archetypes
    factors: Floats = np.ones((DRAWS + 1, len(names)))
    kept: Floats = np.ones(DRAWS + 1)  # by today's decks, once the patches have made new ones
    for patch in patches:
        factors = factors * patch.factors(origin, origin + horizon, names)
        kept = kept * (1 - patch.new_share(origin, origin + horizon))
    if not (projection.shares * factors[0]).any():
        raise InputError("the announced bans leave no deck to play")
    patched = normalise(projection.shares * factors)
    if days is not None:
        correction = _correction(forecaster.project(origin_row, 1), horizon, patches, days)
        patched = normalise(np.maximum(patched + correction, 0.2 * patched) * (factors > 0))
    patched, new = patched * kept[:, None], new_decks(past, horizon)
    low, high = projection.bounds(patched[0])
    decks = _with_doubt(patched * (1 - new.share), low, high, names)
    decks.loc[factors[0] == 0] = 0.0
    if new.share or kept[0] < 1:
        ends = 1 - kept[0] * (1 - np.array([[new.low], [new.high]]))
        newcomers = _with_doubt(1 - kept[:, None] * (1 - new.share), ends[0], ends[1], pd.Index([NEW_DECKS]))
        decks = pd.concat([decks, newcomers]).groupby(level=0, sort=False).sum()  # a simulated series has the row
    return Outlook(past, horizon, patches, decks)


def _correction(next_period: Projection, horizon: int, patches: Sequence[SimulatedPatch], days: FirstDays) -> Floats:
    """`[deck]`: what the first days add to the shares at `horizon`, against what the patches until then should do."""
    origin, names = int(next_period.past.view.steps[-1]), next_period.past.view.archetypes
    shipped: Floats = np.ones((DRAWS + 1, len(names)))
    coming: Floats = np.ones(len(names))
    for patch in patches:
        if patch.change in days.changes:
            shipped = shipped * patch.factors(origin, origin + 2, names)  # the first period that is wholly after it
        else:
            coming = coming * patch.factors(origin, origin + horizon, names)[0]
    expected = normalise(next_period.shares * shipped)
    low, high = next_period.bounds(expected[0])
    variance = ((high - low) / (2 * STANDARD_ERRORS)) ** 2 + expected[1:].var(axis=0)
    part = days.changes[-1].seen_in(origin + horizon) if days.changes else 1.0
    return np.asarray(part * coming * days.correction(expected[0], variance))


def _with_doubt(drawn: Floats, low: Floats, high: Floats, names: pd.Index) -> pd.DataFrame:
    """Share, low and high. `drawn[draw, deck]` is the doubt about patches, which adds to the interval in squares."""
    shares, (least, most) = drawn[0], np.quantile(drawn[1:], [LOW, HIGH], axis=0)
    low = np.maximum(shares - np.hypot(shares - low, np.maximum(shares - least, 0)), 0.0)
    high = np.minimum(shares + np.hypot(high - shares, np.maximum(most - shares, 0)), 1.0)
    return pd.DataFrame({"share": shares, "low": low, "high": high}, names)

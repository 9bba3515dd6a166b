"""The paper's measures (Eq. 9-18): entropy, active information storage (AIS), entropy rate and explainability.

The paper is Zuparic, Khuu and Zach, "Information theory and player archetype choice in Hearthstone", arXiv:2008.07663.

Everything is in bits. Eq. 18 sums over every history of K decks, but its terms factor by lag, so deck-AIS is
`share_i · Σ_lags storage_i`, where `storage_i` is the Kullback-Leibler divergence of the origins of deck i's
players from that lag's shares. The cost is therefore linear in K.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import entr

from deckflux.analysis.view import MetaView
from deckflux.core.arrays import Bools, Floats, times
from deckflux.core.errors import InputError
from deckflux.core.estimate import Estimate
from deckflux.core.kernels import RESPONSES, Shape, log_kernel
from deckflux.core.names import unknown
from deckflux.core.notes import Note, info
from deckflux.core.series import MetaSeries, Snapshot, is_unclassified
from deckflux.core.words import counted, listed

KERNELS = ("frequency", "win rate", "combined")
# Each period keeps square tables of its decks, so pairs of decks set the cost: 17 bytes each.
MAX_DECK_PAIRS = 100_000_000
# Work on a period needs a dozen more square tables, and cubic time to fit strengths. A lone list of shares needs less.
MAX_DECKS_A_PERIOD = 3_000
MAX_LOCAL_AIS_ROWS = 20_000_000


def entropy(shares: Floats) -> Floats:
    """Eq. 9, along the last axis: `-Σ p log2 p`.

    >>> float(entropy(np.array([0.5, 0.25, 0.25, 0.0])))
    1.5
    """
    return np.asarray(entr(shares).sum(axis=-1) / math.log(2) + 0.0)


def sum_over_lags(storage: Floats, history: int) -> Floats:
    """For each period (row), the sum of the `history` rows before it: NaN unless all of them are known."""
    total = np.full_like(storage, np.nan)
    if (known := len(storage) - history) > 0:
        total[history:] = sum(storage[lag : lag + known] for lag in range(history))
    return total


def ratio(top: Floats, bottom: Floats) -> Floats:
    """`top / bottom`, and NaN where the bottom is not positive."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


def has_matchups(snapshot: Snapshot) -> bool:
    """Whether any win rate between two decks was given, rather than filled in."""
    return bool(np.triu(~snapshot.filled, 1).any())


@dataclass(frozen=True)
class Measure:
    """Which of the paper's AIS measures: the two responses, Char, and the number K of past periods."""

    frequency_response: Shape = "quartic"
    win_rate_response: Shape = "quartic"
    char: float = 2.0
    history: int = 1

    def __post_init__(self) -> None:
        for kernel, shape in (("frequency", self.frequency_response), ("win-rate", self.win_rate_response)):
            if isinstance(shape, str):
                if shape not in (*RESPONSES, "none"):
                    raise InputError(unknown(f"{kernel} response", shape, (*RESPONSES, "none")))
            elif not 0 < shape < math.inf:
                raise InputError(f"the {kernel} response's exponent must be a number above 0, not {shape:g}")
        if not 0 < self.char < math.inf:
            raise InputError(f"char must be a number above 0 (1 ignores classes), not {self.char:g}", option="char")
        if not isinstance(self.history, int | np.integer) or self.history < 1:
            cause = f"history must be a whole number of periods, 1 or more, not {self.history}"
            raise InputError(cause, option="history")

    def log_weights(self, shares: Floats, win_rates: Floats, classes: Sequence[str]) -> Floats:
        """Eq. 23: `[i, j]`, the log of the weight of a move to deck i from deck j."""
        return log_kernel(shares, win_rates, classes, self.frequency_response, self.win_rate_response, self.char)

    def storage(self, shares: Floats, win_rates: Floats, classes: Sequence[str]) -> Floats:
        """Eq. 18 for one lag, per unit of the deck's later share: `Σ_j share_j · 2^a[i, j] · a[i, j]`.

        a is the local AIS of Eq. 12, `a[i, j] = log2(K(i|j) / Σ_k share_k K(i|k))`.
        `shares[..., deck]` may have leading axes. The result has its shape, and is NaN for a deck that is not played.
        """
        logs = self.log_weights(shares, win_rates, classes)
        logs -= logs.max(axis=-1, keepdims=True)
        weights = np.exp(logs)
        totals = times(weights, shares)
        nats = times(weights * logs, shares) / totals - np.log(totals)
        return np.where(shares > 0, np.maximum(nats / math.log(2), 0.0), np.nan)

    def note(self) -> Note:
        finding = (
            f"AIS uses frequency response {self.frequency_response}, win-rate response {self.win_rate_response},"
            f" Char {self.char:g} and {counted(self.history, 'period')} of history. It is not a goodness of fit."
        )
        return info("ais_settings", finding)


def share_ais(shares: Floats, classes: Sequence[str]) -> Floats:
    """Eq. 14 from `shares[period, deck]` of consecutive periods alone: the default measure, with even matchups."""
    by_lag = np.full_like(shares, np.nan)
    for row, field in enumerate(shares[:-1]):
        at = np.flatnonzero(field)
        present = [classes[deck] for deck in at.tolist()]
        by_lag[row, at] = Measure().storage(field[at], np.full((len(at), len(at)), 0.5), present)
    return np.append(np.nan, np.nansum(shares[1:] * by_lag[:-1], axis=1))


class Panel(MetaView):
    """A series' view with each period's matchups, on which the paper's measures are taken."""

    def __init__(self, series: MetaSeries, prior_games: float | None = None) -> None:
        if prior_games is not None and not 0 <= prior_games < math.inf:
            raise InputError(f"prior games must be a number, 0 or more, not {prior_games:g}", option="prior_games")
        super().__init__(series)
        if self.archetypes.empty:
            raise InputError('no classified deck was played: all play is "Unknown" or "Other"', series.name)
        self.series = series
        self.prior_games = series.prior_games if prior_games is None else prior_games

    @cached_property
    def snapshots(self) -> dict[int, Snapshot]:
        """By position, with decks in the order of `archetypes`. A period without a classified deck has none."""
        names = self.archetypes.to_numpy(object)
        return {
            row: self.series.snapshot(period, archetypes=names[played].tolist(), prior_games=self.prior_games)
            for row, (period, played) in enumerate(zip(self.periods, self.played, strict=True))
            if played.any()
        }

    def estimate(self, row: int, archetypes: Sequence[str] | None = None) -> Estimate:
        """The series' estimate of the period at this position. Unlike a snapshot, it pools earlier periods."""
        return self.series.estimate(self.periods[row], archetypes=archetypes, prior_games=self.prior_games)

    @cached_property
    def entropy(self) -> Floats:
        """`[period]`: Eq. 9; NaN without a classified deck."""
        return np.where(self.played.any(axis=1), entropy(self.shares), np.nan)

    def storage(self, measure: Measure) -> Floats:
        """Each deck's AIS per unit of its share, summed over the lags; NaN if it was absent at any of them."""
        by_lag = np.full_like(self.shares, np.nan)
        for row, past in self.snapshots.items():
            by_lag[row, self.played[row]] = measure.storage(past.shares, past.win_rates, past.classes)
        return sum_over_lags(by_lag, measure.history) * self.has_history(measure.history)[:, None]

    def has_history(self, history: int) -> Floats:
        """1 for a period with classified decks in it and at every lag, and no gap among them; else NaN."""
        present = np.where(self.played.any(axis=1), 1.0, np.nan)
        spans = present * sum_over_lags(present * np.diff(self.time.steps, append=0), history)
        return np.where(spans == history, 1.0, np.nan)

    def is_new(self, history: int) -> Bools:
        """`[period, deck]`: whether it was absent at some lag, and so scores 0."""
        return np.asarray(np.isnan(sum_over_lags(np.where(self.played, 0.0, np.nan), history)))

    def deck_ais(self, measure: Measure) -> Floats:
        """Eq. 13. A deck that is absent now or at any lag scores 0."""
        return self.shares * np.nan_to_num(self.storage(measure)) * self.has_history(measure.history)[:, None]

    def ais(self, measure: Measure) -> Floats:
        """Eq. 14."""
        return np.asarray(self.deck_ais(measure).sum(axis=1))

    def information(self, measure: Measure) -> pd.DataFrame:
        """A row for each period. Whatever rests on AIS is NaN in the first `history`, and in as many after a gap."""
        decks, ais, history = self.played.sum(axis=1), self.ais(measure), measure.history
        most = np.log2(np.where(decks > 0, decks, np.nan))
        return pd.DataFrame(
            {
                "period": list(self.periods),
                "archetypes": decks,
                "entropy": self.entropy,
                "max_entropy": most,
                "normalised_entropy": ratio(self.entropy, most),
                "ais": ais,
                "entropy_rate": self.entropy - ais,
                "explainability": ratio(ais, self.entropy),
                "new_deck_share": (self.shares * self.is_new(history)).sum(axis=1) * self.has_history(history),
            }
        )

    def notes(self) -> list[Note]:
        """What is left out of the series, and how its matchups are smoothed and filled in."""
        shares = self.series.shares
        unclassified = [name for name in self.series.archetypes if is_unclassified(name)]
        left_out = shares["share"][shares["archetype"].isin(unclassified)].sum() / shares["share"].sum()
        finding = f'"Unknown" and "Other" are not archetypes, so they are left out. They have {left_out:.1%} of play.'
        notes = [info("unclassified_left_out", finding)]
        if gaps := int(self.time.after_gap.sum()):
            finding = f"The series has {counted(gaps, 'gap')}. AIS and changes from period to period stop at each."
            notes.append(info("gaps", finding))
        seen = [snapshot for snapshot in self.snapshots.values() if has_matchups(snapshot)]
        if not seen:
            finding = "There are no matchups: AIS takes every one as 50%, and so comes from the shares alone."
            return [*notes, info("no_matchups", finding)]
        finding = (
            f"Each counted matchup is smoothed with {self.prior_games:g} prior games, because noise inflates AIS. A win"
            " rate without a count gets no smoothing."
        )
        notes.append(info("smoothing", finding, option="prior_games", advice="--prior-games sets them."))
        if filled := np.mean([snapshot.shares @ snapshot.filled @ snapshot.shares for snapshot in seen]):
            finding = f"Unseen matchups ({filled:.2%} of pairings) are filled in from the two decks' strengths."
            notes.append(info("matchups_filled", finding))
        if without := len(self.snapshots) - len(seen):
            finding = f"Matchups are missing, and taken as 50%, in {counted(without, 'period')}."
            notes.append(info("periods_without_matchups", finding))
        return notes


def response_table(panel: Panel, measure: Measure) -> pd.DataFrame:
    """AIS in each period for the four responses, in each kernel alone and in both (the paper's Figures 7-9)."""
    parts = []
    for response in RESPONSES:
        both = replace(measure, frequency_response=response, win_rate_response=response)
        variants = replace(both, win_rate_response="none"), replace(both, frequency_response="none"), both
        for kernel, variant in zip(KERNELS, variants, strict=True):
            columns = {"period": panel.periods, "kernel": kernel, "response": response, "ais": panel.ais(variant)}
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def deck_ais_table(panel: Panel, measure: Measure) -> pd.DataFrame:
    """Eq. 13 for each deck played in each period that has a history. A period's rows add up to its AIS."""
    deck_ais = panel.deck_ais(measure)
    rows, decks = np.nonzero(panel.played & ~np.isnan(deck_ais))
    cells = {"period": pd.Index(panel.periods)[rows], "archetype": panel.archetypes[decks]}
    return pd.DataFrame({**cells, "share": panel.shares[rows, decks], "deck_ais": deck_ais[rows, decks]})


def local_ais_table(panel: Panel, measure: Measure, most_decks: int | None = None) -> pd.DataFrame:
    """Eq. 12 for a move to `archetype` from the deck `origin`, played `lag` periods earlier.

    The local AIS of a history of K decks is the sum of its K rows. Decks that score 0 have no rows.
    `most_decks` keeps only that many of each period's most played decks, as archetypes and as origins.
    """
    if most_decks is None:
        origins = sum_over_lags(panel.played.sum(axis=1, dtype=float), measure.history)
        rows = int(np.nansum((panel.played & ~panel.is_new(measure.history)).sum(axis=1) * origins))
        if rows > MAX_LOCAL_AIS_ROWS:
            cause = f"local AIS has {rows:,} rows, more than the limit of {MAX_LOCAL_AIS_ROWS:,}"
            raise _too_large(cause, panel.series.name, otherwise="read the report's table of the most played ones")
    scoring = panel.played & ~np.isnan(panel.storage(measure))
    ranks = np.argsort(np.argsort(-panel.shares, axis=1, kind="stable"), axis=1)
    shown = panel.played & (ranks < (most_decks or len(panel.archetypes)))
    parts = [np.zeros((5, 0))]
    for past_row, past in panel.snapshots.items():
        logs = measure.log_weights(past.shares, past.win_rates, past.classes)
        logs -= logs.max(axis=1, keepdims=True)
        local = (logs - np.log(np.exp(logs) @ past.shares)[:, None]) / math.log(2)
        decks = np.flatnonzero(panel.played[past_row])
        for row in panel.rows[past_row + 1 : past_row + 1 + measure.history]:
            i, j = np.nonzero(np.outer((scoring[row] & shown[row])[decks], shown[past_row, decks]))
            parts.append(np.array(np.broadcast_arrays(row, row - past_row, decks[i], decks[j], local[i, j])))
    moves = np.hstack(parts)
    moves = moves[:, np.lexsort(moves[1::-1])]
    period, lag, to, origin = moves[:4].astype(int)
    names = {"archetype": panel.archetypes[to], "origin": panel.archetypes[origin]}
    return pd.DataFrame({"period": pd.Index(panel.periods)[period], "lag": lag, **names, "local_ais": moves[4]})


def check_measurable(*measured: MetaSeries) -> None:
    """Refuse series that are too large to be measured together, before any square table is built."""
    counts = [_decks_by_period(series) for series in measured]
    lone_share_list = sum(map(len, counts)) == 1 and not any(series.has_win_rates for series in measured)
    for series, decks in zip(measured, counts, strict=True):
        if (decks > MAX_DECKS_A_PERIOD).any() and not lone_share_list:
            cause = f"{decks.max():,} archetypes are more than the limit of {MAX_DECKS_A_PERIOD:,} in a period"
            raise _too_large(cause, series.name, f"period {decks.idxmax()}")
    pairs = sum(int((decks**2).sum()) for decks in counts)
    if pairs > MAX_DECK_PAIRS:
        cause = f"archetypes², summed over the periods, is {pairs:,}, more than the limit of {MAX_DECK_PAIRS:,}"
        raise _too_large(cause, listed(series.name for series in measured), otherwise="take fewer periods")


def _decks_by_period(series: MetaSeries) -> "pd.Series[int]":
    """The number of classified decks played in each period that has one."""
    classified = [name for name in series.archetypes if not is_unclassified(name)]
    played = series.shares[(series.shares["share"] > 0) & series.shares["archetype"].isin(classified)]
    return played.groupby("period", observed=True).size()


def _too_large(cause: str, name: str, place: str | None = None, otherwise: str = "") -> InputError:
    advice = "pool the rarest decks with `deckflux import --min-share`" + (f", or {otherwise}" if otherwise else "")
    return InputError(cause, name, place, code="too_many_decks", option="min_share", advice=advice)

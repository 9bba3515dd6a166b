"""Pool earlier periods into each: a pair's games, at a half-life learned from the data, and a thin sample of decks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.events import SeriesEvent
from deckflux.core.time_axis import TimeAxis

# Overall win rates that cover this much of the play must average 50%. Any excess is the skill of those who report.
_WHOLE_FIELD = 0.9

# In periods.
HALF_LIVES = np.array([0.25, 1, 2, 4, 8, 16, 32])
# The log prior of each half-life, highest at 16 periods.
_HALF_LIFE_PRIOR = -np.abs(np.log2(HALF_LIVES / 16))
# The weight of two priors, in games: of a matchup, about what the decks' strengths imply; and of a strength, about 0.
PAIR_GAMES, DECK_GAMES = 60.0, 45.0
# The chance that a deck has changed, in a usual period and after an event that names none, and by how much win rate.
_USUAL_CHANGE, _EVENT_CHANGE, _CHANGE_SIZE = 0.01, 0.2, 0.06
# A weight below this counts as 0.
_FORGOTTEN = 1e-9

# A period that counts this many decks predicts the next as well alone as with its past.
FULL_SAMPLE = 500.0
_SHARES_HALF_LIFE = 2.0  # periods
# A deck that is not seen any more has gone once it is down to this many decks of the sample.
_GONE = 0.25


class Results(NamedTuple):
    """`[result]`, in time order: how deck `first` did against deck `second` in period `row`, with `first < second`.

    A deck's overall record is a result against the field, whose number is one past the last deck's.
    """

    row: Ints
    first: Ints
    second: Ints
    win_rate: Floats
    games: Floats  # NaN for a stated win rate


class Evidence:
    """A series' tables as arrays, with periods and decks by number. `hit_by` says which decks an event hits."""

    def __init__(
        self,
        time: TimeAxis,
        shares: pd.DataFrame,
        matchups: pd.DataFrame,
        events: Sequence[SeriesEvent],
        hit_by: Callable[[SeriesEvent, Sequence[str]], Bools],
        overlapping: bool,
    ) -> None:
        self.periods, self.ages, self.overlapping = time.periods, time.elapsed, overlapping
        # The unclassified decks too: games against them tell of a deck's strength.
        columns = (shares["archetype"], matchups["archetype"], matchups["opponent"])
        self.decks = decks = pd.Index(sorted({name for column in columns for name in column.unique()}), dtype=object)
        labels = pd.Index(list(time.periods))
        cells = places_in(labels, shares["period"]), places_in(decks, shares["archetype"])
        self.shares, self.counts = np.zeros((2, len(labels), len(decks)))
        np.add.at(self.shares, cells, shares["share"].to_numpy(float))
        np.add.at(self.counts, cells, np.nan_to_num(shares["count"].to_numpy(float)))
        self.counts[self.counts.sum(axis=1) == 0] = np.nan
        self.ranks = np.full(self.shares.shape, len(shares))  # a deck's place among the rows, which breaks ties
        self.ranks[cells] = np.arange(len(shares))

        results = _matchup_results(matchups, labels, decks)
        if "win_rate" in shares:
            results = pd.concat([results, _overall_results(shares, *cells, results, len(decks))])
        results = results.sort_values("row", kind="stable")
        self.results = Results(*(results[column].to_numpy() for column in Results._fields))

        # [period, deck]: the part of a deck's past that outlives events. [period]: whether the whole field changed.
        past_kept, field_changed = np.ones((len(labels) + 1, len(decks))), np.zeros(len(labels) + 1, bool)
        for event in events:
            if (row := time.rows.get(event.period)) is None:
                continue
            before = time.part_before(event)  # its period is partly before it, so it affects the next one too
            # The cards that a release lists may be the new ones, so only the decks that it names lose their past.
            hit = hit_by(event if event.is_patch else replace(event, cards=()), tuple(decks))
            past_kept[row, hit] = 0.0
            past_kept[row + 1, hit] *= 1 - before
            if not event.archetypes or event.is_release:  # new cards change the decks that it does not name, too
                field_changed[row] = True
                field_changed[row + 1] |= before > 0
        self.past_kept, self.field_changed = past_kept[:-1], field_changed[:-1]


def places_in(known: pd.Index, column: pd.Series) -> Ints:
    """Where each value of the column stands among the `known` ones; -1 if nowhere."""
    codes, values = pd.factorize(column)
    return np.asarray(known.get_indexer(pd.Index(values.tolist()))[codes])


def _matchup_results(matchups: pd.DataFrame, labels: pd.Index, decks: pd.Index) -> pd.DataFrame:
    row = places_in(labels, matchups["period"])
    deck, opponent = places_in(decks, matchups["archetype"]), places_in(decks, matchups["opponent"])
    rate, games = matchups["win_rate"].to_numpy(float), matchups["games"].to_numpy(float)
    sides = {"first": np.minimum(deck, opponent), "second": np.maximum(deck, opponent)}
    results = pd.DataFrame({"row": row, **sides, "win_rate": np.where(deck < opponent, rate, 1 - rate), "games": games})
    return pd.DataFrame(results[(row >= 0) & (deck != opponent) & (games != 0) & ~np.isnan(rate)])


def _overall_results(shares: pd.DataFrame, row: Ints, deck: Ints, matchups: pd.DataFrame, field: int) -> pd.DataFrame:
    """The records of decks without a matchup in that period. Where there are matchups, they are the same games."""
    rate = shares["win_rate"].to_numpy(float)
    games = shares["games"].to_numpy(float) if "games" in shares else np.full(len(shares), np.nan)
    rated = ~np.isnan(rate) & (games != 0)
    weight = np.where(rated, shares["share"].to_numpy(float), 0.0)
    covered = np.bincount(row, weight)
    excess = np.bincount(row, weight * np.nan_to_num(rate - 0.5)) / np.maximum(covered, _WHOLE_FIELD)
    rate = np.clip(rate - np.where(covered >= _WHOLE_FIELD, excess, 0.0)[row], 0, 1)
    met = np.concatenate([matchups["row"] * field + matchups[side] for side in ("first", "second")])
    results = pd.DataFrame({"row": row, "first": deck, "second": field, "win_rate": rate, "games": games})
    return pd.DataFrame(results[rated & ~np.isin(row * field + deck, met)])


@dataclass(frozen=True, eq=False)
class Pooled:
    """`[pair]`: what is remembered in one period, laid out as `Results` are."""

    first: Ints
    second: Ints
    win_rate: Floats
    games: Floats  # each counted at its weight; NaN for a stated win rate
    from_earlier: float  # the part of the games that earlier periods gave
    half_life: float


class Pool:
    """One pass over the periods keeps each pair's running totals under every half-life, and scores the half-lives.

    Each period's results are predicted from the totals before they join them. The half-life of a period is the one
    that has predicted best up to and including it, so nothing depends on a later period.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, results = evidence, evidence.results
        periods, decks = len(evidence.periods), len(evidence.decks) + 1
        self._pairs = pd.factorize(results.first * decks + results.second, sort=True)[0]
        self._by_pair = np.argsort(self._pairs, kind="stable")
        self._keys = (self._pairs * periods + results.row)[self._by_pair]
        # [period, deck]: the log of the part of the deck's first period that events have left.
        self._log_kept = np.zeros((periods, decks))
        # [half-life, result]: the pair's totals once that result has joined them.
        self._wins, self._games = np.zeros((2, len(HALF_LIVES), len(results.row)))
        self._chosen = np.zeros(periods, int)
        # [period]: the last one with any result.
        self._rated_at = np.maximum.accumulate(np.arange(periods) * (np.bincount(results.row, minlength=periods) > 0))
        self._run()

    def at(self, row: int) -> Pooled:
        """The pairs with a result that is remembered in period `row`."""
        results, periods, chosen = self._evidence.results, len(self._evidence.periods), self._chosen[row]
        starts = np.arange(self._pairs.max(initial=-1) + 1) * periods
        first, end = np.searchsorted(self._keys, starts), np.searchsorted(self._keys, starts + row, side="right")
        latest = self._by_pair[end[end > first] - 1]
        stated, kept = np.isnan(results.games[latest]), self._kept(latest, row)
        games = self._games[chosen, latest] * kept * self._faded(latest, row)[chosen]
        # A stated overall win rate cannot fade, and it held against its own period's field only.
        outdated = (results.second[latest] == len(self._evidence.decks)) & (results.row[latest] < self._rated_at[row])
        known = np.where(stated, (kept > 0.5) & ~outdated, games > _FORGOTTEN)
        latest, stated = latest[known], stated[known]
        win_rate = results.win_rate[latest]
        np.divide(self._wins[chosen, latest], self._games[chosen, latest], out=win_rate, where=~stated)
        games = np.where(stated, np.nan, games[known])
        total, current = np.nansum(games), np.nansum(results.games[latest][results.row[latest] == row])
        from_earlier = float(max(1 - current / total, 0.0)) if total else 0.0
        sides = results.first[latest], results.second[latest]
        return Pooled(*sides, win_rate, games, from_earlier, float(HALF_LIVES[chosen]))

    def _kept(self, results: Ints, row: int) -> Floats:
        """`[result]`: the part that the changes to its two decks have left by period `row`."""
        known, log_kept = self._evidence.results, self._log_kept
        then, first, second = known.row[results], known.first[results], known.second[results]
        since = log_kept[row, first] - log_kept[then, first] + log_kept[row, second] - log_kept[then, second]
        return np.asarray(np.exp(since))

    def _faded(self, results: Ints, row: int) -> Floats:
        """`[half-life, result]`: the part that time has left by period `row`."""
        ages, then = self._evidence.ages, self._evidence.results.row[results]
        oldest = then.min(initial=row)
        return np.asarray(np.exp2((ages[oldest : row + 1] - ages[row]) / HALF_LIVES[:, None]).take(then - oldest, 1))

    def _run(self) -> None:
        evidence, results = self._evidence, self._evidence.results
        bounds = np.searchsorted(results.row, np.arange(len(evidence.periods) + 1))
        latest = np.full(self._pairs.max(initial=-1) + 1, -1)
        strengths, scores = _RunningStrengths(len(evidence.decks) + 1), _HALF_LIFE_PRIOR.copy()
        for row, steps in enumerate(np.diff(evidence.ages, prepend=0.0)):
            now = slice(bounds[row], bounds[row + 1])
            numbers, pairs = np.arange(now.start, now.stop), self._pairs[now]
            new = Results._make(column[now] for column in results)._replace(games=np.nan_to_num(results.games[now]))
            # A pair's first result looks back to itself, whose totals are still 0.
            last = np.where(latest[pairs] < 0, numbers, latest[pairs])
            self._log_kept[row] = self._log_kept[max(row - 1, 0)]
            self._forget(row, np.append(evidence.past_kept[row], 1.0), strengths)
            strengths.keep(np.exp2(-steps / HALF_LIVES[:, None]))
            weight = self._kept(last, row) * self._faded(last, row)
            wins, games = self._wins.take(last, 1) * weight, self._games.take(last, 1) * weight

            predicted = (wins + PAIR_GAMES * strengths.implied(new)) / (games + PAIR_GAMES)
            chance = _EVENT_CHANGE if evidence.field_changed[row] else _USUAL_CHANGE
            best = int(scores.argmax())
            unchanged = strengths.unchanged(new, predicted[best], best, chance)
            # The log likelihood in the normal approximation, where a prediction has the error of the games behind it.
            widening = 1 + new.games / (games + PAIR_GAMES)
            scores -= (4 * new.games * (new.win_rate - predicted) ** 2 / widening + np.log(widening)).sum(axis=1) / 2
            self._chosen[row] = scores.argmax()
            self._forget(row, unchanged, strengths)

            weight = unchanged[new.first] * unchanged[new.second]
            if evidence.overlapping:  # the new games may be the old ones, which then only make up a shortfall
                weight = np.clip(weight - new.games / np.maximum(games, _FORGOTTEN), 0, 1)
            self._wins[:, now] = wins * weight + new.games * new.win_rate
            self._games[:, now] = games * weight + new.games
            latest[pairs] = numbers
            strengths.learn(new)

    def _forget(self, row: int, kept: Floats, strengths: "_RunningStrengths") -> None:
        self._log_kept[row] += np.log(np.maximum(kept, _FORGOTTEN**3))
        strengths.keep(kept)


class _RunningStrengths:
    """A running figure for each deck's edge in win rate, `[half-life, deck]`.

    It stands in for the fitted strengths, at a cost in proportion to a period's results.
    """

    def __init__(self, decks: int) -> None:
        self._surplus, self._games = np.zeros((2, len(HALF_LIVES), decks))

    def keep(self, part: Floats) -> None:
        self._surplus *= part
        self._games *= part

    def implied(self, new: Results) -> Floats:
        """`[half-life, result]`: the win rates that the edges imply."""
        edges = self._surplus / (self._games + DECK_GAMES)
        return np.asarray(np.clip(0.5 + edges.take(new.first, 1) - edges.take(new.second, 1), 0.05, 0.95))

    def learn(self, new: Results) -> None:
        weights = new.games * PAIR_GAMES / (new.games + PAIR_GAMES)
        played, known = self._by_deck(new, weights, 1), self._games + DECK_GAMES
        edges = self._surplus / known
        residuals = weights * (new.win_rate - self.implied(new))
        self._surplus += np.array([self._by_deck(new, residual, -1) for residual in residuals]) + played * edges
        self._games += played
        self._surplus[:, -1] = 0.0  # the field has no edge

    def unchanged(self, new: Results, predicted: Floats, half_life: int, chance: float) -> Floats:
        """`[deck]`: the chance that it is the deck it was, given its new record and the prior `chance` of a change."""
        played = np.maximum(self._by_deck(new, new.games, 1), _FORGOTTEN)
        residual = self._by_deck(new, new.games * (new.win_rate - predicted), -1) / played
        variance = 0.25 / played + 0.25 / (self._games[half_life] + DECK_GAMES)
        if_changed = variance + _CHANGE_SIZE**2
        log_odds = (
            np.log(chance / (1 - chance))
            + (residual**2 * (1 / variance - 1 / if_changed) - np.log(if_changed / variance)) / 2
        )
        return np.append(expit(-log_odds)[:-1], 1.0)

    def _by_deck(self, new: Results, values: Floats, sign: int) -> Floats:
        """`[deck]`: the sum of `values`, times `sign` where the deck is the second."""
        decks = self._games.shape[1]
        return np.asarray(np.bincount(new.first, values, decks) + sign * np.bincount(new.second, values, decks), float)


def pool_shares(evidence: Evidence) -> tuple[Floats, Floats]:
    """Shares and counts `[period, deck]`, each from that period and earlier ones.

    Earlier decks fill a sample up to `FULL_SAMPLE`, as far as the new shares are within sampling error of theirs.
    Nothing is carried across an event, into a period without counts, or between periods that overlap.
    """
    shares, counts = evidence.shares.copy(), evidence.counts.copy()
    after_event = evidence.field_changed | (evidence.past_kept < 1).any(axis=1)
    for row in range(1, len(shares)):
        size = counts[row].sum()
        earlier = counts[row - 1].sum() * 2 ** ((evidence.ages[row - 1] - evidence.ages[row]) / _SHARES_HALF_LIFE)
        if evidence.overlapping or after_event[row] or not (size < FULL_SAMPLE and earlier > 0):
            continue
        effective = _effective_size(shares[row], size, shares[row - 1], counts[row - 1].sum())
        carried = shares[row - 1] * min(earlier, effective, FULL_SAMPLE - size)
        carried[(shares[row] == 0) & (carried < _GONE)] = 0.0
        counts[row] = shares[row] * size + carried
        shares[row] = counts[row] / counts[row].sum()
    return shares, counts


def _effective_size(new: Floats, size: float, old: Floats, old_size: float) -> float:
    """The sample size m at which the old shares would be as far from the new as they are: χ²/df = 1 + size/m."""
    both = (new * size + old * old_size) / (size + old_size)
    seen = both > 0
    excess = size * ((new - old)[seen] ** 2 / both[seen]).sum() / max(seen.sum() - 1, 1) - 1
    return float(size / excess) if excess > 0 else np.inf

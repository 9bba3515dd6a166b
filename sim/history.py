"""What a run records, and the meta series that it becomes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deckflux.analysis.information import ratio
from deckflux.core.arrays import Floats, Ints, bordered, padded, stacked
from deckflux.core.series import SIMULATED_FROM, MetaSeries, Period, SeriesEvent
from deckflux.sim.agents import Population
from deckflux.sim.events import Event
from deckflux.sim.events.replay import Observation
from deckflux.sim.match.game import MatchResults
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.world.decks import Roster

Record = Mapping[str, NDArray[Any]]

_FOLLOWED = 2000  # players
_ABSENT = -1  # in the spells of a player who has left, or not yet joined


class History:
    """Totals for every period, the moves over some `spans` of periods, and the first players' records."""

    def __init__(self, population: Population, segments: int, spans: Sequence[tuple[int, int]] = ()) -> None:
        self._population, self._segments, self._spans = population, segments, spans
        self._decks_in = {0: population.deck.copy()}
        self._moves_over: dict[tuple[int, int], Ints] = {}
        self._counts: list[Any] = []
        self._win_rates: list[Floats] = []
        self._pair_wins: list[Ints] = []
        self._spells: list[Any] = []
        self._by_segment: list[Floats] = []
        self.first_player_wins = 0

    def record(self, counts: Ints, field_win_rates: Floats, results: MatchResults) -> None:
        """Add the period that has just been played, with `counts[deck]` players on each deck."""
        period = len(self._counts)
        self._counts.append(counts)
        if period and any(period == first for first, _ in self._spans):
            self._decks_in[period] = self._population.deck[: self._population.size].copy()
        self._moves_over |= {span: self._moves_since(span[0]) for span in set(self._spans) if span[1] == period}
        self._win_rates.append(field_win_rates)
        self._pair_wins.append(results.pair_wins)
        self._by_segment.append(self._segment_totals(counts, results))
        population = self._population
        followed = slice(min(_FOLLOWED, population.size))
        spells = np.stack([column[followed] for column in (population.deck, population.wins, population.losses)])
        self._spells.append(np.where(population.playing[followed], spells, _ABSENT).astype(np.int16))
        self.first_player_wins += results.first_player_wins

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The record of the run. All of its arrays but `spells` can be summed over replicates."""
        size = len(self._counts[-1])
        over_spans = [self._moves_over.get(span, np.zeros((1, 1), int)) for span in self._spans]
        spells = [padded(each, self._spells[-1].shape[1], _ABSENT) for each in self._spells]
        return {
            "counts": stacked(self._counts),  # [period, deck]
            "win_rates": stacked(self._win_rates, np.nan),  # [period, deck]
            "pair_wins": np.stack([bordered(wins, size) for wins in self._pair_wins]),
            "by_segment": np.stack([padded(each, size) for each in self._by_segment]),  # see `segment_play`
            "moves": self._moves_since(0),  # [deck at the start, deck at the end]
            "span_moves": np.array([bordered(moves, size) for moves in over_spans]),  # [span, from, to]
            "spells": np.stack(spells),  # [period, deck / wins / losses, player]
        }

    def _segment_totals(self, counts: Ints, results: MatchResults) -> Floats:
        """`[players / wins / losses, segment, deck]`."""
        if self._segments == 1:  # which needs no pass over the players
            return np.array([counts, results.pair_wins.sum(axis=1), results.pair_wins.sum(axis=0)], float)[:, None]
        population, rows = self._population, self._population.rows()
        cells, size = population.segment[rows].astype(np.intp) * len(counts) + population.deck[rows], len(counts)
        totals = [np.bincount(cells, each, self._segments * size) for each in (None, results.wins, results.losses)]
        return np.array(totals, float).reshape(3, self._segments, size)

    def _moves_since(self, period: int) -> Ints:
        """`[deck then, deck now]`: the players who have played all along."""
        then, size = self._decks_in[period], len(self._counts[-1])
        moved = then * size + self._population.deck[: len(then)]
        return np.bincount(moved[self._population.playing[: len(then)]], minlength=size * size).reshape(size, size)


def segment_play(record: Record) -> tuple[Floats, Floats]:
    """`[period, segment, deck]`: the fraction of all players, and the part of their matches that they won."""
    players, wins, losses = record["by_segment"].transpose(1, 0, 2, 3)
    return players / players.sum(axis=(1, 2), keepdims=True), ratio(wins, wins + losses)


def segment_table(
    shares: Floats, win_rates: Floats, periods: Sequence[Period], segments: Sequence[str], decks: Sequence[str]
) -> pd.DataFrame:
    """`segment_play` as rows. `size` is a segment's part of all players, and `share` a deck's part of the segment."""
    sizes = np.broadcast_to(shares.sum(axis=2, keepdims=True), shares.shape)
    index = pd.MultiIndex.from_product([periods, segments, decks], names=["period", "segment", "archetype"])
    columns = {"size": sizes, "share": ratio(shares, sizes), "win_rate": win_rates}
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()


def period_labels(setup: Setup, count: int) -> list[Period]:
    """The labels of the first `count` periods; numbers, for a model that was stepped past its scenario's end."""
    return list(setup.period_labels[:count] if count <= len(setup.period_labels) else range(count))


def to_series(record: Record, setup: Setup, roster: Roster, events: Sequence[Event], name: str) -> MetaSeries:
    """A record, or a sum of records, in the form that observed data has."""
    counts, pair_wins = record["counts"], record["pair_wins"]
    labels = period_labels(setup, len(counts))
    periods, names = np.array(labels), np.array(roster.names, object)

    when, deck = np.nonzero(counts)
    share = counts[when, deck] / counts.sum(axis=1)[when]
    shares = {"period": periods[when], "archetype": names[deck], "share": share, "count": counts[when, deck] * 1.0}

    games = np.triu(pair_wins + pair_wins.transpose(0, 2, 1), 1)
    when, deck, opponent = played = np.nonzero(games)
    matchups = {"period": periods[when], "archetype": names[deck], "opponent": names[opponent]}
    matchups |= {"win_rate": pair_wins[played] / games[played], "games": games[played] * 1.0}

    decks, wins, losses = record["spells"].transpose(1, 0, 2).astype(int)
    when, player = present = np.nonzero(decks != _ABSENT)
    players = {"player": player.astype(str), "period": periods[when], "archetype": names[decks[present]]}
    players |= {"wins": wins[present], "losses": losses[present]}
    return MetaSeries(
        shares=pd.DataFrame(shares),
        matchups=pd.DataFrame(matchups),
        classes={deck: deck_class for deck, deck_class in zip(roster.names, roster.classes, strict=True) if deck_class},
        events=tuple(series_events(events, labels)),
        players=pd.DataFrame(players),
        name=name,
        origin=f"simulated by deckflux from {setup.source}, seed {setup.scenario.seed}",
        synthetic=True,
        period_days=setup.period_days,
        preparation={} if setup.replay else {SIMULATED_FROM: setup.start.period},
    )


def series_events(events: Sequence[Event], labels: Sequence[Period]) -> Iterator[SeriesEvent]:
    """The events as rows of a calendar, in which `labels[n]` is the period n."""
    for event in sorted(events, key=lambda event: event.period):
        if event.period >= len(labels):
            return
        if isinstance(event, Observation):
            yield from event.calendar
            continue
        cards = tuple(filter(None, [getattr(event, "card", None), *getattr(event, "cards", ())]))
        kind = event.kind if event.kind in ("nerf", "buff", "ban", "unban", "expansion", "rotation") else "rules"
        decks, copies = getattr(event, "archetypes", ()), getattr(event, "limit", 0) if kind == "ban" else 0
        kind = "limit" if copies else kind
        yield SeriesEvent(labels[event.period], kind, event.title, None, cards, decks, copies or None)

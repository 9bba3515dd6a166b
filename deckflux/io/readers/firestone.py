"""Firestone's deck statistics as shares and overall win rates. They hold no matchups."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.notes import Note, info, warning
from deckflux.core.words import counted
from deckflux.io.decklists.hearthstone import DeckStatistics, is_firestone, read_statistics
from deckflux.io.files import source_name
from deckflux.io.observations import Observations, unknown_of
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.reader import Found, Kind, Part, Reading
from deckflux.io.sources import Json

STATISTICS = Kind[DeckStatistics]("file of Firestone's statistics")

# Files of these ranks count different games. Any other range, such as "all", may hold some of them.
_SEPARATE_RANKS = frozenset({"legend", "diamond", "platinum", "bronze-gold"})
_ONE_UPDATE = pd.Timedelta(hours=1)
_WINDOW_DAYS = {"past-3": 3, "past-7": 7, "past-20": 20}


def read(json: Json, options: Preparation) -> Found:
    if not is_firestone(json.document):
        return None
    return [Part(STATISTICS, read_statistics(json.document, json.name), json.name, origin="Firestone")]


def observe(reading: Reading, needs_shares: bool) -> Observations | None:
    """Each update is a period, in which the files of separate ranks are added up."""
    files = sorted(reading.of(STATISTICS), key=lambda file: file.updated)
    if not files:
        return None
    updates = _updates(files)
    rows = pd.concat([file.lists.assign(when=update[-1].updated) for update in updates for file in update])
    rows["archetype"] = rows["archetype"].where(rows["archetype"] != "", rows["class"].map(unknown_of))
    totals = rows[rows["games"] > 0].groupby(["when", "archetype"], as_index=False)[["games", "wins"]].sum()
    totals = totals.sort_values("games", ascending=False, kind="stable", ignore_index=True)
    games = totals["games"]
    overlapping = any(  # a window of unknown length is taken to reach back past the update before
        (later[0].updated - earlier[0].updated + _ONE_UPDATE).days < _WINDOW_DAYS.get(later[0].window, float("inf"))
        for earlier, later in pairwise(updates)
    )
    return Observations(
        source=source_name([file.file for file in files]),
        shares=totals.drop(columns="wins").assign(count=games, weight=games, win_rate=totals["wins"] / games),
        overlapping=overlapping,
        classes={deck: family for deck, family in zip(rows["archetype"], rows["class"], strict=True) if family},
        notes=list(_notes(updates, games.sum(), overlapping)),
    )


def _updates(files: Sequence[DeckStatistics]) -> list[list[DeckStatistics]]:
    """The files, grouped by the update that they are from. Those of one update must count different games."""
    updates: list[list[DeckStatistics]] = []
    for file in files:
        if file.game_format != files[0].game_format:
            cause = f"this is {file.game_format}, and {files[0].file} is {files[0].game_format}; give one format"
            raise InputError(cause, file.file)
        if updates and file.updated - updates[-1][0].updated <= _ONE_UPDATE:
            updates[-1].append(file)
        else:
            updates.append([file])
    for first, second in (pair for update in updates for pair in combinations(update, 2)):
        if first.window != second.window or len({first.ranks, second.ranks} & _SEPARATE_RANKS) < 2:
            cause = f"this ({second.ranks}, {second.window}) and {first.file} ({first.ranks}, {first.window})"
            raise InputError(f"{cause} do not add up to one period; give one of them", second.file)
    return updates


def _notes(updates: Sequence[Sequence[DeckStatistics]], games: float, overlapping: bool) -> Iterator[Note]:
    scopes = dict.fromkeys(f"{' and '.join(sorted(file.ranks for file in each))}, {each[0].window}" for each in updates)
    read = f"{counted(len(updates), 'Firestone update')} with {counted(games, 'game')}"
    yield info("read", f"Read {read} ({'; '.join(scopes)}).")
    yield info("shares_from", "Shares and overall win rates are those of the decks that Firestone's own users played.")
    if len(scopes) > 1:
        yield warning("mixed_samples", "The periods differ in ranks or windows, which may explain a change of share.")
    if overlapping:
        yield info("overlapping", "The updates cover overlapping days, so they are not independent samples.")

"""Find the games in files and folders, told apart by content."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from deckflux.core.collector import collector_paused
from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.execution import Progress
from deckflux.io.decklists.folders import files_under
from deckflux.io.decklists.hearthstone_cards import HearthstoneCards, read_hearthstone_cards
from deckflux.io.files import StrPath
from deckflux.io.frames import paths_and_grids
from deckflux.io.grids import Grid
from deckflux.io.headers import match_roles
from deckflux.io.readers.collectobot import ORIGIN, LoggedGame, is_collectobot, logged_games
from deckflux.io.sources import File, files_in, warn_of_doubts
from deckflux.io.table_search import find_table, likeliest_header, missing_columns
from deckflux.io.tables import listed
from deckflux.io.text import NotTextError
from deckflux.studies.arena.game_table import COLUMNS, SHAPES, table_games
from deckflux.studies.arena.logs import Evidence, Game, GameLogs, collect
from deckflux.studies.arena.played import PlayedGames

_LEAST_GAMES, _LEAST_PLAYERS, _MOST_CLASSES = 50, 4, 500
# Without a card file, a card that one class played this share of belongs to it; others came by it in a game.
_OWNED_SHARE, _OWNED_COPIES = 0.8, 10

Games = StrPath | pd.DataFrame | Sequence[StrPath | pd.DataFrame]


class _NotGamesError(InputError):
    """In a folder, such a file is passed over with a note."""


@dataclass
class _Reading:
    mode: str
    played: PlayedGames
    evidence: set[Evidence] = field(default_factory=set)
    modes: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    passed_over: list[str] = field(default_factory=list)
    ids: set[object] = field(default_factory=set)

    def games(self, paths: Sequence[Path], grids: Sequence[Grid], progress: Progress | None) -> Iterator[Game]:
        files: list[Path | Grid] = [*files_under(paths), *grids]
        for done, file in enumerate(files):
            if progress:
                progress("Reading games", done, len(files))
            try:
                for game in self._games_in(file):
                    if isinstance(game, str):
                        self.left_out[game] += 1
                    else:
                        yield game
            except (_NotGamesError, NotTextError) as error:
                if file in (*paths, *grids) or (isinstance(error, NotTextError) and error.place):
                    raise
                self.passed_over.append(file.name)

    def _games_in(self, source: Path | Grid) -> Iterator[Game | str]:
        if isinstance(source, Grid):
            yield from self._grid_games([source] if len(source.cells) else [], source.name)
            return
        for file in files_in(source):
            yield from self._logged_games(file) if is_collectobot(file) else self._tabled_games(file)

    def _tabled_games(self, file: File) -> Iterator[Game | str]:
        if file.content.data.lstrip().startswith(b"{") or file.name.endswith(".json"):
            raise _NotGamesError("this JSON is not a Collect-o-Bot log of games", file.name)
        return self._grid_games(file.grids(), file.name)

    def _grid_games(self, grids: list[Grid], name: str) -> Iterator[Game | str]:
        if not grids:
            raise _NotGamesError("the file is empty", name)
        warn_of_doubts(grids)
        tables = [table for grid in grids if (table := find_table(grid, COLUMNS, SHAPES)) is not None]
        if not tables:
            lacking = missing_columns(grids[0], COLUMNS, SHAPES[0])
            meant_as_games = len(match_roles(likeliest_header(grids[0], COLUMNS)[1], COLUMNS, {})) >= 3
            raise (InputError if meant_as_games else _NotGamesError)(lacking.cause, lacking.file, lacking.place)
        self.evidence.add("drawn")
        for table in tables:
            yield from table_games(table)

    def _logged_games(self, file: File) -> Iterator[Game | str]:
        self.evidence.add("played")
        for game in logged_games(file):
            if not game.mode:
                raise game.error("it has no 'mode'")
            self.modes[fold(game.mode)] += 1
            if fold(game.mode) == fold(self.mode):
                yield "repeated" if self._is_repeat(game) else self.played.game(game)

    def _is_repeat(self, game: LoggedGame) -> bool:
        repeated = bool(game.id) and (game.player, game.id) in self.ids
        self.ids.add((game.player, game.id))
        return repeated

    def notes(self) -> list[str]:
        notes = [f"Source: {ORIGIN}.", *self.played.notes()] if "played" in self.evidence else []
        notes += [f"Left out {count:,} {reason} games." for reason, count in self.left_out.items()]
        return notes + ([f"Passed over {listed(self.passed_over)}: no games there."] if self.passed_over else [])


def read_game_logs(
    data: Games,
    mode: str,
    cut_turn: int,
    card_file: StrPath | None,
    by_archetype: bool,
    progress: Progress | None,
) -> GameLogs:
    paths, grids = paths_and_grids(data)
    if cut_turn < 1:
        raise InputError(f"--cut-turn must be 1 or more, not {cut_turn}")
    cards = read_hearthstone_cards(Path(card_file)) if card_file else None
    reading = _Reading(mode, PlayedGames(cut_turn, cards, by_archetype))
    first, *others = [*(path.resolve().name for path in paths), *(grid.name for grid in grids)]
    name = first + (f" and {len(others)} more" if others else "")
    with collector_paused():  # a log is millions of small objects
        logs = replace(collect(reading.games(paths, grids, progress)), name=name)
    _check(logs, reading)
    games, players = len(logs.won), int(logs.player.max()) + 1
    kept = f"Read {games:,} games" + (f" of {players:,} players." if logs.named_players else ".")
    if not logs.named_players or players < _LEAST_PLAYERS:
        logs = replace(logs, player=np.arange(games), named_players=False)
        kept += f" With fewer than {_LEAST_PLAYERS} named players, games are held out in place of players."
    (evidence,), notes = reading.evidence, (kept, *reading.notes())
    logs = replace(logs, evidence=evidence, other_cards=tuple(reading.played.names), notes=notes)
    return _with_card_facts(logs, cards)


def _check(logs: GameLogs, reading: _Reading) -> None:
    if len(reading.evidence) > 1:
        raise InputError("some files list cards played and others cards drawn; fit them apart", logs.name)
    if reading.modes and fold(reading.mode) not in reading.modes:
        raise InputError(f"no game is of this mode: {unknown('mode', reading.mode, reading.modes)}", logs.name)
    if len(logs.won) < _LEAST_GAMES:
        raise InputError(f"found {len(logs.won)} games; a card model needs {_LEAST_GAMES} at the very least", logs.name)
    if not logs.cards:
        raise InputError(
            "no game lists any cards" + (" up to --cut-turn, and goes on" if reading.modes else ""), logs.name
        )
    if logs.won.all() or not logs.won.any():
        raise InputError("every game has the same result, so no card can be told from another", logs.name)
    if not 2 <= len(logs.classes) <= _MOST_CLASSES:
        raise InputError(f"2 to {_MOST_CLASSES} classes are needed, but found {listed(logs.classes)}", logs.name)


def _with_card_facts(logs: GameLogs, cards: HearthstoneCards | None) -> GameLogs:
    """Which cards are legendary and, where games also list cards that were made in play, whose each card is."""
    entries = {name: cards.by_name[fold(name)] for name in logs.cards if cards and fold(name) in cards.by_name}
    owners = {}
    if logs.evidence == "played":
        for name, copies in zip(logs.cards, logs.copies_by_class().T, strict=True):
            if name in entries:
                owners[name] = entries[name].card_class
            elif copies.max() >= max(_OWNED_SHARE * copies.sum(), _OWNED_COPIES):
                owners[name] = logs.classes[int(copies.argmax())]
    return replace(
        logs,
        legendary=frozenset(name for name, entry in entries.items() if entry.legendary),
        owners={name: owner for name, owner in owners.items() if owner},
        other_cards=logs.other_cards + tuple(entry.card.name for entry in (cards.by_name.values() if cards else ())),
    )

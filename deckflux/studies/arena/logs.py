"""Games with their cards: read from tables or Collect-o-Bot logs, told apart by content, and held as arrays.

A table lists the cards drawn, with a row for each game or for each card. Pick data is a table of its own.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.collector import collector_paused
from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.core.notes import Note, info, warning
from deckflux.core.words import listed, quoted
from deckflux.execution import Progress
from deckflux.io.decklists.cards import CARD_HEADERS, read_flags
from deckflux.io.decklists.hearthstone import HearthstoneCards, read_hearthstone_cards
from deckflux.io.files import StrPath, files_under
from deckflux.io.grids import Grid, paths_and_grids
from deckflux.io.observations import unknown_of
from deckflux.io.readers.collectobot import ORIGIN, LoggedGame, Play, is_collectobot, logged_games
from deckflux.io.readers.common.account import left_out
from deckflux.io.sources import files_in, warn_of_grids
from deckflux.io.tables import Table, find_table, likeliest_header, match_roles, missing_columns, read_table
from deckflux.io.text import NotTextError

Evidence = Literal["drawn", "played"]
Games = StrPath | pd.DataFrame | Sequence[StrPath | pd.DataFrame]

OFFER = 3  # cards that a draft offers at a time
_LEAST_GAMES, _LEAST_PLAYERS, _MOST_CLASSES = 50, 4, 500
# Without a card file, a card belongs to the class that played this share of its copies; others gained it in play.
_OWNED_SHARE, _OWNED_COPIES = 0.8, 10

_GAME_COLUMNS = {
    "class": ("hero", "player class", "my class", "archetype", "deck"),
    "opponent": ("opponent class", "opponent hero", "opp class", "opp", "opponent archetype", "opponent deck", "vs"),
    "result": ("won", "win", "outcome"),
    "cards": ("cards drawn", "drawn", "drawn cards"),
    "card": ("card drawn", "card name"),
    "game": ("game id", "match", "match id", "id"),
    "opponent_cards": ("opponent cards drawn", "opponent drawn", "opp cards"),
    "player": ("player id", "user", "user id", "user hash"),
    "second": ("coin", "went second", "on the draw"),
    "first": ("went first", "on the play", "on play"),
}
_GAME_SHAPES = (("class", "opponent", "result", "cards"), ("class", "opponent", "result", "card", "game"))
# The columns of games as they are read. `lead` is 0.5 for going first, -0.5 for going second, and 0 if not known.
_GAME = ("player", "result", "lead", "class", "cards", "mana", "opponent", "opponent_cards", "opponent_mana")
_LEADS = {"False": 0.5, "0": 0.5, "True": -0.5, "1": -0.5}  # by whether the player had the coin
_RESULTS = {
    **dict.fromkeys(("win", "won", "w", "victory", "1", "1.0", "true", "yes", "y"), 1.0),
    **dict.fromkeys(("loss", "lost", "lose", "l", "defeat", "0", "0.0", "false", "no", "n"), 0.0),
    **dict.fromkeys(("draw", "tie", "d", "t", "0.5", "0,5"), 0.5),
}
_PICK_COLUMNS = {
    "card": CARD_HEADERS,
    "class": ("hero",),
    "pick_rate": ("pick %", "picked %", "pickrate"),
    "offered": ("times offered", "offers", "seen"),
    "picked": ("times picked", "picks", "taken"),
    "legendary": (),
    "rarity": (),
}
# Without a card file: the id of a token or of a second hero's power ends in a letter, and these are the rest.
_PLAIN_ID = re.compile(r"(?!GAME_|PART_|DREAM_|LOEA)[A-Za-z0-9]+_\d+")
_HERO_POWER_IDS = frozenset({"CS2_017", "CS2_034", "CS2_049", "CS2_056", "CS2_101", "CS2_102", "CS1h_001", "DS1h_292"})


@dataclass(frozen=True, eq=False)
class GameLogs:
    """One row a game, as the player who recorded it saw it."""

    classes: tuple[str, ...]
    cards: tuple[str, ...]
    player: Ints
    won: Bools
    own_class: Ints
    opponent_class: Ints
    own_cards: csr_array  # games by cards: copies drawn or played
    opponent_cards: csr_array
    controls: Floats  # games by columns: who went first, and how much each side drew, played and spent
    evidence: Evidence = "drawn"
    named_players: bool = True  # if not, each game counts as a player of its own
    legendary: frozenset[str] = frozenset()
    owners: Mapping[str, str] = field(default_factory=dict)  # card -> the one class that can draft it
    other_cards: tuple[str, ...] = ()  # known to exist, but not in these games
    name: str = "games"
    synthetic: bool = False
    notes: tuple[Note, ...] = ()

    def copies_by_class(self) -> Floats:
        """Classes by cards: the copies seen on either side."""
        rows = np.eye(len(self.classes))
        own, opponent = self.own_cards.T @ rows[self.own_class], self.opponent_cards.T @ rows[self.opponent_class]
        return np.asarray((own + opponent).T)

    def cards_per_side(self) -> Floats:
        """For each class, the mean number of cards in a side that has any recorded."""
        sides = np.zeros(len(self.classes))
        for classes, cards in ((self.own_class, self.own_cards), (self.opponent_class, self.opponent_cards)):
            sides += np.bincount(classes[cards.sum(axis=1) > 0], minlength=len(self.classes))
        return np.asarray(self.copies_by_class().sum(axis=1) / np.maximum(sides, 1))


def _numbered(names: Iterable[str]) -> tuple[Ints, tuple[str, ...]]:
    """Each name's number, and the first spelling of each. Letter case and spacing do not count."""
    codes, spellings = pd.factorize(np.fromiter(names, object))
    numbers = pd.factorize(np.fromiter(map(fold, spellings), object))[0]
    first = np.unique(numbers, return_index=True)[1]
    return numbers[codes], tuple(" ".join(name.split()) for name in spellings[first])


def _collect(games: pd.DataFrame) -> GameLogs:
    """Games as arrays. With too few named players, each game counts as a player of its own."""
    hands = games[["cards", "opponent_cards"]].to_numpy().ravel()
    lengths = np.fromiter(map(len, hands), int)
    numbers, cards = _numbered(chain.from_iterable(hands))
    held = count_cards(numbers, lengths, len(cards))
    sides, classes = _numbered(games[["class", "opponent"]].to_numpy().ravel())
    player, each_game = _numbered(games["player"])[0], np.arange(len(games))
    is_named = (games["player"] != "").to_numpy(bool)
    ids, player = np.unique(np.where(is_named, player, -1 - each_game), return_inverse=True)
    named_players = bool(is_named.any()) and len(ids) >= _LEAST_PLAYERS
    return GameLogs(
        classes=classes,
        cards=cards,
        player=player if named_players else each_game,
        won=games["result"].to_numpy(bool),
        own_class=sides[::2],
        opponent_class=sides[1::2],
        own_cards=held[::2],
        opponent_cards=held[1::2],
        controls=np.hstack([lengths.reshape(-1, 2), games[["mana", "opponent_mana", "lead"]].to_numpy(float)]),
        named_players=named_players,
    )


def count_cards(numbers: Ints, lengths: Ints, cards: int) -> csr_array:
    """Games by cards, from every game's card numbers laid end to end."""
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    return csr_array((np.ones(len(numbers)), numbers.astype(np.int32), starts), shape=(len(lengths), cards))


def _table_games(table: Table) -> pd.DataFrame:
    results = table.names("result").map(fold).astype(object).map(_RESULTS)
    table.refuse(results.isna(), "{} is not a result; write win, loss or draw", "result")
    seat = "second" if "second" in table else "first"
    games = pd.DataFrame({role: table.names(role) for role in ("class", "opponent")}).assign(
        player=table.names("player") if "player" in table else "",
        result=results,
        lead=(0.5 - (read_flags(table, seat) == (seat == "second"))).where(table.text(seat) != "", 0.0),
        cards=_card_names(table, "cards") if "cards" in table else table.names("card").astype(object),
        opponent_cards=_card_names(table, "opponent_cards"),
    )
    if "cards" not in table:
        sides = games.groupby([table.names("game"), "player", "class", "result"], observed=True, sort=False)
        side = sides.ngroup()
        differs = games["opponent"] != sides["opponent"].transform("first")
        table.refuse(differs, "{} is not this game's opponent above; give each game its own id", "opponent")
        games = games[~side.duplicated()].assign(cards=games["cards"].groupby(side).agg(tuple).to_numpy())
    return games.assign(mana=0.0, opponent_mana=0.0)


def _card_names(table: Table, role: str) -> pd.Series:
    cells = table.text(role).astype(object)
    if not cells.str.contains("[;|]").any():
        cause = "set the cards apart with ; or |, since a card's name may hold a comma"
        table.refuse(cells.str.count(",") > 1, cause, role)
    return cells.map(lambda cell: tuple(name.strip() for name in re.split("[;|]", cell) if name.strip()))


class _NotGamesError(InputError):
    """In a folder, such a file is passed over with a note."""


def _tables_in(grids: list[Grid], name: str, notes: list[Note]) -> list[Table]:
    if not grids:
        raise _NotGamesError("the file is empty", name)
    warn_of_grids(grids, notes)
    tables = [table for grid in grids if (table := find_table(grid, _GAME_COLUMNS, _GAME_SHAPES)) is not None]
    if not tables:
        lacking = missing_columns(grids[0], _GAME_COLUMNS, _GAME_SHAPES[0])
        meant_as_games = len(match_roles(likeliest_header(grids[0], _GAME_COLUMNS)[1], _GAME_COLUMNS, {})) >= 3
        raise (InputError if meant_as_games else _NotGamesError)(lacking.cause, lacking.file, lacking.place)
    return tables


@dataclass
class _PlayedGames:
    """The games of one mode in Collect-o-Bot's logs, which list the cards played and not those drawn.

    Winners live to play more, and play their finishers because they are winning. So only the first turns count, the
    mana that each side spent in them is kept as a control, and a game that was over by then gives no cards at all.
    """

    mode: str
    cut_turn: int
    card_file: HearthstoneCards | None
    by_archetype: bool
    rows: dict[object, list[object]] = field(default_factory=dict)  # by player and id, in the order of `_GAME`
    modes: Counter[str] = field(default_factory=Counter)
    short_games: int = 0
    names: dict[str, None] = field(default_factory=dict)  # of every collectible card played, at any turn
    dropped: Counter[str] = field(default_factory=Counter)

    def add(self, game: LoggedGame) -> None:
        if not game.mode:
            raise game.error("it has no 'mode'")
        self.modes[fold(game.mode)] += 1
        key = (game.user_hash, game.id) if game.id else len(self.rows)
        if fold(game.mode) != fold(self.mode) or key in self.rows:
            return
        if not (game.hero and game.opponent_class):
            raise game.error("a class is missing")
        plays = game.plays()
        self.names |= dict.fromkeys(play.name for play in plays if self._collectible(play))
        is_short = all(play.turn <= self.cut_turn for play in plays)
        self.short_games += is_short
        early = [play for play in plays if play.turn <= self.cut_turn and not is_short]
        self.dropped.update(play.name for play in early if not self._collectible(play))
        row = self.rows[key] = [game.user_hash, _RESULTS.get(game.result, 0.5), _LEADS.get(game.coin, 0.0)]
        for is_own, deck, hero in ((True, game.archetype, game.hero), (False, game.opponent, game.opponent_class)):
            own = [play for play in early if play.is_own == is_own]
            row.append(deck if self.by_archetype and deck != unknown_of(hero) else hero)
            row += [tuple(play.name for play in own if self._collectible(play)), sum(play.mana or 0 for play in own)]

    def notes(self) -> Iterator[Note]:
        yield info("source", f"Source: {ORIGIN}.")
        found = f"Cards count up to turn {self.cut_turn}. The {self.short_games:,} games that had ended by then, or"
        yield info("early_turns_only", f"{found} have no history, count only towards win rates.", option="cut_turn")
        common = listed((name for name, _ in self.dropped.most_common()), 4)
        known_by = "the card file" if self.card_file else "their ids, for want of a card file"
        found = f"Dropped {self.dropped.total():,} plays of cards that cannot be collected, known by {known_by}"
        yield info("uncollectible_cards", found + (f" ({common})." if common else "."), option="card_file")
        yield from left_out("games_left_out", self.modes[fold(self.mode)] - len(self.rows), "game", "given twice")

    def _collectible(self, play: Play) -> bool:
        if self.card_file and (entry := self.card_file.by_id.get(play.card_id)):
            return entry.collectible
        return play.card_id not in _HERO_POWER_IDS and _PLAIN_ID.fullmatch(play.card_id) is not None


def read_game_logs(
    data: Games, mode: str, cut_turn: int, card_file: StrPath | None, by_archetype: bool, progress: Progress | None
) -> GameLogs:
    """The games in `data`. With `by_archetype`, a side is named by its deck, where known, and not by its class."""
    paths, grids = paths_and_grids(data)
    if cut_turn < 1:
        raise InputError(f"--cut-turn must be 1 or more, not {cut_turn}")
    cards = read_hearthstone_cards(Path(card_file)) if card_file else None
    played, notes = _PlayedGames(mode, cut_turn, cards, by_archetype), list[Note]()
    first, *others = [*(path.resolve().name for path in paths), *(grid.name for grid in grids)]
    name = first + (f" and {len(others)} more" if others else "")
    with collector_paused():  # a log is millions of small objects
        tables = _read_files(paths, played, notes, progress)
    tables += [table for grid in grids for table in _tables_in([grid] if len(grid.cells) else [], grid.name, notes)]
    if tables and played.modes:
        raise InputError("some files list cards played and others cards drawn; fit them apart", name)
    if played.modes and fold(mode) not in played.modes:
        raise InputError(f"no game is of this mode: {unknown('mode', mode, played.modes)}", name)
    games = pd.concat(map(_table_games, tables)) if tables else pd.DataFrame([*played.rows.values()], columns=_GAME)
    is_tie = (games["result"] == 0.5).to_numpy()
    logs = replace(_collect(games[~is_tie]), name=name, evidence="drawn" if tables else "played")
    _check_usable(logs)
    few = f". With fewer than {_LEAST_PLAYERS} named players, games are held out in place of players."
    read = f"Read {len(logs.won):,} games" + (f" of {logs.player.max() + 1:,} players." if logs.named_players else few)
    notes[:0] = [info("games_read", read), *(() if tables else played.notes())]
    notes += left_out("games_left_out", is_tie.sum(), "game", "that ended in a tie")
    if tables and fold(mode) != ("ranked" if by_archetype else "arena"):
        found = f"The mode {mode!r} selects nothing here, since only Collect-o-Bot logs have modes. Every game is used."
        notes.append(warning("mode_unused", found, option="mode"))
    return _with_card_facts(replace(logs, other_cards=tuple(played.names), notes=tuple(notes)), cards)


def _read_files(paths: list[Path], played: _PlayedGames, notes: list[Note], progress: Progress | None) -> list[Table]:
    """The tables of games in these files and folders. The games of Collect-o-Bot's logs go to `played`."""
    files, tables, passed_over = files_under(paths), [], []
    for done, path in enumerate(files):
        if progress:
            progress("Reading games", done, len(files))
        try:
            for file in files_in(path):
                if is_collectobot(file):
                    for game in logged_games(file):
                        played.add(game)
                elif file.is_json:
                    raise _NotGamesError("this JSON is not a Collect-o-Bot log of games", file.name)
                else:
                    tables += _tables_in(file.grids(), file.name, notes)
        except (_NotGamesError, NotTextError):
            if path in paths:
                raise
            passed_over.append(path.name)
    if passed_over:
        notes.append(info("files_passed_over", f"Passed over {quoted(passed_over)}: no games there."))
    return tables


def _check_usable(logs: GameLogs) -> None:
    if len(logs.won) < _LEAST_GAMES:
        raise InputError(f"found {len(logs.won)} games; a card model needs {_LEAST_GAMES} at the very least", logs.name)
    if not logs.cards:
        early = " up to --cut-turn, and goes on" if logs.evidence == "played" else ""
        raise InputError(f"no game lists any cards{early}", logs.name)
    if logs.won.all() or not logs.won.any():
        raise InputError("every game has the same result, so no card can be told from another", logs.name)
    if not 2 <= len(logs.classes) <= _MOST_CLASSES:
        raise InputError(f"2 to {_MOST_CLASSES} classes are needed, but found {quoted(logs.classes)}", logs.name)


def _with_card_facts(logs: GameLogs, cards: HearthstoneCards | None) -> GameLogs:
    """Mark the legendaries and, since logs of cards played include cards gained in play, each card's class."""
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


def pick_rate_of(picked: Floats | Ints, offered: Floats | Ints) -> Floats:
    """Picks over offers, with a prior of one pick in three offers so that a rare card's rate is neither 0 nor 1."""
    return np.asarray((picked + 1) / (offered + OFFER))


def read_picks(path: Path, logs: GameLogs) -> tuple[Floats, GameLogs]:
    """Pick rates `[class, card]`, and the logs with the legendaries that the table marks."""
    table = read_table(path, _PICK_COLUMNS, ["card"])
    if not len(table):
        raise table.error("there are no cards under the header")
    stated = _stated_pick_rates(table).clip(0.01, 0.99)
    cards = _positions(table, "card", (*logs.cards, *logs.other_cards), table.names("card"))
    classes = _positions(table, "class", logs.classes, table.text("class"))
    table.refuse(pd.concat([cards, classes], axis=1).duplicated(), "{} has a row above already", "card")
    rates = np.full((len(logs.classes), len(logs.cards)), np.nan)
    logged = cards < len(logs.cards)
    for_all, for_one = logged & (classes < 0), logged & (classes >= 0)
    rates[:, cards[for_all]] = stated[for_all].to_numpy()
    rates[classes[for_one], cards[for_one]] = stated[for_one].to_numpy()

    notes = logs.notes
    if len(lacking := np.flatnonzero((np.isnan(rates) & (logs.copies_by_class() > 0)).any(axis=0))):
        names = quoted((logs.cards[card] for card in lacking), 4)
        finding = f"No pick rate, in some class, for {names}: one pick in three is assumed."
        notes += (info("missing_pick_rates", finding, option="picks"),)
    marked = read_flags(table, "legendary") | (table.text("rarity").astype(object).map(fold) == "legendary")
    legendary = logs.legendary | {logs.cards[card] for card in cards[marked & logged]}
    return np.nan_to_num(rates, nan=1 / OFFER), replace(logs, legendary=legendary, notes=notes)


def _stated_pick_rates(table: Table) -> pd.Series:
    if "offered" in table and "picked" in table:
        offered, picked = table.counts("offered"), table.counts("picked")
        table.refuse(offered.isna(), "the cell is empty", "offered")
        table.refuse(picked.isna(), "the cell is empty", "picked")
        table.refuse(picked > offered, "{} is more than the times it was offered", "picked")
        return pd.Series(pick_rate_of(picked.to_numpy(), offered.to_numpy()), index=picked.index)
    if "pick_rate" not in table:
        raise table.error("pick data needs a column 'pick_rate', or the two columns 'offered' and 'picked'")
    rates = table.rates("pick_rate")
    table.refuse(rates.isna(), "the cell is empty", "pick_rate")
    return rates


def _positions(table: Table, role: str, known: tuple[str, ...], names: pd.Series) -> pd.Series:
    """Each name's place among the known ones; −1 where blank or neutral."""
    places = {"": -1} | ({"neutral": -1} if role == "class" else {})
    places |= {fold(name): place for place, name in reversed(list(enumerate(known)))}
    numbers = names.astype(object).map(fold).map(places)
    if numbers.isna().any():
        line = int(numbers.index[numbers.isna()][0])
        cause = f"correct or remove this row, since no game has it: {unknown(role, names[line], known)}"
        raise table.error(cause, line, role)
    return numbers.astype(int)

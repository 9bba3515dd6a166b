"""Sort files and folders into the kinds of data that they hold, by their content."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.io import values
from deckflux.io.files import Content, is_hidden, missing_path, unpack
from deckflux.io.grids import Grid, grids_in, text_grid
from deckflux.io.observations import WARNING, short_names
from deckflux.io.preparation import Preparation
from deckflux.io.readers import collectobot, hsreplay, roles
from deckflux.io.readers.matchup_lists import counts_wins_only
from deckflux.io.readers.matrix import Matrix, find_matrix, lost_row_names
from deckflux.io.readers.shares import find_bare_list, find_wide_list
from deckflux.io.tables import Table, find_table, likeliest_header, listed
from deckflux.io.text import NotTextError, parse_json, to_utf8

SETTINGS_FILE = "series.toml"
SERIES_TABLES = ("shares", "matchups", "events", "players")

_PURPOSES = {
    "deck list": "name it in a scenario, as [meta] decks",
    "card file": "it gives the cards of deck codes, in a scenario or in `deckflux odds`",
    "settings file": "a scenario is for `deckflux run`",
    "document": "it holds no table of data",
}
_DECK_LIST = re.compile(r"^(# *\d+x \(\d+\)|AAE[A-Za-z0-9+/=]{20,}\s*$|\d+x \S)", re.MULTILINE)
_DOCUMENTS = frozenset({".md", ".rst", ".html", ".htm", ".py", ".r", ".ipynb", ".svg", ".log", ".sh", ".yml", ".yaml"})
_DECK_FACTS = ("share", "count", "player", "tournament")
_PAIR = ["archetype", "opponent"]
_MATCHUP_SHAPES = [[*_PAIR, "wins", "losses"], [*_PAIR, "win_rate"], [*_PAIR, "record"], [*_PAIR, "wins", "games"]]
_MATCH_SHAPES = [[*_PAIR, "winner"], [*_PAIR, "score", "opposing_score"], [*_PAIR, "winning_deck"], [*_PAIR, "wins"]]
_MATCH_SHAPES += [["winning_deck", "losing_deck"], ["winner", "losing_deck"], [*_PAIR, "score"]]
# A record with no more wins than this on either side is one match's score.
_MOST_GAMES_WON = 4


@dataclass
class Survey:
    """What the inputs hold. `tables` is by kind: matches, matchups, entries, shares, events, tournaments, games."""

    options: Preparation
    tables: defaultdict[str, list[Table]] = field(default_factory=lambda: defaultdict(list))
    matrices: list[Matrix] = field(default_factory=list)
    snapshots: list[hsreplay.MatchupSnapshot] = field(default_factory=list)
    name_lists: list[hsreplay.NameList] = field(default_factory=list)
    others: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # files by what they are
    unread: list[InputError] = field(default_factory=list)
    _digests: set[bytes] = field(default_factory=set)

    @property
    def has_data(self) -> bool:
        kinds = ("matches", "matchups", "entries", "shares", "games")
        return bool(self.matrices or self.snapshots or any(self.tables[kind] for kind in kinds))

    def add(self, path: Path, *, required: bool = True) -> None:
        """A table that is not understood is an error in a `required` file, and a warning in one found in a folder."""
        if not path.exists():
            raise missing_path(path)
        if path.is_dir():
            named = (self.options.events, self.options.aliases, self.options.families)
            read_apart = {Path(file).resolve() for file in named if isinstance(file, str)}
            for file in self._walk(path):
                if file.resolve() not in read_apart:
                    self.add(file, required=file.parent == path and fold(file.stem) in SERIES_TABLES)
        elif path.suffix.casefold() in _DOCUMENTS | {".toml"} or fold(path.stem) in ("readme", "license", "licence"):
            self.others["settings file" if path.suffix.casefold() == ".toml" else "document"].append(str(path))
        else:
            for content in unpack(path):
                self._add_content(content, required and content.name == str(path))

    def notes(self) -> list[str]:
        skipped = [f"Skipped {short_names(files)} ({kind})." for kind, files in self.others.items()]
        return skipped + [f"{WARNING}skipped {short_names([str(error.file)])}: {error.cause}." for error in self.unread]

    def nothing_found(self, paths: Sequence[Path]) -> InputError:
        """The error for inputs that hold no shares, matchups or games."""
        if series := self.others.get("series folder"):
            return InputError(f"this is not a series, but it holds some; name one: {', '.join(series[:6])}", paths[0])
        if self.unread:
            return self.unread[0]
        found = [(files[0], f"a {kind}: {_PURPOSES[kind]}") for kind, files in self.others.items() if kind in _PURPOSES]
        found += [(known.file, "a list of HSReplay's names: give snapshots with it") for known in self.name_lists]
        found += [(table.file, "a calendar of events: give data with it") for table in self.tables["events"]]
        found += [
            (table.file, "a table of tournaments: give their matches with it") for table in self.tables["tournaments"]
        ]
        if not found:
            return InputError("there are no shares, matchups or games here", paths[0])
        file, what = min(found, key=lambda item: item[1].startswith("a document"))
        return InputError(f"there are no shares, matchups or games here. This is {what}", file)

    def _walk(self, folder: Path, depth: int = 0) -> Iterator[Path]:
        for entry in sorted(folder.iterdir()):
            if is_hidden(entry.name):
                continue
            if entry.is_file():
                yield entry
            elif (entry / SETTINGS_FILE).is_file():
                self.others["series folder"].append(str(entry))
            elif entry.is_dir() and depth < 4 and not any((at / "report.html").is_file() for at in (entry, folder)):
                yield from self._walk(entry, depth + 1)

    def _add_content(self, content: Content, required: bool) -> None:
        digest = hashlib.sha1(content.data, usedforsecurity=False).digest()
        # Equal sheets under other names may be different weeks.
        if digest + Path(content.name).name.encode() in self._digests or digest in self._digests:
            self.others["a copy of another file"].append(content.name)
            return
        self._digests.add(digest + Path(content.name).name.encode())
        try:
            if self._add_new(content, required):
                self._digests.add(digest)
        except NotTextError as error:
            if required:
                raise
            self.unread.append(error)

    def _add_new(self, content: Content, required: bool) -> bool:
        """Whether a file with the same bytes would be a mere copy."""
        if content.is_workbook:
            self._add_grids(self._chosen_sheets(grids_in(content), content.name), content.name, required)
            return False
        if collectobot.is_collectobot(content):
            self.tables["games"].append(collectobot.read_log(content))
            return True
        text = to_utf8(content.data, content.name)
        head = text[:5000].decode(errors="ignore")
        if re.match(r'\s*(\{|\[\s*[\[{"\]\d])', head) or content.name.casefold().endswith(".json"):
            self._add_json(parse_json(text.decode(), content.name), content.name, required)
            return True
        if _DECK_LIST.search(head):
            self.others["deck list"].append(content.name)
            return True
        grid = text_grid(text, content.name)
        self._add_grids([grid] if len(grid.cells) else [], content.name, required)
        return len(grid.cells) > 1000

    def _add_json(self, document: Any, file: str, required: bool) -> None:
        first = document[0] if isinstance(document, list) and document else None
        if hsreplay.is_snapshot(document):
            self.snapshots.append(hsreplay.read_snapshot(document, file))
        elif hsreplay.is_name_list(document):
            self.name_lists.append(hsreplay.read_name_list(document, file))
        elif isinstance(first, dict) and {"dbfId", "cardClass", "cost"} & set(first):
            self.others["card file"].append(file)
        else:
            cause = 'this JSON is not an HSReplay snapshot (with "series") or name list, nor a Collect-o-Bot log'
            self._not_understood(InputError(cause, file), required)

    def _chosen_sheets(self, grids: list[Grid], file: str) -> list[Grid]:
        if self.options.sheet is None:
            return grids
        chosen = [grid for grid in grids if fold(grid.sheet or "") == fold(self.options.sheet)]
        if not chosen:
            raise InputError(unknown("sheet", self.options.sheet, [grid.sheet or "" for grid in grids]), file)
        return chosen

    def _add_grids(self, grids: list[Grid], file: str, required: bool) -> None:
        if not grids:
            self._not_understood(InputError("the file is empty", file), required)
        strange = [grid for grid in grids if not self._add_grid(grid)]
        for grid in strange:
            if len(grid.cells) > 1 and not _has_numbers(grid) and not _known_headers(grid):
                self.others["document"].append(grid.name)
            else:
                self._not_understood(_strange_table(grid), required and len(strange) == len(grids))

    def _not_understood(self, error: InputError, required: bool) -> None:
        if required:
            raise error
        self.unread.append(error)

    def _add_grid(self, grid: Grid) -> bool:
        found = _recognise(grid, self.options)
        if found is None:
            return False
        kind, table = found
        if isinstance(table, Matrix):
            self.matrices.append(table)
        elif kind in _PURPOSES:
            self.others[kind].append(grid.name)
        else:
            self.tables[kind].append(replace(table, date_order=self.options.date_order))
        return True


def _recognise(grid: Grid, options: Preparation) -> tuple[str, Table | Matrix] | None:
    """The order matters: a more specific shape goes before one that its headers would also fit."""
    columns = options.columns
    if (pairs := find_table(grid, roles.PAIRS, _MATCHUP_SHAPES + _MATCH_SHAPES, columns)) is not None:
        pairs = _with_lone_score(pairs)
        has_totals = any(all(role in pairs for role in shape) for shape in _MATCHUP_SHAPES)
        return "matchups" if (has_totals or counts_wins_only(pairs)) and "winner" not in pairs else "matches", pairs
    events = find_table(grid, roles.EVENTS, [["date", "kind"], ["period", "kind"]], columns)
    if events is not None and _is_calendar(events):
        return "events", events
    if (matrix := find_matrix(grid)) is not None:
        return "matrix", matrix
    cards = find_table(grid, roles.CARDS, [["card"], ["cost"]])
    if cards is not None and not any(map(values.is_number, cards.headers)):  # else it is the row of a deck so named
        return "deck list", cards
    if find_table(grid, roles.PAIRS, [_PAIR], columns) is not None:
        return None
    decks = find_table(grid, roles.DECKS, [["archetype", role] for role in _DECK_FACTS], columns)
    if decks is not None and not _lists_tournaments(decks):
        has_players = "player" in decks and fold(decks.header("player")) != "name"
        return "shares" if ("share" in decks or "count" in decks) and not has_players else "entries", decks
    if (tournaments := find_table(grid, roles.TOURNAMENTS, [["tournament"]], columns)) is not None:
        return "tournaments", tournaments
    shares = find_wide_list(grid, options)
    shares = find_bare_list(grid) if shares is None else shares
    return None if shares is None else ("shares", shares)


def _with_lone_score(table: Table) -> Table:
    """One column called "score" holds both sides': a match's, as in 2-1, or a matchup's, as in 61-37."""
    if "score" not in table or "opposing_score" in table:
        return table
    others = {role: at for role, at in table.roles.items() if role != "score"}
    if any(role in table for role in ("winner", "winning_deck", "wins", "win_rate", "record")):
        return replace(table, roles=others)
    numbers = (int(number) for text in table.text("score").cat.categories for number in re.findall(r"\d+", text))
    role = "record" if max(numbers, default=0) > _MOST_GAMES_WON else "winner"
    return replace(table, roles={**others, role: table.roles["score"]})


def _lists_tournaments(table: Table) -> bool:
    """Beside a tournament, "name" is the tournament's and "decks" its size."""
    return "tournament" in table and fold(table.header("archetype")) in ("name", "decks")


def _is_calendar(table: Table) -> bool:
    """A column called "event" or "type" may as well describe tournaments, so its cells must say."""
    kinds = {"nerf", "buff", "ban", "expansion", "rotation", "rules", "relabel", "patch"}
    return fold(table.header("kind")) == "kind" or any(
        fold(kind) in kinds for kind in table.text("kind").cat.categories
    )


def _has_numbers(grid: Grid) -> bool:
    return any(values.is_number(text) for row in grid.head.values() for text in row)


def _known_headers(grid: Grid) -> bool:
    return find_table(grid, roles.PAIRS, [["archetype"], ["opponent"], ["period"], ["winner"]]) is not None


def _strange_table(grid: Grid) -> InputError:
    line, row = likeliest_header(grid, {**roles.PAIRS, **roles.DECKS})
    if not _known_headers(grid) and (lost := lost_row_names(grid)) is not None:
        return lost
    if find_table(grid, roles.PAIRS, [_PAIR]) is not None:
        lacking, example = "results (winner; wins and losses; record; or win_rate)", "win_rate"
    elif find_table(grid, roles.PAIRS, [["archetype"]]) is not None:
        lacking, example = "a share, a count, a player or an opponent", "share"
    else:
        lacking, example = "the archetype", "archetype"
    cause = f"no column is recognised as {lacking} among {listed(row)}; name it as in --columns {example}=HEADER"
    return InputError(cause, grid.name, grid.place(line))

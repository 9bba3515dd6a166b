"""HSReplay.net matchup snapshots, and the lists that name their archetype ids."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import deck_key
from deckflux.core.notes import Note, info, warning
from deckflux.core.words import counted, listed
from deckflux.io import values
from deckflux.io.decklists.hearthstone import class_name
from deckflux.io.files import is_hidden, read_bytes, short_names, source_name
from deckflux.io.limits import check_archetypes
from deckflux.io.observations import Observations, unknown_of
from deckflux.io.preparation import Preparation, choice_note
from deckflux.io.readers import events
from deckflux.io.readers.common.reader import EVENTS, Found, Kind, Part, Reading
from deckflux.io.sources import Json, files_in, moment_of, number_in, whole_of
from deckflux.io.tables import Table
from deckflux.io.text import NotTextError


@dataclass(frozen=True, eq=False)
class MatchupSnapshot:
    file: str
    as_of: pd.Timestamp
    games: dict[int, float]  # by archetype id
    pairs: pd.DataFrame  # archetype, opponent (ids), win_rate, games


@dataclass(frozen=True)
class NameList:
    file: str
    date: pd.Timestamp | None
    names: dict[int, str]
    classes: dict[int, str]


SNAPSHOTS = Kind[MatchupSnapshot]("snapshot")
NAME_LISTS = Kind[NameList]("list of HSReplay's names", "support", "give snapshots with it")
_MOST_FILES, _LARGEST_FILE = 500, 5_000_000  # of those nearby that are searched for names; in bytes


def read(json: Json, options: Preparation) -> Found:
    series = json.document.get("series") if isinstance(json.document, dict) else None
    if isinstance(series, dict) and "data" in series:
        return [Part(SNAPSHOTS, _read_snapshot(json.document, json.name), json.name, origin="HSReplay.net")]
    if _is_name_list(json.document):
        return [Part(NAME_LISTS, _read_name_list(json.document, json.name), json.name)]
    return None


def _is_name_list(document: Any) -> bool:
    first = next(iter(_records(document)), None)
    return isinstance(first, dict) and {"id", "name"} <= set(first) and any("player_class" in key for key in first)


def _read_snapshot(document: dict[str, Any], file: str) -> MatchupSnapshot:
    series, rows = document["series"], []
    for deck, row in _by_id(series["data"], file, "series.data").items():
        for opponent, cell in _by_id(row, file, f"series.data.{deck}").items():
            played = number_in(cell, "total_games", file, place := f"series.data.{deck}.{opponent}")
            rate = number_in(cell, "win_rate", file, place, is_percent=True) / 100 if played else 0.5
            rows.append((deck, opponent, rate, played))
    if not rows:
        raise InputError("the snapshot holds no matchups", file)
    pairs = pd.DataFrame(rows, columns=["archetype", "opponent", "win_rate", "games"])
    games: dict[Any, float] = pairs.groupby("archetype")["games"].sum().to_dict()
    for deck, totals in _by_id(series.get("metadata") or {}, file, "series.metadata").items():
        if isinstance(totals, dict) and "total_games" in totals:
            games[deck] = number_in(totals, "total_games", file, f"series.metadata.{deck}")
    check_archetypes(len(games), file)
    if (as_of := moment_of(document.get("as_of"))) is None:
        raise InputError("the snapshot's date is missing or is not a date", file, "as_of")
    return MatchupSnapshot(file, as_of, games, pairs[pairs["games"] > 0])


def _read_name_list(document: Any, file: str) -> NameList:
    """A list of names, dated by the newest `as_of` in it, or else by its file's name."""
    names, classes, dates = {}, {}, []
    for position, record in enumerate(_records(document), start=1):
        deck = whole_of(record.get("id")) if isinstance(record, dict) else None
        if deck is None or not isinstance(record.get("name"), str):
            raise InputError("an archetype needs a whole-number id and a name", file, f"entry {position}")
        if name := values.clean(record["name"]):
            names[deck] = name
            classes[deck] = _class_name(record.get("player_class_name") or record.get("player_class"))
        dates += [str(part["as_of"]) for part in record.values() if isinstance(part, dict) and part.get("as_of")]
    dates = dates or re.findall(r"\d{4}-\d\d-\d\d", PurePath(file).name)
    return NameList(file, moment_of(max(dates, default=None)), names, classes)


def observe(reading: Reading, needs_shares: bool) -> Observations | None:
    """Each snapshot is a period. An id keeps one name, from the list that is nearest in date."""
    snapshots, options = reading.of(SNAPSHOTS), reading.options
    if not snapshots:
        return None
    folder = Path(snapshots[0].file).resolve().parent
    lists = reading.of(NAME_LISTS) or _name_lists_nearby(folder, reading.notes)
    if not reading.of(EVENTS) and options.events is None:
        reading.parts += _calendar_beside([folder, folder.parent] if lists else [folder], options, reading.notes)
    snapshots = sorted(snapshots, key=lambda snapshot: snapshot.as_of)
    for earlier, later in pairwise(snapshots):
        if earlier.as_of == later.as_of:
            raise InputError(f"{earlier.file} is another snapshot of the same moment; give one", later.file)
    played: Counter[int] = Counter()
    for snapshot in snapshots:
        played.update({**dict.fromkeys(snapshot.pairs["opponent"].tolist(), 0), **snapshot.games})
    middle = snapshots[(len(snapshots) - 1) // 2].as_of
    lists = sorted(lists, key=lambda known: abs(known.date - middle) if known.date else pd.Timedelta.max)
    names = _names(played, lists)
    used = set(map(deck_key, names.values()))
    others = [(other, deck) for known in lists[::-1] for deck, other in known.names.items() if deck in names]
    shares = pd.concat([_shares(snapshot, options) for snapshot in snapshots], ignore_index=True)
    pairs = pd.concat([snapshot.pairs.assign(when=snapshot.as_of) for snapshot in snapshots], ignore_index=True)
    return Observations(
        source=source_name([snapshot.file for snapshot in snapshots]),
        shares=shares.assign(archetype=shares["archetype"].map(names), weight=shares["count"]),
        matchups=pairs.assign(archetype=pairs["archetype"].map(names), opponent=pairs["opponent"].map(names)),
        overlapping=True,
        classes={names[deck]: name for known in lists[::-1] for deck, name in known.classes.items() if deck in names},
        aliases={other: names[deck] for other, deck in others if deck_key(other) not in used},
        notes=list(_notes(snapshots, lists, played)),
    )


def _records(document: Any) -> list[Any]:
    records = document.get("results") if isinstance(document, dict) else document
    return records if isinstance(records, list) else []


def _by_id(table: Any, file: str, place: str) -> dict[int, Any]:
    if not isinstance(table, dict):
        raise InputError("this should be an object with archetype ids as its keys", file, place)
    return {int(key): value for key, value in table.items() if re.fullmatch(r"\s*-?\d{1,9}\s*", key)}


def _class_name(value: object) -> str:
    """A class as people write it, from the game's name or number for it."""
    if isinstance(value, int):
        from hearthstone.enums import CardClass

        value = next((member.name for member in CardClass if member == value), "")
    return class_name(str(value or "").strip())


def _names(played: Counter[int], lists: Sequence[NameList]) -> dict[int, str]:
    """One name for each id. Where two ids have one name, the less played carries its id too."""
    names, taken = {}, set()
    for deck, _ in played.most_common():
        name = next((known.names[deck] for known in lists if deck in known.names), f"Archetype {deck}")
        if deck < 0:
            names[deck] = unknown_of(_class_name(-deck))
        else:
            names[deck] = f"{name} ({deck})" if deck_key(name) in taken else name
        taken.add(deck_key(name))
    return names


def _shares(snapshot: MatchupSnapshot, options: Preparation) -> pd.DataFrame:
    played, met = pd.Series(snapshot.games), snapshot.pairs.groupby("opponent")["games"].sum()
    counts = {"opponents": met, "both": played.add(met, fill_value=0)}.get(options.shares_from or "players", played)
    counts = counts[counts > 0].sort_values(ascending=False, kind="stable")
    return pd.DataFrame({"when": snapshot.as_of, "archetype": counts.index, "count": counts.to_numpy()})


def _notes(snapshots: Sequence[MatchupSnapshot], lists: Sequence[NameList], played: Counter[int]) -> Iterator[Note]:
    yield info("read", f"Read {counted(len(snapshots), 'HSReplay snapshot')} with {counted(played.total(), 'game')}.")
    if len(snapshots) > 1:
        found = "Snapshots may cover overlapping days and different ranks, so they are not independent samples."
        yield info("overlapping", found)
    folders = dict.fromkeys(PurePath(snapshot.file).parent.name for snapshot in snapshots)
    if len(folders) > 1:
        yield warning("joined_folders", f"Snapshots from the folders {listed(folders)} were joined into one series.")
    if not lists:
        yield warning("no_name_list", "No list of names was found, so decks go by their ids and have no class.")
        return
    gaps = f", with gaps filled from {counted(len(lists) - 1, 'other list')}" if len(lists) > 1 else ""
    yield info("name_list", f"Names are from {short_names([lists[0].file])}, the list nearest in date{gaps}.")
    if unnamed := [deck for deck in played if deck >= 0 and not any(deck in known.names for known in lists)]:
        share = sum(played[deck] for deck in unnamed) / played.total()
        found = f"{counted(len(unnamed), 'id')} in no list: {share:.2%} of games."
        yield (warning if share > 0.05 else info)("unnamed_ids", found)


# Files that the user did not name, but that belong with those named.


def _name_lists_nearby(folder: Path, notes: list[Note]) -> list[NameList]:
    """The distinct lists of names in the snapshots' folder, the folder above, and the subfolders of both."""
    patterns = product((folder, folder.parent), ("*.json", "*/*.json"))
    found = dict.fromkeys(file for home, pattern in patterns for file in sorted(home.glob(pattern)))
    lists: dict[bytes, NameList] = {}
    for file in [file for file in found if not is_hidden(file.parent.name)][:_MOST_FILES]:
        with suppress(InputError, OSError):  # the user did not name this file
            data = read_bytes(file) if file.stat().st_size < _LARGEST_FILE else b""
            may_be_list = b'"player_class' in data.replace(b"\0", b"")  # which is enough to read UTF-16 as ASCII
            if may_be_list and _is_name_list(document := next(files_in(file)).json()):
                lists.setdefault(data, _read_name_list(document, str(file)))
    if folders := dict.fromkeys(Path(known.file).parent.name for known in lists.values()):
        text = f"No name list was given, so those nearby were used, from {listed(folders)}."
        notes.append(info("name_lists_nearby", text))
    return list(lists.values())


def _calendar_beside(folders: Sequence[Path], options: Preparation, notes: list[Note]) -> list[Part[Table]]:
    """The calendar in the events.csv of the first of these folders that has one."""
    path = next((folder / "events.csv" for folder in folders if (folder / "events.csv").is_file()), None)
    if path is None:
        return []
    try:
        grids = [grid for file in files_in(path, options.code_page, notes) for grid in file.grids()]
    except NotTextError:
        return []
    calendars = [events.find_calendar(grid, options) for grid in grids]
    parts = [Part(EVENTS, table, table.file) for table in calendars if table is not None]
    if parts:
        notes.append(choice_note("calendar_nearby", f"Events are from the events.csv in {path.parent.name}.", "events"))
    return parts

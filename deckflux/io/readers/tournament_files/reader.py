"""Which of the tournaments' files count: those of one format, each tournament once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.notes import Note
from deckflux.core.words import counted, with_and
from deckflux.io.files import short_names
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.reader import Found, Kind, Part, Reader
from deckflux.io.readers.tournament_files.formats import format_key, is_limited
from deckflux.io.readers.tournament_files.tables import as_parts
from deckflux.io.readers.tournament_files.tournament import Tournament, is_tournament, read_heading, read_players
from deckflux.io.sources import Json

_TOURNAMENT = Kind[Tournament]("tournament's file")
_WITHOUT_LISTS = Kind[None]("tournament without lists", "skipped", "give ones that have decks")


def begins_as_tournament(path: Path) -> bool:
    """Whether a file that lies deep in a folder is worth reading."""
    if path.suffix.casefold() != ".json":
        return False
    with path.open("rb") as file:
        start = file.read(200)
    return any(key in start for key in (b'"Tournament"', b'"Decks"', b'"Rounds"', b'"Standings"'))


def read(json: Json, options: Preparation) -> Found:
    if not is_tournament(json.document):
        return None
    heading = read_heading(json.document, json.name, options.format)
    is_wanted = options.format is None or _has_format(heading, options.format)
    return [Part(_TOURNAMENT, read_players(json.document, heading) if is_wanted else heading, json.name)]


def join(parts: list[Part[Any]], options: Preparation, notes: list[Note]) -> list[Part[Any]]:
    found = [part.item for part in parts if part.kind is _TOURNAMENT]
    if not found:
        if options.format is not None:
            raise InputError(
                f"--format is for tournaments' JSON files; for a table, give --only format={options.format}"
            )
        return parts
    tournaments = _once_each(_of_one_format(found, options.format, notes), notes)
    name = tournaments[0].file if len(tournaments) == 1 else counted(len(tournaments), "tournament file")
    tables = as_parts(tournaments, name, notes) or [Part(_WITHOUT_LISTS, None, found[0].file)]
    return [*(part for part in parts if part.kind is not _TOURNAMENT), *tables]


def _list_formats(tournament: Tournament) -> list[str]:
    """The formats that its lists may be of. Drafts beside another format publish none."""
    return [name for name in tournament.formats if not is_limited(name)] or list(tournament.formats[:1])


def _has_format(tournament: Tournament, wanted: str) -> bool:
    return [format_key(name) for name in _list_formats(tournament)] == [format_key(wanted)]


def _of_one_format(found: Sequence[Tournament], wanted: str | None, notes: list[Note]) -> list[Tournament]:
    spelling: dict[str, str] = {}
    labels = [" + ".join(_list_formats(tournament)) for tournament in found]
    counts = Counter(spelling.setdefault(format_key(label), label) for label in labels)
    if wanted is None and (len(counts) > 1 or len(_list_formats(found[0])) > 1):
        raise InputError(
            f"the tournaments are of several formats: {_told(counts)}; choose one with --format",
            found[0].file if len(found) == 1 else None,
        )
    kept = [tournament for tournament in found if wanted is None or _has_format(tournament, wanted)]
    if wanted is not None and not kept:
        cause = unknown("format", wanted, [*filter(None, counts)])
        raise InputError(f"--format leaves no tournament: {cause}. The files have {_told(counts)}")
    if wanted is not None and len(kept) < len(found):
        del counts[spelling[format_key(wanted)]]
        text = f"Left out {counted(len(found) - len(kept), 'tournament')} by --format {wanted}: {_told(counts)}."
        notes.append(Note(text))
    if mixed := [tournament.file for tournament in kept if len(tournament.formats) > 1 and tournament.matches]:
        notes.append(Note(f"Left out the matches of {short_names(mixed)}, as some rounds were drafts or sealed."))
    return [replace(tournament, matches=()) if len(tournament.formats) > 1 else tournament for tournament in kept]


def _told(counts: Counter[str]) -> str:
    return with_and([f"{name or 'no named format'} ({count:,})" for name, count in counts.most_common()])


def _once_each(tournaments: Sequence[Tournament], notes: list[Note]) -> list[Tournament]:
    """A tournament is known by its day and either its address or its entries. Its fullest file counts."""
    seen: set[tuple[str, object]] = set()
    kept, repeats = [], []
    for tournament in sorted(tournaments, key=lambda each: (-len(each.entries), -len(each.matches))):
        marks = tournament.address.rstrip("/"), frozenset(tournament.entries)
        keys = {(tournament.day, mark) for mark in marks if mark}
        if keys & seen:
            repeats.append(tournament.file)
        else:
            kept.append(tournament)
        seen |= keys
    if repeats:
        notes.append(
            Note(f"Left out {counted(len(repeats), 'tournament')} that other files hold too: {short_names(repeats)}.")
        )
    return sorted(kept, key=lambda each: (each.day, each.file))


READER = Reader(Json, read, join=join)

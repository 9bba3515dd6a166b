"""Magic tournaments as the decklist caches store them: a JSON file each, with its decks, rounds and standings."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.cards import COMMANDER_DECK, MAX_DECK_SIZE
from deckflux.core.errors import InputError
from deckflux.core.names import card_key, fold, front_face, unknown
from deckflux.core.notes import Note, info
from deckflux.core.words import counted, listed
from deckflux.io import values
from deckflux.io.files import short_names
from deckflux.io.grids import Grid, categorical
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common.account import left_out
from deckflux.io.readers.common.outcomes import is_bye
from deckflux.io.readers.common.reader import ENTRIES, LISTS, PAIRINGS, Found, Kind, Part
from deckflux.io.readers.entry_links import COMPANIONS
from deckflux.io.sources import Json, moment_of, text_of, whole_of
from deckflux.io.tables import Table

Cards = tuple[tuple[str, int], ...]  # each card's name and copies
Record = tuple[int, int]  # wins and losses
Match = tuple[str, str, str]  # player, opponent ("" for a bye) and result, as in "2-1-0" ("" if there is none)

_MOST_COMMANDERS = 2


@dataclass(frozen=True, slots=True)
class Entry:
    player: str
    cards: Cards
    record: Record | None

    @property
    def size(self) -> int:
        return sum(copies for _, copies in self.cards)


@dataclass(frozen=True, eq=False)
class Tournament:
    """One file's tournament. Its players' names are in the form that `fold` gives."""

    file: str
    name: str
    day: datetime.date
    address: str
    formats: tuple[str, ...]
    entries: tuple[Entry, ...] = ()
    matches: tuple[Match, ...] = ()
    players: int = 0  # with or without a list

    @property
    def site(self) -> str:
        """The site in its address, as in "melee.gg"."""
        found = re.match(r"https?://(?:[\w-]+\.)*([\w-]+\.\w+)", self.address.casefold())
        return found[1] if found else ""


def read(json: Json, options: Preparation) -> Found:
    document, file = json.document, json.name
    about = document.get("Tournament") if isinstance(document, dict) and "Decks" in document else None
    if not isinstance(about, dict):
        return None
    stated = about.get("Formats") or about.get("Format") or []
    stated = [text_of(name) for name in (stated if isinstance(stated, list) else re.split("[,;]", str(stated)))]
    name = text_of(about.get("Name"))
    formats = _formats_of([*filter(None, stated)], [name, PurePath(file).stem], options.format)
    if (moment := moment_of(about.get("Date"))) is None:
        raise InputError(f"{about.get('Date')!r} is not a date such as 2025-03-01", file, "Tournament.Date")
    heading = Tournament(file, name, moment.date(), text_of(about.get("Uri")), formats)
    is_wanted = options.format is None or _has_format(heading, options.format)
    return [Part(_TOURNAMENT, _read_players(document, heading) if is_wanted else heading, file)]


def _read_players(document: Mapping[str, Any], heading: Tournament) -> Tournament:
    file = heading.file
    matches = tuple(_matches(document, file))
    standings = {fold(text_of(row.get("Player"))): row for _, row in _objects(document, "Standings", file)}
    decks = [(fold(text_of(deck.get("Player"))), place, deck) for place, deck in _objects(document, "Decks", file)]
    records = _counted_records(matches)
    if not all(player in records for player, _, _ in decks):  # only the final rounds were published
        records = {}
    records |= _stated_records(standings)
    entries = tuple(
        Entry(player, _cards(deck, file, place), records.get(player) or _score(text_of(deck.get("Result"))))
        for player, place, deck in decks
    )
    return replace(heading, entries=entries, matches=matches, players=max(len(entries), len(standings)))


def _objects(parent: Mapping[str, Any], key: str, file: str, within: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects in a list that may be missing or null, each with its place."""
    items = parent.get(key) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError("this should be a list of objects", file, within + key)
    return ((f"{within}{key}[{at}]", item) for at, item in enumerate(items))


def _cards(deck: Mapping[str, Any], file: str, place: str) -> Cards:
    """The main deck, with the sideboard's companion; or with all of it, if that holds the deck's commanders."""
    main, side = (_board(deck, board, file, place) for board in ("Mainboard", "Sideboard"))
    companions = Counter({name: 1 for name in side if card_key(name) in COMPANIONS})
    lacking = COMMANDER_DECK - main.total()
    has_commanders = 0 < lacking <= _MOST_COMMANDERS and lacking in (side.total(), (side - companions).total())
    main.update(side if has_commanders else companions)
    return tuple(_line(*line) for line in sorted(main.items()))


def _board(deck: Mapping[str, Any], board: str, file: str, within: str) -> Counter[str]:
    cards: Counter[str] = Counter()
    for place, line in _objects(deck, board, file, f"{within}."):
        name, count = line.get("CardName"), whole_of(line.get("Count"))
        if not isinstance(name, str) or not (name := _card_name(name)):
            raise InputError("the card has no CardName", file, place)
        if count is None:
            raise InputError(f"the Count of {name!r} should be a whole number, not {line.get('Count')!r}", file, place)
        if count:
            cards[name] += count
    return cards


@lru_cache(maxsize=1 << 16)
def _card_name(name: str) -> str:
    return front_face(values.clean(name))


@lru_cache(maxsize=1 << 16)
def _line(name: str, copies: int) -> tuple[str, int]:
    """One shared object for the many lists that have this line, which saves memory."""
    return name, copies


def _stated_records(standings: Mapping[str, Mapping[str, Any]]) -> dict[str, Record]:
    """Each player's record in the standings; none if they give only points, with 0 for everyone's wins."""
    stated = ((player, whole_of(row.get("Wins")), whole_of(row.get("Losses"))) for player, row in standings.items())
    records = {player: (wins, losses) for player, wins, losses in stated if wins is not None and losses is not None}
    return records if any(map(any, records.values())) else {}


@lru_cache(maxsize=1024)
def _score(result: str) -> Record | None:
    """The wins and losses in a match's result, as in "2-1-0", or in a league entry's, as in "5-0"."""
    if not values.is_record(result):
        return None
    wins, losses, _ = values.parse_records([result])[0]
    return int(wins), int(losses)


def _matches(document: Mapping[str, Any], file: str) -> Iterator[Match]:
    for within, round_ in _objects(document, "Rounds", file):
        met = set()
        for place, match in _objects(round_, "Matches", file, f"{within}."):
            names = (fold(text_of(match.get(key))) for key in ("Player1", "Player2"))
            player, opponent = ("" if name == "-" or is_bye(name) else name for name in names)
            if not player:
                player, opponent = opponent, ""
            result = text_of(match.get("Result"))
            if opponent and not values.is_blank(result) and _score(result) is None:
                raise InputError(f"{result!r} is not a result such as 2-1-0", file, place)
            if (pair := frozenset((player, opponent))) not in met:  # some rounds list a match from either side
                met.add(pair)
                yield player, opponent, result if _score(result) else ""


def _counted_records(matches: tuple[Match, ...]) -> dict[str, Record]:
    """Each player's record over these matches. As in standings, a bye is a win."""
    records: dict[str, Record] = {}
    for first, second, result in matches:
        won, lost = (_score(result) or (0, 0)) if second else (1, 0)
        for player, lead in ((first, won - lost), (second, lost - won)):
            wins, losses = records.get(player, (0, 0))
            records[player] = wins + (lead > 0), losses + (lead < 0)
    records.pop("", None)
    return records


# Which format a tournament was played in.


_USUAL_FORMATS = (
    "Duel Commander, Pauper Commander, Commander, Premodern, Standard, Pioneer, Modern, Legacy, Vintage, Pauper, "
    "Historic, Alchemy, Timeless, Explorer, Brawl, Limited, Sealed, Draft"
)
_LIMITED = re.compile(r"(booster )?(draft|sealed|limited) ?\d*")


def _format_key(name: str) -> str:
    """The form in which formats are compared."""
    return re.sub(r"[\W_]+", " ", fold(name)).strip()


def _formats_of(stated: Sequence[str], titles: Sequence[str], wanted: str | None) -> tuple[str, ...]:
    """The formats `stated`, or else those named by the first of the `titles` that names any.

    >>> _formats_of([], ["Friday Night", "premodern-league-2025"], None)
    ('Premodern',)
    """
    known = [*_USUAL_FORMATS.split(", "), *([wanted] if wanted else [])]
    named = next(filter(None, (_named_in(title, known) for title in titles)), ())
    if len(stated) == len(named) == 1 and _format_key(stated[0]) in _format_key(named[0]):
        return named  # some files say "Modern" for Premodern
    return tuple(stated) or named


def _named_in(title: str, known: Sequence[str]) -> tuple[str, ...]:
    words, found = f" {_format_key(title)} ", []
    for name in sorted(known, key=len, reverse=True):
        if (key := f" {_format_key(name)} ") in words:
            found.append(name)
            words = words.replace(key, "  ")
    return tuple(found)


# Which of the tournaments' files count: those of one format, each tournament once.


_TOURNAMENT = Kind[Tournament]("tournament's file")
_POSTING_DAYS = 3  # by which two sites' dates for one event may differ
_NEARLY_ALL = 0.75
_WITHOUT_LISTS = Kind[None]("tournament without lists", "skipped", "give ones that have decks")


def join(parts: list[Part[Any]], options: Preparation, notes: list[Note]) -> list[Part[Any]]:
    """Replace the tournaments among the parts by tables of the entries, lists and matches of one format."""
    found = [part.item for part in parts if part.kind is _TOURNAMENT]
    if not found:
        if options.format is not None:
            rows = f"format={options.format}"
            cause = "a format can be chosen only among tournaments' JSON files, and there are none"
            raise InputError(cause, option="only", value=rows, advice=f"for a table, give --only {rows}")
        return parts
    tournaments = _without_duplicates(_of_one_format(found, options.format, notes), notes)
    name = tournaments[0].file if len(tournaments) == 1 else counted(len(tournaments), "tournament file")
    tables = _as_parts(tournaments, name, notes) or [Part(_WITHOUT_LISTS, None, found[0].file)]
    return [*(part for part in parts if part.kind is not _TOURNAMENT), *tables]


def _list_formats(tournament: Tournament) -> list[str]:
    """The formats that its lists may be in. Draft rounds beside another format have no lists."""
    constructed = [name for name in tournament.formats if not _LIMITED.fullmatch(_format_key(name))]
    return constructed or list(tournament.formats[:1])


def _has_format(tournament: Tournament, wanted: str) -> bool:
    return [_format_key(name) for name in _list_formats(tournament)] == [_format_key(wanted)]


def _of_one_format(found: Sequence[Tournament], wanted: str | None, notes: list[Note]) -> list[Tournament]:
    spelling: dict[str, str] = {}
    labels = [" + ".join(_list_formats(tournament)) for tournament in found]
    counts = Counter(spelling.setdefault(_format_key(label), label) for label in labels)
    if wanted is None and (len(counts) > 1 or len(_list_formats(found[0])) > 1):
        cause = f"the tournaments are of several formats: {_format_counts(counts)}"
        file = found[0].file if len(found) == 1 else None
        raise InputError(cause, file, code="several_formats", option="format", advice="choose one with --format")
    kept = [tournament for tournament in found if wanted is None or _has_format(tournament, wanted)]
    if wanted is not None and not kept:
        cause = unknown("format", wanted, [*filter(None, counts)])
        raise InputError(f"no tournament is left: {cause}. The files have {_format_counts(counts)}", option="format")
    if wanted is not None and len(kept) < len(found):
        del counts[spelling[_format_key(wanted)]]
        text = f"Left out {counted(len(found) - len(kept), 'tournament')} in formats other than {wanted}"
        notes.append(info("other_formats", f"{text}: {_format_counts(counts)}.", option="format"))
    if mixed := [tournament.file for tournament in kept if len(tournament.formats) > 1 and tournament.matches]:
        text = f"Left out the matches of {short_names(mixed)}, as some rounds were drafts or sealed."
        notes.append(info("limited_rounds", text))
    return [replace(tournament, matches=()) if len(tournament.formats) > 1 else tournament for tournament in kept]


def _format_counts(counts: Counter[str]) -> str:
    return listed([f"{name or 'no named format'} ({count:,})" for name, count in counts.most_common()])


def _without_duplicates(tournaments: Sequence[Tournament], notes: list[Note]) -> list[Tournament]:
    """Each tournament once, from its fullest file. It is known by its address, or by nearly all of its entries."""
    addresses: set[tuple[datetime.date, str]] = set()
    holders: dict[Entry, list[Tournament]] = {}
    kept, repeats = [], []
    for tournament in sorted(tournaments, key=lambda each: (-len(each.entries), -len(each.matches), each.day)):
        address = tournament.day, tournament.address.rstrip("/")
        shared = Counter(other for entry in set(tournament.entries) for other in holders.get(entry, ()))
        if address in addresses or any(_is_repeat(tournament, *each) for each in shared.items()):
            repeats.append(tournament.file)
        else:
            kept.append(tournament)
            for entry in set(tournament.entries):
                holders.setdefault(entry, []).append(tournament)
        addresses |= {address} if tournament.address else set()
    which = f"that other files hold too: {short_names(repeats)}"
    notes += left_out("repeated_tournaments", len(repeats), "tournament", which)
    return sorted(kept, key=lambda each: (each.day, each.file))


def _is_repeat(tournament: Tournament, other: Tournament, shared: int) -> bool:
    """Whether so many entries with the same player, list and record make it one event. Regulars keep their lists."""
    size = len(set(tournament.entries))
    if tournament.day == other.day and shared == size == len(set(other.entries)):
        return True
    days = abs((tournament.day - other.day).days)
    ids = [re.findall(r"(?:\d{4}-\d\d-\d\d)?(\d{5,})", each.address) for each in (tournament, other)]
    if days == 0 or (ids[0] and ids[0] == ids[1]):
        return shared >= max(4, _NEARLY_ALL * size)
    has_records = any(entry.record for entry in tournament.entries)
    return has_records and days <= _POSTING_DAYS and shared >= max(8, _NEARLY_ALL * size)


# From tournaments to the tables that the reader of entries takes: entries, their lists and their matches.


_CONSTRUCTED_DECK = 60
# Each header, with its role. The others are there for conditions such as source=melee.
_ENTRY_COLUMNS = {"entry": "entry", "date": "period", "tournament id": "tournament", "player": "player"}
_ENTRY_COLUMNS |= {"wins": "wins", "losses": "losses", "list": "list", "tournament": "", "source": "", "players": ""}
_LIST_COLUMNS = {"list": "list", "card": "card", "copies": "copies"}
_MATCH_COLUMNS = {"Player1": "entry", "Player2": "opposing_entry", "Result": "winner"}


def _as_parts(tournaments: Sequence[Tournament], name: str, notes: list[Note]) -> list[Part[Any]]:
    """The three tables, which messages call `name`. Their ids, such as "e:7", cannot clash with another table's."""
    sizes = [entry.size for tournament in tournaments for entry in tournament.entries]
    least = _CONSTRUCTED_DECK if sizes and np.median(sizes) >= _CONSTRUCTED_DECK else 1
    entries: list[tuple[str, ...]] = []
    matches: list[tuple[str, ...]] = []
    lists: dict[Cards, str] = {}
    for number, tournament in enumerate(tournaments):
        complete = [entry for entry in tournament.entries if least <= entry.size <= MAX_DECK_SIZE]
        source = tournament.site.partition(".")[0]
        source += "-league" if source == "mtgo" and "league" in tournament.name.casefold() else ""
        about = tournament.name, source, str(tournament.players)
        names = Counter(entry.player for entry in tournament.entries)
        ids = {}
        for entry in complete:
            entry_id, list_id = f"e:{len(entries)}", lists.setdefault(entry.cards, f"l:{len(lists)}")
            record = map(str, entry.record or ("", ""))
            entries.append((entry_id, str(tournament.day), f"t:{number}", entry.player, *record, list_id, *about))
            if entry.player and names[entry.player] == 1:
                ids[entry.player] = entry_id
        for player, opponent, result in tournament.matches:
            sides = ids.get(player), ids.get(opponent) if opponent else "bye"
            if sides[0] and sides[1] and sides[0] != sides[1]:
                matches.append((sides[0], sides[1], result))

    unlisted = sum(tournament.players for tournament in tournaments) - len(sizes)
    unmatched = sum(len(tournament.matches) for tournament in tournaments) - len(matches)
    odd_size = f"whose list has not {least} to {MAX_DECK_SIZE} cards"
    notes += left_out("players_without_list", unlisted, "player", "of the standings without a list")
    notes += left_out("odd_list_sizes", len(sizes) - len(entries), "entry", odd_size)
    notes += left_out("matches_without_list", unmatched, "match", "of players who have no list, or several")
    if not entries:
        return []
    sites = sorted({tournament.site for tournament in tournaments} - {""})
    origin = f"tournament files from {', '.join(sites)}" if sites else "tournament files"
    ids_by_card = (list_id for cards, list_id in lists.items() for _ in cards)
    columns = ids_by_card, (card for card, _ in chain(*lists)), (str(copies) for _, copies in chain(*lists))
    tables = {ENTRIES: _table(name, _ENTRY_COLUMNS, zip(*entries, strict=True))}
    tables[LISTS] = _table(name, _LIST_COLUMNS, columns)
    if any(opponent != "bye" for _, opponent, _ in matches):
        tables[PAIRINGS] = _table(name, _MATCH_COLUMNS, zip(*matches, strict=True))
    return [Part(kind, table, name, origin) for kind, table in tables.items()]


def _table(name: str, roles: Mapping[str, str], columns: Iterable[Iterable[str]]) -> Table:
    cells = pd.DataFrame({at: categorical(np.fromiter(texts, object)) for at, texts in enumerate(columns)})
    positions = {role: at for at, role in enumerate(roles.values()) if role}
    return Table(Grid(name, cells, ".", unit="row"), cells, tuple(roles), positions, named=frozenset(positions))

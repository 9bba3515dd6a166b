"""One tournament's file."""

import datetime
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePath
from typing import Any

from deckflux.core.cards import COMMANDER_DECK
from deckflux.core.errors import InputError
from deckflux.core.names import card_key, fold, front_face
from deckflux.io import values
from deckflux.io.json_values import text_of, whole_of
from deckflux.io.readers.common.outcomes import is_bye
from deckflux.io.readers.list_table import COMPANIONS
from deckflux.io.readers.tournament_files.formats import formats_of

Cards = tuple[tuple[str, int], ...]  # each card's name and copies
Record = tuple[int, int]  # wins and losses

_MOST_COMMANDERS = 2


@dataclass(frozen=True, slots=True)
class Entry:
    player: str
    cards: Cards
    record: Record | None

    @property
    def size(self) -> int:
        return sum(copies for _, copies in self.cards)


@dataclass(frozen=True, slots=True)
class Match:
    """The opponent of a bye is "". `result` is as in "2-1-0", or "" if there is none."""

    player: str
    opponent: str
    result: str


@dataclass(frozen=True, eq=False)
class Tournament:
    """Players' names are folded."""

    file: str
    name: str
    day: str
    address: str
    formats: tuple[str, ...]
    entries: tuple[Entry, ...] = ()
    matches: tuple[Match, ...] = ()
    players: int = 0  # with or without a list


def is_tournament(document: object) -> bool:
    return isinstance(document, dict) and isinstance(document.get("Tournament"), dict) and "Decks" in document


def read_heading(document: Mapping[str, Any], file: str, wanted_format: str | None) -> Tournament:
    """The tournament without its players."""
    about = document["Tournament"]
    stated = about.get("Formats") or about.get("Format") or []
    stated = [text_of(name) for name in (stated if isinstance(stated, list) else re.split("[,;]", str(stated)))]
    name = text_of(about.get("Name"))
    formats = formats_of([*filter(None, stated)], [name, PurePath(file).stem], wanted_format)
    try:
        day = datetime.date.fromisoformat(text_of(about.get("Date"))[:10]).isoformat()
    except ValueError:
        raise InputError(f"{about.get('Date')!r} is not a date such as 2025-03-01", file, "Tournament.Date") from None
    return Tournament(file, name, day, text_of(about.get("Uri")), formats)


def read_players(document: Mapping[str, Any], heading: Tournament) -> Tournament:
    file = heading.file
    matches = tuple(_matches(document, file))
    standings = {fold(text_of(row.get("Player"))): row for _, row in _objects(document, "Standings", file)}
    decks = [(fold(text_of(deck.get("Player"))), place, deck) for place, deck in _objects(document, "Decks", file)]
    records = _counted_records(matches)
    if not all(player in records for player, _, _ in decks):  # the rounds are only those of the best
        records = {}
    records |= _stated_records(standings)
    entries = tuple(
        Entry(player, _cards(deck, file, place), records.get(player) or _score(text_of(deck.get("Result"))))
        for player, place, deck in decks
    )
    players = max(len(entries), len(standings))
    return replace(heading, entries=entries, matches=matches, players=players)


def _objects(parent: Mapping[str, Any], key: str, file: str, within: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects in a list that may be missing or null, each with its place."""
    items = parent.get(key) or []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError("this should be a list of objects", file, within + key)
    return ((f"{within}{key}[{at}]", item) for at, item in enumerate(items))


def _cards(deck: Mapping[str, Any], file: str, place: str) -> Cards:
    """The main deck, with the sideboard's companion; or with all of it, if that holds the deck's commanders."""
    main, side = (_board(deck, board, file, place) for board in ("Mainboard", "Sideboard"))
    companions = Counter({name: 1 for name in side if _is_companion(name)})
    lacking = COMMANDER_DECK - main.total()
    has_commanders = 0 < lacking <= _MOST_COMMANDERS and lacking in (side.total(), (side - companions).total())
    main.update(side if has_commanders else companions)
    return tuple(_shared(line) for line in sorted(main.items()))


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
def _is_companion(name: str) -> bool:
    return card_key(name) in COMPANIONS


@lru_cache(maxsize=1 << 16)
def _shared(line: tuple[str, int]) -> tuple[str, int]:
    """One object for the many lists that have this line."""
    return line


def _stated_records(standings: Mapping[str, Mapping[str, Any]]) -> dict[str, Record]:
    """Empty for standings that give only points, with 0 for everyone's wins."""
    stated = ((player, whole_of(row.get("Wins")), whole_of(row.get("Losses"))) for player, row in standings.items())
    records = {player: (wins, losses) for player, wins, losses in stated if wins is not None and losses is not None}
    return records if any(map(any, records.values())) else {}


@lru_cache(maxsize=1024)
def _score(result: str) -> Record | None:
    """Of a match, as in "2-1-0", or of a league's entry, as in "5-0"."""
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
                yield Match(player, opponent, result if _score(result) else "")


def _counted_records(matches: tuple[Match, ...]) -> dict[str, Record]:
    """As in standings, a bye is a win."""
    records: dict[str, Record] = {}
    for match in matches:
        own, other = (_score(match.result) or (0, 0)) if match.opponent else (1, 0)
        for player, lead in ((match.player, own - other), (match.opponent, other - own)):
            wins, losses = records.get(player, (0, 0))
            records[player] = wins + (lead > 0), losses + (lead < 0)
    records.pop("", None)
    return records

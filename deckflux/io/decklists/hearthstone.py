"""Hearthstone's formats: HearthstoneJSON card files, deck codes, clipboard text and Firestone's statistics."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from deckflux.core.cards import HEARTHSTONE_DECKS, Card
from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note, info, warning
from deckflux.core.words import counted, quoted
from deckflux.io.decklists.draft import (
    MOST_COPIES,
    MOST_MANA,
    Draft,
    Line,
    check_whole,
    opens_list,
    parse_header,
    size_of,
)
from deckflux.io.sources import files_in, moment_of, number_in, text_of, whole_of
from deckflux.io.values import clean

_NUMBERS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_PLAIN_DRAW = re.compile(rf"(?:battlecry: )?(?:draw|each player draws) (\d+|{'|'.join(_NUMBERS)}) cards?")
# VANILLA is the retired Classic format, with its cards as they were in 2014. The next two hold former Core cards.
_SET_RANKS = {"VANILLA": -2, "CORE_HIDDEN": -1, "PLACEHOLDER_202204": -1, "CORE": 1}
_MOST_COMPANIONS = 9  # of a "Fabled+" card
_TWO_WORD_CLASSES = {"DEMONHUNTER": "Demon Hunter", "DEATHKNIGHT": "Death Knight"}


@dataclass(frozen=True)
class CardEntry:
    card: Card
    number: int  # in deck codes
    card_class: str  # "" for a neutral card
    collectible: bool
    legendary: bool
    companions: int = 0  # at most this many cards that cannot be collected come into a deck with it


@dataclass(frozen=True)
class HearthstoneCards:
    path: Path
    by_number: Mapping[int, CardEntry]  # the numbers in deck codes
    by_id: Mapping[str, CardEntry]  # the ids in game logs
    by_name: Mapping[str, CardEntry]  # folded names of collectible cards, each with its current printing
    by_name_and_set: Mapping[tuple[str, str], CardEntry]  # both folded

    def find(self, name: str, card_set: str = "") -> CardEntry | None:
        """The printing in this set, or else the current one."""
        return self.by_name_and_set.get((fold(name), fold(card_set))) or self.by_name.get(fold(name))


def read_hearthstone_cards(path: Path) -> HearthstoneCards:
    records = [record for file in files_in(path) if is_hearthstone(document := file.json()) for record in document]
    if not records:
        raise InputError("this is not a HearthstoneJSON card file: no card has a 'name' and a 'dbfId'", path)
    return hearthstone_cards(records, path)


def is_hearthstone(document: Any) -> bool:
    return isinstance(document, list) and any(map(_is_card, document))


def hearthstone_cards(records: list[Any], path: Path) -> HearthstoneCards:
    entries = [(record, _card_entry(record, path)) for record in records if _is_card(record)]
    # A hero portrait is collectible too, but has no cost, and may share its name with a card.
    playable = [entry for record, entry in entries if entry.collectible and "cost" in record]
    playable.sort(key=lambda entry: (_SET_RANKS.get(entry.card.card_set.upper(), 0), entry.number))  # today's last
    return HearthstoneCards(
        path,
        by_number={entry.number: entry for _, entry in entries},
        by_id={str(record.get("id")): entry for record, entry in entries},
        by_name={fold(entry.card.name): entry for entry in playable},
        by_name_and_set={(fold(entry.card.name), fold(entry.card.card_set)): entry for entry in playable},
    )


def class_name(key: str) -> str:
    """A class as people write it, from the game's DEMONHUNTER or mage."""
    return _TWO_WORD_CLASSES.get(key.upper(), key.title())


def _is_card(record: Any) -> bool:
    return isinstance(record, dict) and {"name", "dbfId"} <= record.keys()


def plain_draws(text: str) -> int:
    """The cards that playing this text always draws. Triggers, choices, conditions and searches count as none.

    >>> plain_draws("<b>Battlecry:</b> Draw 2 cards."), plain_draws("If your hand is empty, draw a card.")
    (2, 0)
    """
    # A line that is bold from end to end is a keyword of its own, such as Taunt.
    text = re.sub(r"(?m)^(?:\[x])?<b>[^:<-]*</b> *$", ".", text)
    words = fold(re.sub(r"<[^>]*>|\[x]", "", text).replace("_", " "))
    total = 0
    for sentence in words.split("."):
        if found := _PLAIN_DRAW.fullmatch(sentence.strip()):
            total += _NUMBERS.get(found[1]) or int(found[1])
        elif re.search(r"choose|(?<!battlecry)(?<!overload):|\bif\b|\bwhen|\bafter\b|\bat the\b", sentence):
            break  # what follows may hang on this condition
    return total


def _companions(text: str) -> int:
    """How many cards at most a card with this text brings into a deck."""
    found = re.search(r"<b>[^<]*\bFabled(\+?)", text) or re.match(r"(?:\[x])?Fabled(\+?)", text)
    return 0 if not found else _MOST_COMPANIONS if found[1] else 2


def _card_entry(record: Mapping[str, Any], path: Path) -> CardEntry:
    name, cost, text = record["name"], whole_of(record.get("cost", 0)), record.get("text", "")
    number = whole_of(record["dbfId"])
    if isinstance(name, dict):
        raise InputError("this card file holds every language; use the one for a single language, such as enUS", path)
    if not (isinstance(name, str) and cost is not None and number is not None):
        raise InputError("'name' must be text, and 'cost' and 'dbfId' whole numbers", path, f"card {name!r}")
    card_class = str(record.get("cardClass") or record.get("playerClass") or "NEUTRAL")
    card_set, types = str(record.get("set", "")), str(record.get("type", "")).title()
    return CardEntry(
        Card(clean(name), cost, draws=plain_draws(str(text)), card_set=card_set, types=types),
        number=number,
        card_class="" if card_class == "NEUTRAL" else class_name(card_class),
        collectible=bool(record.get("collectible")),
        legendary=record.get("rarity") == "LEGENDARY",
        companions=_companions(str(text)),
    )


# Hearthstone deck codes, with the cards that a collectible-only card file lacks.


_FULL_FILE = "HearthstoneJSON's full cards.json"
_FARTHEST_COMPANION = 500  # in card numbers: those of 2025 lie within 20 of their Fabled card
_ASSUMED_ASSEMBLY_COST = 6  # two of Zilliax's modules cost 6.25 on average


def add_deck_code(draft: Draft, code: str, cards: HearthstoneCards | None, place: str) -> None:
    """Give the draft the code's cards, and its class unless the draft has one."""
    from hearthstone.deckstrings import parse_deckstring

    file = draft.file
    try:
        counts, heroes, _, sideboards = parse_deckstring(code + "=" * (-len(code) % 4))
    except (ValueError, EOFError, TypeError):
        raise InputError("this deck code is cut short or damaged; copy it again", file, place) from None
    if cards is None:
        cause = "a deck code holds only card numbers; give a HearthstoneJSON card file too"
        raise InputError(cause, file, place, option="meta.card_file")
    numbers = [number for number, _ in counts]
    owners = _owners_of_missing(numbers, cards, file, place)
    lines, assumptions = [], draft.assumptions
    for number, copies in counts:
        copies = check_whole(copies, "copies", MOST_COPIES, file, place)
        card = cards.by_number[owners.get(number, number)].card
        name, cost = card.name, card.cost
        parts = [(part, count) for part, count, owner in sideboards if owner == number]
        is_assembled = bool(parts) and cost == 0  # a card that only carries its sideboard has a cost of its own
        if number in owners:
            name = f"{card.name}'s companion {number}"
            found = "lacks the companions of Fabled cards, so each is a stand-in that costs what its Fabled card does"
            assumptions.append(warning("assumed_companions", f"{cards.path.name} {found}; {_FULL_FILE} has them."))
        elif is_assembled and all(part in cards.by_number for part, _ in parts):
            cost = sum(cards.by_number[part].card.cost * count for part, count in parts)
        elif is_assembled:
            cost = _ASSUMED_ASSEMBLY_COST
            found = f"lacks the modules that set the cost of {name}, so it is assumed to cost {cost}"
            assumptions.append(warning("assumed_cost", f"{cards.path.name} {found}; {_FULL_FILE} has them."))
        lines.append(Line(name, copies, place, cost, card_set=card.card_set or None, is_assembled=is_assembled))
    entries = [cards.by_number.get(number) for number in [*heroes, *numbers]]
    draft.deck_class = draft.deck_class or next((each.card_class for each in entries if each and each.card_class), "")
    draft.lines = sorted(lines, key=lambda line: (line.cost, line.name))
    aside = [(cards.by_number[part].card.name, count) for part, count, _ in sideboards if part in cards.by_number]
    draft.lines += [Line(name, count, place, zone="aside") for name, count in aside]


def _owners_of_missing(numbers: list[int], cards: HearthstoneCards, file: Path, place: str) -> dict[int, int]:
    """The Fabled card that brings each card which the file lacks. Any other missing card is an error."""
    room = {number: cards.by_number[number].companions for number in numbers if number in cards.by_number}
    owners = {}
    for missing in (number for number in numbers if number not in cards.by_number):
        near = [owner for owner, free in room.items() if free and abs(owner - missing) <= _FARTHEST_COMPANION]
        if not near:
            is_partial = all(entry.collectible for entry in cards.by_number.values())
            is_old = missing > max(cards.by_number)
            advice = f"use {_FULL_FILE}, or a newer one" if is_partial and not is_old else "use a newer card file"
            raise InputError(f"card number {missing} is not in {cards.path}; {advice}", file, place)
        owners[missing] = min((abs(owner - missing), owner) for owner in near)[1]
        room[owners[missing]] -= 1
    return owners


# The text that the game copies to the clipboard, and bare deck codes.


_CARD_LINE = re.compile(
    r"(?P<indent>#?\s*)(?P<copies>\d{1,9})\s*[x×]\s*\(\s*(?P<cost>\d{1,9})\s*\)\s*(?P<name>.+)", re.I
)
_CARD_LIKE = re.compile(r"#?\s*\d+\s*[x×]\W|.*\d[x×] \(\d+\)", re.I)
_CODE = re.compile(r"(?:(?P<label>[^#].*?)[\s:,;]+)?(?P<code>AAE[A-Za-z0-9+/]{9,}={0,2})")
_SIDEBOARD = re.compile(r"#?\s*sideboard\b", re.I)


def has_card_lines(text: str) -> bool:
    return any(_CARD_LINE.fullmatch(line.strip()) for line in text.splitlines())


def has_deck_codes(text: str) -> bool:
    return any(_CODE.fullmatch(line.strip()) for line in text.splitlines())


def read_clipboard(text: str, file: Path, cards: HearthstoneCards | None) -> list[Draft]:
    """The lists in a text. Each ends at its deck code, or where the next one's title or archetype begins."""
    blocks: list[dict[str, str]] = [{}]  # the lines by their places
    has_cards = has_code = False
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        is_code = bool(_CODE.fullmatch(line)) and not parse_header(line)
        is_cards = is_code or bool(_CARD_LINE.fullmatch(line))
        if (has_cards and opens_list(line)) or (has_code and is_cards):
            blocks.append({})
            has_cards = has_code = False
        if blocks[-1] or is_cards or parse_header(line) or _CARD_LIKE.match(line):
            blocks[-1][f"line {number}"] = line
        has_cards, has_code = has_cards or is_cards, has_code or is_code
    return [_clipboard_draft(block, file, cards) for block in blocks if block]


def _clipboard_draft(lines: Mapping[str, str], file: Path, cards: HearthstoneCards | None) -> Draft:
    draft, deck, aside = Draft(file, next(iter(lines))), list[Line](), list[Line]()
    sideboard_costs: Counter[int] = Counter()  # by the position of their card
    first_indent, in_sideboard = 0, False
    for place, line in lines.items():
        if header := parse_header(line):
            draft.add_header(*header, place)
        elif card := _CARD_LINE.fullmatch(line):
            indent = len(card["indent"].lstrip("#"))
            first_indent = first_indent if deck else indent
            copies = check_whole(int(card["copies"]), "copies", MOST_COPIES, file, place)
            cost = check_whole(int(card["cost"]), "a cost", MOST_MANA, file, place)
            # The game indents a sideboard by two spaces under the card that owns it.
            if in_sideboard or indent >= first_indent + 2:
                aside.append(Line(card["name"], copies, place, zone="aside"))
                sideboard_costs[len(deck) - 1] += 0 if in_sideboard else copies * cost
            else:
                deck.append(Line(card["name"], copies, place, cost))
        elif _CARD_LIKE.match(line):
            raise InputError(f"a card's line must read like '# 2x (3) Name', not {line!r}", file, place)
        elif code := _CODE.fullmatch(line):
            if code["label"]:
                draft.headers.setdefault("title", (code["label"].strip('"'), place))
            if not deck:
                add_deck_code(draft, code["code"], cards, place)
        elif _SIDEBOARD.match(line):
            in_sideboard = True
    if not draft.lines:
        draft.lines = [replace(line, is_assembled=0 < sideboard_costs[at] == line.cost) for at, line in enumerate(deck)]
        draft.lines += aside
    draft.apply_headers()
    return draft


# A file of Firestone's deck statistics: each deck code's games and wins in one format, range of ranks and window.


_ENTRY = "deckStats, entry"


@dataclass(frozen=True, eq=False)
class DeckStatistics:
    """One file. `lists` has archetype ("" if unnamed), class, code, games and wins, and is indexed from 1."""

    file: str
    updated: pd.Timestamp
    game_format: str
    ranks: str
    window: str
    lists: pd.DataFrame


def is_firestone(document: Any) -> bool:
    return isinstance(document, dict) and "deckStats" in document


def read_statistics(document: dict[str, Any], file: str) -> DeckStatistics:
    entries = document["deckStats"]
    if not isinstance(entries, list) or not entries:
        raise InputError("there are no decks here", file, "deckStats")
    rows = [_statistics_row(entry, file, f"{_ENTRY} {number}") for number, entry in enumerate(entries, start=1)]
    lists = pd.DataFrame(rows, range(1, len(rows) + 1), ["archetype", "class", "code", "games", "wins"])
    if (updated := moment_of(document.get("lastUpdated"))) is None:
        raise InputError("the file's date is missing or is not a date", file, "lastUpdated")
    game_format, ranks, window = (text_of(document.get(key)) for key in ("format", "rankBracket", "timePeriod"))
    return DeckStatistics(file, updated, game_format, ranks, window, lists)


def _statistics_row(entry: Any, file: str, place: str) -> tuple[str, str, str, float, float]:
    if not isinstance(entry, dict):
        raise InputError("this should be an object with archetypeName, decklist, totalGames and totalWins", file, place)
    games, wins = (number_in(entry, key, file, place) for key in ("totalGames", "totalWins"))
    if wins > games:
        raise InputError("there are more wins than games", file, place)
    name, deck_class, code = (text_of(entry.get(key)) for key in ("archetypeName", "playerClass", "decklist"))
    # A deck that fits no archetype goes by its class.
    is_unnamed = re.sub(r"\W", "", name.casefold()) == deck_class.casefold()
    return "" if is_unnamed else name, class_name(deck_class), code, games, wins


def firestone_lists(files: Sequence[DeckStatistics], cards: HearthstoneCards | None, notes: list[Note]) -> list[Draft]:
    """A list for each code of a named archetype, weighted by its games, the most played first."""
    drafts: dict[tuple[str, str], Draft] = {}
    for file in files:
        lists = file.lists[(file.lists["archetype"] != "") & (file.lists["code"] != "") & (file.lists["games"] > 0)]
        for entry, archetype, deck_class, code, games, _ in lists.itertuples(name=None):
            if (archetype, code) not in drafts:
                draft = Draft(Path(file.file), f"{_ENTRY} {entry}", archetype, deck_class=deck_class)
                add_deck_code(draft, code, cards, draft.place)
                drafts[archetype, code] = draft
            drafts[archetype, code].weight = (drafts[archetype, code].weight or 0) + games
    # Users cannot mend a list in these files, so one that cannot be played is left out.
    sizes = Counter(size_of(draft.deck) for draft in drafts.values())
    usual = HEARTHSTONE_DECKS if sizes.keys() & HEARTHSTONE_DECKS else [size for size, _ in sizes.most_common(1)]
    if odd := [draft.archetype for draft in drafts.values() if size_of(draft.deck) not in usual]:
        which = f"{counted(len(odd), 'list')} of {quoted(list(dict.fromkeys(odd)), 4)}"
        notes.append(info("odd_list_sizes", f"Left out {which}, for not holding {' or '.join(map(str, usual))} cards."))
    kept = [draft for draft in drafts.values() if size_of(draft.deck) in usual]
    return sorted(kept, key=lambda draft: -(draft.weight or 0))

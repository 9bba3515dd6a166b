"""Lists as lines like "4 Name": from MTG Arena, Magic Online, Pokémon TCG Live, Pocket and deck-building sites."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from deckflux.core.cards import COMMANDER_DECK
from deckflux.core.errors import InputError
from deckflux.io.decklists.draft import MOST_COPIES, Draft, Line, check_whole, commanders_among
from deckflux.io.decklists.headings import Heading, Zone, parse_heading
from deckflux.io.decklists.list_headers import OPENING_HEADERS, Headers, add_header, apply_headers, parse_header
from deckflux.io.values import clean

_CARD = re.compile(r"(?i)(?P<side>SB: *)?(?:[*•-] )?(?P<copies>\d{1,9})(?:(?: ?[x×])? (?:[-–—] )?|×)(?P<name>\S.*)")
_COUNT_LAST = re.compile(r"(?i)(?P<side>SB: *)?(?P<name>[^#/].*) [x×] ?(?P<copies>\d{1,9})")
# Pocket's energy is not cards, so its line only names the kinds.
_REMARK = re.compile(r"(?i)(//|#|\*\*|```).*|about|total cards.*|energy( types?)?: ?\D+")
_NAME = re.compile(r"Name:? (.+)")
_SET_FIRST = re.compile(r"\[\w{0,6}\] ")
_MAGIC_PRINTING = re.compile(r"(?: <[^>]*>)? [(\[](?P<set>\w{2,6}|)(?::\S+)?[)\]](?: \S+)?(?: [*(\[^#].*)?$")
_MARKS = re.compile(r"( \*\w+\*| #!?[^\W\d]\w*)+$")
_COMMANDER_MARK = re.compile(r"(?i)\*CMDR\*|#!Commander|\[Commander\b")
_POKEMON_PRINTING = re.compile(r" \(?(?P<set>[A-Z][A-Z0-9-]{1,6}[a-z]?|Energy)[ -][A-Z]*\d+[a-z]?\)?( PH)?$")
_SMALLEST_DECK, _USUAL_DECK, _LARGEST_SIDEBOARD = 40, 60, 15


@dataclass
class _Block:
    """The lines of one list, and where in it the reader is."""

    draft: Draft
    headers: Headers = field(default_factory=dict)
    paragraphs: list[list[Line]] = field(default_factory=lambda: [[]])  # of the main deck
    undrawn: list[Line] = field(default_factory=list)
    aside: list[Line] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    zone: Zone = "main"
    types: str = ""

    @property
    def has_deck(self) -> bool:
        return any(self.paragraphs)


def read_export(text: str, file: Path) -> list[Draft]:
    """No lists if the text is no such export. Sideboards are left out."""
    lines = [*map(clean, text.splitlines())]
    cards = {number: card for number, line in enumerate(lines, start=1) if (card := _card(line))}
    if len(cards) <= sum(bool(line) and not _REMARK.fullmatch(line) for line in lines) / 4:
        return []
    blocks, last_card = [_Block(Draft(file, "line 1"))], max(cards)
    for number, line in enumerate(lines, start=1):
        place = f"line {number}"
        if number in cards:
            _add_card(blocks[-1], cards[number], place)
            continue
        if number < last_card and _begins_another(blocks[-1], line):
            blocks.append(_Block(Draft(file, place)))
        _add_other(blocks[-1], line, place, is_above_card=number + 1 in cards)
    return [_draft(block) for block in blocks]


def _card(line: str) -> re.Match[str] | None:
    return _CARD.fullmatch(line) or _COUNT_LAST.fullmatch(line)


def _begins_another(block: _Block, line: str) -> bool:
    if not block.has_deck:
        return False
    if heading := parse_heading(line):
        return heading == Heading("main") and heading in block.headings
    header = parse_header(line)
    return bool(_NAME.fullmatch(line)) or (header is not None and header[0] in OPENING_HEADERS)


def _add_card(block: _Block, card: re.Match[str], place: str) -> None:
    copies = check_whole(int(card["copies"]), "copies", MOST_COPIES, block.draft.file, place)
    line = Line(card["name"], copies, place, types=block.types)
    if block.zone == "undrawn" or _COMMANDER_MARK.search(line.name):
        block.undrawn.append(replace(line, is_drawn=False))
    elif block.zone == "aside" or card["side"]:
        block.aside.append(line)
    else:
        block.paragraphs[-1].append(line)


def _add_other(block: _Block, line: str, place: str, is_above_card: bool) -> None:
    draft = block.draft
    if not line:
        _end_paragraph(block)
    elif heading := parse_heading(line):
        block.zone = heading.zone or ("aside" if block.zone == "aside" else "main")
        block.types = heading.types
        block.headings.append(heading)
    elif header := parse_header(line):
        add_header(block.headers, *header, draft.file, place)
    elif name := _NAME.fullmatch(line):
        draft.name = name[1]
    elif _REMARK.fullmatch(line):
        block.types = ""  # it may be a heading of the user's own
    elif block.has_deck or block.headings or re.match(r"[-−]?\d", line):
        raise InputError(f"a card's line must read like '4 Name', not {line[:80]!r}", draft.file, place)
    elif is_above_card:
        draft.assumptions.append(f"{draft.file}, {place}: {line[:80]!r} has no count, so it was not read as a card.")


def _end_paragraph(block: _Block) -> None:
    if block.paragraphs[-1] and not any(heading.is_pokemon for heading in block.headings):
        block.types = ""
    if block.zone == "undrawn" and block.undrawn:
        block.zone = "main"
    block.paragraphs.append([])


def _draft(block: _Block) -> Draft:
    paragraphs = [each for each in block.paragraphs if each]
    names = [line.name for each in paragraphs for line in each]
    is_pokemon = any(heading.is_pokemon for heading in block.headings)
    is_pokemon = is_pokemon or sum(bool(_POKEMON_PRINTING.search(name)) for name in names) > len(names) / 2
    is_parted = block.aside or any(heading.types or heading.zone == "aside" for heading in block.headings)
    aside = paragraphs.pop() if not (is_pokemon or is_parted) and _ends_in_sideboard(paragraphs) else block.aside
    main = [line for each in paragraphs for line in each]
    lines = main + (block.undrawn or commanders_among(aside, main))
    block.draft.lines = [_without_printing(line, is_pokemon) for line in lines]
    apply_headers(block.draft, block.headers)
    return block.draft


def _ends_in_sideboard(paragraphs: list[list[Line]]) -> bool:
    """Magic Online sets it apart by nothing but an empty line. So do people their lands, which complete the deck."""
    if len(paragraphs) < 2:
        return False
    *before, last = (sum(line.copies for line in each) for each in paragraphs)
    completes = sum(before) + last == _USUAL_DECK or (sum(before) + last == COMMANDER_DECK and last > 2)
    least = _SMALLEST_DECK if len(before) == 1 else _USUAL_DECK
    return sum(before) >= least and last <= _LARGEST_SIDEBOARD and not completes


def _without_printing(line: Line, is_pokemon: bool) -> Line:
    name = line.name[first.end() :] if (first := _SET_FIRST.match(line.name)) else line.name
    name = _MARKS.sub("", name)
    if printing := (_POKEMON_PRINTING if is_pokemon else _MAGIC_PRINTING).search(name):
        return replace(line, name=name[: printing.start()], printed_in=printing["set"].upper())
    return replace(line, name=name)

"""Deck lists as other games' clients and deck-building sites export them: lines like "4 Name", .dek, .ydk and ydke."""

import base64
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain
from pathlib import Path
from xml.etree import ElementTree

from deckflux.core.cards import COMMANDER_DECK, is_basic_land
from deckflux.core.errors import InputError
from deckflux.core.names import card_key
from deckflux.io.decklists.draft import (
    CARD_NUMBER,
    MOST_COPIES,
    USUAL_SIZES,
    ZONES,
    Draft,
    Line,
    Zone,
    check_whole,
    numbered,
    opens_list,
    parse_header,
    parse_number,
    size_of,
    zone_of_category,
)
from deckflux.io.values import clean


@dataclass(frozen=True)
class _Heading:
    zone: Zone | None = None  # None for a heading within a zone
    types: str = ""
    is_pokemon: bool = False


_TYPES = (
    "Creature,Land,Spell,Instant,Sorcery,Artifact,Enchantment,Planeswalker,Battle,Monster,Trap,Character,Event,Stage"
)
_POKEMON_TYPES = "Pokémon,Basic Pokémon,Stage 1 Pokémon,Stage 2 Pokémon,Trainer,Item,Supporter,Tool,Stadium,Energy"
_HEADINGS = {
    **{word: _Heading(zone) for word, zone in ZONES.items()},
    **{card_key(types): _Heading(types=types) for types in _TYPES.split(",")},
    **{card_key(types): _Heading("main", types, is_pokemon=True) for types in _POKEMON_TYPES.split(",")},
    **dict.fromkeys(("other", "other spell", "instants and sorcery"), _Heading(types="Spell")),
    "basic": _Heading("main", "Basic Pokémon", is_pokemon=True),
}
_WORDS = re.compile(r"(?:(?://|#+|!) ?(?:\d+ )?)?(?P<words>.+?)(?: cards)? ?(?:[:(\[-] ?\d* ?[)\]]?:?)?")


def _parse_heading(line: str) -> _Heading | None:
    """What a line such as "Sideboard" or "Pokémon: 12" begins; None if it is no heading.

    >>> _parse_heading("// 20 Lands").types, _parse_heading("SIDEBOARD:").zone, _parse_heading("20 Lands")
    ('Land', 'aside', None)
    """
    found = _WORDS.fullmatch(" ".join(line.casefold().split()))
    if found is None or "/" in found["words"]:
        return None
    words = card_key(found["words"])
    return _HEADINGS.get(words) or _HEADINGS.get(re.sub("s$", "", re.sub("ies$", "y", words)))


# A card's line is its copies, its name, and then any of: the printing, marks, [categories] and labels.


_BEGIN, _COPIES = r"(?i:(?P<side>SB: *))?(?:[*•-] )?", r"(?P<copies>\d{1,9})"
_COUNT_FIRST = re.compile(rf"{_BEGIN}{_COPIES}(?:(?:X| ?[x×])? (?:[-–—] )?|×|x(?=[A-Z]))(?P<name>\S.*)")
_COUNT_LAST = re.compile(rf"{_BEGIN}(?P<name>[^#/].*) [xX×] ?{_COPIES}")
_CAPITAL_X = re.compile(rf"{_BEGIN}{_COPIES} X (?P<name>\S.*)")
_SET_FIRST = re.compile(r"\[\w{0,6}(?::\S+)?\] ")
_AFTER_NAME = re.compile(
    r"(?: <[^>]*>)? (?:(?:\((?P<set>\w{2,6}|)(?::\S+)?\)|\[(?!LAND\])(?P<code>[A-Z0-9_]{2,6}|[a-z0-9]{3}|)(?::\S+)?\])"
    r"(?: [^\s*(\[^#]+)?|(?=\[[^]]*\](?: [*(\[^#]|$)|\*\w+\*|[#^]!?[^\W\d]).*)(?: [*(\[^#].*)?$"
)
_COMMANDER_MARK = re.compile(r"(?i)\*CMDR\*|#!Commander")
_POKEMON_PRINTING = re.compile(r" \(?(?P<set>[A-Z][A-Z0-9-]{1,6}[a-z]?|Energy)[ -][A-Z]*\d+[a-z]?\)?( PH)?$")
# Pocket's energy is not cards, so its line only names the kinds.
_REMARK = re.compile(r"(?i)(//|#|\*\*|```).*|about|total cards.*|energy( types?)?: ?\D+")
_TITLE = re.compile(r"Name:? (.+)")
_LONGEST_LINE = 500


def _card_lines(lines: Sequence[str]) -> dict[int, tuple[Line, str]]:
    """By line number, each card with its category. "2 X Speed" and "7 Fish x3" are read as most lines are written."""
    rare = (_CAPITAL_X, _COUNT_LAST)
    counted = [line for line in lines if _COUNT_FIRST.fullmatch(line) or _COUNT_LAST.fullmatch(line)]
    usual = [form for form in rare if 2 * sum(bool(form.fullmatch(line)) for line in counted) > max(len(counted), 2)]
    cards = {}
    for number, line in enumerate(lines, start=1):
        found = next(filter(None, (form.fullmatch(line) for form in (*usual, _COUNT_FIRST, _COUNT_LAST))), None)
        if found and len(line) <= _LONGEST_LINE:
            cards[number] = _card(found, f"line {number}")
    return cards


def _card(found: re.Match[str], place: str) -> tuple[Line, str]:
    text = found["name"][first.end() :] if (first := _SET_FIRST.match(found["name"])) else found["name"]
    name, rest, printed_in = text, "", ""
    if after := _AFTER_NAME.search(text):
        name, rest = text[: after.start()], text[max(after.start(), after.end("code")) :]
        printed_in = (after["set"] or after["code"] or "").upper()
    categories = next(iter(re.findall(r"\[([^]]*)\]", rest)), "")
    zone = "aside" if found["side"] else zone_of_category(categories)
    category = re.split("[,{]", categories)[0]
    types = (_parse_heading(category) or _Heading()).types
    line = Line(name, int(found["copies"]), place, types=types, printed_in=printed_in, zone=zone)
    return numbered(replace(line, zone="undrawn") if _COMMANDER_MARK.search(rest) else line, name), category


# A file of such lines, between headings and remarks.


@dataclass
class _Block:
    """The lines of one list, and where in it the reader is."""

    draft: Draft
    paragraphs: list[list[Line]] = field(default_factory=lambda: [[]])
    headings: list[_Heading] = field(default_factory=list)
    zone: Zone = "main"
    types: str = ""
    uncounted: Line | None = None  # a line just above the first card, which is a title or a card without its count

    @property
    def has_deck(self) -> bool:
        return any(line.zone == "main" for line in chain(*self.paragraphs))


def read_export(text: str, file: Path) -> list[Draft]:
    """The lists in lines like "4 Name"; none if the text is no such export."""
    # One Piece's lists are also passed around on one line.
    lines = [*map(clean, re.sub(rf"(?<=\d)[ ,;]+(?=\d+x(?:{CARD_NUMBER.pattern}))", "\n", text).splitlines())]
    cards = _card_lines(lines)
    if len(cards) <= sum(bool(line) and not _REMARK.fullmatch(line) for line in lines) / 4:
        return []
    has_land_category = any(card.types == "Land" for card, _ in cards.values())
    blocks, last_card = [_Block(Draft(file, "line 1"))], max(cards)
    for number, line in enumerate(lines, start=1):
        block = blocks[-1]
        if number in cards:
            card, category = cards[number]
            check_whole(card.copies, "copies", MOST_COPIES, file, card.place)
            types = card.types or block.types or ("Spell" if category and has_land_category else "")
            zone = block.zone if card.zone == "main" else card.zone
            block.paragraphs[-1].append(replace(card, types=types, zone=zone))
        elif line and number + 1 in cards and line == cards[number + 1][1]:  # Archidekt's heading for a category
            block.zone, block.types = "main", ""
            block.headings.append(_Heading(types=line))
        else:
            if number < last_card and _begins_another(block, line):
                blocks.append(_Block(Draft(file, f"line {number}")))
            _add_other(blocks[-1], line, f"line {number}", is_above_card=number + 1 in cards)
    return [_draft(block) for block in blocks]


def _begins_another(block: _Block, line: str) -> bool:
    if heading := _parse_heading(line):
        return heading == _Heading("main") and heading in block.headings and block.has_deck
    return (bool(_TITLE.fullmatch(line)) or opens_list(line)) and block.has_deck


def _add_other(block: _Block, line: str, place: str, is_above_card: bool) -> None:
    if not line:
        if block.paragraphs[-1] and not any(heading.is_pokemon for heading in block.headings):
            block.types = ""
        if block.paragraphs[-1] and block.zone == "undrawn":
            block.zone = "main"
        block.paragraphs.append([])
    elif heading := _parse_heading(line):
        block.zone = heading.zone or ("aside" if block.zone == "aside" else "main")
        block.types = heading.types
        block.headings.append(heading)
        block.paragraphs.append([])
    elif header := parse_header(line):
        block.draft.add_header(*header, place)
    elif name := _TITLE.fullmatch(line):
        block.draft.name = name[1]
    elif _REMARK.fullmatch(line):
        block.types = ""  # it may be a heading of the user's own
    elif block.headings or block.has_deck or re.match(r"[-−]?\d", line):
        raise InputError(f"a card's line must read like '4 Name', not {line[:80]!r}", block.draft.file, place)
    elif is_above_card:
        block.uncounted = Line(line[:80], 0, place)


def _draft(block: _Block) -> Draft:
    draft, paragraphs = block.draft, [each for each in block.paragraphs if each]
    lines = [*chain(*paragraphs)]
    is_parted = any(each.types or each.zone == "aside" for each in block.headings)
    are_pokemon = 2 * sum(bool(_POKEMON_PRINTING.search(line.name)) for line in lines) > len(lines)
    if any(CARD_NUMBER.search(line.name) for line in lines):
        draft.game, draft.lines = "One Piece", _with_leader(lines, draft.file)
    elif are_pokemon or any(heading.is_pokemon for heading in block.headings):
        draft.game, draft.lines = "Pokémon", [*map(_without_pokemon_set, lines)]
    elif lines and not is_parted and all(line.zone != "aside" for line in lines):
        draft.lines = _with_commanders(_with_sideboard(paragraphs, draft.file))
    elif lines:
        draft.lines = _with_commanders(paragraphs)
    size, bare = size_of(draft.deck), block.uncounted
    if bare and size not in USUAL_SIZES and any(size + copies in USUAL_SIZES for copies in range(1, 5)):
        cause = f"{bare.name!r} has no count, and the list has {size} cards without it"
        raise InputError(f"{cause}; put its copies before a card, or '#' before a title", draft.file, bare.place)
    draft.apply_headers()
    return draft


def _without_pokemon_set(line: Line) -> Line:
    printing = _POKEMON_PRINTING.search(line.name)
    return replace(line, name=line.name[: printing.start()], printed_in=printing["set"].upper()) if printing else line


# The parts of a list that no heading marks.


_LIMITED_DECK, _USUAL_DECK, _YORION_DECK, _USUAL_SIDEBOARD, _ONE_PIECE_DECK = 40, 60, 80, 15, 50


def _moved(lines: Sequence[Line], zone: Zone) -> list[Line]:
    return [replace(line, zone=zone) if line.zone != "undrawn" else line for line in lines]


def _with_sideboard(paragraphs: list[list[Line]], file: Path) -> list[list[Line]]:
    """Magic Online parts a sideboard from its deck by an empty line, but so do people their lands from their spells."""
    sizes = [*accumulate(size_of(line for line in each if line.zone == "main") for each in paragraphs)]
    total, last, first = sizes[-1], size_of(paragraphs[-1]), next((at for at, size in enumerate(sizes) if size), 0)
    basics = [at for at, each in enumerate(paragraphs) if any(is_basic_land(line.name) for line in each)]
    is_yorion = total == _YORION_DECK and last > _USUAL_SIDEBOARD and not (sizes[0] == _USUAL_DECK and 0 in basics)
    if is_yorion or total in (_USUAL_DECK, COMMANDER_DECK) or size_of(chain(*paragraphs)) == COMMANDER_DECK:
        if sizes in ([_LIMITED_DECK, _USUAL_DECK], [_USUAL_DECK, COMMANDER_DECK]) and basics == [0]:
            cause = f"these {last} cards may be a sideboard, or the rest of a deck of {total}"
            advice = "write 'Sideboard' above them, or remove the empty line"
            raise InputError(f"{cause}; {advice}", file, paragraphs[1][0].place)
        return paragraphs
    whole, likely = [], []  # the paragraphs at which the deck may end
    for at, size in enumerate(sizes[:-1]):
        is_long = total - size > _USUAL_SIDEBOARD
        if size < (_LIMITED_DECK if at == first else _USUAL_DECK) or (is_long and basics and basics[0] > at):
            continue
        if size in (_LIMITED_DECK, _USUAL_DECK, _YORION_DECK) or COMMANDER_DECK - 2 <= size <= COMMANDER_DECK:
            whole.append(at)
        elif at == len(sizes) - 2 and (basics or not is_long):
            likely.append(at)
    end = max(whole or likely, default=len(paragraphs))
    return [each if at <= end else _moved(each, "aside") for at, each in enumerate(paragraphs)]


def _with_commanders(paragraphs: Sequence[list[Line]]) -> list[Line]:
    """One or two cards on their own, after or before all others, are commanders if they make the deck 100."""
    lines = [*chain(*paragraphs)]
    for ends in () if any(line.zone == "undrawn" for line in lines) else (paragraphs[-1], paragraphs[0]):
        if size_of(ends) <= 2 and size_of([x for x in lines if x.zone == "main" or x in ends]) == COMMANDER_DECK:
            return [replace(line, zone="undrawn") if line in ends else line for line in lines]
    return lines


def _with_leader(lines: list[Line], file: Path) -> list[Line]:
    """One Piece's exports begin or end with the leader, which starts in play."""
    if size_of([line for line in lines if line.zone == "main"]) != _ONE_PIECE_DECK + 1:
        return lines
    if (leader := next((line for line in (lines[0], lines[-1]) if line.copies == 1), None)) is None:
        raise InputError("these 51 cards hold a leader; put it on the first line", file, lines[0].place)
    return [replace(line, zone="undrawn") if line is leader else line for line in lines]


# Magic Online's .dek, and Yu-Gi-Oh!'s .ydk and ydke links, which have a card's number for each copy.


_YDKE = re.compile(r"(?:(?P<title>[^#].*?)[\s:,;]+)?ydke://(?P<parts>\S*)")


def read_deck_file(text: str, file: Path) -> list[Draft]:
    """The lists in a .dek or .ydk file, or in ydke links; none if the text is none of these."""
    if re.match(r"\s*(<\?xml[^>]*>\s*)?<Deck\b", text):
        return [_read_dek(text, file)]
    is_ydk = re.search(r"(?m)^\s*#main\s*$", text) and re.search(r"(?m)^\s*\d{1,10}\s*(--.*)?$", text)
    return _read_ydk(text, file) if is_ydk or "ydke://" in text else []


def _read_dek(text: str, file: Path) -> Draft:
    try:
        entries = ElementTree.fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", text)).findall("Cards")
    except ElementTree.ParseError as error:
        raise InputError(f"the XML is cut short or damaged ({error})", file) from None
    main: list[Line] = []
    aside: list[Line] = []
    for number, entry in enumerate(entries, start=1):
        place = f"card {number}"
        quantity = parse_number(entry.get("Quantity", ""), "a quantity", file, place)
        if not (name := entry.get("Name") or entry.get("CatID")):
            raise InputError("this card has no Name", file, place)
        line = Line(name, check_whole(quantity, "copies", MOST_COPIES, file, place), place)
        (aside if entry.get("Sideboard", "").casefold() == "true" else main).append(line)
    return Draft(file, "line 1", file.stem, lines=_with_commanders([main, _moved(aside, "aside")]))


def _read_ydk(text: str, file: Path) -> list[Draft]:
    """A link is a whole list, and takes the headers above it."""
    drafts, is_main = [Draft(file, "line 1", game="Yu-Gi-Oh!")], False
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        draft, place = drafts[-1], f"line {number}"
        if header := parse_header(line):
            draft.add_header(*header, place)
        elif link := _YDKE.fullmatch(line):
            draft.name, draft.lines, is_main = link["title"] or "", _linked_cards(link["parts"], file, place), False
            drafts.append(Draft(file, f"line {number + 1}", game=draft.game))
        elif line.startswith(("#main", "#extra", "#side", "!side", "!extra")):
            is_main = line.startswith("#main")
        elif card := re.match(r"\d{1,10}(?=$|\s)", line):
            draft.lines.append(Line(str(int(card[0])), 1, place, zone="main" if is_main else "aside"))
        elif (is_main or "ydke://" in line) and line and not line.startswith("#"):
            raise InputError(f"a line must be a card's number or one ydke link, not {line[:80]!r}", file, place)
    for draft in (drafts := [draft for draft in drafts if draft.lines]):
        draft.apply_headers()
    return drafts


def _linked_cards(link: str, file: Path, place: str) -> list[Line]:
    """The main, extra and side deck each end in "!", and are base64 of four bytes a card."""
    try:
        main, extra, side, _ = (base64.b64decode(part, validate=True) for part in link.split("!"))
        decks: dict[Zone, bytes] = {"main": main, "aside": extra + side}
        cards = [(zone, card) for zone, data in decks.items() for (card,) in struct.iter_unpack("<I", data)]
    except (ValueError, struct.error):
        raise InputError("this ydke link is cut short or damaged; copy it again", file, place) from None
    return [Line(str(card), 1, place, zone=zone) for zone, card in cards]

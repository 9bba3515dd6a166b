"""One deck as MTG Arena, Magic Online or Pokémon TCG Live exports it, or as .ydk. None of these states costs."""

import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from deckflux.core.errors import InputError
from deckflux.io.decklists.draft import MOST_COPIES, Draft, Line, check_whole, parse_number

_CARD = re.compile(r"(?i)(?P<side>SB: *)?(?P<copies>\d{1,4})\s*[x×]?\s+(?P<name>\S.*)")
_COUNT = r"\s*(?:[:(-]\s*\d*\s*\)?:?)?"
_ASIDE = re.compile(rf"(?i)(?://|[#!])?\s*(side ?(board|deck)?|maybeboard|commander|companion|extra( deck)?){_COUNT}")
_MAIN = re.compile(rf"(?i)(?://|#)?\s*(deck|main ?(board|deck)?){_COUNT}")
_POKEMON_PART = re.compile(rf"(?i)(pok[eé]mon|trainers?|energy){_COUNT}")
_CARD_TYPES = "creature|land|spell|instant|sorcer|artifact|enchantment|planeswalker|battle|other"
_REMARK = re.compile(rf"(?i)(//|#).*|about|total cards.*|({_CARD_TYPES})\w*{_COUNT}")
_NAME = re.compile(r"Name:? +(.+)")
_MAGIC_PRINTING = re.compile(r" +[(\[][A-Za-z0-9]{2,6}[)\]]( +\S+)?( +\*\w\*)?$")
_POKEMON_PRINTING = re.compile(r" +([A-Z][A-Z0-9-]{1,6}[a-z]?|Energy) +[A-Z]*\d+[a-z]?( PH)?$")
_SMALLEST_DECK, _LARGEST_SIDEBOARD = 40, 15


def read_export(text: str, file: Path) -> Draft | None:
    """None if the text is no such export. Cards outside the draw pile are left out."""
    draft = Draft(file, "line 1", file.stem)
    if re.match(r"\s*(<\?xml[^>]*>\s*)?<Deck\b", text):
        draft.lines = _magic_online_cards(text, file)
    elif re.search(r"(?m)^#main\s*$", text):
        main = re.split(r"(?m)^[#!](?:extra|side)", text.partition("#main")[2])[0]
        draft.lines = [Line(card, copies, "#main") for card, copies in Counter(re.findall(r"(?m)^\d+", main)).items()]
    elif not _read_lines(text, draft):
        return None
    return draft


def _read_lines(text: str, draft: Draft) -> bool:
    lines = [line.strip() for line in text.splitlines()]
    if sum(bool(_CARD.fullmatch(line)) for line in lines) <= sum(map(bool, lines)) / 4:
        return False
    printing = _POKEMON_PRINTING if any(map(_POKEMON_PART.fullmatch, lines)) else _MAGIC_PRINTING
    paragraphs: list[list[Line]] = [[]]
    is_aside = has_headings = False
    for number, line in enumerate(lines, start=1):
        place = f"line {number}"
        if card := _CARD.fullmatch(line):
            copies = check_whole(int(card["copies"]), "copies", MOST_COPIES, draft.file, place)
            if not (is_aside or card["side"]):
                paragraphs[-1].append(Line(printing.sub("", card["name"]), copies, place))
        elif _ASIDE.fullmatch(line) or _MAIN.fullmatch(line) or _POKEMON_PART.fullmatch(line):
            is_aside = _ASIDE.fullmatch(line) is not None
            has_headings = has_headings or not _MAIN.fullmatch(line)
        elif name := _NAME.fullmatch(line):
            draft.archetype = name[1]
        elif not line:
            paragraphs.append([])
        elif _REMARK.fullmatch(line):
            has_headings = has_headings or not line.startswith(("//", "#", "About"))
        elif any(paragraphs):
            raise InputError(f"a card's line must read like '4 Name', not {line[:80]!r}", draft.file, place)
    paragraphs = [each for each in paragraphs if each]
    sizes = [sum(line.copies for line in each) for each in paragraphs]
    # Magic Online sets the sideboard apart by nothing but an empty line.
    if not has_headings and len(sizes) == 2 and sizes[0] >= _SMALLEST_DECK and sizes[1] <= _LARGEST_SIDEBOARD:
        paragraphs.pop()
    draft.lines = [line for each in paragraphs for line in each]
    return True


def _magic_online_cards(text: str, file: Path) -> list[Line]:
    try:
        entries = ElementTree.fromstring(re.sub(r"^\s*<\?xml[^>]*>", "", text)).findall("Cards")
    except ElementTree.ParseError as error:
        raise InputError(f"the XML is cut short or damaged ({error})", file) from None
    lines = []
    for number, entry in enumerate(entries, start=1):
        place = f"card {number}"
        copies = parse_number(entry.get("Quantity", ""), "a quantity", file, place)
        if entry.get("Sideboard", "").casefold() != "true":
            name = entry.get("Name") or entry.get("CatID", "")
            lines.append(Line(name, check_whole(copies, "copies", MOST_COPIES, file, place), place))
    return lines

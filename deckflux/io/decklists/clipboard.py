"""The text that the game copies to the clipboard, and bare deck codes."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from deckflux.core.errors import InputError
from deckflux.io.decklists.codes import decode_deck
from deckflux.io.decklists.draft import MOST_COPIES, MOST_MANA, Draft, Line, check_whole
from deckflux.io.decklists.hearthstone_cards import HearthstoneCards
from deckflux.io.decklists.list_headers import OPENING_HEADERS, Headers, add_header, apply_headers, parse_header

_CARD = re.compile(r"(?P<indent>#?\s*)(?P<copies>\d{1,9})\s*[x×]\s*\(\s*(?P<cost>\d{1,9})\s*\)\s*(?P<name>.+)", re.I)
_CARD_LIKE = re.compile(r"#?\s*\d+\s*[x×]\W|.*\d[x×] \(\d+\)", re.I)
_CODE = re.compile(r"(?:(?P<label>[^#].*?)[\s:,;]+)?(?P<code>AAE[A-Za-z0-9+/]{9,}={0,2})")
_SIDEBOARD = re.compile(r"#?\s*sideboard\b", re.I)


@dataclass
class _Block:
    """The lines of one list. Each value comes with its place in the file."""

    place: str = ""
    headers: Headers = field(default_factory=dict)
    cards: list[Line] = field(default_factory=list)
    sideboard_costs: Counter[int] = field(default_factory=Counter)  # by the position of their card
    code: tuple[str, str] | None = None
    indent: int = 0
    in_sideboard: bool = False


def has_card_lines(text: str) -> bool:
    return any(_CARD.fullmatch(line.strip()) for line in text.splitlines())


def has_deck_codes(text: str) -> bool:
    return any(_CODE.fullmatch(line.strip()) for line in text.splitlines())


def read_clipboard(text: str, file: Path, cards: HearthstoneCards | None) -> list[Draft]:
    return [_draft(block, file, cards) for block in _blocks(text, file)]


def _blocks(text: str, file: Path) -> Iterator[_Block]:
    """A list ends at its deck code, or where the next one's title or archetype begins."""
    block = _Block()
    for number, raw in enumerate(text.splitlines(), start=1):
        line, place = raw.strip(), f"line {number}"
        header = parse_header(line)
        opens = header is not None and header[0] in OPENING_HEADERS
        if (opens and (block.cards or block.code)) or (block.code and _is_content(line)):
            yield block
            block = _Block()
        if header:
            add_header(block.headers, *header, file, place)
        else:
            _add_line(block, line, file, place)
        if not block.place and (block.headers or block.cards or block.code):
            block.place = place
    if block.place:
        yield block


def _is_content(line: str) -> bool:
    return bool(_CARD.fullmatch(line) or _CODE.fullmatch(line))


def _add_line(block: _Block, line: str, file: Path, place: str) -> None:
    if card := _CARD.fullmatch(line):
        indent = len(card["indent"].lstrip("#"))
        if not block.cards:
            block.indent = indent
        # The game indents a sideboard by two spaces under the card that owns it.
        if not block.in_sideboard and indent < block.indent + 2:
            copies = check_whole(int(card["copies"]), "copies", MOST_COPIES, file, place)
            cost = check_whole(int(card["cost"]), "a cost", MOST_MANA, file, place)
            block.cards.append(Line(card["name"], copies, place, cost))
        elif not block.in_sideboard:
            block.sideboard_costs[len(block.cards) - 1] += int(card["copies"]) * int(card["cost"])
    elif _CARD_LIKE.match(line):
        raise InputError(f"a card's line must read like '# 2x (3) Name', not {line!r}", file, place)
    elif code := _CODE.fullmatch(line):
        block.code = code["code"], place
        if code["label"]:
            block.headers.setdefault("title", (code["label"].strip('"'), place))
    elif _SIDEBOARD.match(line):
        block.in_sideboard = True


def _draft(block: _Block, file: Path, cards: HearthstoneCards | None) -> Draft:
    costs = block.sideboard_costs
    lines = [replace(line, is_assembled=costs.get(at) == line.cost) for at, line in enumerate(block.cards)]
    draft = Draft(file, block.place, lines=lines)
    if not block.cards and block.code:
        decoded = decode_deck(block.code[0], cards, file, block.code[1])
        draft.lines, draft.deck_class, draft.assumptions = decoded.lines, decoded.deck_class, decoded.assumptions
    apply_headers(draft, block.headers)
    return draft

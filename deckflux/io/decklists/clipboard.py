"""The text that the game copies to the clipboard, and bare deck codes."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from deckflux.core.errors import InputError
from deckflux.core.names import fold, unknown
from deckflux.io.decklists.card_file import CardFile
from deckflux.io.decklists.codes import decode
from deckflux.io.decklists.draft import MOST_COPIES, MOST_MANA, Draft, Line, check_whole, parse_number, parse_style

_CARD = re.compile(r"(?P<indent>#?\s*)(?P<copies>\d{1,9})\s*[x×]\s*\(\s*(?P<cost>\d{1,9})\s*\)\s*(?P<name>.+)", re.I)
_CARD_LIKE = re.compile(r"#?\s*\d+\s*[x×]\W|.*\d[x×] \(\d+\)", re.I)
_CODE = re.compile(r"(?:(?P<label>[^#].*?)[\s:,;]+)?(?P<code>AAE[A-Za-z0-9+/]{9,}={0,2})")
_HEADER = re.compile(r"#\s*(archetype|class|style|weight|key[ _]bonus|key)\s*:\s*(.*)", re.I)
_TITLE = re.compile(r"###\s*([^#].*)")
_SIDEBOARD = re.compile(r"#?\s*sideboard\b", re.I)


@dataclass
class _Block:
    """The lines of one list. Each value comes with its place in the file."""

    place: str = ""
    headers: dict[str, tuple[str, str]] = field(default_factory=dict)
    cards: list[Line] = field(default_factory=list)
    sideboard_costs: Counter[int] = field(default_factory=Counter)  # by the position of their card
    code: tuple[str, str] | None = None
    indent: int = 0
    in_sideboard: bool = False


def has_card_lines(text: str) -> bool:
    return any(_CARD.fullmatch(line.strip()) for line in text.splitlines())


def has_deck_codes(text: str) -> bool:
    return any(_CODE.fullmatch(line.strip()) for line in text.splitlines())


def read_clipboard(text: str, file: Path, cards: CardFile | None) -> list[Draft]:
    return [_draft(block, file, cards) for block in _blocks(text, file)]


def _blocks(text: str, file: Path) -> Iterator[_Block]:
    """A list ends at its deck code, or where the next one's title or archetype begins."""
    block = _Block()
    for number, raw in enumerate(text.splitlines(), start=1):
        line, place = raw.strip(), f"line {number}"
        header = _header(line)
        opens = header is not None and header[0] in ("title", "archetype")
        if (opens and (block.cards or block.code)) or (block.code and _is_content(line)):
            yield block
            block = _Block()
        if header:
            _add_header(block, *header, file, place)
        else:
            _add_line(block, line, file, place)
        if not block.place and (block.headers or block.cards or block.code):
            block.place = place
    if block.place:
        yield block


def _header(line: str) -> tuple[str, str] | None:
    if title := _TITLE.fullmatch(line):
        return "title", title[1]
    found = _HEADER.fullmatch(line)
    return (fold(found[1]).replace("_", " "), found[2]) if found else None


def _is_content(line: str) -> bool:
    return bool(_CARD.fullmatch(line) or _CODE.fullmatch(line))


def _add_header(block: _Block, key: str, value: str, file: Path, place: str) -> None:
    if key in block.headers:
        if key != "key":
            raise InputError(f"this list has its {key} already, on {block.headers[key][1]}", file, place)
        value = f"{block.headers[key][0]}; {value}"
    if value:
        block.headers[key] = value, place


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


def _draft(block: _Block, file: Path, cards: CardFile | None) -> Draft:
    stated = {key: value for key, (value, _) in block.headers.items()}
    name = stated.get("title", "")
    costs = block.sideboard_costs
    lines = [replace(line, is_assembled=costs.get(at) == line.cost) for at, line in enumerate(block.cards)]
    draft = Draft(file, block.place, stated.get("archetype") or name or file.stem, name, lines=lines)
    if not block.cards and block.code:
        decoded = decode(block.code[0], cards, file, block.code[1])
        draft.lines, draft.deck_class, draft.assumptions = decoded.lines, decoded.deck_class, decoded.assumptions
    draft.deck_class = stated.get("class", draft.deck_class)
    for key, (value, place) in block.headers.items():
        if key == "style":
            draft.style = parse_style(value, file, place)
        elif key == "weight":
            draft.weight = parse_number(value, "a weight", file, place, least=0)
        elif key == "key bonus":
            draft.key_bonus = parse_number(value, "a key bonus", file, place)
        elif key == "key":
            keys = _key_cards(value, draft.lines, file, place)
            draft.lines = [replace(line, key=fold(line.name) in keys) for line in draft.lines]
    return draft


def _key_cards(text: str, lines: list[Line], file: Path, place: str) -> set[str]:
    """Names apart by semicolons or commas. A name may hold commas itself, so the longest that fits wins."""
    held, keys = {fold(line.name) for line in lines}, set()
    parts = [part.strip() for part in re.split("[,;]", text) if part.strip()]
    while parts:
        fitting = [size for size in range(1, len(parts) + 1) if fold(", ".join(parts[:size])) in held]
        if not fitting:
            raise InputError(unknown("key card", parts[0], [line.name for line in lines]), file, place)
        keys.add(fold(", ".join(parts[: fitting[-1]])))
        del parts[: fitting[-1]]
    return keys

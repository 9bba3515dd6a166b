"""Read deck lists in any format, and merge them so that a card is the same card in every list."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from deckflux.core.cards import Card, CostlessLine, DeckList, Role
from deckflux.core.errors import InputError
from deckflux.core.names import card_key, deck_key, fold
from deckflux.core.notes import Note, warn, warning
from deckflux.core.words import listed, quoted
from deckflux.io.decklists import hearthstone
from deckflux.io.decklists.cards import LIKENESS_OF_A_TYPO, CardData, look_up, read_card_data
from deckflux.io.decklists.draft import ROLES, Draft, Line, size_of
from deckflux.io.decklists.exports import read_deck_file, read_export
from deckflux.io.decklists.table import COLUMNS, SHAPES, read_list_table, with_copies
from deckflux.io.files import files_under
from deckflux.io.sources import File, files_in, warn_of_grids
from deckflux.io.tables import find_table, missing_columns
from deckflux.io.values import clean

# What may lie in a folder of lists without being one, as may any JSON. Any other file that is not a list is an error.
_BYSTANDERS = ("readme*", "licen[cs]e*", "*.toml", "*.html", "*.pdf", "*.png", "*.jpg", "*.jpeg")


def read_deck_lists(
    paths: Sequence[Path], card_file: Path | CardData | None = None, *, notes: list[Note] | None = None
) -> list[DeckList]:
    """Every list in these files and folders. A card whose cost nothing states has `has_cost=False`.

    Args:
        paths: Files in any of the formats of deck lists, or folders of them.
        card_file: Card data, which adds what the lists do not state. If it has been read already (see
            `read_card_data`), it gains the other names that the lists give their cards.
        notes: Takes the account of the reading. Without it, each warning is raised as an `InputWarning`.
    """
    data = card_file if isinstance(card_file, CardData) else read_card_data(card_file, notes)
    drafts, statistics = [], []
    found: list[Note] = []
    for path in files_under(paths, _BYSTANDERS):
        if data and path not in paths and path.samefile(data.path):
            continue
        for source in files_in(path, notes=found):
            if not source.has_json_name:
                drafts += _read_file(source, data, found)
            elif b"deckStats" in source.utf8 and hearthstone.is_firestone(document := source.json()):
                statistics.append(hearthstone.read_statistics(document, source.name))
            elif path in paths and source.name == str(path):
                raise InputError("not a deck list: this JSON is not Firestone's deck statistics", path)
    drafts += hearthstone.firestone_lists(statistics, data.hearthstone, found)
    if paths and not drafts:
        raise InputError("there are no deck lists here", paths[0])
    lists = _merged(drafts, data, found)
    for note in dict.fromkeys([*found, *(note for draft in drafts for note in draft.assumptions)]):
        if notes is not None or note.level == "warning":
            warn(note, notes)
    return lists


def cards_outside(lists: Iterable[DeckList], data: CardData) -> dict[str, str]:
    """By `card_key`, where a card is that is not in these lists' decks, as in "only in the sideboard of 'Burn'"."""
    holders: dict[str, list[str]] = {}
    for deck in lists:
        for name in dict.fromkeys(deck.sideboard):
            holders.setdefault(card_key(name), []).append(deck.archetype)
    aside = {key: f"only in the sideboard of {quoted(dict.fromkeys(decks), 3)}" for key, decks in holders.items()}
    return dict.fromkeys(data, f"in the card file {data.path.name}, but in no list") | aside


def _read_file(source: File, data: CardData, notes: list[Note]) -> list[Draft]:
    file, cards = Path(source.name), data.hearthstone
    text = "" if source.content.is_binary_table else source.text
    if hearthstone.has_card_lines(text):
        return hearthstone.read_clipboard(text, file, cards)
    if drafts := read_deck_file(text, file):
        return drafts
    grids = source.grids()
    tables = [with_copies(table) for grid in grids if (table := find_table(grid, COLUMNS, SHAPES)) is not None]
    if not tables and hearthstone.has_deck_codes(text):
        return hearthstone.read_clipboard(text, file, cards)
    if not tables and (drafts := read_export(text, file)):
        return drafts
    if not tables:  # one list, whose copies have an unusual header
        found = (with_copies(table) for grid in grids if (table := find_table(grid, COLUMNS, [["card"]])) is not None)
        tables = [table for table in found if "copies" in table]
    if tables:
        warn_of_grids(grids, notes)
        return [draft for table in tables for draft in read_list_table(table, cards, notes)]
    if not grids:
        raise InputError("the file is empty", file)
    lacking = missing_columns(grids[0], COLUMNS, SHAPES[0])
    cause = f"not a deck list: no line is like '# 2x (3) Name', '2 Name' or a code, and as a table {lacking.cause}"
    raise InputError(cause, lacking.file, lacking.place)


# From drafts to deck lists in which a card is the same card everywhere.


_Mentions = list[tuple[Path, Line]]
_Typos = dict[str, tuple[str, ...]]  # by `card_key`, the nearest names in the card file
_FACTS, _TEXTS = ("cost", "power", "draws"), ("card_set", "printed_in", "mana")
# A Hearthstone file has every card, so any name that it lacks is a typo.
_LIKENESS_IN_A_FULL_FILE = 0.5
_MOST_TYPOS, _MOST_NAMES_CHECKED = 5, 100  # each is compared with every card in the file


def _merged(drafts: Sequence[Draft], data: CardData, notes: list[Note]) -> list[DeckList]:
    lines = [line for draft in drafts for line in draft.lines]
    data.check_aliases({line.name for line in lines})
    for line in lines:
        data.add_names(line.name, line.other_names)
    mentions: dict[str, _Mentions] = {}
    archetypes: dict[str, str] = {}
    for draft in drafts:
        draft.check_size()
        archetypes.setdefault(deck_key(draft.archetype), clean(draft.archetype))
        if data.aliases:
            draft.lines = [replace(line, name=data.name_of(line.name)) for line in draft.lines]
        for line in draft.deck:
            mentions.setdefault(card_key(line.name), []).append((draft.file, line))
    cards: dict[str, Card] = {}
    apart = [seen for alike in mentions.values() for seen in _distinct_cards(alike)]
    for seen in apart:
        cards |= dict.fromkeys((fold(line.name) for _, line in seen), _card(seen, data))
    costless = [seen[0] for seen in apart if not cards[fold(seen[0][1].name)].has_cost]
    typos = _warn_of_typos(costless, data, notes) if data else {}
    lists = [_deck_list(draft, archetypes[deck_key(draft.archetype)], cards, typos) for draft in drafts]
    played = {deck.archetype for deck in lists if deck.weight > 0}
    for deck in lists:
        if deck.archetype not in played:
            raise InputError(f"every list of {deck.archetype!r} has weight 0", deck.source)
    return _numbered(lists)


def _distinct_cards(alike: _Mentions) -> Iterator[_Mentions]:
    """Split the mentions of one key into cards: they differ if their second halves or stated facts do."""
    by_name: dict[str, _Mentions] = {}
    for file, line in alike:
        by_name.setdefault(fold(line.name), []).append((file, line))
    backs = {card_key(name.rpartition("/")[2]) for name in by_name if "/" in name}
    stated = ({getattr(line, fact) for _, line in alike} - {None} for fact in _FACTS)
    if len(backs) > 1 or any(len(values) > 1 for values in stated):
        yield from by_name.values()
    else:
        yield alike


def _card(seen: _Mentions, data: CardData) -> Card:
    """One card from all its mentions. What the lists state wins over the card file, which may be of another patch."""
    name = clean(seen[0][1].name)
    plain = [(file, line) for file, line in seen if not line.is_assembled]
    agreed = {"cost": _agreed(plain or seen[:1], "cost"), **{key: _agreed(seen, key) for key in ("power", "draws")}}
    stated = {key: value for key, value in agreed.items() if value is not None}
    # A reprint is in several sets, so lists may differ here.
    card_set, printed_in, mana = (next(filter(None, (getattr(line, key) for _, line in seen)), "") for key in _TEXTS)
    entry = data.hearthstone.find(name, card_set) if data.hearthstone else None
    known = entry.card if entry else look_up(data, name) if data or "cost" not in stated else None
    card = known or Card(name, 0, has_cost=False)
    # The fullest statement of its types holds, but one word, such as a heading's "Pokémon", yields to the card file.
    types = max((line.types for _, line in seen), key=lambda types: len(types.split()))
    card = replace(card, types=types if " " in types else card.types or types, mana=mana or card.mana, **stated)
    return replace(
        card,
        name=card.name if fold(card.name) == fold(name) else name,
        card_set=card_set or card.card_set or ("" if card.is_basic else printed_in),
        has_cost=card.has_cost or card.is_land or "cost" in stated,
    )


def _agreed(seen: _Mentions, key: str) -> Any:
    """The value that the lists state for this fact of a card; None if none does. They must agree."""
    stated = [(file, line, getattr(line, key)) for file, line in seen if getattr(line, key) is not None]
    for file, line, value in stated[1:]:
        first_file, first, expected = stated[0]
        if value != expected:
            cause = f"{line.name!r} has {key} {value:g} here but {expected:g} in {first_file}, {first.place}"
            raise InputError(f"{cause}; make them agree, or use lists from one patch", file, line.place)
    return stated[0][2] if stated else None


def _warn_of_typos(costless: _Mentions, data: CardData, notes: list[Note]) -> _Typos:
    likeness = _LIKENESS_IN_A_FULL_FILE if data.hearthstone else LIKENESS_OF_A_TYPO
    lacking = [(file, line) for file, line in costless if look_up(data, line.name) is None]
    typos: _Typos = {}
    for file, line in lacking[:_MOST_NAMES_CHECKED]:
        if close := difflib.get_close_matches(card_key(line.name), data, cutoff=likeness):
            typos[card_key(line.name)] = tuple(data[key].name for key in close)
            names = listed(map(repr, typos[card_key(line.name)]), word="or")
            found = f"{file}, {line.place}: {line.name!r} is not in {data.path.name}; did you mean {names}?"
            notes.append(warning("misspelt_card", found))
        if len(typos) == _MOST_TYPOS:
            break
    return typos


def _deck_list(draft: Draft, archetype: str, cards: dict[str, Card], typos: _Typos) -> DeckList:
    bare = next((line for line in draft.deck if line.copies and not cards[fold(line.name)].has_cost), None)
    keys = {cards[fold(line.name)].name for line in draft.deck if line.key}
    roles = _roles(draft, cards)
    held: list[Card] = []
    for line in sorted(draft.deck, key=lambda line: line.zone == "undrawn"):
        card = cards[fold(line.name)]
        cost = (line.cost or 0) if line.is_assembled else card.cost
        held += [replace(card, key=card.name in keys, role=roles.get(card.name), cost=cost)] * line.copies
    return DeckList(
        archetype,
        tuple(held),
        name=clean(draft.name),
        deck_class=clean(draft.deck_class),
        weight=DeckList.weight if draft.weight is None else draft.weight,
        style=draft.style,
        key_bonus=DeckList.key_bonus if draft.key_bonus is None else draft.key_bonus,
        source=str(draft.file),
        undrawn=size_of(line for line in draft.lines if line.zone == "undrawn"),
        sideboard=tuple(clean(line.name) for line in draft.lines if line.zone == "aside" for _ in range(line.copies)),
        game=draft.game,
        costless=CostlessLine(clean(bare.name), bare.place, typos.get(card_key(bare.name), ())) if bare else None,
    )


def _roles(draft: Draft, cards: dict[str, Card]) -> dict[str, Role]:
    """The role that a list states for each card, on any of the card's lines."""
    roles: dict[str, Role] = {}
    for line in draft.deck:
        name = cards[fold(line.name)].name
        for role in filter(None, (line.role, ROLES["core"] if line.key else None)):
            if roles.setdefault(name, role) != role:
                cause = f"{name!r} is both {roles[name]} and {role} in this list; keep one (a key card is core)"
                raise InputError(cause, draft.file, line.place)
    return roles


def _numbered(lists: list[DeckList]) -> list[DeckList]:
    """The lists, with a number added where two of one archetype have the same name."""
    taken: set[tuple[str, str]] = set()
    named = []
    for deck in lists:
        name, number = deck.name or deck.archetype, 1
        while (deck.archetype, name) in taken:
            number += 1
            name = f"{deck.name or deck.archetype} ({number})"
        taken.add((deck.archetype, name))
        named.append(replace(deck, name=name))
    return named

"""Deck lists from Firestone's statistics, each weighted by its games."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from deckflux.core.notes import Note, warn
from deckflux.core.words import counted
from deckflux.io.decklists.codes import decode_deck
from deckflux.io.decklists.draft import Draft
from deckflux.io.decklists.firestone import DeckStatistics, entry_place
from deckflux.io.decklists.hearthstone_cards import HearthstoneCards
from deckflux.io.tables import listed


def played_lists(
    files: Sequence[DeckStatistics], cards: HearthstoneCards | None, notes: list[Note] | None
) -> list[Draft]:
    """Each code of a named archetype once, the most played first. Lists of an unusual size are left out."""
    drafts: dict[tuple[str, str], Draft] = {}
    for file in files:
        lists = file.lists[(file.lists["archetype"] != "") & (file.lists["code"] != "") & (file.lists["games"] > 0)]
        for entry, archetype, deck_class, code, games, _ in lists.itertuples(name=None):
            if (archetype, code) not in drafts:
                draft = Draft(Path(file.file), entry_place(entry), archetype, deck_class=deck_class)
                decoded = decode_deck(code, cards, draft.file, draft.place)
                draft.lines, draft.assumptions = decoded.lines, decoded.assumptions
                drafts[archetype, code] = draft
            drafts[archetype, code].weight = (drafts[archetype, code].weight or 0) + games
    return _of_usual_size(sorted(drafts.values(), key=lambda draft: -(draft.weight or 0)), notes)


def _of_usual_size(drafts: list[Draft], notes: list[Note] | None) -> list[Draft]:
    """A scenario's decks are all of one size, and nobody can mend a list in these files."""
    sizes = [sum(line.copies for line in draft.lines) for draft in drafts]
    usual = next((size for size, _ in Counter(sizes).most_common(1)), 0)
    if odd := [draft.archetype for draft, size in zip(drafts, sizes, strict=True) if size != usual]:
        which = f"{counted(len(odd), 'list')} of {listed(list(dict.fromkeys(odd)), 4)}"
        warn(f"Left out {which}, for not holding {usual} cards.", notes)
    return [draft for draft, size in zip(drafts, sizes, strict=True) if size == usual]

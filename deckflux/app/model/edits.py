"""What can be done to a data set. An edit names things by id, and one that would add nothing says why."""

import re
from collections.abc import Collection, Mapping, Sequence
from string import ascii_uppercase
from typing import Any

from deckflux.app.model.work import Change, DataSet, ProposedPatch, Role, StoredFile, digest_of
from deckflux.core.errors import InputError
from deckflux.core.names import card_key, fold
from deckflux.sim.events import Ban, Buff, Event, Nerf, Rotation, RulesChange, Setting
from deckflux.sim.scenario.schema import NO_PATCH

MOST_PATCHES = 6  # as many as a report draws one by one

_AMOUNTS = {"cost", "power_change", "win_rate_change", "change"}
# The stored fields whose values are decks, and those whose keys are.
_NAMING_DECKS = {"archetypes", "successor", "parent", "adopters", "focus"}  # of events and patches
_NAMING_DECKS |= {"lock", "decks", "deck", "cards_of", "renaming"}  # of forms
_BY_DECK = ("playtest", "playtest_games", "matchups", "meta.heading", "role")


def _with_key(keys: Mapping[str, Any], key: str, value: object, usual: object = None) -> dict[str, Any]:
    """A copy with one key set. A key at its usual value is left out, so that taking a choice back leaves no trace."""
    return {name: old for name, old in keys.items() if name != key} | ({} if value == usual else {key: value})


def with_option(data: DataSet, key: str, text: str) -> DataSet:
    return data.replace(options=_with_key(data.options, key, text.strip(), ""))


def with_setting(data: DataSet, key: str, value: object, usual: object = None) -> DataSet:
    return data.replace(settings=_with_key(data.settings, key, value, usual))


def without_settings(data: DataSet, *keys: str) -> DataSet:
    """Without these keys, and those of the tables that they name."""
    kept = {key: value for key, value in data.settings.items() if key not in keys and key.split(".")[0] not in keys}
    return data.replace(settings=kept)


def without_files(data: DataSet, role: Role, files: Sequence[StoredFile]) -> DataSet:
    """Remove files. With the data's last file its reading options go too, since they were meant for those files."""
    data = data.replace(**{role: tuple(file for file in data.files_as(role) if file not in files)})
    return data if data.files else data.replace(options={})


def with_pairing(data: DataSet, name: str, deck: str) -> DataSet:
    """Give the lists of this name to a deck, or to none."""
    others = {key: value for key, value in data.pairings.items() if value != name}
    return data.replace(pairings=_with_key(others, name, deck, ""))


def with_patch(data: DataSet, patch_id: str, changes: Sequence[Change]) -> DataSet:
    if same := duplicate_of(data, changes):
        raise InputError(f"{same.heading} is just this already")
    if len(data.patches) >= MOST_PATCHES:
        raise InputError(f"{MOST_PATCHES} patches is the most that can be compared; remove one first")
    return with_lettered_patch(data, ProposedPatch(id=patch_id, letter="", changes=tuple(changes)))


def with_lettered_patch(data: DataSet, patch: ProposedPatch) -> DataSet:
    """Add the patch, under a letter that no patch of this data set has had, or has as its name."""
    rounds, place = divmod(data.letters_used, len(ascii_uppercase))
    lettered = patch.replace(letter=f"{ascii_uppercase[place]}{rounds + 1 if rounds else ''}")
    data = data.replace(letters_used=data.letters_used + 1)
    if not patch.name and _is_taken(lettered, data):
        return with_lettered_patch(data, patch)
    return data.replace(patches=(*data.patches, lettered))


def duplicate_of(data: DataSet, changes: Sequence[Change], other_than: str = "") -> ProposedPatch | None:
    """The patch that holds just these changes, in any order."""

    def content(changes: Sequence[Change]) -> set[str]:
        return {digest_of(change.event) for change in changes}

    others = (patch for patch in data.patches if patch.id != other_than and patch.changes)
    return next((patch for patch in others if content(patch.changes) == content(changes)), None)


def without_patch(data: DataSet, patch_id: str) -> DataSet:
    return data.replace(patches=tuple(patch for patch in data.patches if patch.id != patch_id))


def with_patch_name(data: DataSet, patch_id: str, name: str) -> DataSet:
    if (patch := data.patch(patch_id)) and _is_taken(named := patch.replace(name=name.strip()), data):
        raise InputError(f"the name {named.heading!r} is taken")
    return with_patch_fields(data, patch_id, name=name.strip())


def _is_taken(patch: ProposedPatch, data: DataSet) -> bool:
    """Whether the page or a report calls another patch by one of this one's names."""
    others = (each for each in data.patches if each.id != patch.id)
    taken = {NO_PATCH, *(name for each in others for name in (each.heading, each.title, each.letter))}
    names = [patch.name] if patch.name else [patch.heading, patch.letter]
    looks_lettered = re.match(r"[A-Z]\d* · ", patch.name) and not patch.name.startswith(f"{patch.letter} · ")
    return bool(looks_lettered) or not set(map(fold, taken)).isdisjoint(map(fold, names))


def with_patch_fields(data: DataSet, patch_id: str, **fields: Any) -> DataSet:
    return data.replace(patches=tuple(each.replace(**fields) if each.id == patch_id else each for each in data.patches))


def with_change(data: DataSet, patch_id: str, change: Change) -> DataSet:
    """Put a change in a patch, in place of the one with its id and of any that it makes pointless.

    Those are another setting of the same number in the same period, and changes to what it bans.
    """
    patch, event = data.patch(patch_id), change.event
    if patch is None:
        return data
    others = [old for old in patch.changes if old.id != change.id]
    if any(old.event == event for old in others):
        raise InputError(f"{patch.heading} already holds “{event.title}”")
    if ban := next((old.event for old in others if _removes(old.event, event)), None):
        raise InputError(f"this would do nothing, because {patch.heading} already holds “{ban.title}”")
    by_id = {old.id: old for old in patch.changes} | {change.id: change}
    pointless = [old for old in others if _removes(event, old.event) or _sets_the_same(event, old.event)]
    return with_patch_fields(data, patch_id, changes=tuple(each for each in by_id.values() if each not in pointless))


def without_change(data: DataSet, patch_id: str, change_id: str) -> DataSet:
    """Remove a change. An emptied patch keeps its name and its place."""
    patch = data.patch(patch_id)
    changes = tuple(change for change in patch.changes if change.id != change_id) if patch else ()
    return with_patch_fields(data, patch_id, changes=changes)


def _sets_the_same(new: Event, old: Event) -> bool:
    if isinstance(new, Setting) and isinstance(old, Setting):
        return (new.period, new.values.keys()) == (old.period, old.values.keys())
    if isinstance(new, RulesChange) and isinstance(old, RulesChange):
        return (new.period, new.rules.keys()) == (old.period, old.rules.keys())
    if not (isinstance(new, Nerf | Buff) and isinstance(old, Nerf | Buff)):
        return False
    subjects = [(each.period, each.card, each.archetypes, each.model_fields_set & _AMOUNTS) for each in (new, old)]
    return subjects[0] == subjects[1]


def _removes(removal: Event, other: Event) -> bool:
    """Whether the card or the decks that `other` adjusts have left the game by then."""
    if not (isinstance(removal, Ban | Rotation) and isinstance(other, Nerf | Buff)) or other.period < removal.period:
        return False
    if not other.card:
        return bool(other.archetypes) and set(other.archetypes) <= set(removal.archetypes)
    if isinstance(removal, Ban):
        return not removal.limit and card_key(other.card) in map(card_key, removal.banned_cards)
    return card_key(other.card) in map(card_key, removal.cards)


def with_deck_name(data: DataSet, old: str, new: str, decks: Collection[str]) -> DataSet:
    """Rename one of `decks`, and whatever names it. Decks that are given one name merge."""

    def renamed(value: Any, under: str = "") -> Any:
        if isinstance(value, dict) and under in _BY_DECK:
            return {new if deck == old else deck: number for deck, number in value.items()}
        if isinstance(value, dict):
            return {key: renamed(item, key) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [renamed(item, under) for item in value]
        return new if under in _NAMING_DECKS and value == old else value

    if not (new := new.strip()):
        raise InputError("a deck needs a name")
    if old == new or old not in decks:
        return data
    as_in_files = {name: name for name in (old, new) if name in decks and name not in data.renames.values()}
    return data.replace(
        renames={source: new if name == old else name for source, name in (as_in_files | data.renames).items()},
        pairings={name: new if deck == old else deck for name, deck in data.pairings.items()},
        **renamed(data.model_dump(include={"patches", "calendar", "forms", "settings"})),
    )

"""One name for each deck, and its family."""

import difflib
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import OTHER, deck_key, fold, nearest, unknown
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import is_unclassified
from deckflux.core.words import counted, quoted
from deckflux.io.limits import check_archetypes
from deckflux.io.observations import NO_ARCHETYPE, DeckTables, Observations
from deckflux.io.preparation import Preparation, choice_note
from deckflux.io.readers.common import roles
from deckflux.io.tables import read_table
from deckflux.io.values import clean

_POOLS = dict.fromkeys(("unknown", "unclassified", "unidentified", "?"), NO_ARCHETYPE)
_POOLS |= dict.fromkeys(("other", "others", "other decks", "all other decks"), OTHER)
_TYPO_LIKENESS = 0.9
_HEARTHSTONE_CLASS = re.compile(
    r"\b(death knight|demon hunter|druid|hunter|mage|paladin|priest|rogue|shaman|warlock|warrior)$"
)
_RULES: dict[str, Callable[[str], str]] = {
    "first-word": lambda name: name.split()[0],
    "last-word": lambda name: name.split()[-1],
    "first-part": lambda name: name.split("/")[0].strip(),
    "none": lambda name: "",
}


def class_of_unknown(name: str) -> str | None:
    """The class in a label that `unknown_of` made; "" for plain "Unknown", and None for any other name."""
    found = re.fullmatch(r"Unknown(?: \((.+)\))?", name)
    return (found[1] or "") if found else None


def settle_names(
    tables: DeckTables, observed: Observations, options: Preparation, guess: bool, notes: list[Note]
) -> tuple[dict[str, str], dict[str, str]]:
    """Rename and merge the decks, and return their classes and their other names."""
    check_archetypes(len(tables.decks()), observed.source)
    given = _read_aliases(options, notes)
    if tables.entries is not None:
        notes += _misspelt_aliases(given, [*tables.decks(), *observed.aliases])
    # A stored series keeps the decks that it has, however alike their names.
    new = _new_names(tables.decks(), () if observed.is_raw else tables.decks("shares"), given, observed.aliases, notes)
    if options.unclassified == "class":
        new |= {old: f"{OTHER} {family}" for old, name in new.items() if (family := class_of_unknown(name))}
    by_key = {deck_key(old): name for old, name in new.items()}
    stated = {by_key[deck_key(deck)]: family for deck, family in observed.classes.items() if deck_key(deck) in by_key}
    stated |= {deck: family for deck, family in observed.classes.items() if new.get(deck) == deck}
    stated |= {name: family for old, name in new.items() if (family := class_of_unknown(old)) and name != old}
    _rename(tables, new)
    classes = _find_families(tables.decks(), stated, options, guess, notes)
    tables.shares = _settle_unclassified(tables.shares, classes, options.unclassified, notes)
    _rename(tables, {deck: without_class(deck) for deck in tables.decks()})
    known = observed.aliases | given
    aliases = {old: new.get(name) or by_key.get(deck_key(name), name) for old, name in known.items()}
    taken = set(map(fold, aliases))
    aliases |= {old: name for old, name in new.items() if fold(old) not in taken and old in observed.aliases.values()}
    return classes, {old: name for old, name in aliases.items() if fold(old) != fold(name)}


def _rename(tables: DeckTables, new: Mapping[str, str]) -> None:
    def renamed(rows: pd.DataFrame, side: str) -> pd.Series:
        codes, old = pd.factorize(rows[side])  # a log has millions of rows, and few decks
        return pd.Series(np.array([new[name] for name in old], object)[codes], rows.index, object)

    tables.change_decks(renamed)


def _settle_unclassified(shares: pd.DataFrame, classes: Mapping[str, str], how: str, notes: list[Note]) -> pd.DataFrame:
    """The shares with unclassified decks kept, dropped or spread over their class, as `how` says."""
    decks = shares["archetype"].unique()
    families = shares["archetype"].map({deck: class_of_unknown(deck) for deck in decks})
    unclassified = families.notna()
    if not unclassified.any():
        return shares
    part = shares.loc[unclassified, "weight"].sum() / shares["weight"].sum()
    done = {"drop": "are dropped", "spread": "are spread over the decks of their class"}
    done_here = done.get(how, 'stay as "Unknown", which no player chooses')
    found = f"Unclassified decks are {part:.1%} of play and {done_here}."
    notes.append(choice_note("unclassified", found, "unclassified"))
    if how == "spread":
        families = families.where(unclassified, shares["archetype"].map(classes)).fillna("")
        groups = [shares["period"], families]
        named = shares["weight"].mask(unclassified, 0.0).groupby(groups).transform("sum")
        spread = (families != "") & (named > 0)
        factor = (shares["weight"].groupby(groups).transform("sum") / named).where(spread, 1.0)
        return shares.assign(weight=shares["weight"] * factor)[~(spread & unclassified)]
    return shares[~unclassified] if how == "drop" else shares


def check_decks_have_shares(
    tables: DeckTables, observed: Observations, options: Preparation, notes: list[Note]
) -> None:
    """Note the decks that have matchups but no share, and refuse one that the shares seem to spell another way."""
    played = [deck for deck in tables.decks("shares") if not is_unclassified(deck)]
    met = [deck for deck in tables.decks("matchups") if not is_unclassified(deck)]
    without_share, without_matchups = sorted(set(met) - set(played)), sorted(set(played) - set(met))
    if not without_share or not played or (observed.is_log and len(without_share) < len(met)):
        return
    close = [(deck, near[0]) for deck in without_share[:20] if (near := nearest(deck, without_matchups, most=1))]
    settled = set(map(deck_key, _read_aliases(options, [])))
    typos = [pair for pair in close if observed.is_raw and deck_key(pair[0]) not in settled and _is_typo(*pair)]
    deck, other = (*typos, *close, ("", ""))[0]
    guess, alias = (f"; {deck!r} may be {other!r}", f"{deck}={other}") if deck else ("", "")
    advice = f'if so, give --aliases "{alias}"' if deck else ""
    if len(without_share) == len(met):
        cause = f"no deck of the matchups ({quoted(met, 3)}) is among the shares{guess}"
    elif typos:
        cause, advice = f"a deck of the matchups has no share{guess}", f'{advice}, and if not, "{deck}={deck}"'
    else:
        found = f"No share is given for {quoted(without_share, 4)}, found in the matchups{guess}."
        note, advice = (warning, f"I{advice[1:]}.") if deck else (info, "")
        notes.append(note("decks_without_share", found, option="aliases" if deck else "", value=alias, advice=advice))
        return
    raise InputError(cause, observed.source, code="decks_without_share", option="aliases", value=alias, advice=advice)


def _read_aliases(options: Preparation, notes: list[Note]) -> dict[str, str]:
    """The options' aliases, each with the name at the end of its chain."""
    given = options.aliases or {}
    if isinstance(given, str):
        table = read_table(given, roles.ALIASES, ["alias", "archetype"], code_page=options.code_page, notes=notes)
        given = dict(zip(table.names("alias"), table.names("archetype"), strict=True))
    if empty := [old or new for old, new in given.items() if not clean(old) or not clean(new)]:
        raise InputError(f"the alias of {empty[0]!r} is empty", option="aliases")
    steps = {deck_key(old): clean(new) for old, new in given.items()}
    aliases = {}
    for old in given:
        chain = [clean(old)]
        while (new := steps.get(deck_key(chain[-1]))) is not None and new != chain[-1]:
            if new in chain:
                raise InputError(f"the aliases run in a circle: {' -> '.join([*chain, new])}", option="aliases")
            chain.append(new)
        aliases[chain[0]] = chain[-1]
    return aliases


def _misspelt_aliases(aliases: Mapping[str, str], decks: Sequence[str]) -> list[Note]:
    """Warnings for aliases that name no deck but resemble one. Any other may be for a deck still to come."""
    known, aliased = {deck_key(name) for name in (*decks, *aliases.values())}, set(map(deck_key, aliases))
    unnamed = [deck for deck in decks if deck_key(deck) not in aliased]
    return [
        warning("misspelt_alias", f"The alias {old!r} names no deck; did you mean {close[0]!r}?", option="aliases")
        for old in aliases
        if deck_key(old) not in known and (close := nearest(old, unnamed, most=1))
    ]


def _new_names(
    names: Sequence[str],
    apart: Collection[str],
    aliases: Mapping[str, str],
    known_as: Mapping[str, str],
    notes: list[Note],
) -> dict[str, str]:
    """The name to use for each name in the data. Spellings with one `deck_key` take the first, unless they are `apart`.

    `known_as` holds the other names that the source itself knows, which the user's `aliases` may use on either side.
    """
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(deck_key(name), _POOLS.get(fold(name), name))
    own = {fold(name): name for name in reversed([*apart]) if fold(name) not in _POOLS}
    source = {deck_key(other): name for other, name in known_as.items()}
    for new in reversed([*aliases.values()]):
        if deck_key(new) not in source:
            first.setdefault(deck_key(new), _POOLS.get(fold(new), new))

    def spelled(name: str) -> str:
        if deck_key(name) not in first:
            name = source.get(deck_key(name), name)
        return own.get(fold(name)) or first.get(deck_key(name)) or _POOLS.get(fold(name), name)

    # An alias between two spellings of one deck chooses the spelling.
    chosen = {spelled(new): new for old, new in aliases.items() if spelled(old) == spelled(new)}
    wanted = {spelled(old): chosen.get(spelled(new), spelled(new)) for old, new in aliases.items()}
    usual = {name: spelled(name) for name in names}
    if changed := [name for name in dict.fromkeys(usual.values()) if wanted.get(name, name) != name]:
        found = f"Renamed or merged {counted(len(changed), 'deck')}: {quoted(changed, 4)}."
        notes.append(info("renamed", found, option="aliases"))
    if respelt := {name: spelling for name, spelling in usual.items() if spelling != name}:
        notes.append(info("respelled", f"Read {quoted([*respelt], 3)} as {quoted([*respelt.values()], 3)}."))
    return {name: wanted.get(spelling, spelling) for name, spelling in usual.items()}


def _is_typo(name: str, other: str) -> bool:
    """Whether two names differ by no more than a letter or two. Those with other numbers are other decks."""
    is_close = difflib.SequenceMatcher(None, deck_key(name), deck_key(other)).ratio() >= _TYPO_LIKENESS
    return is_close and re.findall(r"\d+", name) == re.findall(r"\d+", other)


def without_class(name: str) -> str:
    """Plain "Unknown" for a label such as "Unknown (Mage)"; any other name as it is."""
    return NO_ARCHETYPE if class_of_unknown(name) is not None else name


def _find_families(
    decks: Iterable[str], stated: Mapping[str, str], options: Preparation, guess: bool, notes: list[Note]
) -> dict[str, str]:
    """The class of each deck that has one. `stated` is what the data says; `guess` allows a rule on the names."""
    decks = [deck for deck in decks if not is_unclassified(deck) and class_of_unknown(deck) is None]
    given, how = options.families, "the data"
    families = dict(stated)
    if isinstance(given, str) and given in _RULES:
        families, how = {deck: _RULES[given](deck) for deck in decks}, f"the rule {given}"
    elif isinstance(given, str) and not stated and not Path(given).is_file():
        cause = f"no column or file of families is called {given!r}; {unknown('rule', given, _RULES)}"
        raise InputError(cause, option="families")
    elif isinstance(given, dict) or (given is not None and not stated):
        by_key = {deck_key(deck): family for deck, family in _listed_families(given, options, notes).items()}
        families, how = {deck: by_key.get(deck_key(deck), stated.get(deck, "")) for deck in decks}, "the list given"
    elif not stated and guess:
        families, how = _guess_families(decks)
    spelling: dict[str, str] = {}
    families = {deck: spelling.setdefault(fold(families[deck]), families[deck]) for deck in decks if families.get(deck)}
    if families:
        some = "" if len(families) == len(decks) else f"; {len(decks) - len(families)} of {len(decks)} decks have none"
        found = f"Families that players stay in: {len(spelling)}, from {how}{some}."
    else:
        found = "Decks are in no families, such as classes or colours, that players stay in."
    notes.append(choice_note("families", found, "families"))
    return families


def _listed_families(given: Mapping[str, str] | str, options: Preparation, notes: list[Note]) -> Mapping[str, str]:
    if not isinstance(given, str):
        return given
    table = read_table(given, roles.FAMILIES, ["archetype", "class"], code_page=options.code_page, notes=notes)
    return dict(zip(table.names("archetype"), table.text("class"), strict=True))


def _guess_families(decks: list[str]) -> tuple[dict[str, str], str]:
    classes = {deck: found[1].title() for deck in decks if (found := _HEARTHSTONE_CLASS.search(fold(deck)))}
    if len(classes) > len(decks) / 2:
        return classes, "the Hearthstone class that ends each name"
    if sum(" / " in deck for deck in decks) > len(decks) / 4:
        return {deck: _RULES["first-part"](deck) for deck in decks}, 'the part of each name before " / "'
    return {}, ""

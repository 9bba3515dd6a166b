"""Comparing names, and telling which archetype or card a name stands for."""

import difflib
import functools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

OTHER = "Other"  # the pool of decks too small to name
NEW_DECKS = "New decks"  # in a prediction, the one row for every deck that nobody plays at its start

_QUOTES = dict.fromkeys("’\u2018\u201a\u02bc", "'") | dict.fromkeys("“”„", '"')
_TYPOGRAPHY = str.maketrans(_QUOTES | dict.fromkeys("\u2010–—", "-"))
_ACCENTS = re.compile("[\u0300-\u036f]")
_QUOTE_MARKS = re.compile("['\"`«»]|(?<=[^.])\\.$")
_HYPHENS = re.compile(r"(?<=[\w*])(?! -\d) ?[-_]+ ?(?=[\w*])")  # between words; elsewhere one may be a sign
_SPACES = re.compile(r"(?<!\d) | (?!\d)")  # but for one that parts two numbers
# One slash parts two faces only between words, which leaves "+1/+1" and "D/D/D" whole.
_OTHER_FACES = re.compile(r"(?: +/+ |(?<=\S[^\W\d]{2})/+ ?(?=[^\W\d])).*")
_ENERGIES = ("grass", "fire", "water", "lightning", "psychic", "fighting", "darkness", "metal", "fairy")
# Pokémon's basic Energy by each of its names, as in "Fire Energy" and "Basic {R} Energy".
BASIC_ENERGIES = {
    f"{basic}{word} energy": f"{kind} energy"
    for kind, letter in zip(_ENERGIES, "grwlpfdmy", strict=True)
    for word in (kind, f"{{{letter}}}")
    for basic in ("", "basic ")
}


def fold(name: str) -> str:
    """The form in which names are compared: letter case, spacing and the shape of quotes and dashes do not count."""
    plain = name if name.isascii() else unicodedata.normalize("NFKC", name).translate(_TYPOGRAPHY)
    return " ".join(plain.casefold().split())


_folded = functools.lru_cache(maxsize=16384)(fold)


def _without_accents(text: str) -> str:
    return text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", text)).replace("æ", "ae")


def _words(name: str) -> str:
    return _HYPHENS.sub(" ", _QUOTE_MARKS.sub("", _without_accents(fold(name))))


@functools.lru_cache(maxsize=16384)
def deck_key(name: str) -> str:
    """The form in which decks' names are compared: case, spacing, hyphens, quotes and accents do not count.

    >>> {deck_key(name) for name in ("Mono-Red", "mono red", "MonoRed", "“Móno” - Red")}
    {'monored'}
    >>> deck_key("Build 1-2") == deck_key("Build 12"), deck_key("Id -5") == deck_key("Id 5")
    (False, False)
    """
    return _SPACES.sub("", _words(name)) or fold(name)


def front_face(name: str) -> str:
    """A split or two-faced card's name without its other faces."""
    return _OTHER_FACES.sub("", name) if "/" in name else name


def card_key(name: str) -> str:
    """The form in which cards' names are compared: `fold`, by the front face, without accents or Arena's "A-".

    >>> {card_key(name) for name in ("Fire // Ice", "fire/ice", "A-Fire", "Fíre")}
    {'fire'}
    """
    key = front_face(_without_accents(fold(name))).removeprefix("a-")
    return BASIC_ENERGIES.get(key, key)


def find_card_name(name: str, known: Collection[str]) -> str | None:
    """The known name of the same card. One spelled alike goes before one that only has its `card_key`."""
    return _find(name, known, card_key)


def find_deck_name(name: str, known: Collection[str]) -> str | None:
    """The known name of the same deck. A stored series may hold two with one `deck_key`, so the closer goes first."""
    return _find(name, known, deck_key)


def _find(name: str, known: Collection[str], key: Callable[[str], str]) -> str | None:
    if name in known:
        return name
    for form in (_folded, key):
        wanted = form(name)
        if found := next((candidate for candidate in known if form(candidate) == wanted), None):
            return found
    return None


def nearest(name: str, known: Iterable[str], most: int = 3) -> list[str]:
    """The known names most like `name`, best first."""
    by_fold = {fold(candidate): candidate for candidate in known}
    close = difflib.get_close_matches(fold(name), by_fold, n=most, cutoff=0.5)
    containing = [candidate for candidate in by_fold if fold(name) in candidate and candidate not in close]
    return [by_fold[candidate] for candidate in (close + containing)[:most]]


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Word the cause "unknown card 'x'; did you mean ...?"."""
    names = list(known)
    if close := nearest(name, names):
        return f"unknown {kind} {name!r}; did you mean {' or '.join(map(repr, close))}?"
    listed = ", ".join(map(repr, names[:12])) + (", ..." if len(names) > 12 else "")
    return f"unknown {kind} {name!r}" + (f"; known are {listed}" if names else "")


@dataclass(frozen=True)
class Aliases:
    """The scenario's aliases, which work in either direction, and the other names that the series knows."""

    stated: Mapping[str, str] = field(default_factory=dict)
    recorded: Mapping[str, str] = field(default_factory=dict)

    def resolve(self, name: str, known: Iterable[str]) -> str | None:
        """
        >>> Aliases({"Razakus": "Highlander Priest"}).resolve(" razakus", ["Zoo", "Highlander Priest"])
        'Highlander Priest'
        """
        decks, key, stated = list(known), deck_key(name), self.stated.items()
        spellings = [target for alias, target in stated if deck_key(alias) == key]
        spellings += [name, *(alias for alias, target in stated if deck_key(target) == key)]
        recorded = self.recorded.items()
        spellings += [target for each in spellings for alias, target in recorded if deck_key(alias) == deck_key(each)]
        return next(filter(None, (find_deck_name(spelling, decks) for spelling in spellings)), None)


def decks_named(pattern: str, known: Collection[str], aliases: Aliases) -> list[str]:
    """The deck that a name or an alias stands for or else, if it holds a `*`, all decks that fit it as a pattern.

    >>> decks_named("*rogue", ["Tempo Rogue", "Zoo", "Miracle Rogue"], Aliases())
    ['Tempo Rogue', 'Miracle Rogue']
    """
    if (name := aliases.resolve(pattern, known)) is not None:
        return [name]
    return [name for name in known if matches(pattern, name)] if "*" in pattern else []


def matches(pattern: str, name: str) -> bool:
    """Whether a name fits a pattern in which only `*` is special.

    >>> matches("* rogue", "Tempo Rogue"), matches("[UB] *", "U Faeries")
    (True, False)
    """
    return re.fullmatch(".*".join(map(re.escape, re.split(r"\*+", _words(pattern)))), _words(name)) is not None

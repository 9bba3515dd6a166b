"""Telling which archetype a name stands for."""

import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from deckflux.analysis.errors import fold

_folded = functools.lru_cache(maxsize=8192)(fold)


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
        by_fold = {_folded(candidate): candidate for candidate in known}
        reversed_pairs = ((target, alias) for alias, target in self.stated.items())
        spellings = [*_follow(name, self.stated.items()), name, *_follow(name, reversed_pairs)]
        spellings += [target for spelling in spellings for target in _follow(spelling, self.recorded.items())]
        return next((by_fold[_folded(spelling)] for spelling in spellings if _folded(spelling) in by_fold), None)


def _follow(name: str, pairs: Iterable[tuple[str, str]]) -> list[str]:
    return [target for alias, target in pairs if _folded(alias) == _folded(name)]


def matches(pattern: str, name: str) -> bool:
    """Whether a name fits a pattern in which only `*` is special.

    >>> matches("* rogue", "Tempo Rogue"), matches("[UB] *", "U Faeries")
    (True, False)
    """
    return re.fullmatch(".*".join(map(re.escape, re.split(r"\*+", fold(pattern)))), fold(name)) is not None

"""Which column of a header row has which role, by the user's word or by a list of usual headers."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from deckflux.core.names import fold

# Role -> other headers for it, best first. Letter case, spaces, punctuation and "(units)" do not count.
Synonyms = Mapping[str, Sequence[str]]

NO_COLUMN = "none"  # as in --columns period=none


@lru_cache(maxsize=4096)  # each reader asks about the same headers
def header_key(header: str) -> str:
    """The form in which headers are compared."""
    text = re.sub(r"(?<=\w)\s*[(\[].*[)\]]$", "", fold(header))
    return re.sub(r"[\W_]+", "", text.replace("%", "pct").replace("#", "number"))


def position_of(header: str, row: Sequence[str]) -> int | None:
    """Where a header that the user typed stands. "Wins (P2)" is not "Wins (P1)" if the row has both."""
    for form in (fold, header_key):
        forms = [form(cell) for cell in row]
        if form(header) in forms:
            return forms.index(form(header))
    return None


def named_roles(row: Sequence[str], synonyms: Synonyms, columns: Mapping[str, str]) -> dict[str, int | None]:
    """The position of each role that the user's `columns` settle for this row; None for one that is to have none."""
    found = {role: position_of(header, row) for role, header in columns.items() if role in synonyms}
    return {role: at for role, at in found.items() if at is not None or fold(columns[role]) == NO_COLUMN}


def match_roles(row: Sequence[str], synonyms: Synonyms, columns: Mapping[str, str]) -> dict[str, int]:
    """The position of each role that the row names. A column takes one role, and the user's `columns` go first."""
    keys = [header_key(cell) for cell in row]
    named = named_roles(row, synonyms, columns)
    wanted = list(named.items())
    for role, others in synonyms.items():
        if role not in named:
            wanted += [(role, keys.index(key)) for key in map(header_key, _candidates(role, others)) if key in keys]
    roles: dict[str, int] = {}
    for role, at in wanted:
        if at is not None and role not in roles and at not in roles.values():
            roles[role] = at
    return roles


def _candidates(role: str, others: Sequence[str]) -> Sequence[str]:
    """A role's own name is its best header, unless the synonyms rank it lower."""
    return others if role in others else (role, *others)

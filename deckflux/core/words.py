"""Wording that messages and reports share."""

from collections.abc import Sequence


def counted(count: float, noun: str) -> str:
    """A number of things, with the noun's regular plural.

    >>> counted(1, "deck"), counted(1200, "match"), counted(2, "entry"), counted(7.0, "day")
    ('1 deck', '1,200 matches', '2 entries', '7 days')
    """
    if count == 1:
        return f"1 {noun}"
    if noun.endswith("y") and not noun.endswith(("ay", "ey", "oy")):
        return f"{count:,.0f} {noun[:-1]}ies"
    return f"{count:,.0f} {noun}{'es' if noun.endswith(('ch', 'sh', 's', 'x')) else 's'}"


def with_and(parts: Sequence[str]) -> str:
    """Several things, as a sentence lists them.

    >>> with_and(["Ash"]), with_and(["Ash", "Elm", "Oak"])
    ('Ash', 'Ash, Elm and Oak')
    """
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))

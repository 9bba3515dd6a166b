"""Wording that messages and reports share."""

from collections.abc import Iterable

_LONGEST_NAME = 60
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")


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


def spelled(count: str) -> str:
    """With a small number in words, which leaves the figures of a sentence to the shares.

    >>> spelled("8 weeks"), spelled("20 weeks")
    ('eight weeks', '20 weeks')
    """
    words = {str(number): word for number, word in enumerate(_NUMBERS, 1)}
    return " ".join(words.get(each, each) for each in count.split(" "))


def listed(items: Iterable[str], most: int | None = None, word: str = "and") -> str:
    """Several things, as a sentence lists them. Past `most` of them, the last place says how many more there are.

    >>> listed(["Ash"]), listed(["Ash", "Elm", "Oak"], word="or"), listed(["Ash", "Elm", "Oak", "Yew"], most=3)
    ('Ash', 'Ash, Elm or Oak', 'Ash, Elm and 2 more')
    """
    parts = list(items)
    if most is not None and len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1:,} more"]
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def quoted(names: Iterable[str], most: int | None = 8, word: str = "and") -> str:
    """`listed`, for the user's own words: each in quotes, cut if it is very long, and without the empty ones.

    >>> print(quoted(["Deck", "", "Win %"]))
    'Deck' and 'Win %'
    """
    return listed((repr(name[:_LONGEST_NAME]) for name in names if name), most, word)

"""Which earlier results new ones may replace, told from the names of their files alone.

A report is `report.html` with its `tables/`. Whatever else a command writes (a series, a behaviour file, a patch) is a
product, which other commands read. Only the command that wrote a product writes one of that name again.
"""

from collections.abc import Collection
from pathlib import PurePosixPath

REPORT = "report.html"

_TABLES = "tables"
_SERIES = "shares.csv"


def would_lose(earlier: Collection[str], written: Collection[str]) -> str | None:
    """What the files `written` may not replace among the `earlier` ones, in words; None if they may replace all.

    >>> would_lose(["report.html", "patch.toml"], ["report.html", "behaviour.toml"])
    "another command's results (patch.toml)"
    >>> would_lose(["report.html", "patch.toml"], ["report.html", "patch.toml", "data/shares.csv"])
    """
    products = _products(earlier)
    if products and products.isdisjoint(_products(written)):
        return "a series" if _SERIES in products else f"another command's results ({', '.join(sorted(products))})"
    if not products and REPORT in earlier and REPORT not in written:
        return "a report"
    return None


def would_lose_series(earlier: Collection[str], written: Collection[str]) -> bool:
    """What can be told before the work, when only some of the files to be `written` are known."""
    return _SERIES in earlier and _SERIES not in written


def is_another_report(earlier: Collection[str], written: Collection[str]) -> bool:
    """Whether the earlier report answers another question: at most half of the shorter one's tables are in both."""
    before, after = _tables(earlier), _tables(written)
    return bool(before and after) and 2 * len(before & after) <= min(len(before), len(after))


def _products(names: Collection[str]) -> set[str]:
    return {PurePosixPath(name).parts[0] for name in names} - {REPORT, _TABLES}


def _tables(names: Collection[str]) -> set[str]:
    return {name for name in names if PurePosixPath(name).parts[0] == _TABLES}

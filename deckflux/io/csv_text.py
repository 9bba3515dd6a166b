"""CSV files in which users' text stays text when a spreadsheet opens them."""

import re
from pathlib import Path

import pandas as pd

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def guard(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write the columns (not the index) as UTF-8. A BOM is added only where Excel needs one to read the names."""
    guarded = table.copy()
    for column in table.select_dtypes(exclude=["number", "bool"]):
        guarded[column] = table[column].astype(object).map({value: guard(value) for value in table[column].unique()})
    guarded.columns = pd.Index([guard(column) for column in table.columns])
    text = guarded.to_csv(index=False, lineterminator="\n", float_format="%.12g")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", newline="")

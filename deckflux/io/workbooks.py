"""The sheets of a workbook as grids of what their cells show."""

import datetime
import io
import re
import warnings
import zipfile
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import iterparse

from deckflux.core.errors import InputError
from deckflux.core.words import counted
from deckflux.io.files import Content
from deckflux.io.grids import Grid, cells_of, tidy
from deckflux.io.limits import check_cells

_Rows = dict[int, list[str]]
_MERGE_OR_FORMULA = re.compile(rb"[<:](mergeCell|f)[ >/]")
_LITERALS = re.compile(r'"[^"]*"|\\.')
_NOT_SHOWN = re.compile(r"[_*].|\[[^\]]*\]")


@dataclass
class _Layout:
    """What openpyxl leaves out when it streams a sheet."""

    merged: list[str]  # ranges, such as A2:A4
    unstored: list[str]  # the cells of formulas without a value


def sheet_grids(content: Content) -> list[Grid]:
    """One for each visible sheet of a workbook."""
    import openpyxl

    try:
        with warnings.catch_warnings(), zipfile.ZipFile(io.BytesIO(content.data)) as archive:
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(content.data), read_only=True, data_only=True)
            recalculates = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
            visible: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            layouts = {sheet.title: _layout(archive.read(sheet._worksheet_path), recalculates) for sheet in visible}
            sheets = {sheet.title: _sheet_rows(sheet, layouts[sheet.title]) for sheet in visible}
    except Exception as error:  # openpyxl raises whatever its XML parser meets
        raise InputError(f"the workbook is damaged ({error})", content.name) from None
    return [_grid(content.name, title, rows, layouts[title].unstored) for title, rows in sheets.items()]


def _grid(file: str, sheet: str, rows: _Rows, unstored: list[str]) -> Grid:
    check_cells(len(rows), max(map(len, rows.values()), default=0), file)
    doubt = None
    if unstored:
        doubt = (
            f"formulas without a stored value read as blank ({counted(len(unstored), 'cell')}, from {unstored[0]});"
            " open the workbook in a spreadsheet program and save it"
        )
    return Grid(file, tidy(cells_of(rows)), decimal=".", sheet=sheet, unit="row", doubt=doubt)


def _layout(xml: bytes, recalculates: bool) -> _Layout:
    layout, zeros, calculated = _Layout([], []), [], False
    if not _MERGE_OR_FORMULA.search(xml):
        return layout
    for _, element in iterparse(io.BytesIO(xml)):
        tag = element.tag.rpartition("}")[2]
        if tag == "mergeCell":
            layout.merged.append(element.attrib["ref"])
        elif tag == "c" and element.find("{*}f") is not None and "r" in element.attrib:
            value = element.findtext("{*}v")
            if not value and element.get("t") != "str":  # a formula may well give empty text
                layout.unstored.append(element.attrib["r"])
            elif value == "0":
                zeros.append(element.attrib["r"])
            else:
                calculated = True
        elif tag == "row":
            element.clear()
    if recalculates and not calculated:  # XlsxWriter stores 0 for every formula, and asks for them to be worked out
        layout.unstored += zeros
    return layout


def _sheet_rows(sheet: Any, layout: _Layout) -> _Rows:
    from openpyxl.utils.cell import coordinate_to_tuple

    sheet.reset_dimensions()  # some programs state a wrong size
    unstored = set(map(coordinate_to_tuple, layout.unstored))
    rows = {}
    for line, row in enumerate(sheet.iter_rows(), start=1):
        texts = ["" if unstored and (line, at) in unstored else _cell_text(cell) for at, cell in enumerate(row, 1)]
        while texts and not texts[-1]:  # cells that are only formatted
            texts.pop()
        if texts:
            rows[line] = texts
    _spread_merged(rows, layout.merged)
    return rows


def _spread_merged(rows: _Rows, merged: list[str]) -> None:
    """A merged cell names every row that it spans, and a band such as "Player 1" the headers under it."""
    from openpyxl.worksheet.cell_range import CellRange

    last_line = max(rows, default=0)
    repeating = {line for line, row in list(rows.items())[:5] if _repeats_a_header(row)}
    for span in map(CellRange, merged):
        first = span.min_col - 1
        text = "".join(rows.get(span.min_row, [])[first : first + 1])
        for line in range(span.min_row + 1, min(span.max_row, last_line) + 1):
            if text and line in rows:
                rows[line] += [""] * (first + 1 - len(rows[line]))
                rows[line][first] = text
        is_band = text and span.max_col > span.min_col and sum(map(bool, rows[span.min_row])) > 1
        if is_band and span.max_row + 1 in repeating:
            under, across = rows[span.max_row + 1], slice(first, span.max_col)
            under[across] = [f"{text} {header}" if header else "" for header in under[across]]


def _repeats_a_header(row: list[str]) -> bool:
    given = [text for text in row if text]
    return len(given) > len(set(given)) and not any(character.isdigit() for text in given for character in text)


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number_text(value, cell.number_format or "")
    return "" if value is None else str(value)


def _number_text(value: float, number_format: str) -> str:
    """A percent sign scales the number unless it is quoted or escaped."""
    if "%" in number_format:
        if "%" in _NOT_SHOWN.sub("", _LITERALS.sub("", number_format)):
            return f"{value * 100:.15g}%"
        if any("%" in literal for literal in _LITERALS.findall(number_format)):
            return f"{value:.15g}%"
    if number_format == "0.00" and value % 1 and round(value, 2) == value:  # patch 14.10
        return f"{value:.2f}"
    return f"{value:.15g}"

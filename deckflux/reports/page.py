"""One self-contained HTML page that works offline. Every string that enters it is escaped here."""

import re
from collections.abc import Callable, Iterable, Mapping
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from deckflux.core.notes import Note
from deckflux.reports.numbers import format_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = Path(__file__).with_name("page.css")
# A command, flag or key between backticks. A name such as Kael`thas, which has one for an apostrophe, is no match.
_CODE_SPAN = re.compile(r"(?<![\w`])`([a-z-][\w =.-]*)`(?![\w`])")

Wording = Callable[[Note], str]


def in_full(note: Note) -> str:
    """The finding, and the advice in the terms of the command line."""
    return note.text


class Page:
    """Add blocks from top to bottom, then take `html()`.

    Any prose can be a `Note`. It is worded only by `html`, so that the app can put it in its own terms.
    """

    def __init__(self, title: str, subtitle: str = "") -> None:
        self.title = title
        self._blocks: list[str | Callable[[Wording], str]] = [f'<p class="kicker">deckflux</p><h1>{escape(title)}</h1>']
        if subtitle:
            self.note(subtitle)

    def answer(self, text: str, verdict: str = "") -> None:
        """The finding in a sentence or two, under its `verdict` in a word or two."""
        badge = f'<span class="verdict">{escape(verdict)}</span> ' if verdict else ""
        self._paragraph(f'<p class="answer">{badge}', [text])

    def heading(self, text: str, level: int = 2) -> None:
        self._blocks.append(f"<h{level}>{escape(text)}</h{level}>")

    def text(self, *sentences: str) -> None:
        self._paragraph("<p>", sentences)

    def note(self, *sentences: str) -> None:
        """A paragraph in small print."""
        self._paragraph('<p class="note">', sentences)

    def warning(self, *texts: str) -> None:
        """A box for each."""
        for text in texts:
            self._paragraph('<p class="warning">', [text])

    def bullets(self, items: Iterable[str]) -> None:
        kept = list(items)
        self._blocks.append(
            lambda word: f"<ul>{''.join(_element('<li>', [item], '</li>', word) for item in kept)}</ul>"
        )

    def code(self, text: str, folded: str = "") -> None:
        self._add(f"<pre>{escape(text)}</pre>", folded)

    def figure(self, figure: "Figure | Callable[[], str]", caption: str = "") -> None:
        """A figure, or a function that gives its SVG once `html` needs it."""
        if callable(figure):
            self._blocks.append(lambda _: f"<figure>{figure()}")
        else:
            from deckflux.analysis.plots.style import to_svg

            self._blocks.append(f"<figure>{to_svg(figure)}")
        self._blocks.append(lambda word: _element("<figcaption>", [caption], "</figcaption>", word) + "</figure>")

    def table(
        self,
        table: pd.DataFrame,
        name: str = "",
        formats: Mapping[str, Callable[[float], str]] | None = None,
        *,
        folded: str = "",
        rows: int = 200,
    ) -> None:
        """Show the first `rows` rows, behind the line `folded` if given. `name` cites the result's CSV file."""
        self._add(table_html(table.head(rows), formats) + self._csv_note(table, name, rows), folded)

    def grid(self, cells: pd.DataFrame, shades: pd.DataFrame | None = None) -> None:
        """Text under the frame's own row and column labels. `shades`, from -1 to 1, colour each cell red to blue."""

        def cell(text: str, shade: float) -> str:
            colour = f"rgb({'213 94 0' if shade < 0 else '0 114 178'} / {min(abs(shade), 1) * 0.55:.2f})"
            return f'<td style="background: {colour}">{escape(text)}</td>' if shade else f"<td>{escape(text)}</td>"

        colours = np.zeros(cells.shape) if shades is None else shades.fillna(0).to_numpy()
        head = "".join(f"<th>{escape(str(name))}</th>" for name in ("", *cells.columns))
        body = "\n".join(
            f"<tr><th>{escape(str(name))}</th>{''.join(map(cell, texts, row_shades))}</tr>"
            for name, texts, row_shades in zip(cells.index, cells.to_numpy(), colours, strict=True)
        )
        table = f'<table class="{"grid" if shades is None else "grid shaded"}">'
        self._add(f'<div class="scroll">{table}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>', "")

    def html(self, word: Wording = in_full) -> str:
        """The whole page. `word` gives each note's sentences, or "" to leave it out."""
        blocks = filter(None, (block if isinstance(block, str) else block(word) for block in self._blocks))
        return (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escape(self.title)}</title><style>{_STYLE.read_text('utf-8')}</style></head>\n"
            "<body><main>\n" + "\n".join(blocks) + "\n</main></body></html>\n"
        )

    def _paragraph(self, opening: str, sentences: Iterable[str]) -> None:
        self._blocks.append(lambda word: _element(opening, sentences, "</p>", word))

    def _add(self, block: str, folded: str) -> None:
        self._blocks.append(f"<details><summary>{escape(folded)}</summary>{block}</details>" if folded else block)

    def _csv_note(self, table: pd.DataFrame, name: str, rows: int) -> str:
        parts = [f"First {rows} of {len(table)} rows"] if len(table) > rows else []
        if name:
            parts.append(f"tables/{name}.csv")
        return f'<p class="source">{escape(" · ".join(parts))}</p>' if parts else ""


def _element(opening: str, sentences: Iterable[str], closing: str, word: Wording) -> str:
    """Empty if there is nothing to say."""
    text = " ".join(filter(None, (word(each) if isinstance(each, Note) else each for each in sentences)))
    return f"{opening}{prose_html(text)}{closing}" if text else ""


def prose_html(text: str) -> str:
    """Sentences as HTML. Titles and tables hold users' own words, and so are only escaped."""
    return _CODE_SPAN.sub(r"<code>\1</code>", escape(text))


def table_html(table: pd.DataFrame, formats: Mapping[str, Callable[[float], str]] | None = None) -> str:
    """A `<table>` with numbers set right."""
    header, rows, numeric = format_table(table, formats)

    def line(tag: str, cells: Iterable[str]) -> str:
        opening = [f'<{tag} class="number">' if right else f"<{tag}>" for right in numeric]
        return "<tr>" + "".join(f"{o}{escape(cell)}</{tag}>" for o, cell in zip(opening, cells, strict=True)) + "</tr>"

    body = "\n".join(line("td", row) for row in rows)
    return f'<div class="scroll"><table><thead>{line("th", header)}</thead><tbody>{body}</tbody></table></div>'

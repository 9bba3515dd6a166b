"""Put text, tables and reports on the page.

Streamlit reads most strings as Markdown, labels included. Whatever may hold the name of a deck, a card or a file goes
through here, where it is escaped, or into the options of a drop-down list, which are plain text.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from typing import Literal

import numpy as np
import pandas as pd
import streamlit as st
from matplotlib import colormaps
from matplotlib.colors import to_hex

from deckflux.analysis.plots.style import DIVERGING, GAIN, LOSS
from deckflux.app.wording import error_text, note_text
from deckflux.core.arrays import Floats
from deckflux.core.notes import Note, merged_warnings
from deckflux.reports.numbers import percent, points, with_interval
from deckflux.reports.page import table_html
from deckflux.studies.result import Formats, Result

_EMBEDDED = (
    "main{max-width:60rem;margin:0;padding:0 0 1rem}body{font-size:15px}.kicker,h1{display:none}"
    ".answer::first-letter{text-transform:uppercase}"
)
_MOST_ROWS = 500
FEW_GAMES = 20


def say(text: str, kind: Literal["text", "answer", "note", "warning", "problem", "name"] = "text") -> None:
    """A paragraph. A `Note` is put in the page's terms."""
    text, role = _worded(text), ' role="alert"' if kind == "problem" else ""
    if kind in ("warning", "problem") and not any(mark in text.partition(" ")[0] for mark in ".,:_"):
        text = text[:1].upper() + text[1:]  # but not a file's name
    st.html(f'<p class="df df-{kind}"{role}>{escape(text)}</p>')


def small_print(*sentences: str) -> None:
    say(" ".join(filter(None, map(_worded, sentences))), "note")


def error(error: BaseException) -> None:
    say(error_text(error), "problem")


def warnings(notes: Iterable[Note]) -> None:
    """Those of the notes that are warnings or tell of a file that was not read."""
    notes = list(notes)
    for note in (*merged_warnings(notes), *(each for each in notes if each.code == "skipped_files")):
        say(note, "warning")


def answer(result: Result, word: Callable[[Note], Note]) -> None:
    """Its verdict and answer, under only those warnings that change it."""
    with st.container():
        warnings(map(word, result.warnings_above))
    badge = f'<b class="verdict">{escape(result.verdict_word)}</b> ' if result.verdict_word else ""
    st.html(f'<p class="df df-answer">{badge}{escape(result.answer)}</p>')
    with st.container():
        warnings(map(word, result.warnings_below))


def bullets(items: Iterable[str]) -> None:
    texts = filter(None, map(_worded, items))
    st.html(f'<ul class="df">{"".join(f"<li>{escape(text)}</li>" for text in texts)}</ul>')


def _worded(text: str) -> str:
    return note_text(text) if isinstance(text, Note) else text


def _markup(html: str) -> None:
    """HTML in which every name has been escaped."""
    st.html(f'<div class="df">{html}</div>')


def table(rows: pd.DataFrame, headers: Mapping[str, str], formats: Formats | None = None) -> None:
    """Those columns of `headers` that the table has, under their plain names. It says so if it leaves rows out."""
    shown = rows.head(_MOST_ROWS)[[column for column in headers if column in rows]].rename(columns=headers)
    _markup(table_html(shown, {headers[column]: form for column, form in (formats or {}).items() if column in headers}))
    if len(rows) > _MOST_ROWS:
        small_print(f"The first {_MOST_ROWS} of {len(rows):,} rows.")


def whole_table(rows: pd.DataFrame) -> None:
    """A short table whose cells and headers are text already."""
    _markup(table_html(rows))


def report(html: str) -> None:
    """A study's own report, without its title."""
    st.iframe(f"{html}<style>{_EMBEDDED}</style>", height="content")


def download(label: str, content: str | Callable[[], bytes], file_name: str, about: str | None = None) -> None:
    st.download_button(
        label, content, file_name, key=file_name, help=about, on_click="ignore", icon=":material/download:"
    )


def effect_bars(effects: pd.DataFrame, reach: tuple[float, float]) -> None:
    """A row for each deck, with a bar for its change and a line for its interval, on an axis that spans `reach`."""

    def span(first: float, last: float) -> str:
        left, right = sorted(100 * (end - reach[0]) / (reach[1] - reach[0]) for end in (first, last))
        return f"left:{left:.1f}%;width:{right - left:.1f}%"

    rows = []
    for row in effects.to_dict("records"):
        numbers = (
            percent(row["baseline_share"]),
            percent(row["share"]),
            with_interval(row["change"], row["low"], row["high"], points),
        )
        bar = (
            f'<i class="bar" style="{span(0, row["change"])};background:{LOSS if row["change"] < 0 else GAIN}"></i>'
            f'<i class="zero" style="{span(0, 0)}"></i><i class="interval" style="{span(row["low"], row["high"])}"></i>'
        )
        cells = "".join(f'<td class="number">{number}</td>' for number in numbers)
        rows.append(f'<tr><td>{escape(row["archetype"])}</td>{cells}<td class="bars"><div>{bar}</div></td></tr>')
    header = "".join(f'<th class="number">{name}</th>' for name in ("Without", "With", "Change, points"))
    _markup(f'<table class="effects"><tr><th>Deck</th>{header}<th></th></tr>{"".join(rows)}</table>')


def heat_map(decks: Sequence[str], win_rates: Floats, games: Floats) -> None:
    """Row against column, each cell over its games. A NaN win rate is blank, and NaN games are an unknown number."""
    header = "".join(f"<th><span>{escape(deck)}</span></th>" for deck in decks)
    rows = (
        f"<tr><th>{escape(deck)}</th>{''.join(map(_heat_cell, rates, counts))}</tr>"
        for deck, rates, counts in zip(decks, win_rates, games, strict=True)
    )
    table = f'<table class="heat"><tr class="columns"><th></th>{header}</tr>{"".join(rows)}</table>'
    _markup(f'<div class="scroll">{table}</div>')


def _heat_cell(win_rate: float, games: float) -> str:
    if np.isnan(win_rate):
        return "<td></td>"
    count = "" if np.isnan(games) else f"{games / 1000:.0f}k" if games >= 9500 else f"{games:.0f}"
    text = f"{100 * win_rate:.0f}<small>{count}</small>"
    if games < FEW_GAMES:
        return f'<td class="thin">{text}</td>'
    colour = to_hex(colormaps[DIVERGING](float(np.clip(0.5 + (win_rate - 0.5) / 0.7, 0, 1))))
    return f'<td style="background:{colour}{";color:white" if abs(win_rate - 0.5) > 0.22 else ""}">{text}</td>'

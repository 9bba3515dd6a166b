"""Put text, tables and figures on the page.

Streamlit reads most strings as Markdown, labels included. Whatever may hold the name of a deck, a card or a file goes
through here, where it is escaped, or into the options of a drop-down list, which are plain text.
"""

import logging
import threading
from collections.abc import Callable, Iterable, Mapping
from html import escape
from typing import Literal

import pandas as pd
import streamlit as st
from matplotlib.figure import Figure

from deckflux.analysis.plots.style import to_svg
from deckflux.core.errors import InputError
from deckflux.reports.page import table_html

# Matplotlib's settings are global, and the page and its studies draw in different threads.
DRAWING = threading.RLock()

_EMBEDDED = "main{max-width:60rem;margin:0;padding:0 0 1rem}body{font-size:15px}.kicker,h1,.source{display:none}"


def say(text: str, kind: Literal["text", "answer", "note", "warning", "problem"] = "text") -> None:
    role = ' role="alert"' if kind == "problem" else ""
    st.html(f'<p class="df df-{kind}"{role}>{escape(text)}</p>')


def problem_of(error: Exception) -> str:
    """What to tell the user. A fault of ours goes to the terminal in full."""
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger(__name__).error("A fault in deckflux", exc_info=error)
    return "This failed through a fault in deckflux. Your work is kept, and the terminal has the details."


def warnings(texts: Iterable[str]) -> None:
    for text in texts:
        say(_for_the_page(text[:1].upper() + text[1:]), "warning")


def bullets(items: Iterable[str]) -> None:
    st.html(f'<ul class="df">{"".join(f"<li>{escape(item)}</li>" for item in items)}</ul>')


def table(rows: pd.DataFrame, headers: Mapping[str, str], formats: Mapping[str, Callable[[float], str]]) -> None:
    """Those columns of `headers` that the table has, under their plain names."""
    shown = rows[[column for column in headers if column in rows]].rename(columns=headers)
    named = {headers[column]: form for column, form in formats.items() if column in headers}
    st.html(f'<div class="df">{table_html(shown, named)}</div>')


def drawn(draw: Callable[[], Figure], inches: float | None = None) -> str:
    """A figure as SVG, for `figure`. A narrower one has larger text."""
    with DRAWING:
        made = draw()
        if inches:
            made.set_figwidth(inches)
        return to_svg(made)


def figure(svg: str, caption: str = "") -> None:
    st.image(svg, width="stretch")
    if caption:
        say(caption, "note")


def report(html: str) -> None:
    """A study's own report, without its title."""
    st.iframe(_for_the_page(html).replace("</style>", f"{_EMBEDDED}</style>", 1), height="content")


def _for_the_page(text: str) -> str:
    return text.replace("in [meta] aliases", "on the Data tab")


def report_download(html: str, file_name: str) -> None:
    st.download_button(
        "Download the report",
        html,
        file_name,
        "text/html",
        key=file_name,
        on_click="ignore",
        icon=":material/download:",
    )

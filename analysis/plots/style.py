"""The one style of every figure: colour-blind-safe, quiet, and literal about users' text."""

import functools
import hashlib
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG, RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

P = ParamSpec("P")

INK, MUTED, FAINT = "#1f2933", "#66707a", "#c9ced4"
GAIN, LOSS = "#0072b2", "#d55e00"
DIVERGING = "RdBu"
# Okabe and Ito's palette without its yellow, then four of Paul Tol's muted colours.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933", "#117733")

_FONT_SIZE = 9.5
_NO_METADATA = dict.fromkeys(("Date", "Creator", "Format", "Type"))
_WIDE_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "PingFang SC", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic")


@functools.cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed), "sans-serif"],
        "font.size": _FONT_SIZE,
        "text.parse_math": False,  # a deck may be called "$5 Aggro $"
        "text.color": INK,
        "axes.labelcolor": MUTED,
        "axes.edgecolor": FAINT,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlelocation": "left",
        "axes.titley": 1.0,  # or each layout measures every tick label again
        "axes.titlesize": 10.5,
        "axes.axisbelow": True,
        "axes.prop_cycle": cycler(color=PALETTE),
        "xtick.color": MUTED,
        "ytick.color": MUTED,
        "ytick.labelcolor": INK,
        "grid.color": "#eceef0",
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
        "svg.fonttype": "none",  # the browser sets the text, so every script shows and can be searched
        "svg.hashsalt": "deckflux",
    }


@contextmanager
def _style() -> Iterator[None]:
    with mpl.rc_context(_settings()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield


class StyledFigure(Figure):
    """A figure that keeps the style when it is saved, and shows itself in Jupyter without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with _style():
            super().savefig(*args, **kwargs)

    def _repr_svg_(self) -> str:
        return to_svg(self)


def styled(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Decorate each function that draws a figure."""

    @functools.wraps(draw)
    def in_style(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with _style():
            return draw(*args, **kwargs)

    return in_style


def new_figure(height: float = 3.6, width: float = 9.0) -> Figure:
    """An empty figure, in inches, that pyplot does not hold on to."""
    return StyledFigure(figsize=(width, height))


class _Renderer(RendererSVG):
    """The browser sets the text, so the layout needs only its rough size: that of its letters, each measured once."""

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, float, float]:
        size = prop.get_size_in_points()
        return size * _text_width(s, prop.get_weight()), 0.97 * size, 0.21 * size


def _text_width(text: str, weight: Any = "normal") -> float:
    return sum(_letter_width(letter, weight) for letter in text)


@functools.cache
def _letter_width(letter: str, weight: Any) -> float:
    """As a part of the font's size. Doubling the letter brings in the gap that follows it."""
    font = FontProperties(size=1, weight=weight)
    once, twice = (text_to_path.get_text_width_height_descent(f"|{letter * n}|", font, False)[0] for n in (1, 2))
    return float(twice - once)


class _Canvas(FigureCanvasSVG):
    renderer: _Renderer

    def get_renderer(self) -> _Renderer:
        return self.renderer


def to_svg(figure: Figure) -> str:
    """An `<svg>` element, the same for the same figure."""
    buffer = io.StringIO()
    canvas, dpi = figure.canvas, figure.dpi
    for spine in (spine for axes in figure.axes for spine in axes.spines.values()):
        spine.set_in_layout(False)  # it lies within the tick labels, and is slow to measure
    with _style():
        figure.set_dpi(72)
        renderer = _Renderer(*figure.bbox.size, buffer, metadata=_NO_METADATA)  # type: ignore[no-untyped-call]
        _Canvas(figure).renderer = renderer
        figure.draw(renderer)
        renderer.finalize()  # type: ignore[no-untyped-call]
    figure.set_canvas(canvas)
    figure.set_dpi(dpi)
    text = buffer.getvalue()
    # Matplotlib names a clip path after its unrounded box, whose last bit varies from run to run.
    for name, shape in re.findall(r'<clipPath id="(\w+)">(.*?)</clipPath>', text, re.DOTALL):
        text = text.replace(name, "p" + hashlib.sha256(shape.encode()).hexdigest()[:10])
    return text[text.index("<svg") :]


def save_png(figure: Figure, path: Path) -> None:
    figure.savefig(path, format="png", dpi=110, metadata={"Software": None})


def deck_colours(ranked: Iterable[str]) -> dict[str, str]:
    """Colours for the first decks and grey for the rest. Make it once for a result, and pass it to each figure."""
    return {name: PALETTE[rank] if rank < len(PALETTE) else FAINT for rank, name in enumerate(ranked)}


def shorten(name: str, most: int = 28) -> str:
    """Cut from the middle, since names often differ only in their last word; but a name of several cards from its end.

    >>> shorten("Elemental Jade Highlander Shaman", 20)
    'Elemental Ja… Shaman'
    >>> shorten("Myr Enforcer / Gearseeker Serpent", 20)
    'Myr Enforcer / Gear…'
    """
    if len(name) > most and " / " in name:
        return f"{name[: most - 1].rstrip(' /')}…"
    end = most // 3 + 1
    return name if len(name) <= most else f"{name[: most - end - 1]}…{name[-end:]}"


def name_rows(axes: Axes, names: Sequence[str], fontsize: float = _FONT_SIZE) -> None:
    """Label y = 0, 1, ... with the names, the first at the top."""
    axes.tick_params(axis="y", length=0, labelsize=fontsize)
    axes.set_yticks(range(len(names)), [shorten(name, 44) for name in names])
    for label in sorted(axes.get_yticklabels(), key=lambda label: _text_width(label.get_text()))[:-1]:
        label.set_in_layout(False)  # the widest sets the margin
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.yaxis.set_label_coords(0, 0.5)  # there is no label, and placing it would measure every name again


def label_line_ends(axes: Axes, ends: Mapping[str, float], colours: Mapping[str, str]) -> None:
    """Name each line in the right margin, moved apart where lines end close together. Set the y limits first."""
    from scipy.optimize import isotonic_regression

    if not ends:
        return
    low, high = axes.get_ylim()
    names = sorted(ends, key=ends.__getitem__)
    figure_inches = axes.figure.bbox.height / axes.figure.dpi
    gap = min(0.19 / (figure_inches * axes.get_position().height), 1 / len(names))
    steps, wanted = gap * np.arange(len(names)), (np.array([ends[name] for name in names]) - low) / (high - low)
    heights = np.clip(isotonic_regression(wanted - steps).x, 0, 1 - steps[-1]) + steps
    for name, height in zip(names, heights, strict=True):
        colour = MUTED if colours[name] == FAINT else colours[name]
        axes.text(1.01, height, shorten(name), transform=axes.transAxes, va="center", color=colour, fontsize=8.5)

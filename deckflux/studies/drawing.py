"""Draw a report's figures in an idle worker, while the command goes on with its tables."""

from collections.abc import Callable
from importlib import import_module

from deckflux.execution.local import aside


def drawn_aside(module: str, figure: str, *arguments: object) -> Callable[[], str]:
    """A function that gives the figure's SVG. It goes by name, so that this process need not load Matplotlib."""

    def svg() -> str:
        from deckflux.analysis.plots.style import to_svg

        return to_svg(getattr(import_module(module), figure)(*arguments))

    return aside(svg)

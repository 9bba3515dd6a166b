"""Draw the README's pictures, from the same studies of the bundled synthetic meta as its commands run."""

from script_tools import DOCS

import deckflux
from deckflux.analysis.plots.style import save_png
from deckflux.scenarios import FOLDER

SERIES = FOLDER / "demo-meta" / "series"


def main() -> None:
    tuned = deckflux.fit(SERIES, vary={"reconsider": (0.1, 0.9), "field_strength": (0, 0.6), "char": (1, 4)})
    figures = {
        "what-if": deckflux.demo().plot(decks=8),
        "compare": deckflux.compare(SERIES).plot_periods(["entropy", "top_share", "turnover"]),
        "tuning": tuned.calibration.plot(),
    }
    for name, figure in figures.items():
        save_png(figure, DOCS / "figures" / f"{name}.png")


if __name__ == "__main__":
    main()

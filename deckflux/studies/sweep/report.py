"""What `sweep` returns: its findings, worded and drawn."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.io.csv_text import write_csv
from deckflux.reports.page import Page
from deckflux.studies.result import Formats, Result, jsonable
from deckflux.studies.sweep.result import SweepFindings
from deckflux.studies.sweep.wording import formats, sweep_answer, sweep_warnings, tipping_note

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Sweep(SweepFindings, Result):
    """A scenario at many settings, and the keys that its conclusion hangs on."""

    @property
    def warnings(self) -> list[str]:
        return sweep_warnings(self)

    @property
    def answer(self) -> str:
        return sweep_answer(self)

    def plot(self) -> "Figure":
        from deckflux.studies.sweep.figures import response_panels

        return response_panels(self.points, list(self.ranking["key"]), self.outcome, self.subject, self.tipping_points)

    def report(self) -> Page:
        from deckflux.studies.sweep.page import sweep_page

        return sweep_page(self)

    def to_json(self) -> dict[str, Any]:
        about = {"design": self.design.kind, "agents": self.agents, "keys": self.design.keys}
        about |= {"answer": self.answer, "archetype": self.archetype, "outcome": self.outcome}
        about |= {"tipping_note": tipping_note(self)}
        names = "summary", "ranking", "sensitivity", "decks", "points", "failures", "fisher", "tipping_points"
        tables = {name: getattr(self, name) for name in names}
        return dict(jsonable(about | tables | {"warnings": self.warnings}))

    def _formats(self, table: pd.DataFrame) -> Formats:
        return formats(self)

    def _glance(self) -> pd.DataFrame:
        return self.points

    def _write_files(self, folder: Path) -> None:
        write_csv(self.table, folder / "tables" / "sweep.csv")

"""What `fit` returns: its findings, worded, drawn and written as a behaviour file."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import tomli_w

from deckflux.io.load import warnings_of
from deckflux.io.output import write_file
from deckflux.reports.page import Page
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.studies.fit.evidence import MOST_PERIODS
from deckflux.studies.fit.reach import SHOWN_BY_SHARES
from deckflux.studies.fit.result import FitFindings
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RESPONSE_FORMATS: dict[str, Callable[[float], str]] = {"gain": "{:+z.1f}".format, "error": "{:.1f}".format}
RESPONSE_NOTE = "Gain in log-likelihood over the quartic, on players left out of the fit, with its standard error."


class Fit(FitFindings, Result):
    """A fitted behaviour, and the file that carries it to a scenario."""

    @property
    def table(self) -> pd.DataFrame:
        """Every behaviour key, the fitted ones first, with what its value rests on."""
        values, defaults = self.behaviour.model_dump(), Behaviour().model_dump()
        rows = [
            (key, values[key], *self.intervals.get(key, (None, None)), defaults[key], self._basis(key))
            for key in sorted(values, key=lambda key: (key in self.unidentified, key not in self.used))
        ]
        table = pd.DataFrame(rows, columns=["parameter", "value", "low", "high", "default", "basis"])
        return table.astype({"low": float, "high": float})

    @property
    def warnings(self) -> list[str]:
        """What to know before relying on this fit."""
        found = warnings_of(self.series)
        if len(self.series.periods) > MOST_PERIODS:
            found.append(f"Only the last {MOST_PERIODS} periods were used.")
        if self.used and self.series.period_days is None:
            found.append("The periods have no stated length, so each is taken as 7 days.")
        if "reconsider" not in self.used:
            strengths = (key for key in SHOWN_BY_SHARES if key in self.used)
            found += [
                f"{key} assumes the default reconsider: slower players would make it larger." for key in strengths
            ]
        return found

    @property
    def answer(self) -> str:
        if not self.used:
            return (
                f"This data identifies no parameter: {self.unidentified['win_rate_strength']}. All keep their defaults."
            )
        found = ", ".join(
            f"{key} {getattr(self.behaviour, key):.2f} ({low:.2f}–{high:.2f})"
            for key, (low, high) in self.intervals.items()
        )
        changed = self.behaviour.model_dump(exclude=set(self.used), exclude_defaults=True)
        shapes = "".join(f"; {key} {value}" for key, value in changed.items())
        return f"Fitted, with 80% intervals: {found}{shapes}. {len(self.unidentified)} other keys are not identified."

    def to_toml(self) -> str:
        """The behaviour file, which a scenario names with `[behaviour] file = ...`."""
        lines = ["# Player behaviour, fitted by deckflux.", "format = 1", "", "[behaviour]"]
        for key, value in self.table[["parameter", "value"]].itertuples(index=False):
            lines.append(f"{tomli_w.dumps({key: value}).strip()}  # {self._basis(key)}")
        lines += ["", "[intervals]  # 80%; a what-if draws from these"]
        lines += [f"{key} = [{low}, {high}]" for key, (low, high) in self.intervals.items()]
        record = {
            "command": self.command,
            "data": f"{self.series.name}, {self.series.periods[0]} to {self.series.periods[-1]}",
            "origin": self.series.origin,
            "synthetic": self.series.synthetic,
            "method": "maximum likelihood, on " + (" and ".join(self._sources()) or "nothing"),
            **self.sample,
            "unidentified": list(self.unidentified),
        }
        return "\n".join(
            [*lines, "", tomli_w.dumps({"fit": {key: each for key, each in record.items() if each != ""}})]
        )

    def write(self, file: str | PathLike[str]) -> None:
        """Write the behaviour file. Only an unedited file from an earlier fit is replaced."""
        write_file(Path(file), self.to_toml())

    def plot(self) -> "Figure":
        """Each estimator's intervals, beside the defaults."""
        from deckflux.studies.fit.figures import plot_estimates

        return plot_estimates(self.estimates, Behaviour().model_dump())

    def report(self) -> Page:
        return _page(self)

    def to_json(self) -> dict[str, Any]:
        document = {
            "series": self.series.name,
            "answer": self.answer,
            "behaviour": self.behaviour.model_dump(),
            "intervals": self.intervals,
            "unidentified": self.unidentified,
            "estimates": self.estimates,
            "responses": self.responses,
            "sample": self.sample,
            "warnings": self.warnings,
        }
        return dict(jsonable(document))

    def _formats(self, table: pd.DataFrame) -> Formats:
        return RESPONSE_FORMATS

    def _write_files(self, folder: Path) -> None:
        (folder / "behaviour.toml").write_text(self.to_toml(), "utf-8")

    def _basis(self, key: str) -> str:
        if key in self.unidentified:
            return f"not identified: {self.unidentified[key]}"
        if key.endswith("response"):
            return "no other shape did clearly better on held-out players"
        return f"fitted to {self.used[key].source if key in self.used else 'switches'}"

    def _sources(self) -> list[str]:
        return sorted({each.source for each in self.tried})


def _page(result: Fit) -> Page:
    sample = ", ".join(f"{count:,} {what}" for what, count in result.sample.items() if count)
    page = Page(
        f"Behaviour fitted to {result.series.name}", f"{sample}. Synthetic data." if result.series.synthetic else sample
    )
    page.answer(result.answer)
    for warning in result.warnings:
        page.warning(warning)
    page.table(result.table, "behaviour")

    if result.tried:
        page.heading("The evidence")
        page.text(
            "Shares show whether players follow a deck whose matchups improve. Switches show how often players change "
            "deck, and how the deck they leave steers where they go. A hollow estimate was too vague to use. "
            "The switches' win_rate_strength measures only the pull of decks that beat one's own; where that is near "
            "0 it is set aside, as players may still follow winning decks."
        )
        page.figure(result.plot())
        page.table(result.estimates, "estimates", folded="The same as a table")
    if len(result.responses):
        page.heading("Response shapes")
        page.text(RESPONSE_NOTE)
        page.table(result.responses, "responses", RESPONSE_FORMATS)

    page.heading("Use it")
    page.text("A what-if that names the behaviour file draws from its intervals.")
    page.code('[behaviour]\nfile = "behaviour.toml"')
    page.code(result.to_toml(), folded="behaviour.toml")
    return page

"""What `fit` returns: its findings, worded, drawn and written as a behaviour file."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.io.files import StrPath
from deckflux.io.load import warnings_of
from deckflux.io.output import write_file
from deckflux.reports.numbers import decimals, percent
from deckflux.reports.page import Page
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.studies.fit.behaviour_file import behaviour_toml
from deckflux.studies.fit.evidence import MOST_PERIODS
from deckflux.studies.fit.held_out import ReplayScores
from deckflux.studies.fit.reach import FOLLOW_MATCHUPS, SHOWN_BY_SHARES
from deckflux.studies.fit.result import FitFindings
from deckflux.studies.opening import open_page
from deckflux.studies.result import Formats, Result, jsonable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RESPONSE_FORMATS: Formats = {"gain": "{:+z.1f}".format, "error": decimals(1)}
RESPONSE_NOTE = "Gain in log-likelihood over the quartic, on players left out of the fit, with its standard error."
REPLAY_FORMATS: Formats = {
    **dict.fromkeys(["distance", "turnover"], percent),
    **dict.fromkeys(["leaders", "leader_changes"], decimals(1)),
    "entropy_mean": decimals(2),
}
REPLAY_NOTE = (
    "Distance is the share of players on the wrong deck; turnover, the share who change deck between periods; entropy "
    "is in bits. The later part is replayed from the last earlier period. Drift adds to the distance, as it is random."
)
TURNOVER_NOTE = "A what-if stays at rest without fade and drift. Add turnover = true for a replay or a synthetic meta."


class Fit(FitFindings, Result):
    """A fitted behaviour, and the file that carries it to a scenario."""

    @property
    def table(self) -> pd.DataFrame:
        """Every behaviour key, the fitted ones first, with what its value rests on."""
        values, defaults = self.with_turnover.model_dump(), Behaviour().model_dump()
        rows = [
            (key, values[key], *self.intervals.get(key, (None, None)), defaults[key], self.basis(key))
            for key in self.keys_by_evidence
        ]
        table = pd.DataFrame(rows, columns=["parameter", "value", "low", "high", "default", "basis"])
        return table.astype({"low": float, "high": float})

    @property
    def warnings(self) -> list[str]:
        """What to know before relying on this fit."""
        found = warnings_of(self.series)
        if self.periods_given > MOST_PERIODS:
            found.append(f"Only the last {MOST_PERIODS} periods were used.")
        if self.used and self.series.period_days is None:
            found.append("The periods have no stated length, so each is taken as 7 days.")
        assumed = " and ".join(key for key in ("reconsider", *FOLLOW_MATCHUPS) if key in self.unidentified)
        if assumed and (resting := [key for key in (*SHOWN_BY_SHARES, "newcomer_appeal") if key in self.used]):
            found.append(f"The fit of {' and '.join(resting)} assumes the default {assumed}.")
        if self.replay and self.replay.distance("later", "tuned") > self.replay.distance("later", "defaults"):
            found.append("On the held-out periods the defaults replay this series better than the tuned behaviour.")
        return found

    @property
    def answer(self) -> str:
        values, sentences = self.with_turnover.model_dump(), []
        if not self.used and not self.replay:
            return f"This data identifies no parameter: {self.unidentified['field_strength']}. All keep their defaults."
        if self.replay:
            tuned = ", ".join(f"{key} {values[key]:.2f}" for key in self.tuned)
            sentences += [f"Tuned to a replay of {self.sample['periods']} periods: {tuned}.", _verdict(self.replay)]
        if self.used:
            ranges = (f"{key} {values[key]:.2f} ({low:.2f}–{high:.2f})" for key, (low, high) in self.intervals.items())
            changed = self.behaviour.model_dump(exclude={*self.used, *self.tuned}, exclude_defaults=True)
            shapes = "".join(f"; {key} {value}" for key, value in changed.items())
            sentences.append(f"Fitted, with 80% intervals: {', '.join(ranges)}{shapes}.")
        return " ".join([*sentences, f"{len(self.unidentified)} other keys are not identified."])

    def to_toml(self) -> str:
        """The behaviour file, which a scenario names with `[behaviour] file = ...`."""
        return behaviour_toml(self)

    def write(self, file: StrPath) -> None:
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
            "turnover": self.turnover,
            "intervals": self.intervals,
            "unidentified": self.unidentified,
            "estimates": self.estimates,
            "responses": self.responses,
            "tuned": list(self.tuned),
            "replay": self.replay.scores if self.replay else None,
            "sample": self.sample,
            "warnings": self.warnings,
        }
        return dict(jsonable(document))

    def _formats(self, table: pd.DataFrame) -> Formats:
        return {**RESPONSE_FORMATS, **REPLAY_FORMATS}

    def _write_files(self, folder: Path) -> None:
        (folder / "behaviour.toml").write_text(self.to_toml(), "utf-8")


def _verdict(replay: ReplayScores) -> str:
    later = (replay.distances["part"] == "later").sum() - 1
    part, where = ("later", f"On the {later} held out") if later > 0 else ("earlier", "On those, with none held out,")
    tuned, defaults, unchanged = (replay.distance(part, each) for each in ("tuned", "defaults", "nothing changes"))
    return (
        f"{where} it misplaces {tuned:.1%} of players, against {defaults:.1%} for the defaults and {unchanged:.1%} for "
        '"nothing changes".'
    )


def _page(result: Fit) -> Page:
    sample = ", ".join(f"{count:,} {what}" for what, count in result.sample.items() if count)
    title = f"Behaviour fitted to {result.series.name}"
    page = open_page(title, [sample], result.answer, result.warnings, result.series.synthetic)
    page.table(result.table, "behaviour")
    page.heading("What the keys mean", 3)
    page.text("Appeal is the part of a deck's popularity that its results do not explain.")
    page.bullets(f"{key}: {Behaviour.model_fields[key].description}" for key in result.keys_by_evidence)

    if result.replay:
        from deckflux.studies.fit.figures import plot_replays

        page.heading("Replays")
        page.text(REPLAY_NOTE)
        page.table(result.replay.scores, "replay", REPLAY_FORMATS)
        page.figure(plot_replays(result.replay.distances))
    if result.tried:
        page.heading("The evidence")
        page.text(
            "Shares show whether players follow a deck whose matchups improve, and how appeal moves. Switches show how "
            "often players change deck, and how the deck they leave steers where they go. A hollow estimate was too "
            "vague to use."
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
    if result.turnover:
        page.text(TURNOVER_NOTE)
    page.code(result.to_toml(), folded="behaviour.toml")
    return page

"""What `compare` returns for one series: its last third against synthetic metas."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import two_sample_distance
from deckflux.core.intervals import HIGH, LOW
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MetaSeries
from deckflux.core.words import listed
from deckflux.reports.numbers import bits, decimals, interval, periods_in_words
from deckflux.reports.page import Page
from deckflux.reports.statistics import INFORMATION, INFORMATION_EXPLAINED, STATISTICS
from deckflux.studies.compare.held_out import COURSES, Ensemble, HeldOut
from deckflux.studies.compare.scoring import band, is_inside
from deckflux.studies.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BAND = ("low", "median", "high")
_FEW_PERIODS, _MOST_FAULTS = 8, 3


@dataclass(frozen=True, eq=False, repr=False)
class ModelCheck(Result):
    """Whether a model of the players produces metas like the observed one. With several, tables are of the best."""

    TABLES = ("checks", "periods", "responses", "ranking", "all_checks")
    JSON = (
        *("answer", "details", "verdict", "faults", "checks", "ranking", "all_checks", "responses", "periods"),
        *("settings", ("notes", "remarks"), "warnings"),
    )
    FORMATS = {**dict.fromkeys(("observed", *_BAND), bits), "score": decimals(2)}  # noqa: RUF012
    CHANGES_ANSWER = (*Result.CHANGES_ANSWER, "sample_size_changed", "overlapping_periods", "behaviour_in_sample")

    ensembles: Sequence[Ensemble]  # the best score first
    runs: Sequence[MetaSeries]  # the synthetic metas of the best
    assumed: Mapping[str, Mapping[str, Any]]  # each model's behaviour keys, by its name
    seed: int
    run_notes: Sequence[Note]

    @property
    def held_out(self) -> HeldOut:
        return self.ensembles[0].held_out

    @property
    def answer(self) -> str:
        best, inside = self.ensembles[0], self.checks["inside"]
        count = f"all {len(inside)}" if inside.all() else f"{inside.sum()} of {len(inside)}"
        subject = f"“{best.name}” comes closest, and its" if len(self.ensembles) > 1 else "The synthetic"
        opening = f"{subject} metas match the real one in {count} checks."
        if self.verdict == "yes":
            return opening if inside.all() else f"{opening} The differences are small enough to be chance."
        if self.verdict == "inconclusive":
            reason = "vary too much to judge" if best.is_vague else "may be wrong, but no fault is beyond chance"
            return f"{opening} They {reason}."
        return " ".join([opening, *(f"They {self._fault(key)[0]}." for key in self.faults[:1])])

    def _fault(self, key: str) -> tuple[str, str]:
        """What the synthetic metas do wrong, and the figures that show it."""
        statistic, check = STATISTICS[key], self.ensembles[0].check(key)
        wrong = statistic.too_high if check["median"] > check["observed"] else statistic.too_low
        return wrong, statistic.against(check["median"], check["observed"], "the real ")

    @property
    def details(self) -> list[str]:
        """The sentences that go under the answer."""
        lines, others = [], self.ranking[1:]
        names = "“" + others["behaviour"] + "”"
        if others["clearly_worse"].any():
            lines.append(f"It is clearly ahead of {listed(names[others['clearly_worse']])}.")
        if not others["clearly_worse"].all():
            lines.append(f"This data cannot tell it from {listed(names[~others['clearly_worse']], word='or')}.")
        when = periods_in_words(self.held_out.later.periods, self.held_out.series.period_days)
        return [
            *lines,
            "A check matches if the real value lies among the middle 80% of the synthetic metas, so even a right model"
            f" would match only about {(HIGH - LOW) * len(self.checks):.0f}.",
            *(f"They {what}: {figures}." for what, figures in map(self._fault, self.faults[:_MOST_FAULTS])),
            f"The {len(self.runs)} synthetic metas cover {when}. They were made from the earlier data and the calendar"
            " alone.",
        ]

    @property
    def verdict(self) -> str:
        """Whether the synthetic metas pass for the real one: "yes", "inconclusive", "partly" or "no"."""
        return self.ensembles[0].verdict

    @property
    def verdict_word(self) -> str:
        return {"yes": "Alike", "partly": "Partly alike", "no": "Not alike"}.get(self.verdict, "Inconclusive")

    @property
    def faults(self) -> list[str]:
        """The statistics that are wrong by more than chance explains: the worst of each topic, worst first."""
        return self.ensembles[0].faults

    @property
    def checks(self) -> pd.DataFrame:
        """A row for each statistic: `observed`, the runs' `low`, `median` and `high`, and `inside`."""
        return self.ensembles[0].checks

    @cached_property
    def all_checks(self) -> pd.DataFrame:
        """The `checks` of every model, with its name under `behaviour`."""
        tables = {each.name: each.checks for each in self.ensembles}
        return pd.concat(tables, names=["behaviour"]).reset_index(0).reset_index(drop=True)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """A row for each model, the best first. `score` is the mean CRPS, in just-noticeable differences."""
        best = self.ensembles[0]
        return pd.DataFrame(
            {
                "behaviour": each.name,
                "score": each.score,
                "inside": int(each.checks["inside"].sum()),
                "checks": len(each.checks),
                "verdict": each.verdict,
                "clearly_worse": each.is_clearly_worse_than(best),
            }
            for each in self.ensembles
        )

    @property
    def short_ranking(self) -> pd.DataFrame:
        """The `ranking` as a reader wants it."""
        ranking = self.ranking
        inside = ranking["inside"].astype(str) + " of " + ranking["checks"].astype(str)
        columns = {"checks_inside": inside, "like_the_real_meta": ranking["verdict"]}
        return ranking[["behaviour"]].assign(**columns, clearly_worse=ranking["clearly_worse"], score=ranking["score"])

    @cached_property
    def periods(self) -> pd.DataFrame:
        """A row for each measure and period: what was observed and, where it is `held_out`, the runs' band."""
        held_out = self.held_out
        periods = held_out.view.periods
        bands = band(np.array([run.courses for run in self.ensembles[0].runs]))
        bands = np.pad(bands, ((0, 0), (held_out.cut, 0), (0, 0)), constant_values=np.nan)
        return pd.DataFrame(
            {
                "measure": np.repeat(COURSES, len(periods)),
                "period": list(periods) * len(COURSES),
                "held_out": np.tile(np.arange(len(periods)) >= held_out.cut, len(COURSES)),
                "observed": held_out.courses.T.ravel(),
                **{name: values.T.ravel() for name, values in zip(_BAND, bands, strict=True)},
            }
        )

    @cached_property
    def responses(self) -> pd.DataFrame:
        """A row for each event of the last third and for each of entropy and AIS: its change, and the runs' band."""
        held_out = self.held_out
        courses = np.array([meta.courses for meta in (held_out.observed, *self.ensembles[0].runs)])
        rows = []
        for start, kind, label, after in held_out.timeline.aftermaths:
            changes = courses[:, after].mean(axis=1) - courses[:, start - 1]
            for measure in ("entropy", "ais"):
                observed, runs = np.split(changes[:, COURSES.index(measure)], [1])
                check = observed[0], *band(runs), None if np.isnan(observed[0]) else bool(is_inside(observed, runs)[0])
                rows.append((held_out.later.periods[start], kind, label, measure, *check))
        return pd.DataFrame(rows, columns=["period", "kind", "label", "measure", "observed", *_BAND, "inside"])

    @property
    def settings(self) -> dict[str, Any]:
        periods, cut = self.held_out.view.periods, self.held_out.cut
        spans = {"fitted_on": [periods[0], periods[cut - 1]], "held_out": [periods[cut], periods[-1]]}
        runs = {"runs": len(self.runs), "seed": self.seed, "behaviours": self.assumed}
        return spans | runs | asdict(self.held_out.measure)

    @property
    def table(self) -> pd.DataFrame:
        return self.checks

    @cached_property
    def notes(self) -> list[Note]:
        held_out = self.held_out
        notes = [note for note in held_out.series.notes if note.level == "warning"]
        notes += self._sample_notes()
        if held_out.series.overlapping:
            finding = "Consecutive periods count some of the same games, so the real turnover is understated."
            notes.append(warning("overlapping_periods", finding))
        if any(event.group == "relabel" for event in held_out.later.events):
            finding = "A source changed its names in the last third, which may shift entropy and the top shares."
            notes.append(info("relabel_held_out", finding))
        if (count := len(held_out.later.periods)) < _FEW_PERIODS:
            finding = f"The last third has only {count} periods, so only a large fault would show."
            notes.append(info("few_held_out_periods", finding))
        return [*notes, *self.run_notes, *held_out.panel.notes(), held_out.measure.note()]

    def _sample_notes(self) -> list[Note]:
        """A note if the last third's sample size shifts its turnover; a warning if that explains a miss."""
        real = self.held_out.observed.sample_size
        synthetic = np.median([run.sample_size for run in self.ensembles[0].runs])
        field, rng = self.held_out.later.shares[-1], np.random.default_rng(0)
        shift = two_sample_distance(field, real, rng) - two_sample_distance(field, float(synthetic), rng)
        if "turnover" not in self.held_out.judged or not abs(shift) > STATISTICS["turnover"].unit / 4:
            return []
        finding = (
            f"The last third counts about {real:,.0f} decks a period, and the synthetic metas {synthetic:,.0f}, as the"
            f" earlier periods did. That alone {'raises' if shift > 0 else 'lowers'} the real turnover, by up to"
            f" {100 * abs(shift):.1f} points."
        )
        check = self.ensembles[0].check("turnover")
        beyond = check["observed"] - np.clip(check["observed"], check["low"], check["high"])
        explains_a_miss = self.verdict != "yes" and 0 < beyond / shift < 2  # half of it, or more
        return [(warning if explains_a_miss else info)("sample_size_changed", finding)]

    def readable(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        table = self.table if table is None else table
        if not {"statistic", "observed", *_BAND, "inside"} <= set(table.columns):
            return super().readable(table)
        rows = []
        for row in table.to_dict("records"):  # each has its own unit
            each = STATISTICS[row["statistic"]]
            lies = "inside" if row["inside"] else "above" if row["observed"] > row["high"] else "below"
            numbers = each.format(row["observed"]), each.format(row["median"])
            rows.append((each.title, *numbers, interval(row["low"], row["high"], each.format), lies))
        text = pd.DataFrame(rows, table.index, ["statistic", "real", "synthetic", "80% band", "the real one is"])
        return table.filter(["behaviour"]).join(text)

    def _glance(self) -> pd.DataFrame:
        return self.short_ranking if len(self.ensembles) > 1 else self.readable()

    def plot(self) -> "Figure":
        """Each statistic of the last third against its synthetic band."""
        from deckflux.studies.compare.figures import plot_checks

        return plot_checks(self.checks)

    def plot_periods(self, measures: Sequence[str] = COURSES[:3]) -> "Figure":
        """The series over time, with the synthetic band in its last third.

        Args:
            measures: Any of entropy, ais, explained, top_share, top_five_share and turnover.
        """
        from deckflux.studies.compare.figures import plot_courses

        return plot_courses(self.periods, measures, self.held_out.view.events)

    def report(self) -> Page:
        series = self.held_out.series
        page = self._open_page(f"{series.name} against synthetic metas", (), series.synthetic)
        page.bullets(self.details)
        if len(self.ensembles) > 1:
            self._add_ranking(page)
        page.heading("The checks" + f" of “{self.ensembles[0].name}”" * (len(self.ensembles) > 1))
        page.text(
            "They judge the kind of meta, not which decks lead it, and related checks tend to fail together. Turnover"
            " is the share of players who would have to change deck to turn one period's meta into a later one's."
        )
        page.figure(self.plot(), "Each row has its own scale. An arrowhead lies further off than the row can show.")
        page.heading("What they look like")
        page.figure(self._plot_examples(), "The most played decks of the last third, and of a middling run.")
        page.heading("Concentration and turnover over time")
        page.figure(self.plot_periods(COURSES[3:]), "The top deck is the most played one of each period.")
        page.heading(INFORMATION)
        page.text(INFORMATION_EXPLAINED)
        page.figure(self.plot_periods(), "The explained share is AIS as a part of the entropy.")
        if len(self.responses):
            page.table(self.responses, "responses", self.FORMATS, folded="Their change at each event of the last third")
        page.heading("Data and method")
        page.bullets([*self.remarks, f"Random draws use seed {self.seed}."])
        assumed = pd.DataFrame({name: pd.Series(keys, dtype=object) for name, keys in self.assumed.items()})
        page.table(assumed.reset_index(names="key", allow_duplicates=True), folded="The behaviour that was run")
        return page

    def _add_ranking(self, page: Page) -> None:
        page.heading("The ranking")
        page.table(self.short_ranking, "ranking", self.FORMATS)
        page.note(
            "The score is about how many just-noticeable differences a statistic is off, on average; lower is better."
            " It is the continuous ranked probability score, so wide bands do not buy a good one."
        )
        real = self.readable().set_index("statistic")["real"]
        cells = {f"“{each.name}”": self.readable(each.checks)["synthetic"].to_numpy() for each in self.ensembles}
        shades = [np.where(each.checks["inside"], 0, np.tanh(each.misses.errors / 4)) for each in self.ensembles]
        page.grid(real.to_frame().assign(**cells), pd.DataFrame([np.zeros(len(real)), *shades]).T)
        page.note("Each model's median. Where the real value is outside its band, red is too low and blue too high.")

    def _plot_examples(self) -> "Figure":
        from deckflux.studies.compare.figures import plot_examples

        later, run = self.held_out.later, self.runs[self.ensembles[0].typical_run]
        real = pd.DataFrame(later.shares, pd.Index(later.periods), later.archetypes)
        synthetic = run.share_table().reindex(real.index, fill_value=0.0)
        return plot_examples({"real": real, "synthetic": synthetic}, later.events)

"""What `fit` returns: the fitted behaviour as tables, sentences, a report and a behaviour file."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd
import tomli_w

from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MetaSeries
from deckflux.core.words import listed
from deckflux.io.files import StrPath
from deckflux.io.output import write_file
from deckflux.reports.numbers import decimals, interval, percent, plain, whole_percent
from deckflux.reports.page import Page
from deckflux.sim.choice.behaviour import USUAL_TURNOVER, Behaviour, Turnover
from deckflux.studies.fit.evidence import FOLLOW_MATCHUPS, MOST_PERIODS, SHOWN_BY_SHARES, KeyEstimate
from deckflux.studies.fit.shares import NOISE
from deckflux.studies.result import Formats, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from deckflux.studies.fit.calibration import Calibration
    from deckflux.studies.fit.replay import ReplayScores

TURNOVER_NOTE = info(
    "turnover_left_out",
    "A what-if leaves out the meta's own random movement, so that only the patch moves it.",
    option="behaviour.turnover",
    advice="For a replay or a synthetic meta, add turnover = true.",
)
# In the order in which a reader wants them. Any other key has its description.
_MEANINGS = {
    "reconsider": "weekly chance of rethinking one's deck",
    "loss_factor": "how much a losing record raises it",
    "field_strength": "pull of a high win rate",
    "win_rate_strength": "pull of decks that beat one's own",
    "frequency_strength": "pull of more popular decks",
    "overlap": "pull of decks with the same cards",
    "char": "pull of one's own class",
    "drift": "lasting random change in a week",
    "fashion": "passing random change in a week",
    "upheaval": "random change at a patch",
    "fade": "how fast players tire of top decks",
    "experiment": "how much a nerf speeds that up",
    "arrivals": "new decks in a week",
    "release_arrivals": "new decks at a release",
    "arrival_appeal": "appeal of such new decks",
    "newcomer_appeal": "lasting appeal of an expansion's decks",
}
_USUAL = Behaviour().model_dump() | USUAL_TURNOVER.model_dump()


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """A fitted behaviour, and the file that carries it to a scenario."""

    series: MetaSeries
    with_turnover: Behaviour  # the whole fitted behaviour
    tried: tuple[KeyEstimate, ...]  # every estimate that was made
    responses: pd.DataFrame  # each response shape's gain in log-likelihood over the quartic, on held-out players
    why_unidentified: Mapping[str, str]  # for each key that the estimators left at its default
    sample: Mapping[str, int]  # how many periods, players, choices and switches the fit rests on
    command: str = ""  # that repeats the fit, unless only Python can
    replay: "ReplayScores | None" = None
    calibration: "Calibration | None" = None  # its values override the estimators'
    tuned: tuple[str, ...] = ()  # the behaviour keys that it varied or held

    TABLES = (("behaviour", "table"), ("replay", "_replay_scores"), "estimates", "responses")
    JSON = (
        *(("series", "series.name"), "answer", "details", "turnover", "noise", "intervals", "mostly_prior"),
        *("unidentified", "estimates", "responses", "tuned", ("replay", "_replay_scores"), "sample", "warnings"),
    )
    CHANGES_ANSWER = ("poor_match", "period_length_assumed", "shares_look_assigned")
    FORMATS: ClassVar[Formats] = {
        "gain": "{:+z.1f}".format,
        **dict.fromkeys(["distance", "turnover"], percent),
        **dict.fromkeys(["error", "leaders", "leader_changes"], decimals(1)),
        "entropy_mean": decimals(2),
    }

    @property
    def behaviour(self) -> Behaviour:
        """The fitted behaviour without `turnover`, so that a what-if's baseline stays at rest."""
        return Behaviour(**self.with_turnover.model_dump(exclude_unset=True, exclude=set(Turnover.model_fields)))

    @property
    def turnover(self) -> dict[str, float]:
        """The keys that move a meta which is left alone."""
        return {key: getattr(self.with_turnover, key) for key in Turnover.model_fields}

    @property
    def unidentified(self) -> dict[str, str]:
        """Why each key that kept its default did so."""
        return {key: why for key, why in self.why_unidentified.items() if key not in self.tuned}

    @property
    def mostly_prior(self) -> list[str]:
        """The keys of `turnover` whose values rest more on the usual ones than on this data."""
        return [key for key, each in self.used.items() if not each.identified]

    @property
    def noise(self) -> dict[str, float]:
        """The sample's `dispersion` and `largest_sample`. Their intervals are in `estimates`."""
        return {each.key: each.clipped[0] for each in self.tried if each.key in NOISE}

    @property
    def used(self) -> dict[str, KeyEstimate]:
        """By key, the estimates that replaced the defaults."""
        return {each.key: each for each in self.tried if each.is_used and each.key not in self.tuned}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """By key, the 80% interval of each estimate that was used."""
        found = {key: each.clipped[1:] for key, each in self.used.items()}
        found |= self.calibration.intervals if self.calibration else {}
        return {key: found[key] for key in Behaviour.model_fields if key in found}

    @property
    def estimates(self) -> pd.DataFrame:
        """Every estimate, not clipped to its key's range, and whether the data identifies it (`sharp`)."""
        rows = [(each.key, each.source, each.value, *each.interval, each.identified) for each in self.tried]
        return pd.DataFrame(rows, columns=["parameter", "source", "estimate", "low", "high", "sharp"])

    @property
    def table(self) -> pd.DataFrame:
        """Every behaviour key, the fitted ones first, with what its value rests on."""
        values = self.with_turnover.model_dump()
        rows = [
            (key, values[key], *self.intervals.get(key, (None, None)), _USUAL[key], self._basis(key))
            for key in self._keys_fitted_first
        ]
        table = pd.DataFrame(rows, columns=["parameter", "value", "low", "high", "default", "basis"])
        return table.astype({"low": float, "high": float})

    @property
    def verdict_word(self) -> str:
        return self.calibration.verdict_word if self.calibration else ""

    @property
    def answer(self) -> str:
        if self.calibration:
            return self.calibration.answer
        found, used = self.with_turnover, self.used
        switching = "The data does not show how often players change deck"
        if "reconsider" in used:
            switching = f"Each week about {whole_percent(found.reconsider)} of players think about changing deck"
        if "loss_factor" in used:
            switching += f", or {min(found.reconsider * found.loss_factor, 1):.0%} after a losing record"
        if "field_strength" not in used:
            rest = ". The data does not show" if "reconsider" in used else ", or"
            return f"{switching}{rest} how strongly they chase win rates."
        gain = math.expm1(found.field_strength)
        return f"{switching}. One more point of win rate draws about {gain:.0%} more players to a deck."

    @property
    def details(self) -> list[str]:
        """The sentences under the answer."""
        told = len(Behaviour.model_fields) - len(self.unidentified) - len(self.mostly_prior)
        count = f"The data decides {told} of the {len(Behaviour.model_fields)} values that describe players."
        first = self.calibration.details if self.calibration else [count, "The others stay at or near the usual ones."]
        return [*first, _replay_in_words(self.replay)] if self.replay else first

    def shown_keys(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """`table` in words: the keys that the data decides, and the others."""
        described = {key: field.description for key, field in Behaviour.model_fields.items() if key not in _MEANINGS}
        shown = pd.DataFrame((_MEANINGS | described).items(), columns=["parameter", "meaning"]).merge(self.table)
        shown["likely"] = [interval(low, high, plain) for low, high in shown[["low", "high"]].to_numpy().tolist()]
        shown = shown.rename(columns={"parameter": "key", "default": "usual"})
        shown = shown[["meaning", "value", "likely", "usual", "key", "basis"]]
        is_usual = shown["key"].isin([*self.unidentified, *self.mostly_prior])
        return shown[~is_usual], shown[is_usual]

    @property
    def notes(self) -> list[Note]:
        notes = [note for note in self.series.notes if note.level == "warning"]
        if len(self.series.periods) > MOST_PERIODS:
            notes.append(warning("early_periods_unused", f"Only the last {MOST_PERIODS} periods were used."))
        if self.series.time.step_days is None:
            finding = "The periods have no stated length, so each is taken as 7 days."
            notes.append(warning("period_length_assumed", finding, option="period_length"))
        assumed = [key for key in ("reconsider", *FOLLOW_MATCHUPS) if key in self.unidentified]
        dependent = [key for key in (*SHOWN_BY_SHARES, "newcomer_appeal") if key in self.used]
        if assumed and dependent:
            finding = f"The fit of {listed(dependent)} assumes the default {listed(assumed)}."
            notes.append(warning("fit_assumes_defaults", finding))
        return [*notes, *(self.calibration.notes if self.calibration else ()), TURNOVER_NOTE]

    def plot(self) -> "Figure":
        """Each estimator's intervals, beside the defaults."""
        from deckflux.studies.fit.figures import plot_estimates

        return plot_estimates(self.estimates, _USUAL)

    def report(self) -> Page:
        sample = ", ".join(f"{count:,} {what}" for what, count in self.sample.items() if count)
        title = f"Behaviour fitted to {self.series.name}"
        page = self._open_page(title, [sample], self.series.synthetic, details=self.details)
        if self.calibration:
            self.calibration.add_to(page)
            page.heading("The whole behaviour")
        fitted, others = self.shown_keys()
        if len(fitted):
            page.table(fitted.drop(columns="basis"), "behaviour")
        page.note("Likely is an 80% interval. Appeal is the popularity that a deck's results do not explain.")
        page.table(pd.concat([fitted, others]), folded="Every value, and what it rests on")
        if self.replay:
            page.heading("Replays")
            page.text(
                "The earlier periods were fitted alone, and the later ones replayed from there. Distance is the share "
                "of players put on the wrong deck, turnover the share who change deck between periods, and entropy "
                "the meta's variety in bits. Random movement makes a replay livelier, but adds to its distance."
            )
            page.table(self.replay.scores, "replay", self.FORMATS)
        if self.tried:
            page.heading("The evidence")
            page.text(
                "Shares show whether players follow a deck whose matchups improve, and how appeal moves. Switches show "
                "how often players change deck, and how the deck they leave steers where they go. A hollow estimate "
                "is too vague: the default stays or, for turnover, weighs more than the data."
            )
            page.figure(self.plot())
            page.note("The numbers are in tables/estimates.csv.")
        if len(self.responses):
            folded = "Each response shape's gain in log-likelihood over the quartic, on players left out of the fit"
            page.table(self.responses, "responses", self.FORMATS, folded=folded)

        page.heading("Use it")
        page.text("A what-if that names the behaviour file draws from its intervals.")
        page.code('[behaviour]\nfile = "behaviour.toml"')
        page.text(TURNOVER_NOTE)
        page.code(self.to_toml(), folded="behaviour.toml")
        return page

    def to_toml(self) -> str:
        """The text of the behaviour file, which a scenario names with `[behaviour] file = ...`."""

        def lines(values: Mapping[str, Any]) -> list[str]:
            keys = (key for key in self._keys_fitted_first if key in values)
            return [f"{_toml({key: values[key]})}  # {self._basis(key)}" for key in keys]

        steady = self.behaviour.model_dump(exclude=set(self.turnover))
        text = ["# Player behaviour, fitted by deckflux.", "format = 1", "", "[behaviour]", *lines(steady)]
        text += ["", "[turnover]  # only for a scenario with turnover = true", *lines(self.turnover)]
        for segment in self.calibration.segments if self.calibration else ():
            text += ["", "[[segments]]", _toml({"name": segment.name, "share": segment.share, **segment.stated()})]
        text += ["", "[intervals]  # 80%; a what-if draws from these"]
        text += [f"{key} = [{_rounded(low)}, {_rounded(high)}]" for key, (low, high) in self.intervals.items()]
        return "\n".join([*text, "", tomli_w.dumps({"fit": _provenance(self)})])

    def write(self, file: StrPath) -> None:
        """Write the behaviour file.

        Args:
            file: Where to write it. An existing file is replaced only if it is an unedited one from an earlier fit.
        """
        write_file(Path(file), self.to_toml())

    def to_json(self) -> dict[str, Any]:
        calibration = self.calibration.to_json() if self.calibration else None
        return super().to_json() | {"behaviour": self.behaviour.model_dump(), "calibration": calibration}

    def csv_tables(self) -> dict[str, pd.DataFrame]:
        tables = super().csv_tables() | (self.calibration.csv_tables() if self.calibration else {})
        return {name: table for name, table in tables.items() if len(table)}

    @property
    def _keys_fitted_first(self) -> list[str]:
        """Every behaviour key, the tuned and fitted ones first."""
        numbers = {*self.used, *self.tuned}
        return sorted(Behaviour.model_fields, key=lambda key: (key in self.unidentified, key not in numbers))

    def _basis(self, key: str) -> str:
        """What a key's value rests on."""
        if key in self.unidentified:
            return f"not identified: {self.unidentified[key]}"
        if key in self.tuned:
            return "calibrated by simulation" if key in self.intervals else "held at this value"
        if key in self.mostly_prior:
            return "mostly the usual value: the data says little of it"
        if key.endswith("response"):
            return "no other shape did clearly better on held-out players"
        source = self.used[key].source if key in self.used else "switches"
        return "fitted to the long run" if source == "long run" else f"fitted to {source}"

    @property
    def _replay_scores(self) -> pd.DataFrame | None:
        return self.replay.scores if self.replay else None

    def _write_files(self, folder: Path, out: Path) -> None:
        (folder / "behaviour.toml").write_text(self.to_toml(), "utf-8")


def _rounded(value: Any) -> Any:
    return float(f"{value:.3g}") if isinstance(value, float) else value


def _toml(values: Mapping[str, Any]) -> str:
    return tomli_w.dumps({key: _rounded(value) for key, value in values.items()}).strip()


def _replay_in_words(replay: "ReplayScores") -> str:
    later = len(replay.periods.get("later", ())) - 1
    part = "later" if later > 0 else "earlier"
    where = f"A replay of {later} held-out periods" if later > 0 else "With none held out, a replay"
    fitted, defaults, unchanged = (replay.distance(part, each) for each in ("fitted", "defaults", "nothing changes"))
    return (
        f"{where} puts {fitted:.1%} of players on the wrong deck, against {defaults:.1%} for the usual values and "
        f"{unchanged:.1%} for “nothing changes”."
    )


def _provenance(fit: Fit) -> dict[str, Any]:
    """The behaviour file's `[fit]` table: the data and the method behind it."""
    series, sources = fit.series, sorted({each.source for each in fit.tried})
    record = {
        "command": fit.command,
        "data": f"{series.name}, {series.periods[0]} to {series.periods[-1]}",
        "origin": series.origin,
        "synthetic": series.synthetic,
        "method": listed(sources),
        **fit.sample,
        **fit.noise,
        "unidentified": list(fit.unidentified),
        "mostly_prior": fit.mostly_prior,
    }
    if fit.calibration:
        record["method"] = f"{record['method']}; then {fit.calibration.simulations} simulations"
        attributes = {name: _rounded(value) for name, value in fit.calibration.attributes.items()}
        record |= {"tuned": list(fit.tuned), "attributes": attributes}
    if fit.replay:
        scored = fit.replay.scores.dropna(subset="distance").groupby("part", sort=False)
        record["replay_distance"] = {
            part: dict(zip(rows["method"], rows["distance"].round(3), strict=True)) for part, rows in scored
        }
    return {key: each for key, each in record.items() if each not in ("", {})}

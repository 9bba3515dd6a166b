"""All that follows from a data set and is quick enough to work out while the user waits."""

import uuid
from dataclasses import dataclass
from typing import Any

from deckflux.analysis.comparison import total_variation
from deckflux.app.model.calendar import row_of, with_calendar
from deckflux.app.model.choices import Choices
from deckflux.app.model.folder import Folder
from deckflux.app.model.memory import Memory
from deckflux.app.model.problems import problem_of
from deckflux.app.model.questions import Question, forecast_keywords, goal_keywords, limit_keywords
from deckflux.app.model.reading import Bundle, bundle_key, bundle_of, series_key, series_of
from deckflux.app.model.scenarios import scenario_of, setup_of, start_in_force
from deckflux.app.model.work import DataSet, Finished, Patch, Study
from deckflux.core.errors import InputError
from deckflux.core.series import MetaSeries
from deckflux.execution import Progress
from deckflux.sim.expectation import expect
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import Setup, needs_reading
from deckflux.studies.analyze import Analysis, analyze
from deckflux.studies.whatif import WhatIf, preview


@dataclass(frozen=True, eq=False)
class Bench:
    """What it works out raises an `InputError` if what it needs cannot be read."""

    data: DataSet
    folder: Folder
    memory: Memory

    @property
    def series(self) -> MetaSeries:
        return self.memory.kept("series", series_key(self.data), lambda: series_of(self.data, self.folder))

    def problem(self) -> str:
        """Why the data cannot be read, or nothing."""
        try:
            self.series  # noqa: B018
        except Exception as error:
            return problem_of(error)
        return ""

    def refusal(self) -> str:
        """Why the data, the lists or the card data cannot be used, or nothing."""
        try:
            self.choices  # noqa: B018
        except InputError as error:
            return str(error)
        return ""

    @property
    def series_with_calendar(self) -> MetaSeries:
        inputs = series_key(self.data), self.data.calendar
        return self.memory.kept("calendar", inputs, lambda: with_calendar(self.series, self.data, self.folder))

    @property
    def analysis(self) -> Analysis:
        """Of the period that a what-if starts from."""
        start = start_in_force(self.data, self.series)
        inputs = series_key(self.data), start
        return self.memory.kept("analysis", inputs, lambda: analyze(self.series, period=start, resamples=0))

    @property
    def bundle(self) -> Bundle:
        return self.memory.kept("bundle", bundle_key(self.data), lambda: bundle_of(self.data, self.folder, self.series))

    @property
    def scenario(self) -> Scenario:
        return scenario_of(self.data, self.bundle)

    @property
    def choices(self) -> Choices:
        """The start without any patch. How players behave has no bearing on it."""
        settings = {
            key: value for key, value in _of_the_start(self.data.settings).items() if not key.startswith("behaviour.")
        }
        inputs = bundle_key(self.data), self.data.pairings, settings
        return self.memory.kept("choices", inputs, lambda: Choices(self._setup(patches=(), settings=settings)))

    def drift(self) -> float:
        """The part of play that changes decks by the last period, without any patch."""

        def drift() -> float:
            shares = expect(self._setup(patches=()), ()).shares
            return float(total_variation(shares[-1], shares[0]))

        return self.memory.kept("drift", (bundle_key(self.data), self.data.pairings, self.data.settings), drift)

    def preview(self, progress: Progress | None = None) -> WhatIf:
        """The expected effect with its intervals: no matches are played."""
        inputs = self.question("study").fingerprint
        return self.memory.kept("preview", inputs, lambda: self._expected(self._setup(), progress))

    def fault_in(self, patch: Patch) -> str:
        """Why the model refuses this patch on top of the shared one, or nothing."""
        patches = tuple(each for each in self.data.patches if each.id in (patch.id, self.data.shared))
        try:
            self._expected(self._setup(patches=patches, settings=self.data.settings | {"uncertainty.draws": 0}))
        except InputError as error:
            return str(error)
        return ""

    def _expected(self, setup: Setup, progress: Progress | None = None) -> WhatIf:
        with self.bundle.plain_errors():
            return preview(setup, progress=progress)

    def _setup(self, **fields: Any) -> Setup:
        """Of the data set with these fields. A slider or a study's size does not have the files read again."""
        data = self.data.but(**fields)
        of_start = _of_the_start(data.settings)
        scenario = scenario_of(data.but(settings=of_start), self.bundle)
        setup = self.memory.kept(
            "setup", (bundle_key(data), scenario.to_dict()), lambda: setup_of(scenario, self.bundle)
        )
        with self.bundle.plain_errors():
            return load_setup(setup, {key: value for key, value in data.settings.items() if key not in of_start})

    def question(self, study: Study) -> Question:
        """As the forms stand."""
        return Question(id=uuid.uuid4().hex, study=study, data=self.data, keywords=self._keywords(study))

    def is_current(self, asked: Finished | Question) -> bool:
        try:
            return asked.fingerprint == self.question(asked.study).fingerprint
        except InputError:
            return False

    def prediction(self) -> Finished | None:
        """The full study that a review is to check, of this data set or another."""
        work = self.folder.read()
        wanted = self.data.forms.asked.prediction
        return work.result(wanted, "study") if work.data_set(wanted) else None

    def _keywords(self, study: Study) -> dict[str, Any]:
        forms = self.data.forms
        if study == "recommendation":
            return goal_keywords(forms.goals, self.choices) | limit_keywords(self.data, self.choices)
        if study == "forecast":
            return forecast_keywords(self.data)
        if study != "review":
            return {}
        keywords = goal_keywords(forms.goals, self.choices) if forms.asked.with_goals else {}
        if forms.asked.event in self.reviewable():
            keywords["event"] = forms.asked.event
        if prediction := self.prediction():
            keywords["prediction"] = prediction.id
            if forms.asked.candidate in prediction.candidates:
                keywords["candidate"] = forms.asked.candidate
        return keywords

    def reviewable(self) -> dict[str, str]:
        """The calendar's events by day, as `review` takes them, each with its words. The latest comes first."""
        named: dict[str, list[str]] = {}
        for event in self.series_with_calendar.events:
            named.setdefault(row_of(event).when, []).append(event.label or event.kind)
        return {
            when: f"{when}: {'; '.join(named[when])}"
            for when in sorted(named, key=lambda day: day.zfill(10), reverse=True)
        }


def _of_the_start(settings: dict[str, Any]) -> dict[str, Any]:
    """Those that the decks, their lists and the match rules depend on."""
    return {key: value for key, value in settings.items() if needs_reading(key) or key.startswith("rules.")}

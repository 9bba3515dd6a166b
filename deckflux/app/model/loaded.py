"""All that follows from a data set and is quick enough to work out while the user waits."""

import threading
import uuid
from collections import OrderedDict
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from deckflux.analysis.comparison import total_variation
from deckflux.app.model.calendar import LaterRow, calendar_of, later_rows, with_calendar
from deckflux.app.model.folder import AppFolder
from deckflux.app.model.forms import Choices, behaviour_keys, goal_keywords, limit_keywords, subset
from deckflux.app.model.reading import Bundle, bundle_key, bundle_of, files_key, series_key, series_of
from deckflux.app.model.scenarios import scenario_of, setup_of, start_in_force
from deckflux.app.model.studies import Request
from deckflux.app.model.work import CalendarRow, DataSet, ProposedPatch, SavedResult, Study, digest_of
from deckflux.core.errors import InputError
from deckflux.core.series import MetaSeries
from deckflux.engines import UserEngine, play_scenario
from deckflux.execution import Compute, Progress
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import Setup, needs_reading
from deckflux.studies.analyze import Analysis, analyze
from deckflux.studies.experiment import Arm, Experiment
from deckflux.studies.whatif import WhatIf, preview

T = TypeVar("T")

_KEPT_OF_A_KIND = 4


@dataclass
class _Slot:
    value: object = None
    is_filled: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)  # its own, so that a slow one holds up no other


class Cache:
    """The latest few values of each kind, and input errors too, so that a bad file is not read again at every click."""

    def __init__(self) -> None:
        self._slots: dict[str, OrderedDict[str, _Slot]] = {}
        self._lock = threading.Lock()

    def get(self, kind: str, inputs: object, make: Callable[[], T]) -> T:
        """What `make` gives. It is called only if no value of this kind is kept for these inputs."""
        with self._lock:
            slots, key = self._slots.setdefault(kind, OrderedDict()), digest_of(inputs)
            slot = slots.setdefault(key, _Slot())
            slots.move_to_end(key)
            if len(slots) > _KEPT_OF_A_KIND:
                slots.popitem(last=False)
        with slot.lock:
            if not slot.is_filled:
                try:
                    slot.value = make()
                except InputError as error:
                    slot.value = error
                slot.is_filled = True
        if isinstance(slot.value, InputError):
            raise copy(slot.value)  # without the traceback, which would grow with each raise
        return cast(T, slot.value)

    def forget_errors(self) -> None:
        with self._lock:
            for slots in self._slots.values():
                for key in [key for key, slot in slots.items() if isinstance(slot.value, InputError)]:
                    del slots[key]


@dataclass(frozen=True, eq=False)
class LoadedData:
    """A data set with what is read and computed from it, on demand. Whatever cannot be read raises `InputError`."""

    data: DataSet
    folder: AppFolder
    cache: Cache
    engine: UserEngine | None = None

    @property
    def in_files(self) -> MetaSeries:
        """The series before any edit of its calendar."""
        return self.cache.get("files", files_key(self.data), lambda: series_of(self.data, self.folder))

    @property
    def series(self) -> MetaSeries:
        return self.cache.get("series", series_key(self.data), lambda: with_calendar(self.in_files, self.data))

    @property
    def calendar(self) -> list[CalendarRow]:
        return list(calendar_of(self.in_files, self.data))

    @property
    def later_rows(self) -> list[LaterRow]:
        return list(later_rows(self.in_files, self.data, self.choices))

    @property
    def planned(self) -> DataSet:
        """The data set with the calendar's announced changes as a scenario's events."""
        events = [change.keys for later in self.later_rows for change in later.changes]
        return self.data.replace(settings=self.data.settings | {"events": events}) if events else self.data

    def series_error(self) -> Exception | None:
        """Why the data cannot be read."""
        try:
            self.series  # noqa: B018
        except Exception as error:
            return error
        return None

    def start_error(self) -> InputError | None:
        """Why no what-if can start from the data, the lists and the card data."""
        try:
            self.choices  # noqa: B018
        except InputError as error:
            return error
        return None

    @property
    def analysis(self) -> Analysis:
        """The analysis of the period that a what-if starts from."""
        start = start_in_force(self.data, self.series)
        inputs = series_key(self.data), start
        return self.cache.get("analysis", inputs, lambda: analyze(self.series, period=start, resamples=0))

    @property
    def bundle(self) -> Bundle:
        return self.cache.get("bundle", bundle_key(self.data), lambda: bundle_of(self.data, self.folder, self.in_files))

    @property
    def scenario(self) -> Scenario:
        return scenario_of(self.planned, self.bundle)

    @property
    def choices(self) -> Choices:
        """What the forms can offer. It depends neither on the patches nor on how players behave."""

        def choices() -> Choices:
            setup, engine = self._setup(patches=(), settings=settings), self.engine
            fits = (
                engine and sum(bool(setup.aliases.resolve(deck, setup.start.archetypes)) for deck in engine.decks) > 1
            )
            return Choices(setup, engine.settings if engine and fits else {})

        settings = {
            key: value for key, value in _of_the_start(self.data.settings).items() if not key.startswith("behaviour.")
        }
        inputs = bundle_key(self.data), self.data.pairings, settings
        return self.cache.get("choices", inputs, choices)

    def drift(self) -> float:
        """The fraction of play that changes decks by the last period, without any patch."""

        def drift() -> float:
            (baseline,) = Experiment(self._setup(patches=()), [Arm()]).expectation()
            return float(total_variation(baseline.shares[-1], baseline.shares[0]))

        return self.cache.get("drift", (bundle_key(self.data), self.data.pairings, self.data.settings), drift)

    def preview(self, progress: Progress | None = None) -> WhatIf:
        """The expected effect with its intervals: no matches are played."""
        inputs = self.request("study").fingerprint
        return self.cache.get("preview", inputs, lambda: self._expected(self.planned, progress))

    def error_in(self, patch: ProposedPatch) -> InputError | None:
        """Why the model refuses this patch on top of the shared one."""
        patches = tuple(each for each in self.data.patches if each.id in (patch.id, self.data.shared))
        try:
            self._expected(self.data.replace(patches=patches, settings=self.data.settings | {"uncertainty.draws": 0}))
        except InputError as error:
            return error
        return None

    def _expected(self, data: DataSet, progress: Progress | None = None) -> WhatIf:
        with self.bundle.hiding_folder():
            if self.engine and data.needs_engine:
                compute = Compute(1, None, None, progress)
                return preview(play_scenario(scenario_of(data, self.bundle), self.engine, compute).setup)
            return preview(self._setup(**dict(data)), progress=progress)

    def _setup(self, **fields: Any) -> Setup:
        """The setup of the data set with these fields replaced. Only a change to its start reads the files again."""
        data = self.data.replace(**fields)
        of_start = _of_the_start(data.settings)
        scenario = scenario_of(data.replace(settings=of_start), self.bundle)
        setup = self.cache.get("setup", (bundle_key(data), scenario.to_dict()), lambda: setup_of(scenario, self.bundle))
        with self.bundle.hiding_folder():
            return load_setup(setup, {key: value for key, value in data.settings.items() if key not in of_start})

    def request(self, study: Study) -> Request:
        """A new request for this study, as the forms stand."""
        keywords = self._keywords(study)
        if self.engine and (keywords.get("levers") == ["setting"] or (study == "study" and self.data.needs_engine)):
            keywords = subset(keywords, keywords.keys() - {"levers"}) | {"engine": str(self.engine.file)}
        data = self.planned if study in ("study", "recommendation") else self.data
        return Request(id=uuid.uuid4().hex, study=study, data=data, keywords=keywords)

    def is_current(self, asked: SavedResult | Request) -> bool:
        """Whether nothing that it depends on has changed since."""
        try:
            return asked.fingerprint == self.request(asked.study).fingerprint
        except InputError:
            return False

    def prediction(self) -> SavedResult | None:
        """The full study that a review is to check, of this data set or another."""
        work, wanted = self.folder.read(), self.data.forms.asked.prediction
        return next((each for each in work.results if each.id == wanted and work.data_set(each.data_set)), None)

    def _keywords(self, study: Study) -> dict[str, Any]:
        forms = self.data.forms
        if study == "recommendation":
            return goal_keywords(forms.goals, self.choices) | limit_keywords(self.data, self.choices)
        if study == "forecast":
            return {"horizon": forms.asked.horizon, "behaviour": behaviour_keys(self.data)}
        if study == "synthetic":
            return {"behaviour": behaviour_keys(self.data) or None, "seed": self.data.settings.get("seed")}
        if study == "study":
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
        for row in reversed(self.calendar):
            named.setdefault(row.when, []).append(row.label or row.kind)
        return {when: f"{when}: {'; '.join(names)}" for when, names in named.items() if when}


def _of_the_start(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that the decks, their lists and the match rules depend on."""
    return {key: value for key, value in settings.items() if needs_reading(key) or key.startswith("rules.")}

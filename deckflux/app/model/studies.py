"""The long studies: what each is asked, the call that answers it, and the process in which that runs."""

import importlib
import math
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, cast

import pandas as pd

from deckflux.app.model.folder import AppFolder
from deckflux.app.model.reading import LISTS, Bundle, bundle_key, bundle_of, card_file_in, series_key, series_of
from deckflux.app.model.scenarios import pairings_in_force, scenario_of, setup_of
from deckflux.app.model.uploads import hiding_folders
from deckflux.app.model.work import Change, DataSet, Digest, SavedResult, Stored, Study, digest_of
from deckflux.app.wording import error_text, note_text, period_text
from deckflux.execution import Progress
from deckflux.execution.local import Pool
from deckflux.io.csv_text import write_csv
from deckflux.io.output import write_atomically
from deckflux.sim.scenario.schema import plain
from deckflux.studies.balance import balance
from deckflux.studies.compare import compare
from deckflux.studies.forecast import forecast
from deckflux.studies.result import Result
from deckflux.studies.review import review
from deckflux.studies.whatif import run

_PROGRESS_SECONDS = 0.1  # between two reports of one stage


class Request(Stored):
    """A study of a data set, with the keywords that its forms give."""

    id: Digest  # of its result
    study: Study
    data: DataSet
    keywords: dict[str, Any]

    @property
    def fingerprint(self) -> str:
        """A digest of all that the result depends on. The result is out of date once this changes."""
        data = self.data
        start = [bundle_key(data), data.pairings, data.settings, *data.shared_events]
        rests_on = {
            "study": [*start, [(patch.title, patch.focus, patch.events) for patch in data.candidates]],
            "recommendation": start,
            "forecast": [series_key(data), data.attachments],
            "review": [bundle_key(data), data.pairings],
            "synthetic": [series_key(data), data.attachments],
        }
        return digest_of([self.study, rests_on[self.study], self.keywords])


def answer(request: Request, bundle: Bundle, folder: AppFolder, progress: Progress) -> SavedResult:
    """Run the study, and write its report and tables into the app's folder."""
    data, keywords, found = request.data, dict(request.keywords), dict[str, Any]()
    label = time.strftime("%d %b %Y, %H:%M")
    result: Result
    with bundle.hiding_folder(), folder.scratch() as scratch:
        if targets := keywords.get("target_matchups"):
            file = keywords["target_matchups"] = scratch / "targets.csv"
            write_csv(pd.DataFrame(targets, columns=["archetype", "opponent", "win_rate"]), file)
        if name := (keywords.get("behaviour") or {}).get("file"):
            keywords["behaviour"] = keywords["behaviour"] | {"file": str(bundle.path / name)}
        if request.study == "study":
            scenario = scenario_of(data, bundle)
            result = ran = run(scenario if keywords else setup_of(scenario, bundle), progress=progress, **keywords)
            label += f", starting from {ran.setup.last_day or period_text(bundle.series, ran.setup.start.period)}"
            found["candidates"] = [patch.title for patch in data.candidates]
        elif request.study == "recommendation":
            result = best = balance(scenario_of(data, bundle, patched=False), progress=progress, **keywords)
            found["changes"] = [Change(id=str(place), keys=plain(each)) for place, each in enumerate(best.events)]
            found["undecided"] = best.undecided["card"].unique().tolist()
        elif request.study == "synthetic":
            progress("Fitting the players", 0, 1)
            result = compare(bundle.series, progress=progress, **keywords)
        elif request.study == "forecast":
            progress("Forecasting", 0, 1)
            result = forecast(bundle.series, **keywords)
        else:
            progress("Reviewing", 0, 1)
            result = _review(data, bundle, folder, keywords)
        progress("Writing the report", 1, 1)
        result.save(folder.result_folder(request.id), word=lambda note: note_text(bundle.without_folder(note)))
    found |= {"study": request.study, "fingerprint": request.fingerprint, "label": label}
    return SavedResult(id=request.id, data_set=data.id, **found)


def _review(data: DataSet, bundle: Bundle, folder: AppFolder, keywords: dict[str, Any]) -> Result:
    series = replace(bundle.series, aliases={**bundle.series.aliases, **pairings_in_force(data, bundle.series)})
    if "prediction" in keywords:
        prediction = keywords["prediction"] = folder.result_folder(keywords["prediction"])
        with hiding_folders(prediction, called="the full study"):
            return review(series, card_file=card_file_in(bundle, data), **keywords)
    lists = [bundle.path / LISTS] if data.lists else []
    return review(series, decks=lists, card_file=card_file_in(bundle, data), **keywords)


def _answer_in_worker(request: Request, path: Path, progress_file: Path) -> SavedResult:
    last_stage, last_time = "", 0.0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal last_stage, last_time
        if stage != last_stage or time.monotonic() - last_time > _PROGRESS_SECONDS:
            last_stage, last_time = stage, time.monotonic()
            write_atomically(progress_file, pickle.dumps((stage, min(done / max(total, 1), 1.0))))

    progress("Reading the data", 0, 1)
    folder = AppFolder(path)
    return answer(request, bundle_of(request.data, folder, series_of(request.data, folder)), folder, progress)


@dataclass(eq=False)
class Attempt:
    """A request that was started, and what became of it."""

    request: Request
    progress_file: Path
    state: Literal["running", "finished", "stopped", "failed"] = "running"
    problem: str = ""  # why it failed

    @property
    def progress(self) -> tuple[str, float]:
        """The stage that it is at, and the fraction of that stage that is done."""
        with suppress(OSError):
            return cast(tuple[str, float], pickle.loads(self.progress_file.read_bytes()))
        return "Starting", 0.0


class Runner:
    """Runs one study at a time in a worker process, which leaves the page quick and can be ended at any moment.

    `keep` gets each result.
    """

    def __init__(self, folder: Path, keep: Callable[[SavedResult], None]) -> None:
        self.attempt: Attempt | None = None  # the latest
        self._folder, self._keep = folder, keep
        self._pool: Pool | None = None
        self._lock = threading.RLock()

    @property
    def busy(self) -> bool:
        return self.attempt is not None and self.attempt.state == "running"

    def warm_up(self) -> Pool:
        """Start the worker, unless it is there. It ends with this process."""
        with self._lock:
            if self._pool is None or not self._pool.accepts_calls():
                self._pool = Pool(1, partial(importlib.import_module, __name__), idle_seconds=math.inf)
            return self._pool

    def start(self, request: Request) -> None:
        """Do nothing if a study is running."""
        with self._lock:
            if not self.busy:
                pool = self.warm_up()
                attempt = self.attempt = Attempt(request, pool.new_file())
                future = pool.submit(_answer_in_worker, request, self._folder, attempt.progress_file)
                future.add_done_callback(partial(self._finish, attempt))

    def stop(self, request_id: str) -> None:
        """Do nothing unless this is the request that is running."""
        with self._lock:
            if self._pool and self.attempt and self.busy and self.attempt.request.id == request_id:
                self.attempt.state = "stopped"
                self._pool.stop()

    def _finish(self, attempt: Attempt, future: Future[SavedResult]) -> None:
        with self._lock:
            if attempt.state != "running":
                return
            try:
                self._keep(future.result())
            except BrokenExecutor:
                attempt.problem = "The study ended early, perhaps for lack of memory. Try fewer players."
            except Exception as error:
                attempt.problem = error_text(error)
            attempt.state = "failed" if attempt.problem else "finished"

"""Long studies. Each runs in a thread of its own, so that a click on the page does not end it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from deckflux.app.show import DRAWING, problem_of
from deckflux.app.work import Work
from deckflux.execution import Progress
from deckflux.studies.result import Result

R = TypeVar("R", bound=Result)


class _StoppedError(Exception):
    """The user pressed Stop."""


@dataclass(frozen=True)
class Finished(Generic[R]):
    """A result, and the work as it stood when it was asked for."""

    work: Work
    result: R
    report: str  # HTML


class Job:
    """`keep` gets the result. A job that fails or is stopped leaves the earlier result as it was."""

    def __init__(
        self, title: str, work: Work, study: Callable[[Progress], R], keep: Callable[[Finished[R]], None]
    ) -> None:
        self.title = title
        self.stage, self.fraction = "Starting", 0.0
        self.problem = ""
        self._stopping = False
        self._thread = threading.Thread(target=self._run, args=(work, study, keep), daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        self._stopping = True

    def _progress(self, label: str, done: int, total: int) -> None:
        if self._stopping:
            raise _StoppedError
        self.stage, self.fraction = label, min(done / max(total, 1), 1.0)

    def _run(self, work: Work, study: Callable[[Progress], R], keep: Callable[[Finished[R]], None]) -> None:
        try:
            with work.data.plain_errors():
                result = study(self._progress)
            self._progress("Writing the report", 1, 1)
            with DRAWING:
                keep(Finished(work, result, result.report().html()))
        except _StoppedError:
            pass
        except Exception as error:
            self.problem = problem_of(error)

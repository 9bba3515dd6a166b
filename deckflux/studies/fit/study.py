"""Estimate behaviour and, if asked, tune it to a replay of the earlier periods and score it on the later ones."""

import itertools
import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from deckflux.core.series import MetaSeries
from deckflux.execution import Progress
from deckflux.io.files import StrPath
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_file
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.studies.fit.held_out import HELD_OUT, check_held_out, score_replays, split
from deckflux.studies.fit.likelihood import estimate_keys
from deckflux.studies.fit.replay import Replay
from deckflux.studies.fit.report import Fit
from deckflux.studies.fit.result import FitFindings
from deckflux.studies.fit.tuning import tune


def fit(
    data: Data,
    *,
    replay: bool = False,
    held_out: float | None = None,
    progress: Progress | None = None,
    out: StrPath | None = None,
    **options: Any,
) -> Fit:
    """Estimate the behaviour keys that `data` can identify, and leave the others at their defaults.

    With `replay`, the last fraction `held_out` of the periods (by default a third) is kept from the whole fit, a few
    keys are tuned so that a replay of the rest matches it, and the result is scored on the part kept back.
    `options`, such as `period_length="14d"`, go to `load`. With `out`, the behaviour file is written there.
    """
    check_held_out(replay, held_out)
    if out is not None:
        check_output_file(Path(out))
    stages = itertools.count()

    def done() -> None:
        if progress:
            progress("fitting", next(stages), 6 if replay else 3)

    done()
    series = load(data, **options)
    found = _tuned(series, HELD_OUT if held_out is None else held_out, done) if replay else estimate_keys(series, done)
    result = Fit(**vars(replace(found, command=_command(data, replay, {"held_out": held_out, **options}))))
    if out is not None:
        result.write(out)
    return result


def _tuned(series: MetaSeries, held_out: float, done: Callable[[], None]) -> FitFindings:
    earlier, whole = split(series, held_out)
    parts = {"earlier": Replay(earlier, earlier.periods[0])}
    found = estimate_keys(earlier, done)
    # Switches show how often players choose far better than a replay can.
    settled = [key for key, each in found.used.items() if each.source == "switches"]
    tuned = tune(parts["earlier"], found.with_turnover, settled, done)
    behaviour = found.with_turnover.model_copy(update=tuned)

    if len(whole.periods) > len(earlier.periods):
        parts["later"] = Replay(whole, earlier.periods[-1])
    methods = {
        "tuned": behaviour.model_copy(update={"drift": 0.0}),
        "tuned, with drift": behaviour,
        "before tuning": found.with_turnover.model_copy(update={"drift": 0.0}),
        "defaults": Behaviour(),
    }
    scores = score_replays(parts, methods)
    done()
    return replace(
        found,
        with_turnover=behaviour,
        used={key: each for key, each in found.used.items() if key not in tuned},
        unidentified={key: why for key, why in found.unidentified.items() if key not in tuned},
        tuned=tuple(tuned),
        replay=scores,
        periods_given=len(series.periods),
    )


def _command(data: Data, replay: bool, options: Mapping[str, Any]) -> str:
    """The command that repeats this fit, or "" if only Python can."""
    given = {key: value for key, value in options.items() if value is not None}
    items = data if isinstance(data, list | tuple) else [data]
    words = [Path(item).as_posix() for item in items if isinstance(item, str | PathLike)]
    if len(words) < len(items) or set(given) - {"period_length", "format", "held_out"}:
        return ""
    if replay:
        words.append("--replay")
    for key, value in given.items():
        words += [f"--{key.replace('_', '-')}", str(value)]
    return shlex.join(["deckflux", "fit", *words])

"""`fit`: run each estimator that the data can feed and, if asked, calibrate by simulation or score by a replay."""

import itertools
import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.series import MetaSeries
from deckflux.execution import Compute, Progress
from deckflux.io.files import StrPath
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_file, check_output_folder
from deckflux.sim.choice.behaviour import USUAL_TURNOVER, Behaviour, Turnover
from deckflux.sim.choice.sources import SegmentTable
from deckflux.sim.choice.terms import TERMS
from deckflux.sim.synthetic.long_run import PRIOR_SPREADS, estimate_long_run
from deckflux.studies.fit.evidence import (
    FOLLOW_MATCHUPS,
    SCALES,
    SHOWN_BY_SHARES,
    SHOWN_BY_SWITCHES,
    FitEvidence,
    KeyEstimate,
    evidence_for_fit,
)
from deckflux.studies.fit.newcomers import YOUNGEST_WEEKS, fit_newcomers
from deckflux.studies.fit.result import Fit
from deckflux.studies.fit.shares import ShareFit, fit_shares
from deckflux.studies.fit.switches import Switches, SwitchFit, count_switches, fit_switches

if TYPE_CHECKING:
    from deckflux.sim.agents import PlayerTypes

_HELD_OUT = 1 / 3

# Why a key kept its default.
_NEVER_FITTED = {
    "anchor": "it is an assumption of a what-if, not a trait of players",
    "skill": "matters only between segments",
    "skill_spread": "deck choice hardly depends on it",
}
_LACKING = {
    "overlap": "no two decks share a card",
    "char": "no two decks share a class",
    "loss_factor": "needs players' wins and losses",
}
_STILL_MATCHUPS = "matchups changed too little, or were measured too thinly, for shares to show the response"


def fit(
    data: Data,
    *,
    vary: Mapping[str, Any] | None = None,
    segments: Sequence[Mapping[str, Any] | SegmentTable] = (),
    player: "PlayerTypes | None" = None,
    simulations: int | None = None,
    players: int | None = None,
    replay: bool = False,
    held_out: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    out: StrPath | None = None,
    report: StrPath | None = None,
    **options: Any,
) -> Fit:
    """Estimate the behaviour keys that the data can identify, and leave the others at their defaults.

    Turnover always gets a value: where the data is thin, one near the usual.

    Args:
        data: A series, or the files, folders or tables that `load` reads.
        vary: Ranges to calibrate by simulation, by name: a behaviour key, `segments.NAME.KEY`, `segments.NAME.share`,
            or `player.ATTRIBUTE`. One number holds it at that value.
        segments: With `vary`, groups of players as in a scenario; by default those that `vary` and `player` name.
        player: With `vary`, a subclass of `Player` for everybody, or a dict of one for each named segment.
        simulations: With `vary`, how many synthetic metas to learn from.
        players: With `vary`, the agents in each.
        replay: Also fit the earlier periods alone, without `vary`, and score that fit by a replay of the later ones.
            The fitted values are those of the whole series either way.
        held_out: With `replay`, the fraction of the periods that are the later ones; by default a third.
        seed: Of the simulations for `vary`.
        jobs: Local processes for them; by default, every core.
        scheduler: The address of a Dask cluster to run them on.
        progress: Called with a label, the stages done and their total.
        out: The behaviour file (TOML) to write.
        report: A folder for the report and its tables. An interrupted calibration resumes from it.
        **options: Passed to `load`, such as `period_length="14d"`.
    """
    if held_out is not None and not replay:
        cause = "periods are held out only to score a replay"
        raise InputError(cause, code="held_out_without_replay", option="replay", advice="with --held-out, add --replay")
    if held_out is not None and not 0 <= held_out < 1:
        cause = f"the held-out part is a fraction of the periods, from 0 to below 1, not {held_out:g}"
        raise InputError(cause, code="bad_held_out", option="held_out", advice="give, say, --held-out 0.3")
    space = None
    if vary is not None or segments or player:
        from deckflux.studies.fit.calibration import Space, calibrate  # only this needs agents; Mesa is slow to load

        space = Space.of(vary, segments, player)
    elif simulations is not None or players is not None:
        cause = f"the number of {'players' if simulations is None else 'simulations'} is for a calibration"
        advice = "name what to calibrate with --vary"
        raise InputError(f"{cause}, and nothing is varied", code="nothing_to_vary", option="vary", advice=advice)
    compute = Compute(jobs, scheduler, None if report is None else Path(report), progress)
    if out is not None:
        check_output_file(Path(out))
    if compute.store:
        check_output_folder(compute.store, reads=[Path(each) for each in _files(data)])
    stages = itertools.count()

    def done() -> None:
        if progress:
            progress("fitting", next(stages), 7 if replay else 3)

    done()
    series = load(data, **options)
    if replay:
        from deckflux.studies.fit.replay import score_fit, split  # it loads the simulator

        earlier, whole = split(series, _HELD_OUT if held_out is None else held_out)
    result = _estimate(series, done)
    if replay:
        first = _estimate(earlier, done)
        result = replace(result, replay=score_fit(earlier, whole, first.behaviour, first.with_turnover))
        done()
    if space:
        found = calibrate(series, result.with_turnover, space, simulations, players, seed or 0, compute)
        before = result.with_turnover.model_dump()
        tuned = tuple(key for key, value in found.behaviour if key in found.intervals or value != before[key])
        result = replace(result, with_turnover=found.behaviour, calibration=found, tuned=tuned)
    else:
        result = replace(result, command=_command(data, replay, {"held_out": held_out, **options}))
    if out is not None:
        result.write(out)
    if report is not None:
        result.save(report)
    return result


def quick_fit(
    series: MetaSeries, given: Behaviour | None = None, held: Collection[str] = (), evidence: FitEvidence | None = None
) -> ShareFit:
    """The part of `fit` that rests on shares, with the arguments of `fit_shares`.

    First come the steps, by the model's likelihood, and then what shapes the long run, by simulations with those steps.
    """
    given = (given or Behaviour()).model_copy(update=USUAL_TURNOVER.model_dump(exclude=set(held)))
    found = fit_shares(series, given, held, evidence)
    noise = found.estimates["dispersion"].value, found.estimates["largest_sample"].value
    long_run = estimate_long_run(series, found.behaviour, noise, held)
    return found.with_estimates(
        [KeyEstimate(key, "long run", *long_run[key], True, PRIOR_SPREADS[key]) for key in long_run]
    )


def _estimate(series: MetaSeries, done: Callable[[], None]) -> Fit:
    """Fit switches, and then shares under what the switches showed. `done` is called three times."""
    evidence = evidence_for_fit(series)
    done()
    switches = None if series.players is None else count_switches(series.players, evidence)
    by_switches = fit_switches(evidence, switches) if switches else SwitchFit({}, {}, pd.DataFrame())
    done()
    sharp = {key: each.clipped[0] for key, each in by_switches.estimates.items() if each.identified}
    by_shares = quick_fit(series, Behaviour.model_validate(by_switches.shapes | sharp), evidence=evidence)
    done()

    # A strength that is not identified may be anywhere in the range that a what-if assumes for it.
    fitted = {key: each.error for key, each in by_shares.estimates.items() if each.identified}
    errors = {key: fitted.get(key, SCALES[key] / 4) for key in SHOWN_BY_SHARES}
    if newcomers := fit_newcomers(evidence, by_shares.behaviour, errors):
        by_shares = by_shares.with_estimates([newcomers])
    tried = (*by_switches.estimates.values(), *by_shares.estimates.values())
    decided = {*Turnover.model_fields, *by_switches.shapes, *(each.key for each in tried if each.identified)}
    at_default = [key for key in Behaviour.model_fields if key not in decided]
    return Fit(
        series=series,
        with_turnover=by_shares.behaviour,
        tried=tried,
        responses=by_switches.comparison,
        why_unidentified={key: _why_unidentified(key, evidence, switches, tried) for key in at_default},
        sample={
            "periods": len(evidence.view.periods),
            "players": switches.players if switches else 0,
            "choices": int(switches.counts.sum()) if switches else 0,
            "switches": switches.moves if switches else 0,
        },
    )


def _why_unidentified(key: str, evidence: FitEvidence, switches: Switches | None, tried: Sequence[KeyEstimate]) -> str:
    """Why a key kept its default, in words that say what data would help."""
    if key in _NEVER_FITTED:
        return _NEVER_FITTED[key]
    if key in {term.key for term in TERMS}.difference(SHOWN_BY_SHARES, SHOWN_BY_SWITCHES):
        return "it cannot be told from a deck's appeal"
    if key in (*FOLLOW_MATCHUPS, "win_rate_response") and not evidence.has_matchups:
        return "the series has no matchups"
    if key == "overlap" and evidence.overlaps[-1] is None:
        return "the series has no deck lists"
    if key in SHOWN_BY_SHARES:
        return _STILL_MATCHUPS
    if key == "newcomer_appeal":
        if any(each.key == key for each in tried):
            return "too few new decks, or their win rates are too uncertain"
        return f"needs decks that arrive with an expansion or a rotation, and {YOUNGEST_WEEKS} weeks of them"
    if switches is None:
        return "needs the same players' decks in consecutive periods, outside bans and expansions"
    if key == "softness":
        return "only 0 was tried instead, and did not fit clearly better"
    if key.endswith("response"):
        return "the switches show no clear response whose shape could be told"
    if any(each.key == key for each in tried):
        return "too few switches"
    return _LACKING.get(key, "it is the same for every switch in this series")


def _files(data: Data) -> list[StrPath]:
    return [item for item in (data if isinstance(data, list | tuple) else [data]) if isinstance(item, str | PathLike)]


def _command(data: Data, replay: bool, options: Mapping[str, Any]) -> str:
    """The command that repeats this fit, or "" if only Python can."""
    given = {key: value for key, value in options.items() if value is not None}
    words = [Path(item).as_posix() for item in _files(data)]
    if len(words) < (len(data) if isinstance(data, list | tuple) else 1) or set(given) - {
        "period_length",
        "format",
        "held_out",
    }:
        return ""
    if replay:
        words.append("--replay")
    for key, value in given.items():
        words += [f"--{key.replace('_', '-')}", str(value)]
    return shlex.join(["deckflux", "fit", *words])

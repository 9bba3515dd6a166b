"""Run the estimators that a series can feed, and settle each parameter."""

import shlex
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deckflux.execution import Progress
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_file
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import USUAL_GAMES
from deckflux.studies.fit.estimate import Estimate
from deckflux.studies.fit.evidence import gather_evidence
from deckflux.studies.fit.reach import SHOWN_BY_SHARES
from deckflux.studies.fit.reasons import why_unidentified
from deckflux.studies.fit.report import Fit
from deckflux.studies.fit.sequences import SequenceFit, fit_sequences
from deckflux.studies.fit.share_model import fit_shares
from deckflux.studies.fit.switches import count_switches


def fit(data: Data, *, progress: Progress | None = None, out: str | PathLike[str] | None = None, **options: Any) -> Fit:
    """Estimate the behaviour keys that `data` can identify, and leave the others at their defaults.

    `options`, such as `period_length="14d"`, go to `load`. With `out`, the behaviour file is written there.
    """
    if out is not None:
        check_output_file(Path(out))
    step = progress or (lambda *_: None)
    step("fitting", 0, 3)
    series = load(data, **options)
    evidence = gather_evidence(series)
    step("fitting", 1, 3)
    switches = None if series.players is None else count_switches(series.players, evidence)
    sequences = fit_sequences(evidence, switches) if switches else SequenceFit({}, {}, pd.DataFrame())
    step("fitting", 2, 3)

    pairwise = {key: each for key, each in sequences.estimates.items() if key in SHOWN_BY_SHARES}
    used = {key: each for key, each in sequences.estimates.items() if each.identified and key not in pairwise}
    so_far = _behaviour(sequences, used | {key: each for key, each in pairwise.items() if each.substantial})
    overall = fit_shares(evidence, so_far, switches.games if switches and switches.games else USUAL_GAMES)
    settled = (settle_strength(overall.get(key), pairwise.get(key)) for key in SHOWN_BY_SHARES)
    used |= {each.key: each for each in settled if each}
    step("fitting", 3, 3)

    tried = [*overall.values(), *sequences.estimates.values()]
    open_keys = [key for key in Behaviour.model_fields if key not in used and key not in sequences.shapes]
    result = Fit(
        series=series,
        behaviour=_behaviour(sequences, used),
        used=used,
        tried=tuple(tried),
        responses=sequences.comparison,
        unidentified={key: why_unidentified(key, evidence, switches, tried) for key in open_keys},
        sample={
            "periods": len(evidence.view.periods),
            "players": switches.players if switches else 0,
            "choices": int(switches.counts.sum()) if switches else 0,
            "switches": switches.moves if switches else 0,
        },
        command=_command(data, options),
    )
    if out is not None:
        result.write(out)
    return result


def settle_strength(overall: Estimate | None, pairwise: Estimate | None) -> Estimate | None:
    """One estimate of a term that follows win rates, from that of the shares and that of the switches.

    Shares show whether players follow a deck that starts winning, which is what a what-if needs. Switches show only
    whether they pick what beats their own deck. The rule says that these are one strength, but real players do the
    first without the second, so switches count only where they show a response and the shares do not contradict it.
    """
    sharp = overall if overall and overall.identified else None
    if pairwise is None or not pairwise.substantial:
        return sharp
    if sharp is None:
        return pairwise
    if abs(sharp.weight - pairwise.weight) > 3 * np.hypot(sharp.error, pairwise.error):
        return sharp
    precisions = np.array([sharp.error, pairwise.error]) ** -2.0
    value = np.average([sharp.weight, pairwise.weight], weights=precisions)
    return Estimate.of(sharp.key, "shares and switches", value, precisions.sum() ** -0.5, sharp.relative)


def _behaviour(sequences: SequenceFit, used: Mapping[str, Estimate]) -> Behaviour:
    return Behaviour.model_validate(sequences.shapes | {key: each.allowed[0] for key, each in used.items()})


def _command(data: Data, options: Mapping[str, Any]) -> str:
    """The command that repeats this fit, or "" if only Python can."""
    given = {key: value for key, value in options.items() if value is not None}
    items = data if isinstance(data, list | tuple) else [data]
    paths = [Path(item).as_posix() for item in items if isinstance(item, str | PathLike)]
    if len(paths) < len(items) or set(given) - {"period_length"}:
        return ""
    flags = ["--period-length", str(given["period_length"])] if given else []
    return shlex.join(["deckflux", "fit", *paths, *flags])

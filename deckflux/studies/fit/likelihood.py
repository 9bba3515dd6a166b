"""Run the estimators that a series can feed, each on what the ones before it have settled."""

from collections.abc import Callable, Iterable, Mapping

import pandas as pd

from deckflux.core.series import MetaSeries
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import USUAL_GAMES
from deckflux.studies.fit.estimate import SCALES, KeyEstimate
from deckflux.studies.fit.evidence import evidence_for_fit
from deckflux.studies.fit.newcomers import fit_newcomers
from deckflux.studies.fit.reach import SHOWN_BY_SHARES
from deckflux.studies.fit.reasons import why_unidentified
from deckflux.studies.fit.result import FitFindings
from deckflux.studies.fit.sequences import SequenceFit, fit_sequences
from deckflux.studies.fit.share_model import fit_shares
from deckflux.studies.fit.switches import count_switches


def estimate_keys(series: MetaSeries, done: Callable[[], None]) -> FitFindings:
    """`done` is called after each of three stages."""
    evidence = evidence_for_fit(series)
    done()
    switches = None if series.players is None else count_switches(series.players, evidence)
    sequences = fit_sequences(evidence, switches) if switches else SequenceFit({}, {}, pd.DataFrame())
    done()

    def so_far() -> Behaviour:
        return Behaviour.model_validate(sequences.shapes | {key: own.allowed[0] for key, own in _sharp(tried).items()})

    tried, games = list(sequences.estimates.values()), switches.games if switches and switches.games else USUAL_GAMES
    tried += fit_shares(evidence, so_far(), games).values()
    # A default is in as much doubt as the vaguest estimate that would have replaced it.
    sharp = _sharp(tried)
    doubts = {key: sharp[key].error if key in sharp else SCALES[key] / 4 for key in SHOWN_BY_SHARES}
    if newcomers := fit_newcomers(evidence, so_far(), doubts, games):
        tried.append(newcomers)
    done()

    used = _sharp(tried)
    open_keys = [key for key in Behaviour.model_fields if key not in used and key not in sequences.shapes]
    return FitFindings(
        series=series,
        with_turnover=so_far(),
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
        periods_given=len(series.periods),
    )


def _sharp(estimates: Iterable[KeyEstimate]) -> Mapping[str, KeyEstimate]:
    return {each.key: each for each in estimates if each.identified}

"""How the rule of reaction does when its sizes are chosen on the other sources of patches."""

import itertools

import numpy as np

from deckflux.core.arrays import Floats, normalise
from deckflux.io.card_holders import read_card_records
from deckflux.sim.choice.sources import BehaviourTable
from deckflux.studies.experiment import Arm, Experiment
from deckflux.studies.patch_backtest.cases import Case, find_cases
from deckflux.studies.patch_backtest.scores import error_of
from scripts.record.inputs import Inputs, Record
from scripts.record.patches import sources

# The values to choose among, for bans and for nerfs and buffs. The first of each is what ships.
_BANS = {"bans.ownership": (2.7, 1.5, 4.0), "bans.comeback": (1.7, 0.0, 0.8, 2.5)}
_NERFS = {"patches.ownership": (1.6, 0.0, 0.8, 2.4), "patches.buff_pull": (0.4, 0.0, 0.8)}


def _errors(case: Case, grid: dict[str, tuple[float, ...]]) -> Floats:
    """`[candidate]`: the error among the decks that were played before the patch."""
    setup, observed = case.what_if.setup, normalise(case.observed)
    candidates = (dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values()))
    runs = Experiment(setup, [Arm(case.what_if.events, setup.with_settings(keys)) for keys in candidates]).expectation()
    predicted = (case.question.at_targets(run.shares)[:, : observed.shape[1]] for run in runs)
    return np.array([error_of(normalise(shares), observed) for shares in predicted])


def measure(inputs: Inputs) -> Record:
    """By source: its error with the sizes that the others choose, over its error with the defaults."""
    errors: dict[bool, dict[tuple[str, str], list[Floats]]] = {True: {}, False: {}}
    for source, all_series, options in sources(inputs):
        records, is_ban = read_card_records(options.get("holders"), options.get("changes")), "bans" in source
        for series in all_series:
            cases = [case for case in find_cases(series, records, BehaviourTable(), []) if case.kind != "rotation"]
            # Each of Magic's formats is held out by itself.
            found = errors[is_ban].setdefault((source, series.name if is_ban else source), [])
            found += [_errors(case, _BANS if is_ban else _NERFS) for case in cases]
    totals: dict[str, Floats] = {}
    for alike in errors.values():
        sums = {key: np.sum(each, axis=0) for key, each in alike.items() if each}
        for key, own in sums.items():
            others = sum((each / each[0] for other, each in sums.items() if other != key), np.zeros(len(own)))
            totals[key[0]] = totals.get(key[0], 0) + own[[others.argmin(), 0]]
    return {"held_out_over_default": {source: held_out / default for source, (held_out, default) in totals.items()}}

"""How much the `overlap` term adds to the prediction of real players' switches, with each series held out.

    python scripts/measure_overlap.py SERIES SERIES...

Each series needs lists and players. It is scored with the mean of the weights fitted to the others, and with 0. The
choice rule's other terms and every deck's appeal are fitted anew for both.
"""

import argparse

import numpy as np

from deckflux.core.series import MetaSeries
from deckflux.io.load import load
from deckflux.sim.choice.terms import Responses
from deckflux.studies.fit.evidence import evidence_for_fit
from deckflux.studies.fit.switches import (
    DEFAULTS,
    PARAMETERS,
    choice_chances,
    choice_terms,
    count_switches,
    maximise,
)

AT = PARAMETERS.index("overlap")
UNSEEN = {"field_strength", "imitation"}  # switches cannot tell these from appeal


class Choices:
    def __init__(self, series: MetaSeries) -> None:
        evidence = evidence_for_fit(series)
        switches = count_switches(series.players, evidence)
        self.name, self.moves, self.counts = series.name, switches.moves, switches.counts.sum(axis=0)
        self.terms = choice_terms(evidence, switches, Responses())
        self.fitted = maximise(self.terms, self.counts, UNSEEN).values[AT]

    def nats_a_move(self, weight: float) -> float:
        terms = self.terms.copy()
        terms[..., AT] *= weight / DEFAULTS[AT]  # a fixed parameter stays at its default
        chances, _ = choice_chances(terms, maximise(terms, self.counts, UNSEEN | {"overlap"}))
        return float((self.counts * np.log(chances)).sum() / self.moves)


def report(all_choices: list[Choices]) -> None:
    print(f"{'series':<16}{'moves':>8}{'fitted':>8}{'others':>8}{'gain, nats a move':>20}")
    for own in all_choices:
        weight = np.mean([other.fitted for other in all_choices if other is not own])
        gain = own.nats_a_move(weight) - own.nats_a_move(0.0)
        print(f"{own.name:<16}{own.moves:>8,}{own.fitted:>8.2f}{weight:>8.2f}{gain:>20.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("series", nargs="+")
    paths = parser.parse_args().series
    if len(paths) < 2:
        parser.error("give at least two series")
    report([Choices(load(path)) for path in paths])

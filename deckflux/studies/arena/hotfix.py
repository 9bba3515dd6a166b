"""The weights as a what-if: a series of classes, and a scenario that applies their verified effect."""

from pathlib import Path

import pandas as pd
import tomli_w
from scipy.special import expit

from deckflux.core.arrays import Floats
from deckflux.core.notes import Note
from deckflux.core.series import MATCHUP_COLUMNS, MetaSeries
from deckflux.io.folder import write_series_files
from deckflux.studies.arena.logs import GameLogs

SCENARIO_FILE, _SERIES_FOLDER = "hotfix.toml", "classes"
_HEADER = """\
# The draft weights as a hotfix: each class gains or loses what it did in the simulated drafts.
# Players choose a class as they would a deck on a ladder, which is an assumption.
"""


def write_hotfix(folder: Path, logs: GameLogs, strengths: Floats, classes: pd.DataFrame, seed: int) -> None:
    write_series_files(_class_series(logs, strengths, classes), folder / _SERIES_FOLDER)
    changes = (classes["simulated_after"] - classes["simulated_before"]).fillna(0.0)
    # Over the whole field, wins and losses must cancel; sampling leaves a trace that would make that impossible.
    changes = (changes - changes @ classes["share"]).round(5)
    events = [
        {"period": 1, "kind": "buff" if change > 0 else "nerf", "archetypes": [name], "win_rate_change": change}
        for name, change in zip(classes["class"], changes.tolist(), strict=True)
    ]
    name = "Arena hotfix (synthetic)" if logs.synthetic else "Arena hotfix"
    head = {"format": 1, "name": name, "periods": 8, "seed": seed, "meta": {"data": _SERIES_FOLDER}}
    tables = [tomli_w.dumps(head), *(f"[[events]]\n{tomli_w.dumps(event)}" for event in events)]
    (folder / SCENARIO_FILE).write_text("\n".join([_HEADER, *tables]), "utf-8")


def _class_series(logs: GameLogs, strengths: Floats, classes: pd.DataFrame) -> MetaSeries:
    counts = (classes["share"] * len(logs.won)).round()
    shares = pd.DataFrame({"period": 0, "archetype": classes["class"], "share": counts / counts.sum(), "count": counts})
    pairs = [
        (0, logs.classes[i], logs.classes[j], float(expit(strengths[i] - strengths[j])), float("nan"))
        for i in range(len(strengths))
        for j in range(i)
    ]
    return MetaSeries(
        shares,
        pd.DataFrame(pairs, columns=list(MATCHUP_COLUMNS)),
        name="Arena classes",
        origin=f"{len(logs.won):,} games",
        synthetic=logs.synthetic,
        notes=(Note("Matchups follow from each class's fitted strength; shares are those of the opponents met."),),
    )

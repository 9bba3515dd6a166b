"""A fit as the TOML file that a scenario names."""

from collections.abc import Mapping
from typing import Any

import tomli_w

from deckflux.sim.choice.behaviour import Behaviour
from deckflux.studies.fit.result import FitFindings


def behaviour_toml(found: FitFindings) -> str:
    def lines(values: Mapping[str, Any]) -> list[str]:
        keys = (key for key in found.keys_by_evidence if key in values)
        return [f"{tomli_w.dumps({key: values[key]}).strip()}  # {found.basis(key)}" for key in keys]

    steady = found.behaviour.model_dump(exclude=set(found.turnover))
    text = ["# Player behaviour, fitted by deckflux.", "format = 1", "", "[behaviour]", *lines(steady)]
    if found.turnover:
        text += ["", "[turnover]  # only for a scenario with turnover = true", *lines(found.turnover)]
    text += ["", "[intervals]  # 80%; a what-if draws from these"]
    text += [f"{key} = [{low}, {high}]" for key, (low, high) in found.intervals.items()]
    return "\n".join([*text, "", tomli_w.dumps({"fit": _record(found)})])


def _record(found: FitFindings) -> dict[str, Any]:
    series, sources = found.series, sorted({each.source for each in found.tried})
    record = {
        "command": found.command,
        "data": f"{series.name}, {series.periods[0]} to {series.periods[-1]}",
        "origin": series.origin,
        "synthetic": series.synthetic,
        "method": "maximum likelihood, on " + (" and ".join(sources) or "nothing"),
        **found.sample,
        "unidentified": list(found.unidentified),
    }
    if found.replay:
        record["method"] = f"{record['method']}; then tuned to a replay"
        record["tuned"] = [key for key in Behaviour.model_fields if key in found.tuned]
        scored = found.replay.scores.dropna(subset="distance").groupby("part", sort=False)
        record["replay_distance"] = {
            part: dict(zip(rows["method"], rows["distance"].round(3), strict=True)) for part, rows in scored
        }
    return {key: each for key, each in record.items() if each != ""}

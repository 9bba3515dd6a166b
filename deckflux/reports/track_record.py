"""The model's track record on real data, in a line."""

import tomllib
from typing import Any

from deckflux import scenarios

# Written by the scripts that docs/track-record.md names.
RECORDS = scenarios.FOLDER / "records"


def read_record(name: str) -> dict[str, Any]:
    return dict(tomllib.loads((RECORDS / f"{name}.toml").read_text("utf-8"))[name])


def track_record_line() -> str:
    patches, forecasts = read_record("patches"), read_record("forecasts")
    return (
        f"Track record: on {patches['patches']} real nerfs and bans, a what-if with default settings had "
        f"{patches['ratio']:.2f} times the error of sharing out the lost players pro rata "
        f"({patches['observed_preset_ratio']:.2f} with the “observed” patch preset), and "
        f"{patches['error'] / patches['no_change_error']:.2f} times that of “nothing changes”. With background drift "
        f"added, its 80% intervals held {patches['hit_coverage80']:.0%} of outcomes for the decks hit and "
        f"{patches['other_coverage80']:.0%} for the others. The one-period forecasts of “deckflux backtest”, which "
        f"also smooth the shares, had {forecasts['ratio']:.2f} times the error of “nothing changes”."
    )

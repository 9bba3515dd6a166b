"""The model's track record on real data, in a line."""

import tomllib

from deckflux import scenarios


def track_record_line() -> str:
    """Worded from `scenarios/track-record.toml`, which the backtests' scripts write."""
    record = tomllib.loads((scenarios.FOLDER / "track-record.toml").read_text("utf-8"))
    patches, forecasts = record.get("patches"), record.get("forecasts")
    parts = []
    if patches:
        parts.append(
            f"on {patches['patches']} real nerfs and bans, its error was {patches['ratio']:.2f} times that of sharing "
            f"out the lost players pro rata, and its 80% intervals covered {patches['coverage80']:.0%}"
        )
    if forecasts:
        parts.append(f"one-period forecasts had {forecasts['ratio']:.2f} times the error of “nothing changes”")
    return f"Track record: {'; '.join(parts) or 'not measured'}."

"""Hand a command's flags to its twin in Python, which takes keywords of the same names."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import deckflux
from deckflux.cli.terminal import progress_bars
from deckflux.core.errors import InputError

# By study, the figures that its workers draw.
_FIGURES = {"whatif": "deckflux.studies.whatif.figures", "analyze": "deckflux.analysis.plots.decks"}


def call(name: str, flags: Mapping[str, Any], preloaded: str = "", **changes: Any) -> Any:
    """What `deckflux.NAME` returns for the `flags`, with these `changes`. A flag that is None keeps its default.

    `preloaded` is the package of a study whose workers should start while it is imported here.
    """
    keywords = {key: value for key, value in {**flags, **changes}.items() if value is not None and key != "as_json"}
    if preloaded:
        from deckflux.execution.local import preload

        preload(f"deckflux.studies.{preloaded}", flags.get("jobs"), flags.get("scheduler"), _FIGURES.get(preloaded))
    _parse(keywords)
    study = getattr(deckflux, name)
    with progress_bars() as progress:
        if "progress" in inspect.signature(study).parameters:
            keywords["progress"] = progress
        return study(**keywords)


def _parse(keywords: dict[str, Any]) -> None:
    """Turn the text of shared flags into what studies take. Each parser is slow to import, so only if it is needed."""
    if "settings" in keywords:
        from deckflux.sim.scenario import parse_settings

        keywords["settings"] = parse_settings(keywords["settings"])
    if "focus" in keywords:
        keywords.setdefault("settings", {})["focus"] = keywords.pop("focus")
    if "vary" in keywords:
        from deckflux.studies.factors import parse_vary

        keywords["vary"] = parse_vary(keywords["vary"])
    if "segments" in keywords:
        from deckflux.studies.fit.calibration import parse_segments

        keywords["segments"] = parse_segments(keywords["segments"])
    games, timeout = keywords.pop("engine_games", None), keywords.pop("engine_timeout", None)
    if "engine" in keywords:
        keywords["engine"] = deckflux.load_engine(keywords["engine"], budget=games, timeout=timeout)
    elif games is not None or timeout is not None:
        raise InputError("--engine-games and --engine-timeout go with --engine", option="engine")


def default_out(named_after: Path | None, as_json: bool, suffix: str = "") -> Path | None:
    return None if as_json or named_after is None else Path(f"deckflux-{named_after.stem}{suffix}")


def named_pairs(texts: list[str], flag: str, form: str) -> dict[str, str]:
    if odd := [text for text in texts if "=" not in text]:
        raise InputError(f"{flag} takes {form}, not {odd[0]!r}", option=flag.lstrip("-").replace("-", "_"))
    return {key.strip(): value.strip() for key, _, value in (text.partition("=") for text in texts)}


def pairs_or_file(texts: list[str] | None, flag: str) -> dict[str, str] | str | None:
    """The value of a flag that is repeated with OLD=NEW, or given once with a file."""
    if texts and len(texts) == 1 and ("=" not in texts[0] or Path(texts[0]).is_file()):
        return texts[0]
    return named_pairs(texts or [], flag, "OLD=NEW") or None

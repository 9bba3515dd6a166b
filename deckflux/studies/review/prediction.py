"""The output folder of a what-if that was run before the patch."""

import html
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import NEW_DECKS, Aliases, card_key, fold, unknown
from deckflux.core.series import MetaSeries
from deckflux.core.words import with_and
from deckflux.io.decklists.card_columns import read_flags
from deckflux.io.files import missing_path
from deckflux.io.output import restore_results
from deckflux.io.table_search import read_table
from deckflux.io.tables import listed
from deckflux.studies.review.patch import Cut, Patch

_NUMBERS = ("start_share", "baseline_share", "share", "low", "high", "baseline_win_rate", "win_rate")
_LEAST_OVERLAP = 0.5  # of the play that the two must have in decks of the same name
_FAR_APART = 0.3  # of the players: the what-if started from another meta


@dataclass(frozen=True, eq=False)
class Prediction:
    """One candidate of a what-if. `effects` is indexed by archetype, as the series names it where it can."""

    folder: Path
    candidate: str
    effects: pd.DataFrame
    scenario: Mapping[str, Any]  # its keys, or none if the report is gone
    events: tuple[Mapping[str, Any], ...]
    warnings: tuple[str, ...] = ()

    @property
    def hit_decks(self) -> list[str]:
        return [name for name in self.effects.index[self.effects["hit"]] if name != NEW_DECKS]

    def find_file(self, written: str) -> Path | None:
        """A file that its scenario names, if the scenario lay near the output folder or the working one."""
        near = (self.folder.resolve().parent, Path(), self.folder.resolve().parent.parent)
        return next((path for folder in near if (path := folder / Path(written).expanduser()).exists()), None)


def read_prediction(folder: Path, candidate: str | None, series: MetaSeries, patch: Patch, cut: Cut) -> Prediction:
    """The candidate named or, by default, the one that changes the cards or decks that the patch did."""
    if not folder.exists():
        raise missing_path(folder)
    folder = folder.parent if folder.name == "report.html" else folder
    restore_results(folder)
    if not (folder / "tables" / "effects.csv").is_file():
        raise InputError("this is not the output folder of `deckflux run`: it has no tables/effects.csv", folder)
    scenario, rows = _scenario(folder), _effects(folder / "tables" / "effects.csv")
    aliases = Aliases(scenario.get("meta", {}).get("aliases", {}), series.aliases)
    names = {name: aliases.resolve(name, cut.timeline.names) or name for name in rows["archetype"].unique()}
    rows = rows.assign(archetype=rows["archetype"].map(names)).drop_duplicates(["candidate", "archetype"])
    own_events = {each["name"]: each.get("events", []) for each in scenario.get("candidates", [])}
    candidates = [
        Prediction(
            folder,
            str(name) or scenario.get("name", folder.name),
            own.set_index("archetype"),
            scenario,
            (*scenario.get("events", []), *own_events.get(name, [])),
        )
        for name, own in rows.groupby("candidate", sort=False)
    ]
    warnings = _check_decks(candidates[0], cut, series.name)
    chosen = _choose(candidates, candidate, patch)
    if chosen.events and not _likeness(chosen, patch) and any(e.cards or e.archetypes for e in patch.events):
        warnings.append(f"“{chosen.candidate}” changes none of the cards or decks that {patch.label} did.")
    elif untried := _untried(chosen, patch):
        warnings.append(f"{with_and(untried)} changed too, which “{chosen.candidate}” did not allow for.")
    return Prediction(folder, chosen.candidate, chosen.effects, scenario, chosen.events, tuple(warnings))


def _scenario(folder: Path) -> dict[str, Any]:
    """Every release's report ends with the scenario as it was run."""
    report = (folder / "report.html").read_text("utf-8", "replace") if (folder / "report.html").is_file() else ""
    found = re.search(r"<summary>The scenario</summary><pre>(.*?)</pre>", report, re.DOTALL)
    try:
        return tomllib.loads(html.unescape(found[1])) if found else {}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"the scenario at its end is damaged ({error})", folder / "report.html") from None


def _effects(file: Path) -> pd.DataFrame:
    required = ("archetype", *_NUMBERS, "hit")
    table = read_table(file, dict.fromkeys(("candidate", *required), ()), required)
    if not len(table):
        raise table.error("the table has no rows")
    columns = {role: table.numbers(role) for role in _NUMBERS}
    for role in _NUMBERS[:-2]:
        table.refuse(~columns[role].between(-1, 1), "{} is not a fraction", role)
    names = {"candidate": table.text("candidate").astype(str), "archetype": table.names("archetype").astype(str)}
    return pd.DataFrame({**names, **columns, "hit": read_flags(table, "hit")})


def _check_decks(prediction: Prediction, cut: Cut, source: str) -> list[str]:
    start, before = prediction.effects["start_share"], pd.Series(cut.before.shares, cut.timeline.names)
    covered, found = before[before.index.isin(start.index)].sum(), start[start.index.isin(before.index)].sum()
    if min(covered, found) < _LEAST_OVERLAP:
        theirs, ours = (listed(shares.nlargest(3).index.tolist()) for shares in (start, before))
        cause = (
            f"this prediction was made for other decks: its largest are {theirs}, and those of {source} before the "
            f"patch are {ours}. If they are the same under other names, import the data with --aliases"
        )
        raise InputError(cause, prediction.folder)
    if (apart := np.abs(start.sub(before, fill_value=0.0)).sum() / 2) > _FAR_APART:
        return [f"The what-if started from another meta: {apart:.0%} of its players were on other decks than before."]
    return []


def _likeness(prediction: Prediction, patch: Patch) -> float:
    """What the two change in common, as a fraction of what either does: by cards if both name some, else by decks."""
    shipped = {card_key(card) for event in patch.events for card in event.cards}
    tried = _tried_cards(prediction)
    if not (shipped and tried):
        shipped = {fold(deck) for event in patch.events for deck in event.archetypes}
        tried = set(map(fold, prediction.hit_decks))
    return len(shipped & tried) / max(len(shipped | tried), 1)


def _untried(prediction: Prediction, patch: Patch) -> list[str]:
    """The patch's cards that a what-if about cards leaves as they are."""
    tried = _tried_cards(prediction)
    return [card for event in patch.events for card in event.cards if tried and card_key(card) not in tried]


def _tried_cards(prediction: Prediction) -> set[str]:
    return {card_key(card) for event in prediction.events for card in _listed(event, "card", "cards")}


def _listed(event: Mapping[str, Any], *keys: str) -> list[str]:
    values = [event.get(key, []) for key in keys]
    return [name for value in values for name in ([value] if isinstance(value, str) else value)]


def _choose(candidates: list[Prediction], wanted: str | None, patch: Patch) -> Prediction:
    names = [each.candidate for each in candidates]
    if wanted is not None:
        spellings = [(fold(name), str(number)) for number, name in enumerate(names, start=1)]
        if found := [each for each, own in zip(candidates, spellings, strict=True) if fold(wanted) in own]:
            return found[0]
        raise InputError(unknown("candidate", wanted, names), candidates[0].folder, "--candidate")
    labels = {fold(event.label) for event in patch.events}
    scores = [(fold(each.candidate) in labels, _likeness(each, patch)) for each in candidates]
    best = [each for each, score in zip(candidates, scores, strict=True) if score == max(scores)]
    if len(best) > 1:
        choices = with_and([repr(each.candidate) for each in best[:8]])
        cause = f"the calendar does not tell which of {choices} shipped as {patch.label}; name it with --candidate"
        raise InputError(cause, best[0].folder)
    return best[0]

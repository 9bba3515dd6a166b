"""What a designer has chosen on one set of data, and the scenario that this amounts to."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Any

from deckflux.app.dataset import SCENARIO_FILE, SERIES_FOLDER, Dataset
from deckflux.core.names import Aliases
from deckflux.core.series import Period
from deckflux.sim.events import Ban, Buff, Nerf
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.whatif import WhatIf, run

Change = Nerf | Buff | Ban
Patch = tuple[Change, ...]

MOST_CANDIDATES = 6  # as many as a report draws one by one


@dataclass(frozen=True)
class Work:
    """Never changed in place, so a study that is running, or has run, knows what it was asked."""

    data: Dataset
    start: Period | None = None
    aliases: dict[str, str] = field(default_factory=dict)  # a list's archetype -> the series' name for it
    behaviour: dict[str, Any] = field(default_factory=dict)  # keys of [behaviour]
    settings: dict[str, Any] = field(default_factory=dict)  # other keys, dotted, as `--set` takes them
    patches: tuple[Patch, ...] = ()

    def on(self, data: Dataset) -> "Work":
        """The same choices on other data, less a start or a pairing that it does not have."""
        listed, decks = {deck.archetype for deck in data.lists}, data.series.archetypes
        aliases = {name: deck for name, deck in self.aliases.items() if name in listed and deck in decks}
        return replace(
            self, data=data, aliases=aliases, start=self.start if self.start in data.series.periods else None
        )

    def with_change(self, number: int, change: Change) -> "Work":
        """Add a change to a patch, or to a new one past the last. It replaces a change to the same thing."""
        patches = [*self.patches, ()]
        patches[number] = (*(old for old in patches[number] if _subject(old) != _subject(change)), change)
        return replace(self, patches=tuple(filter(None, patches)))

    def without_change(self, number: int, change: Change) -> "Work":
        patches = list(self.patches)
        patches[number] = tuple(old for old in patches[number] if old != change)
        return replace(self, patches=tuple(filter(None, patches)))

    def stray_lists(self) -> list[str]:
        """The archetypes on the deck lists that the series does not know, before any pairing."""
        series = self.data.series
        known, listed = Aliases(recorded=series.aliases), {deck.archetype for deck in self.data.lists}
        return sorted(name for name in listed if known.resolve(name, series.archetypes) is None)

    def scenario(self) -> Scenario:
        """What the full study runs, and what is downloaded."""
        names = [patch_name(number, patch) for number, patch in enumerate(self.patches)]
        candidates = [{"name": name, "events": patch} for name, patch in zip(names, self.patches, strict=True)]
        # Lists of which none is paired up yet would be an error, and decks can be patched without them.
        unpaired = set(self.stray_lists()) - set(self.aliases)
        usable = any(deck.archetype not in unpaired for deck in self.data.lists)
        meta = {"start": self.start, **(self.data.list_keys if usable else {}), "aliases": self.aliases or None}
        return self._scenario(f"What-if on {self.data.series.name}", meta, self.settings | {"candidates": candidates})

    def replay_scenario(self) -> Scenario:
        """The observed series from its first period, with the players left to choose."""
        settings = {key: value for key, value in self.settings.items() if key in ("players", "replicates", "seed")}
        return self._scenario("Simulated", {"replay": True}, settings | {"uncertainty.draws": 0})

    def setup(self, scenario: Scenario | None = None) -> Setup:
        with self.data.plain_errors():
            return load_setup(scenario or self.scenario(), series=self.data.series)

    def preview(self) -> WhatIf:
        """The expected effect: no agents and no intervals, so it takes a moment."""
        setup = self.setup(self.scenario().with_settings({"uncertainty.draws": 0}))
        with self.data.plain_errors():
            return run(setup, agents=False)

    def _scenario(self, name: str, meta: dict[str, Any], settings: dict[str, Any]) -> Scenario:
        keys = {
            "name": name,
            "meta": {"data": SERIES_FOLDER} | {key: value for key, value in meta.items() if value is not None},
            **({"behaviour": self.behaviour} if self.behaviour else {}),
        }
        with self.data.plain_errors():
            return Scenario.from_dict(keys, self.data.folder / SCENARIO_FILE).with_settings(settings)


def with_key(keys: dict[str, Any], key: str, value: object, usual: object = None) -> dict[str, Any]:
    """A copy with one key set. A key at its usual value is left out, so that undoing a choice leaves no trace."""
    return {name: old for name, old in keys.items() if name != key} | ({} if value == usual else {key: value})


def letter(number: int) -> str:
    return ascii_uppercase[number]


def patch_name(number: int, patch: Sequence[Change]) -> str:
    return f"{letter(number)} · {'; '.join(change.describe() for change in patch)}"


def _subject(change: Change) -> tuple[object, ...]:
    """The card or decks that it names, and which of their numbers it sets."""
    return change.card, change.archetypes, change.model_fields_set & {"cost", "power_change", "win_rate_change"}

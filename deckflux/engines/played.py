"""What an engine's games came to, and how a report tells of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.notes import Note, info, warning
from deckflux.core.words import counted, listed
from deckflux.engines.loading import UserEngine
from deckflux.sim.events import Setting
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.setup import Setup

# With more of the observed play than this in decks that the engine lacks, a note becomes a warning.
_MUCH_UNKNOWN = 0.2
# A spent budget is worth a warning from here on, where twice the games would take about 5% off an interval.
_MUCH_EXCESS = 5.0


@dataclass(frozen=True, eq=False, repr=False)
class Played:
    """A scenario with its engine's games played. `play_scenario` makes one."""

    engine: UserEngine
    scenario: Scenario  # as the user wrote it, which is the one to save
    setup: Setup  # ready to run, with `notes` among its own
    events: list[Setting]  # one for each of the variants
    games: int  # that the answer rests on, whether they were stored or not
    new_games: int  # that this call played. No file tells it, so that files do not depend on the store
    excess: float  # the variance that the games leave, over that at which intervals stop narrowing
    table: pd.DataFrame  # by event and pair of decks; the rows without an event have the matchups of a launch
    decks: Mapping[str, str]  # the engine's decks that were played, each with its name in the setup
    idle: Sequence[str]  # the titles of the scenario's events that changed no game

    @property
    def is_narrow(self) -> bool:
        """Whether the intervals had stopped narrowing. If not, the budget was spent."""
        return self.excess <= 1

    @property
    def summary(self) -> str:
        """How many games were used, and why no more."""
        if not self.games:
            return f"No game of {self.engine.name} was needed, since no event changes its settings."
        why = "More would hardly narrow the intervals." if self.is_narrow else "That is as many as the budget allows."
        return f"This rests on {counted(self.games, 'game')} of {self.engine.name}. {why}"

    @property
    def reminder(self) -> str:
        """A comment for a saved scenario, which never names code to run."""
        return f"It needs the engine {self.engine.name!r}, which only --engine can give it."

    def to_json(self) -> dict[str, Any]:
        spent = not self.is_narrow
        return {"name": self.engine.name, "games": self.games, "budget": self.engine.budget, "budget_spent": spent}

    @property
    def notes(self) -> list[Note]:
        notes = [info("engine_games", self.summary)]
        if self.excess > _MUCH_EXCESS:
            finding = (
                f"The budget of {counted(self.engine.budget, 'game')} ran out while more games were still narrowing "
                "the intervals. They include the error that is left."
            )
            advice = "Raise --engine-games to go on; the games so far are kept."
            notes.append(warning("engine_budget_spent", finding, option="budget", advice=advice))
        if self.idle:
            finding = f"No game ended differently with {listed(self.idle, 4)}."
            advice = "If some should have, check that play() reads its argument settings, and not SETTINGS."
            notes.append(warning("setting_changed_no_game", finding, advice=advice))
        if not self.scenario.meta.data:
            finding = "The matchups are those of the engine's bots. People may play some decks better or worse."
            return [*notes, info("engine_matchups", finding)]
        return [*notes, *self._ladder_notes()] if self.games else notes

    def _ladder_notes(self) -> list[Note]:
        finding = (
            "Bots are not people, so the matchups are the observed ones, and only the change that the engine measured "
            "is added to them. Players react to that change of win rates, and to nothing else about it."
        )
        notes, start = [info("engine_change_added", finding)], self.setup.start
        lacking = ~np.isin(start.archetypes, list(self.decks.values()))
        if lacking.any():
            share = start.shares[lacking].sum()
            finding = (
                f"The engine lacks {listed(np.array(start.archetypes)[lacking], 4)} ({share:.0%} of play). No setting "
                "is taken to change such a deck, and against it other decks change by as much as they do on average."
            )
            if len(self.decks) == 2:
                finding += " Games between only two decks cannot tell which of them changed, so each is given half."
            advice = "If the engine has them under other names, link those in [meta] aliases."
            note = warning if share > _MUCH_UNKNOWN else info
            notes.append(note("decks_not_in_engine", finding, option="meta.aliases", advice=advice))
        if unused := [deck for deck in self.engine.decks if deck not in self.decks]:
            finding = f"The data has no play of {listed(unused, 4)}, so the engine played no such games."
            notes.append(info("decks_not_in_data", finding, option="meta.aliases"))
        return notes

"""Write a scenario into an output folder, so that `run` can run it from there."""

from collections.abc import Iterable
from pathlib import Path

import tomli_w

from deckflux.core.series import MetaSeries
from deckflux.core.words import listed
from deckflux.io.data_table import DataTable
from deckflux.io.folder import write_series_files
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.setup import Setup

# Where a what-if's output folder keeps the scenario that was run. It has a folder of its own because the output folder
# may be the one that holds the user's own scenario.toml.
SCENARIO_FILE = "as-run/scenario.toml"
START_FILE = "as-run/start.toml"


def write_scenario(scenario: Scenario, name: str, staging: Path, out: Path, comments: Iterable[str] = ()) -> None:
    """Write the file `name` into the folder `staging`, with paths that are right once that is published as `out`.

    A series held in memory is written beside the file. An event of a user's own class cannot be written: it is
    named, so that `run` refuses the file and does not run it without the event.
    """
    file, moved = staging / name, scenario.moved_to(out / name)
    file.parent.mkdir(exist_ok=True)
    if moved.candidates and moved.events:  # a review reads this key, and older folders without it meant false
        moved = moved.with_settings({"events_in_baseline": moved.events_in_baseline})
    for place, table in [("meta", moved.meta), *moved.placed_events()]:
        if isinstance(table, DataTable) and isinstance(table.data, MetaSeries):
            folder = "data" if place == "meta" else f"data-{place.replace('.', '-')}"
            write_series_files(table.data, file.parent / folder)
            moved = moved.with_settings({f"{place}.data": folder})
    kinds = dict.fromkeys(type(event) for _, event in scenario.placed_events())
    if users := [kind.__name__ for kind in kinds if not kind.__module__.startswith("deckflux.")]:
        comments = [*comments, f"Events of your own ({listed(users)}) are only named here. Run them from Python."]
    file.write_text("".join(f"# {line}\n" for line in comments) + moved.to_toml(), "utf-8")


def write_start(setup: Setup, staging: Path) -> None:
    """Record the last day or period that a run knew of. Its data may be extended later, so a review cannot tell."""
    start = {"last_day": setup.last_day} if setup.last_day else {"period": str(setup.start.period)}
    (staging / START_FILE).write_text(tomli_w.dumps(start), "utf-8")

"""What a sweep's report adds for a launch: where each deck settles, and the way there."""

import pandas as pd

from deckflux.reports.numbers import percent
from deckflux.reports.page import Page
from deckflux.sim.scenario.schema import NO_PATCH
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.experiment import Experiment
from deckflux.studies.whatif.wording import axis_labels

_MOST_DECKS, _MOST_PANELS = 8, 3


def add_launch(page: Page, setup: Setup, rows: pd.DataFrame) -> None:
    """`rows` has each point's last shares, by candidate and archetype."""
    from deckflux.studies.balance.figures import course_figure

    page.heading("Where the launch leads")
    shares = rows.groupby(["candidate", "archetype"], sort=False)["share"].agg(["min", "median", "max"])
    shares = shares.set_axis(["lowest_share", "median_share", "highest_share"], axis=1)
    table = shares.sort_values("median_share", ascending=False, kind="stable").reset_index()
    page.text("Each deck's share at the end, over all the settings.")
    formats = dict.fromkeys(shares.columns, percent)
    page.table(table if len(setup.arms()) > 1 else table.drop(columns="candidate"), formats=formats, rows=15)

    decks, (labels, axis) = table["archetype"].unique()[:_MOST_DECKS], axis_labels(setup)
    runs = list(zip([NO_PATCH, *setup.arms()], Experiment.of_scenario(setup).try_expectation(), strict=True))
    courses = {
        name: pd.DataFrame(run.shares, labels, run.names).reindex(columns=decks)
        for name, run in runs[: _MOST_PANELS if any(setup.arms().values()) else 1]
        if not isinstance(run, Exception)
    }
    if courses:
        page.figure(course_figure(courses, axis, None), "The way there from even shares, with no key varied.")

"""What `run` returns for a launch without events: where the meta settles, and the way there."""

from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from deckflux.core.words import listed
from deckflux.reports.numbers import interval, percent, whole_percent, with_interval
from deckflux.reports.page import Page
from deckflux.studies.whatif.result import WhatIf, add_segments, fitted_across
from deckflux.studies.whatif.wording import time_span

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A deck has died out if it keeps less than this part of its even share.
_DIES_BELOW = 0.05
_MOST_NAMED, _MOST_IN_GRID = 3, 12


class Launch(WhatIf):
    """A what-if whose answer is the baseline itself."""

    FORMATS = WhatIf.FORMATS | {"launch_win_rate": percent, "average_share": percent}

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each deck in the last period, most played first. If the meta cycles, `average_share` is over the cycle."""
        start, course = self.setup.start, self.setup.course
        rows = self.effects.set_index("archetype").loc[list(start.archetypes), ["share", "share_low", "share_high"]]
        if course.cycles:
            rows["average_share"] = course.late.mean(axis=0)
        rows["launch_win_rate"], rows["win_rate"] = start.field_win_rates, self.arms[0].win_rates[-1]
        return rows.sort_values("share", ascending=False, kind="stable").reset_index()

    @cached_property
    def focus(self) -> str:
        return str(self.table["archetype"].iloc[0])

    @property
    def answer(self) -> str:
        course, names, top = self.setup.course, self.setup.start.archetypes, self.table.iloc[0]
        if course.cycles:
            deck, low, high = course.widest_swing
            swing = interval(low, high, whole_percent)
            return f"The meta cycles, as players keep chasing counters. {names[deck]} swings most: {swing} of play."
        if course.moves_after(self.setup.periods):
            end = course.shares[-1]
            return (
                f"The meta ends up with {names[end.argmax()]} on top, at {end.max():.0%} of play. "
                f"After {time_span(self.setup)}, where this run stops, it is still on its way."
            )
        share = with_interval(
            top["share"], top["share_low"], top["share_high"], whole_percent, unit="of play", short=True
        )
        dead = self.table.loc[self.table["share"] < _DIES_BELOW / len(names), "archetype"].tolist()[::-1]
        deaths = f" {listed(dead, _MOST_NAMED)} {'dies' if len(dead) == 1 else 'die'} out." if dead else ""
        return f"The meta ends up with {top['archetype']} on top, at {share}.{deaths}"

    def glance(self) -> pd.DataFrame:
        return self.readable(self.table.head(_MOST_IN_GRID))

    def plot(self, decks: int = 0) -> "Figure":
        """Shares from the launch on.

        Args:
            decks: Has no effect here; the largest decks are named.
        """
        return self.plot_shares()

    def _add_findings(self, page: Page) -> None:
        setup, span = self.setup, time_span(self.setup)
        page.heading(f"The meta after {span}")
        page.table(self.table, formats=self.FORMATS, rows=60)
        page.note(
            "Low and high bound an 80% interval. It is wide because players also choose by price, fun and habit, which "
            "nobody knows before launch. The launch win rate is against all decks equally, and the last column against "
            f"the meta after {span}."
        )
        page.warning(*self.warnings_below)
        page.heading("The way there")
        page.figure(
            self.plot_shares(),
            f"Every deck starts with {percent(setup.start.shares[0])}. The band is the 80% interval of {self.focus}.",
        )
        add_segments(page, self)
        page.heading("The matchups")
        names = self.table["archetype"].head(_MOST_IN_GRID).tolist()
        decks = list(setup.start.archetypes)
        rates, legend = fitted_across(pd.DataFrame(setup.start.win_rates, decks, decks).loc[names, names])
        page.grid(rates.map(whole_percent), (rates - 0.5) / 0.2)
        page.note(f"Win rates, row against column. {legend}")

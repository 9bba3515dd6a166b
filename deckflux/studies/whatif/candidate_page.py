"""One candidate's part of a what-if's page: its events, its matchups, and where it sends the players."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from deckflux.core.names import NEW_DECKS
from deckflux.core.words import with_and
from deckflux.reports.numbers import percent, points
from deckflux.reports.page import Page
from deckflux.studies.whatif.changes import told
from deckflux.studies.whatif.result import WhatIfFindings
from deckflux.studies.whatif.runs import Arm
from deckflux.studies.whatif.timing import period_in_words, time_span

_OPPONENTS, _ROWS, _LISTED_EVENTS, _DESTINATIONS = 10, 8, 6, 5
# Changes of win rate, and of the part of a deck's players, that round to 0.0 points.
_NOTICEABLE = 0.0005
# The gaps from no change, and from an even matchup, that get the full colour.
_LEAST_REACH, _FULL_EDGE = 0.02, 0.2


def add_candidate(page: Page, result: WhatIfFindings, arm: Arm) -> None:
    page.heading(arm.name if len(result.arms) > 1 else "What happens")
    events = []
    for event in result.setup.own_events(arm.name):
        text = ". ".join(filter(None, [event.label, told(event, result.setup, arm.expected)]))
        events.append(f"{period_in_words(result.setup, event.period)}: {text}")
    if len(events) > _LISTED_EVENTS:
        page.code("\n".join(events), folded=f"{len(events)} events")
    else:
        page.bullets(events)
    _add_matchups(page, result, arm)
    _add_destinations(page, result, arm)


def _add_matchups(page: Page, result: WhatIfFindings, arm: Arm) -> None:
    rows = result.matchups[result.matchups["candidate"] == arm.name].set_index(["archetype", "opponent"])
    win_rates, changes = rows["win_rate"].unstack(), rows["change"].unstack()
    largest = np.maximum(arm.expected.shares[0], arm.shares[-1])
    by_size = [arm.names[deck] for deck in np.argsort(-largest, kind="stable") if arm.names[deck] in win_rates.index]
    old = [name for name in by_size if name in result.unpatched.names]
    hit = {arm.names[deck] for deck in arm.expected.world.roster.hit}
    moved = changes.abs().max(axis=1)
    changed = [name for name in old if moved[name] >= _NOTICEABLE]
    if shown := ([name for name in changed if name in hit] or changed)[:_ROWS]:
        page.heading("How the matchups change", 3)
        table = _numbered(changes, shown, old[:_OPPONENTS])
        cells = table.map(lambda change: points(change) if abs(change) >= _NOTICEABLE else "")
        page.grid(cells, table / max(moved[shown].max(), _LEAST_REACH))
        page.note(f"Points of win rate, row against column, for the largest decks. {_key(old[:_OPPONENTS])}")
    if arrivals := [name for name in by_size if name not in (*result.unpatched.names, NEW_DECKS)][:_ROWS]:
        page.heading("The new decks' matchups", 3)
        opponents = [name for name in by_size if name != NEW_DECKS][:_OPPONENTS]
        table = _numbered(win_rates, arrivals, opponents)
        page.grid(table.map("{:.0%}".format), (table - 0.5) / _FULL_EDGE)
        page.note(f"Win rates, row against column, for the largest decks. {_key(opponents)}")
    elif not shown:
        page.text("No matchup between the surviving decks changes.")


def _numbered(matrix: pd.DataFrame, decks: Sequence[str], opponents: Sequence[str]) -> pd.DataFrame:
    """Ten long names do not fit across a page, so those are numbered."""
    table = matrix.loc[list(decks), list(opponents)]
    return table if _fit_across(opponents) else table.set_axis(range(1, len(opponents) + 1), axis=1)


def _key(opponents: Sequence[str]) -> str:
    numbered = "; ".join(f"{number} {name}" for number, name in enumerate(opponents, start=1))
    return "" if _fit_across(opponents) else f"Opponents: {numbered}."


def _fit_across(names: Sequence[str]) -> bool:
    return all(len(name) <= 24 and all(len(word) <= 11 for word in name.split()) for name in names)


def _add_destinations(page: Page, result: WhatIfFindings, arm: Arm) -> None:
    """Players try other decks anyway, so only the difference from the baseline is the patch's doing.

    It is taken early: by the end, players have mixed so much that where they began no longer shows.
    """
    rows = result.destinations[result.destinations["candidate"] == arm.name].dropna(subset="early_change")
    if len(rows) < 2:
        return
    origin, (first, last) = rows["origin"].iloc[0], result.setup.first_reactions()[result.arms.index(arm)]
    stay, others = rows[rows["archetype"] == origin].iloc[0], rows[rows["archetype"] != origin]
    gains = others[others["early_change"] >= _NOTICEABLE].sort_values("early_change", ascending=False)
    page.heading(f"Where the patch sends the players of {origin}", 3)
    text = (
        f"Of those who play it when the patch comes, {percent(stay['early_fraction'])} still do "
        f"{time_span(result.setup, last - first)} later, against {percent(stay['early_baseline_fraction'])} without it."
    )
    if stay["early_change"] < 0 and len(gains):
        top = gains.head(_DESTINATIONS)
        named = [f"{name} ({points(gain)})" for name, gain in zip(top["archetype"], top["early_change"], strict=True)]
        text += f" In points of these players, the patch adds most to {with_and(named)}."
        if gains["same_class"].any():
            in_class = gains.loc[gains["same_class"], "early_change"].sum() / gains["early_change"].sum()
            text += f" Decks of the same class take {in_class:.0%} of all that it adds."
    page.text(text)

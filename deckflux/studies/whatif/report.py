"""A what-if's report below the answer: the decision, the decks, the cards, and what it all rests on."""

from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from deckflux.analysis.plots import EVENT_LINES_NOTE
from deckflux.core.names import NEW_DECKS
from deckflux.core.notes import info
from deckflux.core.words import listed
from deckflux.execution import aside
from deckflux.reports.numbers import percent, points, whole_percent
from deckflux.reports.page import Page
from deckflux.reports.track_record import track_record_line
from deckflux.studies.saved_scenario import SCENARIO_FILE
from deckflux.studies.whatif import wording
from deckflux.studies.whatif.tables import ArmEffect, rows_of
from deckflux.studies.whatif.wording import DECKS_SHOWN, FORMATS, NOTICEABLE, time_span

if TYPE_CHECKING:
    from deckflux.studies.whatif.result import WhatIf

# Only so many candidates fit across a page, or have their own details. The tables hold them all.
_MOST_CANDIDATES = 6
_GRID_SIZE = 8


def add_sections(page: Page, result: "WhatIf") -> None:
    page.note(result.played.summary if result.played else "")
    _add_decision(page, result)
    _add_decks(page, result)
    _add_cards(page, result)
    for arm in result.arms[:_MOST_CANDIDATES]:
        _add_patch(page, result, arm)
    _add_assumptions(page, result)


def _drawn(figure: str, *arguments: object) -> Callable[[], str]:
    """Have an idle worker draw one of figures.py. It goes by name, so that this process need not load Matplotlib."""

    def svg() -> str:
        from deckflux.analysis.plots.style import to_svg
        from deckflux.studies.whatif import figures

        return to_svg(getattr(figures, figure)(*arguments))

    return aside(svg)


def _add_decision(page: Page, result: "WhatIf") -> None:
    if result.has_events:
        cells = result.decision_cells()
        if not result.setup.scenario.candidates:
            cells = cells.rename(columns={result.arms[0].name: "With the patch"})
        page.grid(cells if len(result.arms) <= _MOST_CANDIDATES else cells.T)
    else:
        page.table(result.glance())
    goal = f"The goal is {listed(result.goal.clauses())}." if result.goal else ""
    meaning = wording.DECISION_MEANING if result.has_events else wording.RANGE_MEANING
    page.note(f"After {time_span(result.setup)}.", goal, meaning)
    page.warning(*result.warnings_below)


def _add_decks(page: Page, result: "WhatIf") -> None:
    setup, arms = result.setup, result.arms[:_MOST_CANDIDATES]
    page.heading("The decks")
    if len(arms) > 1:
        decks = list(dict.fromkeys([*map(result.focus_of, arms), *result.shared_aims]))
        caption = "The decks aimed at, under each candidate. The bars at the right are the likely ranges at the end."
        page.figure(_drawn("aims_figure", setup, arms, decks, result.no_patch), caption)
    else:
        caption = f"The band is the likely range of {result.focus}. {EVENT_LINES_NOTE if result.has_events else ''}"
        page.figure(_drawn("shares_figure", setup, arms[0], result.shares, result.focus), caption)
    if result.has_events:
        caption = "Winners and losers: what the patch itself does to each share, with its likely range."
        page.figure(_drawn("effects_figure", result.effects, DECKS_SHOWN), caption)
        if len(arms) == 1:
            page.table(result.glance())
    page.table(result.shown(result.effects), "effects", FORMATS, folded="Every deck, in numbers", rows=400)
    if len(result.segments):
        page.heading("Segments", 3)
        page.text("How much of each segment plays the deck in focus, what it plays most, and how often it wins.")
        page.table(result.shown(result.segments), "segments", FORMATS, rows=60)


def _add_cards(page: Page, result: "WhatIf") -> None:
    if result.roles.empty and result.card_changes.empty:
        return
    page.heading("How much each card matters to each deck")
    page.text(
        "A deck is built around a core card, is helped by a support card, and would do nearly as well without a filler "
        "card. Only a change to a core card drives players off by more than its win rate does. A question mark "
        "follows a role that the lists do not settle. Where much hangs on it, the deck's last share is given for each "
        "role. State those that you know, and the likely ranges narrow."
    )
    roles = result.roles.merge(result.role_questions.drop(columns="baseline_share"), how="left")
    roles = roles.sort_values("share_if_core", key=pd.isna, kind="stable").dropna(axis=1, how="all")
    roles = roles.drop(columns=["baseline_share", "chance_core"], errors="ignore")
    if len(roles):
        roles["role"] += np.where(roles.pop("known"), "", "?")
        page.table(result.shown(roles), "roles", FORMATS, rows=DECKS_SHOWN)
    if len(changes := result.distinct_card_changes):
        page.table(changes, "card_changes", FORMATS, folded="What each change does to win rates, in points", rows=60)
    if len(result.bans):
        bans = result.readable(result.shown(result.bans).drop(columns=["owns", "lived_without"]))
        bans = bans.rename(columns={"holding": "lists hit", "play on": "players who stay"})
        page.table(bans, "bans", folded="What each deck loses to the bans")


def _add_patch(page: Page, result: "WhatIf", arm: ArmEffect) -> None:
    """Its events, where it sends players, and the matchups that it changes or brings."""
    setup = result.setup
    is_launch = setup.launch and not result.has_events
    if arm.events:
        page.heading(arm.name if len(result.arms) > 1 else "What happens")
    page.bullets(
        f"{wording.period_in_words(setup, event.period)}: "
        + ". ".join(filter(None, [event.label, wording.patch_note(event, arm.expected)]))
        for event in setup.added_events(arm.name)
    )
    page.text(_destinations(result, arm))
    pairs = rows_of(result.matchups, arm.name).set_index(["archetype", "opponent"])
    win_rates, changes = pairs["win_rate"].unstack(), pairs["change"].unstack()
    sizes = pd.Series(np.maximum(arm.baseline_shares[-1], arm.shares[-1]), arm.names)
    decks = sizes[win_rates.index].drop(NEW_DECKS, errors="ignore").sort_values(ascending=False).index.tolist()
    old = [] if is_launch else [name for name in decks if name in arm.baseline.names]
    hit, moved = {arm.names[deck] for deck in arm.hit}, changes.abs().max(axis=1)
    changed = [name for name in old if moved[name] >= NOTICEABLE]
    if rows := ([name for name in changed if name in hit] or changed)[:_GRID_SIZE]:
        page.heading("How the matchups change", 3)
        table = changes.loc[rows, old[:_GRID_SIZE]]
        cells = table.map(lambda change: points(change) if abs(change) >= NOTICEABLE else "")
        page.grid(cells, table / max(moved[rows].max(), 0.02))  # under 2 points never gets the full colour
        page.note("Points of win rate, row against column, for the largest decks.")
    if rows := [name for name in decks if name not in old][:_GRID_SIZE]:
        page.heading("The matchups" if is_launch else "The new decks' matchups", 3)
        table = win_rates.loc[rows, decks[:_GRID_SIZE]]
        page.grid(table.map(whole_percent), (table - 0.5) / 0.2)  # full colour from 70%, and up to 30%
        page.note("Win rates, row against column, for the largest decks.")


def _destinations(result: "WhatIf", arm: ArmEffect) -> str:
    """Taken soon after the patch: by the end, players have mixed so much that where they began no longer shows."""
    rows = rows_of(result.destinations, arm.name).dropna(subset="early_change").set_index("archetype")
    if len(rows) < 2 or not arm.events:
        return ""
    origin, (first, last) = rows["origin"].iloc[0], result.setup.reaction_spans()[result.arms.index(arm)]
    stay, changes = rows.loc[origin].to_dict(), rows["early_change"].drop(origin)
    text = (
        f"Of those who play {origin} when the patch comes, {percent(stay['early_fraction'])} still do "
        f"{time_span(result.setup, last - first)} later, against {percent(stay['early_baseline_fraction'])} without it."
    )
    gains = [f"{name} ({points(gain)} points)" for name, gain in changes[changes >= NOTICEABLE].nlargest(3).items()]
    return f"{text} The patch sends them mainly to {listed(gains)}." if gains and stay["early_change"] < 0 else text


def _add_assumptions(page: Page, result: "WhatIf") -> None:
    page.heading("How far to trust this")
    page.text(
        f"A likely range is an 80% interval. It comes from {result.setup.scenario.uncertainty.draws:,} runs, each with "
        "other plausible matchups, players and sizes of the patch. That of a share also holds the drift that this "
        "game has shown, and the sampling error of its data. It cannot foresee a new set, or a patch that the "
        "scenario leaves out.",
        track_record_line() if result.has_events and not result.played else "",  # no engine measured those patches
    )
    page.bullets(wording.assumptions_of(result.setup))
    page.table(result.behaviour, "behaviour", folded="Player behaviour, and the 80% ranges that the intervals try")
    page.heading("The data", 3)
    page.bullets(result.remarks)
    page.table(result.lists, "lists", FORMATS, folded="Which decks have lists")
    page.code(result.scenario_as_run.to_toml(), folded="The scenario")
    advice = f"To repeat this run, give {SCENARIO_FILE}, beside this report, to `deckflux run`."
    advice += f" {result.played.reminder}" if result.played else ""
    versions = ", ".join(f"{package} {version(package)}" for package in ("deckflux", "mesa", "numpy", "numba"))
    page.note(info("rerun_scenario", "", option="run", advice=advice), f"Made with {versions}.")

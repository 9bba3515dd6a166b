"""What `run` returns: its tables, its answer, its report and its files."""

import hashlib
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.analysis.information import information_table
from deckflux.analysis.plots import EVENT_LINES_NOTE
from deckflux.core.errors import InputError
from deckflux.core.names import NEW_DECKS, unknown
from deckflux.core.notes import Note, info
from deckflux.core.series import MetaSeries
from deckflux.core.words import listed
from deckflux.engines import Played
from deckflux.execution import aside
from deckflux.io.decklists.table import list_table
from deckflux.io.folder import write_series_files
from deckflux.reports.numbers import percent, points
from deckflux.reports.page import Page
from deckflux.reports.track_record import PAPER_NOTE, track_record_line
from deckflux.sim.events import Event
from deckflux.sim.history import to_series
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.schema import NO_PATCH
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.goals import Goal
from deckflux.studies.outcomes import OUTCOMES
from deckflux.studies.result import Result
from deckflux.studies.saved_scenario import SCENARIO_FILE, write_scenario, write_start
from deckflux.studies.whatif import headline, tables, wording
from deckflux.studies.whatif.cautions import notes_of
from deckflux.studies.whatif.roles import question_notes, questions_table, roles_table
from deckflux.studies.whatif.tables import ArmEffect, ArmRuns, rows_of
from deckflux.studies.whatif.wording import FORMATS, NOTICEABLE, patch_note, time_span

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EVENTS_IN_A_CELL = 4
_DECKS_SHOWN = 12
_SIDE_BY_SIDE = 4  # candidates that fit across a page
# Past this many candidates, the details of each would bury the comparison. The tables still hold them all.
_DETAILED_CANDIDATES = 6


@dataclass(eq=False, repr=False)
class WhatIf(Result):
    """A scenario against the same run without its events.

    Each table has a `candidate` column. A scenario without candidates is the only one, under its own name.
    """

    setup: Setup
    unpatched: ArmRuns
    arms: list[ArmEffect]
    has_own_players: bool = False
    played: Played | None = None  # the games of the user's engine
    goal: Goal | None = None
    _series: dict[ArmRuns, MetaSeries] = field(default_factory=dict, init=False)

    TABLES = (
        *("decision", "candidates", "effects", "outcomes", "shares", "matchups", "destinations", "information"),
        *("bans", ("card_changes", "_distinct_card_changes"), "lists", "deck_lists", "behaviour"),
        *("segments", "segment_shares", "engine_games", "roles", "role_questions"),
    )
    JSON = (
        *(("name", "setup.scenario.name"), "verdict_word", "answer", ("seed", "setup.scenario.seed")),
        ("periods", "setup.periods"),
        *(("players", "setup.scenario.players"), ("replicates", "setup.scenario.replicates")),
        *(("effects", "_first_effects"), ("candidates", "_candidates_effects")),
        *("decision", "roles", "role_questions"),
        *("card_changes", "bans", "segments", "segment_shares", ("engine", "_engine"), "warnings"),
    )
    FORMATS = FORMATS
    CHANGES_ANSWER = (
        *Result.CHANGES_ANSWER,
        *("launch_cycles", "setting_changed_no_game", "patch_in_last_period", "unsteady_crowd"),
    )

    @property
    def verdict_word(self) -> str:
        """Whether the goal is met; without one, what becomes of the deck in focus, if all candidates agree."""
        if self.goal is not None:
            return "Goal met" if any(arm.meets_goal for arm in self.arms) else "Goal not met"
        words = {headline.verdict_on(effect) for effect in self._focus_effects.values()}
        return words.pop() if len(words) == 1 and any(arm.events for arm in self.arms) else ""

    @property
    def answer(self) -> str:
        span, arm, effects = time_span(self.setup), self.arms[0], self._focus_effects
        if self.goal is not None:
            met = {each.name: bool(each.meets_goal) for each in self.arms}
            return f"{headline.of_goal(met)} {headline.range_of(effects, span)}".strip()
        if not any(each.events for each in self.arms):
            moved = np.abs(arm.shares[-1] - arm.expected.shares[0]).sum() / 2
            return f"With no events, {percent(moved)} of play shifts between decks in {span}."
        if self.effects["change"].abs().max() < NOTICEABLE:
            return f"No deck's share has changed noticeably after {span}."
        if len(self.arms) > 1:
            return headline.of_candidates(effects, span)
        if arm.names.index(self.focus) in arm.aims.invented:
            share = arm.shares[-1, arm.aims.arrivals].sum()
            return headline.of_new_decks(len(arm.aims.arrivals), share, *arm.arrivals_ends, span)
        gone = self.effects.query("win_rate.isna() and baseline_share > 0 and archetype != @self.focus")
        return headline.of_one_patch(effects[arm.name], gone["archetype"].tolist(), span)

    @cached_property
    def notes(self) -> list[Note]:
        return [*question_notes(self.role_questions), *notes_of(self.setup, self.arms, self.effects)]

    @property
    def table(self) -> pd.DataFrame:
        return self.candidates if len(self.arms) > 1 else self._shown(self.effects)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """Each archetype in the last period. Of its 80% intervals, `low` and `high` bound that of `change`."""
        return self._for_each_arm(tables.effects_table)

    @property
    def engine_games(self) -> pd.DataFrame | None:
        """With an engine: its games by event and pair of decks, and what they measured."""
        return self.played.table if self.played else None

    @property
    def _engine(self) -> dict[str, Any] | None:
        return self.played.to_json() if self.played else None

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """For each deck that the events hit, the chances that it is gone, weakened, barely touched, or grows."""
        hit = self.effects[self.effects["hit"]].dropna(subset=list(OUTCOMES))
        if any(arm.expected.bans for arm in self.arms):  # they hit many small decks
            hit = hit.sort_values("baseline_share", ascending=False, kind="stable")
        return hit[["candidate", "archetype", "baseline_share", "share", *OUTCOMES]].reset_index(drop=True)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """No patch and the candidates side by side: what each does to the deck `focus`, and to the meta."""
        return tables.candidates_table(self._no_patch, self.arms, self.focus)

    @cached_property
    def decision(self) -> pd.DataFrame:
        """No patch and each candidate in the last period: the decks aimed at, the top and the strongest deck, variety,
        bystanders, and the chance that a deck of 1% or more is killed.
        """
        return tables.decision_table(self._no_patch, self.arms)

    @cached_property
    def shares(self) -> pd.DataFrame:
        """Every archetype's share in every period, with and without the events."""
        return self._for_each_arm(lambda arm: tables.shares_table(self.setup, arm))

    @cached_property
    def segment_shares(self) -> pd.DataFrame:
        """Within each segment, every archetype's share and win rate in every period; empty without segments."""
        if not (self.setup.scenario.segments or self.setup.behaviour_source.segments):
            return pd.DataFrame()
        return self._for_each_arm(lambda arm: tables.segment_shares_table(self.setup, arm))

    @cached_property
    def segments(self) -> pd.DataFrame:
        """Each segment in the last period: its share of the deck aimed at, its top deck, and its win rate."""
        if (shares := self.segment_shares).empty:
            return shares
        return self._for_each_arm(lambda arm: tables.segments_table(rows_of(shares, arm.name), self.focus_of(arm)))

    @cached_property
    def matchups(self) -> pd.DataFrame:
        """Every pair's win rate in the last period, with and without the events."""
        return self._for_each_arm(tables.matchups_table)

    @cached_property
    def destinations(self) -> pd.DataFrame:
        """What the players of the first deck that a candidate aims at play in the last period, and soon after it."""
        return self._for_each_arm(lambda arm: tables.destinations_table(arm, self.arms.index(arm), self.focus_of(arm)))

    @cached_property
    def card_changes(self) -> pd.DataFrame:
        """The win-rate change that each card change implies for each deck that holds the card."""
        return self._for_each_arm(lambda arm: tables.card_changes_table(self.setup, arm))

    @cached_property
    def roles(self) -> pd.DataFrame:
        """Each changed card's likeliest role in each deck that plays it, whether that is `known`, and the evidence."""
        return self._for_each_arm(roles_table)

    @cached_property
    def role_questions(self) -> pd.DataFrame:
        """The unknown roles on which most hangs, with the deck's last share if the card is core, support or filler."""
        return questions_table(self.setup, self.arms, self.roles)

    @cached_property
    def bans(self) -> pd.DataFrame:
        """For bans and rotations to which players adapt, what each deck loses and how many of its players play on."""
        return self._for_each_arm(tables.bans_table)

    @cached_property
    def information(self) -> pd.DataFrame | None:
        """The entropy and AIS of each period, the baseline's first; None if no agents played."""
        if self.unpatched.record is None:
            return None
        runs = (self.unpatched, *self.arms)
        return _stacked({arm.name: information_table(self._series_of(arm)) for arm in runs})

    @cached_property
    def lists(self) -> pd.DataFrame:
        """How many deck lists each starting archetype has."""
        return tables.lists_table(self.setup)

    @property
    def deck_lists(self) -> pd.DataFrame | None:
        """The lists that were read from the scenario's files, so that a later review does not need those files."""
        setup = self.setup
        names = setup.start.archetypes if setup.scenario.meta.decks else ()
        read = [
            replace(deck, archetype=name) for name in names for deck in setup.catalogue.lists_of(name) if deck.source
        ]
        return list_table(read) if read else None

    @cached_property
    def behaviour(self) -> pd.DataFrame:
        """The players' behaviour, and the ranges that the intervals try."""
        return tables.behaviour_table(self.setup)

    @property
    def aims(self) -> dict[str, list[str]]:
        """For each candidate, the decks that it aims at: its `focus`, or else those that its events hit most."""
        return {arm.name: arm.aims.decks for arm in self.arms}

    @cached_property
    def shared_aims(self) -> list[str]:
        """The decks that every candidate aims at."""
        return [deck for deck in self.arms[0].aims.decks if all(deck in arm.aims.decks for arm in self.arms)]

    @cached_property
    def focus(self) -> str:
        """The deck that the patch is about: the first that every candidate aims at. If there is none, it is the one
        that moves most, of those most often hit or added.
        """
        if self.shared_aims:
            return self.shared_aims[0]
        effects = self.effects.assign(
            new=~self.effects["archetype"].isin(self.unpatched.names) & (not self.setup.replay),
            size=self.effects["change"].abs().round(9),
        )
        decks = effects.groupby("archetype").agg({"hit": "sum", "new": "sum", "size": "sum", "start_share": "max"})
        decks["new"] *= decks["hit"] == 0
        return str(decks.sort_values(list(decks.columns), kind="stable").index[-1])

    def focus_of(self, arm: ArmEffect) -> str:
        """The deck that one arm is about."""
        return self.focus if self.shared_aims else next(iter(arm.aims.decks), self.focus)

    def series(self, candidate: str | None = None) -> MetaSeries:
        """The simulated series, summed over replicates.

        Args:
            candidate: A candidate's name; by default the first.
        """
        return self._series_of(self._arm(candidate))

    def baseline(self) -> MetaSeries:
        """The simulated series without the events, summed over replicates."""
        return self._series_of(self.unpatched)

    def decision_cells(self) -> pd.DataFrame:
        """`decision` as text, with a column for no patch and for each candidate."""

        def patch_notes(arm: ArmRuns, events: Sequence[Event]) -> str:
            lines = [patch_note(event, self.setup, arm.expected) for event in events]
            if len(lines) > _EVENTS_IN_A_CELL:
                lines[_EVENTS_IN_A_CELL - 1 :] = [f"and {len(lines) - _EVENTS_IN_A_CELL + 1} more"]
            return "\n".join(lines)

        changes = {arm.name: patch_notes(arm, self.setup.added_events(arm.name)) for arm in self.arms}
        changes[self._no_patch] = patch_notes(self.unpatched, self.setup.scenario.background)
        verdicts = {name: headline.verdict_on(effect) for name, effect in self._focus_effects.items()}
        heads = pd.DataFrame({"Changes": changes, "The deck aimed at": verdicts}).fillna("").T
        return wording.decision_text(self.decision, self.effects, self.aims, heads)

    def glance(self) -> pd.DataFrame:
        """As text, what to read after the answer: the candidates side by side, or else the decks that move most."""
        if len(self.arms) > 1:
            cells = self.decision_cells().drop(index="Changes")
            return (cells if len(self.arms) < _SIDE_BY_SIDE else cells.T).reset_index(names=" ")
        sizes = self.effects["change"].abs() + (self.effects["archetype"] == self.focus)
        return wording.effects_text(self.effects.loc[sizes.nlargest(_DECKS_SHOWN).index.sort_values()])

    def plot(self, decks: int = _DECKS_SHOWN) -> "Figure":
        """The winners and losers that move most, with their intervals.

        Args:
            decks: How many decks to show.
        """
        from deckflux.studies.whatif.figures import effects_figure

        return effects_figure(self.effects, decks)

    def plot_shares(self, candidate: str | None = None) -> "Figure":
        """Shares over time.

        Args:
            candidate: A candidate's name; by default the first.
        """
        from deckflux.studies.whatif.figures import shares_figure

        return shares_figure(self.setup, self._arm(candidate), self.shares, self.focus)

    def report(self) -> Page:
        scenario = self.setup.scenario
        facts = [f"{scenario.description} {wording.source_of(self.setup)}".strip()]
        page = self._open_page(scenario.name, facts, warn=False)
        page.note(self.played.summary if self.played else "")
        self._add_findings(page)
        _add_assumptions(page, self)
        _add_reproduction(page, self)
        return page

    def _add_findings(self, page: Page) -> None:
        _add_decision(page, self)
        _add_roles(page, self)
        _add_effects(page, self)
        _add_shares(page, self)
        add_segments(page, self)
        for arm in self.arms[:_DETAILED_CANDIDATES]:
            _add_events(page, self, arm)
            _add_matchups(page, self, arm)
            _add_destinations(page, self, arm)
        _add_cards(page, self)
        _add_information(page, self)

    def csv_tables(self) -> dict[str, pd.DataFrame]:
        saved = super().csv_tables()
        saved |= {name: self._shown(saved[name]) for name in ("effects", "outcomes", "bans")}
        optional = ("outcomes", "bans", "card_changes", "segments", "segment_shares", "roles", "role_questions")
        return {name: rows for name, rows in saved.items() if len(rows) or name not in optional}

    def _glance(self) -> pd.DataFrame:
        return self.glance()

    def _write_files(self, folder: Path, out: Path) -> None:
        comments = ["The scenario as deckflux ran it. Paths are relative to this file."]
        if self.has_own_players:
            comments.append("It ran with players of your own, which only Python can give it.")
        elif self.unpatched.record is None:
            comments.append("It ran without agents, which only Python can do: agents=False.")
        comments += [self.played.reminder] if self.played else []
        write_scenario(self._scenario_as_run, SCENARIO_FILE, folder, out, comments)
        write_start(self.setup, folder)
        if self.unpatched.record is None:
            return
        write_series_files(self.baseline(), folder / "baseline")
        write_series_files(self.series(), folder / "scenario")
        for number, candidate in enumerate(self.setup.scenario.candidates, start=1):
            slug = "-".join([str(number), *re.findall(r"[a-z0-9]+", candidate.name.lower())])[:48]
            if number == 1:  # the one that scenario/ holds
                shutil.copytree(folder / "scenario", folder / "candidates" / slug)
            else:
                write_series_files(self.series(candidate.name), folder / "candidates" / slug)

    @property
    def _scenario_as_run(self) -> Scenario:
        """With its name and seed stated: a copy would otherwise be named after its own file."""
        scenario = (self.played or self.setup).scenario
        return scenario.with_settings({"name": scenario.name, "seed": scenario.seed})

    @cached_property
    def _focus_effects(self) -> dict[str, headline.Effect]:
        """For each candidate, its row of the deck that it is about or, if it has none such, that it moves most."""
        found: dict[str, headline.Effect] = {}
        for arm in self.arms:
            rows = rows_of(self.effects, arm.name)
            ranks = rows["change"].abs() + (rows["archetype"] == self.focus_of(arm))
            found[arm.name] = rows.iloc[int(ranks.to_numpy().argmax())].to_dict()
        return found

    @property
    def _no_patch(self) -> str:
        return tables.unused_name(NO_PATCH, self.aims)

    @property
    def _distinct_card_changes(self) -> pd.DataFrame:
        return self._shown(self.card_changes).drop_duplicates()

    @property
    def _first_effects(self) -> pd.DataFrame:
        return rows_of(self.effects, self.arms[0].name)

    @property
    def _candidates_effects(self) -> list[dict[str, Any]]:
        names = (candidate.name for candidate in self.setup.scenario.candidates)
        return [{"name": name, "effects": rows_of(self.effects, name)} for name in names]

    def _shown(self, table: pd.DataFrame) -> pd.DataFrame:
        """For a scenario without candidates, a table without the column that would only repeat its name."""
        return table if len(self.arms) > 1 else table.drop(columns="candidate")

    def _arm(self, candidate: str | None) -> ArmEffect:
        arms = {arm.name: arm for arm in self.arms}
        if candidate is not None and candidate not in arms:
            raise InputError(unknown("candidate", candidate, arms), code="unknown_candidate", option="candidate")
        return self.arms[0] if candidate is None else arms[candidate]

    def _series_of(self, arm: ArmRuns) -> MetaSeries:
        if arm.record is None:
            cause = "no matches were played, so there is no series"
            raise InputError(cause, code="no_agents", option="agents", advice="run with agents=True")
        if arm not in self._series:
            self._series[arm] = to_series(arm.record, self.setup, arm.expected.world.roster, arm.events, arm.name)
        return self._series[arm]

    def _for_each_arm(self, table_of: Callable[[ArmEffect], pd.DataFrame]) -> pd.DataFrame:
        return _stacked({arm.name: table_of(arm) for arm in self.arms})


def _stacked(by_candidate: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table, with the `candidate` as its first column."""
    parts = [table.assign(candidate=name) for name, table in by_candidate.items()]
    joined = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    return joined[["candidate", *joined.columns.drop("candidate")]]


# The report, from top to bottom


def _drawn(figure: str, *arguments: object) -> Callable[[], str]:
    """Have an idle worker draw one of figures.py. It goes by name, so that this process need not load Matplotlib."""

    def svg() -> str:
        from deckflux.analysis.plots.style import to_svg
        from deckflux.studies.whatif import figures

        return to_svg(getattr(figures, figure)(*arguments))

    return aside(svg)


def _add_decision(page: Page, result: WhatIf) -> None:
    cells = result.decision_cells()
    page.grid(cells if len(result.arms) <= _SIDE_BY_SIDE else cells.T)
    goal = f"The goal is {listed(result.goal.clauses())}." if result.goal else ""
    page.note(f"After {time_span(result.setup)}.", goal, wording.DECISION_MEANING)
    page.warning(*result.warnings_below)


def _add_roles(page: Page, result: WhatIf) -> None:
    if result.roles.empty:
        return
    page.heading("How much each card matters to each deck")
    page.text(
        "A deck is built around a core card, is helped by a support card, and would do nearly as well without a filler "
        "card. Only a change to a core card drives players off by more than its win rate does."
    )
    if len(questions := result.role_questions):
        page.text("The lists do not tell these roles, so the likely ranges span all three. Do you know them?")
        table = result._shown(questions).rename(columns={"baseline_share": "share_without_the_patch"})
        page.table(table, "role_questions", {str(name): percent for name in table.select_dtypes("float")})
    roles = result.roles.assign(role=result.roles["role"].where(result.roles["known"], result.roles["role"] + "?"))
    roles = roles.drop(columns=["candidate", "known", "baseline_share"]).drop_duplicates()
    page.text("This is the evidence. A question mark follows a role that is only the likeliest.")
    page.table(roles, "roles", FORMATS, rows=2 * _DECKS_SHOWN)


def _add_effects(page: Page, result: WhatIf) -> None:
    page.heading("Winners and losers")
    caption = "What the patch itself does to each share, with its likely range. Drift comes on top of this."
    page.figure(_drawn("effects_figure", result.effects, _DECKS_SHOWN), caption)
    if len(result.arms) == 1:
        page.table(result.glance())
    effects = result._shown(result.effects).drop(columns=list(OUTCOMES))
    page.table(effects, formats=FORMATS, folded="Every deck, in numbers", rows=400)
    if len(result.outcomes):
        page.heading("What becomes of the decks that are hit", 3)
        page.table(result._shown(result.outcomes), "outcomes", FORMATS, rows=_DECKS_SHOWN * len(result.arms))
        page.note(
            "A deck is gone if it keeps under a quarter of the share that it would have had, and weakened if it keeps "
            "under four fifths. It grows if it gains a quarter or more."
        )
    if len(result.bans):
        bans = result._shown(result.bans).drop(columns=["owns", "lived_without"])
        bans = result.readable(bans).rename(columns={"holding": "lists hit", "play on": "players who stay"})
        page.table(bans, "bans", folded="What each deck loses to the bans")


def _add_shares(page: Page, result: WhatIf) -> None:
    page.heading("Shares over time")
    setup, arms = result.setup, result.arms[:_DETAILED_CANDIDATES]
    if len(arms) > 1:
        decks = list(dict.fromkeys([*map(result.focus_of, arms), *result.shared_aims]))
        page.figure(
            _drawn("aims_figure", setup, arms, decks, result._no_patch),
            "The decks aimed at, under each candidate. The bars at the right are the likely ranges at the end.",
        )
    else:
        band = f"The band is the likely range of {result.focus}. " if result.focus in arms[0].bands else ""
        page.figure(_drawn("shares_figure", setup, arms[0], result.shares, result.focus), band + EVENT_LINES_NOTE)


def add_segments(page: Page, result: WhatIf) -> None:
    if len(result.segments):
        page.heading("Segments")
        page.text(
            f"After {time_span(result.setup)}: how much of each segment plays the deck in focus, what it plays most, "
            "and how many of its matches it wins. The baseline is the same run without the events."
        )
        page.table(result._shown(result.segments), "segments", FORMATS, rows=60)
        page.note("Every deck and period is in tables/segment_shares.csv.")


def _add_events(page: Page, result: WhatIf, arm: ArmEffect) -> None:
    page.heading(arm.name if len(result.arms) > 1 else "What happens")
    lines = []
    for event in result.setup.added_events(arm.name):
        text = ". ".join(filter(None, [event.label, patch_note(event, result.setup, arm.expected)]))
        lines.append(f"{wording.period_in_words(result.setup, event.period)}: {text}")
    if len(lines) > 6:
        page.code("\n".join(lines), folded=f"{len(lines)} events")
    else:
        page.bullets(lines)


def _add_matchups(page: Page, result: WhatIf, arm: ArmEffect) -> None:
    most_rows, most_columns = 8, 10
    pairs = rows_of(result.matchups, arm.name).set_index(["archetype", "opponent"])
    win_rates, changes = pairs["win_rate"].unstack(), pairs["change"].unstack()
    sizes = np.maximum(arm.expected.shares[0], arm.shares[-1])
    by_size = [arm.names[deck] for deck in np.argsort(-sizes, kind="stable") if arm.names[deck] in win_rates.index]
    old = [name for name in by_size if name in arm.baseline.names]
    hit, moved = {arm.names[deck] for deck in arm.hit}, changes.abs().max(axis=1)
    changed = [name for name in old if moved[name] >= NOTICEABLE]
    if shown := ([name for name in changed if name in hit] or changed)[:most_rows]:
        page.heading("How the matchups change", 3)
        table, legend = fitted_across(changes.loc[shown, old[:most_columns]])
        cells = table.map(lambda change: points(change) if abs(change) >= NOTICEABLE else "")
        page.grid(cells, table / max(moved[shown].max(), 0.02))  # under 2 points never gets the full colour
        page.note(f"Points of win rate, row against column, for the largest decks. {legend}")
    if arrivals := [name for name in by_size if name not in (*arm.baseline.names, NEW_DECKS)][:most_rows]:
        page.heading("The new decks' matchups", 3)
        opponents = [name for name in by_size if name != NEW_DECKS][:most_columns]
        table, legend = fitted_across(win_rates.loc[arrivals, opponents])
        page.grid(table.map("{:.0%}".format), (table - 0.5) / 0.2)  # full colour from 70%, and up to 30%
        page.note(f"Win rates, row against column, for the largest decks. {legend}")
    elif not shown:
        page.text("No matchup between the surviving decks changes.")


def fitted_across(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Ten long names do not fit across a page, so such columns are numbered, and come with a legend."""
    if all(len(name) <= 24 and all(len(word) <= 11 for word in name.split()) for name in table.columns):
        return table, ""
    legend = "; ".join(f"{number} {name}" for number, name in enumerate(table.columns, start=1))
    return table.set_axis(range(1, len(table.columns) + 1), axis=1), f"Opponents: {legend}."


def _add_destinations(page: Page, result: WhatIf, arm: ArmEffect) -> None:
    """Players try other decks anyway, so only the difference from the baseline is the patch's doing.

    It is taken early: by the end, players have mixed so much that where they began no longer shows.
    """
    rows = rows_of(result.destinations, arm.name).dropna(subset="early_change")
    if len(rows) < 2:
        return
    origin, (first, last) = rows["origin"].iloc[0], result.setup.reaction_spans()[result.arms.index(arm)]
    stay, others = rows[rows["archetype"] == origin].iloc[0], rows[rows["archetype"] != origin]
    gains = others[others["early_change"] >= NOTICEABLE].sort_values("early_change", ascending=False)
    page.heading(f"Where the patch sends the players of {origin}", 3)
    text = (
        f"Of those who play it when the patch comes, {percent(stay['early_fraction'])} still do "
        f"{time_span(result.setup, last - first)} later, against {percent(stay['early_baseline_fraction'])} without it."
    )
    if stay["early_change"] < 0 and len(gains):
        named = (f"{name} ({points(gain)})" for name, gain in gains[["archetype", "early_change"]].head(5).to_numpy())
        text += f" In points of these players, the patch adds most to {listed(named)}."
        if gains["same_class"].any():
            in_class = gains.loc[gains["same_class"], "early_change"].sum() / gains["early_change"].sum()
            text += f" Decks of the same class take {in_class:.0%} of all that it adds."
    page.text(text)


def _add_cards(page: Page, result: WhatIf) -> None:
    page.heading("Cards and deck lists")
    if len(changes := result._distinct_card_changes):
        page.text(
            "The win-rate change that each card change implies, in points against the unpatched field of the time. "
            "Low and high follow the range of card sizes. Net counts the same change to the opponents' cards too."
        )
        if changes["card_change"].nunique() == 1 and len(changes) > _DECKS_SHOWN:
            page.table(changes.drop(columns="card_change"), formats=FORMATS, folded=changes["card_change"].iloc[0])
        else:
            page.table(changes, "card_changes", FORMATS, rows=60)
    lists = result.lists
    real = lists[lists["lists"] > 0]
    page.text(
        f"{len(real)} of {len(lists)} archetypes, with {percent(real['start_share'].sum())} of play, have lists.",
        "The others borrow those of the deck most like them." if lists["borrows_from"].any() else "",
    )
    page.table(lists, "lists", FORMATS, folded="Which archetypes have lists")


def _add_information(page: Page, result: WhatIf) -> None:
    if result.information is None:
        return
    page.heading("How varied and how predictable the meta is: entropy and AIS")
    page.figure(
        _drawn("information_figure", result.setup, result.arms[0].events, result.information, result._no_patch),
        "Entropy is how varied the meta is. AIS is the paper's measure (quartic responses, Char 2) of how much last "
        "period's report says about this one's choices. It is not a goodness of fit, and new decks score 0.",
    )
    page.table(result.information, "information", FORMATS, folded="In numbers")
    page.note(PAPER_NOTE)


def _add_assumptions(page: Page, result: WhatIf) -> None:
    page.heading("How far to trust this")
    draws = result.setup.scenario.uncertainty.draws
    page.text(
        f"A likely range is an 80% interval. It comes from {draws:,} runs, each with other plausible matchups, players "
        "and sizes of the patch. That of a share also holds the drift that this game has shown, and the sampling "
        "error of its data. It cannot foresee a new set, or a patch that the scenario leaves out.",
        "" if result.played else track_record_line(),  # it is of patches that no engine measured
    )
    page.heading("Assumptions", 3)
    page.bullets(wording.assumptions_of(result.setup))
    page.table(result.behaviour, "behaviour", folded="Player behaviour, and the 80% ranges that the intervals try")
    page.heading("The data", 3)
    page.bullets(result.remarks)


def _add_reproduction(page: Page, result: WhatIf) -> None:
    setup = result.setup
    versions = ", ".join(f"{package} {version(package)}" for package in ("deckflux", "mesa", "numpy", "numba"))
    start = np.round(np.concatenate([setup.start.shares, setup.start.win_rates.ravel()]), 9)
    cards = sorted(repr(deck.cards) for lists in setup.catalogue.lists.values() for deck in lists)
    fingerprint = hashlib.sha256(start.tobytes() + "".join(cards).encode()).hexdigest()[:12]
    advice = (
        f"Give {SCENARIO_FILE}, beside this report, to `deckflux run`. It has every change made on the command line."
    )
    advice += f" {result.played.reminder}" if result.played else ""
    page.heading("Reproduce this run")
    page.text(
        info("rerun_scenario", "", option="run", advice=advice),
        f"Made with {versions}; the start and its lists have the fingerprint {fingerprint}.",
    )
    page.code(result._scenario_as_run.to_toml(), folded="The scenario")

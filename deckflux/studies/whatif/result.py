"""What `run` returns: its tables, its answer, its report and its files."""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.analysis.information import Measure, Panel
from deckflux.analysis.plots import EVENT_LINES_NOTE
from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import NEW_DECKS, unknown
from deckflux.core.notes import Note, info
from deckflux.core.series import MetaSeries
from deckflux.core.words import listed, spelled
from deckflux.engines import Played
from deckflux.io.decklists.table import list_table
from deckflux.io.folder import write_series_files
from deckflux.reports.numbers import percent, points, whole_percent
from deckflux.reports.page import Page
from deckflux.reports.track_record import track_record_line
from deckflux.sim.history import to_series
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.schema import NO_PATCH
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.drawing import drawn_aside
from deckflux.studies.goals import Goal
from deckflux.studies.outcomes import OUTCOMES
from deckflux.studies.result import Result, jsonable
from deckflux.studies.saved_scenario import SCENARIO_FILE, write_scenario, write_start
from deckflux.studies.whatif import headline, tables, wording
from deckflux.studies.whatif.cautions import notes_of
from deckflux.studies.whatif.roles import questions_table, roles_table
from deckflux.studies.whatif.tables import ArmEffect, ArmRuns, rows_of
from deckflux.studies.whatif.wording import DECKS_SHOWN, FORMATS, NOTICEABLE, time_span

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIDE_BY_SIDE = 3  # candidates that fit across a terminal
# Only so many candidates fit across a page, or have their own details. The tables hold them all.
_MOST_CANDIDATES = 6
_GRID_SIZE = 8


def _of_each_arm(table_of: Callable[[ArmEffect], pd.DataFrame]) -> "cached_property[pd.DataFrame]":
    """A property of a what-if: this table of each of its arms, in one."""
    return cached_property(lambda result: tables.stacked({arm.name: table_of(arm) for arm in result.arms}))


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
        *("verdict_word", "answer", ("periods", "setup.periods"), "decision", "roles", "role_questions"),
        *("card_changes", "bans", "segments", "segment_shares", "warnings"),
    )
    FORMATS = FORMATS
    CHANGES_ANSWER = (
        *Result.CHANGES_ANSWER,
        *("setting_changed_no_game", "patch_in_last_period", "unsteady_crowd", "few_players"),
    )

    effects = _of_each_arm(tables.effects_table)
    shares = _of_each_arm(tables.shares_table)
    segment_shares = _of_each_arm(tables.segment_shares_table)
    matchups = _of_each_arm(tables.matchups_table)
    card_changes = _of_each_arm(tables.card_changes_table)
    bans = _of_each_arm(tables.bans_table)
    roles = _of_each_arm(roles_table)

    @property
    def _has_events(self) -> bool:
        return any(arm.events for arm in self.arms)

    @property
    def verdict_word(self) -> str:
        """Whether the goal is met; without one, what becomes of the deck in focus, if all candidates agree."""
        if self.goal is not None:
            return "Goal met" if any(arm.meets_goal for arm in self.arms) else "Goal not met"
        words = {headline.verdict_on(effect) for effect in self._focus_effects.values()}
        return words.pop() if len(words) == 1 and self._has_events else ""

    @property
    def answer(self) -> str:
        span, arm, effects = time_span(self.setup), self.arms[0], self._focus_effects
        if not self._has_events:
            return headline.of_no_patch(effects[arm.name], span)
        if self.goal is not None:
            met = {each.name: bool(each.meets_goal) for each in self.arms}
            return f"{headline.of_goal(met)} {headline.range_of(effects, span)}".strip()
        if self.effects["change"].abs().max() < NOTICEABLE:
            return f"No deck's share has changed noticeably after {spelled(span)}."
        if len(self.arms) > 1:
            return headline.of_candidates(effects, span)
        if arm.names.index(self.focus) in arm.aims.invented:
            share = arm.shares[-1, arm.aims.arrivals].sum()
            return headline.of_new_decks(len(arm.aims.arrivals), share, *arm.arrivals_ends, span)
        return headline.of_one_patch(effects[arm.name], self.effects, span)

    @cached_property
    def notes(self) -> list[Note]:
        return notes_of(self.setup, self.arms, self.effects, self.role_questions)

    @property
    def table(self) -> pd.DataFrame:
        return self.candidates if len(self.arms) > 1 else self._shown(self.effects)

    @property
    def engine_games(self) -> pd.DataFrame | None:
        """With an engine: its games by event and pair of decks, and what they measured."""
        return self.played.table if self.played else None

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """For each deck that the events hit, the chances that it is gone, weakened, barely touched, or grows."""
        hit = self.effects[self.effects["hit"]].dropna(subset=list(OUTCOMES))
        return hit[["candidate", "archetype", "baseline_share", "share", *OUTCOMES]].reset_index(drop=True)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """No patch and the candidates side by side: what each does to the deck `focus`, and to the meta."""
        return tables.candidates_table(self.decision, self.effects, self.arms, self.focus)

    @cached_property
    def decision(self) -> pd.DataFrame:
        """What a designer weighs between no patch and each candidate, in the last period."""
        return tables.decision_table(self._no_patch, self.arms)

    @cached_property
    def segments(self) -> pd.DataFrame:
        return tables.stacked({arm.name: tables.segments_table(arm, self.focus_of(arm)) for arm in self.arms})

    @cached_property
    def destinations(self) -> pd.DataFrame:
        """What the players of the first deck that a candidate aims at play in the last period, and soon after it."""
        arms = enumerate(self.arms)
        return tables.stacked({arm.name: tables.destinations_table(arm, row, self.focus_of(arm)) for row, arm in arms})

    @cached_property
    def role_questions(self) -> pd.DataFrame:
        """The unknown roles on which most hangs, with the deck's last share if the card is core, support or filler."""
        return questions_table(self.setup, self.arms, self.roles)

    @cached_property
    def information(self) -> pd.DataFrame | None:
        """The entropy and AIS of each period, the baseline's first; None if no agents played."""
        if self.unpatched.record is None:
            return None
        runs = (self.unpatched, *self.arms)
        return tables.stacked({arm.name: Panel(self._series_of(arm)).information(Measure()) for arm in runs})

    @property
    def lists(self) -> pd.DataFrame:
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

    @property
    def behaviour(self) -> pd.DataFrame:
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
        that moves most, of those most often hit or added; failing that, the top deck.
        """
        if self.shared_aims:
            return self.shared_aims[0]
        ranks = defaultdict[str, Floats](lambda: np.zeros(4))
        for arm in self.arms:
            moves = np.abs(arm.change[-1]).round(6)
            for deck, name in enumerate(arm.names):
                ranks[name] += (deck in arm.hit, deck in arm.aims.arrivals, moves[deck], arm.shares[-1, deck])
        return max(ranks, key=lambda name: ranks[name].tolist())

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
        changes = {arm.name: wording.changes_cell(self.setup.added_events(arm.name), arm.expected) for arm in self.arms}
        changes[self._no_patch] = wording.changes_cell(self.setup.scenario.background, self.unpatched.expected)
        verdicts = {name: headline.verdict_on(effect) for name, effect in self._focus_effects.items()}
        heads = pd.DataFrame({"Changes": changes, "The deck aimed at": verdicts}).fillna("").T
        return wording.decision_text(self.decision, self.effects, self.aims, heads)

    def glance(self) -> pd.DataFrame:
        """As text, what to read after the answer: the candidates side by side, or else the decks that move most."""
        if len(self.arms) > 1:
            cells = self.decision_cells().drop(index="Changes")
            if len(self.arms) > _SIDE_BY_SIDE:
                cells = cells.drop(index=["Strongest deck", "Variety", "Bystanders"]).T
            return cells.reset_index(names=" ")
        if not self._has_events:
            return wording.shares_text(self.effects.nlargest(DECKS_SHOWN, "share"))
        decks = self.effects.dropna(subset=["baseline_win_rate", "win_rate"], how="all")
        sizes = decks["change"].abs() + (decks["archetype"] == self.focus)
        return wording.effects_text(decks.loc[sizes.nlargest(DECKS_SHOWN).index.sort_values()])

    def plot(self, decks: int = DECKS_SHOWN) -> "Figure":
        """The winners and losers that move most, with their intervals; without events, the shares over time.

        Args:
            decks: How many decks to show.
        """
        from deckflux.studies.whatif.figures import effects_figure

        return effects_figure(self.effects, decks) if self._has_events else self.plot_shares()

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
        _add_decision(page, self)
        _add_decks(page, self)
        _add_cards(page, self)
        for arm in self.arms[:_MOST_CANDIDATES]:
            _add_patch(page, self, arm)
        _add_assumptions(page, self)
        return page

    def to_json(self) -> dict[str, Any]:
        scenario = self.setup.scenario
        document = {key: getattr(scenario, key) for key in ("name", "seed", "players", "replicates")}
        document |= super().to_json() | {"engine": self.played.to_json() if self.played else None}
        effects = {arm.name: jsonable(rows_of(self.effects, arm.name)) for arm in self.arms}
        candidates = [{"name": each.name, "effects": effects[each.name]} for each in scenario.candidates]
        return document | {"effects": effects[self.arms[0].name], "candidates": candidates}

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
        """The baseline's name in tables and figures."""
        return tables.unused_name(NO_PATCH, self.aims)

    @property
    def _distinct_card_changes(self) -> pd.DataFrame:
        return self._shown(self.card_changes).drop_duplicates()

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


class Launch(WhatIf):
    """A launch without events, whose answer is where the meta ends up."""

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each deck in the last period, most played first. If the meta cycles, `average_share` is over the cycle."""
        start, course = self.setup.start, self.setup.course
        rows = self.effects.set_index("archetype").loc[list(start.archetypes), ["share", "share_low", "share_high"]]
        if course.cycles:
            rows["average_share"] = course.late.mean(axis=0)
        rows["launch_win_rate"], rows["win_rate"] = start.field_win_rates, self.arms[0].win_rates[-1]
        return rows.sort_values("share", ascending=False, kind="stable").reset_index()

    @property
    def answer(self) -> str:
        return headline.of_launch(self.setup, self.table)

    def glance(self) -> pd.DataFrame:
        rows = self.table.head(DECKS_SHOWN)
        text = wording.shares_text(rows).assign(**{"win rate at launch": rows["launch_win_rate"].map(percent)})
        if "average_share" in rows:
            text["share over the cycle"] = rows["average_share"].map(percent)
        return text


# The report, from top to bottom


_drawn = partial(drawn_aside, "deckflux.studies.whatif.figures")


def _add_decision(page: Page, result: WhatIf) -> None:
    if result._has_events:
        cells = result.decision_cells()
        if not result.setup.scenario.candidates:
            cells = cells.rename(columns={result.arms[0].name: "With the patch"})
        page.grid(cells if len(result.arms) <= _MOST_CANDIDATES else cells.T)
    else:
        page.table(result.glance())
    goal = f"The goal is {listed(result.goal.clauses())}." if result.goal else ""
    meaning = wording.DECISION_MEANING if result._has_events else wording.RANGE_MEANING
    page.note(f"After {time_span(result.setup)}.", goal, meaning)
    page.warning(*result.warnings_below)


def _add_decks(page: Page, result: WhatIf) -> None:
    setup, arms = result.setup, result.arms[:_MOST_CANDIDATES]
    page.heading("The decks")
    if len(arms) > 1:
        decks = list(dict.fromkeys([*map(result.focus_of, arms), *result.shared_aims]))
        caption = "The decks aimed at, under each candidate. The bars at the right are the likely ranges at the end."
        page.figure(_drawn("aims_figure", setup, arms, decks, result._no_patch), caption)
    else:
        caption = f"The band is the likely range of {result.focus}. {EVENT_LINES_NOTE if result._has_events else ''}"
        page.figure(_drawn("shares_figure", setup, arms[0], result.shares, result.focus), caption)
    if result._has_events:
        caption = "Winners and losers: what the patch itself does to each share, with its likely range."
        page.figure(_drawn("effects_figure", result.effects, DECKS_SHOWN), caption)
        if len(arms) == 1:
            page.table(result.glance())
    page.table(result._shown(result.effects), "effects", FORMATS, folded="Every deck, in numbers", rows=400)
    if len(result.segments):
        page.heading("Segments", 3)
        page.text("How much of each segment plays the deck in focus, what it plays most, and how often it wins.")
        page.table(result._shown(result.segments), "segments", FORMATS, rows=60)


def _add_cards(page: Page, result: WhatIf) -> None:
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
        page.table(result._shown(roles), "roles", FORMATS, rows=DECKS_SHOWN)
    if len(changes := result._distinct_card_changes):
        page.table(changes, "card_changes", FORMATS, folded="What each change does to win rates, in points", rows=60)
    if len(result.bans):
        bans = result.readable(result._shown(result.bans).drop(columns=["owns", "lived_without"]))
        bans = bans.rename(columns={"holding": "lists hit", "play on": "players who stay"})
        page.table(bans, "bans", folded="What each deck loses to the bans")


def _add_patch(page: Page, result: WhatIf, arm: ArmEffect) -> None:
    """Its events, where it sends players, and the matchups that it changes or brings."""
    setup = result.setup
    is_launch = setup.launch and not result._has_events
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


def _destinations(result: WhatIf, arm: ArmEffect) -> str:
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


def _add_assumptions(page: Page, result: WhatIf) -> None:
    page.heading("How far to trust this")
    page.text(
        f"A likely range is an 80% interval. It comes from {result.setup.scenario.uncertainty.draws:,} runs, each with "
        "other plausible matchups, players and sizes of the patch. That of a share also holds the drift that this "
        "game has shown, and the sampling error of its data. It cannot foresee a new set, or a patch that the "
        "scenario leaves out.",
        track_record_line() if result._has_events and not result.played else "",  # no engine measured those patches
    )
    page.bullets(wording.assumptions_of(result.setup))
    page.table(result.behaviour, "behaviour", folded="Player behaviour, and the 80% ranges that the intervals try")
    page.heading("The data", 3)
    page.bullets(result.remarks)
    page.table(result.lists, "lists", FORMATS, folded="Which decks have lists")
    page.code(result._scenario_as_run.to_toml(), folded="The scenario")
    advice = f"To repeat this run, give {SCENARIO_FILE}, beside this report, to `deckflux run`."
    advice += f" {result.played.reminder}" if result.played else ""
    versions = ", ".join(f"{package} {version(package)}" for package in ("deckflux", "mesa", "numpy", "numba"))
    page.note(info("rerun_scenario", "", option="run", advice=advice), f"Made with {versions}.")

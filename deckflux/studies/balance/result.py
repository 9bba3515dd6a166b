"""What `balance` returns: the best patch of each size and the one to ship, in tables, sentences and a report."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from deckflux.core.names import NEW_DECKS
from deckflux.core.notes import Note, info, warning
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import day_in_words, interval, percent, plain, whole_percent
from deckflux.reports.page import Page
from deckflux.reports.track_record import track_record_line
from deckflux.sim.events import Event
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.launch import DOUBTS
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.balance.levers import BAN_SIZE, Budget, Move
from deckflux.studies.goals import JUDGED_SHARE, RISEN_SHARE, TAKEOVER_SHARE, Goal
from deckflux.studies.result import Result
from deckflux.studies.saved_scenario import write_scenario
from deckflux.studies.whatif import wording

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PATCH_FILE = "patch.toml"

_MOST_NAMED, _MOST_LINES = 3, 8
# From these chances of meeting the goal, and of killing the deck, the words apply.
_VERDICTS = {0.0: "Risky", 1 / 3: "May work", 2 / 3: "Likely to work"}
_RISKS = {0.0: "with little risk of killing it", 0.1: "and may kill it", 0.5: "and will probably kill it"}
_BREACHES = {
    "share": "{} holds {}% of play",
    "win_rate": "{} wins {}%",
    "class_win_rate": "the {} class wins {}%",
    "matchup": "{} wins {}%",
    "effective_decks": "{} has {} effective decks",
}
_SIZE_AND_CHANCE = (
    f"Size counts steps: a mana, a stat point, a point of win rate or a step of a setting. Beside those a ban is "
    f"{BAN_SIZE:g}. A patch meets the goal if it does when all turns out as expected. Its chance allows for other "
    "matchups, roles of cards and behaviour of players. It leaves out the meta's own drift, which can take a deck "
    "past any goal."
)
_BANS = (
    "Each of the most promising bans alone, and what it does to the deck that plays most of the card. Bystanders is "
    "the play on decks that broke no goal and would lose the card."
)


def _places_for(gap: float) -> int:
    """Enough decimal places that a gap does not read as none."""
    return min(max(1, -math.floor(math.log10(abs(gap)))), 6) if gap else 1


def _miss_points(miss: float) -> str:
    return f"{100 * miss:+.{_places_for(100 * miss)}f}".replace("-", "−")


def _chance(fraction: float) -> str:
    """So few draws cannot show that anything is certain."""
    return "under 5%" if fraction < 0.05 else "over 95%" if fraction > 0.95 else whole_percent(fraction)


@dataclass(eq=False, repr=False)
class Balance(Result):
    """The smallest patch found that meets a goal. `save` also writes `patch.toml`, a scenario for `run`.

    Attributes:
        patches: The best patch found at each size, and last the obvious patch, if there is one.
        chosen: The row of `patches` to ship. It is the smallest that meets the goal in every check, and of two the one
            with less collateral; failing that, the smallest that meets it; failing that, the closest.
        events: The chosen patch.
        undecided: If the role of a card in it is not known, that card and those that cannot be told from it. The patch
            is then only an example.
        effects: Each deck's last share and win rate, with and without the chosen patch.
        breaches: For each `row` of `patches`, all that breaks the goal, the worst first.
        courses: Shares by period and deck, without a patch and with the chosen one.
        obvious_decks: The decks that the obvious patch is aimed at.
        bans: Each single ban that was run, best first, with the deck that plays most of the card.
        games: How many games of an engine were used.
    """

    setup: Setup
    unpatched: Scenario
    goal: Goal
    budget: Budget
    patches: pd.DataFrame
    chosen: int
    moves: Sequence[Move]
    events: tuple[Event, ...]
    undecided: pd.DataFrame
    effects: pd.DataFrame
    breaches: pd.DataFrame
    courses: Sequence[pd.DataFrame]
    obvious_decks: tuple[str, ...]
    bans: pd.DataFrame
    patches_tried: int
    games: int | None

    TABLES = ("patches", "effects", "breaches", "bans")
    JSON = (
        *(("verdict", "verdict_word"), "answer", "met", "chance", ("goal", "_goal_keys"), ("events", "_event_keys")),
        *("chosen", "against_top_deck_nerf", "obvious_decks", "patches", "bans", "misses", "breaches", "effects"),
        *("games", "undecided", "warnings"),
    )
    CHANGES_ANSWER = (*Result.CHANGES_ANSWER, *DOUBTS)
    FORMATS = wording.FORMATS | {
        **dict.fromkeys(["across_behaviours", "across_all", "chance"], _chance),
        **dict.fromkeys(["collateral", "bystanders", "top_deck", "play_of_other_decks_hit"], percent),
        "chance_core": whole_percent,
        "miss": _miss_points,
        "size": plain,
    }

    @property
    def verdict_word(self) -> str:
        if not self.met:
            return "Goal not met"
        if not self.moves:
            return "Read the warning" if any(note.code in DOUBTS for note in self.notes) else "No patch needed"
        if len(self.undecided):
            return "Role needed"
        return "Goal met" if math.isnan(self.chance) else _word_for(self.chance, _VERDICTS)

    @property
    def answer(self) -> str:
        if not self.met:
            found = "No patch that was tried meets the goal"
            return f"{found}. At best, {_fate(self)}." if self.moves else f"{found}, or does better than none."
        top = self.effects.iloc[0]
        leader = f"the top deck, {top['archetype']}, holds {whole_percent(top['share'])} of play"
        fate = _fate(self) if self.moves else f"the goal is met as it is, and {leader}"
        unknown = "whether that card is" if len(self.undecided) == 1 else "which of them are"
        doubt = f"The lists do not show {unknown} core." if len(self.undecided) else _how_sure(self)
        return f"{fate[0].upper()}{fate[1:]}. {doubt}".strip()

    @property
    def details(self) -> list[str]:
        """The lines under the answer."""
        row = self.patches.iloc[self.chosen]
        lines = [f"Patch: {row['patch']}."] if self.moves else []
        if len(self.undecided):
            lines = [f"The figures are for one example: {row['patch']}. {_how_sure(self) * self.met}".strip()]
        periods, axis = wording.axis_labels(self.setup)
        day = "" if axis or not self.setup.time.is_dated else f" ({day_in_words(pd.Timestamp(str(periods[-1])))})"
        lines.append(f"Goal: {listed(self.goal.clauses())}, after {wording.time_span(self.setup)}{day}.")
        if self.moves and not self.met:
            lines.append(f"With this patch, {_breaches_in_words(self, self.chosen)}.")
        if len(self.breaches_at(0)) > bool(self.moves):  # the answer gives the first
            lines.append(f"Without a patch, {_breaches_in_words(self, 0)}.")
        if stuck := _out_of_reach(self):
            lines.append(f"No allowed change reaches {listed(stuck, _MOST_NAMED + 1)}.")
        deck = _main_deck(self)
        if deck["baseline_share"] > TAKEOVER_SHARE and (self.goal.min_win_rate or self.goal.max_win_rate):
            lines.append(f"While {deck['archetype']} has most of the play, its win rate is judged without mirrors.")
        if self.moves and (ends := interval(deck["share_low"], deck["share_high"], whole_percent)):
            lines.append(f"Shares also move by themselves, so {deck['archetype']} may hold {ends} (80% interval).")
        if self.setup.launch and self.chance < 2 / 3:
            lines.append("Nobody knows yet which decks players will like, so no patch can make the goal certain.")
        if self.games:
            lines.append(f"The search used {counted(self.games, 'game')}. The patch was then checked in new games.")
        return lines

    @property
    def notes(self) -> list[Note]:
        # The first two are about one stage of the search, and the last about what the patch may have mended.
        is_mended = bool(self.moves and self.effects["share"].max() <= TAKEOVER_SHARE)
        idle = ("engine_games", "engine_budget_spent", *["launch_taken_over"] * is_mended)
        notes = [note for note in self.setup.notes if note.code not in idle]
        if len(self.undecided):
            cards = self.undecided["card"].unique()
            finding = f"It is not known which of these cards the deck is built around: {listed(_names(cards))}."
            advice = f'State what you know, as in --role "{cards[0]}=core". The other roles are support and filler.'
            notes.append(warning("role_unknown", finding, option="roles", advice=advice))
        return notes if self.met else [*notes, _not_met(self)]

    @property
    def table(self) -> pd.DataFrame:
        return self.patches

    @property
    def met(self) -> bool:
        """Whether the chosen patch meets the goal, if all turns out as expected."""
        return bool(self.patches["meets_goal"].iloc[self.chosen])

    @property
    def chance(self) -> float:
        """The chance that it does, with all that is not known but the meta's own drift. NaN without draws."""
        return float(self.patches["across_all"].iloc[self.chosen])

    @property
    def misses(self) -> pd.DataFrame:
        """What still breaks the goal after the chosen patch."""
        return self.breaches_at(self.chosen).drop(columns="row").reset_index(drop=True)

    @property
    def against_top_deck_nerf(self) -> str:
        """What the obvious patch, to the decks that break the goal, would do. Empty if there is none."""
        obvious, aimed = self.patches.iloc[-1], f"obvious patch, aimed at {listed(self.obvious_decks)}"
        if obvious["source"] != "top deck":
            return ""
        if obvious["patch"] == self.patches["patch"].iloc[self.chosen]:
            return f"This is the {aimed}; the search found none better."
        effect = "the goal is met" if obvious["meets_goal"] else _breaches_in_words(self, len(self.patches) - 1)
        return f"The {aimed}, is “{obvious['patch']}”, of size {obvious['size']:g}. With it, {effect}."

    @property
    def scenario(self) -> Scenario:
        """The scenario with the patch added, ready for `run`."""
        scenario = self.unpatched
        verdict = "Meets the goal" if self.met else "The closest patch found; it does NOT meet the goal"
        keys = {key: value for key, value in scenario.to_dict().items() if key != "candidates"}
        keys["name"] = str(self.patches["patch"].iloc[self.chosen])
        keys["description"] = f"{verdict}: {', '.join(self.goal.clauses())}."
        if len(self.undecided):
            keys["description"] += " Its cards are only an example, since their roles are not known."
        return Scenario.from_dict(keys | {"events": [*scenario.events, *self.events]}, scenario.file)

    def breaches_at(self, row: int) -> pd.DataFrame:
        """The `breaches` of one row of `patches`."""
        return self.breaches[self.breaches["row"] == row]

    def shown_patches(self) -> pd.DataFrame:
        """`patches` as the report and the terminal show it."""
        patches = self.patches.rename(columns={"top_share": "top_deck", "across_all": "chance"})
        shown = patches.assign(play_of_other_decks_hit=patches["collateral"]).drop_duplicates("patch")
        columns = ["patch", "size", "top_deck", "meets_goal", "chance", "play_of_other_decks_hit"]
        return shown[columns].sort_values("size", kind="stable").dropna(axis=1, how="all")

    def plot(self) -> "Figure":
        """The leading decks' shares over time, without a patch and with the chosen one."""
        from deckflux.studies.balance.figures import course_figure

        periods, axis = wording.axis_labels(self.setup)
        decks = pd.concat(self.courses).mean().nlargest(_MOST_LINES).index
        titles = ["Without a patch", *(["With the patch"] if self.moves else [])]
        courses = {title: each[decks].set_axis(periods) for title, each in zip(titles, self.courses, strict=False)}
        return course_figure(courses, axis, self.goal.max_share)

    def report(self) -> Page:
        title = "A recommended patch" if self.met else "No patch meets this goal"
        page = self._open_page(title, [wording.source_of(self.setup)], warn=False)
        page.bullets(self.details)
        page.figure(self.plot(), "The most played decks, if all turns out as expected.")
        page.warning(*self.warnings_below)
        if len(self.undecided):
            page.heading("Cards that the lists cannot tell apart")
            page.table(self.undecided.drop(columns="change"), formats=self.FORMATS)
        page.heading("Smaller and larger patches")
        page.table(self.shown_patches(), formats=self.FORMATS)
        page.text(self.against_top_deck_nerf)
        page.note(_SIZE_AND_CHANCE)
        if len(self.misses):
            page.table(self.misses[["subject", "measure", "value", "limit"]], folded="What still breaks the goal")
        if len(self.bans):
            page.heading("Which card should go?")
            page.text(_BANS)
            page.table(self.bans.drop(columns="miss"), "bans", self.FORMATS, rows=12)
        page.heading("What it does to each deck")
        page.table(self.effects, "effects", self.FORMATS, rows=25)
        advice = f"To see where the players go, give {PATCH_FILE} to `deckflux run`."
        page.text(info("run_recommended_patch", "", option="run", advice=advice))
        page.code(self.scenario.to_toml(), folded="The scenario")
        _add_method(page, self)
        return page

    def csv_tables(self) -> dict[str, pd.DataFrame]:
        return {name: table for name, table in super().csv_tables().items() if len(table) or name != "bans"}

    def _glance(self) -> pd.DataFrame:
        return self.shown_patches()

    def _write_files(self, folder: Path, out: Path) -> None:
        comments = ["Run this with --engine, since a scenario never names code."] if self.games else []
        write_scenario(self.scenario, PATCH_FILE, folder, out, comments)

    @property
    def _goal_keys(self) -> dict[str, Any]:
        return self.goal.model_dump(exclude_none=True)

    @property
    def _event_keys(self) -> list[dict[str, Any]]:
        return list(self.scenario.to_dict()["events"][len(self.unpatched.events) :])


def _word_for(chance: float, words: dict[float, str]) -> str:
    return words[max(least for least in words if least <= chance)]


def _main_deck(result: Balance) -> "pd.Series[Any]":
    """The row of `effects` that matters most: the deck that breaks the goal most, or else the one that moves most."""
    effects = result.effects[result.effects["archetype"] != NEW_DECKS].set_index("archetype", drop=False)
    offenders = [name for name in result.breaches_at(0)["subject"] if name in effects.index]
    return effects.iloc[effects.index.tolist().index(offenders[0]) if offenders else effects["change"].abs().argmax()]


def _how_sure(result: Balance) -> str:
    return "" if math.isnan(result.chance) else f"The chance that this is enough is {_chance(result.chance)}."


def _names(cards: Iterable[str]) -> list[str]:
    """Each once, and in quotes if a comma would make it read as two."""
    return [f"“{card}”" if "," in card else card for card in dict.fromkeys(cards)]


def _targets(result: Balance, verb: str) -> str:
    """What the patch changes in this way. A card whose role is not known is never named without its rivals."""
    moves = [move for move in result.moves if move.verb == verb]
    named = _names(move.target for move in moves if move.unsure_of is None)
    rivals = _names(result.undecided.loc[result.undecided["change"] == verb, "card"])
    if len(rivals) == (count := len(moves) - len(named)):
        return listed([*named, *rivals])
    shown = rivals if len(rivals) <= _MOST_NAMED + 1 else [*rivals[:_MOST_NAMED], "others like them"]
    return listed([*named, f"{('one', 'two', 'three')[count - 1]} of {listed(shown, word='or')}"])


def _fate(result: Balance) -> str:
    """What the chosen patch does to the main deck."""
    deck, patch = _main_deck(result), "the patch below"
    if len(result.moves) <= _MOST_NAMED:
        verbs = dict.fromkeys(move.verb for move in result.moves)
        patch = " and ".join(f"{verb} {_targets(result, verb)}" for verb in verbs)
    broken = result.breaches_at(0).loc[lambda rows: rows["subject"] == deck["archetype"], "measure"].tolist()
    if broken[:1] == ["win_rate"] and deck["baseline_share"] <= TAKEOVER_SHARE:
        move_of = f"a win rate of {percent(deck['baseline_win_rate'])} to {percent(deck['win_rate'])}"
    else:
        share = whole_percent if abs(deck["change"]) >= 0.03 else percent
        move_of = f"{share(deck['baseline_share'])} to {share(deck['share'])} of play"
    risk = f", {_word_for(deck['chance_gone'], _RISKS)}" if deck["change"] < 0 <= deck["chance_gone"] else ""
    name = "it" if [move.target for move in result.moves] == [deck["archetype"]] else deck["archetype"]
    return f"{patch} takes {name} from {move_of}{risk}"


def _not_met(result: Balance) -> Note:
    finding, budget = "The goal is not met.", result.budget
    by_cards = "strength" not in budget.levers_in(result.setup.world())
    limits = {  # by option: whether it may be what keeps a deck out of reach, and how to lift it
        "lock": (budget.lock, "lift a --lock"),
        "nerfs_only": (budget.nerfs_only, "leave out --nerfs-only"),
        "levers": (by_cards, "add a list where one is missing, or use --lever strength"),
    }
    if _out_of_reach(result) and (ways := {option: way for option, (binds, way) in limits.items() if binds}):
        advice = f"Try to {', or '.join(ways.values())}."
        return warning("goal_out_of_reach", finding, option=next(iter(ways)), advice=advice)
    advice = "Allow more changes (--max-changes) or larger steps (--max-step)."
    if result.games:
        advice = "Allow more changes (--max-changes), other values (--vary) or more games (--engine-games)."
    return warning("goal_beyond_budget", finding, option="max_changes", advice=advice)


def _out_of_reach(result: Balance) -> list[str]:
    """What breaks the goal after the chosen patch, and no allowed move would help."""
    return list(result.misses.loc[~result.misses["reachable"].astype(bool), "subject"].unique())


def _breaches_in_words(result: Balance, row: int) -> str:
    breaches, parts = result.breaches_at(row), []
    named = _MOST_NAMED if len(breaches) > _MOST_NAMED + 1 else len(breaches)
    for _, breach in breaches.head(named).iterrows():
        scale = 1 if breach.measure == "effective_decks" else 100
        value, limit = scale * breach.value, scale * breach.limit
        target = f" (limit {limit:.4g}%)" if breach.measure == "matchup" else ""
        number = f"{value:.{_places_for(value - limit)}f}"
        parts.append(_BREACHES[breach.measure].format(breach.subject, number) + target)
    if len(breaches) > named:
        parts.append(f"{len(breaches) - named:,} more break the goal")
    return listed(parts)


def _add_method(page: Page, result: Balance) -> None:
    budget = result.budget
    page.heading("The search and its assumptions")
    locked = f" Locked: {listed(budget.lock)}." if budget.lock else ""
    steps = f"at most {counted(budget.max_step, 'step')}" if budget.max_step else "the usual size"
    page.bullets(
        [
            f"{result.patches_tried:,} patches were run, each of at most {counted(budget.max_changes, 'change')} of "
            f"{steps}.{locked} The search is not exhaustive, so a smaller patch may exist.",
            f"Win-rate goals apply to decks and classes that would hold {JUDGED_SHARE:.0%} of play or more, and to "
            f"decks that the patch lifts to {RISEN_SHARE:.0%}.",
            *wording.assumptions_of(result.setup),
            *result.remarks,
        ]
    )
    if not result.games:
        page.note(track_record_line())

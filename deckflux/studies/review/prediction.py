"""A what-if that was run before the patch: read from its output folder, and held against the days since."""

import html
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from deckflux.core.arrays import Floats, Ints
from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.events import PATCH_KINDS
from deckflux.core.exposure import exposure
from deckflux.core.intervals import STANDARD_ERRORS
from deckflux.core.names import NEW_DECKS, Aliases, card_key, fold, unknown
from deckflux.core.notes import Note, warning
from deckflux.core.period_labels import is_date
from deckflux.core.series import MetaSeries
from deckflux.core.table import validated
from deckflux.core.time_axis import date_of, day_number
from deckflux.core.words import listed, quoted
from deckflux.io.decklists.cards import read_flags
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.decklists.table import LISTS_TABLE
from deckflux.io.files import missing_path
from deckflux.io.output import restore_results
from deckflux.io.tables import read_table
from deckflux.io.text import read_toml
from deckflux.sim.state_space.shocks import Predicted
from deckflux.studies.review.cut import Cut, ShippedPatch

# As in `studies.saved_scenario`, which is not imported because it loads the simulator.
_SCENARIO_FILE, _START_FILE = "as-run/scenario.toml", "as-run/start.toml"
_SHARES, _WIN_RATES = ("start_share", "baseline_share", "share", "low", "high"), ("baseline_win_rate", "win_rate")
_SHARE_ENDS = ("share_low", "share_high")  # release a14eec1 saved only `low` and `high`, which are of the change
_LEAST_OVERLAP = 0.5  # of the play that the what-if and the series must have in decks of the same name
_FAR_APART = 0.3  # of the players: the what-if started from another meta
# A smaller deck's predicted change is added to its share, since as a ratio it would be the agents' noise.
_LEAST_FOR_A_RATIO = 0.005


class _Start(BaseModel):
    """The last play that a what-if knew of: a day if its data had days, and else a whole period."""

    last_day: date | None = None
    period: str = ""


class _EventKeys(BaseModel):
    kind: str = ""
    card: str = ""
    cards: str | list[str] = []
    rules: dict[str, Any] = {}


class _CandidateKeys(BaseModel):
    name: str
    events: list[_EventKeys] = []


class _ScenarioKeys(BaseModel):
    """The shape of what a review reads of a saved scenario, which a user may have edited. Other keys pass."""

    meta: dict[str, Any] = {}
    behaviour: dict[str, Any] = {}
    events: list[_EventKeys] = []
    candidates: list[_CandidateKeys] = []


@dataclass(frozen=True, eq=False)
class Prediction:
    """One candidate of a what-if."""

    folder: Path
    candidate: str
    effects: pd.DataFrame  # indexed by archetype, as the series names it where it can
    scenario: Mapping[str, Any]  # its keys; none if the folder has only the table of effects
    events: tuple[Mapping[str, Any], ...]  # the keys of each of the candidate's events
    notes: tuple[Note, ...] = ()

    @property
    def hit_decks(self) -> list[str]:
        return [name for name in self.effects.index[self.effects["hit"]] if name != NEW_DECKS]

    @property
    def cards(self) -> dict[str, tuple[str, Mapping[str, Any]]]:
        """By `card_key`, each card that the candidate changes, and the event that does."""
        stated = ((event.get(key, []), event) for event in self.events for key in ("card", "cards"))
        return {card_key(card): (card, event) for cards, event in stated for card in np.atleast_1d(cards).tolist()}

    def file(self, table: str, key: str) -> Path | None:
        """The file that this key of its scenario names, if there is one and it still exists."""
        written = self.scenario.get(table, {}).get(key)
        path = (self.folder / _SCENARIO_FILE).resolve().parent / Path(written).expanduser() if written else None
        return path if path and path.exists() else None

    def lists(self, notes: list[Note]) -> list[DeckList]:
        """The deck lists that it read from files."""
        if (self.folder / LISTS_TABLE).is_file():
            return read_deck_lists([self.folder / LISTS_TABLE], notes=[])
        if self.scenario.get("meta", {}).get("decks"):
            finding = "The what-if's folder does not hold its deck lists, so no card can be changed in the follow-up."
            notes.append(warning("prediction_without_lists", finding, option="decks", advice="Give them as --decks."))
        return []

    def win_rate_changes(self, cut: Cut) -> Floats:
        """`[deck]`; 0 for a deck that it lacks."""
        changes = self.effects["win_rate"] - self.effects["baseline_win_rate"]
        return changes.reindex(list(cut.decks)).fillna(0.0).to_numpy(float)

    def pushes(self, cut: Cut) -> Predicted:
        """What it says of each of the series' decks. Those that it lacks share what it foresaw for new decks."""
        before = self._among_its_decks(cut.before.shares, cut)
        table = self._applied_to(before)
        found = Predicted.of(before.to_numpy(), *table[["predicted", "low", "high"]].to_numpy().T)
        rows = self._rows_of(cut)
        return Predicted(*(np.where(rows < 0, 0.0, each[rows]) for each in found))

    def outcomes(self, cut: Cut, sampling: Floats, drift: Floats) -> pd.DataFrame:
        """Each of its decks against its share since the patch, the largest first.

        `low` and `high` are the what-if's interval. `fair_low` and `fair_high` add `sampling[deck]`, and `drift[deck]`
        unless that interval holds it already. Both are variances of the square root of a share. Shares are among the
        what-if's decks, unless it has a row for all others.
        """
        before, after = (self._among_its_decks(sample.shares, cut) for sample in (cut.before, cut.after))
        has_drift = set(_SHARE_ENDS) <= set(self.effects)
        table, ordinary_variance = self._applied_to(before, has_drift), sampling if has_drift else sampling + drift
        # The square root of several decks' share has the mean of their variances, weighted by share.
        weights = cut.before.shares + 1e-9
        variance = self._summed(weights * ordinary_variance, cut) / self._summed(weights, cut).clip(1e-9)
        variance = np.where(variance > 0, variance, 1 / (4 * cut.after.size))
        root, margin = np.sqrt(table["predicted"]), STANDARD_ERRORS * np.sqrt(variance)
        table["fair_low"] = (root - np.hypot(root - np.sqrt(table["low"]), margin)).clip(0) ** 2
        table["fair_high"] = (root + np.hypot(np.sqrt(table["high"]) - root, margin)).clip(0, 1) ** 2
        table.insert(0, "before", before)
        table = table.assign(after=after, hit=self.effects["hit"])
        table["inside_own"] = after.between(table["low"] - 1e-9, table["high"] + 1e-9)
        table["inside"] = after.between(table["fair_low"] - 1e-9, table["fair_high"] + 1e-9)
        order = np.argsort(-np.maximum(before.to_numpy(), after.to_numpy()), kind="stable")
        return table.iloc[order].reset_index()

    def _applied_to(self, before: "pd.Series[float]", with_drift: bool = False) -> pd.DataFrame:
        """The predicted change and its interval, applied to the shares `before`, which may be later than its start."""
        effects, baseline = self.effects, self.effects["baseline_share"]
        scale = (before / baseline).where(baseline >= _LEAST_FOR_A_RATIO, 1.0)
        low, high = (effects[f"share_{end}"] - baseline if with_drift else effects[end] for end in ("low", "high"))
        changes = {"predicted": effects["share"] - baseline, "low": low, "high": high}
        table = pd.DataFrame({name: (before + scale * change).clip(0, 1) for name, change in changes.items()})
        table.loc[effects["hit"] & (effects["share"] == 0), ["predicted", "low"]] = 0.0
        table = table.assign(low=table.min(axis=1), high=table.max(axis=1))
        return table.mul(float(before.sum() / table["predicted"].sum())).clip(0, 1)

    def _among_its_decks(self, shares: Floats, cut: Cut) -> "pd.Series[float]":
        summed = self._summed(shares, cut)
        return pd.Series(summed / (summed.sum() or 1.0), self.effects.index)

    def _summed(self, values: Floats, cut: Cut) -> Floats:
        """`values` of the series' decks, added up by its rows."""
        rows = self._rows_of(cut)
        return np.asarray(np.bincount(rows[rows >= 0], values[rows >= 0], len(self.effects)), float)

    def _rows_of(self, cut: Cut) -> Ints:
        """`[deck]`: its row in `effects`, or else that of the new decks, or else -1."""
        rows = self.effects.index.get_indexer(pd.Index([*cut.decks, NEW_DECKS]))
        return np.where(rows[:-1] < 0, rows[-1], rows[:-1])


def read_prediction(
    folder: Path, candidate: str | None, series: MetaSeries, patch: ShippedPatch, cut: Cut
) -> Prediction:
    """The candidate named or, by default, the one that changes the cards or decks that the patch did."""
    if not folder.exists():
        raise missing_path(folder)
    folder = folder.parent if folder.name == "report.html" else folder
    restore_results(folder)
    if not (effects := folder / "tables" / "effects.csv").is_file():
        cause = "this is not the output folder of a what-if: it has no tables/effects.csv"
        advice = "give the folder that `deckflux run` wrote"
        raise InputError(cause, folder, code="not_a_prediction", option="prediction", advice=advice)
    scenario, rows = _scenario(folder), _effects(effects)
    _refuse_hindsight(folder, series, patch)
    if len(stated := scenario.get("candidates", [])) == 1:  # the table of a lone candidate does not name it
        rows = rows.assign(candidate=stated[0]["name"])
    aliases = Aliases(scenario.get("meta", {}).get("aliases", {}), series.aliases)
    names = {name: aliases.resolve(name, cut.decks) or name for name in rows["archetype"].unique()}
    rows = rows.assign(archetype=rows["archetype"].map(names)).drop_duplicates(["candidate", "archetype"])
    events_of = {each["name"]: each.get("events", []) for each in stated}
    candidates = []
    for name, table in rows.set_index("archetype").groupby("candidate", sort=False):
        title, events = str(name) or scenario.get("name", folder.name), events_of.get(name, [])
        candidates.append(Prediction(folder, title, table, scenario, (*scenario.get("events", []), *events)))
    notes = list(_check_decks(candidates[0], cut, series.name))
    hit = {deck for event in patch.events for deck in exposure(series, event, decks=[*names.values()]).hit_decks}
    chosen = _choose(candidates, candidate, patch, hit)
    return replace(chosen, notes=(*notes, *_check_changes(chosen, patch, hit)))


def _refuse_hindsight(folder: Path, series: MetaSeries, patch: ShippedPatch) -> None:
    """A what-if that started from play after the patch predicted nothing."""
    if (file := folder / _START_FILE).is_file():
        start = validated(_Start, read_toml(file), file)
    else:  # earlier releases stated the start only in the report
        found = re.search(r"The start is (?:period (\S+)|(\d{4}-\d\d-\d\d)) of ", _report_in(folder))
        start = validated(_Start, {"period": found[1] or "", "last_day": found[2]} if found else {}, folder)
    time, rows = series.time, {str(period): row for row, period in enumerate(series.periods)}
    row = rows.get(start.period)
    if not time.is_dated:
        last, known = -np.inf if row is None else time.starts[row], f"period {start.period}"
    elif start.last_day or is_date(start.period):
        last = day_number(start.last_day or start.period)
        if not start.last_day and time.is_irregular:  # such a report shows the time before its own day
            last -= 1
        elif row is not None:
            last = time.ends[row] - 1
        known = f"play up to {date_of(last)}"
    else:
        return
    if last >= patch.day:
        cause = f"this what-if started from {known}, when {patch.title} had already shipped, so it is no prediction"
        advice = "give one that started before the patch, or run it again with an earlier [meta] start"
        raise InputError(cause, folder, code="prediction_after_patch", option="prediction", advice=advice)


def _report_in(folder: Path) -> str:
    return file.read_text("utf-8", "replace") if (file := folder / "report.html").is_file() else ""


def _scenario(folder: Path) -> dict[str, Any]:
    """Its keys, and not a `Scenario`: it may name events of a user's own classes, and data that is gone."""
    if not (file := folder / _SCENARIO_FILE).is_file():
        return _migrate_scenario_from_report(folder)
    validated(_ScenarioKeys, keys := read_toml(file), file)
    return keys


def _migrate_scenario_from_report(folder: Path) -> dict[str, Any]:
    """Up to release a14eec1, a run kept its scenario only at the end of its report.

    Its paths were relative to the scenario's file, whose place is not recorded. So the files that a review needs are
    looked for beside the folder, in the working folder, and one folder up.
    """
    found = re.search(r"<summary>The scenario</summary><pre>(.*?)</pre>", _report_in(folder), re.DOTALL)
    try:
        scenario = tomllib.loads(html.unescape(found[1])) if found else {}
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"the scenario at its end is damaged ({error})", folder / "report.html") from None
    near = (folder.resolve().parent, Path.cwd(), folder.resolve().parent.parent)
    for table, key in (("meta", "card_file"), ("behaviour", "file")):
        if written := scenario.get(table, {}).get(key):
            paths = (each / Path(written).expanduser() for each in near)
            scenario[table][key] = next((str(path) for path in paths if path.exists()), written)
    return scenario


def _effects(file: Path) -> pd.DataFrame:
    required = ("archetype", *_SHARES, *_WIN_RATES, "hit")
    table = read_table(file, dict.fromkeys(("candidate", *required, *_SHARE_ENDS), ()), required)
    if not len(table):
        raise table.error("the table has no rows")
    shares = [role for role in (*_SHARES, *_SHARE_ENDS) if role in table]
    columns = {role: table.numbers(role) for role in (*shares, *_WIN_RATES)}
    for role in shares:
        table.refuse(~columns[role].between(-1, 1), "{} is not a fraction", role)
    names = {"candidate": table.text("candidate").astype(str), "archetype": table.names("archetype").astype(str)}
    return pd.DataFrame({**names, **columns, "hit": read_flags(table, "hit")})


def _choose(candidates: list[Prediction], wanted: str | None, patch: ShippedPatch, hit: set[str]) -> Prediction:
    folder = candidates[0].folder
    if wanted is not None:
        for number, each in enumerate(candidates, start=1):
            if fold(wanted) in (fold(each.candidate), str(number)):
                return each
        cause = unknown("candidate", wanted, [each.candidate for each in candidates])
        raise InputError(cause, folder, code="unknown_candidate", option="candidate")
    labels = {fold(event.label) for event in patch.events}
    scores = [(fold(each.candidate) in labels, _similarity(each, patch, hit)) for each in candidates]
    best = [each for each, score in zip(candidates, scores, strict=True) if score == max(scores)]
    if len(best) > 1:
        choices = quoted(each.candidate for each in best)
        cause = f"the calendar does not tell which of {choices} shipped as {patch.label}"
        raise InputError(cause, folder, code="unclear_candidate", option="candidate", advice="name it with --candidate")
    return best[0]


def _similarity(prediction: Prediction, patch: ShippedPatch, hit: set[str]) -> float:
    """The Jaccard index of what the two change: of cards if both name some, and else of the decks `hit`."""
    shipped, tried = set(map(card_key, patch.cards)), set(prediction.cards)
    if not (shipped and tried):
        shipped, tried = hit, set(prediction.hit_decks)
    return len(shipped & tried) / max(len(shipped | tried), 1)


def _check_decks(prediction: Prediction, cut: Cut, source: str) -> Iterator[Note]:
    """Refuse a what-if of other decks, and warn of one that started far from the meta before the patch."""
    start, before = prediction.effects["start_share"], pd.Series(cut.before.shares, cut.decks)
    covered, found = before[before.index.isin(start.index)].sum(), start[start.index.isin(before.index)].sum()
    if min(covered, found) < _LEAST_OVERLAP:
        theirs, ours = (quoted(shares.nlargest(3).index) for shares in (start, before))
        cause = f"this prediction was made for other decks: its largest are {theirs}, and those of {source} are {ours}"
        advice = "if they are the same under other names, import the data with --aliases"
        raise InputError(cause, prediction.folder, code="prediction_of_other_decks", option="aliases", advice=advice)
    if (apart := np.abs(start.sub(before, fill_value=0.0)).sum() / 2) > _FAR_APART:
        finding = f"The what-if started from another meta: {apart:.0%} of its players were on other decks than before."
        yield warning("prediction_of_other_meta", finding, option="prediction")


def _check_changes(prediction: Prediction, patch: ShippedPatch, hit: set[str]) -> Iterator[Note]:
    """Warn where the what-if tried another patch than the one that shipped."""
    name, shipped = prediction.candidate, {card_key(card): row for row in patch.events for card in row.cards}
    tried, is_stated = prediction.cards, any(event.cards or event.archetypes for event in patch.events)
    if prediction.events and is_stated and not _similarity(prediction, patch, hit):
        finding = f"“{name}” changes none of the cards or decks that {patch.label} did."
        if tried and shipped:
            finding += f" It simulated {listed([card for card, _ in tried.values()])}; {listed(patch.cards)} shipped."
        yield warning("prediction_of_other_patch", finding, option="candidate")
        return
    if prediction.events and (untried := [card for card in patch.cards if card_key(card) not in tried]):
        yield warning("cards_not_predicted", f"{patch.label} changed {listed(untried)}, which “{name}” did not.")
    # What the run without the patch had too is no part of the prediction.
    background = prediction.scenario.get("events", []) if prediction.scenario.get("events_in_baseline") else []
    unshipped = [card for key, (card, event) in tried.items() if key not in shipped and event not in background]
    if shipped and unshipped:
        yield warning("cards_not_shipped", f"“{name}” also changes {listed(unshipped)}, which {patch.label} did not.")
    for key, (card, event) in tried.items():
        kind = "limit" if event.get("limit") else event.get("kind")
        if key in shipped and shipped[key].direction and kind in PATCH_KINDS and kind != shipped[key].kind:
            finding = f"“{name}” simulated the {kind} of {card}, but what shipped was its {shipped[key].kind}."
            yield warning("other_change_shipped", finding)

"""What each study is asked, a fingerprint of all that its result rests on, and the call that answers it."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from deckflux.app.model.calendar import with_calendar
from deckflux.app.model.choices import Choices, only
from deckflux.app.model.folder import Folder
from deckflux.app.model.forms import Goals
from deckflux.app.model.reading import LISTS, Bundle, bundle_key, card_file_in, series_key
from deckflux.app.model.scenarios import pairings_in_force, replay_of, replay_settings, scenario_of, setup_of
from deckflux.app.model.stored import Stored, digest_of
from deckflux.app.model.typed import typed_fractions, typed_number
from deckflux.app.model.work import Change, DataSet, Digest, Finished, Study
from deckflux.core.errors import InputError
from deckflux.execution import Progress
from deckflux.io.csv_text import unguard, write_csv
from deckflux.sim.scenario.keys import plain
from deckflux.studies.balance import balance
from deckflux.studies.compare import compare
from deckflux.studies.forecast import forecast
from deckflux.studies.result import Result
from deckflux.studies.review import review
from deckflux.studies.whatif import run

GOAL_LABELS = {
    "max_share": "Largest share of a deck, %",
    "win_rate_band": "Decks' win rates: points from 50%",
    "class_parity": "Classes' win rates: points from 50%",
    "effective_decks": "Least variety, in decks",
}
REPLAY_NAMES = ("observed play", "simulated play")


class Question(Stored):
    id: Digest  # of its result
    study: Study
    data: DataSet
    keywords: dict[str, Any]

    @property
    def fingerprint(self) -> str:
        data = self.data
        start = [bundle_key(data), data.pairings, data.settings, *data.shared_events]
        rests_on = {
            "study": [*start, [(patch.title, patch.focus, patch.events) for patch in data.candidates]],
            "recommendation": start,
            "forecast": [series_key(data), data.calendar, data.attachments],
            "review": [bundle_key(data), data.pairings, data.calendar],
            "replay": [series_key(data), replay_settings(data)],
        }
        return digest_of([self.study, rests_on[self.study], self.keywords])


def shown_goals(goals: Goals, choices: Choices) -> Goals:
    """Until another is typed, the cap on share is a little under the top deck's."""
    usual = str(max(math.floor(85 * choices.setup.start.shares.max()), 1))
    deck = goals.deck if goals.deck in choices.decks else ""
    opponents = set(choices.decks) - {deck} if deck else ()
    max_share = usual if goals.max_share is None else goals.max_share
    return goals.but(max_share=max_share, deck=deck, matchups=only(goals.matchups, opponents))


def goal_keywords(goals: Goals, choices: Choices) -> dict[str, Any]:
    """As `balance` and `review` take them, but that the target matchups are rows and not yet a file."""

    def number(key: str, high: float) -> float:
        return typed_number(texts[key], GOAL_LABELS[key], 0.1, high)

    goals = shown_goals(goals, choices)
    texts = {key: text for key in GOAL_LABELS if (text := getattr(goals, key).strip())}
    keywords: dict[str, Any] = {
        key: number(key, high) / 100 for key, high in (("max_share", 100), ("class_parity", 25)) if key in texts
    }
    if "win_rate_band" in texts:
        band = number("win_rate_band", 25)
        keywords |= {"min_win_rate": (50 - band) / 100, "max_win_rate": (50 + band) / 100}
    if "effective_decks" in texts:
        keywords["min_effective_decks"] = number("effective_decks", 500)
    if targets := typed_fractions(goals.matchups, 1, 99):
        keywords["target_matchups"] = [[goals.deck, opponent, rate] for opponent, rate in targets.items()]
        keywords["matchup_tolerance"] = typed_number(goals.matchup_tolerance, "Within, points", 0.1, 25) / 100
    if not keywords:
        raise InputError("fill in one goal or more")
    return keywords


def usable_levers(choices: Choices) -> list[str]:
    if not choices.cards:
        return ["strength"]
    return ["cost", "power", "ban", "strength"] if choices.has_mana else ["power", "ban", "strength"]


def limit_keywords(data: DataSet, choices: Choices) -> dict[str, Any]:
    """Levers and locks that this data does not have are left out. Magic's cards are printed, so they are banned."""
    limits, usable = data.forms.limits, usable_levers(choices)
    usual = "ban" if "ban" in usable and choices.setup.scenario.rules.preset == "magic" else usable[0]
    return {
        "levers": [lever for lever in limits.levers if lever in usable] or [usual],
        "lock": [name for name in limits.lock if name in choices.decks or name in choices.bannable],
        "max_changes": limits.max_changes,
        "max_step": limits.max_step or None,
        "nerfs_only": limits.nerfs_only,
    }


def forecast_keywords(data: DataSet) -> dict[str, Any]:
    behaviour = {key.partition(".")[2]: value for key, value in data.settings.items() if key.startswith("behaviour.")}
    return {"horizon": data.forms.asked.horizon, "behaviour": behaviour}


def answer(question: Question, bundle: Bundle, folder: Folder, progress: Progress) -> Finished:
    """Run the study, and write its report and tables into the app's folder."""
    data, keywords, found = question.data, dict(question.keywords), dict[str, Any]()
    result: Result
    with bundle.plain_errors(), folder.scratch() as scratch:
        if targets := keywords.get("target_matchups"):
            keywords["target_matchups"] = _matchup_file(targets, scratch)
        if question.study == "study":
            result = run(setup_of(scenario_of(data, bundle), bundle), progress=progress)
            found["candidates"] = [patch.title for patch in data.candidates]
        elif question.study == "recommendation":
            result = best = balance(scenario_of(data, bundle, patched=False), progress=progress, **keywords)
            found["changes"] = [Change(id=str(place), keys=plain(each)) for place, each in enumerate(best.events)]
        elif question.study == "replay":
            simulated = run(setup_of(replay_of(data, bundle), bundle), progress=progress).series()
            result = compare(replace(bundle.series, name=REPLAY_NAMES[0]), replace(simulated, name=REPLAY_NAMES[1]))
        elif question.study == "forecast":
            progress("Forecasting", 0, 1)
            if file := keywords["behaviour"].get("file"):
                keywords["behaviour"] = keywords["behaviour"] | {"file": str(bundle.path / file)}
            result = forecast(with_calendar(bundle.series, data, folder), **keywords)
        else:
            progress("Reviewing", 0, 1)
            result = _review(data, bundle, folder, keywords)
        progress("Writing the report", 1, 1)
        result.save(folder.result_folder(question.id))
    return Finished(id=question.id, data_set=data.id, study=question.study, fingerprint=question.fingerprint, **found)


def replayed_shares(replay: Finished, folder: Folder) -> pd.DataFrame:
    """`period, archetype, reference_share, other_share`, from a replay's output."""
    file = folder.result_file(replay, "tables/shares.csv")
    shares = pd.read_csv(file, converters={"period": unguard, "archetype": unguard})
    return shares.astype({"period": int}) if shares["period"].str.fullmatch(r"-?\d+").all() else shares


def _matchup_file(rows: list[list[Any]], folder: Path) -> Path:
    write_csv(pd.DataFrame(rows, columns=["archetype", "opponent", "win_rate"]), file := folder / "targets.csv")
    return file


def _review(data: DataSet, bundle: Bundle, folder: Folder, keywords: dict[str, Any]) -> Result:
    series = with_calendar(bundle.series, data, folder)
    series = replace(series, aliases={**series.aliases, **pairings_in_force(data, series)})
    if "prediction" in keywords:
        prediction = keywords["prediction"] = folder.result_folder(keywords["prediction"])
        try:
            return review(series, card_file=card_file_in(bundle, data), **keywords)
        except InputError as error:
            raise InputError(str(error).replace(str(prediction), "the full study")) from None
    lists = [bundle.path / LISTS] if data.lists else []
    return review(series, decks=lists, card_file=card_file_in(bundle, data), **keywords)

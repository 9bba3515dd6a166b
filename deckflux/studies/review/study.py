"""`review`: after a patch has shipped, whether it worked and where the meta will settle."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.names import Aliases
from deckflux.core.notes import Note, texts_at
from deckflux.core.table import validated
from deckflux.io.decklists.powers import apply_card_powers
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.decklists.writing import LISTS_TABLE
from deckflux.io.files import StrPath
from deckflux.io.load import Data, load, warnings_of
from deckflux.io.output import check_output_folder
from deckflux.studies.goals import Goal
from deckflux.studies.review.patch import breaks_of, cut_at, find_patch, patches_of
from deckflux.studies.review.prediction import Prediction, read_prediction
from deckflux.studies.review.report import Review
from deckflux.studies.review.targets import find_targets
from deckflux.studies.timeline import days_match_periods, timeline_of


def review(
    data: Data,
    *,
    event: str | None = None,
    events: StrPath | None = None,
    prediction: StrPath | None = None,
    candidate: str | None = None,
    decks: StrPath | Sequence[StrPath] = (),
    card_file: StrPath | None = None,
    holders: StrPath | None = None,
    max_share: float | None = None,
    min_win_rate: float | None = None,
    max_win_rate: float | None = None,
    min_effective_decks: float | None = None,
    class_parity: float | None = None,
    target_matchups: StrPath | None = None,
    matchup_tolerance: float = 0.02,
    out: StrPath | None = None,
    **options: Any,
) -> Review:
    """Cut the data at a patch's date, and say whether the patch worked and where each deck is heading.

    `event` is a label or date in the calendar, by default its last patch; `events` is a calendar to use in place of
    the data's own. `prediction` is the output folder of a what-if, and `candidate` the one that shipped. `decks` (lists
    from before the patch, with their `card_file`) and `holders` say which decks hold its cards. The goals are those
    of `balance`. `out` gets the report, and a scenario in which to try a follow-up patch. `options`, such as
    `format="Pauper"`, go to `load`.
    """
    goals = {
        "max_share": max_share,
        "min_win_rate": min_win_rate,
        "max_win_rate": max_win_rate,
        "min_effective_decks": min_effective_decks,
        "class_parity": class_parity,
        "target_matchups": target_matchups,
    }
    has_goal = any(value is not None for value in goals.values())
    goal = validated(Goal, goals | {"matchup_tolerance": matchup_tolerance}) if has_goal else None
    if candidate is not None and prediction is None:
        raise InputError("a candidate is one of a what-if's; give its output folder as --prediction")
    files = [Path(path) for path in ([decks] if isinstance(decks, str | PathLike) else decks)]
    if out is not None:
        if prediction is not None and Path(out).resolve() == Path(prediction).resolve():
            raise InputError("the review would replace this prediction; choose another --out", prediction)
        check_output_folder(Path(out), reads=[data, events, prediction, files, card_file, holders, target_matchups])

    series = load(data, events=events, **options)
    by_day = days_match_periods(series)
    timeline = timeline_of(series, by_day)
    patch = find_patch(series, None if event is None else str(event), timeline.ends[-1])
    cut = cut_at(timeline, patch, breaks_of(series, timeline), series.name)
    predicted = None if prediction is None else read_prediction(Path(prediction), candidate, series, patch, cut)
    notes: list[Note] = []
    cards = _card_file(card_file, predicted)
    lists = read_deck_lists(files, cards, notes=notes) if files else _lists_of(predicted, cards, notes)
    if predicted is not None:
        aliases = Aliases(predicted.scenario.get("meta", {}).get("aliases", {}))
        lists = [
            replace(deck, archetype=aliases.resolve(deck.archetype, timeline.names) or deck.archetype) for deck in lists
        ]
    targets = find_targets(series, patch, cut, lists, holders, predicted.hit_decks if predicted else ())
    warnings = [*warnings_of(series), *texts_at("warning", notes), *(predicted.warnings if predicted else ())]
    if event is None and (last := patches_of(series)[-1]) != patch:
        warnings.append(f"The calendar goes on to {last.title}, but the data does not.")
    result = Review(series, patch, cut, by_day, targets, goal, predicted, lists, cards, warnings)
    result.verdict  # noqa: B018  a goal that cannot apply is refused here, not when the answer is first read
    if out is not None:
        result.save(out)
    return result


def _card_file(given: StrPath | None, prediction: Prediction | None) -> Path | None:
    if given is not None:
        return Path(given)
    written = prediction.scenario.get("meta", {}).get("card_file") if prediction else None
    return prediction.find_file(written) if prediction and written else None


def _lists_of(prediction: Prediction | None, card_file: Path | None, notes: list[Note]) -> list[DeckList]:
    """A what-if's folder holds its lists. One from an early release only names their files."""
    if prediction is None:
        return []
    if (prediction.folder / LISTS_TABLE).is_file():
        return read_deck_lists([prediction.folder / LISTS_TABLE], notes=[])
    meta = prediction.scenario.get("meta", {})
    written = [meta["decks"]] if isinstance(meta.get("decks"), str) else meta.get("decks", [])
    files = [file for path in written if (file := prediction.find_file(path))]
    if len(files) < len(written):
        text = f"The what-if's deck lists ({', '.join(written)}) were not found; give them as --decks"
        notes.append(Note(f"{text}, or no card can be changed in the follow-up.", "warning"))
        return []
    lists = read_deck_lists(files, card_file, notes=notes) if files else []
    powers = prediction.find_file(meta["powers"]) if "powers" in meta else None
    return apply_card_powers(lists, powers) if powers else lists

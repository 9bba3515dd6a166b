"""`review`: after a patch has shipped, whether it worked and where the meta will settle."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.intervals import share_interval
from deckflux.core.names import Aliases, fold
from deckflux.core.notes import Note, info, warning
from deckflux.core.play_table import play_table
from deckflux.core.series import MetaSeries
from deckflux.core.table import validated
from deckflux.core.time_axis import date_of, day_numbers
from deckflux.core.words import counted, listed
from deckflux.io.card_holders import read_card_records
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.files import StrPath
from deckflux.io.load import Data, load
from deckflux.io.observations import unknown_of
from deckflux.io.output import check_output_folder
from deckflux.studies.goals import Goal
from deckflux.studies.review.cut import (
    Cut,
    ShippedPatch,
    Targets,
    breaks_of,
    cut_at,
    find_patch,
    find_targets,
    patches_of,
    quiet_cuts,
)
from deckflux.studies.review.prediction import Prediction, read_prediction
from deckflux.studies.review.result import Review
from deckflux.studies.review.share_model import Change, Settling, ShareModel
from deckflux.studies.review.verdict import estimate_win_rates, judge_goal, judge_targets, side_effects, win_rate_drift

if TYPE_CHECKING:
    from deckflux.studies.review.follow_up import FollowUp

_MEANT_TO = {-1.0: "fall", 0.0: "move", 1.0: "rise"}
_FEW_DECKS = 200
# A player's deck before the patch is their last of at least so many days.
_DAYS_FOLLOWED = 28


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
    """Say whether a shipped patch worked, and where each deck is heading. The patch's own day counts as after it.

    Without goals, the patch worked if the decks that it hit moved as meant. The goals are those of `balance`.

    Args:
        data: A series, or what `load` takes, with play from before and after the patch.
        event: The patch's label or date in the calendar; by default the last patch.
        events: A calendar to use in place of the data's own.
        prediction: The output folder of a what-if that was run before the patch.
        candidate: Its candidate that shipped; by default the one that changes what the calendar says.
        decks: Deck lists from before the patch, which say who holds its cards.
        card_file: Card data for those lists.
        holders: A table of the archetypes that hold each card.
        max_share: Goal: no deck has a larger share.
        min_win_rate: Goal: no deck wins less often against the field.
        max_win_rate: Goal: no deck wins more often against the field.
        min_effective_decks: Goal: the meta has at least this many effective decks.
        class_parity: Goal: each class's win rate is within this of 50%.
        target_matchups: Goal: a table of the win rates wanted between pairs of decks.
        matchup_tolerance: How far from those a matchup may be.
        out: A folder for the report, its tables, and a scenario in which to try a follow-up patch.
        **options: Passed to `load`, such as `format="Pauper"`.
    """
    arguments = locals()
    goals = {key: arguments[key] for key in Goal.model_fields}
    has_goal = any(value is not None for key, value in goals.items() if key != "matchup_tolerance")
    goal = validated(Goal, goals) if has_goal else None
    if candidate is not None and prediction is None:
        cause, advice = "a candidate is one of a what-if's", "give its output folder as --prediction"
        raise InputError(cause, code="candidate_without_prediction", option="prediction", advice=advice)
    files = [Path(path) for path in ([decks] if isinstance(decks, str | PathLike) else decks)]
    if out is not None:
        if prediction is not None and Path(out).resolve() == Path(prediction).resolve():
            cause, advice = "the review would replace this prediction", "choose another --out"
            raise InputError(cause, prediction, code="out_is_prediction", option="out", advice=advice)
        check_output_folder(Path(out), reads=[data, events, prediction, files, card_file, holders, target_matchups])

    series = load(data, events=events, **options)
    play = play_table(series)
    patch = find_patch(series, None if event is None else str(event), play.ends[-1])
    cut = cut_at(play, patch, breaks_of(series, play), series.name)
    predicted = None if prediction is None else read_prediction(Path(prediction), candidate, series, patch, cut)
    notes = list(series.notes)
    cards = Path(card_file) if card_file is not None else predicted.file("meta", "card_file") if predicted else None
    lists = _deck_lists(files, cards, predicted, cut, notes)
    notes += predicted.notes if predicted else ()
    if event is None and (last := patches_of(series)[-1]) != patch:
        notes.append(warning("later_patch", f"The calendar goes on to {last.title}, but the data does not."))
    warnings = [note for note in notes if note.level == "warning"]
    hits = predicted.hit_decks if predicted else ()
    targets = find_targets(series, patch, cut, lists, read_card_records(holders), hits)

    quiet = quiet_cuts(cut)
    model = ShareModel.of(series, cut, quiet)
    shock = model.patch(targets, predicted.pushes(cut) if predicted else None)
    shares, settling = model.change(), model.settle(shock, targets.banned)
    predicted_change = predicted.win_rate_changes(cut) if predicted else np.zeros(len(cut.decks))
    rates = estimate_win_rates(cut, win_rate_drift(cut, quiet), targets.hit, predicted_change)
    if goal is None:
        verdict = judge_targets(cut, targets, shares, rates.observed_change)
    else:
        verdict = judge_goal(goal, series, cut, settling, rates)
    result = Review(
        series=series,
        patch=patch,
        cut=cut,
        goal=goal,
        prediction=predicted,
        decks=_decks_table(cut, targets, settling, shares, rates.observed_change),
        verdict=verdict,
        broke=side_effects(cut, targets, settling, shares, rates),
        moves=_moves_table(series, cut),
        outcomes=predicted.outcomes(cut, *model.ordinary_variances(shock)) if predicted else None,
        notes=(*_basis(cut, quiet), *warnings, *targets.notes, *_data_warnings(series, patch, cut, quiet)),
        make_follow_up=partial(_follow_up, series, patch, cut, targets, settling, rates, predicted, lists, cards),
    )
    if out is not None:
        result.save(out)
    return result


def _follow_up(*fields: Any) -> "FollowUp":
    from deckflux.studies.review.follow_up import FollowUp

    return FollowUp(*fields)


def _deck_lists(
    files: Sequence[Path], card_file: Path | None, prediction: Prediction | None, cut: Cut, notes: list[Note]
) -> list[DeckList]:
    """The lists in `files` or else the what-if's, under the series' names where the what-if paired them up."""
    lists = read_deck_lists(files, card_file, notes=notes) if files else prediction.lists(notes) if prediction else []
    if prediction is None:
        return lists
    aliases = Aliases(prediction.scenario.get("meta", {}).get("aliases", {}))
    return [replace(deck, archetype=aliases.resolve(deck.archetype, cut.decks) or deck.archetype) for deck in lists]


def _decks_table(cut: Cut, targets: Targets, settling: Settling, shares: Change, win_rates: Change) -> pd.DataFrame:
    sides, (low, high) = {"before": cut.before, "after": cut.after}, settling.interval
    table = {
        "archetype": cut.decks,
        **{side: sample.shares for side, sample in sides.items()},
        "settles": settling.shares,
        "low": low,
        "high": high,
        **{f"win_rate_{side}": sample.win_rates for side, sample in sides.items()},
        "moved": shares.moved,
        "win_rate_moved": win_rates.moved,
        "meant_to": np.where(targets.hit, [_MEANT_TO[each] for each in targets.direction], ""),
    }
    for side, sample in sides.items():
        size = sample.size if cut.play.has_counts else np.nan
        games = sample.games if cut.play.has_game_counts else np.full(len(low), np.nan)
        table[f"{side}_low"], table[f"{side}_high"] = share_interval(sample.shares, size)
        ends = share_interval(sample.win_rates, np.where(games > 0, games, np.nan))
        table[f"win_rate_{side}_low"], table[f"win_rate_{side}_high"] = ends
        table[f"games_{side}"] = games
    larger = np.maximum(cut.before.shares, cut.after.shares)
    order = np.argsort(-larger, kind="stable")
    return pd.DataFrame(table).iloc[order[(larger + settling.shares)[order] > 0]].reset_index(drop=True)


def _moves_table(series: MetaSeries, cut: Cut) -> pd.DataFrame:
    """The players by their last deck before the patch and their last since. `fraction` is of the origin's."""
    spells = _spells(series, cut.play.by_day, min(cut.day - _DAYS_FOLLOWED, cut.first), cut.end)
    sides = (spells[spells["end"] <= cut.day], spells[spells["start"] >= cut.day])
    before, after = (side.drop_duplicates("player", keep="last").set_index("player")["archetype"] for side in sides)
    pairs = pd.concat({"origin": before, "archetype": after}, axis=1, join="inner")
    pairs = pairs[pairs["origin"].isin(cut.decks)]
    table = pairs.groupby(["origin", "archetype"]).size().rename("players").reset_index()
    seen = table.groupby("origin")["players"].transform("sum")
    table = table.assign(fraction=table["players"] / seen, seen=seen)
    table = table.sort_values(["seen", "origin", "players"], ascending=[False, True, False], ignore_index=True)
    return table.drop(columns="seen")


def _spells(series: MetaSeries, by_day: bool, first: float, end: float) -> pd.DataFrame:
    """player, archetype, start and end, in time order: by day where the series has that, and else by period."""
    parts = [pd.DataFrame(columns=["player", "archetype"], dtype=object).assign(start=0.0, end=0.0)]
    starts, ends = series.time.starts, series.time.ends
    days: Floats = np.zeros(0)

    def add(players: pd.DataFrame, starts: Floats, ends: Floats) -> None:
        kept = (ends > first) & (ends <= end)
        rows = {key: players[key][kept].to_numpy(object) for key in ("player", "archetype")}
        parts.append(pd.DataFrame(rows, dtype=object).assign(start=starts[kept], end=ends[kept]))

    if by_day and series.days is not None and series.days.players is not None:
        days = day_numbers(series.days.players["date"])
        add(series.days.players, days, days + 1)
    has_days = np.diff(np.searchsorted(np.sort(pd.unique(days)), [starts, ends]), axis=0)[0] > 0
    if series.players is not None and not has_days.all():
        codes, periods = pd.factorize(series.players["period"])
        at = pd.Index(series.periods).get_indexer(periods)[codes]
        add(series.players, starts[at], np.where(has_days, np.inf, ends)[at])
    spells = pd.concat(parts).sort_values("start", kind="stable")
    spells = spells[~spells["archetype"].isin([unknown_of("")])]
    at, players = pd.factorize(spells["player"], use_na_sentinel=False)
    return spells.assign(player=pd.factorize(np.array([fold(str(player)) for player in players], object))[0][at])


def _basis(cut: Cut, quiet: Sequence[Cut]) -> Iterator[Note]:
    """What the numbers rest on. The first note says what is before and after."""
    play, windows = cut.play, []
    for (side, window), sample in zip(cut.windows.items(), (cut.before, cut.after), strict=True):
        amounts = [f"{counted(sample.size, 'deck')} counted"] if play.has_counts else []
        amounts += [counted(round(sample.games.sum() / 2), "game")] if cut.games_after else []
        windows.append(f"{side} is {window}" + (f" ({', '.join(amounts)})" if amounts else ""))
    settles = f"“Heading for” is the share over {cut.settling_window}, if nothing else changes."
    yield info("windows", f"{', and '.join(windows).capitalize()}. {settles}")
    if not play.by_day and (play.ends - play.starts).max() > 1:
        finding = "The series has periods, not days, so it is cut between periods."
        advice = "If it came from a dated log, review that, or import it again." if cut.play.time.is_dated else ""
        yield info("cut_between_periods", finding, advice=advice)
    if quiet:
        finding = "A clear change is more than decks moved in quiet times before. One deck in ten shows one by chance."
        yield info("drift_measured", finding)
    if not play.has_counts:
        yield info("shares_without_counts", "The shares come without counts, so all their noise is taken for drift.")


def _data_warnings(series: MetaSeries, patch: ShippedPatch, cut: Cut, quiet: Sequence[Cut]) -> Iterator[Note]:
    if series.days is not None and not cut.play.by_day:
        finding = "The shares were edited since the import, and no longer match its days, so whole periods are used."
        yield warning("shares_edited", finding)
    if cut.days_too_early:
        finding = f"The only period since the patch also holds {cut.duration(cut.days_too_early)} from before it"
        yield warning("period_holds_patch", f"{finding}, so “after” understates every change.")
    elif series.overlapping:
        finding = "These snapshots may cover days from before the patch, so “after” may understate every change."
        yield warning("snapshots_overlap_patch", finding)
    if cut.play.span(cut.before_rows)[1] > cut.day:
        finding = f"The period of {date_of(cut.first)} is the only one that begins before the patch"
        yield warning("before_holds_patch", f"{finding}, so it counts as before.")
    if not quiet:
        finding = "No quiet stretch before the patch shows how far decks usually move, so other games' figure is used."
        yield warning("drift_not_measured", finding)
    if cut.after.size < _FEW_DECKS:
        yield warning("few_decks_after", f"The shares since the patch rest on only {counted(cut.after.size, 'deck')}.")
    others = [
        (day, f"{event.label or f'the {event.kind}'} ({event.date or f'period {event.period}'})")
        for event in series.events
        if event not in patch.events and (day := series.time.day_of(event)) is not None
    ]
    if mixed := list(dict.fromkeys(name for day, name in others if cut.first < day < cut.end)):
        yield warning("other_events", f"The changes also hold the effect of {listed(mixed)}.")
    later = [name for day, name in sorted(others) if day in cut.breaks and day >= cut.end]
    if later and np.any(cut.play.ends > cut.end):
        finding = f"The data from {later[0]} on is left out, so this is where the meta was heading until then."
        yield warning("later_data_left_out", finding)

"""Entries with lists: which lie between the start and the end, and the archetypes of those that have none."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from deckflux.core.archetypes import find_archetypes
from deckflux.core.arrays import Floats, Ints
from deckflux.core.errors import InputError
from deckflux.core.names import OTHER, card_key
from deckflux.core.notes import Note, info
from deckflux.core.period_labels import is_date
from deckflux.core.played_lists import ENTRY_COLUMNS, PlayedLists, first_equal_rows
from deckflux.core.series import SeriesEvent, is_unclassified
from deckflux.core.time_axis import day_number
from deckflux.core.words import counted, listed
from deckflux.io.cleaning.periods import PeriodBins, times_of
from deckflux.io.decklists.cards import LIKENESS_OF_A_TYPO, CardData
from deckflux.io.observations import NO_ARCHETYPE, Observations, time_kind

_WEEK = 7


def with_card_aliases(
    lists: PlayedLists | None, events: Sequence[SeriesEvent], cards: CardData, notes: list[Note]
) -> tuple[PlayedLists | None, tuple[SeriesEvent, ...]]:
    """The lists and the calendar, with one name for each card that has several."""
    events = tuple(replace(event, cards=tuple(dict.fromkeys(map(cards.name_of, event.cards)))) for event in events)
    if lists is None or not cards.aliases:
        return lists, events
    cards.check_aliases(lists.cards)
    renamed = {old: new for old in lists.cards if (new := cards.name_of(old)) != old}
    if not renamed:
        return lists, events
    pairs = listed((f"{old!r} as {new!r}" for old, new in renamed.items()), 3)
    notes.append(info("cards_renamed", f"Cards with two names count as one: {pairs}.", option="card_aliases"))
    spelled = {card_key(name): name for name in (*renamed.values(), *lists.cards)}
    columns, names = pd.factorize(np.array([spelled[card_key(renamed.get(old, old))] for old in lists.cards], object))
    merging = csr_array((np.ones(len(columns), lists.copies.dtype), (np.arange(len(columns)), columns)))
    copies = (lists.copies @ merging).sorted_indices()
    entries = lists.entries.assign(list=first_equal_rows(copies)[lists.numbers])
    merged = replace(lists, entries=entries, copies=copies, cards=tuple(names)).where(np.ones(len(entries), bool))
    return replace(merged, entries=merged.entries.set_axis(entries.index)), events


def name_lists(
    observed: Observations, events: Sequence[SeriesEvent], bins: PeriodBins, notes: list[Note]
) -> tuple[PlayedLists | None, np.ndarray | None]:
    """The lists between the start and the end, each with an archetype, which is found by clustering if none is given.

    If any was found, the second value has the archetype of every observed entry. `events` are in their periods.
    """
    if observed.lists is None:
        return None, None
    entries = observed.lists.entries
    if bins.kind not in (time_kind(entries["when"]), "no dates") and entries["when"].notna().any():
        cause = f"the shares have {bins.kind} but the entries have {time_kind(entries['when'])}; date them alike"
        raise InputError(cause, observed.source)
    inside = bins.in_bounds(entries["date"] if bins.kind == "dates" else entries["when"])
    if not inside.any():
        notes.append(info("no_lists_in_range", "No entry with a list lies between the start and the end."))
        return None, None
    lists = observed.lists.where(inside)
    if observed.is_raw:
        _check_banned_cards(lists, events, observed.source)
    if not observed.is_raw or not (lists.entries["archetype"] == NO_ARCHETYPE).any():
        return lists, None
    if observed.shares is not None and "entry" not in observed.shares and (entries["archetype"] == NO_ARCHETYPE).all():
        cause = "the share list names its decks, but the entries have no archetypes; import one or the other"
        raise InputError(cause, observed.source)
    lists = _with_found_names(lists, events, bins, notes)
    names = np.full(len(entries), NO_ARCHETYPE, object)
    names[inside] = lists.entries["archetype"].to_numpy(object)
    return lists, names


def with_entry_names(rows: pd.DataFrame, names: np.ndarray | None) -> pd.DataFrame:
    """Rows of single entries or matches, with the archetypes that `name_lists` found for their entries."""
    if names is None or "entry" not in rows:
        return rows
    sides = {"archetype": "entry", "opponent": "opposing_entry"}
    decks = {
        side: pd.Series(np.where(rows[entry] < 0, rows[side].to_numpy(object), names[rows[entry]]), rows.index, object)
        for side, entry in sides.items()
        if entry in rows
    }
    return rows.assign(**decks).drop(columns=list(sides.values()), errors="ignore")


def _with_found_names(
    lists: PlayedLists, events: Sequence[SeriesEvent], bins: PeriodBins, notes: list[Note]
) -> PlayedLists:
    """Cluster the lists step by step in time. A card stops counting for similarity once it has left the game."""
    times = _entry_times(lists.entries["when"], bins)
    timed = _timed_events(events, bins)
    edges = _step_edges(times, [time for time, _ in timed], bins)
    steps = np.searchsorted(edges, times, side="right")
    cards = {card_key(card): card for card in lists.cards}
    ignored_from: dict[str, int] = {}
    for time, event in timed:
        if event.is_removal and time >= times.min():  # a card removed before the data began must have returned
            for key in cards.keys() & map(card_key, event.cards):
                ignored_from.setdefault(cards[key], int(np.searchsorted(edges, time, side="right")))
    found = np.array(find_archetypes(lists.copies, lists.cards, lists.numbers, steps, ignored_from), object)
    given = lists.entries["archetype"].to_numpy(object)
    lacking = given == NO_ARCHETYPE
    names = np.where(lacking, found if lacking.all() else _majority_names(found, given, steps), given)
    notes.append(_found_note(names[lacking], len(names)))
    return replace(lists, entries=lists.entries.assign(archetype=pd.Series(names, dtype=object)), found=True)


def _entry_times(when: pd.Series, bins: PeriodBins) -> Floats:
    """Each entry's time on the scale of the bins. One in a patch without shares follows those of the patch before."""
    if bins.kind == "no dates":
        return np.full(len(when), bins.starts[0])
    if bins.kind != "patches":
        return times_of(when)
    placed = bins.rows_of(when)
    return np.maximum.accumulate(placed) + np.where(placed < 0, 0.5, 0.0)


def _timed_events(events: Sequence[SeriesEvent], bins: PeriodBins) -> list[tuple[float, SeriesEvent]]:
    """The events that have a time on the scale of the bins, in order."""
    timed = []
    for event in events:
        if bins.kind == "dates" and is_date(date := event.date or event.period):
            timed.append((day_number(date), event))
        elif event.period in bins.labels:
            timed.append((float(bins.starts[bins.labels.index(event.period)]), event))
    return sorted(timed, key=lambda pair: pair[0])


def _check_banned_cards(lists: PlayedLists, events: Sequence[SeriesEvent], source: str) -> None:
    """Refuse a banned card that no list has but that resembles one: a card is banned for being played."""
    played = set(map(card_key, lists.cards))
    for event in (event for event in events if event.kind == "ban" and event.period is not None):
        for card in (card for card in event.cards if card_key(card) not in played):
            if close := get_close_matches(card, set(lists.cards) - set(event.cards), 1, LIKENESS_OF_A_TYPO):
                cause = f"no list has the banned card {card!r}; if it is {close[0]!r}, correct the calendar"
                place = f"the ban of {event.date or event.period}"
                raise InputError(f"{cause}, and if not, take it out", source, place, code="misspelt_ban")


def _step_edges(times: Floats, event_times: Sequence[float], bins: PeriodBins) -> Floats:
    """When the steps of clustering begin: at periods, events and every week, so period length changes no name."""
    if bins.kind != "dates":
        return np.unique(times)
    first = times.min() - (times.min() - bins.starts[0]) % _WEEK
    weeks = np.arange(first, times.max() + 1, _WEEK)
    return np.unique(np.concatenate([weeks, bins.starts, bins.ends, event_times]))


def _majority_names(found: np.ndarray, given: np.ndarray, steps: Ints) -> np.ndarray:
    """For each entry, the name that most of its cluster's named entries have had so far; else the cluster's."""
    rows = pd.DataFrame({"step": steps, "found": found, "given": given})
    labelled = rows[~rows["given"].isin([NO_ARCHETYPE, OTHER]) & (rows["found"] != OTHER)]
    counts = labelled.groupby(["found", "given", "step"]).size().groupby(["found", "given"]).cumsum().rename("so_far")
    leaders = counts.reset_index().sort_values(["step", "so_far"], kind="stable")
    leaders = leaders[leaders["so_far"] == leaders.groupby("found")["so_far"].cummax()]
    if leaders.empty:
        return found
    usual = pd.merge_asof(rows[["step", "found"]], leaders, on="step", by="found")["given"]
    return np.where(usual.isna(), found, usual.to_numpy(object))


def _found_note(names: np.ndarray, entries: int) -> Note:
    decks = counted(sum(not is_unclassified(name) for name in set(names)), "archetype")
    whose = "" if len(names) == entries else f" for {counted(len(names), 'entry')} of {entries:,}"
    found = (
        f"Archetypes were found, not given{whose}: similar lists make {decks}, named by their distinctive cards, and "
        f"{np.mean(names == OTHER):.1%} of the lists fit none."
    )
    return info("archetypes_found", found, option="aliases", advice="Rename or merge them with --aliases.")


def entries_in_periods(lists: PlayedLists, bins: PeriodBins) -> pd.DataFrame:
    """The entries with `period`, the last one begun by their time, and `is_placed`, whether they lie within it."""
    entries = lists.entries
    at = np.where(entries["when"].isna() & (bins.kind != "no dates"), -1, bins.rows_of(entries["when"]))
    return entries.drop(columns="when").assign(period=np.maximum.accumulate(at).clip(0), is_placed=at >= 0)


def labelled_lists(lists: PlayedLists, entries: pd.DataFrame, bins: PeriodBins) -> PlayedLists:
    """The series' lists, from what `entries_in_periods` gave. Entries outside the periods have the period None."""
    labels = np.array([*bins.labels, None], object)[entries["period"].where(entries["is_placed"], -1)]
    entries = entries.assign(period=pd.Series(labels, dtype=object), archetype=entries["archetype"].infer_objects())
    return replace(lists, entries=entries[list(ENTRY_COLUMNS)])

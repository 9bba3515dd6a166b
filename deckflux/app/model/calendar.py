"""A data set's one calendar: the rows in its files, with the user's edits on top. Every tab reads the data with it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

from deckflux.app.model.forms import Choices, typed_count
from deckflux.app.model.work import CalendarRow, Change, DataSet, Draft, digest_of
from deckflux.core.errors import InputError
from deckflux.core.names import card_key, decks_named, find_card_name
from deckflux.core.period_labels import is_version, iso_day
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.core.time_axis import day_number
from deckflux.io.limits import MAX_PERIODS


def calendar_of(in_files: MetaSeries, data: DataSet) -> dict[CalendarRow, SeriesEvent]:
    """Each row with its event, in time order.

    A row of the files gets its id from what it says, so an edit or a removal outlasts a newer upload.
    """
    rows, seen = {}, Counter[str]()
    own = {name for row in data.calendar for name in (row.id, _content(row))}
    for event in in_files.events:
        row = CalendarRow(
            when=iso_day(event.date or ("" if event.period is None else event.period)),
            kind=event.kind,
            label=event.label,
            cards=event.cards,
            decks=event.archetypes,
            copies=event.copies,
        )
        seen[name := digest_of([row.when, row.kind, row.label, row.cards])] += 1  # not its decks, which can be renamed
        row = row.replace(id=f"{name[:8]}.{seen[name]}")
        if own.union(data.removed_rows).isdisjoint([row.id, _content(row), f"{row.kind} {row.when}"]):
            rows[row] = event
    rows |= {row: _event_of(row, in_files) for row in data.calendar}
    return dict(sorted(rows.items(), key=lambda item: in_files.time.announced_day_of(item[1]) or 0))


def with_calendar(in_files: MetaSeries, data: DataSet) -> MetaSeries:
    if not (data.calendar or data.removed_rows):
        return in_files
    notes = tuple(note for note in in_files.notes if note.code != "calendar")  # which counts the files' rows
    return replace(in_files, events=tuple(calendar_of(in_files, data).values()), notes=notes)


def _content(row: CalendarRow) -> str:
    """What two rows share if they are one event, whatever each calls it."""
    return digest_of([row.when, row.kind, sorted(map(card_key, row.cards)) or sorted(row.decks) or row.label])


def _event_of(row: CalendarRow, series: MetaSeries) -> SeriesEvent:
    """A row that has no place in this data, as a date among numbered periods has none, is kept and does nothing."""
    event = SeriesEvent(None, row.kind, row.label, None, row.cards, row.decks, row.copies)
    with suppress(ValueError):
        return series.time.place(replace(event, date=date.fromisoformat(row.when).isoformat()))
    with suppress(ValueError):
        return replace(event, period=series.find_period(row.when))
    return replace(event, period=int(row.when)) if row.when.isdecimal() and not series.time.is_dated else event


def with_row(data: DataSet, row: CalendarRow, in_files: MetaSeries) -> DataSet:
    """Save a row in place of the one with its id, or say what is wrong with it."""
    row = row.replace(when=_checked_time(row.when, in_files), copies=row.copies if row.kind == "limit" else None)
    rows = calendar_of(in_files, data)
    if any(each.id != row.id and _content(each) == _content(row) for each in rows):
        raise InputError(f"the calendar has this {row.kind} already; edit that row")
    by_id = {each.id: each for each in data.calendar} | {row.id: row}
    return data if row in rows else data.replace(calendar=tuple(by_id.values()))


def without_row(data: DataSet, row_id: str) -> DataSet:
    kept = tuple(row for row in data.calendar if row.id != row_id)
    return data.replace(calendar=kept, removed_rows=tuple(dict.fromkeys([*data.removed_rows, row_id])))


def _checked_time(text: str, series: MetaSeries) -> str:
    if is_version(series.periods[0]):
        return str(series.find_period(text))
    if not series.time.is_dated:
        return str(typed_count(text, "Period", int(series.periods[0]), MAX_PERIODS))
    try:
        return date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        raise InputError(f"“Date” takes a day such as {iso_day(series.periods[-1])}, not {text!r}") from None


class LaterRow(NamedTuple):
    """A row that falls after a what-if's start: the changes that stand for it, or why there are none."""

    row: CalendarRow
    changes: tuple[Change, ...] = ()
    reason: str = ""


def later_rows(in_files: MetaSeries, data: DataSet, choices: Choices) -> Iterator[LaterRow]:
    """Announced changes happen with and without each patch. A start in the past knows nothing of what came later."""
    setup, time = choices.setup, in_files.time
    start = day_number(setup.last_day) + 1 if setup.last_day else time.ends[time.rows[setup.start.period]]
    tried = {name for patch in data.patches for keys in patch.events for name in _subjects(keys)}
    for row, event in calendar_of(in_files, data).items():
        if (day := time.announced_day_of(event)) is None or day < start:
            continue
        period = int((day - start) // setup.period_days) + 1
        events = _events_for(row, event, choices)
        if start < min(in_files.end_day, time.ends[-1]) or day < in_files.end_day:
            yield LaterRow(row, reason="later than your start")
        elif period > max(setup.periods, data.last_period):
            yield LaterRow(row, reason="further off than you look ahead")
        elif not events:
            yield LaterRow(row, reason="naming no simulated card or deck")
        elif not (events := [keys for keys in events if tried.isdisjoint(_subjects(keys))]):
            yield LaterRow(row, reason="tried by one of your patches")
        else:
            yield LaterRow(row, tuple(Change(id=row.id, keys={"period": period} | keys) for keys in events))


def _subjects(keys: dict[str, Any]) -> list[str]:
    """The cards or decks that an event changes; else its kind."""
    names = [keys.get(key, []) for key in ("card", "cards", "archetypes")]
    return [card_key(name) for each in names for name in ([each] if isinstance(each, str) else each)] or [keys["kind"]]


def _events_for(row: CalendarRow, event: SeriesEvent, choices: Choices) -> list[dict[str, Any]]:
    """A calendar gives no sizes, so each change has the usual one."""
    is_change, usual = row.kind in ("nerf", "buff"), Draft()
    known = choices.cards if is_change else choices.bannable
    cards = [card for name in row.cards if (card := find_card_name(name, known))]
    decks = [deck for name in row.decks for deck in decks_named(name, choices.decks, choices.setup.aliases)]
    if event.group == "expansion":
        return [{"kind": "expansion", "new_decks": usual.new_decks}]
    if row.kind == "unban" and row.cards and not cards:
        once_run = [card for card, players in choices.setup.catalogue.once_ran.items() if players]
        back = [name for name in row.cards if decks or find_card_name(name, once_run)]
        return [{"kind": "unban", "cards": back, "adopters": decks}] if back else []
    if cards and is_change:
        return [{"kind": row.kind, "card": card, "change": "stat"} for card in cards]
    if cards and (event.is_removal or row.kind == "limit"):
        return [{"kind": "ban", "cards": cards, "limit": event.spared_copies, "replace": "adapt"}]
    if decks and event.is_removal:
        return [{"kind": "ban", "archetypes": decks}]
    kind, change = "buff" if event.direction > 0 else "nerf", event.direction * abs(usual.points) / 100
    return [{"kind": kind, "archetypes": decks, "win_rate_change": change}] if decks and change else []

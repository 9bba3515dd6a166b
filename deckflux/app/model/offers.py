"""Check an upload before it joins a data set: the ways in which it reads, and what each would add or replace."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import pandas as pd

from deckflux.app.model.loaded import LoadedData
from deckflux.app.model.reading import Bundle, bundle_key
from deckflux.app.model.uploads import with_unique_names
from deckflux.app.model.work import DataSet, Files, Role, StoredFile
from deckflux.app.wording import period_text
from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.core.series import MetaSeries, Period, SeriesEvent
from deckflux.core.words import counted, listed

Held = tuple[Role, StoredFile]


@dataclass(frozen=True)
class Offer:
    """One way to take an upload."""

    replaced: tuple[Held, ...]
    gains: tuple[str, ...] = ()
    losses: tuple[str, ...] = ()  # what it changes or removes
    notes: tuple[Note, ...] = ()
    error: InputError | None = None


def with_upload(data: DataSet, replaced: Collection[Held]) -> DataSet:
    """The data set with the waiting files in place of these. A file whose name is still taken gets a number."""
    held = [each for each in dict.fromkeys([*data.every_file, *data.forms.upload.every_file]) if each not in replaced]
    for role in {role for role, _ in (*held, *replaced)}:
        named = with_unique_names((file.name, file.digest) for its, file in held if its == role)
        data = data.replace(**{role: [StoredFile(name=name, digest=digest) for name, digest in named]})
    return data.replace(forms=data.forms.replace(upload=Files()))


def offers_for(now: LoadedData) -> list[Offer]:
    """To add the waiting files comes first. Where that fails or alters the old data, they can replace old files."""

    def offers() -> list[Offer]:
        new = now.data.forms.upload.every_file
        roles, names = {role for role, _ in new}, {(role, fold(file.name)) for role, file in new}
        old = [each for each in now.data.every_file if each[0] in roles and each not in new]
        cards = tuple(each for each in old if each[0] == "card_files")  # there is only one
        namesakes = tuple(each for each in old if (each[0], fold(each[1].name)) in names or each in cards)
        found = {each: _offer(now, each) for each in dict.fromkeys([cards, namesakes])}
        last = found[namesakes]
        while last.error and now.start_error() and (refused := _at_fault(last, now.data)):
            last = found[last.replaced + refused] = _offer(now, last.replaced + refused)
        if all(offer.error or offer.losses for offer in found.values()) and tuple(old) not in found:
            found[tuple(old)] = _offer(now, tuple(old))
        first, *others = found.values()
        if all(offer.error for offer in found.values()):
            return [found[namesakes]]  # in which the files have their own names
        return [first, *(offer for offer in others if not offer.error)]

    return now.cache.get("offers", (bundle_key(now.data), now.data.settings, now.data.forms.upload), offers)


def _at_fault(offer: Offer, data: DataSet) -> tuple[Held, ...]:
    """The old files that the offer's error names. It may name a file inside a zip."""
    named, gone = str(offer.error and offer.error.file), [*offer.replaced, *data.forms.upload.every_file]
    return tuple(each for each in data.every_file if named.startswith(each[1].name) and each not in gone)


def _offer(now: LoadedData, replaced: tuple[Held, ...]) -> Offer:
    then = replace(now, data=with_upload(now.data, replaced))
    if error := then.start_error():
        return Offer(replaced, error=error)
    after = then.bundle
    if now.start_error():
        return Offer(replaced, ("The data can then be read.",), notes=(*after.series.notes, *after.notes))
    before = now.bundle
    gains, losses = list(_differences(before, after, "Adds")), list(_differences(after, before, "Removes"))
    losses += _changes(before, after if then.data.lists != now.data.lists else replace(after, lists=before.lists))
    if then.data.card_files != now.data.card_files:
        gains.append("Gives costs, types and sets to the cards whose lists do not state them.")
    known = (*before.series.notes, *before.notes)
    notes = tuple(after.without_folder(note) for note in (*after.series.notes, *after.notes) if note not in known)
    if not gains and not losses:
        return Offer(replaced, notes=notes, error=InputError("these files hold nothing that the data set lacks"))
    return Offer(replaced, tuple(gains), tuple(losses), notes)


def _differences(one: Bundle, other: Bundle, verb: str) -> Iterator[str]:
    """What the `other` has and the `one` lacks."""
    series, had = other.series, one.series
    if periods := [period for period in series.periods if period not in had.periods]:
        yield f"{verb} {_periods(series, periods)}."
    named = {
        "deck": [deck for deck in series.archetypes if deck not in had.archetypes],
        "calendar row": [row.label or row.kind for row in _rows(series) if row not in _rows(had)],
        "deck list": sorted(_lists(other).keys() - _lists(one).keys()),
    }
    yield from (f"{verb} {counted(len(names), noun)}: {listed(names, 4)}." for noun, names in named.items() if names)
    if series.lists is not None and had.lists is None:
        yield f"{verb} the lists of {counted(len(series.lists.entries), 'entry')}."
    if series.players is not None and had.players is None:
        yield f"{verb} the record of which player chose which deck."


def _changes(before: Bundle, after: Bundle) -> Iterator[str]:
    (old, old_pairs), (new, new_pairs) = _sums(before.series), _sums(after.series)
    both = [period for period in after.series.periods if period in before.series.periods]
    for what, was, now in (("shares", old, new), ("matchups", old_pairs, new_pairs)):
        if changed := [period for period in both if was.get(period) != now.get(period)]:
            yield f"Changes the {what} of {_periods(after.series, changed)}."
    if after.series.end_day != before.series.end_day and after.series.periods == before.series.periods:
        yield f"Moves the data's end by {counted(abs(after.series.end_day - before.series.end_day), 'day')}."
    old_lists = _lists(before)
    if names := [name for name, cards in _lists(after).items() if old_lists.get(name, cards) != cards]:
        yield f"Changes {counted(len(names), 'deck list')}: {listed(names, 4)}."


def _sums(series: MetaSeries) -> list[dict[object, int]]:
    """By period, a checksum of the shares and one of the matchups, whichever way round each pair is given."""
    shares, pairs = series.shares, series.matchups
    edges = pd.DataFrame({"edge": (pairs["win_rate"].astype(float) - 0.5).abs(), "games": pairs["games"].astype(float)})
    edges["winner"] = pairs["archetype"].astype(str).where(pairs["win_rate"] > 0.5, pairs["opponent"].astype(str))
    tables = (
        (shares.drop(columns="period"), shares),
        (edges.assign(winner=edges["winner"].where(edges["edge"] > 0)), pairs),
    )
    hashed = ((pd.util.hash_pandas_object(rows.round(9), index=False), of["period"]) for rows, of in tables)
    return [dict(hashes.groupby(periods, observed=True).sum().items()) for hashes, periods in hashed]


def _rows(series: MetaSeries) -> list[SeriesEvent]:
    """The calendar, without the periods of dated rows, which depend on how far the data goes."""
    return [replace(row, period=row.date or row.period) for row in series.events if row.date or row.period is not None]


def _lists(bundle: Bundle) -> dict[str, object]:
    return {deck.name: (deck.cards, deck.weight) for deck in bundle.lists}


def _periods(series: MetaSeries, periods: list[Period]) -> str:
    unit = "week" if series.period_days == 7 else "period"
    first, last = (period_text(series, periods[end]) for end in (0, -1))
    span = first if len(periods) == 1 else f"{first.partition(' to ')[0]} to {last.rpartition(' to ')[2]}"
    return f"{counted(len(periods), unit)} ({span})"

"""The decks that a patch was meant to move: those that it names, and those whose lists hold its cards."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from deckflux.core.arrays import Bools, Floats
from deckflux.core.cards import DeckList
from deckflux.core.names import Aliases, card_key, matches, unknown
from deckflux.core.series import MetaSeries, SeriesEvent
from deckflux.io.files import StrPath
from deckflux.studies.card_holders import CardRecords
from deckflux.studies.review.patch import Cut, Patch
from deckflux.studies.timeline import period_spans

_DIRECTIONS = {"nerf": -1, "ban": -1, "restrict": -1, "restriction": -1, "buff": 1, "unban": 1}
_LEAST_COPIES = 0.5  # in the mean list of a deck that holds a card
_LIST_DAYS = 56


@dataclass(frozen=True, eq=False)
class Targets:
    """Arrays are `[deck]`."""

    hit: Bools
    pushed: Floats  # -1 if the patch hurts the deck, 1 if it helps; 0 if it does both, neither, or does not say
    owns: Floats  # the deck's part of all played copies of the changed cards, at most 1; 1 for a deck that is named
    banned: Bools
    warnings: tuple[str, ...] = ()


def find_targets(
    series: MetaSeries,
    patch: Patch,
    cut: Cut,
    lists: Sequence[DeckList] = (),
    holders: StrPath | None = None,
    predicted_hits: Sequence[str] = (),
) -> Targets:
    """A card's holders come from the first that knows any of: `holders`, `lists`, the series' lists, the bundled table.

    If the calendar leaves the decks unknown, they are the `predicted_hits` of a what-if.
    """
    names, shares = cut.timeline.names, np.maximum(cut.before.shares, 1e-9)
    aliases, records = Aliases({}, series.aliases), CardRecords.read(holders)
    hurt, helped, banned, owns = (np.zeros(len(names)) for _ in range(4))
    warnings, unheld = [], []

    def add(event: SeriesEvent, decks: Floats, owned: Floats) -> None:
        direction = _DIRECTIONS.get(event.kind, 0)
        for total, applies in ((hurt, direction <= 0), (helped, direction >= 0), (banned, event.kind == "ban")):
            total += decks * applies
        owns[:] += decks * owned

    def by_deck(values: Mapping[str, float]) -> Floats:
        found = np.zeros(len(names))
        for pattern, value in values.items():
            own = aliases.resolve(pattern, names)
            found[[name == own if own else matches(pattern, name) for name in names]] = value
        return found

    for event in patch.events:
        for name in event.archetypes:
            add(event, decks := by_deck({name: 1.0}), np.ones(len(names)))
            if not decks.any():
                warnings.append(f"The calendar names a deck that was not played ({unknown('archetype', name, names)}).")
        for card in () if event.archetypes else event.cards:
            sources = (by_deck(copies) for copies in _copies(card, event, series, cut, lists, records))
            if (copies := next((each for each in sources if each.max() >= _LEAST_COPIES), None)) is None:
                unheld.append(card)
            else:
                add(event, (copies >= _LEAST_COPIES) * 1.0, np.minimum(copies, 1) * shares * copies / (shares @ copies))
    if not owns.any() and (decks := by_deck(dict.fromkeys(predicted_hits, 1.0))).any():
        add(patch.events[0], decks, shares / (shares @ decks))
    elif unheld:
        advice = "Name the decks in the calendar's archetypes column, or give --decks or --holders."
        warnings.append(f"No deck is known to hold {', '.join(map(repr, unheld))}. {advice}")
    pushed = (helped > 0) * 1.0 - (hurt > 0)
    return Targets(hurt + helped > 0, pushed, np.minimum(owns, 1), banned > 0, tuple(warnings))


def _copies(
    card: str, event: SeriesEvent, series: MetaSeries, cut: Cut, lists: Sequence[DeckList], records: CardRecords
) -> Iterator[Mapping[str, float]]:
    """By deck, the mean copies in a list, as each source has them. Later sources are slow, and seldom asked."""
    if records.holders:
        yield _in_records(card, event, records)
    yield _in_lists(card, lists)
    yield _in_series(card, series, cut, is_back=event.kind == "unban")
    yield _in_records(card, event, records)


def _in_records(card: str, event: SeriesEvent, records: CardRecords) -> dict[str, float]:
    return {row.archetype: row.copies for row in records.holders_of(card, event.label)}


def _in_lists(card: str, lists: Sequence[DeckList]) -> dict[str, float]:
    key, totals = card_key(card), dict[str, Floats]()
    for deck in lists:
        copies = sum(card_key(each.name) == key for each in deck.cards)
        totals[deck.archetype] = totals.get(deck.archetype, 0) + deck.weight * np.array([copies, 1.0])
    return {name: float(copies / weight) for name, (copies, weight) in totals.items() if weight}


def entry_days(series: MetaSeries) -> Floats:
    """`[entry]`: the day of each entry that has a list or, without one, the start of its period."""
    assert series.lists is not None
    entries = series.lists.entries
    if entries["date"].notna().all():
        return np.asarray(entries["date"].to_numpy("datetime64[D]").astype(float))
    starts = dict(zip(series.periods, period_spans(series)[0], strict=True))
    return np.array([starts.get(period, np.nan) for period in entries["period"]])


def _in_series(card: str, series: MetaSeries, cut: Cut, is_back: bool) -> dict[str, float]:
    """From the lists played before the patch; for a card that it brings back, from those played since."""
    if series.lists is None:
        return {}
    columns = [at for at, name in enumerate(series.lists.cards) if card_key(name) == card_key(card)]
    days, entries = entry_days(series), series.lists.entries
    first, end = (
        (cut.day, cut.end) if is_back else (min(cut.day - _LIST_DAYS, *cut.timeline.span(cut.before_rows)), cut.day)
    )
    entries = entries[(days >= first) & (days < end)]
    copies = series.lists.copies[:, columns].sum(axis=1)[entries["list"].to_numpy()]
    means = entries.assign(copies=copies).groupby("archetype")["copies"].mean()
    return {str(name): float(mean) for name, mean in means.items() if mean}

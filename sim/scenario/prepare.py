"""Read a scenario's files and check that they fit together."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from deckflux.core.cards import DeckList
from deckflux.core.errors import InputError
from deckflux.core.names import Aliases, fold, nearest, unknown
from deckflux.core.series import MetaSeries, Period, Snapshot, is_unclassified
from deckflux.io.decklists.powers import apply_card_powers
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.load import Preparation, load, warnings_of
from deckflux.sim import limits
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.rule import steadied
from deckflux.sim.choice.segments import BehaviourFile, Ranges, Segment, stated_keys
from deckflux.sim.events import Expansion, NewDeck
from deckflux.sim.events.replay import observations
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.setup import ScenarioLike, Setup, as_scenario


def prepare(given: ScenarioLike, series: MetaSeries | None = None) -> Setup:
    """Read what the scenario names. Pass `series` if its [meta] data has been loaded already."""
    if isinstance(given, Setup):
        return given
    scenario = as_scenario(given)
    series = series or load_series(scenario)
    if scenario.meta.prior_games is not None:
        series = replace(series, prior_games=scenario.meta.prior_games)
    aliases = _aliases(scenario, series)
    observed = _observed_periods(scenario, series)
    labels = observed if scenario.meta.replay else tuple(range(scenario.periods + 1))
    _check_event_periods(scenario, len(labels) - 1)
    shares = series.share_table().loc[list(observed)]
    archetypes = _simulated_archetypes(scenario, series, shares, aliases)
    _check_size(scenario, len(archetypes), len(labels))
    starters = shares.iloc[0]
    start = series.snapshot(observed[0], archetypes=[n for n in archetypes if starters[n] or not scenario.meta.replay])
    lists, unused, warnings = _match_lists(scenario, series, archetypes, aliases)
    behaviour, fitted_ranges, steadying = _behaviour(scenario, start)
    return Setup(
        scenario=scenario,
        start=_with_listed_classes(start, lists),
        period_labels=labels,
        period_days=scenario.period_days or series.period_days or 7.0,
        prior_games=series.prior_games,
        behaviour=behaviour,
        fitted_ranges=fitted_ranges,
        segments=segments_of(scenario, behaviour),
        aliases=aliases,
        lists=lists,
        unused_lists=unused,
        replay=observations(series, observed, archetypes) if scenario.meta.replay else (),
        source=series.name,
        synthetic=series.synthetic,
        notes=(*_start_notes(scenario, series, start), *steadying, *series.notes),
        warnings=(*warnings_of(series), *warnings, *_thin_data_warnings(start)),
    )


def load_series(scenario: Scenario) -> MetaSeries:
    data = scenario.meta.data
    try:
        options = Preparation.of(scenario.meta.prepare).relative_to(scenario.path("")).given()
    except InputError as error:
        raise InputError(str(error), scenario.file, "meta.prepare") from None
    if isinstance(data, MetaSeries):
        return load(data, **options)
    return load([_existing(scenario, path, "meta.data") for path in data], **options)


def _existing(scenario: Scenario, written: str, place: str) -> Path:
    path = scenario.path(written)
    if not path.exists():
        beside = nearest(path.name, (each.name for each in path.parent.glob("*")), most=1)
        hint = f"did you mean {beside[0]!r}?" if beside else "paths are relative to the scenario file"
        raise InputError(f"there is no file or folder {str(path)!r}; {hint}", scenario.file, place)
    return path


def _stated_new_decks(scenario: Scenario) -> list[NewDeck]:
    events = (event for _, event in scenario.placed_events() if isinstance(event, Expansion))
    return [deck for event in events for deck in event.stated_decks]


def _aliases(scenario: Scenario, series: MetaSeries) -> Aliases:
    aliases = Aliases(scenario.meta.aliases, dict(series.aliases))
    known = [*series.archetypes, *(deck.name for deck in _stated_new_decks(scenario))]
    for alias, target in scenario.meta.aliases.items():
        if aliases.resolve(alias, known) is None:
            raise InputError(unknown("archetype", target, known), scenario.file, f"meta.aliases.{alias}")
    return aliases


def _observed_periods(scenario: Scenario, series: MetaSeries) -> tuple[Period, ...]:
    """The start and, in a replay, the periods that follow it."""
    meta = scenario.meta
    try:
        start = series.periods[0 if meta.replay else -1] if meta.start is None else series.find_period(meta.start)
    except InputError as error:
        raise InputError(error.cause, scenario.file, "meta.start") from None
    if not meta.replay:
        return (start,)
    following = series.periods[series.periods.index(start) :]
    wanted = scenario.periods if "periods" in scenario.model_fields_set else min(len(following) - 1, limits.MAX_PERIODS)
    if not 0 < wanted < len(following):
        cause = f"the series has {len(following) - 1} periods after {start} to replay, and {max(wanted, 1)} are needed"
        raise InputError(cause, scenario.file, "meta.replay")
    return following[: wanted + 1]


def _check_event_periods(scenario: Scenario, last: int) -> None:
    for place, event in scenario.placed_events():
        if event.period > last:
            cause = f"period {event.period} is after the last period, {last}; raise periods, or move the event"
            raise InputError(cause, scenario.file, place)


def _simulated_archetypes(scenario: Scenario, series: MetaSeries, shares: pd.DataFrame, aliases: Aliases) -> list[str]:
    """Decks that reach `min_share` or that an event names, the largest at the start first."""
    peaks = shares.max()
    named = {
        aliases.resolve(name, series.archetypes)
        for _, event in scenario.placed_events()
        for name in event.named_archetypes()
    }
    named -= {deck.name for deck in _stated_new_decks(scenario)}
    if pooled := [name for name in named if name and is_unclassified(name)]:
        raise InputError(
            f"{pooled[0]!r} pools unlike decks, so it is not simulated and no event can name it", scenario.file
        )
    floor = max(scenario.meta.min_share, np.finfo(float).tiny)
    order = shares.iloc[0].sort_values(ascending=False, kind="stable").index
    kept = [name for name in order if peaks[name] >= floor or name in named]
    if not shares.iloc[0][kept].sum() > 0:
        cause = f"no classified deck has a share of {scenario.meta.min_share:g} or more in period {shares.index[0]}"
        raise InputError(cause, scenario.file, "meta.min_share")
    return kept


def _check_size(scenario: Scenario, archetypes: int, periods: int) -> None:
    for events in scenario.arms().values():
        expansions = (event.new_decks for event in events if isinstance(event, Expansion))
        decks = archetypes + sum(new if isinstance(new, int) else len(new) for new in expansions)
        if decks > limits.MAX_ARCHETYPES:
            cause = f"{decks:,} archetypes are more than the limit of {limits.MAX_ARCHETYPES:,}; raise meta.min_share"
            raise InputError(cause, scenario.file)
        if (cells := periods * decks**2 * (len(scenario.arms()) + 1)) > limits.MAX_MATCHUP_CELLS:
            cause = f"periods × archetypes² × runs is {cells:,}, more than the limit of {limits.MAX_MATCHUP_CELLS:,}"
            raise InputError(f"{cause}; use fewer periods or candidates, or raise meta.min_share", scenario.file)


def _read_lists(scenario: Scenario) -> list[DeckList]:
    meta = scenario.meta
    card_file = _existing(scenario, meta.card_file, "meta.card_file") if meta.card_file else None
    paths = [_existing(scenario, path, "meta.decks") for path in meta.decks]
    lists = read_deck_lists(paths, card_file) if paths else []
    for name, file in {deck.name: deck.list_file for deck in _stated_new_decks(scenario)}.items():
        if file:
            found = read_deck_lists([_existing(scenario, file, f"the list of {name!r}")], card_file)
            own = [deck for deck in found if fold(deck.archetype) == fold(name)]
            lists += [replace(deck, archetype=name) for deck in own or found]
    return apply_card_powers(lists, _existing(scenario, meta.powers, "meta.powers")) if meta.powers else lists


def _match_lists(
    scenario: Scenario, series: MetaSeries, archetypes: Sequence[str], aliases: Aliases
) -> tuple[dict[str, tuple[DeckList, ...]], tuple[DeckList, ...], list[str]]:
    """Lists by archetype, the lists that no simulated deck uses, and a warning if some match no archetype at all."""
    simulated = [*archetypes, *(deck.name for deck in _stated_new_decks(scenario))]
    lists: dict[str, tuple[DeckList, ...]] = {}
    unused = []
    for deck in _read_lists(scenario):
        if name := aliases.resolve(deck.archetype, simulated):
            _check_deck_size(deck, scenario.rules.deck_size)
            lists[fold(name)] = (*lists.get(fold(name), ()), deck)
        else:
            unused.append(deck)
    strays = sorted({deck.archetype for deck in unused if aliases.resolve(deck.archetype, series.archetypes) is None})
    if not strays:
        return lists, tuple(unused), []
    bare = [name for name in archetypes if fold(name) not in lists] or archetypes
    named = (f"{name!r} (nearest: {', '.join(map(repr, nearest(name, bare, 2))) or 'none'})" for name in strays)
    cause = f"these deck lists match no archetype: {'; '.join(named)}. Pair them up in [meta] aliases"
    if not lists:
        raise InputError(cause, scenario.file, "meta.decks")
    return lists, tuple(unused), [f"{cause[0].upper()}{cause[1:]}; until then no card change reaches those decks."]


def _check_deck_size(deck: DeckList, size: int) -> None:
    if len(deck.cards) != size:
        cause = f"the list has {len(deck.cards)} cards, but a deck holds {size}; mend it, or set [rules] deck_size"
        raise InputError(cause, deck.source, ", ".join(filter(None, [deck.archetype, deck.name])))


def _with_listed_classes(start: Snapshot, lists: dict[str, tuple[DeckList, ...]]) -> Snapshot:
    """Where the series has no class for a deck, take the one on its list."""
    spelled = {fold(name): name for name in start.classes}
    listed = (next((deck.deck_class for deck in lists.get(fold(name), ())), "") for name in start.archetypes)
    classes = (own or spelled.setdefault(fold(other), other) for own, other in zip(start.classes, listed, strict=True))
    return replace(start, classes=tuple(classes))


def _behaviour(scenario: Scenario, start: Snapshot) -> tuple[Behaviour, Ranges, list[str]]:
    """The common behaviour, a fit's intervals, and a note if a default had to give way."""
    table = scenario.behaviour
    if table.file:
        source = BehaviourFile.load(_existing(scenario, table.file, "behaviour.file"))
    else:
        source = BehaviourFile.preset(table.preset or "default", scenario.file)
    stated = stated_keys(table)
    ranges = {key: ends for key, ends in source.intervals.items() if key not in stated}
    behaviour = source.behaviour.model_copy(update=stated)
    strength, key = behaviour.frequency_strength, "frequency_strength"
    assumed = key not in stated and key not in ranges and strength == Behaviour().frequency_strength
    steady = steadied(behaviour, start.shares) if assumed and behaviour.anchor == 1 else behaviour
    note = (
        f"{key} is {steady.frequency_strength:g} in place of the default {strength:g}, under which decks of such "
        "similar shares would drift apart with no event. State it in [behaviour] to have your own value."
    )
    return steady, ranges, [note] * (steady != behaviour)


def segments_of(scenario: Scenario, common: Behaviour) -> tuple[Segment, ...]:
    total = sum(table.share for table in scenario.segments)
    return tuple(
        Segment(table.name, table.share / total, common.model_copy(update=stated_keys(table)))
        for table in scenario.segments
    ) or (Segment("everyone", 1.0, common),)


def _start_notes(scenario: Scenario, series: MetaSeries, start: Snapshot) -> list[str]:
    rows = series.shares[(series.shares["period"] == start.period) & (series.shares["share"] > 0)]
    pooled = rows["archetype"].map(is_unclassified).astype(bool)
    small = rows[~pooled & ~rows["archetype"].isin(start.archetypes)]
    notes = [f"The start is period {start.period} of {series.name}, with {len(start.archetypes)} archetypes."]
    if pooled.any():
        notes.append(
            f"Unclassified decks ({rows['share'][pooled].sum():.1%} of play) are left out; shares are of the rest."
        )
    if len(small):
        notes.append(
            f"{len(small)} decks below {scenario.meta.min_share:.2%} ({small['share'].sum():.1%} of play) are left out."
        )
    if scenario.meta.prior_games is not None:
        notes.append(f"Whatever the series says, counted win rates are shrunk by {series.prior_games:g} games at 50%.")
    if start.filled.any():
        notes.append(
            f"{start.filled.sum() // 2} unseen matchups ({start.shares @ start.filled @ start.shares:.1%} of games) "
            "are filled in from the two decks' strengths."
        )
    return notes


def _thin_data_warnings(start: Snapshot) -> list[str]:
    unseen = start.shares @ start.filled @ start.shares
    if start.filled.any() and start.filled.sum() == len(start.shares) * (len(start.shares) - 1):
        return ["The starting period has no matchups, so every pair is assumed to be even."]
    return [f"{unseen:.0%} of games are in matchups that were never observed and are filled in."] * bool(unseen > 0.25)

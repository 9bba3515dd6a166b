"""Read a scenario's files and check that they fit together."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import Aliases, fold, nearest, unknown
from deckflux.core.notes import Note, info, warning
from deckflux.core.period_labels import with_missing
from deckflux.core.series import MetaSeries, Period, is_unclassified
from deckflux.core.time_axis import date_of
from deckflux.core.words import counted
from deckflux.io.data_table import DataTable
from deckflux.io.load import Preparation, load
from deckflux.io.survey import SETTINGS_FILE
from deckflux.sim.choice.sources import BehaviourFile
from deckflux.sim.events import Expansion, Matchups, NewDeck
from deckflux.sim.events.matchups import MeasuredPairs, series_of_matchups
from deckflux.sim.events.replay import observations
from deckflux.sim.scenario.launch import NO_SHARES, assigned_shares_notes, is_launch
from deckflux.sim.scenario.lists import cards_to_adopt, former_holders, load_cards, load_lists, with_listed_classes
from deckflux.sim.scenario.schema import MAX_MATCHUP_CELLS, MAX_PERIODS, Scenario
from deckflux.sim.scenario.setup import ScenarioLike, Setup, as_scenario, needs_reading
from deckflux.sim.scenario.start import StartShares, known_at, known_play, start_notes, start_period, start_shares
from deckflux.sim.world.decks import MAX_ARCHETYPES

# Names that a series takes from its files, and that would tell a report's reader nothing.
_GENERIC_NAMES = ("series", "data", "meta", "matchups", "matches", "shares", "entries", "games")


def load_setup(
    given: ScenarioLike, settings: Mapping[str, Any] | None = None, series: MetaSeries | None = None
) -> Setup:
    """Read what a scenario names, and check that it fits together.

    A setup's files are read again only if the changed keys in `settings` call for it. `series` is what `[meta] data`
    names, if it has been loaded already.
    """
    if isinstance(given, Setup) and not any(map(needs_reading, settings or ())):
        return given.with_settings(settings) if settings else given
    scenario = as_scenario(given).with_settings(settings) if settings else as_scenario(given)
    series, is_replay = series or load_series(scenario), scenario.meta.replay
    if scenario.meta.prior_games is not None:
        series = replace(series, prior_games=scenario.meta.prior_games)
    cards, series, card_notes = load_cards(scenario, series)
    scenario, table_notes = with_measured_matchups(scenario, series)
    aliases, launch = _aliases(scenario, series), is_launch(scenario, series)

    time, observed = series.time, _observed_periods(scenario, series)
    if is_replay:
        first, play, last_day = StartShares.of_period(series, observed[0]), None, None
        if series.lists is not None and any(scenario.arms().values()):  # only added events read lists
            play = known_play(*_known(scenario, series, observed[0]))
        shares = series.share_table().reindex(list(observed)).dropna()
    else:
        known, cut_day = _known(scenario, series, observed[0])
        # A whole series has its estimates at hand, and none sees a later period; but its lists would.
        series, observed = series if series.lists is None else known, known.periods[-1:]
        play = known_play(known, cut_day)
        first = StartShares.since_last_event(known) if launch else start_shares(known, cut_day)
        first = first.without(play.illegal_decks if play else set())
        last_day = date_of(cut_day - 1) if first.is_filtered and known.has_days else None
        # An event may name a deck that is out of play.
        decks = dict.fromkeys([*first.shares.index, *filterfalse(is_unclassified, series.archetypes)])
        shares = first.shares.reindex(list(decks), fill_value=0.0).to_frame(observed[0]).T
    labels = observed if is_replay else tuple(range(scenario.periods + 1))

    archetypes = _simulated_archetypes(scenario, series, shares, aliases)
    _check_size(scenario, len(archetypes), len(labels))
    first_shares = shares.iloc[0][archetypes]
    kept = first_shares[(first_shares > 0) | (not is_replay)]
    if launch:
        kept = pd.Series(1 / len(kept), kept.index)
        first = StartShares(kept, kept * np.nan)
    start = replace(
        series.estimate(observed[0], archetypes=list(kept.index)),
        shares=kept.to_numpy() / kept.sum(),
        sample_size=first.sample_size,
        shares_from_earlier=0.0,
    )

    by_deck = {name: kept.get(name, 0.0) for name in archetypes}
    scenario, catalogue, list_notes = load_lists(scenario, series, observed[0], play, by_deck, aliases, cards, start)
    notes = [*start_notes(scenario, series, start, first, last_day), *series.notes, *table_notes]
    notes += [*card_notes, *list_notes]
    if launch:
        notes = [note for note in notes if note.code not in (NO_SHARES, "shares_as_stated")]
    elif scenario.meta.launch is None and not (is_replay or scenario.meta.heading):
        notes += assigned_shares_notes(start)
    if scenario.behaviour.file:
        behaviour = BehaviourFile.load(scenario.existing(scenario.behaviour.file, "behaviour.file"))
    else:
        behaviour = BehaviourFile.preset(scenario.behaviour.preset or "default", scenario.file)
    setup = Setup(
        scenario=scenario,
        start=with_listed_classes(start, catalogue.evidence.lists),
        start_counts=first.counts.reindex(kept.index, fill_value=0.0).to_numpy(),
        drift=first.drift,
        period_labels=labels,
        period_days=scenario.period_days or series.period_days or 7.0,
        prior_games=series.prior_games,
        behaviour_source=behaviour,
        aliases=aliases,
        catalogue=catalogue,
        replay=observations(series, observed, archetypes) if is_replay else (),
        source=series.origin if series.origin and fold(series.name) in _GENERIC_NAMES else series.name,
        time=time,
        last_day=last_day,
        found_archetypes=series.lists is not None and series.lists.found,
        synthetic=series.synthetic,
        data_notes=tuple(notes),
        launch=launch,
    ).until_settled()
    for place, event in scenario.placed_events():
        if event.period > setup.periods:
            cause = f"period {event.period} is after the last period, {setup.periods}"
            raise InputError(cause, scenario.file, place, option="periods", advice="raise periods, or move the event")
    _check_size(scenario, len(archetypes), len(setup.period_labels))
    return setup


def _known(scenario: Scenario, series: MetaSeries, period: Period) -> tuple[MetaSeries, float]:
    try:
        return known_at(series, period if scenario.meta.replay else scenario.meta.start, period)
    except InputError as error:
        raise error.at(scenario.file, "meta.start") from None


def load_series(scenario: Scenario) -> MetaSeries:
    """The series that `[meta] data` names, read with the options of `[meta] prepare`."""
    if not scenario.meta.data:
        advice = "name the data to start from, or play your own game with --engine"
        key, place = ("data", "meta") if "meta" in scenario.model_fields_set else ("meta", None)
        raise InputError(f"the key {key!r} is missing", scenario.file, place, code="no_data", advice=advice)
    return load_data(scenario, scenario.meta, "meta")


def _aliases(scenario: Scenario, series: MetaSeries) -> Aliases:
    """The scenario's and the series'. The names in `[meta]` are checked on the way."""
    aliases = Aliases(scenario.meta.aliases, dict(series.aliases))
    known = [*series.archetypes, *(deck.name for deck in scenario.stated_new_decks())]
    for alias, target in scenario.meta.aliases.items():
        if aliases.resolve(alias, known) is None:
            raise InputError(unknown("archetype", target, known), scenario.file, f"meta.aliases.{alias}")
    for name in scenario.meta.heading:
        if aliases.resolve(name, series.archetypes) is None:
            raise InputError(unknown("archetype", name, series.archetypes), scenario.file, "meta.heading")
    if (total := sum(scenario.meta.heading.values())) > 1.01:
        raise InputError(f"these shares add up to {total:g}, which is more than 1", scenario.file, "meta.heading")
    return aliases


def _observed_periods(scenario: Scenario, series: MetaSeries) -> tuple[Period, ...]:
    """The start and, in a replay, the periods that follow it, among them those that the series is missing."""
    meta = scenario.meta
    try:
        start = series.periods[0 if meta.replay else -1] if meta.start is None else start_period(series, meta.start)
    except InputError as error:
        raise error.at(scenario.file, "meta.start") from None
    if not meta.replay:
        return (start,)
    every = tuple(with_missing(series.periods))
    following = every[every.index(start) :]
    wanted = scenario.periods if "periods" in scenario.model_fields_set else min(len(following) - 1, MAX_PERIODS)
    if not 0 < wanted < len(following):
        cause = f"the series has {len(following) - 1} periods after {start} to replay, and {max(wanted, 1)} are needed"
        raise InputError(cause, scenario.file, "meta.replay")
    return following[: wanted + 1]


def _simulated_archetypes(scenario: Scenario, series: MetaSeries, shares: pd.DataFrame, aliases: Aliases) -> list[str]:
    """Decks that reach `min_share` or that an event names, the largest at the start first."""
    peaks = shares.max()
    written = [name for _, event in scenario.placed_events() for name in event.named_archetypes()]
    written += [name for arm in scenario.arms() for name in scenario.focus_of(arm)]
    named = {aliases.resolve(name, series.archetypes) for name in written}
    named |= {deck for decks in former_holders(series, cards_to_adopt(scenario)).values() for deck in decks}
    named -= {deck.name for deck in scenario.stated_new_decks()}
    if pooled := [name for name in named if name and is_unclassified(name)]:
        cause = f"{pooled[0]!r} pools unlike decks, so it is not simulated and no event can name it"
        raise InputError(cause, scenario.file)
    floor = max(scenario.meta.min_share, np.finfo(float).tiny)
    order = shares.iloc[0].sort_values(ascending=False, kind="stable").index
    kept = [name for name in order if peaks[name] >= floor or name in named]
    if not shares.iloc[0][kept].sum() > 0:
        cause = f"no classified deck has a share of {scenario.meta.min_share:g} or more in period {shares.index[0]}"
        raise InputError(cause, scenario.file, "meta.min_share", option="meta.min_share")
    return kept


def _check_size(scenario: Scenario, archetypes: int, periods: int) -> None:
    for events in scenario.arms().values():
        decks = archetypes + sum(event.deck_count for event in events if isinstance(event, Expansion | Matchups))
        if decks > MAX_ARCHETYPES:
            cause = f"{decks:,} archetypes are more than the limit of {MAX_ARCHETYPES:,}"
            raise InputError(cause, scenario.file, option="meta.min_share", advice="raise meta.min_share")
        if (cells := periods * decks**2 * (len(scenario.arms()) + 1)) > MAX_MATCHUP_CELLS:
            cause = f"periods × archetypes² × runs is {cells:,}, more than the limit of {MAX_MATCHUP_CELLS:,}"
            advice = "use fewer periods or candidates, or raise meta.min_share"
            raise InputError(cause, scenario.file, option="periods", advice=advice)


def load_data(scenario: Scenario, table: DataTable, place: str) -> MetaSeries:
    """The series that the table at `place` names as its `data`, read with the options of its `prepare`."""
    try:
        options = Preparation.of(table.prepare).relative_to(scenario.path("")).given()
    except InputError as error:
        raise scenario.error_at(f"{place}.prepare", error) from None
    if isinstance(table.data, MetaSeries):
        return load(table.data, **options)
    if not table.data:
        raise InputError("no file is named", scenario.file, f"{place}.data")
    paths = [scenario.existing(path, f"{place}.data") for path in table.data]
    is_prepared = any(path.name == SETTINGS_FILE or (path / SETTINGS_FILE).is_file() for path in paths)
    return load(paths, **(options if is_prepared else table.raw_options() | options))


def with_measured_matchups(scenario: Scenario, series: MetaSeries) -> tuple[Scenario, list[Note]]:
    """The scenario with the table of each `matchups` event read, and what there is to say of those tables."""
    aliases, settings, notes = Aliases(scenario.meta.aliases, dict(series.aliases)), {}, list[Note]()
    events = list(scenario.placed_events())
    expansions = [event for _, event in events if not isinstance(event, Matchups)]
    known = [*series.archetypes, *(deck.name for each in expansions for deck in getattr(each, "stated_decks", ()))]
    for place, event in events:
        if isinstance(event, Matchups):
            table = load_data(scenario, event, place)
            prior_games = (table if "prior_games" in event.prepare else series).prior_games
            try:
                measured = _measured_pairs(table, known, aliases, prior_games)
            except InputError as error:
                raise scenario.error_at(f"{place}.data", error) from None
            settings[f"{place}.measured"] = measured
            notes += _table_notes(table, measured, known)
    return scenario.with_settings(settings) if settings else scenario, list(dict.fromkeys(notes))


def _measured_pairs(table: MetaSeries, known: list[str], aliases: Aliases, prior_games: float) -> MeasuredPairs:
    """All the table's games count alike, whatever their dates: they were all played after the change."""
    rows = table.matchups.dropna(subset="win_rate")
    paired = {*rows["archetype"], *rows["opponent"]}
    written = [name for name in dict.fromkeys([*table.archetypes, *sorted(paired)]) if name in paired]
    written = [name for name in written if not is_unclassified(name)]
    if len(written) > MAX_ARCHETYPES:
        raise InputError(f"{len(written):,} archetypes are more than the limit of {MAX_ARCHETYPES:,}")
    names = [aliases.resolve(name, known) or name for name in written]
    if twice := [each for each, name in zip(written, names, strict=True) if names.count(name) > 1]:
        raise InputError(f"{twice[0]!r} and another of its names are the same deck; use one name for each")
    wins, games, stated = np.zeros((3, len(names), len(names)))
    is_stated = np.zeros(games.shape, bool)
    for period in table.periods:
        rates, counts = table.raw_matchups(period, written)
        kept = (counts == 0) | (not table.overlapping)  # a later snapshot may hold the same games again
        wins, games = wins * kept + np.nan_to_num(rates * counts), games * kept + np.nan_to_num(counts)
        stated, is_stated = np.where(np.isnan(counts), rates, stated), is_stated | np.isnan(counts)
    if not (games.any() or is_stated.any()):
        cause = "this data has no matchups between two named decks"
        raise InputError(cause, code="no_matchups", advice="for overall win rates, use a nerf's win_rate_change")
    win_rates = np.divide(wins, games, out=stated, where=games > 0)
    classes = {name: table.classes.get(each, "") for each, name in zip(written, names, strict=True)}
    pooled = series_of_matchups(names, win_rates, np.where(is_stated & (games == 0), np.nan, games), classes=classes)
    estimate = pooled.estimate(archetypes=names, prior_games=prior_games)
    return MeasuredPairs(estimate, tuple(NewDeck(name=name) for name in names if name not in known))


def _table_notes(table: MetaSeries, measured: MeasuredPairs, known: list[str]) -> Iterable[Note]:
    games = measured.estimate.games
    finding = f"{table.name} replaces {counted(measured.pairs, 'matchup')}"
    if np.isnan(games).any():
        finding += ". Its win rates without counts of games are taken as exact."
    else:
        finding += f", from {games.sum() / 2:,.0f} games."
    yield info("measured_matchups", finding)
    for note in table.notes:  # its shares are not used
        if note.level == "warning" and note.code != NO_SHARES:
            yield note.with_finding(f"In {table.name}: {note.finding}")
    unused = [name for name in known if name not in measured.estimate.archetypes]
    for deck in measured.new_decks:
        if close := nearest(deck.name, unused, most=1):
            finding = f"{table.name} brings {deck.name} as a new deck, beside {close[0]}."
            advice = "If they are one deck, spell it alike in both, or pair the names in [meta] aliases."
            yield warning("new_deck_like_old", finding, option="meta.aliases", advice=advice)

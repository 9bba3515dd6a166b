"""Read the tables that a scenario's `matchups` events name."""

from collections.abc import Iterable

import numpy as np

from deckflux.core.errors import InputError
from deckflux.core.names import Aliases, nearest
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MetaSeries, is_unclassified
from deckflux.core.words import counted
from deckflux.io.data_table import DataTable
from deckflux.io.load import Preparation, load
from deckflux.io.survey import SETTINGS_FILE
from deckflux.sim.events import Matchups, NewDeck
from deckflux.sim.events.matchups import MeasuredPairs, series_of_matchups
from deckflux.sim.scenario.launch import NO_SHARES
from deckflux.sim.scenario.schema import Scenario
from deckflux.sim.world.decks import MAX_ARCHETYPES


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

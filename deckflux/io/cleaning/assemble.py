"""The steps of preparation, in order. Until the last step a period is its position among the bins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import filterfalse

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.matchups import DEFAULT_PRIOR_GAMES
from deckflux.core.names import Aliases, fold
from deckflux.core.notes import Note, info
from deckflux.core.pooling import places_in
from deckflux.core.series import MATCHUP_COLUMNS, PLAYER_COLUMNS, MetaSeries, SeriesEvent, is_unclassified
from deckflux.core.words import counted
from deckflux.io.cleaning.days import daily_play
from deckflux.io.cleaning.lists import (
    entries_in_periods,
    labelled_lists,
    name_lists,
    with_card_aliases,
    with_entry_names,
)
from deckflux.io.cleaning.names import check_decks_have_shares, settle_names
from deckflux.io.cleaning.pairs import combine_sides, without_filler
from deckflux.io.cleaning.periods import PeriodBins, make_bins, place_events
from deckflux.io.cleaning.shares import (
    pool_rare_decks,
    pool_thin_decks,
    share_rows,
    summed_shares,
)
from deckflux.io.decklists.cards import read_card_data
from deckflux.io.observations import DeckTables, Observations, period_label, time_kind
from deckflux.io.preparation import Preparation, choice_note
from deckflux.io.readers.common.columns import id_of

_NO_MATCHUPS = pd.DataFrame(columns=["when", "archetype", "opponent", "win_rate", "games"])
_NO_MATCHUPS = _NO_MATCHUPS.astype(dict.fromkeys(("when", "win_rate", "games"), float))


def assemble(
    observed: Observations, events: Sequence[SeriesEvent], options: Preparation, name: str, guess_families: bool
) -> MetaSeries:
    """The series of these observations: in periods, with one name a deck and one win rate a pair, and its notes.

    `name` holds unless the options give one. `guess_families` allows classes to be told from the decks' names.
    """
    notes = list(observed.notes)
    lists, events = with_card_aliases(observed.lists, events, read_card_data(None, notes, options.card_aliases), notes)
    observed = replace(observed, lists=lists)
    matchups = _NO_MATCHUPS if observed.matchups is None else observed.matchups
    matchups = without_filler(matchups, observed, options.filler, notes)
    shares = share_rows(observed, matchups, options, notes)
    bins = make_bins(shares, observed, options, notes)
    events = place_events(events, bins, observed.source)
    lists, found = name_lists(observed, events, bins, notes)
    if found is not None and observed.entry_classes is not None:  # a found archetype has its entries' commonest class
        pairs = pd.DataFrame({"deck": found, "family": observed.entry_classes.to_numpy()}).query("family != ''")
        observed = replace(observed, classes=dict(pairs.value_counts(ascending=True).index) | observed.classes)
    spells = None if observed.spells is None else with_entry_names(observed.spells, found)
    dated = DeckTables(with_entry_names(shares, found), with_entry_names(matchups, found), spells)
    tables = _in_periods(dated, bins, observed, notes)
    tables.entries = None if lists is None else entries_in_periods(lists, bins)
    are_found = lists is not None and lists.found  # names made of cards suggest no families and have no typos
    classes, aliases = settle_names(tables, observed, options, guess_families and not are_found, notes)
    tables.shares = summed_shares(tables.shares)
    check_decks_have_shares(tables, observed, options, notes)
    pool_rare_decks(tables, observed.is_log, options, notes)
    tables.matchups, edge = combine_sides(tables.matchups, observed, options, notes)
    if options.min_games:
        pool_thin_decks(tables, options.min_games, observed.source, notes)
    if all(map(is_unclassified, tables.shares.loc[tables.shares["share"] > 0, "archetype"].unique())):
        cause, advice = "no classified deck is left", "see --mode, --unclassified and --min-share"
        raise InputError(cause, observed.source, code="no_classified_deck", option="unclassified", advice=advice)
    if observed.is_log:
        tables.shares = tables.shares.sort_values(["share", "archetype"], ascending=[False, True])
    decks = set(tables.decks())
    series = MetaSeries(
        shares=_labelled(tables.shares, bins),
        matchups=_labelled(tables.matchups, bins)[list(MATCHUP_COLUMNS)],
        players=_players(tables.spells, bins, observed.spells_are_games),
        classes={deck: family for deck, family in classes.items() if deck in decks},
        events=_with_deck_names(events, aliases, tables.decks()),
        name=options.name or name,
        origin=options.origin or observed.origin,
        period_days=bins.days,
        prior_games=DEFAULT_PRIOR_GAMES if options.prior_games is None else options.prior_games,
        aliases=aliases,
        preparation=options.recorded(),
        overlapping=len(bins.starts) > 1 and (observed.overlapping or _are_undated(matchups)),
        lists=None if lists is None or tables.entries is None else labelled_lists(lists, tables.entries, bins),
    )
    top_cuts = None if observed.top_cuts is None else with_entry_names(observed.top_cuts, found)
    log = replace(observed, shares=dated.shares, top_cuts=top_cuts, matchups=dated.matchups, spells=dated.spells)
    return replace(series, notes=(*notes, *_summary_notes(series)), days=daily_play(log, series, bins, options, edge))


def _are_undated(matchups: pd.DataFrame) -> bool:
    return len(matchups) > 0 and time_kind(matchups["when"]) == "no dates"


def _in_periods(tables: DeckTables, bins: PeriodBins, observed: Observations, notes: list[Note]) -> DeckTables:
    """The tables with `period` in place of `when`, and without the rows that no period holds."""
    matchups, kind, source = tables.matchups, time_kind(tables.matchups["when"]), observed.source
    if _are_undated(matchups) and bins.kind != kind:
        if len(bins.starts) > 1:
            notes.append(info("undated_matchups", "The undated matchups hold in every period."))
        matchups = pd.concat([matchups.assign(period=at) for at in range(len(bins.starts))], ignore_index=True)
    elif len(matchups) and bins.kind not in (kind, "no dates"):
        raise InputError(f"the shares have {bins.kind} but the matchups have {kind}; date them alike", source)
    else:
        if bins.kind == "no dates" and matchups["when"].nunique() > 1:
            notes.append(info("undated_shares", "The shares are undated, so all the matchups make one period."))
        matchups = _placed(matchups, bins)
        if len(matchups) < len(tables.matchups):
            if matchups.empty and observed.is_raw and bins.in_bounds(tables.matchups["when"]).all():
                first = period_label(tables.matchups["when"].min())
                cause = f"the matchups, from {first}, all lie outside the periods of the shares, from {bins.labels[0]}"
                raise InputError(f"{cause}; date them alike, or take the matchups' dates out", source)
            lost = tables.matchups["games"].sum() - matchups["games"].sum()
            what = counted(lost, "game") if lost else counted(len(tables.matchups) - len(matchups), "matchup")
            text = f"Left out {what} from outside the periods that have shares."
            notes.append(info("matchups_outside_periods", text))
    shares = _placed(tables.shares, bins)
    mixed = shares["count"].notna().groupby(shares["period"]).nunique() > 1
    if observed.is_raw and mixed.any():
        cause = "some of its shares have counts and others have none, so they cannot be pooled; give counts for all"
        raise InputError(cause, source, f"period {bins.labels[mixed.index[int(mixed.argmax())]]}")
    totals = shares.groupby("period")["weight"].sum()
    if not (totals > 0).all():
        raise InputError("no deck was played", source, f"period {bins.labels[totals.index[int(totals.argmin())]]}")
    spells = tables.spells
    in_step = spells is not None and bins.kind in (time_kind(spells["when"]), "no dates")
    return DeckTables(shares, matchups, _placed(spells, bins) if spells is not None and in_step else None)


def _placed(rows: pd.DataFrame, bins: PeriodBins) -> pd.DataFrame:
    at = bins.rows_of(rows["when"])
    return rows.assign(period=at)[at >= 0].drop(columns="when").reset_index(drop=True)


def _with_deck_names(
    events: Sequence[SeriesEvent], aliases: Mapping[str, str], decks: Sequence[str]
) -> tuple[SeriesEvent, ...]:
    """The events, each once, with the names that their decks have in the series."""
    known = Aliases(recorded=aliases)

    def named(deck: str) -> str:
        alias = next((name for old, name in aliases.items() if fold(old) == fold(deck)), deck)
        return known.resolve(alias, decks) or alias

    return tuple(dict.fromkeys(replace(each, archetypes=tuple(map(named, each.archetypes))) for each in events))


def _labelled(rows: pd.DataFrame, bins: PeriodBins) -> pd.DataFrame:
    """The rows in time order, with each period's label in place of its position."""
    rows = rows.sort_values("period", kind="stable").reset_index(drop=True)
    rows = rows.assign(period=pd.Series(bins.labels).take(rows["period"].to_numpy(int)).reset_index(drop=True))
    rows = rows.infer_objects()
    return rows.filter(["period", "archetype", "share", "count", "win_rate", "games"]) if "share" in rows else rows


def _players(spells: pd.DataFrame | None, bins: PeriodBins, are_games: bool) -> pd.DataFrame | None:
    """The series' table of players. If the rows `are_games`, each run on one deck within a period is one spell."""
    if spells is None or spells.empty:
        return None
    if are_games:
        before = spells.groupby("player", observed=True)[["period", "archetype"]].shift()
        begins = (before["period"] != spells["period"]) | (before["archetype"] != spells["archetype"])
        run = begins.groupby(spells["player"], observed=True).cumsum().rename("run")
        totals = {"period": "first", "archetype": "first", "wins": "sum", "losses": "sum"}
        spells = spells.groupby(["player", run], observed=True, sort=False).agg(totals).reset_index()
    codes, players = pd.factorize(spells["player"])
    spells = spells.assign(player=_player_ids([*map(str, players)])[codes])
    whole = {column: int for column in ("wins", "losses") if (spells[column] % 1 == 0).all()}
    return _labelled(spells.astype(whole), bins)[list(PLAYER_COLUMNS)]


def _player_ids(players: Sequence[str]) -> np.ndarray:
    """The players as integers if all are numbers, and else each by its first spelling."""
    ids = [*map(id_of, players)]
    if all(text.isdecimal() and len(text) < 18 and text == str(int(text)) for text in ids):
        return np.array([*map(int, ids)], int)
    spelling: dict[str, str] = {}
    return np.array([spelling.setdefault(key, player) for key, player in zip(ids, players, strict=True)], object)


def period_summary(series: MetaSeries) -> pd.DataFrame:
    """For each period: its named decks, the decks counted, the unnamed share, and how many pairs were observed.

    `pairs` counts pairs of named decks; `play_observed` is the part of their games that falls on an observed pair.
    """
    periods, decks = pd.Index(series.periods), pd.Index([*filterfalse(is_unclassified, series.archetypes)])
    shares, met = series.shares, series.matchups[series.matchups["win_rate"].notna()]
    share_rows, rows = places_in(periods, shares["period"]), places_in(periods, met["period"])
    # [period, deck]. Unknown periods and unclassified decks fall in an extra last row and column.
    named = np.zeros((len(periods) + 1, len(decks) + 1))
    named[share_rows, places_in(decks, shares["archetype"])] = shares["share"]
    named[-1] = named[:, -1] = 0.0
    play = named[rows, places_in(decks, met["archetype"])] * named[rows, places_in(decks, met["opponent"])]
    rows, play, named = rows[play > 0], play[play > 0], named[:-1]
    played, total = np.count_nonzero(named, axis=1), named.sum(axis=1)
    possible = np.where(played > 1, (total**2 - (named**2).sum(axis=1)) / 2, np.nan)
    columns = {
        "period": periods,
        "archetypes": played,
        "decks_counted": shares["count"].where(shares["share"] > 0).groupby(share_rows).sum(min_count=1).to_numpy(),
        "unnamed_share": (1 - total).clip(0),
        "pairs": played * (played - 1) // 2,
        "pairs_observed": np.bincount(rows, minlength=len(periods)),
        "play_observed": np.bincount(rows, play, len(periods)) / possible,
    }
    return pd.DataFrame(columns)


def _summary_notes(series: MetaSeries) -> Iterator[Note]:
    """What the calendar holds, and which win rates will be filled in or shrunk when they are used."""
    if series.events:
        outside = sum(event.period not in series.time.rows for event in series.events)
        remark = f", {outside} outside the series" if outside else ""
        yield info("calendar", f"The calendar has {counted(len(series.events), 'event')}{remark}.")
    if series.matchups.empty:
        has_rates = series.has_overall_win_rates
        so = "they are estimated from the decks' overall win rates" if has_rates else "every win rate is taken as 50%"
        yield info("no_matchups", f"There are no matchups, so {so}.")
        return
    summary = period_summary(series)
    if filled := (summary["pairs"] - summary["pairs_observed"]).sum():
        part = f"{filled / summary['pairs'].sum():.0%} of pairs, {1 - summary['play_observed'].mean():.1%} of play"
        found = f"Filled in {counted(filled, 'unseen pair')} ({part}) from the two decks' strengths."
        yield info("filled_pairs", found)
    if series.matchups["games"].notna().any() and series.prior_games:
        found = f"Counted win rates are shrunk by {series.prior_games:g} prior games a pair."
        yield choice_note("prior_games", found, "prior_games")
    if series.matchups["games"].isna().any():
        yield info("stated_win_rates", "Win rates without counts of games are taken as given.")

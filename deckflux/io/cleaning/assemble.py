"""The steps of preparation, in order. Until the last step a period is its position among the bins."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.matchups import DEFAULT_PRIOR_GAMES
from deckflux.core.names import OTHER, Aliases, deck_key, fold, nearest
from deckflux.core.notes import Note, info, warning
from deckflux.core.pooling import places_in
from deckflux.core.series import MATCHUP_COLUMNS, PLAYER_COLUMNS, MetaSeries, SeriesEvent, is_unclassified
from deckflux.core.words import counted, quoted
from deckflux.io.cleaning.days import daily_play
from deckflux.io.cleaning.lists import (
    entries_in_periods,
    labelled_lists,
    name_lists,
    with_card_aliases,
    with_entry_names,
)
from deckflux.io.cleaning.names import (
    class_of_unknown,
    find_families,
    is_typo,
    misspelt_aliases,
    new_names,
    read_aliases,
    without_class,
)
from deckflux.io.cleaning.pairs import combine_sides, without_filler
from deckflux.io.cleaning.periods import PeriodBins, make_bins, place_events
from deckflux.io.cleaning.shares import (
    is_rare,
    largest_first,
    rare_decks,
    settle_unclassified,
    share_rows,
    summed_shares,
    thinly_played,
)
from deckflux.io.decklists.cards import read_card_data
from deckflux.io.limits import check_archetypes
from deckflux.io.observations import Observations, period_label, time_kind
from deckflux.io.preparation import Preparation, choice_note
from deckflux.io.readers.common.columns import id_of

_SIDES = ("archetype", "opponent")


@dataclass
class _Tables:
    """The tables that name decks, while they are cleaned."""

    shares: pd.DataFrame
    matchups: pd.DataFrame
    spells: pd.DataFrame | None
    entries: pd.DataFrame | None = None  # with lists

    def decks(self) -> list[str]:
        others = [
            deck for rows in (self.spells, self.entries) if rows is not None for deck in rows["archetype"].unique()
        ]
        return list(dict.fromkeys([*self.played(), *self.met(), *others]))

    def played(self) -> list[str]:
        """The decks that have a share."""
        return list(self.shares["archetype"].unique())

    def met(self) -> list[str]:
        """The decks that have a matchup."""
        return list(dict.fromkeys(name for side in _SIDES for name in self.matchups[side].unique()))

    def apply(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> None:
        """Change every table that there is in the same way."""
        for name, rows in vars(self).items():
            setattr(self, name, None if rows is None else change(rows))

    def rename(self, new: Mapping[str, str]) -> None:
        self.apply(lambda rows: rows.assign(**{side: _mapped(rows[side], new) for side in _SIDES if side in rows}))


def assemble(
    observed: Observations, events: Sequence[SeriesEvent], options: Preparation, name: str, guess_families: bool
) -> MetaSeries:
    """The series of these observations: in periods, with one name a deck and one win rate a pair, and its notes.

    `name` holds unless the options give one. `guess_families` allows classes to be told from the decks' names.
    """
    notes = list(observed.notes)
    lists, events = with_card_aliases(observed.lists, events, read_card_data(None, notes, options.card_aliases), notes)
    observed = replace(observed, lists=lists)
    matchups = _no_matchups() if observed.matchups is None else observed.matchups
    matchups = without_filler(matchups, observed, options.filler, notes)
    shares = share_rows(observed, matchups, options, notes)
    bins = make_bins(shares, observed, options, notes)
    events = place_events(events, bins, observed.source)
    lists, found = name_lists(observed, events, bins, notes)
    if found is not None and observed.entry_classes is not None:  # a found archetype has its entries' commonest class
        pairs = pd.DataFrame({"deck": found, "family": observed.entry_classes.to_numpy()}).query("family != ''")
        observed = replace(observed, classes=dict(pairs.value_counts(ascending=True).index) | observed.classes)
    spells = None if observed.spells is None else with_entry_names(observed.spells, found)
    dated = _Tables(with_entry_names(shares, found), with_entry_names(matchups, found), spells)
    tables = _in_periods(dated, bins, observed, notes)
    tables.entries = None if lists is None else entries_in_periods(lists, bins)
    are_found = lists is not None and lists.found  # names made of cards suggest no families and have no typos
    classes, aliases = _settle_names(tables, observed, options, guess_families and not are_found, notes)
    _check_decks_have_shares(tables, observed, options, notes)
    _pool_rare_decks(tables, observed.is_log, options, notes)
    tables.matchups, edge = combine_sides(tables.matchups, observed, options, notes)
    _pool_thin_decks(tables, options.min_games, observed.source, notes)
    if all(map(is_unclassified, tables.shares.loc[tables.shares["share"] > 0, "archetype"].unique())):
        raise InputError(
            "no classified deck is left",
            observed.source,
            code="no_classified_deck",
            option="unclassified",
            advice="see --mode, --unclassified and --min-share",
        )
    decks = set(tables.decks())
    series = MetaSeries(
        shares=_labelled(largest_first(tables.shares) if observed.is_log else tables.shares, bins),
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


def _no_matchups() -> pd.DataFrame:
    kinds = {"when": float, "archetype": object, "opponent": object, "win_rate": float, "games": float}
    return pd.DataFrame({column: pd.Series(dtype=kind) for column, kind in kinds.items()})


def _in_periods(tables: _Tables, bins: PeriodBins, observed: Observations, notes: list[Note]) -> _Tables:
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
            notes.append(
                info("undated_shares", "The shares are undated, so the matchups of all dates make one period.")
            )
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
    return _Tables(shares, matchups, _placed(spells, bins) if spells is not None and in_step else None)


def _placed(rows: pd.DataFrame, bins: PeriodBins) -> pd.DataFrame:
    at = bins.rows_of(rows["when"])
    return rows.assign(period=at)[at >= 0].drop(columns="when").reset_index(drop=True)


def _mapped(column: pd.Series, new: Mapping[str, str]) -> pd.Series:
    codes, old = pd.factorize(column)
    return pd.Series(np.array([new.get(name, name) for name in old], object)[codes], column.index, object)


def _settle_names(
    tables: _Tables, observed: Observations, options: Preparation, guess: bool, notes: list[Note]
) -> tuple[dict[str, str], dict[str, str]]:
    """Rename, merge and sum the decks, and return their classes and their other names."""
    check_archetypes(len(tables.decks()), observed.source)
    given = read_aliases(options, notes)
    if tables.entries is not None:
        notes += misspelt_aliases(given, [*tables.decks(), *observed.aliases])
    # A stored series keeps the decks that it has, however alike their names.
    new = new_names(tables.decks(), () if observed.is_raw else tables.played(), given, observed.aliases, notes)
    if options.unclassified == "class":
        new |= {old: f"{OTHER} {family}" for old, name in new.items() if (family := class_of_unknown(name))}
    by_key = {deck_key(old): name for old, name in new.items()}
    stated = {by_key[deck_key(deck)]: family for deck, family in observed.classes.items() if deck_key(deck) in by_key}
    stated |= {deck: family for deck, family in observed.classes.items() if new.get(deck) == deck}
    stated |= {name: family for old, name in new.items() if (family := class_of_unknown(old)) and name != old}
    tables.rename(new)
    classes = find_families(tables.decks(), stated, options, guess, notes)
    tables.shares = settle_unclassified(tables.shares, classes, options.unclassified, notes)
    tables.rename({deck: without_class(deck) for deck in tables.decks()})
    tables.shares = summed_shares(tables.shares)
    aliases = {
        old: new.get(name) or by_key.get(deck_key(name), name) for old, name in {**observed.aliases, **given}.items()
    }
    listed_already = set(map(fold, aliases))
    aliases |= {
        old: name for old, name in new.items() if fold(old) not in listed_already and old in observed.aliases.values()
    }
    return classes, {old: name for old, name in aliases.items() if fold(old) != fold(name)}


def _check_decks_have_shares(tables: _Tables, observed: Observations, options: Preparation, notes: list[Note]) -> None:
    """Note the decks that have matchups but no share, and refuse one that the shares seem to spell another way."""
    played = [deck for deck in tables.played() if not is_unclassified(deck)]
    met = [deck for deck in tables.met() if not is_unclassified(deck)]
    without_share, without_matchups = sorted(set(met) - set(played)), sorted(set(played) - set(met))
    if not without_share or not played or (observed.is_log and len(without_share) < len(met)):
        return
    close = [(deck, near[0]) for deck in without_share[:20] if (near := nearest(deck, without_matchups, most=1))]
    settled = set(map(deck_key, read_aliases(options, [])))
    typos = [pair for pair in close if observed.is_raw and deck_key(pair[0]) not in settled and is_typo(*pair)]
    deck, other = (*typos, *close, ("", ""))[0]
    guess, alias = (f"; {deck!r} may be {other!r}", f"{deck}={other}") if deck else ("", "")
    advice = f'if so, give --aliases "{alias}"' if deck else ""
    if len(without_share) == len(met):
        cause = f"no deck of the matchups ({quoted(met, 3)}) is among the shares{guess}"
    elif typos:
        cause, advice = f"a deck of the matchups has no share{guess}", f'{advice}, and if not, "{deck}={deck}"'
    else:
        found = f"No share is given for {quoted(without_share, 4)}, found in the matchups{guess}."
        note, advice = (warning, f"I{advice[1:]}.") if deck else (info, "")
        notes.append(note("decks_without_share", found, option="aliases" if deck else "", value=alias, advice=advice))
        return
    raise InputError(cause, observed.source, code="decks_without_share", option="aliases", value=alias, advice=advice)


def _pool_rare_decks(tables: _Tables, is_log: bool, options: Preparation, notes: list[Note]) -> None:
    named_from = rare_decks(tables.shares, is_log, options, notes)
    if named_from is None:
        return

    def pooled(rows: pd.DataFrame) -> pd.DataFrame:
        sides = [side for side in _SIDES if side in rows]
        return rows.assign(**{side: rows[side].mask(is_rare(rows, side, named_from), OTHER) for side in sides})

    tables.apply(pooled)
    tables.shares = summed_shares(tables.shares)


def _pool_thin_decks(tables: _Tables, least: int, source: str, notes: list[Note]) -> None:
    if not least:
        return
    if not tables.matchups["games"].notna().any():
        raise InputError(
            "a least number of games needs matchups with counts of games",
            source,
            option="min_games",
            advice="leave out --min-games",
        )
    thin = thinly_played(tables.shares, tables.matchups, least)
    part = tables.shares.loc[thin, "share"].sum() / tables.shares["share"].sum()
    rule = f"Only decks that met each other {least} times in a period are kept"
    notes.append(info("thin_decks_pooled", f'{rule}; {part:.1%} of play became "Other".', option="min_games"))
    tables.shares = summed_shares(tables.shares.assign(archetype=tables.shares["archetype"].mask(thin, OTHER)))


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

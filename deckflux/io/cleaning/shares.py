"""Each deck's share of a period, and the pooling of rare and thinly played decks."""

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import OTHER, deck_key
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import is_unclassified
from deckflux.core.words import counted
from deckflux.io.observations import DeckTables, Observations
from deckflux.io.preparation import Preparation, choice_note
from deckflux.io.readers.share_weights import MOST_OF_WHOLE, rest_of

# A log with more labels than this has a tail of one-off decks, which is pooled unless the options say otherwise.
_LONG_TAIL_DECKS = 150
DEFAULT_MIN_SHARE = 0.01


def share_rows(observed: Observations, matchups: pd.DataFrame, options: Preparation, notes: list[Note]) -> pd.DataFrame:
    """The observed shares or, without them or on request, shares made from the matchups."""
    if observed.shares is not None and options.shares_from != "matchups":
        shares = _with_rest(observed.shares, notes) if "rest" in observed.shares else observed.shares
    else:
        sides = [
            matchups.filter(["when", side, "games", entry]).rename(columns={side: "archetype", entry: "entry"})
            for side, entry in (("archetype", "entry"), ("opponent", "opposing_entry"))
        ]
        rows = pd.concat(sides, ignore_index=True).astype({"archetype": object})
        if options.shares_from != "matchups":
            notes.append(warning("no_shares", "No shares were given, so every deck is assumed to have the same share."))
            rows = rows[~rows.assign(archetype=rows["archetype"].map(deck_key)).duplicated(["when", "archetype"])]
            shares = rows.assign(count=np.nan, weight=1.0)
        elif rows["games"].isna().any():
            cause = "shares cannot come from matchups that have no counts of games"
            raise InputError(cause, observed.source, option="shares_from")
        else:
            found = "Shares are each deck's part of the games in the matchups."
            notes.append(info("shares_from", found, option="shares_from"))
            shares = rows.assign(count=np.nan, weight=rows["games"])
    if not shares["weight"].sum() > 0:
        raise InputError("no deck was played: there are no rows, or the filters leave none", observed.source)
    return shares


def _with_rest(shares: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    """Share lists, with a row "Other" for the play that their stated shares leave over."""
    when = pd.factorize(shares["when"], use_na_sentinel=False)[0]
    # Files that name different decks, and together stay within 100%, are pages of one list.
    total = shares["stated"].groupby(when).transform("sum").where(shares["stated"].notna())
    repeats = shares.duplicated(["when", "archetype"]).groupby(when).transform("any")
    rest = shares["rest"].mask(~repeats & (total <= MOST_OF_WHOLE), rest_of(total))
    shares, short = shares.drop(columns=["stated", "rest"]), rest > 0
    if not short.any():
        return shares
    others = shares[["weight", "count"]].mul(rest, axis=0)[short]
    others = others.groupby(shares["when"][short], dropna=False, observed=True).sum(min_count=1).reset_index()
    found = f"The shares sum to as little as {1 / (1 + rest.max()):.0%}, so the rest of the play counts as"
    notes.append(info("rest_as_other", f'{found} "{OTHER}".'))
    return pd.concat([shares, others.assign(archetype=OTHER, count=others["count"].round())], ignore_index=True)


def summed_shares(shares: pd.DataFrame) -> pd.DataFrame:
    """A row for each deck and period, with its share."""
    rows = shares.groupby(["period", "archetype"], sort=False)[["weight", "count"]].sum(min_count=1).reset_index()
    if "win_rate" in shares and shares["win_rate"].notna().any():
        rows = rows.join(_summed_records(shares.dropna(subset="win_rate")), on=["period", "archetype"])
    return rows.assign(share=rows["weight"] / rows.groupby("period")["weight"].transform("sum"))


def _summed_records(rated: pd.DataFrame) -> pd.DataFrame:
    """Overall win rates by deck and period: weighted by their games, or by their shares if any has no count."""
    rated = rated.reset_index(drop=True)
    groups = [rated["period"], rated["archetype"]]
    games = rated["games"].mask(rated["games"].isna().groupby(groups).transform("any"))
    weight = games.fillna(rated["weight"].clip(lower=1e-12))
    parts = rated["win_rate"] * (weight / weight.groupby(groups).transform("sum"))
    return pd.DataFrame({"win_rate": parts, "games": games}).groupby(groups).sum(min_count=1)


def pool_rare_decks(tables: DeckTables, is_log: bool, options: Preparation, notes: list[Note]) -> None:
    """Count a deck as "Other" until the period in which it is large enough to be named."""
    shares = tables.shares
    by_default = is_log and shares["archetype"].nunique() > _LONG_TAIL_DECKS
    if not (least := DEFAULT_MIN_SHARE if options.min_share is None and by_default else options.min_share):
        return
    large = (shares["share"] >= least - 1e-12) | shares["archetype"].map(is_unclassified)
    named_from = shares[large].groupby("archetype")["period"].min() * (options.tail == "so-far")

    def is_rare(rows: pd.DataFrame, side: str) -> pd.Series:
        codes, decks = pd.factorize(rows[side])  # a log has millions of rows, and few decks
        return ~(rows["period"] >= named_from.reindex(decks).to_numpy(float)[codes])

    never = shares["archetype"].nunique() - len(named_from)
    rule = "until the period in which it first reaches" if options.tail == "so-far" else "unless it ever reaches"
    found = f'A deck counts as "{OTHER}" {rule} {least * 100:g}%; {counted(never, "deck")} never did.'
    part = shares.loc[is_rare(shares, "archetype"), "share"].sum() / shares["share"].sum()
    notes.append(choice_note("rare_decks_pooled", f"{found} That pools {part:.1%} of play.", "min_share", "tail"))
    tables.change_decks(lambda rows, side: rows[side].mask(is_rare(rows, side), OTHER))
    tables.shares = summed_shares(tables.shares)


def pool_thin_decks(tables: DeckTables, least: int, source: str, notes: list[Note]) -> None:
    """The paper's filter: pool decks until every two that are left met `least` times in their period.

    Decks are admitted from the most played down, each if it met all those before it often enough.
    """
    shares, matchups = tables.shares, tables.matchups
    if not matchups["games"].notna().any():
        cause = "a least number of games needs matchups with counts of games"
        raise InputError(cause, source, option="min_games", advice="leave out --min-games")
    enough = matchups[matchups["met"] >= least]
    met = set(zip(enough["period"], enough["archetype"], enough["opponent"], strict=True))
    thin = pd.Series(False, index=shares.index)
    for period, rows in shares.sort_values("share", ascending=False, kind="stable").groupby("period"):
        kept: list[str] = []
        decks = [deck for deck in rows["archetype"] if not is_unclassified(deck)]
        for deck in decks:
            if all((period, deck, other) in met or (period, other, deck) in met for other in kept):
                kept.append(deck)
        thin[rows.index] = np.isin(rows["archetype"], list(set(decks) - set(kept)))
    part = shares.loc[thin, "share"].sum() / shares["share"].sum()
    rule = f"Only decks that met each other {least} times in a period are kept"
    notes.append(info("thin_decks_pooled", f'{rule}; {part:.1%} of play became "Other".', option="min_games"))
    tables.shares = summed_shares(shares.assign(archetype=shares["archetype"].mask(thin, OTHER)))

"""Each deck's share of a period, and the pooling of unclassified, rare and thinly played decks."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from deckflux.core.errors import InputError
from deckflux.core.names import OTHER, deck_key
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import is_unclassified
from deckflux.core.words import counted
from deckflux.io.cleaning.names import class_of_unknown
from deckflux.io.observations import Observations
from deckflux.io.preparation import Preparation, choice_note
from deckflux.io.readers.share_weights import MOST_OF_WHOLE, rest_of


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
            raise InputError(
                "shares cannot come from matchups that have no counts of games", observed.source, option="shares_from"
            )
        else:
            notes.append(
                info("shares_from", "Shares are each deck's part of the games in the matchups.", option="shares_from")
            )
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


def largest_first(shares: pd.DataFrame) -> pd.DataFrame:
    return shares.sort_values(["share", "archetype"], ascending=[False, True])


# A log with more labels than this has a tail of one-off decks, which is pooled unless the options say otherwise.
_LONG_TAIL_DECKS = 150
DEFAULT_MIN_SHARE = 0.01


def settle_unclassified(shares: pd.DataFrame, classes: Mapping[str, str], how: str, notes: list[Note]) -> pd.DataFrame:
    """The shares with unclassified decks kept, dropped or spread over their class, as `how` says."""
    decks = shares["archetype"].unique()
    families = shares["archetype"].map({deck: class_of_unknown(deck) for deck in decks})
    unclassified = families.notna()
    if not unclassified.any():
        return shares
    part = shares.loc[unclassified, "weight"].sum() / shares["weight"].sum()
    done = {"drop": "are dropped", "spread": "are spread over the decks of their class"}
    done_here = done.get(how, 'stay as "Unknown", which no player chooses')
    found = f"Unclassified decks are {part:.1%} of play and {done_here}."
    notes.append(choice_note("unclassified", found, "unclassified"))
    if how == "spread":
        families = families.where(unclassified, shares["archetype"].map(classes)).fillna("")
        groups = [shares["period"], families]
        named = shares["weight"].mask(unclassified, 0.0).groupby(groups).transform("sum")
        spread = (families != "") & (named > 0)
        factor = (shares["weight"].groupby(groups).transform("sum") / named).where(spread, 1.0)
        return shares.assign(weight=shares["weight"] * factor)[~(spread & unclassified)]
    return shares[~unclassified] if how == "drop" else shares


def rare_decks(shares: pd.DataFrame, is_log: bool, options: Preparation, notes: list[Note]) -> pd.Series | None:
    """The first period in which each deck is large enough to be named; None if no deck is pooled."""
    by_default = is_log and shares["archetype"].nunique() > _LONG_TAIL_DECKS
    least = DEFAULT_MIN_SHARE if options.min_share is None and by_default else options.min_share
    if not least:
        return None
    large = (shares["share"] >= least - 1e-12) | shares["archetype"].map(is_unclassified)
    named_from = shares[large].groupby("archetype")["period"].min()
    if options.tail == "ever":
        named_from[:] = 0
    pooled = shares[is_rare(shares, "archetype", named_from)]
    never = shares["archetype"].nunique() - len(named_from)
    rule = "until the period in which it first reaches" if options.tail == "so-far" else "unless it ever reaches"
    found = f'A deck counts as "{OTHER}" {rule} {least * 100:g}%; {counted(never, "deck")} never did.'
    part = pooled["share"].sum() / shares["share"].sum()
    notes.append(choice_note("rare_decks_pooled", f"{found} That pools {part:.1%} of play.", "min_share", "tail"))
    return named_from


def is_rare(rows: pd.DataFrame, column: str, named_from: pd.Series) -> pd.Series:
    """Which rows lie before the period from which their deck, in `column`, is named."""
    codes, decks = pd.factorize(rows[column])  # a log has millions of rows, and few decks
    return ~(rows["period"] >= named_from.reindex(decks).to_numpy(float)[codes])


def thinly_played(shares: pd.DataFrame, matchups: pd.DataFrame, least: int) -> pd.Series:
    """The paper's filter: which rows of `shares` to pool so that every two decks left met `least` times.

    Decks are admitted from the most played down, each if it met all those before it often enough.
    """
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
    return thin

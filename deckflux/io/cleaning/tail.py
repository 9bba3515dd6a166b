"""What becomes of unclassified decks, rare decks and decks with too few games."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from deckflux.core.names import OTHER
from deckflux.core.notes import Note
from deckflux.core.series import is_unclassified
from deckflux.core.words import counted
from deckflux.io.cleaning.names import class_of_unknown
from deckflux.io.preparation import Preparation

# A log with more labels than this has a tail of one-off decks, which is pooled unless the options say otherwise.
_LONG_TAIL_DECKS = 150
DEFAULT_MIN_SHARE = 0.01


def settle_unclassified(shares: pd.DataFrame, classes: Mapping[str, str], how: str, notes: list[Note]) -> pd.DataFrame:
    decks = shares["archetype"].unique()
    families = shares["archetype"].map({deck: class_of_unknown(deck) for deck in decks})
    unclassified = families.notna()
    if not unclassified.any():
        return shares
    part = shares.loc[unclassified, "weight"].sum() / shares["weight"].sum()
    done = {"drop": "are dropped", "spread": "are spread over the decks of their class"}
    done_here = done.get(how, 'stay as "Unknown", which no player chooses')
    notes.append(Note(f"Unclassified decks are {part:.1%} of play and {done_here} (--unclassified)."))
    if how == "spread":
        families = families.where(unclassified, shares["archetype"].map(classes)).fillna("")
        groups = [shares["period"], families]
        named = shares["weight"].mask(unclassified, 0.0).groupby(groups).transform("sum")
        spread = (families != "") & (named > 0)
        factor = (shares["weight"].groupby(groups).transform("sum") / named).where(spread, 1.0)
        return shares.assign(weight=shares["weight"] * factor)[~(spread & unclassified)]
    return shares[~unclassified] if how == "drop" else shares


def rare_decks(shares: pd.DataFrame, is_log: bool, options: Preparation, notes: list[Note]) -> pd.Series | None:
    """The first period in which each deck goes by its own name; None if nothing is pooled."""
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
    notes.append(
        Note(
            f'A deck counts as "{OTHER}" {rule} {least * 100:g}%; {counted(never, "deck")} never did. '
            f"That pools {pooled['share'].sum() / shares['share'].sum():.1%} of play (--min-share, --tail)."
        )
    )
    return named_from


def is_rare(rows: pd.DataFrame, column: str, named_from: pd.Series) -> pd.Series:
    """Which rows lie before the first period in which their deck, in `column`, goes by its own name."""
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

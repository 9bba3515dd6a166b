"""Shares, matchups and spells from a frame with a row for each match, in which `score` is side A's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from deckflux.io.readers.common.columns import stack
from deckflux.io.times import day_of

_SIDE_A = {"tournament": "tournament", "when": "when", "player": "player", "archetype": "archetype"}
_SIDE_B = {"tournament": "tournament", "when": "when", "opposing_player": "player", "opponent": "archetype"}


def names_any(matches: pd.DataFrame, column: str) -> bool:
    return bool((matches[column] != "").any())


def is_listed_twice(matches: pd.DataFrame) -> bool:
    """Whether each match has a row from either player's side."""
    if not names_any(matches, "opposing_player") or abs(matches["score"].mean() - 0.5) > 0.01:
        return False
    rows = matches[matches["when"].isin(matches["when"].head(500))].head(20_000).dropna(subset="score")
    columns = rows["tournament"], rows["player"], rows["opposing_player"], rows["score"]
    listed = set(zip(*columns, strict=True))
    return bool(np.mean([(event, b, a, 1 - score) in listed for event, a, b, score in listed]) > 0.95)


def _side(matches: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    side = matches[list(names)].rename(columns=names)
    score = matches["score"] if names is _SIDE_A else 1 - matches["score"]
    wins, losses = (score == 1).astype(np.int32), (score == 0).astype(np.int32)
    if "games" in matches:
        return side.assign(wins=wins * matches["games"], losses=losses * matches["games"], games=matches["games"])
    return side.assign(wins=wins, losses=losses)


def _by_entry(sides: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One row for each player's deck in each tournament, with the record."""
    return _summed_by_entry(stack([*map(_summed_by_entry, sides)], [""] * len(sides)))


def _summed_by_entry(rows: pd.DataFrame) -> pd.DataFrame:
    """Grouping by one number for each entry takes less memory than by three categorical columns."""
    keys = ["tournament", "player", "archetype"]
    entry = np.zeros(len(rows), np.int64)
    for key in keys:
        entry = pd.factorize(entry * len(rows[key].cat.categories) + rows[key].cat.codes.to_numpy())[0]
    totals = rows.groupby(entry).agg({"when": "min", "wins": "sum", "losses": "sum"})
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(entry), prepend=-1))  # entries are numbered as they come
    return rows[keys].iloc[firsts].reset_index(drop=True).join(totals)


def shares_of(matches: pd.DataFrame, whose: str) -> tuple[pd.DataFrame, str]:
    sides = [
        _side(matches, side) for side in {"players": [_SIDE_A], "opponents": [_SIDE_B]}.get(whose, [_SIDE_A, _SIDE_B])
    ]
    how = {
        "players": "the decks of the reporting players",
        "opponents": "the opponents' decks alone, as those who report games are no fair sample (--shares-from)",
    }.get(whose, "both decks of each match")
    if whose == "both" and all(names_any(matches, column) for column in ("tournament", "player", "opposing_player")):
        sides, how = [_by_entry(sides)], "each player once in each tournament"
    return count_decks(stack([side.filter(["when", "archetype", "games"]) for side in sides], [""] * len(sides))), how


def count_decks(rows: pd.DataFrame) -> pd.DataFrame:
    """Shares, day by day. A row is one deck, or as many as its `games`."""
    decks = rows.groupby([day_of(rows["when"]), "archetype"], observed=True, dropna=False)
    counts = (decks["games"].sum() if "games" in rows else decks.size()).astype(float)
    return pd.DataFrame({"count": counts, "weight": counts}).reset_index()


def matchups_of(matches: pd.DataFrame) -> pd.DataFrame:
    if "games" in matches:
        matches = matches.assign(score=matches["score"] * matches["games"]).dropna(subset="score")
    pairs = matches.groupby([day_of(matches["when"]), "archetype", "opponent"], observed=True, dropna=False)
    games = pairs["games"].sum() if "games" in matches else pairs["score"].count()
    rows = pd.DataFrame({"win_rate": pairs["score"].sum() / games, "games": games}, dtype=float).reset_index()
    return rows[rows["games"] > 0]


def spells_of(matches: pd.DataFrame, both_sides: bool) -> pd.DataFrame | None:
    if not names_any(matches, "player"):
        return None
    sides = [_side(matches, _SIDE_A)]
    if both_sides and names_any(matches, "opposing_player"):
        sides.append(_side(matches, _SIDE_B))
    if names_any(matches, "tournament"):
        return in_time_order(_by_entry(sides))
    order = np.argsort(np.concatenate([side.index for side in sides]), kind="stable")
    return in_time_order(stack(sides, [""] * len(sides)).iloc[order])


def in_time_order(spells: pd.DataFrame) -> pd.DataFrame:
    """By date, then by tournament in the order of the log; without the spells of unnamed players."""
    spells = spells[spells["player"] != ""]
    spells = spells.assign(tournament=pd.factorize(spells["tournament"])[0])
    spells = spells.sort_values(["when", "tournament"], kind="stable")
    return spells.filter(["player", "when", "archetype", "wins", "losses", "entry"])

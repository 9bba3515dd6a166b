"""Logs with a row for each game or match."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.names import fold
from deckflux.io import values
from deckflux.io.observations import Observations, counted, short_names
from deckflux.io.preparation import Preparation
from deckflux.io.readers.columns import (
    classes_of,
    day_of,
    decks_of,
    ids_of,
    record_columns,
    split_recurring,
    stack,
    when_of,
)
from deckflux.io.readers.filters import RowFilter
from deckflux.io.tables import Table, header_key

# Side A's score by the words for a result.
_RESULTS = dict.fromkeys(("win", "won", "w", "victory", "true", "yes", "y"), 1.0)
_RESULTS |= dict.fromkeys(("loss", "lose", "lost", "l", "defeat", "false", "no", "n"), 0.0)
_DRAWS = dict.fromkeys(("draw", "tie", "tied", "d", "t", "id", "0.5", "0,5"), 0.5)
_UNPLAYED = dict.fromkeys(("", "-", "bye", "n/a", "unplayed", "double loss"), np.nan)
_SIDE_A = {"tournament": "tournament", "when": "when", "player": "player", "archetype": "archetype"}
_SIDE_B = {"tournament": "tournament", "when": "when", "opposing_player": "player", "opponent": "archetype"}


def observe_matches(tables: Sequence[Table], options: Preparation, keep: RowFilter, with_shares: bool) -> Observations:
    """Matchups and spells, and shares unless another file gives them."""
    tables = [_as_sides(table) for table in keep.game_rows(tables)]
    files = [table.file for table in tables]
    matches = stack([_matches(table, keep.share_rows(table) if with_shares else table) for table in tables], files)
    unplayed = matches["score"].isna()
    matches = split_recurring(matches[~unplayed] if unplayed.any() else matches)
    one_sided = all(map(_is_from_one_side, tables)) and 0.1 < matches["score"].mean() < 0.9
    notes = [f"Read {counted(len(matches), 'game' if one_sided else 'match')} from {short_names(files)}."]
    if unplayed.any():
        notes.append(f"Left out {counted(unplayed.sum(), 'row')} of byes and matches without a result.")
    twice = not one_sided and _is_listed_twice(matches)
    shares = None
    if with_shares:
        shares, how = _shares(
            matches[matches["in_shares"]], options.shares_from or ("opponents" if one_sided else "both")
        )
        notes.append(f"Shares count {how}.")
    classes: dict[str, str] = {}
    for table in tables:
        classes |= classes_of(table, options, "opponent", "opposing_class") | classes_of(table, options)
    return Observations(
        source=files[0] if len(files) == 1 else short_names(files),
        shares=shares,
        matchups=_matchups(matches),
        spells=_spells(matches, both_sides=not twice),
        is_log=True,
        spells_are_games=not _has(matches, "tournament"),
        perspectives="average" if one_sided else "same" if twice else "pool",
        classes=classes,
        notes=notes,
    )


def _has(matches: pd.DataFrame, column: str) -> bool:
    return bool((matches[column] != "").any())


def _as_sides(table: Table) -> Table:
    """A log of winning and losing decks is one in which side A always wins."""
    if "opponent" in table and "archetype" in table:
        return table
    winner = table.roles.get("winning_deck", table.roles.get("winner", 0))
    roles = {role: at for role, at in table.roles.items() if role != "winner"}
    return replace(table, roles={**roles, "archetype": winner, "opponent": roles["losing_deck"]})


def _matches(table: Table, share_rows: Table) -> pd.DataFrame:
    opponents = decks_of(table, "opponent")
    byes = opponents.isin([name for name in opponents.cat.categories if fold(name) == "bye"])
    return pd.DataFrame(
        {
            "when": when_of(table),
            **{role: ids_of(table, role) for role in ("tournament", "player", "opposing_player")},
            "archetype": decks_of(table, "archetype"),
            "opponent": opponents,
            "score": _scores(table).mask(byes),
            "in_shares": True if share_rows is table else table.cells.index.isin(share_rows.cells.index),
        }
    )


def _scores(table: Table) -> pd.Series:
    """Side A's score in each row: 1, 0.5 or 0; NaN if the match was not played."""
    if table.roles.get("losing_deck") == table.roles["opponent"]:
        return pd.Series(1.0, index=table.cells.index)
    if "winner" not in table and "score" in table:
        return pd.Series((np.sign(table.counts("score") - table.counts("opposing_score")) + 1) / 2)
    role = next(role for role in ("winner", "winning_deck", "wins") if role in table)
    texts = [text for text in table.text(role).cat.categories if fold(text) not in _UNPLAYED]
    if texts and all(map(values.is_record, texts)):
        played = table.rows(table.text(role).isin(texts).to_numpy())
        games = record_columns(played, role)
        return pd.Series((np.sign(games["wins"] - games["losses"]) + 1) / 2).reindex(table.cells.index)
    words = _result_words(table, texts)
    if any(fold(text) not in words for text in texts):
        return _scores_by_name(table, role, words)
    return table.parsed(role, lambda texts: np.array([words[fold(text)] for text in texts], float))


def _result_words(table: Table, texts: Sequence[str]) -> dict[str, float]:
    """1 and 2 name the winning side, and then 0 is a draw; without a 2, 1 and 0 say whether side A won."""
    numbers = {"1": 1.0, "2": 0.0, "0": 0.5} if {"2", "2.0"} & set(texts) else {"1": 1.0, "0": 0.0}
    words = _RESULTS | _DRAWS | _UNPLAYED | numbers | {f"{text}.0": score for text, score in numbers.items()}
    for score, letter, number, roles in ((1.0, "a", 1, _SIDE_A), (0.0, "b", 2, _SIDE_B)):
        headers = [fold(table.header(role)) for role in list(roles)[2:] if role in table]
        words |= dict.fromkeys((letter, f"p{number}", f"player {number}", f"player{number}", *headers), score)
    return words


def _scores_by_name(table: Table, role: str, words: dict[str, float]) -> pd.Series:
    """The winner's cell may repeat the winning player or deck."""
    winners = table.text(role).map(fold).astype(object)
    for first, second in (("player", "opposing_player"), ("archetype", "opponent")):
        is_a, is_b = (winners == table.text(side).map(fold).astype(object) for side in (first, second))
        named = (is_a | is_b) & (winners != "")
        if named.any():
            break
    table.refuse(~named & ~winners.isin(list(words)), "{} is not a result: write a, b or draw, or win or loss", role)
    scores: Floats = np.where(named, 0.5 + (is_a.astype(float) - is_b.astype(float)) / 2, winners.map(words))
    return pd.Series(scores.astype(float), index=winners.index)


def _is_from_one_side(table: Table) -> bool:
    """A tracker's log has its user's deck, the opponent's, and whether the user won."""
    names_both = "player" in table and "opposing_player" in table
    role = "winner" if "winner" in table else "wins"
    if role not in table or names_both or header_key(table.header("opponent")).endswith(("b", "2")):
        return False
    return all(fold(text) in _RESULTS | _DRAWS | _UNPLAYED for text in table.text(role).cat.categories)


def _is_listed_twice(matches: pd.DataFrame) -> bool:
    """Whether each match has a row from either player's side."""
    if not _has(matches, "opposing_player") or abs(matches["score"].mean() - 0.5) > 0.01:
        return False
    rows = matches[matches["when"].isin(matches["when"].head(500))].head(20_000)
    columns = rows["tournament"], rows["player"], rows["opposing_player"], rows["score"]
    listed = set(zip(*columns, strict=True))
    return bool(np.mean([(event, b, a, 1 - score) in listed for event, a, b, score in listed]) > 0.95)


def _side(matches: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    side = matches[list(names)].rename(columns=names)
    score = matches["score"] if names is _SIDE_A else 1 - matches["score"]
    return side.assign(wins=(score == 1).astype(np.int32), losses=(score == 0).astype(np.int32))


def _by_entry(sides: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One row for each player's deck in each tournament, with the record."""
    totals = {"when": "min", "wins": "sum", "losses": "sum"}
    keys = ["tournament", "player", "archetype"]
    parts = [side.groupby(keys, observed=True, sort=False).agg(totals).reset_index() for side in sides]
    return stack(parts, [""] * len(parts)).groupby(keys, observed=True, sort=False).agg(totals).reset_index()


def _shares(matches: pd.DataFrame, whose: str) -> tuple[pd.DataFrame, str]:
    sides = [
        _side(matches, side) for side in {"players": [_SIDE_A], "opponents": [_SIDE_B]}.get(whose, [_SIDE_A, _SIDE_B])
    ]
    how = {
        "players": "the decks of the reporting players",
        "opponents": "the opponents' decks alone, as those who report games are no fair sample (--shares-from)",
    }.get(whose, "both decks of each match")
    if whose == "both" and all(_has(matches, column) for column in ("tournament", "player", "opposing_player")):
        sides, how = [_by_entry(sides)], "each player once in each tournament"
    return count_decks(stack([side[["when", "archetype"]] for side in sides], [""] * len(sides))), how


def count_decks(rows: pd.DataFrame) -> pd.DataFrame:
    """Shares from one row a deck, day by day."""
    counts = rows.groupby([day_of(rows["when"]), "archetype"], observed=True, dropna=False).size().astype(float)
    return pd.DataFrame({"count": counts, "weight": counts}).reset_index()


def _matchups(matches: pd.DataFrame) -> pd.DataFrame:
    pairs = matches.groupby([day_of(matches["when"]), "archetype", "opponent"], observed=True, dropna=False)
    return pairs["score"].agg(win_rate="mean", games="size").astype(float).reset_index()


def _spells(matches: pd.DataFrame, both_sides: bool) -> pd.DataFrame | None:
    if not _has(matches, "player"):
        return None
    sides = [_side(matches, _SIDE_A), *([_side(matches, _SIDE_B)] * (both_sides and _has(matches, "opposing_player")))]
    if _has(matches, "tournament"):
        return in_time_order(_by_entry(sides))
    order = np.argsort(np.concatenate([side.index for side in sides]), kind="stable")
    return in_time_order(stack(sides, [""] * len(sides)).iloc[order])


def in_time_order(spells: pd.DataFrame) -> pd.DataFrame:
    """By date, then by tournament in the order of the log; without the spells of unnamed players."""
    spells = spells[spells["player"] != ""]
    spells = spells.assign(tournament=pd.factorize(spells["tournament"])[0])
    return spells.sort_values(["when", "tournament"], kind="stable")[["player", "when", "archetype", "wins", "losses"]]

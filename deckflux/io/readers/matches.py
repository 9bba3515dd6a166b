"""Logs with a row for each game or match."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.core.notes import Note, info
from deckflux.core.series import is_unclassified
from deckflux.io.files import source_name
from deckflux.io.observations import Observations, days_of
from deckflux.io.preparation import choice_note
from deckflux.io.readers.common import columns
from deckflux.io.readers.common.account import left_out, read_note, row_notes
from deckflux.io.readers.common.columns import classes_of, decks_of, ids_of, stack, when_of
from deckflux.io.readers.common.outcomes import Outcome
from deckflux.io.readers.common.reader import MATCHES, Reading
from deckflux.io.readers.common.results import is_from_one_side, outcomes_of
from deckflux.io.tables import Table

_SCORES = {Outcome.WIN: 1.0, Outcome.LOSS: 0.0, Outcome.DRAW: 0.5, Outcome.MIRROR: 0.5}
_LEFT_OUT = {  # the code of each note, and the words after "Left out 3 rows"
    Outcome.AGREED_DRAW: ("agreed_draws", "from the win rates: agreed draws (0-0-3 or ID)"),
    Outcome.UNPLAYED_DRAW: ("unplayed_draws", "from the win rates: draws in which no game was played (0-0)"),
    Outcome.BYE: ("byes", "of byes"),
    Outcome.DOUBLE_LOSS: ("double_losses", "of double losses"),
    Outcome.FORFEIT: ("forfeits", "of forfeits"),
    Outcome.NO_RESULT: ("no_result", "without a result"),
}
_SUSPECT_GAMES = 5  # one deck in each of so many games suggests one player's log


def observe(reading: Reading, needs_shares: bool) -> Observations | None:
    """The logs' matchups and spells, and their shares unless another file gives those."""
    options, row_filter, logs = reading.options, reading.row_filter, reading.of(MATCHES)
    if not logs:
        return None
    numbered, repeats = _without_repeats([log for log in logs if "id" in log])
    tables = row_filter.game_rows([*numbered, *(log for log in logs if "id" not in log)])
    tables = [*map(_with_winner_as_side_a, tables)]
    checks: list[Note] = []
    frames = [_matches(each, row_filter.share_rows(each) if needs_shares else each, checks) for each in tables]
    if any("games" in table for table in tables):
        frames = [frame.assign(games=_games(table)) for frame, table in zip(frames, tables, strict=True)]
    matches = columns.stack_tables(frames, tables)
    del frames  # which would keep a second copy of a long log
    outcomes = matches.pop("outcome").to_numpy()
    met = outcomes <= Outcome.UNPLAYED_DRAW
    matches = columns.split_recurring(matches if met.all() else matches[met])
    one_sided = all(map(is_from_one_side, tables)) and 0.1 < matches["score"].mean() < 0.9
    size = matches["games"].sum() if "games" in matches else len(matches)
    notes = [read_note(size, "game" if one_sided else "match", tables), *checks, *row_notes(tables)]
    notes += outcome_notes(outcomes)
    listed_twice = not one_sided and is_listed_twice(matches)
    shares = None
    if needs_shares:
        whose = options.shares_from or ("opponents" if one_sided else "both")
        counted = matches[matches["in_shares"]]
        if whose == "both" and options.shares_from is None and (deck := _deck_in_every_match(matches)):
            found = f"{deck!r} is in every match, so this is read as the log of one player."
            notes.append(choice_note("deck_in_every_match", found, "shares_from"))
            own, other = (counted[side].astype(object) for side in ("archetype", "opponent"))
            counted, whose = counted.assign(opponent=other.where(own == deck, own).astype("category")), "opponents"
        shares = _shares_of(counted, whose, notes)
    notes += left_out("repeated_games", repeats, "game", "that the logs repeat")
    return Observations(
        source=source_name([table.file for table in tables]),
        shares=shares,
        matchups=_matchups_of(matches),
        spells=_spells_of(matches, both_sides=not listed_twice),
        is_log=True,
        spells_are_games=not _names_any(matches, "tournament"),
        perspectives="average" if one_sided else "same" if listed_twice else "pool",
        classes=classes_of(tables, options),
        notes=notes,
    )


def _without_repeats(logs: Sequence[Table]) -> tuple[list[Table], int]:
    """The logs with each game only where its id first appears, and the number of repeats. Monthly logs overlap."""
    seen: set[tuple[str, str, str]] = set()
    kept = []
    for log in logs:
        new = np.ones(len(log), bool)
        for row, key in enumerate(zip(log.text("id"), log.text("player"), log.text("period"), strict=True)):
            new[row] = not key[0] or key not in seen
            seen.add(key)
        kept.append(log.rows(new))
    return kept, sum(map(len, logs)) - sum(map(len, kept))


def _with_winner_as_side_a(table: Table) -> Table:
    """A log of winning and losing decks is one in which side A always wins."""
    if "opponent" in table and "archetype" in table:
        return table
    winner = table.roles.get("winning_deck", table.roles.get("winner", 0))
    roles = {role: at for role, at in table.roles.items() if role != "winner"}
    return replace(table, roles={**roles, "archetype": winner, "opponent": roles["losing_deck"]})


def _matches(table: Table, share_rows: Table, notes: list[Note]) -> pd.DataFrame:
    """A row for each match. `score` is side A's: 1, 0.5 or 0, and NaN if no game was played."""
    outcomes = outcomes_of(table, notes)
    ids = {role: ids_of(table, role) for role in ("tournament", "player", "opposing_player")}
    decks = {role: decks_of(table, role) for role in ("archetype", "opponent")}
    in_shares = share_rows is table or table.cells.index.isin(share_rows.cells.index)
    results = {"outcome": outcomes, "score": scores_of(outcomes)}
    return pd.DataFrame({"when": when_of(table), **ids, **decks, **results, "in_shares": in_shares})


def _games(table: Table) -> pd.Series | float:
    """How many games each row stands for."""
    if "games" not in table:
        return 1.0
    table.refuse(table.counts("games").isna(), "the row has no count", "games")
    return table.counts("games")


def scores_of(outcomes: np.ndarray) -> np.ndarray:
    """Side A's score for each `Outcome`; NaN if no game was played."""
    return np.asarray(np.array([_SCORES.get(outcome, np.nan) for outcome in Outcome])[outcomes])


def outcome_notes(outcomes: np.ndarray) -> list[Note]:
    """How many rows had each outcome that is no result."""
    counts = [(code, (outcomes == outcome).sum(), which) for outcome, (code, which) in _LEFT_OUT.items()]
    return [note for code, count, which in counts for note in left_out(code, count, "row", which)]


def _deck_in_every_match(matches: pd.DataFrame) -> str | None:
    """That is true of one player's log, but of no whole field."""
    if len(matches) < _SUSPECT_GAMES or len({*matches["archetype"].unique(), *matches["opponent"].unique()}) < 3:
        return None
    if _names_any(matches, "opposing_player") and _names_any(matches, "tournament"):
        return None
    for deck in matches[["archetype", "opponent"]].iloc[0]:
        if ((matches["archetype"] == deck) | (matches["opponent"] == deck)).all() and not is_unclassified(deck):
            return str(deck)
    return None


# Below, `matches` has a row for each match, as `_matches` gives it.


_SIDE_A = {"tournament": "tournament", "when": "when", "player": "player", "archetype": "archetype"}
_SIDE_B = {"tournament": "tournament", "when": "when", "opposing_player": "player", "opponent": "archetype"}
_WHOSE = {
    "players": ([_SIDE_A], "the decks of the reporting players"),
    "opponents": ([_SIDE_B], "the opponents' decks alone, as those who report games are no fair sample"),
    "both": ([_SIDE_A, _SIDE_B], "both decks of each match"),
}


def _names_any(matches: pd.DataFrame, column: str) -> bool:
    return bool((matches[column] != "").any())


def is_listed_twice(matches: pd.DataFrame) -> bool:
    """Whether each match has a row from either player's side."""
    if not _names_any(matches, "opposing_player") or abs(matches["score"].mean() - 0.5) > 0.01:
        return False
    rows = matches[matches["when"].isin(matches["when"].head(500))].head(20_000).dropna(subset="score")
    listed = set(zip(rows["tournament"], rows["player"], rows["opposing_player"], rows["score"], strict=True))
    return bool(np.mean([(event, b, a, 1 - score) in listed for event, a, b, score in listed]) > 0.95)


def _side(matches: pd.DataFrame, names: dict[str, str]) -> pd.DataFrame:
    """Each match from one side: its player, deck, wins and losses. `names` is `_SIDE_A` or `_SIDE_B`."""
    side = matches[list(names)].rename(columns=names)
    score = matches["score"] if names is _SIDE_A else 1 - matches["score"]
    wins, losses = (score == 1).astype(np.int32), (score == 0).astype(np.int32)
    if "games" in matches:
        return side.assign(wins=wins * matches["games"], losses=losses * matches["games"], games=matches["games"])
    return side.assign(wins=wins, losses=losses)


def _by_entry(sides: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One row for each player's deck in each tournament, with the record."""
    return _summed_by_entry(stack([*map(_summed_by_entry, sides)]))


def _summed_by_entry(rows: pd.DataFrame) -> pd.DataFrame:
    """Sum by tournament, player and deck. One integer key takes far less memory than three categorical ones."""
    keys = ["tournament", "player", "archetype"]
    entry = np.zeros(len(rows), np.int64)
    for key in keys:
        entry = pd.factorize(entry * len(rows[key].cat.categories) + rows[key].cat.codes.to_numpy())[0]
    totals = rows.groupby(entry).agg({"when": "min", "wins": "sum", "losses": "sum"})
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(entry), prepend=-1))  # entries are numbered as they come
    return rows[keys].iloc[firsts].reset_index(drop=True).join(totals)


def _shares_of(matches: pd.DataFrame, whose: str, notes: list[Note]) -> pd.DataFrame:
    """Counts of decks by day. `whose` is "players" (side A), "opponents" (side B) or "both"."""
    chosen, how = _WHOSE[whose]
    sides = [_side(matches, side) for side in chosen]
    if whose == "both" and all(_names_any(matches, column) for column in ("tournament", "player", "opposing_player")):
        sides, how = [_by_entry(sides)], "each player once in each tournament"
    advice = "See --shares-from." if whose == "opponents" else ""
    notes.append(info("shares_from", f"Shares count {how}.", option="shares_from", advice=advice))
    return count_decks(stack([side.filter(["when", "archetype", "games"]) for side in sides]))


def count_decks(rows: pd.DataFrame) -> pd.DataFrame:
    """The count of each deck on each day. A row counts once, or as many times as its `games`."""
    decks = rows.groupby([days_of(rows["when"]), "archetype"], observed=True, dropna=False)
    counts = (decks["games"].sum() if "games" in rows else decks.size()).astype(float)
    return pd.DataFrame({"count": counts, "weight": counts}).reset_index()


def _matchups_of(matches: pd.DataFrame) -> pd.DataFrame:
    """Side A's win rate and games, by day and pair of decks."""
    if "games" in matches:
        matches = matches.assign(score=matches["score"] * matches["games"]).dropna(subset="score")
    pairs = matches.groupby([days_of(matches["when"]), "archetype", "opponent"], observed=True, dropna=False)
    games = pairs["games"].sum() if "games" in matches else pairs["score"].count()
    rows = pd.DataFrame({"win_rate": pairs["score"].sum() / games, "games": games}, dtype=float).reset_index()
    return rows[rows["games"] > 0]


def _spells_of(matches: pd.DataFrame, both_sides: bool) -> pd.DataFrame | None:
    """A row for each player's tournament or, without tournaments, each game. None if no player is named."""
    if not _names_any(matches, "player"):
        return None
    sides = [_side(matches, _SIDE_A)]
    if both_sides and _names_any(matches, "opposing_player"):
        sides.append(_side(matches, _SIDE_B))
    if _names_any(matches, "tournament"):
        return in_time_order(_by_entry(sides))
    order = np.argsort(np.concatenate([side.index for side in sides]), kind="stable")
    return in_time_order(stack(sides).iloc[order])


def in_time_order(spells: pd.DataFrame) -> pd.DataFrame:
    """The spells of named players, by date and then by tournament in the order of the log."""
    spells = spells[spells["player"] != ""]
    spells = spells.assign(tournament=pd.factorize(spells["tournament"])[0])
    spells = spells.sort_values(["when", "tournament"], kind="stable")
    return spells.filter(["player", "when", "archetype", "wins", "losses", "entry"])

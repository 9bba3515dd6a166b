"""The two shapes of table that several readers share: two decks in a row, and one deck in a row."""

import re
from dataclasses import replace

from deckflux.core.names import fold
from deckflux.io.grids import Grid
from deckflux.io.preparation import Preparation
from deckflux.io.readers.common import roles
from deckflux.io.tables import Table, find_table

_DECK_FACTS = ("share", "count", "player", "tournament")
PAIR = ["archetype", "opponent"]
_MATCHUP_SHAPES = [[*PAIR, "wins", "losses"], [*PAIR, "win_rate"], [*PAIR, "record"], [*PAIR, "wins", "games"]]
_MATCH_SHAPES = [[*PAIR, "winner"], [*PAIR, "score", "opposing_score"], [*PAIR, "winning_deck"], [*PAIR, "wins"]]
_MATCH_SHAPES += [["winning_deck", "losing_deck"], ["winner", "losing_deck"], [*PAIR, "score"]]
# A record with no more wins than this on either side is one match's score.
_MOST_GAMES_WON = 4


def find_pair_table(grid: Grid, options: Preparation) -> Table | None:
    """A table with two decks and their result in each row."""
    table = find_table(grid, roles.PAIRS, _MATCHUP_SHAPES + _MATCH_SHAPES, options.columns)
    return None if table is None else _with_lone_score(table)


def holds_totals(pairs: Table) -> bool:
    """Whether a row of a pair table sums up many matches, and is not a single one."""
    has_totals = any(all(role in pairs for role in shape) for shape in _MATCHUP_SHAPES)
    return (has_totals or counts_wins_only(pairs)) and "winner" not in pairs


def counts_wins_only(table: Table) -> bool:
    """Whether the table gives each deck's wins over each other, so that its losses stand in the reverse row."""
    if "wins" not in table or any(role in table for role in ("losses", "games", "win_rate", "record")):
        return False
    return any(text.isdecimal() and int(text) > 1 for text in table.text("wins").cat.categories)


def find_deck_table(grid: Grid, options: Preparation) -> Table | None:
    """A table with one deck in each row, and its share, count, player or tournament."""
    table = find_table(grid, roles.DECKS, [["archetype", role] for role in _DECK_FACTS], options.columns)
    return None if table is None or _lists_tournaments(table) else table


def holds_shares(decks: Table) -> bool:
    """Whether a row of a deck table sums up many players, and is not a single one's entry."""
    has_players = "player" in decks and fold(decks.header("player")) != "name"
    return ("share" in decks or "count" in decks) and not has_players


def _with_lone_score(table: Table) -> Table:
    """One column called "score" holds both sides': a match's, as in 2-1, or a matchup's, as in 61-37."""
    if "score" not in table or "opposing_score" in table:
        return table
    others = {role: at for role, at in table.roles.items() if role != "score"}
    if any(role in table for role in ("winner", "winning_deck", "wins", "win_rate", "record")):
        return replace(table, roles=others)
    numbers = (int(number) for text in table.text("score").cat.categories for number in re.findall(r"\d+", text))
    role = "record" if max(numbers, default=0) > _MOST_GAMES_WON else "winner"
    return replace(table, roles={**others, role: table.roles["score"]})


def _lists_tournaments(table: Table) -> bool:
    """Beside a tournament, "name" is the tournament's and "decks" its size."""
    return "tournament" in table and fold(table.header("archetype")) in ("name", "decks")

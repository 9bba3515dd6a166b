"""How each row of a log ended: all that the log says of it, checked against each other and against sense."""

from dataclasses import replace

import numpy as np
import pandas as pd

from deckflux.core.arrays import Bools
from deckflux.core.errors import InputError
from deckflux.core.names import fold
from deckflux.core.notes import Note
from deckflux.core.words import counted
from deckflux.io.readers.common.byes import byes_of, unsure_bye_notes
from deckflux.io.readers.common.header_words import meaning_of
from deckflux.io.readers.common.outcomes import OWN_RESULTS, Outcome, outcome_of
from deckflux.io.readers.common.samples import columns_of
from deckflux.io.readers.common.statuses import with_statuses
from deckflux.io.readers.common.winners import Outcomes, Verdict, verdict_of_column, verdict_of_scores
from deckflux.io.tables import Table

_RESULT_ROLES = ("winner", "winning_deck", "second_result", "losing_deck", "record", "wins", "opposing_result", "score")
_OWN_VIEW = OWN_RESULTS | {"me": Outcome.WIN, "opp": Outcome.LOSS, "opponent": Outcome.LOSS}
# By chance, one side wins this many matches in a row once in 8 logs, or once in 500.
_SUSPECT_SCORES, _SUSPECT_RESULTS = 4, 10


def outcomes_of(table: Table, notes: list[Note]) -> Outcomes:
    """Each row's `Outcome`. A column that names the winner goes before a score, which then serves as a check."""
    _refuse_people_as_decks(table)
    byes = byes_of(table)
    outcomes = np.full(len(table), Outcome.BYE, np.int8)
    played = table.rows(~byes)
    if table.roles.get("losing_deck") == table.roles["opponent"]:
        outcomes[~byes] = _of_winner_and_loser(played)
    else:
        outcomes[~byes] = _reconciled(played, _verdicts(played, notes), notes)
        notes += unsure_bye_notes(table, outcomes) + _unsure_score_notes(table)
    return with_statuses(table, outcomes) if "status" in table else outcomes


def is_from_one_side(table: Table) -> bool:
    """A tracker's log has its user's deck, the opponent's, and how the user did; or one player in every row."""
    if "losing_deck" in table and table.roles["losing_deck"] == table.roles["opponent"]:
        return False
    if "player" in table and "opposing_player" in table:
        players = table.cells[table.roles["player"]]
        is_one_player = len(table) > 2 and players.iloc[0] != "" and bool((players == players.iloc[0]).all())
        return is_one_player and table.text("opposing_player").nunique() > 1
    opponent = meaning_of(table.header("opponent"))
    if opponent.side == "b" and not opponent.is_relative:  # a seat, such as "deck 2"
        return False
    role = next((role for role in ("winner", "wins") if role in table), None)
    if role is None:
        return "score" in table and "winning_deck" not in table
    return all(outcome_of(fold(text), _OWN_VIEW) != Outcome.UNREADABLE for text in table.text(role).cat.categories)


def _refuse_people_as_decks(table: Table) -> None:
    if "player" in table and "opponent" not in table.named and meaning_of(table.header("opponent")).noun != "deck":
        columns = columns_of(table)
        opponents, players, decks = (columns[table.roles[role]] for role in ("opponent", "player", "archetype"))
        if opponents.shares_names_with(players) and not opponents.shares_names_with(decks):
            raise table.error("these are players, not decks; add a column with the opponent's deck", role="opponent")


def _unsure_score_notes(table: Table) -> list[Note]:
    """A few wins for each side of each pair may as well be a small table of totals."""
    if "score" not in table or "score" in table.named or table.roles.keys() & {"player", "winner", "tournament"}:
        return []
    if len(table) < 2 or meaning_of(table.header("score")).noun != "wins":
        return []
    keys = [table.roles[role] for role in ("period", "archetype", "opponent") if role in table]
    is_long = any(text in ("3", "4") for role in ("score", "opposing_score") for text in table.text(role).unique())
    if not is_long or table.cells[keys].duplicated().any():
        return []
    own, other = table.header("score"), table.header("opposing_score")
    found = f"{own!r} and {other!r} are read as the games of one match"
    return [table.warning(f'{found}. If they count matches, give --columns "wins={own}" --columns "losses={other}"')]


def _of_winner_and_loser(table: Table) -> Outcomes:
    """Side A won, unless a score beside the two says that nobody did."""
    if "second_result" not in table:
        return np.full(len(table), Outcome.WIN, np.int8)
    stated = verdict_of_column(table, "second_result").outcomes
    return np.where(_is_drawn(stated), stated, np.int8(Outcome.WIN))


def _verdicts(table: Table, notes: list[Note]) -> list[Verdict]:
    """The best source first. One that cannot be read gives way to one that can, unless it is needed and has a slip."""
    verdicts, errors = [], []
    for role in (role for role in _RESULT_ROLES if role in table and (role != "wins" or "losses" not in table)):
        unreadable = pd.Series(False, table.cells.index)
        try:
            verdict = verdict_of_scores(table) if role == "score" else verdict_of_column(table, role)
            unreadable = pd.Series(verdict.outcomes == Outcome.UNREADABLE, table.cells.index)
            table.refuse(unreadable, "{} is not a result: write a, b, draw, win, loss or a name from its row", role)
            verdicts.append(verdict)
        except InputError as error:
            needs_winner = all(each.is_score and not (each.outcomes == Outcome.LOSS).any() for each in verdicts)
            if needs_winner and unreadable.mean() < 0.5:
                raise
            errors.append(error)
    if not verdicts:
        raise errors[0]
    verdicts.sort(key=lambda verdict: verdict.is_score)
    for failure in errors:
        found = f"{failure.place}: {failure.cause}"
        notes.append(table.warning(f"{found}. The column is passed over for {verdicts[0].source}"))
    return verdicts


def _reconciled(table: Table, verdicts: list[Verdict], notes: list[Note]) -> Outcomes:
    best, *checks = verdicts
    best = _without_doubt(best, checks)
    if best.doubt:
        notes.append(table.warning(f"column {best.source}: {best.doubt}"))
    outcomes = best.outcomes
    for check in checks:
        if check.role == "opposing_result":  # where each side says that it lost, both did
            outcomes = np.where(
                (outcomes == Outcome.LOSS) & (check.outcomes == Outcome.WIN), Outcome.DOUBLE_LOSS, outcomes
            )
        if check.is_score and _is_winner_first(check, outcomes):
            notes.append(Note(f"The score in {check.source} is the winner's, and {best.source} says who that is."))
            check = replace(check, outcomes=np.where(_is_decided(check.outcomes), Outcome.NO_RESULT, check.outcomes))
        if (disputed := _disputed(outcomes, check.outcomes)).any():
            first = table.grid.place(int(table.cells.index[int(disputed.argmax())]))
            found = f"{best.source} disagrees with {check.source} on the winner in {counted(disputed.sum(), 'row')}"
            advice = f"{best.source} is used; --columns names another"
            notes.append(table.warning(f"{found} of {len(table):,}, first in {first}. {advice}"))
        outcomes = _refined(outcomes, check.outcomes)
    notes += _one_way_notes(table, best, outcomes)
    return outcomes


def _is_decided(outcomes: Outcomes) -> Bools:
    return np.asarray((outcomes == Outcome.WIN) | (outcomes == Outcome.LOSS))


def _is_drawn(outcomes: Outcomes) -> Bools:
    return np.asarray((outcomes == Outcome.DRAW) | _is_unplayed_draw(outcomes))


def _is_unplayed_draw(outcomes: Outcomes) -> Bools:
    return np.asarray((outcomes == Outcome.AGREED_DRAW) | (outcomes == Outcome.UNPLAYED_DRAW))


def _disputed(outcomes: Outcomes, check: Outcomes) -> Bools:
    """A level score beside a winner is no dispute: a tie-break or a concession decided."""
    return np.asarray((outcomes <= Outcome.WIN) & _is_decided(check) & (outcomes != check))


def _is_winner_first(score: Verdict, outcomes: Outcomes) -> bool:
    lost = (outcomes == Outcome.LOSS) & (score.outcomes == Outcome.WIN)
    return not (score.outcomes == Outcome.LOSS).any() and bool(lost.any())


def _without_doubt(best: Verdict, checks: list[Verdict]) -> Verdict:
    """Of two readings of a column, the one that another column bears out in every row."""
    if best.other is None:
        return best
    for check in checks:
        fitting = [each for each in (best.outcomes, best.other) if not _disputed(each, check.outcomes).any()]
        if len(fitting) == 1:
            return replace(best, outcomes=fitting[0], doubt="", other=None)
    return best


def _refined(outcomes: Outcomes, check: Outcomes) -> Outcomes:
    """A second source fills what the first leaves open, and tells an agreed draw from a played one."""
    is_open = (outcomes == Outcome.NO_RESULT) & (check != Outcome.UNPLAYED_DRAW)
    is_open |= (outcomes == Outcome.MIRROR) & _is_decided(check)
    is_open |= (outcomes == Outcome.DRAW) & _is_unplayed_draw(check)
    is_open |= (outcomes == Outcome.UNPLAYED_DRAW) & (check == Outcome.AGREED_DRAW)
    is_open |= check == Outcome.BYE
    return np.where(is_open, check, outcomes).astype(np.int8) if is_open.any() else outcomes


def _one_way_notes(table: Table, best: Verdict, outcomes: Outcomes) -> list[Note]:
    wins, losses = (int((outcomes == outcome).sum()) for outcome in (Outcome.WIN, Outcome.LOSS))
    if min(wins, losses) or wins + losses < (_SUSPECT_SCORES if best.is_score and wins else _SUSPECT_RESULTS):
        return []
    side = f"side A ({table.header('archetype')!r}) {'never loses' if wins else 'never wins'}"
    found = f"{side} in {counted(wins + losses, 'match')}"
    order = f"each row is taken to list the {'winner' if wins else 'loser'} first"
    if best.is_score and best.role not in table.named:
        advice = f"If {best.source} is the winner's score, name the winner's column with --columns winner=HEADER"
        return [table.warning(f"{found}, so {order}. {advice}")]
    if is_from_one_side(table):
        return [table.warning(f"{found}. If the other results are missing from the log, its win rates are wrong")]
    return [Note(f"In {table.short_name}, {found}, so {order}.")]

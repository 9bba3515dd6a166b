"""How each row of a log ended. Every column that says so is read, and checked against the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import numpy.typing as npt
import pandas as pd

from deckflux.core.arrays import Bools
from deckflux.core.errors import InputError
from deckflux.core.names import deck_key, fold
from deckflux.core.notes import Note, info
from deckflux.core.series import is_unclassified
from deckflux.core.words import counted
from deckflux.io import values
from deckflux.io.readers.common import outcomes as spelling
from deckflux.io.readers.common.columns import id_of
from deckflux.io.readers.common.outcomes import OWN_RESULTS, TICKS, YES, Outcome, Outcomes, is_bye, outcome_of
from deckflux.io.readers.common.roles import meaning_of, side_marks
from deckflux.io.readers.common.sample import columns_of
from deckflux.io.tables import Table

_SIDE_A = ("a", "p1", "player 1", "player1", "player a", "side a", "home", "me")
_SIDE_B = ("b", "p2", "player 2", "player2", "player b", "side b", "away", "opp", "opponent", "them")
_TIE_AND_DOUBLE_LOSS = {"0": Outcome.DRAW, "-1": Outcome.DOUBLE_LOSS}
_SEATS = {"1": Outcome.WIN, "2": Outcome.LOSS} | _TIE_AND_DOUBLE_LOSS


@dataclass(frozen=True, eq=False)
class _Verdict:
    """What one column, or pair of scores, says of each row. If it is ambiguous, `other` is its second reading."""

    role: str
    source: str  # its headers, quoted
    outcomes: Outcomes
    is_score: bool = False  # which may be written with the winner's games first
    doubt: InputError | None = None  # raised unless another column settles it
    other: Outcomes | None = None


def _verdict_of_scores(table: Table) -> _Verdict:
    """The outcomes that two columns of games won give."""
    first, second = (_games_won(table, role) for role in ("score", "opposing_score"))
    outcomes = np.full(len(table), Outcome.NO_RESULT, np.int8)
    outcomes[first > second], outcomes[first < second] = Outcome.WIN, Outcome.LOSS
    outcomes[first == second] = Outcome.DRAW
    if (nil := (first == 0) & (second == 0)).any():
        if "draws" in table:
            draws = np.nan_to_num(_games_won(table, "draws"))
            outcomes[nil & (draws == 0)], outcomes[nil & (draws == 3)] = Outcome.UNPLAYED_DRAW, Outcome.AGREED_DRAW
        elif ((first > 1) | (second > 1)).any():  # in single games, 0-0 is how a played draw is written
            outcomes[nil] = Outcome.UNPLAYED_DRAW
    if np.isnan(first).any():
        said = table.parsed("score", lambda texts: np.array([*map(_worded_outcome, texts)], np.int8)).to_numpy()
        outcomes = np.where(said == Outcome.UNREADABLE, outcomes, said)
    return _Verdict("score", f"{table.header('score')!r} and {table.header('opposing_score')!r}", outcomes, True)


def _verdict_of_column(table: Table, role: str) -> _Verdict:
    """The outcomes that one column gives, by words, numbers, scores or the winner's name. Some may be UNREADABLE."""
    verdict = _read_column(table, role)
    if role in ("losing_deck", "opposing_result"):
        return replace(verdict, outcomes=_reversed(verdict.outcomes), other=None)
    return verdict


def _read_column(table: Table, role: str) -> _Verdict:
    column = table.text(role)
    codes, keys = column.cat.codes.to_numpy(), [id_of(text) for text in column.cat.categories.tolist()]
    sides, header = _side_words(table), table.header(role)
    numbers = {} if "0" in sides else _number_words(keys)  # beside "deck 0" and "deck 1", they are the sides
    by_word = table.parsed(role, lambda _: _outcomes(keys, OWN_RESULTS | sides | numbers)).to_numpy()
    verdict = _Verdict(role, repr(header), by_word, any(map(values.is_record, keys)))
    are_words = role not in ("winning_deck", "losing_deck") and not (by_word == Outcome.UNREADABLE).any()
    is_binary = "0" in keys and "1" in numbers and not numbers.keys() & {"2", "3"}
    if are_words and is_binary and role not in table.named and meaning_of(header).side == "winner":
        cause = "1 and 0 could number the sides, or say whether the first side won"
        advice = f'give --columns "winner={header}" if 1 is its win, or else "opposing_result={header}"'
        doubt = _doubt(table, role, cause, f"winner={header}", advice)
        verdict = replace(verdict, doubt=doubt, other=_reversed(by_word))
    first_names = {fold(text) for pair in _side_columns(table) for at in pair for text in table.cells[at].head(50)}
    if are_words and (first_names - {""}).isdisjoint(keys):
        return verdict
    by_name, named = _by_name(table, codes, keys)
    if not named.any():
        return verdict
    # Among names, a word for a side or a seat that is also a name in this column would be a guess.
    used = {keys[code] for code in np.unique(codes[named])}
    seats = _TIE_AND_DOUBLE_LOSS if any(map(str.isdecimal, used)) else _SEATS
    words = {word: outcome for word, outcome in (OWN_RESULTS | sides).items() if word not in used} | seats
    by_name = np.where(named, by_name, _outcomes(keys, words)[codes])
    if are_words:
        return _names_or_words(table, verdict, by_name)
    if "0" in used and (by_name[codes == keys.index("0")] == Outcome.DRAW).any():
        cause = "0 is a player here, and a tie in other players' matches; write 'draw' for the ties"
        table.refuse(pd.Series(named & (codes == keys.index("0")), column.index), cause, role, code="ambiguous_result")
    return replace(verdict, outcomes=by_name, is_score=False)


def _doubt(table: Table, role: str, cause: str, value: str, advice: str) -> InputError:
    line = int(table.cells.index[0])
    return table.error(cause, line, role, code="ambiguous_result", option="columns", value=value, advice=advice)


def _games_won(table: Table, role: str) -> npt.NDArray[np.float32]:
    """A side's games won; NaN where a word such as "ID" or "bye" stands in their place."""
    sides = [{*map(fold, table.text(side).cat.categories)} for side in ("score", "opposing_score")]
    if all(side <= TICKS | {""} for side in sides):  # a tick under "Win", "Loss" or "Draw"
        is_ticked = table.marks("score", bool) | table.marks("opposing_score", bool) | table.marks("draws", bool)
        return np.where(is_ticked, table.marks(role, lambda text: fold(text) in TICKS), np.nan).astype(np.float32)
    absent = [text for text in table.text(role).cat.categories if _worded_outcome(text) != Outcome.UNREADABLE]
    if not absent:
        return table.counts(role).to_numpy(np.float32)
    games, is_played = np.full(len(table), np.nan, np.float32), ~table.text(role).isin(absent).to_numpy()
    games[is_played] = table.rows(is_played).counts(role)
    return games


def _worded_outcome(text: str) -> Outcome:
    words = OWN_RESULTS | {"drop": Outcome.FORFEIT}
    return outcome_of(fold(text), words) if text[:1].isalpha() else Outcome.UNREADABLE


def _outcomes(keys: Sequence[str], words: Mapping[str, Outcome]) -> Outcomes:
    # A log may name a million winners by their ids.
    found = (words.get(key, Outcome.UNREADABLE) if key.isdecimal() else outcome_of(key, words) for key in keys)
    return np.fromiter(found, np.int8, len(keys))


def _reversed(outcomes: Outcomes) -> Outcomes:
    return np.where(outcomes <= Outcome.WIN, 2 - outcomes, outcomes)


def _side_words(table: Table) -> dict[str, Outcome]:
    """The words that name a side: the usual ones, its headers, and what tells the two headers apart."""
    ours, theirs = side_marks(table.header("archetype"), table.header("opponent"))
    words = dict.fromkeys(ours, Outcome.WIN) | dict.fromkeys(theirs, Outcome.LOSS)
    own = [fold(table.header(role)) for role in ("player", "archetype") if role in table]
    other = [fold(table.header(role)) for role in ("opposing_player", "opponent") if role in table]
    return words | dict.fromkeys([*_SIDE_A, *own], Outcome.WIN) | dict.fromkeys([*_SIDE_B, *other], Outcome.LOSS)


def _number_words(keys: Sequence[str]) -> dict[str, Outcome]:
    """Seats 1 and 2, match points, a sign, or whether side A won."""
    if "2" in keys:
        return _SEATS
    if "3" in keys:
        return {"3": Outcome.WIN, "1": Outcome.DRAW, "0": Outcome.LOSS}
    if "-1" in keys:
        return {"1": Outcome.WIN, "+1": Outcome.WIN, "0": Outcome.DRAW, "-1": Outcome.LOSS}
    return {"1": Outcome.WIN, "0": Outcome.LOSS}


def _side_columns(table: Table) -> list[tuple[int, int]]:
    """The pairs of columns that a winner's cell may repeat: players, decks, then others such as "P1 ID" and "P2 ID"."""
    known = ("player", "opposing_player"), ("archetype", "opponent")
    pairs = [(table.roles[a], table.roles[b]) for a, b in known if a in table and b in table]
    meanings = [(at, meaning_of(header)) for at, header in enumerate(table.headers)]
    names = [(at, meaning) for at, meaning in meanings if meaning.noun in ("player", "deck", "faction", "id")]
    for (a, first), (b, second) in permutations(names, 2):
        if first.side in ("a", "") and second.side == "b" and first.noun == second.noun:
            pairs.append((a, b))
    return list(dict.fromkeys(pairs))


def _by_name(table: Table, codes: npt.NDArray[np.integer], keys: Sequence[str]) -> tuple[Outcomes, Bools]:
    """The outcomes of the rows whose winner's cell repeats one of their sides, and which rows those are."""
    numbers: dict[str, int] = {}
    decks = {fold(text) for role in ("archetype", "opponent") for text in table.cells[table.roles[role]].cat.categories}
    names = (key if key in decks else spelling.winner_in(key) for key in keys)
    winners = np.array([numbers.setdefault(_name_key(name), len(numbers)) for name in names], np.int32)[codes]
    for blank in ("", "-"):
        numbers.pop(blank, None)

    def repeats(at: int) -> Bools:
        column = table.cells[at]
        known = np.array([numbers.get(_name_key(id_of(text)), -1) for text in column.cat.categories.tolist()], np.int32)
        return np.asarray(known[column.cat.codes.to_numpy()] == winners)

    found = [(repeats(a), repeats(b)) for a, b in _side_columns(table)]
    is_a, is_b = max(found, key=lambda sides: int((sides[0] | sides[1]).sum()))
    outcomes = np.where(is_a & is_b, Outcome.MIRROR, np.where(is_a, Outcome.WIN, Outcome.LOSS))
    return outcomes.astype(np.int8), is_a | is_b


def _name_key(key: str) -> str:
    """The winner "Mono Red" is the deck "Mono-Red", but -1 is not the player 1."""
    return deck_key(key) if key[:1].isalpha() else key


def _names_or_words(table: Table, by_word: _Verdict, by_name: Outcomes) -> _Verdict:
    """Choose a reading where every cell is a word for a result and some are names too, as with decks A and B."""
    decided = np.isin(by_word.outcomes, (Outcome.WIN, Outcome.LOSS))
    texts = table.text(by_word.role)[decided]
    columns = [table.cells[at][decided].astype(object) for pair in _side_columns(table) for at in pair]
    folded = texts.map(fold).astype(object)
    in_every_row = np.any([column.map(fold) == folded for column in columns], axis=0).all()
    if not in_every_row or ((by_name == by_word.outcomes) | (by_name == Outcome.MIRROR)).all():
        return by_word
    if not np.any([column == texts.astype(object) for column in columns], axis=0).all():  # "a" beside the deck "A"
        return replace(by_word, other=by_name)
    if by_word.role in table.named:
        return by_word
    header, cause = table.header(by_word.role), f"{texts.iloc[0]!r} could be a deck or a side"
    advice = f'give --columns "winning_deck={header}" for decks, or "winner={header}" for sides'
    doubt = _doubt(table, by_word.role, cause, f"winning_deck={header}", advice)
    is_marked = fold(texts.iloc[0]) in set.union(*side_marks(table.header("archetype"), table.header("opponent")))
    return replace(by_word, outcomes=by_name, doubt=doubt if is_marked else None, other=by_word.outcomes)


# From the verdicts of single columns to one outcome for each row.


_RESULT_ROLES = ("winner", "winning_deck", "second_result", "losing_deck", "opposing_result", "score")
_OWN_VIEW = OWN_RESULTS | {"me": Outcome.WIN, "opp": Outcome.LOSS, "opponent": Outcome.LOSS, "them": Outcome.LOSS}
_OWN_VIEW |= {"1": Outcome.WIN, "0": Outcome.LOSS, "-1": Outcome.LOSS}
# One side winning every match is suspect from so many scores (1 log in 8 by chance), or named winners (1 in 500).
_SUSPECT_SCORES, _SUSPECT_RESULTS = 4, 10
_MOST_DISPUTED = 0.02  # a judge may overrule a score now and then


def outcomes_of(table: Table, notes: list[Note]) -> Outcomes:
    """Each row's `Outcome`. A column that names the winner goes before a score, which then serves as a check."""
    _refuse_people_as_decks(table)
    byes = _byes_of(table)
    outcomes = np.full(len(table), Outcome.BYE, np.int8)
    played = table.rows(~byes)
    if table.roles.get("losing_deck") != table.roles["opponent"]:
        outcomes[~byes] = _reconciled(played, notes)
        outcomes[_unmarked_byes(table, outcomes)] = Outcome.BYE
    elif "second_result" in table:  # the winner is listed first, but a score may say that nobody won
        stated = _verdict_of_column(played, "second_result").outcomes
        outcomes[~byes] = np.where((stated == Outcome.DRAW) | _is_unplayed_draw(stated), stated, Outcome.WIN)
    else:
        outcomes[~byes] = Outcome.WIN
    return _with_statuses(table, outcomes) if "status" in table else outcomes


def is_from_one_side(table: Table) -> bool:
    """Whether this is a tracker's log: results from its user's view, or one player in every row."""
    if table.roles.get("losing_deck") == table.roles["opponent"]:
        return False
    if "player" in table and "opposing_player" in table:
        players = table.cells[table.roles["player"]]
        is_one_player = len(table) > 2 and players.iloc[0] != "" and bool((players == players.iloc[0]).all())
        return is_one_player and table.text("opposing_player").nunique() > 1
    opponent = meaning_of(table.header("opponent"))
    ours, theirs = side_marks(table.header("archetype"), table.header("opponent"))
    is_twin = len(ours) == len(theirs) <= 1 and opponent.noun in ("deck", "faction")
    telling = ["opponent"] if opponent.side else [role for role in ("archetype", "opposing_player") if role in table]
    is_relative = any(meaning_of(table.header(role)).is_relative for role in telling)
    if (opponent.side or is_twin) and not is_relative:  # a seat, such as "deck 2" or "red deck"
        return False
    if opponent.noun in ("", "blank") and ("winner" not in table or table.marks("winner", values.is_record).any()):
        return False  # nothing says whose scores these are
    if "winner" not in table:
        return ("score" in table or "opposing_result" in table) and "winning_deck" not in table
    texts = table.text("winner").cat.categories
    return all(outcome_of(id_of(text), _OWN_VIEW) != Outcome.UNREADABLE for text in texts)


def _refuse_people_as_decks(table: Table) -> None:
    """Under "Opponent" may stand the players' names again, or a new name in nearly every row."""
    noun = meaning_of(table.header("opponent")).noun
    if "opponent" not in table.named and noun != "deck" and ("player" in table or noun == "opponent"):
        columns = columns_of(table.cells, table.headers)
        opponents, decks = (columns[table.roles[role]] for role in ("opponent", "archetype"))
        are_players = "player" in table and opponents.shares_names_with(columns[table.roles["player"]])
        are_new = len(opponents.keys) > max(20, 0.9 * len(opponents.texts)) and not opponents.holds_decks
        if (are_players or (are_new and noun == "opponent")) and not opponents.shares_names_with(decks):
            cause = f"these {'are' if are_players else 'seem to be'} players, not decks"
            cause += "; add a column with the opponent's deck"
            named = f"opponent={table.header('opponent')}"
            advice = f'if they are decks, give --columns "{named}"'
            raise table.error(cause, role="opponent", option="columns", value=named, advice=advice)


def _with_statuses(table: Table, outcomes: Outcomes) -> Outcomes:
    """A note of an agreed draw does not undo a win: the players may have split the prize and played."""
    flagged = spelling.flagged_as(table.header("status"))

    def status(text: str) -> Outcome:
        return (flagged if fold(text) in YES else spelling.noted_as(text)) or Outcome.UNREADABLE

    stated = table.parsed("status", lambda texts: np.array([*map(status, texts)], np.int8)).to_numpy()
    is_decided = _is_decided(outcomes) & (flagged is None)
    return np.where((stated == Outcome.UNREADABLE) | ((stated == Outcome.AGREED_DRAW) & is_decided), outcomes, stated)


def _verdicts(table: Table) -> list[_Verdict]:
    """Each column's verdict, the most direct first. A cell that is no result is an error unless others can stand in."""
    roles = [role for role in _RESULT_ROLES if role in table]
    verdicts = [_verdict_of_scores(table) if role == "score" else _verdict_of_column(table, role) for role in roles]
    whole = [each for each in verdicts if not (each.outcomes == Outcome.UNREADABLE).any()]
    lacks_winner = all(each.is_score and not (each.outcomes == Outcome.LOSS).any() for each in whole)
    for each in verdicts if lacks_winner else verdicts[:1]:
        unreadable = pd.Series(each.outcomes == Outcome.UNREADABLE, table.cells.index)
        if not whole or unreadable.mean() < 0.5:
            cause = "{} is not a result: write a, b, draw, win, loss or a name from its row"
            table.refuse(unreadable, cause, each.role)
    return sorted(whole, key=lambda verdict: verdict.is_score)


def _reconciled(table: Table, notes: list[Note]) -> Outcomes:
    """The outcomes of the first verdict, refined by the others. It is an error if they often disagree."""
    best, *checks = _verdicts(table)
    outcomes = _settled(best, checks)
    for check in checks:
        said, is_lost = check.outcomes, outcomes == Outcome.LOSS
        if check.role == "opposing_result":  # where each side says that it lost, both did
            outcomes = np.where(is_lost & (said == Outcome.WIN), Outcome.DOUBLE_LOSS, outcomes)
        elif check.is_score and not (said == Outcome.LOSS).any() and (is_lost & (said == Outcome.WIN)).any():
            found = f"The score in {check.source} is the winner's, and {best.source} says who that is."
            notes.append(info("winners_score", found))
            said = np.where(_is_decided(said), Outcome.NO_RESULT, said)
        if (disputed := _disputed(outcomes, said)).any():
            line = int(table.cells.index[int(disputed.argmax())])
            found = f"{best.source} disagrees with {check.source} on the winner in {counted(disputed.sum(), 'row')}"
            if disputed.mean() > _MOST_DISPUTED:
                one, other = (f"{each.role}={table.header(each.role)}" for each in (best, check))
                advice = f'give --columns "{one}" or --columns "{other}"'
                raise table.error(found, line, code="results_disagree", option="columns", value=one, advice=advice)
            found = f"In {table.short_name}, {found}, first in {table.grid.place(line)}. {best.source} decides."
            notes.append(info("results_disagree", found))
        outcomes = _refined(outcomes, said)
    notes += _one_way_notes(table, best, outcomes)
    return outcomes


def _settled(best: _Verdict, checks: list[_Verdict]) -> Outcomes:
    """Of an ambiguous column's two readings, the one that another column agrees with in every row."""
    readings = [] if best.other is None else [best.outcomes, best.other]
    for check in checks:
        if len(fitting := [each for each in readings if not _disputed(each, check.outcomes).any()]) == 1:
            return fitting[0]
    if best.doubt:
        raise best.doubt
    return best.outcomes


def _is_decided(outcomes: Outcomes) -> Bools:
    return np.asarray((outcomes == Outcome.WIN) | (outcomes == Outcome.LOSS))


def _is_unplayed_draw(outcomes: Outcomes) -> Bools:
    return np.asarray((outcomes == Outcome.AGREED_DRAW) | (outcomes == Outcome.UNPLAYED_DRAW))


def _disputed(outcomes: Outcomes, check: Outcomes) -> Bools:
    """The rows in which `check` names another winner. A level score is no dispute: a tie-break may have decided."""
    return np.asarray((outcomes <= Outcome.WIN) & _is_decided(check) & (outcomes != check))


def _refined(outcomes: Outcomes, check: Outcomes) -> Outcomes:
    """Fill in what `outcomes` leaves open from `check`, which may also tell an agreed draw from a played one."""
    is_open = (outcomes == Outcome.NO_RESULT) & (check != Outcome.UNPLAYED_DRAW)
    is_open |= (outcomes == Outcome.MIRROR) & _is_decided(check)
    is_open |= (outcomes == Outcome.DRAW) & _is_unplayed_draw(check)
    is_open |= (outcomes == Outcome.UNPLAYED_DRAW) & (check == Outcome.AGREED_DRAW)
    is_open |= check == Outcome.BYE
    return np.where(is_open, check, outcomes).astype(np.int8) if is_open.any() else outcomes


def _one_way_notes(table: Table, best: _Verdict, outcomes: Outcomes) -> list[Note]:
    """A note if the same side wins every match."""
    wins, losses = (int((outcomes == outcome).sum()) for outcome in (Outcome.WIN, Outcome.LOSS))
    if min(wins, losses) or wins + losses < (_SUSPECT_SCORES if best.is_score and wins else _SUSPECT_RESULTS):
        return []
    found = f"side A ({table.header('archetype')!r}) {'never loses' if wins else 'never wins'}"
    found += f" in {counted(wins + losses, 'match')}"
    if not best.is_score:
        cause = f"{found}, and this row has no result; write it, as a blank is not taken for the other result"
        is_blank = (outcomes == Outcome.NO_RESULT) & ((outcomes == Outcome.NO_RESULT).mean() > 0.1)
        table.refuse(pd.Series(is_blank, table.cells.index), cause, code="one_side_always_wins")
    elif best.role not in table.named:
        for column in columns_of(table.cells, table.headers):
            is_free = column.at not in table.roles.values() and column.meaning.noun == ""
            if is_free and column.keys - OWN_RESULTS.keys() in ({"1", "2"}, {"a", "b"}, {"p1", "p2"}):
                named = f"winner={column.header}"
                advice = f'give --columns "{named}" if it does, or --columns "{best.role}={table.header(best.role)}"'
                cause = f"{found}, so {best.source} may be the winner's score, and {column.header!r} may say who won"
                raise table.error(cause, code="one_side_always_wins", option="columns", value=named, advice=advice)
    order = f"each row is taken to list the {'winner' if wins else 'loser'} first"
    return [info("one_side_always_wins", f"In {table.short_name}, {found}, so {order}.")]


# Rows of a log in which one side had no opponent.


def _byes_of(table: Table) -> Bools:
    """Which rows are byes: marked so, with "bye" for a deck, or with neither a player nor a deck on one side."""
    byes = table.marks("bye", is_bye)
    if not byes.any():
        byes = table.marks("bye", lambda text: fold(text) in YES)
    for deck, player in (("archetype", "player"), ("opponent", "opposing_player")):
        byes |= table.marks(deck, is_bye)
        no_deck = table.marks(deck, lambda text: values.is_blank(text) or is_unclassified(text))
        if player in table and no_deck.any():
            rows = table.rows(no_deck)
            absent = rows.marks(player, is_bye)
            # Where players often go unnamed, a missing name says nothing.
            if no_deck.all() or (table.cells[table.roles[player]] != "").to_numpy()[~no_deck].mean() > 0.9:
                absent |= rows.marks(player, values.is_blank)
            # Programs write the id 0 or -1 for nobody, so these are byes unless a real player has them.
            real = [table.cells[table.roles[role]] for role in ("player", "opposing_player") if role in table]
            real[0 if player == "player" else -1] = table.cells[table.roles[player]][~no_deck]
            nobody = [text for text in ("0", "-1") if not any((column == text).any() for column in real)]
            byes[no_deck] |= absent | rows.text(player).isin(nobody).to_numpy()
        if player in table:
            byes |= _with_stand_in_deck(table, deck, player)
    return byes


def _with_stand_in_deck(table: Table, deck: str, player: str) -> Bools:
    """Rows against a player called "bye", whose deck is a placeholder: nobody else plays it, or it copies the other."""
    players = table.cells[table.roles[player]]
    names = [text for text in players.cat.categories.tolist() if not text.isdecimal() and "bye" in text.lower()]
    if not (names := [*filter(is_bye, names)]):
        return np.zeros(len(table), bool)
    is_called_bye = players.isin(names).to_numpy()
    decks, others = table.text(deck), table.text("opponent" if deck == "archetype" else "archetype")
    is_copy = (decks[is_called_bye].astype(object) == others[is_called_bye].astype(object)).all()
    is_played = decks.isin({*decks[~is_called_bye].unique(), *others.unique()}).to_numpy()
    return np.asarray(is_called_bye & (is_copy | ~is_played))


def without_byes(table: Table, role: str) -> Table:
    """A table of entries or matchups without the rows whose deck is "bye"."""
    return table.without(table.marks(role, is_bye), "of byes")


def _unmarked_byes(table: Table, outcomes: Outcomes) -> Bools:
    """The matches without an opposing deck, if all are wins over nobody or over one stand-in, in a tournament's log."""
    no_deck = table.marks("opponent", values.is_blank) & (outcomes <= Outcome.WIN)
    if no_deck.sum() < (2 if "opposing_player" in table else 3) or (outcomes[no_deck] != Outcome.WIN).any():
        return np.zeros(len(table), bool)
    return no_deck & (table.rows(no_deck).text("opposing_player").nunique() < 2 and not is_from_one_side(table))

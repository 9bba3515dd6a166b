"""The roles of a table with two decks and a result in each row, where its headers are not the usual ones."""

from itertools import combinations

from deckflux.core.names import fold
from deckflux.io import values
from deckflux.io.readers.common.header_words import meaning_of, side_marks, words_of
from deckflux.io.readers.common.outcomes import FLAGS, OWN_RESULTS, is_bye
from deckflux.io.readers.common.recognition import OpenRoles, fill_period, fill_record
from deckflux.io.readers.common.samples import Column
from deckflux.io.readers.common.statuses import holds_statuses
from deckflux.io.tables import Table

_FLAGS = FLAGS | {"bye"}
_MATCH_POINTS = frozenset({"0", "0.5", "1", "2", "3"})
_LOG_RESULTS = ("winner", "winning_deck", "opposing_score")
_TWO_SIDES = (("archetype", "opponent", ("a", ""), "b"), ("winning_deck", "losing_deck", ("winner",), "loser"))


def with_pair_roles(table: Table) -> Table:
    roles = OpenRoles(table)
    _fill_decks(roles)
    if "archetype" not in roles and not ("losing_deck" in roles and roles["losing_deck"].meaning.noun == "deck"):
        _fill_factions(roles)
    if "archetype" in roles and not roles.has_any("opponent", "player") and not _lists_decks(roles):
        vague = roles.free("", ["", "b"]) + [each for each in roles.free("player", ["b"]) if not each.meaning.words]
        roles.fill("opponent", vague, roles["archetype"].shares_names_with)
    if not roles.has_any("opponent", "losing_deck"):
        _fill_sides_from_winner(roles)
    roles.release("status")
    if not roles.has_any("opponent", "losing_deck"):
        return roles.done()
    _fill_scores(roles)
    if not roles.has_any(*_LOG_RESULTS):
        _fill_totals(roles)
    is_summed = roles.has_any("win_rate", "losses", "record") or ("wins" in roles and "games" in roles)
    is_log = roles.has_any(*_LOG_RESULTS) or not is_summed
    if is_log:
        _fill_pairings(roles, had_decks="archetype" in table and "opponent" in table)
        _fill_winners(roles)
        _fill_status(roles)
    fill_period(roles, [] if is_log else ["archetype", "opponent"])
    return roles.done()


def _fill_decks(roles: OpenRoles) -> None:
    for role in ("archetype", "class", "player", "wins", "score", "winner"):
        if role in roles and roles[role].meaning.side == "b":  # "Deck (opponent)" is no "Deck"
            roles.release(role)
    for side in ("a", ""):
        roles.fill("archetype", roles.free_names("deck", [side]))
    for role, side in (("opponent", "b"), ("winning_deck", "winner"), ("losing_deck", "loser")):
        decks = roles.free_names("deck", [side])
        if role not in roles:
            roles.fill(role, decks)
        elif decks and (bare := roles[role]).meaning.noun != "deck" and roles.move(**{role: decks[0]}):
            # Beside the opponent's deck, "Opponent" is a person.
            roles.fill("opposing_player", [bare] if role == "opponent" else [])


def _fill_factions(roles: OpenRoles) -> None:
    """Without decks, the two sides' factions, classes or leaders are what is played."""
    factions = [column for column in roles.columns if column.meaning.noun == "faction" and column.holds_names]
    people = [roles["opponent"]] if "opponent" in roles and roles["opponent"].meaning.noun == "player" else []
    for role, other_role, sides, other_side in _TWO_SIDES:
        for first in (column for column in factions if column.meaning.side in sides):
            for second in (column for column in factions if column.meaning.side == other_side):
                is_alike = first.meaning.words[-1] == second.meaning.words[-1]
                if is_alike and roles.move(**{role: first, other_role: second}):
                    roles.fill("opposing_player", people)
                    return
    if "opponent" in roles:
        own = [column for column in factions if column.meaning.side in ("a", "")]
        if alike := [column for column in own if column.shares_names_with(roles["opponent"])]:
            roles.move(archetype=alike[0])


def _fill_sides_from_winner(roles: OpenRoles) -> None:
    """Sides with names of their own, which the winner's cell repeats: "Blue Deck" and "Red Deck", and "Blue" won."""
    winner = next(
        (each for each in roles.columns if (each.meaning.noun, each.meaning.side) == ("result", "winner")), None
    )
    if winner is None:
        return
    said = {fold(text) for text in winner.distinct if fold(text) not in OWN_RESULTS}
    names = [column for column in roles.columns if column is not winner and column.holds_names]
    decks: list[tuple[Column, Column]] = []
    people = []
    for first, second in combinations(names, 2):
        ours, theirs = side_marks(first.header, second.header)
        common = " ".join(word for word in words_of(first.header) if word not in ours)
        is_pair = bool(said) and said <= ours | theirs and len(ours) == len(theirs) == 1
        if meaning_of(common).noun == "player":
            people += [(first, second)] if is_pair else []
        elif meaning_of(common).noun in ("deck", "faction") and (is_pair or winner.picks_one_of(first, second)):
            decks.insert(0 if meaning_of(common).noun == "deck" else len(decks), (first, second))
        elif is_pair and not common and first.shares_names_with(second):
            decks.append((first, second))
    if decks and roles.move(archetype=decks[0][0], opponent=decks[0][1]) and people:
        roles.move(player=people[0][0], opposing_player=people[0][1])


def _lists_decks(roles: OpenRoles) -> bool:
    """A share list may name another deck beside each, but it has a share, or each deck once."""
    decks = roles["archetype"].texts
    rows = list(zip(decks, roles["period"].texts, strict=True)) if "period" in roles else decks
    return len(set(rows)) == len(rows) or any(column.meaning.noun in ("share", "count") for column in roles.columns)


def _fill_scores(roles: OpenRoles) -> None:
    """The same number for each of the two sides."""
    if roles.has_any("opposing_score", "losses") or roles.free("losses") or "archetype" not in roles:
        return
    for noun in ("wins", "score", "games"):
        known = [roles[role] for role in ("score", "wins") if role in roles and roles[role].meaning.noun == noun]
        own = [column for column in known if column.holds_amounts] + roles.free_amounts(noun)
        if own and (others := roles.free_amounts(noun, ["b"])) and roles.move(score=own[0], opposing_score=others[0]):
            return
    own, others = roles.free_amounts("points", ["a"]), roles.free_amounts("points", ["b"])
    # Points that are not a match's own are the standings.
    if own and others and "winner" not in roles and _MATCH_POINTS.issuperset(own[0].distinct + others[0].distinct):
        roles.move(score=own[0], opposing_score=others[0])


def _fill_totals(roles: OpenRoles) -> None:
    fill_record(roles, ("wins", "losses", "draws"))
    theirs = [column for column in roles.free("win_rate", ["b"]) if column.meaning.is_relative]
    for rates in (roles.free("win_rate"), theirs):
        roles.fill("win_rate", rates, lambda column: column.numbers is not None)
    if roles.has_any("wins", "win_rate", "record"):
        for noun in ("games", "count"):
            roles.fill("games", roles.free_amounts(noun, [""]))


def _fill_pairings(roles: OpenRoles, had_decks: bool) -> None:
    roles.fill("player", roles.free("player", ["a"]) + roles.free("player", [""]))
    # A name beside "my deck" and "opponent deck" does not make one player's log a tournament's.
    roles.fill(
        "opposing_player", roles.free("player", ["b"]), lambda each: not (had_decks and each.meaning.is_relative)
    )
    roles.fill("tournament", roles.free("tournament", [""]))
    roles.fill("bye", roles.free("bye"), lambda column: _FLAGS.issuperset(map(fold, column.distinct)))
    if "bye" in roles and not _FLAGS.issuperset(map(fold, roles["bye"].distinct)):
        roles.release("bye")
    if "opposing_score" in roles:
        roles.fill("draws", roles.free_amounts("draws"))


def _fill_winners(roles: OpenRoles) -> None:
    if "archetype" not in roles or "opponent" not in roles:
        roles.fill("second_result", roles.free("result") + roles.free("score"), lambda column: column.holds_records)
        roles.fill("bye", roles.free("player", ["loser"]), lambda column: any(map(is_bye, column.distinct)))
        if "winning_deck" in roles:
            roles.release("winner")  # a person
        return
    sides = [pair for pair in (("archetype", "opponent"), ("player", "opposing_player")) if set(pair) <= set(roles.at)]

    def tells_winner(column: Column) -> bool:
        is_side = any(column.picks_one_of(roles[a], roles[b]) for a, b in sides)
        return is_side or column.holds_results or column.holds_records

    def says_who_won(column: Column) -> bool:
        return all(fold(text) in OWN_RESULTS or values.is_record(text) for text in column.distinct)

    for role in ("winner", "second_result"):
        roles.fill(role, roles.free("result", ["winner"]))
        roles.fill(role, roles.free("result"))
        roles.fill(role, [each for each in roles.free("faction", ["winner"]) if "team" in each.meaning.words])
        roles.fill(role, roles.free("wins") + roles.free("record") + roles.free("score"), says_who_won)
    if not roles.has_any(*_LOG_RESULTS, "wins", "score"):
        roles.fill("winner", roles.free("", [""]), tells_winner)
    elif _is_always_ahead(roles):
        roles.fill("second_result", roles.free("", [""]), tells_winner)
    roles.fill("opposing_result", roles.free("result", ["b"]) + roles.free("wins", ["b"]), _is_own_result)
    if not roles.has_any(*_LOG_RESULTS, "wins", "score"):
        roles.fill("opposing_result", roles.free("wins", ["b"]), lambda each: FLAGS.issuperset(each.distinct))


def _fill_status(roles: OpenRoles) -> None:
    result = next((roles[role] for role in ("winner", "wins", "score", "winning_deck") if role in roles), None)
    idle = roles.held("draws") if "score" not in roles else []
    free = [column for column in roles.columns if column.at not in roles.at.values()]
    if result and (found := [column for column in (*idle, *free) if holds_statuses(column, result)]):
        roles.move(status=found[0])


def _is_own_result(column: Column) -> bool:
    return column.numbers is None and all(fold(text) in OWN_RESULTS for text in column.distinct)


def _is_always_ahead(roles: OpenRoles) -> bool:
    """Whether the only result is a score that never has side A behind, so that another column may name the winner."""
    if "winner" in roles:
        scores = values.parse_records(roles["winner"].distinct) if roles["winner"].holds_records else None
        return scores is not None and bool((scores[:, 0] >= scores[:, 1]).all())
    own, other = (roles[role].numbers if role in roles else None for role in ("score", "opposing_score"))
    return own is not None and other is not None and not (own < other).any()

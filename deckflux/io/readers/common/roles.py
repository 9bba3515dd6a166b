"""What a header says about its column: "P1 Faction" is side A's faction, and "Num Matches" a number of games."""

import re
from dataclasses import dataclass
from functools import lru_cache

from deckflux.io.tables import Synonyms, header_key


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DECK = _phrases("archetype, deck, deck name, archetype name, deck archetype, deck type, decks, archetypes")
CLASS = _phrases("class, family, colors, colours, color, colour, faction, hero, deck class")
LIST_ID = _phrases("list, list id, list number, decklist, decklist id, deck id")
ENTRY_ID = _phrases("entry, entry id, entry number")
_YEAR = _phrases("year, yr, iso year, event year, calendar year")

# The usual headers of each noun, without the words for a side, best first.
_USUAL = {
    "period": _phrases(
        "period, date, week, day, time, timestamp, added, played at, start date, week start, month, report, as of, "
        "wk, week number, iso week, year week, year month, quarter, patch, patch version, game version"
    ),
    "year": _YEAR,
    "deck": (*DECK[:-2], "archetypes", "player deck", "hero deck"),
    "faction": CLASS,
    "name": ("name", "full name", "row labels"),
    "player": _phrases("player, player id, player name, user, user id, user hash, username, pilot"),
    "tournament": _phrases("tournament, tournament id, event id, tournament name, event, event name"),
    "result": _phrases("result, outcome, match result"),
    "score": ("score",),
    "wins": _phrases("wins, w, won, win, match wins, games won, matches won, total wins"),
    "losses": _phrases("losses, l, lost, loss, match losses, games lost, matches lost, total losses"),
    "draws": _phrases("draws, ties, d, t, tie, draw, drawn"),
    "record": _phrases("record, match record, w-l, w-l-t, w-l-d, win/loss"),
    "win_rate": _phrases(
        "win rate, win %, wr, win percent, win percentage, win rate %, overall win rate, match win %, "
        "match win rate, win rate numeric"
    ),
    "share": _phrases(
        "share, meta share, meta %, share %, field share, field %, % of field, % of meta, play rate, popularity, "
        "usage, frequency, presence, fraction, proportion, meta, metagame, weight, share numeric"
    ),
    "percent": _phrases("pct, percent, percentage, rate"),
    "count": _phrases("count, players, entries, copies, number, n, qty, quantity, decks"),
    "games": _phrases(
        "games, total games, matches, total matches, sample size, sample, played, games played, matches played, total"
    ),
    "list": LIST_ID,
    "entry": ENTRY_ID,
    "card": _phrases("card, card name, card id, deck code, deckstring"),
    "cost": _phrases("cost, mana, mana cost"),
    "mode": _phrases("mode, game mode"),
    "rank": _phrases("rank, ladder rank"),
}
_BY_KEY = {header_key(text): (noun, rank) for noun, texts in _USUAL.items() for rank, text in enumerate(texts)}

# Tables that are known by their headers alone.
EVENTS: Synonyms = {
    "date": ("day", "when"),
    "period": ("week", "patch"),
    "kind": ("type", "event type", "change", "event"),
    "label": ("name", "description", "title", "event"),
    "cards": ("card",),
    "archetypes": ("decks", "archetype", "deck"),
    "copies": _phrases("copies allowed, allowed copies, max copies, allowed, limit"),
    "year": (*_YEAR, "season"),
    "month": (),
}
LISTS: Synonyms = {
    "list": (*LIST_ID, *ENTRY_ID),
    "card": _phrases("card name, name, cards"),
    "copies": _phrases("count, quantity, qty, amount, number, n"),
    "sideboard": _phrases("board, section, zone"),
}
ALIASES: Synonyms = {
    "alias": ("from", "old", "old name"),
    "archetype": (DECK[0], "to", "new", "new name", *DECK, "name"),
}
FAMILIES: Synonyms = {"archetype": (*DECK, "name"), "class": CLASS}

_ROLES = (
    "period tournament archetype opponent player opposing_player winning_deck losing_deck winner score opposing_score "
    "wins losses draws record win_rate games class opposing_class bye status second_result opposing_result mode rank "
    "share count entry opposing_entry"
)
KNOWN_ROLES = tuple(dict.fromkeys([*_ROLES.split(), *EVENTS, *LISTS]))


_OWN = _set("my own me our mine your you self")
_VERSUS = _set("vs versus against")
_OPPOSING = _VERSUS | _set("opp oppo opponent opponents opposing enemy their theirs villain rival foe")
_SIDES = (
    ("winner", _set("winner winning victor")),
    ("loser", _set("loser losing beaten defeated conceded eliminated")),
    ("b", _OPPOSING),
    ("a", _OWN | _set("a 1 one home left")),
    ("b", _set("b 2 two away right")),
)
_DECK = _set("deck archetype arch")
_FACTION = _set("faction class hero leader commander character champion identity clan army color colour colors colours")
_PLAYER = _set("player pilot user username p spieler joueur jugador jogador giocatore")
_TOURNAMENT = _set("tournament tourney event")
_TIME = _set("date datetime timestamp time day week month period when created started finished ended")
_TIME |= _set("wk ts epoch quarter season report snapshot")
_WINS, _LOSSES = _set("win wins won victories"), _set("loss losses lost defeats")
_DRAWS = _set("draw draws drawn tie ties tied")
_RATE = _set("% pct percent percentage rate ratio")
_SHARE = _set("share popularity usage presence")
_GAMES, _HEADS = _set("games matches samples"), _set("players entries decks pilots attendance registrations")
_COUNT = _set("count qty quantity amount freq frequency occurrences times weight")
_AMOUNT = _COUNT | _set("total size n num")
_MATCH, _ID = _set("match game table pairing battle duel pod"), _set("id uuid guid number no # key")
# These end a header without changing what it names: "Deck Name", "Deck Played".
_LABELS = _set("name type played used label title s")
# With one of these a column is about something else: "Best Matchup", "Avg Wins", "Deck URL", "Game 1 Result".
_ASIDE = _set(
    "avg average mean median max min best worst top last first prev previous prior next change delta diff cumulative "
    "expected predicted lower upper ci error rank elo rating mmr url link code list cost price dust turn turns "
    "duration length release released updated birth card cards roll die coin toss mirror seed tier streak conversion "
    "per g version image icon lifetime career"
)
# Where no other word says more, these do the same.
_LABELLING = _set("id number # round table place placing year play starter starting")
_ASKING = _set("what which who did do was were is the are play playing use using bring bringing")
_NUMBERED = _set("game day round week r")
_PLAIN = _LABELS | _AMOUNT | _set("of the is id number # match matchup pair game player p")
_KNOWN = _OWN | _OPPOSING | _DECK | _FACTION | _PLAYER | _TOURNAMENT | _TIME | _WINS | _LOSSES | _DRAWS | _RATE | _SHARE
_KNOWN |= _GAMES | _HEADS | _PLAIN | _set("winner winning loser losing result score record bye pick play sample entry")
_KNOWN |= {"counta"}  # a pivot table's count, which is not side A's
_SUMMARY = _set("avg average mean median overall change delta diff trend rank tier id year yr patch version")
_NUMBER_NOUNS = _set("period games count share percent win_rate wins losses draws record")


@dataclass(frozen=True)
class Meaning:
    """`noun` is "" if the words say nothing, "aside" if they are about something else, and "blank" without any."""

    noun: str
    side: str  # "a", "b", "winner", "loser" or ""
    is_relative: bool  # the side is "mine" or "the opponent's", as in one player's log, and not a seat such as "P2"
    words: tuple[str, ...]  # all but the side's
    rank: int | None = None  # among the usual headers of its noun

    @property
    def is_usual(self) -> bool:
        return self.rank is not None

    @property
    def strength(self) -> float:
        """How surely the header names its noun: about 1 if it is a usual one, and less with each further word."""
        if self.rank is not None:
            return 1 - self.rank / 1000
        others = sum(word not in _PLAIN for word in self.words)
        return 1.0 if self.noun in ("", "aside", "blank") else max(0.9 - 0.05 * others, 0.5)

    @property
    def is_heading(self) -> bool:
        """Whether, among headers that are decks, this one is none: "Total Games" and "Avg", but not "Time Warp"."""
        words = set(self.words)
        is_known = words <= _KNOWN | _SUMMARY | {"wr", "meta", "all"}
        return is_known and (self.noun in _NUMBER_NOUNS or bool(words & _SUMMARY))


@lru_cache(maxsize=4096)
def meaning_of(header: str) -> Meaning:
    """
    >>> [(meaning_of(header).side, meaning_of(header).noun) for header in ("P2_Arch", "winnerId", "matchcount")]
    [('b', 'deck'), ('winner', 'result'), ('', 'games')]
    """
    if not (words := words_of(header)) or re.fullmatch(r"column \d+", header):
        return Meaning("blank", "", False, ())
    if words[0] in ("what", "which", "who", "did"):  # a form's question
        words = [word for word in words if word not in _ASKING] or words
        words = [word for word in words if word != "your" or not _OPPOSING.intersection(words)]
    side, marks = next(((side, marks) for side, marks in _SIDES if marks & set(words)), ("", frozenset[str]()))
    rest = tuple(word for word in words if word not in marks)
    is_relative = bool((_OWN | _OPPOSING) & set(words))
    before = zip(words, ["", *words], strict=False)
    if any(word.isdecimal() and (word not in marks or earlier in _NUMBERED) for word, earlier in before):
        return Meaning("aside", side, is_relative, rest)
    if words == ["matchup"] or (side == "b" and is_relative and not rest):  # a deck or a person
        return Meaning("opponent", "b", True, (), 0)
    owned = [word for word in rest if not (side and word in ("p", "player", "s"))]
    usual = _BY_KEY.get(header_key(" ".join(owned))) or (None if side else _BY_KEY.get(header_key(header)))
    noun, rank = usual or ("aside" if _ASIDE & set(rest) else _noun(rest, side), None)
    if side and noun == "name":
        noun = "result" if side == "winner" else "player"
    if side and not owned:
        rank = 0 if {"p", "player"} & set(rest) or side in ("winner", "loser") else None
    if noun == "win_rate" and _VERSUS & set(words):  # "Win % vs Opponent" is still side A's
        side = ""
    noun = "record" if noun != "aside" and record_order(header) in ("wg", "wdl") else noun
    return Meaning(noun, side, is_relative, rest, rank)


def side_marks(first: str, second: str) -> tuple[set[str], set[str]]:
    """The words that tell two headers apart, such as "blue" and "red"."""
    ours, theirs = set(words_of(first)), set(words_of(second))
    return ours - theirs, theirs - ours


def record_order(header: str) -> str:
    """The parts that a header lists, as the letters w, l, d and g (games); "" unless it lists two or more.

    >>> record_order("Record (W-T-L)"), record_order("Wins/Games"), record_order("Games won")
    ('wdl', 'wg', '')
    """
    parts = {"w": _WINS | {"w"}, "l": _LOSSES | {"l"}, "d": _DRAWS | {"d", "t"}, "g": _GAMES | {"played", "total"}}
    words = [part for word in words_of(header) for part in (word if word in ("wdl", "wtl") else [word])]
    order = "".join(letter for word in words for letter, names in parts.items() if word in names).lstrip("g")
    return order if len(order) > 1 and (order != "wg" or "/" in header) else ""


def words_of(header: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", re.sub("(['’]s)", r"\1 ", header[:100]))
    return [part for word in re.findall(r"[^\W\d_]+|\d+|[%#]", spaced.casefold()) for part in _compound(word)]


def _compound(word: str) -> list[str]:
    """Two known words that were run together, as in "eventdate" or "deckb"."""
    halves = ([word[:at], word[at:]] for at in range(1, len(word)))
    known = (both for both in halves if all(part in ("a", "b") or (len(part) > 1 and part in _KNOWN) for part in both))
    return [word] if word in _KNOWN or len(word) < 5 else next(known, [word])


def _noun(words: tuple[str, ...], side: str) -> str:
    has = set(words)
    last = next((word for word in reversed(words) if word not in _LABELS), "")
    owner = next((word for word in reversed(words) if word not in _LABELS | {"id"}), "")
    is_rate, is_amount = bool(has & _RATE), bool(has & _AMOUNT)
    rules = {
        "bye": "bye" in has,
        "win_rate": "wr" in has or (is_rate and has & _WINS),
        "share": has & _SHARE or (is_rate and has & {"pick", "play", "use", "meta", "metagame"}),
        "aside": is_rate,
        "period": has & _TIME and last not in _WINS | _LOSSES | _GAMES | _HEADS | _DECK and not is_amount,
        "record": last == "record" or (has & _WINS and has & _LOSSES) or {"w", "l"} <= has,
        "result": has & {"result", "results", "outcome"} or (side == "winner" and has <= _PLAIN | {"side", "seat"}),
        "wins": has & _WINS,
        "losses": has & _LOSSES,
        "draws": has & _DRAWS,
        "score": "score" in has,
        "points": has & {"points", "pts"},
        "games": has & _GAMES or (is_amount and has & {"game", "match", "sample"}),
        "count": has & (_HEADS | {"count", "counta", "qty", "quantity"}) or (has & _COUNT and has <= _PLAIN),
        "deck": last in _DECK,
        "faction": last in _FACTION or (side and last in ("side", "team")),
        "entry": "entry" in has and has <= _ID | {"entry", "p", "player", "s"},
        "id": side and has == {"id"},
        "player": owner in _PLAYER or (side and not owner and words != ("s",)),
        "tournament": owner in _TOURNAMENT and "type" not in has,
        "match": has & _MATCH and has <= _MATCH | _ID,
    }
    noun = next((noun for noun, fits in rules.items() if fits), "record" if "record" in has else "")
    return "aside" if not noun and has & _LABELLING else noun

"""Why a parameter was left at its default, in words that say what data would help."""

from collections.abc import Sequence

from deckflux.sim.choice.terms import TERMS
from deckflux.studies.fit.estimate import KeyEstimate
from deckflux.studies.fit.evidence import FitEvidence
from deckflux.studies.fit.newcomers import YOUNGEST
from deckflux.studies.fit.reach import FOLLOW_MATCHUPS, SHOWN_BY_SHARES, SHOWN_BY_SWITCHES
from deckflux.studies.fit.switches import Switches

_NEVER = {
    "anchor": "a what-if's assumption, not a trait of players",
    "skill": "matters only between segments",
    "skill_spread": "deck choice hardly depends on it",
}
_LACKING = {
    "overlap": "no two decks share a card",
    "char": "no two decks share a class",
    "loss_factor": "needs players' wins and losses",
}
_VAGUE_IN_SHARES = {
    "fade": "too few periods or decks to tell a return to the middle from chance",
    "drift": "too few periods or games to tell it from luck and from unmeasured changes in matchups",
    "newcomer_appeal": "too few new decks, or too much doubt about what their win rates explain",
}
_STILL_MATCHUPS = "matchups changed too little, or were measured too thinly, for shares to show the response"


def why_unidentified(key: str, evidence: FitEvidence, switches: Switches | None, tried: Sequence[KeyEstimate]) -> str:
    if key in _NEVER:
        return _NEVER[key]
    if key in {term.key for term in TERMS}.difference(SHOWN_BY_SHARES, SHOWN_BY_SWITCHES):
        return "it cannot be told from a deck's appeal"
    if key in (*FOLLOW_MATCHUPS, "win_rate_response") and not evidence.has_matchups:
        return "the series has no matchups"
    if key == "overlap" and evidence.overlaps[-1] is None:
        return "the series has no deck lists"
    if any(each.key == key and each.source == "shares" for each in tried):
        return _VAGUE_IN_SHARES.get(key, _STILL_MATCHUPS)
    if key == "newcomer_appeal":
        return f"needs decks that arrive with an expansion or a rotation, and are followed for over {YOUNGEST} weeks"
    if key in (*SHOWN_BY_SHARES, *_VAGUE_IN_SHARES):
        return "needs 3 periods in a row of two or more decks, without a ban or an expansion"
    if switches is None:
        return "needs the same players' decks in consecutive periods, outside bans and expansions"
    if key == "softness":
        return "only 0 was tried instead, and did not fit clearly better"
    if key.endswith("response"):
        return "the switches show no clear response whose shape could be told"
    if any(each.key == key for each in tried):
        return "too few switches"
    return _LACKING.get(key, "it is the same for every switch in this series")

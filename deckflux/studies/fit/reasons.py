"""Why a parameter was left at its default, in words that say what data would help."""

from collections.abc import Sequence

from deckflux.sim.choice.terms import TERMS
from deckflux.studies.fit.estimate import Estimate
from deckflux.studies.fit.evidence import Evidence
from deckflux.studies.fit.reach import SHOWN_BY_SHARES, SHOWN_BY_SWITCHES
from deckflux.studies.fit.switches import Switches

_NEVER = {
    "anchor": "a what-if's assumption, not a trait of players",
    "skill": "matters only between segments",
    "skill_spread": "deck choice hardly depends on it",
}
_LACKING = {"char": "no two decks share a class", "loss_factor": "needs players' wins and losses"}


def why_unidentified(key: str, evidence: Evidence, switches: Switches | None, tried: Sequence[Estimate]) -> str:
    if key in _NEVER:
        return _NEVER[key]
    if key in {term.key for term in TERMS}.difference(SHOWN_BY_SHARES, SHOWN_BY_SWITCHES):
        return "it cannot be told from a deck's appeal"
    if key in (*SHOWN_BY_SHARES, "win_rate_response") and not evidence.has_matchups:
        return "the series has no matchups"
    if key in SHOWN_BY_SHARES:
        if any(each.key == key and each.source == "shares" for each in tried):
            return "matchups changed too little, or were measured too thinly, for shares to show the response"
        return "needs 3 periods in a row without a ban or an expansion"
    if switches is None:
        return "needs the same players' decks in consecutive periods, outside bans and expansions"
    if key == "softness":
        return "only 0 was tried instead, and did not fit clearly better"
    if key.endswith("response"):
        return "the switches show no clear response whose shape could be told"
    if any(each.key == key for each in tried):
        return "too few switches"
    return _LACKING.get(key, "it is the same for every switch in this series")

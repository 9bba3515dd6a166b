"""A what-if in sentences: its answer, what its intervals cover, and what it assumes."""

import math

import numpy as np
import pandas as pd

from deckflux.core.intervals import HIGH, LOW
from deckflux.core.names import NEW_DECKS
from deckflux.core.words import with_and
from deckflux.reports.numbers import percent, points, whole_percent
from deckflux.sim.events import Expansion
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.whatif.aims import arrivals, invented_decks
from deckflux.studies.whatif.bans import aftermath
from deckflux.studies.whatif.changes import adapts, told
from deckflux.studies.whatif.decision import decision_text
from deckflux.studies.whatif.outcomes import OUTCOMES
from deckflux.studies.whatif.result import WhatIfFindings
from deckflux.studies.whatif.runs import Arm
from deckflux.studies.whatif.timing import start_in_words, time_span

_SHARES = ("start_share", "baseline_share", "share", "share_low", "share_high", "top_share", "new_deck_share")
_MORE_SHARES = ("share_before", "aimed_share", "bystander_share", "moved")
_RATES = ("baseline_win_rate", "win_rate", "baseline_fraction", "fraction", "early_baseline_fraction", "early_fraction")
_CHANGES = ("change", "low", "high", "net", "win_rate_change", "aimed_change", "bystander_change", "early_change")
_PARTS = (*OUTCOMES, "holding", "owns", "lived_without", "play_on", "kill_chance")
FORMATS = dict.fromkeys((*_SHARES, *_MORE_SHARES, *_RATES), percent)
FORMATS |= dict.fromkeys(_CHANGES, points) | dict.fromkeys(_PARTS, whole_percent)

EFFECTS_SHOWN = 12

# A smaller change of share rounds to 0.0 points.
_NOTICEABLE = 0.0005
_CANDIDATES_NAMED = 4


def answer_of(result: WhatIfFindings) -> str:
    periods = time_span(result.setup)
    effects = result.effects
    if not any(arm.events for arm in result.arms):
        drift = (effects["share"] - effects["start_share"]).abs().sum() / 2 / len(result.arms)
        return f"With no events, {percent(drift)} of play shifts between decks in {periods}."
    if effects["change"].abs().max() < _NOTICEABLE:
        return f"No deck's share has changed noticeably after {periods}."
    if len(result.arms) == 1 and result.arms[0].expected.bans:
        return f"After {periods}, {aftermath(effects)}"
    if len(result.arms) == 1:
        row = effects[effects["archetype"] == result.focus].iloc[0]
        fate = f"After {periods}, {_fate(row)}.{_chances(row)}"
        arm, baseline = result.arms[0], result.unpatched.expected
        if invented := invented_decks(result.setup, arm.expected, baseline):
            together = _together(arm, arrivals(result.setup, arm.expected, baseline))
            is_invented = arm.names.index(result.focus) in invented
            fate = f"After {periods}, {together}." if is_invented else f"{fate} In all, {together}."
        return f"{fate}{_also_gone(effects, result.focus)}{_runner_up(effects, result.focus)}"
    return _comparison(result, periods)


def _comparison(result: WhatIfFindings, periods: str) -> str:
    first, *others = result.ranking()[:_CANDIDATES_NAMED]
    fate, judged = _fate(_row(result.effects, first.name, result.focus_of(first))), result.judged_decks
    answer = f"“{first.name}” does most: after {periods}, "
    if len(judged) == 1:
        held = [f"{percent(_row(result.effects, arm.name, judged[0])['share'])} with “{arm.name}”" for arm in others]
        answer += f"{fate}. The deck holds {with_and(held)}."
    else:
        moves = [f"“{arm.name}” moves {percent(result.central_size(arm))}" for arm in others]
        where = f" to or from the {len(judged)} decks aimed at" if judged else ""
        answer += f"it has moved {percent(result.central_size(first))} of play{where}, and {fate}. {with_and(moves)}."
    chance = result.strongest_chances().get(first.name)
    if chance is not None and result.setup.scenario.uncertainty.draws:
        doubt = "It is a close call: the lead holds under only" if chance < 0.8 else "The lead holds under"
        answer += f" {doubt} {chance:.0%} of the assumptions tried."
    return answer


def _together(arm: Arm, new_decks: list[int]) -> str:
    assert arm.drawn_changes is not None
    share = arm.shares[-1, new_decks].sum()
    low, high = np.quantile(arm.drawn_changes[:, new_decks].sum(axis=1), [LOW, HIGH]).clip(0, 1)
    subject = "the new deck holds" if len(new_decks) == 1 else f"the {len(new_decks)} new decks hold"
    return (
        f"{subject} {percent(share)} of play (80% interval {percent(min(low, share))} to {percent(max(high, share))})"
    )


def _row(effects: pd.DataFrame, candidate: str, deck: str) -> "pd.Series[float]":
    """Of that deck or, if the candidate has none such, of the one that it moves most."""
    own = effects[effects["candidate"] == candidate]
    named = own[own["archetype"] == deck]
    return named.iloc[0] if len(named) else own.iloc[int(own["change"].abs().to_numpy().argmax())]


def _fate(row: "pd.Series[float]") -> str:
    name, unpatched = row["archetype"], row["baseline_share"]
    if pd.isna(row["win_rate"]):
        return f"{name} is gone, and its {percent(unpatched)} of play has moved on"
    low, high = unpatched + row["low"], unpatched + row["high"]
    instead = f" instead of {percent(unpatched)}" if unpatched else ""
    return f"{name} holds {percent(row['share'])} of play{instead} (80% interval {percent(low)} to {percent(high)})"


def _chances(row: "pd.Series[float]") -> str:
    """The outcomes of a deck that is hit and still legal, mildest first; those under 0.5% go unsaid."""
    if not row["hit"] or pd.isna(row["win_rate"]) or row[list(OUTCOMES)].isna().any():
        return ""
    likely = [f"{words} {row[column]:.0%}" for column, (words, _) in OUTCOMES.items() if row[column] > 0.005]
    return f" The chances: {', '.join(reversed(likely))}."


def _also_gone(effects: pd.DataFrame, focus: str) -> str:
    """A banned card takes every deck that holds it, which its designer may not expect."""
    gone = effects[effects["win_rate"].isna() & (effects["baseline_share"] > 0) & (effects["archetype"] != focus)]
    if gone.empty:
        return ""
    names = ", ".join(gone["archetype"].head(3))
    if len(gone) > 3:
        names += f" and {len(gone) - 3} more"
    return f" Also gone, with {percent(gone['baseline_share'].sum())} of play: {names}."


def _runner_up(effects: pd.DataFrame, focus: str) -> str:
    """The deck that moves most the other way."""
    falls = effects.loc[effects["archetype"] == focus, "change"].iloc[0] < 0
    row = effects.iloc[-1 if falls else 0]
    if row["archetype"] == focus or abs(row["change"]) < _NOTICEABLE:
        return ""
    return f" {row['archetype']} {'gains' if falls else 'loses'} most, {points(row['change'])} points."


def decision_cells(result: WhatIfFindings) -> pd.DataFrame:
    """`decision` as text, with a column for each candidate."""
    setup, changes = result.setup, {}
    own = [(arm.name, arm, setup.own_events(arm.name)) for arm in result.arms]
    for name, arm, events in [
        (result.decision["candidate"].iloc[0], result.unpatched, setup.scenario.background),
        *own,
    ]:
        notes = [told(event, setup, arm.expected) for event in events]
        changes[name] = "\n".join(notes if len(notes) <= 4 else [*notes[:3], f"and {len(notes) - 3} more"])
    return decision_text(result.decision, result.effects, result.aims, changes)


def coverage_of(result: WhatIfFindings) -> tuple[list[str], list[str]]:
    """What the intervals cover, and what they do not."""
    setup, scenario = result.setup, result.setup.scenario
    uncertainty, drawn = scenario.uncertainty, scenario.uncertainty.draws > 0
    has_counts = bool((setup.start.games > 0).any() or setup.start.filled.any())
    small, large = (scenario.patches.card_size * size for size in uncertainty.card_size)
    mild, harsh = (1 - math.exp(-scenario.patches.appeal_shock - shock) for shock in uncertainty.appeal_shock)
    sampling = "sampling error in the observed matchups" + ("" if has_counts else ", which came without game counts")
    sources = [
        ("simulation noise between paired replicates", result.unpatched.record is not None),
        (sampling, drawn and uncertainty.sampling and has_counts),
        ("other plausible player behaviours", drawn and bool(uncertainty.behaviour or uncertainty.ranges)),
    ]
    events = [event for _, event in scenario.placed_events()]
    if len(result.card_changes):
        tested = (
            ", less where a playtest measured it" if any(getattr(each, "playtest", None) for each in events) else ""
        )
        sources.append((f"the size of a card change, from {small:.2g} to {large:.2g} times the usual{tested}", drawn))
        if uncertainty.reaction or mild == harsh:
            reaction = "how each deck's players take a change to its cards, apart from its win rate"
            sources.append((reaction, drawn and uncertainty.reaction > 0))
    if mild < harsh and (len(result.card_changes) or any(event.kind in ("nerf", "buff") for event in events)):
        shock = (
            f"players who react to the patch itself ({mild:.0%} to {harsh:.0%} of appeal for each point of win rate)"
        )
        sources.append((shock, drawn))
    if _has_new_decks(setup):
        sources.append(("the unknown strength, matchups and lasting appeal of new decks", drawn))
    uncovered = ["drift that has nothing to do with it"]
    if any(arm.expected.bans for arm in result.arms):
        sources.append(("which decks and how many new ones the displaced players take up", drawn))
    else:
        uncovered[:0] = ["decks that nobody has built yet", "lists that adapt to the patch"]
    return [text for text, on in sources if on], [text for text, on in sources if not on] + uncovered


def source_of(setup: Setup) -> str:
    found = " Archetypes were found from the lists, not given." if setup.found_archetypes else ""
    return f"{'Synthetic data' if setup.synthetic else 'Data'}: {setup.source}, {start_in_words(setup)}.{found}"


def assumptions_of(setup: Setup) -> list[str]:
    scenario = setup.scenario
    published = "mean win rates over draws" if scenario.publish == "expected" else "win rates measured in their games"
    assumptions = [
        f"{scenario.players:,} players play {scenario.games} matches each in a period of {setup.period_days:g} days, "
        f"and choose on last period's shares and {published}.",
    ]
    if setup.behaviour.holds_start_at_rest:
        assumptions.append(
            "The observed meta is at rest: each deck's appeal is solved so that nothing moves unprovoked."
        )
    else:
        assumptions.append("With fade, drift or an anchor below 1 the meta is not at rest, so the baseline moves too.")
    if setup.catalogue.lists:
        by_cost = scenario.rules.preset == "hearthstone"
        power = "a card's power is its cost + 1" if by_cost else "a card matters by how central it is to its deck"
        assumptions.append(
            f"A match is scored from the cards drawn and played, by the rules of the preset “{scenario.rules.preset}”. "
            f"The score does not read card text, and {power} unless its power was given."
        )
    if any(adapts(event, setup) for _, event in scenario.placed_events()):
        assumptions.append(
            "Shares after a ban follow a rule that was fitted to real bans, from which lists hold the cards and how "
            f"much each deck was played in the past year. Matchups added nothing to it. “{NEW_DECKS}” is one row for "
            "all decks that nobody plays yet, and is taken to be as strong as the field."
        )
    if _has_new_decks(setup):
        assumptions.append(
            "A new deck is as appealing as the median deck unless stated, so its win rate decides its share. An "
            "invented deck is one random draw: read those together."
        )
    return assumptions


def _has_new_decks(setup: Setup) -> bool:
    return bool(setup.replay) or any(isinstance(event, Expansion) for _, event in setup.scenario.placed_events())

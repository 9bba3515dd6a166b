"""What a reader must know before acting on a what-if."""

from collections.abc import Sequence

import numpy as np

from deckflux.analysis.comparison import total_variation
from deckflux.core.names import NEW_DECKS
from deckflux.reports.numbers import percent
from deckflux.sim.events import Ban, Event
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.whatif.aims import invented_decks
from deckflux.studies.whatif.changes import is_taken_as_rigid
from deckflux.studies.whatif.result import WhatIfFindings
from deckflux.studies.whatif.runs import Arm

# Few designers let a deck stay above this win rate.
_TOO_STRONG = 0.55
# A deck that wins this much, and more than the top deck, is underplayed with less than this part of that deck's share.
_STRONG, _UNDERPLAYED = 0.53, 1 / 3
# The win rate of a smaller deck is mostly a guess, and nobody would miss its list.
_NOTABLE_SHARE = 0.005
_MOST_NAMED = 4
# A baseline that drifts less than this is near enough to the start.
_RESTLESS = 0.05


def warnings_of(result: WhatIfFindings) -> list[str]:
    setup = result.setup
    found = [*_too_strong(result), *_underplayed(setup), *_out_of_reach(setup), *_rigid_bans(setup), *setup.warnings]
    return [*found, *_shared_events(setup), *_late_patch(setup), *_restless_baseline(setup, result.unpatched)]


def _listed(items: Sequence[str]) -> str:
    if len(items) > _MOST_NAMED:
        items = [*items[: _MOST_NAMED - 1], f"{len(items) - _MOST_NAMED + 1} more"]
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def _too_strong(result: WhatIfFindings) -> list[str]:
    effects = result.effects.sort_values("win_rate", ascending=False, kind="stable")
    chosen = effects["hit"] | ((effects["start_share"] == 0) & (effects["archetype"] != NEW_DECKS))
    strong = effects[(effects["win_rate"] > _TOO_STRONG) & (chosen | (effects["share"] >= _NOTABLE_SHARE))]
    found = []
    if len(result.arms) > 1:  # a deck that is too strong whatever is done is named once
        always = strong.groupby("archetype", sort=False).filter(lambda rows: len(rows) == len(result.arms))
        strong, lowest = strong.drop(always.index), always.groupby("archetype", sort=False)["win_rate"].min()
        if decks := [f"{name} ({percent(win_rate)} or more)" for name, win_rate in lowest.items()]:
            found.append(f"With every candidate, {_end_too_strong(decks)}")
    for arm in result.arms:
        rows = strong.loc[strong["candidate"] == arm.name, ["archetype", "win_rate"]].to_numpy()
        invented = [arm.names[deck] for deck in invented_decks(result.setup, arm.expected, result.unpatched.expected)]
        if decks := [f"{name} ({percent(win_rate)})" for name, win_rate in rows if name not in invented]:
            under = f"With “{arm.name}”, " if len(result.arms) > 1 else ""
            found.append(f"{under}{_end_too_strong(decks)}")
    return found


def _end_too_strong(decks: Sequence[str]) -> str:
    return f"{_listed(decks)} {'ends' if len(decks) == 1 else 'end'} above a {_TOO_STRONG:.0%} win rate."


def _underplayed(setup: Setup) -> list[str]:
    """Appeal is solved to hold the start at rest, so the run takes such a deck to be disliked, not undiscovered."""
    start = setup.start
    if setup.replay or not setup.behaviour.holds_start_at_rest:
        return []
    win_rates, top = start.field_win_rates, start.shares.argmax()
    small = (start.shares >= _NOTABLE_SHARE) & (start.shares < _UNDERPLAYED * start.shares[top])
    strong = np.flatnonzero(small & (win_rates >= max(_STRONG, win_rates[top])))
    decks = [
        f"{start.archetypes[deck]} (wins {percent(win_rates[deck])} on {percent(start.shares[deck])} of play)"
        for deck in strong[np.argsort(-win_rates[strong], kind="stable")]
    ]
    if not decks:
        return []
    return [
        f"Strong but underplayed at the start: {_listed(decks)}. The run assumes that players have lasting reasons to "
        "stay away, such as cost. If they are only slow to notice, expect growth with or without the patch."
    ]


def _out_of_reach(setup: Setup) -> list[str]:
    if not any(_names_cards(event) for _, event in setup.scenario.placed_events()):
        return []
    shares = zip(setup.start.archetypes, setup.start.shares, strict=True)
    bare = {name: share for name, share in shares if not setup.catalogue.lists_of(name)}
    if sum(bare.values()) < _NOTABLE_SHARE:
        return []
    names = _listed([f"{name} ({percent(bare[name])})" for name in sorted(bare, key=lambda name: -bare[name])])
    return [
        f"No card change, ban or rotation can reach the decks without a list, {percent(sum(bare.values()))} of play: "
        f"{names}. If any of them holds one of the cards, its result here is wrong."
    ]


def _names_cards(event: Event) -> bool:
    return any(getattr(event, key, None) for key in ("card", "cards", "sets"))


def _rigid_bans(setup: Setup) -> list[str]:
    bans = (event for _, event in setup.scenario.placed_events() if isinstance(event, Ban) and event.banned_cards)
    cards = [card for ban in bans if is_taken_as_rigid(ban, setup) for card in ban.banned_cards]
    if not cards:
        return []
    return [
        f"Every list that holds {_listed(list(dict.fromkeys(cards)))} is removed, but real decks often rebuild. "
        'Add replace = "adapt" to the ban for that, or replace = false to keep this.'
    ]


def _shared_events(setup: Setup) -> list[str]:
    scenario = setup.scenario
    if not (scenario.candidates and scenario.events) or "events_in_baseline" in scenario.model_fields_set:
        return []
    return [
        "Each candidate's effect includes that of the top-level events, which the baseline lacks. If they happen "
        "anyway, set events_in_baseline = true; or false, to keep this."
    ]


def _late_patch(setup: Setup) -> list[str]:
    events = (event for _, event in setup.scenario.placed_events())
    last = (event for event in events if event.period == setup.periods and event.kind in ("nerf", "buff", "rules"))
    if all(setup.scenario.patches.announced and getattr(event, "card", None) for event in last):
        return []
    return ["Players see a patch's win rates one period after it lands, so one in the last period has no time to act."]


def _restless_baseline(setup: Setup, baseline: Arm) -> list[str]:
    """A warning if players leave a start that was solved to be at rest, by far more than their number explains."""
    if baseline.last_shares is None or baseline.events or not setup.behaviour.holds_start_at_rest:
        return []
    start = baseline.expected.shares[0]
    drift = total_variation(baseline.last_shares, start).mean()
    noise = np.sqrt(start * (1 - start) / (2 * np.pi * setup.scenario.players)).sum()
    if drift < max(_RESTLESS, 3 * noise):
        return []
    return [
        f"Even without events, {drift:.0%} of play shifts between decks in a typical run, so the baseline is not the "
        "observed meta. Where a few decks have similar shares, players' response to popularity feeds on chance gaps; "
        "a lower frequency_strength or imitation in [behaviour] steadies it."
    ]

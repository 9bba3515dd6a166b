"""The decks that a patch aims at."""

import numpy as np

from deckflux.core.errors import InputError
from deckflux.core.names import NEW_DECKS
from deckflux.sim.expectation import Expectation
from deckflux.sim.scenario.setup import Setup


def stated_aims(setup: Setup, arm: str, run: Expectation) -> list[int]:
    """Those that the scenario's `focus` names, or an `InputError`."""
    try:
        return run.world.find_archetypes(setup.scenario.focus_of(arm), legal_only=False)
    except InputError as error:
        raise InputError(error.cause, setup.scenario.file, "focus") from None


def arrivals(setup: Setup, run: Expectation, baseline: Expectation) -> list[int]:
    """The decks that the scenario's own events bring."""
    return (
        []
        if setup.replay
        else [deck for deck, name in enumerate(run.names) if name not in (*baseline.names, NEW_DECKS)]
    )


def invented_decks(setup: Setup, run: Expectation, baseline: Expectation) -> list[int]:
    """Each is one random draw, so only their sum means anything."""
    stated = {deck.name for deck in setup.scenario.stated_new_decks()}
    return [deck for deck in arrivals(setup, run, baseline) if run.names[deck] not in stated]


def aims_of(setup: Setup, arm: str, run: Expectation, baseline: Expectation) -> list[str]:
    """The stated ones. Else the decks that events name and, for each card, the deck that plays most of it; or else the
    decks that arrive, invented ones last. These are in the order of how much they move.
    """
    if stated := stated_aims(setup, arm, run):
        return [run.names[deck] for deck in stated]
    owners, holders, events = set[int](), set[int](), setup.own_events(arm)
    for effect in (each for each in run.card_effects if any(each.event is event for event in events)):
        holders.update(hit.deck for hit in effect.hits)
        by_ownership = sorted(effect.hits, key=lambda hit: hit.owns)
        owners.update({hit.card: hit.deck for hit in by_ownership}.values())
    for bans in (each for each in run.bans if each.limits not in [shared.limits for shared in baseline.bans]):
        played = bans.facts.shares[:, None] * bans.facts.exposure.lost
        holders.update(np.flatnonzero(played.any(axis=1)).tolist())
        owners.update(played.argmax(axis=0)[played.any(axis=0)].tolist())
    arrived, invented = arrivals(setup, run, baseline), invented_decks(setup, run, baseline)
    shared = {run.world.roster.index_of(baseline.names[deck]) for deck in baseline.world.roster.hit}
    named = {run.world.roster.index_of(name) for event in events for name in event.named_archetypes()}
    aims = owners | (run.world.roster.hit - holders - (shared - named)) or set(arrived) - set(invented) or set(invented)
    unpatched = dict(zip(baseline.names, baseline.shares[-1], strict=True))
    moves = {run.names[deck]: abs(run.shares[-1, deck] - unpatched.get(run.names[deck], 0)) for deck in sorted(aims)}
    return sorted(moves, key=lambda name: -round(moves[name], 9))

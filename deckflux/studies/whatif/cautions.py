"""What a reader of a what-if must know before acting on it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import total_variation
from deckflux.core.names import NEW_DECKS
from deckflux.core.notes import Note, warning
from deckflux.core.words import listed
from deckflux.reports.numbers import percent
from deckflux.sim.scenario.launch import course_of, launch_notes
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.whatif.roles import SHARES_BY_ROLE
from deckflux.studies.whatif.tables import ArmEffect, ArmRuns
from deckflux.studies.whatif.wording import events_of

# Few designers let a deck stay above this win rate.
_TOO_STRONG = 0.55
# A deck that wins this much, and more than the top deck, is underplayed with less than this part of that deck's share.
_STRONG, _UNDERPLAYED = 0.53, 1 / 3
# The win rate of a smaller deck is mostly a guess, and nobody would miss its list.
_LEAST_SHARE = 0.005
# A baseline that moves less of the play than this is near enough to the start.
_LEAST_DRIFT = 0.05
# With fewer players in all replicates, chance alone moves a large deck's share by several points.
_FEWEST_PLAYERS = 100
_MOST_NAMED = 4  # decks or candidates in one sentence


def notes_of(setup: Setup, arms: Sequence[ArmEffect], effects: pd.DataFrame, questions: pd.DataFrame) -> list[Note]:
    """The warnings about the result come first, then the notes on the data, then the warnings about the scenario."""
    return [
        *_role_question(questions),
        *_too_strong(arms, effects),
        *_underplayed(setup),
        *_decks_without_lists(setup),
        *_borrowed_lists(setup, arms),
        *setup.notes,
        *_unsettled_after_launch(setup, arms),
        *_patch_in_last_period(setup),
        *_drifting_baseline(setup, arms[0].baseline),
        *_few_players(setup, arms[0]),
    ]


def _role_question(questions: pd.DataFrame) -> Iterator[Note]:
    """Ask for the role on which most hangs."""
    for row in questions.head(1).to_dict("records"):
        core, support, filler = (percent(row[column]) for column in SHARES_BY_ROLE)
        yield warning(
            "role_unknown",
            f"Is {row['archetype']} built around {row['card']}? The lists do not tell. The deck ends with {core} of "
            f"play if the card is core to it, {support} if it is support, and {filler} if it is filler.",
            option="events.role",
            advice="State the card's role in its event, and the likely range narrows.",
        )


def _too_strong(arms: Sequence[ArmEffect], effects: pd.DataFrame) -> Iterator[Note]:
    """Each such deck is named once, with the candidates that leave it so."""
    invented = {arm.names[deck] for arm in arms for deck in arm.aims.invented} | {NEW_DECKS}
    matters = effects["hit"] | (effects["start_share"] == 0) | (effects["share"] >= _LEAST_SHARE)
    strong = effects[(effects["win_rate"] > _TOO_STRONG) & matters & ~effects["archetype"].isin(invented)]
    decks = []
    for name, rows in strong.sort_values("win_rate", ascending=False, kind="stable").groupby("archetype", sort=False):
        patches = listed((f"“{each}”" for each in rows["candidate"]), _MOST_NAMED, "or")
        when = "" if len(arms) == 1 else " or more with any patch" if len(rows) == len(arms) else f" with {patches}"
        decks.append(f"{name} ({percent(rows['win_rate'].min())}{when})")
    if decks:
        finding = f"Too strong in the end, winning over {_TOO_STRONG:.0%} of games: {listed(decks, _MOST_NAMED)}."
        yield warning("too_strong", finding)


def _underplayed(setup: Setup) -> Iterator[Note]:
    """Appeal is solved to hold the start at rest, so the run takes such a deck to be disliked, not undiscovered."""
    if setup.replay or setup.launch or not setup.behaviour.holds_start_at_rest:
        return
    names, shares, win_rates = setup.start.archetypes, setup.start.shares, setup.start.field_win_rates
    small = (shares >= _LEAST_SHARE) & (shares < _UNDERPLAYED * shares.max())
    strong = np.flatnonzero(small & (win_rates >= max(_STRONG, win_rates[shares.argmax()])))
    if decks := [
        f"{names[deck]} (wins {percent(win_rates[deck])} on {percent(shares[deck])} of play)"
        for deck in strong[np.argsort(-win_rates[strong], kind="stable")]
    ]:
        yield warning(
            "strong_but_underplayed",
            f"Strong but underplayed at the start: {listed(decks, _MOST_NAMED)}. The run assumes that players have "
            "lasting reasons to stay away, such as cost. If they are only slow to notice, expect growth with or "
            "without the patch.",
        )


def _decks_without_lists(setup: Setup) -> Iterator[Note]:
    """Of the decks that have no list, and found none to borrow."""
    if not any(getattr(event, key, None) for event in events_of(setup) for key in ("card", "cards", "sets")):
        return
    shares = zip(setup.start.archetypes, setup.start.shares, strict=True)
    unlisted = {name: share for name, share in shares if not setup.catalogue.lists_of(name)}
    if (total := sum(unlisted.values())) >= _LEAST_SHARE:
        decks = [f"{name} ({percent(unlisted[name])})" for name in sorted(unlisted, key=lambda name: -unlisted[name])]
        yield warning(
            "decks_without_lists",
            f"No card change, ban or rotation can reach the decks without a list, {percent(total)} of play: "
            f"{listed(decks, _MOST_NAMED)}. If any of them holds one of the cards, its result here is wrong.",
            option="meta.decks",
        )


def _borrowed_lists(setup: Setup, arms: Sequence[ArmEffect]) -> Iterator[Note]:
    """Of the decks that a patch hits only because of the list that they borrow."""
    changed = [card.roles.held for arm in arms for card in arm.expected.world.changed_cards.values()]
    lenders, start = setup.catalogue.evidence.borrowed, setup.start
    if decks := [
        f"{name} (that of {lenders[name]})"
        for deck, name in enumerate(start.archetypes)
        if name in lenders and start.shares[deck] >= _LEAST_SHARE and any(held[deck] for held in changed)
    ]:
        yield warning(
            "borrowed_list_hit",
            "The patch hits decks that have no list of their own, through the one that they borrow: "
            f"{listed(decks, _MOST_NAMED)}. If they do not play the cards, their result here is wrong.",
            option="meta.decks",
        )


def _unsettled_after_launch(setup: Setup, arms: Sequence[ArmEffect]) -> Iterator[Note]:
    """The setup's notes tell of the run without events. A patch can start a cycle, or need longer."""
    for arm in arms if setup.launch and not setup.replay else ():
        if arm.events and not (run := arm.expected).world.appeal.has_turnover:
            yield from launch_notes(course_of(run.world, run.stretches[-1][-1]), arm.names, 0, arm.name)


def _patch_in_last_period(setup: Setup) -> Iterator[Note]:
    """Players react at once only to an announced nerf or buff."""
    late = [
        each for each in events_of(setup) if each.period == setup.periods and each.kind in ("nerf", "buff", "rules")
    ]
    if not all(setup.scenario.patches.announced and event.kind != "rules" for event in late):
        yield warning(
            "patch_in_last_period",
            "Players see a patch's win rates one period after it lands, so one in the last period has no time to act.",
            option="periods",
        )


def _drifting_baseline(setup: Setup, baseline: ArmRuns) -> Iterator[Note]:
    """Agents who leave a start that was solved to be at rest, by far more than sampling so many of them explains."""
    if baseline.last_shares is None or baseline.events or setup.launch or not setup.behaviour.holds_start_at_rest:
        return
    start = baseline.expected.shares[0]
    drift = total_variation(baseline.last_shares, start).mean()
    by_sampling = np.sqrt(start * (1 - start) / (2 * np.pi * setup.scenario.players)).sum()  # its expected value
    if drift >= max(_LEAST_DRIFT, 3 * by_sampling):
        yield warning(
            "unsteady_crowd",
            f"Even without events, {drift:.0%} of play shifts between decks in a typical run, so the baseline is not "
            "the observed meta. Where a few decks have similar shares, players' response to popularity feeds on "
            "chance gaps.",
            option="behaviour.frequency_strength",
            advice="A lower frequency_strength or imitation in [behaviour] steadies it.",
        )


def _few_players(setup: Setup, arm: ArmRuns) -> Iterator[Note]:
    if arm.record is not None and setup.scenario.players * setup.scenario.replicates < _FEWEST_PLAYERS:
        finding = "With so few players, the shares are mostly chance, and their likely ranges do not show that."
        yield warning("few_players", finding, option="players")

"""What a what-if says first: its answer, and what a reader must know before acting on it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from deckflux.analysis.comparison import total_variation
from deckflux.core.arrays import Floats
from deckflux.core.intervals import HIGH, LOW
from deckflux.core.names import NEW_DECKS
from deckflux.core.notes import Note, warning
from deckflux.core.words import listed
from deckflux.reports.numbers import percent, points, with_interval
from deckflux.sim.events import Ban
from deckflux.sim.scenario.launch import launch_notes
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.world.launch import course_of
from deckflux.studies.whatif.tables import OUTCOMES, ArmEffect, ArmRuns, rows_of
from deckflux.studies.whatif.wording import (
    NOTICEABLE,
    events_of,
    removes_lists_by_default,
    share_with_interval,
    time_span,
)

# Few designers let a deck stay above this win rate.
_TOO_STRONG = 0.55
# A deck that wins this much, and more than the top deck, is underplayed with less than this part of that deck's share.
_STRONG, _UNDERPLAYED = 0.53, 1 / 3
# The win rate of a smaller deck is mostly a guess, and nobody would miss its list.
_LEAST_SHARE = 0.005
# A baseline that moves less of the play than this is near enough to the start.
_LEAST_DRIFT = 0.05
_MOST_NAMED = 4  # decks or candidates in one sentence


# The answer


def answer_of(setup: Setup, arms: Sequence[ArmEffect], effects: pd.DataFrame, focuses: Sequence[str]) -> str:
    """`focuses` has the deck that each arm is about."""
    span, arm, deck = time_span(setup), arms[0], focuses[0]
    if not any(each.events for each in arms):
        drift = (effects["share"] - effects["start_share"]).abs().sum() / 2 / len(arms)
        return f"With no events, {percent(drift)} of play shifts between decks in {span}."
    if effects["change"].abs().max() < NOTICEABLE:
        return f"No deck's share has changed noticeably after {span}."
    if len(arms) > 1:
        return _comparison(setup, arms, effects, focuses)
    if arm.expected.bans:
        return f"After {span}, {_aftermath_of_ban(effects)}"
    focus = _effect_on(effects, arm.name, deck)
    fate = f"After {span}, {_fate(focus)}.{_chances(focus)}"
    if arm.names.index(deck) in arm.aims.invented:
        fate = f"After {span}, {_arrivals_together(arm)}."
    elif arm.aims.invented:
        fate += f" In all, {_arrivals_together(arm)}."
    return f"{fate}{_also_gone(effects, deck)}{_runner_up(effects, focus)}"


def _comparison(setup: Setup, arms: Sequence[ArmEffect], effects: pd.DataFrame, focuses: Sequence[str]) -> str:
    """Candidates are ranked by the play that they move: to or from their aims if all have the same, else in all."""
    judged = arms[0].aims.decks if len({frozenset(arm.aims.decks) for arm in arms}) == 1 else []

    def moved(arm: ArmEffect, changes: Floats) -> Floats:
        sizes = np.abs(changes)
        return np.asarray(
            sizes[..., [arm.names.index(deck) for deck in judged]].sum(-1) if judged else sizes.sum(-1) / 2
        )

    sizes = {arm: float(moved(arm, arm.change[-1])) for arm in arms}
    first, *others = sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MOST_NAMED]
    fate = _fate(_effect_on(effects, first.name, focuses[arms.index(first)]))
    answer = f"“{first.name}” does most: after {time_span(setup)}, "
    if len(judged) == 1:
        shares = {arm.name: _effect_on(effects, arm.name, judged[0])["share"] for arm in others}
        answer += (
            f"{fate}. The deck holds {listed(f'{percent(share)} with “{name}”' for name, share in shares.items())}."
        )
    else:
        moves = listed(f"“{arm.name}” moves {percent(sizes[arm])}" for arm in others)
        where = f" to or from the {len(judged)} decks aimed at" if judged else ""
        answer += f"it has moved {percent(sizes[first])} of play{where}, and {fate}. {moves}."
    if not setup.scenario.uncertainty.draws:
        return answer
    drawn = np.array([moved(arm, arm.drawn_changes) for arm in arms])  # [arm, draw]
    leads = drawn >= drawn.max(axis=0) - 1e-12
    chance = (leads / leads.sum(axis=0))[arms.index(first)].mean()  # a tie counts in part
    holds = "It is a close call: the lead holds under only" if chance < 0.8 else "The lead holds under"
    return f"{answer} {holds} {chance:.0%} of the assumptions tried."


def _effect_on(effects: pd.DataFrame, candidate: str, deck: str) -> "pd.Series[Any]":
    """The row of that deck or, if the candidate has none such, of the one that it moves most."""
    rows = rows_of(effects, candidate)
    named = rows[rows["archetype"] == deck]
    return named.iloc[0] if len(named) else rows.iloc[int(rows["change"].abs().to_numpy().argmax())]


def _fate(effect: "pd.Series[Any]") -> str:
    name, before = effect["archetype"], effect["baseline_share"]
    if pd.isna(effect["win_rate"]):
        return f"{name} is gone, and its {percent(before)} of play has moved on"
    unit = f"of play instead of {percent(before)}" if before else "of play"
    return f"{name} holds {with_interval(effect['share'], effect['share_low'], effect['share_high'], unit=unit)}"


def _chances(effect: "pd.Series[Any]") -> str:
    """The outcomes of a deck that is hit and still legal, mildest first. Those under 0.5% go unsaid."""
    if not effect["hit"] or pd.isna(effect["win_rate"]) or effect[list(OUTCOMES)].isna().any():
        return ""
    likely = [f"{words} {effect[column]:.0%}" for column, (words, _) in OUTCOMES.items() if effect[column] > 0.005]
    return f" The chances: {', '.join(reversed(likely))}."


def _arrivals_together(arm: ArmEffect) -> str:
    decks = arm.aims.arrivals
    share = arm.shares[-1, decks].sum()
    low, high = np.quantile(arm.drawn_changes[:, decks].sum(axis=1), [LOW, HIGH]).clip(0, 1)
    subject = "the new deck holds" if len(decks) == 1 else f"the {len(decks)} new decks hold"
    return f"{subject} {with_interval(share, min(low, share), max(high, share), unit='of play')}"


def _also_gone(effects: pd.DataFrame, focus: str) -> str:
    """A banned card takes every deck that holds it, which its designer may not expect."""
    gone = effects[effects["win_rate"].isna() & (effects["baseline_share"] > 0) & (effects["archetype"] != focus)]
    if gone.empty:
        return ""
    return (
        f" Also gone, with {percent(gone['baseline_share'].sum())} of play: {listed(gone['archetype'], _MOST_NAMED)}."
    )


def _runner_up(effects: pd.DataFrame, focus: "pd.Series[Any]") -> str:
    """The deck that moves most the other way."""
    falls = focus["change"] < 0
    row = effects.iloc[-1 if falls else 0]
    if row["archetype"] == focus["archetype"] or abs(row["change"]) < NOTICEABLE:
        return ""
    return f" {row['archetype']} {'gains' if falls else 'loses'} most, {points(row['change'])} points."


def _aftermath_of_ban(effects: pd.DataFrame) -> str:
    """What becomes of the largest decks hit, what goes to new decks, and which deck is on top."""

    def move(name: object, effect: "pd.Series[Any]") -> str:
        before = percent(effect["baseline_share"])
        if pd.isna(effect["win_rate"]):
            return f"{name} is gone, from {before}"
        return f"{name} {'falls' if effect['change'] < 0 else 'rises'} from {before} to {share_with_interval(effect)}"

    rows = effects.set_index("archetype")
    hit = rows[rows["hit"]].nlargest(_MOST_NAMED, "baseline_share")
    named = hit[hit["baseline_share"] >= min(0.02, hit["baseline_share"].max())]
    moves = "; ".join(move(*row) for row in named.iterrows()) or "no deck is hit hard"
    new, others = rows.loc[[NEW_DECKS]].iloc[0], rows["share"].drop(NEW_DECKS)
    return (
        f"{moves}. Decks that nobody plays yet take {share_with_interval(new)}, and {others.idxmax()} leads with "
        f"{percent(others.max())}. Brackets hold 80% intervals."
    )


# The warnings


def notes_of(setup: Setup, arms: Sequence[ArmEffect], effects: pd.DataFrame) -> list[Note]:
    """The warnings about the result come first, then the notes on the data, then the warnings about the scenario."""
    return [
        *_too_strong(arms, effects),
        *_underplayed(setup),
        *_decks_without_lists(setup),
        *_bans_that_remove_decks(setup),
        *setup.notes,
        *_unsettled_after_launch(setup, arms),
        *_events_not_in_baseline(setup),
        *_patch_in_last_period(setup),
        *_drifting_baseline(setup, arms[0].baseline),
    ]


def _too_strong(arms: Sequence[ArmEffect], effects: pd.DataFrame) -> Iterator[Note]:
    def note(opening: str, decks: Sequence[str]) -> Note:
        subject = f"{listed(decks, _MOST_NAMED)} {'ends' if len(decks) == 1 else 'end'}"
        return warning("too_strong", f"{opening}{subject} above a {_TOO_STRONG:.0%} win rate.")

    effects = effects.sort_values("win_rate", ascending=False, kind="stable")
    hit_or_new = effects["hit"] | ((effects["start_share"] == 0) & (effects["archetype"] != NEW_DECKS))
    strong = effects[(effects["win_rate"] > _TOO_STRONG) & (hit_or_new | (effects["share"] >= _LEAST_SHARE))]
    if len(arms) > 1:  # a deck that is too strong whatever is done is named once
        always = strong.groupby("archetype", sort=False).filter(lambda rows: len(rows) == len(arms))
        strong, lowest = strong.drop(always.index), always.groupby("archetype", sort=False)["win_rate"].min()
        if decks := [f"{name} ({percent(win_rate)} or more)" for name, win_rate in lowest.items()]:
            yield note("With every candidate, ", decks)
    for arm in arms:
        rows = strong.loc[strong["candidate"] == arm.name, ["archetype", "win_rate"]].to_numpy()
        invented = [arm.names[deck] for deck in arm.aims.invented]
        if decks := [f"{name} ({percent(win_rate)})" for name, win_rate in rows if name not in invented]:
            yield note(f"With “{arm.name}”, " if len(arms) > 1 else "", decks)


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


def _bans_that_remove_decks(setup: Setup) -> Iterator[Note]:
    bans = [event for event in events_of(setup) if isinstance(event, Ban) and removes_lists_by_default(event, setup)]
    if cards := dict.fromkeys(card for ban in bans for card in ban.banned_cards):
        yield warning(
            "ban_removes_decks",
            f"Every list that holds {listed(cards, _MOST_NAMED)} is removed, but real decks often rebuild.",
            option="events.replace",
            value="adapt",
            advice='Add replace = "adapt" to the ban for that, or replace = false to keep this.',
        )


def _unsettled_after_launch(setup: Setup, arms: Sequence[ArmEffect]) -> Iterator[Note]:
    """The setup's notes tell of the run without events. A patch can start a cycle, or need longer."""
    for arm in arms if setup.launch and not setup.replay else ():
        if arm.events and not (run := arm.expected).world.appeal.has_turnover:
            yield from launch_notes(course_of(run.world, run.stretches[-1][-1]), arm.names, 0, arm.name)


def _events_not_in_baseline(setup: Setup) -> Iterator[Note]:
    scenario = setup.scenario
    if scenario.candidates and scenario.events and "events_in_baseline" not in scenario.model_fields_set:
        yield warning(
            "events_not_in_baseline",
            "Each candidate's effect includes that of the events that all candidates share, which the baseline lacks.",
            option="events_in_baseline",
            advice="If they happen anyway, set events_in_baseline = true; or false, to keep this.",
        )


def _patch_in_last_period(setup: Setup) -> Iterator[Note]:
    """Players react at once only to an announced change of a card."""
    late = [
        each for each in events_of(setup) if each.period == setup.periods and each.kind in ("nerf", "buff", "rules")
    ]
    if not all(setup.scenario.patches.announced and getattr(event, "card", None) for event in late):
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

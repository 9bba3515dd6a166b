"""What a what-if says first: a word, and a sentence or two with at most three numbers on the deck that matters most."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from deckflux.core.words import listed, spelled
from deckflux.reports.numbers import interval, likely_share, rounded_share, whole_percent
from deckflux.sim.scenario.setup import Setup
from deckflux.studies.outcomes import ALIVE_SHARE, GONE_BELOW, GROWS_FROM, WEAKENED_BELOW
from deckflux.studies.whatif.wording import NOTICEABLE, time_span

Effect = Mapping[Any, Any]  # a row of `effects`

# What becomes of a deck, and what a patch is then said to do.
_VERBS = {
    "Gone": "removes",
    "Killed": "kills",
    "Likely killed": "probably kills",
    "At risk": "may kill",
    "Weakened": "weakens",
    "Barely touched": "barely touches",
    "Grows": "boosts",
    "New deck": "brings",
}
_AT_RISK, _SURELY = 0.25, 0.9  # chances of being killed
_PARTS = {
    0.2: "a fifth",
    0.25: "a quarter",
    1 / 3: "a third",
    0.4: "two fifths",
    0.5: "half",
    0.6: "three fifths",
    2 / 3: "two thirds",
    0.75: "three quarters",
    0.8: "four fifths",
    1.0: "all",
}
_DIES_BELOW = 0.05  # the part of its even share at launch that a deck must keep
_MOST_NAMED = 3


def verdict_on(effect: Effect) -> str:
    """What becomes of a deck, in a word or two."""
    if pd.isna(effect["win_rate"]):
        return "Gone"
    if pd.isna(effect["baseline_win_rate"]):
        return "New deck"
    kept = _kept(effect)
    if kept < GONE_BELOW and effect["share"] < ALIVE_SHARE:
        return "Likely killed" if effect["chance_gone"] < _SURELY else "Killed"
    if kept < GROWS_FROM and effect["chance_gone"] >= _AT_RISK and effect["share_low"] < ALIVE_SHARE:
        return "At risk"
    return "Weakened" if kept < WEAKENED_BELOW else "Barely touched" if kept < GROWS_FROM else "Grows"


def of_no_patch(effect: Effect, span: str) -> str:
    return f"The scenario has no patch. After {spelled(span)}, {effect['archetype']} has {_likely(effect)}."


def of_launch(setup: Setup, table: pd.DataFrame) -> str:
    """`table` has the decks' last shares, the largest first."""
    course, names, top = setup.course, setup.start.archetypes, table.iloc[0].to_dict()
    if course.cycles:
        deck, low, high = course.widest_swing
        swing = interval(low, high, whole_percent)
        return f"The meta cycles, as players keep chasing counters. {names[deck]} swings most: {swing} of play."
    if course.moves_after(setup.periods):
        end = course.shares[-1]
        return (
            f"The meta ends up with {names[end.argmax()]} on top, at {end.max():.0%} of play. "
            f"After {time_span(setup)}, where this run stops, it is still on its way."
        )
    dead = table.loc[table["share"] < _DIES_BELOW / len(names), "archetype"].tolist()[::-1]
    deaths = f" {listed(dead, _MOST_NAMED)} {'dies' if len(dead) == 1 else 'die'} out." if dead else ""
    return f"The meta ends up with {top['archetype']} on top, at {_likely(top)}.{deaths}"


def of_one_patch(effect: Effect, effects: pd.DataFrame, span: str) -> str:
    """From its effect on the deck that it is about, and on all decks."""
    name, before = effect["archetype"], effect["baseline_share"]
    if pd.isna(effect["win_rate"]):
        gone = effects.query("win_rate.isna() and baseline_share > 0 and archetype != @name")["archetype"].tolist()
        winner = effects.sort_values("change").query("start_share > 0").iloc[-1]
        others = f"So {'is' if len(gone) == 1 else 'are'} {listed(gone, _MOST_NAMED)}."
        gains = f"{winner['archetype']} gains most, and has {rounded_share(winner['share'])} after {spelled(span)}."
        return f"{name}, which had {rounded_share(before)} of play, is gone. {others if gone else gains}"
    if before < NOTICEABLE:
        return f"After {spelled(span)}, {name} has {_likely(effect)}."
    return f"{name} {_change(effect, 'its players')}. After {spelled(span)} it has {_likely(effect)}."


def of_new_decks(count: int, share: float, low: float, high: float, span: str) -> str:
    subject = "the new deck has" if count == 1 else f"the {spelled(f'{count} new decks')} have"
    return f"After {spelled(span)}, {subject} {likely_share(share, low, high)}."


def of_candidates(effects: Mapping[str, Effect], span: str) -> str:
    """From each candidate's effect on the deck that it is about."""
    first, *_ = rows = list(effects.values())
    if len({row["archetype"] for row in rows}) > 1 or not first["baseline_share"]:
        said = [f"“{name}” {_VERBS[verdict_on(row)]} {row['archetype']}" for name, row in effects.items()]
        return f"{listed(said[:_MOST_NAMED])}.{' The table has the others.' if len(said) > _MOST_NAMED else ''}"
    if len(rows) > 2:  # the table says what each does
        return range_of(effects, span)
    changes = [_change(row, "" if number else "that") for number, row in enumerate(rows)]
    if all(change.startswith("loses ") for change in changes):
        changes[1:] = (change.removeprefix("loses ") for change in changes[1:])
    said = [f"{change} with “{name}”" for name, change in zip(effects, changes, strict=True)]
    before = f"{first['archetype']} has {rounded_share(first['baseline_share'])} of play without a patch."
    return f"{before} In {spelled(span)} it {listed(said)}."


def range_of(effects: Mapping[str, Effect], span: str) -> str:
    """One sentence on where the candidates leave their deck; empty if they are about different ones."""
    first, *_ = rows = list(effects.values())
    if len({row["archetype"] for row in rows}) > 1:
        return ""
    low, high = (rounded_share(end(row["share"] for row in rows)) for end in (min, max))
    after = low if low == high else f"between {low} and {high}, depending on the patch"
    before = rounded_share(first["baseline_share"])
    return f"In {spelled(span)}, {first['archetype']} goes from {before} of play to {after}."


def of_goal(met: Mapping[str, bool]) -> str:
    """Which of the candidates meet the goal."""
    names = [f"“{name}”" for name in met if met[name]]
    if len(met) == 1:
        return f"The patch {'meets' if names else 'does not meet'} the goal."
    if len(names) in (0, len(met)):
        return f"{'Every' if names else 'No'} patch meets the goal."
    return f"Only {listed(names, _MOST_NAMED)} {'meets' if len(names) == 1 else 'meet'} the goal."


def _likely(effect: Effect) -> str:
    return likely_share(effect["share"], effect["share_low"], effect["share_high"])


def _kept(effect: Effect) -> float:
    """Its share over the baseline's. Shares too small to show count as equal."""
    return float(max(effect["share"], NOTICEABLE / 10) / max(effect["baseline_share"], NOTICEABLE / 10))


def _change(effect: Effect, whole: str) -> str:
    """How a deck's share changes, as a part of the `whole`, which may go unsaid."""
    kept, of = _kept(effect), f" of {whole}" if whole else ""
    if pd.isna(effect["win_rate"]):
        return "is gone"
    if WEAKENED_BELOW <= kept < GROWS_FROM:
        return "hardly moves" if abs(kept - 1) < 0.05 else "grows a little" if kept > 1 else "shrinks a little"
    if kept >= 1.85:
        return "about doubles" if kept < 2.3 else "more than doubles"
    part = _PARTS[min(_PARTS, key=lambda part: abs(part - abs(kept - 1)))]
    return f"grows by about {part}" if kept > 1 else f"loses {'nearly' if part == 'all' else 'about'} {part}{of}"

"""What a what-if says first: a word, and a sentence or two with at most three numbers on the deck that matters most."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from deckflux.core.words import listed, spelled
from deckflux.reports.numbers import likely_share, rounded_share
from deckflux.studies.outcomes import GONE_BELOW, GROWS_FROM, WEAKENED_BELOW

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
_ALIVE = 0.05  # nobody calls a deck of this share killed, however large it was
_PARTS = {
    0.0: "",
    0.1: "a tenth",
    0.2: "a fifth",
    0.25: "a quarter",
    1 / 3: "a third",
    0.5: "half",
    2 / 3: "two thirds",
    0.75: "three quarters",
    0.8: "four fifths",
    1.0: "all",
}
_MOST_NAMED = 3


def verdict_on(effect: Effect) -> str:
    """What becomes of a deck, in a word or two."""
    if pd.isna(effect["win_rate"]):
        return "Gone"
    if not effect["baseline_share"]:
        return "New deck"
    kept = effect["share"] / effect["baseline_share"]
    if kept < GONE_BELOW and effect["share"] < _ALIVE:
        return "Likely killed" if effect["chance_gone"] < _SURELY else "Killed"
    if effect["chance_gone"] >= _AT_RISK and effect["share_low"] < _ALIVE:
        return "At risk"
    return "Weakened" if kept < WEAKENED_BELOW else "Barely touched" if kept < GROWS_FROM else "Grows"


def of_one_patch(effect: Effect, also_gone: Sequence[str], span: str) -> str:
    """`span` is the length of the run."""
    name, before = effect["archetype"], effect["baseline_share"]
    if pd.isna(effect["win_rate"]):
        others = f" So {'is' if len(also_gone) == 1 else 'are'} {listed(also_gone, _MOST_NAMED)}." if also_gone else ""
        return f"{name}, which had {rounded_share(before)} of play, is gone.{others}"
    share = likely_share(effect["share"], effect["share_low"], effect["share_high"])
    if not before:
        return f"After {spelled(span)}, {name} has {share}."
    return f"{name} {_change(effect, 'its players')}. After {spelled(span)} it has {share}."


def of_new_decks(count: int, share: float, low: float, high: float, span: str) -> str:
    subject = "the new deck has" if count == 1 else f"the {spelled(f'{count} new decks')} have"
    return f"After {spelled(span)}, {subject} {likely_share(share, low, high)}."


def of_candidates(effects: Mapping[str, Effect], span: str) -> str:
    """From each candidate's effect on the deck that it is about."""
    first, *_ = rows = list(effects.values())
    if len({row["archetype"] for row in rows}) > 1 or not first["baseline_share"]:
        said = [f"“{name}” {_VERBS[verdict_on(row)]} {row['archetype']}" for name, row in effects.items()]
        return f"{listed(said[:_MOST_NAMED])}.{' The table has the others.' if len(said) > _MOST_NAMED else ''}"
    if len(rows) > _MOST_NAMED:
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


def _change(effect: Effect, whole: str) -> str:
    """How a deck's share changes, as a part of the `whole`, which may go unsaid."""
    kept, of = effect["share"] / effect["baseline_share"], f" of {whole}" if whole else ""
    if pd.isna(effect["win_rate"]):
        return "is gone"
    if kept >= 1.85:
        return "about doubles" if kept < 2.3 else "more than doubles"
    if not (part := _PARTS[min(_PARTS, key=lambda part: abs(part - min(abs(kept - 1), 0.75 if kept > 1 else 1)))]):
        return "hardly moves"
    return f"grows by about {part}" if kept > 1 else f"loses {'nearly' if part == 'all' else 'about'} {part}{of}"

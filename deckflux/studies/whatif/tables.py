"""What the runs made of each arm of a what-if, and the tables that follow from it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from deckflux.analysis.information import entropy, ratio
from deckflux.core.arrays import Floats, padded
from deckflux.core.cards import DeckList
from deckflux.core.exposure import HIT_HOLDING
from deckflux.core.intervals import HIGH, LOW
from deckflux.core.names import NEW_DECKS, fold
from deckflux.execution import Arrays
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.events import Event
from deckflux.sim.expectation import Expectation
from deckflux.sim.history import segment_play, segment_table
from deckflux.sim.scenario.draws import behaviour_ranges
from deckflux.sim.scenario.setup import Setup
from deckflux.sim.world.assumptions import value_at
from deckflux.studies.outcomes import DECISION_SHARE, GONE_BELOW, OUTCOMES
from deckflux.studies.whatif.wording import patch_note


@dataclass(eq=False)
class ArmRuns:
    """One arm's expectation and replicates. Decks are numbered as in `names`."""

    setup: Setup
    name: str
    events: tuple[Event, ...]
    expected: Expectation
    shares: Floats  # [period, deck]: the mean over replicates or, if no agents ran, the expectation's
    win_rates: Floats  # likewise; NaN while a deck is not legal
    record: Arrays | None = None  # the agents' histories, summed over replicates
    last_shares: Floats | None = None  # [replicate, deck]
    meets_goal: bool | None = None  # None without a goal

    @property
    def names(self) -> list[str]:
        return self.expected.names

    @property
    def hit(self) -> set[int]:
        """The decks that its events change or remove."""
        return self.expected.world.roster.hit


class Aims(NamedTuple):
    """The decks that an arm is about."""

    decks: list[str]  # those that it aims at, the main one first
    arrivals: list[int]  # those that its events bring
    invented: list[int]  # the arrivals that the scenario leaves to chance, so that only their sum means anything


@dataclass(eq=False, kw_only=True)
class ArmEffect(ArmRuns):
    """An arm against the baseline. A change is its share minus the baseline's."""

    baseline: ArmRuns
    aims: Aims
    # [draw, deck]: the change in the last period, with the simulation noise added
    drawn_changes: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    drawn_ratios: Floats | None = None  # [draw, deck]: the last period's share over the baseline's; None without draws
    share_ends: Floats = field(default_factory=lambda: np.zeros((2, 0)))  # [low or high, deck] in the last period
    arrivals_ends: tuple[float, float] = (0.0, 0.0)  # the same for the sum of `aims.arrivals`
    bands: dict[str, Floats] = field(default_factory=dict)  # for the deck in focus, [low or high, period] of the share

    def aligned(self, values: Floats, fill: float = 0) -> Floats:
        """The baseline's `values[..., deck]` over this arm's decks."""
        return align(values, self.baseline.names, self.names, fill)

    @property
    def baseline_shares(self) -> Floats:
        return self.aligned(self.baseline.shares)

    @property
    def change(self) -> Floats:
        """`[period, deck]`."""
        return self.shares - self.baseline_shares


def align(values: Floats, names: Sequence[str], wanted: Sequence[str], fill: float = 0) -> Floats:
    """`values[..., deck]` for the decks `wanted`, with `fill` for any that is not among `names`."""
    if names == wanted:
        return values
    positions = {name: position for position, name in enumerate(names)}
    return padded(values, len(names) + 1, fill)[..., [positions.get(name, len(names)) for name in wanted]]


def unused_name(wanted: str, taken: Collection[str]) -> str:
    """A name for the baseline that no other arm has."""
    while fold(wanted) in map(fold, taken):
        wanted += " (no events)"
    return wanted


def rows_of(table: pd.DataFrame, candidate: str) -> pd.DataFrame:
    """One candidate's part of a table."""
    return table[table["candidate"] == candidate].drop(columns="candidate")


def stacked(by_candidate: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table, with the `candidate` as its first column."""
    parts = [table.assign(candidate=name) for name, table in by_candidate.items()]
    joined = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    return joined[["candidate", *joined.columns.drop("candidate")]]


# Each deck


def effects_table(arm: ArmEffect) -> pd.DataFrame:
    """The last period, largest loss first. `low` and `high` bound an 80% interval of `change`."""
    unpatched, change, gone = arm.baseline_shares[-1], arm.change[-1], ~arm.expected.world.legal
    low, high = np.clip(np.quantile(arm.drawn_changes, [LOW, HIGH], axis=0), -unpatched, 1 - unpatched)
    table = {
        "archetype": arm.names,
        "start_share": arm.expected.shares[0],
        "baseline_share": unpatched,
        "share": arm.shares[-1],
        "share_low": arm.share_ends[0],
        "share_high": arm.share_ends[1],
        "change": change,
        "low": np.where(gone, change, np.minimum(low, change)),
        "high": np.where(gone, change, np.maximum(high, change)),
        "baseline_win_rate": arm.aligned(arm.baseline.win_rates[-1], np.nan),
        "win_rate": arm.win_rates[-1],
        "hit": [deck in arm.hit for deck in range(len(arm.names))],
        **_outcome_chances(arm),
    }
    return pd.DataFrame(table).sort_values("change", kind="stable", ignore_index=True)


def _outcome_chances(arm: ArmEffect) -> dict[str, Floats]:
    """For each of `OUTCOMES`, `[deck]`. It is NaN without draws, and for a deck that the baseline does not have."""
    if arm.drawn_ratios is None:
        return dict.fromkeys(OUTCOMES, np.full(len(arm.names), np.nan))
    known = ~np.isnan(arm.drawn_ratios)
    outcome = np.digitize(arm.drawn_ratios, list(OUTCOMES.values())) - 1
    draws = np.where(known.any(axis=0), known.sum(axis=0), np.nan)
    return {column: (known & (outcome == number)).sum(axis=0) / draws for number, column in enumerate(OUTCOMES)}


def shares_table(arm: ArmEffect) -> pd.DataFrame:
    """Every deck's share in every period, with and without the events."""
    index = pd.MultiIndex.from_product([arm.setup.period_labels, arm.names], names=["period", "archetype"])
    columns = {"baseline_share": arm.baseline_shares.ravel(), "share": arm.shares.ravel()}
    return pd.DataFrame(columns, index).reset_index()


def matchups_table(arm: ArmEffect) -> pd.DataFrame:
    """The win rate of every pair of decks that are legal in the last period."""
    world = arm.expected.world
    before = arm.aligned(arm.aligned(arm.baseline.expected.world.game.win_rates, np.nan).T, np.nan).T
    deck, opponent = pairs = np.nonzero(np.outer(world.legal, world.legal))
    names, after = np.array(arm.names, object), world.game.win_rates[pairs]
    table = {"archetype": names[deck], "opponent": names[opponent], "baseline_win_rate": before[pairs]}
    return pd.DataFrame(table | {"win_rate": after, "change": np.round(after - before[pairs], 10)})


def destinations_table(arm: ArmEffect, number: int, deck: str) -> pd.DataFrame:
    """What the players who started on `deck` play in the last period, with and without the events of arm `number`.

    The `early_` columns follow those who were on it just before the events, over that arm's `reaction_spans`.
    """
    measures = [f"{when}{part}" for when in ("", "early_") for part in ("baseline_fraction", "fraction", "change")]
    columns, baseline = ["origin", "archetype", "same_class", *measures], arm.baseline
    if arm.record is None or baseline.record is None or deck not in baseline.names:
        return pd.DataFrame(columns=columns)
    row, baseline_row, classes = arm.names.index(deck), baseline.names.index(deck), arm.expected.world.classes
    values: list[object] = [deck, arm.names, [bool(name) and name == classes[row] for name in classes]]
    for patched, unpatched in (
        (arm.record["moves"], baseline.record["moves"]),
        (arm.record["span_moves"][number], baseline.record["span_moves"][number]),
    ):
        before, after = (ratio(moves, moves.sum()) for moves in (arm.aligned(unpatched[baseline_row]), patched[row]))
        values += [before, after, after - before]
    table = pd.DataFrame(dict(zip(columns, values, strict=True)))
    table = table.dropna(subset=["fraction", "early_fraction"], how="all")
    return table.sort_values("fraction", ascending=False, kind="stable", ignore_index=True)


# Each segment


def segment_shares_table(arm: ArmEffect) -> pd.DataFrame:
    """Every deck's share of every segment in every period, and its win rate there; empty without segments."""
    if not ((setup := arm.setup).scenario.segments or setup.behaviour_source.segments):
        return pd.DataFrame()
    periods, segments = setup.period_labels, [segment.name for segment in setup.behaviour.segments]
    (shares, win_rates), after = (
        run.expected.by_segment() if run.record is None else segment_play(run.record) for run in (arm.baseline, arm)
    )
    before = segment_table(arm.aligned(shares), arm.aligned(win_rates, np.nan), periods, segments, arm.names)
    table = segment_table(*after, periods, segments, arm.names)
    for column in ("share", "win_rate"):
        table.insert(list(table.columns).index(column), f"baseline_{column}", before[column])
    return table


def segments_table(arm: ArmEffect, focus: str) -> pd.DataFrame:
    """Each segment that has players in the last period: its share of the deck `focus`, top deck and win rate."""
    if (table := segment_shares_table(arm)).empty:
        return table
    rows, last = [], table[table["period"] == table["period"].iloc[-1]]
    for name, decks in last[last["size"] > 0].set_index("archetype").groupby("segment", sort=False):
        row = {"segment": name, "size": decks["size"].iloc[0], "focus": focus}
        row |= {column: decks[column].get(focus, 0.0) for column in ("baseline_share", "share")}
        row |= {"top_deck": decks["share"].idxmax(), "top_share": decks["share"].max()}
        for run in ("baseline_", ""):
            played = decks.dropna(subset=f"{run}win_rate")
            shares = played[f"{run}share"].to_numpy()
            row[f"{run}win_rate"] = float(ratio(shares @ played[f"{run}win_rate"].to_numpy(), shares.sum()))
        rows.append(row)
    return pd.DataFrame(rows)


# Arms side by side. The baseline comes first, under the name given.


def candidates_table(
    decision: pd.DataFrame, effects: pd.DataFrame, arms: Sequence[ArmEffect], focus: str
) -> pd.DataFrame:
    """What becomes of the deck `focus`, and of the meta."""
    runs, rows = [arms[0].baseline, *arms], effects[effects["archetype"] == focus]
    table = decision.merge(rows, "left", "candidate").assign(
        share=[align(run.shares[-1], run.names, [focus])[0] for run in runs],
        win_rate=[align(run.win_rates[-1], run.names, [focus], np.nan)[0] for run in runs],
        other_decks_hit=[sum(run.names[deck] != focus for deck in run.hit) for run in runs],
    )
    of_deck = ["share", "share_low", "share_high", "win_rate"]
    return table[["candidate", *of_deck, "other_decks_hit", "top_deck", "top_share", "effective_decks", *OUTCOMES]]


def decision_table(baseline_name: str, arms: Sequence[ArmEffect]) -> pd.DataFrame:
    """What a designer weighs between candidates, in the last period."""
    baseline = arms[0].baseline
    no_effect = ArmEffect(**vars(baseline), baseline=baseline, aims=Aims([], [], []))
    return pd.DataFrame([_decision_row(no_effect) | {"candidate": baseline_name}, *map(_decision_row, arms)])


def _decision_row(arm: ArmEffect) -> dict[str, Any]:
    shares, win_rates, before = (
        pd.Series(values[-1], arm.names) for values in (arm.shares, arm.win_rates, arm.baseline_shares)
    )
    aims, change, single_decks = arm.aims.decks, shares - before, shares.drop(NEW_DECKS, errors="ignore")
    strengths = win_rates[single_decks.index[single_decks >= min(DECISION_SHARE, single_decks.max())]]
    hit = {arm.names[deck] for deck in arm.hit - arm.baseline.hit}
    bystanders = [deck for deck in arm.names if deck in hit and deck not in aims and before[deck] > 0]
    row = {
        "candidate": arm.name,
        "aims": "; ".join(aims),
        "aimed_share": shares[aims].sum() if aims else np.nan,
        "aimed_change": change[aims].sum() if aims else np.nan,
        "moved": change.abs().sum() / 2,
        "top_deck": single_decks.idxmax(),
        "top_share": single_decks.max(),
        "strongest_deck": strengths.idxmax(),
        "strongest_win_rate": strengths.max(),
        "effective_decks": float(2 ** entropy(arm.shares[-1])),
        "bystanders": len(bystanders),
        "bystander_share": before[bystanders].sum(),
        "bystander_change": change[bystanders].sum(),
        "kill_chance": np.nan,
        "most_at_risk": "",
    } | ({} if arm.meets_goal is None else {"meets_goal": arm.meets_goal})
    if arm.drawn_ratios is not None:
        killed = (arm.drawn_ratios < GONE_BELOW) & (before.to_numpy() >= DECISION_SHARE)
        at_risk = arm.names[int(killed.sum(axis=0).argmax())] if killed.any() else ""
        row |= {"kill_chance": killed.any(axis=1).mean(), "most_at_risk": at_risk}
    return row


# Cards


def card_changes_table(arm: ArmRuns) -> pd.DataFrame:
    """What each card change did to each holder's win rate over the field of the time, before anyone switched.

    `win_rate_change` is against unpatched opponents, and `low` and `high` are its values at the ends of the range of
    card sizes. `net` counts the same change to the opponents' cards too.
    """
    rows, sizes = [], arm.setup.scenario.uncertainty.card_size
    median = value_at(0.5, *sizes) or 1.0
    for effect in arm.expected.card_effects:
        before, after, note = effect.before, effect.after, patch_note(effect.event, arm.expected)
        for deck in effect.decks:
            alone = before.copy()
            alone.set_lists(deck, after.archetypes[deck].lists)
            change, net = ((game.win_rates - before.win_rates)[deck] @ effect.shares for game in (alone, after))
            # The part of the change that no playtest measured. After a ban it is all: the stand-ins are assumed.
            points = sum(hit.points_per_size for hit in effect.hits if hit.deck == deck)
            assumed = points / 100 * (1 - effect.shares[deck]) if effect.hits else change
            ends = sorted(change + assumed * (size / median - 1) for size in sizes)
            copies = _changed_copies(before.archetypes[deck].decks, after.archetypes[deck].decks)
            rows.append((note, arm.names[deck], *copies, change, *ends, net))
    columns = ["card_change", "archetype", "copies", "power", "win_rate_change", "low", "high", "net"]
    return pd.DataFrame(rows, columns=columns)


def _changed_copies(before: Sequence[DeckList], after: Sequence[DeckList]) -> tuple[float, str]:
    """The mean number of changed cards in a list, and whether their power was given."""
    kept = {card for deck in after for card in deck.cards}
    changed = [[card for card in deck.cards if card not in kept] for deck in before]
    copies = np.average([len(cards) for cards in changed], weights=[deck.weight for deck in before])
    assumed = any(card.power is None for cards in changed for card in cards)
    return round(float(copies), 1), "assumed" if assumed else "given"


def bans_table(arm: ArmRuns) -> pd.DataFrame:
    """A row for each deck that a period's bans hit, the largest first. Only bans to which players adapt have rows."""
    rows = []
    for bans in arm.expected.bans:
        roles = [arm.expected.world.changed_cards[card].roles for card in bans.limits]
        lost = np.array([each.copies_over(bans.limits[each.card])[: len(bans.shares)] for each in roles])
        for deck in np.argsort(-bans.shares, kind="stable").tolist():
            if bans.holding[deck] >= HIT_HOLDING and bans.shares[deck]:
                main = roles[
                    np.argmax([each.chances[deck, 0] for each in roles] * lost[:, deck] + 1e-9 * lost[:, deck])
                ]
                held = bans.holding[deck], main.card, round(lost[:, deck].sum(), 1), main.owned[deck], main.lived[deck]
                rows.append((arm.names[deck], bans.shares[deck], *held, bans.kept[deck]))
    columns = ["archetype", "share_before", "holding", "main_card", "copies_lost", "owns", "lived_without", "play_on"]
    return pd.DataFrame(rows, columns=columns)


# What was assumed


def lists_table(setup: Setup) -> pd.DataFrame:
    """How many lists of its own each starting archetype has, or whose it borrows."""
    lenders = setup.catalogue.evidence.borrowed
    rows = [
        (name, share, 0 if name in lenders else len(setup.catalogue.lists_of(name)), deck.style, lenders.get(name, ""))
        for name, share, deck in zip(setup.start.archetypes, setup.start.shares, setup.archetypes, strict=True)
    ]
    return pd.DataFrame(rows, columns=["archetype", "start_share", "lists", "style", "borrows_from"])


def behaviour_table(setup: Setup) -> pd.DataFrame:
    """Each key of the behaviour: its value in each segment, the 80% range that the draws try, and its meaning."""
    keys, ranges = list(Behaviour.model_fields), behaviour_ranges(setup) if setup.scenario.uncertainty.draws else {}
    table = pd.DataFrame({"key": keys})
    for segment in setup.behaviour.segments:
        table[f"{segment.name} ({segment.size:.0%})"] = [str(getattr(segment.behaviour, key)) for key in keys]
    table["low"], table["high"] = zip(*(ranges.get(key, (np.nan, np.nan)) for key in keys), strict=True)
    return table.assign(meaning=[each.description or "" for each in Behaviour.model_fields.values()])

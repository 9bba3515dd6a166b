"""A scenario that starts from the meta since the patch, with what the patch taught, in which to try another patch."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from deckflux.core.arrays import Floats
from deckflux.core.cards import Card, CardChange, DeckList
from deckflux.core.estimate import LEAST_FIELD_SHARE
from deckflux.core.list_use import ListUse
from deckflux.core.names import Aliases, card_key, find_card_name
from deckflux.core.notes import Note, info
from deckflux.core.played_lists import PlayedLists
from deckflux.core.series import MetaSeries, Period
from deckflux.core.table import validated
from deckflux.core.time_axis import date_of
from deckflux.core.words import listed
from deckflux.io.csv_text import write_csv
from deckflux.io.decklists.table import list_table
from deckflux.io.folder import write_series_files
from deckflux.sim.choice.behaviour import Behaviour
from deckflux.sim.choice.sources import BehaviourTable
from deckflux.sim.events import Buff, Nerf
from deckflux.sim.scenario.schema import toml_text
from deckflux.sim.world.assumptions import PatchEffects
from deckflux.sim.world.reaction import dose_of
from deckflux.sim.world.roles import RoleEvidence
from deckflux.studies.calendar_events import calendar_what_if
from deckflux.studies.review.cut import Cut, ShippedPatch, Targets
from deckflux.studies.review.prediction import Prediction
from deckflux.studies.review.share_model import Settling
from deckflux.studies.review.verdict import WinRates, matchups_now

_START, _DECKS, _BEHAVIOUR = "start", "decks.csv", "behaviour.toml"
_NOT_CARRIED = ("format", "name", "description", "meta", "events", "candidates")
_HOW_TO_USE = """
# As it stands, this shows the meta going on to where it is heading. Copy this folder, add a patch, and run it:
#
# [[events]]
# kind = "nerf"
# archetypes = [{deck}]
# win_rate_change = -0.02
"""

# Standard deviations: of the prior on each key of [patches], and of real decks about the rule of reaction.
_PRIOR_SD = {"ownership": 0.7, "buff_pull": 0.4, "appeal_shock": 0.1, "card_size": 0.5}
_LOG_SHARE_SD, _WIN_RATE_SD = 0.6, 0.02
# Smaller decks teach nothing. The floor is added to every share, so that one that falls to 0 has a logarithm.
_LEAST_SHARE, _FLOOR = 0.01, 0.002


@dataclass(frozen=True, eq=False)
class FollowUp:
    """The scenario that follows a review. It keeps the settings of the what-if, if there was one."""

    FILE: ClassVar[str] = "follow-up.toml"

    series: MetaSeries
    patch: ShippedPatch
    cut: Cut
    targets: Targets
    settling: Settling
    win_rates: WinRates
    prediction: Prediction | None
    lists_before: Sequence[DeckList]
    card_file: Path | None

    def write(self, folder: Path) -> None:
        """Write the scenario's file, and all that it names, into `folder`."""
        earlier = self._what_if_keys
        meta: dict[str, Any] = {"data": _START, "min_share": 0}
        keys = {"format": 1, "name": f"After {self.patch.label}"}
        keys |= {key: value for key, value in earlier.items() if key not in _NOT_CARRIED} | {"meta": meta}
        write_series_files(self.start, folder / _START)
        if self.lists:
            meta["decks"] = _DECKS
            write_csv(list_table(self.lists), folder / _DECKS)
        if self.start.lists is not None and self.card_file is not None and self.card_file.is_file():
            meta["card_file"] = f"cards-{self.card_file.name}"
            shutil.copyfile(self.card_file, folder / meta["card_file"])
        settles = dict(zip(self.cut.decks, self.settling.shares.tolist(), strict=True))
        total = sum(settles[name] for name in self.start.archetypes)
        meta["heading"] = {name: round(settles[name] / total, 5) for name in self.start.archetypes}
        if self.learned:
            keys["patches"] = earlier.get("patches", {}) | {key: value for key, (_, value) in self.learned.items()}
        for event in self._what_if_events:
            if event.get("kind") == "rules":
                keys["rules"] = keys.get("rules", {}) | event["rules"]
        if "file" in earlier.get("behaviour", {}):
            keys["behaviour"] = {key: value for key, value in earlier["behaviour"].items() if key != "file"}
        if self._behaviour_file is not None:
            keys["behaviour"] = earlier["behaviour"] | {"file": _BEHAVIOUR}
            shutil.copyfile(self._behaviour_file, folder / _BEHAVIOUR)
        deck = toml_text({"deck": self.start.archetypes[0]}).removeprefix("deck = ").strip()
        (folder / self.FILE).write_text(toml_text(keys) + _HOW_TO_USE.format(deck=deck), "utf-8", newline="")

    @cached_property
    def start(self) -> MetaSeries:
        """One period, with the shares since the patch. A deck not seen since, but not gone, keeps a trace."""
        cut, series, settles = self.cut, self.series, self.settling.shares
        shares = np.maximum(cut.after.shares, np.minimum(settles, max(0.5 / cut.after.size, 1e-6)))
        kept = np.flatnonzero(np.maximum(cut.after.shares, settles) >= min(LEAST_FIELD_SHARE, settles.max()))
        names, shares = np.array(cut.decks, object)[kept], shares[kept] / shares[kept].sum()
        period: Period = date_of(cut.day) if cut.play.time.is_dated else 1
        counts = shares * cut.after.size if cut.play.has_counts else np.nan
        start = MetaSeries(
            pd.DataFrame({"period": period, "archetype": names, "share": shares, "count": counts}),
            classes={name: series.classes[name] for name in names if name in series.classes},
            name=f"{series.name} after {self.patch.label}",
            origin=series.origin,
            synthetic=series.synthetic,
            period_days=series.period_days,
            prior_games=0,  # its matchups are shrunk already
            aliases={old: new for old, new in series.aliases.items() if new in names},
            lists=self._lists_played_since(names, period),
        )
        if not (cut.before.games.any() or cut.after.games.any()):
            return start
        rates, games = matchups_now(series, cut, list(names), shares, self.win_rates.now[kept])
        deck, opponent = pairs = np.triu_indices(len(names), 1)
        matchups = {"period": period, "archetype": names[deck], "opponent": names[opponent], "win_rate": rates[pairs]}
        return replace(start, matchups=pd.DataFrame(matchups | {"games": games[pairs].round()}))

    @cached_property
    def lists(self) -> list[DeckList]:
        """The lists from before the patch, with the what-if's changes to their cards, and stand-ins for banned ones."""
        lists, cards = self._lists_of_start, self._cards
        for key, event in self._card_changes:
            lists = list(map(event.change_to(cards[key]), lists))
        for key in sorted(self._limits.keys() & cards.keys()):
            lists = [_with_stand_ins(deck, cards[key].name, self._limits[key]) for deck in lists]
        return lists

    @cached_property
    def learned(self) -> dict[str, tuple[float, float]]:
        """By key of [patches]: the value assumed so far, and its posterior mean given the nerfed and buffed decks.

        The rule is that of `sim.world.reaction`: a deck's log share moves against the untouched decks' by
        `√(from_win_rate² + (key · reach)²)`. Without lists only a stated change of win rate can be tried, which has
        no core card, so the loss beyond `from_win_rate` is put down to `appeal_shock`.
        """
        targets, rates = self.targets, self.win_rates
        source = self.prediction.folder if self.prediction else None
        assumed = validated(PatchEffects, self._what_if_keys.get("patches", {}), source).model_dump()
        if targets.hit.all():
            return {}
        before, settles = self.cut.before.shares + _FLOOR, self.settling.shares + _FLOOR
        moved = targets.direction * np.log(settles / before * before[~targets.hit].sum() / settles[~targets.hit].sum())
        points = np.maximum(100 * targets.direction * (rates.now - rates.before), 0)
        from_win_rate = Behaviour().field_strength * points
        variance = _LOG_SHARE_SD**2 + 4 * self.settling.sampling_variance / settles
        informative = (np.maximum(before, settles) >= _LEAST_SHARE + _FLOOR) & ~targets.banned
        kinds = {event.kind for event in self.patch.events}  # a card that leaves or comes back is another matter
        nerfed = informative & (targets.direction < 0) & ("nerf" in kinds)
        buffed = informative & (targets.direction > 0) & ("buff" in kinds)
        regressions: dict[str, tuple[Floats, Floats, Floats]]  # by key: x, y, and the variance of y
        regressions = {"appeal_shock": (points * nerfed, moved - from_win_rate, variance)}
        if self.lists or self.start.lists is not None:
            beyond = np.sign(moved) * np.sqrt(np.maximum(moved**2 - from_win_rate**2, 0))
            regressions = {
                "ownership": (self._reach("nerf") * nerfed, beyond, variance),
                "buff_pull": (self._reach("buff") * buffed, beyond, variance),
            }
            if any("card" in event for event in self._what_if_events) and assumed["card_size"]:
                change = rates.observed_change
                unit = rates.predicted_change * (nerfed | buffed) * ~np.isnan(change.size) / assumed["card_size"]
                regressions["card_size"] = unit, np.nan_to_num(change.size), change.variance + _WIN_RATE_SD**2
        return {
            key: (assumed[key], _posterior_slope(assumed[key], _PRIOR_SD[key], x, y, variances))
            for key, (x, y, variances) in regressions.items()
            if x.any()
        }

    def _reach(self, kind: str) -> Floats:
        """`[deck]`: the log pull that the simulator gives the patch's nerfs or buffs, for each unit of their key."""
        decks, squares = self.cut.decks, np.zeros(len(self.cut.decks))
        tried = {card_key(event.get("card", "")): event for event in self._what_if_events if event.get("kind") == kind}
        for key in sorted({card_key(card) for row in self.patch.events if row.kind == kind for card in row.cards}):
            evidence = self._role_evidence
            if (name := find_card_name(key, evidence.cards)) is None:
                continue
            roles, card, steps = evidence.roles(name, decks), evidence.cards[name], 1.0
            holders = [deck for lists in evidence.lists.values() for deck in lists if card in deck.cards]
            if key in tried and holders:  # the what-if says how large the change was, and may state the card's role
                event = validated(Nerf, tried[key]) if kind == "nerf" else validated(Buff, tried[key])
                stated = event.role if isinstance(event.role, dict) else dict.fromkeys(decks, event.role)
                roles = roles.with_stated({at: role for at, deck in enumerate(decks) if (role := stated.get(deck))})
                steps = event.change_to(card).steps(card, holders[0])
            squares += (roles.core * roles.held * dose_of(np.array(steps))) ** 2
        return np.sqrt(squares)

    @cached_property
    def _role_evidence(self) -> RoleEvidence:
        """As a what-if on the eve of the patch had it."""
        if not self._lists_of_start:
            rows = [row for row in self.patch.events if row.kind in ("nerf", "buff")]
            return calendar_what_if(self.series, rows, periods=1, behaviour=BehaviourTable()).setup.catalogue.evidence
        lists = {name: [deck for deck in self._lists_of_start if deck.archetype == name] for name in self.cut.decks}
        lists = {name: own for name, own in lists.items() if own}
        shares = dict(zip(self.cut.decks, self.cut.before.shares.tolist(), strict=True))
        return RoleEvidence(
            ListUse.of(lists, shares), shares, lists, {card.name: card for card in self._cards.values()}
        )

    @property
    def notes(self) -> list[Note]:
        """What could not be carried over."""
        notes, unchanged = [], self._cards.keys() - self._limits.keys() - {key for key, _ in self._card_changes}
        if cards := [card for card in self.patch.cards if card_key(card) in unchanged]:
            finding = f"No what-if says how {listed(cards)} changed, so {_DECKS} is as before the patch there."
            notes.append(info("card_change_unknown", finding, option="prediction"))
        if (written := self._what_if_keys.get("behaviour", {}).get("file")) and self._behaviour_file is None:
            finding = f"The what-if's behaviour file, {Path(written).name}, was not found."
            advice = "Name it again under [behaviour]."
            notes.append(info("behaviour_file_missing", finding, option="behaviour.file", advice=advice))
        return notes

    @property
    def _what_if_keys(self) -> Mapping[str, Any]:
        return self.prediction.scenario if self.prediction else {}

    @property
    def _what_if_events(self) -> Sequence[Mapping[str, Any]]:
        return self.prediction.events if self.prediction else ()

    @property
    def _behaviour_file(self) -> Path | None:
        return self.prediction.file("behaviour", "file") if self.prediction else None

    @cached_property
    def _lists_of_start(self) -> list[DeckList]:
        aliases, names = Aliases({}, self.series.aliases), self.start.archetypes
        return [
            replace(deck, archetype=name)
            for deck in self.lists_before
            if (name := aliases.resolve(deck.archetype, names))
        ]

    @cached_property
    def _cards(self) -> dict[str, Card]:
        """Those of the lists, by `card_key`."""
        return {card_key(card.name): card for deck in self._lists_of_start for card in deck.cards}

    @cached_property
    def _card_changes(self) -> list[tuple[str, Nerf | Buff]]:
        """The what-if's nerfs and buffs of the lists' cards, each with its `card_key`."""
        return [
            (key, validated(Nerf, event, None) if event["kind"] == "nerf" else validated(Buff, event, None))
            for event in self._what_if_events
            if event.get("kind") in ("nerf", "buff") and (key := card_key(event.get("card", ""))) in self._cards
        ]

    @cached_property
    def _limits(self) -> dict[str, int]:
        """By `card_key`, the copies that the patch's bans and limits spare."""
        events = [event for event in self.patch.events if event.kind in ("ban", "limit")]
        return {card_key(card): event.spared_copies for event in events for card in event.cards}

    def _lists_played_since(self, names: np.ndarray, period: Period) -> PlayedLists | None:
        """The series' legal lists of these decks."""
        if (lists := self.series.lists) is None:
            return None
        days, banned = lists.days(self.series.time), [key for key, copies in self._limits.items() if not copies]
        keep = (days >= self.cut.day) & (days < self.cut.end) & ~lists.holding(banned)
        if not (keep := keep & lists.entries["archetype"].isin(names).to_numpy()).any():
            return None
        lists = lists.where(keep)
        return replace(lists, entries=lists.entries.assign(period=pd.Series([period] * keep.sum(), dtype=object)))


def _with_stand_ins(deck: DeckList, card: str, spared: int) -> DeckList:
    cards = CardChange(frozenset({card}), stand_in=True, spared=spared)(deck).cards
    named = (each if each.name else replace(each, name=f"Stand-in for {card}", key=False) for each in cards)
    return replace(deck, cards=tuple(named))


def _posterior_slope(prior_mean: float, prior_sd: float, x: Floats, y: Floats, variances: Floats) -> float:
    """The slope of a weighted regression of `y` on `x` through the origin, under a normal prior."""
    slope = (prior_mean / prior_sd**2 + (x * y / variances).sum()) / (1 / prior_sd**2 + (x**2 / variances).sum())
    return round(float(np.clip(slope, 0, 10)), 2)

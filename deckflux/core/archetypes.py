"""Find archetypes in deck lists and name them, step by step in time, so that no name depends on later data."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count, product
from types import MappingProxyType

import numpy as np
from scipy.sparse import csr_array

from deckflux.core.arrays import Bools, Floats, Ints
from deckflux.core.cards import is_basic_resource
from deckflux.core.names import OTHER, fold
from deckflux.core.played_lists import PlayedLists

# Memory is counted in entries, since a step may be a day or a year.
RECENT_ENTRIES = 1500  # the field, against which cards are rare and a new deck is big enough
RECENT_MEMBERS = 120  # the lists that an archetype's centre follows
FIRST_MEMBERS = 30  # the lists that say what it was at first
LARGEST_SAMPLE = 1500  # lists clustered at once

# Cosines.
JOINS = 0.65  # a list this like a centre belongs to it
TWINS = 0.78  # a group this like a known centre is that deck, not a new one
MERGES = 0.83  # known centres that grow this alike become one; above TWINS, so that a name does not come and go
STILL_ITSELF = 0.6  # a centre less like its first lists than this, and without its signature, is another deck

FEWEST_LISTS = 3  # in a sample, for a group to be more than chance

STRAY = -1

# More copies than this say no more about a deck.
FULL_SET = 4
# Average linkage stops joining groups whose lists are, on average, further apart than this cosine distance.
CUT = 0.45
# Cards in less than about this share of lists are all equally rare, so that a few odd cards do not make a new deck.
RARE = 0.05
# Likenesses are rounded, so that ties fall the same way whatever the order of the sums behind them.
DECIMALS = 9

LONGEST_NAME = 42
CANDIDATES = 6

# Lists carry no card types, but most of Magic's lands are named after places. A wrong guess only costs a card its turn.
_PLACE = re.compile(
    r"\b(academy|aquifer|archive|barrens|basilica|bluffs?|bog|bridge|canal|canyon|castle|catacombs|cave|cavern|"
    r"chamber|chancery|citadel|cliffs|coast|copse|courtyard|crag|crypt|delta|den|falls|farm|fields?|fjord|flats|"
    r"foothills|forest|fortress|foundry|fountain|furnace|garden|garrison|\w*gate|glade|gorge|grave|grounds?|grove|"
    r"headquarters|heath|hub|isle|islet|lagoon|landscape|marsh|maze|mesa|mines?|monastery|pit|mire|needle|orchard|pathway|peaks?|"
    r"plant|pool|rainforest|reef|ridge|river|ruins?|sanctuary|sanctum|seat|sewers|shores|shrine|springs?|storefront|"
    r"strand|tarn|temple|thicket|tomb|tower|town|tunnel|triome|vantage|vault|vents|verge|village|wastes|wilds|woods?)"
    r"($|,| of )",
    re.IGNORECASE,
)
PLACE_DISCOUNT = 0.25


def find_archetypes(
    copies: csr_array,
    cards: Sequence[str],
    entry_lists: Ints,
    entry_steps: Ints,
    ignored_from: Mapping[str, int] = MappingProxyType({}),
) -> list[str]:
    """The name of each entry's archetype, or "Other" for a list that belongs to none.

    `copies` is [list, card]. Entry e played row `entry_lists[e]` in step `entry_steps[e]`; steps rise with time.
    `ignored_from[card]` is the step from which a banned or rotated card no longer counts in comparing lists, so that
    a deck that rebuilds keeps its name.

    An entry's name depends only on the lists of its own step and earlier ones: not on later entries, nor on the order
    of entries, lists or cards. Time and memory are linear in the entries.
    """
    if len(entry_lists) == 0:
        return []
    columns = sorted((at for at, card in enumerate(cards) if not is_basic_resource(card)), key=cards.__getitem__)
    names = [cards[at] for at in columns]
    lists = copies[:, np.array(columns, dtype=np.int64)].astype(np.float64)
    lists.sum_duplicates()
    lists.eliminate_zeros()
    entry_lists, entry_steps = np.asarray(entry_lists), np.asarray(entry_steps)
    order = np.lexsort((_fingerprints(lists, names)[entry_lists], entry_steps))
    lists.data = np.sqrt(np.minimum(lists.data, FULL_SET))
    last_steps = np.array([ignored_from.get(card, np.inf) for card in names])

    known = KnownArchetypes(lists, names)
    found = np.empty(len(order), dtype=object)
    for entries in np.split(order, np.flatnonzero(np.diff(entry_steps[order])) + 1):
        found[entries] = known.take_step(entry_lists[entries], counted=entry_steps[entries[0]] < last_steps)
    return list(found)


def typical_lists(lists: PlayedLists, decks: Sequence[str]) -> dict[str, dict[str, int]]:
    """Each deck's copies by card, in the one of its latest lists that is nearest to their mean. Lands come last."""
    positions, typical = lists.positions_among(decks), {}
    for at in np.unique(positions[positions >= 0]).tolist():
        latest = lists.copies[lists.numbers[positions == at][-RECENT_MEMBERS:]]
        held = np.unique(latest.indices)
        counts = latest[:, held].toarray()
        best = counts[((counts - counts.mean(axis=0)) ** 2).sum(axis=1).round(DECIMALS).argmin()]
        cards = [(lists.cards[card], int(copies)) for card, copies in zip(held, best, strict=True) if copies]
        cards.sort(key=lambda each: (is_basic_resource(each[0]), bool(_PLACE.search(each[0])), -each[1]))
        typical[decks[at]] = dict(cards)
    return typical


def _fingerprints(lists: csr_array, cards: Sequence[str]) -> Ints:
    """A number for each list that depends on its cards alone: a fixed order that is as good as random."""
    codes = np.array([int.from_bytes(hashlib.sha256(card.encode()).digest()[:5]) for card in cards], dtype=np.int64)
    return np.asarray((lists.astype(np.int64) @ codes) % 2_147_483_647)


@dataclass
class _Archetype:
    name: str
    signature: int  # the card that best told its first lists from the field
    origin: Floats  # the mean of `first_members`
    first_members: Ints
    centre: Floats  # the mean of `members`
    members: Ints  # its latest lists, oldest first
    retired: bool = False


class KnownArchetypes:
    """Archetypes over the rows of `lists`, which is [list, card] of √copies."""

    def __init__(self, lists: csr_array, cards: Sequence[str]) -> None:
        self._lists = lists
        self._cards = cards
        self._archetypes: list[_Archetype] = []
        self._recent: Ints = np.empty(0, dtype=np.int64)  # lists of the latest entries, oldest first
        self._weights: Floats = np.ones(len(cards))
        self._held: Floats = np.zeros(len(cards))

    def take_step(self, played: Ints, counted: Bools) -> list[str]:
        """Learn from a step's lists and name their archetypes. `counted[card]` is False for a card to ignore."""
        self._recent = np.concatenate([self._recent, played])[-max(RECENT_ENTRIES, len(played)) :]
        recent = self._lists[self._recent]
        self._held = self._share_holding(recent)
        self._weights = np.log1p(1 / (self._held + RARE)) * counted  # from 3.0 for a rare card down to 0.7
        units = unit_lists(recent, self._weights)
        # An archetype takes 1% of the recent entries, falling to 0.4% in a long step, in which decks come and go.
        enough = max(2, 0.01 * min(len(self._recent), RECENT_ENTRIES), 0.004 * len(self._recent))

        self._retire_twins(units)
        nearest = self._nearest(units)
        while self._found_among(np.flatnonzero(nearest == STRAY), units, enough):
            nearest = self._nearest(units)
        played_now = np.setdiff1d(nearest[-len(played) :], [STRAY])
        if sum(self._split(at, np.flatnonzero(nearest == at), units, enough) for at in played_now):
            nearest = self._nearest(units)

        nearest = nearest[-len(played) :]
        names = np.array([archetype.name for archetype in self._archetypes] + [OTHER], dtype=object)[nearest]
        for at in np.unique(nearest[nearest != STRAY]):
            self._follow(self._archetypes[at], played[nearest == at])
        return list(names)

    def _nearest(self, units: csr_array) -> Ints:
        """The archetype of each list, or STRAY."""
        if not self._archetypes:
            return np.full(units.shape[0], STRAY)
        likeness = (units @ self._centres().T).round(DECIMALS)
        return np.where(likeness.max(axis=1) >= JOINS, likeness.argmax(axis=1), STRAY)

    def _centres(self) -> Floats:
        """[archetype, card] at length 1, and 0 for a retired archetype."""
        centres = [archetype.centre * (not archetype.retired) for archetype in self._archetypes]
        return unit_centres(np.reshape(centres, (len(centres), len(self._cards))), self._weights)

    def _found_among(self, strays: Ints, units: csr_array, enough: float) -> bool:
        """Make an archetype of each large enough group of strays. True if there was any."""
        if len(strays) < enough:
            return False
        needed = max(min(FEWEST_LISTS, enough), enough * min(LARGEST_SAMPLE, len(strays)) / len(strays))
        parts = groups(units, spread_sample(strays, LARGEST_SAMPLE))
        return sum(self._found(self._recent[part]) for part in parts if len(part) >= needed) > 0

    def _split(self, at: int, members: Ints, units: csr_array, enough: float) -> bool:
        """Give a deck that has grown up within an archetype a name of its own."""
        if len(members) < enough + FEWEST_LISTS:
            return False
        sample = spread_sample(members, RECENT_MEMBERS)
        needed = max(FEWEST_LISTS, enough * len(sample) / len(members))
        parts = [part for part in groups(units, sample) if len(part) >= FEWEST_LISTS]
        if len(parts) < 2:
            return False
        archetype = self._archetypes[at]
        centres = np.array([self._mean(self._recent[part]) for part in parts])
        heir = int(np.argmax(self._likeness(centres, archetype.origin)))
        leaving = [
            part
            for index, part in enumerate(parts)
            if index != heir and len(part) >= needed and self._likeness(centres[index], centres[heir]) < TWINS
        ]
        if not leaving:
            return False
        archetype.members, archetype.centre = self._recent[parts[heir]], centres[heir]
        for part in leaving:
            self._found(self._recent[part])
        return True

    def _found(self, members: Ints) -> bool:
        """A new archetype of these lists, unless it would be the twin of a known one."""
        centre = self._mean(members)
        if (self._centres() @ unit_centres(centre, self._weights)).round(DECIMALS).max(initial=0) >= TWINS:
            return False
        from_field, from_kin = self._telling(members, centre)
        name = name_after(self._cards, from_field, from_kin, taken=[other.name for other in self._archetypes])
        (signature,) = telling_cards(self._cards, from_field, 1)
        sample = spread_sample(members, RECENT_MEMBERS)
        self._archetypes.append(_Archetype(name, signature, centre, sample, centre, sample))
        return True

    def _telling(self, members: Ints, centre: Floats) -> tuple[Floats, Floats]:
        """How well each card tells these lists from the recent field, and from the known decks that share most."""
        lists = self._lists[members]
        held = self._share_holding(lists) * (self._weights > 0)
        copies = lists.power(2).mean(axis=0)
        share = min(len(members) / len(self._recent), 0.9)
        in_field = (self._held - share * held).clip(0) / (1 - share)
        in_kin = np.zeros_like(centre)
        for other in self._archetypes:
            in_kin = np.maximum(in_kin, other.centre / np.maximum(centre, 1))
        return tellingness(held, copies, in_field), tellingness(held, copies, in_field + in_kin.clip(max=1) / 4)

    def _follow(self, archetype: _Archetype, played: Ints) -> None:
        """Move a centre to its latest lists. Once they are another deck they take a new name, and it goes back."""
        latest = spread_sample(played, RECENT_MEMBERS)
        archetype.members = np.concatenate([archetype.members, latest])[-RECENT_MEMBERS:]
        archetype.centre = self._mean(archetype.members)
        if len(archetype.first_members) < FIRST_MEMBERS:
            archetype.first_members, archetype.origin = archetype.members, archetype.centre
        lost_signature = archetype.centre[archetype.signature] < archetype.origin[archetype.signature] / 2
        if lost_signature and self._likeness(archetype.centre, archetype.origin) < STILL_ITSELF:
            drifted = archetype.members
            archetype.members, archetype.centre = archetype.first_members, archetype.origin
            self._found(drifted)

    def _retire_twins(self, units: csr_array) -> None:
        """Of two archetypes that have become one deck, the one with more of the recent lists keeps its name."""
        centres = self._centres()
        twins = np.argwhere(np.triu((centres @ centres.T).round(DECIMALS) >= MERGES, 1))
        if len(twins) == 0:
            return
        nearest = self._nearest(units)
        for older, younger in twins:
            if not self._archetypes[older].retired and not self._archetypes[younger].retired:
                lesser = min(younger, older, key=lambda at: np.count_nonzero(nearest == at))
                self._archetypes[lesser].retired = True

    def _likeness(self, centres: Floats, centre: Floats) -> Floats:
        return np.round(unit_centres(centres, self._weights) @ unit_centres(centre, self._weights), DECIMALS)

    def _mean(self, rows: Ints) -> Floats:
        lists = self._lists[rows]
        return np.bincount(lists.indices, lists.data, len(self._cards)) / len(rows)

    def _share_holding(self, lists: csr_array) -> Floats:
        return np.asarray(np.bincount(lists.indices, minlength=len(self._cards)) / lists.shape[0])


def unit_lists(lists: csr_array, weights: Floats) -> csr_array:
    """Rows of [list, card], weighted by card and scaled to length 1. A row with no weight stays 0."""
    values = lists.data * weights[lists.indices]
    rows = np.repeat(np.arange(lists.shape[0]), np.diff(lists.indptr))
    lengths = np.sqrt(np.bincount(rows, values**2, lists.shape[0]))
    return csr_array((values / np.maximum(lengths, 1e-12)[rows], lists.indices, lists.indptr), shape=lists.shape)


def unit_centres(centres: Floats, weights: Floats) -> Floats:
    """`unit_lists` for dense rows."""
    weighted = centres * weights
    lengths = np.sqrt(np.einsum("...c,...c->...", weighted, weighted))
    return np.asarray(weighted / np.maximum(lengths, 1e-12)[..., None])


def groups(units: csr_array, sample: Ints) -> list[Ints]:
    """The sample's rows in groups of like lists, largest group first. Takes memory in the square of the rows."""
    # Every command that reads data imports this module, and few of them cluster.
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(sample) < 2:
        return [sample]
    units = units[sample]
    distances = 1 - squareform((units @ units.T).toarray(), checks=False)
    labels = fcluster(linkage(distances.round(DECIMALS).clip(0), "average"), CUT, "distance")
    order = np.argsort(labels, kind="stable")
    found = np.split(sample[order], np.flatnonzero(np.diff(labels[order])) + 1)
    return sorted(found, key=lambda rows: (-len(rows), rows[0]))


def spread_sample(rows: Ints, size: int) -> Ints:
    """At most `size` of `rows`, evenly spaced."""
    if len(rows) <= size:
        return rows
    return rows[np.arange(size) * len(rows) // size]


def tellingness(held: Floats, copies: Floats, held_elsewhere: Floats) -> Floats:
    """How well each card tells a deck from the rest: high if all its lists play a full set and no other deck any.

    `held` is the share of the deck's lists that hold the card, `copies` their mean copies of it (0 where absent), and
    `held_elsewhere` the share of other decks' lists that hold it.
    """
    return np.asarray(held**2 * np.minimum(copies, FULL_SET) / np.sqrt(held_elsewhere + 0.06))


def telling_cards(cards: Sequence[str], telling: Floats, most: int) -> list[int]:
    """The places in `cards` of the most telling ones, best first, with what look like lands held back."""
    scores = {
        card: round(telling[card] * (PLACE_DISCOUNT if _PLACE.search(cards[card]) else 1), DECIMALS)
        for card in np.flatnonzero(telling > 0).tolist()
    }
    return sorted(scores, key=lambda card: -scores[card])[:most]


def name_after(cards: Sequence[str], from_field: Floats, from_kin: Floats, taken: Collection[str]) -> str:
    """A name such as "Myr Enforcer / Thoughtcast", whose two cards no name in `taken` has.

    The first card best tells the deck from the field, and the second from the known decks that are most like it.
    """
    used = {frozenset(fold(name).split(" / ")) for name in taken}
    firsts = [_short(cards[card]) for card in telling_cards(cards, from_field, CANDIDATES)]
    seconds = [_short(cards[card]) for card in telling_cards(cards, from_kin, CANDIDATES)]
    pairs = (f"{first} / {second}" for first, second in product(firsts, seconds) if first != second)
    numbered = (f"Deck {number}: {firsts[0]}"[:LONGEST_NAME].strip() for number in count(1))
    names = (name for name in chain(pairs, numbered) if len(name) <= LONGEST_NAME)
    return next(name for name in names if frozenset(fold(name).split(" / ")) not in used)


def _short(card: str) -> str:
    """A split card's first half, and "Ragavan" for "Ragavan, Nimble Pilferer"."""
    return card.partition(" // ")[0].partition(", ")[0].strip() or card

"""A period of a series: its label, its events and its arrays."""

from dataclasses import dataclass

from deckflux.core.arrays import Bools, Floats

# A number, a patch's version such as "1.10", or the period's start as an ISO date or date and time.
Period = int | float | str

PATCH_KINDS = ("nerf", "buff", "ban", "unban", "restrict", "restriction", "patch", "hotfix", "balance", "rules")


@dataclass(frozen=True)
class SeriesEvent:
    """A change to the game. `period` is the period that it falls in, or None when it lies outside the series."""

    period: Period | None
    kind: str
    label: str = ""
    date: str | None = None
    cards: tuple[str, ...] = ()
    archetypes: tuple[str, ...] = ()

    @property
    def is_patch(self) -> bool:
        """Whether it changes the balance of the cards in play, as an expansion, a rotation or new labels do not."""
        return self.kind in PATCH_KINDS

    @property
    def is_removal(self) -> bool:
        """Whether its cards leave the game."""
        return self.kind in ("ban", "rotation")


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One period as arrays. `win_rates[i, j]` is the chance that i beats j: complete, and antisymmetric about 0.5."""

    period: Period
    archetypes: tuple[str, ...]
    classes: tuple[str, ...]  # "" for a deck without a class
    shares: Floats  # sums to 1
    win_rates: Floats
    games: Floats  # behind each win rate: 0 if filled in, NaN if stated without a count
    filled: Bools
    sample_size: float  # decks counted for the shares; NaN if only shares were given

    @property
    def field_win_rates(self) -> Floats:
        """Each deck's win rate against the field, mirror included."""
        return self.win_rates @ self.shares

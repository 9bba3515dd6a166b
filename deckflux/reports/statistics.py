"""What each of `meta_statistics` is called, how it reads, and how large a difference in it matters."""

from collections.abc import Callable
from typing import NamedTuple

from deckflux.analysis.dynamics import RESPONDING_TO
from deckflux.reports.numbers import decimals, percent

_bits = decimals(2)


def _count(value: float) -> str:
    return f"{round(value, 1):g}"


def _change(value: float) -> str:
    return ("+" if round(value, 2) > 0 else "") + _bits(value)


class Statistic(NamedTuple):
    label: str  # its name in a sentence
    topic: str  # statistics of one topic tend to be wrong together
    unit: float  # a difference that a player would just notice; scores are in these units
    format: Callable[[float], str]
    too_low: str = ""  # what is wrong with metas in which it is too low
    too_high: str = ""

    @property
    def in_bits(self) -> bool:
        return self.format in (_bits, _change)

    @property
    def title(self) -> str:
        """Its name in a table."""
        return f"{self.label} (bits)" if self.in_bits else self.label

    def against(self, value: float, other: float, whose: str = "") -> str:
        """Two values in a clause, such as "turnover is 5.0% against 20.0%"."""
        verb, unit = "are" if self.format is _count else "is", " bits" if self.in_bits else ""
        return f"{self.label} {verb} {self.format(value)} against {whose}{self.format(other)}{unit}"


_SPREAD = "are too concentrated", "spread play too evenly"
_PACE = "move too slowly", "move too fast"
_LEAD = "keep their leader too long", "change leader too often"
_SWINGS = "are too steady in variety", "swing too much in variety"
_STORAGE = "make players' next decks too hard to predict", "make players' next decks too easy to predict"
INFORMATION = "Variety (entropy) and predictability (AIS)"
INFORMATION_EXPLAINED = (
    "Entropy says how evenly play is spread over the decks. Active information storage (AIS) says how much a player's"
    " last deck would tell about their next one, if players moved towards popular and winning decks. Both are in bits."
)
_EVENTS = {"rotation": "a rotation", "expansion": "an expansion", "patch": "a patch"}

STATISTICS = {
    "entropy_mean": Statistic("mean entropy", "concentration", 0.2, _bits, *_SPREAD),
    "top_share": Statistic("top deck's share", "concentration", 0.03, percent, *_SPREAD[::-1]),
    "top_five_share": Statistic("top five's share", "concentration", 0.05, percent, *_SPREAD[::-1]),
    "turnover": Statistic("turnover", "movement", 0.03, percent, *_PACE),
    "turnover_4": Statistic("turnover in four periods", "movement", 0.05, percent, *_PACE),
    "leader_changes": Statistic("changes of leader", "movement", 2, _count, *_LEAD),
    "leaders": Statistic("different leaders", "movement", 2, _count),
    "newcomer_share": Statistic("new decks' share", "movement", 0.05, percent),
    "entropy_sd": Statistic("spread of entropy", "movement", 0.1, _bits, *_SWINGS),
    "ais_mean": Statistic("mean AIS", "information", 0.05, _bits, *_STORAGE),
    "ais_sd": Statistic("spread of AIS", "information", 0.03, _bits),
    "explained_mean": Statistic("explained share", "information", 0.02, percent, *_STORAGE),
    **{
        f"{key}_after_{kind}": Statistic(
            f"change in {name} after {_EVENTS[kind]}",
            "events",
            unit,
            _change,
            *(f"come out of {_EVENTS[kind]} with too {amount} {what}" for amount in ("little", "much")),
        )
        for kind in RESPONDING_TO
        for key, name, what, unit in (("entropy", "entropy", "variety", 0.2), ("ais", "AIS", "predictability", 0.1))
    },
}

"""What a calibration varies, and the players that one set of values stands for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from deckflux.core.arrays import Floats
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.table import validated
from deckflux.sim.agents import Player, PlayerTypes
from deckflux.sim.choice.behaviour import Behaviour, Segment, bounds
from deckflux.sim.choice.sources import SegmentTable
from deckflux.sim.choice.terms import TERMS, Responses
from deckflux.sim.scenario import parse_settings
from deckflux.studies.factors import written_range

Segments = Sequence[SegmentTable | Mapping[str, Any]]

OTHERS = "others"
_MOST_PARAMETERS = 20
_LEAST_SIZE = 1e-6  # a segment must have some
# A fit to stock players reads into these keys whatever other players do.
_CHOICE_KEYS = ("reconsider", "loss_factor", *(term.key for term in TERMS))
_STEP_KEYS = ("drift", "fashion", "upheaval")
_RESPONSES = ("frequency", "win_rate")
_BEYOND = 1.5
_SPELLING = "write a range such as 0.1:0.6, in Python also (0.1, 0.6), or one number to hold it there"


@dataclass(frozen=True)
class Parameter:
    """One value to calibrate. Its prior is uniform from `low` to `high`, or uniform in logs if it is `refitted`."""

    kind: Literal["behaviour", "segment", "attribute"]
    owner: str  # the name of the segment or the class
    key: str
    low: float
    high: float
    whole: bool = False
    refitted: bool = False  # nobody asked for it, but the others cannot be told without it

    @property
    def name(self) -> str:
        prefixes = {"behaviour": "", "segment": f"segments.{self.owner}.", "attribute": f"{self.owner}."}
        return prefixes[self.kind] + self.key

    def at(self, quantiles: Floats) -> Floats:
        """The values at these quantiles of the prior."""
        if self.whole:
            return np.minimum(np.floor(self.low + quantiles * (self.high - self.low + 1)), self.high)
        if self.refitted:
            return np.asarray(self.low * (self.high / self.low) ** quantiles)
        return np.asarray(self.low + quantiles * (self.high - self.low))


class Players(NamedTuple):
    """One point of a `Space`."""

    behaviour: Behaviour
    segments: tuple[SegmentTable, ...]  # whose shares sum to 1
    player: PlayerTypes

    def resolved(self) -> list[Segment]:
        """As a model takes them."""
        groups = [
            Segment(each.name, each.share, self.behaviour.model_copy(update=each.stated())) for each in self.segments
        ]
        return groups or [Segment("everyone", 1.0, self.behaviour)]


@dataclass(frozen=True)
class Space:
    """The `parameters` that vary, those that are `held` at their one value, and the players that they belong to."""

    parameters: tuple[Parameter, ...]
    held: tuple[Parameter, ...]
    segments: tuple[SegmentTable, ...]
    player: PlayerTypes

    @classmethod
    def of(cls, vary: Mapping[str, Any] | None, segments: Segments = (), player: PlayerTypes | None = None) -> Self:
        """Read and check these arguments of `fit`."""
        player, classes = player or Player, _classes_by_name(player or Player)
        if not isinstance(vary or {}, Mapping):
            raise InputError("vary is a dict of ranges, as in {'char': (1, 4)}", code="bad_vary", option="vary")
        tables = [each.model_dump(exclude_unset=True) if isinstance(each, SegmentTable) else each for each in segments]
        if not all(isinstance(each, Mapping) for each in tables):
            raise InputError("segments is a list of dicts, each with a name", code="bad_segments", option="segments")
        names = [str(each.get("name", "")) for each in tables]
        given = [_parameter(str(name), ends, names, classes) for name, ends in (vary or {}).items()]
        varied = tuple(each for each in given if each.low < each.high)
        if len({each.name for each in given}) < len(given):
            raise InputError("one name is given twice, in two spellings", place="vary", code="bad_vary", option="vary")
        if not 0 < len(varied) <= _MOST_PARAMETERS:
            cause = f"calibrating takes ranges for 1 to {_MOST_PARAMETERS} values, not {len(varied)}"
            advice = "give, say, --vary segments.grinders.share=0.1:0.6"
            raise InputError(cause, code="nothing_to_vary", option="vary", advice=advice)
        typed = list(player) if isinstance(player, Mapping) else []
        named = dict.fromkeys([*(each.owner for each in given if each.kind == "segment"), *typed])
        sized = {each.owner: each for each in given if (each.kind, each.key) == ("segment", "share")}
        groups = _segment_tables(tables or [{"name": name} for name in named if name != OTHERS], sized)
        for name in named:
            if name not in (known := [each.name for each in groups]):
                raise InputError(unknown("segment", name, known), code="unknown_segment", option="segments")
        return cls(varied, tuple(each for each in given if each not in varied), groups, player)

    @property
    def has_own_players(self) -> bool:
        return bool(_classes_by_name(self.player))

    def beside_fit(self, fitted: Behaviour) -> tuple[Behaviour, Self]:
        """What to keep of a fit to identical stock players, and this space with the keys to fit again.

        Net-deckers raise that fit's `reconsider`, and would be counted twice if it were held. So with segments or a
        user's own players, a key of the choice rule that it moved ranges from the default to the fitted value and a
        little beyond both, and turnover about its fitted value. The responses go back to their default shapes.
        """
        if not (self.segments or self.has_own_players):
            return fitted, self
        reshaped = [f"{each}_strength" for each in _RESPONSES if getattr(fitted, f"{each}_response") != "quartic"]
        kept = {key: value for key, value in fitted.stated().items() if key not in (*Responses.model_fields, *reshaped)}
        start, taken, more = Behaviour(**kept), {each.name for each in (*self.parameters, *self.held)}, []
        for key in (*_CHOICE_KEYS, *_STEP_KEYS):
            value, default = getattr(start, key), getattr(Behaviour(), key)
            if key not in taken and (value != default or key in reshaped):
                other = default if key in _CHOICE_KEYS else value / _BEYOND
                low, high = max(min(value, other), other / 10), max(value, other)
                ends = (low or high / 10) / _BEYOND, min(high * _BEYOND, bounds(key)[1])
                more.append(Parameter("behaviour", "", key, *ends, refitted=True))
        return start, replace(self, parameters=(*self.parameters, *more))

    def values_at(self, quantiles: Floats) -> Floats:
        """`[..., parameter]`: the values at these quantiles of the priors."""
        return np.stack([each.at(quantiles[..., at]) for at, each in enumerate(self.parameters)], axis=-1)

    def settings(self, values: Sequence[float], kind: str) -> dict[Parameter, float]:
        """The value of each parameter of one kind, the held ones too."""
        pairs = [*zip(self.parameters, values, strict=True), *((each, each.low) for each in self.held)]
        return {each: int(value) if each.whole else float(value) for each, value in pairs if each.kind == kind}

    def players(self, start: Behaviour, values: Sequence[float]) -> Players:
        """The players with these values, who otherwise behave as `start`."""

        def keys(kind: str, owner: str = "") -> dict[str, float]:
            return {each.key: value for each, value in self.settings(values, kind).items() if each.owner == owner}

        def tuned(kind: type[Player]) -> type[Player]:
            # A class of `__main__` goes to workers by value, and stored runs are known by its attributes.
            attributes = keys("attribute", kind.__name__)
            return type(kind.__name__, (kind,), {**attributes, "__module__": "__main__"}) if attributes else kind

        stated = {each.name: keys("segment", each.name) for each in self.segments}
        left = max(1 - sum(each.get("share", 0.0) for each in stated.values()), _LEAST_SIZE)
        rest = sum(each.share for each in self.segments if "share" not in stated[each.name])
        for each in self.segments:
            stated[each.name]["share"] = max(stated[each.name].get("share", left * each.share / rest), _LEAST_SIZE)
        segments = tuple(each.model_copy(update=stated[each.name]) for each in self.segments)
        behaviour = start.model_copy(update=keys("behaviour"))
        if not isinstance(self.player, Mapping):
            return Players(behaviour, segments, tuned(self.player))
        classes = {kind: tuned(kind) for kind in self.player.values()}
        return Players(behaviour, segments, {name: classes[kind] for name, kind in self.player.items()})


def parse_segments(options: Iterable[str]) -> list[dict[str, Any]]:
    """Read each `NAME` or `NAME:KEY=VALUE,KEY=VALUE` of the command line.

    >>> parse_segments(["grinders:share=0.3,reconsider=0.9", "casuals"])
    [{'name': 'grinders', 'share': 0.3, 'reconsider': 0.9}, {'name': 'casuals'}]
    """
    segments = []
    for option in options:
        name, _, keys = option.partition(":")
        pairs = keys.split(",") if keys else []
        if "=" in name or not all(re.match(r"\s*\w+\s*=", pair) for pair in pairs):
            cause = f"write NAME:KEY=VALUE,KEY=VALUE, as in grinders:share=0.3,reconsider=0.9, not {option!r}"
            raise InputError(cause, place="--segment", code="bad_segments", option="segments")
        segments.append({"name": name.strip(), **parse_settings(pairs)})
    return segments


def _classes_by_name(player: PlayerTypes) -> dict[str, type[Player]]:
    """The user's own."""
    kinds = list(player.values()) if isinstance(player, Mapping) else [player]
    if not all(isinstance(kind, type) and issubclass(kind, Player) for kind in kinds):
        raise InputError("player is a subclass of Player, or a dict of them", code="bad_player", option="player")
    classes = {kind.__name__: kind for kind in kinds if kind is not Player}
    if len(classes) < len(set(kinds) - {Player}):
        raise InputError("two classes of player have the same name", code="bad_player", option="player")
    return classes


def _parameter(name: str, given: Any, segments: Sequence[str], classes: Mapping[str, type[Player]]) -> Parameter:
    path, _, key = re.sub(r"\[(\d+)]", r".\1", name).rpartition(".")
    try:
        low, high = _ends(given)
        if path in ("", "behaviour"):
            if key not in Behaviour.model_fields and any(hasattr(kind, key) for kind in classes.values()):
                return _attribute("player", key, low, high, classes)
            parameter = Parameter("behaviour", "", key, low, high)
        elif path.startswith("segments."):
            owner = path.removeprefix("segments.")
            if owner not in segments and owner.isdecimal() and int(owner) < len(segments):
                owner = segments[int(owner)]
            parameter = Parameter("segment", owner, key, low, high)
        else:
            return _attribute(path, key, low, high, classes)
        if (parameter.kind, key) != ("segment", "share"):
            for end in (low, high):
                validated(Behaviour, {key: end})
        elif low < 0 or high > 1:
            raise InputError("a varied share is a fraction of all players, from 0 to 1")
    except InputError as error:
        raise InputError(error.cause, place=name, code="bad_vary", option="vary") from None
    return parameter


def _ends(given: Any) -> tuple[float, float]:
    ends = given
    if isinstance(given, str):
        ends = written_range(given) or parse_settings([f"value={given}"])["value"]
    if _is_number(ends):
        return float(ends), float(ends)
    if not (isinstance(ends, tuple | list) and len(ends) == 2 and all(map(_is_number, ends))):
        raise InputError(f"{given!r:.80} is not a range; {_SPELLING}")
    if ends[0] >= ends[1]:
        raise InputError(f"a range runs from low to high, so not from {ends[0]:g} to {ends[1]:g}")
    return float(ends[0]), float(ends[1])


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and bool(np.isfinite(float(value)))


def _attribute(owner: str, key: str, low: float, high: float, classes: Mapping[str, type[Player]]) -> Parameter:
    if not classes:
        raise InputError("write KEY, segments.NAME.KEY or, with a player of your own in Python, CLASS.ATTRIBUTE")
    if owner != "player" and owner not in classes:
        raise InputError(unknown("class", owner, classes))
    named = [kind for name, kind in classes.items() if owner in (name, "player")]
    having = [kind for kind in named if _is_number(getattr(kind, key, None))]
    if not having:
        raise InputError(f"{key} is not a number in the class body of {' or '.join(kind.__name__ for kind in named)}")
    if len(having) > 1:
        raise InputError(f"several classes have it, so name one, as in {having[0].__name__}.{key}")
    # `chance = 0` with the range 0 to 1 is no count.
    whole = isinstance(getattr(having[0], key), Integral) and low % 1 == high % 1 == 0 and high - low != 1
    return Parameter("attribute", having[0].__name__, key, low, high, whole)


def _segment_tables(given: Sequence[Mapping[str, Any]], sized: Mapping[str, Parameter]) -> tuple[SegmentTable, ...]:
    """The segments whose size is not in `sized` divide the rest of the players, in proportion to their shares.

    `OTHERS` are added where nobody would take that rest, or a lone segment is only a part of the players.
    """
    for keys in given:
        if "share" not in keys and (name := keys.get("name")) not in sized:
            advice = f"state its share, or give --vary segments.{name}.share=0.1:0.6"
            raise InputError(f"the segment {name!r} has no size", code="bad_segments", option="segments", advice=advice)
    tables = [validated(SegmentTable, {"share": 1.0, **keys}) for keys in given]
    if tables and all(each.name in sized for each in tables):
        tables.append(SegmentTable(name=OTHERS, share=1.0))
    elif len(tables) == 1 and tables[0].share < 1:
        tables.append(SegmentTable(name=OTHERS, share=1 - tables[0].share))
    if len({each.name for each in tables}) < len(tables):
        raise InputError("two segments have the same name", code="bad_segments", option="segments")
    if sum(each.high for each in sized.values()) > 1 + 1e-9 or (tables and all(each.name in sized for each in tables)):
        cause = "the varied shares must add up to 1 at most, and leave one segment to take the rest"
        raise InputError(cause, code="bad_vary", option="vary")
    return tuple(tables)

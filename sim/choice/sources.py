"""Where a behaviour is written down (a scenario's tables, a behaviour file or a preset), and how those combine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import Field, PrivateAttr, model_validator

from deckflux import scenarios
from deckflux.core.errors import InputError
from deckflux.core.names import unknown
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MetaSeries
from deckflux.core.table import Format, Table, validated
from deckflux.core.words import listed
from deckflux.io.text import read_toml
from deckflux.sim.choice.behaviour import USUAL_TURNOVER, Behaviour, Ranges, Segment, Turnover, check_ranges

# A preset's name, a behaviour file, the keys of a [behaviour] table, or a fit's behaviour.
BehaviourLike = str | PathLike[str] | Mapping[str, Any] | Behaviour

MAX_SEGMENTS = 20
_PRESETS = scenarios.FOLDER / "presets"
# The defaults of the time before `field_strength`, under which a file without that key was fitted.
_DEFAULTS_OF_OLD_FILES = {
    "field_strength": 0.0,
    "overlap": 0.0,
    "frequency_strength": 0.3,
    "win_rate_strength": 0.5,
    "reconsider": 0.35,
    "newcomer_appeal": 0.15,
}


def preset_names() -> list[str]:
    return ["default", *sorted(path.stem for path in _PRESETS.glob("*.toml"))]


class SegmentTable(Behaviour):
    """A group of players. Keys given here override [behaviour] for this group."""

    name: str = Field(min_length=1)
    share: float = Field(gt=0, description="Its size, relative to the other segments.")


class BehaviourFile(Table):
    """Behaviour, the `turnover` that a scenario may ask for, 80% intervals of both, segments, and the fit's record."""

    format: Format = 1
    behaviour: Behaviour = Behaviour()
    turnover: Turnover = Turnover()
    segments: tuple[SegmentTable, ...] = Field((), max_length=MAX_SEGMENTS)
    intervals: Ranges = Field(default_factory=dict)
    fit: dict[str, Any] = Field(default_factory=dict)

    _notes: tuple[Note, ...] = PrivateAttr(())

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_ranges(self.intervals)
        if len({each.name for each in self.segments}) < len(self.segments):
            raise ValueError("two segments have the same name")
        return self

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a behaviour file. An old one is migrated to the current keys, and `notes` says so."""
        keys, notes = read_toml(path), list[Note]()
        # `fit` writes `field_strength`, so a file without it is old.
        if isinstance(stated := keys.get("behaviour"), dict) and "field_strength" not in stated:
            keys["behaviour"] = _DEFAULTS_OF_OLD_FILES | stated
            finding = (
                "The behaviour file has no field_strength, so it keeps the rule that it was fitted under, in which "
                "players hardly follow a deck's win rate against the field."
            )
            advice = "Run `deckflux fit` again, or state field_strength in the file."
            notes.append(warning("old_behaviour_file", finding, option="fit", advice=advice))
        loaded = validated(cls, keys, path)
        if "behaviour" not in keys:  # or an empty file would pass for a fit that found the defaults
            raise InputError("this file has no [behaviour] table", path)
        if isinstance(attributes := loaded.fit.get("attributes"), dict) and attributes:
            values = listed(f"{name} = {value}" for name, value in attributes.items())
            finding = f"The behaviour was calibrated with {values}, and fits the data only together with such players."
            notes.append(info("calibrated_with_players", finding, option="player"))
        loaded._notes = tuple(notes)
        return loaded

    @classmethod
    def preset(cls, name: str, named_in: Path | None = None) -> Self:
        """A bundled behaviour. An unknown name is an error in the scenario file `named_in`."""
        if name not in preset_names():
            raise InputError(unknown("preset", name, preset_names()), named_in, "behaviour.preset")
        return cls() if name == "default" else cls.load(_PRESETS / f"{name}.toml")

    @property
    def notes(self) -> tuple[Note, ...]:
        return self._notes

    def in_sample_notes(self, series: MetaSeries) -> list[Note]:
        """A warning if this was fitted to the series on which it is about to be scored."""
        if not str(self.fit.get("data", "")).startswith(f"{series.name}, "):
            return []
        finding = f"The behaviour was fitted to {self.fit['data']}, so scores within those periods are not held out."
        return [warning("behaviour_in_sample", finding, option="behaviour")]


class BehaviourTable(Behaviour):
    """How players behave. Keys given here override the preset or the file."""

    preset: str | None = Field(None, description="A bundled behaviour: paper, hearthstone, magic or pocket.")
    file: str | None = Field(None, description="A behaviour file, as `deckflux fit` writes.")
    turnover: bool = Field(False, description="Let the meta move by itself, as fitted or else as is usual.")

    @model_validator(mode="after")
    def _check_one_source(self) -> Self:
        if self.preset and self.file:
            raise ValueError("give either preset or file, not both")
        return self

    @classmethod
    def of(cls, given: BehaviourLike | None) -> Self:
        """The table that says the same as `given`. A bare word that names no file is a preset."""
        if isinstance(given, Behaviour):
            return validated(cls, given.model_dump(exclude_unset=True))
        if given is None or isinstance(given, Mapping):
            return validated(cls, given or {})
        path = Path(given).expanduser()
        if isinstance(given, str) and (given in preset_names() or (given == path.stem and not path.exists())):
            return validated(cls, {"preset": given})
        return validated(cls, {"file": str(path)})

    def source(self) -> BehaviourFile:
        """The file or preset that it names. A relative path is taken from the working folder."""
        return BehaviourFile.load(Path(self.file)) if self.file else BehaviourFile.preset(self.preset or "default")


@dataclass(frozen=True)
class ResolvedBehaviour:
    common: Behaviour  # before each segment's keys apply
    segments: tuple[Segment, ...]
    fitted_ranges: Ranges  # a fit's 80% intervals, for the keys that nothing overrides
    notes: tuple[Note, ...]

    @property
    def holds_start_at_rest(self) -> bool:
        """Whether nothing moves without an event."""
        behaviours = (segment.behaviour for segment in self.segments)
        return all(each.anchor == 1 and not each.has_turnover for each in behaviours)


def resolve(source: BehaviourFile, table: BehaviourTable, segments: Sequence[SegmentTable] = ()) -> ResolvedBehaviour:
    """Combine all that is written about behaviour. Each overrides the last: defaults, `source`, `table`, `segments`.

    Without `segments`, those of `source` apply.
    """
    stated, turnover = table.stated(), source.turnover.model_dump(exclude_unset=True) or USUAL_TURNOVER.model_dump()
    common = source.behaviour.model_copy(update=turnover | stated if table.turnover else stated)
    not_from_fit = {*stated} if table.turnover else {*stated, *source.turnover.model_fields_set}
    ranges = {key: ends for key, ends in source.intervals.items() if key not in not_from_fit}
    left_out = set() if table.turnover or segments else set(Turnover.model_fields)
    segments, groups = segments or source.segments, []
    for each in segments:
        own = {key: value for key, value in each.stated().items() if key not in left_out}
        size = each.share / sum(other.share for other in segments)
        groups.append(Segment(each.name, size, common.model_copy(update=own)))
    return ResolvedBehaviour(common, tuple(groups or [Segment("everyone", 1.0, common)]), ranges, source.notes)


def behaviour_of(given: BehaviourLike | None) -> Behaviour:
    """The behaviour that a preset's name, a file or some keys stand for, outside any scenario."""
    table = BehaviourTable.of(given)
    return resolve(table.source(), table).common

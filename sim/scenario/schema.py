"""The scenario file (a starting meta, how players behave, and what happens), and its keys as plain values."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BeforeValidator, ConfigDict, Field, PrivateAttr, field_validator, model_validator

from deckflux.core.errors import InputError
from deckflux.core.estimate import LEAST_FIELD_SHARE
from deckflux.core.names import fold, nearest
from deckflux.core.series import MetaSeries
from deckflux.core.table import Format, Names, Table, key_path, validated
from deckflux.io.data_table import PATHS, Data, DataTable, OnePath
from deckflux.io.text import parse_toml, read_toml
from deckflux.sim.choice.sources import MAX_SEGMENTS, BehaviourTable, SegmentTable
from deckflux.sim.events import AnyEvent, Event, Expansion, Matchups, NewDeck
from deckflux.sim.events.base import Measurement
from deckflux.sim.rules import Rules
from deckflux.sim.world.assumptions import BanRule, PatchEffects, Uncertainty

# How large a scenario may be. A request past a limit is refused before any memory is allocated.
MAX_PLAYERS = 10_000_000
MAX_PERIODS = 2_000
MAX_REPLICATES = 10_000
MAX_GAMES = 1_000
MAX_CANDIDATES = 50
# Periods × archetypes² × runs compared: the matchup tallies that a run keeps, at 8 bytes each.
MAX_MATCHUP_CELLS = 200_000_000


# What reports call the run without events.
NO_PATCH = "No patch"


PeriodLabel = Annotated[
    int | float | str, BeforeValidator(lambda given: given.isoformat() if isinstance(given, date) else given)
]


class Meta(DataTable):
    """The observed meta that a scenario starts from. Paths are relative to the scenario file."""

    data: Data = Field((), description="A series folder, or files that `import` reads. An engine can stand in for it.")
    start: PeriodLabel | None = Field(None, description="The period to start from: by default the last.")
    decks: Annotated[tuple[str, ...], PATHS] = Field((), description="Deck lists: files or folders.")
    card_file: OnePath | None = Field(
        None, description="Card data from HearthstoneJSON, Scryfall or MTGJSON, or a table."
    )
    card_aliases: dict[str, str] | OnePath | None = Field(
        None, description="Other names of cards, each with the name to use; or a table of them."
    )
    powers: OnePath | None = Field(None, description="A table of card powers or drawn win rates.")
    aliases: dict[str, str] = Field({}, description="Other names of archetypes, such as those on the deck lists.")
    prior_games: float | None = Field(
        None, ge=0, description="Games added to each counted matchup, at the win rate that the decks' strengths imply."
    )
    min_share: float = Field(
        LEAST_FIELD_SHARE, ge=0, le=1, description="Smaller decks are left out, unless an event names them."
    )
    heading: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(
        {}, description="By deck, the share at which a meta that is still moving would come to rest."
    )
    replay: bool = Field(False, description="Follow the series' matchups, arrivals, removals and events from `start`.")
    launch: bool | None = Field(
        None, description="Shares are not observed: the meta settles by its matchups. The default without shares."
    )


class Candidate(Table):
    """One of several patches to compare."""

    name: str = Field(min_length=1)
    focus: Names = Field((), description="The decks that it aims at, in place of the scenario's.")
    events: tuple[AnyEvent, ...] = ()

    @field_validator("name")
    @classmethod
    def _is_not_the_baseline(cls, name: str) -> str:
        if fold(name) == fold(NO_PATCH):
            raise ValueError(f"{name!r} is the run without events, which is always compared; use another name")
        return name


class Scenario(Table):
    """A what-if. Make one with `load`, or with `from_dict`, which takes these keys and words any error plainly.

    Args:
        format: The version of the file format.
        name: Its title in reports.
        description: A sentence or two for reports.
        focus: The decks that the patch aims at; by default those that its events hit most.
        periods: How many periods follow the observed start, period 0.
        period_days: The length of a period; by default the series', or 7.
        players: How many agents play.
        games: The matches that each of them plays in a period.
        replicates: How many runs are averaged, each with its baseline.
        seed: Decides every random number.
        publish: Whether players see the "expected" matchups, or those "measured" in the period's games.
        meta: The observed meta to start from, and its deck lists.
        behaviour: How players choose decks.
        segments: Groups of players whose behaviour differs from that.
        rules: How cards are dealt and played.
        patches: How hard a change to cards hits.
        bans: How players adapt to a ban.
        uncertainty: What the intervals cover.
        events: What happens; with candidates, in each of them.
        events_in_baseline: With candidates, whether the baseline has `events` too.
        candidates: Several patches to compare.
    """

    model_config = ConfigDict(json_schema_extra={"description": "A what-if: a starting meta, and what happens to it."})

    format: Format = 1
    name: str = Field("What-if", min_length=1)
    description: str = ""
    focus: Names = Field(
        (), description="The decks that the patch aims at. By default, those that its events hit most."
    )
    periods: int = Field(8, ge=1, le=MAX_PERIODS, description="Periods after the observed start, period 0.")
    period_days: float | None = Field(None, gt=0, le=366, description="By default the series' period length, or 7.")
    players: int = Field(5000, ge=2, le=MAX_PLAYERS)
    games: int = Field(10, ge=1, le=MAX_GAMES, description="Matches that each player plays in a period.")
    replicates: int = Field(8, ge=1, le=MAX_REPLICATES, description="Runs to average, each with its baseline.")
    seed: int = Field(1, ge=0, lt=2**63)
    publish: Literal["expected", "measured"] = Field("expected", description="Which matchups players get to see.")
    meta: Meta = Meta()
    behaviour: BehaviourTable = BehaviourTable()
    segments: tuple[SegmentTable, ...] = Field((), max_length=MAX_SEGMENTS)
    rules: Rules = Rules()
    patches: PatchEffects = PatchEffects()
    bans: BanRule = BanRule()
    uncertainty: Uncertainty = Uncertainty()
    events: tuple[AnyEvent, ...] = Field((), description="What happens. With candidates, it happens in each of them.")
    events_in_baseline: bool = Field(True, description="With candidates: the baseline has the top-level events too.")
    candidates: tuple[Candidate, ...] = Field((), max_length=MAX_CANDIDATES)

    _file: Path | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for kind, named in (("candidates", self.candidates), ("segments", self.segments)):
            names = [fold(table.name) for table in named]
            if twice := [table.name for table in named if names.count(fold(table.name)) > 1]:
                raise ValueError(f"two {kind} are named {twice[0]!r}")
        return self

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a scenario file.

        Args:
            path: A TOML file. Its name is the scenario's, unless it states one.
        """
        return cls.from_dict({"name": Path(path).stem} | read_toml(Path(path)), file=path)

    @classmethod
    def from_dict(cls, keys: Mapping[str, Any], file: str | PathLike[str] | None = None) -> Self:
        """Build a scenario from the keys of a file.

        Args:
            keys: Nested as in TOML. `meta.data` may also be a `MetaSeries` or DataFrames, and an event an `Event`.
            file: The file that errors name and that paths are relative to; without it, to the working folder.
        """
        scenario = validated(cls, keys, file)
        scenario._file = None if file is None else Path(file)
        return scenario

    @property
    def file(self) -> Path | None:
        """The file that it was read from, if any."""
        return self._file

    def path(self, written: str) -> Path:
        """Where a path in the scenario points."""
        folder = self._file.parent if self._file else Path()
        path = folder / Path(written).expanduser()
        return path if path.exists() else folder / Path(written.replace("\\", "/")).expanduser()

    def existing(self, written: str, place: str) -> Path:
        """As `path`, but it is an error at `place` if nothing is there."""
        path = self.path(written)
        if not path.exists():
            beside = nearest(path.name, (each.name for each in path.parent.glob("*")), most=1)
            hint = f"did you mean {beside[0]!r}?" if beside else "paths are relative to the scenario file"
            raise InputError(f"there is no file or folder {str(path)!r}; {hint}", self.file, place)
        return path

    def files(self) -> list[Path]:
        """The scenario file, and whatever its keys name as files or folders."""
        found = [self._file] if self._file else []

        def note(written: str) -> str:
            found.append(self.path(written))
            return written

        with_paths(self.to_dict(), note)
        return found

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        """A copy with keys changed.

        Args:
            settings: New values by dotted key, as in `{"behaviour.char": 3, "events.0.cost": 9}`.
        """
        keys = self.to_dict()
        for key, value in settings.items():
            set_key(keys, re.sub(r"\[(\d+)]", r".\1", key).split("."), value, key)
        return self.from_dict(keys, self._file)

    def moved_to(self, file: Path) -> Self:
        """The same scenario as it must read in another place: its paths are made relative to `file`."""

        def moved(written: str) -> str:
            path = self.path(written).resolve()
            if not path.exists():  # a rule or a column, where a key takes either
                return written
            same_drive = path.drive == file.resolve().drive
            return Path(os.path.relpath(path, file.resolve().parent) if same_drive else path).as_posix()

        return self.from_dict(with_paths(self.to_dict(), moved), file)

    def to_dict(self) -> dict[str, Any]:
        """The keys that were given, as `from_dict` takes them."""
        return {"format": self.format, **plain(self)}

    def to_toml(self) -> str:
        """The text of a scenario file. Events of your own, and a series held in memory, are named but not written."""
        return toml_text(writable(self.to_dict()))

    def arms(self) -> dict[str, tuple[Event, ...]]:
        """What is compared with the baseline: each candidate's events, or the scenario's own."""
        return {each.name: (*self.events, *each.events) for each in self.candidates} or {self.name: self.events}

    @property
    def background(self) -> tuple[Event, ...]:
        """The events that the baseline has too."""
        return self.events if self.events_in_baseline and self.candidates else ()

    def focus_of(self, arm: str) -> tuple[str, ...]:
        """The decks that one of `arms` is said to aim at."""
        return next((each.focus for each in self.candidates if each.name == arm), ()) or self.focus

    def placed_events(self) -> Iterator[tuple[str, Event]]:
        """Every event, with its place in the file."""
        yield from ((key_path("events", number), event) for number, event in enumerate(self.events))
        for rank, candidate in enumerate(self.candidates):
            yield from ((key_path("candidates", rank, "events", n), event) for n, event in enumerate(candidate.events))

    def stated_new_decks(self) -> list[NewDeck]:
        """The decks that expansions and measured matchups bring under names of their own."""
        events = (event for _, event in self.placed_events() if isinstance(event, Expansion | Matchups))
        return [deck for event in events for deck in event.stated_decks]

    def blame(self, event: Event, error: InputError) -> InputError:
        """The error, at the place in the file of the event that raised it."""
        places = (place for place, placed in self.placed_events() if placed is event)
        return self.error_at(next(places, f"period {event.period}"), error)

    def error_at(self, place: str, error: InputError) -> InputError:
        """The error, at this place in the scenario file. Its former place goes in front of the cause."""
        cause = f"{error.place}: {error.finding}" if error.place else error.finding
        return InputError(cause, self.file, place, code=error.code, option=error.option, advice=error.advice)


# A scenario as plain keys

# By table, the keys whose values can be paths.
_PATH_KEYS = {
    "meta": ("data", "decks", "card_file", "card_aliases", "powers"),
    "prepare": ("events", "aliases", "card_aliases", "families"),
    "behaviour": ("file",),
    "events": ("data",),
    "new_decks": ("list",),
}


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Read `KEY=VALUE` pairs. A value is TOML, or else plain text.

    >>> parse_settings(["behaviour.char=3", "behaviour.preset=paper"])
    {'behaviour.char': 3, 'behaviour.preset': 'paper'}
    """
    parsed = {}
    for setting in settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not (key and equals):
            cause = f"write KEY=VALUE, as in behaviour.char=3, not {setting!r}"
            raise InputError(cause, place="--set", option="settings")
        try:
            parsed[key] = parse_toml(f"value = {value}")["value"]
        except InputError:
            parsed[key] = value
    return parsed


def set_key(table: Any, steps: list[str], value: Any, key: str) -> None:
    """Set the value at the end of `steps` in nested dicts and lists. `key` is the whole path, for errors."""
    step: Any = steps[0]
    if isinstance(table, list):
        if not step.isdecimal() or int(step) >= len(table):
            raise InputError(f"{step!r} is not one of this list's {len(table)} entries, which count from 0", place=key)
        step = int(step)
    elif not isinstance(table, dict):
        raise InputError(f"this is a single value, so it has no key {step!r}", place=key)
    elif len(steps) > 1:
        table.setdefault(step, [] if steps[1].isdecimal() else {})
    if len(steps) == 1:
        table[step] = value
    else:
        set_key(table[step], steps[1:], value, key)


def plain(value: Any) -> Any:
    """Tables as dicts of the keys that were given, and tuples as lists. A program's own events stay objects."""
    is_custom = isinstance(value, Event) and not type(value).__module__.startswith("deckflux.")
    if isinstance(value, Table) and not is_custom:
        given = value.model_fields_set | ({"period", "kind"} if isinstance(value, Event) else set())
        fields = type(value).model_fields.items()
        keys = {field.alias or name: getattr(value, name) for name, field in fields if name in given}
        return {key: plain(item) for key, item in keys.items() if item is not None}
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value


def writable(value: Any) -> Any:
    """Plain keys with the objects that TOML cannot hold replaced by their names."""
    if isinstance(value, Event):
        return {"period": value.period, "kind": type(value).__name__, "label": value.title}
    if isinstance(value, MetaSeries):
        return value.name
    if isinstance(value, dict):
        return {key: writable(item) for key, item in value.items() if not isinstance(item, Measurement)}
    if isinstance(value, list):
        return [writable(item) for item in value]
    return Path(value).as_posix() if isinstance(value, PathLike) else value


def toml_text(table: dict[str, Any], prefix: str = "") -> str:
    """As tomli_w writes it, but with events and candidates as [[tables]], the way people write them."""
    listed = {key: rows for key, rows in table.items() if key in ("segments", "events", "candidates", "new_decks")}
    listed = {key: rows for key, rows in listed.items() if rows and isinstance(rows, list)}
    text = tomli_w.dumps({key: value for key, value in table.items() if key not in listed})
    text = re.sub(r"\[\n +(.+),\n]", r"[\1]", re.sub(r"(?m)^\[", f"[{prefix}", text))
    for key, rows in listed.items():
        text += "".join(f"\n[[{prefix}{key}]]\n{toml_text(row, f'{prefix}{key}.')}" for row in rows)
    return text


def with_paths(value: Any, moved: Callable[[str], str], table: str = "", is_path: bool = False) -> Any:
    """The same keys, with `moved` applied to each one that can name a file."""
    if isinstance(value, dict):
        return {key: with_paths(item, moved, key, key in _PATH_KEYS.get(table, ())) for key, item in value.items()}
    if isinstance(value, list):
        return [with_paths(item, moved, table, is_path) for item in value]
    return moved(value) if is_path and isinstance(value, str) else value

"""What the app stores: the data sets, with their patches and forms, the studies' results, and the steps to undo.

These values are the format of `deckflux-app.toml`, so their fields keep their names. None is changed in place.
"""

import hashlib
import json
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, field_validator, model_validator

from deckflux.app.model.uploads import safe_path
from deckflux.core.table import validated
from deckflux.io.files import plain_name
from deckflux.sim.events import AnyEvent, Event
from deckflux.sim.scenario.schema import Candidate

Study = Literal["study", "recommendation", "forecast", "review", "synthetic"]
Role = Literal["files", "lists", "card_files", "attachments"]
ATTACHED = "files"  # the folder in which a scenario finds the attachments
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
_EVENT: TypeAdapter[Event] = TypeAdapter(AnyEvent)


def digest_of(value: Any) -> str:
    """32 hexadecimal digits that stand for bytes, or for any nesting of plain values and `Stored` ones."""
    if not isinstance(value, bytes):
        value = json.dumps(value, sort_keys=True, default=_as_json).encode()
    return hashlib.sha256(value).hexdigest()[:32]


def _as_json(value: object) -> object:
    return value.model_dump() if isinstance(value, BaseModel) else str(value)


class Stored(BaseModel):
    """A frozen value that refuses unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def replace(self, **fields: Any) -> Self:
        """A copy with these fields, which are checked."""
        return validated(type(self), vars(self) | fields)


class StoredFile(Stored):
    """An upload. The folder keeps its content under `digest`."""

    name: Annotated[str, AfterValidator(safe_path)]
    digest: Digest

    @property
    def stem(self) -> str:
        return PurePosixPath(plain_name(self.name)).stem


class CalendarRow(Stored):
    """A change to the real game, shipped or announced."""

    id: str = ""  # it lasts through every edit; in the form, empty for a new row
    when: str = ""  # a date or, in undated data, a period
    kind: str = "nerf"
    label: str = ""
    cards: tuple[str, ...] = ()
    decks: tuple[str, ...] = ()
    copies: int | None = None  # that a limit allows; None is one


class Draft(Stored):
    """The form that describes one change."""

    editing: str = ""  # the id of the change that it replaces
    subject: Literal["card", "ban", "unban", "deck", "matchups", "expansion", "rotation", "rule", "setting"] = "card"
    period: int = 1
    cards_of: str = ""
    card: str = ""
    card_action: Literal["cost", "stats", "text"] = "cost"
    cost: str | None = None  # None is one more than the card costs now
    stats: int = -1
    text: Literal["nerf", "buff"] = "nerf"
    playtest: dict[str, str] = Field({})  # by deck, points of win rate
    playtest_games: str = "400"
    opponents_patched: bool = True  # in the playtest
    cards: tuple[str, ...] = ()
    role: str = ""  # empty leaves it to the lists
    adopters: tuple[str, ...] = ()
    limit: int = 0
    successor: str = ""
    reaction: Literal["adapt", "stand-in", "illegal"] = "adapt"
    deck: str = ""
    deck_action: Literal["win rate", "ban"] = "win rate"
    points: float = -2.0
    label: str = ""
    new_decks: int = 3
    new_deck: str = ""
    parent: str = ""
    matchups: dict[str, str] = Field({})  # by opponent, the new deck's win rate in percent
    sets: tuple[str, ...] = ()
    decks: tuple[str, ...] = ()
    tables: tuple[str, ...] = ()  # of measured matchups, by their names among the attachments
    uploaded: tuple[StoredFile, ...] = ()  # those that become attachments once the change is accepted
    setting: str = ""  # of the engine
    setting_value: str = ""
    rule: str = ""
    rule_value: str | None = None  # None is the next value after the present one


class Goals(Stored):
    """The goals of a recommendation, in percent, points and decks. An empty text sets no goal; None, the default."""

    max_share: str | None = None
    win_rate_band: str = ""
    class_parity: str = ""
    effective_decks: str = ""
    deck: str = ""
    matchups: dict[str, str] = Field({})  # by opponent, the win rate that this deck should have
    matchup_tolerance: str = "2"


class Limits(Stored):
    """What a recommended patch may change."""

    levers: tuple[str, ...] = ()
    lock: tuple[str, ...] = ()
    roles: dict[str, tuple[str, ...]] = Field({})  # by role, the cards that have it
    max_changes: int = 3
    max_step: int = 0  # 0 is as far as real patches go
    nerfs_only: bool = True


class TabSettings(Stored):
    """What a forecast and a review are asked, and what the other tabs are set to show."""

    horizon: int = 1
    event: str = ""
    prediction: str = ""  # the id of the full study that is checked
    candidate: str = ""
    with_goals: bool = False
    renaming: str = ""
    matchups: str = ""  # no longer shown; stored work may have it
    shown: str = ""  # the id of an earlier result that is looked at in place of the latest


class Files(Stored):
    """Uploads, by what they hold."""

    files: tuple[StoredFile, ...] = ()  # the data, which is read as one series
    lists: tuple[StoredFile, ...] = ()
    card_files: tuple[StoredFile, ...] = Field((), max_length=1)
    attachments: tuple[StoredFile, ...] = ()  # other files that a change or an opened scenario names

    def files_as(self, role: Role) -> tuple[StoredFile, ...]:
        files: tuple[StoredFile, ...] = getattr(self, role)
        return files

    @property
    def every_file(self) -> list[tuple[Role, StoredFile]]:
        return [(role, file) for role in get_args(Role) for file in self.files_as(role)]


class Forms(Stored):
    """What stands in the page's forms. Undo leaves these alone.

    A number is kept as it was typed, so that one that cannot be read is refused and no earlier one stands in for it.
    """

    draft: Draft = Draft()
    goals: Goals = Goals()
    limits: Limits = Limits()
    asked: TabSettings = TabSettings()
    row: CalendarRow = CalendarRow()
    upload: Files = Files()  # what waits to be added


class Change(Stored):
    """One event of a patch."""

    id: str
    keys: dict[str, Any]  # as a scenario file would state the event

    @field_validator("keys")
    @classmethod
    def _are_an_event(cls, keys: dict[str, Any]) -> dict[str, Any]:
        validated(Candidate, {"name": "patch", "events": [keys]})
        return keys

    @property
    def event(self) -> Event:
        return _EVENT.validate_python(self.keys)


class ProposedPatch(Stored):
    """Changes that would ship together. A patch with changes becomes a candidate of the scenario."""

    id: str
    letter: str
    name: str = ""
    changes: tuple[Change, ...] = ()
    focus: tuple[str, ...] = ()  # the decks that it aims at, if not those that it hits most

    @property
    def heading(self) -> str:
        """Its name on the page."""
        return self.name or f"Patch {self.letter}"

    @property
    def events(self) -> list[dict[str, Any]]:
        return [change.keys for change in self.changes]

    @property
    def title(self) -> str:
        """Its name in reports."""
        return self.name or f"{self.letter} · {'; '.join(change.event.title for change in self.changes)}"


class DataSet(Files):
    """Files that are read as one series, and the work on them."""

    id: str
    name: str
    options: dict[str, Any] = Field({})  # of `load`, as they were typed
    renames: dict[str, str] = Field({})  # a deck's name in the files -> its name here
    pairings: dict[str, str] = Field({})  # a list's archetype -> its deck; kept while either is absent
    calendar: tuple[CalendarRow, ...] = ()  # the rows that were added or edited; the others come from the files
    removed_rows: tuple[str, ...] = ()  # of the files' calendar: each an id, or a kind and a day
    settings: dict[str, Any] = Field({})  # a scenario's other keys, dotted as `--set` takes them
    patches: tuple[ProposedPatch, ...] = ()
    shared: str = ""  # the id of the patch that ships whichever other is chosen: a scenario's top-level events
    letters_used: int = 0
    forms: Forms = Forms()

    def patch(self, patch_id: str) -> ProposedPatch | None:
        return next((patch for patch in self.patches if patch.id == patch_id), None)

    @property
    def candidates(self) -> tuple[ProposedPatch, ...]:
        """The patches to compare: those that hold a change, and the shared one only if there is no other."""
        filled = tuple(patch for patch in self.patches if patch.changes)
        return tuple(patch for patch in filled if patch.id != self.shared) or filled

    @property
    def last_period(self) -> int:
        """That of the latest change, up to which a run goes however short its look-ahead."""
        return max((keys.get("period", 1) for patch in self.patches for keys in patch.events), default=1)

    @property
    def needs_engine(self) -> bool:
        return any(keys["kind"] == "setting" for patch in self.patches for keys in patch.events)

    @property
    def shared_events(self) -> list[dict[str, Any]]:
        return patch.events if (patch := self.patch(self.shared)) else []


class SavedResult(Stored):
    """A study's result. The folder keeps its report and tables under `id`."""

    id: Digest
    data_set: str
    study: Study
    fingerprint: Digest  # of its request
    label: str = ""  # when it was made, and from which start
    candidates: tuple[str, ...] = ()  # the titles of the patches that a full study compared
    changes: tuple[Change, ...] = ()  # the patch that a recommendation found
    undecided: tuple[str, ...] = ()  # the cards whose roles it needs to be told


class UndoStep(Stored):
    """One action, and the data set as it was before; `before` is None if the action added it."""

    id: str
    label: str
    data_set: str
    before: DataSet | None = None


class Work(Stored):
    """All that the work file holds."""

    format: int
    in_use: str = ""  # the id of a data set
    tab: str = ""
    data_sets: tuple[DataSet, ...] = ()
    results: tuple[SavedResult, ...] = ()
    steps: tuple[UndoStep, ...] = ()  # the latest last

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        if len({each.id for each in self.data_sets}) < len(self.data_sets):
            raise ValueError("two data sets have one id")
        return self

    def data_set(self, data_set_id: str) -> DataSet | None:
        return next((each for each in self.data_sets if each.id == data_set_id), None)

    @property
    def current(self) -> DataSet | None:
        return self.data_set(self.in_use) or next(reversed(self.data_sets), None)

    def results_of(self, data_set_id: str, study: Study) -> list[SavedResult]:
        """The earliest first."""
        return [each for each in self.results if (each.data_set, each.study) == (data_set_id, study)]

    @property
    def every_version(self) -> list[DataSet]:
        """The data sets as they are, and as an undo can bring them back."""
        return [*self.data_sets, *(step.before for step in self.steps if step.before)]

    def with_data_set(self, data_set_id: str, new: DataSet | None) -> Self:
        """Replace the data set of this id with `new`, or add `new` at the end. None removes it."""
        by_id = {each.id: each for each in self.data_sets} | {data_set_id: new}
        return self.replace(data_sets=tuple(filter(None, by_id.values())))

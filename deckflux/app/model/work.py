"""Everything that a designer has chosen, as the values that the app's folder stores."""

from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, TypeAdapter, field_validator, model_validator

from deckflux.app.model.forms import CalendarRow, Forms
from deckflux.app.model.stored import Stored
from deckflux.app.model.uploads import safe_path
from deckflux.core.table import Format, validated
from deckflux.sim.events import AnyEvent, Event
from deckflux.sim.scenario.schema import Candidate

Study = Literal["study", "recommendation", "forecast", "review", "replay"]
Role = Literal["files", "lists", "card_files", "attachments"]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]

_EVENT: TypeAdapter[Event] = TypeAdapter(AnyEvent)


class File(Stored):
    """An upload. The folder keeps its content under `digest`."""

    name: Annotated[str, AfterValidator(safe_path)]
    digest: Digest

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name.removesuffix(".gz")).stem


class Change(Stored):
    id: str
    keys: dict[str, Any]  # of one of a scenario's events

    @field_validator("keys")
    @classmethod
    def _are_an_event(cls, keys: dict[str, Any]) -> dict[str, Any]:
        validated(Candidate, {"name": "patch", "events": [keys]})
        return keys

    @property
    def event(self) -> Event:
        return _EVENT.validate_python(self.keys)


class Patch(Stored):
    id: str
    letter: str
    name: str = ""
    changes: tuple[Change, ...] = ()
    focus: tuple[str, ...] = ()  # the decks that it aims at, if not those that it hits most

    @property
    def heading(self) -> str:
        return self.name or f"Patch {self.letter}"

    @property
    def events(self) -> list[dict[str, Any]]:
        return [change.keys for change in self.changes]

    @property
    def title(self) -> str:
        """Its name in reports."""
        return self.name or f"{self.letter} · {'; '.join(change.event.title for change in self.changes)}"


class DataSet(Stored):
    """Files that are read as one series, and the work on them."""

    id: str
    name: str
    files: tuple[File, ...] = ()
    options: dict[str, Any] = Field({})  # of `import`, as they were typed
    renames: dict[str, str] = Field({})  # a deck's name in the files -> its name here
    lists: tuple[File, ...] = ()
    card_files: tuple[File, ...] = Field((), max_length=1)
    attachments: tuple[File, ...] = ()  # other files that an opened scenario names
    pairings: dict[str, str] = Field({})  # a list's archetype -> its deck; kept while either is absent
    calendar: tuple[CalendarRow, ...] = ()
    settings: dict[str, Any] = Field({})  # a scenario's other keys, dotted as `--set` takes them
    patches: tuple[Patch, ...] = ()
    shared: str = ""  # the id of the patch that ships whichever other is chosen: a scenario's top-level events
    letters_used: int = 0
    forms: Forms = Forms()

    def files_as(self, role: Role) -> tuple[File, ...]:
        files: tuple[File, ...] = getattr(self, role)
        return files

    def patch(self, patch_id: str) -> Patch | None:
        return next((patch for patch in self.patches if patch.id == patch_id), None)

    @property
    def candidates(self) -> tuple[Patch, ...]:
        """The patches to compare: those that hold a change, and the shared one only if there is no other."""
        filled = tuple(patch for patch in self.patches if patch.changes)
        return tuple(patch for patch in filled if patch.id != self.shared) or filled

    @property
    def shared_events(self) -> list[dict[str, Any]]:
        return patch.events if (patch := self.patch(self.shared)) else []


class Finished(Stored):
    """A study's latest result. The folder keeps its report and tables under `id`."""

    id: Digest
    data_set: str
    study: Study
    fingerprint: Digest  # of all that it rests on
    candidates: tuple[str, ...] = ()  # a full study's
    changes: tuple[Change, ...] = ()  # a recommendation's


class Step(Stored):
    """One action, and the data set as it was before; `before` is None if the action added it."""

    id: str
    label: str
    data_set: str
    before: DataSet | None = None


class Work(Stored):
    format: Format
    in_use: str = ""
    tab: str = ""
    data_sets: tuple[DataSet, ...] = ()
    results: tuple[Finished, ...] = ()
    steps: tuple[Step, ...] = ()  # the latest last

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

    def result(self, data_set_id: str, study: Study) -> Finished | None:
        return next((each for each in self.results if (each.data_set, each.study) == (data_set_id, study)), None)

    @property
    def every_version(self) -> list[DataSet]:
        """The data sets as they are, and as an undo can bring them back."""
        return [*self.data_sets, *(step.before for step in self.steps if step.before)]

    def with_data_set(self, data_set_id: str, new: DataSet | None) -> Self:
        """`new` takes its place, or comes last. None removes it."""
        by_id = {each.id: each for each in self.data_sets} | {data_set_id: new}
        return self.but(data_sets=tuple(filter(None, by_id.values())))

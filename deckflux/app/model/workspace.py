"""The work in one folder, and the actions on it. Each is saved at once, unless it changes nothing."""

import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from deckflux.app.model import edits
from deckflux.app.model.calendar import with_row
from deckflux.app.model.folder import AppFolder
from deckflux.app.model.forms import cleared, keys_of
from deckflux.app.model.loaded import Cache, LoadedData
from deckflux.app.model.offers import Offer, offers_for, with_upload
from deckflux.app.model.opening import DEMO, data_set_of, demo_data_set, engine_data_set, sorted_files
from deckflux.app.model.reading import cache_keys
from deckflux.app.model.studies import Runner
from deckflux.app.model.uploads import Upload, files_under, unused_name
from deckflux.app.model.work import CalendarRow, Change, DataSet, Role, SavedResult, Study, UndoStep, Work, digest_of
from deckflux.core.errors import InputError
from deckflux.core.words import listed
from deckflux.engines import UserEngine

Form = Literal["draft", "goals", "limits", "asked", "row", "upload"]

MOST_STEPS = 30


class Workspace:
    """What the page acts on. Every browser tab has the same one."""

    def __init__(self, path: Path, engine: UserEngine | None = None) -> None:
        """Open the folder, or make it with the demo in it. An engine is code, so no upload or stored file names one."""
        self.folder, self.cache, self.engine = AppFolder(path), Cache(), engine
        self.runner = Runner(self.folder.path, self.keep)
        if self.folder.create():
            demo = demo_data_set(self.folder)
            self.folder.update(lambda work: work.with_data_set(DEMO, demo))
        if engine:
            self._add_launch_of(engine)
        self.folder.tidy({key for data in self.work.data_sets for key in cache_keys(data)})

    @property
    def work(self) -> Work:
        return self.folder.read()

    def loaded(self, data: DataSet) -> LoadedData:
        return LoadedData(data, self.folder, self.cache, self.engine)

    def use(self, data_set_id: str) -> None:
        self.folder.update(lambda work: work.replace(in_use=data_set_id))

    def open_tab(self, tab: str) -> None:
        self.folder.update(lambda work: work.replace(tab=tab))

    def upload(self, data_set_id: str, uploads: Sequence[Upload]) -> None:
        """Data, or a saved scenario with its files, becomes a data set of its own."""
        self._add(data_set_of(data_set_id, uploads, self.folder))

    def add_demo(self) -> None:
        self._add(demo_data_set(self.folder))

    def open_follow_up(self, review: SavedResult) -> None:
        """The meta since a reviewed patch, as a data set on which to try the next one."""
        files = files_under(self.folder.result_folder(review.id))
        self.upload(review.id, [file for file in files if not file[0].startswith("tables/")])

    def edit(self, data_set_id: str, label: str, change: Callable[[DataSet], DataSet | None]) -> None:
        """Change a data set, as one step that undo calls `label`. If `change` gives None, the data set is removed."""

        def edited(work: Work) -> Work:
            if (before := work.data_set(data_set_id)) is None or (after := change(before)) == before:
                return work
            step = UndoStep(id=_new_id(), label=label, data_set=data_set_id, before=before)
            return _with_step(work.with_data_set(data_set_id, after), step)

        self.folder.update(edited)

    def offer(self, data_set_id: str, role: Role, uploads: Sequence[Upload]) -> None:
        """Have uploads wait, in place of any that waited before. The data set is as it was until `accept`."""
        self.cache.forget_errors()  # one may be a file that had gone missing
        self.fill(data_set_id, "upload", **dict(sorted_files(uploads, self.folder, role)))

    def accept(self, data_set_id: str, offer: Offer) -> str:
        """Take the waiting uploads in this way, if that is still what it would do."""

        def accepted(data: DataSet) -> DataSet:
            if offer.error or offer not in offers:
                raise InputError("the data set has changed since these files were checked; look again")
            return with_upload(data, offer.replaced)

        if (data := self.work.data_set(data_set_id)) is None or not data.forms.upload.every_file:
            return ""
        names = listed([file.name for _, file in data.forms.upload.every_file], 2)
        offers = offers_for(self.loaded(data))
        self.edit(data_set_id, f"add {names}", accepted)
        return f"Added {names}."

    def draft_tables(self, data_set_id: str, uploads: Sequence[Upload]) -> None:
        """Put measured matchups in the form. No attachment is replaced, since an earlier patch may read it."""
        if data := self.work.data_set(data_set_id):
            taken, kept = [file.name for file in data.attachments], self.folder.keep(uploads)
            files = [
                each if each in data.attachments else each.replace(name=unused_name(each.name, taken)) for each in kept
            ]
            self.fill(data_set_id, "draft", uploaded=files, tables=[file.name for file in files])

    def fill(self, data_set_id: str, form: Form, **fields: Any) -> None:
        """Change fields of a form, which is no step to undo."""

        def filled(work: Work) -> Work:
            if (data := work.data_set(data_set_id)) is None:
                return work
            forms = data.forms.replace(**{form: getattr(data.forms, form).replace(**fields)})
            return work.with_data_set(data_set_id, data.replace(forms=forms))

        self.folder.update(filled)

    def add_drafted(self, data_set_id: str, patch_id: str | None = None) -> str:
        """Put the form's change into a patch, or into a new one, and clear the form. Say what the change replaced."""
        if (data := self.work.data_set(data_set_id)) is None:
            return ""
        draft, new_id = data.forms.draft, _new_id()
        held = {change.id: change for patch in data.patches if patch.id == patch_id for change in patch.changes}
        is_edit = draft.editing in held
        change = Change(id=draft.editing if is_edit else _new_id(), keys=keys_of(draft, self.loaded(data).choices))

        def add(data: DataSet) -> DataSet:
            data = data.replace(attachments=tuple(dict.fromkeys([*data.attachments, *draft.uploaded])))
            return edits.with_change(data, patch_id, change) if patch_id else edits.with_patch(data, new_id, [change])

        if (patch := (changed := add(data)).patch(patch_id or new_id)) is None:
            raise InputError("that patch has been removed")
        if is_edit and changed != data and (same := edits.duplicate_of(changed, patch.changes, patch.id)):
            raise InputError(f"{patch.heading} would then be the same as {same.heading}")
        try:
            self.loaded(changed).preview()
        except InputError:  # which may be another patch's fault
            if error := self.loaded(changed).error_in(patch):
                raise error from None
        self.edit(data_set_id, f"{'edit' if is_edit else 'add'} {change.event.title}", add)
        self.fill(data_set_id, "draft", **dict(cleared(draft)))
        gone = [old.event.title for old in held.values() if old.id != change.id and old not in patch.changes]
        return f"This takes the place of {listed([f'“{title}”' for title in gone])}." if gone else ""

    def save_row(self, data_set_id: str) -> None:
        """Save the calendar's form as the row that it edits, or as a new one, and clear it."""
        if data := self.work.data_set(data_set_id):
            row, series = data.forms.row, self.loaded(data).in_files
            label = f"{'edit' if row.id else 'add'} the calendar's {row.label or row.kind}"
            self.edit(data_set_id, label, lambda data: with_row(data, row.replace(id=row.id or _new_id()), series))
            self.fill(data_set_id, "row", **dict(CalendarRow()))

    def adopt(self, recommendation: SavedResult) -> None:
        """Add a recommended patch, unless it answers another question than the one that is asked now."""

        def add(data: DataSet) -> DataSet:
            if not self.loaded(data).is_current(recommendation):
                raise InputError("this recommendation is out of date; search again")
            patch_id = digest_of([recommendation.id, data.letters_used])
            changes = [change.replace(id=f"{patch_id}.{change.id}") for change in recommendation.changes]
            return edits.with_patch(data, patch_id, changes)

        self.edit(recommendation.data_set, "add the recommended patch", add)

    def undo(self, step_id: str) -> None:
        """Take back the latest action, if it is this one."""

        def undone(work: Work) -> Work:
            if not work.steps or (step := work.steps[-1]).id != step_id:
                return work
            before, now = step.before, work.data_set(step.data_set)
            if before and now and before.renames == now.renames:
                before = before.replace(forms=now.forms)
            return work.with_data_set(step.data_set, before).replace(steps=work.steps[:-1], in_use=step.data_set)

        self.folder.update(undone)

    def start(self, data_set_id: str, study: Study) -> None:
        """Start a study as the forms stand, unless one is running."""
        if data := self.work.data_set(data_set_id):
            self.runner.start(self.loaded(data).request(study))

    def keep(self, saved: SavedResult) -> None:
        """Record a study's result beside the earlier ones, and show it."""
        self.folder.update(lambda work: work.replace(results=(*work.results, saved)))
        self.fill(saved.data_set, "asked", shown="")

    def _add_launch_of(self, engine: UserEngine) -> None:
        """The engine's own data set keeps its patches when the engine changes, and gets the new matchups."""

        def measured_again(data: DataSet) -> DataSet:
            return data.replace(files=tuple({file.name: file for file in (*data.files, *new.files)}.values()))

        self._add(new := engine_data_set(engine, self.folder))
        self.edit(new.id, "measure the engine's matchups again", measured_again)

    def _add(self, new: DataSet) -> None:
        def added(work: Work) -> Work:
            if work.data_set(new.id):
                return work
            named = new.replace(name=unused_name(new.name, (data.name for data in work.data_sets)))
            step = UndoStep(id=_new_id(), label=f"add {named.name}", data_set=new.id)
            return _with_step(work.with_data_set(new.id, named), step)

        self.folder.update(lambda work: added(work).replace(in_use=new.id))


def _with_step(work: Work, step: UndoStep) -> Work:
    """Add a step to undo, and drop the results of any data set that no undo can bring back now."""
    work = work.replace(steps=(*work.steps, step)[-MOST_STEPS:])
    known = {data.id for data in work.every_version}
    return work.replace(results=tuple(each for each in work.results if each.data_set in known))


def _new_id() -> str:
    return uuid.uuid4().hex[:8]

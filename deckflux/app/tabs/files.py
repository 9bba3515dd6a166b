"""The Data tab's uploads: a new data set, further files for the one in use, and an example of each kind of file."""

import tomllib
from functools import partial
from io import StringIO
from pathlib import Path

import pandas as pd
import streamlit as st

from deckflux.app import show
from deckflux.app.model import edits
from deckflux.app.model.offers import Offer, offers_for
from deckflux.app.model.opening import DEMO
from deckflux.app.model.work import Files, Role
from deckflux.app.model.workspace import Workspace
from deckflux.app.widgets import View, button, show_outcome, uploader, wait_for
from deckflux.app.wording import error_text
from deckflux.core.words import counted, listed

EXAMPLES = tomllib.loads(Path(__file__).with_name("examples.toml").read_text("utf-8"))

_MOST_UNFOLDED = 4


def draw_new_data(workspace: Workspace) -> None:
    about = "CSV, Excel, JSON, text or zip. The files stay on the computer that runs deckflux."
    label = (
        "**New data, or a saved scenario.** Give data, deck lists and card data at once; they become a new data set."
    )
    uploader(label, "new data", workspace.upload, "new data", help=about)
    if not workspace.work.data_set(DEMO):
        button("Bring back the demo", "demo", workspace.add_demo, type="tertiary")
    if (panel := st.expander("An example of each kind of file", key="examples", on_change="rerun")).open:
        with panel:
            show.small_print("Any one of the first four is enough to start. The numbers are invented.")
            for name, example in EXAMPLES.items():
                words, table = st.columns([2, 3])
                with words:
                    show.say(example["title"], "name")
                    show.say(example["about"])
                    show.download(name, example["text"], name)
                with table:
                    show.whole_table(pd.read_csv(StringIO(example["text"]), dtype=str, nrows=4).fillna(""))


def draw_files(view: View, role: Role, label: str, about: str) -> None:
    """The data set's files of one role, an uploader for more, and the check of those that wait."""
    files = view.data.files_as(role)
    with st.container(gap=None):
        place = st.container(gap=None)
        if len(files) > _MOST_UNFOLDED:
            place = st.expander(counted(len(files), "file"), key=view.key(role, "shown"), on_change="rerun")
        with place:
            for file in files:
                with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                    show.say(file.name)
                    remove = partial(view.edit, f"remove {file.name}", edits.without_files, role, [file])
                    button("Remove", view.key("remove", role, file.name, file.digest), remove, type="tertiary")
        if len(files) > 1:
            remove = partial(view.edit, f"remove {len(files)} files", edits.without_files, role, files)
            button("Remove these files", view.key("remove", role), remove, type="tertiary")
    uploader(
        label, view.key(role), lambda _, uploads: view.workspace.offer(view.data.id, role, uploads), role, help=about
    )


def draw_check(view: View) -> None:
    """What the waiting files would do, with a button for each way to take them."""
    show_outcome("check")
    if not (waiting := view.data.forms.upload.every_file):
        return
    with st.container(border=True, key="check"):
        show.say(f"Not in use yet: {listed(list(dict.fromkeys(file.name for _, file in waiting)), 4)}", "name")
        wait_for(lambda: offers_for(view.loaded), "Checking the files")
        offers = offers_for(view.loaded)
        for place, offer in enumerate(offers):
            _offer(view, offer, view.key("accept", place))
        button("Discard the upload", view.key("discard"), partial(view.show_form, "upload", Files()))


def _offer(view: View, offer: Offer, key: str) -> None:
    old = listed([file.name for _, file in offer.replaced], 3)
    with st.container(gap="xsmall"):
        if offer.error:
            show.say(f"This cannot be added, and your data is as it was. {error_text(offer.error)}", "problem")
        else:
            show.say(f"In place of {old}:" if old else "Added to what is there:")
            show.bullets([*offer.gains, *offer.losses])
        show.warnings(offer.notes)
        if not offer.error:
            accept = partial(view.workspace.accept, view.data.id, offer)
            button("Replace" if old else "Add", key, accept, "check", type="secondary" if offer.losses else "primary")

"""Drive the app's page without a browser, as a designer would."""

import html
import re
import time
from pathlib import Path

from streamlit.testing.v1 import AppTest

from deckflux.app.launcher import SCRIPT
from deckflux.app.state import DATA, PATCH


def uploads(*paths):
    return [(Path(path).name, Path(path).read_bytes()) for path in paths]


class Designer:
    def __init__(self):
        self.app, self.tab = AppTest.from_file(str(SCRIPT), default_timeout=120), DATA
        self.run()

    @property
    def state(self):
        return self.app.session_state["state"]

    @property
    def workspace(self):
        return self.state.workspace

    def run(self):
        self.app.session_state["tab"] = self.tab
        self.app.run()
        self.tab = self.app.session_state["tab"]
        assert not self.app.exception
        assert "fault in deckflux" not in self.text()
        return self

    def open(self, tab):
        self.tab = tab
        return self.run()

    def widget(self, kind, label):
        return next(each for each in getattr(self.app, kind) if each.label.startswith(label))

    def set(self, kind, label, value):
        self.widget(kind, label).set_value(value)
        return self.run()

    def press(self, label):
        assert not self.widget("button", label).disabled
        self.widget("button", label).click()
        return self.run()

    def wait(self):
        while self.state.job and self.state.job.running:
            time.sleep(0.02)
        return self.run()

    def upload(self, files, lists=False):
        self.open(DATA).app.file_uploader[int(lists)].set_value([(*file, "text/plain") for file in files])
        return self.run()

    def try_card(self, card):
        return self.open(PATCH).set("selectbox", "Card", card).press("Try")

    def try_deck(self, deck):
        if any(radio.label == "What to change" for radio in self.open(PATCH).app.radio):
            self.set("radio", "What to change", "A whole deck")
        return self.set("selectbox", "Deck", deck).press("Try")

    def keep_studies_small(self):
        self.workspace.edit(
            settings=self.workspace.work.settings | {"players": 500, "replicates": 2, "uncertainty.draws": 5}
        )
        return self

    def markup(self, kind=""):
        blocks = (block.proto.body for block in self.app.get("html"))
        return [block for block in blocks if f'class="df{" df-" * bool(kind)}{kind}' in block]

    def text(self, kind=""):
        """What the page says: all of it, or its blocks of one kind, such as "answer" or "problem"."""
        return "\n".join(html.unescape(re.sub(r"<[^>]+>", " ", block)).strip() for block in self.markup(kind))

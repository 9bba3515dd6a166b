"""Drive the app as a designer would: its model directly, or its page without a browser."""

import html
import re
from pathlib import Path

from streamlit.testing.v1 import AppTest

from deckflux.app.model.offers import offers_for
from deckflux.app.model.studies import answer
from deckflux.app.model.workspace import Workspace
from deckflux.app.widgets import DATA

SMALL = {"players": 500, "replicates": 2, "uncertainty.draws": 3}

# A flag, a scenario's table or key, or a command, with some of the sentence around it.
COMMAND_LINE = re.compile(
    r".{0,60}(?:(?<![\w-])--[a-z]|\[(?:meta|rules|behaviour|patches|bans|uncertainty)]|\b(?:meta|rules|behaviour)\.(?!csv)[a-z]"
    r"|(?<![\w.])[a-z_]+ = |[`“>]deckflux \w|`[a-z_]+`|<code>|command line).{0,60}"
)


def uploads(*paths):
    return [(Path(path).name, Path(path).read_bytes()) for path in paths]


class Desk(Workspace):
    """A workspace with short ways to act on the data set in use."""

    @property
    def data(self):
        return self.work.current

    @property
    def now(self):
        return self.loaded(self.data)

    def do(self, change, *arguments, **keywords):
        self.edit(self.data.id, change.__name__, lambda data: change(data, *arguments, **keywords))

    def set(self, **fields):
        self.do(lambda data: data.replace(**fields))

    def offers(self, role, files):
        self.offer(self.data.id, role, files)
        return offers_for(self.now)

    def add_files(self, role, files):
        """In place of the files of the same name, if there are any."""
        offers, names = self.offers(role, files), {name for name, _ in files}
        offer = next((each for each in offers if {file.name for _, file in each.replaced} & names), offers[0])
        assert not offer.error, offer.error
        self.accept(self.data.id, offer)

    def save(self, row=None, **fields):
        """A row of the calendar: a new one, or `row` with these fields."""
        self.fill(self.data.id, "row", **dict(row or ()) | fields)
        self.save_row(self.data.id)

    def keep_studies_small(self):
        self.set(settings=self.data.settings | SMALL)

    def try_change(self, letter=None, **draft):
        self.fill(self.data.id, "draft", **draft)
        return self.add_drafted(self.data.id, letter and self.patch(letter).id)

    def patch(self, letter):
        return next(patch for patch in self.data.patches if patch.letter == letter)

    def events(self):
        return {patch.letter: patch.events for patch in self.data.patches}

    def study(self, name):
        """As the other process would run it."""
        self.keep(saved := answer(self.now.request(name), self.now.bundle, self.folder, lambda *_: None))
        prose = re.sub(r"(?s)<(style|svg|pre)\b.*?</\1>", "", self.folder.report_of(saved))
        assert not (found := COMMAND_LINE.findall(prose)), found
        return saved

    def take_back(self):
        self.undo(self.work.steps[-1].id)


def _page(workspace):
    from deckflux.app.page import draw

    draw(workspace)


class Designer:
    def __init__(self, desk, tab=DATA, panels=()):
        self.app, self.tab = AppTest.from_function(_page, default_timeout=120, args=(desk,)), tab
        self.panels = [f"{desk.data.id} {panel}" for panel in panels]  # which are held open
        self.run()

    def run(self):
        self.app.session_state["tab"] = self.tab
        for panel in self.panels:
            self.app.session_state[panel] = True
        self.app.run()
        self.tab = self.app.session_state["tab"]
        assert not self.app.exception, self.app.exception
        assert "fault in deckflux" not in self.text(), "see the captured log"
        assert not (found := COMMAND_LINE.findall(self.text())), found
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

    def upload(self, files, label="**New data"):
        return self.set("file_uploader", label, [(*file, "text/plain") for file in files])

    def markup(self, kind=""):
        start = f'class="df df-{kind}' if kind else 'class="df'
        return [body for block in self.app.get("html") if start in (body := block.proto.body)]

    def text(self, kind=""):
        """What the page says: all of it, or its blocks of one kind, such as "answer" or "problem"."""
        blocks = (html.unescape(re.sub(r"<[^>]+>", " ", block)) for block in self.markup(kind))
        return "\n".join(" ".join(block.split()) for block in blocks)

"""The main path and all that needs a browser, 1024 px wide, in real headless Chromium against `deckflux app` itself."""

import html
import http.client
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from deckflux.app.model import edits
from support.app import Desk
from support.scenarios import expected
from support.tasks import has_ended, wait_until

PATIENCE = 60_000  # ms

# The labels, buttons and tabs that are wider than their place, or that reach past the window.
CUT_LABELS = """[...document.querySelectorAll("label, label *, button, button *, summary *, [role=tablist]")]
    .filter(each => each.innerText && each.clientWidth > 1 && each.checkVisibility())
    .filter(each => each.scrollWidth > each.clientWidth + 2 || each.getBoundingClientRect().right > innerWidth)
    .map(each => each.innerText)"""

# The command, in a process that refuses and reports any look-up of, or connection to, another host.
WATCHED_COMMAND = """
import sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0] if event.startswith("socket.get") else arguments[1][0]
        if host != "127.0.0.1":
            print("REACHED FOR", host, file=sys.stderr, flush=True)
            raise OSError("no network in this test")

sys.addaudithook(watch)
from deckflux.cli import main
main(["app", "--port", "0", "--no-browser"])
"""


@pytest.fixture
def server(tmp_path):
    """It runs beside a user's own analysis.py, and with no proxy to hide behind."""
    (home := tmp_path / "home").mkdir()
    (home / "analysis.py").write_text("raise SystemExit('the wrong analysis')")
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment["LOKY_MAX_CPU_COUNT"] = "1"  # these studies are too small to pay for more processes
    with (home / "server.log").open("w") as log:
        process = psutil.Popen(
            [sys.executable, "-c", WATCHED_COMMAND], cwd=home, env=environment, stdout=subprocess.PIPE, stderr=log
        )
    with process:
        yield process
        process.kill()


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page(
            viewport={"width": 1024, "height": 700}, reduced_motion="reduce"
        )
        page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        yield page


def download(page, label, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).first.click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def status_of_a_call_from_another_site(address):
    """Left to itself, Streamlit answers this by asking a web service for the machine's external address."""
    headers = {"Connection": "Upgrade", "Upgrade": "websocket", "Origin": "http://another-site.invalid"}
    headers |= {"Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA=="}
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=60)
    connection.request("GET", "/_stcore/stream", headers=headers)
    return connection.getresponse().status


def press(page, label):
    page.get_by_role("button", name=label, exact=True).first.click()


def click_twice(page, label, between):
    """Two clicks on one spot, as a double click reaches a page that is redrawn between them."""
    expect(page.locator("[data-test-script-state=notRunning]")).to_be_visible()
    button = page.get_by_role("button", name=label, exact=True).first
    button.hover()
    box, now, devtools = button.bounding_box(), time.time(), page.context.new_cdp_session(page)
    for count in (1, 2):
        for kind in ("mousePressed", "mouseReleased"):
            where = {"x": box["x"] + 9, "y": box["y"] + box["height"] / 2, "timestamp": now + 0.2 * count}
            devtools.send("Input.dispatchMouseEvent", {"type": kind, "button": "left", "clickCount": count} | where)
        between()


def open_tab(page, name, shows):
    page.get_by_role("tab", name=name, exact=True).click()
    expect(page.get_by_text(shows).first).to_be_visible()
    assert page.evaluate(CUT_LABELS) == []


def fill(page, label, text):
    page.get_by_role("textbox", name=label).fill(text)
    page.keyboard.press("Enter")


def build_a_patch(page, meta, desk):
    page.locator("input[type=file]").first.set_input_files(sorted(Path(meta["data"]).iterdir(), reverse=True))
    expect(page.get_by_text("6 of the data's 6 decks are simulated")).to_be_visible()
    desk.keep_studies_small()
    page.locator("input[type=file]").nth(2).set_input_files(meta["decks"])
    press(page, "Add")
    expect(page.get_by_text("4 of them have a list")).to_be_visible()
    open_tab(page, "Recommend", "Nerfs only")
    fill(page, "Largest share", "21")

    open_tab(page, "Patches", "Costs 7. Played in Tempo Rogue and Zoo Warlock.")
    page.get_by_role("textbox", name="New cost").fill("200")  # and the click is what leaves the field
    press(page, "Try it")
    expect(page.get_by_role("alert")).to_contain_text("from 0 to 100, not '200'")
    fill(page, "New cost", "8")
    share = expected(meta, [{"kind": "nerf", "card": "Mare", "cost": 8}]).shares[-1, 0]
    click_twice(page, "Try it", expect(page.get_by_text(f"it has {share:.{int(share < 0.05)}%} of play")).to_be_visible)
    desk.try_change("A", card_action="stats")
    page.get_by_text("Its stats").click()
    expect(page.get_by_text("A · Mare: costs 8; Mare: −1 stat point", exact=True)).to_be_visible()
    click_twice(page, "Remove", expect(page.get_by_text("A · Mare: −1 stat point", exact=True)).to_be_visible)
    assert page.evaluate(CUT_LABELS) == []
    assert (desk.data.forms.goals.max_share, desk.work.steps[-1].label) == ("21", "remove Mare: costs 8")


def stop_a_study_while_files_are_read(page, server, desk):
    desk.do(edits.with_setting, "players", 1_000_000)
    press(page, "Run the full study")
    expect(page.get_by_text("Full study: playing")).to_be_visible()
    expect(page.get_by_text("Out of date")).to_be_visible()
    (worker,) = (each for each in server.children() if "resource_tracker" not in " ".join(each.cmdline()))
    desk.set(options={"prior_games": "5"})
    with desk.folder._lock:  # without which no reading can end
        page.get_by_text("Size of the full study").click()
        expect(page.get_by_text("Reading the files")).to_be_visible()
        press(page, "Stop")
        expect(page.get_by_role("button", name="Stop")).to_have_count(0)
        wait_until(lambda: has_ended(worker), seconds=10)
    expect(page.get_by_text("The full study was stopped")).to_be_visible()
    desk.take_back()
    desk.take_back()


@pytest.mark.slow
def test_from_an_upload_to_a_report_that_outlasts_a_reload(server, page, meta, tmp_path):
    home, requests = tmp_path / "home", []
    page.context.on("request", lambda request: requests.append(request.url))
    page.on("websocket", lambda socket: requests.append(socket.url))
    found = re.search(r"http://[\d.:]+", server.stdout.readline().decode())
    assert found, (home / "server.log").read_text()
    page.goto(address := found[0])
    expect(page.get_by_text("This is an invented card game")).to_be_visible()
    expect(page.get_by_role("button", name="Deploy")).to_have_count(0)
    build_a_patch(page, meta, desk := Desk(home / "deckflux-app"))  # a second app, which spares some clicks
    press(page, "Run the full study")
    answer = page.frame_locator("iframe").locator(".answer").inner_text()
    stop_a_study_while_files_are_read(page, server, desk)

    page.reload()
    expect(page.frame_locator("iframe").locator(".answer")).to_have_text(answer)
    expect(page.frame_locator("iframe").get_by_text("tables/roles.csv")).to_be_visible()  # where a cut is told
    expect(page.get_by_text("Out of date")).to_have_count(0)
    assert html.escape(answer.splitlines()[-1]) in download(page, "Report", tmp_path).read_text("utf-8")
    bundle = zipfile.ZipFile(download(page, "with its data", tmp_path))
    assert download(page, "file alone", tmp_path).read_bytes() == bundle.read("scenario.toml")

    hosts = {urlsplit(url).netloc for url in requests if not url.startswith(("data:", "blob:", "about:"))}
    assert hosts == {urlsplit(address).netloc}
    assert {each.laddr.ip for each in server.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    assert status_of_a_call_from_another_site(address) == 403
    assert not re.search("REACHED FOR|Traceback", (home / "server.log").read_text())

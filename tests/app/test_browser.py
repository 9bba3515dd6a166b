"""The main path, in real headless Chromium against `deckflux app` itself."""

import html
import http.client
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from support.scenarios import expected

PATIENCE = 120_000  # ms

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
def page():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        page = playwright.chromium.launch(executable_path=chromium, args=flags).new_page(
            viewport={"width": 1400, "height": 1000}
        )
        page.set_default_timeout(PATIENCE)
        expect.set_options(timeout=PATIENCE)
        yield page


@pytest.fixture
def server(page, tmp_path):
    """Its address and process. It runs beside a user's own analysis.py, and with no proxy to hide behind."""
    home = tmp_path / "home"
    home.mkdir()
    (home / "analysis.py").write_text("raise SystemExit('the wrong analysis')")
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    environment["TMPDIR"] = str(tmp_path)
    with (tmp_path / "server.log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, "-c", WATCHED_COMMAND], cwd=home, env=environment, stdout=subprocess.PIPE, stderr=log
        )
    with process:
        try:
            address = re.search(r"http://[\d.:]+", process.stdout.readline().decode())
            assert address, (tmp_path / "server.log").read_text()
            yield address[0], psutil.Process(process.pid)
        finally:
            process.kill()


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


@pytest.mark.slow
def test_from_an_upload_to_a_report_that_the_command_line_repeats(page, server, meta, cli, tmp_path):
    (address, process), requests = server, []
    page.context.on("request", lambda request: requests.append(request.url))
    page.on("websocket", lambda socket: requests.append(socket.url))
    page.goto(address)
    expect(page.get_by_text("In use: the demo")).to_be_visible()
    page.get_by_role("button", name="Look at the meta").click()
    expect(page.get_by_text("Tempo Corsair is the most played deck")).to_be_visible()
    expect(page.get_by_role("tabpanel").locator("img")).to_have_count(5)  # tiers, matchups, shares, entropy, AIS
    expect(page.get_by_role("button", name="Deploy")).to_have_count(0)

    page.get_by_role("tab", name="Data").click()
    data, lists = (page.locator("input[type=file]").nth(number) for number in range(2))
    data.set_input_files(sorted(Path(meta["data"]).iterdir(), reverse=True))
    expect(page.get_by_text("6 archetypes in 1 period")).to_be_visible()
    lists.set_input_files(meta["decks"])
    expect(page.get_by_text("4 of 6 decks have a list")).to_be_visible()

    page.get_by_role("tab", name="Build a patch").click()
    expect(page.get_by_text("Costs 7. Played in Tempo Rogue, Zoo Warlock.")).to_be_visible()
    page.get_by_role("button", name="Try it").click()
    share = expected(meta, [{"kind": "nerf", "card": "Mare", "cost": 8}]).shares[-1, 0]
    expect(page.get_by_text(f"Tempo Rogue holds {share:.1%} of play")).to_be_visible()

    page.get_by_role("button", name="Run the full study").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    answer = page.frame_locator("iframe").locator(".answer").inner_text()
    report, bundle = download(page, "Download the report", tmp_path), download(page, "with its data", tmp_path)
    zipfile.ZipFile(bundle).extractall(tmp_path / "unzipped")
    assert download(page, "file alone", tmp_path).read_bytes() == (tmp_path / "unzipped/scenario.toml").read_bytes()
    assert html.escape(answer) in report.read_text("utf-8")
    assert cli("run", "unzipped/scenario.toml", "--out", "again").code == 0
    assert (tmp_path / "again/report.html").read_text("utf-8") == report.read_text("utf-8")

    hosts = {urlsplit(url).netloc for url in requests if not url.startswith(("data:", "blob:", "about:"))}
    assert hosts == {urlsplit(address).netloc}
    assert {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}
    assert status_of_a_call_from_another_site(address) == 403
    log = (tmp_path / "server.log").read_text()
    assert "REACHED FOR" not in log
    assert "Traceback" not in log

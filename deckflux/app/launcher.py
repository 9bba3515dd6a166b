"""Start the page's server, with everything in Streamlit that would reach the network switched off."""

import gc
import os
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from deckflux import scenarios
from deckflux.core.errors import InputError
from deckflux.io.limits import MAX_FILE_BYTES

SCRIPT = Path(__file__).parent / "script" / "deckflux_page.py"
USUAL_PORT = 8501
LOOPBACK = ("127.0.0.1", "localhost", "::1")

_SETTINGS: dict[str, Any] = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",  # a fault of ours goes to the terminal, not to the page
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "global.developmentMode": False,
    "global.disableWidgetStateDuplicationWarning": True,  # see `widgets.bound`
    "logger.hideWelcomeMessage": True,
    "logger.level": "warning",
    "runner.fastReruns": False,  # so that a run of the page ends before the next begins
    "runner.magicEnabled": False,
    "server.baseUrlPath": "",
    "server.fileWatcherType": "none",
    "server.headless": True,  # which also drops the first run's request for an e-mail address
    "server.maxUploadSize": MAX_FILE_BYTES // 10**6,
    "theme.base": "light",
    "theme.baseFontSize": 15,
    "theme.primaryColor": "#0072b2",
    "theme.textColor": "#1f2933",
}


def serve(folder: Path, engine: Path | None, host: str, port: int | None, when_ready: Callable[[str], None]) -> None:
    """Serve the page on the work in `folder` until Ctrl-C. `when_ready` is called with its address once it answers."""
    from streamlit import net_util
    from streamlit.web import bootstrap

    port = _free_port(host, port)
    # Streamlit has no setting for this: it asks a web service for our address when another site's page calls.
    vars(net_util).update(get_external_ip=lambda: None, get_internal_ip=lambda: None)
    settings = _SETTINGS | {"server.address": host, "server.port": port}
    if host in LOOPBACK:
        settings["server.allowedHosts"] = list(LOOPBACK)
    bootstrap.load_config_options(settings)
    _warm_up(arguments := [str(path) for path in (folder, engine) if path])
    threading.Thread(target=_announce, args=(host, port, when_ready), daemon=True).start()
    bootstrap.run(str(SCRIPT), False, arguments, settings)


def _free_port(host: str, wanted: int | None) -> int:
    """The port asked for; or the usual one, and any other if that is taken."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in (USUAL_PORT, 0) if wanted is None else (wanted,):
        try:
            with socket.create_server((host, port), family=family) as probe:
                return int(probe.getsockname()[1])
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
    where = host if wanted is None else f"{host}, port {wanted}"
    raise InputError(f"cannot listen on {where}: {reason}", option="port", advice="give another --host or --port")


def _warm_up(arguments: list[str]) -> None:
    """Open the folder and load the compiled match code now, so that the first click is as quick as the rest."""
    from deckflux.app.page import workspace_in
    from deckflux.studies.whatif import run

    # A stopped study leaves its workers' locks for loky to clear up, which is nothing to warn of.
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]))
    workspace_in(*arguments).runner.warm_up()
    run(scenarios.FOLDER / "demo.toml", agents=False, settings={"uncertainty.draws": 0})
    gc.freeze()  # Streamlit collects garbage after every click, and need not look through the libraries each time


def _announce(host: str, port: int, when_ready: Callable[[str], None]) -> None:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    while True:
        try:
            socket.create_connection((host, port), timeout=1).close()
            break
        except OSError:
            time.sleep(0.1)
    when_ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")

"""Install deckflux as users do, outside the checkout and with only its required dependencies, and try it.

    python scripts/check_package.py [--python PYTHON] [wheel] [sdist] [git]

The interpreter gets a fresh environment, and in it the wheel, the sdist and the git URL of the last commit in turn.
This needs a package index and takes minutes, so CI runs tests/manual/test_package.py instead.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
_KINDS = ("wheel", "sdist", "git")
_OWN_MODULES = ("analysis.py", "sim.py", "scenarios.py")
_PROGRAM = """\
import deckflux

right: str = deckflux.demo().focus
wrong: int = deckflux.demo().answer
"""


def run(*command: str | Path, folder: Path, code: int = 0) -> str:
    environment = {key: value for key, value in os.environ.items() if key not in ("PYTHONPATH", "MYPYPATH")}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    require(done.returncode == code, f"{command} exited with {done.returncode}", done.stdout + done.stderr)
    return done.stdout + done.stderr


def require(holds: bool, failure: str, output: str = "") -> None:
    if not holds:
        sys.exit(f"FAILED: {failure}\n{output}")


def build(scratch: Path) -> dict[str, str]:
    """What pip is given for each way to install, all from the last commit."""
    run("git", "clone", "--quiet", CHECKOUT, "clone", folder=scratch)
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", "clone", folder=scratch)
    (wheel,), (sdist,) = scratch.glob("dist/*.whl"), scratch.glob("dist/*.tar.gz")
    return {"wheel": str(wheel), "sdist": str(sdist), "git": f"git+{(scratch / 'clone').as_uri()}"}


def check_demo(python: Path, folder: Path) -> None:
    for name in _OWN_MODULES:
        (folder / name).write_text("raise SystemExit('deckflux imported a module of the user')\n")
    run(python, "-m", "deckflux", "demo", folder=folder)  # unlike the script, -m puts this folder first on the path
    require("Tempo Corsair" in (folder / "deckflux-demo/report.html").read_text("utf-8"), "the report is empty")
    run(python.with_name("deckflux"), "init", "mine", folder=folder)


def check_missing_extras(python: Path, folder: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as own:  # so that nobody's real scheduler can be reached
        address = f"tcp://127.0.0.1:{own.getsockname()[1]}"
        commands = {"app": ["app", "--no-browser"], "cluster": ["run", "mine/scenario.toml", "--scheduler", address]}
        for extra, arguments in commands.items():
            output = run(python.with_name("deckflux"), *arguments, folder=folder, code=2)
            require("pip install" in output and f"[{extra}]" in output, f"no install command for {extra}", output)


def check_types(python: Path, folder: Path) -> None:
    (folder / "program.py").write_text(_PROGRAM)
    output = run(sys.executable, "-m", "mypy", "--python-executable", python, "program.py", folder=folder, code=1)
    require("program.py:4: error" in output and "Found 1 error" in output, "mypy does not see the types", output)


def check(interpreter: Path, sources: dict[str, str], scratch: Path) -> None:
    run(interpreter, "-m", "venv", "environment", folder=scratch)
    python = scratch / "environment" / ("Scripts" if os.name == "nt" else "bin") / "python"
    for kind, source in sources.items():
        folder = scratch / kind
        folder.mkdir()
        run(python, "-m", "pip", "install", "--no-compile", source, folder=folder)
        check_demo(python, folder)
        if kind == "wheel":
            check_types(python, folder)
            check_missing_extras(python, folder)
        about = "import mesa, platform; print(f'Python {platform.python_version()}, Mesa {mesa.__version__}')"
        print(f"ok: {kind}, {run(python, '-c', about, folder=folder).strip()}", flush=True)
        run(python, "-m", "pip", "uninstall", "--yes", "deckflux", folder=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", help="by default, all three")
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    asked = parser.parse_args()
    interpreter = shutil.which(asked.python) or parser.error(f"no interpreter at {asked.python}")
    if not set(asked.kinds) <= set(_KINDS):
        parser.error(f"the kinds are {', '.join(_KINDS)}")
    with tempfile.TemporaryDirectory() as scratch:
        sources = build(Path(scratch))
        check(Path(interpreter).absolute(), {kind: sources[kind] for kind in asked.kinds or _KINDS}, Path(scratch))


if __name__ == "__main__":
    main()

"""Install deckflux as users do, outside the checkout and with only its required dependencies, and try it.

    python scripts/check_package.py [--python PYTHON] [CHECK ...]

    wheel, sdist, git   pip installs that form of the last commit
    linkless            an editable install of a clone without symbolic links, as Git makes on Windows
    lowest              every command, then the cluster's tests, with each dependency at its lower bound
    mesa                tests/sim/test_mesa.py on the oldest Mesa and on the newest, which needs Python 3.12 or later

Run `lowest` on the oldest Python that deckflux supports, for which the old versions have wheels.
This needs a package index and takes minutes, so CI runs tests/manual/test_package.py instead.
"""

import argparse
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
_INSTALLS = ("wheel", "sdist", "git", "linkless")
_CHECKS = (*_INSTALLS, "lowest", "mesa")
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


def build(scratch: Path) -> dict[str, list[str]]:
    """What pip is given for each way to install, all from the last commit."""
    run("git", "clone", "--quiet", CHECKOUT, "clone", folder=scratch)
    run("git", "clone", "--quiet", "--config", "core.symlinks=false", CHECKOUT, "linkless-clone", folder=scratch)
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", "clone", folder=scratch)
    (wheel,), (sdist,) = scratch.glob("dist/*.whl"), scratch.glob("dist/*.tar.gz")
    return {
        "wheel": [str(wheel)],
        "sdist": [str(sdist)],
        "git": [f"git+{(scratch / 'clone').as_uri()}"],
        "linkless": ["--editable", str(scratch / "linkless-clone")],
    }


def new_environment(interpreter: Path, folder: Path) -> Path:
    run(interpreter, "-m", "venv", folder, folder=folder.parent)
    return folder / ("Scripts" if os.name == "nt" else "bin") / "python"


def install(python: Path, *requirements: str) -> None:
    run(python, "-m", "pip", "install", "--no-compile", *requirements, folder=python.parent)


def versions(python: Path) -> str:
    about = "import mesa, platform; print(f'Python {platform.python_version()}, Mesa {mesa.__version__}')"
    return run(python, "-c", about, folder=python.parent).strip()


def requirements(clone: Path, extra: str | None = None) -> list[str]:
    project = tomllib.loads((clone / "pyproject.toml").read_text("utf-8"))["project"]
    return list(project["optional-dependencies"][extra] if extra else project["dependencies"])


def at_lower_bound(requirement: str) -> str:
    """`mesa>=3.3.1,<4` gives `mesa==3.3.1`. Unlike a resolver's lowest choice, a bound that cannot be met fails."""
    bound = re.match(r"([\w.-]+)>=([\d.]+)", requirement) or sys.exit(f"FAILED: {requirement} has no lower bound")
    return f"{bound[1]}=={bound[2]}"


def run_tests(python: Path, clone: Path, file: str) -> None:
    """On the installed deckflux: the clone's own is not on the import path."""
    install(python, "pytest", "hypothesis")
    run(python, "-m", "pytest", "-q", clone / file, folder=python.parent)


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


def check_installs(python: Path, sources: dict[str, list[str]], scratch: Path) -> None:
    for kind, source in sources.items():
        folder = scratch / kind
        folder.mkdir()
        install(python, *source)
        check_demo(python, folder)
        if kind == "wheel":
            check_types(python, folder)
            check_missing_extras(python, folder)
        print(f"ok: {kind}, {versions(python)}", flush=True)
        run(python, "-m", "pip", "uninstall", "--yes", "deckflux", folder=folder)


def check_lowest(python: Path, wheel: str, scratch: Path) -> None:
    clone, folder = scratch / "clone", scratch / "lowest"
    folder.mkdir()
    install(python, wheel, *map(at_lower_bound, requirements(clone)))
    run(python, "-m", "deckflux", "--help", folder=folder)
    check_demo(python, folder)
    run(python, "-m", "support.commands", folder, folder=clone / "tests")
    sobol = "--design", "sobol", "--points", "32", "--vary", "behaviour.char=1:3", "--vary", "behaviour.imitation=0:0.2"
    run(python, "-m", "deckflux", "sweep", "starter/scenario.toml", *sobol, "--out", "sobol", folder=folder)
    install(python, *map(at_lower_bound, requirements(clone, "cluster")))
    for file in ("test_local.py", "test_cluster.py"):
        run_tests(python, clone, f"tests/execution/{file}")
    print(f"ok: lowest, {versions(python)}", flush=True)


def check_mesa(python: Path, wheel: str, scratch: Path) -> None:
    clone, tried = scratch / "clone", []
    (allowed,) = [each for each in requirements(clone) if each.startswith("mesa")]
    viz = requirements(clone, "viz")
    for choice in ([wheel, at_lower_bound(allowed), *viz], ["--upgrade", allowed, *viz]):
        install(python, *choice)
        require(versions(python) not in tried, f"{tried} is also the newest there. Give a later Python with --python")
        tried.append(versions(python))
        run_tests(python, clone, "tests/sim/test_mesa.py")
        print(f"ok: mesa, {tried[-1]}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checks", nargs="*", help="by default, all but mesa")
    parser.add_argument("--python", default=sys.executable, help="the interpreter to install for")
    asked = parser.parse_args()
    interpreter = Path(shutil.which(asked.python) or parser.error(f"no interpreter at {asked.python}")).absolute()
    checks = asked.checks or [*_INSTALLS, "lowest"]
    if not set(checks) <= set(_CHECKS):
        parser.error(f"the checks are {', '.join(_CHECKS)}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        sources = build(scratch)
        if installs := {kind: sources[kind] for kind in checks if kind in _INSTALLS}:
            check_installs(new_environment(interpreter, scratch / "installs-venv"), installs, scratch)
        for kind, check in {"lowest": check_lowest, "mesa": check_mesa}.items():
            if kind in checks:
                check(new_environment(interpreter, scratch / f"{kind}-venv"), sources["wheel"][0], scratch)


if __name__ == "__main__":
    main()

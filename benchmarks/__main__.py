"""`python -m benchmarks [NAME...]` prints the table of docs/reference/performance.md; a missed target exits 1."""

import argparse
import platform
import re
import sys
import time
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import commands, growth, imports, overhead, own_engine, real_lists, release, speed, studies
from benchmarks.measure import ROOT
from deckflux.execution import usable_cores

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(speed.match, speed.engines, speed.threads, speed.choice, speed.whatif),
        *(growth.scaling, growth.replicates, growth.million, growth.leaks),
        imports.lists,
        *(release.release, real_lists.pauper),
        *(commands.demo, commands.preview, commands.start, commands.readonly),
        *(studies.forecast, studies.review, studies.synthetic),
        *(overhead.local, overhead.dask),
        *(own_engine.sampling, own_engine.playing),
    )
}
ON_REQUEST = {"backtest": studies.backtest, "import": imports.logs}
PAGE = ROOT / "docs/reference/performance.md"


def main() -> int:
    known = BENCHMARKS | ON_REQUEST
    parser = argparse.ArgumentParser("python -m benchmarks", description="Measure speed and memory.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Any of: {', '.join(known)}.")
    parser.add_argument("--write", action="store_true", help=f"Also put the rows in {PAGE.relative_to(ROOT)}.")
    options = parser.parse_args()
    names = options.names or list(BENCHMARKS)
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no benchmark {unknown[0]!r}; choose from {', '.join(known)}")
    print(f"{_machine()}\n\n| name | work | measured | target |\n|---|---|---|---|")
    missed = []
    with threadpool_limits(1):  # idle BLAS threads spin, which would count as CPU time
        for name in names:
            lines, started = [], time.perf_counter()
            for row in known[name]():
                lines.append(f"| `{name}` | {row.work} | {row.measured} | {row.target} |")
                print(lines[-1], flush=True)
                if row.met is not None and not row.met:
                    missed.append(f"- {row.work}: {row.measured}, where {row.target} is wanted")
            print(f"{name} took {time.perf_counter() - started:.0f} s", file=sys.stderr)
            if options.write:
                PAGE.write_text(with_rows(PAGE.read_text("utf-8"), name, lines), "utf-8", newline="\n")
    if missed:
        print("\nToo slow or too large:", *missed, sep="\n")
    return int(bool(missed))


def with_rows(page: str, name: str, rows: list[str]) -> str:
    """The page with these rows in place of those of the benchmark `name`, if its table has any."""
    return re.sub(rf"(?m)(^\| `{name}` \|.*\n)+", lambda _: "".join(f"{row}\n" for row in rows), page)


def _machine() -> str:
    about = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", about.read_text()) if about.exists() else None
    libraries = ", ".join(f"{name} {version(name)}" for name in ("Mesa", "numba", "NumPy"))
    processor = model[1] if model else platform.machine()
    return (
        f"{usable_cores()} cores of {processor}, {platform.system()}, Python {platform.python_version()}, {libraries}."
    )


if __name__ == "__main__":
    sys.exit(main())

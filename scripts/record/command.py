"""Measure the track record again, rewrite the records, pages and pictures that quote it, and print what moved.

The exit code is 1 if a section failed, or if a sentence is no longer borne out by its figures.
"""

import argparse
import importlib
import time
import traceback
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

from loky import cpu_count

from scripts.record.inputs import Inputs, Record
from scripts.record.records import ROOT, moved, plain, read_records, write_record
from scripts.record.rendering import render

# The slowest first, so that the processes end together.
SECTIONS = (
    *("arena", "reviews", "patches", "reaction", "recovery", "forecasts", "synthetic", "presets", "replays"),
    *("archetypes", "matchups", "calibration", "starts", "launch"),
)
PICTURES = Path("docs/figures")


@dataclass(frozen=True)
class Measured:
    section: str
    record: Record | None
    failure: str  # the traceback, if there is no record
    seconds: float
    cpu_seconds: float


def measure_section(section: str, inputs: Inputs) -> Measured:
    """One section's failure must not lose the others' work, so it is returned and not raised."""
    started, cpu_started, record, failure = time.perf_counter(), time.process_time(), None, ""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", category=UserWarning)  # what an import says of the data
            record = plain(importlib.import_module(f"scripts.record.{section}").measure(inputs))
    except Exception:
        failure = traceback.format_exc()
    return Measured(section, record, failure, time.perf_counter() - started, time.process_time() - cpu_started)


def measure_sections(sections: Sequence[str], inputs: Inputs, jobs: int) -> Iterator[Measured]:
    """In the order in which they end."""
    if min(jobs, len(sections)) <= 1:
        yield from (measure_section(section, inputs) for section in sections)
        return
    with ProcessPoolExecutor(min(jobs, len(sections)), get_context("spawn")) as pool:
        tasks = [pool.submit(measure_section, section, inputs) for section in sections]
        yield from (task.result() for task in as_completed(tasks))


def remeasure(sections: Sequence[str], inputs: Inputs, out: Path, jobs: int = 1) -> bool:
    """Write to `out`, laid out as the repository is, and say whether all is well. Other sections keep their records."""
    records, failed = read_records(ROOT), []
    for measured in measure_sections(sections, inputs, jobs):
        heading = f"{measured.section}, {measured.seconds:.0f} s ({measured.cpu_seconds:.0f} s of CPU)"
        if measured.record is None:
            failed.append(measured.section)
            print(f"{heading}: failed\n{measured.failure}", flush=True)
            continue
        changes = moved(measured.section, records.get(measured.section, {}), measured.record)
        print(f"{heading}: {len(changes) or 'nothing'} moved", *changes, sep="\n  ", flush=True)
        records[measured.section] = measured.record
        write_record(out, measured.section, measured.record)
    rendered = render(records)
    for page, text in rendered.pages.items():
        if text != (ROOT / page).read_text("utf-8"):
            print(f"Rewritten: {page}")
        (out / page).parent.mkdir(parents=True, exist_ok=True)
        (out / page).write_text(text, "utf-8", newline="\n")
    if rendered.doubtful:
        print("No longer borne out; reword these in scripts/record/pages:", *rendered.doubtful, sep="\n  ")
    if failed:
        print(f"Failed, and left as they were: {', '.join(failed)}")
    return not failed and not rendered.doubtful


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.record", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"by default all: {', '.join(SECTIONS)}")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path, help="the folder of real data")
    source.add_argument("--pages", action="store_true", help="measure nothing; fill in the pages from the records")
    parser.add_argument("--out", type=Path, default=ROOT, help="write here, and leave the repository as it is")
    parser.add_argument("--jobs", type=int, default=cpu_count(), help="sections to measure at once")
    options = parser.parse_args(arguments)
    if unknown := [section for section in options.sections if section not in SECTIONS]:
        parser.error(f"no such section: {', '.join(unknown)}. There are: {', '.join(SECTIONS)}")
    if options.pages and options.sections:
        parser.error("--pages measures nothing, so it takes no section")
    if options.data and not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")
    sections = [] if options.pages else [each for each in SECTIONS if each in (options.sections or SECTIONS)]
    inputs = Inputs(options.data or ROOT, options.out / PICTURES)
    return 0 if remeasure(sections, inputs, options.out, options.jobs) else 1

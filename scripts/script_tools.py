"""What the scripts share: their one argument, Markdown tables, and the records that reports quote."""

import argparse
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from deckflux.reports.track_record import RECORDS

DOCS = Path(__file__).parents[1] / "docs"


def data_folder(description: str | None) -> Path:
    """The folder of real data that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of real data")
    return Path(parser.parse_args().data)


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[bool] | None = None) -> str:
    """A table whose `numeric` columns are set right: by default, all but the first."""
    numeric = numeric or [column > 0 for column in range(len(header))]
    rule = "".join("|--:" if right else "|---" for right in numeric) + "|"
    top, *body = (f"| {' | '.join(cells)} |" for cells in (header, *rows))
    return "\n".join([top, rule, *body])


def write_record(name: str, record: Mapping[str, Any]) -> None:
    """For `read_record`. It comes from the script score_NAME.py."""
    record = {**record, "command": f"python scripts/score_{name}.py data"}
    (RECORDS / f"{name}.toml").write_text(tomli_w.dumps({"format": 1, name: record}), "utf-8")

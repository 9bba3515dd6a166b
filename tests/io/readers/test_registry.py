"""A new format is one reader and one entry in the list."""

import pandas as pd
import pytest

import deckflux
from deckflux.core.errors import InputError
from deckflux.io.grids import Grid
from deckflux.io.observations import Observations
from deckflux.io.readers.common.reader import Kind, Part, Reader
from deckflux.io.readers.registry import READERS
from deckflux.io.sources import File, Json
from support.sheets import result_of, shares_of, write

TALLIES = Kind("tally")


def read_tally(json, options):
    if isinstance(json.document, dict) and "tally" in json.document:
        return [Part(TALLIES, json.document, json.name, origin="Synthetic tallies")]
    return None


def observe_tallies(reading, needs_shares):
    rows = [(tally["week"], *deck) for tally in reading.of(TALLIES) for deck in tally["tally"].items()]
    if not rows:
        return None
    shares = pd.DataFrame(rows, columns=["when", "archetype", "count"]).astype({"when": float, "count": float})
    return Observations("tallies", shares.assign(weight=shares["count"]))


def read_packed(file, options):
    """A binary table: 0x01 ends a cell and 0x02 a row."""
    if not file.content.data.startswith(b"\xff\x00TOY"):
        return None
    rows = [row.split("\1") for row in file.content.data[5:].decode().split("\2")]
    return [Grid(file.name, pd.DataFrame(rows, index=range(1, len(rows) + 1), dtype=object).astype("category"))]


@pytest.fixture
def register():
    stock = list(READERS)
    yield lambda reader: READERS.insert(0, reader)
    READERS[:] = stock


def test_a_format_with_observations_of_its_own_joins_the_others(tmp_path, register):
    first = write(tmp_path, "1.json", '{"week": 1, "tally": {"A": 3, "B": 1}}')
    write(tmp_path, "2.json", '{"week": 2, "tally": {"A": 1, "B": 4}}')
    write(tmp_path, "log.csv", "week,deck1,deck2,winner\n2,A,B,a\n2,A,B,a\n2,A,B,a\n2,A,B,b\n")
    with pytest.raises(InputError, match="this JSON is not"):
        deckflux.load(first)
    register(Reader(Json, read_tally, observe_tallies, precedence=15))
    series = deckflux.load(tmp_path)
    assert [shares_of(series, week)["A"] for week in (1, 2)] == [0.75, 0.2]  # the tallies', not the log's
    assert (result_of(series, "A", "B", 2), series.origin) == ((0.75, 4), "Synthetic tallies")


def test_a_format_that_only_carries_a_table_hands_it_on(tmp_path, register):
    path = tmp_path / "field.toy"
    path.write_bytes(b"\xff\x00TOYdeck\1count\1region\2A\0013\1EU\2B\0011\1EU\2C\0019\1US")
    with pytest.raises(InputError, match="text"):
        deckflux.load(path)
    register(Reader(File, read_packed))
    assert shares_of(deckflux.load(path, only="region=EU")) == {"A": 0.75, "B": 0.25}

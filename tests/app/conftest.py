from pathlib import Path

import pytest

from support.app import Designer, uploads


@pytest.fixture
def sheets(meta):
    """The small synthetic meta, as a share list and a matchup table to upload."""
    return uploads(*(Path(meta["data"], name) for name in ("shares.csv", "matchups.csv")))


@pytest.fixture
def designer(sheets, meta):
    """Someone who has uploaded that meta and its deck lists."""
    return Designer().upload(sheets).upload(uploads(meta["decks"]), lists=True).keep_studies_small()

"""The studies whose own tests do not already compare one process with two."""

import pytest

from deckflux.scenarios import FOLDER

SERIES = FOLDER / "demo-meta/series"
SMALL = "--set=uncertainty.draws=2", "--set=players=200", "--set=replicates=2", "--set=periods=3"
COMMANDS = [
    ("backtest", SERIES),
    ("backtest-patches", SERIES, "--draws=2"),
    ("balance", FOLDER / "starter/scenario.toml", "--max-share=0.25", "--max-changes=1", *SMALL),
]


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_a_command_prints_the_same_with_workers(cli, real_workers, command):
    alone = cli(*command, "--json", "--jobs=1")
    with real_workers():
        helped = cli(*command, "--json", "--jobs=2")
    assert helped.json
    assert helped.out == alone.out

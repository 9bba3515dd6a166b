import pytest

from support import listed


@pytest.fixture
def two_formats(tmp_path):
    """Pauper has the three decks of `listed`. Modern has as many tournaments, but of Elves alone."""
    pauper = [listed.document(each) for each in listed.tournaments(weeks=5, each=10)]
    elves = listed.tournaments(seed=1, weeks=5, each=10, decks=["Elves"])
    listed.write_documents(tmp_path / "both", [*pauper, *(listed.document(each, "Open", "Modern") for each in elves)])
    (tmp_path / "both" / "events.csv").write_text("date,kind,label\n2030-01-24,nerf,Hotfix\n")


@pytest.mark.slow
@pytest.mark.parametrize(("command", "table"), [("analyze", "tiers"), ("forecast", "decks"), ("review", "decks")])
def test_a_command_takes_the_format_that_its_error_asks_for(cli, two_formats, command, table):
    assert "choose one with --format" in cli(command, "both").err
    decks = [row["archetype"] for row in cli(command, "both", "--format", "pauper", "--json").json[table]]
    assert sorted(name.split()[0] for name in decks) == sorted(listed.DECKS)

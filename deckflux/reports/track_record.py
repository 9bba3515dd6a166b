"""What reports cite: the model's track record on real data, and the paper."""

import tomllib
from typing import Any

from deckflux import scenarios
from deckflux.core.words import listed

# Written by `make record`.
RECORDS = scenarios.FOLDER / "records"


def read_record(name: str) -> dict[str, Any]:
    return dict(tomllib.loads((RECORDS / f"{name}.toml").read_text("utf-8"))[name])


def track_record_line() -> str:
    """Of what-ifs, over all the sources of real patches."""
    mean = read_record("patches")["mean"]
    return (
        f"Track record: on {mean['patches']} real patches, a what-if's error was {mean['ratio_known']:.2f} times that "
        "of a rule of thumb in which all the decks hit lose alike. Its 80% intervals held "
        f"{mean['hit_coverage80']:.0%} of the decks that were hit, and {mean['other_coverage80']:.0%} of the others."
    )


def review_record_line() -> str:
    games = read_record("reviews")["games"]
    ratios = listed([f"{scores['to_pro_rata']:.2f} in {game}" for game, scores in games.items() if "," not in game])
    coverage = [scores["coverage80"] for scores in games.values()]
    return (
        f"Track record: from the first days of real patches, each held out, “settles” had these multiples of the error "
        f"of sharing out the lost players pro rata: {ratios}. Its 80% intervals held "
        f"{min(coverage):.0%} to {max(coverage):.0%} of outcomes."
    )


PAPER_NOTE = (
    "“The paper” is Zuparic, Khuu and Zach, “Information theory and player archetype choice in Hearthstone”, "
    "arXiv:2008.07663."
)

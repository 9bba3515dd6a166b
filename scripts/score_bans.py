"""`python scripts/score_bans.py DATA` backtests the real Magic bans in the folder DATA, from their lists alone.

It prints the ban tables of docs/reference/track-record.md, and rewrites their figure and the record that what-if
reports quote.
"""

from score_patches import record_of, scored
from script_tools import DOCS, data_folder, write_record

from deckflux.analysis.plots.style import save_png
from deckflux.io.load import load
from deckflux.studies.patch_backtest.constants import DEFAULT
from deckflux.studies.patch_backtest.figures import plot_patches

FORMATS = ("Modern", "Pauper", "Pioneer", "Standard")


def main() -> None:
    lists = data_folder(__doc__) / "magic-lists"
    bans = scored([load(lists / name.lower(), name=name) for name in FORMATS])
    # Too few to learn from, so they take the values that ship: a test of transfer.
    commander = scored([load(lists / "duel-commander", name="Duel Commander")])
    learned = bans.methods.set_index("method")["learned"][DEFAULT]
    write_record("bans", record_of(bans) | {"learned": learned, "duel_commander": record_of(commander)})
    save_png(plot_patches(bans.decks[bans.decks["series"] == "Pauper"]), DOCS / "figures" / "bans.png")


if __name__ == "__main__":
    main()

"""Measure which Hearthstone decks held each nerfed card: `python scripts/measure_card_holders.py data/`.

Only what was known before each patch is read, the latest source first. The model-labelled rows are kept as they are.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, mode

import pandas as pd
from script_tools import data_folder

from deckflux.core.card_holders import BUNDLED_HOLDERS, DECK_SIZE
from deckflux.io.card_holders import read_changes
from deckflux.io.cleaning.names import class_of_unknown
from deckflux.io.csv_text import write_csv
from deckflux.io.decklists.hearthstone import read_hearthstone_cards
from deckflux.io.decklists.read import read_deck_lists
from deckflux.io.readers.collectobot import Play, logged_games
from deckflux.io.readers.events import split_names
from deckflux.io.sources import files_in

Row = tuple[str, str, float, int, str]  # card, archetype, copies, cost, source

MEAN_OPENING_HAND = 3.5
WINDOW = pd.Timedelta(days=28)
FEWEST_GAMES, FEWEST_COPIES = 20, 0.25
REPORTS, LATER_COSTS = {"kobolds": 78, "boomsday": 109}, {"Giggling Inventor": 5}
HSREPLAY_NAMES = {"Razakus Priest": "Highlander Priest", "Aggro-Token Druid": "Aggro Druid"}


def nerfs(calendar: Path) -> Iterator[tuple[str, tuple[str, ...]]]:
    events = pd.read_csv(calendar).query("kind == 'nerf'")
    return zip(events["date"], map(split_names, events["cards"]), strict=True)


def sides_before(folder: Path, date: str) -> Iterator[tuple[str, int, list[Play]]]:
    """Each labelled deck of the four weeks before `date`, with the game's last turn and the cards that it played."""
    first = str((pd.Timestamp(date) - WINDOW).date())
    files = [file for file in sorted(folder.glob("*.zip")) if first[:7] <= file.stem <= date[:7]]
    for game in (game for path in files for file in files_in(path) for game in logged_games(file)):
        if game.mode == "ranked" and first <= game.added < date and (plays := game.plays()):
            for archetype, is_own in ((game.archetype, True), (game.opponent, False)):
                if class_of_unknown(archetype) is None:
                    played = [play for play in plays if play.is_own == is_own]
                    yield archetype, max(play.turn for play in plays), played


def from_card_histories(folder: Path) -> Iterator[Row]:
    """Copies played, over the fraction of the deck that was drawn, in games long enough to pay for the card."""
    for date, cards in nerfs(folder / "events.csv"):
        sides = list(sides_before(folder, date))
        for name in cards:
            cost = mode(card.mana for _, _, played in sides for card in played if card.name == name)
            games: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
            for deck, turns, played in sides:
                if turns > cost:
                    plays = sum(card.name == name for card in played)
                    games[deck].append((plays, min((MEAN_OPENING_HAND + turns) / DECK_SIZE, 1)))
            for deck, seen in games.items():
                copies = min(sum(plays for plays, _ in seen) / sum(drawn for _, drawn in seen), 2)
                if len(seen) >= FEWEST_GAMES and copies >= FEWEST_COPIES:
                    yield name, deck, copies, cost, "Collect-o-Bot card histories"


def last_before(folder: Path, date: str) -> Path:
    return max(file for file in folder.glob("*.json") if file.stem < date)


def from_signatures(data: Path) -> Iterator[Row]:
    """A signature names ten core cards of an archetype, which it is taken to hold in full."""
    for date, cards in nerfs(data / "hsreplay" / "events.csv"):
        known = read_hearthstone_cards(last_before(data / "cards", date)).by_number
        for archetype in json.loads(last_before(data / "hsreplay" / "archetypes", date).read_text("utf-8")):
            for number in (archetype["standard_ccp_signature_core"] or {}).get("components", ()):
                if (entry := known.get(number)) and entry.card.name in cards:
                    copies = 1 if entry.legendary else 2
                    yield entry.card.name, archetype["name"], copies, entry.card.cost, "HSReplay signature cards"


def from_lists(data: Path) -> Iterator[Row]:
    lists = read_deck_lists([data / "decks"])
    costs = {card.name: card.cost for deck in lists for card in deck.cards}
    counts: defaultdict[str, list[Counter[str]]] = defaultdict(list)
    for deck in lists:
        counts[HSREPLAY_NAMES.get(deck.archetype, deck.archetype)].append(Counter(card.name for card in deck.cards))
    for _, cards in nerfs(data / "hsreplay" / "events.csv"):
        for name, archetype in ((name, archetype) for name in cards for archetype in counts):
            if copies := mean(count[name] for count in counts[archetype]):
                yield name, archetype, copies, costs[name], "Vicious Syndicate lists"


def from_reports(data: Path) -> Iterator[Row]:
    """Every listed archetype's mean copies, 0 included, in the last Data Reaper report before each patch of 2018."""
    folder = data / "hearthstone-2018"
    costs = {
        entry.card.name: entry.card.cost
        for entry in read_hearthstone_cards(data / "cards" / "2017-12-06.json").by_number.values()
    }
    for series, number in REPORTS.items():
        lists = pd.read_csv(folder / "lists.csv.gz").query(f"report == {number}")
        copies = lists.pivot_table("copies", ["archetype", "code"], "card", "sum", 0).groupby("archetype").mean()
        for _, cards in nerfs(folder / series / "events.csv"):
            for name in cards:
                for archetype, held in copies[name].items():
                    yield name, str(archetype), held, (costs | LATER_COSTS)[name], f"Vicious Syndicate report {number}"


def main() -> None:
    data = data_folder(__doc__)
    rows = [*from_card_histories(data / "collectobot"), *from_reports(data), *from_signatures(data), *from_lists(data)]
    measured = pd.DataFrame(rows, columns=["card", "archetype", "copies", "cost", "source"]).round(1)
    labelled = pd.read_csv(BUNDLED_HOLDERS).query("source == 'model-labelled'")
    table = pd.concat([labelled, measured.assign(deck_size=DECK_SIZE, key="no")])
    table = table.drop_duplicates(["card", "archetype"]).query("copies > 0").sort_values(["card", "archetype"])
    changes = read_changes(data / "patches" / "card-changes.csv")
    table["kind"] = table["card"].map({change.card: change.kind for change in changes})
    table["mana_change"] = table["card"].map({each.card: str(each.mana) for each in changes if each.kind == "mana"})
    write_csv(table, BUNDLED_HOLDERS)


if __name__ == "__main__":
    main()

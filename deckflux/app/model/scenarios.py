"""The scenario that a data set amounts to, and what it makes of the decks and the uploaded lists."""

from copy import deepcopy
from typing import Any

import pandas as pd

from deckflux.app.model.forms import own_lists
from deckflux.app.model.reading import LISTS, SCENARIO_FILE, SERIES, Bundle
from deckflux.app.model.uploads import files_under, zip_of
from deckflux.app.model.work import ATTACHED, DataSet
from deckflux.core.errors import InputError
from deckflux.core.names import Aliases
from deckflux.core.series import MetaSeries, is_unclassified
from deckflux.sim.scenario import Scenario
from deckflux.sim.scenario.loading import load_setup
from deckflux.sim.scenario.schema import set_key
from deckflux.sim.scenario.setup import Setup


def unmatched_lists(bundle: Bundle) -> list[str]:
    """The archetypes on the deck lists that the series does not know, before any pairing."""
    known, series = Aliases(recorded=bundle.series.aliases), bundle.series
    return sorted({deck.archetype for deck in bundle.lists if known.resolve(deck.archetype, series.archetypes) is None})


def pairings_in_force(data: DataSet, series: MetaSeries) -> dict[str, str]:
    """The pairings whose deck the series has. An opened scenario may name the deck first, and the list second."""
    known, pairs = Aliases(recorded=series.aliases), data.pairings.items()
    reversed_pairs = ((deck, name) for name, deck in pairs if not known.resolve(deck, series.archetypes))
    return {name: deck for name, deck in (*reversed_pairs, *pairs) if known.resolve(deck, series.archetypes)}


def start_in_force(data: DataSet, series: MetaSeries) -> Any:
    """The chosen start, or None if there is none or the series does not have it."""
    start = data.settings.get("meta.start")
    try:
        series.find_period(start)
    except InputError:
        return None
    return start


def scenario_of(data: DataSet, bundle: Bundle, *, patched: bool = True) -> Scenario:
    """What the full study runs, and what is downloaded. If not `patched`, only the shared patch is in it."""
    pairings = pairings_in_force(data, bundle.series)
    unpaired = set(unmatched_lists(bundle)) - set(pairings)
    # Lists of which none is paired up yet would be an error, and decks can be patched without them.
    usable = any(deck.archetype not in unpaired for deck in bundle.lists)
    candidates = [
        {"name": patch.title, "events": patch.events} | ({"focus": list(patch.focus)} if patch.focus else {})
        for patch in (data.candidates if patched else ())
    ]
    is_compared = patched and data.patch(data.shared) in data.candidates
    background = [*data.settings.get("events", []), *([] if is_compared else data.shared_events)]
    settings = {
        "name": f"What-if on {data.name}",
        **data.settings,
        "meta.start": start_in_force(data, bundle.series),
        "meta.decks": LISTS if usable else None,
        "meta.card_file": next((f"{ATTACHED}/{file.name}" for file in data.card_files), None),
        "meta.aliases": pairings or None,
        "events": background or None,
        "candidates": candidates or None,
    }
    if data.last_period > settings.get("periods", Scenario.model_fields["periods"].default):
        settings["periods"] = data.last_period
    keys = {"meta": {"data": SERIES}}
    with bundle.hiding_folder():
        for key, value in settings.items():
            if value is not None:
                set_key(keys, key.split("."), deepcopy(value), key)
        return Scenario.from_dict(keys, bundle.path / SCENARIO_FILE)


def setup_of(scenario: Scenario, bundle: Bundle) -> Setup:
    with bundle.hiding_folder():
        return load_setup(scenario, series=bundle.series)


def zipped(scenario: Scenario, bundle: Bundle) -> bytes:
    """A zip of the scenario file and all that it reads."""
    return zip_of([(SCENARIO_FILE, scenario.to_toml().encode()), *files_under(bundle.path)])


def deck_roster(setup: Setup, series: MetaSeries) -> pd.DataFrame:
    """Every deck of the series, the simulated ones first: `deck, share, simulated, status, lists`."""
    shares = dict(zip(setup.start.archetypes, setup.start.shares, strict=True))
    rows = [
        (deck, shares.get(deck), deck in shares, _status(deck, setup), len(own_lists(setup, deck)))
        for deck in dict.fromkeys([*shares, *series.archetypes])
    ]
    return pd.DataFrame(rows, columns=["deck", "share", "simulated", "status", "lists"])


def list_roster(setup: Setup, bundle: Bundle) -> pd.DataFrame:
    """Every uploaded list: its `file`, its name as `list`, and the `deck` that it went to, in words."""
    rows = []
    for uploaded in bundle.lists:
        deck = setup.aliases.resolve(uploaded.archetype, [*bundle.series.archetypes, *setup.start.archetypes])
        if deck is None:
            deck = "No deck: the data has none of this name"
        elif deck not in setup.start.archetypes:
            deck = f"{deck}, which is not simulated"
        rows.append((bundle.name_of(uploaded.source), uploaded.archetype, deck))
    return pd.DataFrame(rows, columns=["file", "list", "deck"]).sort_values("list", kind="stable")


def _status(deck: str, setup: Setup) -> str:
    if deck in setup.start.archetypes:
        lender = setup.catalogue.evidence.borrowed.get(deck)
        return f"yes, with cards borrowed from {lender}" if lender else "yes"
    if is_unclassified(deck):
        return "no: it pools unlike decks"
    return f"no: under {setup.scenario.meta.min_share:.2%} of play at the start"

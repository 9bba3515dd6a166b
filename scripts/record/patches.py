"""What-ifs of real patches, each with the defaults that a user gets."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

import deckflux
from deckflux.studies.patch_backtest import PatchBacktest
from deckflux.studies.patch_backtest.scores import PATCH, coverage_of, tested
from scripts.record.inputs import FROM_WEDNESDAY, ONE_SIDED, Inputs, Record

MAGIC = ("Modern", "Pauper", "Pioneer", "Standard", "Pauper-2019")
_QUOTED = (
    *("patches", "ratio", "ratio_known", "ratio_known_low", "ratio_known_high", "ratio_known_to_best"),
    *("hit_coverage80", "other_coverage80"),
)


def sources(inputs: Inputs) -> Iterator[tuple[str, list[deckflux.MetaSeries], dict[str, Any]]]:
    """The name of each source, its series, and the options of its backtest."""
    yield "Magic bans", [inputs.series(f"magic-lists/{name.lower()}", name=name) for name in MAGIC], {}
    yield "Duel Commander bans", [inputs.series("magic-lists/duel-commander", name="Duel Commander")], {}
    hearthstone = [
        inputs.series("collectobot", name="Collect-o-Bot", **FROM_WEDNESDAY),
        inputs.series("hsreplay/nerf-2018-02", name="HSReplay"),
        inputs.series("hearthstone-2018/kobolds", name="Kobolds", **ONE_SIDED),
        inputs.series("hearthstone-2018/boomsday", name="Boomsday", **ONE_SIDED),
        inputs.series("firestone-2026/series", name="Firestone"),
    ]
    tables = {"holders": inputs.path("patches/holders.csv"), "changes": inputs.path("patches/card-changes.csv")}
    yield "Hearthstone nerfs", hearthstone, tables
    yield "Shadowverse nerfs", [inputs.series("shadowverse", name="Shadowverse")], {}
    yield "Master Duel's lists", [inputs.series("master-duel", name="Master Duel")], {}
    yield "Pokémon Unite's patches", [inputs.series("other-games/unite", name="Unite")], {}

    clash = inputs.series("clash-royale/series", name="Clash Royale")
    # Nearly every patch came with a new season, and would be left out for it. The calendar's decks are too broad.
    events = tuple(replace(event, archetypes=()) for event in clash.events if not event.is_release)
    held = pd.read_csv(inputs.path("clash-royale/holders.csv")).rename(columns={"date": "patch", "held": "copies"})
    held = held[held["copies"] > 0].groupby(["patch", "card", "archetype"], as_index=False)["copies"].max()
    with tempfile.TemporaryDirectory() as folder:
        held.assign(kind="stat").to_csv(holders := Path(folder) / "holders.csv", index=False)
        yield "Clash Royale's patches", [replace(clash, events=events)], {"holders": holders}


def measure(inputs: Inputs) -> Record:
    draws = {"draws": 2} if inputs.quick else {}
    results = {
        name: deckflux.backtest_patches(series, jobs=1, **options | draws) for name, series, options in sources(inputs)
    }
    magic, hearthstone = results["Magic bans"], results["Hearthstone nerfs"]
    shown = pd.concat([magic.decks[magic.decks["series"] == "Pauper"], hearthstone.decks])
    inputs.save_picture("patches", replace(magic, decks=shown).plot())
    each = {name: {key: result.summary[key] for key in _QUOTED} for name, result in results.items()}
    pooled = PatchBacktest(*(pd.concat(getattr(r, name) for r in results.values()) for name in ("patches", "decks")))
    rotations = magic.patches.loc[magic.patches["rotation"], ["known_error", "pro_rata_known_error"]].sum()
    return {
        "sources": each,
        "mean": pd.DataFrame(each).drop(["ratio_known_low", "ratio_known_high"]).mean(axis=1).to_dict()
        | {"patches": pooled.summary["patches"]},
        "kills": {key: value for key, value in pooled.summary.items() if key.startswith(("gone_", "kill_"))},
        "reliability": pooled.reliability.to_dict("records"),
        "rotations": magic.summary["rotations"],
        "rotations_ratio_known": rotations["known_error"] / (rotations["pro_rata_known_error"] or float("nan")),
        "helped": {name: _helped(result.decks) for name, result in results.items() if result.decks["helped"].any()},
    }


def _helped(decks: pd.DataFrame) -> Record:
    """The decks that a buff or an unban helped more than its patch hurt them: a patch's error hardly shows these."""
    decks = tested(decks[decks["helped"]])
    means = decks.groupby([*PATCH, "archetype"])[["start_share", "predicted", "observed"]].mean()
    return {
        "decks": len(means),
        "rose": int((means["observed"] > means["start_share"]).sum()),
        "error": (means["predicted"] - means["observed"]).abs().mean(),
        "no_change_error": (means["start_share"] - means["observed"]).abs().mean(),
        "coverage80": coverage_of(decks)["coverage80"],
    }

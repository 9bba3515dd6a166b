"""The Meta tab: tiers and matchups at a glance, and on request the whole report of `analyze`."""

import threading
from functools import partial

import numpy as np
import streamlit as st

from deckflux.analysis.information import has_matchups
from deckflux.app import show
from deckflux.app.model.reading import series_key
from deckflux.app.model.uploads import files_under, zip_of
from deckflux.app.widgets import PATCH, View, button, go_to, wait_for
from deckflux.app.wording import note_text
from deckflux.core.series import is_unclassified
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import percent
from deckflux.studies.analyze import Analysis
from deckflux.studies.analyze.result import TIERS_EXPLAINED

_TIER_HEADERS = {
    "tier": "Tier",
    "archetype": "Deck",
    "of_all_play": "Share in the data",
    "share": "Share used here",
    "win_rate": "Estimated win rate",
}
_MOST_MATCHUP_DECKS = 16
_DRAWING = threading.Lock()  # Matplotlib's settings are global, and each browser tab has a thread


def draw(view: View) -> None:
    def report() -> str:
        with _DRAWING:
            return analysis.report().html(note_text)

    def tables() -> bytes:
        with _DRAWING, view.workspace.folder.scratch() as folder:
            return zip_of(files_under(analysis.save(folder, note_text).parent))

    with st.container():
        wait_for(lambda: view.loaded.analysis.answer, "Measuring the meta")
    analysis = view.loaded.analysis
    show.say(analysis.answer, "answer")
    button("Build a patch", "to the patches", partial(go_to, PATCH), type="primary")
    _tiers(analysis)
    if has_matchups(analysis.estimate):
        _matchups(analysis)
    st.subheader("In depth")
    title = "Estimated matchups, cards, shares over time, variety (entropy) and predictability (AIS)"
    if (panel := st.expander(title, key=view.key("analysis"), on_change="rerun")).open:
        with panel, st.spinner("Drawing"):
            show.download("Report and tables", tables, "deckflux-analysis.zip")
            show.report(view.loaded.cache.get("report", (series_key(view.data), analysis.period), report))


def _tiers(analysis: Analysis) -> None:
    tiers, shares = analysis.main_tiers, analysis.series.shares
    in_data = shares[shares["period"] == analysis.period].set_index("archetype")["share"]
    tiers = tiers.assign(of_all_play=in_data.reindex(tiers["archetype"]).fillna(0).to_numpy())
    st.subheader("Tiers" if "tier" in tiers else "Shares")
    show.table(tiers, _TIER_HEADERS, {**analysis.FORMATS, "of_all_play": percent})
    notes = ["Shares in the data are scaled to add up to 100%, where the files' own do not."]
    if pooled := [str(name) for name in in_data.index if is_unclassified(str(name)) and in_data[name] > 0]:
        left_out = f"{listed([f'“{name}”' for name in pooled])} ({percent(in_data[pooled].sum())} of play)"
        notes.append(f"Those used here leave out {left_out}, and are rescaled over the named decks.")
    notes.append("A what-if leaves out the rarest decks, and may weigh in earlier play, so its shares can differ.")
    part = f"The {len(tiers)} main decks of {len(analysis.tiers)}." if len(tiers) < len(analysis.tiers) else ""
    show.small_print(part, TIERS_EXPLAINED if "tier" in tiers else "", *notes, *analysis.estimate.notes())


def _matchups(analysis: Analysis) -> None:
    estimate = analysis.estimate
    decks = [estimate.archetypes[deck] for deck in np.argsort(-estimate.shares, kind="stable")[:_MOST_MATCHUP_DECKS]]
    st.subheader("Matchups as recorded")
    show.heat_map(decks, *analysis.series.raw_matchups(analysis.period, decks))
    total = len(estimate.shares)
    show.small_print(
        f"The {len(decks)} most played of {counted(total, 'deck')}." if total > len(decks) else "",
        "How often the row beat the column in this period, in percent, over the number of games where that is known. "
        f"Grey cells rest on under {show.FEW_GAMES} games, and a pair that did not meet is blank. The simulation uses "
        "estimates, in which earlier periods count too, and a pair with few games is drawn towards what the two "
        "decks' strengths imply.",
    )

"""The meta as it stands: tiers, matchups, entropy and AIS."""

from collections.abc import Callable

import streamlit as st
from matplotlib.figure import Figure

from deckflux.analysis.plots import measures
from deckflux.analysis.tiers import has_matchups
from deckflux.app import show
from deckflux.app.state import PATCH, State, Workspace, go_to
from deckflux.reports.numbers import percent
from deckflux.studies.analyze import Analysis, analyze
from deckflux.studies.analyze.figures import matchup_figure, shares_figure, tier_figure
from deckflux.studies.analyze.wording import FORMATS, TIERS_EXPLAINED, main_tiers

_TIER_HEADERS = {"tier": "Tier", "archetype": "Deck", "share": "Share", "win_rate": "Win rate"}


def draw(state: State) -> None:
    workspace = state.workspace
    series, start = workspace.work.data.series, workspace.work.start
    with st.spinner("Measuring the meta"):
        analysis: Analysis = workspace.kept(
            "analysis", (series, start), lambda: analyze(series, period=start, resamples=0)
        )
        show.say(analysis.answer, "answer")
    st.button("Build a patch", type="primary", on_click=go_to, args=(PATCH,))
    _standing(workspace, analysis)
    if len(series.periods) > 1:
        st.subheader("Shares over time")
        _figure(workspace, "shares", series, lambda: shares_figure(analysis), "The most prominent decks are in colour.")
    _information(workspace, analysis)


def _figure(
    workspace: Workspace, name: str, inputs: object, draw: Callable[[], Figure], caption: str, inches: float = 11
) -> None:
    show.figure(workspace.kept(f"figure of {name}", inputs, lambda: show.drawn(draw, inches)), caption)


def _standing(workspace: Workspace, analysis: Analysis) -> None:
    rated = analysis.tiers["tier"].notna().any()
    st.subheader("Tiers" if rated else "Shares")
    left, right = st.columns([2, 3], gap="large")
    with left:
        show.table(main_tiers(analysis), _TIER_HEADERS, FORMATS)
    with right:
        tiers = f" {TIERS_EXPLAINED}" if rated else ""
        _figure(workspace, "tiers", analysis, lambda: tier_figure(analysis), f"Lines are 80% intervals.{tiers}", 7)
    if rated and has_matchups(analysis.estimate):
        st.subheader("Matchups")
        caption = "How often the row beats the column, in percent. Mirrors and unseen pairs are blank."
        _figure(workspace, "matchups", analysis, lambda: matchup_figure(analysis), caption)


def _information(workspace: Workspace, analysis: Analysis) -> None:
    series, periods = analysis.series, analysis.periods
    now = periods.iloc[analysis.panel.periods.index(analysis.period)]
    st.subheader("Variety (entropy)")
    show.say(
        f"Entropy says how evenly play is spread. It is {now['entropy']:.2f} bits of a possible "
        f"{now['max_entropy']:.2f}: as varied as {now['effective_decks']:.1f} equally played decks."
    )
    if len(periods) > 1:
        _figure(
            workspace,
            "entropy",
            series,
            lambda: measures.plot_entropy(periods, series.events),
            "Higher is more varied.",
        )
    st.subheader("Predictability (AIS)")
    if periods["explainability"].isna().all():
        show.say("AIS compares each period with the one before, so it needs two periods or more.")
        return
    show.say(
        "Active information storage (AIS) is how much last period's shares and win rates would say about a player's "
        f"next deck, if players chased them. In the median period it is {periods['ais'].median():.2f} bits, or "
        f"{percent(periods['explainability'].median())} of the entropy."
    )
    caption = "AIS is not a measure of fit: shuffled shares score about as much, and new decks score 0."
    _figure(workspace, "AIS", series, lambda: measures.plot_explainability(periods, series.events), caption)

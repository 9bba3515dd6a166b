"""What `analyze` returns: a series' measures as tables, in words and as a page."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from deckflux.analysis.cards import card_table, found_archetype_table, overall_win_rate, period_lists
from deckflux.analysis.event_study import QUIET, event_changes, event_study
from deckflux.analysis.information import Measure, Panel, deck_ais_table, has_matchups, local_ais_table, response_table
from deckflux.analysis.resampling import bootstrap_intervals, shuffled_null
from deckflux.analysis.sequences import SURROGATES, measured_information
from deckflux.analysis.tiers import MOST_NASH_DECKS, health_table, main_decks, tier_list
from deckflux.analysis.view import MOST_DECKS_DRAWN
from deckflux.core.archetypes import typical_lists
from deckflux.core.cards import is_basic_resource
from deckflux.core.estimate import Estimate
from deckflux.core.notes import Note, info
from deckflux.core.played_lists import PlayedLists
from deckflux.core.series import MetaSeries, Period
from deckflux.core.words import counted, listed
from deckflux.reports.numbers import bits, decimals, percent, periods_in_words, whole_number, whole_percent
from deckflux.reports.page import Page
from deckflux.reports.statistics import INFORMATION, INFORMATION_EXPLAINED
from deckflux.reports.track_record import PAPER_NOTE
from deckflux.studies.drawing import drawn_aside
from deckflux.studies.recent_patch import recent_patch_notes
from deckflux.studies.result import Formats, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TIERS_EXPLAINED = "Tier 1 wins 52% or more against the field, tier 2 from 50% and tier 3 from 47%."

_CARDS_SHOWN, _MATCHUP_DECKS_SHOWN = 25, 16
_MOST_LOCAL_ROWS = 300_000  # well within what a spreadsheet opens
# A whole field wins half its games, and a little more with byes.
_FAIR_WIN_RATE = 0.55
_FOUND = "The archetypes were found, not given: similar lists were grouped, and named after their cards."
_FRACTIONS = ("share", "win_rate", "low", "high", "polarity", "nash_share", "exploitability", "explained")
_BITS = ("entropy", "max_entropy", "normalised_entropy", "ais", "entropy_rate", "null_ais", "plug_in", "surrogate")
_FORMATS: Formats = {
    **dict.fromkeys((*_FRACTIONS, "explainability", "new_deck_share", "share_low", "share_high"), percent),
    **dict.fromkeys((*_BITS, "bits", "entropy_before", "ais_before", "deck_ais", "local_ais"), bits),
    **{f"{name}_{part}": bits for name in ("entropy", "ais") for part in ("change", "low", "high")},
    "games": whole_number,
    "effective_decks": decimals(1),
    "copies": decimals(1),
    "owned": whole_percent,
    "p_value": decimals(2),
}
_of_decks = partial(drawn_aside, "deckflux.analysis.plots.decks")
_of_measures = partial(drawn_aside, "deckflux.analysis.plots.measures")


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """The tier list and the paper's measures of one series. Each table is worked out when it is first asked for.

    docs/reference/measures.md defines every column.
    """

    TABLES = (
        *("tiers", ("found-archetypes", "found_archetypes"), "cards", "periods", "responses", ("deck-ais", "deck_ais")),
        *(("local-ais", "_main_local_ais"), ("events", "_real_events"), ("event-study", "event_study"), "sequences"),
    )
    JSON = (
        *(("name", "series.name"), ("synthetic", "series.synthetic"), "answer", "settings", "periods"),
        *(("tier_period", "period"), "tiers", "cards", "found_archetypes", "event_study", "sequences"),
        *(("notes", "remarks"), "warnings"),
    )
    FORMATS = _FORMATS
    CHANGES_ANSWER = (*Result.CHANGES_ANSWER, "no_shares", "only_top_cuts", "mixed_samples")

    panel: Panel
    measure: Measure
    period: Period  # of the tier list and the cards
    resamples: int
    seed: int

    @property
    def series(self) -> MetaSeries:
        return self.panel.series

    @property
    def settings(self) -> dict[str, Any]:
        resampling = {"resamples": self.resamples, "seed": self.seed}
        return asdict(self.measure) | {"prior_games": self.panel.prior_games} | resampling

    @cached_property
    def periods(self) -> pd.DataFrame:
        """A row for each period: the paper's measures, their null and intervals, and the meta's health."""
        parts = [
            self.panel.information(self.measure),
            shuffled_null(self.panel, self.measure, self._rng(0)),
            bootstrap_intervals(self.panel, self.measure, self.resamples, self._rng(1)),
            health_table(self.panel),
        ]
        return pd.concat(parts, axis=1)

    @cached_property
    def estimate(self) -> Estimate:
        """The shares and matchups behind the tier list."""
        return self.panel.estimate(self._row)

    @cached_property
    def tiers(self) -> pd.DataFrame:
        """The tier list of `period`, with each deck's polarity and its share in the Nash equilibrium."""
        return tier_list(self.panel, self._row)

    @cached_property
    def lists(self) -> PlayedLists | None:
        """The entries behind `cards`."""
        return period_lists(self.series, self.period)

    @cached_property
    def cards(self) -> pd.DataFrame:
        """Each card's share of play, win rate and owner in `period`; no rows if the series has no lists there."""
        return card_table(self.lists)

    @cached_property
    def found_archetypes(self) -> pd.DataFrame:
        """The telling cards of each archetype that was found from the lists; no rows if archetypes were given."""
        return found_archetype_table(self.series, self.period)

    @cached_property
    def responses(self) -> pd.DataFrame:
        """AIS for each response, in each kernel alone and combined."""
        return response_table(self.panel, self.measure)

    @cached_property
    def deck_ais(self) -> pd.DataFrame:
        """Each deck's part of each period's AIS."""
        return deck_ais_table(self.panel, self.measure)

    @cached_property
    def local_ais(self) -> pd.DataFrame:
        """Local AIS for each period, lag and pair of decks."""
        return local_ais_table(self.panel, self.measure)

    @cached_property
    def events(self) -> pd.DataFrame:
        """Entropy and AIS before and after each event."""
        return event_changes(self.periods, self.series.events, self.series.time)

    @cached_property
    def event_study(self) -> pd.DataFrame:
        """The mean change in entropy and AIS after each kind of event, and after none."""
        return event_study(self.events)

    @cached_property
    def sequences(self) -> pd.DataFrame:
        """AIS and transfer entropy measured on players' own sequences; no rows if the series has none."""
        return measured_information(self.series.players, self._rng(2))

    @property
    def table(self) -> pd.DataFrame:
        return self.periods

    @property
    def main_periods(self) -> pd.DataFrame:
        """The columns of `periods` that a reader wants first."""
        columns = ["period", "archetypes", "entropy", "ais", "null_ais", "explainability", "new_deck_share"]
        return self.periods[columns].dropna(axis=1, how="all")

    @property
    def main_tiers(self) -> pd.DataFrame:
        """The rows and columns of `tiers` that a reader wants first."""
        tiers = self.tiers[main_decks(self.tiers["share"].to_numpy())]
        return tiers.drop(columns=["class", "share_low", "share_high"]).dropna(axis=1, how="all")

    def main_cards(self, most: int) -> pd.DataFrame:
        """The `most` most played cards other than basic lands, without the columns that the series cannot fill."""
        main = self.cards.loc[[not is_basic_resource(card) for card in self.cards["card"]]].head(most)
        return main if self.cards["games"].any() else main.drop(columns=["win_rate", "low", "high", "games"])

    def csv_tables(self) -> dict[str, pd.DataFrame]:
        """Those of `TABLES` that the series has something to put in."""
        tables = super().csv_tables()
        unfilled = {name for name in ("found-archetypes", "cards", "events", "sequences") if tables[name].empty}
        if "events" in unfilled:
            unfilled.add("event-study")
        if self.periods["ais"].isna().all():
            unfilled |= {"responses", "deck-ais", "local-ais"}
        return {name: table for name, table in tables.items() if name not in unfilled}

    @property
    def _row(self) -> int:
        return self.series.time.rows[self.period]

    @property
    def _real_events(self) -> pd.DataFrame:
        return self.events[self.events["kind"] != QUIET]

    @property
    def _main_local_ais(self) -> pd.DataFrame:
        """Among as many of each period's most played decks as the saved table can hold."""
        most = math.isqrt(_MOST_LOCAL_ROWS // (len(self.panel.periods) * self.measure.history))
        return local_ais_table(self.panel, self.measure, max(most, 2))

    def _rng(self, stream: int) -> np.random.Generator:
        """A stream for each table, so that the order in which they are asked for changes nothing."""
        return np.random.default_rng([self.seed, stream])

    def _glance(self) -> pd.DataFrame:
        return self.main_tiers

    @property
    def answer(self) -> str:
        tiers = self.tiers
        popular, best = tiers.iloc[int(tiers["share"].argmax())], tiers.iloc[0]
        if len(tiers) == 1:
            return f"{popular['archetype']} is the only deck played."
        is_even = np.ptp(tiers["share"].to_numpy()) < 1e-9  # as when a matchup table comes without shares
        field, share = f"an even field of {len(tiers)} decks", f"with {percent(popular['share'])} of play"
        if pd.isna(best["tier"]):
            return f"The meta is {field}." if is_even else f"{popular['archetype']} is the most played deck, {share}."
        close = _close_rivals(tiers)
        doubt = f", but it is too close to call against {counted(close, 'other deck')}" if close else ""
        wins = f"{best['archetype']} wins most ({percent(best['win_rate'])})"
        if is_even:
            return f"{wins} against {field}{doubt}."
        subject = "It is also" if best["archetype"] == popular["archetype"] else f"{popular['archetype']} is"
        return f"{wins}{doubt}. {subject} the most played deck, {share}."

    @property
    def tiers_title(self) -> str:
        """What the first table is, and of when."""
        title = "Tier list" if self.tiers["tier"].notna().any() else "Shares"
        return f"{title} for {self._when([self.period])}" if len(self.panel.periods) > 1 else title

    def _when(self, periods: Sequence[Period]) -> str:
        return periods_in_words(periods, self.series.period_days)

    @cached_property
    def notes(self) -> list[Note]:
        """The warnings from reading the data, then what the numbers leave out and assume."""
        warnings = [note for note in self.series.notes if note.level == "warning"]
        return [*warnings, *recent_patch_notes(self.series), *self._method_notes(), *self.list_notes]

    @property
    def list_notes(self) -> list[Note]:
        """Those of `notes` that are about the deck lists."""
        found = [info("archetypes_found", _FOUND)] if len(self.found_archetypes) else []
        return [*found, *self._card_notes()]

    def _card_notes(self) -> list[Note]:
        """Which lists the cards are counted in, then any sign that they are a biased sample."""
        if self.lists is None:
            finding = f"No entry of {self._when([self.period])} has a list."
            none = info("period_without_lists", finding, option="period", advice="--period picks another.")
            return [none] if self.series.lists else []
        entries = self.lists.entries
        span = self._when(entries["period"].unique().tolist())
        notes = [info("card_sample", f"Cards are counted in {counted(len(entries), 'list')} of {span}.")]
        if (won := overall_win_rate(self.lists)) > _FAIR_WIN_RATE:
            finding = (
                f"The cards' win rates are biased: these lists won {whole_percent(won)} of their games, so they"
                " are not whole fields. Compare a card with that figure, not with 50%."
            )
            notes.append(info("winning_lists", finding))
        elif not entries["in_shares"].any():
            finding = "The cards' figures may be biased: these lists are all of entries that the shares leave out."
            notes.append(info("lists_outside_shares", finding))
        return notes

    def _method_notes(self) -> list[Note]:
        panel, history = self.panel, self.measure.history
        notes = [*panel.notes(), self.measure.note()]
        if self.series.has_win_rates:
            for note in self.estimate.notes():
                notes.append(note.with_finding(f"Tier list: {note.finding[0].lower()}{note.finding[1:]}"))
        if len(panel.periods) <= history:
            finding = f"AIS needs {history + 1} periods, and the series has {len(panel.periods)}."
            notes.append(info("too_short_for_ais", finding))
        if (tiered := self.tiers["tier"].count()) > MOST_NASH_DECKS:
            finding = f"No Nash equilibrium is given: {tiered:,} decks have a tier, and the limit is {MOST_NASH_DECKS}."
            notes.append(info("no_equilibrium", finding))
        if np.isnan(panel.sample_sizes).all():
            notes.append(info("no_counts", "The shares come without counts, so entropy and AIS have no intervals."))
        elif self.resamples:
            finding = f"Intervals of entropy and AIS cover sampling error only, from {self.resamples} resamples."
            notes.append(info("bootstrap", finding))
        else:
            advice = "By default a very large series has none; --resamples 50 adds intervals."
            notes.append(info("no_bootstrap", "No bootstrap was run.", option="resamples", advice=advice))
        return notes

    def plot(self) -> "Figure":
        """Explainability over time or, for a series too short to have any, the tier list."""
        from deckflux.analysis.plots.measures import plot_explainability

        if self.periods["explainability"].isna().all():
            return self.plot_tiers()
        return plot_explainability(self.periods, self.series.events)

    def plot_tiers(self) -> "Figure":
        """The main decks' shares and win rates."""
        from deckflux.analysis.plots.decks import plot_tiers

        return plot_tiers(self.panel, self.tiers.loc[self.main_tiers.index])

    def plot_shares(self) -> "Figure":
        """Shares over time."""
        from deckflux.analysis.plots.decks import plot_shares

        return plot_shares(self.panel)

    @cached_property
    def _drawn_panel(self) -> Panel:
        """With only what the figures of decks read, so that it is quick to send to a worker."""
        series = self.series
        return Panel(replace(series, matchups=series.matchups[:0], lists=None, players=None, days=None))

    @property
    def _rows_left_out(self) -> str:
        total = len(self.panel.archetypes)
        return f" The {MOST_DECKS_DRAWN} most prominent of {total} decks are shown." * (total > MOST_DECKS_DRAWN)

    def report(self) -> Page:
        series, periods = self.series, self.panel.periods
        found = ", found from the lists" if series.lists and series.lists.found else ""
        facts = [counted(len(self.panel.archetypes), "archetype") + found, self._when(periods)]
        page = self._open_page(series.name, facts, series.synthetic)
        page.text(*recent_patch_notes(series))
        page.heading(self.tiers_title)
        caption = "Decks with 1% of play or more, and at least the top ten. Lines are 80% intervals."
        page.figure(
            _of_decks("plot_tiers", self._drawn_panel, self.tiers.loc[self.main_tiers.index]),
            f"{caption} {TIERS_EXPLAINED if self.tiers['tier'].count() else ''}",
        )
        page.table(self.main_tiers, formats=_FORMATS)
        page.table(self.tiers, "tiers", _FORMATS, folded=f"All {counted(len(self.tiers), 'deck')}")
        if self.tiers["tier"].notna().any() and has_matchups(self.estimate):
            self._add_balance(page)
        if series.lists is not None:
            if len(self.found_archetypes):
                self._add_found_archetypes(page, series.lists)
            self._add_cards(page)
        if len(periods) > 1:
            self._add_shares_over_time(page)
        self._add_entropy(page)
        if self.periods["ais"].notna().any():
            self._add_storage(page)
        if len(self._real_events):
            self._add_events(page)
        if len(self.sequences):
            self._add_sequences(page)
        page.heading("Data and method")
        page.bullets([*self._method_notes(), f"Random draws use seed {self.seed}."])
        if source := [*([f"Origin: {series.origin}"] if series.origin else []), *series.notes]:
            page.heading("How the series was prepared", 3)
            page.bullets(source)
        return page

    def _add_balance(self, page: Page) -> None:
        health = self.periods.iloc[self._row]
        page.heading("Balance", 3)
        bullets = [
            f"Play is as varied as {health['effective_decks']:.1f} equally played decks.",
            f"In the average pairing the favourite wins {percent(0.5 + health['polarity'] / 2)}, which is a polarity of"
            f" {percent(health['polarity'])}.",
            f"The best deck wins {100 * health['exploitability']:.1f} points more than half its games against this"
            " field. That is the exploitability.",
        ]
        nash = self.tiers[self.tiers["nash_share"] >= 0.0005].sort_values("nash_share", ascending=False, kind="stable")
        if len(nash):
            mixture = listed(nash["archetype"] + " " + nash["nash_share"].map(percent), 7)
            bullets.append(
                f"A field that none of these decks beats (the Nash equilibrium) is {mixture}. Small changes in the"
                " matchups can move it far, so it is averaged over their error. It is not a forecast."
            )
        page.bullets(bullets)
        shown = self.main_tiers.nlargest(_MATCHUP_DECKS_SHOWN, "share").sort_index()["archetype"].tolist()
        numbers = range(1, len(shown) + 1)
        estimate, decks = self.estimate, [self.estimate.archetypes.index(name) for name in shown]
        cells, rows = np.ix_(decks, decks), [f"{number}. {name}" for number, name in zip(numbers, shown, strict=True)]
        rates = pd.DataFrame(estimate.win_rates[cells], rows, numbers)
        rates = rates.mask(estimate.filled[cells] | np.eye(len(shown), dtype=bool))
        page.grid((100 * rates).map(whole_number, na_action="ignore").fillna(""), (rates - 0.5) / 0.2)
        page.note("How often the row beats the deck of each number, in percent. Mirrors and unseen pairs are blank.")

    def _add_found_archetypes(self, page: Page, lists: PlayedLists) -> None:
        found, so_far = self.found_archetypes, self.series.periods[: self._row + 1]
        decks = found["archetype"][found["archetype"].isin(self.main_tiers["archetype"])].tolist()
        page.heading("Archetypes found from the lists")
        page.text(_FOUND, info("rename_archetypes", "", option="aliases", advice="Rename them with --aliases."))
        typical = typical_lists(lists.where(lists.entries["period"].isin(so_far)), decks)
        cards = ["; ".join(f"{copies} {card}" for card, copies in typical[deck].items()) for deck in decks]
        page.table(pd.DataFrame({"archetype": decks, "a typical list": cards}))
        page.table(found, "found-archetypes", folded=f"All {counted(len(found), 'found archetype')}")

    def _add_cards(self, page: Page) -> None:
        page.heading("Cards")
        sample, *biases = self._card_notes()
        if self.lists is None:
            page.text(sample)
            return
        page.text(sample, "Share is the part of them that hold the card, and copies is how many they hold on average.")
        page.warning(*biases)
        shown = self.main_cards(_CARDS_SHOWN).drop(columns=["lists", "owned"])
        page.table(shown.rename(columns={"owner": "played most in"}), formats=_FORMATS)
        if self.cards["games"].any():
            page.note(
                "A win rate, with its 80% interval, is that of the lists that hold the card, not what the card adds to"
                " them. Games between two such lists pull it towards 50%.",
                f"All lists won {percent(overall_win_rate(self.lists))}.",
            )
        page.note(f"All {counted(len(self.cards), 'card')} are in tables/cards.csv.")

    def _add_shares_over_time(self, page: Page) -> None:
        page.heading("The meta over time")
        page.figure(
            _of_decks("plot_shares", self._drawn_panel), "Shares of play, with the most prominent decks in colour."
        )
        caption = "When each deck was played, in order of arrival (the paper's Figure 2)."
        page.figure(_of_decks("plot_lifetimes", self._drawn_panel), caption + self._rows_left_out)
        if self.periods["polarity"].notna().any():
            caption = "How lopsided the matchups are (polarity), and the best deck's edge over 50% (exploitability)."
            page.figure(_of_measures("plot_health", self.periods, self.series.events), caption)

    def _add_entropy(self, page: Page) -> None:
        periods = self.periods
        page.heading(INFORMATION)
        page.text(INFORMATION_EXPLAINED)
        page.text(f"The entropy of the last period is {periods['entropy'].dropna().iloc[-1]:.2f} bits.")
        page.note(PAPER_NOTE, "Figures are numbered as in its first version, and the tier list is its Figure 3.")
        if len(periods) > 1:
            caption = "Entropy, its maximum and their ratio (the paper's Figures 4 and 5)."
            page.figure(_of_measures("plot_entropy", periods, self.series.events), caption)
        else:
            page.table(self.main_periods, formats=_FORMATS)
        page.table(periods, "periods", _FORMATS, folded="Every measure, period by period")

    def _add_storage(self, page: Page) -> None:
        panel, periods, events = self.panel, self.periods, self.series.events
        page.heading("Active information storage (AIS)", 3)
        explained, null = periods["explainability"].median(), (periods["null_ais"] / periods["entropy"]).median()
        if not np.isnan(explained):
            page.text(
                f"Explainability is AIS as a part of the entropy. It is {whole_percent(explained)} in the median"
                f" period, and {whole_percent(null)} if the shares are shuffled among the decks."
            )
        page.warning(
            "AIS is not a goodness of fit: it grows with the steepness of the response and with the history, whatever"
            " players do. New decks score 0, so their arrival pulls it down."
        )
        caption = "Explainability with 80% bands, above the share of new decks (the paper's Figure 10)."
        page.figure(_of_measures("plot_explainability", periods, events), caption)

        page.heading("The four responses", 3)
        page.figure(
            _of_measures("plot_responses"), "The weight of a move from one deck to another (the paper's Figure 6)."
        )
        responses = self.responses
        if not any(map(has_matchups, panel.snapshots.values())):
            responses = responses[responses["kernel"] == "frequency"]
        caption = "AIS for each response, in each kernel alone and in both (the paper's Figures 7, 8 and 9)."
        page.figure(_of_measures("plot_response_ais", responses, events), caption)

        page.heading("AIS by deck", 3)
        caption = "Deck-AIS, by class and name; white is 0 (the paper's Figure 11)."
        page.figure(
            _of_decks("plot_deck_ais", self._drawn_panel, panel.deck_ais(self.measure)), caption + self._rows_left_out
        )
        page.note("The numbers are in tables/responses.csv and deck-ais.csv. local-ais.csv has the main decks' pairs.")

    def _add_events(self, page: Page) -> None:
        changes, study = self._real_events, self.event_study
        page.heading("Before and after events", 3)
        page.text("The mean change from the period before an event to the first after it, with 80% intervals.")
        page.table(study[study["periods_after"] == 0].drop(columns="periods_after"), "event-study", _FORMATS)
        columns = ["period", "kind", "label", "entropy_before", "entropy_change", "ais_before", "ais_change"]
        page.table(changes.loc[changes["periods_after"] == 0, columns], "events", _FORMATS, folded="Each event")

    def _add_sequences(self, page: Page) -> None:
        storage, transfer = (
            f"{bits(value)} bits" if p_value <= 0.05 else "nothing that can be told from noise"
            for value, p_value in zip(self.sequences["bits"], self.sequences["p_value"], strict=True)
        )
        page.heading("Measured on the players themselves", 3)
        page.text(
            f"Measured on {counted(self.sequences['steps'].iloc[0], 'step')} from one spell of a player to their next,"
            f" with no assumed kernel. Their last deck tells {storage} about the next one. Whether they won or lost"
            f" with it adds {transfer}."
        )
        page.table(self.sequences, "sequences", _FORMATS)
        page.note(
            f"Bits are the plain (plug-in) estimate less the mean of {SURROGATES} shuffles, which errs low when the"
            " effect is strong. In a game log most steps are switches, so the values are lower than for tournaments."
        )


def _close_rivals(tiers: pd.DataFrame) -> int:
    """The tiered decks whose win rate differs from the first one's by less than the 80% margin of the difference."""
    ranked = tiers.dropna(subset="tier")
    rates, margins = ranked["win_rate"].to_numpy(float), (ranked["high"] - ranked["low"]).to_numpy(float) / 2
    return int(np.count_nonzero(rates[0] - rates[1:] < np.fmax(np.hypot(margins[0], margins[1:]), 1e-9)))

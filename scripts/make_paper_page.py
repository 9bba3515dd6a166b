"""Remake the tables of docs/reference/paper.md and its figures: `python scripts/make_paper_page.py data/`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from script_tools import DOCS, data_folder, markdown

from deckflux import scenarios
from deckflux.analysis.event_study import QUIET
from deckflux.analysis.information import KERNELS, Measure
from deckflux.analysis.plots.axes import draw_line, draw_timeline, percent_axis, spaced
from deckflux.analysis.plots.measures import RESPONSE_COLOURS
from deckflux.analysis.plots.style import GAIN, INK, LOSS, new_figure, save_png, styled
from deckflux.core.series import MetaSeries
from deckflux.io.load import load
from deckflux.reports.numbers import percent, whole_percent
from deckflux.sim.model import MetaModel
from deckflux.sim.scenario import Scenario
from deckflux.studies.analyze import Analysis, analyze
from deckflux.studies.compare import compare

SIMULATED = "Simulated"
Analyses = Mapping[str, Analysis]
Column = dict[str, str]  # one series' cells, by the row's label


def real_series(data: Path) -> dict[str, MetaSeries]:
    hsreplay = data / "hsreplay"
    magic: dict[str, Any] = {"exclude_from_shares": "source=MTGO"}
    return {
        "HSReplay": load([hsreplay / "matchups", hsreplay / "archetypes"], events=hsreplay / "events.csv"),
        "Collect-o-Bot": load(data / "collectobot", period_length="7d", start="2016-07-06"),
        "Pocket": load(data / "pocket", period_length="7d", exclude="share_decks_with_ex<0.1"),
        "Modern": load(data / "magic" / "modern", period_length="28d", **magic),
        "Pauper": load(data / "magic" / "pauper", period_length="14d", **magic),
    }


def simulate(scenario: Scenario) -> MetaSeries:
    model = MetaModel(scenario)
    model.run_model()
    return model.series()


def signed(value: float) -> str:
    return "–" if pd.isna(value) else f"{value:+z.2f}".replace("-", "−").replace("+0.00", "0.00")


def measures_of(analysis: Analysis) -> Column:
    periods = analysis.periods.dropna(subset="ais")
    ais = analysis.responses.pivot_table("ais", ["kernel", "period"], "response")
    is_highest = (ais.idxmax(axis=1) == "quartic").groupby("period").all()
    quartic = ais["quartic"].unstack("kernel")
    gain = quartic["combined"] / quartic.drop(columns="combined").max(axis=1)
    steeper = analysis.panel.ais(Measure(1 / 16, 1 / 16)) / analysis.periods["ais"]
    storage, transfer = analysis.sequences["bits"] if len(analysis.sequences) else (None, None)
    return {
        "explained": whole_percent(periods["explainability"].median()),
        "explained, shuffled shares": whole_percent((periods["null_ais"] / periods["entropy"]).median()),
        "periods with quartic highest": whole_percent(is_highest.mean()),
        "16th root ÷ quartic": f"{steeper.median():.2f}",
        "both kernels ÷ one": f"{gain.median():.2f}",
        **changes_of(analysis),
        "the paper's AIS": f"{periods['ais'].median():.2f}",
        "measured AIS": "–" if storage is None else f"{storage:.2f}",
        "transfer entropy": "–" if transfer is None else f"{transfer:.3f}",
    }


def changes_of(analysis: Analysis) -> Column:
    def of_kind(kind: str) -> pd.DataFrame:
        """Each event's first period, with entropy's `later` change until the last that is followed."""
        rows = analysis.events[analysis.events["kind"] == kind].set_index("period")
        first, last = rows[rows["periods_after"] == 0], rows[rows["periods_after"] >= 2].groupby("period").tail(1)
        return first.assign(later=last["entropy"] - first["entropy"])

    expansions = of_kind("expansion")
    known = expansions.dropna(subset="ais_change")
    return {
        "entropy at expansions": signed(expansions["entropy_change"].mean()),
        "entropy thereafter": signed(expansions["later"].mean()),
        "entropy in quiet times": signed(of_kind(QUIET)["later"].mean()),
        "AIS at expansions": signed(known["ais_change"].mean()),
        "AIS lost to new decks": signed((known["ais"] - known["ais"] / (1 - known["new_deck_share"])).mean()),
    }


def models_of(series: MetaSeries) -> Column:
    result = compare(series, behaviour=["fitted", "paper"])
    scores = result.ranking.set_index("behaviour")["score"]
    turnover = result.all_checks.set_index(["behaviour", "statistic"]).T["fitted", "turnover_4"]
    replay = compare(series, simulate(Scenario.from_dict({"meta": {"data": series, "replay": True}})))
    return {
        "score, fitted players": f"{scores['fitted']:.2f}",
        "score, paper's rule": f"{scores['paper']:.2f}",
        "four periods' turnover, real/fitted": "/".join(map(whole_percent, turnover[["observed", "median"]])),
        "AIS, real/replay": "/".join(f"{value:.2f}" for value in replay.dynamics.T["ais_mean"]),
        "replay": percent(replay.summary["distance"]),
        "nothing changes": percent(replay.summary["no_change_distance"]),
        "previous period": percent(replay.summary["previous_period_distance"]),
    }


@styled
def timelines(analyses: Analyses, lines: Mapping[str, str], fractions: bool = False) -> Figure:
    """A panel for each series, with these expressions of its periods table by label."""
    figure = new_figure(5.4)
    handles: dict[str, Artist] = {}
    for axes, (name, analysis) in zip(figure.subplots(3, 2).flat, analyses.items(), strict=True):
        periods = spaced(analysis.periods.set_index("period")).reset_index(names="period")
        for (label, expression), colour in zip(lines.items(), (GAIN, LOSS) if fractions else (INK,), strict=True):
            draw_line(axes, pd.Series(periods.eval(expression)), colour, label)
        events = draw_timeline(axes, periods["period"].tolist(), analysis.series.events)
        handles |= {str(handle.get_label()): handle for handle in [*axes.get_legend_handles_labels()[0], *events]}
        axes.set_title(name)
        axes.tick_params(labelsize=8)
        if fractions:
            axes.set_ylim(0, max(axes.get_ylim()[1], 0.3))
            percent_axis(axes.yaxis)
    figure.legend(list(handles.values()), list(handles), loc="outside upper right", ncols=len(handles))
    return figure


@styled
def response_bars(analyses: Analyses) -> Figure:
    figure = new_figure(2.8)
    for axes, kernel in zip(figure.subplots(1, 3, sharex=True, sharey=True), KERNELS, strict=True):
        for place, (response, colour) in enumerate(RESPONSE_COLOURS.items()):
            tables = (analysis.responses.groupby(["kernel", "response"])["ais"] for analysis in analyses.values())
            medians = [table.median()[kernel, response] for table in tables]
            rows = [row + 0.2 * place - 0.3 for row in range(len(analyses))]
            axes.barh(rows, medians, 0.2, color=colour, label=response)
        axes.set(title=kernel.capitalize(), xlabel="median AIS (bits)", ylim=(len(analyses) - 0.5, -0.5))
        axes.set_yticks(range(len(analyses)), list(analyses))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=4)
    return figure


def with_table(page: str, name: str, columns: Mapping[str, Column]) -> str:
    """The page with the table after the comment `<!-- table: NAME -->` replaced."""
    table = markdown(["", *columns], pd.DataFrame(columns).reset_index().to_numpy().tolist()) + "\n"
    page, found = re.subn(rf"(<!-- table: {name} -->\n\n)(\|.*\n)*", lambda match: match[1] + table, page)
    if found != 1:
        raise ValueError(f"docs/reference/paper.md should mark the table {name!r} once")
    return page


def main() -> None:
    real = real_series(data_folder(__doc__))
    simulated = simulate(Scenario.load(scenarios.FOLDER / "three-years.toml"))
    analyses = {name: analyze(series, resamples=0) for name, series in {**real, SIMULATED: simulated}.items()}

    page = (DOCS / "reference/paper.md").read_text("utf-8")
    page = with_table(page, "measures", {name: measures_of(each) for name, each in analyses.items()})
    page = with_table(page, "models", {name: models_of(each) for name, each in real.items() if each.period_days})
    (DOCS / "reference/paper.md").write_text(page, "utf-8")

    explained = {"AIS / entropy": "explainability", "shuffled shares": "null_ais / entropy"}
    save_png(timelines(analyses, explained, fractions=True), DOCS / "figures" / "paper-explained.png")
    save_png(timelines(analyses, {"entropy (bits)": "entropy"}), DOCS / "figures" / "paper-entropy.png")
    save_png(response_bars(analyses), DOCS / "figures" / "paper-responses.png")


if __name__ == "__main__":
    main()

"""`compare`: how far one series is from another."""

from pathlib import Path
from typing import Any

from deckflux.analysis.comparison import Alignment
from deckflux.analysis.information import Measure, Panel
from deckflux.analysis.limits import check_measurable
from deckflux.core.kernels import Shape
from deckflux.core.names import NEW_DECKS, Aliases
from deckflux.core.series import MetaSeries, is_unclassified
from deckflux.io.files import StrPath
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_folder
from deckflux.studies.compare.report import Comparison


def compare(
    a: Data,
    b: Data,
    *,
    frequency_response: Shape = "quartic",
    win_rate_response: Shape = "quartic",
    char: float = 2.0,
    history: int = 1,
    prior_games: float | None = None,
    seed: int | None = None,
    out: StrPath | None = None,
    **load_options: Any,
) -> Comparison:
    """Compare two series, series folders, or sets of files that `import` reads (prepared with `load_options`).

    `a` is the reference, unless only `b` is observed. Both are smoothed alike: by default, as the reference is.
    With `out`, the report and its tables are written to that folder.
    """
    measure = Measure(frequency_response, win_rate_response, char, history)
    if out is not None:
        check_output_folder(Path(out), reads=(a, b))
    first, second = load(a, **load_options), load(b, **load_options)
    check_measurable(first, second)
    names = (first.name, second.name) if first.name != second.name else (f"A: {first.name}", f"B: {second.name}")
    if first.synthetic and not second.synthetic:
        first, second, names = second, first, (names[1], names[0])
    first = _with_new_decks_of(second, first)
    reference = Panel(first, prior_games)
    comparison = Comparison(Alignment(reference, Panel(second, reference.prior_games)), measure, names, seed or 0)
    if out is not None:
        comparison.save(out)
    return comparison


def _with_new_decks_of(run: MetaSeries, observed: MetaSeries) -> MetaSeries:
    """A ban's row for new decks stands for all the decks that its run lacks, so those are pooled to meet it."""
    if observed.synthetic or NEW_DECKS not in run.archetypes:
        return observed
    aliases = Aliases(run.aliases, observed.aliases)
    met = {aliases.resolve(name, observed.archetypes) for name in run.archetypes}
    lacking = [name for name in observed.archetypes if name not in met and not is_unclassified(name)]
    if not lacking or 2 * len(met - {None}) < len(run.archetypes):  # then the names differ, which gets its warning
        return observed
    return load(observed, aliases=dict.fromkeys(lacking, NEW_DECKS))

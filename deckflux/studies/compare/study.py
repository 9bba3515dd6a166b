"""`compare`: a series against synthetic metas, or against another series."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from deckflux.analysis.information import Measure, check_measurable
from deckflux.core.errors import InputError, whole_number
from deckflux.core.kernels import Shape
from deckflux.io.files import StrPath
from deckflux.io.load import Data, load
from deckflux.io.output import check_output_folder
from deckflux.studies.compare.held_out import HeldOut
from deckflux.studies.compare.result import ModelCheck
from deckflux.studies.compare.scoring import FEWEST_RUNS
from deckflux.studies.compare.two_series import Comparison, compare_two

if TYPE_CHECKING:
    from deckflux.execution import Progress
    from deckflux.sim.agents import PlayerTypes
    from deckflux.sim.choice.sources import BehaviourLike
    from deckflux.studies.synthesize.study import Segments

RUNS, _MOST_RUNS = 60, 2000


@overload
def compare(a: Data, b: None = None, **options: Any) -> ModelCheck: ...
@overload
def compare(a: Data, b: Data, **options: Any) -> Comparison: ...
def compare(
    a: Data,
    b: Data | None = None,
    *,
    behaviour: "BehaviourLike | Sequence[BehaviourLike] | None" = None,
    player: "PlayerTypes | None" = None,
    segments: "Segments" = (),
    runs: int | None = None,
    frequency_response: Shape = "quartic",
    win_rate_response: Shape = "quartic",
    char: float = 2.0,
    history: int = 1,
    prior_games: float | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: "Progress | None" = None,
    out: StrPath | None = None,
    **load_options: Any,
) -> ModelCheck | Comparison:
    """Ask whether a model of the players makes a meta like the real one, or how far one series is from another.

    With one series, simulated players go on from its first two thirds, told only the calendar, and its last third is
    held against their metas.

    Args:
        a: A series, a series folder, or files that `import` reads. Of two it is the reference, unless only `b` is
            observed.
        b: Another series, in any of the same forms.
        behaviour: The players to judge; by default, or as "fitted", those fitted to the first two thirds. A preset, a
            file, or a dict of keys that change the fitted players, which may also hold `name`, `preset`, `file`,
            `player` and `segments`. A list of several is ranked, together with the paper's rule.
        player: A subclass of `Player` for everybody, or a dict of one for each named segment.
        segments: Groups of players, as in a scenario: each has a `name`, a `share` and any behaviour keys.
        runs: The synthetic metas of each behaviour; by default 60.
        frequency_response: AIS's response to popularity, as in `analyze`.
        win_rate_response: AIS's response to win rates, as in `analyze`.
        char: How many times likelier AIS takes a move within a class to be.
        history: The past periods that AIS looks at.
        prior_games: The even games added to each counted matchup, on both sides; by default the reference's.
        seed: Of every random draw.
        jobs: Local processes; by default, every core.
        scheduler: The address of a Dask scheduler to run on.
        progress: Called with a label, the runs done and their total.
        out: A folder for the report and its tables.
        **load_options: How to prepare the files of each series, as for `load`.
    """
    measure = Measure(frequency_response, win_rate_response, char, history)
    seed = whole_number(seed or 0, "seed", 0)
    result: ModelCheck | Comparison
    if b is None:
        # Two series need no simulator, which takes a while to load.
        from deckflux.execution import Compute
        from deckflux.studies.compare.models import check_models, files_of, models_of

        runs = whole_number(RUNS if runs is None else runs, "runs", FEWEST_RUNS, _MOST_RUNS)
        compute = Compute(jobs, scheduler, None if out is None else Path(out), progress)
        models = models_of(behaviour, player, segments)
        if out is not None:
            check_output_folder(Path(out), reads=(a, *files_of(behaviour)))
        series = load(a, **load_options)
        check_measurable(series)
        result = check_models(HeldOut(series, measure, prior_games), models, runs, seed, compute)
    else:
        for_one = {"behaviour": behaviour, "player": player, "segments": segments or None, "runs": runs}
        for option, value in for_one.items():
            if value is not None:
                cause = f"{option} is for the synthetic metas that one series is held against, and two were given"
                raise InputError(cause, code="needs_one_series", option=option, advice="leave out one or the other")
        if out is not None:
            check_output_folder(Path(out), reads=(a, b))
        result = compare_two(load(a, **load_options), load(b, **load_options), measure, prior_games, seed)
    if out is not None:
        result.save(out)
    return result

"""Whether a scenario is a launch, and what its report says of that."""

import numpy as np

from deckflux.core.errors import InputError
from deckflux.core.estimate import Estimate
from deckflux.core.notes import Note, info, warning
from deckflux.core.series import MetaSeries
from deckflux.sim.scenario.schema import Scenario
from deckflux.sim.world.launch import Course

NO_SHARES = "no_shares"  # the code of the note by which a series says that its shares were not observed

# Shares look assigned if two decks differ by this much in win rate, beyond two standard errors, and yet the worse one
# has this part of the better one's play. Players would give it about a seventh.
_CLEAR_GAP, _ALIKE = 0.1, 0.5
# And the standard deviation of all log shares is below this. In real metas it is about 1.
_EVEN_SPREAD = 0.45


def is_launch(scenario: Scenario, series: MetaSeries) -> bool:
    """As `[meta] launch` says. By default, whether the series has no shares and the scenario no `heading`."""
    meta = scenario.meta
    if meta.launch and meta.heading:
        cause = "a launch finds where the meta comes to rest, so it cannot be told that too; remove one of the two"
        raise InputError(cause, scenario.file, "meta.heading")
    launch = lacks_shares(series) and not meta.heading if meta.launch is None else meta.launch
    if launch and not series.has_win_rates:
        cause = "a launch settles by the matchups, and the data has no win rates"
        raise InputError(cause, scenario.file, "meta.launch", code="no_win_rates", option="meta.launch")
    return launch


def lacks_shares(series: MetaSeries) -> bool:
    return any(note.code == NO_SHARES for note in series.notes)


def launch_notes(course: Course, decks: tuple[str, ...], periods: int) -> list[Note]:
    """For a launch that takes this `course` without events, and is run for so many periods."""
    finding = "This is a launch: all decks start with the same share, and players choose among them by win rates."
    notes = [info("launch", finding, option="meta.launch")]
    if course.cycles:
        late = course.late[:, swinging := int(np.ptp(course.late, axis=0).argmax())]
        finding = (
            f"The meta never settles: players keep chasing counters, and {decks[swinging]} swings between "
            f"{late.min():.0%} and {late.max():.0%} of play. The last period is only one moment of that cycle."
        )
        notes.append(warning("launch_cycles", finding))
    elif periods < course.settles_in and np.abs(course.shares[periods] - course.shares[-1]).max() >= 0.01:
        end, top = course.shares[-1], int(course.shares[-1].argmax())
        finding = f"The run ends before the meta has settled. It ends up with {decks[top]} on top, at {end[top]:.0%}."
        advice = "Leave out `periods` to run until it has settled."
        notes.append(warning("launch_unsettled", finding, option="periods", advice=advice))
    return notes


def assigned_shares_notes(start: Estimate) -> list[Note]:
    """A warning if the shares look like a playtest's: nearly even, and blind to clear gaps in win rate."""
    played = start.shares > 0
    shares, rates = start.shares[played], start.field_win_rates[played]
    if np.log(shares).std() > _EVEN_SPREAD:
        return []
    margins = np.sqrt(2) * start.field_errors(start.shares)[played]
    is_clear = (rates - margins)[:, None] - (rates + margins) >= _CLEAR_GAP
    gaps = np.where(is_clear & (shares >= _ALIKE * shares[:, None]), rates[:, None] - rates, 0)  # [better, worse]
    if not gaps.any():
        return []
    better, worse = np.unravel_index(gaps.argmax(), gaps.shape)
    names = np.array(start.archetypes)[played]
    finding = (
        f"The shares look assigned, as in a playtest: {names[worse]} wins {rates[worse]:.0%} and is played about as "
        f"much as {names[better]}, which wins {rates[better]:.0%}. This run takes them for the players' own choice, "
        "so it keeps them."
    )
    advice = "If the testers were given their decks, set launch = true in [meta] to let the matchups decide."
    return [warning("shares_look_assigned", finding, option="meta.launch", value="true", advice=advice)]

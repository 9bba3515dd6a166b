import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deckflux.core.errors import InputError
from deckflux.sim.scenario import Scenario
from deckflux.studies.factors import Factor, parse_vary, read_factors
from deckflux.studies.sweep.designs import make_design, meaning_of, sensitivity

SCENARIO = Scenario.from_dict({"meta": {"data": "meta"}, "events": [{"kind": "nerf", "card": "Golem", "cost": 8}]})
CIRCLE = [Factor(key, low=-np.pi, high=np.pi) for key in "abc"]


def design_of(*options, kind=None, points=None):
    return make_design(read_factors(parse_vary(options), SCENARIO), kind, points, seed=1)


def outcomes_of(design, function):
    return np.array([function(**point) for point in design.points()])


def ishigami(a, b, c):
    return np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)


@pytest.mark.parametrize(
    ("option", "values"),
    [
        ("behaviour.char = 1, 2.5,3", [1, 2.5, 3]),
        ("behaviour.char=1:2", [1, 1.25, 1.5, 1.75, 2]),
        ("behaviour.imitation=0:.3:4", [0, 0.1, 0.2, 0.3]),
        ("events[0].cost=8:10", [8, 9, 10]),
        ("behaviour.win_rate_response=linear,quartic,0.5", ["linear", "quartic", 0.5]),
        ('events.0.card="Yogg, the End","Golem"', ["Yogg, the End", "Golem"]),
        ("rules.coin=true,false", [True, False]),
    ],
)
def test_values_as_people_write_them(option, values):
    assert [value for point in design_of(option).points() for value in point.values()] == values


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["behaviour.char"], "write KEY=VALUES"),
        (["behaviour.chr=1,2"], "did you mean 'char'"),
        (["behaviour.char=2"], "two values or more"),
        (["behaviour.char=3:1"], "from low to high"),
        (["behaviour.char=1..3"], "is not a range"),
        (["behaviour.char=1-3"], "is not a range"),
        (["behaviour.imitation=0,2,0,5"], "write decimals with a point"),
        (["behaviour.reconsider=0:2"], "less than or equal to 1"),
        (["events.3.cost=1,2"], "count from 0"),
        (["seed=1,2", "seed=3,4"], "given twice"),
        (["behaviour.char=1:2:999999999999"], "more than the limit"),
        (["behaviour.char=1:2:9000", "behaviour.anchor=0:1:9000"], "81,000,000 points, more than the limit"),
    ],
)
def test_bad_values_are_refused_with_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        design_of(*options)


def test_a_grid_is_the_product_and_points_is_a_ceiling():
    grid = design_of("behaviour.char=1,2,3", "events.0.cost=8,9")
    assert [tuple(point.values()) for point in grid.points()] == list(itertools.product([1, 2, 3], [8, 9]))
    ranges = "behaviour.char=1:3", "behaviour.anchor=0:1"
    sizes = {kind: len(design_of(*ranges, kind=kind, points=100).points()) for kind in ("grid", "lhs", "sobol")}
    assert sizes == {"grid": 100, "lhs": 100, "sobol": 64}
    with pytest.raises(InputError, match="needs 32 points or more"):
        design_of(*ranges, points=20)


@given(st.integers(1, 10), st.integers(0, 100))
def test_a_latin_hypercube_fills_every_stratum(times, seed):
    factors = [Factor("a", low=0, high=4 * times), Factor("b", low=3, high=6, whole=True)]
    points = make_design(factors, "lhs", 4 * times, seed).points()
    assert sorted(int(point["a"]) for point in points) == list(range(4 * times))
    assert sorted(point["b"] for point in points) == sorted([3, 4, 5, 6] * times)


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "points"), [("grid", 40**3), ("lhs", 2000), ("sobol", 5120)])
def test_indices_match_the_closed_form_of_ishigamis_function(kind, points):
    design = make_design(CIRCLE, kind, points, seed=1)
    outcomes = outcomes_of(design, ishigami)
    outcomes[7::501] = np.nan  # failed points
    found = sensitivity(design, outcomes)
    np.testing.assert_allclose(found["first_order"], [0.314, 0.442, 0], atol=0.05)
    np.testing.assert_allclose(found["total"], np.nan if kind == "lhs" else [0.558, 0.442, 0.244], atol=0.05)


def test_a_grids_indices_are_exact():
    design = make_design([Factor("a", (0, 1)), Factor("b", (0, 1))], None, None, 1)
    found = sensitivity(design, outcomes_of(design, lambda a, b: a * b))
    np.testing.assert_allclose(found[["first_order", "total"]], [[1 / 3, 2 / 3]] * 2)


@pytest.mark.parametrize("kind", ["grid", "lhs", "sobol"])
def test_rounding_noise_is_not_ranked(kind):
    design = make_design(CIRCLE, kind, 200, seed=1)
    assert sensitivity(design, 0.1 + 1e-12 * outcomes_of(design, ishigami))["first_order"].isna().all()


@pytest.mark.parametrize(
    ("key", "said"),
    [
        ("behaviour.reconsider", "reconsiders their deck"),
        ("patches.ownership", "a core card is nerfed"),
        ("events.0.cost", "cost"),
        ("segments.0.loss_factor", "after a losing record"),
    ],
)
def test_a_key_is_explained_from_the_schema(key, said):
    keys = {"events": [{"kind": "nerf", "card": "Axe", "cost": 3}], "segments": [{"name": "all", "share": 1}]}
    scenario = Scenario.from_dict({"meta": {"data": "series", "aliases": {"a": "b"}}, **keys})
    assert said in meaning_of(key, scenario)
    assert meaning_of("meta.aliases.a", scenario) == ""

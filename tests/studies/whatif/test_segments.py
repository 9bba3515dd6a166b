import numpy as np
import pandas as pd
import pytest

import deckflux
from support.scenarios import NAMES, nerf

SEGMENTS = [
    {"name": "grinders", "share": 1, "skill": 0.6, "field_strength": 0.5},
    {"name": "casuals", "share": 3, "field_strength": 0.0, "reconsider": 0.2},
]


class Loyal(deckflux.Player):
    def choose(self):
        return "Mill Rogue"


@pytest.fixture(scope="module")
def scenario(meta):
    return {"meta": meta, "segments": SEGMENTS, "events": [nerf()], "periods": 3, "uncertainty": {"draws": 0}}


def test_a_models_table_is_what_its_agents_did(scenario):
    model = deckflux.MetaModel(scenario, players=400, player={"casuals": Loyal})
    model.step()
    model.agents[0].remove()
    Loyal(model, segment="grinders")
    model.step()
    agents = pd.DataFrame([(a.segment, a.deck, a.wins, a.losses) for a in model.agents], columns=[*"sdwl"])
    totals = agents.groupby(["s", "d"]).agg(n=("w", "size"), w=("w", "sum"), lost=("l", "sum"))
    last = model.segment_shares().query("period == 2 and share > 0").set_index(["segment", "archetype"]).sort_index()

    assert last.index.tolist() == totals.index.tolist()
    assert (last["size"] * last["share"]).tolist() == pytest.approx((totals["n"] / 400).tolist())
    assert last["win_rate"].tolist() == pytest.approx((totals["w"] / (totals["w"] + totals["lost"])).tolist())
    assert last.loc[("casuals", "Mill Rogue"), "share"] == 1


def test_without_segments_a_model_has_one_of_everybody(meta):
    model = deckflux.MetaModel({"meta": meta}, players=200)
    table = model.segment_shares().set_index("archetype")
    for deck, players in model.agents.groupby("deck"):
        assert table.loc[deck, "share"] == len(players) / 200
        assert table.loc[deck, "win_rate"] == sum(players.get("wins")) / (model.setup.scenario.games * len(players))


@pytest.mark.parametrize("rules", [{}, {"preset": "plain", "best_of": 3}])
def test_the_expectation_is_what_many_agents_do(scenario, rules):
    played, expected = (
        deckflux.run(
            scenario | {"rules": rules, "meta": {"data": scenario["meta"]["data"]}},
            players=30_000,
            replicates=1,
            agents=agents,
            jobs=1,
        )
        for agents in (True, False)
    )
    for column, error in {"share": 0.02, "baseline_share": 0.02, "size": 1e-4}.items():
        assert np.abs(played.segment_shares[column] - expected.segment_shares[column]).max() < error
    # Skill enters the expectation to first order, which over three games falls about 0.007 short for the grinders.
    assert played.segments["win_rate"].tolist() == pytest.approx(expected.segments["win_rate"].tolist(), abs=0.01)
    assert expected.segments["win_rate"].iloc[0] > 0.57

    by_deck = expected.segment_shares.assign(part=lambda rows: rows["size"] * rows["share"])
    total = by_deck.groupby(["period", "archetype"], sort=False)["part"].sum()
    assert total.tolist() == pytest.approx(expected.shares["share"].tolist())


def test_segments_are_saved_and_printed_only_where_there_are_some(scenario, tmp_path, unrendered):
    result = deckflux.run(scenario, tmp_path / "some", players=200, replicates=2, player={"casuals": Loyal}, jobs=1)
    casuals = result.to_json()["segments"][1]
    assert (casuals["top_deck"], casuals["top_share"], casuals["share"]) == ("Mill Rogue", 1, 0)
    assert len(pd.read_csv(tmp_path / "some/tables/segment_shares.csv")) == 4 * 2 * len(NAMES)

    plain = deckflux.run(scenario | {"segments": []}, tmp_path / "none", agents=False, jobs=1)
    assert plain.to_json()["segments"] == []
    assert not list((tmp_path / "none/tables").glob("segment*"))

import os
from pathlib import Path

import pandas as pd
import psutil
import pytest

from deckflux.app.model import edits
from deckflux.app.model.uploads import files_under
from deckflux.app.model.work import SavedResult
from deckflux.core.errors import InputError
from deckflux.execution import usable_cores
from deckflux.sim.scenario import Scenario
from support.scenarios import WIN_RATES, expected, nerf
from support.tasks import has_ended, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unrendered")]

STUDIES = ("study", "recommendation", "forecast", "review", "synthetic")


def table(desk, saved, name):
    return pd.read_csv(desk.folder.result_folder(saved.id) / "tables" / f"{name}.csv")


@pytest.mark.parametrize(
    ("change", "outdated"),
    [
        (lambda desk: desk.try_change(card="Slayer"), {"study"}),
        (lambda desk: desk.fill("own", "goals", max_share="20"), {"recommendation"}),
        (lambda desk: desk.fill("own", "goals", max_share="x"), {"recommendation"}),
        (lambda desk: desk.fill("own", "goals", deck="Big Priest", matchups={"Jade Druid": "50"}), {"recommendation"}),
        (lambda desk: desk.fill("own", "limits", lock=["Mare"]), {"recommendation"}),
        (lambda desk: desk.fill("own", "asked", horizon=2), {"forecast"}),
        (lambda desk: desk.fill("own", "draft", card="Oracle"), set()),
        (lambda desk: desk.do(edits.with_setting, "periods", 4), {"study", "recommendation"}),
        (lambda desk: desk.do(edits.with_setting, "behaviour.char", 3), set(STUDIES) - {"review"}),
        (lambda desk: desk.save(when="3"), set(STUDIES)),
        (lambda desk: desk.set(lists=()), {"study", "recommendation", "review"}),
        (lambda desk: desk.set(options={"prior_games": "5"}), set(STUDIES)),
    ],
)
def test_a_result_is_out_of_date_just_when_what_it_rests_on_changes(desk, change, outdated):
    asked = [desk.now.request(study) for study in STUDIES]
    results = [
        SavedResult(id=each.id, data_set="own", study=each.study, fingerprint=each.fingerprint) for each in asked
    ]
    change(desk)
    assert {each.study for each in results if not desk.now.is_current(each)} == outdated


def test_a_recommendation_is_adopted_once_and_not_after_its_locks_change(desk):
    desk.fill("own", "goals", max_share="27")
    desk.fill("own", "limits", levers=["ban"], max_changes=1)
    found = desk.study("recommendation")
    (ban,) = (change.event for change in found.changes)
    desk.fill("own", "limits", lock=ban.banned_cards)
    with pytest.raises(InputError, match="out of date"):
        desk.adopt(found)
    desk.fill("own", "limits", lock=[])
    desk.adopt(found)
    with pytest.raises(InputError, match="already"):
        desk.adopt(found)
    assert list(desk.events()) == ["A"]
    assert desk.now.preview().decision["top_share"].iloc[-1] == pytest.approx(
        table(desk, found, "effects")["share"].max()
    )


def test_a_recommendation_meets_target_matchups_on_top_of_an_opened_scenarios_events(desk, meta):
    events = [nerf("Tempo Rogue", -0.05)]
    text = Scenario.from_dict({"meta": {"data": "meta"}, "events": events, "periods": 3}).to_toml()
    desk.upload("opened", [("mine.toml", text.encode()), *files_under(Path(meta["data"]))])
    desk.keep_studies_small()
    target = f"{100 * expected(meta, events).world.game.win_rates[0, 1]:.1f}"  # which only those events bring about
    assert abs(float(target) - 100 * WIN_RATES[0, 1]) > 3
    desk.fill("opened", "goals", max_share="", deck="Tempo Rogue", matchups={"Big Priest": target})
    desk.fill("opened", "limits", max_changes=1, max_step=1)
    found = desk.study("recommendation")
    assert table(desk, found, "patches").set_index("patch")["meets_goal"]["No patch"]
    desk.set(shared="")
    assert not desk.now.is_current(found)


def test_a_forecast_knows_an_announced_ban(weeks):
    with pytest.raises(InputError, match="“Date” takes a day"):
        weeks.save(when="March")
    weeks.save(when="2030-03-18", kind="ban", decks=["Elves"])
    weeks.fill("weeks", "asked", horizon=2)
    shares = table(weeks, weeks.study("forecast"), "decks").set_index("archetype")["share"]
    assert shares["Ogres"] > 0.3
    assert shares["Elves"] < 0.01


def test_a_review_checks_an_earlier_study_and_its_follow_up_opens(weeks):
    weeks.do(edits.with_setting, "meta.start", "2030-02-11")
    weeks.try_change(subject="deck", deck="Ogres", points=-5)
    predicted = table(weeks, before := weeks.study("study"), "effects").set_index("archetype")["share"]["Ogres"]
    weeks.do(edits.without_settings, "meta.start")
    weeks.fill("weeks", "asked", prediction=weeks.study("study").id, event="2030-02-18")
    with pytest.raises(InputError) as refusal:
        weeks.study("review")
    assert refusal.value.code == "prediction_after_patch"

    weeks.save(*weeks.now.calendar, decks=["Ogres"])
    weeks.fill("weeks", "asked", prediction=before.id)
    review = weeks.study("review")
    assert "Errata did what it was meant to" in weeks.folder.report_of(review)
    outcome = table(weeks, review, "outcomes").set_index("archetype").loc["Ogres"]
    assert (outcome["predicted"], outcome["after"]) == pytest.approx((predicted, 0.248), abs=0.02)

    weeks.open_follow_up(review)
    assert weeks.now.choices.setup.start.shares.min() == pytest.approx(0.248, abs=0.01)


def test_a_study_whose_process_dies_is_told_and_keeps_the_work(desk):
    before, runner = desk.work, desk.runner
    worker = psutil.Process(runner.warm_up().submit(os.getpid).result(90))
    desk.start("own", "study")
    attempt = runner.attempt
    desk.start("own", "study")
    runner.stop("another request")
    assert (runner.attempt, attempt.state) == (attempt, "running")
    worker.kill()
    wait_until(lambda: not runner.busy)
    assert attempt.state == "failed"
    assert desk.work == before


def test_the_worker_reports_progress_is_stopped_with_its_own_workers_and_is_replaced(weeks):
    runner = weeks.runner
    worker = psutil.Process(runner.warm_up().submit(os.getpid).result(90))
    weeks.try_change(subject="deck", deck="Ogres", points=-5)
    weeks.set(settings={"players": 1_000_000, "replicates": 50})
    weeks.start("weeks", "study")
    wait_until(lambda: runner.attempt.progress[0] not in ("Starting", "Reading the data"))
    family = [worker, *(wait_until(worker.children) if usable_cores() > 1 else [])]
    runner.stop(runner.attempt.request.id)
    wait_until(lambda: all(map(has_ended, family)), seconds=20)
    assert (runner.attempt.state, weeks.work.results) == ("stopped", ())

    weeks.set(files=weeks.data.files[:1])  # without its calendar there is nothing to review
    for study, state in (("review", "failed"), ("forecast", "finished")):
        weeks.start("weeks", study)
        wait_until(lambda: not runner.busy, seconds=300)
        assert runner.attempt.state == state
        assert "fault in deckflux" not in runner.attempt.problem
    assert [each.study for each in weeks.work.results] == ["forecast"]
    runner.warm_up().stop()

"""What only the page can get wrong: what it says, and whether its widgets reach the work."""

import io
import re
import zipfile
from pathlib import Path

import pytest

from deckflux.app.model import edits
from deckflux.app.model.scenarios import zipped
from deckflux.app.model.uploads import files_under
from deckflux.app.model.work import Change, SavedResult
from deckflux.app.widgets import CALENDAR, DATA, META, PATCH, RECOMMEND, STUDY, SYNTHETIC, TABS
from support.app import COMMAND_LINE, Designer
from support.scenarios import expected, nerf

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unrendered")]

MARE_TO_8 = {"kind": "nerf", "card": "Mare", "cost": 8}


def test_the_preview_follows_the_form_and_the_sliders_and_explains_a_drifting_baseline(desk, meta):
    def holds(**keys):
        share = expected(meta, [MARE_TO_8], **keys).shares[-1, 0]
        return f"it has {share:.{int(share < 0.05)}%} of play"

    designer = Designer(desk, PATCH).set("selectbox", "Card", "Mare").press("Try it")
    assert holds() in designer.text("answer")
    assert designer.press("Try as a new").text("problem") == "Patch A is just this already"
    assert "Risk of killing a deck" in designer.text()
    assert holds(behaviour={"field_strength": 0}) in designer.set("slider", "Chase win rates", 0.0).text("answer")
    assert holds() in designer.press("Undo").text("answer")
    assert "Even without a patch" not in designer.text()
    assert "Even without a patch" in designer.set("selectbox", "How players behave", "paper").text("warning")
    assert "Even without a patch" in designer.open(STUDY).text("warning")
    desk.take_back()

    designer.open(PATCH).press("Edit").set("text_input", "New cost", "9").press("Save the change")
    assert desk.events()["A"] == [MARE_TO_8 | {"period": 1, "cost": 9}]
    desk.set(lists=())
    assert "Patch A does not fit this data" in designer.run().text("problem")


def test_a_browser_that_draws_a_widget_late_starts_from_the_stored_value(desk):
    """It then has only the widget's default, and sends that back as the user's choice."""
    desk.fill("own", "limits", lock=["Mare"])
    app = Designer(desk, RECOMMEND).run().app
    assert [each.proto.default[0] for each in app.slider] == [each.value for each in app.slider]
    assert [each.proto.default for each in (*app.text_input, *app.checkbox)] == [
        each.value for each in (*app.text_input, *app.checkbox)
    ]
    assert [each.proto.default for each in app.selectbox] == [each.index for each in app.selectbox]
    assert [len(each.proto.default) for each in app.multiselect] == [len(each.value) for each in app.multiselect]


def test_a_change_that_the_form_cannot_hold_says_why_it_cannot_be_edited(desk):
    desk.do(edits.with_patch, "opened", [Change(id="0", keys=MARE_TO_8 | {"appeal_factor": 0.5})])
    edit = Designer(desk, PATCH).widget("button", "Edit")
    assert edit.disabled
    assert "scenario file" in edit.help


def test_a_playtest_is_typed_by_deck_and_goes_with_its_card(desk):
    desk.fill("own", "draft", card="Mare")
    designer = Designer(desk, PATCH).set("multiselect", "Decks tested", ["Zoo Warlock"])
    designer.widget("text_input", "Decks tested, in points").set_value("-4")
    assert "Mare: costs 8 (was 7), playtested in 1 deck" in designer.press("Try it").text()
    assert desk.events()["A"][0]["playtest"] == {"Zoo Warlock": -0.04}
    assert not designer.set("selectbox", "Card", "Slayer").widget("multiselect", "Decks tested").value


@pytest.mark.parametrize(
    ("draft", "label", "choice", "stored"),
    [
        ({"subject": "rule", "rule": "mulligan"}, "New value (now curve)", "key", "rule_value"),
        ({"subject": "ban"}, "Successor", "Jade Druid", "successor"),
        ({"subject": "expansion", "new_deck": "Murlocs"}, "Its other matchups", "Jade Druid", "parent"),
    ],
)
def test_the_other_forms_reach_the_draft(desk, draft, label, choice, stored):
    desk.fill("own", "draft", **draft)
    Designer(desk, PATCH).set("selectbox", label, choice)
    assert getattr(desk.data.forms.draft, stored) == choice


def test_patches_that_differ_only_by_a_playtest_each_have_their_rows_in_the_card_table(desk):
    desk.try_change(card="Mare")
    desk.try_change(playtest={"Zoo Warlock": "-6"})
    (table,) = (block for block in Designer(desk, PATCH).markup() if "Copies" in block)
    assert (table.count("Zoo Warlock"), table.count("Patch A")) == (2, table.count("Patch B"))


def test_matchups_alone_are_a_launch_and_a_playtests_shares_can_be_made_one(desk):
    games = b"deck,opponent,wins,losses\nOgres,Elves,600,400\nOgres,Imps,600,400\nElves,Imps,500,500\n"
    desk.upload("launch", [("games.csv", games)])
    assert "Share of play" in Designer(desk, PATCH).text()
    alone = desk.now.preview().effects.set_index("archetype")["share"]
    assert alone["Ogres"] > 0.5
    desk.add_files("files", [("shares.csv", b"deck,count\nOgres,100\nElves,100\nImps,100\n")])
    assert not desk.now.choices.setup.launch
    Designer(desk).set("checkbox", "The game is not out", True)
    assert desk.now.preview().effects.set_index("archetype")["share"].to_dict() == pytest.approx(alone.to_dict())


def test_measured_matchups_are_a_change_that_is_checked_and_outlasts_a_file_of_its_name(desk):
    def try_table(wins):
        table = f"deck,opponent,wins,losses\nTempo Rogue,Big Priest,{wins},500\n"
        return designer.upload([("test.csv", table.encode())], "A matchup table").press("Try")

    designer = Designer(desk, PATCH).set("selectbox", "What happens", "matchups")
    assert try_table(-1).text("problem").startswith("test.csv, line 2")
    assert not desk.data.attachments
    try_table(200), try_table(1200)
    desk.upload("reopened", [("saved.zip", zipped(desk.now.scenario, desk.now.bundle))])
    worse, better = desk.now.preview().effects.set_index("archetype").loc["Tempo Rogue", "change"]
    assert worse < 0 < better
    assert not Designer(desk, PATCH).widget("button", "Edit").disabled


def test_a_role_and_an_unban_reach_the_preview(desk):
    designer = Designer(desk, PATCH).set("selectbox", "Card", "Mare")
    for role in ("core", "filler"):
        designer.set("selectbox", "Its role", role).press("Try")
    desk.fill("own", "draft", subject="unban", cards=["Old Idol"])
    designer.run().set("multiselect", "Decks that would", ["Jade Druid"]).press("Try")
    changes = desk.now.preview().effects.set_index("archetype")["change"]
    core, filler, _ = changes["Tempo Rogue"]
    assert core < filler < 0 < changes["Jade Druid"].iloc[-1]


def test_every_run_is_kept_and_its_tables_come_whole(weeks):
    first, second = weeks.study("forecast"), weeks.study("forecast")
    designer = Designer(weeks, "Forecast")
    assert designer.widget("selectbox", "Every run").value == second.id
    assert designer.set("selectbox", "Every run", first.id).widget("selectbox", "Every run").value == first.id
    tables = zipfile.ZipFile(io.BytesIO(weeks.folder.tables_of(first)))
    assert len(tables.read("tables/decks.csv").splitlines()) == 1 + 3
    assert "Start from" not in [each.label for each in designer.open(SYNTHETIC).app.selectbox]


def test_the_datas_own_event_is_edited_and_removed_on_the_calendar_tab(weeks):
    designer = Designer(weeks, CALENDAR).press("Edit").set("text_input", "Date", "2030-02-20")
    designer.set("multiselect", "Decks hit", ["Ogres"]).press("Save the row")
    (event,) = weeks.now.series.events
    assert (event.date, event.label, event.cards, event.archetypes) == ("2030-02-20", "Errata", ("Club",), ("Ogres",))
    assert not designer.widget("text_input", "Date").value
    designer.press("Remove")
    assert not weeks.now.series.events


def test_the_data_tab_gives_the_true_end_and_no_tab_hides_an_upload_that_waits(weeks):
    designer = Designer(weeks)
    assert "2030-01-07 to 2030-03-17" in designer.text("answer")
    designer.upload([("more.csv", b"date,archetype,count\n2030-03-18,Ogres,1\n2030-03-18,Elves,3\n")], "Add files")
    assert "not in use yet" in designer.open(CALENDAR).text("warning")
    assert "to 2030-03-24" in designer.open(DATA).press("Add").text("answer")


def test_the_meta_tab_tells_records_from_estimates_and_the_datas_shares_from_those_used(desk):
    shares = b"archetype,share\nOgres,0.5\nElves,0.3\nOther,0.2\n"
    desk.upload("few", [("shares.csv", shares), ("games.csv", b"archetype,opponent,wins,losses\nOgres,Elves,2,4\n")])
    designer = Designer(desk, META)
    assert "Ogres 50.0% 62.5%" in designer.text()
    assert "leave out “Other” (20.0% of play)" in designer.text("note")
    assert "Ogres 33 6 Elves 67 6" in designer.text()
    (report,) = Designer(desk, META, panels=["analysis"]).app.get("iframe")
    assert "is 0.95 bits" in report.proto.srcdoc
    assert not COMMAND_LINE.findall(re.sub(r"(?s)<(style|svg)\b.*?</\1>", "", report.proto.srcdoc))


def test_the_meta_tab_says_that_a_what_if_has_shares_of_its_own(desk):
    desk.upload("lists", files_under(Path(__file__).parents[1] / "samples" / "lists" / "series"))
    assert "may weigh in earlier play" in Designer(desk, META).text("note")
    assert desk.now.choices.setup.last_day


def test_an_error_opens_the_option_that_settles_it_and_that_stays_in_sight(desk):
    rows = "date,archetype,share\n01/02/2024,A,0.5\n01/02/2024,B,0.5\n03/04/2024,A,0.6\n03/04/2024,B,0.4\n"
    designer = Designer(desk).upload([("dates.csv", rows.encode())])
    assert "“Order of dates”" in designer.text("problem")
    assert designer.app.session_state[f"{desk.data.id} options"]
    designer.set("selectbox", "Order of dates", "day-first")
    assert desk.now.series.periods == ("2024-02-01", "2024-04-03")
    assert "Read with Order of dates: day-first" in designer.text("warning")
    assert "“Length of a period”: should be" in designer.set("text_input", "Length of", "soon").text("problem")


def test_the_page_takes_a_reading_option_and_pairs_a_list_with_its_deck(desk):
    entries = b"Deck,Archetype,Pilot\nAsh Burn,Aggro,al\nAsh-Burn,Aggro,bo\nElves,Ramp,cy\n"
    desk.upload("entries", [("entries.csv", entries)])
    designer = Designer(desk)
    designer.set("text_input", "Columns", "archetype=Archetype")
    assert desk.now.series.archetypes == ("Aggro", "Ramp")
    designer.press("Clear")
    rows = ["archetype,card,cost,copies", *(f"Sprites,Café {n},{1 + n % 6},2" for n in range(15))]
    designer.upload([("lists.csv", "\n".join(rows).encode("cp1252"))], "Add lists").press("Add")
    assert "is not Unicode" in designer.text("warning")
    assert "1 of them have a list: 33.3% of play" in designer.set("selectbox", "Its deck", "Elves").text()


def test_a_recommendation_is_told_the_cards_roles(desk):
    designer = Designer(desk, RECOMMEND).set("multiselect", "Core", ["Mare"]).set("multiselect", "Filler", ["Slayer"])
    assert desk.now.request("recommendation").keywords["roles"] == {"Mare": "core", "Slayer": "filler"}
    assert "Mare" not in designer.widget("multiselect", "Support").options


def test_a_recommendation_that_needs_a_role_asks_for_it_and_is_told(desk):
    desk.fill("own", "goals", max_share="27")
    desk.fill("own", "limits", max_changes=1)
    card, *others = desk.study("recommendation").undecided
    designer = Designer(desk, RECOMMEND)
    assert set(designer.widget("multiselect", "Core").options[: len(others) + 1]) == {*others, card}
    assert "needs the role" in designer.text("warning")
    designer.set("multiselect", "Core", [card])
    assert card not in desk.study("recommendation").undecided


def test_a_recommendation_that_is_out_of_date_cannot_be_added(desk):
    asked = desk.now.request("recommendation")
    (result := desk.folder.result_folder(asked.id)).mkdir(parents=True)
    (result / "report.html").write_text("A synthetic report")
    found = {"changes": [Change(id="0", keys=nerf())], "fingerprint": asked.fingerprint}
    desk.keep(SavedResult(id=asked.id, data_set="own", study="recommendation", **found))
    designer = Designer(desk, RECOMMEND).set("multiselect", "Leave alone", ["Tempo Rogue"])
    assert "Out of date" in designer.text("warning")
    assert designer.widget("button", "Add it").disabled
    assert designer.set("multiselect", "Leave alone", []).press("Add it").tab == PATCH
    assert desk.events()["A"][0]["archetypes"] == ["Tempo Rogue"]


def test_every_tab_is_drawn_and_names_are_never_read_as_markdown_or_html(desk):
    deck, card = "<b>PLANT</b> **x**", "![PLANT](x.png) <i>"
    shares = "period,archetype,share\n" + "".join(f"{n},{deck},0.6\n{n},Plain,0.4\n" for n in range(3))
    rows = [f"{name},{card} {n},{1 + n % 6},2" for name in (deck, "<u>PLANT stray") for n in range(15)]
    desk.upload("odd", [("`PLANT` <b>.csv", shares.encode())])
    desk.add_files("lists", [("lists.csv", "\n".join(["archetype,card,cost,copies", *rows]).encode())])
    desk.keep_studies_small()
    desk.try_change(card=f"{card} 1")
    desk.do(edits.with_patch_name, desk.patch("A").id, "<i>PLANT")
    desk.fill("odd", "draft", playtest={deck: "-2"})
    desk.fill("odd", "goals", deck="Plain", matchups={deck: "50"})
    desk.set(shared=desk.patch("A").id)
    designer = Designer(desk, DATA, panels=["names"])
    for tab in TABS:
        for element in designer.open(tab).app._tree:
            as_markdown = [getattr(element, name, "") for name in ("label", "help")]
            as_markdown += [element.value] if element.type in ("markdown", "caption", "subheader", "header") else []
            as_markdown += element.options if element.type == "radio" else []
            assert "PLANT" not in str(as_markdown)
        assert not any(tag in block for block in designer.markup() for tag in ("<b>", "<i>", "<u>"))
        assert not designer.text("problem")

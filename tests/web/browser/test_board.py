"""Sorting evidence into themes, by hand and by keyboard, alone and with others."""

import pytest
from playwright.sync_api import expect

from tests.approval.team import Team as ApiTeam
from tests.approval.team import ok, unique
from tests.approval.test_reports import RARE, SAID, Study
from tests.support.browser import follow, inspect, press, shows
from tests.web.browser.board import (
    counts,
    drag,
    handle,
    is_kept,
    open_board,
    quote,
    theme,
    tray,
    wording,
    wordings,
)
from tests.web.browser.team import approve, save

pytestmark = pytest.mark.full

SLOW, ORDER, FERNS = "Exporting wastes an afternoon", "Columns get scrambled", "Plants benefit"


@pytest.fixture
def study(team):
    study = Study(ApiTeam(team.stack))
    study.revision = study.write()
    return study


@pytest.fixture
def page(team, study):
    return open_board(team.member("Ada Okafor"), study.study["id"])


def saved(study):
    """Each theme's wording, and who is quoted for it or, with a minus, against it."""
    return {
        each["text"]: [
            (-1 if it["against"] else 1) * (study.ids.index(it["session_id"]) + 1)
            for it in each["evidence"]
        ]
        for each in study.view()["current_revision"]["summary"]["claims"]
    }


def test_dragging_moves_splits_merges_and_reorders_and_the_counts_follow(study, page):
    counts(page, 1, "2 of 3 participants")
    shows(theme(page, 1), f"Said otherwise: {study.people[2]}")
    shows(theme(page, 2), "This rests on one person.")
    inspect(page, "board")

    drag(page, quote(theme(page, 1), "never given me").locator("q"), tray(page))
    expect(quote(tray(page), "never given me")).to_be_visible()
    shows(theme(page, 1), f"Did not speak of it: {study.people[2]}")
    drag(page, quote(tray(page), "never given me").locator("q"), theme(page, 2))
    counts(page, 2, "2 of 3")
    drag(page, handle(page, 3), theme(page, 2))
    counts(page, 2, "3 of 3")
    drag(page, handle(page, 2), theme(page, 1), depth=0.1)
    assert wordings(page) == [ORDER, SLOW]

    drag(page, quote(theme(page, 1), "never given").locator("q"), page.locator(".new-theme").nth(1))
    page.keyboard.type("Some have no trouble")
    shows(theme(page, 3), "Its question came up with only 1 of 3 participants.")
    save(page, 2)

    assert saved(study) == {ORDER: [1, 2], SLOW: [1, 2], "Some have no trouble": [3]}
    summary = study.view()["current_revision"]["summary"]
    assert summary["claims"][2]["research_question"] == RARE
    assert [each["rests_on"] for each in summary["takeaways"]] == [["order"], ["order"]]


def test_the_keyboard_does_all_of_that_and_every_step_can_be_undone(study, page):
    keys, before = page.keyboard, saved(study)
    handle(page, 3).focus()
    keys.press("Alt+Shift+ArrowUp")
    assert wordings(page) == [SLOW, FERNS, ORDER]
    keys.press("m")
    keys.type("scrambled")
    inspect(page, "board-choosing")
    keys.press("Enter")
    counts(page, 2, "2 of 3")
    keys.press("Enter")
    keys.type("It costs time")
    keys.press("Escape")

    quote(theme(page, 1), "column order").get_by_role("checkbox").focus()
    keys.press("a")
    counts(page, 1, "1 of 3")
    keys.press("Space")
    keys.press("ArrowDown")
    keys.press("Space")
    shows(page, "2 quotes selected")
    keys.press("n")
    expect(wording(page, 2)).to_be_focused()
    expect(wording(page, 2)).to_have_value(f"“{SAID[0]}”")
    keys.press("Escape")
    quote(theme(page, 2), "column order").get_by_role("checkbox").focus()
    keys.press("m")
    keys.type("wastes")
    keys.press("Enter")
    # A theme that nobody has worded never reads as a quote that has left it.
    expect(wording(page, 2)).to_have_value(f"“{SAID[2]}”")
    keys.press("ControlOrMeta+s")
    shows(page, "Revision 2, saved by")
    assert saved(study) == {SLOW: [2, 1], f"“{SAID[2]}”": [3], "It costs time": [1, 2]}

    handle(page, 1).focus()
    for _ in range(6):
        keys.press("ControlOrMeta+z")
    assert wordings(page) == [SLOW, ORDER, FERNS]
    keys.press("ControlOrMeta+Shift+z")
    assert wordings(page) == [SLOW, FERNS, ORDER]
    press(page, "Undo")
    save(page, 3)
    assert saved(study) == before


def test_edits_outlive_a_reload_a_second_tab_and_a_colleagues_save(team, study, page):
    other_tab = open_board(page.context.new_page(), study.study["id"])
    colleague = open_board(team.member("Hana Sato"), study.study["id"])
    drag(page, quote(theme(page, 1), "ferns").locator("q"), theme(page, 2))
    is_kept(page)
    other_tab.get_by_label("Your recommendations").fill("Keep the columns.")
    is_kept(other_tab)
    wording(colleague, 2).fill("Order is lost")
    save(colleague, 2)

    page.reload()

    shows(page, "They are laid over revision 2.")
    counts(page, 2, "2 of 3")
    save(page, 3)
    assert saved(study) == {SLOW: [1, -3], "Order is lost": [1, 2], FERNS: [2]}
    assert study.view()["current_revision"]["summary"]["recommendations"] == ["Keep the columns."]
    page.get_by_label("Comment", exact=True).fill("Is this one theme?")
    page.get_by_label("About").select_option(label="2. Order is lost")
    press(page, "Comment")
    shows(page, "on theme 2 of revision 3")
    follow(page, "Changes")
    shows(page.locator("ins"), "water the ferns")
    follow(page, "History")
    inspect(page, "report-history")


def test_a_new_interview_is_offered_and_a_correction_marks_what_it_touches(team, study, page):
    approve(page, 1)
    said = "The export to a spreadsheet loses the column order for me too, so I redo it by hand."
    study.ids.append(study.upload(newcomer := unique("P"), said))
    study.summarise(3)

    page.reload()
    shows(page, f"1 new interview: {newcomer}")
    expect(quote(page.locator(".offered"), "for me too")).to_be_visible()
    counts(page, 1, "2 of 3")
    expect(page.get_by_role("button", name="Discard edits")).to_be_hidden()
    inspect(page, "board-offered")
    press(page, "Add the 1 offered quote")
    counts(page, 3, "1 of 4")
    approve(page, 2)
    assert sum(quoted.count(4) for quoted in saved(study).values()) == 1

    study.team.correct(study.ids[1], remove=["ferns"])
    team.stack.wait_for_session(
        study.ids[1], lambda it: it["status"] not in ("published", "redacting")
    )
    page.reload()
    shows(page, "Its transcript was corrected. It touches themes 1, 3.")
    shows(theme(page, 3), "These words are no longer in this study’s transcripts.")
    inspect(page, "board-out-of-date")
    press(page, "Approve and publish")
    expect(page.get_by_role("alert")).to_contain_text("Theme 1: A quote is not in")
    quote(theme(page, 1), "ferns").get_by_role("checkbox").press("Delete")
    handle(page, 3).press("Delete")
    approve(page, 3)
    expect(page.get_by_text("This report is out of date")).to_be_hidden()


def test_a_withdrawal_clears_an_open_board_and_the_remainder_is_one_click_away(team, study, page):
    approve(page, 1)
    viewer = team.member("Sam Ito", "viewer")
    viewer.goto(f"/app/published/studies/{study.study['id']}")
    shows(viewer, "loses my column order")

    ok(study.api.post(f"/v1/participants/{study.people[0]}/withdrawal"), 202)

    changed = page.get_by_role("region", name="What changed")
    shows(changed, "1 theme, 1 takeaway, 1 recommendation")
    assert "column order" not in page.content()
    assert wordings(page) == [f"“{SAID[1]}”", FERNS]
    shows(theme(page, 1), "is worded afresh")
    counts(page, 1, "1 of 2")
    inspect(page, "board-remainder")
    viewer.reload()
    expect(viewer.get_by_role("link", name="Download as Word")).to_be_hidden()

    press(changed, "Approve what remains")

    shows(page.get_by_role("region", name="Entry in").filter(has_text="Revision 2"), "Confirmed")
    expect(changed).to_be_hidden()
    viewer.reload()
    shows(viewer, "1 of 2 participants")
    assert "column order" not in viewer.content()


def test_a_restored_interview_is_not_said_to_be_gone(study, page):
    approve(page, 1)
    changed = page.get_by_role("region", name="What changed")
    for session_id in study.ids[:2]:
        ok(study.api.delete(f"/v1/sessions/{session_id}"), 202)
    shows(changed, "Its quotes are gone")

    ok(study.api.post(f"/v1/sessions/{study.ids[0]}/restore"))

    shows(changed, "Its quotes are back")
    shows(changed, "What rested on an interview that is still gone")
    shows(page, "loses my column order")

    ok(study.api.post(f"/v1/participants/{study.people[0]}/withdrawal"), 202)

    shows(changed, "Its quotes are gone")


def test_a_passage_is_cut_down_and_added_from_elsewhere(study, page):
    passage = study.quote(2)
    page.goto(
        f"/app/studies/{study.study['id']}/report/evidence?next=/app/studies"
        f"&session_id={passage['session_id']}&passage_id={passage['passage_id']}"
    )
    page.get_by_label("Quote", exact=True).fill("has never troubled me")
    page.get_by_label(ORDER).check()
    page.get_by_label("It speaks against the theme").check()
    press(page, "Add it")
    expect(page.get_by_role("alert")).to_contain_text("A quote is not in")
    inspect(page, "report-evidence")
    page.get_by_label("Quote", exact=True).fill("the export has never given me any trouble")
    press(page, "Add it")

    expect(page).to_have_url("/app/studies")
    assert saved(study)[ORDER] == [1, -3]

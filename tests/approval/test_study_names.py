"""Pages call a study by its name, and the API by its reference."""

import re
from html import escape

from tests.approval.team import ok, unique
from tests.approval.test_reports import Study

NAME = "Plots <b> & beds"


def text_of(reply):
    """Without the tags, since a link or a form may well hold a reference."""
    assert reply.status_code == 200, reply.text
    return re.sub(r"<[^>]*>", "", reply.text)


def assert_named(reply, study):
    assert escape(study["name"]) in text_of(reply)
    assert study["ref"] not in text_of(reply)


def test_each_page_about_a_session_names_its_study(team):
    study, browser = team.study(name=NAME), team.browser("admin")
    person, word = unique("P"), unique("quince").replace("-", "")
    said = f"Interviewer: And then?\nParticipant: I could not find the {word} anywhere.\n"
    session_id = team.draft(said, study_ref=study["ref"], participant_ref=person)["session_id"]
    route = f"/sessions/{session_id}"

    assert_named(browser.post("/app/previews", files={"file": ("again.txt", said)}), study)
    assert_named(browser.get("/app/consent", params={"participant": person}), study)
    removal = ok(team.admin.post(f"/v1{route}/removals", json={"terms": [word]}), 202)
    assert_named(browser.get(f"/app/removals/{removal['id']}"), study)
    ok(team.admin.delete(f"/v1{route}"), 202)
    assert_named(browser.get("/app/bin"), study)
    ok(team.admin.delete(f"/v1{route}?erase=true"), 202)
    assert_named(browser.get("/app/bin"), study)
    assert_named(browser.get(f"/app{route}/erasure"), study)


def test_a_receipts_page_names_the_study_of_a_report_and_the_api_does_not(team):
    written, browser = Study(team), team.browser("admin")
    written.write()
    study = ok(team.admin.put(f"/v1/studies/{written.study['id']}", json={"name": NAME}))
    person, preview = written.people[0], f"/app/sessions/{written.ids[0]}/removals/preview"

    reach = browser.post(preview, data={"terms": "column order"})
    assert f"The report of {escape(NAME)}" in text_of(reach)
    team.admin.post(f"/v1/participants/{person}/withdrawal").raise_for_status()
    receipt = team.receipt(person)

    page = browser.get("/app/consent/receipt", params={"participant": person})
    assert_named(page, study)
    assert f"{escape(NAME)}, the report:" in text_of(page)
    assert NAME not in str(receipt)
    assert any(each.startswith(f"{study['ref']}, the report:") for each in receipt["done"])


def test_a_receipt_takes_no_name_from_an_erased_study_or_from_one_that_took_its_reference(team):
    study, browser = team.study(name=unique("Old")), team.browser("admin")
    session_id = team.stack.upload(study_ref=study["ref"])
    receipt = f"/app/sessions/{session_id}/erasure"

    ok(team.admin.delete(f"/v1/studies/{study['id']}?erase=true"), 202)
    assert f"Study {study['ref']}," in text_of(browser.get(receipt))
    assert study["name"] not in text_of(browser.get(receipt))

    later = team.study(ref=study["ref"], name=unique("New"))
    for page in (text_of(browser.get(receipt)), text_of(browser.get("/app/bin"))):
        assert study["ref"] in page
        assert later["name"] not in page

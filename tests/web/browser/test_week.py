"""A researcher's week, without a terminal."""

import csv
import json
import re

import pytest
from playwright.sync_api import expect

from tests.support import faults
from tests.support.browser import follow, inspect, press, select_words, shows
from tests.support.waiting import eventually
from tests.web.browser.team import (
    FOUND,
    INTERVIEW,
    PRICE,
    STUCK,
    approve,
    claim,
    claims,
    review,
    save,
    unique,
)

pytestmark = pytest.mark.full


def file(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def test_monday_a_study_is_set_up_and_its_transcripts_are_added(team):
    ref = unique("teammates")
    team.invite("Hana Mori", "approver")
    page = team.member("Ada Okafor")
    follow(page, "Studies")
    follow(page, "Set up a study")
    page.get_by_label("Name", exact=True).fill("Inviting teammates")
    page.get_by_label("Reference").fill(ref)
    page.get_by_label("Research questions").fill("Can people invite?\n\n Is the price fair? \n")
    page.get_by_label("Always remove").fill("bluebird")
    page.get_by_label("Always keep").fill("Handoff")
    page.get_by_role("group", name="Reviewers").get_by_label("Hana Mori").check()
    page.get_by_label("Destination").select_option("none")
    inspect(page, "study-new")
    press(page, "Create the study")
    shows(page, "Drop files here")
    inspect(page, "add-empty")
    [study] = [each for each in team.call("GET", "/studies")["studies"] if each["ref"] == ref]
    assert study["research_questions"] == ["Can people invite?", "Is the price fair?"]
    assert (study["remove"], study["keep"]) == (["bluebird"], ["Handoff"])
    assert (study["destination"], len(study["reviewers"])) == ("none", 1)

    owen = f"{INTERVIEW}Maya Chen: That ends {ref}.\n".encode()
    other = b"Sam Ito: I never use it.\nLee Park: Why is that?\nSam Ito: It is too slow for me.\n"
    page.get_by_label("Transcript files").set_input_files(
        [file("owen.txt", owen), file("sam.txt", other), file("empty.txt", b"")]
    )
    broken, first, second = (
        page.get_by_role("row", name=name) for name in ("empty.txt", "owen.txt", "sam.txt")
    )
    shows(first, "9 passages, read with Maya Chen as the interviewer")
    expect(broken.get_by_role("alert")).to_contain_text("empty")
    second.get_by_text("3 passages").click()
    second.get_by_label("Role of Sam Ito").select_option("interviewer")
    second.get_by_label("Role of Lee Park").select_option("participant")
    press(page, "Number the participants")
    page.get_by_label("One consent record for all").fill("form-17")
    inspect(page, "add-read")
    press(page, "Add 2 transcripts")
    shows(page, "Added 2 of 3")

    page.get_by_text("Paste text instead").click()
    page.get_by_label("Transcript text").fill(owen.decode())
    press(page, "Read this text")
    shows(page, "already here, as session Interview 1 of Inviting teammates")
    inspect(page, "add-duplicate")
    press(page.get_by_role("row", name="Pasted"), "Leave out")

    follow(page, "Go to the inbox")
    expect(page.get_by_role("row").filter(has_text="To review")).to_have_count(2)
    inspect(page, "inbox-study")
    follow(page, "Interview 2")
    expect(page.locator(".passage.participant .speech")).to_have_text(["Why is that?"])
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)


def test_tuesday_redactions_are_checked_before_any_model_sees_the_text(team):
    session_id = team.stack.upload(INTERVIEW, study_ref=team.study(check_redactions=True))
    page = team.member("Ada Okafor")
    page.goto(f"/app/sessions/{session_id}")
    shows(page, "No model has seen this transcript")
    inspect(page, "session-held")
    follow(page, "Check the redactions")
    expect(page.locator("mark", has_text="Priya Raman")).to_be_visible()
    inspect(page, "transcript-held")

    select_words(page, "bluebird")
    expect(page.get_by_label("Remove something else")).to_have_value("bluebird")
    press(page, "Remove everywhere…")
    press(page, "Remove everywhere")
    shows(page, "Complete")
    page.go_back()
    expect(page.locator("mark", has_text="bluebird")).to_be_visible()
    press(page, "Keep Priya Raman")
    shows(page, "Kept on request")
    assert team.stack.session(session_id)["current_revision"] is None

    press(page, "The redactions are right")
    passages = page.get_by_role("group", name="Passages")
    expect(passages).to_contain_text("Priya Raman, who runs our [REMOVED] rollout")


def test_tuesday_a_summary_is_reviewed_previewed_approved_and_confirmed(team):
    revision = team.session(session_ref=(ref := unique("owen")))
    page = review(team.member("Ada Okafor"), revision)

    claim(page, 3).click()
    lit = "[...CSS.highlights.get('current')].map(String)"
    assert page.evaluate(lit) == ["fifteen pounds a seat, which felt fair"]
    expect(page.locator(".speech", has_text="fifteen pounds")).to_be_in_viewport()
    page.get_by_label("Only what is left out").check()
    expect(page.locator(".passage.participant:visible")).to_contain_text(["who runs our"])
    page.get_by_label("Only what is left out").uncheck()

    claim(page, 2).click()
    select_words(page, "I wish it were on the first page")
    inspect(page, "review-selecting")
    press(page, "Add as evidence to claim 2")
    for keys in ("Alt+Shift+ArrowUp", "Alt+ArrowDown", "Alt+ArrowDown", "Alt+Shift+Backspace"):
        page.keyboard.press(keys)
    assert claims(page) == [FOUND, STUCK]
    page.keyboard.press("Alt+Enter")
    page.keyboard.type("Ask about <b>roles</b> next time.")
    page.get_by_label("Gaps").fill("Nothing on mobile.")

    shows(page, "Your edits are kept")
    laptop = page.context
    page.close()
    page = review(laptop.new_page(), revision)
    assert claims(page) == [FOUND, STUCK, "Ask about <b>roles</b> next time."]
    inspect(page, "review-restored")

    press(page, "Preview")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Ask about <b>roles</b> next time.")
    inspect(page, "review-preview")
    press(dialog, "Approve and publish")
    panel = page.get_by_role("region", name="Entry in")
    expect(panel).to_contain_text("Confirmed")
    [entry] = team.repository.of(ref)
    expect(panel.get_by_role("definition")).to_contain_text(
        [f"{ref}, transcript revision 1", "Revision 3", "Ada Okafor", "1", entry["id"]]
    )
    for words in ("I wish it were on the first page", "next time.", "Nothing on mobile."):
        assert words in entry["content"]
    assert PRICE not in entry["content"]
    inspect(page, "review-published")

    follow(page, "History")
    for step in ("added transcript", "drafted from", "saved revision 3", "approved revision 3"):
        shows(page, step)
    shows(page, "Attempt 1")
    shows(page, entry["id"])
    inspect(page, "history")


def test_wednesday_a_colleague_asks_for_changes_and_approves_them(team):
    revision = team.session(team.study(separate_approver=True))
    noor = review(team.member("Noor Haddad", "approver"), revision)
    noor.get_by_role("textbox", name="Comment").fill("Say which button.")
    noor.get_by_label("About").select_option(index=1)
    press(noor, "Ask for changes")
    shows(noor, "claim 1 of revision 2")
    inspect(noor, "review-comments")

    ada = review(team.member("Ada Okafor"), revision)
    shows(ada, "Noor Haddad asked for changes")
    claim(ada, 1).fill("Could not find the invite button.")
    save(ada, 3)
    expect(ada.get_by_role("button", name="Approve")).to_be_disabled()
    shows(ada, "Someone else must approve your edits")

    press(noor, "Approve and publish")
    expect(noor.get_by_role("alert")).to_contain_text("Ada Okafor saved revision 3")
    assert team.stack.session(revision["session_id"])["publications"] == []
    inspect(noor, "review-stale")
    follow(noor, "Changes")
    expect(noor.get_by_role("insertion")).to_have_text(["invite"])
    inspect(noor, "changes")
    follow(noor, "Summary")
    expect(approve(noor, 3)).to_contain_text("Noor Haddad")


def test_wednesday_two_editors_never_overwrite_each_other(team):
    revision = team.session()
    ada, noor = (review(team.member(name), revision) for name in ("Ada Okafor", "Noor Haddad"))
    claim(ada, 1).fill("Ada's first.")
    claim(ada, 3).fill("Ada's third.")
    claim(noor, 2).fill("Noor's second.")
    claim(noor, 3).fill("Noor's third.")
    save(ada, 3)
    press(noor, "Save")
    follow(noor.get_by_role("alert"), "Load revision 3")
    shows(noor, "laid over revision 3")
    save(noor, 4)
    both = ["Ada's first.", "Noor's second.", "Ada's third.", "Noor's third."]
    assert team.saved_claims(revision) == both


def test_thursday_a_correction_after_publication_supersedes_the_entry(team):
    revision = team.session(session_ref=(ref := unique("owen")))
    page = review(team.member("Ada Okafor"), revision)
    claim(page, 1).fill("The invite button is hard to find.")
    approve(page, 3)

    follow(page, "Transcript")
    press(page.locator(".line", has_text="fifteen"), "Edit")
    page.get_by_label("What was said").fill("The price was fifty pounds a seat, which felt fair.")
    inspect(page, "transcript-correcting")
    press(page, "Save the correction")
    follow(page, "See which claims it touches")
    shows(page, "The transcript was corrected")
    touched = page.locator(".claim:has(.flag) textarea")
    expect(touched).to_have_value(PRICE)
    inspect(page, "review-outdated")

    press(page, "Approve and publish")
    expect(page.get_by_role("alert")).to_contain_text("Claim 3: A quote is not in the passage")
    press(page.locator(".claim").last, "Remove this quote")
    select_words(page, "fifty pounds a seat")
    press(page, "Add as evidence to claim 3")
    approve(page, 4)
    old, new = team.repository.of(ref)
    assert "hard to find" in new["content"] and "fifty pounds" in new["content"]
    assert new["supersedes"] == old["id"]
    eventually(lambda: old["superseded_by"] == new["id"])


def test_friday_a_participant_in_two_studies_withdraws(team):
    participant, published, unknown = unique("P"), unique("first"), unique("second")
    first = team.session(participant_ref=participant, session_ref=published)
    second = team.session(team.study("pricing"), participant_ref=participant, session_ref=unknown)
    team.repository.plan(unknown, faults.drop_reply)
    team.repository.unindexed.add(unknown)
    team.stack.approve(first)
    team.stack.approve(second, "none")
    team.stack.wait_for_status(first["session_id"])
    team.stack.wait_for_status(second["session_id"], "outcome_unknown")
    page = review(team.member("Ada Okafor"), second)
    shows(page, "It may have been saved")
    expect(page.get_by_role("button", name="Approve")).to_be_disabled()
    inspect(page, "review-unknown")

    follow(page, "Consent")
    page.get_by_label("Participant").fill(participant)
    press(page, "Find their sessions")
    shows(page, "2 sessions, in 2 studies")
    inspect(page, "consent-found")
    press(page, "Withdraw consent")
    inspect(page, "consent-confirming")
    press(page, "Erase and retract")
    shows(page.get_by_role("region", name="Done"), f"{published}: retracted entry")
    shows(page.get_by_role("region", name="Pending"), "an entry may have been saved in none")
    shows(page.get_by_role("region", name="What may remain"), "In unique_reference:")
    inspect(page, "receipt")

    team.repository.unindexed.remove(unknown)
    shows(page, "Complete")
    entries = team.repository.of(published) + team.repository.of(unknown)
    assert [(each["retracted"], each["content"]) for each in entries] == [(True, "")] * 2
    page.goto(f"/app/sessions/{first['session_id']}")
    shows(page, "This participant withdrew consent")
    assert "invite" not in page.content()
    inspect(page, "session-withdrawn")


def test_friday_findings_count_participants_and_a_study_is_exported(team):
    study, twice = team.study("billing"), unique("P")
    revisions = [team.session(study, participant_ref=each) for each in (twice, twice, unique("P"))]
    team.session(study)  # A draft is not a finding.
    for each in revisions:
        team.stack.approve(each)
        team.stack.wait_for_status(each["session_id"])
    page = team.member("Ada Okafor")
    follow(page, "Findings")
    page.get_by_role("searchbox").fill("prices")
    page.get_by_label("Study", exact=True).select_option(study)
    press(page, "Search")
    expect(page.get_by_role("status")).to_have_text(re.compile("2 participants, in 3 sessions"))
    inspect(page, "findings")

    follow(page, "Export a study")
    inspect(page, "studies")
    exported = {}
    for name in ("Markdown", "CSV", "JSON"):
        with page.expect_download() as download:
            follow(page, f"{name} export of {study}")
        exported[name] = download.value.path().read_text(encoding="utf-8-sig")
    assert exported["Markdown"].count(PRICE) == 3
    assert len(list(csv.DictReader(exported["CSV"].splitlines()))) == 9
    assert json.loads(exported["JSON"])["participants"] == 2

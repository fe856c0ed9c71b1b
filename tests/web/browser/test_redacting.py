"""A researcher removes what redaction missed, undoes what it overdid, and corrects the speakers."""

import asyncio

from playwright.sync_api import expect

from handoff_shared.contracts.approval import ErasureRequested
from handoff_shared.database import Database
from handoff_shared.settings import ServiceName
from tests.approval.team import at_once
from tests.support.browser import announces, follow, inspect, press, shows
from tests.support.waiting import eventually
from tests.web.browser.team import INTERVIEW, approve, claim, review, unique


def publish(team, revision, **changes):
    revision = team.stack.edit(revision["session_id"], revision, **changes)
    team.stack.approve(revision)
    team.stack.wait_for_status(revision["session_id"])
    return revision


def transcript(team, session_id):
    page = team.member("Ada Okafor")
    page.goto(f"/app/sessions/{session_id}/transcript")
    return page


def said(team, session_id):
    return " ".join(each["text"] for each in team.stack.passages(session_id))


def ask_to_remove(page, terms):
    page.get_by_label("Remove something else").fill(terms)
    press(page, "Remove everywhere…")
    return page.get_by_role("dialog")


def test_words_are_removed_everywhere_and_a_tab_left_open_does_not_bring_them_back(team):
    first = publish(team, team.session(session_ref=(name := unique("owen"))), title="Bluebird")
    revision = publish(team, first, title="Bluebird seats")
    colleague = review(team.member("Tariq Bell"), revision)
    page = transcript(team, revision["session_id"])

    dialog = ask_to_remove(page, "blubird, Priya")
    shows(dialog, "blubird matches nothing")
    shows(dialog, "Priya is already removed")
    expect(dialog.get_by_role("button", name="Remove everywhere")).to_have_count(0)
    press(dialog, "Close")
    ask_to_remove(page, "bluebird, fifteen pounds")
    shows(dialog, "Retracts 2 entries")
    inspect(page, "removal-reach")
    press(dialog, "Remove everywhere")

    shows(page, "Complete")
    inspect(page, "removal-receipt")
    assert [each["retracted"] for each in team.repository.of(name)] == [True, True]
    with colleague.expect_response(lambda reply: "Slow" in (reply.request.post_data or "")):
        claim(colleague, 1).fill("Slow, like bluebird.")
    colleague.reload()
    expect(claim(colleague, 1)).to_have_value("Slow, like [REMOVED].")
    assert "bluebird" not in colleague.content().lower()

    approve(colleague, 5)
    entry = team.repository.of(name)[-1]
    assert entry["title"] == "[REMOVED] seats" and "[REMOVED] a seat" in entry["content"]


def test_a_study_is_covered_if_asked_and_its_lists_are_applied_by_a_button(team):
    study = team.call("POST", "/studies", ref=unique("billing"))
    one, other = (team.session(study["ref"], text)["session_id"] for text in [INTERVIEW] * 2)
    plain = team.stack.upload("Q: How was it?\nA: It was fine by me.", study_ref=study["ref"])
    page = transcript(team, one)
    page.get_by_label("In every session of this study").check()
    press(ask_to_remove(page, "bluebird"), "Remove everywhere")
    shows(page, "Complete")
    assert "bluebird" not in said(team, other)

    page.goto(f"/app/studies/{study['id']}/settings")
    expect(page.get_by_label("Always remove")).to_have_value("bluebird")
    page.get_by_label("Always remove").fill("bluebird, rollout; teammate")
    press(page, "Save")
    announces(page, "saved")
    page.goto(f"/app/studies/{study['id']}/settings")
    press(page, "Apply the lists to them")

    announces(page, "Corrected 2 transcripts")
    assert "inviting a [TERM_1]" in said(team, other) and "[REMOVED] [TERM_2]" in said(team, other)
    assert team.stack.session(plain)["transcript_revision"] == 1


def test_keep_undoes_one_removal_and_going_back_keeps_what_was_removed_since(team):
    again = "Owen Brandt: Priya Raman knows, so ask Priya.\n"
    session_id = team.session(transcript=INTERVIEW + again)["session_id"]
    page = transcript(team, session_id)

    page.locator("mark", has_text="Priya Raman").first.click()
    inspect(page, "keep-one")
    press(page, "Keep it")
    shows(page, "Kept on request")
    assert "Probably Priya Raman" in said(team, session_id)
    assert said(team, session_id).count("Priya") == 1

    press(page, "Stop keeping Priya Raman")
    announces(page, "revision 3")
    press(ask_to_remove(page, "bluebird"), "Remove everywhere")
    shows(page, "Complete")
    page.goto(f"/app/sessions/{session_id}/transcript")
    page.get_by_role("button", name="Edit").first.click()
    page.get_by_label("What was said").fill("A slip.")
    press(page, "Save the correction")
    announces(page, "revision 5")
    follow(page, "Transcript revision 2")
    shows(page, "A published entry stays as it is")
    expect(page.get_by_text("Changed since")).to_have_count(1)
    inspect(page, "transcript-earlier")
    press(page, "Go back to revision 2")

    announces(page, "revision 6")
    inspect(page, "transcript")
    now = said(team, session_id)
    assert now.startswith("Thanks for coming") and "Priya" not in now and "bluebird" not in now


def test_swapped_roles_and_corrected_labels_reach_the_entry(team):
    mislabelled = INTERVIEW.replace("Maya Chen", "Participant").replace(
        "Owen Brandt", "Interviewer"
    )
    session_id = team.stack.upload(mislabelled, session_ref=(name := unique("swapped")))
    page = transcript(team, session_id)
    page.get_by_label("Role of Participant").select_option("interviewer")
    page.get_by_label("Role of Interviewer").select_option("participant")
    press(page, "Change the speakers")
    announces(page, "revision 2")
    expect(page.get_by_label("Role of Participant")).to_have_value("participant")
    page.get_by_label("Label of Participant").fill("P12")
    press(page, "Change the speakers")
    announces(page, "revision 3")

    session = team.stack.wait_for_session(session_id, lambda it: it["status"] == "in_review")
    approve(review(page, session["current_revision"]), session["current_revision"]["number"])

    [entry] = team.repository.of(name)
    assert "which felt fair to me.” — P12" in entry["content"]


def test_both_entries_can_be_withdrawn_while_a_correction_waits_to_be_checked(team):
    study = team.call("POST", "/studies", ref=unique("checked"))
    revision = team.session(study["ref"], session_ref=(name := unique("twice")))
    revision = publish(team, publish(team, revision, title="First"), title="Second")
    team.call("PUT", f"/studies/{study['id']}", check_redactions=True)
    page = transcript(team, revision["session_id"])
    press(page, "Keep Priya Raman")
    shows(page, "The redactions are right")
    follow(page, "Summary")

    shows(page.get_by_role("region", name="Entry in"), "Confirmed")
    expect(page.get_by_role("region", name="Entry in")).to_have_css("border-top-style", "solid")
    inspect(page, "held-and-published")
    press(page, "Withdraw approval")
    shows(page.get_by_role("dialog"), "1 earlier entry")
    press(page, "Withdraw both")

    shows(page, "Retracted")
    eventually(lambda: all(each["retracted"] for each in team.repository.of(name)))


def test_a_transcript_whose_raw_text_has_expired_says_so_and_can_be_corrected(team):
    session_id = team.session()["session_id"]

    async def end_the_term():
        async with (
            Database.open(team.stack.connection["database_url"], ServiceName.APPROVAL) as db,
            db.transaction() as tx,
        ):
            which = {"workspace_id": "default", "session_id": session_id}
            tx.emit(ErasureRequested(**which, reason="retention", raw_text_through=1))

    at_once(1, lambda _: asyncio.run(end_the_term()))
    eventually(lambda: team.call("GET", f"/sessions/{session_id}/source")["raw_erased"])
    page = transcript(team, session_id)
    shows(page, "The raw transcript was erased")
    inspect(page, "transcript-expired")

    page.get_by_role("button", name="Edit").nth(2).click()
    page.get_by_label("What was said").fill("And after that?")
    press(page, "Save the correction")

    announces(page, "revision 2")
    assert "And after that?" in said(team, session_id)

"""The operator's commands, against a running system."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from tests.recovery.main_job import MainJob
from tests.recovery.rig import rigged
from tests.support import faults
from tests.support.repository import Reply
from tests.support.stack import PATIENCE_S, TRANSCRIPT
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    frugal = {"none-frugal": {"max_attempts": 2}}
    with rigged(tmp_path_factory.mktemp("rig"), bus="embedded", **frugal) as rig:
        yield rig


class TestOnTheEmbeddedBus(MainJob):
    pass


def test_a_case_is_listed_shown_assigned_and_resolved_by_reading(rig):
    other = rig.interview().approve("none").is_published_once()["destination_id"]
    approved = rig.interview().plan(faults.drop_reply).hide_from_search().approve("none")
    approved.becomes_a_case()
    action_id, [entry] = approved.action_id, approved.entries

    assert action_id in rig.cli("actions", "list", "--cases")
    assert rig.cli("actions", "assign", action_id, "Sam", "--json")["owner"] == "Sam"
    assert "does not bear" in rig.cli("actions", "resolve", action_id, "--found", other, expect=1)
    rig.cli("actions", "resolve", action_id, "--found", entry["id"], "--note", "[b]Seen\x1b[2J")

    approved.is_published_once()
    shown = rig.cli("actions", "show", action_id)
    for line in ("attempt 1: uncertain", "case opened", "assigned to Sam", "[b]Seen [2J"):
        assert line in shown
    assert "invite" not in shown


def test_declaring_a_write_absent_can_cancel_it(rig):
    approved = rig.interview().plan(faults.lose_request).approve("none")
    approved.reaches("outcome_unknown")

    rig.cli("actions", "resolve", approved.action_id, "--absent", "--cancel", "--note", "Asked.")

    assert (approved.action()["status"], len(approved.creates)) == ("cancelled", 1)


def test_the_audit_reports_duplicates_missing_entries_and_outside_edits(rig):
    whole, copied, removed, edited = (rig.interview().approve("none") for _ in range(4))
    for approved in (whole, copied, removed, edited):
        approved.is_published_once()
    copy = rig.repository.plant("none", copied.entries[0])
    del rig.repository.entries[removed.entries[0]["id"]]
    edited.entries[0]["content"] += "And more."

    findings = rig.cli("audit", "--json", expect=1)["findings"]

    assert {each["action_id"]: each["problem"] for each in findings} == {
        copied.action_id: "duplicate",
        removed.action_id: "missing",
        edited.action_id: "edited",
    }
    for approved in (copied, removed, edited):
        assert approved.becomes_a_case()["status"] == "published"
        assert len(approved.creates) == 1
    assert (
        'handoff_duplicate_entries{destination="none"} 1.0' in rig.stack.client.get("/metrics").text
    )

    del rig.repository.entries[copy["id"]]
    assert "missing" in rig.cli("audit", expect=1)
    copied.until(lambda action: action["case_opened_at"] is None)
    assert edited.step("dismiss", note="A typo, mended.").json()["case_opened_at"] is None
    conditions = [each.action()["condition"] for each in (whole, copied, removed, edited)]
    assert conditions == ["intact", "intact", "gone", "edited"]
    rig.stack.wait_for_session(
        edited.session_id, lambda session: session["publications"][0]["condition"] == "edited"
    )


def test_past_audits_are_listed_and_can_be_shown_again(rig):
    started = rig.stack.client.post("/v1/audits").json()

    newest, *_, first = rig.cli("audit", "--list", "--json")["audits"]

    assert (newest["id"], newest["scheduled"], first["scheduled"]) == (started["id"], False, True)
    assert started["id"] in rig.cli("audit", "--list")
    assert "Findings: 0." in rig.cli("audit", first["id"])
    page = rig.stack.client.get("/v1/audits", params={"limit": 1}).json()
    older = rig.stack.client.get("/v1/audits", params={"after": page["next"]}).json()["audits"]
    assert older[-1] == first and started["id"] not in str(older)


def test_an_audit_can_be_asked_for_at_any_moment_of_the_one_under_way(rig):
    with ThreadPoolExecutor(4) as operators:
        replies = list(operators.map(rig.stack.client.post, ["/v1/audits"] * 200))

    assert {reply.status_code for reply in replies} == {202}
    last = f"/v1/audits/{replies[-1].json()['id']}"
    eventually(lambda: rig.stack.client.get(last).json()["finished_at"], timeout_s=PATIENCE_S)


def test_a_pause_keeps_its_note_and_says_why_a_retraction_waits(rig):
    approved = rig.interview().approve("operation_status")
    approved.is_published_once()

    rig.cli("actions", "pause", "operation_status", "--note", "Upgrading.")
    approved.withdraw()

    assert "Upgrading." in rig.cli("actions", "destinations")
    assert approved.removal()["reason"].endswith("Upgrading.")
    rig.cli("actions", "unpause", "operation_status")
    approved.is_retracted()
    assert "Upgrading." in rig.stack.client.get("/v1/trail").text


def test_p19_a_wait_that_is_really_a_timestamp_is_bounded_shown_and_lifted(rig):
    throttle = faults.answer(429, Retry_After=str(int(time.time())))
    held = rig.interview().plan(throttle).approve("unique_reference")
    held.until(lambda action: "Deferred until" in (action["reason"] or ""))
    bystander = rig.interview().approve("unique_reference")

    shown = rig.stack.client.get("/v1/destinations").json()["destinations"]
    [until] = [each["throttled_until"] for each in shown if each["throttled_until"]]
    assert 3000 < datetime.fromisoformat(until).timestamp() - time.time() <= 3600
    rig.stack.client.post("/v1/destinations/unique_reference/unpause").raise_for_status()

    held.is_published_once()
    bystander.is_published_once()


@pytest.mark.parametrize("unfit", ["a\0b", "x" * 10_000], ids=["NUL", "long"])
def test_p19_an_id_that_cannot_be_stored_stops_nothing(rig, unfit):
    async def misnamed(create):
        await create.process()
        return Reply(201, {"id": unfit})

    approved = rig.interview().plan(misnamed).approve("none-frugal")
    approved.is_published_once()
    approved.entries[0]["id"] = unfit

    approved.withdraw()

    assert approved.removal(lambda removal: removal["case_id"])["state"] == "pending"
    rig.interview().approve("none-frugal").is_published_once()
    assert "No dead letters" in rig.cli("actions", "dead-letters")
    assert rig.stack.client.get("/metrics").is_success


def test_replaying_every_event_writes_nothing(rig):
    rig.interview().approve("none").is_published_once()
    creates = len(rig.repository.creates)

    assert rig.cli("actions", "replay", "--json")["events"] > 0

    rig.interview().approve("none").is_published_once()
    assert len(rig.repository.creates) == creates + 1
    assert "No dead letters" in rig.cli("actions", "dead-letters")


def test_upload_reports_each_file_and_fails_if_any_is_refused(rig, tmp_path):
    (good := tmp_path / "P1.txt").write_text(TRANSCRIPT)
    (empty := tmp_path / "P2.txt").touch()
    upload = ("upload", "--study", "pilot", "--consent", "form-1")

    first = rig.cli(*upload, str(empty), str(good), expect=1)
    [again] = rig.cli(*upload, str(good), "--json")["uploads"]

    assert "P1.txt: uploaded" in first
    assert "empty" in first.split("P2.txt: ")[1]
    assert (again["session_ref"], again["created"]) == ("P1", False)
    assert "one session" in rig.cli(*upload, str(good), str(empty), "--session", "S", expect=2)


def test_p18_a_retraction_that_the_last_release_took_on_trust_is_made_at_the_next_start(rig):
    approved = rig.interview().approve("none")
    approved.is_published_once()
    [(state,)] = rig.sql("select state from publisher.actions where id = $1", approved.action_id)
    state = json.loads(state) | {"withdrawn": True, "status": "retracted"}
    state["entries"][0]["stored"] = None
    rig.sql(
        "update publisher.actions set withdrawn = true, status = 'retracted', state = $2"
        " where id = $1",
        approved.action_id,
        json.dumps(state, separators=(",", ":")),
    )

    rig.stack.crash("publisher")

    assert approved.removal(lambda removal: removal["state"] != "pending")["state"] == "emptied"
    approved.is_retracted()

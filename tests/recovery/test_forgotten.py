"""P20: entries that were written after a backup, and that the restored database never heard of."""

import shutil
import subprocess
from types import SimpleNamespace

import httpx2
import psutil
import pytest

from tests.recovery.rig import rigged
from tests.support import faults
from tests.support.stack import PATIENCE_S
from tests.support.waiting import eventually

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    with rigged(tmp_path_factory.mktemp("rig"), bus="embedded") as rig:
        rig.repository.unlistable.add("operation_status")
        rig.repository.longest_page = 2
        yield rig


@pytest.fixture(scope="module")
def lost(rig):
    """The approvals that a restore has undone. The last one's session is lost too."""
    stack, backup = rig.stack, rig.stack.directory / "backup"
    interviews = {name: rig.interview() for name in ("withdrawn", "again", "kept")}
    for each in interviews.values():
        stack.wait_for_draft(each.session_id)
    stack.stop()
    subprocess.run(["cp", "-Rp", stack.data_dir, backup], check=True)
    stack.start()
    interviews["unknown"] = rig.interview()
    approvals = {name: each.approve("none") for name, each in interviews.items()}
    for each in approvals.values():
        each.is_published_once()
    stack.stop()
    shutil.rmtree(stack.data_dir)
    shutil.move(backup, stack.data_dir)
    rig.cli("restored")
    stack.start()
    return SimpleNamespace(**approvals, interviews=interviews)


def audit(rig):
    return rig.cli("audit", "--json", expect=1)


def offered(rig, participant_ref):
    """What approval asks the reconciler, for a receipt."""
    env = psutil.Process(rig.stack.pids["reconciler"]).environ()
    return httpx2.get(
        f"{env['HANDOFF_URLS__RECONCILER']}/internal/workspaces/default/unexplained",
        params={"participant_ref": participant_ref},
        headers={"Authorization": f"Bearer {env['HANDOFF_SERVICE_TOKEN']}"},
        trust_env=False,
    ).json()


def test_a_withdrawal_retracts_the_entry_though_nobody_asks_for_an_audit(rig, lost):
    rig.stack.client.post(f"/v1/participants/{lost.withdrawn.ref}/withdrawal").raise_for_status()

    lost.withdrawn.is_retracted()


def test_approving_again_makes_a_duplicate_that_is_reported_and_can_be_retracted(rig, lost):
    again = lost.interviews["again"].approve("none")
    again.is_published_once()

    [finding] = [it for it in audit(rig)["findings"] if it["action_id"] == lost.again.action_id]

    entry_ids = [each.entries[0]["id"] for each in (lost.again, again)]
    assert (finding["problem"], finding["entry_ids"]) == ("duplicate", entry_ids)
    assert again.step("retract").status_code == 409
    lost.again.becomes_a_case()
    rig.cli("actions", "retract", lost.again.action_id, "--note", "It was approved again.")
    lost.again.is_retracted()
    assert not again.is_published_once()["case_opened_at"]


def test_the_entry_is_a_case_that_a_person_may_close_and_keep(rig, lost):
    case = lost.kept.becomes_a_case()
    assert (case["unexplained"], case["owner"]) == (True, "research-ops")
    assert (case["session_ref"], case["steps"]) == (lost.kept.ref, ["assign", "dismiss", "retract"])

    lost.kept.step("dismiss", note="It was properly approved.").raise_for_status()

    problems = {each["action_id"]: each["problem"] for each in audit(rig)["findings"]}
    assert problems[lost.kept.action_id] == "unexplained"
    assert lost.kept.action()["case_opened_at"] is None
    assert lost.kept.entries[0]["revision"] == 1


def test_a_pseudonym_alone_only_offers_an_entry_for_a_person_to_judge(rig, lost):
    [marked] = lost.unknown.entries
    text, mark = marked["content"].rsplit("\n\n", 1)
    installation = mark.split("/")[1]
    unmarked, theirs, another_workspaces = (
        rig.repository.plant("none", marked | {"external_ref": action_id, "content": content})
        for action_id, content in [
            ("act_old", text),
            ("act_theirs", f"{text}\n\nHandoff mark: `act_theirs/ins_another/default/ses_1`.\n"),
            ("act_other", f"{text}\n\nHandoff mark: `act_other/{installation}/other/ses_2`.\n"),
        ]
    )
    rig.stack.client.post(f"/v1/participants/{lost.unknown.ref}/withdrawal").raise_for_status()

    reported = {each["action_id"] for each in audit(rig)["findings"]}
    found = offered(rig, lost.unknown.ref.upper())

    assert not reported & {"act_old", "act_theirs", "act_other"}
    assert {each["entry_id"]: each["marked"] for each in found["entries"]} == {
        marked["id"]: True,
        unmarked["id"]: False,
    }
    assert [each["revision"] for each in (marked, unmarked, theirs, another_workspaces)] == [1] * 4
    del rig.repository.entries[unmarked["id"]]
    audit(rig)
    assert len(offered(rig, lost.unknown.ref)["entries"]) == 1
    lost.unknown.step("retract").raise_for_status()
    lost.unknown.is_retracted()
    assert offered(rig, lost.unknown.ref)["entries"] == []


def test_it_is_said_where_nothing_could_be_listed(rig, lost):
    found = eventually(
        lambda: offered(rig, "nobody"), lambda it: not it["searching"], timeout_s=PATIENCE_S
    )

    assert [each["destination"] for each in found["unlisted"]] == ["operation_status"]
    assert "operation_status could not be listed" in rig.cli("audit", expect=1)
    assert "No dead letters" in rig.cli("actions", "dead-letters")


def unlisted_by_an_audit(rig):
    route = f"/v1/audits/{rig.stack.client.post('/v1/audits').json()['id']}"
    done = eventually(
        lambda: rig.stack.client.get(route).json(),
        lambda it: it["finished_at"],
        timeout_s=PATIENCE_S,
    )
    return {each["destination"]: each["reason"] for each in done["unlisted"]}


def test_an_audit_that_fails_takes_nothing_from_an_earlier_whole_listing(rig, lost, monkeypatch):
    assert "none" not in unlisted_by_an_audit(rig)
    failing = {("GET", lost.kept.ref): faults.answer(503)}
    monkeypatch.setattr(rig.repository, "choose_fault", lambda *request: failing.get(request))

    assert unlisted_by_an_audit(rig)["none"] == "HTTP 503."

    found = offered(rig, lost.kept.ref)
    assert [each["destination"] for each in found["unlisted"]] == ["operation_status"]
    assert [each["action_id"] for each in found["entries"]] == [lost.kept.action_id]


def test_a_listed_entry_that_answers_404_is_not_taken_to_be_gone(rig, lost, monkeypatch):
    hidden = {("GET", lost.kept.ref): faults.answer(404)}
    monkeypatch.setattr(rig.repository, "choose_fault", lambda *request: hidden.get(request))
    rig.cli("restored")  # No audit since this one has seen the entry.

    assert "not found when it was read" in unlisted_by_an_audit(rig)["none"]
    assert "none" in [each["destination"] for each in offered(rig, lost.kept.ref)["unlisted"]]

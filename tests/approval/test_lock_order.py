"""In each test, a request has its first lock when other work begins, and then takes its second."""

import asyncio

import pytest

from handoff_approval.sessions.ingest import note_transcript
from handoff_approval.subjects import store
from handoff_shared.contracts.drafter import DraftFailed
from handoff_shared.contracts.ingest import TranscriptReceived
from handoff_shared.messaging.inbox import Inbox
from tests.notifications.harness import Handoff
from tests.support.locks import patient_transaction, until_waiting
from tests.support.services import settings_for


@pytest.fixture
async def handoff(database_url, tmp_path):
    async with Handoff().running(settings_for(database_url, tmp_path)) as handoff:
        yield handoff


def received(session_id):
    refs = {"study_ref": "plain", "session_ref": session_id, "participant_ref": "P1"}
    return TranscriptReceived(
        workspace_id="default", session_id=session_id, transcript_revision=1, **refs
    )


def receive(handoff, *events):
    """As one batch, and with no second try."""
    bodies = [each.encode(handoff.clock()).encode() for each in events]
    return asyncio.create_task(Inbox(handoff.db, handoff.subscription).receive(bodies))


async def test_a_batch_of_events_does_not_deadlock_with_a_step_on_several_sessions(handoff):
    await receive(handoff, received("ses_1"), received("ses_2"))

    async with patient_transaction(handoff.db) as tx:
        await store.lock_all(tx, ["ses_1"])
        batch = receive(handoff, received("ses_2"), received("ses_1"))
        await until_waiting(handoff.db)
        await store.lock_all(tx, ["ses_2"])
    await batch


async def test_a_batch_of_events_does_not_deadlock_with_an_upload_to_a_new_study(handoff):
    async with patient_transaction(handoff.db) as tx:
        await store.lock(tx, received("ses_2"))
        batch = receive(handoff, received("ses_1"), received("ses_2"))
        await until_waiting(handoff.db)
        await note_transcript(tx, received("ses_2"))
    await batch

    assert len((await handoff.call("GET", "/sessions"))["sessions"]) == 2


async def test_a_batch_of_events_does_not_deadlock_with_an_erasure_that_reaches_reports(handoff):
    studies = [await handoff.call("POST", "/studies", json={"ref": ref}) for ref in "ab"]
    first, second = sorted(
        [(await store.ensure_report(handoff.db, "default", each["id"])).id for each in studies]
    )
    failure = {"transcript_revision": 0, "request_id": None, "requested_at": handoff.clock()}
    failures = [
        DraftFailed(workspace_id="default", session_id=each, reason="No summary.", **failure)
        for each in (first, second)
    ]

    async with patient_transaction(handoff.db) as tx:
        await store.take_turn(tx, "default")
        await store.lock_all(tx, [second])
        batch = receive(handoff, *failures)
        await until_waiting(handoff.db)
        await store.lock_all(tx, [first])
    await batch


async def test_renaming_a_study_does_not_deadlock_with_a_step_on_its_erased_sessions(handoff):
    await receive(handoff, received("ses_1"), received("ses_2"))
    for each in ("ses_2", "ses_1"):  # The table then has them in this order.
        await handoff.db.execute(
            "update sessions set erased_at = now(), erasure_reason = 'deletion' where id = $1", each
        )
    await handoff.db.execute("analyze sessions")  # So that it is read in its own order.
    [study] = (await handoff.call("GET", "/studies"))["studies"]

    async with patient_transaction(handoff.db) as tx:
        await store.lock_all(tx, ["ses_1"])
        renaming = asyncio.create_task(
            handoff.call("PATCH", f"/studies/{study['id']}", json={"ref": "renamed"})
        )
        await until_waiting(handoff.db)
        await store.lock_all(tx, ["ses_2"])

    assert (await renaming)["ref"] == "renamed"


async def test_l4_of_two_retention_terms_saved_at_once_the_second_is_refused(handoff):
    study = await handoff.call("POST", "/studies", json={"ref": "kept"})

    def save(days):
        terms = {"raw": {"days": days}, "based_on": study["retention"]["version"]}
        return handoff.api.put(f"/v1/studies/{study['id']}/retention", json=terms)

    async with patient_transaction(handoff.db) as tx:
        await tx.execute("select from studies for update")
        saving = asyncio.gather(save(30), save(90))
        await until_waiting(handoff.db, 2)

    assert sorted(reply.status_code for reply in await saving) == [200, 409]


async def test_a_request_that_loses_a_deadlock_is_not_told_that_the_database_is_down(handoff):
    study = await handoff.call("POST", "/studies", json={"ref": "kept"})
    await handoff.db.execute(
        """
        create function lose() returns trigger language plpgsql
        as 'begin raise deadlock_detected; end';
        create trigger lose before update on studies execute function lose()
        """
    )

    problem = await handoff.call("PUT", f"/studies/{study['id']}", expect=503, json={"name": "A"})

    assert problem["detail"] == "This collided with another change. Try again."

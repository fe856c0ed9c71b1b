"""A batch of events meets other work on the same sessions, which it takes in the opposite order."""

import asyncio

import pytest

from handoff_drafter.erasure import lock_unless_erased
from handoff_shared.contracts.approval import StudyBrief, WordsRemoved
from handoff_shared.contracts.reports import ReportSources
from handoff_shared.messaging.inbox import Inbox
from tests.drafter.interview import FINISHED
from tests.drafter.test_reports import approved, report_requested
from tests.support.locks import patient_transaction, until_waiting


def remove_words(drafter, *numbers):
    """As one batch, and with no second try."""
    events = [
        WordsRemoved(workspace_id="default", session_id=f"ses_{each}", removal_id="r", through=1)
        for each in numbers
    ]
    bodies = [each.encode(drafter.clock()).encode() for each in events]
    return Inbox(drafter.db, drafter.subscription).receive(bodies)


@pytest.mark.parametrize("other_work", ["batch", "report"])
async def test_a_batch_of_events_does_not_deadlock(drafter, other_work, caplog):
    drafter.studies["invites"] = StudyBrief(ref="invites")
    summaries = [approved(number, FINISHED) for number in (1, 2, 3)]
    drafter.report = ReportSources(study_ref="invites", title="Invites", summaries=summaries)

    async with asyncio.TaskGroup() as tasks, patient_transaction(drafter.db) as tx:
        await lock_unless_erased(tx, "default", "ses_2")
        if other_work == "batch":
            tasks.create_task(remove_words(drafter, 1, 2, 3))
        else:
            await drafter.deliver(report_requested())
        await until_waiting(drafter.db)
        tasks.create_task(remove_words(drafter, 3, 1))
        await until_waiting(drafter.db, 2)
    await drafter.outcomes()

    assert "deadlock detected" not in caplog.text

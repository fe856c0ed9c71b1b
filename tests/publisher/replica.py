"""A publisher's store on real Postgres, and invented approvals to put in it."""

from functools import partial

from handoff_publisher import queries
from handoff_publisher.installation import InstallationRecord
from handoff_publisher.rules.ledger import Ledger
from handoff_publisher.store import LedgerStore
from handoff_publisher.subscription import subscription
from handoff_shared.contracts.approval import Approval
from handoff_shared.destinations.catalogue import Catalogue
from handoff_shared.destinations.entries import Lineage
from handoff_shared.messaging.inbox import Inbox


async def replica(context):
    record = InstallationRecord(context)
    await record.high_water.turn()
    return LedgerStore(context.db, Catalogue.of(context), record)


def approval(context, revision=1, subject="ses_1", **changes):
    lineage = Lineage(
        study_ref="onboarding",
        session_ref=subject,
        participant_ref="P1",
        transcript_revision=1,
        approved_revision=revision,
        approval_ref=f"apr_{revision}",
        digest="digest",
    )
    made = Approval(
        workspace_id="default",
        session_id=subject,
        action_id=f"act_{subject}_{revision}",
        revision_id=f"rev_{revision}",
        lineage=lineage,
        approved_at=context.now(),
        payload_digest="digest",
        destination="lab",
        destination_address="http://repository.invalid/collections/lab",
        destination_collection="lab",
        fingerprint="fingerprint",
    )
    return made.model_copy(update=changes)


async def record(store, approved):
    await store.change(approved.subject_id, partial(Ledger.record, approval=approved, event_id="e"))
    return approved.action_id


async def receive(context, store, *events):
    bodies = [event.encode(context.now()).encode() for event in events]
    await Inbox(context.db, subscription(store)).receive(bodies)


async def stored(context, action_id):
    return await queries.get(context.db, "default", action_id)

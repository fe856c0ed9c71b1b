"""The events that this service acts on."""

from collections.abc import Sequence

from handoff_approval.context import ApprovalContext
from handoff_approval.privacy import erasure
from handoff_approval.publishing import publications
from handoff_approval.review.arrivals import Arrivals
from handoff_approval.sessions import expiry, labels
from handoff_approval.sessions.ingest import note_transcript
from handoff_approval.subjects import store
from handoff_shared.contracts.drafter import DraftCreated, DraftFailed, DraftsCleared, DraftsErased
from handoff_shared.contracts.ingest import (
    ConsentWithdrawn,
    RawTextErased,
    SessionErased,
    SessionRelabelled,
    TranscriptHeld,
    TranscriptPrepared,
    TranscriptReceived,
)
from handoff_shared.contracts.publisher import (
    ANNOUNCEMENTS,
    PayloadsCleared,
    PayloadsErased,
    PublicationEvent,
)
from handoff_shared.database import Transaction
from handoff_shared.messaging.events import SessionEvent
from handoff_shared.messaging.inbox import Received, Subscription


def subscription(ctx: ApprovalContext, arrivals: Arrivals) -> Subscription:
    one_by_one = Subscription.of(
        {
            TranscriptReceived: note_transcript,
            TranscriptHeld: note_transcript,
            TranscriptPrepared: note_transcript,
            DraftCreated: arrivals.created,
            DraftFailed: arrivals.failed,
            SessionRelabelled: labels.note,
            RawTextErased: expiry.raw_text_erased,
            ConsentWithdrawn: erasure.erased_by_ingest,
            SessionErased: erasure.erased_by_ingest,
            DraftsErased: erasure.erased_elsewhere,
            PayloadsErased: erasure.erased_elsewhere,
            DraftsCleared: erasure.words_erased_elsewhere,
            PayloadsCleared: erasure.words_erased_elsewhere,
        }
    )

    async def apply(tx: Transaction, batch: Sequence[Received]) -> None:
        """A backlog is mostly publications' states, so those are recorded together."""
        states, others = [], []
        for received in batch:
            if isinstance(event := received.event, PublicationEvent):
                states.append((event.session_id, event.publication))
            else:
                others.append(received)
        await _lock(tx, [each.event for each in batch if isinstance(each.event, SessionEvent)])
        await one_by_one.apply(tx, others)
        await publications.record(ctx, tx, states)

    return Subscription([*one_by_one.events, *ANNOUNCEMENTS.values()], apply)


async def _lock(tx: Transaction, events: Sequence[SessionEvent]) -> None:
    """All at the start, because the order of arrival is not the order in which others lock."""
    events = [each for each in events if not isinstance(each, DraftCreated)]  # It only adds a job.
    erasing = {
        it.workspace_id for it in events if isinstance(it, SessionRelabelled | SessionErased)
    }
    # An erasure locks reports as it finds them, so nobody else may hold several meanwhile.
    sharing = {it.workspace_id for it in events if store.is_report(it.session_id)}
    for workspace_id in sorted(erasing | sharing):
        await store.take_turn(tx, workspace_id, shared=workspace_id not in erasing)
    # Publications' states alone are locked in order as they are recorded.
    if others := [each for each in events if not isinstance(each, PublicationEvent)]:
        await store.lock_batch(tx, others, [each.session_id for each in events])

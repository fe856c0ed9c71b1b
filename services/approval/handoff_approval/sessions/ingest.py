"""Transcripts belong to ingest. This is how the service asks it, and hears from it."""

from typing import Any, TypeVar

from handoff_approval.actors import Actor
from handoff_approval.context import ApprovalContext
from handoff_approval.studies import studies
from handoff_approval.subjects import passages, store
from handoff_approval.subjects.session import Session
from handoff_shared.contracts.ingest import (
    TranscriptEvent,
    TranscriptPrepared,
    TranscriptReceived,
    Upload,
)
from handoff_shared.database import Transaction
from handoff_shared.settings import ServiceName

T = TypeVar("T")
READING_S = 100


async def ask_ingest(
    ctx: ApprovalContext,
    actor: Actor,
    method: str,
    route: list[str],
    reply: type[T],
    timeout_s: float = READING_S,
    **options: Any,
) -> T:
    return await ctx.peers.call(
        ServiceName.INGEST, method, actor.route(*route), reply, timeout_s=timeout_s, **options
    )


async def note_transcript(tx: Transaction, event: TranscriptEvent) -> Session:
    session = await store.note_transcript(tx, event)
    await studies.ensure(tx, event.workspace_id, session.study_ref or event.study_ref)
    if not session.deleted_at:
        await studies.revive(tx, event.workspace_id, session.study_ref)
    if isinstance(event, TranscriptPrepared):
        passages.order(tx, event.workspace_id, event.session_id)
    return session


async def note_revision(tx: Transaction, session: Session, stored: Upload) -> None:
    """From ingest's reply, so that the next page knows of it before the event comes."""
    number = stored.model_dump(include={"session_id", "transcript_revision"})
    await note_transcript(tx, TranscriptReceived(**dict(session) | number))

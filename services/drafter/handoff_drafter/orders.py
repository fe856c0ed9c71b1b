"""Orders for drafts: how events open them, and how workers settle them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from handoff_drafter.erasure import lock_unless_erased
from handoff_drafter.failures import CannotDraft
from handoff_shared.clock import Clock
from handoff_shared.contracts.approval import DraftRequested
from handoff_shared.contracts.drafter import Draft, DraftCreated, DraftFailed, Usage
from handoff_shared.contracts.ingest import TranscriptPrepared
from handoff_shared.database import Queries, Transaction
from handoff_shared.jobs import Queue
from handoff_shared.values import Value, digest


class Order(Value):
    """An open order for a session's newest prepared transcript, or for a study's report."""

    id: str
    workspace_id: str
    session_id: str
    report: bool
    study_ref: str | None
    session_ref: str | None
    transcript_revision: int
    transcript_digest: str | None
    request_id: str | None
    requested_at: datetime

    def draft_key(self, research_questions: Sequence[str], draft: Draft) -> str:
        """What a draft was made from, and never what it says (A1)."""
        made_by = draft.provenance
        return digest(
            [self.id, research_questions, made_by.prompt_version, made_by.model, *draft.sources]
        )

    def event_fields(self) -> dict[str, Any]:
        return self.model_dump(include=set(DraftFailed.model_fields))


class Ordering:
    """Opens orders from events, in any order and any number of times (M5)."""

    def __init__(self, queue: Queue, now: Clock) -> None:
        self._queue, self._now = queue, now

    async def transcript_prepared(self, tx: Transaction, event: TranscriptPrepared) -> None:
        if not await lock_unless_erased(tx, event.workspace_id, event.session_id):
            return
        await tx.execute(
            """
            update sessions set study_ref = $3, session_ref = $4,
                                transcript_revision = $5, transcript_digest = $6
            where (workspace_id, session_id) = ($1, $2) and transcript_revision < $5
            """,
            event.workspace_id,
            event.session_id,
            event.study_ref,
            event.session_ref,
            event.transcript_revision,
            event.digest,
        )
        await self._open(tx, event, None, event.received_at or self._now())

    async def draft_requested(self, tx: Transaction, event: DraftRequested) -> None:
        if await lock_unless_erased(tx, event.workspace_id, event.session_id):
            await self._open(tx, event, event.request_id, event.requested_at)

    async def _open(
        self,
        tx: Transaction,
        event: TranscriptPrepared | DraftRequested,
        request_id: str | None,
        requested_at: datetime,
    ) -> None:
        session, revision = (event.workspace_id, event.session_id), event.transcript_revision
        order_id = digest([*session, revision, request_id])
        report = isinstance(event, DraftRequested) and event.report
        if not await tx.fetchval(
            """
            insert into orders (id, workspace_id, session_id, transcript_revision,
                                request_id, requested_at, report)
            values ($1, $2, $3, $4, $5, $6, $7) on conflict do nothing returning true
            """,
            order_id,
            *session,
            revision,
            request_id,
            requested_at,
            report,
        ):
            return
        if report:
            self._queue.put(tx, order_id, workspace_id=event.workspace_id)
            return
        await tx.execute(
            """
            update orders set outcome = 'dropped', settled_at = $3 from sessions
            where (orders.workspace_id, orders.session_id) = ($1, $2)
              and (sessions.workspace_id, sessions.session_id) = ($1, $2)
              and outcome is null and orders.transcript_revision < sessions.transcript_revision
            """,
            *session,
            self._now(),
        )
        # A request that overtook its transcript has waited for it, and starts with it.
        for ready in await tx.fetch(
            """
            select id from orders
            join sessions using (workspace_id, session_id, transcript_revision)
            where (workspace_id, session_id, transcript_revision) = ($1, $2, $3)
              and outcome is null and ($4::text is null or request_id = $4)
            """,
            *session,
            revision,
            request_id,
        ):
            self._queue.put(tx, ready["id"], workspace_id=event.workspace_id)


async def find_open(db: Queries, order_id: str) -> Order | None:
    row = await db.fetchrow(
        """
        select orders.*, study_ref, session_ref, transcript_digest
        from orders join sessions using (workspace_id, session_id)
        where id = $1 and outcome is null
          and (report or orders.transcript_revision = sessions.transcript_revision)
        """,
        order_id,
    )
    return Order(**row) if row else None


async def drop(tx: Transaction, order: Order, now: datetime) -> None:
    await _settle(tx, order, "dropped", now)


async def fail(
    tx: Transaction, order: Order, failure: CannotDraft, usage: Usage, now: datetime
) -> bool:
    if settled := await _settle(tx, order, "failed", now, usage, failure.cause):
        tx.emit(DraftFailed(**order.event_fields(), reason=failure.reason))
    return settled


async def fulfil(tx: Transaction, order: Order, key: str, draft: Draft, now: datetime) -> bool:
    if not await _settle(tx, order, "drafted", now, draft.usage):
        return False
    await tx.execute(
        """
        insert into drafts (id, key, order_id, workspace_id, session_id,
                            model, prompt_version, created_at, content, source_ids)
        values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
        """,
        draft.id,
        key,
        order.id,
        order.workspace_id,
        order.session_id,
        draft.provenance.model,
        draft.provenance.prompt_version,
        now,
        draft,
        [source.session_id for source in draft.sources],
    )
    tx.emit(DraftCreated(**order.event_fields(), draft_id=draft.id, digest=digest(draft.summary)))
    return True


async def _settle(
    tx: Transaction,
    order: Order,
    outcome: Literal["drafted", "failed", "dropped"],
    now: datetime,
    usage: Usage | None = None,
    cause: str | None = None,
) -> bool:
    """False if an erasure, a newer transcript or another worker came first."""
    return await lock_unless_erased(tx, order.workspace_id, order.session_id) and bool(
        await tx.fetchval(
            """
            update orders set outcome = $2, settled_at = $3, usage = $4, cause = $5
            where id = $1 and outcome is null returning true
            """,
            order.id,
            outcome,
            now,
            usage,
            cause,
        )
    )

"""The job that redacts a revision. Until it has run, no model can be given the text (S1)."""

import asyncio
import logging
from datetime import datetime

from handoff_ingest import sessions, workers
from handoff_ingest.erasure import exclude_erasure
from handoff_ingest.redaction import Policy, Redacted, RedactionUnavailable, redact
from handoff_ingest.redaction.amending import strike
from handoff_ingest.revisions import Revision, Session, policy_for, reason_to_hold
from handoff_ingest.settings import IngestSettings
from handoff_ingest.studies import study_or_new
from handoff_shared.clock import after
from handoff_shared.contracts.ingest import TranscriptHeld, TranscriptPrepared
from handoff_shared.database import Transaction
from handoff_shared.jobs import Job, Queue
from handoff_shared.problems import Problem, Unavailable
from handoff_shared.service import Context
from handoff_shared.values import digest

log = logging.getLogger(__name__)

QUIET_FAILURES = 4
"""Approval may only be restarting, which is not worth a notice to researchers."""


class Redacting:
    def __init__(self, context: Context[IngestSettings]) -> None:
        self._db, self._peers, self._now = context.db, context.peers, context.now
        self.queue = Queue(context.db, "redact", self._run, concurrency=workers.REDACTIONS_AT_ONCE)

    def request(self, tx: Transaction, session: Session, number: int) -> None:
        key, workspace_id = f"{session.id}/{number}", session.workspace_id
        self.queue.put(tx, key, [workspace_id, session.id, number], workspace_id=workspace_id)

    async def _run(self, job: Job) -> datetime | None:
        workspace_id, session_id, number = job.data
        session = await sessions.find(self._db, workspace_id, session_id)
        if session.erased:
            return None
        revision = await sessions.revision(self._db, session, number)
        if revision.state != "redacting":
            return None
        try:
            study = await study_or_new(self._peers, workspace_id, session.study_ref)
            policy, reading = policy_for(study, revision.own_policy), revision.reading
            redacted = await workers.redactor.run(
                redact, reading.passages, policy, names=reading.names
            )
        except Problem as problem:
            if job.failures >= QUIET_FAILURES:
                reason = "The study's lists cannot be read: the approval service is not answering."
                await self._say_why(job, session, revision, reason)
            raise Unavailable(problem.detail) from None
        except RedactionUnavailable as error:
            reason = str(error)
        except workers.WorkerFailed as error:
            # This may be the transcript's own doing, so it must not be tried for ever (M6).
            then = "Handoff tries again for a while, and then leaves it to an operator."
            await self._say_why(job, session, revision, f"Redaction failed ({error}).", then)
            raise
        else:
            await self._store(
                job, session, revision, policy, redacted, reason_to_hold(study, redacted)
            )
            return None
        await self._say_why(job, session, revision, reason)
        waited = (self._now() - job.created_at).total_seconds()
        return after(self._now(), min(max(waited / 4, 2), 300))

    async def _store(
        self,
        job: Job,
        session: Session,
        revision: Revision,
        policy: Policy,
        redacted: Redacted,
        hold: str | None,
    ) -> None:
        number = revision.number
        async with self._db.transaction() as tx:
            await exclude_erasure(tx, session.workspace_id)
            session = await sessions.find(tx, session.workspace_id, session.id, lock=True)
            job.fence(tx)
            if number < session.current_revision and not session.erased:
                # Words may have been removed everywhere since this revision was made (L5).
                erased = (await sessions.revision(tx, session)).own_policy.erased
                raw = revision.reading.passages
                redacted = await asyncio.to_thread(strike, raw, redacted, erased)
            passages_digest = digest(redacted.passages)
            received_at = await tx.fetchval(
                """
                update revisions
                set state = $3, reason = $4, applied_policy = $5, redacted = $6, digest = $7
                where (session_id, number) = ($1, $2) and state = 'redacting'
                returning received_at
                """,
                session.id,
                number,
                "held" if hold else "prepared",
                hold,
                policy,
                redacted,
                passages_digest,
            )
            # An older revision may still be looked at, but is not worth a draft.
            if received_at and number == session.current_revision:
                fields = session.event_fields(number)
                tx.emit(
                    TranscriptHeld(**fields, reason=hold, needs_person=True)
                    if hold
                    else TranscriptPrepared(
                        **fields, digest=passages_digest, received_at=received_at
                    )
                )

    async def _say_why(
        self,
        job: Job,
        session: Session,
        revision: Revision,
        cause: str,
        then: str = "Handoff keeps trying.",
    ) -> None:
        reason = f"{cause} {then}"
        if reason == revision.reason:
            return
        log.warning("A transcript waits for redaction. %s", cause)
        async with self._db.transaction() as tx:
            session = await sessions.find(tx, session.workspace_id, session.id, lock=True)
            job.fence(tx)
            if await tx.fetchval(
                "update revisions set reason = $3"
                " where (session_id, number) = ($1, $2) and state = 'redacting' returning true",
                session.id,
                revision.number,
                reason,
            ):
                fields = session.event_fields(revision.number)
                tx.emit(TranscriptHeld(**fields, reason=reason, needs_person=False))

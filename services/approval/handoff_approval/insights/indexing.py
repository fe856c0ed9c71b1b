"""Keeps the copy of each transcript current: its words at once, its vectors after the drafts."""

from datetime import datetime
from functools import partial

from handoff_approval.context import ApprovalContext
from handoff_approval.subjects import passages, store
from handoff_approval.subjects.session import redacted
from handoff_shared import jobs
from handoff_shared.clock import after
from handoff_shared.contracts.drafter import MOST_EMBEDDED, Embedding, Vectors
from handoff_shared.jobs import Job, Queue
from handoff_shared.loops import Every, Loop
from handoff_shared.peers import path
from handoff_shared.problems import Problem
from handoff_shared.settings import ServiceName

VECTORS = "vectors"
LONGEST_EMBEDDED = 2000
"""Characters. Only a person's correction makes a passage so long."""
BUSY_S = 1
YIELDS_S = 3600
"""To a new transcript's redaction. One that is stuck must not keep the vectors waiting for ever."""
SWEEP_S = 300
SWEPT_PER_S = 10
"""Older transcripts are spread out, so that a new one never waits behind them."""


def loops(ctx: ApprovalContext) -> list[Loop]:
    return [
        Queue(ctx.db, passages.QUEUE, partial(_index, ctx), concurrency=2),
        Queue(ctx.db, VECTORS, partial(_embed_some, ctx), concurrency=1),
        Every("unindexed transcripts", SWEEP_S, partial(sweep, ctx)),
    ]


async def embed(ctx: ApprovalContext, wanted: Embedding) -> list[list[float]]:
    reply = await ctx.peers.call(
        ServiceName.DRAFTER, "POST", path("vectors"), Vectors, json=wanted, timeout_s=30
    )
    return reply.vectors


async def sweep(ctx: ApprovalContext) -> None:
    """Catches up with what an earlier release stored, even during an upgrade."""
    missing = await ctx.db.fetch(
        """
        select workspace_id, id from sessions
        left join indexed_transcripts indexed on session_id = id
        where erased_at is null and study_ref is not null
          and prepared_revision = sessions.transcript_revision
          and prepared_revision > coalesce(indexed.transcript_revision, 0)
        order by id desc limit $1
        """,
        SWEEP_S * SWEPT_PER_S,
    )
    for turn, (workspace_id, session_id) in enumerate(missing):
        async with ctx.db.transaction() as tx:
            passages.order(tx, workspace_id, session_id, after(tx.now(), turn / SWEPT_PER_S))


async def _index(ctx: ApprovalContext, job: Job) -> None:
    number = await ctx.db.fetchval(
        "select transcript_revision from sessions where id = $1 and study_ref is not null"
        " and erased_at is null and prepared_revision = transcript_revision",
        job.key,
    )
    if not number:  # Its `transcript.prepared` will ask again.
        return
    try:
        transcript = await redacted(ctx, job.workspace_id, job.key, number)
    except Problem as problem:
        if problem.status == 410:
            return
        raise
    async with ctx.db.transaction() as tx:
        session = await store.find_session(
            tx, job.workspace_id, job.key, lock=True, even_deleted=True
        )
        # Words that were removed meanwhile made a newer revision, so they cannot come back (L5).
        if not session.erased_at and session.transcript_revision == number:
            await passages.put(tx, session, transcript)
            jobs.put(tx, VECTORS, job.workspace_id, workspace_id=job.workspace_id)


async def _embed_some(ctx: ApprovalContext, job: Job) -> datetime | None:
    """A workspace has one such job, so a backlog asks a busy drafter only once a second."""
    if not (waiting := await passages.unembedded(ctx.db, job.workspace_id, MOST_EMBEDDED)):
        return None
    if await _drafts_are_coming(ctx, job.workspace_id):
        return after(ctx.now(), BUSY_S)
    waiting = [each for each in waiting if each.language == waiting[0].language]
    multilingual = passages.is_multilingual(waiting[0].language)
    texts = [each.text[:LONGEST_EMBEDDED] for each in waiting]
    vectors = await embed(ctx, Embedding(texts=texts, can_wait=True, multilingual=multilingual))
    for passage, vector in zip(waiting, vectors, strict=False):
        await passages.put_vector(ctx.db, passage, vector)
    return after(ctx.now(), 0 if vectors else BUSY_S)


async def _drafts_are_coming(ctx: ApprovalContext, workspace_id: str) -> bool:
    """The drafter knows only of the transcripts that have been redacted."""
    coming: bool = await ctx.db.fetchval(
        "select exists (select from sessions"
        " where (workspace_id, status) = ($1, 'redacting') and created_at > $2"
        " and deleted_at is null)",
        workspace_id,
        after(ctx.now(), -YIELDS_S),
    )
    return coming

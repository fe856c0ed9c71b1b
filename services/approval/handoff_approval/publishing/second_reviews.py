"""A sample of published summaries, read again by someone who neither wrote nor approved them."""

from datetime import datetime
from typing import Literal

from handoff_approval import trail
from handoff_approval.actors import READERS, Actor
from handoff_approval.context import ApprovalContext
from handoff_approval.review import comments, quality, revisions
from handoff_approval.review.comments import NewComment
from handoff_approval.subjects import store
from handoff_shared.database import Queries, Transaction
from handoff_shared.problems import Problem
from handoff_shared.summary import Text
from handoff_shared.values import Value, digest

_WAITING = "verdict is null and stands"
"""A summary leaves the queue if it is replaced or withdrawn."""

_YOURS = """
    exists (
        select from approvals join revisions approved on approved.id = approvals.revision_id
        where approved.session_id = reviewed.session_id and approved.digest = reviewed.digest
          and approver_id = $2
    ) or exists (
        select from revisions edit
        where edit.session_id = reviewed.session_id and edit.number <= reviewed.number
          and edit.draft_id is not distinct from reviewed.draft_id and edit.editor_id = $2
    )
"""
"""Person $2 approved the words of revision `reviewed`, or edited them since the draft."""

MISLEADING = "A second review found the published summary misleading."


class Waiting(Value):
    revision_id: str
    session_id: str
    study_ref: str
    session_ref: str
    queued_at: datetime
    yours: bool
    """You edited or approved it, so someone else must review it."""


class SecondReviews(Value):
    waiting: list[Waiting]


class SecondOpinion(Value):
    verdict: Literal["faithful", "minor_faults", "misleading"]
    note: Text | None = None
    """It is added to the revision as a comment."""


async def list_second_reviews(ctx: ApprovalContext, actor: Actor) -> SecondReviews:
    """The 200 that have waited longest."""
    return SecondReviews(waiting=await waiting(ctx, actor))


async def waiting(ctx: ApprovalContext, actor: Actor, subject_id: str = "") -> list[Waiting]:
    """Of one subject, however long the queue is, or else of the whole workspace."""
    actor.require(*READERS)
    rows = await ctx.db.fetch(
        f"""
        select revision_id, session_id, {store.NAMES}, queued_at, (
            select {_YOURS} from revisions reviewed where reviewed.id = second_reviews.revision_id
        ) as yours
        from second_reviews, -- A join would read every session.
             lateral (select * from sessions where id = session_id limit 1) as sessions
        where {_WAITING} and second_reviews.workspace_id = $1
          {"and session_id = $3" if subject_id else ""}
        order by queued_at limit 200
        """,
        actor.workspace_id,
        actor.id,
        *filter(None, [subject_id]),
    )
    return [Waiting(**row) for row in rows]


async def count_waiting(db: Queries) -> int:
    count: int = await db.fetchval(f"select count(*) from second_reviews where {_WAITING}")
    return count


async def give_second_review(
    ctx: ApprovalContext, actor: Actor, revision_id: str, opinion: SecondOpinion
) -> None:
    """`misleading` opens a correction, which is a request for changes to the published entry."""
    actor.require(*READERS)
    revision = await revisions.find(ctx.db, actor.workspace_id, revision_id)
    async with ctx.db.transaction() as tx:
        subject = await store.find(tx, actor.workspace_id, revision.session_id, lock=True)
        if await tx.fetchval(
            f"select {_YOURS} from revisions reviewed where id = $1",
            revision_id,
            actor.id,
        ):
            raise Problem(403, "You edited or approved this, so someone else must review it.")
        if not await tx.fetchval(
            "update second_reviews set reviewer_id = $2, verdict = $3, reviewed_at = $4"
            " where revision_id = $1 and verdict is null returning true",
            revision_id,
            actor.id,
            opinion.verdict,
            ctx.now(),
        ):
            raise Problem(409, "This summary is not waiting for a second review.")
        await quality.add(tx, actor.workspace_id, revision.provenance, {opinion.verdict: 1})
        await trail.record(
            tx,
            actor,
            "second_review.given",
            revision.session_id,
            number=revision.number,
            verdict=opinion.verdict,
        )
        misleads = opinion.verdict == "misleading"
        if opinion.note or misleads:
            note = NewComment(text=opinion.note or MISLEADING, requests_changes=misleads)
            await comments.put(tx, actor, subject, revision, note, is_correction=misleads)


def is_sampled(revision_id: str, share: float) -> bool:
    """By its id and not by chance, so that a repeated event changes nothing (M5)."""
    return int(digest(revision_id)[-8:], 16) < share * 16**8


async def sample(ctx: ApprovalContext, tx: Transaction, published_ids: list[str]) -> None:
    share = ctx.settings.second_review_share
    if chosen := [each for each in published_ids if is_sampled(each, share)]:
        await tx.execute(
            """
            insert into second_reviews (revision_id, session_id, workspace_id, queued_at)
            select revisions.id, session_id, workspace_id, $2
            from revisions join sessions on sessions.id = session_id where revisions.id = any($1)
            on conflict do nothing
            """,
            chosen,
            ctx.now(),
        )

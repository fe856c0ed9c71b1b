"""After an erasure, a study's model is asked to word the themes that lost their wording (R4).

The remainder never waits for this. The model's draft is only offered beside it.
"""

from functools import partial

from handoff_approval.context import ApprovalContext
from handoff_approval.review import drafts, revisions
from handoff_approval.review.revisions import Revision
from handoff_approval.studies import studies
from handoff_approval.subjects import store
from handoff_approval.subjects.subject import Subject
from handoff_shared import jobs
from handoff_shared.contracts.approval import DraftRequest
from handoff_shared.database import Transaction
from handoff_shared.jobs import Job, Queue

QUEUE = "rewordings"


def ask(tx: Transaction, locked: Subject, remainder: Revision) -> None:
    """By a job, so that when several sessions go together, only the last remainder is worded."""
    if remainder.reworded:
        jobs.put(tx, QUEUE, remainder.id, locked.id, workspace_id=locked.workspace_id)


def queue(ctx: ApprovalContext) -> Queue:
    return Queue(ctx.db, QUEUE, partial(_order, ctx))


async def _order(ctx: ApprovalContext, job: Job) -> None:
    async with ctx.db.transaction() as tx:
        report = await store.find(tx, job.workspace_id, job.data, lock=True, even_deleted=True)
        current = await revisions.current(tx, report)
        if current is None or current.id != job.key or report.deleted_at or not report.study_ref:
            return
        study = await studies.named(tx, job.workspace_id, report.study_ref)
        themes = [each.id for each in current.summary.claims if each.id in current.reworded]
        if study.model and themes:
            await drafts.order(tx, job.workspace_id, report, DraftRequest(reword=themes), [job.key])

"""Turns open orders into drafts, outside any transaction (M3)."""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime
from functools import cache

from handoff_drafter import erasure, metrics, orders
from handoff_drafter.catalogue import Catalogue
from handoff_drafter.drafters import Checked, Drafter, Tally
from handoff_drafter.drafters.evidence_sheet import EvidenceSheet
from handoff_drafter.drafters.model import ModelDrafter
from handoff_drafter.extraction import ModelUnavailable
from handoff_drafter.failures import CannotDraft, Cause
from handoff_drafter.orders import Order
from handoff_drafter.settings import DrafterSettings
from handoff_drafter.sources import Outdated
from handoff_drafter.tasks import ReportTask, StartAgain, SummaryTask, Task
from handoff_shared.clock import after
from handoff_shared.contracts.drafter import Draft
from handoff_shared.jobs import Job, LeaseLost, Queue
from handoff_shared.loops import LoopPerName
from handoff_shared.problems import OUTAGES
from handoff_shared.processes import worker as processes
from handoff_shared.service import Context
from handoff_shared.values import new_id

log = logging.getLogger(__name__)

MAX_INTERRUPTIONS = 8
"""A transcript that kills every worker that takes it must not do so for ever."""
ABANDONED_S = 60
WATCH_S = 1
MODEL_QUEUE = "drafts:"


@cache
def _sheet_maker(concurrency: int, deadline_s: float) -> processes.Worker:
    """In a thread, the parts that are Python would take the interpreter from every request."""
    return processes.Worker(
        "drafting",
        deadline_s,
        at_once=processes.side_by_side(concurrency),
        niceness=4,  # Behind requests, and ahead of redaction.
        expected=(ModelUnavailable,),
    )


class Worker:
    """Each endpoint has a queue of its own, so a slow one holds up only its own drafts.

    Every order starts in the evidence sheet's queue, and moves if its study names an endpoint.
    """

    def __init__(self, context: Context[DrafterSettings], catalogue: Catalogue) -> None:
        self._context, self._db, self._now = context, context.db, context.now
        self._settings, self._catalogue = context.settings, catalogue
        drafting = context.settings.drafting
        maker = _sheet_maker(drafting.concurrency, drafting.deadline_s)
        self.sheet = EvidenceSheet(drafting.budget_words, maker.run)
        self.first_queue = self._queue("drafts", self.sheet, drafting.concurrency)
        self.model_queues = LoopPerName("catalogue", catalogue.everywhere, self._model_queue)
        if catalogue.follower:
            catalogue.follower.listeners.append(self.model_queues.wake)

    def _queue(self, name: str, drafter: Drafter, concurrency: int) -> Queue:
        metrics.start_at_zero(drafter.name)
        return Queue(self._db, name, self._run, concurrency=concurrency)

    def _model_queue(self, name: str, drafter: ModelDrafter) -> Queue:
        return self._queue(MODEL_QUEUE + name, drafter, drafter.settings.concurrency)

    async def adopt_abandoned(self) -> None:
        """Orders that waited for an endpoint which is no longer offered start again."""
        names = await self._catalogue.everywhere()
        async with self._db.transaction() as tx:
            for job in await tx.fetch(
                "delete from jobs where queue like 'drafts:%' and queue <> all($1) and due_at < $2"
                " returning key, workspace_id",
                [self.first_queue.name, *(MODEL_QUEUE + name for name in names)],
                after(self._now(), -ABANDONED_S),
            ):
                self.first_queue.put(tx, job["key"], workspace_id=job["workspace_id"])

    async def _run(self, job: Job) -> datetime | None:
        tally = Tally()
        try:
            if order := await orders.find_open(self._db, job.key):
                await self._attempt(job, order, tally)
        except StartAgain:
            return self._now()
        except OUTAGES:
            if tally.input_tokens:
                raise  # It counts as an interruption, so that a model is not paid for ever.
            log.warning("A draft waits for an outage to end", exc_info=True)
            waited_s = (self._now() - job.created_at).total_seconds()
            return after(self._now(), min(0.25 + waited_s / 10, 10))
        return None

    async def _attempt(self, job: Job, order: Order, tally: Tally) -> None:
        task = (ReportTask if order.report else SummaryTask)(self._context, order)
        drafter: Drafter = self.sheet
        try:
            await task.prepare()
            endpoint = None if task.request.evidence_sheet else task.study.model
            drafter, queue = await self._choose(endpoint, order.workspace_id)
            if queue.name != job.queue:
                async with self._db.transaction() as tx:
                    queue.put(tx, job.key, workspace_id=order.workspace_id)
                return
            if job.failures >= MAX_INTERRUPTIONS:
                raise CannotDraft(Cause.INTERNAL, f"Drafting was cut off {job.failures} times.")
            await self._draft(job, order, task, drafter, tally)
        except (LeaseLost, StartAgain, processes.WorkerEnded, *OUTAGES):
            raise
        except Outdated:
            async with self._db.transaction() as tx:
                await orders.drop(tx, order, self._now())
        except CannotDraft as failure:
            await self._fail(job, order, drafter, failure, tally)
        except Exception:
            log.exception("Drafting met an error")
            reason = "Something went wrong in the drafter. Its log has the details."
            await self._fail(job, order, drafter, CannotDraft(Cause.INTERNAL, reason), tally)

    async def _choose(self, endpoint: str | None, workspace_id: str) -> tuple[Drafter, Queue]:
        if endpoint is None:
            return self.sheet, self.first_queue
        if (drafter := (await self._catalogue.offered(workspace_id)).get(endpoint)) is None:
            raise CannotDraft(
                Cause.NOT_OFFERED,
                "The study's model is not offered to this workspace. Choose another for the study.",
            )
        key = grant.connection.key if (grant := drafter.settings.grant) else endpoint
        if queue := self.model_queues.get(key):
            return drafter, queue
        self.model_queues.wake()  # The endpoint is so new that its queue is not running yet.
        return drafter, self._model_queue(key, drafter)

    async def _draft(
        self, job: Job, order: Order, task: Task, drafter: Drafter, tally: Tally
    ) -> None:
        checked = await self._while_open(order, task, drafter, tally)
        draft = Draft(
            id=new_id("draft"),
            session_id=order.session_id,
            transcript_revision=order.transcript_revision,
            summary=checked.summary,
            provenance=checked.provenance,
            flags=checked.flags,
            usage=tally.usage,
            sources=list(task.drawn_from),
        )
        key = order.draft_key(task.study.research_questions, draft)
        async with self._db.transaction() as tx:
            if order.report:
                await erasure.take_turn(tx, order.workspace_id)
            if await orders.fulfil(tx, order, key, draft, self._now()):
                await task.conclude(tx)
                job.fence(tx)
                tx.after_commit(lambda: metrics.observe(drafter.name, tally, draft))

    async def _while_open(
        self, order: Order, task: Task, drafter: Drafter, tally: Tally
    ) -> Checked:
        """After a withdrawal or a newer transcript, no more passages go to the model."""
        drafting = asyncio.create_task(task.draft(drafter, tally))
        try:
            while not (await asyncio.wait([drafting], timeout=WATCH_S))[0]:
                with suppress(*OUTAGES):
                    if not await orders.find_open(self._db, order.id):
                        raise Outdated
                    await task.confirm(self._db)
            return drafting.result()
        finally:
            drafting.cancel()

    async def _fail(
        self, job: Job, order: Order, drafter: Drafter, failure: CannotDraft, tally: Tally
    ) -> None:
        log.warning("A draft failed (%s): %s", failure.cause, failure.reason)
        async with self._db.transaction() as tx:
            if await orders.fail(tx, order, failure, tally.usage, self._now()):
                job.fence(tx)
                tx.after_commit(lambda: metrics.observe(drafter.name, tally, failure))

"""The drafter service."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial

from fastapi import APIRouter

from handoff_drafter import entailment, extraction, vectors
from handoff_drafter.catalogue import Catalogue
from handoff_drafter.connections import connection_routes
from handoff_drafter.drafters.pipeline import uses_entailment
from handoff_drafter.erasure import follow_ingest, follow_removal, take_turn
from handoff_drafter.extraction import MULTILINGUAL, ModelUnavailable, model_for
from handoff_drafter.orders import Ordering
from handoff_drafter.settings import DrafterSettings
from handoff_drafter.themes import meanings, placing
from handoff_drafter.worker import ABANDONED_S, Worker
from handoff_shared.clock import Clock
from handoff_shared.contracts.approval import DraftRequested, WordsRemoved
from handoff_shared.contracts.drafter import Draft, ModelOffer
from handoff_shared.contracts.ingest import (
    ConsentWithdrawn,
    ErasureReason,
    SessionErased,
    TranscriptPrepared,
    why_erased,
)
from handoff_shared.contracts.reports import Placements, Placing
from handoff_shared.database import Database, Transaction
from handoff_shared.loops import Every
from handoff_shared.messaging.inbox import Received, Subscription
from handoff_shared.problems import Problem, Unavailable
from handoff_shared.processes.worker import WorkerFailed
from handoff_shared.service import Context, Service
from handoff_shared.settings import ServiceName
from handoff_shared.summary import Label
from handoff_shared.web import create_app

log = logging.getLogger(__name__)

WARM_UP_AFTER_S = 1
"""Loading competes for the interpreter, which starting up needs first."""


def build(context: Context[DrafterSettings]) -> Service:
    catalogue = Catalogue.of(context)
    worker = Worker(context, catalogue)
    ordering = Ordering(worker.first_queue, context.now)
    app = create_app(ServiceName.DRAFTER)
    app.include_router(_routes(context.db, catalogue))
    app.include_router(vectors.routes(context.db, worker.first_queue.name))
    app.include_router(connection_routes(context.settings.connections, catalogue.offered))
    warming = asyncio.create_task(_warm_up(worker, catalogue, context.settings))
    context.resources.callback(warming.cancel)
    return Service(
        app,
        _subscription(ordering, context.now),
        [
            *filter(None, [catalogue.follower]),
            worker.first_queue,
            worker.model_queues,
            Every("abandoned drafts", ABANDONED_S, worker.adopt_abandoned),
        ],
    )


def _subscription(ordering: Ordering, now: Clock) -> Subscription:
    one_by_one = Subscription.of(
        {
            TranscriptPrepared: ordering.transcript_prepared,
            DraftRequested: ordering.draft_requested,
            ConsentWithdrawn: partial(follow_ingest, now),
            SessionErased: partial(follow_ingest, now),
            WordsRemoved: partial(follow_removal, now),
        }
    )

    async def apply(tx: Transaction, batch: Sequence[Received]) -> None:
        for workspace_id in sorted({each.event.workspace_id for each in batch}):
            await take_turn(tx, workspace_id)
        await one_by_one.apply(tx, batch)

    return Subscription(one_by_one.events, apply)


async def _warm_up(worker: Worker, catalogue: Catalogue, settings: DrafterSettings) -> None:
    await asyncio.sleep(WARM_UP_AFTER_S)
    drafters = [worker.sheet, *(await catalogue.everywhere()).values()]
    loads = [drafter.warm_up for drafter in drafters]
    loads.append(lambda: asyncio.to_thread(extraction.warm_up))  # For searches and reports.
    if uses_entailment(settings.drafting):
        loads.append(lambda: asyncio.to_thread(entailment.warm_up))
    for load in loads:
        try:
            await load()
        except (ModelUnavailable, WorkerFailed) as error:
            log.warning("%s The first draft will try again.", error)


def _routes(db: Database, catalogue: Catalogue) -> APIRouter:
    router = APIRouter(prefix="/internal/workspaces/{workspace_id}")

    @router.get("/drafts/{draft_id}")
    async def get_draft(workspace_id: Label, draft_id: Label) -> Draft:
        row = await db.fetchrow(
            "select content, source_ids, erased_at, erasure_reason"
            " from drafts join sessions using (workspace_id, session_id)"
            " where (workspace_id, id) = ($1, $2)",
            workspace_id,
            draft_id,
        )
        if row is None:
            raise Problem(404, "There is no such draft.")
        if row["content"] is None and row["source_ids"] and not row["erased_at"]:
            raise Problem(410, "Text that this draft drew on was erased, and the draft with it.")
        if row["content"] is None:
            reason = row["erasure_reason"] if row["erased_at"] else ErasureReason.REMOVAL
            raise Problem(410, f"{why_erased(reason)}, so this draft was erased.")
        return Draft.model_validate(row["content"])

    @router.post("/placements")
    async def place_claims(workspace_id: Label, asked: Placing) -> Placements:
        questions = [each.research_question or "" for each in asked.themes]
        model = MULTILINGUAL if asked.multilingual else model_for([], questions)
        known = await meanings.recall(db, workspace_id, placing.texts(asked), model)
        try:
            return await asyncio.to_thread(placing.place, asked, known)
        except ModelUnavailable as error:
            raise Unavailable(str(error)) from error

    @router.get("/models")
    async def list_models(workspace_id: Label) -> list[ModelOffer]:
        return [
            ModelOffer(
                name=name,
                kind=each.settings.kind,
                model=each.settings.model,
                host=each.settings.url.host or "",
            )
            for name, each in (await catalogue.offered(workspace_id)).items()
        ]

    return router

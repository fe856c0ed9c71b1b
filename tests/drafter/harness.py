"""The real drafter service, between stand-ins for ingest and approval that keep their contracts."""

from contextlib import asynccontextmanager

from fastapi import Body

from handoff_drafter import service
from handoff_shared.contracts.approval import DraftRequest, DraftRequested, StudyBrief
from handoff_shared.contracts.drafter import (
    Draft,
    DraftCreated,
    DraftFailed,
    DraftsCleared,
    DraftsErased,
)
from handoff_shared.contracts.ingest import (
    ConsentWithdrawn,
    Leaks,
    Standing,
    Transcript,
    TranscriptPrepared,
)
from handoff_shared.messaging.inbox import Subscription
from handoff_shared.problems import Problem, Unavailable
from handoff_shared.service import Service
from handoff_shared.settings import ServiceName
from handoff_shared.values import digest
from handoff_shared.web import create_app
from tests.drafter.interview import PASSAGES, knows_the_name
from tests.support.services import Clock, internal_client, serving
from tests.support.waiting import eventually_async

WORKSPACE = "/internal/workspaces/{workspace_id}"
SESSION = {"workspace_id": "default", "session_id": "ses_1"}
PATIENCE_S = 90


def prepared(revision=1, passages=PASSAGES, **fields):
    refs = {"study_ref": "invites", "session_ref": "s1", "participant_ref": "P1"}
    return TranscriptPrepared(
        **SESSION | refs | fields, transcript_revision=revision, digest=digest(passages)
    )


def requested(request_id, revision=1):
    return DraftRequested(
        **SESSION, request_id=request_id, transcript_revision=revision, requested_at=Clock()()
    )


def withdrawn():
    return ConsentWithdrawn(**SESSION, participant_ref="P1", withdrawal_id="wd_1")


class Drafting:
    def __init__(self):
        self.clock = Clock()
        self.studies = {"invites": StudyBrief(ref="invites", model="m")}
        self.requests = {}
        self.report = None
        self.withdrawn = set()
        self.standing = Standing(transcript_revision=1, consent_holds=True)
        self.leak_checks_to_fail = 0
        self.events = []
        self.client = self.contexts = self.db = self.subscription = None

    def drafter(self, context):
        built = service.build(context)
        self.subscription = built.subscription
        return built

    def ingest(self, context):
        app, session = create_app(ServiceName.INGEST), WORKSPACE + "/sessions/{session_id}"

        @app.get(session + "/standing")
        async def standing(session_id: str):
            if session_id in self.withdrawn:
                return Standing(transcript_revision=1, consent_holds=False)
            return self.standing

        @app.get(session + "/transcript")
        async def transcript(revision: int):
            return Transcript(
                transcript_revision=revision, passages=PASSAGES, digest=digest(PASSAGES)
            )

        @app.post(session + "/leaks")
        async def leaks(texts: list[str] = Body()):  # noqa: B008
            if self.leak_checks_to_fail:
                self.leak_checks_to_fail -= 1
                raise Unavailable("Down.")
            return Leaks(indexes=await knows_the_name(texts))

        return Service(app, Subscription.of({}))

    def approval(self, context):
        app = create_app(ServiceName.APPROVAL)

        @app.get(WORKSPACE + "/study")
        async def study(ref: str):
            if ref not in self.studies:
                raise Problem(404, "There is no such study.")
            return self.studies[ref]

        @app.get(WORKSPACE + "/draft-requests/{request_id}")
        async def request(request_id: str):
            return self.requests.get(request_id, DraftRequest())

        @app.get(WORKSPACE + "/reports/{report_id}/sources")
        async def report():
            return self.report

        async def hear(tx, event):
            self.events.append(event)

        heard = (DraftCreated, DraftFailed, DraftsErased, DraftsCleared)
        return Service(app, Subscription.of(dict.fromkeys(heard, hear)))

    async def deliver(self, *events):
        """Returns once the drafter has handled each, in this order."""
        for event in events:
            sender = self.contexts[event.source].db
            async with sender.transaction() as tx:
                tx.emit(event)
            await _until(sender, "not exists (select from outbox where sent_at is null)")

    async def outcomes(self):
        """All that approval has heard, once the drafter has nothing left to do or to send."""
        await _until(
            self.db,
            "not exists (select from jobs union select from outbox where sent_at is null)",
        )
        assert await self.db.fetchval("select count(*) from dead_letters") == 0
        return self.events

    async def only_draft(self):
        [created] = await self.outcomes()
        assert await self.db.fetchval("select count(*) from drafts") == 1
        return await self.fetch(created)

    async def fetch(self, created):
        assert isinstance(created, DraftCreated), created
        draft = Draft.model_validate((await self.get(f"drafts/{created.draft_id}")).json())
        assert digest(draft.summary) == created.digest
        return draft

    async def get(self, route, workspace="default"):
        return await self.client.get(f"/workspaces/{workspace}/{route}")

    async def tables_holding(self, phrase):
        tables = await self.db.fetch("select tablename from pg_tables where schemaname = 'drafter'")
        return [
            table
            for (table,) in tables
            if await self.db.fetchval(f"select true from {table} t where t::text ~* $1", phrase)
        ]


async def _until(db, condition):
    await eventually_async(lambda: db.fetchval(f"select {condition}"), timeout_s=PATIENCE_S)


async def until_asked(model, times=1):
    await eventually_async(lambda: len(model.asked_to("write")) >= times, timeout_s=PATIENCE_S)


@asynccontextmanager
async def running_drafter(settings, *, later_s=0):
    drafting = Drafting()
    drafting.clock.advance(later_s)
    doubles = {
        ServiceName.DRAFTER: drafting.drafter,
        ServiceName.INGEST: drafting.ingest,
        ServiceName.APPROVAL: drafting.approval,
    }
    async with (
        serving(settings, "drafter", doubles=doubles, now=drafting.clock) as drafting.contexts,
        internal_client(settings, "drafter") as drafting.client,
    ):
        drafting.db = drafting.contexts[ServiceName.DRAFTER].db
        yield drafting

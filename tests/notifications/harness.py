"""The real approval service and publisher, behind stand-ins for ingest and the drafter."""

from contextlib import asynccontextmanager

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from handoff_approval import service
from handoff_approval.identity import provisioning
from handoff_shared.contracts.approval import DraftRequested
from handoff_shared.contracts.drafter import Draft, DraftCreated, Embedding, Usage, Vectors
from handoff_shared.contracts.ingest import Standing, Transcript, TranscriptPrepared
from handoff_shared.messaging.inbox import Subscription
from handoff_shared.passages import Passage
from handoff_shared.service import Service
from handoff_shared.settings import ServiceName
from handoff_shared.summary import Provenance, Summary
from handoff_shared.values import digest, new_id
from handoff_shared.web import create_app
from tests.support.services import Clock, serving
from tests.support.waiting import eventually_async

SAID = "I could not find the marmalade button anywhere."
PASSAGES = [Passage(id="p1", speaker="Participant", role="participant", start=None, text=SAID)]
SUMMARY = Summary(
    title="Looking for marmalade",
    claims=[
        {
            "text": "The marmalade button was hard to find.",
            "kind": "difficulty",
            "evidence": [{"passage_id": "p1", "quote": SAID}],
        }
    ],
)
WORKSPACE = "/internal/workspaces/{workspace_id}"
PATIENCE_S = 90


def until(read, condition=bool):
    return eventually_async(read, condition, timeout_s=PATIENCE_S)


class Handoff:
    """It keeps its clock and its database from one `running` to the next."""

    def __init__(self):
        self.clock = Clock()

    @asynccontextmanager
    async def running(self, settings):
        doubles = {
            ServiceName.APPROVAL: self._approval,
            ServiceName.INGEST: self._ingest,
            ServiceName.DRAFTER: self._drafter,
        }
        async with (
            serving(settings, "publisher", doubles=doubles, now=self.clock) as self.contexts,
            httpx2.AsyncClient(
                base_url=settings.public_url, timeout=60, trust_env=False
            ) as self.api,
        ):
            self.db = self.contexts[ServiceName.APPROVAL].db
            self.api.headers.update(await self.credentials("admin"))
            yield self

    async def credentials(self, role, workspace="default"):
        await provisioning.ensure_workspace(self.db, workspace)
        person = await provisioning.ensure_person(
            self.db, workspace, f"{role}@example.org", roles=[role]
        )
        return {"Authorization": f"Bearer {await provisioning.create_token(self.db, person)}"}

    def advance(self, seconds):
        self.clock.advance(seconds)
        for loop in self._loops:
            loop.wake()

    async def call(self, method, route, expect=None, **options):
        reply = await self.api.request(method, f"/v1{route}", **options)
        assert reply.status_code == expect if expect else reply.is_success, reply.text
        return reply.json() if reply.content else None

    async def emit(self, event):
        """Returns once every service has handled it."""
        sender = self.contexts[event.source].db
        async with sender.transaction() as tx:
            tx.emit(event)
        await until(
            lambda: sender.fetchval("select not exists (select from outbox where sent_at is null)")
        )

    async def prepare(self, session_id, study_ref="plain", session_ref="s1", workspace="default"):
        await self.emit(
            TranscriptPrepared(
                workspace_id=workspace,
                session_id=session_id,
                study_ref=study_ref,
                session_ref=session_ref,
                participant_ref="participant-7",
                transcript_revision=1,
                digest=digest(PASSAGES),
            )
        )

    def draft_created(self, session_id, workspace="default", request=None):
        return DraftCreated(
            workspace_id=workspace,
            session_id=session_id,
            transcript_revision=1,
            request_id=request and request.request_id,
            requested_at=request.requested_at if request else self.clock(),
            draft_id=new_id("draft"),
            digest=digest(SUMMARY),
        )

    async def drafted(self, study_ref="plain", **refs):
        """The first revision of a new session."""
        await self.prepare(session_id := new_id("ses"), study_ref, **refs)
        await self.emit(self.draft_created(session_id))
        return await self.revision(session_id)

    async def revision(self, session_id, number=1):
        session = await until(
            lambda: self.call("GET", f"/sessions/{session_id}"),
            lambda session: (session["current_revision"] or {}).get("number") == number,
        )
        return session["current_revision"]

    async def session(self, revision):
        return await self.call("GET", f"/sessions/{revision['session_id']}")

    async def reaches(self, revision, state):
        """Waits for the tracker's verdict on the current revision's draft."""
        return await until(
            lambda: self.session(revision), lambda session: session["tracking"]["state"] == state
        )

    async def approve(self, revision, expect=201, **decision):
        route = f"/revisions/{revision['id']}/approval"
        return await self.call(
            "POST", route, expect, json={"digest": revision["digest"]} | decision
        )

    async def edit(self, revision):
        edit = {"based_on": revision["id"], "summary": revision["summary"] | {"title": "Edited"}}
        return await self.call("POST", f"/sessions/{revision['session_id']}/revisions", json=edit)

    async def obstacle(self, revision):
        return (await self.call("GET", f"/revisions/{revision['id']}/preview"))["obstacle"]

    async def trail(self, revision):
        history = await self.call("GET", f"/sessions/{revision['session_id']}/history")
        return [line["what"] for line in history["trail"]]

    async def notes(self, **filters):
        return (await self.call("GET", "/notes", params=filters))["notes"]

    async def note(self, receiver, condition):
        """The receiver's oldest note, once it meets the condition."""
        notes = await until(
            lambda: self.notes(receiver=receiver), lambda notes: notes and condition(notes[-1])
        )
        return notes[-1]

    async def idle(self):
        await until(lambda: self.db.fetchval("select not exists (select from jobs)"))
        assert await self.db.fetchval("select count(*) from dead_letters") == 0

    async def gauge(self, name):
        families = text_string_to_metric_families((await self.api.get("/metrics")).text)
        [[sample]] = [family.samples for family in families if family.name == name]
        return sample.value

    def _approval(self, context):
        built = service.build(context)
        self._loops, self.subscription = built.loops, built.subscription
        return built

    def _ingest(self, context):
        app, session = create_app(ServiceName.INGEST), WORKSPACE + "/sessions/{session_id}"

        @app.get(session + "/standing")
        async def standing():
            return Standing(transcript_revision=1, consent_holds=True)

        @app.get(session + "/transcript")
        async def transcript():
            return Transcript(transcript_revision=1, passages=PASSAGES, digest=digest(PASSAGES))

        return Service(app, Subscription.of({}))

    def _drafter(self, context):
        app = create_app(ServiceName.DRAFTER)

        @app.get(WORKSPACE + "/drafts/{draft_id}")
        async def draft(draft_id: str):
            return Draft(
                id=draft_id,
                session_id="",
                transcript_revision=1,
                summary=SUMMARY,
                provenance=Provenance(method="extracted"),
                flags=[],
                usage=Usage(),
            )

        @app.post("/internal/vectors")
        async def vectors(wanted: Embedding):
            return Vectors(vectors=[[1.0] for _ in wanted.texts])

        async def redraft(tx, request):
            tx.emit(self.draft_created(request.session_id, request=request))

        return Service(app, Subscription.of({DraftRequested: redraft}))

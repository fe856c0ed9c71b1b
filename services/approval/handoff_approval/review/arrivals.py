"""What becomes of each draft that arrives: the current revision, or an offer beside it (A4)."""

from datetime import datetime

from handoff_approval import trail
from handoff_approval.context import ApprovalContext
from handoff_approval.notifications import tracking
from handoff_approval.review import drafts, revisions, working_copies
from handoff_approval.review.revisions import Content, Origin, Revision, Words
from handoff_approval.subjects import store, texts
from handoff_approval.subjects.session import redacted
from handoff_approval.subjects.subject import Subject
from handoff_approval.subjects.words import quoted_sessions
from handoff_shared.clock import after
from handoff_shared.contracts.approval import DraftRequest
from handoff_shared.contracts.drafter import Draft, DraftCreated, DraftFailed
from handoff_shared.database import Transaction
from handoff_shared.jobs import Job, Queue
from handoff_shared.peers import path
from handoff_shared.problems import Problem
from handoff_shared.settings import ServiceName
from handoff_shared.values import digest

CHANGED = "One of the study's sessions changed while the report was being drafted."
_OVERTAKEN = (404, 409, 410)
"""A report's draft was erased with one of its sessions, or one can no longer be read."""


class Unusable(Problem):
    """A draft that is not to be shown."""


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise Unusable(409, reason)


def displaces(event: DraftCreated, current: Revision | None, *, being_edited: bool) -> bool:
    """A late draft never displaces a newer one, or a person's edit."""
    if current is None:
        return True
    newer = (event.transcript_revision, event.requested_at) > (
        current.transcript_revision,
        current.as_of,
    )
    return newer and current.editor_id is None and not being_edited


class Arrivals:
    """An event names a draft, and a job fetches it (M3, M4)."""

    def __init__(self, ctx: ApprovalContext) -> None:
        self._ctx = ctx
        self.queue = Queue(ctx.db, "drafts", self._fetch)

    async def created(self, tx: Transaction, event: DraftCreated) -> None:
        self.queue.put(tx, event.draft_id, event, workspace_id=event.workspace_id)

    async def failed(self, tx: Transaction, event: DraftFailed) -> None:
        await store.lock(tx, event)
        await store.note_answer(tx, event, event.reason)
        await trail.record(
            tx, event.workspace_id, "draft.failed", event.session_id, reason=event.reason
        )

    async def _fetch(self, job: Job) -> datetime | None:
        ctx, event = self._ctx, DraftCreated.model_validate(job.data)
        is_report = store.is_report(event.session_id)
        if (ctx.notification_queues and not is_report) and not await ctx.db.fetchval(
            "select study_ref from sessions where id = $1", event.session_id
        ):
            # It overtook ingest's event, and notifications need the study.
            return after(ctx.now(), 1)
        route = path("workspaces", event.workspace_id, "drafts", event.draft_id)
        try:
            draft = await ctx.peers.call(ServiceName.DRAFTER, "GET", route, Draft)
            _require(digest(draft.summary) == event.digest, "The draft does not match its digest.")
            draft, words = await (self._of_report if is_report else self._of_session)(event, draft)
        except Problem as problem:
            if problem.status == 410 and not is_report:
                return None
            if not isinstance(problem, Unusable) and not (
                is_report and problem.status in _OVERTAKEN
            ):
                raise
            reason = problem.detail if isinstance(problem, Unusable) else CHANGED
            async with ctx.db.transaction() as tx:
                job.fence(tx)
                await self.failed(
                    tx, DraftFailed(**dict(event), reason=f"{reason} Ask for another.")
                )
            return None
        async with ctx.db.transaction() as tx:
            job.fence(tx)
            await self._store(tx, event, draft, words)
        return None

    async def _of_session(self, event: DraftCreated, draft: Draft) -> tuple[Draft, Words]:
        transcript = await redacted(
            self._ctx, event.workspace_id, event.session_id, event.transcript_revision
        )
        return draft, Words.of(draft.summary, transcript.passages)

    async def _of_report(self, event: DraftCreated, draft: Draft) -> tuple[Draft, Words]:
        """Its quotes are checked here, against transcripts that the drafter never read."""
        db = self._ctx.db
        report = await store.find_report(db, event.workspace_id, event.session_id)
        reword = (await texts.get(db, event.request_id or "", DraftRequest)).reword
        used = {each.session_id: each.revision_id for each in draft.sources}
        standing = {each.session_id: each.revision_id for each in report.approved}
        _require(bool(reword) or used.items() <= standing.items(), CHANGED)
        checked = await report.check(self._ctx, draft.summary)
        _require(not any(each.blocks for each in checked.flags), CHANGED)
        flags = [*draft.flags, *(each for each in checked.flags if each not in draft.flags)]
        # Someone whose summary was approved meanwhile must not count as having said nothing.
        roster = (checked.roster or report.roster(draft.summary)).only(
            {*used, *quoted_sessions(draft.summary)}, "It was approved after this draft."
        )
        roster = roster.model_copy(update={"reworded": reword or []})
        words = Words(summary=checked.summary, cited=checked.cited, roster=roster)
        return draft.model_copy(update={"flags": flags}), words

    async def _store(
        self, tx: Transaction, event: DraftCreated, draft: Draft, words: Words
    ) -> None:
        subject: Subject
        if store.is_report(event.session_id):
            subject = await store.find_report(
                tx, event.workspace_id, event.session_id, lock=True, even_deleted=True
            )
        else:
            subject = await store.lock(tx, event)
        if subject.erased_at:
            return
        being_edited = await working_copies.exist(tx, subject)
        current = await revisions.current(tx, subject)
        taken = displaces(event, current, being_edited=being_edited) and not words.reworded
        if not await drafts.put(tx, subject, draft, words, event.requested_at, offered=not taken):
            return
        await store.note_answer(tx, event, None)
        await trail.record(
            tx,
            subject.workspace_id,
            "draft.created",
            subject.id,
            draft=draft.id,
            transcript_revision=draft.transcript_revision,
            offered=not taken,
            **draft.provenance.model_dump(exclude={"notices"}),
            **dict(draft.usage),
        )
        await tracking.begin(self._ctx, tx, subject, draft.id)
        if taken:
            content = Content(**(dict(draft) | dict(words)), draft_id=draft.id, editor_id=None)
            await revisions.append(
                tx, subject, content, Origin.DRAFTED, None, as_of=event.requested_at
            )

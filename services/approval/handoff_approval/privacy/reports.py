"""A report follows its sessions: out of it when they are erased or deleted, and back when they are
restored (R4, L3). The caller has taken the workspace's turn, and has locked the sessions.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from handoff_approval import trail
from handoff_approval.actors import Actor
from handoff_approval.context import ApprovalContext
from handoff_approval.notifications import outbox
from handoff_approval.notifications.messages import Occurrence, Topic
from handoff_approval.publishing import approvals
from handoff_approval.review import revisions, rewording, working_copies
from handoff_approval.review.revisions import Content, Origin
from handoff_approval.subjects import sources, store, texts
from handoff_approval.subjects.remainders import ERASED_TEXT, Gone, words_without
from handoff_approval.subjects.report import Report
from handoff_approval.subjects.subject import Subject
from handoff_approval.subjects.words import Words
from handoff_shared import jobs
from handoff_shared.contracts.ingest import ErasureReason
from handoff_shared.database import Queries, Transaction
from handoff_shared.erasure import scrub_after
from handoff_shared.jobs import Job, Queue
from handoff_shared.values import Value

QUEUE = "retracted-reports"


class Download(Value):
    by: str
    at: datetime
    number: int
    """Of the revision."""
    format: str


async def locked_with(
    tx: Transaction, sessions: Sequence[Subject]
) -> list[tuple[Report, list[Subject]]]:
    """Each report that may hold words of these sessions, and which of them."""
    drawn = defaultdict(list)
    for session in sessions:
        for report_id in await sources.reports_of(tx, session):
            drawn[report_id].append(session)
    locked = await store.lock_all(tx, drawn) if drawn else {}
    return [
        (report, drawn[report.id])
        for report in locked.values()
        if isinstance(report, Report) and not report.erased_at
    ]


async def erase_sessions(
    tx: Transaction, who: Actor | str, scope: Sequence[Subject], reason: ErasureReason
) -> None:
    """Before their own summaries and passages go, since those say which words are theirs."""
    for report, sessions in await locked_with(tx, scope):
        bodies = await texts.of_subject(tx, report)
        gone = await _gone(tx, sessions, bodies)
        comments = await tx.fetch(
            "select id, revision_id from comments where session_id = $1", report.id
        )
        on = {row["id"]: row["revision_id"] for row in comments}
        changed = await asyncio.to_thread(_without, gone, bodies, on)
        await texts.rewrite(tx, changed)
        await working_copies.erase_sessions(tx, report, gone)
        approved = await approvals.of_subject(tx, report.id)
        await texts.discard(tx, [it.action_id for it in approved if it.revision_id in changed])
        scrub_after(tx)
        for session in sessions:
            await note_erasure(tx, session, report, changed)
        await retract(tx, who, report, changed, reason)
        if report.current_revision_id in changed:
            await offer_remainder(tx, report)
    await sources.forget(tx, [each.id for each in scope])


async def follow_bin(tx: Transaction, who: Actor | str, session: Subject) -> None:
    """Earlier revisions keep a deleted session's words, hidden, until it is erased."""
    for report, _ in await locked_with(tx, [session]):
        current = await revisions.current(tx, report)
        counts_it = current is not None and session.id in current.source_ids
        if session.deleted_at:
            gone = await _gone(tx, [session], await texts.of_subject(tx, report))
            await working_copies.erase_sessions(tx, report, gone)
            drawing = await approvals.revisions_drawing_on(tx, report, session)
            await retract(tx, who, report, drawing, ErasureReason.DELETION)
            if current and counts_it:
                await offer_remainder(tx, report, words_without(gone, current)[0])
        elif current and current.origin is Origin.REMAINDER and not counts_it:
            whole = await revisions.before_remainders(tx, report)
            if session.id in whole.source_ids:
                await offer_remainder(tx, report, whole)


async def offer_remainder(tx: Transaction, locked: Report, content: Content | None = None) -> None:
    """As the next revision, which waits for an approval. By default, the current words."""
    if not (current := await revisions.current(tx, locked)):
        return
    content = content or current
    stale = [at for at, each in enumerate(content.summary.claims) if each.id in content.reworded]
    flags = [each for each in content.flags if each.claim not in stale]
    content = content.model_copy(update={"flags": flags})
    made = await revisions.append(tx, locked, content, Origin.REMAINDER, None, as_of=current.as_of)
    rewording.ask(tx, locked, made)


async def retract(
    tx: Transaction,
    who: Actor | str,
    locked: Report,
    revision_ids: Collection[str],
    reason: ErasureReason,
) -> None:
    """Withdraws those revisions' approvals, and tells whoever gave the latest of them."""
    standing = await tx.fetch(
        "select revision_id, approver_id, action_id from approvals"
        " where session_id = $1 and revision_id = any($2) and withdrawn_at is null"
        " order by approved_at desc",
        locked.id,
        list(revision_ids),
    )
    if not standing:
        return
    for revision_id in {row["revision_id"] for row in standing}:
        await approvals.withdraw(tx, who, locked, revision_id)
    _, owner_id, action_id = standing[0]
    await trail.record(tx, who, "report.retracted", locked.id, reason=reason, person=owner_id)
    jobs.put(tx, QUEUE, action_id, [locked.id, owner_id], workspace_id=locked.workspace_id)


def queue(ctx: ApprovalContext) -> Queue:
    """Tells the receivers. An erasure may happen in an event's handler, which knows none."""

    async def announce(job: Job) -> None:
        report_id, owner_id = job.data
        async with ctx.db.transaction() as tx:
            job.fence(tx)
            report = await store.find_report(tx, job.workspace_id, report_id, even_deleted=True)
            facts: dict[str, object] = {
                "owner": await tx.fetchval("select name from people where id = $1", owner_id)
            }
            news = Occurrence(Topic.REPORT_RETRACTED, job.key, tx.now(), report.page, facts)
            await outbox.announce(ctx, tx, report, news)

    return Queue(ctx.db, QUEUE, announce)


async def note_erasure(
    tx: Transaction,
    session: Subject,
    report: Report,
    changed_ids: Collection[str],
    removal_id: str | None = None,
) -> None:
    """`changed_ids` are the owners of the report's texts that lost words."""
    if changed_ids:
        await tx.execute(
            "insert into report_erasures select $1, $2, $3,"
            " array(select id from revisions where session_id = $2 and id = any($4))",
            session.id,
            report.id,
            removal_id,
            list(changed_ids),
        )


async def erased_with(
    db: Queries, session_ids: Collection[str], removal_id: str | None
) -> dict[str, dict[str, set[str]]]:
    """By report, the revisions that lost words with these sessions, and in which erasures."""
    rows = await db.fetch(
        f"select report_id, revision_ids, {sources.ERASURE} from report_erasures"
        " where session_id = any($1)"
        " and (removal_id is null or removal_id = coalesce($2, removal_id)) order by report_id",
        list(session_ids),
        removal_id,
    )
    found: dict[str, dict[str, set[str]]] = {}
    for report_id, revision_ids, erasure in rows:
        rewritten = found.setdefault(report_id, {})
        for revision_id in revision_ids:
            rewritten.setdefault(revision_id, set()).add(erasure)
    return found


async def downloads(
    db: Queries, report: Report, rewritten: Mapping[str, set[str]]
) -> list[Download]:
    """Without those that were made after the words had gone."""
    lines = await trail.of_session(db, report.workspace_id, report.id)
    return [
        Download(by=line.by, at=line.at, **line.details)
        for line in lines
        if line.what == "report.downloaded"
        and rewritten.get(line.details["revision"], set()).difference(line.details.get("after", ()))
    ]


async def _gone(db: Queries, sessions: Sequence[Subject], bodies: Mapping[str, Any]) -> Gone:
    own = [body for each in sessions for body in (await texts.of_subject(db, each)).values()]
    spoken = await db.fetchval(
        "select array(select text from passages where session_id = any($1))",
        [each.id for each in sessions],
    )

    def traces() -> Gone:
        drawn, theirs = [
            [Words(**body).summary for body in some if "summary" in body]
            for some in (bodies.values(), own)
        ]
        return Gone.of({each.id: each.participant_ref for each in sessions}, drawn, theirs, spoken)

    return await asyncio.to_thread(traces)


def _without(
    gone: Gone, bodies: Mapping[str, Any], commented_on: Mapping[str, str]
) -> dict[str, object]:
    """By the id of its owner, each text that the erasure changes, as it is to be."""
    changed: dict[str, object] = {}
    touched: dict[str, list[int]] = {}
    for key, body in bodies.items():
        if "summary" in body:
            before = Words(**body)
            after, touched[key] = words_without(gone, before)
            if after != before:
                changed[key] = after
    for key, body in bodies.items():
        on_a_lost_theme = body.get("claim") in touched.get(commented_on.get(key, ""), ())
        for field in ("text", "instruction"):
            if body.get(field) and (on_a_lost_theme or gone.shows_in(body[field])):
                changed[key] = body | {field: ERASED_TEXT}
    return changed

"""Removing words everywhere, in one session or all of its study (L5)."""

from collections import Counter
from functools import partial
from itertools import chain

from pydantic import Field

from handoff_approval import trail
from handoff_approval.actors import Actor
from handoff_approval.context import ApprovalContext
from handoff_approval.privacy import erasure, receipts
from handoff_approval.privacy.receipts import RemovalReceipt
from handoff_approval.publishing import approvals
from handoff_approval.review import working_copies
from handoff_approval.sessions import transcripts
from handoff_approval.sessions.ingest import READING_S, ask_ingest, note_revision
from handoff_approval.studies import studies
from handoff_approval.studies.plan import Study
from handoff_approval.subjects import removals, sources, store, texts
from handoff_approval.subjects.removals import Removal, SaidIn
from handoff_approval.subjects.session import Session
from handoff_shared import jobs
from handoff_shared.contracts.ingest import Occurrences, Upload, Wanted
from handoff_shared.database import Queries, Transaction
from handoff_shared.jobs import Job, Queue
from handoff_shared.peers import path
from handoff_shared.problems import Problem
from handoff_shared.settings import ServiceName
from handoff_shared.terms import Terms, key_of
from handoff_shared.values import Value, new_id

QUEUE = "removals"


class Removing(Wanted):
    whole_study: bool = False
    """Every session of its study, those in the bin too. The terms join the study's remove-list."""


class TermReach(Value):
    term: str
    said: int
    """Times that the current raw transcripts have it."""
    sessions: int
    """In which it can be read outside the raw transcript."""


class SessionReach(Value):
    id: str
    session_ref: str
    in_bin: bool
    transcript_revisions: int
    drafts: int
    revisions: int
    comments: int
    instructions: int
    working_copies: int
    entries: int
    """Those that would be retracted or cancelled, superseded ones too."""
    spellings: dict[str, list[str]] = Field(exclude=True)


class ReportReach(Value):
    study_ref: str
    revisions: int
    entries: int
    """Those that would be retracted or cancelled, superseded ones too."""


class Reach(Value):
    terms: list[TermReach]
    sessions: list[SessionReach]
    """Only those that hold one of the terms. The others are not touched."""
    reports: list[ReportReach]
    labels: list[str]
    """References, names and research questions that hold one. Those are for you to change."""


async def preview_removal(
    ctx: ApprovalContext, actor: Actor, session_id: str, removing: Removing
) -> Reach:
    """What removing these terms everywhere would reach. It changes nothing."""
    study, scope = await _scope(ctx, actor, session_id, removing)
    await trail.record(ctx.db, actor, "source.searched", session_id)
    return await reach_of(ctx, actor, study, scope, removing)


async def remove_everywhere(
    ctx: ApprovalContext, actor: Actor, session_id: str, removing: Removing
) -> RemovalReceipt:
    """Erases the terms from all but the raw text, and retracts each entry that holds them.

    It cannot be undone, and publishes nothing. 422 if it would reach nothing.
    """
    study, scope = await _scope(ctx, actor, session_id, removing)
    reach = await reach_of(ctx, actor, study, scope, removing)
    if not reach.sessions:
        raise Problem(422, "Those words can be read nowhere, so there is nothing to remove.")
    async with ctx.db.transaction() as tx:
        removal_id = await order(tx, actor, reach)
        if removing.whole_study:
            await studies.always_remove(tx, actor, study, removing.terms)
    return await receipts.get_removal_receipt(ctx, actor, removal_id)


async def order(tx: Transaction, actor: Actor, reach: Reach) -> str:
    """Leaves a job for each session, and returns the removal's id."""
    removal_id = new_id("removal")
    locked = await store.lock_all(tx, [each.id for each in reach.sessions])
    for each in reach.sessions:
        locked[each.id].require_intact(409)
        await removals.put(tx, actor, locked[each.id], removal_id, each.spellings)
        await trail.record(tx, actor, "words.removed", each.id, removal=removal_id)
        key, data = f"{removal_id}/{each.id}", [removal_id, each.id]
        jobs.put(tx, QUEUE, key, data, workspace_id=actor.workspace_id)
    return removal_id


async def list_removals(ctx: ApprovalContext, actor: Actor, session_id: str) -> list[Removal]:
    await transcripts.for_its_researcher(ctx, actor, session_id)
    return await removals.of_subject(ctx.db, session_id)


def queue(ctx: ApprovalContext) -> Queue:
    return Queue(ctx.db, QUEUE, partial(_carry_out, ctx))


async def _carry_out(ctx: ApprovalContext, job: Job) -> None:
    """Ingest goes first. The revision that it makes is what stops running drafts and open tabs."""
    removal_id, session_id = job.data
    removal = (await removals.parts(ctx.db, job.workspace_id, removal_id))[session_id]
    if ServiceName.APPROVAL in removal.erased_by or not removal.terms:
        return
    route = path("workspaces", job.workspace_id, "sessions", session_id, "removals")
    wanted = Wanted(terms=[typed for typed, *_ in removal.terms.values()])
    try:
        stored = await ctx.peers.call(
            ServiceName.INGEST, "POST", route, Upload, json=wanted, timeout_s=READING_S
        )
    except Problem as problem:
        if problem.status == 410:  # The whole session is being erased, and confirms for itself.
            return
        raise
    async with ctx.db.transaction() as tx:
        await store.take_turn(tx, job.workspace_id)
        session = await store.find_session(
            tx, job.workspace_id, session_id, lock=True, even_deleted=True
        )
        job.fence(tx)
        await note_revision(tx, session, stored)
        await removals.note_erased(tx, removal_id, session_id, ServiceName.INGEST)
        await erasure.erase_words(tx, session, removal, stored.transcript_revision - 1)


async def _scope(
    ctx: ApprovalContext, actor: Actor, session_id: str, removing: Removing
) -> tuple[Study, list[Session]]:
    session = await transcripts.for_its_researcher(ctx, actor, session_id)
    study = await studies.named(ctx.db, actor.workspace_id, session.study_ref)
    if not removing.whole_study:
        return study, [session]
    every = await store.of_study(ctx.db, actor.workspace_id, study.ref)
    return study, [each for each in every if not each.erased_at]


async def reach_of(
    ctx: ApprovalContext, actor: Actor, study: Study, scope: list[Session], wanted: Wanted
) -> Reach:
    said, holders, reached = Counter[str](), Counter[str](), list[SessionReach]()
    in_reports = await _in_reports(ctx.db, scope, wanted)
    for session in scope:
        route = ["sessions", session.id, "occurrences"]
        found = await ask_ingest(ctx, actor, "POST", route, list[Occurrences], json=wanted)
        said.update({each.term: each.said for each in found})
        # A report loses words with one of its sessions, even if only the report holds them.
        anyway = bool(in_reports) and not reached and session is scope[-1]
        if not (whole := await _in_session(ctx.db, session, found, anyway=anyway)):
            continue
        reached.append(whole)
        for each in found:
            if len(found) == 1 or each.revisions or await _in_session(ctx.db, session, [each]):
                holders[each.term] += 1
    labels = [study.ref, study.name, *study.research_questions, *study.tags]
    labels += [label for each in scope for label in (each.session_ref, each.participant_ref)]
    words = Terms(wanted.terms)
    return Reach(
        terms=[
            TermReach(term=term, said=said[term], sessions=holders[term]) for term in wanted.terms
        ],
        sessions=reached,
        reports=in_reports,
        labels=[each for each in dict.fromkeys(labels) if each and any(words.find(each))],
    )


async def _in_reports(db: Queries, scope: list[Session], wanted: Wanted) -> list[ReportReach]:
    words, reached = SaidIn(wanted.terms, {each.id for each in scope}), []
    for key in sorted({key for each in scope for key in await sources.reports_of(db, each)}):
        report = await store.find_report(db, scope[0].workspace_id, key, even_deleted=True)
        owners = await texts.holding(db, report, words)
        if owners or await working_copies.holding(db, report, words):
            standing = [it for it in await approvals.of_subject(db, key) if not it.withdrawn_at]
            reached.append(
                ReportReach(
                    study_ref=report.study_ref,
                    revisions=sum(each.startswith("rev_") for each in owners),
                    entries=sum(
                        it.action_id in owners or it.revision_id in owners for it in standing
                    ),
                )
            )
    return reached


async def _in_session(
    db: Queries, session: Session, found: list[Occurrences], *, anyway: bool = False
) -> SessionReach | None:
    spellings = {key_of(each.term): [each.term, *each.spellings] for each in found}
    words = Terms(chain(*spellings.values()))
    in_transcript = {number for each in found for number in each.revisions}
    owners = await texts.holding(db, session, words)
    copies = await working_copies.holding(db, session, words)
    if not (in_transcript or owners or copies or anyway):
        return None
    kinds = Counter(owner_id.partition("_")[0] for owner_id in owners)
    approved = await approvals.of_subject(db, session.id)
    return SessionReach(
        **dict(session),
        in_bin=bool(session.deleted_at),
        transcript_revisions=len(in_transcript),
        drafts=kinds["draft"],
        revisions=kinds["rev"],
        comments=kinds["comment"],
        instructions=kinds["request"],
        working_copies=len(copies),
        entries=sum(each.action_id in owners and not each.withdrawn_at for each in approved),
        spellings=spellings,
    )

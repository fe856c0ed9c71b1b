"""The `sessions` table, which has a row for each subject. Whatever changes one locks it first."""

from collections.abc import Collection

from handoff_approval.subjects.report import ID_PREFIX, RESERVED_REF, Report
from handoff_approval.subjects.report_rows import read_report
from handoff_approval.subjects.session import Session
from handoff_approval.subjects.subject import Subject
from handoff_shared.contracts.approval import DraftRequested
from handoff_shared.contracts.drafter import DraftEvent
from handoff_shared.contracts.ingest import (
    ErasureReason,
    RawTextErased,
    SessionRelabelled,
    TranscriptEvent,
    TranscriptHeld,
    TranscriptPrepared,
)
from handoff_shared.database import Queries, Transaction
from handoff_shared.messaging.events import SessionEvent
from handoff_shared.problems import Problem
from handoff_shared.settings import ServiceName
from handoff_shared.telemetry import traceparent
from handoff_shared.values import new_id

NAMES = f"""
    coalesce(study_ref, (select ref from studies where studies.id = report_of)) as study_ref,
    coalesce(session_ref, '{RESERVED_REF}') as session_ref
"""
"""For a query that lists reports among sessions."""
_LOCK_IN_ORDER = "order by report_of is not null, id for no key update"


def is_report(subject_id: str) -> bool:
    return subject_id.startswith(f"{ID_PREFIX}_")


async def take_turn(tx: Transaction, workspace_id: str, *, shared: bool = False) -> None:
    """Erasures and changes of labels happen one after another, before any subject is locked.

    Whatever writes a report's text shares a turn. So an erasure either shows there, or waits and
    then finds every report that has drawn on its session.
    """
    lock = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    await tx.execute(f"select {lock}(hashtext($1))", f"handoff.labels.{workspace_id}")


async def find(
    db: Queries,
    workspace_id: str,
    subject_id: str,
    *,
    lock: bool = False,
    even_deleted: bool = False,
) -> Subject:
    finder = find_report if is_report(subject_id) else find_session
    return await finder(db, workspace_id, subject_id, lock=lock, even_deleted=even_deleted)


async def find_report(
    db: Queries,
    workspace_id: str,
    report_id: str,
    *,
    lock: bool = False,
    even_deleted: bool = False,
) -> Report:
    if lock and isinstance(db, Transaction):
        await take_turn(db, workspace_id, shared=True)
    row = await db.fetchrow(
        "select * from sessions where (workspace_id, id) = ($1, $2) and report_of is not null"
        + (" for no key update" if lock else ""),
        workspace_id,
        report_id,
    )
    if row is None:
        raise Problem(404, "There is no such report.")
    report = await read_report(db, row)
    if not even_deleted:
        report.require_present()
    return report


async def report_of(db: Queries, workspace_id: str, study_id: str) -> Report | None:
    row = await db.fetchrow(
        "select * from sessions where (workspace_id, report_of) = ($1, $2) and erased_at is null",
        workspace_id,
        study_id,
    )
    return await read_report(db, row) if row else None


async def ensure_report(db: Queries, workspace_id: str, study_id: str) -> Report:
    while not (report := await report_of(db, workspace_id, study_id)):
        await db.execute(
            "insert into sessions (id, workspace_id, report_of, created_at)"
            " values ($1, $2, $3, $4) on conflict do nothing",
            new_id(ID_PREFIX),
            workspace_id,
            study_id,
            db.now(),
        )
    return report


async def find_session(
    db: Queries,
    workspace_id: str,
    session_id: str,
    *,
    lock: bool = False,
    even_deleted: bool = False,
) -> Session:
    row = await db.fetchrow(
        "select * from sessions where (workspace_id, id) = ($1, $2) and study_ref is not null"
        + (" for no key update" if lock else ""),
        workspace_id,
        session_id,
    )
    if row is None:
        raise Problem(404, "There is no such session.")
    session = Session(**row)
    if not even_deleted:
        session.require_present()
    return session


async def of_participant(
    db: Queries, workspace_id: str, ref: str, *, lock: bool = False
) -> list[Session]:
    rows = await db.fetch(
        "select * from sessions where (workspace_id, participant_ref) = ($1, $2) order by id"
        + (" for no key update" if lock else ""),
        workspace_id,
        ref,
    )
    return [Session(**row) for row in rows]


async def of_study(db: Queries, workspace_id: str, study_ref: str) -> list[Session]:
    """Deleted and erased ones too."""
    rows = await db.fetch(
        "select * from sessions where (workspace_id, study_ref) = ($1, $2) order by id",
        workspace_id,
        study_ref,
    )
    return [Session(**row) for row in rows]


async def erased_among(db: Queries, session_ids: Collection[str]) -> list[Session]:
    rows = await db.fetch(
        "select * from sessions where id = any($1) and erased_at is not null"
        " and study_ref is not null order by id",
        list(session_ids),
    )
    return [Session(**row) for row in rows]


async def lock_all(tx: Transaction, subject_ids: Collection[str]) -> dict[str, Subject]:
    """In one order, with reports last, so that no two transactions wait for each other."""
    rows = await tx.fetch(
        f"select * from sessions where id = any($1) {_LOCK_IN_ORDER}", list(subject_ids)
    )
    return {
        row["id"]: await read_report(tx, row) if row["report_of"] else Session(**row)
        for row in rows
    }


async def lock_batch(
    tx: Transaction, events: Collection[SessionEvent], more_ids: Collection[str]
) -> None:
    """As `lock_all`, for events that may be the first news of their sessions."""
    workspaces = {each.session_id: each.workspace_id for each in events}
    await tx.execute(
        "insert into sessions (id, workspace_id, created_at)"
        " select key, value, $2 from jsonb_each_text($1) order by key on conflict do nothing",
        workspaces,
        tx.now(),
    )
    await tx.execute(
        f"select from sessions where id = any($1) {_LOCK_IN_ORDER}", [*workspaces, *more_ids]
    )


async def lock(tx: Transaction, event: SessionEvent) -> Session:
    """An upsert, since any event may be the first news of its session (M5)."""
    [row] = await tx.fetch(
        "insert into sessions (id, workspace_id, created_at) values ($1, $2, $3)"
        " on conflict (id) do update set created_at = sessions.created_at returning *",
        event.session_id,
        event.workspace_id,
        tx.now(),
    )
    return Session(**row)


async def note_transcript(tx: Transaction, event: TranscriptEvent) -> Session:
    """The session, locked and as it now is."""
    before = await lock(tx, event)
    # A receipt finds an erased session by its labels, so those stay.
    if before.study_ref is None or (
        not before.erased_at and before.labels_version <= event.labels_version
    ):
        deleted_at = event.deleted_at if isinstance(event, SessionRelabelled) else before.deleted_at
        await tx.execute(
            "update sessions"
            " set (study_ref, session_ref, participant_ref, labels_version, deleted_at)"
            " = ($2, $3, $4, $5, $6) where id = $1",
            event.session_id,
            event.study_ref,
            event.session_ref,
            event.participant_ref,
            event.labels_version,
            deleted_at,
        )
    if isinstance(event, TranscriptHeld):
        # A wait for redaction can turn into a wait for a person, but never the other way.
        await tx.execute(
            """
            update sessions set held_revision = $2, held_reason = $3, held_for_person = $4
            where id = $1 and (held_revision, held_for_person) <= ($2, $4)
            """,
            event.session_id,
            event.transcript_revision,
            event.reason,
            event.needs_person,
        )
    [row] = await tx.fetch(
        """
        update sessions set transcript_revision = greatest(transcript_revision, $2),
                            prepared_revision = greatest(prepared_revision, $3),
                            traceparent = case when $2 > transcript_revision then $4
                                               else traceparent end
        where id = $1 returning *
        """,
        event.session_id,
        event.transcript_revision,
        event.transcript_revision if isinstance(event, TranscriptPrepared) else 0,
        traceparent(),
    )
    return Session(**row)


async def note_prepared(tx: Transaction, session_id: str, transcript_revision: int) -> None:
    """For when a draft or an edit shows this before ingest's event does."""
    await tx.execute(
        "update sessions set transcript_revision = greatest(transcript_revision, $2),"
        " prepared_revision = $2 where id = $1 and prepared_revision < $2",
        session_id,
        transcript_revision,
    )


async def note_answer(tx: Transaction, event: DraftEvent, failure: str | None) -> None:
    await note_prepared(tx, event.session_id, event.transcript_revision)
    await tx.execute(
        """
        update sessions set answered_revision = $2, answered_request_at = $3, draft_failure = $4
        where id = $1 and (answered_revision, coalesce(answered_request_at, $3)) <= ($2, $3)
        """,
        event.session_id,
        event.transcript_revision,
        event.requested_at,
        failure,
    )


async def note_redraft(tx: Transaction, event: DraftRequested) -> None:
    await tx.execute(
        "update sessions set redraft_requested_at = $2 where id = $1",
        event.session_id,
        event.requested_at,
    )


async def note_revision(tx: Transaction, revision_id: str) -> None:
    await tx.execute(
        """
        update sessions set current_revision_id = revision.id,
                            summarised_revision = revision.transcript_revision, delivery = null,
                            draft_voided = exists (
                                select from notes
                                where notes.draft_id = revision.draft_id and state = 'voided'
                            )
        from revisions revision where revision.id = $1 and sessions.id = revision.session_id
        """,
        revision_id,
    )


async def note_changes_requested(tx: Transaction, locked: Subject, *, pending: bool) -> None:
    await tx.execute("update sessions set changes_requested = $2 where id = $1", locked.id, pending)


async def note_voided(tx: Transaction, locked: Subject, draft_id: str) -> None:
    await tx.execute(
        "update sessions set draft_voided = true from revisions"
        " where sessions.id = $1 and revisions.id = current_revision_id and draft_id = $2",
        locked.id,
        draft_id,
    )


async def note_publications(tx: Transaction, locked_ids: Collection[str]) -> None:
    """Of the current revision's approvals, the one that most needs attention gives the status."""
    await tx.execute(
        """
        update sessions set
            delivery = (
                select delivery from (
                    select case
                        when p.state #>> '{removal,state}' = 'closed' then 'unconfirmed'
                        when p.state #>> '{removal,state}' = 'pending' then 'retracting'
                        when p.status in ('cancelled', 'retracted') then p.status
                        when withdrawn_at is not null then 'retracting'
                        when p.status in ('published', 'outcome_unknown', 'parked') then p.status
                        else 'approved'
                    end as delivery
                    from approvals left join publications p using (action_id)
                    where revision_id = current_revision_id
                ) each_approval
                order by array_position(
                    array['outcome_unknown', 'parked', 'retracting', 'approved', 'unconfirmed',
                          'published', 'retracted', 'cancelled'],
                    delivery
                ) limit 1
            ),
            findings_revision_id = (
                select revision_id from approvals join publications p using (action_id)
                where approvals.session_id = sessions.id
                  and p.status = 'published' and withdrawn_at is null
                order by approved_at desc limit 1
            )
        where id = any(array(select unnest($1::text[]))) -- so that one plan serves any number
        """,
        list(locked_ids),
    )


async def note_hidden(tx: Transaction, subject_id: str) -> None:
    await tx.execute(
        "update sessions set deleted_at = coalesce(deleted_at, $2) where id = $1",
        subject_id,
        tx.now(),
    )


async def note_study_renamed(tx: Transaction, workspace_id: str, old: str, new: str) -> None:
    """For erased sessions, whose labels ingest no longer changes."""
    await tx.execute(
        "update sessions set study_ref = $3 where id = any(array(select id from sessions"
        f" where (workspace_id, study_ref) = ($1, $2) and erased_at is not null {_LOCK_IN_ORDER}))",
        workspace_id,
        old,
        new,
    )


async def note_raw_erased(tx: Transaction, event: RawTextErased) -> bool:
    """False if that is known already."""
    return bool(
        await tx.fetchval(
            "update sessions set raw_erased_through = $2, raw_erased_at = $3"
            " where id = $1 and raw_erased_through < $2 returning true",
            event.session_id,
            event.transcript_revision,
            tx.now(),
        )
    )


async def note_tombstone(tx: Transaction, locked: Subject, reason: ErasureReason) -> None:
    await tx.execute(
        "update sessions set erased_at = $2, erasure_reason = $3 where id = $1",
        locked.id,
        tx.now(),
        reason,
    )


async def note_erased(tx: Transaction, subject_id: str, by: ServiceName) -> None:
    await tx.execute(
        "update sessions set erased_by = erased_by || $2::text"
        " where id = $1 and $2 <> all(erased_by)",
        subject_id,
        by,
    )

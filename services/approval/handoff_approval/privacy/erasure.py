"""The one way in which text goes, whatever the reason (S6). Ids and decisions remain (S3)."""

from collections.abc import Sequence
from datetime import datetime

from handoff_approval import trail
from handoff_approval.actors import Actor
from handoff_approval.privacy import reports
from handoff_approval.publishing import approvals, findings
from handoff_approval.publishing.approvals import Approved
from handoff_approval.review import revisions, working_copies
from handoff_approval.studies import studies
from handoff_approval.subjects import passage_tags, passages, removals, store, texts
from handoff_approval.subjects.removals import Removal, SaidIn
from handoff_approval.subjects.report import Report
from handoff_approval.subjects.subject import Subject
from handoff_shared.contracts.approval import ErasureRequested, WordsRemoved
from handoff_shared.contracts.drafter import DraftsCleared, DraftsErased
from handoff_shared.contracts.ingest import ErasureReason, SessionErased
from handoff_shared.contracts.publisher import PayloadsCleared, PayloadsErased
from handoff_shared.database import Database, Transaction
from handoff_shared.erasure import scrub_after
from handoff_shared.settings import ServiceName
from handoff_shared.terms import Terms

TEXT_HOLDERS = (texts, working_copies, findings, passages, passage_tags)
"""Each can erase all of a subject's text, or only some words of it."""
ASK_AGAIN_S = 3600
"""Seldom, because an erasure that keeps failing makes a dead letter each time."""


async def erase(
    tx: Transaction, who: Actor | str, scope: Sequence[Subject], reason: ErasureReason
) -> None:
    """Erases locked subjects, and takes back their entries and the reports that drew on them."""
    intact = [each for each in scope if not each.erased_at]
    for subject in intact:
        await store.note_tombstone(tx, subject, reason)
    # Of those erased already too, in case a replica that knows no reports erased them.
    await reports.erase_sessions(tx, who, [each for each in scope if not each.is_report], reason)
    for subject in intact:
        await store.note_erased(tx, subject.id, ServiceName.APPROVAL)
        if reason is not ErasureReason.WITHDRAWAL:
            await store.note_hidden(tx, subject.id)
        for holder in (*TEXT_HOLDERS, removals):
            await holder.erase(tx, subject)
        scrub_after(tx)
        await approvals.withdraw(tx, who, subject)
        await trail.record(tx, who, "session.erased", subject.id, reason=reason)


async def erase_words(tx: Transaction, locked: Subject, removal: Removal, through: int) -> None:
    """Erases only some words, and takes back only the entries that hold them (L5).

    Ingest has made the transcript revision after `through`, so no earlier summary can be approved.
    """
    _, entries = await _take_out(tx, locked, removal.words)
    for each in entries:
        await approvals.withdraw(tx, locked.workspace_id, locked, each.revision_id)
    for report, _ in await reports.locked_with(tx, [locked]):
        await _erase_words_in_report(tx, report, locked, removal)
    action_ids = [each.action_id for each in entries]
    await removals.note_erased(tx, removal.id, locked.id, ServiceName.APPROVAL, action_ids)
    # After the withdrawals, on which the publisher drops its copies of those entries.
    tx.emit(
        WordsRemoved(
            workspace_id=locked.workspace_id,
            session_id=locked.id,
            removal_id=removal.id,
            through=through,
        )
    )


async def _take_out(
    tx: Transaction, locked: Subject, words: Terms
) -> tuple[set[str], list[Approved]]:
    """The ids of the owners of the texts that held the words, and the approvals among them."""
    held = set(await texts.holding(tx, locked, words))
    for holder in TEXT_HOLDERS:
        await holder.erase_words(tx, locked, words)
    scrub_after(tx)
    return held, [it for it in await approvals.of_subject(tx, locked.id) if it.action_id in held]


async def _erase_words_in_report(
    tx: Transaction, locked: Report, session: Subject, removal: Removal
) -> None:
    held, entries = await _take_out(tx, locked, SaidIn(removal.spellings, [session.id]))
    changed = held | {each.revision_id for each in entries}
    await reports.note_erasure(tx, session, locked, changed, removal.id)
    await reports.retract(tx, locked.workspace_id, locked, changed, ErasureReason.REMOVAL)
    current = await revisions.current(tx, locked)
    # Its digest is of the words as they were. If it is out of date, it must be saved anyway.
    if current and current.id in changed and not locked.has_moved_on(current):
        await reports.offer_remainder(tx, locked)


async def erase_spent_reports(
    db: Database, deleted_before: datetime, study_id: str | None = None
) -> None:
    """A deleted study's report goes once its sessions have."""
    for workspace_id, report_id in await studies.spent_reports(db, deleted_before, study_id):
        async with db.transaction() as tx:
            report = await store.find(tx, workspace_id, report_id, lock=True, even_deleted=True)
            await erase(tx, workspace_id, [report], ErasureReason.DELETION)


async def ask_again(db: Database) -> None:
    """For what a service has not confirmed. A replica of 0.1.0 passes over both these events."""
    keepers = [ServiceName.INGEST, ServiceName.DRAFTER, ServiceName.PUBLISHER]
    async with db.transaction() as tx:
        for row in await tx.fetch(
            "select workspace_id, id as session_id, erasure_reason as reason from sessions"
            " where erasure_reason <> 'withdrawal' and report_of is null and not erased_by @> $1",
            keepers,
        ):
            tx.emit(ErasureRequested(**row))
        # `through` may have grown since, but the drafts that this adds are out of date anyway.
        for row in await tx.fetch(
            """
            select workspace_id, session_id, removals.id as removal_id,
                   transcript_revision - 1 as through
            from removals join sessions on sessions.id = session_id
            where 'approval' = any(removals.erased_by) and not removals.erased_by @> $1
              and erased_at is null
            """,
            keepers,
        ):
            tx.emit(WordsRemoved(**row))


async def words_erased_elsewhere(tx: Transaction, event: DraftsCleared | PayloadsCleared) -> None:
    await removals.note_erased(tx, event.removal_id, event.session_id, event.source)


async def erased_by_ingest(tx: Transaction, event: SessionErased) -> None:
    """It also erases a session of which this service had not heard when the request was made."""
    await erase(tx, event.workspace_id, [await store.lock(tx, event)], event.reason)
    await store.note_erased(tx, event.session_id, event.source)


async def erased_elsewhere(tx: Transaction, event: DraftsErased | PayloadsErased) -> None:
    """It may overtake ingest's event, which is the one that says why."""
    await store.lock(tx, event)
    await store.note_erased(tx, event.session_id, event.source)

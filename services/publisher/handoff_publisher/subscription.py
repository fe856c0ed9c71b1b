"""Turns events into changes of ledgers, a batch at a time."""

from collections.abc import Sequence
from functools import partial

from handoff_publisher import queries
from handoff_publisher.rules import reports
from handoff_publisher.rules.ledger import Ledger
from handoff_publisher.store import Change, LedgerStore, withdrawal
from handoff_shared.contracts.approval import (
    Approval,
    ApprovalWithdrawn,
    SummaryApproved,
    WordsRemoved,
)
from handoff_shared.contracts.ingest import ConsentWithdrawn, SessionErased
from handoff_shared.contracts.publisher import PayloadsCleared, PayloadsErased
from handoff_shared.contracts.reconciler import (
    ReconciliationEscalated,
    ReconciliationObserved,
    ReconciliationUnexplained,
)
from handoff_shared.database import Transaction
from handoff_shared.erasure import scrub_after
from handoff_shared.messaging.inbox import Received, Subscription

EVENTS = (
    SummaryApproved,
    ApprovalWithdrawn,
    WordsRemoved,
    ConsentWithdrawn,
    SessionErased,
    ReconciliationObserved,
    ReconciliationEscalated,
    ReconciliationUnexplained,
)


def subscription(store: LedgerStore) -> Subscription:
    async def apply(tx: Transaction, batch: Sequence[Received]) -> None:
        news = await _without_false_marks(tx, await _without_recorded_approvals(tx, batch))
        changes = [_change(it) for it in news if not isinstance(it.event, WordsRemoved)]
        if erased := [it.event.session_id for it in batch if isinstance(it.event, SessionErased)]:
            changes += [withdrawal(*row) for row in await queries.quoting_the_erased(tx, erased)]
        await store.apply(tx, changes)
        for event in (each.event for each in batch):
            if isinstance(event, SessionErased):  # S3
                await tx.execute(
                    "insert into tombstones values ($1) on conflict do nothing", event.session_id
                )
                scrub_after(tx)
                tx.emit(
                    PayloadsErased(workspace_id=event.workspace_id, session_id=event.session_id)
                )
            elif isinstance(event, WordsRemoved):
                # The entries that held them were withdrawn first, which deleted their requests.
                scrub_after(tx)
                tx.emit(PayloadsCleared(**event.model_dump()))

    return Subscription(EVENTS, apply)


async def _without_recorded_approvals(tx: Transaction, batch: Sequence[Received]) -> list[Received]:
    """If the sweep has brought even one of them, the store would read the whole batch's ledgers."""
    approved = {
        it.event.event_id: it.event.action_id
        for it in batch
        if isinstance(it.event, SummaryApproved)
    }
    recorded = await queries.approved(tx, list(approved.values())) if len(approved) > 1 else {}
    return [it for it in batch if approved.get(it.event.event_id) not in recorded]


async def _without_false_marks(tx: Transaction, batch: Sequence[Received]) -> list[Received]:
    """P19: a mark may claim another subject's action. Each audit would make it a dead letter."""
    marks = [it.event for it in batch if isinstance(it.event, ReconciliationUnexplained)]
    subjects = await queries.subjects(tx, [it.origin.action_id for it in marks]) if marks else {}
    false = {
        mark.event_id
        for mark in marks
        if subjects.setdefault(mark.origin.action_id, mark.session_id) != mark.session_id
    }
    return [it for it in batch if it.event.event_id not in false]


def _change(received: Received) -> Change:
    match event := received.event:
        case Approval():
            return event.session_id, lambda ledger: ledger.record(
                event, event.event_id, received.traceparent
            )
        case ReconciliationObserved():
            return event.session_id, partial(reports.observe, report=event)
        case ReconciliationEscalated():
            return event.session_id, partial(reports.escalate, report=event)
        case ReconciliationUnexplained():
            return event.session_id, partial(reports.adopt, report=event)
    return event.key, _erase


def _erase(ledger: Ledger) -> None:
    ledger.erased = True

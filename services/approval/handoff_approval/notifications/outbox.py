"""The `notes` table. Each notification is written in the transaction of the change it tells of."""

from datetime import datetime
from enum import StrEnum

from handoff_approval.context import ApprovalContext
from handoff_approval.notifications.messages import Message, Occurrence
from handoff_approval.subjects.subject import Subject
from handoff_shared.clock import after
from handoff_shared.database import Queries, Transaction
from handoff_shared.values import Value, digest

QUEUE_PREFIX = "notes."
FAILING = "(state = 'failed' or state = 'pending' and attempts >= 3)"


class State(StrEnum):
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"
    """Its time ran out. An operator may retry or dismiss it."""
    DISMISSED = "dismissed"
    VOIDED = "voided"
    """A tracker's notification whose time ran out, and with it its draft's. This is final."""


class Notification(Value):
    id: str
    position: int
    workspace_id: str
    session_id: str
    receiver: str
    draft_id: str | None
    """The draft that cannot be approved until this is delivered."""
    message: Message
    state: State
    attempts: int
    error: str | None
    """Why the latest attempt failed."""
    created_at: datetime
    expires_at: datetime
    delivered_at: datetime | None


async def write(
    ctx: ApprovalContext,
    tx: Transaction,
    receiver: str,
    subject: Subject,
    occurrence: Occurrence,
    *,
    lasts_s: float,
    due: datetime | None = None,
    draft_id: str | None = None,
) -> None:
    """The id comes from the occurrence, so hearing of that again adds nothing."""
    notification_id = (
        f"note_{digest([receiver, subject.id, occurrence.topic, occurrence.occasion])[-32:]}"
    )
    data = {
        "workspace_id": subject.workspace_id,
        "study_ref": subject.study_ref,
        "session_ref": subject.labels["session_ref"],
        "session_id": subject.id,
        "url": ctx.settings.public_url.rstrip("/") + occurrence.page,
        **occurrence.facts,
    }
    is_new = await tx.fetchval(
        """
        insert into notes
            (id, workspace_id, session_id, receiver, draft_id, message, created_at, expires_at)
        values ($1, $2, $3, $4, $5, $6, $7, $8) on conflict do nothing returning true
        """,
        notification_id,
        subject.workspace_id,
        subject.id,
        receiver,
        draft_id,
        Message(type=occurrence.topic, timestamp=occurrence.at, data=data),
        tx.now(),
        after(due or tx.now(), lasts_s),
    )
    if is_new and (queue := ctx.notification_queues.get(receiver)):
        queue.put(tx, notification_id, due=due, workspace_id=subject.workspace_id)


async def announce(
    ctx: ApprovalContext, tx: Transaction, subject: Subject, occurrence: Occurrence
) -> None:
    """One notification for each receiver that asks for this topic in this workspace."""
    for name, each in ctx.settings.receivers.items():
        if occurrence.topic in each.events and each.admits(subject.workspace_id):
            await write(ctx, tx, name, subject, occurrence, lasts_s=each.deadline_s)


async def note_failure(db: Queries, notification: Notification, error: str) -> None:
    await db.execute(
        "update notes set attempts = attempts + 1, error = $2"
        " where id = $1 and delivered_at is null",
        notification.id,
        error,
    )


async def note_delivery(tx: Transaction, notification: Notification) -> None:
    """A delivery is a fact, however late its worker. Only a void outlasts it."""
    await tx.execute(
        """
        update notes set attempts = attempts + 1, error = null,
            delivered_at = coalesce(delivered_at, $2),
            state = case when state = 'voided' then state else 'delivered' end
        where id = $1
        """,
        notification.id,
        tx.now(),
    )


async def settle(tx: Transaction, notification: Notification, state: State) -> bool:
    """Whether it was still pending."""
    return bool(
        await tx.fetchval(
            "update notes set state = $2 where id = $1 and state = 'pending' returning true",
            notification.id,
            state,
        )
    )


async def give_up(tx: Transaction, notification: Notification) -> bool:
    """False if an operator has just given it more time."""
    return bool(
        await tx.fetchval(
            "update notes set state = 'failed'"
            " where id = $1 and state = 'pending' and expires_at <= $2 returning true",
            notification.id,
            tx.now(),
        )
    )


async def dismiss(tx: Transaction, locked: Notification) -> None:
    await tx.execute("update notes set state = 'dismissed' where id = $1", locked.id)
    await forget_job(tx, locked)


async def reopen(tx: Transaction, locked: Notification, expires_at: datetime) -> Notification:
    [row] = await tx.fetch(
        "update notes set state = 'pending', expires_at = $2 where id = $1 returning *",
        locked.id,
        expires_at,
    )
    return Notification(**row)


async def forget_job(db: Queries, notification: Notification) -> None:
    """A removed receiver has no queue to do this, and its job would look overdue for ever."""
    await db.execute(
        "delete from jobs where (queue, key) = ($1, $2)",
        QUEUE_PREFIX + notification.receiver,
        notification.id,
    )


async def count_failing(db: Queries) -> int:
    count: int = await db.fetchval(f"select count(*) from notes where {FAILING}")
    return count

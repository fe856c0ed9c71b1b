"""Notifications as operators see them, and the trackers from which a study may choose."""

from typing import Annotated

from pydantic import Field

from handoff_approval import trail
from handoff_approval.actors import Actor, Role
from handoff_approval.context import ApprovalContext
from handoff_approval.notifications import outbox
from handoff_approval.notifications.outbox import Notification, State
from handoff_shared.clock import after
from handoff_shared.database import Transaction
from handoff_shared.problems import Problem
from handoff_shared.values import Value


class Trackers(Value):
    trackers: list[str]


class NotificationPage(Value):
    notes: list[Notification]
    next: int | None


class Retried(Value):
    retried: list[str]


async def list_trackers(ctx: ApprovalContext, actor: Actor) -> Trackers:
    """Those that this workspace's studies may name."""
    return Trackers(trackers=ctx.trackers(actor.workspace_id))


async def list_notifications(
    ctx: ApprovalContext,
    actor: Actor,
    failing: bool = False,
    receiver: str | None = None,
    session_id: str | None = None,
    after: trail.Position = None,
    limit: Annotated[int, Field(ge=1, le=500)] = 100,
) -> NotificationPage:
    """Newest first. `failing` keeps the failed, and those pending after three attempts."""
    actor.require(Role.OPERATOR)
    tests = {
        "workspace_id =": actor.workspace_id,
        "receiver =": receiver,
        "session_id =": session_id,
        "position <": after,
    }
    given = {test: value for test, value in tests.items() if value}
    where = [f"{test} ${number}" for number, test in enumerate(given, start=2)]
    if failing:
        where.append(outbox.FAILING)
    rows = await ctx.db.fetch(
        f"select * from notes where {' and '.join(where)} order by position desc limit $1",
        limit + 1,
        *given.values(),
    )
    notes = [Notification(**row) for row in rows[:limit]]
    return NotificationPage(notes=notes, next=notes[-1].position if len(rows) > limit else None)


async def retry_failed_notifications(
    ctx: ApprovalContext, actor: Actor, receiver: str | None = None
) -> Retried:
    """Every failed one whose receiver is still configured, or one receiver's."""
    actor.require(Role.OPERATOR)
    async with ctx.db.transaction() as tx:
        rows = await tx.fetch(
            "select * from notes where workspace_id = $1 and state = 'failed'"
            " and receiver = any($2) order by position for update",
            actor.workspace_id,
            [receiver] if receiver else list(ctx.notification_queues),
        )
        return Retried(
            retried=[(await _retry(ctx, tx, actor, Notification(**row))).id for row in rows]
        )


async def retry_notification(ctx: ApprovalContext, actor: Actor, note_id: str) -> Notification:
    """Send it now, with the same id and body. 409 if it is delivered or voided."""
    async with ctx.db.transaction() as tx:
        return await _retry(ctx, tx, actor, await _lock_unfinished(tx, actor, note_id))


async def dismiss_notification(ctx: ApprovalContext, actor: Actor, note_id: str) -> Notification:
    """Stop trying, and stop counting it as failing. 409 if a draft waits for it."""
    async with ctx.db.transaction() as tx:
        notification = await _lock_unfinished(tx, actor, note_id)
        if notification.draft_id:
            raise Problem(409, "A draft waits for this notification, so it cannot be dismissed.")
        await outbox.dismiss(tx, notification)
        await trail.record(
            tx, actor, "note.dismissed", notification.session_id, note=notification.id
        )
    return notification.model_copy(update={"state": State.DISMISSED})


async def _lock_unfinished(tx: Transaction, actor: Actor, note_id: str) -> Notification:
    actor.require(Role.OPERATOR)
    row = await tx.fetchrow(
        "select * from notes where (workspace_id, id) = ($1, $2) for update",
        actor.workspace_id,
        note_id,
    )
    if row is None:
        raise Problem(404, "There is no such notification.")
    notification = Notification(**row)
    if notification.state is State.DELIVERED:
        raise Problem(409, "This notification has been delivered.")
    if notification.state is State.VOIDED:
        raise Problem(409, "This notification's draft was voided. A new draft gets a new one.")
    return notification


async def _retry(
    ctx: ApprovalContext, tx: Transaction, actor: Actor, locked: Notification
) -> Notification:
    receiver = ctx.settings.every_receiver.get(locked.receiver)
    if receiver is None:
        raise Problem(409, f"The receiver {locked.receiver} is no longer configured.")
    # A draft's time is not extended.
    expires_at = locked.expires_at if locked.draft_id else after(tx.now(), receiver.deadline_s)
    reopened = await outbox.reopen(tx, locked, expires_at)
    ctx.notification_queues[locked.receiver].put(tx, locked.id, workspace_id=locked.workspace_id)
    await trail.record(tx, actor, "note.retried", locked.session_id, note=locked.id)
    return reopened

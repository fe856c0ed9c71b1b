"""The one erasure, with a scope and a reason (S6), and the tombstone that makes it last (S3)."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from handoff_shared.clock import Clock
from handoff_shared.contracts.approval import WordsRemoved
from handoff_shared.contracts.drafter import DraftsCleared, DraftsErased
from handoff_shared.contracts.ingest import ErasureReason, SessionErased
from handoff_shared.database import Queries, Transaction
from handoff_shared.erasure import scrub_after


@dataclass(frozen=True)
class Scope:
    """The drafts of one session, made or ordered, and of every report that drew on it (R4)."""

    workspace_id: str
    session_id: str
    through: int | None = None
    """Only those of this transcript revision and the earlier ones. The session then lives on."""


async def erase(tx: Transaction, scope: Scope, reason: ErasureReason, now: datetime) -> None:
    """An order that a late event opens for an earlier revision is refused by ingest."""
    await lock_unless_erased(tx, scope.workspace_id, scope.session_id)
    await tx.execute(
        """
        with tombstone as (
            update sessions set erased_at = $3, erasure_reason = $4
            where (workspace_id, session_id) = ($1, $2) and erased_at is null and $5::int is null
        ), dropped as (
            update orders set outcome = 'dropped', settled_at = $3
            where (workspace_id, session_id) = ($1, $2) and outcome is null
              and coalesce(transcript_revision <= $5, true)
        )
        update drafts set content = null from orders
        where (drafts.workspace_id, drafts.session_id) = ($1, $2) and orders.id = order_id
          and coalesce(transcript_revision <= $5, true)
        """,
        scope.workspace_id,
        scope.session_id,
        now,
        reason,
        scope.through,
    )
    await tx.execute(
        """
        with noted as (
            update sessions set cleared_at = clock_timestamp()
            where (workspace_id, session_id) = ($1, $2)
        ), vectors as (
            delete from claim_vectors where (workspace_id, session_id) = ($1, $2)
        )
        update drafts set content = null
        where workspace_id = $1 and source_ids <> '{}' and $2 = any(source_ids)
        """,
        scope.workspace_id,
        scope.session_id,
    )
    scrub_after(tx)


async def follow_ingest(now: Clock, tx: Transaction, event: SessionErased) -> None:
    await erase(tx, Scope(event.workspace_id, event.session_id), event.reason, now())
    tx.emit(DraftsErased(workspace_id=event.workspace_id, session_id=event.session_id))


async def follow_removal(now: Clock, tx: Transaction, event: WordsRemoved) -> None:
    scope = Scope(event.workspace_id, event.session_id, event.through)
    await erase(tx, scope, ErasureReason.REMOVAL, now())
    tx.emit(DraftsCleared(**event.model_dump()))


async def take_turn(tx: Transaction, workspace_id: str) -> None:
    """The first step of a transaction that locks several sessions, so that none deadlocks."""
    await tx.execute(
        "select pg_advisory_xact_lock(hashtext($1))", f"handoff.drafter.{workspace_id}"
    )


async def lock_unless_erased(tx: Transaction, workspace_id: str, session_id: str) -> bool:
    """An upsert, so that there is a row to lock even if the erasure is the first event."""
    erased_at = await tx.fetchval(
        """
        insert into sessions (workspace_id, session_id) values ($1, $2)
        on conflict (workspace_id, session_id) do update set erased_at = sessions.erased_at
        returning erased_at
        """,
        workspace_id,
        session_id,
    )
    return erased_at is None


@dataclass(frozen=True)
class Watch:
    """Tells a running report whether any of its sessions lost text after it began to read them."""

    workspace_id: str
    since: datetime

    @classmethod
    async def begin(cls, db: Queries, workspace_id: str) -> Self:
        """By the database's clock, which the replica that erases shares."""
        return cls(workspace_id, await db.fetchval("select clock_timestamp()"))

    async def erased(self, db: Queries, session_ids: Sequence[str]) -> set[str]:
        rows = await db.fetch(
            "select session_id from sessions"
            " where workspace_id = $1 and session_id = any($2) and erased_at is not null",
            self.workspace_id,
            session_ids,
        )
        return {row["session_id"] for row in rows}

    async def touched(self, db: Queries, session_ids: Sequence[str]) -> bool:
        return bool(
            await db.fetchval(
                "select true from sessions where workspace_id = $1 and session_id = any($2)"
                " and (erased_at is not null or cleared_at >= $3)",
                self.workspace_id,
                session_ids,
                self.since,
            )
        )

    async def hold(self, tx: Transaction, session_ids: Sequence[str]) -> None:
        """An erasure then either shows in `touched`, or waits and finds the stored draft."""
        for session_id in sorted(session_ids):
            await lock_unless_erased(tx, self.workspace_id, session_id)

"""Durable, leased jobs: what a handler records, for a worker to do outside any transaction (M3)."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from pydantic_core import from_json, to_json

from handoff_shared.clock import after
from handoff_shared.contracts.operations import LetterKind
from handoff_shared.database import Database, Transaction
from handoff_shared.loops import Workers
from handoff_shared.messaging import dead_letters
from handoff_shared.problems import OUTAGES
from handoff_shared.telemetry import describe, span, traceparent
from handoff_shared.values import new_id

log = logging.getLogger(__name__)

MOST_ERRORS = 25
"""With the delays between them, about ten minutes of trying."""


class LeaseLost(Exception):
    """Another worker has the job now."""


@dataclass(frozen=True)
class Job:
    queue: str
    key: str
    data: Any
    created_at: datetime
    failures: int
    """Runs in a row that raised or never finished."""
    errors: int
    """Those of them that were not due to an outage."""
    lease: str
    traceparent: str | None
    workspace_id: str

    def fence(self, tx: Transaction) -> None:
        """The transaction that stores a late worker's result raises `LeaseLost`, and rolls back."""
        tx.at_job(self.queue, self.key, partial(self._require_lease, tx))

    async def _require_lease(self, tx: Transaction) -> None:
        if not await tx.fetchval(
            "select true from jobs where (queue, key, lease) = ($1, $2, $3) for update",
            self.queue,
            self.key,
            self.lease,
        ):
            raise LeaseLost


Work = Callable[[Job], Awaitable[datetime | None]]
"""Returns None when done, or the time at which to run again. It may run twice for one job."""


class Queue(Workers[Job]):
    """A job that raises is tried again with growing delays: for as long as an outage lasts, and
    otherwise until it becomes a dead letter. Nothing is dropped.
    """

    def __init__(
        self, db: Database, name: str, work: Work, *, concurrency: int = 4, lease_s: float = 15
    ) -> None:
        super().__init__(name, concurrency, db.now)
        self._db, self._run, self._lease_s = db, work, lease_s
        self._served_last = ""
        db.on_job[name] = self.wake

    def put(
        self,
        tx: Transaction,
        key: str,
        data: object = None,
        *,
        due: datetime | None = None,
        workspace_id: str = "",
    ) -> None:
        """One job per key: asking again brings it forward, or reruns it if it is running.

        `data` holds ids, never interview text. With `workspace_id`, the job waits behind that
        workspace's backlog and no other's.
        """
        put(tx, self.name, key, data, due=due, workspace_id=workspace_id)

    async def claim(self, limit: int) -> list[Job]:
        """Workspaces take turns: the search starts after the one served last, and wraps around."""
        now, last = self.now(), self._served_last
        rows = await self._db.fetch(
            """
            with following as (
                select key from jobs where queue = $1 and due_at <= $2 and workspace_id > $6
                order by workspace_id, due_at limit $3 for update skip locked
            ), wrapped as (
                select key from jobs where queue = $1 and due_at <= $2 and workspace_id <= $6
                order by workspace_id, due_at limit $3 for update skip locked
            ), due as materialized (table following union all table wrapped limit $3)
            update jobs set lease = $4, due_at = $5, asked_again = false,
                            failures = failures + (lease is not null)::int,
                            errors = errors + (lease is not null)::int
            from due where queue = $1 and jobs.key = due.key
            returning queue, jobs.key, data, created_at, failures, errors, lease, traceparent,
                      workspace_id
            """,
            self.name,
            now,
            limit,
            new_id("lease"),
            after(now, self._lease_s),
            last,
        )
        served = [row["workspace_id"] for row in rows]
        self._served_last = max(served, key=lambda each: (each <= last, each), default=last)
        return [Job(**row) for row in rows]

    async def next_due(self) -> datetime | None:
        due: datetime | None = await self._db.fetchval(
            "select min(due_at) from jobs where queue = $1", self.name
        )
        return due

    async def work(self, job: Job) -> None:
        with span(self.name, job.traceparent, job=job.key), suppress(LeaseLost):
            if job.errors >= MOST_ERRORS:
                await self._set_aside(job, "Its worker ended while running it.")
            else:
                await self._try(job)

    async def _try(self, job: Job) -> None:
        renewing = asyncio.create_task(self._keep_lease(job))
        try:
            again, failures, errors = await self._run(job), 0, 0
        except LeaseLost:
            raise
        except Exception as error:
            log.warning("A job failed", exc_info=True)
            failures, errors = job.failures + 1, job.errors + (not isinstance(error, OUTAGES))
            if errors >= MOST_ERRORS:
                return await self._set_aside(job, describe(error))
            again = after(self.now(), min(0.25 * 2 ** min(failures, 10), 30))
        finally:
            renewing.cancel()
        return await self._release(job, again, failures, errors)

    async def _set_aside(self, job: Job, error: str) -> None:
        async with self._db.transaction() as tx:
            row = await tx.fetchrow(
                "delete from jobs where (queue, key, lease) = ($1, $2, $3)"
                " returning queue, key, data, workspace_id",
                job.queue,
                job.key,
                job.lease,
            )
            if row is None:
                raise LeaseLost
            await dead_letters.add(
                tx,
                LetterKind.JOB,
                to_json(dict(row)),
                error,
                workspace_id=job.workspace_id or None,
                about=job.key,
                name=f"job {job.queue}",
            )

    async def _keep_lease(self, job: Job) -> None:
        while True:
            await asyncio.sleep(self._lease_s / 3)
            with suppress(*OUTAGES):
                await self._db.execute(
                    "update jobs set due_at = $4 where (queue, key, lease) = ($1, $2, $3)",
                    job.queue,
                    job.key,
                    job.lease,
                    after(self.now(), self._lease_s),
                )

    async def _release(self, job: Job, again: datetime | None, failures: int, errors: int) -> None:
        held = (job.queue, job.key, job.lease)
        if again is None and await self._db.fetchval(
            "delete from jobs where (queue, key, lease) = ($1, $2, $3) and not asked_again"
            " returning true",
            *held,
        ):
            return
        await self._db.execute(
            """
            update jobs set lease = null, failures = $4, errors = $7,
                            due_at = case when asked_again then $5::timestamptz else $6 end
            where (queue, key, lease) = ($1, $2, $3)
            """,
            *held,
            failures,
            self.now(),
            again,
            errors,
        )


def put(
    tx: Transaction,
    queue: str,
    key: str,
    data: object = None,
    *,
    due: datetime | None = None,
    workspace_id: str = "",
) -> None:
    """As `Queue.put`, for a caller that has only the name of the queue."""
    tx.queues.add(queue)
    now = tx.now()
    write = partial(
        tx.execute,
        """
        insert into jobs (queue, key, data, traceparent, created_at, due_at, workspace_id)
        values ($1, $2, $3, $4, $5, $6, $7)
        on conflict (queue, key) do update set
            data = excluded.data,
            asked_again = jobs.lease is not null,
            due_at = case when jobs.lease is null then least(jobs.due_at, excluded.due_at)
                          else jobs.due_at end
        """,
        queue,
        key,
        {} if data is None else data,
        traceparent(),
        now,
        due or now,
        workspace_id,
    )
    tx.at_job(queue, key, write)


async def redrive(db: Database, letter_id: str) -> None:
    async with db.transaction() as tx:
        if body := await dead_letters.remove(tx, letter_id):
            put(tx, **from_json(body))

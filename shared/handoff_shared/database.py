"""One service's Postgres schema, and the transaction in which state and events commit (M1)."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from operator import itemgetter
from typing import Any, Self

import asyncpg
from pydantic_core import from_json, to_json

from handoff_shared.clock import Clock, system_clock
from handoff_shared.database_url import for_asyncpg
from handoff_shared.messaging.events import Event
from handoff_shared.schema import migrate
from handoff_shared.settings import ServiceName
from handoff_shared.telemetry import traceparent

PLANNED_ONCE = {"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off"}
"""For a service whose every query goes by an index, however empty its tables were when planned."""


class Queries:
    """asyncpg's query methods. A `jsonb` argument may be any value, pydantic models included."""

    def __init__(
        self, source: "asyncpg.Pool[Any] | asyncpg.pool.PoolConnectionProxy[Any]", now: Clock
    ) -> None:
        self.now = now
        self.execute = source.execute
        self.executemany = source.executemany
        self.fetch = source.fetch
        self.fetchrow = source.fetchrow
        self.fetchval = source.fetchval

    def after_commit(self, callback: Callable[[], object]) -> None:
        """Outside a transaction, each statement has committed by the time that it returns."""
        callback()


class Transaction(Queries):
    def __init__(self, connection: "asyncpg.pool.PoolConnectionProxy[Any]", now: Clock) -> None:
        super().__init__(connection, now)
        self.events: list[tuple[Event, str | None]] = []
        self.queues: set[str] = set()
        """Those that were given a job."""
        self.job_steps: list[tuple[tuple[str, str], Callable[[], Awaitable[object]]]] = []
        self.callbacks: list[Callable[[], object]] = []

    def emit(self, event: Event, trace: str | None = None) -> None:
        """Put an event in the outbox. It is sent if, and only if, this transaction commits."""
        self.events.append((event, trace or traceparent()))

    def at_job(self, queue: str, key: str, step: Callable[[], Awaitable[object]]) -> None:
        """A step that locks this job. They run last and in one order, so that none deadlocks."""
        self.job_steps.append(((queue, key), step))

    def after_commit(self, callback: Callable[[], object]) -> None:
        self.callbacks.append(callback)


class Database(Queries):
    def __init__(self, pool: "asyncpg.Pool[Any]", service: ServiceName, now: Clock) -> None:
        super().__init__(pool, now)
        self.service = service
        self.emit_listeners: list[Callable[[], object]] = []
        self.on_job: dict[str, Callable[[], object]] = {}
        """By queue."""
        self._pool = pool

    @classmethod
    @asynccontextmanager
    async def open(
        cls, url: str, service: ServiceName, *, now: Clock = system_clock, connections: int = 10
    ) -> AsyncIterator[Self]:
        """Connect, and bring the schema up to date."""
        address = for_asyncpg(url)
        pool = await asyncpg.create_pool(
            address.dsn,
            min_size=1,
            max_size=connections,
            timeout=address.timeout_s,
            command_timeout=30,
            init=_use_json,
            reset=_nothing_to_reset,
            server_settings={
                "application_name": f"handoff-{service}",
                "search_path": service.value,
                "jit": "off",
                # A frozen replica must not keep its locks from the others.
                "idle_in_transaction_session_timeout": "15s",
                **(PLANNED_ONCE if service is ServiceName.PUBLISHER else {}),
            },
        )
        try:
            database = cls(pool, service, now)
            async with database.transaction() as tx:
                await migrate(tx, service)
            yield database
        finally:
            pool.terminate()

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Transaction]:
        async with self._pool.acquire(timeout=30) as connection, connection.transaction():
            tx = Transaction(connection, self.now)
            yield tx
            for _, step in sorted(tx.job_steps, key=itemgetter(0)):
                await step()
            # Last, under the transaction's locks, so that a session's events number in order.
            if tx.events:
                await self._write_outbox(tx)
        for callback in tx.callbacks:
            callback()
        for queue in tx.queues & self.on_job.keys():
            self.on_job[queue]()

    def on_emit(self) -> None:
        for listener in self.emit_listeners:
            listener()

    async def _write_outbox(self, tx: Transaction) -> None:
        now = self.now()
        rows = [(each.workspace_id, each.key, each.encode(now, trace)) for each, trace in tx.events]
        await tx.execute(
            "insert into outbox (created_at, workspace_id, key, body)"
            " select $1, * from unnest($2::text[], $3::text[], $4::text[])",
            now,
            *zip(*rows, strict=True),
        )
        tx.after_commit(self.on_emit)


async def _use_json(connection: "asyncpg.Connection[Any]") -> None:
    await connection.set_type_codec(
        "jsonb",
        schema="pg_catalog",
        encoder=lambda value: to_json(value).decode(),
        decoder=from_json,
    )


async def _nothing_to_reset(connection: object) -> None:
    """Nothing here sets session state, so asyncpg's clean-up query would be a wasted round trip."""

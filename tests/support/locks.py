"""Holding a lock until others queue up behind it."""

from contextlib import asynccontextmanager

from tests.support.waiting import eventually_async


@asynccontextmanager
async def patient_transaction(db):
    async with db.transaction() as tx:
        await tx.execute("set local idle_in_transaction_session_timeout = 0")
        yield tx


async def until_waiting(db, count=1):
    waiting = (
        "select count(*) >= $1 from pg_stat_activity"
        " where datname = current_database() and wait_event_type = 'Lock'"
    )
    await eventually_async(lambda: db.fetchval(waiting, count), timeout_s=90)

"""What Postgres keeps of a deleted row, and how that is removed too (S5, S6).

Each service lists its columns in `text_columns.toml`, beside its migrations. A transaction that
erases text calls `scrub_after`.
"""

import asyncio
import time

from handoff_shared import jobs
from handoff_shared.database import Database, Transaction
from handoff_shared.problems import Unavailable
from handoff_shared.schema import text_columns, text_indexes

QUEUE = "scrub"
PATIENCE_S = 10
"""For older transactions to end. After that the job fails and is tried again, which alerts."""
LONGEST_STATEMENT_S = 3600

# Each of these can still see what was deleted before transaction $1, and so keeps it from vacuum.
OLDER_READERS = """
select exists (
    select from pg_stat_activity
    where coalesce(datname, current_database()) = current_database()
      and greatest(age(backend_xmin), age(backend_xid)) > age($1::text::xid)
) or exists (select from pg_replication_slots where age(xmin) > age($1::text::xid))
"""
# What an interrupted `reindex concurrently` leaves. It may hold erased words like any other index.
HALF_BUILT = """
select indexrelid::regclass::text from pg_index
where indrelid = any($1::text[]::regclass[]) and not indisvalid
  and indexrelid::regclass::text ~ '_cc(new|old)[0-9]*$'
"""


def scrub_after(tx: Transaction) -> None:
    """After the commit, the service's text tables and their indexes are cleaned."""
    jobs.put(tx, QUEUE, "text")


class Scrubber(jobs.Queue):
    """It has one job, so erasures share a run and no two replicas run at once."""

    def __init__(self, db: Database) -> None:
        super().__init__(db, QUEUE, lambda _: scrub(db), concurrency=1)


async def scrub(db: Database) -> None:
    if not (columns := text_columns(db.service)):
        return
    await _outlast_older_readers(db)
    tables = sorted({each.table for each in columns})
    statements = [
        *(f"drop index concurrently {name}" for (name,) in await db.fetch(HALF_BUILT, tables)),
        # Without `freeze` it skips a page that is in use; without `index_cleanup`, a small job.
        f"vacuum (freeze, index_cleanup on, truncate off) {', '.join(tables)}",
        # Vacuum takes the rows out of an index, but a GIN index keeps the words that led to them.
        *(f"reindex index concurrently {name}" for name in await text_indexes(db, columns)),
    ]
    for statement in statements:
        await db.execute(statement, timeout=LONGEST_STATEMENT_S)


async def _outlast_older_readers(db: Database) -> None:
    now = await db.fetchval("select pg_current_xact_id()::xid::text")
    deadline = time.monotonic() + PATIENCE_S
    while await db.fetchval(OLDER_READERS, now):
        if time.monotonic() > deadline:
            raise Unavailable("A long transaction, or a replica, keeps erased rows from vacuum.")
        await asyncio.sleep(0.1)

"""Postgres gives out again the transaction ids that a crash lost, so they alone are no version."""

import psutil
import pytest

from handoff_cli.local.postgres import Postgres
from handoff_publisher.rules import attempts
from handoff_publisher.rules.attempts import Lease
from handoff_shared.clock import after
from handoff_shared.problems import OUTAGES
from tests.publisher.replica import approval, record, replica, stored
from tests.support.waiting import eventually_async

NEXT_ID = "select txid_snapshot_xmax(txid_current_snapshot())"
LAST_WRITER = "select xmin::text::bigint from actions"


@pytest.fixture
def own_postgres(tmp_path):
    with Postgres(tmp_path / "postgres", settings={"fsync": "off", "autovacuum": "off"}) as server:
        yield server


@pytest.fixture
def database_url(own_postgres):
    return own_postgres.url()


def open_attempt(ledger, lease):
    """This is fenced as a write is, and needs no permit or text."""
    return attempts.open_amendment(ledger, lease, ledger.conditions.destinations["lab"])


async def claim(context, store):
    [action] = await store.claim("lab", 1, after(context.now(), 600))
    return Lease(action.id, action.lease)


@pytest.mark.parametrize("carry_on", [open_attempt, attempts.abandon])
async def test_p4_a_lease_that_a_crash_forgot_cannot_erase_an_attempt(
    context, own_postgres, carry_on
):
    db, ours, theirs = context.db, await replica(context), await replica(context)
    action_id = await record(ours, approval(context))

    # The crash comes before the log is next written, and so loses the commits that did not wait.
    writer = await db.fetchval("select pid from pg_stat_activity where backend_type = 'walwriter'")
    psutil.Process(writer).suspend()
    try:
        await db.execute("select txid_current(), set_config('synchronous_commit', 'off', true)")
        forgotten = await claim(context, ours)
        reused = await db.fetchval(LAST_WRITER)
    finally:
        own_postgres.kill()
    own_postgres.start()
    await eventually_async(lambda: db.fetchval(NEXT_ID), ignoring=OUTAGES)

    lease = await claim(context, theirs)
    while await db.fetchval(NEXT_ID) < reused:
        await db.execute("select txid_current()")
    sent, _ = await theirs.change("ses_1", lambda ledger: open_attempt(ledger, lease))
    assert await db.fetchval(LAST_WRITER) == reused

    await ours.change("ses_1", lambda ledger: carry_on(ledger, forgotten))

    assert (await stored(context, action_id)).attempts == (sent,)

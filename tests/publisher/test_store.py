"""A replica acts on what it remembers, and so must notice whatever anyone else has changed."""

import asyncio
from functools import partial

import asyncpg
import pytest

from handoff_publisher import queries, tables
from handoff_publisher.rules import reports
from handoff_publisher.rules.attempts import Lease
from handoff_publisher.store import withdrawal
from handoff_shared.clock import after
from handoff_shared.contracts.publisher import Sighting, Status
from handoff_shared.contracts.reconciler import ReconciliationUnexplained
from handoff_shared.destinations.entries import Labels, Stored
from handoff_shared.destinations.origin import OriginMark
from handoff_shared.problems import Problem
from tests.publisher.replica import approval, receive, record, replica, stored
from tests.support.waiting import eventually_async


def note(action_id, what):
    return lambda ledger: ledger.actions[action_id].note(ledger.now, what)


async def test_it_reads_nothing_while_nobody_else_writes(context, monkeypatch):
    store = await replica(context)
    await record(store, approval(context, subject="ses_0"))
    monkeypatch.delattr(tables, "read")

    action_id = await record(store, approval(context))
    await store.claim("lab", 10, after(context.now(), 60))
    await store.change("ses_1", note(action_id, "mine"))

    action = await stored(context, action_id)
    assert [step.what for step in action.timeline] == ["mine"]
    assert action.lease


async def test_no_change_is_lost_between_replicas(context):
    stores = [await replica(context) for _ in range(3)]
    action_id = await record(stores[0], approval(context))

    async def make_notes(number):
        for each in range(20):
            await stores[number].change("ses_1", note(action_id, f"{number}.{each}"))

    await asyncio.gather(*map(make_notes, range(3)))

    assert len({step.what for step in (await stored(context, action_id)).timeline}) == 60


async def test_p4_a_lease_that_another_replica_has_taken_is_no_longer_held(context):
    ours, theirs = await replica(context), await replica(context)
    action_id = await record(ours, approval(context))
    [claimed] = await ours.claim("lab", 1, after(context.now(), 60))
    lease = Lease(action_id, claimed.lease)
    assert await ours.change("ses_1", lease.held)

    await context.db.execute("update actions set due_at = $1", context.now())
    assert await theirs.claim("lab", 1, after(context.now(), 60))

    assert await ours.change("ses_1", lease.held) is None


async def test_p12_a_revision_that_commits_while_it_waits_for_the_lock_is_seen(context):
    ours, theirs = await replica(context), await replica(context)
    first = await record(ours, approval(context, 1))
    second = approval(context, 2)
    waiting = "select count(*) from pg_stat_activity where wait_event = 'advisory'"

    async with context.db.transaction() as tx:
        await theirs.apply(tx, [("ses_1", lambda ledger: ledger.record(second, "e"))])
        withdrawing = asyncio.create_task(ours.change(*withdrawal("ses_1", first)))
        await eventually_async(
            lambda: context.db.fetchval(f"{waiting} and datname = current_database()")
        )
    await withdrawing

    assert (await stored(context, first)).status is Status.CANCELLED
    assert (await stored(context, second.action_id)).due_at


@pytest.mark.parametrize(
    "hold",
    [
        "insert into pauses values ('default', 'lab', 'Ada')",
        "insert into throttles values ('lab', now() + interval '1 hour')",
        "insert into restores (declared_at) values (now())",
    ],
)
async def test_a_hold_counts_from_its_commit(context, hold):
    store = await replica(context)
    action_id = await record(store, approval(context))

    def is_held(ledger):
        return ledger.conditions.forbid_writing(ledger.actions[action_id])

    assert not await store.change("ses_1", is_held)
    await context.db.execute(hold)
    assert await store.change("ses_1", is_held)


async def test_s3_a_subject_that_looks_new_may_have_been_erased(context):
    store = await replica(context)
    await record(store, approval(context, subject="ses_0"))
    await context.db.execute("insert into tombstones values ('ses_1')")

    action = await stored(context, await record(store, approval(context)))

    assert (action.status, action.withdrawn) == (Status.CANCELLED, True)


async def test_a_refusal_rests_on_what_is_stored_and_fails_no_other_change(context):
    ours, theirs = await replica(context), await replica(context)
    await record(ours, approval(context, subject="ses_0"))
    action_id = await record(theirs, approval(context))

    def refuse(ledger):
        raise Problem(409, "No.")

    noted, refused = await asyncio.gather(
        ours.change("ses_1", note(action_id, "mine")),
        ours.change("ses_0", refuse),
        return_exceptions=True,
    )

    assert (noted, refused.status) == (None, 409)
    assert [step.what for step in (await stored(context, action_id)).timeline] == ["mine"]


async def test_a_transaction_that_is_rolled_back_is_not_remembered(context):
    store = await replica(context)
    action_id = await record(store, approval(context))

    async def fail_after_a_withdrawal():
        async with context.db.transaction() as tx:
            await store.apply(tx, [withdrawal("ses_1", action_id)])
            raise OSError

    with pytest.raises(OSError):
        await fail_after_a_withdrawal()

    assert not await store.change("ses_1", lambda ledger: ledger.actions[action_id].withdrawn)


async def test_p19_a_mark_with_another_subjects_action_id_does_not_jam_an_erased_one(context):
    store = await replica(context)
    await context.db.execute("insert into tombstones values ('ses_2')")
    first, second = await marked_as(context, "ses_1"), await marked_as(context, "ses_2")
    await store.change("ses_1", partial(reports.adopt, report=first))

    with pytest.raises(asyncpg.NotNullViolationError):
        await store.change("ses_2", partial(reports.adopt, report=second))

    await record(await replica(context), approval(context, subject="ses_2"))
    assert await queries.search(context.db, subject_id="ses_2", status=Status.CANCELLED)


@pytest.mark.parametrize("together", [True, False])
async def test_p19_nor_does_it_become_a_dead_letter(context, together):
    store = await replica(context)
    first, second = await marked_as(context, "ses_1"), await marked_as(context, "ses_2")

    for batch in [[first, second]] if together else [[first], [second]]:
        await receive(context, store, *batch)

    [action] = await queries.search(context.db)
    assert action.approval.subject_id == "ses_1"
    assert not await context.db.fetch("select from dead_letters")


async def marked_as(context, subject):
    """The audit's report of an entry whose action is lost. Its id is always the same."""
    origin = OriginMark(
        action_id="act_lost",
        installation_id=await context.db.fetchval("select id from installation"),
        workspace_id="default",
        session_ids=(subject,),
    )
    entry = Stored(id=f"of {subject}", action_id="act_lost", fingerprint="f", origin=origin)
    return ReconciliationUnexplained(
        workspace_id="default",
        session_id=subject,
        origin=origin,
        labels=Labels.among({}),
        destination="lab",
        destination_address=approval(context).destination_address,
        destination_collection="lab",
        entry=Sighting(entry_id=entry.id, seen_at=context.now(), stored=entry),
    )

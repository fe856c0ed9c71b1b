import asyncio

import pytest

from handoff_shared import jobs
from handoff_shared.jobs import MOST_ERRORS, LeaseLost, Queue
from handoff_shared.problems import Unavailable
from handoff_shared.runtime import looping
from tests.support.waiting import eventually_async


async def put(db, queue, key="key"):
    async with db.transaction() as tx:
        queue.put(tx, key)


async def drained(db):
    await eventually_async(lambda: db.fetchval("select count(*) = 0 from jobs"))


async def test_m3_a_lease_keeps_others_off_until_it_runs_out_and_then_fences_its_holder(db, clock):
    queue = Queue(db, "work", None, lease_s=60)
    await put(db, queue)
    [first] = await queue.claim(5)
    assert await queue.claim(5) == []

    clock.advance(61)
    [second] = await queue.claim(5)

    async with db.transaction() as tx:
        second.fence(tx)
        await tx.execute("create table results as select 'second' as worker")
    with pytest.raises(LeaseLost):
        async with db.transaction() as tx:
            first.fence(tx)
            await tx.execute("update results set worker = 'first'")
    assert await db.fetchval("select worker from results") == "second"
    assert second.failures == 1


async def test_a_worker_and_whoever_asks_for_its_job_again_do_not_deadlock(db):
    queue = Queue(db, "work", None)
    await put(db, queue)
    [job] = await queue.claim(1)
    await db.execute("create table things as select 0 as changes")
    both_began = asyncio.Barrier(2)

    async def worker():
        async with db.transaction() as tx:
            job.fence(tx)
            await both_began.wait()
            await tx.execute("update things set changes = changes + 1")

    async def asker():
        async with db.transaction() as tx:
            await tx.execute("update things set changes = changes + 1")
            await both_began.wait()
            queue.put(tx, job.key)

    await asyncio.gather(worker(), asker())

    assert await db.fetchval("select changes from things") == 2
    assert await db.fetchval("select asked_again from jobs")


async def test_asking_for_the_same_jobs_in_opposite_orders_does_not_deadlock(db):
    keys = [str(number) for number in range(20)]
    both_began = asyncio.Barrier(2)

    async def ask(first, *rest):
        async with db.transaction() as tx:
            jobs.put(tx, "work", first)
            await both_began.wait()
            for key in rest:
                jobs.put(tx, "work", key)

    await asyncio.gather(ask(*keys), ask(*reversed(keys)))

    assert await db.fetchval("select count(*) from jobs") == len(keys)


async def test_a_job_that_raises_is_tried_again(db):
    runs = []

    async def work(job):
        runs.append(job.failures)
        if not job.failures:
            raise ValueError

    queue = Queue(db, "work", work)
    async with looping([queue], 5):
        await put(db, queue)
        await drained(db)

    assert runs == [0, 1]


async def test_a_job_that_is_asked_for_while_it_runs_is_run_once_more(db):
    runs = []

    async def work(job):
        runs.append(job.key)
        if len(runs) == 1:
            await put(db, queue)
            await put(db, queue)

    queue = Queue(db, "work", work)
    async with looping([queue], 5):
        await put(db, queue)
        await drained(db)

    assert runs == ["key", "key"]


async def test_stopping_lets_a_running_job_finish(db):
    started, may_finish = asyncio.Event(), asyncio.Event()

    async def work(job):
        started.set()
        await may_finish.wait()

    queue = Queue(db, "work", work)
    async with looping([queue], 30):
        await put(db, queue)
        await started.wait()
        asyncio.get_running_loop().call_soon(may_finish.set)

    assert await db.fetchval("select count(*) from jobs") == 0


@pytest.mark.parametrize("at_once", [1, 2])
async def test_workspaces_take_turns_and_each_keeps_its_own_order(db, clock, at_once):
    queue = Queue(db, "work", None)
    async with db.transaction() as tx:
        for key in ["b4", "b3", "b2", "b1", "a4", "a3", "a2", "a1", "c1", "c2"]:
            queue.put(tx, key, workspace_id=key[0])
            clock.advance(1)

    claims = [await queue.claim(at_once) for _ in range(4)]

    assert [" ".join(sorted(job.key for job in jobs)) for jobs in claims] == {
        1: ["a4", "b4", "c1", "a3"],
        2: ["a3 a4", "b3 b4", "c1 c2", "a1 a2"],
    }[at_once]


async def run_until_gone(queue, clock, *, at_most):
    """Returns how many times the job was taken."""
    for runs in range(at_most):
        clock.advance(60)
        if not (claimed := await queue.claim(1)):
            return runs
        await queue.work(*claimed)
    return at_most


def failing_with(errors):
    async def work(job):
        if errors:
            raise errors.pop()

    return work


async def test_m6_a_job_that_never_succeeds_is_set_aside_and_can_be_redriven(db, clock):
    queue = Queue(db, "work", failing_with([ValueError("words from an interview")] * MOST_ERRORS))
    async with db.transaction() as tx:
        queue.put(tx, "ses_1", {"number": 2}, workspace_id="lab")

    assert await run_until_gone(queue, clock, at_most=100) == MOST_ERRORS

    [letter] = await db.fetch("select id, kind, workspace_id, event_id, error from dead_letters")
    assert tuple(letter)[1:] == ("job", "lab", "ses_1", "ValueError")
    await jobs.redrive(db, letter["id"])
    [job] = await queue.claim(1)
    assert (job.key, job.data, job.workspace_id, job.errors) == ("ses_1", {"number": 2}, "lab", 0)
    assert await db.fetchval("select count(*) from dead_letters") == 0


async def test_m6_a_job_outlasts_any_outage(db, clock):
    outage = [Unavailable("Down."), ConnectionResetError()] * MOST_ERRORS
    queue = Queue(db, "work", failing_with([ValueError(), *outage]))
    await put(db, queue)

    assert await run_until_gone(queue, clock, at_most=100) == len(outage) + 2
    assert await db.fetchval("select count(*) from dead_letters") == 0


async def test_m6_a_job_that_ends_each_worker_is_set_aside_without_being_run(db, clock):
    queue = Queue(db, "work", failing_with(unraised := [ValueError()]))
    await put(db, queue)
    for _ in range(MOST_ERRORS):
        clock.advance(60)
        assert await queue.claim(1)

    assert await run_until_gone(queue, clock, at_most=2) == 1

    assert unraised
    assert "worker ended" in await db.fetchval("select error from dead_letters")

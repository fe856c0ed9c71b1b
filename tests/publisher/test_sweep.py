"""The sweep misses nothing (M7, P15), and does not read the whole history again and again."""

from dataclasses import replace

import pytest

from handoff_publisher import queries
from handoff_publisher.installation import InstallationRecord, declare_restored
from handoff_publisher.store import LedgerStore
from handoff_publisher.sweep import OVERLAP_S, Sweep
from handoff_shared.clock import after
from handoff_shared.contracts.approval import ApprovalPage
from handoff_shared.contracts.publisher import Sighting, Status
from handoff_shared.destinations.catalogue import Catalogue
from handoff_shared.problems import Unavailable
from tests.publisher.replica import approval, record, replica, stored


class Approvals:
    """Stands in for the approval service, and notes what it has sent."""

    def __init__(self, context):
        self.context, self.held, self.sent, self.is_down = context, [], [], False

    def add(self, subject, ago_s=0):
        moment = after(self.context.now(), -ago_s)
        self.held.append(approval(self.context, subject=subject, approved_at=moment))

    async def call(self, *_, query):
        if self.is_down:
            raise Unavailable("Down.")
        since = query["changed_since"]
        page = [each for each in self.held if not since or each.approved_at >= since]
        self.sent = [each.subject_id for each in page]
        return ApprovalPage(approvals=page, next=None)

    async def new_sweep(self):
        context = replace(self.context, peers=self)
        return Sweep(context, await replica(context), Catalogue.of(context))

    async def recorded(self):
        return {each.approval.subject_id for each in await queries.search(self.context.db)}


@pytest.fixture
def approvals(context):
    return Approvals(context)


async def test_a_restart_carries_on_from_the_kept_place(context, approvals):
    approvals.add("old", ago_s=86_400)
    await (await approvals.new_sweep()).turn()
    approvals.add("while it was down")
    context.now.advance(86_400)

    await (await approvals.new_sweep()).turn()

    assert approvals.sent == ["while it was down"]
    assert await approvals.recorded() == {"old", "while it was down"}


async def test_an_approval_that_commits_long_after_its_date_is_still_found(context, approvals):
    sweep = await approvals.new_sweep()
    await sweep.turn()
    approvals.add("late", ago_s=OVERLAP_S / 2)
    approvals.add("prompt")

    await sweep.turn()
    assert approvals.sent == ["prompt"]
    context.now.advance(OVERLAP_S)
    await sweep.turn()

    assert await approvals.recorded() == {"late", "prompt"}


async def test_a_pass_that_fails_does_not_move_the_place(context, approvals):
    sweep = await approvals.new_sweep()
    await sweep.turn()
    approvals.add("during the outage")
    approvals.is_down = True
    for _ in range(2):
        context.now.advance(60)
        with pytest.raises(Unavailable):
            await sweep.turn()

    approvals.is_down = False
    await sweep.turn()

    assert await approvals.recorded() == {"during the outage"}


async def test_p15_a_restore_makes_it_read_everything(context, approvals):
    sweep = await approvals.new_sweep()
    await sweep.turn()
    approvals.add("old", ago_s=86_400)

    await declare_restored(context.db)
    await sweep.turn()

    assert await approvals.recorded() == {"old"}
    assert await context.db.fetchval("select bool_and(caught_up) from restores")


async def test_a_place_that_a_fast_clock_kept_is_not_trusted(context, approvals):
    sweep = await approvals.new_sweep()
    context.now.advance(86_400)
    await sweep.turn()
    context.now.advance(-86_400)
    approvals.add("while the clock was fast", ago_s=2 * OVERLAP_S)

    await sweep.turn()

    assert await approvals.recorded() == {"while the clock was fast"}


async def test_p2_what_an_outgoing_replica_parked_carries_on(context, approvals):
    sweep = await approvals.new_sweep()
    await sweep.turn()
    installation = InstallationRecord(context)
    await installation.high_water.turn()
    without_lab = LedgerStore(context.db, Catalogue({}, None), installation)
    action_id = await record(without_lab, approval(context))
    assert (await stored(context, action_id)).status is Status.PARKED

    context.now.advance(OVERLAP_S)
    await sweep.turn()

    assert (await stored(context, action_id)).status is Status.PENDING


async def test_p18_what_an_outgoing_release_took_for_retracted_is_looked_for(context, approvals):
    sweep = await approvals.new_sweep()
    await sweep.turn()
    action = await stored(context, await record(await replica(context), approval(context)))
    # As version 0.1.0 leaves a withdrawn action whose entry answered 404.
    action.withdrawn, action.status, action.entry_id = True, Status.RETRACTED, "1"
    action.entries = (Sighting(entry_id="1", seen_at=context.now(), stored=None),)
    await context.db.execute(
        "update actions set (status, withdrawn, unresolved_since, due_at, state)"
        " = ('retracted', true, null, null, $1)",
        action.model_dump_json(exclude={"due_at", "lease"}, exclude_defaults=True),
    )

    context.now.advance(OVERLAP_S)
    await sweep.turn()

    action = await stored(context, action.id)
    assert (action.status, action.removal and action.removal.state) == (Status.PUBLISHED, "pending")

"""After an outage, the events and the sweep bring the same approvals (M7)."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from handoff_publisher import queries, tables
from handoff_publisher.installation import declare_restored
from handoff_publisher.sweep import Sweep
from handoff_shared.contracts.approval import ApprovalPage, ApprovalWithdrawn, SummaryApproved
from handoff_shared.destinations.catalogue import Catalogue
from tests.publisher.replica import approval, receive, record, replica


async def withdrawn_by_subject(context):
    return {each.approval.subject_id: each.withdrawn for each in await queries.search(context.db)}


async def sweep_of_endless_pages(context, *page):
    async def call(*_, query):
        return ApprovalPage(approvals=page, next="more")

    context = replace(context, peers=SimpleNamespace(call=call))
    return Sweep(context, await replica(context), Catalogue.of(context))


@pytest.mark.parametrize("swept", [["a"], ["a", "b"]])
async def test_events_that_the_sweep_has_overtaken_cost_no_read(context, monkeypatch, swept):
    store, other = await replica(context), await replica(context)
    await record(store, approval(context, subject="first"))
    approvals = [approval(context, subject=subject) for subject in "ab"]
    for each in approvals[: len(swept)]:
        await record(other, each)
    monkeypatch.delattr(tables, "read")

    await receive(context, store, *(SummaryApproved(**dict(each)) for each in approvals))

    assert await withdrawn_by_subject(context) == {"first": False, "a": False, "b": False}
    assert not await context.db.fetch("select from dead_letters")


async def test_a_withdrawal_among_overtaken_events_still_counts(context):
    store = await replica(context)
    approvals = [approval(context, subject=subject) for subject in "ab"]
    for each in approvals:
        await record(store, each)
    withdrawal = ApprovalWithdrawn(**approvals[0].model_dump(exclude={"withdrawn"}))

    await receive(context, store, *(SummaryApproved(**dict(it)) for it in approvals), withdrawal)

    assert await withdrawn_by_subject(context) == {"a": True, "b": False}


async def test_the_sweep_gives_way_to_the_events_only_after_it_has_found_a_gap(context):
    sweep = await sweep_of_endless_pages(context, approval(context))

    assert await sweep.turn() > 0
    assert await sweep.turn() == 0


async def test_p15_it_does_not_give_way_while_a_restore_holds_up_writing(context):
    sweep = await sweep_of_endless_pages(context, approval(context))
    await declare_restored(context.db)

    assert await sweep.turn() == 0
    assert await withdrawn_by_subject(context) == {"ses_1": False}

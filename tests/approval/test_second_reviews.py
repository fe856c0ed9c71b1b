"""The queue of second reviews. Its list shows the first 200, but any of them can be given."""

import asyncio

import asyncpg

from benchmarks.publishing.copies import copy_session
from handoff_shared.values import new_id
from tests.approval.conftest import CONFIG
from tests.approval.team import Team, approve, at_once, ok, save
from tests.ingest.senders import SECRET
from tests.support.stack import Stack
from tests.support.waiting import eventually


def listed(team):
    return [each["revision_id"] for each in ok(team.admin.get("/v1/second-reviews"))["waiting"]]


async def queue_copies_ahead(stack, session_id):
    db = await asyncpg.connect(stack.connection["database_url"])
    try:
        await copy_session(db, session_id, range(200))
        await db.execute(
            "update approval.second_reviews set queued_at = queued_at - interval '1 day'"
            " where session_id <> $1",
            session_id,
        )
    finally:
        await db.close()


def test_a_summary_at_the_back_of_a_long_queue_is_offered_on_its_own_page(tmp_path):
    with Stack(tmp_path, config=CONFIG, env={"HOOK_SECRET": SECRET}) as stack, Team(stack) as team:
        revision = team.published(text="They gave up.", session_ref=new_id("ref"))
        eventually(lambda: revision["id"] in listed(team))
        # In a thread, since another test may have left an event loop running in this one.
        at_once(1, lambda _: asyncio.run(queue_copies_ahead(stack, revision["session_id"])))
        assert revision["id"] not in listed(team)

        colleague, route = team.browser("researcher"), f"/revisions/{revision['id']}/second-review"
        assert route in colleague.get(f"/app/sessions/{revision['session_id']}").text
        assert colleague.get(f"/app{route}").status_code == 200


def test_the_queue_and_its_gauge_follow_what_is_published(tmp_path):
    with Stack(tmp_path, config=CONFIG, env={"HOOK_SECRET": SECRET}) as stack, Team(stack) as team:

        def holds(*revisions):
            eventually(lambda: listed(team) == [each["id"] for each in revisions])
            gauge = f"handoff_second_reviews_waiting {len(revisions)}.0"
            eventually(lambda: gauge in team.admin.get("/metrics").text)

        holds(first := team.published(text="They gave up."))
        second = ok(save(team.admin, first, title="Again"), 201)
        ok(approve(team.admin, second, destination="annex"), 201)  # So the first entry stays.
        holds(second)
        ok(team.admin.delete(f"/v1/revisions/{second['id']}/approval"), 202)
        holds(first)
        ok(team.admin.delete(f"/v1/revisions/{first['id']}/approval"), 202)
        holds()

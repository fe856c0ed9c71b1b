"""The list of second reviews shows the first 200. One behind those can still be given."""

import asyncio

import asyncpg

from benchmarks.publishing.copies import copy_session
from handoff_shared.values import new_id
from tests.approval.conftest import CONFIG
from tests.approval.team import Team, at_once, ok
from tests.ingest.senders import SECRET
from tests.support.stack import Stack
from tests.support.waiting import eventually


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

        def listed():
            waiting = ok(team.admin.get("/v1/second-reviews"))["waiting"]
            return [each["revision_id"] for each in waiting]

        revision = team.published(text="They gave up.", session_ref=new_id("ref"))
        eventually(lambda: revision["id"] in listed())
        # In a thread, since another test may have left an event loop running in this one.
        at_once(1, lambda _: asyncio.run(queue_copies_ahead(stack, revision["session_id"])))
        assert revision["id"] not in listed()

        colleague, route = team.browser("researcher"), f"/revisions/{revision['id']}/second-review"
        assert route in colleague.get(f"/app/sessions/{revision['session_id']}").text
        assert colleague.get(f"/app{route}").status_code == 200

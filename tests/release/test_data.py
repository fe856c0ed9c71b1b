"""A database that a release wrote opens whole, and its unfinished work carries on."""

import json
import re
from datetime import datetime

import asyncpg
import pytest

from handoff_cli.commands.migrate import migrate
from handoff_shared.clock import system_clock
from handoff_shared.connections.connection import Connection
from handoff_shared.connections.sealing import Keys
from handoff_shared.schema import text_columns
from handoff_shared.settings import ServiceName
from tests.release.archive import RELEASES, Release
from tests.release.office import REPOSITORY, office
from tests.support.repository import Repository
from tests.support.services import Clock, settings_for
from tests.support.waiting import eventually_async

CARRIES_ON = {
    "redacting": "in_review",
    "drafting": "in_review",
    "approved": "published",
    "outcome_unknown": "published",
    "retracting": "retracted",
}


def holds(now, then):
    """Later versions may add fields, and must keep the ones that there were."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_the_newest_release_has_a_session_in_each_state_that_it_knew():
    seen = json.loads(RELEASES[-1].read("seen.json"))
    sessions = [*seen["sessions"].values(), *seen["shown"]["bin"]["sessions"]]
    state = r'GET /v1/sessions/\{session_id\} 200 status is possibly "(\w+)"'
    known = re.findall(state, RELEASES[-1].read("surface.txt"))
    assert {session["status"] for session in sessions} == set(known)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.version)
async def test_it_opens_and_carries_on(release, database_url, tmp_path):
    seen, clock = json.loads(release.read("seen.json")), Clock()
    sessions = seen["sessions"]
    clock.ahead = datetime.fromisoformat(seen["at"]) - system_clock()
    clock.advance(3600)
    with Repository() as repository:
        for entry in seen["entries"].values():
            repository.plant(entry["collection"], entry).update(entry)
        db = await asyncpg.connect(database_url)
        await db.execute(release.read("database.sql").replace(REPOSITORY, repository.url))
        for service in ("approval", "ingest"):
            assert await db.fetchval(f"select count(*) from {service}.outbox where sent_at is null")
        await db.close()

        async with office(database_url, tmp_path, repository, now=clock) as desk:
            for name, then in sessions.items():
                now = await desk.session(then["id"], CARRIES_ON.get(name))
                assert name in CARRIES_ON or holds(now, then), name
                assert (await desk.call("GET", f"sessions/{then['id']}/history"))["trail"]
            for route, then in seen.get("shown", {}).items():
                then.pop("made_at", None)  # The time of the request, which is not stored.
                assert holds(await desk.call("GET", route), then), route
            assert "Owen" in str(
                await desk.call("GET", f"sessions/{sessions['held']['id']}/source")
            )
            receipt = await desk.call("GET", "participants/withdrawn/withdrawal")
            assert (receipt["outcome"], receipt["pending"]) == ("complete", [])
            assert (await desk.call("GET", "findings?q=invite"))["participants"] == 4
            for by in ("word", "meaning"):
                said = await eventually_async(
                    lambda by=by: desk.call("GET", f"passages?q=invite button&by={by}"),
                    lambda found: found["waiting"] == 1,  # The one that is held.
                    timeout_s=120,
                )
                assert sessions["published"]["id"] in {it["session_id"] for it in said["matches"]}

            reader = await asyncpg.connect(database_url)
            [asked] = await reader.fetch("select * from approval.change_requests")
            await reader.close()
            comments = f"sessions/{sessions['changes_requested']['id']}/comments"
            assert asked["comment_id"] == (await desk.call("GET", comments))["comments"][0]["id"]

            [parked] = sessions["parked"]["publications"]
            await desk.call("POST", f"actions/{parked['action_id']}/resume")
            await desk.approve(sessions["in_review"]["id"])
            for name in ("parked", "in_review"):
                await desk.session(sessions[name]["id"], "published")
            started = await desk.call("POST", "audits")
            audit = await eventually_async(
                lambda: desk.call("GET", f"audits/{started['id']}"),
                lambda each: each["finished_at"],
            )
            assert (audit["findings"], audit["checked"] > 0) == ([], True)
            assert (await desk.call("GET", "dead-letters"))["dead_letters"] == []

    for name in ("approved", "outcome_unknown", "parked", "in_review", "published"):
        assert len(repository.of(name)) == 1, name
    assert repository.of("approved")[0]["title"] == "Corrected"
    assert repository.of("retracting")[0]["retracted"]


async def test_s5_the_upgrade_drops_the_samples_of_text_that_0_1_0_gathered(database_url, tmp_path):
    listed = {(name, *each) for name in ServiceName for each in text_columns(name)}
    db = await asyncpg.connect(database_url)

    async def sampled():
        rows = await db.fetch("select schemaname, tablename, attname from pg_stats")
        return listed & set(map(tuple, rows))

    await db.execute(Release("0.1.0").read("database.sql"))
    await db.execute("analyze")
    assert ("ingest", "revisions", "reading") in await sampled()

    await migrate(list(ServiceName), settings_for(database_url, tmp_path))

    assert await sampled() == set()
    assert await db.fetchval("select true from ingest.jobs where queue = 'scrub'")
    await db.close()


def test_c2_a_connection_as_0_2_0_stored_it_keeps_its_secret_and_its_queue():
    stored = Connection(
        workspace_id="w",
        use="destination",
        name="n",
        address="a",
        settings={"api_url": "b"},
        sealed="0wgM5D+AZIivYO3NjVpEu6cavTngCjoxbccTXbAxodNEiYqk",
    )
    assert Keys(["k" * 32]).open(stored.sealed, stored.purpose) == "a-secret"
    assert stored.key == "w/n@4f7fc33fc43c"

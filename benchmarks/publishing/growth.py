"""How long the everyday reads take in a workspace with ten times the sessions and studies."""

import secrets
import statistics
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import asyncpg

from benchmarks.publishing.copies import PER_STUDY, copy_session, copy_study, id_in_copy
from benchmarks.publishing.system import Driver, reviewed_session
from benchmarks.study_reads import wait_until_indexed
from handoff_publisher import queries
from handoff_shared.database import Database
from handoff_shared.settings import ServiceName
from tests.support.stack import SERVICES, TRANSCRIPT, Stack
from tests.support.waiting import eventually

ROUNDS, REPEATS = 20, 5
RARE_IN = 1000
"""One session in this many holds the rare word, and another is in the bin."""
ERASED_IN = 10
"""There is one more, erased, for this many. Their receipts fill the bin's page at either size."""
RARE_TALK = f"{TRANSCRIPT}Maya Chen: Anything else?\nOwen Brandt: It is as slow as a zeppelin.\n"

Reads = dict[str, Callable[[], Awaitable[object]]]


class Originals(NamedTuple):
    study_id: str
    report_id: str
    usual: str
    rare: str
    binned: str


async def measure(drivers: Mapping[int, Driver]) -> dict[int, dict[str, float]]:
    """Median milliseconds, by the number of sessions and then by read. Each size has a Handoff."""
    async with AsyncExitStack() as stack:
        reads = {}
        for size, driver in drivers.items():
            originals = prepare(driver.stack)
            await sign_in(driver)
            await grow(driver.db, originals, range(size))
            reads[size] = await stack.enter_async_context(reading(driver, originals, size))
        return await _medians_ms(reads)


def prepare(stack: Stack) -> Originals:
    """A real study with a published report, and a real session of each kind."""
    plan = {"ref": f"group_{secrets.token_hex(4)}"}
    study = stack.client.post("/v1/studies", json=plan).raise_for_status().json()

    def published(text: str, transcript: str = TRANSCRIPT) -> str:
        revision = reviewed_session(stack, text, 3, study_ref=plan["ref"], transcript=transcript)
        stack.approve(revision, "fast")
        stack.wait_for_status(revision["session_id"])
        return str(revision["session_id"])

    def get(route: str) -> Any:
        return stack.client.get(route).raise_for_status().json()

    usual, route = published("Exports puzzle."), f"/v1/studies/{study['id']}/report"
    stack.client.post(f"{route}/drafts").raise_for_status()
    report = eventually(partial(get, route), lambda it: it["current_revision"], timeout_s=120)
    stack.approve(report["current_revision"], "fast")
    eventually(partial(get, route), lambda it: it["status"] == "published")

    rare = published("A zeppelin.", RARE_TALK)
    binned = reviewed_session(stack, study_ref=plan["ref"])["session_id"]
    wait_until_indexed(stack, study)
    stack.client.delete(f"/v1/sessions/{binned}").raise_for_status()
    return Originals(study["id"], report["id"], usual, rare, binned)


async def sign_in(driver: Driver) -> None:
    person = {"email": "a@example.org", "roles": ["researcher", "approver"]}
    async with driver.api.post("/v1/people", json=person) as reply:
        invitation = await reply.json()
    async with driver.api.post(invitation["link"], allow_redirects=False) as signed_in:
        cookies = [f"{name}={each.value}" for name, each in signed_in.cookies.items()]
    driver.api.headers["Cookie"] = "; ".join(cookies)


async def grow(db: asyncpg.Connection, originals: Originals, numbers: range) -> None:
    few = max(len(numbers) // RARE_IN, 1)
    await copy_study(db, originals.study_id, originals.report_id, numbers)
    await copy_session(db, originals.rare, numbers[:few])
    await copy_session(db, originals.binned, numbers[few : 2 * few])
    await copy_session(db, originals.usual, numbers[2 * few :])
    await db.execute(
        """
        insert into approval.sessions (id, workspace_id, study_ref, session_ref, participant_ref,
                                       created_at, deleted_at, erased_at)
        select id || 'e', workspace_id, study_ref, session_ref || 'e', participant_ref,
               created_at, clock_timestamp(), clock_timestamp()
        from approval.sessions where id = any($1)
        """,
        [id_in_copy(originals.usual, number) for number in numbers[::ERASED_IN]],
    )
    # The default share. Copies alone would all be in the sample, or none, as their original was.
    await db.execute(
        """
        delete from approval.second_reviews;
        insert into approval.second_reviews (revision_id, session_id, workspace_id, queued_at)
        select findings_revision_id, id, workspace_id, created_at from approval.sessions
        where findings_revision_id is not null and hashtext(id) % 20 = 0
        """
    )
    await db.execute("vacuum analyze")
    await db.execute("checkpoint")


@asynccontextmanager
async def reading(driver: Driver, originals: Originals, size: int) -> AsyncIterator[Reads]:
    async def get(url: str, *, showing: str = "") -> None:
        async with driver.api.get(url, allow_redirects=False) as reply:
            assert reply.status == 200
            assert showing in await reply.text(), f"{url} does not show {showing}"

    async def scrape() -> None:
        for service in SERVICES:
            await get(f"{connection['urls'][service]}/metrics")

    connection = driver.stack.connection
    study_id = id_in_copy(originals.study_id, size // PER_STUDY - 1)
    ref = await driver.db.fetchval("select ref from approval.studies where id = $1", study_id)
    last, study = id_in_copy(originals.usual, size - 1), f"/app/studies/{study_id}"
    first = id_in_copy(originals.usual, size - PER_STUDY)
    addresses = {
        "inbox": ("/app", "Older sessions"),
        "review page": (f"/app/sessions/{last}", "Exports puzzle."),
        "search, common word": ("/v1/findings?q=export", "Exports puzzle."),
        "search, rare word": ("/v1/findings?q=zeppelin", "A zeppelin."),
        "study page": (study, last),
        "grid page": (f"{study}/grid", "Exports puzzle."),
        "report's board": (f"{study}/report", first),
        "report, to read": (f"{study}/report/read", "Theme 1"),
        "bin": ("/app/bin", originals.binned),
        "search page, one study": (f"/app/search?q=invite&study={ref}", "<mark>"),
        "search page, common word": ("/app/search?q=invite", "<mark>"),
        "search page, rare word": ("/app/search?q=zeppelin", "<mark>"),
        "search page, by meaning": ("/app/search?q=a+hidden+button&by=meaning", "closest"),
        "findings of one study": (f"/v1/findings?q=export&study_ref={ref}", "Exports puzzle."),
    }
    async with Database.open(connection["database_url"], ServiceName.PUBLISHER) as publisher:
        yield {
            **{name: partial(get, url, showing=text) for name, (url, text) in addresses.items()},
            "claim query": lambda: queries.claim(publisher, "fast", 32, publisher.now()),
            "metrics scrape": scrape,
        }


async def _medians_ms(reads: Mapping[int, Reads]) -> dict[int, dict[str, float]]:
    """The sizes take turns at each read, so that the machine's changes of speed fall on both."""
    times = {size: {name: list[float]() for name in each} for size, each in reads.items()}
    for _, name, size, _ in product(range(ROUNDS), reads[min(reads)], reads, range(REPEATS)):
        began = time.perf_counter()
        await reads[size][name]()
        times[size][name].append(1000 * (time.perf_counter() - began))
    return {
        size: {name: statistics.median(each) for name, each in by_read.items()}
        for size, by_read in times.items()
    }

"""Handoff as `handoff up --bus kafka` runs it, and ways to load it."""

import asyncio
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import asyncpg
import psutil

from benchmarks.publishing.copies import copy_session, id_in_copy
from handoff_cli.local.ports import free_port
from handoff_shared.values import new_id
from tests.support.stack import Stack

PROTECTIONS = {
    "fast": "idempotency_key",
    "slow": "idempotency_key",
    "dead": "idempotency_key",
    "lossy_keyed": "idempotency_key",
    "lossy_unprotected": "none",
}
CLAIMS = 8
WORDS = "They looked for the button on the first page, gave up there, and tried the settings. "


@contextmanager
def running(repository: str) -> Iterator[Stack]:
    config = []
    for name, protection in PROTECTIONS.items():
        url = f"http://127.0.0.1:{free_port()}" if name == "dead" else repository
        table = {"kind": "http", "url": url, "collection": name, "protection": protection}
        config += [f"[destinations.{name}]", *(f"{key} = {each!r}" for key, each in table.items())]
    with (
        tempfile.TemporaryDirectory() as directory,
        Stack(directory, bus="kafka", config="\n".join(config)) as stack,
    ):
        stack.logs = lambda: ""
        yield stack


def reviewed_session(
    stack: Stack, text: str = WORDS * 5, claims: int = CLAIMS, **refs: str
) -> dict[str, Any]:
    """The revision of a new session. With the defaults, its entry is a little over 4 KB."""
    session_id = stack.upload(session_ref=new_id("ref"), participant_ref=new_id("ref"), **refs)
    draft = stack.wait_for_draft(session_id)
    claim = draft["summary"]["claims"][0]
    claim |= {"text": text, "evidence": claim["evidence"][:1]}
    return stack.edit(session_id, draft, claims=[claim] * claims)


@dataclass
class Driver:
    stack: Stack
    db: asyncpg.Connection
    api: aiohttp.ClientSession
    template: dict[str, Any]
    copies: int = 0
    cpu_ms: dict[str, float] = field(default_factory=dict)
    """For each publication of the latest drain, by process."""

    async def revisions(self, count: int) -> list[str]:
        numbers = range(self.copies, self.copies + count)
        self.copies += count
        await copy_session(self.db, self.template["session_id"], numbers)
        return [id_in_copy(self.template["id"], number) for number in numbers]

    async def approve(self, revision_id: str, destination: str) -> str:
        decision = {"digest": self.template["digest"], "destination": destination}
        async with self.api.post(f"/v1/revisions/{revision_id}/approval", json=decision) as reply:
            return (await reply.json())["action_id"]

    async def approve_many(self, count: int, destination: str) -> None:
        waiting = iter(await self.revisions(count))

        async def approver() -> None:
            for revision_id in waiting:
                await self.approve(revision_id, destination)

        await asyncio.gather(*(approver() for _ in range(4)))

    async def switch(self, destination: str, verb: str) -> None:
        async with self.api.post(f"/v1/destinations/{destination}/{verb}"):
            pass

    async def drain(self, count: int, *, beside: str | None = None) -> float:
        """Confirmed publications a second, from a backlog that starts in approval's outbox.

        `beside` names a paused destination whose own backlog is let go at the same moment.
        """
        await self._until_sent()
        async with self._holding_back():
            await self.approve_many(count, "fast")
            await self.db.execute("vacuum (analyze, skip_locked)")
            await self.db.execute("checkpoint")
            goal, before = await self._published() + count, cpu_seconds(self.stack)
            if beside:
                await self.switch(beside, "unpause")
            began = time.perf_counter()
        while await self._published() < goal:
            await asyncio.sleep(0.05)
        rate, after = count / (time.perf_counter() - began), cpu_seconds(self.stack)
        self.cpu_ms = {name: 1000 * (after[name] - before[name]) / count for name in after}
        return rate

    async def one_by_one(
        self, count: int, destination: str, pause_s: float
    ) -> dict[str, tuple[float, float]]:
        """For each action, when its approval was sent and when its confirmation had committed."""
        times = {}
        async with self._confirmations() as confirmed:
            for revision_id in await self.revisions(count):
                await asyncio.sleep(pause_s)
                began = time.time()
                action_id = await self.approve(revision_id, destination)
                times[action_id] = began, await asyncio.wait_for(confirmed.get(), 60)
        return times

    async def _until_sent(self) -> None:
        while await self.db.fetchval("select count(*) from approval.outbox where sent_at is null"):
            await asyncio.sleep(0.05)

    async def _published(self) -> int:
        return await self.db.fetchval(
            "select coalesce(sum(count), 0) from publisher.settled_counts"
            " where (destination, status) = ('fast', 'published')"
        )

    @asynccontextmanager
    async def _holding_back(self) -> AsyncIterator[None]:
        """Stops approval's relay, and the sweep that would otherwise find the backlog early."""
        holder = await asyncpg.connect(self.stack.connection["database_url"])
        await holder.execute(
            "begin; lock table publisher.sweep;"
            " select pg_advisory_lock(hashtext('handoff.relay.approval'))"
        )
        try:
            yield
        finally:
            await holder.close()

    @asynccontextmanager
    async def _confirmations(self) -> AsyncIterator[asyncio.Queue[float]]:
        """Postgres says when a confirmation commits. Polling for it would slow what is measured."""
        confirmed: asyncio.Queue[float] = asyncio.Queue()

        def listener(*_: object) -> None:
            confirmed.put_nowait(time.time())

        await self.db.add_listener("confirmed", listener)
        await self.db.execute(
            """
            create function announce() returns trigger language plpgsql
            as 'begin notify confirmed; return null; end';
            create trigger announce after insert or update on publisher.settled_counts
            for each row execute function announce()
            """
        )
        yield confirmed
        await self.db.execute("drop function announce cascade")
        await self.db.remove_listener("confirmed", listener)


@asynccontextmanager
async def driving(stack: Stack) -> AsyncIterator[Driver]:
    db = await asyncpg.connect(stack.connection["database_url"])
    headers = {"Authorization": f"Bearer {stack.token}"}
    async with aiohttp.ClientSession(stack.url, headers=headers, raise_for_status=True) as api:
        yield Driver(stack, db, api, reviewed_session(stack))
    await db.close()


def processes(stack: Stack) -> dict[str, list[psutil.Process]]:
    """Each service and server, with its children."""
    roots = {
        name: psutil.Process(pid)
        for name, pid in (stack.pids | stack.connection["servers"]).items()
    }
    return {name: [root, *root.children(recursive=True)] for name, root in roots.items()}


def cpu_seconds(stack: Stack) -> dict[str, float]:
    """With that of children that have ended, as Postgres's do."""
    return {
        name: sum(sum(process.cpu_times()[:4]) for process in family)
        for name, family in processes(stack).items()
    }

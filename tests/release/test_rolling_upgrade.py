"""On Kafka, replicas of 0.1.0 consume beside this version's, and pass over what is new to them."""

import asyncio
import subprocess
import sys
import uuid
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

import asyncpg
import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition

from handoff_approval.identity import provisioning
from handoff_cli.commands.migrate import migrate
from handoff_cli.local.files import tail
from handoff_cli.local.ports import free_port
from handoff_cli.services import builder
from handoff_shared.messaging.inbox import Subscription
from handoff_shared.settings import ServiceName
from tests.release.archive import Release
from tests.release.office import configuration, office_at
from tests.release.record import Recorder
from tests.release.test_previous_code import installed
from tests.support.remains import places_holding
from tests.support.repository import Repository
from tests.support.services import serving, settings_for
from tests.support.stack import TRANSCRIPT
from tests.support.waiting import eventually_async

pytestmark = pytest.mark.kafka

WORDS = {"erased": "quokka", "withdrawn": "axolotl", "relabelled": "narwhal", "removed": "pangolin"}
"""Each session says one that no other does."""
SPARED = {"ingest.revisions", "approval.removals"}
"""A removal leaves the raw text, and the list of what was removed."""


class Cluster:
    """Approval, the reconciler and the ingest that answers calls are this version's throughout."""

    def __init__(self, broker, database_url, directory, repository):
        # With one partition, a service's one consumer gets every event.
        kafka = {"bootstrap_servers": broker, "topic_prefix": uuid.uuid4().hex, "partitions": 1}
        self._port, self.loops, self.repository = free_port(), {}, repository
        urls = {"ingest": f"http://127.0.0.1:{self._port}"}
        self._values = configuration(repository) | {"kafka": kafka, "urls": urls}
        self.settings = settings_for(database_url, directory, bus="kafka", **self._values)

    def front(self):
        def ingest(context):
            """Another replica has the partitions."""
            return replace(builder("ingest")(context), subscription=Subscription.of({}))

        ports = self.settings.ports | {ServiceName.INGEST: self._port}
        doubles = self._builds("approval", "reconciler") | {ServiceName.INGEST: ingest}
        return serving(self.settings.model_copy(update={"ports": ports}), *doubles, doubles=doubles)

    def new(self, *names):
        return serving(self.settings, *names, doubles=self._builds(*names))

    @asynccontextmanager
    async def old(self, *names):
        directory = self.settings.data_dir / names[0]
        options = installed(Release("0.1.0"), self.settings, directory, self._values)
        command = [sys.executable, "-m", "handoff_cli", "serve", *names]
        with (
            (log := directory / "previous.log").open("wb") as output,
            subprocess.Popen(command, stderr=output, **options) as process,
        ):
            try:
                yield
            finally:
                process.terminate()
                await asyncio.to_thread(process.wait)
                print(tail(log, 40))

    def let_an_hour_pass(self):
        self.loops["unconfirmed erasures"].wake()

    async def has_consumed(self, source, *names):
        """With the offsets committed, so that their successors are not given those events."""
        kafka = self.settings.kafka
        partition = TopicPartition(kafka.topic(source), 0)
        for name in names:
            async with AIOKafkaConsumer(
                bootstrap_servers=kafka.bootstrap_servers,
                group_id=kafka.topic(name),
                enable_auto_commit=False,
            ) as onlooker:
                end = (await onlooker.end_offsets([partition]))[partition]
                await eventually_async(
                    lambda onlooker=onlooker: onlooker.committed(partition),
                    lambda offset, end=end: (offset or 0) >= end,
                    timeout_s=120,
                )

    def _builds(self, *names):
        def build(context):
            built = builder(context.db.service)(context)
            self.loops |= {each.name: each for each in built.loops}
            return built

        return dict.fromkeys(map(ServiceName, names), build)


@pytest.fixture
async def cluster(kafka, database_url, tmp_path):
    with Repository() as repository:
        cluster = Cluster(kafka, database_url, tmp_path, repository)
        await migrate(list(ServiceName), cluster.settings)
        yield cluster


@pytest.fixture
async def desk(cluster):
    async with cluster.front() as contexts:
        db = contexts["approval"].db
        workspace = await provisioning.ensure_workspace(db)
        admin = await provisioning.ensure_person(db, workspace, "ada@example.org", roles=["admin"])
        token = await provisioning.create_token(db, admin)
        async with office_at(cluster.settings.public_url, token) as opened:
            yield opened


@pytest.fixture
async def db(database_url):
    connection = await asyncpg.connect(database_url)
    yield connection
    await connection.close()


async def test_erasures_that_0_1_0_passed_over_finish_by_themselves(cluster, desk, db):
    async def tables_with(name):
        return {place.split()[-1] for place in await places_holding(db, WORDS[name])}

    async def confirmed(table, name, *services):
        column = "id" if table == "sessions" else "session_id"
        query = f"select erased_by from approval.{table} where {column} = $1"
        await eventually_async(
            lambda: db.fetchval(query, ids[name]),
            lambda erased_by: set(erased_by) == {"approval", *services},
            timeout_s=120,
        )

    async def outcomes():
        return {name: (await desk.call("GET", each))["outcome"] for name, each in receipts.items()}

    def with_vectors():
        return db.fetchval("select array(select distinct session_id from drafter.claim_vectors)")

    recorder = Recorder(cluster.repository)
    recorder.desk, ids = desk, recorder.ids
    async with cluster.new("drafter", "publisher"):
        for name, word in WORDS.items():
            await recorder.upload(name, text=TRANSCRIPT.replace("invite button", f"{word} button"))
        for session_id in ids.values():
            await desk.session(session_id, "in_review")
            await desk.approve(session_id)
            await desk.session(session_id, "published")
    assert set(await with_vectors()) == set(ids.values())

    async with AsyncExitStack() as ingest:
        async with cluster.old("drafter", "publisher"):
            async with cluster.old("ingest"):
                await desk.call("DELETE", f"sessions/{ids['erased']}")
                await desk.call("DELETE", f"sessions/{ids['erased']}?erase=true")
                terms = {"terms": [WORDS["removed"]]}
                removal = await desk.call("POST", f"sessions/{ids['removed']}/removals", json=terms)
                await confirmed("removals", "removed", "ingest")
                theirs = {"participant_ref": "withdrawn"}
                await desk.call("PATCH", f"sessions/{ids['relabelled']}", json=theirs)
                await desk.call("POST", "participants/withdrawn/withdrawal")
                receipts = {
                    "erased": f"sessions/{ids['erased']}/erasure",
                    "removed": f"removals/{removal['id']}",
                    "withdrawn": "participants/withdrawn/withdrawal",
                }

                # 0.1.0 knows this event, which was sent last.
                for name in ("withdrawn", "relabelled"):
                    await confirmed("sessions", name, "ingest", "drafter", "publisher")
                    assert ids[name] not in await with_vectors()
                for session_id in ids.values():
                    await eventually_async(
                        lambda session_id=session_id: db.fetchval(
                            "select status = 'retracted' from approval.publications"
                            " where session_id = $1",
                            session_id,
                        )
                    )
                await cluster.has_consumed("approval", "ingest", "drafter", "publisher")
                await confirmed("sessions", "erased")
                assert {"ingest.revisions", "drafter.drafts"} <= await tables_with("erased")
                assert set((await outcomes()).values()) == {"under_way"}

            # Now ingest erases, and it is its answer that the other two pass over.
            await ingest.enter_async_context(cluster.new("ingest"))
            cluster.let_an_hour_pass()
            await confirmed("sessions", "erased", "ingest")
            await cluster.has_consumed("ingest", "drafter", "publisher")
            await cluster.has_consumed("approval", "drafter", "publisher")
            for name in ("erased", "removed"):
                assert "drafter.drafts" in await tables_with(name)
            assert set((await outcomes()).values()) == {"under_way"}

        async with cluster.new("drafter", "publisher"):
            cluster.let_an_hour_pass()
            await eventually_async(outcomes, lambda each: set(each.values()) == {"complete"})
            for name in WORDS:
                await eventually_async(
                    lambda name=name: tables_with(name),
                    lambda found, name=name: found == (SPARED if name == "removed" else set()),
                    ignoring=asyncpg.UndefinedTableError,  # An index was rebuilt meanwhile.
                )
                assert WORDS[name] not in str(cluster.repository.entries)
            assert not await db.fetch(
                "select from ingest.revisions where redacted::text ~* $1", WORDS["removed"]
            )
            await eventually_async(with_vectors, lambda left: set(left) <= {ids["removed"]})
            assert await desk.call("GET", "dead-letters") == {"dead_letters": [], "unreachable": []}

            # What every service has confirmed is not asked for again.
            asked = "select count(*) from approval.outbox"
            before = await db.fetchval(asked)
            await cluster.loops["unconfirmed erasures"].turn()
            assert await db.fetchval(asked) == before

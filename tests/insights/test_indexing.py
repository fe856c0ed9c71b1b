"""The index when it is crowded, behind, or beside a busy drafter."""

from types import SimpleNamespace

import httpx2
import pytest
from fastapi import FastAPI

from handoff_approval.actors import Actor
from handoff_approval.insights import indexing, passage_search, scope
from handoff_approval.subjects import passages, store
from handoff_drafter import vectors
from handoff_shared import jobs
from handoff_shared.contracts.ingest import Transcript
from handoff_shared.database import Database
from handoff_shared.passages import Passage
from handoff_shared.settings import ServiceName

READER = Actor(id="me", workspace_id="ours", email="", name="", roles=["researcher"])


@pytest.fixture
async def ctx(database_url):
    async with Database.open(database_url, ServiceName.APPROVAL) as db:
        yield SimpleNamespace(db=db)


async def stored(ctx, name, text=None, *, workspace="ours", language="en"):
    """A prepared session, which is indexed if it is given a text."""
    async with ctx.db.transaction() as tx:
        await tx.execute(
            "insert into sessions (id, workspace_id, study_ref, session_ref, participant_ref,"
            " transcript_revision, prepared_revision, created_at)"
            " values ($1, $2, 'study', $1, $1, 1, 1, now())",
            name,
            workspace,
        )
        if text:
            said = Passage(id="p", speaker=None, role="participant", start=None, text=text)
            whole = Transcript(transcript_revision=1, passages=[said], digest="", language=language)
            await passages.put(tx, await store.find_session(tx, workspace, name), whole)


async def found(ctx, q):
    hits = await passage_search.search_passages(ctx, READER, q)
    return sorted(each.session_id for each in hits.matches), hits.complete


async def test_among_too_many_sessions_it_reads_those_that_have_the_words(ctx, monkeypatch):
    for module in (scope, passage_search):
        monkeypatch.setattr(module, "MOST_READ", 2)
    await stored(ctx, "a", "The zeppelins were not useful.")
    await stored(ctx, "b", "Die Rechnungen fehlen.", language="de")
    await stored(ctx, "c", "A zeppelin, in another workspace.", workspace="theirs")
    for name in "def":
        await stored(ctx, name, "Exports puzzle me.")

    assert await found(ctx, "zeppelin") == await found(ctx, '"not useful"') == (["a"], True)
    assert await found(ctx, "Rechnung") == (["b"], True)
    sessions, complete = await found(ctx, "export")
    assert (len(sessions), complete) == (2, False)


async def test_it_makes_up_for_a_release_that_knew_no_index(ctx):
    await stored(ctx, "unindexed")
    await stored(ctx, "indexed", "Exports puzzle me.")
    await stored(ctx, "erased", "Exports puzzle me.")
    await ctx.db.execute("update sessions set erased_at = now() where id = 'erased'")
    assert await ctx.db.fetchval("select array_agg(session_id) from passages") == ["indexed"]

    await indexing.sweep(ctx)

    ordered = await ctx.db.fetch("select queue, key from jobs order by queue")
    assert list(map(tuple, ordered)) == [("indexing", "unindexed"), ("scrub", "text")]


async def test_a_change_of_language_keeps_no_vector_of_the_other_model(ctx):
    text = "Die Rechnungen fehlen schon wieder."
    await stored(ctx, "a", text)
    [in_english] = await passages.unembedded(ctx.db, "ours", 9)
    await passages.put_vector(ctx.db, in_english, [1.0])
    said = Passage(id="p", speaker=None, role="participant", start=None, text=text)
    async with ctx.db.transaction() as tx:
        whole = Transcript(transcript_revision=2, passages=[said], digest="", language="de")
        await passages.put(tx, await store.find_session(tx, "ours", "a"), whole)

    await passages.put_vector(ctx.db, in_english, [1.0])  # It was on its way.

    assert [each.language for each in await passages.unembedded(ctx.db, "ours", 9)] == ["german"]


async def test_the_drafter_puts_drafts_before_the_index_but_not_before_a_search(database_url):
    async with Database.open(database_url, ServiceName.DRAFTER) as db:
        app = FastAPI()
        app.include_router(vectors.routes(db, "drafts"))
        client = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://drafter")

        async def embed(*texts, can_wait):
            wanted = {"texts": texts, "can_wait": can_wait}
            return (await client.post("/internal/vectors", json=wanted)).json()["vectors"]

        long = "We talked about it for a while. " * 25
        one, other = await embed(f"{long}It is costly.", f"{long}It is raining.", can_wait=True)
        assert one != other  # The end of a long passage counts.

        async with db.transaction() as tx:
            jobs.put(tx, "drafts", "order")
        assert await embed("It is costly.", can_wait=True) == []
        assert len(await embed("It is costly.", can_wait=False)) == 1

"""Revisions: the immutable versions of a subject's summary."""

from datetime import datetime
from enum import StrEnum

from handoff_approval import trail
from handoff_approval.actors import Actor
from handoff_approval.subjects import remainders, removals, sources, store, texts
from handoff_approval.subjects.subject import Subject
from handoff_approval.subjects.words import Checked
from handoff_approval.subjects.words import Cited as Cited
from handoff_approval.subjects.words import Words as Words
from handoff_shared.database import Queries, Transaction
from handoff_shared.problems import Problem
from handoff_shared.summary import Provenance
from handoff_shared.values import Value, digest, new_id


class Origin(StrEnum):
    DRAFTED = "drafted"
    TAKEN = "taken"
    """A person took a draft that was offered."""
    EDITED = "edited"
    CARRIED = "carried"
    """The same words, on a newer transcript."""
    REISSUED = "reissued"
    """The same words, to be approved afresh."""
    REMAINDER = "remainder"
    """A report, from those of its sessions that are neither erased nor in the bin."""


class Content(Checked):
    """What a new revision is made from."""

    draft_id: str | None
    editor_id: str | None
    """Who last changed its words, if anyone has since the draft."""
    provenance: Provenance


class Revision(Content):
    id: str
    session_id: str
    number: int
    digest: str
    origin: Origin
    author_id: str | None
    as_of: datetime
    """A draft that was asked for before this is late."""
    created_at: datetime


async def find(db: Queries, workspace_id: str, revision_id: str, *, erased: int = 410) -> Revision:
    row = await db.fetchrow(
        """
        select revisions.*, body from revisions
        join sessions on sessions.id = session_id left join texts on texts.id = revisions.id
        where workspace_id = $1 and revisions.id = $2
          and (deleted_at is null or erased_at is not null)
        """,
        workspace_id,
        revision_id,
    )
    if row is None:
        raise Problem(404, "There is no such revision.")
    words = await sources.visible(db, texts.parse(row["body"], Words, erased))
    return Revision(**row, **dict(words))


async def current(db: Queries, subject: Subject) -> Revision | None:
    if subject.erased_at or subject.current_revision_id is None:
        return None
    [row] = await db.fetch(
        "select * from revisions left join texts using (id, session_id) where id = $1",
        subject.current_revision_id,
    )
    return Revision(**row, **dict(texts.parse(row["body"], Words)))


async def before_remainders(db: Queries, report: Subject) -> Revision:
    """The latest that a person or a draft made, with any session that is now in the bin."""
    [row] = await db.fetch(
        "select * from revisions join texts using (id, session_id)"
        " where session_id = $1 and origin <> $2 order by number desc limit 1",
        report.id,
        Origin.REMAINDER,
    )
    return Revision(**row, **row["body"])


async def regains_a_session(db: Queries, revision: Revision) -> bool:
    """Whether it is a remainder that was made because a session came back from the bin."""
    if revision.origin is not Origin.REMAINDER:
        return False
    body = await db.fetchval(
        "select body from revisions join texts using (id, session_id)"
        " where session_id = $1 and number = $2",
        revision.session_id,
        revision.number - 1,
    )
    return body is not None and not set(revision.source_ids) <= set(Words(**body).source_ids)


async def append(
    tx: Transaction,
    locked: Subject,
    content: Content,
    origin: Origin,
    author: Actor | None,
    as_of: datetime | None = None,
) -> Revision:
    """It supersedes the older revisions, which can then not be approved (A4)."""
    now = tx.now()
    content = await _cleared(tx, locked, content, author)
    approved = [content.summary, content.transcript_revision, content.provenance]
    count = await tx.fetchval("select count(*) from revisions where session_id = $1", locked.id)
    revision = Revision(
        **{name: getattr(content, name) for name in Content.model_fields},
        id=new_id("rev"),
        session_id=locked.id,
        number=count + 1,
        digest=digest([*approved, content.roster] if content.roster else approved),
        origin=origin,
        author_id=author and author.id,
        as_of=as_of or now,
        created_at=now,
    )
    await texts.put(tx, locked, revision.id, Words(**dict(content)))
    await store.note_prepared(tx, locked.id, content.transcript_revision)
    await tx.execute(
        "insert into revisions select * from jsonb_populate_record(null::revisions, $1)",
        revision.model_dump(exclude=set(Words.model_fields)),
    )
    await store.note_revision(tx, revision.id)
    await trail.record(
        tx,
        author or locked.workspace_id,
        f"revision.{origin}",
        locked.id,
        revision=revision.id,
        number=revision.number,
    )
    return revision


async def _cleared(
    tx: Transaction, locked: Subject, content: Content, author: Actor | None
) -> Content:
    """A person may approve what they save unseen, so their words are refused and never changed."""
    admitted = await sources.admit(tx, locked, content)
    if author and admitted.source_ids != content.source_ids:
        raise Problem(409, "One of its sessions has just been erased or deleted. Look again.")
    content = remainders.marked(admitted)
    words = Words(**await removals.cleared(tx, locked, Words(**dict(content))))
    if author and words.summary != content.summary:
        pairs = enumerate(zip(words.summary.claims, content.summary.claims, strict=True), start=1)
        where = next((f"Claim {n}" for n, (new, old) in pairs if new != old), "The summary")
        raise Problem(422, f"{where} has words that were removed everywhere. Take them out first.")
    return content.model_copy(update=dict(words))


def require_base(subject: Subject, based_on: str | None) -> None:
    """Two editors never overwrite each other."""
    subject.require_intact(409)
    if based_on != subject.current_revision_id:
        raise Problem(
            409,
            "This is not based on the current revision. Look at what changed, and save again.",
            current_revision_id=subject.current_revision_id,
        )


class PastRevision(Value):
    id: str
    number: int
    digest: str
    transcript_revision: int
    origin: Origin
    author: str | None
    provenance: Provenance
    created_at: datetime


async def of_subject(db: Queries, subject_id: str) -> list[PastRevision]:
    rows = await db.fetch(
        """
        select revisions.*, people.name as author from revisions
        left join people on people.id = author_id where session_id = $1 order by number
        """,
        subject_id,
    )
    return [PastRevision(**row) for row in rows]

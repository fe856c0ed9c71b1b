"""The `passages` and `indexed_transcripts` tables: a copy of each current transcript, to search.

Ingest has the original, so the copy can be dropped at any time and made again.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from handoff_approval.subjects import vectors
from handoff_approval.subjects.subject import Subject
from handoff_shared import jobs, languages
from handoff_shared.contracts.ingest import Transcript
from handoff_shared.database import Queries, Transaction
from handoff_shared.passages import Passage, Role
from handoff_shared.terms import Terms
from handoff_shared.values import Section


class _Search(Section):
    configuration: str


QUEUE = "indexing"
LANGUAGES = {code: each.configuration for code, each in languages.load("search", _Search).items()}
"""Postgres's text search configurations, by ISO 639 code."""
UNSTEMMED = "simple"
"""For any other language."""
FEWEST_WORDS = 4
"""To be found by meaning. "Yeah, exactly." is a little like everything."""


class Unembedded(NamedTuple):
    session_id: str
    passage_id: str
    text: str
    language: str


def is_multilingual(language: str | None) -> bool:
    """Whether the vectors of a transcript with this configuration are the multilingual model's."""
    return language != LANGUAGES["en"]


def answers(passages: Iterable[Passage]) -> Iterator[tuple[Passage, str | None]]:
    """Each passage that is not the interviewer's, with what the interviewer had last said."""
    asked = None
    for each in passages:
        if each.role is Role.INTERVIEWER:
            asked = each.text
        else:
            yield each, asked


def order(tx: Transaction, workspace_id: str, session_id: str, due: datetime | None = None) -> None:
    """Asks for the copy to be brought up to date."""
    jobs.put(tx, QUEUE, session_id, due=due, workspace_id=workspace_id)


async def put(tx: Transaction, locked: Subject, transcript: Transcript) -> None:
    """A passage whose words and language are unchanged keeps its vector."""
    language = LANGUAGES.get(transcript.language, UNSTEMMED)
    rows = [
        {
            "passage_id": each.id,
            "position": position,
            "start": each.start,
            "by_participant": each.role is Role.PARTICIPANT,
            "awaits_vector": len(each.text.split()) >= FEWEST_WORDS,
            "text": each.text,
            "asked": asked,
        }
        for position, (each, asked) in enumerate(answers(transcript.passages))
    ]
    await tx.execute(
        """
        delete from passages where session_id = $1 and (
            (passage_id, text) not in
                (select passage_id, text from jsonb_populate_recordset(null::passages, $2))
            or $3 <> (select language from indexed_transcripts where session_id = $1)
        )
        """,
        locked.id,
        rows,
        language,
    )
    await tx.execute(
        """
        insert into passages
        select $1, passage_id, $2, position, start, by_participant, awaits_vector, null,
               searchable($3, array[text], 'D', 'C'), text, asked
        from jsonb_populate_recordset(null::passages, $4)
        on conflict (session_id, passage_id) do update set
            position = excluded.position, start = excluded.start, asked = excluded.asked,
            by_participant = excluded.by_participant, document = excluded.document
        """,
        locked.id,
        locked.workspace_id,
        language,
        rows,
    )
    await tx.execute(
        """
        insert into indexed_transcripts values ($1, $2, $3, array_to_tsvector(array(
            select distinct unnest(tsvector_to_array(document)) from passages where session_id = $1
        )))
        on conflict (session_id) do update set
            transcript_revision = $2, language = $3, vocabulary = excluded.vocabulary
        """,
        locked.id,
        transcript.transcript_revision,
        language,
    )


async def unembedded(db: Queries, workspace_id: str, limit: int) -> list[Unembedded]:
    """The newest session's first."""
    rows = await db.fetch(
        "select session_id, passage_id, text, language"
        " from passages join indexed_transcripts using (session_id)"
        " where workspace_id = $1 and awaits_vector order by session_id desc limit $2",
        workspace_id,
        limit,
    )
    return [Unembedded(*row) for row in rows]


async def has_multilingual(db: Queries, session_ids: Sequence[str]) -> bool:
    rows = await db.fetch(
        "select distinct language from indexed_transcripts where session_id = any($1)", session_ids
    )
    return any(is_multilingual(language) for (language,) in rows)


async def put_vector(db: Queries, passage: Unembedded, vector: Sequence[float]) -> None:
    """It changes nothing if the passage has since been corrected or erased."""
    await db.execute(
        "update passages set awaits_vector = false, sketch = $5::text::varbit, vector = $6"
        " where (session_id, passage_id, text) = ($1, $2, $3)"
        " and $4 = (select language from indexed_transcripts where session_id = $1)",
        *passage,
        vectors.sketch(vector),
        vectors.pack(vector),
    )


async def erase(tx: Transaction, locked: Subject) -> None:
    await tx.execute("delete from passages where session_id = $1", locked.id)
    await tx.execute("delete from indexed_transcripts where session_id = $1", locked.id)


async def erase_words(tx: Transaction, locked: Subject, words: Terms) -> None:
    """Words cannot be taken out of a vector, so the whole copy is made afresh."""
    await erase(tx, locked)
    order(tx, locked.workspace_id, locked.id)

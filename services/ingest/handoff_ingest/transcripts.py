"""Makes revisions, from files and from researchers' corrections, and releases held ones."""

import asyncio
from collections.abc import Sequence
from datetime import datetime

from handoff_ingest import doubts, exposure, labels, removals, sessions
from handoff_ingest.corrections import corrected, gone_back
from handoff_ingest.doubts import Asking
from handoff_ingest.erasure import (
    erase_words,
    exclude_erasure,
    file_was_erased,
    has_withdrawn,
    spellings,
)
from handoff_ingest.files import File
from handoff_ingest.redacting import Redacting
from handoff_ingest.redaction import Policy
from handoff_ingest.revisions import Content, Revision, Session, policy_for
from handoff_ingest.settings import IngestSettings
from handoff_ingest.studies import study_or_new
from handoff_shared import pseudonyms
from handoff_shared.contracts.ingest import (
    Correction,
    Filing,
    Labels,
    Origin,
    Relabelling,
    TranscriptPrepared,
    TranscriptReceived,
    Upload,
)
from handoff_shared.database import Transaction
from handoff_shared.problems import Problem
from handoff_shared.service import Context
from handoff_shared.terms import key_of


async def lock_file(tx: Transaction, workspace_id: str, digest: str) -> None:
    """Copies of one file take turns, so that the second knows of the first."""
    await exclude_erasure(tx, workspace_id)
    await tx.execute("select pg_advisory_xact_lock(hashtextextended($1, 0))", digest)


class Transcripts:
    def __init__(self, context: Context[IngestSettings], redacting: Redacting) -> None:
        self._db, self._peers, self._now = context.db, context.peers, context.now
        self._redacting = redacting

    async def upload(self, workspace_id: str, filing: Filing, file: File) -> Upload:
        asking = await self.asking(workspace_id, filing, file)
        async with self._db.transaction() as tx:
            return await self.store(tx, workspace_id, filing, file, self._now(), asking)

    async def asking(self, workspace_id: str, filing: Filing, file: File) -> Asking | None:
        if not filing.asks:
            return None
        exposed = await exposure.foreseen(self._peers, workspace_id, filing, file.reading)
        return Asking(filing.confirmed, exposed)

    async def store(
        self,
        tx: Transaction,
        workspace_id: str,
        origin: Origin,
        file: File,
        arrived_at: datetime,
        asking: Asking | None = None,
    ) -> Upload:
        await lock_file(tx, workspace_id, file.digest)
        typed, origin = origin, await _spelt_as_stored(tx, workspace_id, origin)
        if await has_withdrawn(tx, workspace_id, origin.participant_ref):
            raise Problem(
                409,
                f"Participant {origin.participant_ref} withdrew consent, so nothing more is stored "
                "under that reference. If they take part again, give them a new one.",
            )
        session = await sessions.claim(tx, workspace_id, origin)
        current = await sessions.revision(tx, session) if session.current_revision else None
        copies = await sessions.holding_file(tx, workspace_id, file.digest)
        duplicate = doubts.duplicate(session, copies)
        warnings = [*file.reading.warnings, *(each.text for each in duplicate)]
        if await file_was_erased(tx, workspace_id, file.digest):
            warnings.append(
                "This file was erased before, when a participant withdrew consent"
                " or a session was deleted."
            )
        if origin != typed:
            warnings.append(
                f"{typed.participant_ref} is taken to be participant {origin.participant_ref}."
            )
        if current and current.file_digest == file.digest:
            if current.consent_ref != origin.consent_ref:
                warnings.append(f"Nothing changed, so the consent stays {current.consent_ref}.")
            return unchanged(session, current).model_copy(update={"warnings": warnings})
        namesake = await doubts.namesake(tx, session)
        if asking:
            asking.require_answer([*doubts.replacement(session), *duplicate, *namesake])
        content = Content(
            consent_ref=origin.consent_ref,
            file_digest=file.digest,
            file_arrived_at=arrived_at,
            reading=file.reading.model_copy(update={"warnings": warnings}),
            own_policy=current.own_policy if current else Policy(),
        )
        stored = await self._append(tx, session, content)
        return stored if asking else stored.warning(*(each.text for each in namesake))

    async def correct(self, workspace_id: str, session_id: str, correction: Correction) -> Upload:
        session = await sessions.find(self._db, workspace_id, session_id)
        _require_current(session, correction.based_on)
        base = start = await sessions.revision(self._db, session)
        if correction.back_to:
            start = gone_back(base, await sessions.revision(self._db, session, correction.back_to))
        content = corrected(start, correction)
        if content == base and not base.has_older_redaction:
            study = await study_or_new(self._peers, workspace_id, session.study_ref)
            if base.applied_policy == policy_for(study, base.own_policy):
                return unchanged(session, base)
        async with self._db.transaction() as tx:
            await exclude_erasure(tx, workspace_id)
            session = await sessions.find(tx, workspace_id, session_id, lock=True)
            _require_current(session, correction.based_on)
            return await self._append(tx, session, content)

    async def apply_lists(self, workspace_id: str, session_id: str) -> Upload:
        """A transcript that would read the same keeps its revision and summary."""
        session = await sessions.find(self._db, workspace_id, session_id)
        base = await sessions.revision(self._db, session)
        if not await self.is_behind(session, base):
            return unchanged(session, base)
        return await self.correct(workspace_id, session_id, Correction(based_on=base.number))

    async def is_behind(self, session: Session, revision: Revision) -> bool:
        """Whether its study's present lists or language could change it."""
        study = await study_or_new(self._peers, session.workspace_id, session.study_ref)
        policy = policy_for(study, revision.own_policy)
        return await asyncio.to_thread(removals.could_change, revision, policy)

    async def remove_everywhere(
        self, workspace_id: str, session_id: str, terms: Sequence[str]
    ) -> Upload:
        async with self._db.transaction() as tx:
            await exclude_erasure(tx, workspace_id)
            session = await sessions.find(tx, workspace_id, session_id, lock=True)
            await erase_words(tx, session, terms)
            base = await sessions.revision(tx, session)
            known = set(map(key_of, base.own_policy.erased))
            if not (added := [term for term in terms if key_of(term) not in known]):
                return unchanged(session, base)
            policy = base.own_policy.model_copy(update={"erased": base.own_policy.erased + added})
            return await self._append(tx, session, base.model_copy(update={"own_policy": policy}))

    async def relabel(self, workspace_id: str, session_id: str, change: Relabelling) -> Labels:
        """A session that moves is redacted again, if its new study's rules call for that."""
        study = change.study_ref and await study_or_new(self._peers, workspace_id, change.study_ref)
        async with self._db.transaction() as tx:
            await exclude_erasure(tx, workspace_id)
            before = await sessions.find(tx, workspace_id, session_id, lock=True)
            session = await labels.change(tx, before, change)
            if study and session.study_ref != before.study_ref:
                base = await sessions.revision(tx, session)
                if base.applied_policy != policy_for(study, base.own_policy):
                    await self._append(tx, session, base)
            return await labels.of(tx, await sessions.find(tx, workspace_id, session_id))

    async def release(self, workspace_id: str, session_id: str, number: int) -> None:
        async with self._db.transaction() as tx:
            session = await sessions.find(tx, workspace_id, session_id, lock=True)
            _require_current(session, number)
            revision = await sessions.revision(tx, session)
            if revision.digest is None:
                raise Problem(409, "This revision is not redacted yet, so it cannot be released.")
            if revision.state == "held":
                await tx.execute(
                    "update revisions set state = 'prepared', reason = null"
                    " where (session_id, number) = ($1, $2)",
                    session.id,
                    number,
                )
                fields = session.event_fields(number) | {"received_at": revision.received_at}
                tx.emit(TranscriptPrepared(**fields, digest=revision.digest))

    async def _append(self, tx: Transaction, session: Session, content: Content) -> Upload:
        number = session.current_revision + 1
        await tx.execute(
            """
            with advanced as (update sessions set current_revision = $2 where id = $1)
            insert into revisions (session_id, number, received_at, consent_ref, file_digest,
                                   file_arrived_at, reading, own_policy, raw_erased)
            values ($1, $2, $3, $4, $5, $6, $7, $8, $9)
            """,
            session.id,
            number,
            self._now(),
            content.consent_ref,
            content.file_digest,
            content.file_arrived_at,
            content.reading,
            content.own_policy,
            content.raw_erased,
        )
        self._redacting.request(tx, session, number)
        tx.emit(TranscriptReceived(**session.event_fields(number)))
        return _receipt(session, number, content, created=True)


async def _spelt_as_stored(tx: Transaction, workspace_id: str, origin: Origin) -> Origin:
    # Two spellings of a new pseudonym take turns, so that the second finds the first.
    await tx.execute(
        "select pg_advisory_xact_lock(hashtextextended($1, 1))", origin.participant_ref.lower()
    )
    ref = pseudonyms.match(
        origin.participant_ref, *await spellings(tx, workspace_id, origin.participant_ref)
    )
    return origin.model_copy(update={"participant_ref": ref})


def unchanged(session: Session, revision: Revision) -> Upload:
    return _receipt(session, revision.number, revision, created=False)


def _receipt(session: Session, number: int, content: Content, *, created: bool) -> Upload:
    return Upload(
        session_id=session.id,
        transcript_revision=number,
        created=created,
        participant_ref=session.participant_ref,
        format=content.reading.format,
        warnings=content.reading.warnings,
    )


def _require_current(session: Session, number: int) -> None:
    if session.erased:
        raise sessions.erased(session)
    if session.deleted_at:
        raise Problem(409, "This session is in the bin. Restore it first.")
    if number != session.current_revision:
        raise Problem(
            409,
            f"The transcript is now at revision {session.current_revision}, not {number}. "
            "Look at that one first.",
        )

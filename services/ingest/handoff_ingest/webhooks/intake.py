"""Stores a delivery, and downloads its file if it gave only an address."""

import logging
from datetime import datetime

from handoff_ingest.erasure import exclude_erasure
from handoff_ingest.files import file_digest
from handoff_ingest.settings import IngestSettings
from handoff_ingest.webhooks import deliveries
from handoff_ingest.webhooks.deliveries import Delivery
from handoff_ingest.webhooks.downloads import (
    DownloadFailed,
    DownloadTooLarge,
    fetch,
    require_captions,
)
from handoff_ingest.webhooks.payloads import Download, Payload
from handoff_shared.clock import after
from handoff_shared.database import Transaction
from handoff_shared.jobs import Job, Queue
from handoff_shared.problems import Problem
from handoff_shared.service import Context
from handoff_shared.values import Value, digest, new_id

log = logging.getLogger(__name__)

GIVE_UP_AFTER_S = 24 * 60 * 60
"""The life of Zoom's download token."""


class Acknowledgement(Value):
    id: str
    repeat: bool


async def _fingerprint(content: bytes | Download) -> str:
    return await file_digest(content) if isinstance(content, bytes) else digest(content.url)


class Intake:
    def __init__(self, context: Context[IngestSettings], admitting: Queue) -> None:
        self._db, self._now, self._sources = context.db, context.now, context.settings.webhooks
        self._admitting = admitting
        self.queue = Queue(context.db, "download", self._download)

    async def receive(self, source: str, payload: Payload) -> Acknowledgement:
        """On return, the delivery has been committed."""
        settings, content = self._sources[source], payload.content
        workspace_id, study_ref = settings.workspace, payload.refs.study_ref
        refs = payload.refs.model_copy(update={"study_ref": study_ref or settings.default_study})
        is_file = isinstance(content, bytes)
        fingerprint = await _fingerprint(content)
        async with self._db.transaction() as tx:
            await exclude_erasure(tx, workspace_id)
            is_erased = await deliveries.has_tombstone(tx, workspace_id, fingerprint, refs)
            state = "erased" if is_erased else "admitting" if is_file else "downloading"
            delivery_id = await tx.fetchval(
                """
                insert into deliveries (
                    id, workspace_id, source, delivery_key, received_at, digest, state,
                    title, file, download, study_ref, session_ref, participant_ref, consent_ref
                )
                values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
                on conflict (workspace_id, source, delivery_key) do nothing
                returning id
                """,
                *(
                    new_id("dlv"),
                    workspace_id,
                    source,
                    payload.key,
                    self._now(),
                    fingerprint,
                    state,
                ),
                None if is_erased else payload.title,
                content if state == "admitting" else None,
                content if state == "downloading" else None,
                *(refs.study_ref, refs.session_ref, refs.participant_ref, refs.consent_ref),
            )
            if delivery_id is None:
                return await self._repeat(tx, source, payload, fingerprint)
            if not is_erased:
                queue = self._admitting if is_file else self.queue
                queue.put(tx, delivery_id, workspace_id, workspace_id=workspace_id)
        return Acknowledgement(id=delivery_id, repeat=False)

    async def _repeat(
        self, tx: Transaction, source: str, payload: Payload, fingerprint: str
    ) -> Acknowledgement:
        workspace_id = self._sources[source].workspace
        delivery_id, first_fingerprint = await tx.fetchval(
            "select (id, digest) from deliveries"
            " where (workspace_id, source, delivery_key) = ($1, $2, $3)",
            workspace_id,
            source,
            payload.key,
        )
        if not isinstance(payload.content, Download):
            if fingerprint != first_fingerprint:
                raise Problem(409, "That delivery id was used for another file. Give a new one.")
        # A repeat may bring a fresh address or token for a file that could not be fetched.
        elif await tx.fetchval(
            "update deliveries set state = 'downloading', download = $2"
            " where id = $1 and is_open and file is null returning true",
            delivery_id,
            payload.content,
        ):
            self.queue.put(tx, delivery_id, workspace_id, workspace_id=workspace_id)
        return Acknowledgement(id=delivery_id, repeat=True)

    async def _download(self, job: Job) -> datetime | None:
        delivery = await deliveries.find(self._db, job.data, job.key)
        if delivery.download is None:
            return None
        source = self._sources.get(delivery.source)
        try:
            file = await fetch(delivery.download, source.download_hosts if source else [])
            if source and source.scheme == "zoom":
                require_captions(file)
        except DownloadFailed as failure:
            return await self._failed(job, delivery, failure)
        await self._keep(delivery, file)
        return None

    async def _failed(
        self, job: Job, delivery: Delivery, failure: DownloadFailed
    ) -> datetime | None:
        log.warning("A transcript from %s could not be fetched. %s", delivery.source, failure)
        waited = (self._now() - job.created_at).total_seconds()
        if waited > GIVE_UP_AFTER_S or isinstance(failure, DownloadTooLarge):
            await deliveries.hold(self._db, delivery, f"{failure} Upload the transcript instead.")
            return None
        await self._db.execute(
            "update deliveries set reason = $2 where id = $1 and state = 'downloading'",
            delivery.id,
            f"{failure} Handoff keeps trying.",
        )
        return after(self._now(), min(max(waited / 2, 2), 900))

    async def _keep(self, delivery: Delivery, file: bytes) -> None:
        workspace_id, fingerprint = delivery.workspace_id, await file_digest(file)
        async with self._db.transaction() as tx:
            await exclude_erasure(tx, workspace_id)
            if await deliveries.has_tombstone(tx, workspace_id, fingerprint, delivery.refs):
                await deliveries.close(tx, delivery, "erased")
            elif await tx.fetchval(
                """
                update deliveries
                set state = 'admitting', file = $2, digest = $3, download = null, reason = null
                where id = $1 and state = 'downloading' returning true
                """,
                delivery.id,
                file,
                fingerprint,
            ):
                self._admitting.put(tx, delivery.id, workspace_id, workspace_id=workspace_id)

"""Looks for each uncertain write, at once and then ever less often, until it is settled."""

import logging
from datetime import datetime

from handoff_reconciler.looking import look
from handoff_reconciler.metrics import LOOKS
from handoff_reconciler.publisher import fetch_action
from handoff_reconciler.settings import ReconcilerSettings
from handoff_shared.clock import after
from handoff_shared.contracts.publisher import ActionView, PublicationEvent, Status
from handoff_shared.contracts.reconciler import ReconciliationEscalated
from handoff_shared.database import Transaction
from handoff_shared.destinations.catalogue import Catalogue, PerDestination, locate
from handoff_shared.destinations.faults import LONGEST_WAIT_S
from handoff_shared.jobs import Job, Queue
from handoff_shared.service import Context

log = logging.getLogger(__name__)

FRESH_S = 1
SHORTEST_GAP_S = 0.25
LONGEST_GAP_S = 300
STRAGGLER_S = 86_400
"""How long a write that was declared absent is still watched for. The audit then takes over."""


def is_sought(action: ActionView, now: datetime) -> bool:
    mismatched = action.status is Status.PARKED and bool(action.entries and action.attempts)
    may_yet_land = any(
        each.declared_absent_by and now < after(each.send_by, STRAGGLER_S)
        for each in action.attempt_log
    )
    return action.operation == "publish" and (
        action.may_have_been_saved or mismatched or may_yet_land
    )


class Watcher:
    def __init__(self, context: Context[ReconcilerSettings], catalogue: Catalogue) -> None:
        self._context, self._catalogue = context, catalogue
        self._quiet_until: dict[str, datetime] = {}
        self._queues = PerDestination(
            catalogue,
            lambda name, _: Queue(context.db, f"watch.{name}", self.watch, concurrency=8),
        )
        self._elsewhere = Queue(context.db, "watch", self.watch)
        self.loops = [self._queues, self._elsewhere]

    async def on_doubt(self, tx: Transaction, event: PublicationEvent) -> None:
        publication = event.publication
        await self.start(tx, event.workspace_id, publication.destination, publication.action_id)

    async def start(
        self, tx: Transaction, workspace_id: str, destination: str, action_id: str
    ) -> None:
        queue = (
            self._queues.get(await self._catalogue.key(workspace_id, destination))
            or self._elsewhere
        )
        queue.put(tx, action_id, {"workspace_id": workspace_id}, workspace_id=workspace_id)

    async def _key(self, action: ActionView) -> str:
        """Of its destination, which may be newer than this replica's catalogue."""
        place = (action.workspace_id, action.destination, action.destination_address)
        if (key := locate(await self._catalogue.settings(), *place)) != action.destination:
            await self._catalogue.refresh(within_s=FRESH_S if key else 0)
        return locate(await self._catalogue.settings(), *place) or action.destination

    async def watch(self, job: Job) -> datetime | None:
        """The action is fetched at each look, so it does not matter how stale the event was."""
        now = self._context.now()
        action = await fetch_action(self._context.peers, job.data["workspace_id"], job.key)
        if action is None or not is_sought(action, now):
            return None
        last = action.attempt_log[-1]
        since = max(each.ended_at or each.started_at for each in action.attempt_log)
        key = await self._key(action)
        settings = (await self._catalogue.settings()).get(key)
        escalate_at = after(since, settings.escalate_after_s if settings else 0)

        asked = last.retry_after and min(last.retry_after, after(since, LONGEST_WAIT_S))  # P19
        quiet = filter(None, [asked, self._quiet_until.get(key)])
        quiet_until = max(quiet, default=now)  # P11
        report = None
        if quiet_until <= now:
            seen = await look(self._catalogue, action)
            report = seen.report()
            LOOKS.labels(
                "unreadable" if seen.failure else report.result if report else "nothing"
            ).inc()
            if seen.failure:
                log.warning("Could not look for %s. %s", action.action_id, seen.failure.detail)
                if wait_s := seen.failure.retry_after_s:  # Nobody can lift this, so it is short.
                    self._quiet_until[key] = after(now, min(wait_s, LONGEST_GAP_S))

        unowned = action.status is Status.OUTCOME_UNKNOWN and not action.case_opened_at
        if report or (unowned and now >= escalate_at):
            escalation = ReconciliationEscalated(
                workspace_id=action.workspace_id,
                session_id=action.session_id,
                action_id=action.action_id,
                attempt_id=last.id,
            )
            async with self._context.db.transaction() as tx:
                tx.emit(report or escalation)

        waited = (now - since).total_seconds()
        again = max(after(now, min(max(waited / 3, SHORTEST_GAP_S), LONGEST_GAP_S)), quiet_until)
        return min(again, escalate_at) if unowned and now < escalate_at else again

"""Compares entries with approvals, in both directions (P20), on request and on a schedule.

An audit first lists each destination, and then takes each action. A job does one page at a turn.
"""

import asyncio
from collections import Counter
from contextlib import suppress
from datetime import datetime
from typing import Any

from handoff_reconciler.comparison import differences, stray_finding
from handoff_reconciler.listing import ListedPage, Lister
from handoff_reconciler.looking import Look, look
from handoff_reconciler.publisher import installation, list_actions
from handoff_reconciler.settings import ReconcilerSettings
from handoff_reconciler.watching import LONGEST_GAP_S, Watcher, is_sought
from handoff_shared.clock import after
from handoff_shared.contracts.publisher import ActionView, Status
from handoff_shared.contracts.reconciler import AuditFinding, Unlisted
from handoff_shared.database import Transaction
from handoff_shared.destinations.base import Destination
from handoff_shared.destinations.catalogue import Catalogue, locate
from handoff_shared.destinations.faults import DestinationError
from handoff_shared.jobs import Job, Queue
from handoff_shared.loops import Every
from handoff_shared.problems import Unavailable
from handoff_shared.service import Context
from handoff_shared.values import Value, new_id

EVERYONE = "*"
PAGE = 50
AT_ONCE = 4
MOST_PAGES = 10_000
MOST_WAITS = 10
CHECK_S = 10
UNLISTABLE = "It gives no list of its entries."
HAS_LISTED = "checked_by_workspace is not null and progress is not null"
"""Of an audit. Those of release 0.1.0 looked only for the entries of known actions."""


class Progress(Value):
    done: list[str] = []
    """The keys of the destinations that have been listed, or could not be."""
    listing: str | None = None
    """The destination that `cursor` and `pages` belong to."""
    cursor: str | None = None
    pages: int = 0
    waits: int = 0
    """How often the page in hand has been put off for a rate limit."""


class Auditor:
    def __init__(
        self, context: Context[ReconcilerSettings], catalogue: Catalogue, watcher: Watcher
    ) -> None:
        self._context, self._db = context, context.db
        self._catalogue, self._watcher = catalogue, watcher
        self._queue = Queue(context.db, "audit", self._audit_a_page)
        check_s = min(context.settings.audit_interval_s / 4, CHECK_S)
        self.loops = [self._queue, Every("audit schedule", check_s, self._start_if_due)]

    async def start(self, workspace_id: str) -> str:
        """Or join the one that is under way."""
        async with self._db.transaction() as tx:
            audit_id: str = await tx.fetchval(
                """
                insert into audits (id, workspace_id, started_at, checked_by_workspace)
                values ($1, $2, $3, '{}')
                on conflict (workspace_id) where finished_at is null do update set id = audits.id
                returning id
                """,
                new_id("aud"),
                workspace_id,
                self._db.now(),
            )
            owner = "" if workspace_id == EVERYONE else workspace_id
            self._queue.put(tx, audit_id, workspace_id=owner)
        return audit_id

    async def _start_if_due(self) -> None:
        """A restore may have lost actions, whose entries only a listing can find."""
        last, listed, running = await self._db.fetchval(
            f"select (max(started_at), max(started_at) filter (where {HAS_LISTED}),"
            " bool_or(finished_at is null)) from audits where workspace_id = $1",
            EVERYONE,
        )
        due = last is None or self._db.now() >= after(last, self._context.settings.audit_interval_s)
        if not due and not running:
            with suppress(Unavailable):
                restored_at = (await installation(self._context.peers)).restored_at
                due = restored_at is not None and (listed is None or restored_at > listed)
        if due:
            await self.start(EVERYONE)

    async def _audit_a_page(self, job: Job) -> datetime | None:
        audit = await self._db.fetchrow(
            "select id, workspace_id, started_at, cursor, progress, unlisted, checked_by_workspace"
            " from audits where id = $1 and finished_at is null",
            job.key,
        )
        if audit is None:
            return None
        progress, scope = Progress(**audit["progress"] or {}), audit["workspace_id"]
        await self._catalogue.refresh()
        everything = await self._catalogue.everywhere()
        keys = everything if scope == EVERYONE else await self._catalogue.keys(scope, retired=True)
        for key in sorted(keys.keys() - progress.done):
            if progress.listing != key:
                progress = Progress(done=progress.done, listing=key)
            return await self._list(job, audit, progress, key, everything[key])
        return await self._check_actions(job, audit, progress)

    async def _list(
        self, job: Job, audit: Any, progress: Progress, key: str, destination: Destination[Any]
    ) -> datetime:
        try:
            page = await Lister(self._context.peers, key, destination).page(progress.cursor)
        except DestinationError as error:
            if again := await self._put_off(job, progress, error.retry_after_s):
                return again
            page = ListedPage(None, failure=error)
        obstacle = UNLISTABLE if page is None else page.failure and page.failure.detail
        page = page or ListedPage(None)
        if page.next is not None and progress.pages >= MOST_PAGES:  # P19
            page.next, obstacle = None, f"Its list went on past {MOST_PAGES:,} pages."
        unlisted = {each["destination"]: Unlisted(**each) for each in audit["unlisted"]}
        if obstacle:
            unlisted[key] = Unlisted(destination=key, reason=obstacle)
        onward = Progress(
            done=progress.done, listing=key, cursor=page.next, pages=progress.pages + 1
        )
        async with self._db.transaction() as tx:
            job.fence(tx)
            await self._keep(tx, audit, key, page)
            if page.next is None and key not in unlisted:
                await tx.execute(
                    "delete from unexplained where destination = $1 and seen_at < $2",
                    key,
                    audit["started_at"],
                )
            await tx.execute(
                "update audits set progress = $2, unlisted = $3 where id = $1",
                job.key,
                Progress(done=[*progress.done, key]) if page.next is None else onward,
                list(unlisted.values()),
            )
        return self._db.now()

    async def _keep(self, tx: Transaction, audit: Any, key: str, page: ListedPage) -> None:
        await tx.executemany(
            "insert into listed values ($1, $2, $3, $4) on conflict do nothing",
            [(audit["id"], each.action_id, key, each.id) for each in page.explained],
        )
        for stray in page.strays:
            report = stray.report
            await tx.execute(
                """
                insert into unexplained values ($1, $2, $3, $4, $5)
                on conflict (destination, entry_id)
                do update set (workspace_id, entry, seen_at) = ($3, $4, $5)
                """,
                key,
                stray.entry.entry_id,
                report and report.workspace_id,
                stray.entry,
                tx.now(),
            )
            if report:
                tx.emit(report)
                if audit["workspace_id"] in (EVERYONE, report.workspace_id):
                    await _add_findings(tx, audit, [(report.workspace_id, stray_finding(stray))])

    async def _check_actions(self, job: Job, audit: Any, progress: Progress) -> datetime | None:
        scope = None if audit["workspace_id"] == EVERYONE else audit["workspace_id"]
        page = await list_actions(self._context.peers, scope, after=audit["cursor"], limit=PAGE)
        listed_whole = {*progress.done} - {each["destination"] for each in audit["unlisted"]}
        publications = [each for each in page.actions if each.operation == "publish"]
        looks = await self._look_at(audit, publications, listed_whole)
        waits = [seen.failure.retry_after_s or 0 for seen in looks if seen.failure]
        if again := await self._put_off(job, progress, max(waits, default=0)):
            return again

        now = self._db.now()
        # An unexplained entry has its finding from the listing.
        approved = [seen for seen in looks if not seen.action.unexplained]
        counts = Counter(seen.action.workspace_id for seen in approved)
        counted_before = audit["checked_by_workspace"]
        async with self._db.transaction() as tx:
            job.fence(tx)
            for seen in looks:
                action = seen.action
                if report := seen.report():
                    tx.emit(report)
                if is_sought(action, now):  # In case its event was lost.
                    await self._watcher.start(
                        tx, action.workspace_id, action.destination, action.action_id
                    )
            found = [(it.action.workspace_id, each) for it in approved for each in differences(it)]
            await _add_findings(tx, audit, found)
            await tx.execute(
                """
                update audits set cursor = $2, finished_at = $3, checked = checked + $4,
                                  checked_by_workspace = $5, progress = $6
                where id = $1
                """,
                job.key,
                page.next,
                None if page.next else now,
                counts.total(),
                None if counted_before is None else counts + Counter(counted_before),
                Progress(done=progress.done),
            )
            if not page.next:
                await tx.execute("delete from listed where audit_id = $1", job.key)
        return now if page.next else None

    async def _look_at(
        self, audit: Any, actions: list[ActionView], listed_whole: set[str]
    ) -> list[Look]:
        rows = await self._db.fetch(
            "select action_id, destination, array_agg(entry_id) from listed"
            " where audit_id = $1 and action_id = any($2) group by 1, 2",
            audit["id"],
            [each.action_id for each in actions],
        )
        listed = {(action_id, name): entry_ids for action_id, name, entry_ids in rows}
        turns = asyncio.Semaphore(AT_ONCE)

        known = await self._catalogue.settings()
        keys = {
            it.action_id: locate(known, it.workspace_id, it.destination, it.destination_address)
            for it in actions
        }

        async def in_turn(action: ActionView) -> Look:
            entry_ids = listed.get((action.action_id, key := keys[action.action_id]), [])
            # The listing has none of an action that was approved since, or that it did not know.
            whole = bool(entry_ids) and key in listed_whole
            async with turns:
                return await look(self._catalogue, action, entry_ids, listed_whole=whole)

        written = [
            each
            for each in actions
            if each.attempts or each.entries or (each.action_id, keys[each.action_id]) in listed
            # A removed destination is forgotten once it holds nothing (C1).
            if keys[each.action_id] or each.status not in (Status.RETRACTED, Status.CANCELLED)
        ]
        return await asyncio.gather(*map(in_turn, written))

    async def _put_off(self, job: Job, progress: Progress, wait_s: float | None) -> datetime | None:
        """A rate limit is no finding, so the page is done again; but not for ever (P19)."""
        if not wait_s or wait_s > LONGEST_GAP_S or progress.waits >= MOST_WAITS:
            return None
        waited = progress.model_copy(update={"waits": progress.waits + 1})
        await self._db.execute("update audits set progress = $2 where id = $1", job.key, waited)
        return after(self._db.now(), wait_s)


async def _add_findings(tx: Transaction, audit: Any, found: list[tuple[str, AuditFinding]]) -> None:
    """Each with its workspace, which alone may see it."""
    await tx.execute(
        "update audits set findings = findings || $2 where id = $1",
        audit["id"],
        [dict(finding) | {"workspace_id": workspace_id} for workspace_id, finding in found],
    )

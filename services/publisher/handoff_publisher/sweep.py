"""Compares the actions with approval's own record, and repairs any gap (M7, P15)."""

import asyncio
import logging
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from handoff_publisher import queries
from handoff_publisher.rules.ledger import Ledger
from handoff_publisher.settings import PublisherSettings
from handoff_publisher.store import Change, LedgerStore, withdrawal
from handoff_shared.clock import after
from handoff_shared.contracts.approval import Approval, ApprovalPage
from handoff_shared.destinations.catalogue import Catalogue
from handoff_shared.loops import Loop
from handoff_shared.peers import path
from handoff_shared.problems import OUTAGES
from handoff_shared.service import Context
from handoff_shared.settings import ServiceName

log = logging.getLogger(__name__)

OVERLAP_S = 600
"""Covers clocks that differ, and an approval that committed long after it was dated."""
USUAL_OVERLAP_S = 10
PAGE = 500
GIVE_WAY_S = 1
"""After an outage the events are only late, and racing them would do the work twice."""
LEFTOVERS = """
union select session_id from unproven_retractions
union select session_id from actions where unresolved_since is not null and status = 'parked'
"""


@dataclass
class Pass:
    began: datetime
    since: datetime | None
    from_kept_place: bool
    cursor: str | None = None
    left_gaps: bool = False


class Sweep(Loop):
    """A page at each turn. Most passes read only what has changed since the one before.

    After a start, and then once in each `OVERLAP_S`, a pass goes back to the place that is kept in
    the database, and moves it on. So an approval is read a few times, and then never again.
    """

    def __init__(
        self, context: Context[PublisherSettings], store: LedgerStore, catalogue: Catalogue
    ) -> None:
        super().__init__("sweep")
        self._context, self._db, self._store = context, context.db, store
        self._catalogue = catalogue
        self._pass: Pass | None = None
        self._last_began = context.now()
        self._went_back_at: datetime | None = None
        self._restore: datetime | None = None
        self._connections: str | None = None

    async def turn(self) -> float:
        await self._follow_connections()
        [(place, restore)] = await self._db.fetch(
            "select done_until, (select max(declared_at) from restores where not caught_up)"
            " from sweep"
        )
        if restore and restore != self._restore:
            await self._db.execute("update sweep set done_until = null")
            self._pass = self._went_back_at = None
        self._restore = restore
        self._pass = current = self._pass or await self._begin(None if restore else place)
        page = await self._context.peers.call(
            ServiceName.APPROVAL,
            "GET",
            path("approvals"),
            ApprovalPage,
            query={"after": current.cursor, "changed_since": current.since},
        )
        gaps = await self._gaps(page.approvals)
        current.left_gaps |= not await self._repair(gaps)
        if page.next:
            current.cursor = page.next
            return GIVE_WAY_S if gaps and not restore else 0
        await self._end(current)
        if restore:
            await self._db.execute(
                "update restores set caught_up = true where declared_at <= $1", restore
            )
            log.warning("Caught up after the restore; writing resumes")
            await self._store.resume()
        return self._context.settings.sweep_interval_s

    async def _begin(self, place: datetime | None) -> Pass:
        now, went_back_at = self._db.now(), self._went_back_at
        if went_back_at and went_back_at <= now < after(went_back_at, OVERLAP_S):
            begun = Pass(now, after(self._last_began, -USUAL_OVERLAP_S), from_kept_place=False)
        else:
            # A place in the future was kept by a fast clock, and says nothing of what was read.
            begun = Pass(now, place if place and place <= now else None, from_kept_place=True)
        settled = await self._settle_open_actions(
            everywhere=went_back_at is None, leftovers=begun.from_kept_place
        )
        withdrawn = await self._withdraw_what_quotes_the_erased()
        begun.left_gaps = not (settled and withdrawn)
        return begun

    async def _end(self, ended: Pass) -> None:
        if ended.left_gaps:
            self._went_back_at = None
        elif ended.from_kept_place:
            place = after(ended.began, -OVERLAP_S)
            await self._db.execute("update sweep set done_until = $1", place)
            self._went_back_at = ended.began
        self._pass, self._last_began = None, ended.began

    async def _gaps(self, approvals: list[Approval]) -> list[Approval]:
        withdrawn = await queries.approved(self._db, [each.action_id for each in approvals])
        return [
            each
            for each in approvals
            if each.action_id not in withdrawn or each.withdrawn > withdrawn[each.action_id]
        ]

    async def _repair(self, gaps: list[Approval]) -> bool:
        if gaps:
            log.info("The sweep found %d approvals or withdrawals ahead of any event", len(gaps))
        return await self._apply(
            [
                (each.subject_id, partial(Ledger.record, approval=each, event_id="sweep"))
                for each in gaps
            ]
        )

    async def _follow_connections(self) -> None:
        """P2: actions park when their destination moves, and carry on when it is put back."""
        if (stamp := self._catalogue.stamp) == self._connections:
            return
        rows = await self._db.fetch(
            "select distinct session_id from actions"
            " where unresolved_since is not null and (connection is not null or status = 'parked')"
        )
        await self._apply([(row["session_id"], Ledger.settle) for row in rows])
        self._connections = stamp

    async def _settle_open_actions(self, *, everywhere: bool, leftovers: bool) -> bool:
        """Those whose destination has no workers. After a start or a restore, all of them.

        A replica with an earlier release or configuration outlives this one's start. Its
        `leftovers` are not due, so no worker would come to them.
        """
        rows = await self._db.fetch(
            "select distinct session_id from actions"
            " where unresolved_since is not null and coalesce(connection, destination) <> all($1)"
            + (LEFTOVERS if leftovers else ""),
            [] if everywhere else list(await self._catalogue.everywhere()),
        )
        return await self._apply([(row["session_id"], Ledger.settle) for row in rows])

    async def _withdraw_what_quotes_the_erased(self) -> bool:
        rows = await queries.quoting_the_erased(self._db)
        return await self._apply([withdrawal(*row) for row in rows])

    async def _apply(self, changes: list[Change]) -> bool:
        """Says whether every one of them was made."""
        made_all = True
        for start in range(0, len(changes), PAGE):
            page = changes[start : start + PAGE]
            changing = (self._store.change(*change) for change in page)
            results = await asyncio.gather(*changing, return_exceptions=True)
            for (subject_id, _), result in zip(page, results, strict=True):
                if isinstance(result, OUTAGES):
                    raise result
                if isinstance(result, Exception):  # One subject must not stop the rest (P19).
                    log.error("The sweep could not settle %s", subject_id, exc_info=result)
                    made_all = False
        return made_all

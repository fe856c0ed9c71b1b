"""The one way in which actions change: apply a change to a subject's ledger, settle, and save.

A replica remembers the subjects that it is working on, and takes any other to be new. Saving checks
that under the subject's lock, so a wrong guess costs only a read and a second try.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from handoff_publisher import installation, metrics, queries, tables
from handoff_publisher.queries import Row
from handoff_publisher.rules.action import Action
from handoff_publisher.rules.ledger import Conditions, Ledger
from handoff_publisher.tables import Edits, Holds, Snapshot, Subject
from handoff_publisher.views import publication
from handoff_shared.batching import Batcher
from handoff_shared.clock import after
from handoff_shared.contracts.publisher import ANNOUNCEMENTS
from handoff_shared.database import Database, Queries, Transaction
from handoff_shared.destinations.catalogue import Catalogue
from handoff_shared.messaging.events import Event
from handoff_shared.problems import OUTAGES

T = TypeVar("T")
Change = tuple[str, Callable[[Ledger], Any]]
"""A subject's id, and what to do to its ledger. It may be run twice, so it does nothing else."""

SCHEDULE = {"due_at", "lease", "not_before", "connection"}
"""Changes to these alone are nobody else's business."""
MOST_REMEMBERED = 2000
MOST_READS = 10
"""A second is needed only if a hold begins or ends just after the first."""


class LedgerStore:
    def __init__(
        self, db: Database, catalogue: Catalogue, record: installation.InstallationRecord
    ) -> None:
        self.on_due: Callable[[str], object] = lambda destination: None
        """Called with a destination's key once there is new work for it."""
        self.address = record.address
        self._db, self._catalogue, self._high_water = db, catalogue, record.high_water
        self._batcher: Batcher[Change, Any] = Batcher(self._commit)
        self._remembered: dict[str, Subject] = {}
        self._holds: Holds | None = None

    async def change(self, subject_id: str, change: Callable[[Ledger], T]) -> T:
        """Returns once committed. Changes that are asked for together share a commit."""
        result: T = await self._batcher((subject_id, change))
        return result

    async def apply(self, tx: Transaction, changes: Sequence[Change]) -> list[Any]:
        """As a part of the caller's transaction."""
        results = await self._from_memory(tx, changes)
        return await self._from_a_read(tx, changes) if results is None else results

    async def claim(self, destination: str, limit: int, until: datetime) -> list[Action]:
        rows = await queries.claim(self._db, destination, limit, until, self.address)
        for row in rows:
            subject_id = row.action.approval.subject_id
            self._remember(subject_id, self._recall(subject_id), [row])
        return [row.action for row in rows]

    async def resume(self) -> None:
        """After a hold on every destination has ended."""
        for name in await self._catalogue.everywhere():
            self.on_due(name)

    async def _commit(self, changes: list[Change]) -> list[Any]:
        try:
            if results := await self._from_memory(self._db, changes):
                return results
            async with self._db.transaction() as tx:
                return await self._from_a_read(tx, changes)
        except OUTAGES:
            raise
        except Exception as error:
            if len(changes) == 1:
                return [error]
        # One change was refused. The others must not fail with it.
        return [result for change in changes for result in await self._commit([change])]

    async def _from_memory(self, db: Queries, changes: Sequence[Change]) -> list[Any] | None:
        if self._holds is None:
            return None
        snapshot = Snapshot({key: self._recall(key) for key, _ in changes}, self._holds)
        try:
            results, edits = await self._run(snapshot, changes)
        except Exception:  # A refusal counts only if it rests on what is really stored.
            return None
        return results if await self._save(db, snapshot, edits) else None

    async def _from_a_read(self, tx: Transaction, changes: Sequence[Change]) -> list[Any]:
        for _ in range(MOST_READS):
            # P21: an action that was settled before a restore was noticed would escape P15.
            await self._high_water.require_accounted_for(tx)
            snapshot = await tables.read(tx, {key for key, _ in changes}, self.address)
            self._holds = snapshot.holds
            results, edits = await self._run(snapshot, changes)
            if await self._save(tx, snapshot, edits):
                return results
        raise RuntimeError("The ledgers changed although they were locked.")

    async def _run(self, snapshot: Snapshot, changes: Sequence[Change]) -> tuple[list[Any], Edits]:
        began, destinations = time.monotonic(), await self._catalogue.settings()
        conditions = Conditions(self._db.now(), destinations, *snapshot.holds.conditions)

        async def settle(ledger: Ledger) -> None:
            # Nothing is parked for a destination that this replica has merely not heard of yet.
            if self._catalogue.follower and ledger.lacks_a_destination:
                await self._catalogue.refresh(within_s=time.monotonic() - began)
                newest = await self._catalogue.settings()
                ledger.conditions = replace(ledger.conditions, destinations=newest)
            ledger.settle()

        before: dict[str, Action] = {}
        ledgers: dict[str, Ledger] = {}
        for subject_id, subject in snapshot.subjects.items():
            before |= (actions := {key: row.action for key, row in subject.rows.items()})
            copies = {key: action.model_copy() for key, action in actions.items()}
            ledgers[subject_id] = Ledger(conditions, copies, subject.erased)
            if copies:  # First too, so that no change acts on a lease that has run out.
                await settle(ledgers[subject_id])
        results = []
        for subject_id, change in changes:
            results.append(change(ledgers[subject_id]))
            await settle(ledgers[subject_id])
        return results, _edits(ledgers, before, conditions.now)

    async def _save(self, db: Queries, snapshot: Snapshot, edits: Edits) -> bool:
        mark = await self._high_water.mark_to_hold()
        versions = await tables.save(db, snapshot, edits, self.address, mark)
        if versions is not None:
            db.after_commit(partial(self._committed, snapshot, edits, versions))
        return versions is not None

    def _committed(self, snapshot: Snapshot, edits: Edits, versions: dict[str, int]) -> None:
        for subject_id, ledger in edits.ledgers.items():
            saved = [
                Row(versions[key], it) for key, it in ledger.actions.items() if key in versions
            ]
            self._remember(subject_id, snapshot.subjects[subject_id], saved)
        for old, new in edits.actions:
            metrics.count_change(old, new)
            if new.due_at and not new.lease:
                self.on_due(new.queue)
        if edits.events:
            self._db.on_emit()

    def _recall(self, subject_id: str) -> Subject:
        return self._remembered.get(subject_id) or Subject()

    def _remember(self, subject_id: str, known: Subject, newer: list[Row]) -> None:
        """For as long as it has work that is due or under way, and is among the latest."""
        self._remembered.pop(subject_id, None)
        rows = known.rows | {row.action.id: row for row in newer}
        if any(row.action.due_at for row in rows.values()):
            self._remembered[subject_id] = Subject(rows, known.erased)
        if len(self._remembered) > MOST_REMEMBERED:
            del self._remembered[next(iter(self._remembered))]


def withdrawal(subject_id: str, action_id: str) -> Change:
    return subject_id, lambda ledger: ledger.withdraw(ledger.actions[action_id])


def _edits(ledgers: dict[str, Ledger], before: dict[str, Action], now: datetime) -> Edits:
    changed, events = [], []
    for new in (action for ledger in ledgers.values() for action in ledger.actions.values()):
        was = vars(old) if (old := before.get(new.id)) else {}
        differences = {
            name
            for name, value in vars(new).items()
            if value is not was.get(name) and value != was.get(name)
        }
        if differences:
            changed.append((old, new))
        if differences - SCHEDULE:
            # Later, even if a clock stepped back.
            new.updated_at = max(now, after(new.updated_at, 1e-6))
            if event := _announcement(old, new):
                events.append((event, new.traceparent))
    return Edits(ledgers, changed, events)


def _announcement(old: Action | None, new: Action) -> Event | None:
    worth_saying = old or new.reason or new.operation != "publish"
    # Approval has nothing to attach an unexplained entry's state to. It asks for those.
    if not worth_saying or new.unexplained or not (event := ANNOUNCEMENTS.get(new.status)):
        return None
    return event(
        workspace_id=new.approval.workspace_id,
        session_id=new.approval.subject_id,
        publication=publication(new),
    )

"""Ledgers in Postgres. One statement saves them, provided that nothing has changed meanwhile.

An action's `state` is always written whole, since a publisher of an earlier release may read it.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from handoff_publisher import installation, queries
from handoff_publisher.queries import Row
from handoff_publisher.rules.action import Action
from handoff_publisher.rules.ledger import Ledger
from handoff_shared.database import Queries, Transaction
from handoff_shared.messaging.events import Event
from handoff_shared.messaging.high_water import LACKS

HOLDS = f"""
select id,
       array(select (workspace_id, destination) from pauses order by 1),
       array(select destination from throttles where until > $2 order by 1),
       ({installation.RESTORED_AT}),
       exists(select from restores where not caught_up),
       ({installation.UNCONFIRMED}),
       coalesce(public_address <> $3, false),
       copied_at,
       copy_declared_by
from installation
"""
READ = f"""
select array(select ({queries.ACTION}) from actions where session_id = any($1)),
       array(select session_id from tombstones where session_id = any($1)),
       holds::text, holds.*
from ({HOLDS}) as holds
"""
UNCHANGED = f"""
select from ({HOLDS}) as holds
where holds::text = $4 and lock_ledgers($5) = $6 and ({LACKS}) is not true
"""


class Write(NamedTuple):
    """A part of the saving statement. Its `{rows}` are none unless all is unchanged."""

    columns: str
    sql: str


ACTIONS = Write(
    "id text, workspace_id text, session_id text, transcript_revision int, approved_revision int,"
    " operation text, destination text, target text, status text, withdrawn bool,"
    " unresolved_since timestamptz, case_opened_at timestamptz, duplicates int,"
    " due_at timestamptz, lease text, state json, connection text, source_ids text",
    """
    insert into actions ({names})
    select id, workspace_id, session_id, transcript_revision, approved_revision, operation,
           destination, target, status, withdrawn, unresolved_since, case_opened_at, duplicates,
           due_at, lease, state, connection, string_to_array(source_ids, ',')
    from {rows}
    on conflict (id) do update set
        (transcript_revision, approved_revision, connection) = (
            excluded.transcript_revision, excluded.approved_revision, excluded.connection
        ),
        (status, withdrawn, unresolved_since, case_opened_at, duplicates, due_at, lease, state) = (
            excluded.status, excluded.withdrawn, excluded.unresolved_since, excluded.case_opened_at,
            excluded.duplicates, excluded.due_at, excluded.lease, excluded.state
        ),
        source_ids = nullif(coalesce(excluded.source_ids, actions.source_ids), array[]::text[]),
        -- A mark may claim any id for any subject. The null refuses the whole change.
        session_id = case when actions.session_id = excluded.session_id then actions.session_id end
    returning id, action_version(state, due_at, lease) as version
    """,
)
FROZEN = Write("action_id text, body bytea", "insert into requests select * from {rows}")
SPENT = Write("id text", "delete from requests where action_id = any(array(select id from {rows}))")
COUNTS = Write(
    "destination text, status text, count bigint",
    "insert into settled_counts select * from {rows} on conflict (destination, status)"
    " do update set count = settled_counts.count + excluded.count",
)
THROTTLES = Write(
    "destination text, until timestamptz",
    "insert into throttles select destination, max(until) from {rows} group by 1 order by 1"
    " on conflict (destination) do update set until = greatest(throttles.until, excluded.until)",
)
OUTBOX = Write(
    "created_at timestamptz, workspace_id text, key text, body text",
    "insert into outbox ({names}) select * from {rows}",
)


@dataclass
class Subject:
    """As it was committed. Its actions never change: a ledger is given copies."""

    rows: dict[str, Row] = field(default_factory=dict)
    erased: bool = False


class Holds(NamedTuple):
    version: str
    conditions: Sequence[Any]
    """Those members of `Conditions` that Postgres keeps."""


class Snapshot(NamedTuple):
    subjects: Mapping[str, Subject]
    holds: Holds

    def versions(self) -> Iterator[str]:
        """In the words of `lock_ledgers`."""
        for subject_id, subject in self.subjects.items():
            yield from (f"{key}@{row.version}" for key, row in subject.rows.items())
            if subject.erased:
                yield subject_id


@dataclass
class Edits:
    """What some changes made of a snapshot."""

    ledgers: Mapping[str, Ledger]
    actions: Sequence[tuple[Action | None, Action]]
    """Each one that differs: as it was, and as it is."""
    events: Sequence[tuple[Event, str | None]]


async def read(tx: Transaction, subject_ids: Collection[str], address: str | None) -> Snapshot:
    """They stay locked, so only the holds can change before they are saved."""
    await tx.execute("select lock_ledgers($1)", subject_ids)
    [(rows, erased, version, *conditions)] = await tx.fetch(READ, subject_ids, tx.now(), address)
    subjects = {each: Subject(erased=each in erased) for each in subject_ids}
    for row in queries.parse(rows):
        subjects[row.action.approval.subject_id].rows[row.action.id] = row
    return Snapshot(subjects, Holds(version, conditions))


async def save(
    db: Queries, snapshot: Snapshot, edits: Edits, address: str | None, mark: datetime | None
) -> dict[str, int] | None:
    """The saved actions' new versions. None, with nothing saved, if the snapshot is out of date.

    So too if the database lacks this high-water mark (P21).
    """
    now = db.now()
    writes = {write: rows for write, rows in _writes(edits, now).items() if rows}
    saved = await db.fetchrow(
        _statement(*writes),
        mark,
        now,
        address,
        snapshot.holds.version,
        list(snapshot.subjects),
        sorted(snapshot.versions()),
        *(column for rows in writes.values() for column in zip(*rows, strict=True)),
    )
    return None if saved is None else dict(*saved)


def _writes(edits: Edits, now: datetime) -> dict[Write, Sequence[Sequence[object]]]:
    counts: Counter[tuple[str, str]] = Counter()
    for old, new in edits.actions:
        for action, delta in ((old, -1), (new, 1)):
            if action and action.status.settled:
                counts[action.approval.destination, action.status] += delta
    spent = {new.id for _, new in edits.actions if new.withdrawn or new.status.settled}
    ledgers = edits.ledgers.values()
    frozen = [each for ledger in ledgers for each in ledger.requests.items()]
    return {
        ACTIONS: [_row(old, new) for old, new in edits.actions],
        FROZEN: [(action_id, body) for action_id, body in frozen if action_id not in spent],
        SPENT: [(action_id,) for action_id in spent],
        COUNTS: sorted((*key, delta) for key, delta in counts.items() if delta),
        THROTTLES: [each for ledger in ledgers for each in ledger.throttles.items()],
        OUTBOX: [
            (now, event.workspace_id, event.key, event.encode(now, trace))
            for event, trace in edits.events
        ],
    }


@cache
def _statement(*writes: Write) -> str:
    parts, parameter = [f"unchanged as materialized ({UNCHANGED})"], count(7)
    for number, write in enumerate(writes):
        columns = dict(column.split() for column in write.columns.split(","))
        names = ", ".join(columns)
        arrays = ", ".join(f"${next(parameter)}::{kind}[]" for kind in columns.values())
        rows = f"unchanged, unnest({arrays}) as given ({names})"
        parts.append(f"write{number} as ({write.sql.format(names=names, rows=rows)})")
    versions = "array(select (id, version) from write0)" if ACTIONS in writes else ""
    return f"with {', '.join(parts)} select {versions} from unchanged"


def _row(old: Action | None, action: Action) -> tuple[object, ...]:
    approval = action.approval
    since = approval.approved_at if action.operation == "publish" else action.created_at
    same_sources = action.source_ids == (old.source_ids if old else ())
    return (
        action.id,
        approval.workspace_id,
        approval.subject_id,
        approval.lineage.transcript_revision,
        approval.lineage.approved_revision,
        action.operation,
        approval.destination,
        action.target,
        action.status,
        action.withdrawn,
        None if action.status.settled else since,
        action.case_opened_at,
        max(len(action.standing_entries) - 1, 0),
        action.due_at,
        action.lease,
        action.model_dump_json(exclude={"due_at", "lease"}, exclude_defaults=True),
        action.connection,
        None if same_sources else ",".join(action.source_ids),
    )

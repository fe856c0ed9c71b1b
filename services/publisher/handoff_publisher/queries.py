"""Reading actions, and leasing those that are due. Any other change goes through `LedgerStore`."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from asyncpg import Record

from handoff_publisher.rules.action import Action
from handoff_shared.contracts.publisher import Status
from handoff_shared.database import Database, Queries
from handoff_shared.problems import Problem
from handoff_shared.values import new_id

ACTION = "action_version(state, actions.due_at, lease), state, actions.due_at, lease"
"""The schedule is kept out of the state, so that a claim need not rewrite that."""


class Row(NamedTuple):
    version: int
    """A hash of the row, so it changes whoever writes the row, an earlier release included."""
    action: Action


async def claim(
    db: Database, destination: str, limit: int, until: datetime, address: str | None = None
) -> list[Row]:
    """This commit need not wait for the disk: a lease that a crash forgets opens no attempt."""
    rows = await db.fetch(
        f"""
        update actions set lease = $4, due_at = $5
        where id = any(array(
            select id from claimable where destination = $1 and due_at <= $2 and free_at <= $2
            and (only_under <> $6) is not true
            order by due_at limit $3 for update skip locked
        ))
        returning {ACTION}, set_config('synchronous_commit', 'off', true)
        """,
        destination,
        db.now(),
        limit,
        new_id("lease"),
        until,
        address,
    )
    return parse(rows)


async def next_due(db: Database, destination: str, address: str | None) -> datetime | None:
    due: datetime | None = await db.fetchval(
        "select free_at from claimable where destination = $1 and (only_under <> $2) is not true"
        " order by due_at limit 1",
        destination,
        address,
    )
    return due


async def frozen_request(db: Database, action_id: str) -> bytes | None:
    body: bytes | None = await db.fetchval(
        "select body from requests where action_id = $1", action_id
    )
    return body


async def get(db: Database, workspace_id: str, action_id: str) -> Action:
    rows = await db.fetch(
        f"select {ACTION} from actions where (workspace_id, id) = ($1, $2)", workspace_id, action_id
    )
    if not rows:
        raise Problem(404, "There is no such action.")
    return parse(rows)[0].action


async def approved(db: Queries, action_ids: Sequence[str]) -> dict[str, bool]:
    """Those of these actions that an approval explains, and whether each is withdrawn."""
    rows = await db.fetch(
        "select id, withdrawn from actions where id = any($1) and approved_revision > 0", action_ids
    )
    return {row["id"]: row["withdrawn"] for row in rows}


async def subjects(db: Queries, action_ids: Sequence[str]) -> dict[str, str]:
    """Of those of these actions that exist."""
    rows = await db.fetch("select id, session_id from actions where id = any($1)", action_ids)
    return {row["id"]: row["session_id"] for row in rows}


async def quoting_the_erased(db: Queries, also: Sequence[str] = ()) -> list[Record]:
    """The subject and id of each standing action that draws on an erased session, or on these.

    Approval withdraws those that it knows. A restore may have made it forget some (P20, R4).
    """
    return await db.fetch(
        "select session_id, id from actions where source_ids is not null and not withdrawn and ("
        " source_ids && $1"
        " or exists (select from tombstones where tombstones.session_id = any(source_ids)))",
        also,
    )


async def search(
    db: Database,
    *,
    workspace_id: str | None = None,
    status: Status | None = None,
    destination: str | None = None,
    subject_id: str | None = None,
    source_id: str | None = None,
    cases: bool = False,
    after: str | None = None,
    limit: int | None = None,
) -> list[Action]:
    given = {
        "workspace_id =": workspace_id,
        "status =": status,
        "destination =": destination,
        "session_id =": subject_id,
        "source_ids @>": source_id and [source_id],
        "id <": after,
    }
    filters = {test: value for test, value in given.items() if value}
    where = [f"{test} ${number}" for number, test in enumerate(filters, 2)]
    if cases:
        where.append("case_opened_at is not null")
    if status and not status.settled:
        where.append("unresolved_since is not null")  # Implied, but it picks the small index.
    rows = await db.fetch(
        f"select {ACTION} from actions where {' and '.join(where) or 'true'}"
        " order by id desc limit $1",
        limit,
        *filters.values(),
    )
    return [row.action for row in parse(rows)]


def parse(records: Sequence[Any]) -> list[Row]:
    rows = []
    for version, state, due_at, lease, *_ in records:
        action = Action.model_validate_json(state)
        action.due_at, action.lease = due_at, lease
        # The state has no event id, and a new one would make an amendment's approval differ.
        action.approval = action.approval.model_copy(update={"event_id": action.source_event_id})
        rows.append(Row(version, action))
    return rows

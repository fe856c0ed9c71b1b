"""The publisher's latest word on each approval."""

from collections.abc import Sequence
from contextlib import suppress

from handoff_approval.context import ApprovalContext
from handoff_approval.publishing import second_reviews
from handoff_approval.publishing.announcements import announce_publications
from handoff_approval.subjects import store
from handoff_approval.subjects.subject import Subject
from handoff_shared.contracts.approval import Approval
from handoff_shared.contracts.publisher import ActionPage, ActionView, Publication, Status
from handoff_shared.database import Queries, Transaction
from handoff_shared.peers import path
from handoff_shared.problems import Unavailable
from handoff_shared.settings import ServiceName

GLANCE_S = 1
"""A page waits no longer than this for a state fresher than the last event."""


def not_yet_received(approval: Approval) -> Publication:
    return Publication(
        action_id=approval.action_id,
        operation="publish",
        revision_id=approval.revision_id,
        destination=approval.destination,
        status=Status.PENDING,
        attempts=0,
        destination_id=None,
        destination_url=None,
        owner=None,
        reason=None,
        case_opened_at=None,
        may_have_been_saved=False,
        updated_at=approval.approved_at,
    )


async def known(db: Queries, subject_id: str) -> list[Publication]:
    """Oldest first."""
    rows = await db.fetch(
        """
        select terms, state from approvals left join publications using (action_id)
        where approvals.session_id = $1 order by approved_at
        """,
        subject_id,
    )
    return [
        Publication(**state) if state else not_yet_received(Approval(**terms))
        for terms, state in rows
    ]


async def kinds_used(db: Queries, entries: Sequence[Publication]) -> list[tuple[str, str]]:
    """The name and kind of each destination that these were approved for."""
    rows = await db.fetch(
        "select distinct destination, terms ->> 'destination_kind' from approvals"
        " where action_id = any($1) and terms ->> 'destination_kind' <> '' order by 1, 2",
        [each.action_id for each in entries],
    )
    return [(name, kind) for name, kind in rows]


async def refresh(ctx: ApprovalContext, subject: Subject) -> None:
    """Ask the publisher about unfinished work, some of whose states pass without an event."""
    held = {each.action_id: each for each in await known(ctx.db, subject.id)}
    if all(each.status.settled and not _lacks_condition(each) for each in held.values()):
        return
    with suppress(Unavailable):
        changes: list[tuple[str, Publication]] = []
        restated: list[tuple[str, Publication]] = []
        for action in await actions(ctx, subject, GLANCE_S):
            state, was = Publication(**dict(action)), held.get(action.action_id)
            if was and state != was:
                # Nobody is told again of what is only described more fully.
                is_old = was.status.settled and state.updated_at == was.updated_at
                (restated if is_old else changes).append((subject.id, state))
        if changes or restated:
            async with ctx.db.transaction() as tx:
                await record(ctx, tx, changes)
                await _keep(tx, restated)


def _lacks_condition(entry: Publication) -> bool:
    """Release 0.1.0 did not say whether an entry was still intact, and no event will now."""
    is_out = entry.status in (Status.PUBLISHED, Status.SUPERSEDED)
    return is_out and not entry.condition and not entry.removal


async def actions(ctx: ApprovalContext, subject: Subject, timeout_s: float = 5) -> list[ActionView]:
    """Oldest first, with marks and retractions."""
    return await _search(ctx, subject, "session_id", timeout_s)


async def of_reports_on(
    ctx: ApprovalContext, session: Subject, timeout_s: float
) -> list[ActionView]:
    """The actions of each report that draws on it, even if a restore has lost their approvals."""
    found = await _search(ctx, session, "draws_on", timeout_s)
    return [each for each in found if store.is_report(each.session_id)]


async def _search(
    ctx: ApprovalContext, subject: Subject, by: str, timeout_s: float
) -> list[ActionView]:
    page = await ctx.peers.call(
        ServiceName.PUBLISHER,
        "GET",
        path("workspaces", subject.workspace_id, "actions"),
        ActionPage,
        query={by: subject.id, "limit": 500},
        timeout_s=timeout_s,
    )
    return page.actions[::-1]


async def record(
    ctx: ApprovalContext, tx: Transaction, changes: Sequence[tuple[str, Publication]]
) -> None:
    """Pairs of a subject's id and a state, in any order. The latest state of each action stands."""
    ordered = sorted(changes, key=lambda pair: pair[1].updated_at)
    await announce_publications(ctx, tx, ordered)
    states = await _keep(tx, ordered)
    published = [each.revision_id for each in states if each.status is Status.PUBLISHED]
    await second_reviews.sample(ctx, tx, published)


async def _keep(
    tx: Transaction, ordered: Sequence[tuple[str, Publication]]
) -> Sequence[Publication]:
    """Returns the last state of each publication."""
    latest = {each.action_id: (key, each) for key, each in ordered if each.operation == "publish"}
    if not latest:
        return []
    subject_ids, states = zip(*latest.values(), strict=True)
    await store.lock_all(tx, subject_ids)
    await tx.execute(
        """
        insert into publications
        select state ->> 'action_id', session_id, state ->> 'status', state,
               (state ->> 'updated_at')::timestamptz
        from rows from (unnest($1::text[]), jsonb_array_elements($2)) as latest (session_id, state)
        on conflict (action_id) do update
        set status = excluded.status, state = excluded.state, updated_at = excluded.updated_at
        where publications.updated_at <= excluded.updated_at
        """,
        subject_ids,
        states,
    )
    await store.note_publications(tx, subject_ids)
    return states

"""Carries out the studies' retention terms: first a warning, and then the erasure (L6)."""

from datetime import datetime
from itertools import product
from typing import get_args

from handoff_approval import trail
from handoff_approval.actors import READERS, Actor
from handoff_approval.context import ApprovalContext
from handoff_approval.notifications import outbox
from handoff_approval.notifications.messages import Occurrence, Topic
from handoff_approval.sessions import deleting, whole_study
from handoff_approval.sessions.overview import Listed
from handoff_approval.studies import studies
from handoff_approval.studies.plan import Study
from handoff_approval.studies.retention import Notice, Retention, Scope, Term, notice_for
from handoff_approval.subjects import removals, store
from handoff_approval.subjects.session import Session
from handoff_shared.contracts.approval import ErasureRequested
from handoff_shared.contracts.ingest import ErasureReason, RawTextErased
from handoff_shared.database import Transaction
from handoff_shared.erasure import scrub_after
from handoff_shared.problems import Problem
from handoff_shared.summary import Label
from handoff_shared.values import Value

SWEEP_S = 300


class RetentionChange(Retention):
    based_on: Label | None = None
    """The `version` of the terms that you saw. If given, it must still be current."""


class Expiry(Listed):
    scope: Scope
    due_at: datetime


class Expiries(Value):
    expiries: list[Expiry]


async def set_retention(
    ctx: ApprovalContext, actor: Actor, study_id: str, change: RetentionChange
) -> Study:
    """Nothing is erased until 14 days after its warning, even if its term has already ended."""
    await whole_study.for_its_researcher(ctx, actor, study_id)
    retention = Retention(**dict(change))
    async with ctx.db.transaction() as tx:
        study = await studies.by_id(tx, actor.workspace_id, study_id, lock=True)
        if change.based_on not in (None, study.retention.version) and retention != study.retention:
            raise Problem(409, "Someone changed these terms while your page was open. Reload it.")
        await studies.put_retention(tx, study, retention)
        await trail.record(
            tx,
            actor,
            "retention.set",
            study=study.id,
            **{scope: str(term or "kept") for scope, term in retention},
        )
    await _review(ctx, actor.workspace_id, study.ref)
    return await studies.get_study(ctx, actor, study_id)


async def list_expiries(
    ctx: ApprovalContext, actor: Actor, session_id: str | None = None
) -> Expiries:
    """What is about to be erased under a retention term, the soonest first."""
    actor.require(*READERS)
    rows = await ctx.db.fetch(
        """
        select sessions.*, scope, due_at from expiries
        join sessions on sessions.id = session_id
        join studies on studies.id = study_id and ref = study_ref
        where sessions.workspace_id = $1 and erased_at is null
          and session_id = coalesce($2, session_id)
        order by due_at, session_id limit 1000
        """,
        actor.workspace_id,
        session_id,
    )
    return Expiries(expiries=[Expiry(**row) for row in rows])


async def sweep(ctx: ApprovalContext) -> None:
    await deleting.empty_bin(ctx)
    for workspace_id, ref in await ctx.db.fetch(
        "select workspace_id, ref from studies where retention is not null"
        " union select workspace_id, study_ref from expiries join sessions on id = session_id"
    ):
        for session, scope in await _review(ctx, workspace_id, ref):
            await _expire(ctx, session, scope)


async def raw_text_erased(tx: Transaction, event: RawTextErased) -> None:
    await store.lock(tx, event)
    if await store.note_raw_erased(tx, event):
        await _put(tx, event.session_id, "raw", None)
        await removals.forget_finished(tx, event.session_id)
        scrub_after(tx)
        await trail.record(
            tx,
            event.workspace_id,
            "raw_text.erased",
            event.session_id,
            revision=event.transcript_revision,
        )


async def _review(
    ctx: ApprovalContext, workspace_id: str, ref: str, only: Session | None = None
) -> list[tuple[Session, Scope]]:
    """Gives and takes back one study's warnings. Returns what has been warned of, and is due."""
    study = await studies.named(ctx.db, workspace_id, ref)
    sessions = [only] if only else await store.of_study(ctx.db, workspace_id, ref)
    rows = await ctx.db.fetch(
        "select * from expiries where session_id = any($1)", [each.id for each in sessions]
    )
    given = {(row["session_id"], row["scope"]): Notice(**row) for row in rows}
    due: list[tuple[Session, Scope]] = []
    for session, scope in product(sessions, get_args(Scope)):
        standing = given.get((session.id, scope))
        notice = notice_for(study.id, _term_end(study, session, scope), standing, ctx.now())
        if notice != standing:
            await _warn(ctx, session, scope, notice)
        elif notice and notice.due_at <= ctx.now():
            due.append((session, scope))
    return due


def _term_end(study: Study, session: Session, scope: Scope) -> datetime | None:
    """None if there is no term, or nothing left for it to erase."""
    term: Term | None = getattr(study.retention, scope)
    is_gone = session.erased_at or (
        scope == "raw" and session.raw_erased_through >= session.transcript_revision
    )
    return term.ends(session.created_at) if term and not is_gone else None


async def _warn(
    ctx: ApprovalContext, session: Session, scope: Scope, notice: Notice | None
) -> None:
    async with ctx.db.transaction() as tx:
        await _put(tx, session.id, scope, notice)
        if notice:
            facts: dict[str, object] = {"scope": scope, "due_on": notice.due_at.date().isoformat()}
            await trail.record(
                tx,
                session.workspace_id,
                f"expiry.warned.{scope}",
                session.id,
                due_on=facts["due_on"],
            )
            warning = Occurrence(Topic.EXPIRY_WARNED, facts, tx.now(), "/app/expiries", facts)
            await outbox.announce(ctx, tx, session, warning)


async def _expire(ctx: ApprovalContext, seen: Session, scope: Scope) -> None:
    """A long sweep may have been overtaken by a move or a longer term, so it looks once more."""
    session = await store.find_session(ctx.db, seen.workspace_id, seen.id, even_deleted=True)
    if (session, scope) not in await _review(
        ctx, session.workspace_id, session.study_ref or "", session
    ):
        return
    if scope == "everything":
        await deleting.delete(ctx, session.workspace_id, session, ErasureReason.RETENTION)
        return
    async with ctx.db.transaction() as tx:  # It is asked again at each sweep, until ingest answers.
        tx.emit(
            ErasureRequested(
                workspace_id=session.workspace_id,
                session_id=session.id,
                reason=ErasureReason.RETENTION,
                raw_text_through=session.transcript_revision,
            )
        )


async def _put(tx: Transaction, session_id: str, scope: Scope, notice: Notice | None) -> None:
    if notice is None:
        await tx.execute(
            "delete from expiries where (session_id, scope) = ($1, $2)", session_id, scope
        )
        return
    await tx.execute(
        "insert into expiries values ($1, $2, $3, $4, $5) on conflict (session_id, scope)"
        " do update set (study_id, term_ends_at, due_at) = ($3, $4, $5)",
        session_id,
        scope,
        notice.study_id,
        notice.term_ends_at,
        notice.due_at,
    )

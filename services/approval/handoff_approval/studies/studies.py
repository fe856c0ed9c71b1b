"""Setting up, changing and finding studies."""

from collections.abc import Iterable
from datetime import datetime

from asyncpg import Record

from handoff_approval import trail
from handoff_approval.actors import READERS, Actor, Role
from handoff_approval.context import ApprovalContext
from handoff_approval.identity import workspaces
from handoff_approval.studies.answers import Answer, Answers, digest_of
from handoff_approval.studies.changes import PlanChange
from handoff_approval.studies.plan import MOST_TERMS, NewStudy, Plan, Study
from handoff_approval.studies.retention import Retention
from handoff_shared.contracts.approval import StudyBrief
from handoff_shared.database import Queries, Transaction
from handoff_shared.problems import Problem
from handoff_shared.terms import key_of
from handoff_shared.values import Value, new_id

_SPENT = """
    deleted_at is not null and not exists (
        select from sessions
        where (sessions.workspace_id, study_ref) = (studies.workspace_id, ref) and erased_at is null
    )
"""
MOST_OFFERED = 100


class Studies(Value):
    studies: list[Study]


class Menu(Value):
    studies: dict[str, Study]
    """By reference, in its order."""
    complete: bool


async def list_studies(ctx: ApprovalContext, actor: Actor) -> Studies:
    actor.require(*READERS)
    every = await of_workspace(ctx.db, actor.workspace_id)
    return Studies(studies=[each.as_seen_by(actor) for each in every if not each.deleted_at])


async def menu(ctx: ApprovalContext, actor: Actor, named: Iterable[str | None]) -> Menu:
    """The newest studies, archived ones last, and those that a page names."""
    actor.require(*READERS)
    present = "select * from studies where workspace_id = $1 and deleted_at is null"
    newest = await ctx.db.fetch(
        f"{present} order by archived_at is null desc, id desc limit {MOST_OFFERED + 1}",
        actor.workspace_id,
    )
    rows = {row["ref"]: row for row in newest[:MOST_OFFERED]}
    if others := {ref for ref in named if ref and ref not in rows}:
        more = await ctx.db.fetch(f"{present} and ref = any($2)", actor.workspace_id, others)
        rows |= {row["ref"]: row for row in more}
    return Menu(
        studies={ref: _study(rows[ref]).as_seen_by(actor) for ref in sorted(rows, key=str.lower)},
        complete=len(newest) <= MOST_OFFERED,
    )


async def deleted_since(db: Queries, workspace_id: str, since: datetime) -> list[Study]:
    rows = await db.fetch(
        "select * from studies where workspace_id = $1 and deleted_at > $2 order by ref",
        workspace_id,
        since,
    )
    return [_study(row) for row in rows]


async def create_study(ctx: ApprovalContext, actor: Actor, new: NewStudy) -> Study:
    actor.require(Role.RESEARCHER)
    plan = Plan(**dict(new))
    await _check(ctx, ctx.db, actor, plan)
    async with ctx.db.transaction() as tx:
        await vacate(tx, actor.workspace_id, new.ref)
        study_id = await ensure(tx, actor.workspace_id, new.ref, plan)
        if study_id is None:
            raise Problem(409, f"There is already a study {new.ref!r}, perhaps in the bin.")
        await trail.record(tx, actor, "study.created", study=study_id)
    return Study(id=study_id, **dict(new))


async def get_study(ctx: ApprovalContext, actor: Actor, study_id: str) -> Study:
    actor.require(*READERS)
    return (await by_id(ctx.db, actor.workspace_id, study_id)).as_seen_by(actor)


async def open_to(ctx: ApprovalContext, actor: Actor) -> list[Study]:
    """Those to which this person may add a transcript."""
    listed = (await list_studies(ctx, actor)).studies
    return [each for each in listed if each.lets_see_source(actor) and not each.archived_at]


async def closed_to(ctx: ApprovalContext, actor: Actor) -> set[str]:
    """The references of those whose raw transcripts this person may not handle."""
    every = await of_workspace(ctx.db, actor.workspace_id)
    closed = [each for each in every if not each.lets_see_source(actor)]
    former = {ref for each in closed for ref in each.former_refs} - {each.ref for each in every}
    return former | {each.ref for each in closed}


async def update_study(
    ctx: ApprovalContext, actor: Actor, study_id: str, change: PlanChange
) -> Study:
    """Changed lists apply to later transcripts, and to an earlier one when it is corrected."""
    actor.require(Role.RESEARCHER)
    async with ctx.db.transaction() as tx:
        study = await by_id(tx, actor.workspace_id, study_id, lock=True)
        if not study.lets_see_source(actor):
            raise Problem(403, "Only this study's researchers may change it.")
        plan = change.laid_over(study)
        await _check(ctx, tx, actor, plan)
        changed = [name for name, value in plan if value != getattr(study, name)]
        await tx.execute("update studies set plan = $2 where id = $1", study.id, plan)
        await trail.record(tx, actor, "study.changed", study=study.id, fields=changed)
    return study.model_copy(update=dict(plan))


async def ensure(db: Queries, workspace_id: str, ref: str, plan: Plan | None = None) -> str | None:
    """Its id, if this made it."""
    made: str | None = await db.fetchval(
        "insert into studies values ($1, $2, $3, $4, $5) on conflict do nothing returning id",
        new_id("study"),
        workspace_id,
        ref,
        plan or Plan(),
        db.now(),
    )
    return made


async def of_workspace(db: Queries, workspace_id: str) -> list[Study]:
    """Deleted ones too."""
    rows = await db.fetch(
        "select * from studies where workspace_id = $1 order by ref", workspace_id
    )
    return [_study(row) for row in rows]


async def find(db: Queries, workspace_id: str, ref: str | None) -> Study | None:
    row = await db.fetchrow(
        "select * from studies where (workspace_id, ref) = ($1, $2)", workspace_id, ref
    )
    return _study(row) if row else None


async def alike(db: Queries, workspace_id: str, ref: str) -> Study | None:
    """If no study has this reference, one that has it in another case."""
    if await find(db, workspace_id, ref):
        return None
    return meant(
        ref, [each for each in await of_workspace(db, workspace_id) if not each.deleted_at]
    )


def meant(ref: str, among: list[Study]) -> Study | None:
    """The one with this reference or, failing that, with it in another case."""
    close = (each for each in among if each.ref.casefold() == ref.casefold())
    return min(close, key=lambda each: each.ref != ref, default=None)


async def named(db: Queries, workspace_id: str, ref: str | None) -> Study:
    if study := await find(db, workspace_id, ref):
        return study
    raise Problem(404, "There is no such study.")


async def always_remove(tx: Transaction, actor: Actor, study: Study, terms: list[str]) -> None:
    """Adds to its remove-list, for the transcripts that come later."""
    plan = Plan(**await tx.fetchval("select plan from studies where id = $1 for update", study.id))
    listed = set(map(key_of, plan.remove))
    remove = [*plan.remove, *(term for term in terms if key_of(term) not in listed)]
    if len(remove) > MOST_TERMS:
        raise Problem(422, f"A study's remove-list holds at most {MOST_TERMS:,} terms.")
    if remove != plan.remove:
        changed = plan.model_copy(update={"remove": remove})
        await tx.execute("update studies set plan = $2 where id = $1", study.id, changed)
        await trail.record(tx, actor, "study.changed", study=study.id, fields=["remove"])


async def answers(db: Queries, study: Study, *, lock: bool = False) -> Answers:
    [(plan, unapplied)] = await db.fetch(
        "select plan, unapplied_digests from studies where id = $1"
        + (" for no key update" if lock else ""),
        study.id,
    )
    return Answers(Plan(**plan), frozenset(unapplied))


async def put_answer(
    tx: Transaction, actor: Actor, study: Study, word: str, answer: Answer | None
) -> None:
    before = await answers(tx, study, lock=True)
    if before.by_key.get(key_of(word)) is not answer:
        await tx.execute(
            "update studies set plan = $2, unapplied_digests = $3 where id = $1",
            study.id,
            before.plan_with(word, answer),
            sorted({*before.unapplied, digest_of(word)}),
        )
        await trail.record(tx, actor, "doubtful.answered", study=study.id)


async def put_unapplied(tx: Transaction, study: Study, words: list[str]) -> None:
    digests = list(map(digest_of, words))
    await tx.execute("update studies set unapplied_digests = $2 where id = $1", study.id, digests)


async def put_retention(tx: Transaction, study: Study, retention: Retention) -> None:
    given = retention if retention != Retention() else None
    await tx.execute("update studies set retention = $2 where id = $1", study.id, given)


async def put_archived(tx: Transaction, study: Study, at: datetime | None) -> None:
    await tx.execute("update studies set archived_at = $2 where id = $1", study.id, at)


async def put_deleted(tx: Transaction, study: Study, at: datetime) -> None:
    await tx.execute("update studies set deleted_at = $2 where id = $1", study.id, at)


async def revive(tx: Transaction, workspace_id: str, ref: str | None) -> None:
    await tx.execute(
        "update studies set deleted_at = null"
        " where (workspace_id, ref) = ($1, $2) and deleted_at is not null",
        workspace_id,
        ref,
    )


async def vacate(tx: Transaction, workspace_id: str, ref: str) -> None:
    """Makes way for a new study, if a deleted one has that reference and nothing to restore."""
    await tx.execute(
        f"delete from studies where (workspace_id, ref) = ($1, $2) and {_SPENT}", workspace_id, ref
    )


async def forget_lists(db: Queries, deleted_before: datetime, study_id: str | None = None) -> None:
    """A deleted study's lists hold real names, so they go once its sessions have."""
    await db.execute(
        "update studies set plan = plan - 'remove' - 'keep', unapplied_digests = '{}'"
        f" where {_SPENT} and plan ? 'remove' and deleted_at <= $1 and id = coalesce($2, id)",
        deleted_before,
        study_id,
    )


async def spent_reports(
    db: Queries, deleted_before: datetime, study_id: str | None
) -> list[Record]:
    """The workspace and id of each report whose study has nothing left to restore, or has gone."""
    return await db.fetch(
        f"""
        select workspace_id, id from sessions report
        where report_of is not null and report_of = coalesce($2, report_of)
          and erased_at is null and not exists (
            select from studies where id = report_of and not ({_SPENT} and deleted_at <= $1)
        )
        """,
        deleted_before,
        study_id,
    )


async def begin_rename(tx: Transaction, study: Study, ref: str) -> bool:
    """A copy stands in under the new reference, so that its rules hold while the sessions move.

    False if another study has that reference.
    """
    return bool(
        await tx.fetchval(
            """
        insert into studies (id, workspace_id, ref, plan, created_at, stands_in_for)
        select $1, workspace_id, $2, plan, created_at, id from studies where id = $3
        on conflict (workspace_id, ref) do update set plan = excluded.plan
        where studies.stands_in_for = $3 returning true
        """,
            new_id("study"),
            ref,
            study.id,
        )
    )


async def finish_rename(tx: Transaction, study: Study, ref: str) -> None:
    await tx.execute("delete from studies where (stands_in_for, ref) = ($1, $2)", study.id, ref)
    await tx.execute(
        "update studies set ref = $2, former_refs = former_refs || ref where id = $1", study.id, ref
    )


async def brief(ctx: ApprovalContext, workspace_id: str, ref: str) -> StudyBrief:
    """What ingest and the drafter need to know of a study."""
    study = await named(ctx.db, workspace_id, ref)
    approved = study.model in await workspaces.approved_models(ctx.db, workspace_id)
    return StudyBrief(
        **dict(study) | {"model": study.model if approved else None},
        takes_transcripts=not (study.archived_at or study.deleted_at),
    )


async def by_id(db: Queries, workspace_id: str, study_id: str, *, lock: bool = False) -> Study:
    row = await db.fetchrow(
        "select * from studies where (workspace_id, id) = ($1, $2) and deleted_at is null"
        + (" for no key update" if lock else ""),
        workspace_id,
        study_id,
    )
    if row is None:
        raise Problem(404, "There is no such study.")
    return _study(row)


async def _check(ctx: ApprovalContext, db: Queries, actor: Actor, plan: Plan) -> None:
    if plan.destination:
        await ctx.destination(actor.workspace_id, plan.destination)
    if plan.tracker and plan.tracker not in (trackers := ctx.trackers(actor.workspace_id)):
        raise Problem(422, f"This workspace's trackers are: {', '.join(trackers) or 'none'}.")
    if plan.model and plan.model not in await workspaces.approved_models(db, actor.workspace_id):
        raise Problem(422, f"An admin has not approved the model {plan.model!r}.")
    listed = {*plan.researchers, *plan.reviewers}
    known = await db.fetchval(
        "select count(*) from people where workspace_id = $1 and id = any($2)",
        actor.workspace_id,
        list(listed),
    )
    if known != len(listed):
        raise Problem(
            422, "Researchers and reviewers are given by the ids of this workspace's people."
        )


def _study(row: Record) -> Study:
    return Study(**dict(row) | row["plan"] | {"retention": row["retention"] or {}})

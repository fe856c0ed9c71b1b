"""Gathers what each service has seen of an erasure, afresh each time that its receipt is read."""

import asyncio
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import chain
from typing import Literal, NamedTuple, TypeVar

from handoff_approval.actors import READERS, Actor
from handoff_approval.context import ApprovalContext
from handoff_approval.privacy import pseudonyms, reports, statements
from handoff_approval.privacy.reports import Download
from handoff_approval.privacy.statements import Item, Outcome, opening
from handoff_approval.publishing import publications
from handoff_approval.studies.names import study_names
from handoff_approval.subjects import removals, store
from handoff_approval.subjects.removals import Removal
from handoff_approval.subjects.report import RESERVED_REF
from handoff_approval.subjects.session import Session
from handoff_approval.subjects.subject import Subject
from handoff_shared.contracts.ingest import ErasureReason, Holdings
from handoff_shared.contracts.publisher import Publication
from handoff_shared.contracts.reconciler import Unexplained
from handoff_shared.problems import Problem, Unavailable
from handoff_shared.settings import ServiceName
from handoff_shared.summary import Label
from handoff_shared.values import Value

T = TypeVar("T")

ASK_S = 2


class ErasedSession(Value):
    id: str
    study_ref: str
    session_ref: str
    publications: list[Publication]


class ErasedReport(Value):
    """A study's report that drew on what was erased."""

    id: str
    study_ref: str
    publications: list[Publication] = []
    downloads: list[Download] = []
    """Of the revisions that held the words."""


class Findings(NamedTuple):
    sessions: list[ErasedSession]
    reports: list[ErasedReport]
    items: list[Item]


class Account(Value):
    """What is done, what is pending, and what may remain."""

    outcome: Outcome
    checked_at: datetime
    sessions: list[ErasedSession]
    reports: list[ErasedReport]
    items: list[Item]
    done: list[str]
    """With the next two: the same items, each as one sentence."""
    pending: list[str]
    may_remain: list[str]


class ConsentReceipt(Account):
    id: str
    participant_ref: str
    requested_by: str | None
    requested_at: datetime
    near_matches: list[str]
    """If nothing was found: pseudonyms that may have been meant."""


class SessionReceipt(Account):
    scope: Literal["raw", "everything"]
    reason: ErasureReason
    erased_at: datetime


class RemovalReceipt(Account):
    """It does not name the words."""

    id: str
    requested_at: datetime


Receipt = TypeVar("Receipt", bound=Account)


async def get_removal_receipt(
    ctx: ApprovalContext, actor: Actor, removal_id: str
) -> RemovalReceipt:
    """How far removing some words everywhere has come. `outcome` sums it up."""
    actor.require(*READERS)
    if not (parts := await removals.parts(ctx.db, actor.workspace_id, removal_id)):
        raise Problem(404, "There is no such removal.")
    sessions = [
        await store.find_session(ctx.db, actor.workspace_id, each, even_deleted=True)
        for each in parts
    ]
    found = await _examine(ctx, sessions, parts)
    found.items.append(Item(state="may_remain", text=statements.SPARED))
    account = _account(ctx, *found)
    requested_at = min(each.requested_at for each in parts.values())
    return RemovalReceipt(**dict(account), id=removal_id, requested_at=requested_at)


async def get_session_receipt(
    ctx: ApprovalContext, actor: Actor, session_id: str
) -> SessionReceipt:
    """For one session that was erased, or whose raw transcript was. 404 if nothing was."""
    actor.require(*READERS)
    session = await store.find_session(ctx.db, actor.workspace_id, session_id, even_deleted=True)
    if session.erased_at:
        reason = session.erasure_reason or ErasureReason.WITHDRAWAL
        account = _account(ctx, *await _examine(ctx, [session]))
        return SessionReceipt(
            **dict(account), scope="everything", reason=reason, erased_at=session.erased_at
        )
    if session.raw_erased_at:
        listed = [ErasedSession(**dict(session), publications=[])]
        account = _account(ctx, listed, [], list(statements.of_raw_text(session)))
        return SessionReceipt(
            **dict(account),
            scope="raw",
            reason=ErasureReason.RETENTION,
            erased_at=session.raw_erased_at,
        )
    raise Problem(404, "Nothing of this session has been erased.")


async def get_receipt(ctx: ApprovalContext, actor: Actor, ref: Label) -> ConsentReceipt:
    """What is done, what is pending, and what may remain. `outcome` sums it up."""
    actor.require(*READERS)
    find = "select * from withdrawals where (workspace_id, participant_ref) = ($1, $2)"
    if not (row := await ctx.db.fetchrow(find, actor.workspace_id, ref)):
        ref = await pseudonyms.resolve(ctx.db, actor.workspace_id, ref)
        row = await ctx.db.fetchrow(find, actor.workspace_id, ref)
    if row is None:
        raise Problem(404, "This participant has not withdrawn.")
    query = {"participant_ref": ref}
    any_report = {"participant_ref": RESERVED_REF}
    held, strays, stray_reports = await asyncio.gather(
        _ask(ctx, ServiceName.INGEST, actor.route("holdings"), Holdings, query),
        _ask(ctx, ServiceName.RECONCILER, actor.route("unexplained"), Unexplained, query),
        _ask(ctx, ServiceName.RECONCILER, actor.route("unexplained"), Unexplained, any_report),
    )
    sessions = await store.of_participant(ctx.db, actor.workspace_id, ref)
    # One that was erased while it was being given to them has kept its old label here.
    others = set(held.session_ids if held else ()) - {each.id for each in sessions}
    sessions += await store.erased_among(ctx.db, others)
    listed, drawing, items = await _examine(ctx, sessions)
    items = [*_of_holdings(held, sessions), *items]
    if strays and stray_reports:
        known = {each.action_id for each in _entries_of(listed, drawing)}
        items += statements.of_strays(strays, known)
        items += statements.of_stray_reports(stray_reports, known, {it.study_ref for it in listed})
    else:
        items.append(statements.unanswered(ServiceName.RECONCILER, "for forgotten entries"))
    near = [] if sessions else await pseudonyms.near(ctx.db, actor.workspace_id, ref)
    return ConsentReceipt(**row, **dict(_account(ctx, listed, drawing, items)), near_matches=near)


async def with_names(ctx: ApprovalContext, actor: Actor, receipt: Receipt) -> Receipt:
    """A copy for a page, with names in place of the references in `sessions` and `items`."""
    names = await study_names(ctx, actor, [*receipt.sessions, *receipt.reports])
    erased = await store.erased_among(ctx.db, {each.id for each in receipt.sessions})
    erased_at = {each.id: each.erased_at for each in erased}
    sessions, openings = [], {}
    for each in receipt.sessions:
        name = names.of(each.study_ref, erased_at.get(each.id))
        sessions.append(each.model_copy(update={"study_ref": name}))
        openings[opening(each.study_ref, each.session_ref)] = opening(name, each.session_ref)
    for ref in {each.study_ref for each in receipt.reports}:
        openings[opening(ref)] = opening(names.of(ref, receipt.checked_at))

    def reworded(item: Item) -> Item:
        for old, new in openings.items():
            if item.text.startswith(old):
                return item.model_copy(update={"text": new + item.text.removeprefix(old)})
        return item

    items = list(map(reworded, receipt.items))
    return receipt.model_copy(update={"sessions": sessions, "items": items})


def _of_holdings(held: Holdings | None, sessions: list[Session]) -> Iterator[Item]:
    """Ingest may have a transcript that came by webhook, of which this service has not heard."""
    if held is None:
        yield statements.unanswered(ServiceName.INGEST, "for transcripts that came by webhook")
    elif not held.has_withdrawn or set(held.session_ids) - {each.id for each in sessions}:
        yield Item(
            state="pending",
            text="Still to erase any transcript that has only just arrived.",
            reason="The part of Handoff that receives them has not confirmed it yet.",
            next_step=statements.UNATTENDED,
        )
    else:
        yield Item(state="done", text="Later transcripts under this pseudonym are refused.")


async def _examine(
    ctx: ApprovalContext, sessions: list[Session], parts: Mapping[str, Removal] = {}
) -> Findings:
    answers = await asyncio.gather(*(_entries(ctx, each) for each in sessions))
    listed, items = [], list[Item]()
    for session, (every, _) in zip(sessions, answers, strict=True):
        # Erasing the whole session takes the place of a removal, and covers each entry.
        removal = None if session.erased_at else parts.get(session.id)
        entries = [each for each in every if not removal or each.action_id in removal.action_ids]
        listed.append(ErasedSession(**dict(session), publications=entries))
        items += statements.of_session(session, entries, removal)
    drawing, reports_are_fresh = await _reports(ctx, sessions, parts)
    for each in drawing:
        items += statements.of_report(each.study_ref, each.publications, each.downloads)
    if not (reports_are_fresh and all(is_fresh for _, is_fresh in answers)):
        items.append(statements.unanswered(ServiceName.PUBLISHER, "the entries"))
    if entries := _entries_of(listed, drawing):
        used = await publications.kinds_used(ctx.db, entries)
        leaves = await ctx.catalogue.retraction_leaves(sessions[0].workspace_id, used)
        items += statements.of_destinations(entries, leaves)
    return Findings(listed, drawing, items)


async def _reports(
    ctx: ApprovalContext, sessions: list[Session], parts: Mapping[str, Removal]
) -> tuple[list[ErasedReport], bool]:
    """And whether the publisher answered."""
    found, is_fresh = dict[str, ErasedReport](), True
    removal_id = next((each.id for each in parts.values()), None)
    erased = await reports.erased_with(ctx.db, [each.id for each in sessions], removal_id)
    for key, rewritten in erased.items():
        report = await store.find_report(ctx.db, sessions[0].workspace_id, key, even_deleted=True)
        entries, answered = await _entries(ctx, report)
        is_fresh &= answered
        found[key] = ErasedReport(
            id=key,
            study_ref=report.study_ref or "A deleted study",
            publications=[each for each in entries if each.revision_id in rewritten],
            downloads=await reports.downloads(ctx.db, report, rewritten),
        )
    try:
        answers = await asyncio.gather(
            *(publications.of_reports_on(ctx, each, ASK_S) for each in sessions if each.erased_at)
        )
    except Unavailable:
        return list(found.values()), False
    for action in chain(*answers):
        blank = ErasedReport(id=action.session_id, study_ref=action.study_ref)
        entries = found.setdefault(action.session_id, blank).publications
        if all(each.action_id != action.action_id for each in entries):
            entries.append(Publication(**dict(action)))
    return list(found.values()), is_fresh


def _entries_of(listed: list[ErasedSession], drawing: list[ErasedReport]) -> list[Publication]:
    lists = [it.publications for it in listed] + [it.publications for it in drawing]
    return [each for entries in lists for each in entries]


async def _entries(ctx: ApprovalContext, subject: Subject) -> tuple[list[Publication], bool]:
    """And whether the publisher answered. Only it knows of entries that no approval explains."""
    entries = {each.action_id: each for each in await publications.known(ctx.db, subject.id)}
    try:
        actions = await publications.actions(ctx, subject, ASK_S)
    except Unavailable:
        return list(entries.values()), False
    entries |= {
        each.action_id: Publication(**dict(each)) for each in actions if each.operation == "publish"
    }
    return list(entries.values()), True


def _account(
    ctx: ApprovalContext,
    listed: list[ErasedSession],
    drawing: list[ErasedReport],
    items: list[Item],
) -> Account:
    if listed:
        items = [*items, *(Item(state="may_remain", text=text) for text in statements.BEYOND_REACH)]
    else:
        text = "No session has this pseudonym, so no interview was erased."
        items = [Item(state="may_remain", text=text, next_step="Check how it is spelt."), *items]

    def sentences(state: str) -> list[str]:
        return [each.sentence for each in items if each.state == state]

    return Account(
        outcome=statements.outcome(items, found_any=bool(listed)),
        checked_at=ctx.now(),
        sessions=listed,
        reports=drawing,
        items=items,
        done=sentences("done"),
        pending=sentences("pending"),
        may_remain=sentences("may_remain"),
    )


async def _ask(
    ctx: ApprovalContext, service: ServiceName, route: str, reply: type[T], query: dict[str, str]
) -> T | None:
    """None if there is no answer. A replica of an earlier release does not have the route."""
    try:
        return await ctx.peers.call(service, "GET", route, reply, query=query, timeout_s=ASK_S)
    except Problem:
        return None

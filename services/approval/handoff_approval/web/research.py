"""Across sessions: the findings, their quality, and withdrawals of consent."""

from typing import Annotated

from fastapi import Form, Query, Request, Response

from handoff_approval.actors import READERS, Role
from handoff_approval.api.guard import Caller, Ctx
from handoff_approval.insights import search
from handoff_approval.privacy import pseudonyms, receipts, withdrawals
from handoff_approval.publishing import second_reviews
from handoff_approval.review import quality
from handoff_approval.sessions import overview
from handoff_approval.studies import studies
from handoff_approval.studies.names import study_names
from handoff_approval.web.guard import pages
from handoff_approval.web.rendering import go, link, render
from handoff_shared.summary import Label

Typed = Annotated[str, Query(max_length=200)]

router = pages()


@router.get("/findings")
async def show_findings(
    request: Request, ctx: Ctx, actor: Caller, q: Typed = "", study: Typed = ""
) -> Response:
    if actor.has(Role.VIEWER) and not actor.has(*READERS):
        return go(request, link("/app/published", q=q))
    return render(
        request,
        "findings.html",
        studies={each.ref: each for each in (await studies.list_studies(ctx, actor)).studies},
        results=await search.search_findings(ctx, actor, q, study) if q.strip() else None,
        q=q,
        study=study,
    )


@router.get("/quality")
async def show_quality(request: Request, ctx: Ctx, actor: Caller) -> Response:
    waiting = (await second_reviews.list_second_reviews(ctx, actor)).waiting
    return render(
        request,
        "quality.html",
        quality=await quality.get_quality(ctx, actor),
        waiting=waiting,
        names=await study_names(ctx, actor, waiting),
        share=ctx.settings.second_review_share,
    )


@router.get("/consent")
async def show_consent(
    request: Request, ctx: Ctx, actor: Caller, participant: Typed = ""
) -> Response:
    listed = (await withdrawals.list_withdrawals(ctx, actor)).withdrawals
    ref = participant.strip() and await pseudonyms.resolve(
        ctx.db, actor.workspace_id, participant.strip()
    )
    if any(each.participant_ref == ref for each in listed):
        return go(request, link("/app/consent/receipt", participant=ref))
    sessions = await overview.of_participant(ctx, actor, ref)
    near = await pseudonyms.near(ctx.db, actor.workspace_id, ref) if ref and not sessions else []
    return render(
        request,
        "consent.html",
        withdrawals=listed,
        ref=ref,
        sessions=sessions,
        near=near,
        names=await study_names(ctx, actor, sessions),
    )


@router.post("/consent")
async def withdraw(
    request: Request, ctx: Ctx, actor: Caller, participant: Annotated[Label, Form()]
) -> Response:
    await withdrawals.withdraw_consent(ctx, actor, participant)
    return go(request, link("/app/consent/receipt", participant=participant))


@router.get("/consent/receipt")
async def receipt(request: Request, ctx: Ctx, actor: Caller, participant: Label) -> Response:
    found = await receipts.get_receipt(ctx, actor, participant)
    return render(request, "receipt.html", receipt=await receipts.with_names(ctx, actor, found))

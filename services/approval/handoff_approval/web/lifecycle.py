"""Changing and deleting sessions and studies, the bin, and retention."""

from datetime import date
from typing import Annotated

from fastapi import Form, Request, Response
from pydantic import Field

from handoff_approval.api.guard import Caller, Ctx
from handoff_approval.privacy import receipts
from handoff_approval.sessions import deleting, expiry, labels, whole_study
from handoff_approval.sessions.expiry import RetentionChange
from handoff_approval.sessions.labels import LabelChange
from handoff_approval.sessions.whole_study import StudyChange
from handoff_approval.studies import studies
from handoff_approval.studies.names import study_names
from handoff_approval.studies.retention import Day, Term
from handoff_approval.subjects.session import SessionStatus
from handoff_approval.web import forms
from handoff_approval.web.guard import pages
from handoff_approval.web.rendering import go, link, render
from handoff_approval.web.review_view import ReviewView
from handoff_shared.contracts.ingest import why_erased
from handoff_shared.problems import Problem
from handoff_shared.summary import Label
from handoff_shared.values import Value

router = pages()
BIN = "/app/bin"


class LabelForm(LabelChange):
    confirmed: bool = False


class RetentionForm(Value):
    based_on: Label
    raw_days: int | None = Field(default=None, ge=1, le=36_500)
    raw_on: Day | None = None
    everything_days: int | None = Field(default=None, ge=1, le=36_500)
    everything_on: Day | None = None

    def change(self) -> RetentionChange:
        raw, everything = (
            _term(self.raw_days, self.raw_on),
            _term(self.everything_days, self.everything_on),
        )
        return RetentionChange(based_on=self.based_on, raw=raw, everything=everything)


@router.get("/sessions/{session_id}/details")
async def details(request: Request, ctx: Ctx, actor: Caller, session_id: str) -> Response:
    present = await labels.get_labels(ctx, actor, session_id)
    view = await ReviewView.of(ctx, actor, session_id)
    return render(
        request,
        "details.html",
        view=view,
        labels=present,
        studies=await studies.open_to(ctx, actor),
        expiries=(await expiry.list_expiries(ctx, actor, session_id)).expiries,
    )


@router.post("/sessions/{session_id}/details")
async def relabel(
    request: Request, ctx: Ctx, actor: Caller, session_id: str, form: Annotated[LabelForm, Form()]
) -> Response:
    try:
        session = await labels.change_session(ctx, actor, session_id, form, erase=form.confirmed)
    except Problem as problem:
        if problem.extra.get("erases"):
            forms.confirm(False, f"{problem.detail} That cannot be undone.", "Erase it")
        raise
    if session.status is SessionStatus.WITHDRAWN:
        return go(request, link("/app/consent/receipt", participant=session.participant_ref))
    advice = " Approve it again to replace the published entry." if session.out_of_date else ""
    return go(request, f"/app/sessions/{session_id}", f"The details are saved.{advice}")


@router.post("/sessions/{session_id}/delete")
async def delete_session(
    request: Request, ctx: Ctx, actor: Caller, session_id: str, erase: bool = False
) -> Response:
    await deleting.delete_session(ctx, actor, session_id, erase)
    if erase:
        return go(request, f"/app/sessions/{session_id}/erasure")
    return go(request, BIN, "The session is in the bin.")


@router.post("/sessions/{session_id}/restore")
async def restore_session(request: Request, ctx: Ctx, actor: Caller, session_id: str) -> Response:
    await deleting.restore_session(ctx, actor, session_id)
    return go(request, f"/app/sessions/{session_id}", "The session is restored.")


@router.get("/sessions/{session_id}/erasure")
async def receipt(request: Request, ctx: Ctx, actor: Caller, session_id: str) -> Response:
    found = await receipts.get_session_receipt(ctx, actor, session_id)
    found = await receipts.with_names(ctx, actor, found)
    return render(request, "session_receipt.html", receipt=found, why=why_erased(found.reason))


@router.get("/bin")
async def show_bin(request: Request, ctx: Ctx, actor: Caller) -> Response:
    found = await deleting.list_bin(ctx, actor)
    names = await study_names(ctx, actor, found.sessions)
    return render(request, "bin.html", bin=found, names=names)


@router.get("/expiries")
async def show_expiries(request: Request, ctx: Ctx, actor: Caller) -> Response:
    return render(
        request,
        "expiries.html",
        expiries=(await expiry.list_expiries(ctx, actor)).expiries,
        studies={each.ref: each for each in (await studies.list_studies(ctx, actor)).studies},
    )


@router.get("/studies/{study_id}/keeping")
async def keeping(request: Request, ctx: Ctx, actor: Caller, study_id: str) -> Response:
    study = await whole_study.for_its_researcher(ctx, actor, study_id)
    return render(
        request, "keeping.html", study=study, extent=await whole_study.extent(ctx, actor, study)
    )


@router.post("/studies/{study_id}/retention")
async def set_retention(
    request: Request, ctx: Ctx, actor: Caller, study_id: str, form: Annotated[RetentionForm, Form()]
) -> Response:
    await expiry.set_retention(ctx, actor, study_id, form.change())
    return go(request, f"/app/studies/{study_id}/keeping", "The terms are saved.")


@router.post("/studies/{study_id}/change")
async def change_study(
    request: Request, ctx: Ctx, actor: Caller, study_id: str, change: Annotated[StudyChange, Form()]
) -> Response:
    await whole_study.change_study(ctx, actor, study_id, change)
    return go(request, f"/app/studies/{study_id}/keeping", "The study is changed.")


@router.post("/studies/{study_id}/delete")
async def delete_study(request: Request, ctx: Ctx, actor: Caller, study_id: str) -> Response:
    await whole_study.delete_study(ctx, actor, study_id)
    return go(request, BIN, "The study and its sessions are in the bin.")


@router.post("/studies/{study_id}/restore")
async def restore_study(request: Request, ctx: Ctx, actor: Caller, study_id: str) -> Response:
    study = await whole_study.restore_study(ctx, actor, study_id)
    return go(request, link("/app", study=study.ref), "The study is restored.")


def _term(days: int | None, on: date | None) -> Term | None:
    if days and on:
        raise Problem(422, "Give a number of days or a date, and not both.")
    return Term(days=days, on=on) if days or on else None

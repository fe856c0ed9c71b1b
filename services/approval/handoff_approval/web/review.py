"""The review page: claims beside the transcript, from the first edit to the confirmed entry."""

from typing import Annotated

from fastapi import Form, Query, Request, Response

from handoff_approval.api import exchanges, routing
from handoff_approval.api.guard import Caller, Ctx
from handoff_approval.publishing import approving, second_reviews
from handoff_approval.reports import reading
from handoff_approval.review import change_requests, comments, drafts, editing, working_copies
from handoff_approval.review.working_copies import Tab
from handoff_approval.sessions import doubtful_words, transcripts, uploads
from handoff_approval.subjects import store
from handoff_approval.web.guard import pages
from handoff_approval.web.rendering import go, render
from handoff_approval.web.review_view import ReviewView
from handoff_shared.citations import cuts_negation, is_verbatim
from handoff_shared.problems import Problem
from handoff_shared.summary import Kind, Severity, Summary, Text

router = pages()

# The editor's script speaks the API's own JSON.
routing.add(router, "POST /sessions/{session_id}/revisions", editing.save_revision)
routing.add(router, "PUT /sessions/{session_id}/working-copy", working_copies.keep_working_copy)
routing.add(router, "DELETE /sessions/{session_id}/working-copy", exchanges.discard_working_copy)
routing.add(router, "POST /revisions/{revision_id}/approval", exchanges.approve_revision)


@router.get("/sessions/{session_id}")
async def review(request: Request, ctx: Ctx, actor: Caller, session_id: str) -> Response:
    if store.is_report(session_id):
        return go(request, (await ReviewView.of_either(ctx, actor, session_id)).subject.page)
    view = await ReviewView.of(ctx, actor, session_id)
    if not view.subject.is_editable:
        seen = view.subject.current_revision_id
        steps = view.next_steps(actor, seen)
        return render(request, "waiting.html", view=view, steps=steps, seen=seen)
    revision = view.session.current_revision
    transcript = await transcripts.get_passages(ctx, actor, session_id)
    unsaved = await working_copies.resume_editing(ctx, actor, session_id, revision)
    saved = revision.summary if revision else Summary(title=view.session.session_ref, claims=[])
    waiting = await second_reviews.waiting(ctx, actor, session_id)
    return render(
        request,
        "review.html",
        view=view,
        revision=revision,
        seen=revision and revision.id,
        seen_transcript=transcript.transcript_revision,
        saved=saved,
        unsaved=unsaved,
        summary=unsaved.summary.unchecked() if unsaved else saved,
        elsewhere=False,
        passages={each.id: each for each in transcript.passages},
        changed=revision.changed_passages(transcript.passages) if revision else set(),
        exposure=await uploads.get_exposure(ctx, actor, session_id),
        doubtful=await doubtful_words.outstanding(ctx, actor, view.study, session_id),
        is_verbatim=is_verbatim,
        cuts_negation=cuts_negation,
        kinds=list(Kind),
        severities=list(Severity),
        steps=view.next_steps(actor, revision.id if revision else None),
        second_review=next((each for each in waiting if not each.yours), None),
    )


@router.post("/sessions/{session_id}/quote-check")
async def check_quote(
    ctx: Ctx,
    actor: Caller,
    session_id: str,
    text: Annotated[Text, Form()],
    passage_id: Annotated[str, Form(max_length=200)] = "",
) -> dict[str, bool]:
    """What saving would say of a quote, so that a person hears it while they shorten it."""
    transcript = await transcripts.get_passages(ctx, actor, session_id)
    cited = [each for each in transcript.passages if each.id == passage_id]
    return {
        "in_passage": any(is_verbatim(text, each) for each in cited),
        "cuts_negation": any(cuts_negation(text, each) for each in cited),
    }


class Showing(Tab):
    seen: str = ""
    """The revision in the editor."""
    transcript: int = 0


@router.get("/sessions/{session_id}/news")
async def update(
    request: Request, ctx: Ctx, actor: Caller, session_id: str, tab: Annotated[Showing, Query()]
) -> Response:
    """The parts of the review page that change by themselves."""
    view = await ReviewView.of_either(ctx, actor, session_id)
    return render(
        request,
        "review_update.html",
        view=view,
        steps=view.next_steps(actor, tab.seen or None),
        seen=tab.seen or None,
        seen_transcript=tab.transcript,
        elsewhere=await working_copies.exist_elsewhere(ctx.db, actor, view.subject, tab),
    )


@router.get("/revisions/{revision_id}/preview")
async def preview(
    request: Request, ctx: Ctx, actor: Caller, revision_id: str, destination: str | None = None
) -> Response:
    entry = await approving.preview_entry(ctx, actor, revision_id, destination)
    return render(request, "entry.html", entry=entry)


@router.post("/revisions/{revision_id}/withdrawal")
async def withdraw(
    request: Request,
    ctx: Ctx,
    actor: Caller,
    revision_id: str,
    earlier: Annotated[bool, Form()] = False,
) -> Response:
    await approving.withdraw_approval(ctx, actor, revision_id, earlier)
    return await _back(request, ctx, actor, revision_id, "The approval is withdrawn.")


@router.post("/revisions/{revision_id}/comments")
async def comment(
    request: Request,
    ctx: Ctx,
    actor: Caller,
    revision_id: str,
    new: Annotated[comments.NewComment, Form()],
) -> Response:
    await comments.add_comment(ctx, actor, revision_id, new)
    return await _back(request, ctx, actor, revision_id)


@router.post("/change-requests/{comment_id}/answer")
async def answer(request: Request, ctx: Ctx, actor: Caller, comment_id: str) -> Response:
    await change_requests.answer_change_request(ctx, actor, comment_id)
    return go(request, "/app")


@router.get("/revisions/{revision_id}/second-review")
async def read_again(request: Request, ctx: Ctx, actor: Caller, revision_id: str) -> Response:
    """The revision that was published, whatever has been saved or typed since."""
    revision = await editing.get_revision(ctx, actor, revision_id)
    waiting = await second_reviews.waiting(ctx, actor, revision.session_id)
    if not any(each.revision_id == revision_id and not each.yours for each in waiting):
        raise Problem(409, "This summary is not waiting for a second review from you.")
    view = await ReviewView.of_either(ctx, actor, revision.session_id)
    if view.subject.is_report:
        copy = await reading.read_report(ctx, actor, revision_id)
        return render(request, "second_review_of_report.html", view=view, copy=copy)
    transcript = await transcripts.get_passages(ctx, actor, revision.session_id)
    return render(
        request,
        "second_review.html",
        view=view,
        revision=revision,
        passages={each.id: each for each in transcript.passages},
        changed=revision.changed_passages(transcript.passages),
    )


@router.post("/revisions/{revision_id}/second-review")
async def second_review(
    request: Request,
    ctx: Ctx,
    actor: Caller,
    revision_id: str,
    opinion: Annotated[second_reviews.SecondOpinion, Form()],
) -> Response:
    await second_reviews.give_second_review(ctx, actor, revision_id, opinion)
    if opinion.verdict == "misleading":
        notice = "Your second review is recorded, and a correction is open."
        return await _back(request, ctx, actor, revision_id, notice)
    return go(request, "/app/quality", "Your second review is recorded.")


@router.post("/sessions/{session_id}/drafts")
async def redraft(
    request: Request,
    ctx: Ctx,
    actor: Caller,
    session_id: str,
    wish: Annotated[drafts.Redraft, Form()],
) -> Response:
    await drafts.request_draft(ctx, actor, session_id, wish)
    return go(request, f"/app/sessions/{session_id}")


@router.post("/sessions/{session_id}/drafts/{draft_id}/take")
async def take_draft(
    request: Request,
    ctx: Ctx,
    actor: Caller,
    session_id: str,
    draft_id: str,
    taking: Annotated[drafts.Taking, Form()],
) -> Response:
    revision = await drafts.take_draft(ctx, actor, session_id, draft_id, taking)
    return go(request, f"/app/sessions/{session_id}", f"The draft is revision {revision.number}.")


@router.post("/sessions/{session_id}/drafts/{draft_id}/dismiss")
async def dismiss_draft(
    request: Request, ctx: Ctx, actor: Caller, session_id: str, draft_id: str
) -> Response:
    await drafts.dismiss_draft(ctx, actor, session_id, draft_id)
    return go(request, f"/app/sessions/{session_id}")


async def _back(
    request: Request, ctx: Ctx, actor: Caller, revision_id: str, notice: str = ""
) -> Response:
    revision = await editing.get_revision(ctx, actor, revision_id)
    return go(request, f"/app/sessions/{revision.session_id}", notice)

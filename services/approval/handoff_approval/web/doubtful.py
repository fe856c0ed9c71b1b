"""A study's doubtful words: person or product."""

from typing import Annotated

from fastapi import Form, Request, Response

from handoff_approval.api import routing
from handoff_approval.api.guard import Caller, Ctx
from handoff_approval.sessions import doubtful_words
from handoff_approval.sessions.doubtful_words import Applying
from handoff_approval.studies import studies
from handoff_approval.studies.names import study_names
from handoff_approval.web.guard import pages
from handoff_approval.web.rendering import go, render
from handoff_approval.web.wording import counted

router = pages()
routing.add(router, "PATCH /studies/{study_id}/doubtful-words", doubtful_words.answer_doubtful_word)


@router.get("/studies/{study_id}/doubtful-words")
async def show_words(request: Request, ctx: Ctx, actor: Caller, study_id: str) -> Response:
    listed = await doubtful_words.list_doubtful_words(ctx, actor, study_id)
    study = await studies.get_study(ctx, actor, study_id)
    return render(request, "doubtful.html", study=study, listed=listed)


@router.post("/studies/{study_id}/doubtful-words/preview")
async def preview(request: Request, ctx: Ctx, actor: Caller, study_id: str) -> Response:
    effect = await doubtful_words.preview_answers(ctx, actor, study_id)
    names = await study_names(ctx, actor, effect.removal.reports if effect.removal else [])
    return render(request, "doubtful_effect.html", study_id=study_id, effect=effect, names=names)


@router.post("/studies/{study_id}/doubtful-words/apply")
async def apply(
    request: Request, ctx: Ctx, actor: Caller, study_id: str, form: Annotated[Applying, Form()]
) -> Response:
    applied = await doubtful_words.apply_answers(ctx, actor, study_id, form)
    changed = counted(len(applied.session_ids), "transcript") if applied.session_ids else "nothing"
    page = f"/app/studies/{study_id}/doubtful-words"
    if applied.removal_id:
        page = f"/app/removals/{applied.removal_id}"
    return go(request, page, f"The answers are applied. They changed {changed}.")

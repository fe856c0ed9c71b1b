"""Adding transcripts: each is shown as it was read before anything is stored."""

from typing import Annotated

from fastapi import Form, Request, Response, UploadFile

from handoff_approval.actors import Role
from handoff_approval.api import bodies, exchanges
from handoff_approval.api.guard import Caller, Ctx
from handoff_approval.sessions import transcripts, uploads
from handoff_approval.studies import studies
from handoff_approval.studies.names import study_names
from handoff_approval.web.guard import pages
from handoff_approval.web.rendering import go, render
from handoff_approval.web.speakers import recast, speakers_of
from handoff_shared import passages
from handoff_shared.contracts.ingest import MAX_UPLOAD_BYTES, Correction, Filing, Manifest, Origin
from handoff_shared.problems import Problem
from handoff_shared.summary import Label

router = pages()


class FilingForm(Origin):
    confirmed: Label | None = None

    def filing(self) -> Filing:
        return Filing(**dict(self), asks=True)


class UploadForm(FilingForm):
    file: UploadFile
    roles: list[passages.Role] = []
    """One for each speaker, if any was changed."""


@router.get("/add")
async def add(request: Request, ctx: Ctx, actor: Caller, study: str | None = None) -> Response:
    actor.require(Role.RESEARCHER)
    listed = await studies.open_to(ctx, actor)
    if not listed:
        return go(request, "/app/studies/new")
    return render(
        request,
        "add.html",
        studies=listed,
        study=study,
        numbers=await uploads.next_numbers(ctx, actor),
        limit=MAX_UPLOAD_BYTES,
    )


@router.post("/manifests")
async def read_manifest(ctx: Ctx, actor: Caller, file: UploadFile) -> Manifest:
    return await uploads.read_manifest(ctx, actor, bodies.chunks(file))


@router.post("/previews")
async def preview(request: Request, ctx: Ctx, actor: Caller, file: UploadFile) -> Response:
    reading = await exchanges.preview_transcript(ctx, actor, file)
    return render(
        request,
        "add_reading.html",
        reading=reading,
        speakers=speakers_of(reading.passages),
        names=await study_names(ctx, actor, reading.duplicate_of),
    )


@router.post("/transcripts")
async def upload(
    request: Request, ctx: Ctx, actor: Caller, form: Annotated[UploadForm, Form()]
) -> Response:
    actor.require(Role.RESEARCHER)
    if not await studies.find(ctx.db, actor.workspace_id, form.study_ref):
        raise Problem(404, f"There is no study {form.study_ref}. Choose another, or set it up.")
    stored = await uploads.upload(ctx, actor, form.filing(), bodies.chunks(form.file))
    if form.roles:
        source = await transcripts.get_source(ctx, actor, stored.session_id)
        roles = recast(source.passages, form.roles)
        correction = Correction(based_on=source.transcript_revision, roles=roles)
        await transcripts.correct_transcript(ctx, actor, stored.session_id, correction)
    return render(request, "add_result.html", stored=stored, origin=form)


@router.get("/held")
async def held_deliveries(request: Request, ctx: Ctx, actor: Caller) -> Response:
    held = await uploads.list_held_deliveries(ctx, actor)
    listed = await studies.open_to(ctx, actor)
    named = {each.study_ref for each in held.deliveries if each.study_ref}
    meant = {ref: study.ref for ref in named if (study := studies.meant(ref, listed))}
    return render(
        request, "held.html", deliveries=held.deliveries, studies=listed, meant_studies=meant
    )


@router.get("/held/{delivery_id}")
async def held_delivery(request: Request, ctx: Ctx, actor: Caller, delivery_id: str) -> Response:
    reading = await uploads.preview_held_delivery(ctx, actor, delivery_id)
    names = await study_names(ctx, actor, reading.duplicate_of)
    return render(request, "held_reading.html", reading=reading, names=names)


@router.post("/held/{delivery_id}")
async def admit(
    request: Request, ctx: Ctx, actor: Caller, delivery_id: str, form: Annotated[FilingForm, Form()]
) -> Response:
    await uploads.admit_held_delivery(ctx, actor, delivery_id, form.filing())
    return go(request, "/app/held", "The transcript is in the inbox.")


@router.post("/held/{delivery_id}/erase")
async def erase(request: Request, ctx: Ctx, actor: Caller, delivery_id: str) -> Response:
    await uploads.erase_held_delivery(ctx, actor, delivery_id)
    return go(request, "/app/held", "The transcript is erased.")

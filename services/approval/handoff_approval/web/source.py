"""The unredacted transcript: checking what was removed, removing more, and correcting it."""

from collections import Counter, defaultdict
from contextlib import suppress
from typing import Annotated, NamedTuple

from fastapi import Form, Request, Response
from pydantic import Field, Json, field_validator

from handoff_approval.api.guard import Caller, Ctx
from handoff_approval.privacy import receipts
from handoff_approval.sessions import overview, removing, transcripts
from handoff_approval.studies import studies
from handoff_approval.studies.names import study_names
from handoff_approval.web import forms
from handoff_approval.web.guard import pages
from handoff_approval.web.rendering import go, render
from handoff_approval.web.speakers import recast, relabelled, speakers_of
from handoff_approval.web.wording import counted
from handoff_shared.contracts.ingest import Correction, Mention, Source, mentions
from handoff_shared.passages import Role
from handoff_shared.problems import Problem
from handoff_shared.summary import Label, Text
from handoff_shared.terms import REMOVED
from handoff_shared.values import Value

router = pages()


class Change(Value):
    """What any one of the page's forms sends."""

    based_on: int
    keep: Json[Mention] | None = None
    """One removal to undo."""
    keep_all: Text | None = None
    """The same, for each removal of exactly these words."""
    unkeep: Text | None = None
    put_back: Label | None = None
    back_to: int | None = Field(default=None, ge=1, lt=2**31)
    roles: list[Role] = []
    labels: list[Label] = []
    """With `roles`: one for each speaker."""
    passage_id: Label | None = None
    text: Text | None = None
    role: Role | None = None
    speaker: Label | None = None
    names: list[Label] = Field(default=[], max_length=500)

    @field_validator("names", mode="before")
    @classmethod
    def _as_pasted(cls, boxes: list[str]) -> list[str]:
        return forms.terms_in(boxes)

    def correction(self, source: Source) -> Correction:
        texts, roles = {}, recast(source.passages, self.roles)
        speakers = relabelled(source.passages, self.labels)
        if line := next((each for each in source.passages if each.id == self.passage_id), None):
            texts = {line.id: self.text.replace("\r\n", "\n")} if self.text else {}
            roles = {line.id: self.role} if self.role else {}
            if self.speaker and self.speaker != line.speaker:
                speakers = {line.id: self.speaker}
        removed = mentions(source.passages, source.redactions)
        spared = [
            *source.spared,
            *(m for m in removed if m == self.keep or m.text == self.keep_all),
        ]
        return Correction(
            based_on=self.based_on,
            back_to=self.back_to,
            texts=texts,
            roles=roles,
            speakers=speakers,
            keep=[term for term in source.keep if term != self.unkeep],
            spared=[each for each in dict.fromkeys(spared) if each.text != self.unkeep],
            put_back=[self.put_back] if self.put_back else [],
            names=self.names,
        )


class RemovalForm(removing.Removing):
    @field_validator("terms", mode="before")
    @classmethod
    def _as_typed(cls, boxes: list[str]) -> list[str]:
        return forms.terms_in(boxes)


class Run(NamedTuple):
    """A stretch of a passage, which was either removed as one or left."""

    text: str
    placeholder: str | None = None
    mention: Mention | None = None
    """Set if this one removal can be undone."""


@router.get("/sessions/{session_id}/transcript")
async def transcript(
    request: Request,
    ctx: Ctx,
    actor: Caller,
    session_id: str,
    revision: transcripts.NumberOrCurrent = None,
) -> Response:
    with suppress(Problem):  # Only to wait for a redaction that is under way.
        await transcripts.get_passages(ctx, actor, session_id)
    source = current = await transcripts.get_source(ctx, actor, session_id)
    if revision and revision != current.transcript_revision:
        source = await transcripts.get_source(ctx, actor, session_id, revision)
    session = await overview.get_session(ctx, actor, session_id)
    runs = _runs(source)
    return render(
        request,
        "transcript.html",
        session=session,
        study=await studies.named(ctx.db, actor.workspace_id, session.study_ref),
        source=source,
        current=current,
        differing={each.id for each in set(source.passages) - set(current.passages)},
        runs=runs,
        removed=Counter(run.text for each in runs.values() for run in each if run.mention),
        kept=dict.fromkeys([*source.keep, *(each.text for each in source.spared)]),
        removals=await removing.list_removals(ctx, actor, session_id),
        speakers=speakers_of(source.passages),
    )


@router.post("/sessions/{session_id}/corrections")
async def correct(
    request: Request, ctx: Ctx, actor: Caller, session_id: str, change: Annotated[Change, Form()]
) -> Response:
    source = await transcripts.get_source(ctx, actor, session_id)
    stored = await transcripts.correct_transcript(ctx, actor, session_id, change.correction(source))
    made = f"This is now transcript revision {stored.transcript_revision}."
    notice = made if stored.created else "That changed nothing."
    return go(request, f"/app/sessions/{session_id}/transcript", notice)


@router.post("/sessions/{session_id}/removals/preview")
async def preview_removal(
    request: Request, ctx: Ctx, actor: Caller, session_id: str, form: Annotated[RemovalForm, Form()]
) -> Response:
    reach = await removing.preview_removal(ctx, actor, session_id, form)
    names = await study_names(ctx, actor, reach.reports)
    return render(request, "reach.html", reach=reach, names=names, wish=form, session_id=session_id)


@router.post("/sessions/{session_id}/removals")
async def remove_everywhere(
    request: Request, ctx: Ctx, actor: Caller, session_id: str, form: Annotated[RemovalForm, Form()]
) -> Response:
    receipt = await removing.remove_everywhere(ctx, actor, session_id, form)
    return go(request, f"/app/removals/{receipt.id}")


@router.get("/removals/{removal_id}")
async def removal_receipt(request: Request, ctx: Ctx, actor: Caller, removal_id: str) -> Response:
    receipt = await receipts.get_removal_receipt(ctx, actor, removal_id)
    return render(
        request, "removal_receipt.html", receipt=await receipts.with_names(ctx, actor, receipt)
    )


@router.post("/studies/{study_id}/corrections")
async def apply_lists(request: Request, ctx: Ctx, actor: Caller, study_id: str) -> Response:
    changed = len((await transcripts.apply_lists(ctx, actor, study_id)).session_ids)
    notice = f"Corrected {counted(changed, 'transcript')}." if changed else "That changed nothing."
    return go(request, f"/app/studies/{study_id}/settings", notice)


@router.post("/sessions/{session_id}/release")
async def release(
    request: Request, ctx: Ctx, actor: Caller, session_id: str, revision: transcripts.Number
) -> Response:
    await transcripts.release_transcript(ctx, actor, session_id, revision)
    return go(request, f"/app/sessions/{session_id}")


def _runs(source: Source) -> dict[str, list[Run]]:
    """Each passage's text, cut where a redaction starts or ends."""
    redactions = defaultdict(list)
    ordered = sorted(source.redactions, key=lambda each: each.start)
    for each, mention in zip(ordered, mentions(source.passages, ordered), strict=True):
        redactions[each.passage_id].append((each, mention))
    runs = defaultdict[str, list[Run]](list)
    for passage in source.passages:
        text, at = passage.text, 0
        for each, mention in redactions[passage.id]:
            mark = Run(
                mention.text, each.placeholder, None if each.placeholder == REMOVED else mention
            )
            runs[passage.id] += [Run(text[at : each.start]), mark]
            at = each.end
        runs[passage.id].append(Run(text[at:]))
    return runs

"""What the pages about a session or a report show, gathered from the operations that own it."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from handoff_approval.actors import READERS, Actor
from handoff_approval.context import ApprovalContext
from handoff_approval.identity import team
from handoff_approval.publishing import approvals, rules
from handoff_approval.publishing.rules import ApprovedEntry, NextSteps
from handoff_approval.reports import reports
from handoff_approval.reports.reports import ReportView
from handoff_approval.review import change_requests, comments, drafts, revisions
from handoff_approval.review.change_requests import ChangeRequest
from handoff_approval.review.comments import Comment
from handoff_approval.review.drafts import Offer
from handoff_approval.sessions import overview
from handoff_approval.sessions.overview import SessionView
from handoff_approval.studies import studies
from handoff_approval.studies.plan import Study
from handoff_approval.subjects import store
from handoff_approval.subjects.report import Report
from handoff_approval.subjects.session import Session
from handoff_approval.subjects.subject import Subject

S = TypeVar("S", bound=Subject)
V = TypeVar("V", SessionView, ReportView)


@dataclass(frozen=True)
class ReviewView(Generic[S, V]):
    session: V
    """As the API shows it."""
    subject: S
    study: Study
    names: dict[str, str]
    """Of the workspace's people, by id."""
    entries: list[ApprovedEntry]
    """Newest first."""
    destinations: list[str]
    comments: list[Comment]
    requests: list[ChangeRequest]
    offers: list[Offer]
    is_restored: bool
    """The current revision is a report's, made when one of its sessions left the bin."""

    @staticmethod
    async def of(
        ctx: ApprovalContext, actor: Actor, session_id: str
    ) -> "ReviewView[Session, SessionView]":
        return await _gather(ctx, actor, *await overview.look_at(ctx, actor, session_id))

    @staticmethod
    async def of_report(
        ctx: ApprovalContext, actor: Actor, study_id: str
    ) -> "ReviewView[Report, ReportView]":
        return await _gather(ctx, actor, *await reports.look_at(ctx, actor, study_id))

    @staticmethod
    async def of_either(
        ctx: ApprovalContext, actor: Actor, subject_id: str
    ) -> "ReviewView[Session, SessionView] | ReviewView[Report, ReportView]":
        if not store.is_report(subject_id):
            return await ReviewView.of(ctx, actor, subject_id)
        actor.require(*READERS)
        report = await store.find_report(ctx.db, actor.workspace_id, subject_id)
        return await ReviewView.of_report(ctx, actor, report.study_id)

    @property
    def noun(self) -> str:
        return "report" if self.subject.is_report else "summary"

    @property
    def claim_noun(self) -> str:
        return "theme" if self.subject.is_report else "claim"

    @property
    def latest_entries(self) -> list[ApprovedEntry]:
        return rules.latest(self.entries)

    def earlier_than(self, entry: ApprovedEntry) -> list[ApprovedEntry]:
        return rules.earlier_than(entry, self.entries)

    def next_steps(self, actor: Actor, seen: str | None) -> NextSteps:
        current = self.session.current_revision
        return rules.next_steps(
            actor,
            self.study,
            self.subject,
            current,
            self.entries,
            seen=seen,
            destinations=self.destinations,
        )


async def _gather(ctx: ApprovalContext, actor: Actor, subject: S, shown: V) -> ReviewView[S, V]:
    approved = {each.action_id: each for each in await approvals.of_subject(ctx.db, subject.id)}
    past = {each.id: each for each in await revisions.of_subject(ctx.db, subject.id)}
    current = shown.current_revision
    return ReviewView(
        session=shown,
        subject=subject,
        study=await studies.named(ctx.db, actor.workspace_id, subject.study_ref),
        names={each.id: each.name for each in (await team.list_people(ctx, actor)).people},
        entries=[
            ApprovedEntry(each, approved[each.action_id], past[each.revision_id])
            for each in reversed(shown.publications)
        ],
        destinations=await ctx.destinations(actor.workspace_id),
        comments=(await comments.list_comments(ctx, actor, subject.id)).comments,
        requests=await change_requests.open_on(ctx.db, subject),
        offers=(await drafts.list_offered_drafts(ctx, actor, subject.id)).drafts,
        is_restored=current is not None and await revisions.regains_a_session(ctx.db, current),
    )

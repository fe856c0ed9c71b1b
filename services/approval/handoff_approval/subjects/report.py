"""A study's report as a subject. Its themes rest on the transcripts of many sessions (R1)."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from itertools import count
from typing import Literal, TypeVar

from handoff_approval.context import ApprovalContext
from handoff_approval.subjects.roster import Roster, Source, StudySession
from handoff_approval.subjects.session import ask_standing, redacted
from handoff_approval.subjects.subject import Subject
from handoff_approval.subjects.tallies import counted
from handoff_approval.subjects.typed_counts import check_counts
from handoff_approval.subjects.words import Checked, Words, place, quoted_sessions
from handoff_shared.citations import check_quotes, check_takeaways
from handoff_shared.contracts.ingest import Standing, Transcript
from handoff_shared.problems import Problem
from handoff_shared.summary import Claim, Evidence, Flag, Summary
from handoff_shared.values import Value

T = TypeVar("T")

ID_PREFIX = "report"
RESERVED_REF = "(report)"
"""Stands where a released field wants a session's reference or a participant's."""
NO_TRANSCRIPT = 0
"""Stands where one wants a transcript revision. Each quote names its own."""
MOST_SESSIONS = 999
"""An entry's mark has room to name no more (P20)."""
AT_ONCE = 6
"""Calls to ingest for one report."""


class Change(Value):
    """How one of a revision's sessions has changed since (R5)."""

    session_id: str
    session_ref: str
    what: Literal["corrected", "superseded", "relabelled", "left"]
    message: str
    theme_ids: list[str]
    """Those that quote it."""

    @property
    def stops_approval(self) -> bool:
        """A quote or a count may now be wrong."""
        is_quoted_text = self.what == "corrected" and bool(self.theme_ids)
        return is_quoted_text or self.what in ("relabelled", "left")


class Report(Subject):
    study_id: str
    questions: list[str]
    sessions: list[StudySession]
    """The study's, apart from those that are erased or in the bin."""

    @property
    def is_report(self) -> bool:
        return True

    @property
    def page(self) -> str:
        return f"/app/studies/{self.study_id}/report"

    @property
    def approved(self) -> list[StudySession]:
        """Those that a draft is made from (R2)."""
        return [each for each in self.sessions if not each.why_left_out]

    def require_present(self) -> None:
        if self.deleted_at:
            self.require_intact()
            raise Problem(404, "This report's study is in the bin. It can be restored from there.")

    def material(self) -> object:
        if not self.approved:
            raise Problem(409, "A report is drafted from approved summaries. Approve one first.")
        _require_room(len(self.approved))
        return [self.questions, [each.revision_id for each in self.approved]]

    def roster(self, summary: Summary) -> Roster:
        """As it would be if that summary were saved now."""
        return Roster.of(self.questions, self.sessions, quoted_sessions(summary))

    def changes(self, words: Words) -> list[Change]:
        now = {each.session_id: each for each in self.sessions}
        return [
            Change(
                **dict(now.get(source.session_id, source)),
                what=what,
                message=message,
                theme_ids=[
                    theme.id or ""
                    for theme in words.summary.claims
                    if any(each.session_id == source.session_id for each in theme.evidence)
                ],
            )
            for source in (words.roster.sources if words.roster else ())
            for what, message in _differences(source, now.get(source.session_id))
        ]

    def staleness(self, checked: Checked) -> str | None:
        first = next((each for each in self.changes(checked) if each.stops_approval), None)
        return _stale(first.session_ref, first.message) if first else None

    async def objection(self, ctx: ApprovalContext, checked: Checked) -> Problem | None:
        """Of every session that it counts, since its entry names them all."""
        sources = checked.roster.sources if checked.roster else []
        try:
            answers = await _for_each(
                checked.source_ids, lambda key: ask_standing(ctx, self.workspace_id, key)
            )
        except Problem as problem:
            return problem
        quoted = quoted_sessions(checked.summary)
        for each in sources:
            if reason := self._against(each, answers[each.session_id], each.session_id in quoted):
                return Problem(409, _stale(each.session_ref, reason))
        return None

    async def check(self, ctx: ApprovalContext, summary: Summary) -> Checked:
        """Each quote against its own session's current transcript."""
        _require_room(len(self.roster(summary).sources))
        here = {each.session_id: each for each in self.sessions}

        async def read(session_id: str) -> Transcript:
            try:
                return await redacted(ctx, self.workspace_id, session_id)
            except Problem as problem:
                status = 409 if problem.status in (404, 410) else problem.status
                raise Problem(status, f"{here[session_id].session_ref}: {problem.detail}") from None

        transcripts = await _for_each(quoted_sessions(summary) & here.keys(), read)
        return await asyncio.to_thread(self.check_against, summary, transcripts)

    def check_against(self, summary: Summary, transcripts: Mapping[str, Transcript]) -> Checked:
        """The quote checks know one transcript, so the study's are laid end to end."""
        misplaced = list(_misplaced(summary, transcripts))
        numbers = {key: each.transcript_revision for key, each in transcripts.items()}
        summary = _with_evidence(
            _with_ids(summary),
            lambda e: e.model_copy(update={"transcript_revision": numbers.get(e.session_id or "")}),
        )
        joined = _with_evidence(summary, _placed)
        passages = [
            passage.model_copy(update={"id": place(key, passage.id)})
            for key, each in transcripts.items()
            for passage in each.passages
        ]
        # Ingest may have a revision of which this service has not heard yet.
        sessions = [
            each.model_copy(update={"transcript_revision": numbers[each.session_id]})
            if each.session_id in numbers
            else each
            for each in self.sessions
        ]
        roster, cited = (
            Roster.of(self.questions, sessions, numbers),
            Words.of(joined, passages).cited,
        )
        words = Words(summary=counted(summary, roster, cited), cited=cited, roster=roster)
        flags = misplaced or [
            *map(self._readable, check_quotes(joined, passages)),
            *check_takeaways(summary),
            *check_counts(words, roster),
        ]
        return Checked(**dict(words), transcript_revision=NO_TRANSCRIPT, flags=flags)

    def _readable(self, flag: Flag) -> Flag:
        if flag.passage_id is None:
            return flag
        session_id, _, passage_id = flag.passage_id.partition("/")
        [name] = [each.session_ref for each in self.sessions if each.session_id == session_id]
        message = flag.message.replace(flag.passage_id, f"{passage_id} in session {name}")
        return flag.model_copy(update={"message": message, "passage_id": passage_id})

    def _against(self, source: Source, standing: Standing, is_quoted: bool) -> str | None:
        if standing.deleted:
            return "It was deleted."
        if not standing.consent_holds:
            return "Its participant withdrew consent."
        if standing.study_ref not in (None, self.study_ref):
            return _LEFT
        if is_quoted and standing.transcript_revision != source.transcript_revision:
            return _CORRECTED
        return None


_LEFT = "It is no longer in this study."
_CORRECTED = "Its transcript was corrected."


def _require_room(sessions: int) -> None:
    if sessions > MOST_SESSIONS:
        raise Problem(409, f"A report draws on at most {MOST_SESSIONS} sessions. Divide the study.")


def _stale(session_ref: str, reason: str) -> str:
    return (
        f"Session {session_ref} has changed since this revision. {reason}"
        " Look over the report, and save it again."
    )


def _differences(then: Source, now: StudySession | None) -> Iterator[tuple[str, str]]:
    if now is None:
        yield "left", _LEFT
        return
    if now.transcript_revision > then.transcript_revision:
        yield "corrected", _CORRECTED
    if then.revision_id and now.revision_id != then.revision_id:
        replaced = "A newer summary of it was approved."
        yield "superseded", replaced if now.revision_id else "Its summary's approval was withdrawn."
    if now.participant_ref != then.participant_ref:
        yield "relabelled", "It was given to another participant."
    elif now.session_ref != then.session_ref:
        yield "relabelled", "It was renamed."


def _misplaced(summary: Summary, transcripts: Mapping[str, Transcript]) -> Iterator[Flag]:
    for index, theme in enumerate(summary.claims):
        messages = []
        for each in theme.evidence:
            if each.session_id is None:
                messages.append("In a report, each quote needs its `session_id`.")
            elif not (transcript := transcripts.get(each.session_id)):
                messages.append("It quotes a session that is not in this study.")
            elif each.transcript_revision not in (
                None,
                *range(1, transcript.transcript_revision + 1),
            ):
                messages.append("It quotes a transcript revision that its session does not have.")
        for message in dict.fromkeys(messages):
            yield Flag(claim=index, check="source", message=message, blocks=True)


def _with_ids(summary: Summary) -> Summary:
    """Takeaways and changes name a theme by its id, so each needs one of its own."""
    used = {each.id for each in summary.claims} | {k for t in summary.takeaways for k in t.rests_on}
    fresh = (name for number in count(1) if (name := f"t{number}") not in used)
    themes: dict[str, Claim] = {}
    for theme in summary.claims:
        key = theme.id if theme.id and theme.id not in themes else next(fresh)
        themes[key] = theme.model_copy(update={"id": key})
    return summary.model_copy(update={"claims": list(themes.values())})


def _with_evidence(summary: Summary, change: Callable[[Evidence], Evidence]) -> Summary:
    themes = [
        each.model_copy(update={"evidence": list(map(change, each.evidence))})
        for each in summary.claims
    ]
    return summary.model_copy(update={"claims": themes})


def _placed(evidence: Evidence) -> Evidence:
    key, asked = evidence.session_id, evidence.asked
    asked = asked and asked.model_copy(update={"passage_id": place(key, asked.passage_id)})
    return evidence.model_copy(
        update={"passage_id": place(key, evidence.passage_id), "asked": asked}
    )


async def _for_each(session_ids: Iterable[str], ask: Callable[[str], Awaitable[T]]) -> dict[str, T]:
    turns = asyncio.Semaphore(AT_ONCE)

    async def in_turn(session_id: str) -> tuple[str, T]:
        async with turns:
            return session_id, await ask(session_id)

    tasks = [asyncio.ensure_future(in_turn(each)) for each in session_ids]
    try:
        return dict(await asyncio.gather(*tasks))
    finally:
        for task in tasks:
            task.cancel()

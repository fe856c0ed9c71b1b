"""A report as its reader meets it. The entry, the page and the downloads are drawn from this."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from handoff_approval.publishing.markdown import (
    OPENING_MARKS,
    clock_time,
    how_it_was_made,
    quoted_from,
)
from handoff_approval.review.revisions import Content
from handoff_approval.subjects.remainders import is_erased
from handoff_approval.subjects.report import Report
from handoff_approval.subjects.roster import LeftOut, Link, Roster
from handoff_approval.subjects.tallies import Tally, participants, tally
from handoff_shared.passages import Role
from handoff_shared.summary import Claim, Evidence, Kind, Quote, Severity
from handoff_shared.values import Value

NO_QUESTION = "Other themes"
WHOSE_RECOMMENDATIONS = "These are the researcher's own, and not what participants said."
NOT_A_QUOTE = "(not a checked quote)"
HOW_COUNTED = (
    "Each quote was checked against its redacted transcript. Handoff computed every count from"
    " the quotes: a participant counts once for a theme, and the interviewer's words never count."
    " Someone who did not speak of a theme may still agree with it."
)


class Quotation(Quote):
    asked: str | None
    """The interviewer's question, where the answer needs it."""
    source: str
    """Who said it, and when, such as `P3, 12:40`."""
    participant_ref: str
    session_id: str


class Theme(Value):
    id: str | None
    text: str
    is_note: bool
    """The researcher's own remark."""
    severity: Severity | None
    tally: Tally
    quotes: list[Quotation]
    """In support. Everyone's first comes before anyone's second."""
    against: list[Quotation]

    @property
    def worded_as(self) -> Quotation | None:
        """The quote that stands for it, if nobody has worded it. That need not be read twice."""
        return next((each for each in self.quotes if self.text == f"“{each.quote}”"), None)


class Section(Value):
    question: str
    themes: list[Theme]


class Point(Value):
    """A takeaway."""

    text: str
    source: str | None
    """Who said it, if it is a quote."""
    theme_ids: list[str]
    support: str | None
    """How many support any theme that it rests on, such as `4 of 7 participants`."""

    @property
    def basis(self) -> str | None:
        """The support, as its themes'. Beside a quote, a bare count reads as how many said that."""
        themes = "its theme rests" if len(self.theme_ids) == 1 else "its themes rest"
        return f"{themes} on {self.support}" if self.support else None


class Interview(Value):
    session_id: str
    session_ref: str
    participant_ref: str
    transcript_revision: int
    entries: list[Link]


class Document(Value):
    title: str
    study_ref: str
    scope: str
    """Such as `7 participants in 8 interviews`."""
    takeaways: list[Point]
    sections: list[Section]
    contrary: list[Theme]
    """Those that someone spoke against."""
    limits: list[str]
    """What the study cannot support."""
    questions: list[str]
    """Those that the researcher leaves open."""
    recommendations: list[str]
    method: list[str]
    """Paragraphs."""
    sessions: list[Interview]
    left_out: list[LeftOut]


def of(report: Report, content: Content, approved: tuple[str, datetime] | None = None) -> Document:
    """`approved` says by whom, and when. The links are to the entries that stand now."""
    summary, roster = content.summary, content.roster or report.roster(content.summary)
    grouped: dict[str, list[Theme]] = {question: [] for question in roster.questions}
    for claim in (each for each in summary.claims if not is_erased(each)):
        question = claim.research_question or NO_QUESTION
        grouped.setdefault(question, []).append(_theme(claim, content, roster))
    if NO_QUESTION in grouped:
        grouped["Themes" if len(grouped) == 1 else NO_QUESTION] = grouped.pop(NO_QUESTION)
    themes = [theme for each in grouped.values() for theme in each]
    people, count = len(set(roster.pseudonyms.values())), len(roster.sources)
    links = {each.session_id: each.entries for each in report.sessions}
    return Document(
        title=summary.title,
        study_ref=report.study_ref or "",
        scope=f"{participants(people)} in {count} interview{'s' * (count != 1)}",
        takeaways=[_point(each.text, each.rests_on, themes, people) for each in summary.takeaways],
        sections=[Section(question=key, themes=each) for key, each in grouped.items() if each],
        contrary=[each for each in themes if each.against],
        limits=_limits(summary.gaps, roster, grouped),
        questions=summary.questions,
        recommendations=summary.recommendations,
        method=[_how_it_was_made(content, approved), HOW_COUNTED],
        sessions=[
            Interview(**dict(each), entries=links.get(each.session_id, []))
            for each in roster.sources
        ],
        left_out=roster.left_out,
    )


def _theme(claim: Claim, content: Content, roster: Roster) -> Theme:
    whose = roster.pseudonyms

    def quotation(evidence: Evidence) -> Quotation:
        passage, speaker = content.passage(evidence), whose[evidence.session_id]
        who = {Role.INTERVIEWER: "{}'s interviewer", Role.UNKNOWN: "{}'s interview"}
        source = who.get(passage.role, "{}").format(speaker)
        return Quotation(
            **dict(evidence) | {"asked": evidence.asked and evidence.asked.quote},
            source=source if passage.start is None else f"{source}, {clock_time(passage.start)}",
            participant_ref=speaker,
        )

    return Theme(
        **dict(claim) | {"text": _owned(claim.text, claim.evidence)},
        is_note=claim.kind == Kind.NOTE,
        tally=tally(claim, roster, content.cited),
        quotes=_in_turns(quotation(each) for each in claim.evidence if not each.against),
        against=_in_turns(quotation(each) for each in claim.evidence if each.against),
    )


def _owned(text: str, quotes: Sequence[Quote]) -> str:
    """Quotation marks must not pass off a researcher's words as a participant's."""
    is_own = text.startswith(OPENING_MARKS) and not quoted_from(text, quotes)
    return f"{text} {NOT_A_QUOTE}" if is_own else text


def _in_turns(quotes: Iterable[Quotation]) -> list[Quotation]:
    heard: dict[str, int] = {}

    def turn(quotation: Quotation) -> int:
        heard[quotation.participant_ref] = heard.get(quotation.participant_ref, 0) + 1
        return heard[quotation.participant_ref]

    return sorted(quotes, key=turn)


def _point(text: str, rests_on: list[str], themes: list[Theme], everyone: int) -> Point:
    behind = [each for each in themes if each.id in rests_on]
    quotes = [quote for each in behind for quote in (*each.quotes, *each.against)]
    people = {name for each in behind for name in each.tally.supporting}
    return Point(
        text=_owned(text, quotes),
        source=source.source if (source := quoted_from(text, quotes)) else None,
        theme_ids=[each.id for each in behind if each.id],
        support=f"{len(people)} of {participants(everyone)}" if people else None,
    )


def _limits(gaps: list[str], roster: Roster, grouped: dict[str, list[Theme]]) -> list[str]:
    """What the evidence shows to be missing, and then what the researcher has added."""
    everyone, found = len(set(roster.pseudonyms.values())), []
    for question in roster.questions:
        asked = {it.participant_ref for it in roster.sources if question not in it.not_asked}
        if not grouped[question]:
            found.append(f"No theme answers “{question}”")
        elif 0 < 2 * len(asked) <= everyone:
            found.append(
                f"“{question}” came up with only {len(asked)} of {participants(everyone)}."
            )
    themes = [theme for each in grouped.values() for theme in each if not theme.is_note]
    if lone := sum(len(each.tally.supporting) == 1 for each in themes):
        found.append(f"{lone} themes each rest on one person." if lone > 1 else _ONE_LONE)
    return [*found, *(each for each in gaps if each not in roster.questions)]


_ONE_LONE = "1 theme rests on one person."


def _how_it_was_made(content: Content, approved: tuple[str, datetime] | None) -> str:
    return " ".join([how_it_was_made(content, approved, "summaries"), *content.provenance.notices])

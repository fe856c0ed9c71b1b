"""A summary as the Markdown that is published."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from difflib import SequenceMatcher
from itertools import groupby
from typing import TypeVar

from handoff_approval.review.revisions import Cited, Content
from handoff_approval.subjects.removals import CLOSING_HEADING
from handoff_shared.citations import cuts_negation, is_clipped, is_verbatim
from handoff_shared.passages import Passage, Role
from handoff_shared.summary import Claim, Evidence, Kind, Quote, Takeaway

Q = TypeVar("Q", bound=Quote)

NEARLY_A_QUOTE = 0.7
"""The likeness at which a claim's wording could be taken for the participant's."""

OPENING_MARKS = tuple("“\"„«‘'「『»‹")
CLOSING_MARKS = "”\"“»’'」』«›"
# What the evidence sheet, today's or that of 0.1.0, puts around a claim's quotes.
_BETWEEN_QUOTES = re.compile(r"(?:[\s“”\":]|Later, asked|Later|Asked)*")

# Only what could become markup, so that the file also reads well as plain text.
_MARKUP = re.compile(
    r"""
    [\\`*~] | <(?=\S) | &(?=\#?\w+;)
    | (?<![^\W_])_ | _(?![^\W_])       # emphasis, but not snake_case
    | \](?=[(:]) | \[(?=\[|[ xX]\])    # links, definitions, wiki links and check boxes
    | ^[-+=>\#] | (?<=\ )\#(?=\#*$)    # the start of a block, and the end of a heading
    """,
    re.VERBOSE,
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


def escape(text: str) -> str:
    """One line of Markdown that shows exactly these words."""
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def clock_time(seconds: float) -> str:
    hours, rest = divmod(int(seconds), 3600)
    return f"{hours}:{rest // 60:02}:{rest % 60:02}" if hours else f"{rest // 60}:{rest % 60:02}"


def paragraphs(text: str) -> list[str]:
    """Each line is one, because a single line break would be lost in most destinations."""
    return [escape(line) for line in text.splitlines() if line.strip()]


def render(
    content: Content,
    *,
    participant: str | None = None,
    approved: tuple[str, datetime] | None = None,
    level: int = 2,
) -> str:
    """`approved` says by whom, and when."""
    return "\n\n".join(_blocks(content, participant, approved, "#" * level)) + "\n"


def how_it_was_made(
    content: Content, approved: tuple[str, datetime] | None, source: str = "transcript"
) -> str:
    made = content.provenance
    how = {
        "written": "Written by a researcher.",
        "generated": f"Drafted by {made.model}.",
        "extracted": f"Extracted from the {source}.",
    }[made.method]
    as_it_came = made.method != "written" and not content.editor_id
    if made.method != "written" and content.editor_id:
        how = f"{how[:-1]}, and edited by a researcher."
    if approved is None:
        return f"{how} Not yet approved."
    name, day = approved[0], approved[1].astimezone(UTC)
    manner = " as it came, with no edits," if as_it_came else ""
    return f"{how} Approved{manner} by {name} on {day.day} {day:%B %Y}."


def _blocks(
    content: Content, participant: str | None, approved: tuple[str, datetime] | None, heading: str
) -> Iterator[str]:
    summary = content.summary
    claims = dict(enumerate((summary.claims[at] for at in summary.reading_order), start=1))
    opening = _takeaway(summary.about, claims, content, is_about=True) if summary.about else []
    if participant:
        # A bare name and a colon would read as a speaker's label.
        label = "**About participant {}:**" if opening else "**Participant {}**"
        opening = _labelled(label.format(escape(participant)), opening)
    yield from opening
    if summary.takeaways:
        yield f"{heading} Takeaways"
        yield _list([_takeaway(each, claims, content) for each in summary.takeaways])
    for question, numbers in groupby(claims, lambda number: claims[number].research_question):
        otherwise = "Other findings" if claims[1].research_question else "Findings"
        yield f"{heading} {escape(question or otherwise)}"
        for number in numbers:
            yield from _claim(number, claims[number], content)
    for title, items in (
        ("Recommendations", summary.recommendations),
        ("Not answered", summary.gaps),
        ("Open questions", summary.questions),
    ):
        if items:
            yield f"{heading} {title}"
            yield _list([paragraphs(item) for item in items])
    yield f"{heading} {CLOSING_HEADING}"
    yield escape(" ".join([how_it_was_made(content, approved), *content.provenance.notices]))  # A3


def _takeaway(
    takeaway: Takeaway, claims: Mapping[int, Claim], content: Content, *, is_about: bool = False
) -> list[str]:
    """It points only to findings that are in the entry, and that quote someone."""
    grounds = {n: c for n, c in claims.items() if c.id in takeaway.rests_on and c.evidence}
    remarks = []
    evidence = [each for claim in grounds.values() for each in claim.evidence]
    source = quoted_from(takeaway.text, evidence)
    if not source and takeaway.text.startswith(OPENING_MARKS):
        remarks.append("not a quote from the findings")
    if grounds:
        remarks.append(f"finding{'s' if len(grounds) > 1 else ''} {', '.join(map(str, grounds))}")
    elif takeaway.rests_on or not is_about:
        remarks.append("no evidence cited")
    if grounds and not {claim.id for claim in claims.values()}.issuperset(takeaway.rests_on):
        remarks.append("a finding that it rested on was removed")
    *earlier, last = paragraphs(takeaway.text) or [""]
    if source:
        last += f" — {_attribution(source, content.cited)}"
    return [*earlier, f"{last} *({'; '.join(remarks)})*" if remarks else last]


def quoted_from(text: str, evidence: Sequence[Q]) -> Q | None:
    """Where a text in quotation marks comes from, if it is faithful to that."""
    if not (text.startswith(OPENING_MARKS) and text[-1] in CLOSING_MARKS and text[1:-1].strip()):
        return None
    words = text[1:-1].lower()  # A part of a sentence is given a capital.
    for each in evidence:
        said = Passage(id="", speaker=None, role=Role.UNKNOWN, start=None, text=each.quote.lower())
        is_changed = cuts_negation(words, said) or is_clipped(words, said)
        if is_verbatim(words, said, whole_words=True) and not is_changed:
            return each
    return None


def _claim(number: int, claim: Claim, content: Content) -> Iterator[str]:
    """Only checked quotes are indented, and only they are credited to a speaker."""
    kind = {Kind.FINDING.value: "", Kind.NOTE.value: "researcher's note"}.get(
        claim.kind, claim.kind
    )
    sort = ", ".join(filter(None, [kind, claim.severity]))
    label = f"**{number}. {escape(sort[0].upper() + sort[1:])}:**" if sort else f"**{number}.**"
    quotes = [line for each in claim.evidence for line in _exchange(each, content.cited)]
    if _is_only_quotes(claim):
        quotes = _labelled(label, quotes)
    else:
        yield from _labelled(label + _voice(claim, content), paragraphs(claim.text))
    if quotes:
        yield "\n>\n".join(f"> {line}" for line in quotes)
    if claim.tags:
        yield f"*Tags:* {escape(', '.join(dict.fromkeys(claim.tags)))}"


def _is_only_quotes(claim: Claim) -> bool:
    rest = " ".join(claim.text.split())
    for each in sorted(claim.evidence, key=lambda each: -len(each.quote)):
        rest = rest.replace(" ".join(each.quote.split()), "")
    return bool(claim.evidence) and _BETWEEN_QUOTES.fullmatch(rest) is not None


def _voice(claim: Claim, content: Content) -> str:
    """Names whose words these are, wherever a reader might take them for the participant's."""
    if claim.kind == Kind.NOTE:
        return ""
    if content.provenance.method != "generated":
        return " *Researcher:*"
    words = claim.text.split()
    likeness = (SequenceMatcher(None, words, q.quote.split()).quick_ratio() for q in claim.evidence)
    mistakable = claim.text.startswith(OPENING_MARKS) or max(likeness, default=0) >= NEARLY_A_QUOTE
    return " *Paraphrase:*" if mistakable else ""


def _exchange(evidence: Evidence, cited: Mapping[str, Cited]) -> list[str]:
    answer = f"“{escape(evidence.quote)}” — {_attribution(evidence, cited)}"
    return [f"*Asked: “{escape(evidence.asked.quote)}”*", answer] if evidence.asked else [answer]


def _attribution(quote: Quote, cited: Mapping[str, Cited]) -> str:
    passage = cited[quote.passage_id]
    speaker = passage.speaker or "Unnamed speaker"
    participants = {each.speaker for each in cited.values() if each.role is Role.PARTICIPANT}
    if passage.role is not Role.PARTICIPANT:
        if passage.role not in speaker.lower():
            speaker += " (interviewer)" if passage.role is Role.INTERVIEWER else " (role unknown)"
    elif len(participants) == 1 and (passage.speaker or "[").startswith("["):
        speaker = "Participant"  # A placeholder such as [PERSON_2] says less than the role does.
    return escape(speaker if passage.start is None else f"{speaker}, {clock_time(passage.start)}")


def _labelled(label: str, blocks: Sequence[str]) -> list[str]:
    return [" ".join([label, *blocks[:1]]), *blocks[1:]]


def _list(items: Sequence[Sequence[str]]) -> str:
    return "\n".join("- " + "\n\n  ".join(blocks) for blocks in items)

"""A report as the Markdown that is published."""

from collections.abc import Iterable, Iterator

from handoff_approval.publishing.markdown import escape
from handoff_approval.publishing.report_document import (
    WHOSE_RECOMMENDATIONS,
    Document,
    Interview,
    Point,
    Quotation,
    Theme,
)
from handoff_approval.subjects.roster import Link

MOST_QUOTES = (None, 10, 3, 1)
"""For each theme. The entry takes the first of these that its destination has room for."""


def render(document: Document, most_quotes: int | None = None) -> str:
    return "\n\n".join(_blocks(document, most_quotes)) + "\n"


def _blocks(document: Document, most: int | None) -> Iterator[str]:
    yield f"*A report on {document.scope}.*"
    yield from _listed("Takeaways", map(_takeaway, document.takeaways))
    for section in document.sections:
        yield f"## {escape(section.question)}"
        for theme in section.themes:
            yield from _theme(theme, most)
    if document.contrary:
        yield "## Contrary evidence"
    for theme in document.contrary:
        yield f"**Against:** {escape(theme.text)}"
        yield from _quotes(theme.against, most)
    yield from _listed("What the study cannot support", map(escape, document.limits))
    yield from _listed("Open questions", map(escape, document.questions))
    yield from _listed(
        "The researcher's recommendations",
        map(escape, document.recommendations),
        f"*{WHOSE_RECOMMENDATIONS}*",
    )
    yield "## Method"
    yield from map(escape, document.method)
    yield from _listed("Interviews", map(_interview, document.sessions))
    yield from _listed(
        "Left out", (escape(f"{each.session_ref}: {each.reason}") for each in document.left_out)
    )


def _listed(heading: str, items: Iterable[str], *preface: str) -> Iterator[str]:
    if lines := "\n".join(f"- {each}" for each in items):
        yield from (f"## {heading}", *preface, lines)


def _takeaway(point: Point) -> str:
    said = escape(f"{point.text} — {point.source}" if point.source else point.text)
    return f"{said} *({point.basis or 'no evidence cited'})*"


def _theme(theme: Theme, most: int | None) -> Iterator[str]:
    if theme.is_note:
        yield f"**Researcher's note:** {escape(theme.text)}"
        yield from _quotes(theme.quotes, most)
        return
    tally, heading = theme.tally, theme.worded_as
    yield f"### {escape(f'{theme.text} — {heading.source}' if heading else theme.text)}"
    groups = {
        f"**{tally.words}**": tally.supporting,
        "Said otherwise": tally.against,
        "Did not speak of it": tally.silent,
        "Not asked": tally.not_asked,
        "Summary not approved": tally.not_summarised,
    }
    facts = [f"{name}: {escape(', '.join(people))}." for name, people in groups.items() if people]
    if theme.severity:
        facts.append(f"Severity: {theme.severity}.")
    yield " ".join([*facts, *(f"*{escape(each)}*" for each in tally.warnings)])
    yield from _quotes([it for it in theme.quotes if it is not heading or it.asked], most)


def _quotes(quotes: list[Quotation], most: int | None) -> Iterator[str]:
    for each in quotes[:most]:
        asked = f"*Asked “{escape(each.asked)}”:* " if each.asked else ""
        yield f"> {asked}“{escape(each.quote)}” — {escape(each.source)}"
    if most and (more := len(quotes[most:])):
        yield f"*Handoff has {more} more quote{'s' * (more > 1)} for this.*"


def _interview(interview: Interview) -> str:
    name = escape(f"{interview.participant_ref}, in session {interview.session_ref}")
    entries = "; ".join(map(_link, interview.entries)) or "its summary is not published"
    return f"{name} (transcript revision {interview.transcript_revision}): {entries}"


def _link(link: Link) -> str:
    name = escape(f"entry {link.entry_id} in {link.destination}")
    if link.address is None:
        return name
    label = name.replace("\\]", "]").replace("\\[", "[").replace("[", "(").replace("]", ")")
    return f"[{label}]({link.address})"

"""A report as a Word file, set in named styles so that a team can lay its own over them."""

import re
from collections.abc import Iterable
from io import BytesIO

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_TAB_ALIGNMENT
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph

from handoff_approval.publishing.report_document import WHOSE_RECOMMENDATIONS, Quotation, Theme
from handoff_approval.reports import copies
from handoff_approval.reports.copies import Copy
from handoff_shared.languages.checking import language_of

SANS, SERIF = "Calibri", "Cambria"
INK, SOFT, ACCENT, WARN, BAD = "1F2422", "5D635F", "1D5C54", "7A4B00", "A12D22"
STYLES = {
    # Font, size, colour, bold, and the points of space before and after.
    "Normal": (SERIF, 11, INK, False, 0, 6),
    "Title": (SERIF, 26, INK, False, 0, 8),
    "Heading 1": (SANS, 14, ACCENT, True, 24, 6),
    "Heading 2": (SERIF, 12.5, INK, True, 14, 4),
    "Quoted Theme": (SERIF, 12, INK, False, 14, 4),
    "Quote": (SERIF, 10.5, INK, False, 6, 4),
    "Aside": (SANS, 9.5, SOFT, False, 0, 2),
    "Count": (SANS, 10.5, INK, True, 0, 2),
    "Caution": (SANS, 11, WARN, True, 0, 10),
    "Footer": (SANS, 8.5, SOFT, False, 0, 0),
}
SOURCE = "Source"
"""The name and id of the style for who said a quote."""
MARKS = {
    "for": ("●", ACCENT),
    "both": ("◐", BAD),
    "against": ("▼", BAD),
    "silent": ("○", SOFT),
    "unasked": ("◌", SOFT),
}
PAGE_MM, MARGIN_MM = (210, 297), 24
COLUMNS_MM = {"Participant": 32, "Interview": 42, "Published summary": 88}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write(copy: Copy) -> bytes:
    file = _File(copy)
    file.opening()
    for section in copy.document.sections:
        file.say(section.question, "Heading 1")
        for theme in section.themes:
            file.theme(theme)
    file.conclusions()
    file.method()
    file.further_quotes()
    file.word.save(content := BytesIO())
    return content.getvalue()


class _File:
    def __init__(self, copy: Copy) -> None:
        self.copy, self.word = copy, docx.Document()
        self._set_styles()
        self._style_ids = {each.name: each.style_id for each in self.word.styles}
        self._set_page()
        about = self.word.core_properties
        about.title, about.author = _clean(copy.document.title), _clean(copy.approver or "")
        about.comments = about.last_modified_by = ""
        about.created = about.modified = copy.made_at

    def say(self, text: str, style: str = "Normal") -> Paragraph:
        line = self.word.add_paragraph(_clean(text))
        # By its id, because python-docx searches every style for each name that it is given.
        line._p.style = self._style_ids[style]
        return line

    def opening(self) -> None:
        copy, document = self.copy, self.copy.document
        for each in [*copy.cautions, *([copies.INVENTED] if copy.is_invented else [])]:
            self.say(each, "Caution")
        study = "" if copy.study_name == document.title else f" · {copy.study_name}"
        self.say(f"Research report{study}", "Aside")
        self.say(document.title, "Title")
        self.say(f"{document.scope} · {copy.standing}", "Aside")
        if document.takeaways:
            self.say("Takeaways", "Heading 1")
        for point in document.takeaways:
            line = self.say(point.text, "List Number")
            if point.source:
                _aside(line, f" {point.source}")
            support = point.basis.capitalize() if point.source and point.basis else point.support
            if numbers := ", ".join(f"theme {copy.number_of(each)}" for each in point.theme_ids):
                _aside(line, "\n" + " · ".join(filter(None, [support, f"See {numbers}"])))

    def theme(self, theme: Theme) -> None:
        quotes = copies.quotes_of(theme)
        lines = [self._heading(theme, "Quoted Theme" if quotes.heading else "Heading 2")]
        if quotes.heading:
            _aside(lines[0], f"  {quotes.heading.source}")
        if theme.is_note:
            lines.append(self.say("The researcher's own note.", "Aside"))
        else:
            lines += self._tally(theme)
        for line in lines if quotes.leading else lines[:-1]:
            line.paragraph_format.keep_with_next = True
        self._quote(quotes.leading)
        if quotes.further:
            self.say(f"{len(quotes.further)} more are under Further quotes, at the end.", "Aside")
        if theme.against:
            self.say("What was said against this is under Contrary evidence.", "Aside")

    def conclusions(self) -> None:
        document = self.copy.document
        if document.contrary:
            self.say("Contrary evidence", "Heading 1")
        for theme in document.contrary:
            self._heading(theme, "Quoted Theme", "Against theme ")
            self._quote(theme.against)
        self._list("What the study cannot support", document.limits)
        self._list("Open questions", document.questions)
        self._list(
            "The researcher's recommendations", document.recommendations, WHOSE_RECOMMENDATIONS
        )

    def method(self) -> None:
        document = self.copy.document
        self.say("Method", "Heading 1")
        for each in document.method:
            self.say(each)
        table = self.word.add_table(rows=1, cols=3)
        table.autofit = False
        for column, (heading, width_mm) in zip(table.columns, COLUMNS_MM.items(), strict=True):
            [cell] = column.cells
            column.width = cell.width = Mm(width_mm)
            cell.paragraphs[0].text, cell.paragraphs[0].style = heading, "Count"
        for interview in document.sessions:
            who, which, where = lines = [each.paragraphs[0] for each in table.add_row().cells]
            for line in lines:
                line.style = "Aside"
            who.text, which.text = _clean(interview.participant_ref), _clean(interview.session_ref)
            for at, entry in enumerate(interview.entries):
                where.add_run("; " if at else "")
                if address := entry.address:
                    _link(where, f"In {entry.destination}", address)
                else:
                    where.add_run(_clean(f"In {entry.destination}, as {entry.entry_id}"))
            where.add_run("" if interview.entries else "None")
        self._list("Left out", [f"{it.session_ref}: {it.reason}" for it in document.left_out])
        self.say(self.copy.colophon, "Aside").paragraph_format.space_before = Pt(14)

    def further_quotes(self) -> None:
        longer = [each for each in self.copy.themes if copies.quotes_of(each).further]
        if longer:
            self.say("Further quotes", "Heading 1").paragraph_format.page_break_before = True
        for theme in longer:
            self._heading(theme, "Quoted Theme", "Theme ")
            self._quote(copies.quotes_of(theme).further)

    def _heading(self, theme: Theme, style: str, before: str = "") -> Paragraph:
        return self.say(f"{before}{self.copy.number_of(theme.id)}. {theme.text}", style)

    def _tally(self, theme: Theme) -> list[Paragraph]:
        lines = [self.say(f"{theme.tally.words}   ", "Count")]
        for _, group in copies.marks_of(theme.tally):
            mark, colour = MARKS[group]
            run = lines[0].add_run(f"{mark} ")
            run.bold, run.font.color.rgb = False, RGBColor.from_string(colour)
        for each in copies.groups_of(theme.tally):
            people = ", ".join(each.people)
            lines.append(self.say(f"{MARKS[each.name][0]} {each.label}: {people}", "Aside"))
        if theme.severity:
            lines.append(self.say(f"Severity: {theme.severity}", "Aside"))
        if theme.tally.warnings:
            lines.append(self.say(" ".join(theme.tally.warnings), "Aside"))
            lines[-1].runs[0].font.color.rgb = RGBColor.from_string(WARN)
        return lines

    def _quote(self, quotes: Iterable[Quotation]) -> None:
        for each in quotes:
            line = self.say("", "Quote")
            if each.asked:
                _aside(line, f"Asked: {each.asked}\n")
            run = line.add_run(_clean(f"“{each.quote}”"))
            if (code := language_of(each.quote)) != "en":  # Or Word marks every word as misspelt.
                run.element.get_or_add_rPr().append(OxmlElement("w:lang", {qn("w:val"): code}))
            _aside(line, f"  {each.source}")

    def _list(self, heading: str, items: list[str], preface: str = "") -> None:
        if items:
            self.say(heading, "Heading 1")
        if items and preface:
            self.say(preface, "Aside").paragraph_format.keep_with_next = True
        for each in items:
            self.say(each, "List Bullet")

    def _set_styles(self) -> None:
        styles = self.word.styles
        for name, (font, size, colour, bold, before, after) in STYLES.items():
            if name not in styles:
                styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style = styles[name]
            # The template's theme fonts would win over a named one.
            for each in style.element.xpath(".//w:rFonts | .//w:pBdr"):
                each.getparent().remove(each)
            style.font.name, style.font.size = font, Pt(size)
            style.font.bold, style.font.italic = bold, False
            style.font.color.rgb = RGBColor.from_string(colour)
            spacing = style.paragraph_format
            spacing.space_before, spacing.space_after = Pt(before), Pt(after)
            spacing.line_spacing, spacing.keep_together = 1.1, name != "Normal"
        styles["Quoted Theme"].base_style = styles["Heading 2"]
        styles["Quote"].paragraph_format.left_indent = Mm(7)
        for name in ("List Number", "List Bullet"):
            for each in styles[name].element.xpath(".//w:contextualSpacing"):
                each.getparent().remove(each)
        source = styles.add_style(SOURCE, WD_STYLE_TYPE.CHARACTER).font
        source.name, source.size, source.color.rgb = SANS, Pt(9.5), RGBColor.from_string(SOFT)

    def _set_page(self) -> None:
        page = self.word.sections[0]
        page.page_width, page.page_height = map(Mm, PAGE_MM)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(MARGIN_MM)
        stops = self.word.styles["Footer"].paragraph_format.tab_stops
        stops.clear_all()
        stops.add_tab_stop(Mm(PAGE_MM[0] - 2 * MARGIN_MM), WD_TAB_ALIGNMENT.RIGHT)
        footer = page.footer.paragraphs[0]
        footer.text = _clean(f"{self.copy.standing}\t")
        number = OxmlElement("w:fldSimple", {qn("w:instr"): "PAGE"})
        footer._p.append(number)
        number.append(footer.add_run("1")._r)


def _aside(line: Paragraph, text: str) -> None:
    line.add_run(_clean(text))._r.style = SOURCE


def _link(line: Paragraph, text: str, address: str) -> None:
    """python-docx reads hyperlinks, and has no call that writes one."""
    relation = line.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    run = line.add_run(_clean(text))
    run.underline = True
    link = OxmlElement("w:hyperlink", {qn("r:id"): relation})
    line._p.append(link)
    link.append(run._r)


def _clean(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)

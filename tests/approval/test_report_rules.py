"""A report's counts, what is left of it without a session, and its entry. No database is needed."""

from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt

from handoff_approval.publishing import report_document, report_markdown
from handoff_approval.review.revisions import Content
from handoff_approval.subjects.remainders import Gone, marked, words_without
from handoff_approval.subjects.report import RESERVED_REF, Report
from handoff_approval.subjects.roster import Link, StudySession
from handoff_approval.subjects.tallies import tally, unheld
from handoff_shared.contracts.ingest import Transcript
from handoff_shared.contracts.reports import ApprovedSummary
from handoff_shared.passages import Passage, Role
from handoff_shared.summary import Claim, Evidence, Provenance, Summary, Takeaway

USUAL, RARE = "What is hard?", "What would they pay?"
WHOSE = {"a": "P1", "b": "P1", "c": "P2", "d": "P3", "e": "P10"}
SAID = {
    "a": "My sister set it up for me because I could not see the small print.",
    "b": "The second time I gave up at the password step.",
    "c": "I could not see the small print either, to be honest.",
    "d": "It was all perfectly clear to me.",
    "e": "I have no view.",
}
TRANSCRIPTS = {
    key: Transcript(
        transcript_revision=1,
        digest="",
        passages=[
            Passage(id="q", speaker="I", role="interviewer", start=0, text="Was it hard to read?"),
            Passage(id="p", speaker="P", role="participant", start=75, text=said),
        ],
    )
    for key, said in SAID.items()
}


def report(entries=()):
    sessions = [
        StudySession(
            session_id=key,
            session_ref=f"Interview {key}",
            participant_ref=person,
            transcript_revision=1,
            summarised_revision=1,
            revision_id=f"rev_{key}",
            not_asked=[] if key == "b" else [RARE],
            entries=entries,
        )
        for key, person in WHOSE.items()
    ]
    return Report(
        **dict.fromkeys(Report.model_fields)
        | dict.fromkeys(("session_ref", "participant_ref"), RESERVED_REF)
        | {"id": "report_1", "workspace_id": "w", "study_id": "s", "status": "in_review"}
        | {"transcript_revision": 0, "created_at": datetime(2026, 1, 1, tzinfo=UTC)}
        | {"questions": [USUAL, RARE], "sessions": sessions}
    )


def theme(text, support, against="", question=USUAL, **more):
    evidence = [
        Evidence(session_id=key, passage_id="p", quote=SAID[key], against=key in against)
        for key in support + against
    ]
    return Claim(text=text, kind="finding", evidence=evidence, research_question=question, **more)


def checked(*themes, **more):
    return report().check_against(Summary(**{"title": "T", "claims": themes} | more), TRANSCRIPTS)


def without(key, words, *earlier):
    gone = Gone.of({key: WHOSE[key]}, [words.summary, *earlier])
    return marked(words_without(gone, words)[0])


def entry(words, entries=(), most=None):
    made = {"draft_id": None, "editor_id": None, "provenance": Provenance(method="written")}
    document = report_document.of(report(entries), Content(**dict(words), **made))
    return report_markdown.render(document, most)


def test_a_tally_counts_people_and_never_their_interviewer():
    led = Evidence(session_id="e", passage_id="q", quote="Was it hard to read?")
    claim = theme("Small print", "abc", against="d", participants=9)
    words = checked(claim.model_copy(update={"evidence": [*claim.evidence, led]}))

    found = tally(words.summary.claims[0], words.roster, words.cited)

    assert (found.supporting, found.against, found.silent) == (["P1", "P2"], ["P3"], ["P10"])
    assert (found.words, found.warnings) == ("2 of 4 participants", [])
    assert words.summary.claims[0].participants == 2


def test_someone_without_an_approved_summary_is_not_said_to_have_been_silent():
    study = report()
    study.sessions[-1] = study.sessions[-1].model_copy(update={"revision_id": None})
    summary = Summary(title="T", claims=[theme("Small print", "ac"), theme("No view", "e")])
    words = study.check_against(summary, TRANSCRIPTS)

    found = tally(words.summary.claims[0], words.roster, words.cited)

    assert (found.silent, found.not_summarised, found.of) == (["P3"], ["P10"], 4)
    assert "Did not speak of it: P3. Summary not approved: P10." in entry(words)


def test_a_tally_says_whom_it_counts_only_by_an_unknown_speaker():
    words = checked(theme("Small print", "abc"))
    unknown = {
        key: words.cited[key].model_copy(update={"role": Role.UNKNOWN}) for key in ("a/p", "c/p")
    }

    found = tally(words.summary.claims[0], words.roster, words.cited | unknown)

    assert found.warnings == ["This counts P2 by words whose speaker is not known."]


def test_a_tally_warns_of_one_person_and_of_a_question_that_few_were_asked():
    words = checked(theme("Price", "b", question=RARE))

    found = tally(words.summary.claims[0], words.roster)

    assert (found.silent, found.not_asked) == ([], ["P2", "P3", "P10"])
    assert found.warnings == [
        "This rests on one person.",
        "Its question came up with only 1 of 4 participants.",
    ]


@pytest.mark.parametrize(
    ("text", "support", "is_flagged"),
    [
        ("Three of the four could not read it", "ac", True),
        ("All 3 sort plots", "ac", True),
        ("2 participants struggled", "ac", True),
        ("50% of users struggled", "ac", True),
        ("Participants struggled", "ab", True),
        ("Most people struggled", "a", True),
        ("Participants struggled", "ac", False),
        ("The font is 8 points, and it takes two steps", "a", False),
        ("It is hard to invite other people", "a", False),
        ("One said “two of three people would quit”", "a", False),
    ],
)
def test_wording_that_counts_for_itself_is_flagged(text, support, is_flagged):
    words = checked(theme(text, support, id="x"), takeaways=[Takeaway(text=text, rests_on=["x"])])

    found = [(each.check, each.claim, each.blocks) for each in words.flags]

    assert found == [("count", 0, False), ("count", -1, False)] * is_flagged


def test_a_quote_is_checked_against_its_own_session():
    borrowed = Evidence(session_id="d", passage_id="p", quote=SAID["a"])

    [flag] = checked(Claim(text="X", kind="finding", evidence=[borrowed])).flags

    assert (flag.blocks, flag.message) == (
        True,
        "A quote is not in passage p in session Interview d.",
    )


def test_every_theme_gets_an_id_of_its_own_that_no_takeaway_already_names():
    themes = theme("A", "a", id="t2"), theme("B", "a", id="t2"), theme("C", "a")

    words = checked(*themes, takeaways=[Takeaway(text="Lost", rests_on=["t1"])])

    assert [each.id for each in words.summary.claims] == ["t2", "t3", "t4"]


def test_a_claim_is_held_by_a_theme_that_shortens_its_quote():
    short = Evidence(session_id="a", passage_id="p", quote="My sister … the small print.")
    approved = [
        ApprovedSummary(
            **dict(each), summary=Summary(title="S", claims=[theme("S", each.session_id)])
        )
        for each in report().sessions[:2]
    ]

    left = unheld(
        Summary(title="T", claims=[Claim(text="X", kind="k", evidence=[short])]), approved
    )

    assert {key: len(claims) for key, claims in left.items()} == {"a": 0, "b": 1}


def test_wording_goes_with_a_session_even_after_its_quote_was_moved_away():
    earlier = checked(theme("Relatives do the setting up", "ac"))
    moved = theme("Relatives do the setting up", "c"), theme(f"“{SAID['a']}”", "d")

    left = without("a", checked(*moved, theme(f"“{SAID['c']}”", "c")), earlier.summary)

    assert [each.text for each in left.summary.claims] == [f"“{SAID[key]}”" for key in "cdc"]
    assert [each.claim for each in left.flags] == [0, 1]


def test_a_line_goes_if_it_echoes_or_names_them_and_not_if_someone_else_said_the_same():
    kept = ["Ask P10 again.", "Heed “I could not see the small print”."]
    lost = [
        "As p1 is partly blind, use larger type.",
        "MY SISTER set it up, for me!",
        "Ask “my sister”.",
    ]
    words = checked(theme("Small print", "ac"), recommendations=kept + lost, title="What P1 said")

    left = without("a", words)

    assert (left.summary.title, left.summary.recommendations) == ("Study report", kept)
    assert left.flags[-1].message.endswith("3 recommendations.")
    assert "a/p" not in left.cited


def test_those_who_spoke_against_a_lost_theme_are_not_left_against_their_own_words():
    [left] = without("c", checked(theme("Hard to read", "c", against="d"))).summary.claims

    assert (left.text, left.participants) == (f"“{SAID['d']}”", 1)


def test_a_theme_that_is_reversed_loses_the_labels_of_what_it_used_to_say():
    labels = {"kind": "difficulty", "severity": "blocking", "tags": ["print"]}
    themes = theme("Hard to read", "c", against="d"), theme("Small print", "ac")

    left = without("c", checked(*(Claim(**dict(each) | labels) for each in themes)))

    assert [(each.kind, each.severity, each.tags) for each in left.summary.claims] == [
        ("finding", None, []),
        ("difficulty", "blocking", ["print"]),
    ]


def test_losing_someone_who_was_only_counted_changes_the_counts_and_no_wording():
    takeaway = Takeaway(text="Use larger type", rests_on=["x"])
    words = checked(theme("Small print", "ac", id="x"), takeaways=[takeaway])

    left = without("e", words)

    assert (left.summary, left.flags) == (words.summary, [])
    assert "2 of 3 participants" in entry(left)
    assert "P10" not in entry(left)


def test_the_entry_has_each_part_and_shows_what_people_typed_as_text():
    typed = "<b>[Click](http://example.org)</b> # *now*"
    words = checked(
        theme(typed, "abc", against="d", id="x"),
        takeaways=[Takeaway(text=typed, rests_on=["x"])],
        recommendations=[typed],
        gaps=["Nobody used a phone."],
    )
    links = [
        Link(destination="wiki", entry_id="7] x", url="https://wiki.example/a (b)"),
        Link(destination="odd", entry_id="8", url="javascript:alert(1)"),
    ]

    tokens = MarkdownIt("commonmark").parse(entry(words, links))

    headings = [tokens[at + 1].content for at, it in enumerate(tokens) if it.markup == "##"][::2]
    assert headings == [
        *("Takeaways", USUAL, "Contrary evidence", "What the study cannot support"),
        *("The researcher's recommendations", "Method", "Interviews"),
    ]
    inline = [child for token in tokens for child in token.children or ()]
    assert {it.attrs["href"] for it in inline if it.type == "link_open"} == {
        "https://wiki.example/a%20%28b%29"
    }
    assert sum(typed in each.content for each in inline) == 4


@pytest.mark.parametrize("invented", ["“I hated it.”", "“I hated it”.", "“I hated it”, said one"])
def test_only_a_checked_quote_is_credited_to_a_participant(invented):
    real = f"“{SAID['a']}”"
    takeaways = [Takeaway(text=each, rests_on=["x"]) for each in (real, invented)]

    shown = entry(checked(theme(real, "ac", id="x"), theme(invented, "b"), takeaways=takeaways))

    assert shown.count(f"{real} — P1, 1:15") == shown.count(real) == 2
    assert shown.count(f"{invented} (not a checked quote)") == shown.count(invented) == 2


def test_a_short_entry_quotes_each_person_before_anyone_twice():
    short = entry(checked(theme("Small print", "abc")), most=2)

    assert [key for key in "abc" if SAID[key] in short] == ["a", "c"]
    assert "1 more quote" in short

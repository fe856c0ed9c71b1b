"""The service drafts a study's report, and keeps nothing of an erased session (R2, R4, L5)."""

import threading

import pytest

from handoff_drafter import worker
from handoff_drafter.extraction import embedding
from handoff_drafter.themes import pipeline
from handoff_shared.contracts.approval import DraftRequested, StudyBrief, WordsRemoved
from handoff_shared.contracts.reports import ApprovedSummary, Placing, ReportSources
from handoff_shared.summary import Claim, Evidence, Summary
from tests.drafter.harness import PATIENCE_S, SESSION, prepared, withdrawn
from tests.drafter.interview import FINISHED, STUCK
from tests.support.services import Clock
from tests.support.waiting import eventually_async

QUESTION = "Can people invite a teammate?"
BUTTON = ("p2", "and I couldn’t find the button")
REMOVAL = WordsRemoved(**SESSION, removal_id="r", through=1)


def quoting(passage_id, quote):
    evidence = [Evidence(passage_id=passage_id, quote=quote)]
    return Claim(text=quote, kind="finding", research_question=QUESTION, evidence=evidence)


def approved(number, *quotes):
    return ApprovedSummary(
        session_id=f"ses_{number}",
        participant_ref=f"P{number}",
        transcript_revision=1,
        revision_id=f"rev_{number}",
        summary=Summary(title="A summary", claims=[quoting(*each) for each in quotes]),
    )


def report_requested(request_id="first"):
    return DraftRequested(
        workspace_id="default",
        session_id="report_1",
        request_id=request_id,
        transcript_revision=0,
        requested_at=Clock()(),
        report=True,
    )


def sessions_of(draft):
    quoted = {each.session_id for theme in draft.summary.claims for each in theme.evidence}
    assert quoted == {source.session_id for source in draft.sources}
    return quoted


@pytest.fixture
def drafter(drafter):
    drafter.studies["invites"] = StudyBrief(ref="invites", research_questions=[QUESTION])
    summaries = [approved(1, STUCK, BUTTON), approved(2, BUTTON), approved(3, FINISHED)]
    drafter.report = ReportSources(study_ref="invites", title="Invites", summaries=summaries)
    return drafter


async def test_one_request_gives_one_report_whose_quotes_name_their_sessions(drafter):
    await drafter.deliver(report_requested(), report_requested())

    draft = await drafter.only_draft()
    widest = draft.summary.claims[0]
    assert (draft.session_id, draft.summary.title) == ("report_1", "Invites")
    assert (widest.text, widest.research_question) == (f"“{BUTTON[1]}”", QUESTION)
    assert {(each.session_id, each.transcript_revision) for each in widest.evidence} == {
        ("ses_1", 1),
        ("ses_2", 1),
    }
    assert sessions_of(draft) == {"ses_1", "ses_2", "ses_3"}


async def test_a_report_leaves_out_whoever_the_drafter_or_ingest_knows_to_have_withdrawn(drafter):
    drafter.withdrawn.add("ses_2")
    await drafter.deliver(withdrawn(), report_requested())

    assert sessions_of(await drafter.fetch((await drafter.outcomes())[-1])) == {"ses_3"}


async def test_a_report_with_nothing_to_quote_fails_and_says_what_to_do(drafter):
    drafter.report = drafter.report.model_copy(update={"summaries": []})
    await drafter.deliver(report_requested())

    [failed] = await drafter.outcomes()
    assert "Approve one" in failed.reason


@pytest.mark.parametrize("erasure", [withdrawn(), REMOVAL], ids=["withdrawal", "removal"])
async def test_erasing_a_source_erases_the_reports_that_drew_on_it_and_no_other(drafter, erasure):
    await drafter.deliver(prepared(), report_requested())
    [first] = [each for each in await drafter.outcomes() if each.session_id == "report_1"]
    drafter.report = drafter.report.model_copy(update={"summaries": [approved(3, FINISHED)]})
    await drafter.deliver(report_requested("second"))
    second = (await drafter.outcomes())[-1]
    assert await drafter.db.fetchval("select count(*) from claim_vectors")

    await drafter.deliver(erasure)

    assert (await drafter.get(f"drafts/{first.draft_id}")).status_code == 410
    assert sessions_of(await drafter.fetch(second)) == {"ses_3"}
    assert await drafter.tables_holding("stuck") == []
    assert await drafter.db.fetchval("select count(*) from claim_vectors") == 0


async def test_a_withdrawal_that_0_1_0_carries_out_erases_the_report_too(drafter):
    await drafter.deliver(report_requested())
    [report] = await drafter.outcomes()
    assert await drafter.tables_holding("stuck") == ["drafts"]

    await drafter.db.execute("update sessions set erased_at = now() where session_id = 'ses_1'")

    assert (await drafter.get(f"drafts/{report.draft_id}")).status_code == 410
    assert await drafter.tables_holding("stuck") == []


@pytest.mark.parametrize("erasure", [withdrawn(), REMOVAL], ids=["withdrawal", "removal"])
async def test_a_running_report_starts_again_without_what_was_erased(drafter, erasure, monkeypatch):
    began, released, outline = threading.Event(), threading.Event(), pipeline.outline

    def slow_outline(*arguments):
        began.set()
        released.wait(PATIENCE_S)
        return outline(*arguments)

    async def has_begun():
        return began.is_set()

    monkeypatch.setattr(worker, "WATCH_S", 600)  # Only the last transaction can notice.
    monkeypatch.setattr(pipeline, "outline", slow_outline)
    await drafter.deliver(report_requested())
    await eventually_async(has_begun, timeout_s=PATIENCE_S)
    summaries = [approved(1, BUTTON), approved(3, FINISHED)]
    drafter.report = drafter.report.model_copy(update={"summaries": summaries})
    await drafter.deliver(erasure)
    released.set()

    draft = await drafter.fetch((await drafter.outcomes())[-1])
    assert sessions_of(draft) == ({"ses_1", "ses_3"} if erasure is REMOVAL else {"ses_3"})
    assert await drafter.tables_holding("stuck") == []


async def test_a_withdrawal_ends_the_models_call_and_no_later_call_has_their_words(drafter, model):
    drafter.studies["invites"] = StudyBrief(ref="invites", model="m")
    model.will("Worded", model.hang)
    await drafter.deliver(report_requested())

    async def is_asked():
        return model.calls

    await eventually_async(is_asked, timeout_s=PATIENCE_S)
    await drafter.deliver(withdrawn())

    draft = await drafter.fetch((await drafter.outcomes())[-1])
    assert (draft.provenance.method, sessions_of(draft)) == ("generated", {"ses_2", "ses_3"})
    assert ["stuck" in str(call.body) for call in model.calls] == [True, False, False]


async def test_a_report_embeds_no_claim_that_was_approved_as_drafted(drafter, monkeypatch):
    await drafter.deliver(prepared())
    source = approved(1).model_copy(update={"summary": (await drafter.only_draft()).summary})
    drafter.report = drafter.report.model_copy(update={"summaries": [source]})
    embedded, embed = [], embedding.embed
    monkeypatch.setattr(
        embedding, "embed", lambda texts, model: embedded.extend(texts) or embed(texts, model)
    )
    await drafter.deliver(report_requested())

    assert sessions_of(await drafter.fetch((await drafter.outcomes())[-1])) == {"ses_1"}
    assert set(embedded) <= {QUESTION, "Ready."}  # The service may still be warming up.


async def test_claims_are_offered_to_the_themes_that_they_fit(drafter):
    placing = Placing(
        themes=[quoting(*FINISHED), quoting(*BUTTON)],
        claims=[
            quoting("p1", "Where is that button? I can't see it."),
            quoting("p1", "It rained."),
        ],
    )

    reply = await drafter.client.post(
        "/workspaces/default/placements", json=placing.model_dump(mode="json")
    )

    assert reply.json() == {"themes": [1, None]}

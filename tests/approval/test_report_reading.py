"""A report's files, who may have them, and adding to a report from outside its board."""

from io import BytesIO

import docx
import pytest

from tests.approval.team import at_once, ok
from tests.approval.test_reports import QUESTION, SAID, Study, theme
from tests.support.waiting import eventually

AWKWARD = "<script>alert(1)</script> & a bell \x07 in “quotes”"


@pytest.fixture
def study(team):
    return Study(team)


def files(client, revision):
    """The HTML, and the text of the Word file."""
    route = f"/v1/revisions/{revision['id']}/download"
    html, word = (client.get(route, params={"format": each}) for each in ("html", "docx"))
    assert (html.status_code, word.status_code) == (200, 200), html.text
    return html.text, "\n".join(
        each.text for each in docx.Document(BytesIO(word.content)).paragraphs
    )


def test_each_file_says_how_far_it_can_be_trusted(team, study):
    def cautions(revision):
        said = ("This is a draft", "approval was withdrawn", "newer revision", "has changed since")
        html, word = ([it for it in said if it in text] for text in files(team.admin, revision))
        assert html == word
        return html

    first = study.write()
    assert cautions(first) == ["This is a draft"]
    study.publish(first)
    assert cautions(first) == []
    study.publish(second := ok(study.post(first["summary"] | {"title": "Again"}), 201))
    assert cautions(first) == ["newer revision"]
    study.summarise(0, "A better summary")
    eventually(lambda: cautions(second), lambda found: found == ["has changed since"])
    ok(team.admin.delete(f"/v1/revisions/{second['id']}/approval"), 202)
    assert "approval was withdrawn" in cautions(second)


def test_a_file_holds_every_quote_and_peoples_text_stays_text(team, study):
    pieces = [study.quote(0, quote=" ".join(SAID[0].split()[at : at + 4])) for at in range(8)]
    claims = [theme(AWKWARD, [*pieces, study.quote(2, against=True)])]
    revision = ok(study.post({"title": "A <b>title", "claims": claims}), 201)

    html, word = files(team.admin, revision)

    assert "<script" not in html and "&lt;script&gt;" in html and "<script>" in word
    for text in (html, word):
        assert all(f"“{each['quote']}”" in text for each in pieces)
        assert SAID[2] in text.partition("Contrary evidence")[2]
        assert "1 of 3 participants" in text and "This rests on one person." in text


def test_a_takeaway_that_is_a_quote_has_its_speaker_and_the_count_is_its_themes(team, study):
    claims = [theme("Exports are slow", [study.quote(0), study.quote(1)], id="slow")]
    takeaways = [{"text": text, "rests_on": ["slow"]} for text in (f"“{SAID[0]}”", "Speed it up")]
    revision = ok(study.post({"title": "Exports", "claims": claims, "takeaways": takeaways}), 201)

    for text in files(team.admin, revision):
        quoted, _, worded = text.partition(SAID[0])[2].partition("Speed it up")
        assert study.people[0] in quoted and "Its theme rests on 2 of 3 participants" in quoted
        assert "Its theme rests" not in worded


def test_a_viewer_has_only_the_published_revision_and_a_receipt_names_the_download(team, study):
    viewer, revision = team.person("viewer"), study.write()
    for route in ("report", "download"):
        ok(viewer.get(f"/v1/revisions/{revision['id']}/{route}"), 404)
    study.publish(revision)
    later = ok(study.post(revision["summary"] | {"title": "Unseen"}), 201)

    ok(viewer.get(f"/v1/revisions/{later['id']}/download"), 404)
    assert SAID[0] in files(viewer, revision)[1]
    shelf = ok(viewer.get(f"/v1/studies/{study.study['id']}/published"))
    assert shelf["report"]["revision_id"] == revision["id"]

    ok(team.admin.post(f"/v1/participants/{study.people[0]}/withdrawal"), 202)

    ok(viewer.get(f"/v1/revisions/{revision['id']}/download"), 404)
    assert not [text for text in files(team.admin, revision) if "column order" in text]
    assert "download" in str(team.receipt(study.people[0])).lower()


def test_passages_that_are_added_at_once_are_all_kept_and_a_repeat_adds_nothing(team, study):
    def add(n, **more):
        return team.admin.post(f"{study.route}/evidence", json=study.quote(n, quote=None) | more)

    first = ok(add(0, text="Exports", research_question=QUESTION))
    [made] = first["summary"]["claims"]
    assert ok(add(0, text="Exports"))["id"] == first["id"]

    at_once(2, lambda n: ok(add(n + 1, theme_id=made["id"], against=bool(n))))

    assert ok(add(1, theme_id=made["id"]))["number"] == 3
    [tally] = study.view()["tallies"]
    assert (set(tally["supporting"]), tally["against"]) == ({*study.people[:2]}, study.people[2:])
    ok(add(1, theme_id="gone"), 409)
    ok(add(1, quote="Never said."), 422)
    elsewhere = team.draft()["session_id"]
    ok(add(1, session_id=elsewhere), 404)


def test_only_participants_unheld_quotes_are_offered(team, study):
    summary = study.summaries[2]
    [claim] = summary["summary"]["claims"]
    claim["evidence"].append(study.quote(2, turn=0, session_id=None))
    team.stack.approve(team.stack.edit(study.ids[2], summary, claims=[claim]))
    ok(study.post({"title": "Exports", "claims": [theme("Slow", [study.quote(0)])]}), 201)

    offers = ok(team.admin.get(f"{study.route}/offers"))["offers"]

    assert sorted(each["evidence"]["quote"] for each in offers) == sorted(SAID[1:])

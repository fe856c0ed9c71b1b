"""This version says no more and no less of what 0.1.0 did than it would of its own work."""

import asyncpg

from handoff_cli.commands.migrate import migrate
from handoff_shared.settings import ServiceName
from tests.release.archive import Release
from tests.release.office import office
from tests.release.record import Recorder
from tests.release.test_previous_code import previous_release
from tests.support import faults
from tests.support.repository import Repository
from tests.support.services import settings_for
from tests.support.waiting import eventually_async


def first_release(database_url, directory, repository, **more):
    settings = settings_for(database_url, directory)
    return previous_release(Release("0.1.0"), settings, directory, repository, **more)


async def approved(recorder, name, status="published"):
    """Returns the action's route."""
    await recorder.desk.session(await recorder.upload(name), "in_review")
    action_id = (await recorder.desk.approve(recorder.ids[name]))["action_id"]
    await recorder.desk.session(recorder.ids[name], status)
    return f"actions/{action_id}"


async def audited(desk):
    started = await desk.call("POST", "audits")
    await eventually_async(
        lambda: desk.call("GET", f"audits/{started['id']}"), lambda audit: audit["finished_at"]
    )


async def test_p18_an_entry_that_a_person_declared_absent_is_unconfirmed(database_url, tmp_path):
    with Repository() as repository:
        recorder = Recorder(repository)
        async with first_release(database_url, tmp_path, repository) as old:
            recorder.desk = old
            for name in ("consent", "approval"):
                repository.plan(name, faults.lose_request)
                action = await approved(recorder, name, "outcome_unknown")
                if name == "consent":
                    await old.call("POST", "participants/consent/withdrawal")
                else:
                    await old.call("DELETE", f"{await recorder.revision(name)}/approval")
                await eventually_async(
                    lambda action=action: old.call("GET", action), lambda it: it["withdrawn"]
                )
                absent = {"outcome": "absent", "note": "I looked.", "cancel": True}
                await old.call("POST", f"{action}/resolve", json=absent)
            await old.session(recorder.ids["approval"], "cancelled")

        async with office(database_url, tmp_path, repository) as new:
            receipt = await eventually_async(
                lambda: new.call("GET", "participants/consent/withdrawal"),
                lambda receipt: not receipt["pending"],
            )
            assert receipt["outcome"] == "unconfirmed"
            # The inbox has it too, although nobody has opened the session.
            await eventually_async(
                lambda: new.call("GET", "sessions?status=unconfirmed"),
                lambda page: [each["session_ref"] for each in page["sessions"]] == ["approval"],
            )


async def test_an_entry_that_was_seen_to_have_changed_is_not_called_intact(database_url, tmp_path):
    with Repository() as repository:
        recorder = Recorder(repository)
        async with first_release(database_url, tmp_path, repository) as old:
            recorder.desk = old
            actions = {it: await approved(recorder, it) for it in ("intact", "edited", "gone")}
            repository.of("edited")[0]["content"] += " More."
            del repository.entries[repository.of("gone")[0]["id"]]
            await audited(old)
            for action in (actions["edited"], actions["gone"]):
                await eventually_async(
                    lambda action=action: old.call("GET", action), lambda it: it["case_opened_at"]
                )
                await old.call("POST", f"{action}/dismiss", json={"note": "That was us."})
            db = await asyncpg.connect(database_url)
            unsent = "select count(*) from publisher.outbox where sent_at is null"
            await eventually_async(lambda: db.fetchval(unsent), lambda count: count == 0)
            await db.close()

        # These were not set when the entries were published, and must not apply to them now.
        later = {
            "second_review_share": 1,
            "receivers": {"new": {"kind": "webhook", "url": repository.url, "secret_env": "UNSET"}},
        }
        async with office(database_url, tmp_path, repository, **later) as new:
            queued = await new.call("GET", "second-reviews")
            for name, session_id in recorder.ids.items():
                [entry] = (await new.session(session_id))["publications"]
                assert entry["condition"] == name
            assert (await new.call("GET", "notes"))["notes"] == []
            assert await new.call("GET", "second-reviews") == queued


async def migrate_beneath_it(database_url, directory):
    """As the first new pods do, while those of 0.1.0 are running."""
    db = await asyncpg.connect(database_url)
    connected = """
        select array(select pid from pg_stat_activity
                     where datname = current_database() and application_name like 'handoff-%')
    """
    before = set(await db.fetchval(connected))
    await migrate(list(ServiceName), settings_for(database_url, directory))
    await eventually_async(lambda: db.fetchval(connected), before.isdisjoint)
    await db.close()


async def test_it_goes_on_publishing_and_queueing_second_reviews_through_the_migration(
    database_url, tmp_path
):
    async def queued(desk):
        waiting = (await desk.call("GET", "second-reviews"))["waiting"]
        return [each["session_ref"] for each in waiting]

    with Repository() as repository:
        recorder = Recorder(repository)
        async with first_release(database_url, tmp_path, repository, second_review_share=1) as old:
            recorder.desk = old

            async def leave_one_waiting(kept, withdrawn):
                for name in (kept, withdrawn):
                    await approved(recorder, name)
                await eventually_async(lambda: queued(old), lambda names: withdrawn in names)
                await old.call("DELETE", f"{await recorder.revision(withdrawn)}/approval")

            await leave_one_waiting("before", "withdrawn-before")
            await migrate_beneath_it(database_url, tmp_path)
            await leave_one_waiting("after", "withdrawn-after")
            assert (await old.call("GET", "dead-letters"))["dead_letters"] == []

        async with office(database_url, tmp_path, repository) as new:
            assert await queued(new) == ["before", "after"]


async def test_p20_its_audits_are_no_search_for_what_a_restore_lost(database_url, tmp_path):
    with Repository() as repository:
        recorder = Recorder(repository)
        async with first_release(database_url, tmp_path, repository) as old:
            recorder.desk = old
            await approved(recorder, "P1")
            forgotten = repository.of("P1")[0] | {"external_ref": f"act_{'0' * 28}"}
            forgotten = repository.plant("none", forgotten)
            await old.call("POST", "restored")
            await audited(old)

        db = await asyncpg.connect(database_url)
        # As if the daily audit had come round since the restore.
        assert await db.fetchval(
            "update reconciler.audits set started_at = now(), finished_at = now()"
            " where workspace_id = '*' returning true"
        )
        await db.close()

        async with office(database_url, tmp_path, repository) as new:
            await new.call("POST", "participants/P1/withdrawal")
            receipt = await eventually_async(
                lambda: new.call("GET", "participants/P1/withdrawal"),
                lambda receipt: not receipt["pending"],
                timeout_s=60,
            )
            assert receipt["outcome"] == "unconfirmed"
            assert f"entry {forgotten['id']} has this pseudonym" in str(receipt["may_remain"])


async def test_a_correction_that_changes_nothing_redacts_its_transcript_afresh(
    database_url, tmp_path
):
    german = (
        "Interviewer: Wie war die Anmeldung für Sie?\n"
        "Teilnehmer: Ich habe die Rechnungen nicht gefunden, und das war sehr ärgerlich für mich.\n"
    )
    with Repository() as repository:
        recorder = Recorder(repository)
        async with first_release(database_url, tmp_path, repository) as recorder.desk:
            session_id = await recorder.upload("P1", text=german)
            await recorder.desk.session(session_id, "held")

        async with office(database_url, tmp_path, repository) as new:
            session = f"sessions/{session_id}"
            first = await new.call("POST", f"{session}/corrections", json={"based_on": 1})
            assert (first["created"], first["transcript_revision"]) == (True, 2)
            await new.session(session_id, "in_review")
            assert (await new.call("GET", f"{session}/passages"))["language"] == "de"
            second = await new.call("POST", f"{session}/corrections", json={"based_on": 2})
            assert not second["created"]

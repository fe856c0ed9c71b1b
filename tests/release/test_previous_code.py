"""During an upgrade, and after a rollback, an earlier release runs on this version's schema."""

import json
import subprocess
import sys
import zipfile
from contextlib import asynccontextmanager

import httpx2
import pytest

from handoff_cli.commands.migrate import migrate
from handoff_cli.local.files import tail
from handoff_shared.settings import ServiceName
from tests.release.archive import RELEASES
from tests.release.office import configuration, office, office_at
from tests.release.record import Recorder
from tests.release.test_data import holds
from tests.support import faults
from tests.support.repository import Repository
from tests.support.services import SERVICE_TOKEN, settings_for
from tests.support.stack import inherited_environment
from tests.support.waiting import eventually_async

PROVISION = """
import os, handoff_cli.main as main
assert main.__file__.startswith(os.environ["PYTHONPATH"]), "This is not the release's code."
for command in ("workspace create", "invite ada@example.org", "token create ada@example.org"):
    main.handoff(command.split(), standalone_mode=False)
"""


def installed(release, settings, directory, values):
    """The options with which a subprocess runs its code, on this version's libraries."""
    with zipfile.ZipFile(release.wheel) as archive:
        archive.extractall(directory / "code")
    values = {name: json.dumps(value) for name, value in values.items()} | {
        "database_url": settings.database_url.get_secret_value(),
        "service_token": SERVICE_TOKEN,
        "bus": settings.bus,
        "ports": json.dumps(settings.ports),
        "public_url": settings.public_url,
    }
    env = inherited_environment() | {f"HANDOFF_{key.upper()}": each for key, each in values.items()}
    return {"env": env | {"PYTHONPATH": str(directory / "code")}, "cwd": directory}


@asynccontextmanager
async def previous_release(release, settings, directory, repository, **more):
    """Its five services, in a process of their own."""
    options = installed(release, settings, directory, configuration(repository) | more)
    token = subprocess.check_output([sys.executable, "-c", PROVISION], text=True, **options)

    command = [sys.executable, "-m", "handoff_cli", "serve", *ServiceName]
    with (
        (log := directory / "previous.log").open("wb") as output,
        subprocess.Popen(command, stderr=output, **options) as process,
    ):
        try:
            async with office_at(settings.public_url, token.split()[-1]) as opened:
                await eventually_async(
                    lambda: opened.api.get(f"{settings.url(ServiceName.RECONCILER)}/readyz"),
                    timeout_s=120,
                    ignoring=httpx2.TransportError,
                )
                yield opened
        finally:
            process.terminate()
            print(tail(log, 40))


@pytest.fixture(params=RELEASES, ids=lambda release: release.version)
def release(request):
    return request.param


async def test_it_works_on_the_new_schema_and_this_version_takes_over(
    release, database_url, tmp_path
):
    settings = settings_for(database_url, tmp_path)
    await migrate(list(ServiceName), settings)
    with Repository() as repository:
        recorder = Recorder(repository)
        async with previous_release(release, settings, tmp_path, repository) as old:
            recorder.desk = old
            await recorder.while_all_is_well()
            assert (await old.call("GET", "dead-letters"))["dead_letters"] == []
            seen = {name: await old.session(each) for name, each in recorder.ids.items()}

        # These rows came after the migrations, so none of them was filled in by one.
        async with office(database_url, tmp_path, repository) as new:
            for name, then in seen.items():
                if name != "outcome_unknown":  # The search for it goes on.
                    assert holds(await new.session(then["id"]), then), name
            await new.approve(seen["in_review"]["id"])
            await new.session(seen["in_review"]["id"], "published")
            await new.call("POST", "participants/published/withdrawal")
            await eventually_async(lambda: repository.of("published")[0]["retracted"])


async def test_p6_it_sees_every_attempt_that_this_version_made(release, database_url, tmp_path):
    with Repository() as repository:
        recorder, actions = Recorder(repository), {}
        repository.plan("outcome_unknown", faults.drop_reply)
        repository.unindexed.add("outcome_unknown")
        repository.plan("parked", faults.answer(429), faults.answer(401))
        async with office(database_url, tmp_path, repository) as recorder.desk:
            for name in ("outcome_unknown", "parked", "published"):
                await recorder.desk.session(await recorder.upload(name), "in_review")
                action_id = (await recorder.desk.approve(recorder.ids[name]))["action_id"]
                await recorder.desk.session(recorder.ids[name], name)
                actions[name] = await recorder.desk.call("GET", f"actions/{action_id}")

        settings = settings_for(database_url, tmp_path)
        async with previous_release(release, settings, tmp_path, repository) as old:
            for name, then in actions.items():
                now = await old.call("GET", f"actions/{then['action_id']}")
                assert holds(then["attempt_log"], now["attempt_log"]), name
                assert (now["status"], now["attempts"]) == (name, len(repository.creates_of(name)))
            unknown = actions["outcome_unknown"]["action_id"]
            assert (await old.api.post(f"actions/{unknown}/resume")).status_code == 409

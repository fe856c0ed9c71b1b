"""A small Handoff in this process, set up the same way when a release is recorded and reopened."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import httpx2

from handoff_approval.identity import provisioning
from handoff_cli.local.ports import free_port
from handoff_shared.clock import system_clock
from tests.support.services import serving, settings_for
from tests.support.waiting import eventually_async

REPOSITORY = "http://repository.invalid"
"""Stands in a recording for the repository's address, which differs from run to run."""


@dataclass
class Office:
    api: httpx2.AsyncClient

    async def call(self, method, route, **options):
        reply = await self.api.request(method, route, **options)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    async def session(self, session_id, status=None):
        return await eventually_async(
            lambda: self.call("GET", f"sessions/{session_id}"),
            lambda session: status in (None, session["status"]),
            timeout_s=120,
        )

    async def report(self, study_route, status):
        return await eventually_async(
            lambda: self.call("GET", f"{study_route}/report"),
            lambda report: report["status"] == status,
            timeout_s=120,
        )

    async def approve(self, session_id, destination="none"):
        revision = (await self.session(session_id))["current_revision"]
        decision = {"digest": revision["digest"], "destination": destination}
        return await self.call("POST", f"revisions/{revision['id']}/approval", json=decision)


def configuration(repository):
    nowhere = f"127.0.0.1:{free_port()}"
    unreachable = {"kind": "openai", "url": f"http://{nowhere}", "model": "x", "max_attempts": 1}
    silent = {"url": f"http://{nowhere}", "secret_env": "UNSET", "void_after_s": 1}
    return {
        "kafka": {"bootstrap_servers": nowhere},
        "sweep_interval_s": 3600,
        "destinations": {
            name: {"kind": "http", "url": repository.url, "collection": name, "protection": name}
            for name in ("none", "idempotency_key")
        },
        "models": {"unreachable": unreachable},
        "trackers": {"silent": silent},
    }


@asynccontextmanager
async def office_at(url, token):
    async with httpx2.AsyncClient(
        base_url=f"{url}/v1/",
        headers={"Authorization": f"Bearer {token}"},
        timeout=120,
        trust_env=False,
    ) as api:
        yield Office(api)


@asynccontextmanager
async def office(
    database_url, directory, repository, *, now=system_clock, broker_down=False, **more
):
    bus = "kafka" if broker_down else "embedded"
    settings = settings_for(database_url, directory, bus=bus, **configuration(repository), **more)
    async with serving(settings, now=now) as contexts:
        db = contexts["approval"].db
        workspace = await provisioning.ensure_workspace(db)
        admin = await provisioning.ensure_person(db, workspace, "ada@example.org", roles=["admin"])
        token = await provisioning.create_token(db, admin)
        async with office_at(settings.public_url, token) as opened:
            yield opened

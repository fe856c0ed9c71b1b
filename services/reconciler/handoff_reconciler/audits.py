"""What audits have found, as one workspace may see it."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query

from handoff_reconciler.auditing import EVERYONE, HAS_LISTED, Auditor, Progress
from handoff_reconciler.publisher import fetch_action, installation
from handoff_reconciler.settings import ReconcilerSettings
from handoff_shared.contracts.reconciler import (
    Audit,
    AuditPage,
    Unexplained,
    UnexplainedEntry,
    Unlisted,
)
from handoff_shared.destinations.catalogue import Catalogue
from handoff_shared.problems import Problem
from handoff_shared.service import Context

VISIBLE = f"(workspace_id = $1 or workspace_id = '{EVERYONE}' and checked_by_workspace is not null)"


def audit_routes(
    context: Context[ReconcilerSettings], catalogue: Catalogue, auditor: Auditor
) -> APIRouter:
    router, db = APIRouter(prefix="/internal/workspaces/{workspace_id}"), context.db

    async def select(workspace_id: str, condition: str, *arguments: object) -> list[Audit]:
        rows = await db.fetch(
            f"select * from audits where {VISIBLE} and {condition}", workspace_id, *arguments
        )
        names = await catalogue.keys(workspace_id, retired=True)
        return [_as_seen_by(workspace_id, names, row) for row in rows]

    async def is_dealt_with(workspace_id: str, entry: UnexplainedEntry) -> bool:
        """Since the listing, it may have been retracted, or its approval may have come back."""
        action = await fetch_action(context.peers, workspace_id, entry.action_id)
        if action is None:
            return False
        emptied = any(each.emptied and each.entry_id == entry.entry_id for each in action.entries)
        return emptied or not action.unexplained

    @router.post("/audits")
    async def start(workspace_id: str) -> Audit:
        return await show(workspace_id, await auditor.start(workspace_id))

    @router.get("/audits")
    async def search(
        workspace_id: str, after: str | None = None, limit: Annotated[int, Query(ge=1, le=100)] = 20
    ) -> AuditPage:
        older = "($2::text is null or id < $2) order by id desc limit $3"
        found = await select(workspace_id, older, after, limit + 1)
        return AuditPage(audits=found[:limit], next=found[limit - 1].id if found[limit:] else None)

    @router.get("/audits/{audit_id}")
    async def show(workspace_id: str, audit_id: str) -> Audit:
        if not (found := await select(workspace_id, "id = $2", audit_id)):
            raise Problem(404, "There is no such audit.")
        return found[0]

    @router.get("/unexplained")
    async def unexplained(workspace_id: str, participant_ref: str) -> Unexplained:
        restored_at = (await installation(context.peers)).restored_at
        names = await catalogue.keys(workspace_id, retired=True)
        audits = await db.fetch(
            f"select workspace_id, progress, unlisted from audits where {VISIBLE}"
            f" and {HAS_LISTED} and started_at >= $2 and finished_at is not null order by id",
            workspace_id,
            restored_at,
        )
        rows = await db.fetch(
            "select entry from unexplained"
            " where workspace_id = $1 or workspace_id is null and destination = any($2)"
            " order by destination, entry_id",
            workspace_id,
            list(names),
        )
        entries = [UnexplainedEntry(**row["entry"]) for row in rows]
        wanted = participant_ref.strip().casefold()
        alike = [each for each in entries if each.participant_ref.strip().casefold() == wanted]
        return Unexplained(
            entries=[each for each in alike if not await is_dealt_with(workspace_id, each)],
            searching=restored_at is not None and not audits,
            unlisted=_never_listed(names, audits) if audits else [],
        )

    return router


def _never_listed(names: Mapping[str, str], audits: Sequence[Any]) -> list[Unlisted]:
    """One whole listing finds all that a restore lost. A later failure takes nothing from it."""
    listed = {
        key
        for audit in audits
        for key in Progress(**audit["progress"] or {}).done
        if all(each["destination"] != key for each in audit["unlisted"])
    }
    return _unlisted(names, audits[-1], besides=listed)


def _unlisted(names: Mapping[str, str], row: Any, besides: Collection[str] = ()) -> list[Unlisted]:
    return [
        Unlisted(**each | {"destination": names.get(key, key)})
        for each in row["unlisted"]
        if (key := each["destination"]) not in besides
        if row["workspace_id"] != EVERYONE or key in names
    ]


def _as_seen_by(workspace_id: str, names: Mapping[str, str], row: Any) -> Audit:
    """`names` are those of its destinations, by key."""
    unlisted = _unlisted(names, row)
    if row["workspace_id"] != EVERYONE:
        return Audit(**dict(row) | {"unlisted": unlisted})
    own = {
        "checked": row["checked_by_workspace"].get(workspace_id, 0),
        "findings": [each for each in row["findings"] if each.get("workspace_id") == workspace_id],
        "unlisted": unlisted,
    }
    return Audit(**dict(row) | own, scheduled=True)

"""What a page calls a study, where the API gives only its reference."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from asyncpg import Record

from handoff_approval.actors import Actor
from handoff_approval.context import ApprovalContext


class InStudy(Protocol):
    @property
    def study_ref(self) -> str: ...


@dataclass(frozen=True)
class StudyNames:
    by_ref: dict[str, Record]

    def of(self, ref: str, erased_at: datetime | None = None) -> str:
        """An erased session outlives its study, whose reference a later study may then take."""
        study = self.by_ref.get(ref)
        if not study or (erased_at and (study["deleted_at"] or study["created_at"] > erased_at)):
            return ref
        return study["name"] or ref


async def study_names(ctx: ApprovalContext, actor: Actor, listed: Iterable[InStudy]) -> StudyNames:
    rows = await ctx.db.fetch(
        "select ref, plan ->> 'name' as name, created_at, deleted_at from studies"
        " where workspace_id = $1 and ref = any($2)",
        actor.workspace_id,
        {each.study_ref for each in listed},
    )
    return StudyNames({row["ref"]: row for row in rows})

"""A service's schema: its migrations, and the columns in which it keeps text (S6)."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING, Literal, NamedTuple

from handoff_shared.settings import ServiceName

if TYPE_CHECKING:
    from handoff_shared.database import Queries

LONGEST_MIGRATION_S = 3600
TAKE_TURN = "select pg_advisory_xact_lock(hashtext($1)) as turn_to_migrate"
FIRST_AFTER_0_1_0 = "handoff_shared/0002_jobs_by_workspace.sql"

LISTED = """
select attrelid, attnum, attname, attstattarget, format_type(atttypid, atttypmod) as type
from unnest($1::text[], $2::text[]) listed (table_name, column_name)
join pg_attribute on (attrelid, attname) = (to_regclass(table_name), column_name)
"""
INDEXES = f"""
select indexrelid from pg_index join ({LISTED}) listed on attrelid = indrelid
where indisvalid and (attnum = any(indkey) or exists (
    select from pg_depend
    where classid = 'pg_class'::regclass
      and (objid, refobjid, refobjsubid) = (indexrelid, attrelid, attnum)
))
"""


class Column(NamedTuple):
    table: str
    name: str


def text_columns(service: ServiceName) -> list[Column]:
    """Where the service keeps words from or about an interview."""
    return listed_columns(f"handoff_{service}", "text")


def listed_columns(package: str, section: Literal["text", "no_text"]) -> list[Column]:
    listed = tomllib.loads(files(package).joinpath("text_columns.toml").read_text("utf-8"))
    return [Column(table, name) for table, names in listed[section].items() for name in names]


async def text_indexes(db: "Queries", columns: Sequence[Column]) -> list[str]:
    query = f"select distinct indexrelid::regclass::text from ({INDEXES}) found"
    return [name for (name,) in await db.fetch(query, *zip(*columns, strict=True))]


async def migrate(tx: "Queries", service: ServiceName) -> None:
    # Replicas that start together take turns.
    await tx.execute(TAKE_TURN, f"handoff.migrate.{service}", timeout=LONGEST_MIGRATION_S)
    # Asked first, because a role that owns its schema may have no right to create one.
    if not await tx.fetchval("select to_regnamespace($1)", service):
        await tx.execute(f"create schema {service}")
    await tx.execute(
        "create table if not exists migrations"
        " (name text primary key, applied_at timestamptz not null default now())"
    )
    applied = {row["name"] for row in await tx.fetch("select name from migrations")}
    await _run_scripts(tx, "handoff_shared", applied)
    # Before as well, because a script may build on a column, whose type can then not be restated.
    await _keep_text_out_of_statistics(tx, service)
    await _run_scripts(tx, f"handoff_{service}", applied)
    await _keep_text_out_of_statistics(tx, service)
    if applied and FIRST_AFTER_0_1_0 not in applied:
        await _disconnect_replicas(tx, service)


async def _disconnect_replicas(tx: "Queries", service: ServiceName) -> None:
    """Version 0.1.0 recovers from this. A statement that it had prepared for the old tables would
    fail instead, and cost a request or make a dead letter of a good event.
    """
    await tx.execute(
        """
        select pg_terminate_backend(pid) from pg_stat_activity
        where (datname, usename, application_name) = (current_database(), session_user, $1)
          and pid <> pg_backend_pid() and query <> $2
        """,
        f"handoff-{service}",
        TAKE_TURN,
    )


async def _run_scripts(tx: "Queries", package: str, applied: set[str]) -> None:
    scripts = files(package).joinpath("migrations").iterdir()
    for script in sorted(scripts, key=lambda script: script.name):
        name = f"{package}/{script.name}"
        if name.endswith(".sql") and name not in applied:
            await tx.execute(script.read_text("utf-8"), timeout=LONGEST_MIGRATION_S)
            await tx.execute("insert into migrations (name) values ($1)", name)


async def _keep_text_out_of_statistics(tx: "Queries", service: ServiceName) -> None:
    """`analyze` copies sample values into `pg_stats`, where they would outlive an erasure (S5)."""
    if not (columns := text_columns(service)):
        return
    listed = list(zip(*columns, strict=True))
    for table, column, column_type in await tx.fetch(
        f"select attrelid::regclass::text, attname, type from ({LISTED}) listed"
        " where attstattarget is distinct from 0",
        *listed,
    ):
        alter = f'alter table {table} alter column "{column}"'
        await tx.execute(f"{alter} set statistics 0", timeout=LONGEST_MIGRATION_S)
        if await tx.fetchval(
            "select true from pg_stats where (schemaname, tablename, attname) = ($1, $2, $3)",
            service,
            table,
            column,
        ):
            # The one way for a table's owner to drop what was gathered. It rewrites no rows.
            await tx.execute(f"{alter} type {column_type}", timeout=LONGEST_MIGRATION_S)
    # An index on an expression has statistics of its own.
    for index, position in await tx.fetch(
        "select attrelid::regclass::text, attnum from pg_attribute"
        f" join pg_index on indexrelid = attrelid where attrelid in ({INDEXES})"
        " and indkey[attnum - 1] = 0 and attstattarget is distinct from 0",
        *listed,
    ):
        await tx.execute(f"alter index {index} alter column {position} set statistics 0")

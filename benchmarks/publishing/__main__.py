"""`make bench`"""

import asyncio
import json
import os
import platform
import statistics
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click
import httpx2
import uvloop

from benchmarks.publishing import growth, outbox, report, repository, system
from benchmarks.publishing.system import Driver
from benchmarks.publishing.workflows import Contest
from tests.recovery.rig import Replica
from tests.support.stack import Stack

OUTPUT = Path("build/bench.json")
PAUSE_S = 0.05
"""Between approvals at low load."""
IDLE_S = 30
ROUNDS = 3
"""Contestants take turns, so that a change in the machine's speed falls on all of them."""
STUCK = 500
"""Actions waiting for the slow or dead destination."""

Results = dict[str, Any]


async def throughput(driver: Driver, contest: Contest, count: int) -> Results:
    setting = await asyncio.to_thread(contest.best, count // 2)
    rounds = [
        {
            "handoff": await driver.drain(count),
            "dbos": await asyncio.to_thread(contest.drain, setting, count),
            "outbox": await outbox.drain(contest.database_url, contest.repository, count),
        }
        for _ in range(ROUNDS)
    ]
    return {
        "confirmed_per_s": _medians(rounds),
        "confirmed_per_s_rounds": rounds,
        "dbos_setting": asdict(setting),
        "cpu_ms_per_publication": driver.cpu_ms,
        **await _with_two_publishers(driver, partial(contest.drain, setting), count),
    }


async def _with_two_publishers(driver: Driver, dbos: Callable[[int], float], count: int) -> Results:
    """Handoff ships with one, so this is not what the target is held against."""
    with Replica(driver.stack, "publisher"):
        await driver.drain(count // 5)  # Meanwhile Kafka shares out the partitions.
        rounds = [
            {"handoff": await driver.drain(count), "dbos": await asyncio.to_thread(dbos, count)}
            for _ in range(ROUNDS)
        ]
    await driver.drain(count // 5)  # And here it takes them back.
    return {"two_publishers_per_s": _medians(rounds), "two_publishers_per_s_rounds": rounds}


async def latency(driver: Driver, contest: Contest, count: int) -> Results:
    samples: dict[str, list[float]] = {"handoff": [], "dbos": []}
    for _ in range(5):
        spans = await driver.one_by_one(count // 50, "fast", PAUSE_S)
        samples["handoff"] += [end - start for start, end in spans.values()]
        samples["dbos"] += await asyncio.to_thread(contest.latencies, count // 50, PAUSE_S)
    return {"latency_ms": {name: _percentiles(each) for name, each in samples.items()}}


async def lost_replies(driver: Driver, contest: Contest, count: int) -> Results:
    slowest = {}
    for destination in ("lossy_keyed", "lossy_unprotected"):
        spans = await driver.one_by_one(20, destination, PAUSE_S)
        dropped_at = httpx2.get(contest.repository, trust_env=False).json()
        protection = system.PROTECTIONS[destination]
        slowest[protection] = max(end - dropped_at[key] for key, (_, end) in spans.items())
    return {"lost_reply_settled_s": slowest}


async def idle(driver: Driver, contest: Contest, count: int) -> Results:
    await asyncio.sleep(IDLE_S / 3)
    before, began = system.cpu_seconds(driver.stack), time.monotonic()
    await asyncio.sleep(IDLE_S)
    after, elapsed = system.cpu_seconds(driver.stack), time.monotonic() - began
    families = system.processes(driver.stack)
    return {
        "idle_cpu_percent": {name: 100 * (after[name] - before[name]) / elapsed for name in after},
        "idle_mb": {
            name: sum(each.memory_info().rss for each in families[name]) / 2**20
            for name in driver.stack.pids
        },
    }


async def isolation(driver: Driver, contest: Contest, count: int) -> Results:
    """Each rate is set against the mean of those just before and just after it."""
    rounds, alone = [], await driver.drain(count // 2)
    for _ in range(ROUNDS):
        beside = {}
        for troubled in ("slow", "dead"):
            await driver.switch(troubled, "pause")
            await driver.approve_many(STUCK, troubled)
            beside[troubled] = await driver.drain(count // 2, beside=troubled)
            await driver.switch(troubled, "pause")
        before, alone = alone, await driver.drain(count // 2)
        rounds.append({name: 2 * rate / (before + alone) for name, rate in beside.items()})
    return {"rate_kept_beside": _medians(rounds), "rate_kept_beside_rounds": rounds}


async def stored(driver: Driver, contest: Contest, count: int) -> Results:
    with system.running(contest.repository) as second:
        async with system.driving(second) as larger:
            return {"read_ms": await growth.measure({2 * count: driver, 20 * count: larger})}


# Each group gets a new Handoff, so that `stored` starts from an empty one.
GROUPS = [[throughput, latency, lost_replies, idle, isolation], [stored]]
NAMES = [part.__name__ for group in GROUPS for part in group]


async def run(stack: Stack, url: str, parts: list[Any], count: int, results: Results) -> None:
    async with system.driving(stack) as driver:
        await driver.db.execute("create database baselines")
        server = stack.connection["database_url"].rpartition("/")[0]
        await driver.drain(count // 5)  # The broker's compiler needs the warm-up.
        for part in parts:
            click.echo(f"Measuring: {part.__name__}", err=True)
            results |= await part(driver, Contest(f"{server}/baselines", url), count)
            OUTPUT.write_text(json.dumps(results, indent=2) + "\n")


def _medians(rounds: list[dict[str, float]]) -> dict[str, float]:
    return {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}


def _percentiles(seconds: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return {"median": 1000 * cuts[49], "p99": 1000 * cuts[98]}


@click.command()
@click.argument("only", nargs=-1, type=click.Choice(NAMES))
@click.option(
    "--count", default=5000, show_default=True, help="The backlog. Other sizes follow it."
)
def main(only: tuple[str, ...], count: int) -> None:
    """Measure publishing, or ONLY the named parts."""
    results: Results = {"count": count, "cores": os.cpu_count(), "platform": platform.machine()}
    OUTPUT.parent.mkdir(exist_ok=True)
    for group in GROUPS:
        if parts := [part for part in group if part.__name__ in (only or NAMES)]:
            with repository.running() as url, system.running(url) as stack:
                uvloop.run(run(stack, url, parts, count, results))
    report.show(results)


if __name__ == "__main__":
    main()

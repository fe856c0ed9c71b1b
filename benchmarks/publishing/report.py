"""The results, beside their targets."""

from collections.abc import Iterator
from typing import Any

from rich.console import Console
from rich.table import Table

SERVERS = ("postgres", "kafka")
WITHOUT_A_MODEL = ("approval", "publisher", "reconciler")
RATES = {"confirmed_per_s": "confirmed a second", "two_publishers_per_s": "with two publishers"}

Row = tuple[str, str, str, bool]
"""The measure, what was found, the target, and whether it is met."""


def show(results: dict[str, Any]) -> None:
    table = Table("Measure", "Found", "Target", "Met", box=None)
    for *cells, met in _rows(results):
        table.add_row(*cells, "yes" if met else "NO")
    Console(width=140).print(table)


def _rows(results: dict[str, Any]) -> Iterator[Row]:
    for key, measure in RATES.items():
        if rates := results.get(key):
            ratio = rates["handoff"] / rates["dbos"]
            yield measure, f"{_listed(rates, '.0f')}: {ratio:.2f}x", "2x DBOS", ratio >= 2
    if latency := results.get("latency_ms"):
        ours, theirs = latency["handoff"], latency["dbos"]["median"]
        ratio, tail = ours["median"] / theirs, ours["p99"] / ours["median"]
        found = f"{ours['median']:.1f} ms against {theirs:.1f}: {ratio:.2f}x"
        yield "median latency", found, "3x DBOS", ratio <= 3
        yield "99th percentile", f"{ours['p99']:.1f} ms: {tail:.2f}x", "3x median", tail <= 3
    if settled := results.get("lost_reply_settled_s"):
        yield "lost reply, slowest", _listed(settled, ".2f"), "1 s", max(settled.values()) <= 1
    if kept := results.get("rate_kept_beside"):
        yield "rate kept beside", _listed(kept, ".0%"), "90%", min(kept.values()) >= 0.9
    if cpu := results.get("idle_cpu_percent"):
        total = sum(share for name, share in cpu.items() if name not in SERVERS)
        found = _listed({"services": total, **{name: cpu[name] for name in SERVERS}}, ".1f")
        yield "idle, % of a core", found, "2% for the services", total < 2
        memory = results["idle_mb"]
        largest = max(memory[name] for name in WITHOUT_A_MODEL)
        yield "idle, MB", _listed(memory, ".0f"), "150 without a model", largest < 150
    if reads := results.get("read_ms"):
        few, many = reads.values()
        for name in few:
            ratio, most = many[name] / few[name], 3 if name.startswith("search,") else 1.5
            found = f"{few[name]:.1f} to {many[name]:.1f} ms: {ratio:.2f}x"
            yield f"tenfold: {name}", found, f"{most}x", ratio <= most


def _listed(values: dict[str, float], form: str) -> str:
    return ", ".join(f"{name} {value:{form}}" for name, value in values.items())

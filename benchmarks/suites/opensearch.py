"""Pushdown to a live cluster."""

import random
from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.engines.leeway import run
from benchmarks.engines.opensearch import call, counting, create
from benchmarks.report import Report

INDICES = 20
BYTES_PER_DOCUMENT = 5_000
MAPPED = {"properties": {"id": {"type": "long"}, "status": {"type": "integer"}, "user": {"type": "keyword"}}}
QUERIES = {
    "selective filter": "where status >= 500 | fields id, user",
    "filtered count": "where user = 'u7' | stats count()",
    "top": "sort - id | head 10 | fields id, status",
    "count": "stats count()",
}


def opensearch(bench: Bench) -> Iterator[Report]:
    """The documents read from 20 indices, one unmapped, with pushdown on and off. Run it under tests/opensearch."""
    chance, each = random.Random(bench.seed), max(100, bench.size // BYTES_PER_DOCUMENT // INDICES)
    for number in range(INDICES):
        documents = (
            {"id": chance.getrandbits(48), "status": 503 if chance.random() < 0.01 else 200, "user": f"u{n % 100}"}
            for n in range(each)
        )
        create(f"bench-{number:02}", {"dynamic": False} if number == 7 else MAPPED, documents)

    def read(query: str, pushdown: str) -> tuple[bytes, int]:
        with counting() as (url, counts):
            options = [f"--source=live={url}", "--set=unmapped_fields=load", f"--set=pushdown={pushdown}"]
            return run([bench.binary, "query", *options, "--format=csv", f"source=live:bench-* | {query}"]), sum(counts)

    report = Report(f"Documents read, of {each * INDICES:,}", ["query", "pushdown on", "off", "share"])
    for name, query in QUERIES.items():
        (answer, on), (expected, off) = read(query, "on"), read(query, "off")
        report.rows.append([name, f"{on:,}", f"{off:,}", f"{on / off:.1%}"])
        if answer != expected:
            report.faults.append(f"{name}: the answers differ")
    call("DELETE", "/bench-*")
    yield report

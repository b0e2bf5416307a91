"""How fast a large result reaches a client."""

import functools
import sys
from collections.abc import Iterator
from itertools import product

import pyarrow as pa

from benchmarks.bench import Bench, timed
from benchmarks.engines import bare_flight
from benchmarks.engines.leeway import cursor_at, drain, listening
from benchmarks.report import Report, comparison
from benchmarks.suites.commands import table_of
from benchmarks.suites.ingest import scratch

STATEMENT = "source=columns | fields id, @timestamp, service, path, status, latency"
NUMBERS = "source=columns | fields id, @timestamp, status, latency"


def stream(bench: Bench) -> Iterator[Report]:
    """10 million rows to ADBC, beside a bare pyarrow Flight server that has the same batches in memory."""
    yield from (race(bench, "rows", STATEMENT), race(bench, "rows of numbers and times", NUMBERS))


def race(bench: Bench, what: str, statement: str) -> Report:
    rows = bench.size // 100
    server = bench.server(table_of(bench, rows))
    with server.started(), cursor_at(server.uri) as ours, scratch(bench) as folder:
        ours.execute(statement)
        batches, saved = ours.fetch_record_batch(), folder / "batches.arrows"
        with pa.ipc.new_stream(saved, batches.schema) as writer:
            for batch in batches:
                writer.write(batch)

        with listening([sys.executable, "-P", bare_flight.__file__, saved]) as (bare, _):
            seconds: dict[str, list[float]] = {"leeway": [], "bare server": []}
            faults = []
            for run, (name, uri) in product(range(-1, bench.runs), zip(seconds, (server.uri, bare), strict=True)):
                # The driver settles on a window by chance, and keeps it for the connection.
                with cursor_at(uri) as cursor:
                    elapsed, received = timed(functools.partial(drain, cursor, statement))
                seconds[name] += [elapsed] if run >= 0 else []
                faults += [f"{name} sent {received} rows"] if received != rows else []
        heading = f"Streaming {rows:,} {what}, {saved.stat().st_size / 1e6:,.0f} MB"
    return comparison(heading, list(seconds), {"all rows": seconds}, faults)

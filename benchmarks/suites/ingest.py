"""Leeway's own store: writing it, and querying it."""

import contextlib
import dataclasses
import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.bench import Bench, timed
from benchmarks.data.logs import AS_PARQUET, Logs
from benchmarks.data.source import Source, folder_bytes, literal, read_json
from benchmarks.engines.leeway import run
from benchmarks.report import Report, comparison
from benchmarks.suites.scans import first_and_later, title


@contextlib.contextmanager
def scratch(bench: Bench) -> Iterator[Path]:
    """On the data's disk. A store is never kept, since the next binary may write a better one."""
    with tempfile.TemporaryDirectory(dir=bench.data) as folder:
        yield Path(folder)


def leeway_ingest(bench: Bench, logs: Logs, store: Path) -> Source:
    raw = logs.ndjson()
    run([bench.binary, "ingest", "--data", store, "--index", "logs", raw.folder])
    return dataclasses.replace(raw, folder=store / "logs")


def duckdb_copy(_bench: Bench, logs: Logs, store: Path) -> None:
    with duckdb.connect(config={"preserve_insertion_order": False}) as db:
        rows = read_json(logs.ndjson().glob, logs.shape.fields.values())
        db.execute(f"COPY (FROM {rows}) TO {literal(store / 'logs')} ({AS_PARQUET}, PER_THREAD_OUTPUT)")


def ingested(bench: Bench) -> Iterator[Report]:
    """An ingested index through ADBC; peers on clean zstd Parquet."""
    for logs in map(bench.logs, bench.shapes):
        logs.ndjson()
        with scratch(bench) as store:
            yield from first_and_later(bench, "Ingested", logs, leeway_ingest(bench, logs, store))


def ingest(bench: Bench) -> Iterator[Report]:
    """`leeway ingest` beside DuckDB's COPY of the same NDJSON to zstd Parquet."""
    writers = {
        name: write for name, write in (("leeway", leeway_ingest), ("duckdb", duckdb_copy)) if name in bench.engines
    }
    for logs in map(bench.logs, bench.shapes):
        heading = title("Ingest", logs, logs.ndjson())
        seconds: dict[str, list[float]] = {name: [] for name in writers}
        sizes = {}
        for name, write in list(writers.items()) * bench.runs:
            with scratch(bench) as store:
                seconds[name].append(timed(functools.partial(write, bench, logs, store))[0])
                sizes[name] = f"{folder_bytes(store) / 1e6:,.1f}"
        report = comparison(heading, list(writers), {"ingest": seconds}, [])
        report.rows.append(["MB written", *sizes.values(), ""])
        yield report

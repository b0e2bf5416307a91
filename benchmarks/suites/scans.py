"""The same queries over the same files, for every engine."""

from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.data.logs import Logs
from benchmarks.data.shapes import FLAT
from benchmarks.data.source import Source
from benchmarks.queries import ALL, CORE, Query, literals
from benchmarks.report import Report


def title(what: str, logs: Logs, source: Source) -> str:
    return f"{what}: {logs.shape.name}, {logs.events.rows:,} rows in {source.bytes() / 1e6:,.0f} MB"


def fitting(queries: list[Query], logs: Logs) -> list[Query]:
    """Those whose fields the shape has."""
    known = {"logs", *logs.shape.fields, *literals(logs.events, 0)}
    return [query for query in queries if known.issuperset(query.names())]


def first_and_later(bench: Bench, what: str, logs: Logs, ours: Source) -> Iterator[Report]:
    engines = bench.beside_peers(bench.server(ours), logs.parquet())
    for when, cold in (("first query after a start", True), ("later queries", False)):
        yield bench.race(title(f"{what}, {when}", logs, ours), engines, fitting(ALL, logs), logs.events, cold=cold)


def raw(bench: Bench) -> Iterator[Report]:
    """A new `leeway query` process on NDJSON, with nothing saved; peers on a new connection."""
    for logs in map(bench.logs, bench.shapes):
        source = logs.ndjson()
        engines = bench.beside_peers(bench.process(source), source)
        yield bench.race(title("Raw NDJSON", logs, source), engines, fitting(CORE, logs), logs.events, cold=True)


def repeat(bench: Bench) -> Iterator[Report]:
    """The same on a running server, through ADBC, with the fields read before."""
    for logs in map(bench.logs, bench.shapes):
        source = logs.ndjson()
        engines = bench.beside_peers(bench.server(source), source)
        yield bench.race(title("Raw NDJSON again", logs, source), engines, fitting(CORE, logs), logs.events, cold=False)


def parquet(bench: Bench) -> Iterator[Report]:
    """The same plain Parquet files for all."""
    for logs in map(bench.logs, bench.shapes):
        yield from first_and_later(bench, "Plain Parquet", logs, logs.parquet())


def permissive(bench: Bench) -> Iterator[Report]:
    """Permissive mode beside strict, on clean data."""
    logs = bench.logs(FLAT)
    source = logs.ndjson()
    for what, leeway, cold in (("a new process", bench.process, True), ("a running server", bench.server, False)):
        engines = [leeway(source, "ppl.query.permissive=true", name="permissive"), leeway(source, name="strict")]
        yield bench.race(
            title(f"Permissive, {what}", logs, source), engines, fitting(CORE, logs), logs.events, cold=cold
        )

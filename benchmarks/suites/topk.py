"""Dynamic filters, in one process and between workers."""

import dataclasses
from collections.abc import Iterator

from benchmarks.bench import Bench
from benchmarks.data.events import Events
from benchmarks.data.spans import Spans
from benchmarks.engines.leeway import Server
from benchmarks.engines.peers import DataFusionUnfiltered
from benchmarks.queries import Query, literals
from benchmarks.report import Report

WHEN = (("first query", True), ("later queries", False))
TOP = [
    Query(
        f"top by {key}",
        f"source=$logs | sort - ${key} | head $n | fields ${key}, $id, $service",
        f"SELECT ${key}, $id, $service FROM $logs ORDER BY ${key} DESC LIMIT $n",
    )
    for key in ("end_time", "duration")
]


def spans_of(bench: Bench) -> tuple[Spans, Events]:
    rows = bench.size // 5
    return Spans(bench.data, bench.seed, rows), Events(bench.seed, rows)


def topk(bench: Bench) -> Iterator[Report]:
    """TopK on 200 million rows, by keys that are not the files' order: clean, drifted, and with filters off."""
    spans, events = spans_of(bench)
    for what, source in (("clean", spans.clean()), ("text in one file of 100", spans.drifted())):
        engines = bench.beside_peers(bench.server(source), source)
        for when, cold in WHEN:
            yield bench.race(f"TopK on {spans.rows:,} rows, {what}, {when}", engines, TOP, events, cold=cold)

    # Without filters each run reads the whole table, and takes seconds.
    source, bench = spans.clean(), dataclasses.replace(bench, runs=min(bench.runs, 3))
    on, off = bench.server(source, name="on"), bench.server(source, "dynamic_filters=off", name="off")
    for when, cold in WHEN:
        yield bench.race(f"TopK with dynamic filters on and off, {when}", [on, off], TOP, events, cold=cold)
        unfiltered = [off, DataFusionUnfiltered(source)]
        yield bench.race(f"TopK with no dynamic filters, {when}", unfiltered, TOP, events, cold=cold)
    yield reads(bench, [on, off], TOP, events)


def workers(bench: Bench) -> Iterator[Report]:
    """`dynamic_filters` at `remote` beside `local`, on two workers."""
    spans, events = spans_of(bench)
    join = f"join left=s right=w on s.id = w.wanted [ source={spans.watched()} | where reason < $n ]"
    every = f"join on tenant % 20 = reason [ source={spans.watched()} | stats count() as n by reason ]"
    latest = "sort - end_time | head $n | fields end_time, id"
    queries = [
        Query("selective join", f"source=$logs | {join} | stats count(), sum(duration)"),
        Query("top on one worker", f"source=$logs | where tenant = $slow | {latest}"),
        Query("top on both workers", f"source=$logs | where tenant = $slow + 100 | {latest}"),
        Query("join with nothing to skip", f"source=$logs | where tenant < $slow | {every} | stats count(), sum(n)"),
        Query("top with nothing to skip", "source=$logs | eval k = duration + tenant | sort - k | head $n | fields k"),
    ]
    servers = [
        bench.server(spans.clean(), f"dynamic_filters={scope}", name=scope, workers=2) for scope in ("remote", "local")
    ]
    yield bench.race(f"Two workers on {spans.rows:,} rows", servers, queries, events, cold=True)
    yield reads(bench, servers, queries, events)


def reads(bench: Bench, servers: list[Server], queries: list[Query], events: Events) -> Report:
    def share(server: Server, query: Query) -> str:
        with server.fresh() as ask:
            before = server.bytes_read()
            ask(query, literals(events, 0))
            return f"{(server.bytes_read() - before) / server.source.bytes():.2%}"

    rows = [[query.name, *(share(server, query) for server in servers)] for query in bench.chosen(queries)]
    return Report("The share of the files' bytes that a first query reads", ["query", *(s.name for s in servers)], rows)

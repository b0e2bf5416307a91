"""Other files, and other loads."""

import contextlib
import functools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.bench import Bench, timed
from benchmarks.data.logs import Logs
from benchmarks.data.shapes import FLAT, NESTED
from benchmarks.engines import Ask
from benchmarks.queries import CORE, FILTER, GROUP_BY, REX, SUBSTRING, Query, literals
from benchmarks.report import Report, comparison
from benchmarks.suites.scans import fitting, title

CLIENTS = 16
HEAD = Query("head 10", "source=$logs | head 10", "SELECT $time, $service, $message FROM $logs LIMIT 10", any_rows=True)
TRIVIAL = Query("round trip", "makeresults count=1 | eval n = $n | fields n", "SELECT $n")


def formats(bench: Bench) -> Iterator[Report]:
    """gzip, CSV, plain text, 10,000 small files, `head 10`, a trivial round trip, and 16 clients at once."""
    flat, nested = bench.logs(FLAT), bench.logs(NESTED)
    for what, logs, files, queries in (
        ("gzip", nested, Logs.gzip, [GROUP_BY, FILTER, SUBSTRING]),
        ("CSV", flat, Logs.csv, [GROUP_BY, FILTER, SUBSTRING]),
        ("Plain text", flat, Logs.text, [SUBSTRING, REX]),
        ("Small files", nested, Logs.small_files, [GROUP_BY, FILTER]),
        ("First rows", nested, Logs.ndjson, [HEAD]),
    ):
        if bench.chosen(queries):
            source = files(logs)
            engines = bench.beside_peers(bench.process(source), source)
            yield bench.race(title(what, logs, source), engines, queries, logs.events, cold=True)

    if bench.chosen([TRIVIAL]):
        source = nested.parquet()
        engines = bench.beside_peers(bench.server(source), source)
        yield bench.race("A trivial query; the peers have no network", engines, [TRIVIAL], nested.events, cold=False)
    if bench.chosen(fitting(CORE, nested)):
        yield crowd(bench, nested)


def crowd(bench: Bench, logs: Logs) -> Report:
    """The time until every client has had all its answers, which the `parquet` suite compares."""
    source, queries = logs.parquet(), bench.chosen(fitting(CORE, logs))

    def client(ask: Ask, run: int) -> None:
        for query in queries:
            ask(query, literals(logs.events, run))

    def together(asks: list[Ask], run: int) -> None:
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(client, asks, range(run * CLIENTS, (run + 1) * CLIENTS)))

    seconds = {}
    for engine in bench.beside_peers(bench.server(source), source):
        with engine.started(), contextlib.ExitStack() as stack:
            asks = [stack.enter_context(engine.connected()) for _ in range(CLIENTS)]
            client(asks[0], -1)
            seconds[engine.name] = [timed(functools.partial(together, asks, run))[0] for run in range(bench.runs)]
    heading = title(f"{CLIENTS} clients on Parquet", logs, source)
    return comparison(heading, list(seconds), {f"{len(queries)} queries each": seconds}, [])

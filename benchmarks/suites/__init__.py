"""The suites, by name. Each one's first line is its help."""

from collections.abc import Callable, Iterator

from benchmarks.bench import Bench
from benchmarks.report import Report
from benchmarks.suites.commands import commands
from benchmarks.suites.formats import formats
from benchmarks.suites.ingest import ingest, ingested
from benchmarks.suites.jvm import jdbc, spark
from benchmarks.suites.load import load
from benchmarks.suites.opensearch import opensearch
from benchmarks.suites.s3 import s3
from benchmarks.suites.scans import parquet, permissive, raw, repeat
from benchmarks.suites.stream import stream
from benchmarks.suites.topk import topk, workers

SUITES: dict[str, Callable[[Bench], Iterator[Report]]] = {
    suite.__name__: suite
    for suite in (
        *(raw, repeat, ingested, parquet, ingest, permissive, formats, s3, commands),
        *(topk, workers, opensearch, stream, jdbc, spark, load),
    )
}

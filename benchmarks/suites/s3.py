"""The same files behind S3's protocol."""

import contextlib
import dataclasses
import os
from collections.abc import Iterator
from unittest import mock

from benchmarks.bench import Bench
from benchmarks.data.shapes import NESTED
from benchmarks.engines.bucket import bucket_of
from benchmarks.queries import FILTER, GROUP_BY, SUBSTRING, literals
from benchmarks.report import Report
from benchmarks.suites.scans import title

QUERIES = [GROUP_BY, FILTER, SUBSTRING]


def s3(bench: Bench) -> Iterator[Report]:
    """First queries on a bucket on loopback, with their requests. DuckDB would have to download an extension."""
    logs = bench.logs(NESTED)
    with contextlib.ExitStack() as stack:
        bucket = stack.enter_context(bucket_of(logs.folder))
        stack.enter_context(mock.patch.dict(os.environ, bucket.environment()))
        for what, files in (("NDJSON", logs.ndjson()), ("Parquet", logs.parquet())):
            source = dataclasses.replace(files, endpoint=bucket.endpoint)
            engines = [each for each in bench.beside_peers(bench.server(source), source) if each.name != "duckdb"]
            report = bench.race(title(f"{what} on S3", logs, source), engines, QUERIES, logs.events, cold=True)
            requests = []
            for engine in engines:
                with engine.fresh() as ask:
                    bucket.requests.clear()
                    ask(FILTER, literals(logs.events, 0))
                    requests.append(str(len(bucket.requests)))
            report.rows.append([f"requests of `{FILTER.name}`", *requests, ""])
            yield report

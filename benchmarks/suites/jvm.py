"""The clients that run on a JVM. They need Java and Maven."""

import functools
import shutil
from collections.abc import Iterator
from pathlib import Path

from pyspark.sql import DataFrameReader

from benchmarks.bench import Bench, timed
from benchmarks.data.shapes import NESTED
from benchmarks.engines.leeway import run
from benchmarks.queries import literals
from benchmarks.report import Report, Seconds, comparison, milliseconds
from benchmarks.suites.commands import table_of
from benchmarks.suites.ingest import scratch
from benchmarks.suites.stream import STATEMENT
from tests.spark.engines import spark_session

ROOT = Path(__file__).parents[2]
FIRST, LATER = "one id, on a new server", "another id, on that server"


def built(client: str, goal: str, folder: Path) -> Path:
    shutil.copytree(ROOT / "clients" / client, folder / client, ignore=shutil.ignore_patterns("target"))
    run(["mvn", "--batch-mode", "--quiet", "--file", folder / client, goal])
    return folder / client / "target"


def jdbc(bench: Bench) -> Iterator[Report]:
    """The rows of `stream` to Apache Arrow's JDBC driver, with every cell read."""
    rows = bench.size // 100
    server = bench.server(table_of(bench, rows))
    with server.started(), scratch(bench) as folder:
        jars = built("recipes", "dependency:copy-dependencies", folder) / "dependency/*"
        java: list[str | Path] = ["java", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", jars]
        url = server.uri.replace("grpc:", "jdbc:arrow-flight-sql:") + "?useEncryption=false"
        printed = run([*java, ROOT / "benchmarks/engines/Drain.java", url, STATEMENT, str(bench.runs + 1)])
    runs = [line.split() for line in printed.decode().splitlines()[1:]]
    faults = [f"{count} rows came" for count, _ in runs if int(count) != rows]
    time = milliseconds([float(seconds) for _, seconds in runs])
    yield Report(f"Streaming {rows:,} rows to JDBC (ms)", ["query", "leeway"], [["all rows", time]], faults=faults)


def spark(bench: Bench) -> Iterator[Report]:
    """A selective query through the Spark connector, on a new server and on a running one, beside Spark's own read."""
    logs = bench.logs(NESTED)
    source = logs.ndjson()
    server = bench.server(source)
    schema = "trace_id STRING, level STRING, message STRING"
    # The tests' sessions save on compiling, which would slow Spark's own reading.
    settings = {"spark.master": "local[*]", "spark.driver.extraJavaOptions": ""}

    def find(reader: DataFrameReader, path: str, trace: object) -> object:
        return reader.schema(schema).load(path).where(f"trace_id = '{trace}'").collect()

    seconds: Seconds = {when: {"connector": [], "spark": []} for when in (FIRST, LATER)}
    faults = []
    with scratch(bench) as folder, spark_session(settings) as session:
        session.sql(f"ADD JAR '{built('spark', 'package', folder)}/leeway-spark.jar'")
        for number in range(-2, bench.runs):
            with server.started():
                for turn, times in enumerate(seconds.values()):
                    trace = literals(logs.events, 2 * number + turn)["a_trace"]
                    connector = session.read.format("leeway").option("server", server.uri)
                    ours, found = timed(functools.partial(find, connector, source.folder.name, trace))
                    theirs, expected = timed(functools.partial(find, session.read.format("json"), source.glob, trace))
                    faults += [] if found == expected != [] else [f"{found} differs from {expected}"]
                    if number >= 0:
                        times["connector"].append(ours)
                        times["spark"].append(theirs)
    yield comparison(f"Spark on {source.bytes() / 1e6:,.0f} MB of NDJSON", ["connector", "spark"], seconds, faults)

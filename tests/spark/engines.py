"""A Leeway server and a Spark session, both on loopback."""

import contextlib
import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.flight
from adbc_driver_flightsql import dbapi
from pyspark.sql import SparkSession

SETTINGS = {
    # The one that docs/spark-sql.md asks for.
    "spark.sql.analyzer.maxIterations": "10000",
    # The statements must not depend on the zone, so it is an odd one.
    "spark.sql.session.timeZone": "America/St_Johns",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraJavaOptions": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.ui.explainMode": "simple",
    "spark.log.level": "OFF",
}


@contextlib.contextmanager
def spark_session(settings: dict[str, str]) -> Iterator[SparkSession]:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as warehouse:
        everything = SETTINGS | {"spark.sql.warehouse.dir": warehouse} | settings
        with SparkSession.builder.master("local[1]").config(map=dict(everything)).getOrCreate() as session:
            yield session


class Leeway:
    def __init__(self, uri: str) -> None:
        self.uri = uri

    def run(self, query: str) -> pa.Table:
        with dbapi.connect(self.uri, autocommit=True) as connection, connection.cursor() as cursor:
            cursor.execute(query)
            return cursor.fetch_arrow_table()

    def compile(self, query: str) -> str:
        action = pyarrow.flight.Action("Compile", json.dumps({"query": query, "to": "spark-sql"}).encode())
        with pyarrow.flight.connect(self.uri) as client:
            return b"".join(result.body.to_pybytes() for result in client.do_action(action)).decode()


@contextlib.contextmanager
def serve(binary: str, data: Path) -> Iterator[Leeway]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    listen = f"127.0.0.1:{address[1]}"
    with subprocess.Popen([binary, "serve", "--data", data, "--listen", listen], stderr=subprocess.DEVNULL) as server:
        try:
            while not _accepts(address):
                if server.poll() is not None:
                    raise RuntimeError(f"the server did not start on {data}")
                time.sleep(0.01)
            yield Leeway(f"grpc://{listen}")
        finally:
            server.kill()


def ingest(binary: str, raw: Path, store: Path) -> None:
    """An index that cannot be ingested is left out, so that its cases fail on both sides."""
    store.mkdir()
    for index in sorted(path for path in raw.iterdir() if path.is_dir()):
        mapping = ["--mapping", str(index / "_mapping.json")] if (index / "_mapping.json").exists() else []
        command = [binary, "ingest", "--data", str(store), "--index", index.name, *mapping, str(index)]
        subprocess.run(command, capture_output=True, check=False)


def _accepts(address: tuple[str, int]) -> bool:
    with socket.socket() as client:
        return client.connect_ex(address) == 0

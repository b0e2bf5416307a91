"""Leeway, as a new process for each query or as a server behind ADBC."""

import contextlib
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

import pyarrow as pa
import pyarrow.parquet
from adbc_driver_flightsql import dbapi

from benchmarks.data.source import Source
from benchmarks.engines import Ask, Engine
from benchmarks.queries import Literals, Query

PATIENCE_SECONDS = 300


def run(command: Sequence[str | Path]) -> bytes:
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace"))
    return done.stdout


@contextlib.contextmanager
def listening(command: Sequence[str | Path]) -> Iterator[tuple[str, int]]:
    """Starts `command --listen` on a free port of loopback, and gives its URI and process id."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen([*command, "--listen", f"127.0.0.1:{port}"], stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while child.poll() is None and time.monotonic() < deadline:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.01)
            else:
                log.seek(0)
                raise RuntimeError(f"{command[1]} did not start: {log.read()}")
            yield f"grpc://127.0.0.1:{port}", child.pid
        finally:
            child.kill()
            child.wait()


@contextlib.contextmanager
def cursor_at(uri: str) -> Iterator[dbapi.Cursor]:
    patience = {f"adbc.flight.sql.rpc.timeout_seconds.{call}": str(PATIENCE_SECONDS) for call in ("query", "fetch")}
    with dbapi.connect(uri, db_kwargs=patience, autocommit=True) as connection, connection.cursor() as cursor:
        yield cursor


def drain(cursor: dbapi.Cursor, statement: str) -> int:
    """Receives every row and keeps none."""
    cursor.execute(statement)
    return sum(batch.num_rows for batch in cursor.fetch_record_batch())


@dataclass
class Leeway(Engine):
    binary: Path
    source: Source
    memory_limit: int | None = None
    settings: Sequence[str] = ()
    name: str = "leeway"

    def command(self, verb: str) -> list[str | Path]:
        limit = ["--memory-limit", str(self.memory_limit)] if self.memory_limit else []
        return [self.binary, verb, "--data", self.source.root, *limit]

    def flags(self) -> list[str]:
        return [f"--set={setting}" for setting in self.settings]

    def ppl(self, query: Query, literals: Literals) -> str:
        paths = {name: field.path for name, field in self.source.fields.items()}
        return Template(query.ppl).substitute(literals | paths, logs=self.source.folder.name)


class Process(Leeway):
    """Unlike a peer's, its time includes starting and ending."""

    @contextlib.contextmanager
    def connected(self) -> Iterator[Ask]:
        def ask(query: Query, literals: Literals) -> pa.Table:
            output = run([*self.command("query"), *self.flags(), "--format=parquet", self.ppl(query, literals)])
            return pyarrow.parquet.ParquetFile(pa.BufferReader(output)).read(use_threads=False)

        yield ask


@dataclass
class Server(Leeway):
    workers: int = 0
    uri: str = field(default="", init=False)
    pids: list[int] = field(default_factory=list, init=False)

    @contextlib.contextmanager
    def started(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            workers = dict(stack.enter_context(listening(self.command("worker"))) for _ in range(self.workers))
            cluster = ["--workers", ",".join(workers), "--set=distribute=always"] if workers else []
            self.uri, pid = stack.enter_context(listening([*self.command("serve"), *self.flags(), *cluster]))
            self.pids = [pid, *workers.values()]
            yield

    @contextlib.contextmanager
    def connected(self) -> Iterator[Ask]:
        with cursor_at(self.uri) as cursor:

            def ask(query: Query, literals: Literals) -> pa.Table:
                cursor.execute(self.ppl(query, literals))
                return cursor.fetch_arrow_table()

            yield ask

    def bytes_read(self) -> int:
        """By its processes since they started, as Linux counts them."""
        return sum(int(Path(f"/proc/{pid}/io").read_text().split()[1]) for pid in self.pids)

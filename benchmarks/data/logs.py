"""One set of events in each file format."""

import itertools
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb

from benchmarks.data.events import Events
from benchmarks.data.shapes import FLAT_FIELDS, Shape
from benchmarks.data.source import Field, Source, literal, made, read_json

AS_LINES = "FORMAT csv, HEADER false, QUOTE '', ESCAPE ''"
AS_PARQUET = "FORMAT parquet, COMPRESSION zstd"
ROWS_PER_FILE = 150_000
SMALL_FILES = 10_000


def split(rows: int, parts: int) -> list[range]:
    return [range(*ends) for ends in itertools.pairwise(rows * part // parts for part in range(parts + 1))]


@dataclass(frozen=True)
class Logs:
    root: Path
    shape: Shape
    events: Events

    @classmethod
    def of_size(cls, root: Path, shape: Shape, seed: int, size: int) -> "Logs":
        """With at least `size` bytes of NDJSON."""
        sample = Events(seed, 5000)
        lengths = f"SELECT avg(strlen({shape.line(seed, 0)})) FROM ({sample.sql(range(sample.rows))})"
        [(line_bytes,)] = duckdb.execute(lengths).fetchall()
        return cls(root, shape, Events(seed, int(1.01 * size / line_bytes)))

    @property
    def folder(self) -> Path:
        """Named after its recipe too, so that a changed generator never meets old files."""
        recipe = zlib.crc32((self.events.sql(range(1)) + self.shape.line(self.events.seed, 1)).encode())
        return self.root / f"{self.shape.name}-{self.events.rows}-{recipe:08x}"

    def ndjson(self) -> Source:
        return Source(self._write("ndjson", ".ndjson", self._line, AS_LINES), "json", ".ndjson", self.shape.fields)

    def gzip(self) -> Source:
        folder = self._write("gzip", ".ndjson.gz", self._line, f"{AS_LINES}, COMPRESSION gzip")
        return Source(folder, "json", ".ndjson.gz", self.shape.fields)

    def csv(self) -> Source:
        columns = ", ".join(f'{name} AS "{field.path}"' for name, field in FLAT_FIELDS.items())
        options = "FORMAT csv, TIMESTAMPFORMAT '%Y-%m-%dT%H:%M:%S.%gZ'"
        return Source(self._write("csv", ".csv", lambda _: columns, options), "csv", ".csv", FLAT_FIELDS)

    def text(self) -> Source:
        line = "concat_ws(' ', time, level, host, service, client, trace, message)"
        folder = self._write("text", ".log", lambda _: line, AS_LINES)
        return Source(folder, "text", ".log", {"message": Field("message", "VARCHAR")})

    def parquet(self) -> Source:
        """What a careful user makes of the NDJSON: one clean type for each field."""
        files = sorted(self.ndjson().folder.iterdir())

        def fill(db: duckdb.DuckDBPyConnection, folder: Path) -> None:
            for file in files:
                target = literal(folder / f"{file.stem}.parquet")
                db.execute(f"COPY (FROM {read_json(file, self.shape.fields.values())}) TO {target} ({AS_PARQUET})")

        return Source(made(self.folder / "parquet", fill), "parquet", ".parquet", self.shape.fields)

    def small_files(self) -> Source:
        files = sorted(self.ndjson().folder.iterdir())
        lines_per_file = max(100, self.events.rows // SMALL_FILES)

        def fill(_db: duckdb.DuckDBPyConnection, folder: Path) -> None:
            for file in files:
                lines = file.read_bytes().splitlines(keepends=True)
                for start in range(0, len(lines), lines_per_file):
                    part = b"".join(lines[start : start + lines_per_file])
                    (folder / f"{file.stem}-{start:07}.ndjson").write_bytes(part)

        return Source(made(self.folder / "small", fill), "json", ".ndjson", self.shape.fields)

    def columns(self) -> Source:
        """The events straight to Parquet, with an array, an object and JSON text for the commands that need them."""
        columns = """i AS id, time AS "@timestamp", level, service, host, path, status, bytes, latency, account,
            message, [region, method] AS tags, {'ip': client, 'zone': region} AS peer,
            '{"n":' || bytes || '}' AS payload"""
        folder = self._write("columns", ".parquet", lambda _: columns, AS_PARQUET)
        return Source(folder, "parquet", ".parquet", FLAT_FIELDS)

    def _line(self, progress: float) -> str:
        return self.shape.line(self.events.seed, progress)

    def _write(self, name: str, suffix: str, columns: Callable[[float], str], options: str) -> Path:
        parts = split(self.events.rows, max(4, self.events.rows // ROWS_PER_FILE))

        def fill(db: duckdb.DuckDBPyConnection, folder: Path) -> None:
            for number, rows in enumerate(parts):
                select = f"SELECT {columns(number / len(parts))} FROM ({self.events.sql(rows)})"
                db.execute(f"COPY ({select}) TO {literal(folder / f'{number:04}{suffix}')} ({options})")

        return made(self.folder / name, fill)

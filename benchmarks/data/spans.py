"""A long table of spans in a hundred Parquet files, whose names say nothing of their times."""

import random
from dataclasses import dataclass
from pathlib import Path

import duckdb

from benchmarks.data.events import SERVICES, below, one_of, uniform
from benchmarks.data.logs import AS_PARQUET, split
from benchmarks.data.source import Field, Source, literal, made

FILES = 100
FIELDS = {name: Field(name, "BIGINT") for name in ("id", "end_time", "duration", "tenant")} | {
    "service": Field("service", "VARCHAR")
}


@dataclass(frozen=True)
class Spans:
    root: Path
    seed: int
    rows: int

    @property
    def folder(self) -> Path:
        return self.root / f"spans-{self.rows}-{self.seed}"

    def clean(self) -> Source:
        """`end_time` follows the rows loosely, and `duration` not at all.

        Tenants 100 to 199 are new, and only in the latest file. Each other `tenant` is in every file.
        """
        parts = split(self.rows, FILES)
        random.Random(self.seed).shuffle(parts)

        def fill(db: duckdb.DuckDBPyConnection, folder: Path) -> None:
            for number, rows in enumerate(parts):
                tenant = below(1000, uniform(self.seed, 1))
                if rows.stop < self.rows:
                    tenant = f"({below(900, uniform(self.seed, 1))} + 200) % 1000"
                select = f"""
                    SELECT i AS id, (1000 / pow({uniform(self.seed, 0)}, 0.6))::BIGINT AS duration,
                        1740960000000000 + i * 3000 + duration AS end_time,
                        {tenant} AS tenant,
                        {one_of(SERVICES, uniform(self.seed, 2))} AS service
                    FROM range({rows.start}, {rows.stop}) AS numbers(i)"""
                db.execute(f"COPY ({select}) TO {literal(folder / f'{number:03}.parquet')} ({AS_PARQUET})")

        return Source(made(self.folder / "clean", fill), "parquet", ".parquet", FIELDS)

    def drifted(self) -> Source:
        """The same rows, with both keys written as text in one file."""
        files = sorted(self.clean().folder.iterdir())
        odd = files.pop(FILES // 2)

        def fill(db: duckdb.DuckDBPyConnection, folder: Path) -> None:
            for file in files:
                (folder / file.name).hardlink_to(file)
            as_text = "end_time::VARCHAR AS end_time, duration::VARCHAR AS duration"
            select = f"SELECT * REPLACE ({as_text}) FROM read_parquet({literal(odd)})"
            db.execute(f"COPY ({select}) TO {literal(folder / odd.name)} ({AS_PARQUET})")

        return Source(made(self.folder / "drifted", fill), "parquet", ".parquet", FIELDS, uniform=False)

    def watched(self) -> str:
        """The name of a small index beside the others: some ids that lie close together."""

        def fill(db: duckdb.DuckDBPyConnection, folder: Path) -> None:
            select = f"SELECT {self.rows // 3} + i * 7 AS wanted, i % 20 AS reason FROM range(200) AS numbers(i)"
            db.execute(f"COPY ({select}) TO {literal(folder / 'watched.parquet')} ({AS_PARQUET})")

        return made(self.folder / "watched", fill).name

"""Runs statements, and raises their warnings."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa
from adbc_driver_flightsql import dbapi
from adbc_driver_manager import AdbcStatusCode, ProgrammingError

Row = tuple[Any, ...]

# After these, the connection's warnings are still an earlier query's.
KEEPS_WARNINGS = re.compile(r"\s*(show\s+warnings\b|(set\s[^;]*(;\s*|$))+$)", re.IGNORECASE)


class LeewayWarning(UserWarning):
    """Something that a query gave up, or that its author should know: one row of `SHOW WARNINGS`."""

    def __init__(self, type: str, field: str | None, count: int, message: str, example: str | None) -> None:
        super().__init__(type, field, count, message, example)
        self.type, self.field, self.count, self.message, self.example = type, field, count, message, example

    def __str__(self) -> str:
        subject = f"{self.type} {self.field}" if self.field else self.type
        example = f" (example: {self.example})" if self.example else ""
        return f"{subject} ({self.count}): {self.message}{example}"


class Cursor:
    """`execute` reads the whole result, because its warnings are known only at its end."""

    arraysize = 1

    def __init__(self, connection: dbapi.Connection) -> None:
        self._connection = connection
        self._table: pa.Table | None = None
        self._rows: Iterator[Row] = iter(())
        self.warnings: list[LeewayWarning] = []

    @property
    def description(self) -> list[Row] | None:
        if self._table is None:
            return None
        return [(field.name, field.type, None, None, None, None, True) for field in self._table.schema]

    @property
    def rowcount(self) -> int:
        return -1 if self._table is None else int(self._table.num_rows)

    def execute(self, operation: str, parameters: Sequence[Any] | None = None) -> "Cursor":
        self.close()
        table = self._run(operation, parameters)
        if table.num_columns:
            self._table, self._rows = table, _rows(table)
            if not KEEPS_WARNINGS.match(operation):
                self.warnings = [LeewayWarning(**row) for row in self._run("SHOW WARNINGS", None).to_pylist()]
        for warning in self.warnings:
            warnings.warn(warning, stacklevel=2)
        return self

    def executemany(self, operation: str, seq_of_parameters: Iterable[Sequence[Any]]) -> None:
        for parameters in seq_of_parameters:
            self.execute(operation, parameters)

    def fetch_arrow_table(self) -> pa.Table:
        """The whole result, whatever has been fetched as rows."""
        if self._table is None:
            raise ProgrammingError("no statement has given rows", status_code=AdbcStatusCode.INVALID_STATE)
        return self._table

    def fetchone(self) -> Row | None:
        return next(iter(self), None)

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return list(islice(self, self.arraysize if size is None else size))

    def fetchall(self) -> list[Row]:
        return list(self)

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing, as DB-API allows."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Does nothing, as DB-API allows."""

    def close(self) -> None:
        self._table, self._rows, self.warnings = None, iter(()), []

    def __iter__(self) -> Iterator[Row]:
        self.fetch_arrow_table()
        return self._rows

    def __enter__(self) -> "Cursor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, operation: str, parameters: Sequence[Any] | None) -> pa.Table:
        with self._connection.cursor() as cursor:
            cursor.execute(operation, parameters)
            return cursor.fetch_arrow_table()


def _rows(table: pa.Table) -> Iterator[Row]:
    for batch in table.to_batches():
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

"""Whether two engines gave the same answer."""

import datetime
import math
from decimal import Decimal

import pyarrow as pa

from benchmarks.queries import Query


def difference(query: Query, got: pa.Table, want: pa.Table) -> str | None:
    if got.num_rows != want.num_rows:
        return f"{got.num_rows} rows, not {want.num_rows}"
    if query.any_rows:
        return None
    ordered = "ORDER BY" in query.sql or "| sort" in query.ppl
    for got_row, want_row in zip(rows(got, ordered), rows(want, ordered), strict=True):
        if len(got_row) != len(want_row) or not all(map(same, got_row, want_row)):
            return f"{got_row}, not {want_row}"
    return None


def rows(table: pa.Table, ordered: bool) -> list[list[object]]:
    found = [list(map(plain, row)) for row in zip(*(column.to_pylist() for column in table.columns), strict=True)]
    return found if ordered else sorted(found, key=lambda row: [str(cell) for cell in row if type(cell) is not float])


def plain(value: object) -> object:
    """Engines differ in zones and widths, and Leeway sends a drifted number as text."""
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None)
    return str(value) if isinstance(value, int | Decimal) else value


def same(got: object, want: object) -> bool:
    if isinstance(got, float) and isinstance(want, float):
        return math.isclose(got, want, rel_tol=1e-9)
    return got == want

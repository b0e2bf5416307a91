"""One case on both engines."""

import datetime
import enum
import math
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
from adbc_driver_flightsql import dbapi
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from . import corpus, engines

REFUSAL = re.compile(r"Spark SQL cannot express .*?(?=\. Detail|\. gRPC| SQLSTATE|$)", re.MULTILINE)


class Outcome(enum.Enum):
    SAME = "same"
    BOTH_FAIL = "both fail"
    REFUSED = "refused"
    DIFFERENT = "different"


def compare_all(
    spark: SparkSession, binary: str, data: corpus.Data, cases: list[corpus.Case], ingest: bool
) -> Iterator[tuple[corpus.Case, Outcome, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        raw, store = Path(scratch) / "raw", Path(scratch) / "store"
        corpus.write(data, raw)
        if ingest:
            engines.ingest(binary, raw, store)
        with engines.serve(binary, store if ingest else raw) as leeway:
            for case in cases:
                yield case, *compare(spark, leeway, case)


def compare(spark: SparkSession, leeway: engines.Leeway, case: corpus.Case) -> tuple[Outcome, str]:
    """The outcome, and the reason for any but the first two."""
    try:
        expected = leeway.run(case.query)
    except (dbapi.Error, pa.ArrowException, OSError):
        expected = None
    try:
        found = spark.sql(leeway.compile(case.query)).toArrow()
    except (PySparkException, pa.ArrowException) as error:
        if refusal := REFUSAL.search(str(error)):
            return Outcome.REFUSED, refusal[0]
        is_ours = isinstance(error, pa.ArrowException) or "USER_RAISED_EXCEPTION" in str(error)
        return (Outcome.BOTH_FAIL, "") if expected is None and is_ours else (Outcome.DIFFERENT, str(error)[:600])
    if expected is None:
        return Outcome.DIFFERENT, "it fails only on Leeway"
    difference = _difference(expected, found, case.ordered)
    return (Outcome.DIFFERENT, difference) if difference else (Outcome.SAME, "")


def _difference(expected: pa.Table, found: pa.Table, ordered: bool) -> str | None:
    if expected.column_names != found.column_names:
        return f"columns {found.column_names}, but {expected.column_names} on Leeway"
    for ours, theirs in zip(expected.schema, found.schema, strict=True):
        if _type_name(ours.type) != _type_name(theirs.type):
            return f"{ours.name} is {theirs.type}, but {ours.type} on Leeway"
    ours, theirs = _rows(expected), _rows(found)
    if not ordered:
        ours, theirs = sorted(ours, key=_sort_key), sorted(theirs, key=_sort_key)
    if len(ours) != len(theirs):
        return f"{len(theirs)} rows, but {len(ours)} on Leeway"
    pairs = (pair for rows in zip(theirs, ours, strict=True) for pair in zip(found.column_names, *rows, strict=True))
    return next((f"{name} is {a!r}, but {b!r} on Leeway" for name, a, b in pairs if not _same(a, b)), None)


def _type_name(ty: pa.DataType) -> str:
    if pa.types.is_list(ty):
        return f"[{_type_name(ty.value_type)}]"
    if pa.types.is_struct(ty):
        return str([(member.name, _type_name(member.type)) for member in ty])
    return "string" if pa.types.is_time(ty) else re.split(r"[\[<]", str(ty))[0]


def _rows(table: pa.Table) -> list[list[Any]]:
    return [_plain(list(row)) for row in zip(*map(_values, table.columns), strict=True)]


def _values(column: pa.ChunkedArray) -> Any:
    """Python's dates do not reach as far as ours."""
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        column = column.cast(pa.int64() if pa.types.is_timestamp(column.type) else pa.int32())
    return column.to_pylist()


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return _plain(list(value.items()))
    if isinstance(value, list | tuple):
        return [_plain(element) for element in value]
    if isinstance(value, datetime.datetime):
        return value.astimezone(datetime.UTC).isoformat()
    if isinstance(value, datetime.time):
        return value.isoformat("microseconds").rstrip("0").rstrip(".")
    return value


def _sort_key(row: list[Any]) -> str:
    return repr([f"{value:.6g}" if isinstance(value, float) else value for value in row])


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    return math.isclose(a, b, rel_tol=1e-10) if isinstance(a, float) and isinstance(b, float) else bool(a == b)

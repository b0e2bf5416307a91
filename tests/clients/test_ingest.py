"""Bulk ingest, through ADBC."""

import datetime as dt
import decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from adbc_driver_flightsql import dbapi
from harness import eventually, rows, write_lines

ONE = pa.table({"n": [1]})


@pytest.fixture
def folder(tmp_path):
    write_lines(tmp_path / "data/raw/a.ndjson", [{"n": 0}])
    return tmp_path / "data"


@pytest.fixture
def server(start, folder):
    return start(data=folder)


def ingest(connection, index, table, mode="create", **options):
    with connection.cursor() as cursor:
        return cursor.adbc_ingest(index, table, mode=mode, **options)


def test_values_come_back(connection):
    record = {
        "id": 2**53 + 1,
        "ratio": 0.1,
        "ok": True,
        "text": 'é\n"',
        "time": dt.datetime(2025, 3, 1, 10, 0, 0, 123456, dt.UTC),
        "tags": ["a", "b"],
        "host": {"name": "node-1"},
    }
    assert ingest(connection, "log", pa.Table.from_pylist([record, {}])) == 2
    assert rows(connection, f"source=log | fields {', '.join(record)}") == [tuple(record.values()), (None,) * 7]


def test_modes(server, connection):
    with pytest.raises(dbapi.Error, match="no such index"):
        ingest(connection, "log", ONE, "append")
    ingest(connection, "log", ONE, "create_append")
    with pytest.raises(dbapi.Error, match="exists"):
        ingest(connection, "log", ONE, "create")
    ingest(connection, "log", ONE, "append")
    ingest(connection, "log", pa.table({"n": ["two"], "new": [decimal.Decimal("2.5")]}), "create_append")
    assert rows(connection, "source=log") == [("1", None), ("1", None), ("two", 2.5)]
    ingest(connection, "log", ONE, "replace")
    assert rows(connection, "source=log") == [(1,)]
    assert ingest(connection, "log", pa.RecordBatch.from_pylist([], ONE.schema), "replace") == 0
    assert rows(connection, "source=log | stats count()") == [(0,)]
    assert server.metric("rows_ingested_total") == 4


def test_data_frames(connection):
    pd.DataFrame({"n": [1], "kind": pd.Categorical(["a"])}).pipe(lambda frame: ingest(connection, "log", frame))
    ingest(connection, "log", pl.DataFrame({"n": [2], "kind": ["b"]}), "append")
    assert rows(connection, "source=log") == [(1, "a"), (2, "b")]


def test_an_upload_that_breaks_off_stores_nothing(start, folder, tmp_path):
    def batches():
        yield from ONE.to_batches()
        eventually(lambda: list(scratch.iterdir()))
        raise RuntimeError("the source failed")

    scratch = tmp_path / "scratch"
    scratch.mkdir()
    with start(data=folder, TMPDIR=str(scratch)).connect() as connection:
        with pytest.raises((dbapi.Error, RuntimeError), match="the source failed"):
            ingest(connection, "log", pa.RecordBatchReader.from_batches(ONE.schema, batches()))
        eventually(lambda: not list(scratch.iterdir()))
    assert [path.name for path in folder.iterdir()] == ["raw"]


@pytest.mark.parametrize("index", ["../outside", "a/b", "_views", "..", "a*", "raw"])
def test_a_bad_name_is_refused(connection, folder, index):
    with pytest.raises(dbapi.Error, match="INVALID_ARGUMENT"):
        ingest(connection, index, ONE, "replace")
    assert sorted(path.name for path in folder.parent.rglob("*")) == ["a.ndjson", "data", "raw"]


def test_what_cannot_be_stored_is_refused(connection):
    union = pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])])
    for table in [pa.table([[1], [2]], names=["n", "n"]), pa.table({"n": union})]:
        with pytest.raises(dbapi.Error, match=r"INVALID_ARGUMENT.*cannot be stored"):
            ingest(connection, "log", table)
    with pytest.raises(dbapi.Error, match="temporary"):
        ingest(connection, "log", ONE, temporary=True)


def test_writing_takes_the_right(start, folder, users):
    server = start(data=folder, config=users)
    with server.connect("ana") as ana, server.connect("ben") as ben:
        assert ingest(ana, "ana-log", ONE) == 1
        for connection, index in [(ana, "web"), (ben, "ana-log")]:
            with pytest.raises(dbapi.Error, match="may not write"):
                ingest(connection, index, pa.table({"n": [2]}), "replace")
        assert rows(ben, "source=ana-log") == [(1,)]

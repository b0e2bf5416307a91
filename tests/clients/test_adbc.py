"""The stock ADBC driver."""

import datetime as dt
import decimal
import threading

import pyarrow as pa
import pytest
from adbc_driver_flightsql import dbapi
from harness import DRIFTING, LARGE, SILENT, eventually, rows, warned, write_lines

MOMENT = dt.datetime(2025, 3, 1, 10, 0, 0, 123456, dt.UTC)
HEADER = "adbc.flight.sql.rpc.call_header."
OPTION = "adbc.flight.sql.session.option."
FAILURE = (dbapi.Error, pa.ArrowException, OSError)


def test_every_type_arrives(connection):
    with connection.cursor() as cursor:
        cursor.execute("source=types | eval day = date(moment), clock = time(moment), nothing = null")
        table = cursor.fetch_arrow_table()
    full, empty = table.to_pylist()
    assert {field.name: (str(field.type), full[field.name]) for field in table.schema} == {
        "flag": ("bool", True),
        "tiny": ("int8", 1),
        "small": ("int16", 2),
        "medium": ("int32", 3),
        "big": ("int64", 2**53 + 1),
        "single": ("double", 1.5),
        "real": ("double", 2.25),
        "text": ("string", "héllo"),
        "moment": ("timestamp[us, tz=UTC]", MOMENT),
        "address": ("string", "192.0.2.1"),
        "tags": ("list<item: string>", ["a", "b"]),
        "host": ("struct<name: string, cores: int64>", {"name": "node-1", "cores": 4}),
        "day": ("date32[day]", MOMENT.date()),
        "clock": ("time64[us]", MOMENT.time()),
        "nothing": ("string", None),
    }
    assert set(empty.values()) == {None}


@pytest.mark.parametrize(
    ("condition", "value"),
    [
        ("flag = ?", True),
        ("big = ?", 2**53 + 1),
        ("big = ?", decimal.Decimal(2**53 + 1)),
        ("real = ?", 2.25),
        ("medium < ?", 3.5),
        ("text = ?", "héllo"),
        ("like(text, ?)", "h%"),
        ("moment = ?", MOMENT),
        ("moment = ?", MOMENT.astimezone(dt.timezone(dt.timedelta(hours=2)))),
        ("date(moment) = ?", MOMENT.date()),
        ("time(moment) = ?", MOMENT.time()),
        ("address = ?", "192.0.2.1"),
        ("tiny = 1 and isnull(?)", None),
    ],
)
def test_a_parameter_is_bound(connection, condition, value):
    assert rows(connection, f"source=types | where {condition} | fields tiny", [value]) == [(1,)]


def test_a_parameter_stays_a_value(connection):
    text = "' or true or path = '"
    assert rows(connection, "source=web | where path = ?", [text]) == []
    assert rows(connection, "source=web | head 1 | eval a = ?, b = '?' | fields a, b", [text]) == [(text, "?")]


def test_parameters_have_the_types_that_their_places_want(connection):
    statement = (
        "source=types | where flag = ? and big = ? and moment > ? | eval a = substring(?, ?), b = real * ?, c = ?"
    )
    with connection.cursor() as cursor:
        types = ["bool", "int64", "timestamp[ms, tz=UTC]", "string", "int64", "double", "string"]
        assert list(map(str, cursor.adbc_prepare(statement).types)) == types
        assert cursor.adbc_prepare("source=web | where status > ? and bytes < ?").types == [pa.float64()] * 2


def test_a_parameter_may_stand_where_a_literal_must(connection):
    assert rows(connection, "source=web | stats percentile(bytes, ?)", [50]) == [(20,)]


def test_a_statement_is_bound_again(connection):
    with connection.cursor() as cursor:
        for low, high, count in [(0, 50, 3), (15, 25, 1)]:
            cursor.execute("source=web | where bytes > ? and bytes < ? | stats count()", [low, high])
            assert cursor.fetchall() == [(count,)]


@pytest.mark.parametrize("values", [None, [1, 2], [b"bytes"], [[1]]])
def test_wrong_parameters_are_refused(connection, values):
    with pytest.raises(dbapi.Error, match=r"INVALID_ARGUMENT.*(each `\?`|cannot be bound)"):
        rows(connection, "source=web | where bytes > ?", values)


def test_a_handle_sees_new_files(start, tmp_path):
    write_lines(tmp_path / "log/a.ndjson", [{"n": 1}])
    with start(data=tmp_path).connect() as connection, connection.cursor() as cursor:
        cursor.execute("source=log")
        assert cursor.fetchall() == [(1,)]
        write_lines(tmp_path / "log/b.ndjson", [{"n": 2, "new": "x"}])
        cursor.execute("source=log")
        assert cursor.fetchall() == [(1, None), (2, "x")]


def test_set_acts_at_execution_and_on_its_own_connection(server, connection):
    with connection.cursor() as cursor, server.connect() as other:
        cursor.adbc_prepare("SET ppl.query.permissive=true")
        with pytest.raises(FAILURE, match="n/a"):
            rows(connection, DRIFTING)
        cursor.execute("SET ppl.query.permissive=true")
        assert rows(connection, DRIFTING) == [(201,), (501,), (None,)]
        with pytest.raises(FAILURE, match="n/a"):
            rows(other, DRIFTING)


def test_warnings_are_the_connections_own(server, connection):
    rows(connection, f"SET ppl.query.permissive=true; {DRIFTING}")
    with server.connect() as other:
        assert warned(other) == []
        rows(other, "source=web | fields path")
    assert warned(connection) == warned(connection) == [("cast_failed", "status", 1)]
    rows(connection, "source=web | fields path")
    assert warned(connection) == []
    rows(connection, f"SET ppl.query.permissive=true; {DRIFTING}")
    with pytest.raises(dbapi.Error):
        rows(connection, "source=nowhere")
    assert warned(connection) == []


def test_a_header_gives_way_to_set(server):
    with server.connect(options={HEADER + "ppl.query.permissive": "true"}) as connection:
        assert len(rows(connection, DRIFTING)) == 3
        rows(connection, "SET ppl.query.permissive=false")
        with pytest.raises(FAILURE, match="n/a"):
            rows(connection, DRIFTING)


def test_session_options(connection):
    options = connection.adbc_connection
    options.set_options(**{OPTION + "ppl.query.permissive": "true"})
    assert len(rows(connection, DRIFTING)) == 3
    assert options.get_option(OPTION + "unmapped_fields") == "load"
    options.set_options(**{"adbc.flight.sql.session.optionerase.ppl.query.permissive": ""})
    assert options.get_option(OPTION + "ppl.query.permissive") == "false"
    assert (connection.adbc_current_catalog, connection.adbc_current_db_schema) == ("leeway", "public")
    for name, value, fault in [("no_such", "1", "name"), ("unmapped_fields", "guess", "value")]:
        with pytest.raises(dbapi.Error, match=f"invalid {fault}"):
            options.set_options(**{OPTION + name: value})


@pytest.mark.parametrize(
    ("statement", "code"),
    [("source=web | stats", "INVALID_ARGUMENT"), ("source=nowhere", "NOT_FOUND"), (" ", "INVALID_ARGUMENT")],
)
def test_a_mistake_has_its_code(connection, statement, code):
    with pytest.raises(dbapi.Error, match=code):
        rows(connection, statement)


def test_metadata(connection):
    assert connection.adbc_get_info()["vendor_name"] == "Leeway"
    assert "TABLE" in connection.adbc_get_table_types()
    (catalog,) = connection.adbc_get_objects(db_schema_filter="public", table_name_filter="w%").read_all().to_pylist()
    (table,) = catalog["catalog_db_schemas"][0]["db_schema_tables"]
    columns = ["@timestamp", "path", "status", "bytes"]
    assert (table["table_name"], [column["column_name"] for column in table["table_columns"]]) == ("web", columns)
    assert connection.adbc_get_table_schema("web").names == columns
    with connection.cursor() as cursor:
        assert cursor.adbc_execute_schema("source=web | stats count() as n").types == [pa.int64()]


def test_sql_with_parameters(connection):
    statement = "SELECT path, n FROM ppl('source=web | stats count() as n by path') WHERE n > ? AND path LIKE ?"
    assert rows(connection, statement, [1, "/%"]) == [("/cart", 2)]


def test_views_and_system_tables_are_listed_as_such(start, tmp_path):
    write_lines(tmp_path / "log/a.ndjson", [{"n": 1}])
    (tmp_path / "_views").mkdir()
    (tmp_path / "_views/total.ppl").write_text("source=log | stats sum(n) as total")
    with start(data=tmp_path).connect() as connection:
        (catalog,) = connection.adbc_get_objects().read_all().to_pylist()
        tables = [table for schema in catalog["catalog_db_schemas"] for table in schema["db_schema_tables"]]
        assert [(t["table_name"], t["table_type"], t["table_columns"][0]["column_name"]) for t in tables] == [
            ("log", "TABLE", "n"),
            ("total", "VIEW", "total"),
            ("queries", "SYSTEM TABLE", "id"),
            ("warnings", "SYSTEM TABLE", "query_id"),
        ]
        assert rows(connection, "SELECT count(*) FROM leeway.system.warnings") == [(0,)]


def test_one_bad_file_hides_no_table(start, tmp_path):
    write_lines(tmp_path / "good/a.ndjson", [{"n": 1}])
    (tmp_path / "good/b.ndjson").write_text('not json\n{"m":1}\n')
    with start(data=tmp_path).connect() as connection:
        assert connection.adbc_get_table_schema("good").names == ["n", "m"]


def test_uneven_rows_fit_a_small_message(start, tmp_path):
    records = [{"text": "x" * (1_000_000 if n < 12 else 1)} for n in range(3000)]
    write_lines(tmp_path / "long/a.ndjson", records)
    small = {"adbc.flight.sql.client_option.with_max_msg_size": str(4 << 20)}
    with start(data=tmp_path).connect(options=small) as connection:
        assert rows(connection, "source=long") == [(record["text"],) for record in records]


@pytest.mark.parametrize(("tail", "count"), [("", 3), ("| sort - n", 1), ("| head 70", 1), ("| stats sum(n)", 1)])
def test_several_endpoints_only_on_request(start, tmp_path, tail, count):
    for file in range(5):
        write_lines(tmp_path / f"log/{file}.ndjson", [{"n": file * 10 + n, "m": ["x", 1][n % 2]} for n in range(4)])
    statement = f"source=log | where isnull(m + 1) {tail}"
    with start("--permissive", data=tmp_path).connect() as connection, connection.cursor() as cursor:
        whole, warnings = rows(connection, statement), warned(connection)
        assert len(cursor.adbc_execute_partitions(statement)[0]) == 1
        cursor.adbc_statement.set_options(**{HEADER + "leeway-endpoints": "3"})
        partitions, _ = cursor.adbc_execute_partitions(statement)
        assert len(partitions) == count
        for _ in range(2):
            read = []
            for partition in partitions:
                cursor.adbc_read_partition(partition)
                read += cursor.fetchall()
            assert (read, warned(connection)) == (whole, warnings)


def test_closing_a_cursor_stops_its_query(start):
    server = start()
    with server.connect() as connection, connection.cursor() as cursor:
        cursor.execute(SILENT)
        eventually(lambda: server.metric("queries_running"))
        assert cursor.execute(LARGE).fetchone()
    eventually(lambda: server.metric('queries_total{state="cancelled"}') == 2)
    assert server.metric("queries_running") == 0


def test_cancel(start):
    server = start()
    with server.connect() as connection, connection.cursor() as cursor, server.connect() as other:

        def cancel():
            eventually(lambda: rows(other, "source=system.queries | where state = 'running'"))
            cursor.adbc_cancel()

        threading.Thread(target=cancel).start()
        with pytest.raises(FAILURE, match=r"(?i)cancel"):
            cursor.execute(SILENT).fetchall()
        eventually(lambda: server.metric('queries_total{state="cancelled"}') == 1)
        assert rows(connection, "source=web | stats count()") == [(3,)]

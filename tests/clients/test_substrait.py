"""Substrait plans from the command line, to the server and to another engine, and from that engine to the server."""

import json

import datafusion
import datafusion.substrait
import pyarrow.flight
import pyarrow.json
import pyarrow.substrait
import pytest
from adbc_driver_flightsql import dbapi
from harness import leeway, rows, write_lines

PORTABLE = [
    "source=hits | where ms > 10 and path != '/x' | eval twice = ms * 2 | fields path, twice",
    "source=hits | stats count() as n, sum(ms) as total, avg(ms) as mean by path",
    "source=hits | join left=h right=o on h.path = o.page owners | fields path, owner, ms",
    "source=hits | sort - ms | head 2 | fields path, ms",
]


def compiled(data, query):
    done = leeway("compile", "--data", data, "--to", "substrait", query, text=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    write_lines(folder / "hits.ndjson", [{"path": path, "ms": ms} for path, ms in [("/", 5), ("/a", 30), ("/a", 21)]])
    write_lines(folder / "owners.ndjson", [{"page": "/a", "owner": "web"}])
    return folder


@pytest.fixture
def other(tables):
    context = datafusion.SessionContext()
    for name in ("hits", "owners"):
        context.from_arrow(pyarrow.json.read_json(tables / f"{name}.ndjson"), name)
    return context


@pytest.mark.parametrize("query", PORTABLE)
def test_another_engine_runs_our_plan(tables, other, query):
    plan = datafusion.substrait.Serde.deserialize_bytes(compiled(tables, query))
    found = other.create_dataframe_from_logical_plan(datafusion.substrait.Consumer.from_substrait_plan(other, plan))
    expected = json.loads(leeway("query", "--data", tables, "--format", "json", query).stdout)
    assert sorted(found.to_pylist(), key=str) == sorted(expected, key=str) != []


@pytest.mark.parametrize("query", [query for query in PORTABLE if "stats" not in query and "head" not in query])
def test_acero_runs_our_filters_and_joins(tables, query):
    def table(names, schema):
        return pyarrow.json.read_json(tables / f"{names[0]}.ndjson").select(schema.names)

    found = pyarrow.substrait.run_query(compiled(tables, query), table_provider=table).read_all()
    expected = json.loads(leeway("query", "--data", tables, "--format", "json", query).stdout)
    assert sorted(found.to_pylist(), key=str) == sorted(expected, key=str) != []


def test_we_run_another_engines_plan(start, tables, other):
    sql = "SELECT path, sum(ms) AS total FROM hits WHERE ms > 4 GROUP BY path ORDER BY total DESC LIMIT 5"
    with start(data=tables).connect() as connection:
        assert rows(connection, datafusion.substrait.Serde.serialize_bytes(sql, other)) == [("/a", 51), ("/", 5)]


def test_the_action_compiles_as_the_command_does(server, data):
    query = "source=web | stats sum(bytes) by path"
    action = pyarrow.flight.Action("Compile", json.dumps({"query": query, "to": "substrait"}).encode())
    with pyarrow.flight.connect(server.uri) as client:
        assert next(client.do_action(action)).body.to_pybytes() == compiled(data, query)


def test_a_plan_runs_with_its_senders_rights(secure, data):
    plan = compiled(data, "source=payroll")
    with secure.connect("ben") as connection:
        assert rows(connection, plan) == [(1,)]
    with secure.connect("ana") as connection, pytest.raises(dbapi.Error, match="may not read"):
        rows(connection, plan)


def test_a_plan_reaches_no_file(connection, data, tables):
    outside = compiled(data, "source=payroll").replace(b"payroll", b"../hits")
    with pytest.raises(dbapi.Error, match="no such index"):
        rows(connection, outside)

    plan = json.loads(leeway("compile", "--data", data, "--to", "substrait-json", "source=payroll").stdout)
    read = plan["relations"][0]["root"]["input"]["project"]["input"]["read"]
    del read["namedTable"]
    read["localFiles"] = {"items": [{"uriFile": (tables / "hits.ndjson").as_uri()}]}
    with pytest.raises(dbapi.Error, match="LocalFiles, rather than a named table"):
        rows(connection, datafusion.substrait.Plan.from_json(json.dumps(plan)).encode())

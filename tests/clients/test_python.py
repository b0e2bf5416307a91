"""The package in clients/python, and the Python recipes."""

import pickle
import re
import subprocess
import sys
import warnings

import leeway
import pandas as pd
import pytest
import sqlalchemy
from harness import DRIFTING, PASSWORDS, ROOT, SAMPLE, environment

REQUESTS = "requests,service\n4,cart\n5,checkout\n5,search\n6,storefront"
ERRORS = [(1, "cart"), (2, "checkout"), (1, "search"), (2, "storefront")]


@pytest.fixture
def engine(secure):
    query = {"tls_ca": str(secure.certificate), "permissive": "true"}
    host, port = secure.address.split(":")
    url = sqlalchemy.URL.create("leeway", "ana", PASSWORDS["ana"], host, int(port), query=query)
    engine = sqlalchemy.create_engine(url, pool_pre_ping=True)
    yield engine
    engine.dispose()


def test_warnings_become_pythons(server):
    with leeway.connect(server.uri, permissive=True) as connection, connection.cursor() as cursor:
        with pytest.warns(leeway.LeewayWarning, match="cast_failed status.*a.ndjson:3") as caught:
            cursor.execute(DRIFTING)
        assert (caught[0].filename, pickle.loads(pickle.dumps(caught[0].message)).count) == (__file__, 1)
        assert (cursor.fetchone(), cursor.fetchmany(1), cursor.fetchall()) == ((201,), [(501,)], [(None,)])
        with warnings.catch_warnings(action="error"):
            cursor.execute("SHOW WARNINGS")
            assert ("unmapped_fields", "fail") in cursor.execute("SET unmapped_fields=fail")
            assert cursor.execute("source=web | where bytes > ?", [15]).rowcount == 2


def test_mistakes_are_errors(server):
    with pytest.raises(leeway.Error, match="unmaped"):
        leeway.connect(server.uri, settings={"unmaped": "load"})
    with leeway.connect(server.uri) as connection, pytest.raises(leeway.ProgrammingError, match="n/a"):
        connection.cursor().execute(DRIFTING)


def test_sqlalchemy_reflects(engine):
    inspector = sqlalchemy.inspect(engine)
    assert "public" in inspector.get_schema_names()
    assert inspector.get_table_names() == ["many", "types", "web"]
    table = sqlalchemy.Table("web", sqlalchemy.MetaData(), autoload_with=engine)
    assert [str(column.type) for column in table.columns] == ["TIMESTAMP", "VARCHAR", "VARCHAR", "BIGINT"]
    assert inspector.has_table("web") and not inspector.has_table("we_")


def test_sqlalchemy_selects(engine):
    web = sqlalchemy.Table("web", sqlalchemy.MetaData(), autoload_with=engine)
    query = sqlalchemy.select(web.c.path, web.c["@timestamp"]).where(web.c.bytes > 5).order_by(web.c.bytes.desc())
    with engine.connect() as connection:
        assert [(path, time.minute) for path, time in connection.execute(query.limit(1).offset(1))] == [("/cart", 1)]
        assert connection.scalar(sqlalchemy.select(sqlalchemy.func.count()).select_from(web)) == 3


def test_pandas_through_sqlalchemy(engine):
    for _ in range(2):
        with pytest.warns(leeway.LeewayWarning, match="cast_failed"):
            assert pd.read_sql_query(sqlalchemy.text(DRIFTING), engine)["next"].sum() == 702


@pytest.mark.parametrize(
    ("recipe", "scheme", "expected"),
    [
        ("with_adbc", "grpc", [str([{"errors": n, "service": name} for n, name in ERRORS]), "cast_failed status 1"]),
        ("with_pandas", "grpc", [REQUESTS]),
        ("with_polars", "grpc", [REQUESTS]),
        ("with_sqlalchemy", "leeway", ["'teams'", str(ERRORS), "LeewayWarning: cast_failed status"]),
    ],
)
def test_recipe(start, recipe, scheme, expected):
    command = [sys.executable, ROOT / f"clients/recipes/{recipe}.py", f"{scheme}://{start(data=SAMPLE).address}"]
    variables = environment(PYTHONPATH=str(ROOT / "clients/python"))
    done = subprocess.run(command, capture_output=True, text=True, env=variables, check=False)
    assert done.returncode == 0, done.stderr
    assert all(text in done.stdout + done.stderr for text in expected), done.stdout


def test_the_manuals_examples_run(start, capsys):
    uri = start(data=SAMPLE).uri
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/clients.md").read_text(), re.DOTALL)
    with pytest.warns(leeway.LeewayWarning, match="status"):
        for example in examples:
            exec(example.replace("grpc://127.0.0.1:50051", uri), {})
    assert "/checkout" in capsys.readouterr().out

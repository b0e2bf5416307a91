"""The Spark connector, in real Spark."""

import datetime
import shutil
import subprocess

import pytest
from harness import PASSWORDS, ROOT, write_lines
from pyspark import TaskContext

from tests.spark.engines import spark_session

QUERIES = {
    "SELECT path FROM web WHERE bytes > 10 AND path LIKE '%car%'": "LIKE '%car%'",
    "SELECT status FROM web WHERE status > '3' OR status IN ('200', 'it''s')": "as_text(\"status\") > '3'",
    "SELECT status FROM web ORDER BY status DESC NULLS FIRST LIMIT 2": "DESC NULLS FIRST LIMIT 2",
    "SELECT bytes FROM web WHERE `@timestamp` >= TIMESTAMP '2025-03-01 10:01:00Z'": "TIMESTAMP '2025-03-01T10:01:00Z'",
    "SELECT path, count(*), sum(bytes), avg(bytes), max(status) FROM web GROUP BY path ORDER BY 1": "GROUP BY",
    "SELECT count(DISTINCT path) FROM web": "count(DISTINCT",
    "SELECT n FROM many LIMIT 3": "LIMIT 3",
    "SELECT host.name FROM types WHERE host.cores = 4": '"host.cores"',
}


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    build = tmp_path_factory.mktemp("connector") / "spark"
    shutil.copytree(ROOT / "clients/spark", build, ignore=shutil.ignore_patterns("target"))
    subprocess.run(["mvn", "--batch-mode", "--quiet", "package"], cwd=build, check=True)
    # Two attempts for each task.
    with spark_session({"spark.master": "local[2,2]"}) as session:
        session.sql(f"ADD JAR '{build}/target/leeway-spark.jar'")
        yield session


def reader(spark, server, **options):
    return spark.read.format("leeway").options(server=server.uri, **options)


@pytest.mark.parametrize(("query", "pushed"), QUERIES.items())
def test_pushdown_changes_no_row(spark, server, query, pushed):
    found = {}
    for pushdown in (True, False):
        table = query.split(" FROM ")[1].split()[0]
        reader(spark, server, index=table, pushdown=pushdown).load().createOrReplaceTempView(table)
        result = spark.sql(query)
        found[pushdown] = result.collect()
        assert (
            pushed in result._jdf.queryExecution().sparkPlan().collectLeaves().head().scan().description()
        ) == pushdown
    assert found[True] == found[False] != []


def test_every_type(spark, server):
    full, empty = reader(spark, server, index="types").load().toArrow().to_pylist()
    assert full == {
        "flag": True,
        "tiny": 1,
        "small": 2,
        "medium": 3,
        "big": 2**53 + 1,
        "single": 1.5,
        "real": 2.25,
        "text": "héllo",
        "moment": datetime.datetime(2025, 3, 1, 10, 0, 0, 123456, datetime.UTC),
        "address": "192.0.2.1",
        "tags": ["a", "b"],
        "host": {"name": "node-1", "cores": 4},
    }
    assert set(empty.values()) == {None}


def test_a_retried_task_reads_the_same_files(spark, start, tmp_path):
    for file in range(4):
        write_lines(tmp_path / f"t/{file}.ndjson", [{"n": file}])
    rows = reader(spark, start(data=tmp_path), query="source=t | eval m = n + 1", partitions=4).load().rdd
    late = str(tmp_path / "t/late.ndjson")

    def fail_once(part):
        values = [row.m for row in part]
        if TaskContext.get().attemptNumber() == 0:
            with open(late, "w") as file:  # noqa: PTH123
                file.write('{"n":100}\n')
            raise RuntimeError("the first attempt")
        return values

    assert rows.getNumPartitions() == 4
    assert rows.mapPartitions(fail_once).collect() == [1, 2, 3, 4]


def test_tls_and_credentials(spark, secure):
    options = {"tls_ca": str(secure.certificate), "user": "ana"}
    assert reader(spark, secure, index="many", password=PASSWORDS["ana"], **options).load().distinct().count() == 5000
    with pytest.raises(Exception, match="may not read"):
        reader(spark, secure, index="payroll", password=PASSWORDS["ana"], **options).load()
    with pytest.raises(Exception, match=r"UNAUTHENTICATED|password"):
        reader(spark, secure, index="many", password="wrong", **options).load()


def test_warnings_reach_the_log(spark, server, tmp_path):
    log4j = spark._jvm.org.apache.logging.log4j
    builder = log4j.core.appender.FileAppender.newBuilder()
    appender = builder.withFileName(str(tmp_path / "log")).setName("warnings").build()
    appender.start()
    logger = log4j.LogManager.getLogger("leeway")
    logger.addAppender(appender)
    logger.setLevel(log4j.Level.WARN)
    options = {"query": "source=web | eval next = status + 1 | fields next", "set.ppl.query.permissive": "true"}
    assert [row.next for row in reader(spark, server, **options).load().collect()] == [201, 501, None]
    assert '"type":"cast_failed","field":"status","count":1' in (tmp_path / "log").read_text()

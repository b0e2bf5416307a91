import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from pyspark.errors import PySparkException

from . import corpus, engines
from .compare import Outcome, compare_all

REPOSITORY = Path(__file__).parents[2]
LEEWAY = os.environ.get("LEEWAY_BIN", "target/debug/leeway")
CASES = [(data, case) for data, cases in corpus.groups(Path(__file__).with_name("cases.yaml")) for case in cases]
OUTCOMES = {"refused": Outcome.REFUSED, "fails": Outcome.BOTH_FAIL}

pytestmark = pytest.mark.skipif(not (shutil.which("java") or os.environ.get("JAVA_HOME")), reason="Spark needs Java")


@pytest.fixture(scope="module")
def spark():
    with engines.spark_session({}) as session:
        yield session


def cases(word=""):
    return pytest.mark.parametrize(("data", "case"), [pytest.param(d, c, id=c.id) for d, c in CASES if word in c.id])


def check(spark, data, case, ingest=False):
    [(_, outcome, reason)] = compare_all(spark, LEEWAY, data, [case], ingest)
    assert outcome == OUTCOMES.get(case.id.split("/")[0], Outcome.SAME), reason


@cases()
def test_raw_files(spark, data, case):
    check(spark, data, case)


@cases("stored")
def test_ingested_files(spark, data, case):
    check(spark, data, case, ingest=True)


@cases("ansi")
def test_without_ansi_mode(spark, data, case):
    lenient = spark.newSession()
    lenient.conf.set("spark.sql.ansi.enabled", "false")
    check(lenient, data, case)


def test_source_order_survives_the_splitting_of_files(spark):
    splitting = spark.newSession()
    splitting.conf.set("spark.sql.files.maxPartitionBytes", "4096")
    splitting.conf.set("spark.sql.files.openCostInBytes", "0")
    lines = {"repeat": '{"n":#}', "times": 1000}
    check(
        splitting,
        {"t/a.ndjson": '{"n":-1}', "t/b.ndjson": lines},
        corpus.Case("split", "source=t | eval k = n % 3 | sort k"),
    )


def test_a_statement_checks_its_files_and_settings(spark, tmp_path):
    corpus.write({"t/a.ndjson": '{"n":1}\n', "t/b.ndjson": '{"n":2}\n'}, tmp_path)
    with engines.serve(LEEWAY, tmp_path) as leeway:
        statement = leeway.compile("source=t")
    assert [tuple(row) for row in spark.sql(statement).collect()] == [(1,), (2,)]

    legacy = spark.newSession()
    legacy.conf.set("spark.sql.parser.escapedStringLiterals", "true")
    with pytest.raises(PySparkException, match="escapedStringLiterals"):
        legacy.sql(statement).collect()

    corpus.write({"t/a.ndjson": '{"n":"one"}\n'}, tmp_path)
    with pytest.raises(PySparkException, match="has changed since"):
        spark.sql(statement).collect()

    (tmp_path / "t/a.ndjson").unlink()
    with pytest.raises(PySparkException, match="a file is gone"):
        spark.sql(statement).collect()


def test_the_manuals_example(spark, tmp_path, monkeypatch, capsys):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (REPOSITORY / "docs/spark-sql.md").read_text(), re.DOTALL))
    (tmp_path / "examples").symlink_to(REPOSITORY / "examples")
    (tmp_path / "leeway").symlink_to(Path(LEEWAY).resolve())
    subprocess.run(["sh", "-ec", "./" + blocks["sh"]], cwd=tmp_path, check=True)
    monkeypatch.chdir(tmp_path)
    exec(blocks["python"], {"spark": spark.newSession()})
    assert capsys.readouterr().out.strip() == blocks["text"].strip()

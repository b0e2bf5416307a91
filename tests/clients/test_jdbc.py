"""Apache Arrow's Flight SQL JDBC driver, from Maven Central."""

import shutil
import subprocess
from pathlib import Path

import pytest
from harness import DRIFTING, LARGE, PASSWORDS, ROOT, SAMPLE, SILENT, eventually

pytestmark = pytest.mark.skipif(not (shutil.which("mvn") and shutil.which("javac")), reason="needs a JDK and Maven")


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    jars = tmp_path_factory.mktemp("jars")
    fetch = ["mvn", "--batch-mode", "--quiet", "--file", ROOT / "clients/recipes/pom.xml"]
    subprocess.run([*fetch, "dependency:copy-dependencies", f"-DoutputDirectory={jars}"], check=True)

    def run(source, *arguments):
        command = ["java", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-XX:TieredStopAtLevel=1", "-cp", f"{jars}/*"]
        command += ["-Duser.timezone=UTC", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", source, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    return run


@pytest.fixture(scope="module")
def outcomes(java, secure):
    url = f"jdbc:arrow-flight-sql://{secure.address}?tlsRootCerts={secure.certificate}"
    cancelled = secure.metric('queries_total{state="cancelled"}')
    lines = java(Path(__file__).with_name("JdbcCheck.java"), url, PASSWORDS["ben"], DRIFTING, LARGE, SILENT)
    eventually(lambda: secure.metric('queries_total{state="cancelled"}') == cancelled + 2)
    return dict(line.split(": ", 1) for line in lines)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("product", "Leeway"),
        ("failing getters", "[]"),
        ("catalogs", "[leeway]"),
        ("tables", "[many, TABLE, payroll, TABLE, types, TABLE]"),
        ("columns", "[@timestamp, TIMESTAMP, path, VARCHAR, status, VARCHAR, bytes, BIGINT]"),
        ("keys", "[]"),
        ("imported keys", "[]"),
        ("parameters", "[1]"),
        ("no rows", "[]"),
        ("set", "true"),
        ("permissive", "[201, 501, null]"),
        ("warnings", "[cast_failed, status, 1]"),
        ("sql", "[/, 1, /cart, 2]"),
        ("catalog", "Leeway"),
        ("instant", "2025-03-01T10:00:00.123456Z"),
        ("cancel while reading", "true"),
        ("header", "[] [201, 501, null]"),
        ("close", "true"),
    ],
)
def test_outcome(outcomes, name, expected):
    assert outcomes[name] == expected


@pytest.mark.parametrize(
    ("name", "cause"),
    [("wrong password", "wrong user name or password"), ("strict", "n/a"), ("cancel while waiting", "Cancel")],
)
def test_refusal(outcomes, name, cause):
    assert outcomes[name].startswith("failed") and cause in outcomes[name]


def test_every_type_is_read(outcomes):
    full = (
        "flag=true, tiny=1, small=2, medium=3, big=9007199254740993, single=1.5, real=2.25, text=héllo, "
        'moment=2025-03-01 10:00:00.123456, address=192.0.2.1, tags=["a","b"], host={"name":"node-1","cores":4}, '
        "day=2025-03-01, clock=10:00:00.123"
    )
    assert outcomes["types"].startswith(f"[{full}, ")
    assert outcomes["types"].count("=null") == 14


def test_recipe(java, start):
    url = f"jdbc:arrow-flight-sql://{start(data=SAMPLE).address}?useEncryption=false"
    lines = java(ROOT / "clients/recipes/Recipe.java", url)
    assert lines[:4] == ["cart 1", "checkout 2", "search 1", "storefront 2"]
    assert "cast_failed status 1" in lines

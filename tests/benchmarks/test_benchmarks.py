"""Each suite runs on a little data, and every engine gives the same answers. Nothing here depends on a time."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

from benchmarks.answers import difference
from benchmarks.chart import drawn
from benchmarks.data.logs import Logs
from benchmarks.data.shapes import NESTED
from benchmarks.queries import Query
from benchmarks.report import comparison
from benchmarks.suites import SUITES

ROOT = Path(__file__).parents[2]
LEEWAY = os.environ.get("LEEWAY_BIN", str(ROOT / "target/debug/leeway"))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return tmp_path_factory.mktemp("benchmarks")


# That of OpenSearch needs a cluster, and runs in tests/sources.
@pytest.mark.parametrize("suite", [name for name in SUITES if name != "opensearch"])
def test_a_suite_runs_and_the_answers_agree(suite, data):
    saved = data / f"{suite}.json"
    options = ["--quick", "--size", "1MB", "--leeway", LEEWAY, "--data", data, "--json", saved]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks", suite, *options], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(report["rows"] for report in json.loads(saved.read_text())["reports"])


def test_the_chart_shows_the_published_figures():
    chart = drawn((ROOT / "docs/benchmarks.md").read_text())
    assert "<circle" in chart and chart == (ROOT / "docs/images/speed.svg").read_text()


def test_data_depends_only_on_the_seed(tmp_path):
    def generated(folder, seed):
        files = Logs.of_size(tmp_path / folder, NESTED, seed, 200_000).ndjson().folder.iterdir()
        return b"".join(file.read_bytes() for file in sorted(files))

    assert generated("a", 1) == generated("b", 1) != generated("c", 2)
    assert len(generated("a", 1)) >= 200_000


def test_a_wrong_answer_is_noticed():
    want = pa.table({"n": [1, 2], "mean": [0.1 + 0.2, 5.0]})
    swapped = pa.table({"n": ["2", "1"], "mean": [5.0, 0.3]})
    assert difference(Query("any order", "source=t"), swapped, want) is None
    assert difference(Query("sorted", "source=t | sort n"), swapped, want)
    assert difference(Query("any order", "source=t"), pa.table({"n": [1, 2], "mean": [0.3, 5.001]}), want)
    assert difference(Query("any order", "source=t"), want.slice(1), want)


def test_each_query_is_held_against_its_own_fastest_peer():
    seconds = {"x": {"us": [1, 1, 50], "a": [2], "b": [9]}, "y": {"us": [1], "a": [70], "b": [8]}}
    report = comparison("", ["us", "a", "b"], seconds, [])
    assert [row[-1] for row in report.rows] == ["2.00x", "8.00x", "**4.00x**"]

"""Against the real cluster that `tests/opensearch` starts."""

import json
import subprocess
import sys

import pytest

from benchmarks.engines.opensearch import URL, call, counting, create, write
from tests.sources import million
from tests.sources.running import LEEWAY, leeway, query, rows

pytestmark = pytest.mark.skipif(not URL, reason="run tests/opensearch")

# Each field is indexed as something other than what its documents say.
TRAPS = {
    "id": {"type": "integer"},
    "text": {"type": "text"},
    "both": {"type": "text", "fields": {"raw": {"type": "keyword", "ignore_above": 5}}},
    "short": {"type": "keyword", "ignore_above": 3},
    "lower": {"type": "keyword", "normalizer": "lowercase"},
    "unindexed": {"type": "long", "index": False, "doc_values": False},
    "whole": {"type": "byte", "ignore_malformed": True, "null_value": 9, "copy_to": "copied"},
    "copied": {"type": "text"},
    "single": {"type": "float"},
    "half": {"type": "half_float"},
    "at": {"type": "date", "ignore_malformed": True},
    "flag": {"type": "boolean"},
    "items": {"type": "nested", "properties": {"n": {"type": "long"}}},
    "http": {"properties": {"status": {"type": "long"}}},
    "code": {"type": "alias", "path": "http.status"},
}
TRAPPED = [
    {"id": 1, "text": "Big Cat", "both": "A b", "short": "abcd", "lower": "Ab", "unindexed": 5, "whole": 2.7},
    {"id": 2, "text": "cat", "both": "far too long", "short": "abc", "lower": "ab", "whole": "3", "flag": "true"},
    {"id": 3, "whole": None, "single": 0.1, "half": 0.1001, "at": "2025-03-01T10:00:00.000500Z", "flag": False},
    {"id": 4, "whole": [1, 50], "single": 16777217, "at": "2025-03-02 10:00:00", "items": [{"n": 1}, {"n": 2}]},
    {"id": 5, "whole": "junk", "at": 1740823200000, "http": {"status": 200}, "short": ["x", 'y"}']},
    {"id": 6, "http.status": 9007199254740993, "single": 0.10000000001, "whole": -2},
]


@pytest.fixture(scope="module", autouse=True)
def data(tmp_path_factory):
    """Fills the cluster, and gives a folder with the same traps as a file."""
    create("traps", {"properties": TRAPS}, TRAPPED)
    events = [{"n": n, "at": 1_700_000_000_000 + n * 1000, "user": f"u{n % 1000}"} for n in range(12_000)]
    mapping = {"properties": {"n": {"type": "long"}, "at": {"type": "date"}, "user": {"type": "keyword"}}}
    create("events-1", mapping, events[:11_000], number_of_shards=2, max_result_window=2000)
    create("events-2", {"dynamic": False}, events[11_000:])
    folder = tmp_path_factory.mktemp("data")
    (folder / "traps").mkdir()
    (folder / "traps/_mapping.json").write_text(json.dumps({"properties": TRAPS}))
    (folder / "traps/a.ndjson").write_text("".join(json.dumps(each) + "\n" for each in TRAPPED))
    (folder / "owners.csv").write_text("user,team\nu7,red\nu8,blue\n")
    return folder


def read(text, *options):
    """The rows, which must not depend on pushdown, and how many documents were read with it."""
    with counting() as (url, counts):
        found = rows(query(url, text, "--permissive", *options))
    assert found == rows(query(URL, text, "--permissive", "--set=pushdown=off", *options))
    return found, sum(counts)


@pytest.mark.parametrize(
    ("commands", "ids"),
    [
        ("where text = 'Big Cat'", [1]),
        ("where both = 'A b'", [1]),
        ("where both = 'far too long'", [2]),
        ("where short = 'abcd' or short = 'abc'", [1, 2]),
        ("where short = 'y\"}'", [5]),
        ("where lower = 'Ab'", [1]),
        ("where unindexed = 5", [1]),
        ("where whole > 2", [2, 4]),
        ("where whole > -2.5 and whole < 1000", [2, 4, 6]),
        ("where whole != 3", [4, 6]),
        ("where whole in (9, 3, 300)", [2]),
        ("where copied = '3'", []),
        ("where single > 0.1", [4, 6]),
        ("where single = 16777217", [4]),
        ("where half > 0.1", [3]),
        ("where at > '2025-03-01 10:00:00.0001'", [3, 4]),
        ("where at < '2025-03-01 10:00:00.0007'", [3, 5]),
        ("where flag", [2]),
        ("where not flag", [3]),
        ("where items.n = 2", [4]),
        ("where code = 9007199254740993", [6]),
        ("where http.status < 300 or isnotnull(text)", [1, 2, 5]),
        ("sort - whole | head 2", [2, 6]),
        ("sort whole | head 2", [1, 3]),
        ("sort - at | head 2", [4, 3]),
    ],
)
def test_pushdown_keeps_the_answer_that_files_give(data, commands, ids):
    expected = [[each] for each in ids]
    assert read(f"source=prod:traps | {commands} | fields id")[0] == expected
    assert rows(query(URL, f"source=traps | {commands} | fields id", "-p", f"--data={data}")) == expected


@pytest.mark.parametrize(
    ("text", "expected", "most"),
    [
        ("source=prod:events-1 | stats count()", [[11_000]], 0),
        ("source=prod:events-1 | where n > 10997 | sort n | fields n", [[10_998], [10_999]], 2),
        ("source=prod:events-1 | where at < '2023-11-14 22:13:21' | fields n", [[0]], 2),
        ("source=prod:events-1 user=u7 | stats count()", [[11]], 11),
        ("source=prod:events-1 | where user in ('u7', 'u8') | stats count()", [[22]], 0),
        ("source=prod:events-* | where user = 'u7' | stats count()", [[12]], 1000),
        ("source=prod:events-1 | sort - at | head 2 | fields n", [[10_999], [10_998]], 10),
        ("source=prod:events-1 | stats max(n)", [[10_999]], 10),
        ("source=prod:events-1 | head 3 | stats count(n)", [[3]], 20),
        ("source=prod:events-1 | join type=inner max=0 user owners | stats count()", [[22]], 22),
        ("source=prod:events-* | stats dc(n), sum(n)", [[12_000, 71_994_000]], 12_000),
    ],
)
def test_few_documents_are_read(data, text, expected, most):
    found, documents = read(text, f"--data={data}")
    assert found == expected
    assert documents <= most


def test_an_array_is_text_in_a_text_field_and_a_failed_cast_in_another():
    assert read("source=prod:traps | where id = 5 | fields short")[0] == [['["x","y\\"}"]']]
    error = query(URL, "source=prod:traps | where id = 4 | fields whole").stderr
    assert "`[1,50]` at prod:traps shard 0 _seq_no 3" in error


def test_an_array_of_objects_is_not_lost():
    create("objects", {}, [{"o": {"n": 1}}, {"o": [{"n": 2}, {"n": 3}]}])
    assert read("source=prod:objects | where o.n = 3 | stats count()")[0] == [[1]]
    assert "[2,3]" in query(URL, "source=prod:objects | fields o").stderr


def test_a_hidden_value_that_differs_from_those_elsewhere_is_not_lost(data):
    create("shapes-1", {}, [{"o": {"n": 1}}])
    create("shapes-2", {"dynamic": False}, [{"o": "text", "team": ["a", "b"]}])
    assert "cast_failed o " in query(URL, "source=prod:shapes-* | fields o", "-p").stderr
    assert '["a","b"]' in read("source=prod:shapes-2,owners", f"--data={data}")[0][-1]


def test_documents_from_before_a_field_was_mapped_are_found():
    create("late", {"dynamic": False}, [{"n": 1}])
    call("PUT", "/late/_mapping", {"properties": {"n": {"type": "long"}}})
    write("late", [{"n": 1}, {"n": 2}], 1)
    assert read("source=prod:late | where n = 1 | stats count()") == ([[2]], 2)


def test_documents_from_before_a_mapping_was_opened_are_found():
    create("opened", {"dynamic": False}, [{"k": "a"}])
    call("PUT", "/opened/_mapping", {"dynamic": True, "properties": {"k": {"type": "keyword"}}})
    write("opened", [{"k": "a"}, {"k": "b"}], 1)
    assert read("source=prod:opened | where k = 'a' | stats count()")[0] == [[2]]
    assert read("source=prod:opened | where k = 'a' | fields k")[0] == [["a"], ["a"]]


def test_an_alias_keeps_its_filter():
    call("PUT", "/events-1/_alias/sevens", {"filter": {"term": {"user": "u7"}}})
    assert read("source=prod:sevens | stats count() by _index")[0] == [[11, "prod:events-1"]]
    assert read("source=prod:sevens,prod:events-1 | stats count()")[0] == [[11_000]]


def test_drift_is_shown():
    found = rows(query(URL, "SHOW DRIFT prod:traps | where field = 'flag' | fields type, count"))
    assert found == [["string", 1], ["boolean", 1]]


def test_ingest_copies_the_documents_and_the_mapping(tmp_path):
    done = leeway("ingest", f"--source=prod={URL}", f"--data={tmp_path}", "--index=copy", "prod:events-1")
    assert done.returncode == 0, done.stderr
    text = "source=copy | stats dc(n), max(at) as last | eval last = year(last)"
    assert rows(query(URL, text, f"--data={tmp_path}")) == [[11_000, 2023]]
    mixed = leeway("ingest", f"--source=prod={URL}", f"--data={tmp_path}", "--index=all", "prod:events-*")
    assert "different mappings" in mixed.stderr


def test_documents_come_once_while_others_are_written():
    million.check(2_000)


def test_the_benchmark_runs(tmp_path):
    options = ["--quick", f"--leeway={LEEWAY}", f"--data={tmp_path}"]
    subprocess.run([sys.executable, "-m", "benchmarks", "opensearch", *options], check=True)


def test_no_snapshot_is_left():
    assert "no such index" in query(URL, "source=prod:events-1,prod:absent").stderr
    assert query(URL, "source=prod:traps | stats sum(whole)").returncode
    assert call("GET", "/_search/point_in_time/_all")["pits"] == []

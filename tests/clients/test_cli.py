"""`leeway query` and its relatives, in this process and through a server."""

import csv
import io
import json
import signal
import socket
import subprocess

import pyarrow as pa
import pyarrow.parquet
import pytest
from harness import DRIFTING, LARGE, LEEWAY, PASSWORDS, environment, leeway, write_lines

PATHS = "source=web | head 2 | fields @timestamp, path, bytes"


@pytest.fixture(params=["embedded", "remote"])
def place(request, data, server):
    return ["--data", data] if request.param == "embedded" else ["--server", server.uri]


def test_table(place):
    assert leeway("query", *place, PATHS).stdout.splitlines() == [
        "┌─────────────────────┬───────┬───────┐",
        "│ @timestamp          │ path  │ bytes │",
        "├─────────────────────┼───────┼───────┤",
        "│ 2025-03-01 10:00:00 │ /     │    10 │",
        "│ 2025-03-01 10:01:00 │ /cart │    20 │",
        "└─────────────────────┴───────┴───────┘",
    ]


def test_formats(place):
    def output(format, statement):
        return leeway("query", *place, "--format", format, statement, text=False).stdout

    nested = "source=types | fields big, tags, host"
    records = [
        {"big": 2**53 + 1, "tags": ["a", "b"], "host": {"name": "node-1", "cores": 4}},
        {"big": None, "tags": None, "host": None},
    ]
    assert json.loads(output("json", nested)) == records
    assert [json.loads(line) for line in output("ndjson", nested).splitlines()] == records
    assert pyarrow.parquet.read_table(pa.BufferReader(output("parquet", nested))).to_pylist() == records
    assert list(csv.reader(io.StringIO(output("csv", nested).decode()))) == [
        ["big", "tags", "host"],
        ["9007199254740993", '["a","b"]', '{"name":"node-1","cores":4}'],
        ["", "", ""],
    ]
    assert output("csv", PATHS).splitlines()[:2] == [b"@timestamp,path,bytes", b"2025-03-01T10:00:00Z,/,10"]

    nothing = "source=web | where bytes < 0 | fields path"
    assert [output(format, nothing) for format in ("json", "ndjson", "csv")] == [b"[]\n", b"", b"path\n"]
    assert pyarrow.parquet.read_table(pa.BufferReader(output("parquet", nothing))).column_names == ["path"]


def test_warnings_go_to_stderr(place):
    done = leeway("query", *place, "--permissive", "--format", "json", DRIFTING)
    assert (done.returncode, json.loads(done.stdout)) == (0, [{"next": 201}, {"next": 501}, {"next": None}])
    assert done.stderr.startswith("warning: cast_failed status (1)")
    assert "a.ndjson:3" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([DRIFTING], 1, "ppl.query.permissive"),
        (["source=wbe"], 1, "wbe"),
        (["source=web | sort"], 1, "^"),
        (["--format", "xml", PATHS], 2, "xml"),
        (["--set", "unmapped_fields=guess", PATHS], 2, "fail, nullify, load"),
        (["--set", "permissive", PATHS], 2, "NAME=VALUE"),
        (["--data", ".", "--server", "grpc://127.0.0.1:1", PATHS], 2, "cannot be used"),
    ],
)
def test_exit_status(place, arguments, status, cause):
    done = leeway("query", *place, *arguments)
    assert (done.returncode, done.stdout, cause in done.stderr) == (status, "", True), done.stderr


def test_data_on_stdin_needs_a_query():
    done = leeway("query", "--data", "-", stdin='{"a":1}\n')
    assert done.returncode == 2 and "give the query" in done.stderr


def test_an_absent_server_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        uri = f"grpc://127.0.0.1:{unused.getsockname()[1]}"
        done = leeway("query", "--server", uri, PATHS)
        assert (done.returncode, f"cannot connect to {uri}" in done.stderr) == (1, True)
        done = leeway("query", "--server", uri.replace("//", "//ana:hunter2@"), PATHS)
        assert (done.returncode, "hunter2" in done.stderr) == (1, False)


def test_tls_and_a_password(secure):
    arguments = ["query", "--server", secure.uri, "--tls-ca", secure.certificate, "--user", "ben", "-f", "csv"]
    assert leeway(*arguments, "source=payroll", LEEWAY_PASSWORD=PASSWORDS["ben"]).stdout == "salary\n1\n"
    assert "wrong user name or password" in leeway(*arguments, "source=payroll", LEEWAY_PASSWORD="wrong").stderr


@pytest.mark.parametrize("format", ["table", "csv", "json", "ndjson"])
def test_a_closed_pipe_ends_it_quietly(place, format):
    command = [LEEWAY, "query", *place, "--format", format, LARGE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert (process.wait(60), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("status", [0, 130])
def test_a_closed_pipe_or_ctrl_c_leaves_no_spilled_file(data, tmp_path, status):
    statement = "SELECT a.n, b.n, count(*) FROM many a, many b WHERE a.n < 100 GROUP BY 1, 2"
    command = [
        LEEWAY,
        "query",
        "--data",
        data,
        "--memory-limit",
        "32MiB",
        "--threads",
        "1",
        "--format",
        "csv",
        statement,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment(TMPDIR=str(tmp_path))) as process:
        process.stdout.read(1)
        assert list(tmp_path.glob("*/*"))
        process.send_signal(signal.SIGINT) if status else process.stdout.close()
        assert (process.wait(60), list(tmp_path.iterdir())) == (status, [])


def test_data_cannot_drive_the_terminal(tmp_path):
    hostile = "\x1b]0;title\x07\x9b2J\r\u202e"
    write_lines(tmp_path / "log.ndjson", [{hostile: [hostile], "n": 1}, {"n": hostile}])
    for settings in ([], ["--permissive"], ["--permissive", "--width", "20"]):
        done = leeway("query", "--data", tmp_path, *settings, "source=log | eval m = n + 1", text=False)
        shown = (done.stdout + done.stderr).decode()
        assert "title" in shown
        assert not set(shown) & set("\x1b\x07\x9b\r\u202e")


def test_csv_holds_no_formula(tmp_path):
    write_lines(tmp_path / "log.ndjson", [{"=name": text} for text in ["=1+1", "@SUM(A1)", "-2+3", "-5", "-", "a"]])
    arguments = ["query", "--data", tmp_path, "--format", "csv", "source=log"]
    assert leeway(*arguments).stdout.split() == ["'=name", "'=1+1", "'@SUM(A1)", "'-2+3", "-5", "-", "a"]
    assert leeway(*arguments, "--verbatim").stdout.split()[:2] == ["=name", "=1+1"]


def test_wide_rows_wrap_and_wider_ones_become_records(data):
    statement = "source=web | head 1 | eval note = 'one two three four five six seven eight nine' | fields path, note"
    assert leeway("query", "--data", data, "--width", 40, statement).stdout.splitlines()[3:5] == [
        "│ /    │ one two three four five six   │",
        "│      │ seven eight nine              │",
    ]
    assert leeway("query", "--data", data, "--width", 30, PATHS).stdout.splitlines()[0].startswith("─ row 1 ─")
    lines = leeway("query", "--data", data, "--width", 60, "source=types | head 1").stdout.splitlines()
    assert " big     │ 9007199254740993" in lines
    assert max(map(len, lines)) <= 60


def test_a_long_table_loses_no_row(data):
    lines = leeway("query", "--data", data, "source=many").stdout.splitlines()
    assert [int(cell) for line in lines if (cell := line.strip("│ ")).isdigit()] == list(range(5000))


def test_charts(place):
    def picture(statement):
        return leeway("query", *place, "--width", 44, statement).stdout.split("┘\n")[1].splitlines()

    assert picture("source=web | chart sum(bytes) by path") == [
        "/     │█████▊ 10",
        "/cart │██████████████████████████████████ 60",
    ]
    over_time = picture("source=web | timechart span=1m sum(bytes)")
    assert (over_time[0], over_time[7]) == ("40 │            ████", " 0 │████████    ████")
    assert over_time[9].split() == ["2025-03-01", "10:00:00", "…", "2025-03-01", "10:03:00"]
    by_path = picture("source=web | timechart span=1m count() by path")
    assert (by_path[0].strip(), by_path[4].strip()) == ("/", "/cart")


def test_statements_on_stdin_share_a_connection(place):
    script = (
        "SET ppl.query.permissive=true;\n\n// it's a comment\nsource=web\n| eval next = status + 1 |\nfields next\n"
    )
    done = leeway("query", *place, "-f", "ndjson", stdin=script + "show warnings | fields type\nsource=no\nsource=web")
    assert [json.loads(line) for line in done.stdout.splitlines()][2:] == [{"next": None}, {"type": "cast_failed"}]
    assert done.returncode == 1


def test_drift(place):
    drift = json.loads(leeway("drift", *place, "--format", "json", "we*,payroll").stdout)
    assert [(row["type"], row["count"]) for row in drift if row["field"] == "status"] == [("integer", 2), ("string", 1)]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_shell_completions(shell):
    assert "permissive" in leeway("completions", shell).stdout

"""A full disk and a failing object store give the right answer or a clear error, and lose nothing."""

import hashlib
import json
import resource
import signal
import subprocess
import threading
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest
from harness import LEEWAY, environment, leeway, write_lines

from benchmarks.data.source import BUCKET
from benchmarks.engines.bucket import bucket_of

ROWS = 20_000
TOTALS = "source=logs | stats count() as hits, sum(n) as total"


def records(numbers):
    return [{"n": n, "text": hashlib.sha512(str(n).encode()).hexdigest()} for n in numbers]


def totals(rows):
    return [{"hits": rows, "total": rows * (rows - 1) // 2}]


def on_a_full_disk(*arguments, **variables):
    """Writing to any file fails once that holds 64 KiB."""

    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (64 << 10, 64 << 10))

    command = [LEEWAY, *map(str, arguments)]
    return subprocess.run(
        command, preexec_fn=fill, capture_output=True, text=True, env=environment(**variables), timeout=120
    )


def test_an_ingest_that_fills_the_disk_changes_nothing_and_can_be_run_again(tmp_path):
    write_lines(tmp_path / "first.ndjson", records(range(10)))
    write_lines(tmp_path / "second.ndjson", records(range(10, ROWS)))
    ingest = ["ingest", "--data", tmp_path / "store", "--index", "logs"]
    query = ["query", "--data", tmp_path / "store", "--format=json", TOTALS]
    assert leeway(*ingest, tmp_path / "first.ndjson").returncode == 0

    done = on_a_full_disk(*ingest, tmp_path / "second.ndjson")
    assert done.returncode == 1 and "File too large" in done.stderr
    assert json.loads(leeway(*query).stdout) == totals(10)
    assert leeway(*ingest, tmp_path / "second.ndjson").returncode == 0
    assert json.loads(leeway(*query).stdout) == totals(ROWS)


def test_a_spill_that_fills_the_disk_fails_by_name_and_leaves_no_file(tmp_path):
    for file in range(10):
        write_lines(tmp_path / f"logs/{file}.ndjson", records(range(file * ROWS, (file + 1) * ROWS)))
    (spills := tmp_path / "_spills").mkdir()
    query = ["query", "--data", tmp_path, "--memory-limit=32MiB", "--format=csv", "source=logs | sort text"]
    done = on_a_full_disk(*query, TMPDIR=str(spills))
    assert done.returncode == 1 and "File too large" in done.stderr and "bug" not in done.stderr
    assert not list(spills.iterdir())
    assert leeway(*query).stdout.count("\n") == 10 * ROWS + 1


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("format", ["table", "csv", "json", "ndjson", "parquet"])
def test_output_to_a_full_disk_fails(data, format):
    with Path("/dev/full").open("w") as full:
        command = [LEEWAY, "query", "--data", data, "--format", format, "source=payroll"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "No space left" in done.stderr


@pytest.fixture(params=["ndjson", "parquet"])
def bucket(request, tmp_path):
    write_lines(tmp_path / "logs/a.ndjson", records(range(ROWS)))
    if request.param == "parquet":
        (tmp_path / "logs/a.ndjson").unlink()
        pyarrow.parquet.write_table(pa.Table.from_pylist(records(range(ROWS))), tmp_path / "logs/a.parquet")
    with bucket_of(tmp_path) as bucket:
        yield bucket


def ask(bucket):
    query = ["query", "--data", f"s3://{BUCKET}", "--permissive", "--format=json", TOTALS]
    return leeway(*query, AWS_TIMEOUT="2s", **bucket.environment())


FAULTS = {
    "a stall": lambda request: threading.Event().wait(3),
    "an error": lambda request: request.start(503, 0),
    "a cut reply": lambda request: request.send_object(0.5),
    "no reply": lambda request: setattr(request, "close_connection", True),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_an_object_store_that_falters_is_asked_again(bucket, fault):
    struck = []

    def strike(request):
        struck.append(request.path)
        if len(struck) % 2 == 0 or len(struck) > 4:
            return False
        FAULTS[fault](request)
        return True

    bucket.fault = strike
    done = ask(bucket)
    assert (json.loads(done.stdout), done.stderr) == (totals(ROWS), "")
    assert len(struck) > 2


@pytest.mark.parametrize("sound_replies", [0, 1])
@pytest.mark.parametrize(("status", "cause"), [(403, "403"), (404, "removed"), (412, "rewritten")])
def test_an_object_store_that_fails_is_an_error_even_in_permissive_mode(bucket, sound_replies, status, cause):
    replies = iter(range(1 << 30))
    bucket.fault = lambda request: next(replies) >= sound_replies and not request.start(status, 0)
    done = ask(bucket)
    assert done.returncode == 1 and cause in done.stderr and "logs/a." in done.stderr

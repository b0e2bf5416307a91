"""Many clients at once, for a long time."""

import itertools
import random
import re
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from benchmarks.bench import Bench, timed
from benchmarks.data.logs import Logs
from benchmarks.data.shapes import NESTED
from benchmarks.engines.leeway import cursor_at, listening, run
from benchmarks.report import Report
from benchmarks.suites.ingest import scratch

CLIENTS = 64
INGESTED_ROWS = 1000
HEAVY = [
    "source=logs | stats count() as n, dc(trace_id) by http.request.path | sort - n | head 5",
    "source=logs | sort message | head 3 from 1000 | fields trace_id",
    "source=logs | eventstats count() as n by client.ip | stats max(n)",
    "source=logs | rex field=message 'took=(?<ms>[0-9]+)ms' | stats sum(ms) by level",
]


def load(bench: Bench) -> Iterator[Report]:
    """64 clients mix heavy queries, cancels and slow reading beside an ingest, for two minutes times `--runs`."""
    deadline_in = 120 * bench.runs if bench.size >= 10**9 else 5
    logs = Logs.of_size(bench.data, NESTED, bench.seed, bench.size // 10).ndjson()
    with scratch(bench) as data:
        shutil.copytree(logs.folder, data / "logs")
        ingest_one(bench, data, 0)
        with listening([bench.binary, "serve", "--data", data, "--memory-limit", "4GiB"]) as (uri, pid):
            with cursor_at(uri) as cursor:
                expected = {query: cursor.execute(query).fetchall() for query in HEAVY}
            deadline = time.monotonic() + deadline_in
            memory, health = [], []
            with ThreadPoolExecutor(CLIENTS) as pool, grpc.insecure_channel(uri.removeprefix("grpc://")) as channel:
                clients = [pool.submit(client, uri, expected, seed, deadline) for seed in range(CLIENTS)]
                check = health_pb2_grpc.HealthStub(channel).Check
                for number in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(1)):
                    ingest_one(bench, data, number)
                    health.append(timed(lambda: check(health_pb2.HealthCheckRequest(), timeout=10))[0])
                    memory.append(resident_megabytes(pid))
                    time.sleep(0.5)
                outcomes = sum((client.result() for client in clients), Counter[str]())
    half = len(memory) // 2
    rows = [[outcome, f"{count:,}"] for outcome, count in sorted(outcomes.items())]
    rows += [["ingests", str(len(health))], ["slowest health check, ms", f"{max(health) * 1000:,.0f}"]]
    rows += [
        ["most memory in the first and second half, MB", f"{max(memory[: half + 1]):,} and {max(memory[half:]):,}"]
    ]
    faults = [outcome for outcome in outcomes if outcome.startswith("wrong")]
    yield Report(
        f"{CLIENTS} clients for {deadline_in} s, under a limit of 4 GiB", ["what", "measured"], rows, faults=faults
    )


def ingest_one(bench: Bench, data: Path, number: int) -> None:
    file = data / f"_new/{number}.ndjson"
    file.parent.mkdir(exist_ok=True)
    file.write_text(f'{{"batch":{number}}}\n' * INGESTED_ROWS)
    run([bench.binary, "ingest", "--data", data, "--index", "growing", file])


def resident_megabytes(pid: int) -> int:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) // 1000


def client(uri: str, expected: dict[str, list[tuple[object, ...]]], seed: int, deadline: float) -> Counter[str]:
    rng, outcomes = random.Random(seed), Counter[str]()
    while time.monotonic() < deadline:
        kind = rng.choice(["heavy queries", "heavy queries", "cancels", "slow reads", "reads of the ingest"])
        try:
            with cursor_at(uri) as cursor:
                if kind == "heavy queries":
                    query = rng.choice(HEAVY)
                    right = cursor.execute(query).fetchall() == expected[query]
                elif kind == "reads of the ingest":
                    counts = cursor.execute("source=growing | stats count() by batch").fetchall()
                    right = counts == [(INGESTED_ROWS, batch) for batch in range(len(counts))]
                else:
                    batches = cursor.execute("source=logs | fields trace_id, message").fetch_record_batch()
                    right = batches.read_next_batch().num_rows > 0
                    time.sleep(2 if kind == "slow reads" else 0)
            outcomes[kind if right else f"wrong {kind}"] += 1
        except Exception as error:  # The driver and Arrow each have errors of their own.
            outcomes[f"wrong {kind}: {str(error)[:160]}"] += 1
    return outcomes

"""Running a server: configuration, limits, metrics, health, logs and shutdown."""

import contextlib
import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import pyarrow as pa
import pyarrow.flight as flight
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from harness import DRIFTING, LARGE, ROOT, SILENT, eventually, leeway, rows
from protocol import Client

COUNT = "source=web | stats count() as n"
EXHAUSTED = (pa.ArrowException, OSError)


@contextlib.contextmanager
def busy(server, user=None):
    """Keeps a query running."""
    client = Client(server, user)
    info = client.info(SILENT)
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: list(client.get(info)))
        try:
            eventually(lambda: server.metric("queries_running"))
            yield
        finally:
            client.cancel(info)


def test_a_port_in_use_is_named(server, data):
    done = leeway("serve", "--data", data, "--listen", server.address)
    assert (done.returncode, f"{server.address}: the address is already in use" in done.stderr) == (1, True)


def test_arguments_win_over_the_environment_and_that_over_the_file(start):
    config = "[settings]\nppl.query.permissive = true"
    assert len(Client(start(config=config)).query(DRIFTING)) == 3
    strict = '{"ppl.query.permissive" = false}'
    with pytest.raises(pa.ArrowInvalid, match="n/a"):
        Client(start(config=config, LEEWAY_SETTINGS=strict)).query(DRIFTING)
    assert len(Client(start("--permissive", LEEWAY_SETTINGS=strict)).query(DRIFTING)) == 3


def test_the_manuals_configuration_starts_a_server(start, secure):
    (config,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/server.md").read_text(), re.DOTALL)
    config = config.replace("$argon2id$…", leeway("hash-password", stdin="secret").stdout.strip())
    tls = {"LEEWAY_TLS_CERTIFICATE": secure.certificate, "LEEWAY_TLS_KEY": secure.certificate.with_name("key.pem")}
    server = start(config=config, certificate=secure.certificate, **tls)
    with server.connect("ana", {"password": "secret"}) as connection:
        assert rows(connection, COUNT) == [(3,)]


def test_metrics_and_logs_count_queries_and_drift(start):
    server = start("--permissive", LEEWAY_LOG_FORMAT="json")
    client = Client(server)
    client.query(DRIFTING)
    with pytest.raises(KeyError):
        client.query("source=nowhere")
    names = ['queries_total{state="finished"}', 'queries_total{state="failed"}', 'warnings_total{type="cast_failed"}']
    assert [server.metric(name) for name in [*names, "rows_sent_total", "sessions"]] == [1, 1, 1, 3, 1]
    events = [json.loads(line) for line in server.log.read_text().splitlines()]
    queries = [(event["state"], event["rows"], event["warnings"]) for event in events if event["message"] == "query"]
    assert queries == [("finished", 3, 1), ("failed", 0, 0)]


def test_health_needs_no_login_and_answers_under_load(start, users):
    server = start(config=users)
    with busy(server, "ben"), grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        for service in ("", "arrow.flight.protocol.FlightService"):
            answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
            assert answer.status == health_pb2.HealthCheckResponse.SERVING


def test_queries_wait_their_turn_and_a_full_queue_refuses(start):
    server = start(config="max_running_queries = 1\nmax_queued_queries = 1")
    with ThreadPoolExecutor() as pool, busy(server):
        waiting = pool.submit(Client(server).query, COUNT)
        eventually(lambda: server.metric("queries_queued"))
        with pytest.raises(EXHAUSTED, match="max_queued_queries is 1"):
            Client(server).query(COUNT)
    assert waiting.result() == [{"n": 3}]


def test_a_wait_times_out(start):
    server = start(config="max_running_queries = 1\nqueue_timeout_seconds = 1")
    with busy(server), pytest.raises(flight.FlightTimedOutError, match="queue_timeout_seconds"):
        Client(server).query(COUNT)


def test_a_query_times_out(start):
    with pytest.raises(flight.FlightTimedOutError, match="query_timeout_seconds"):
        Client(start(config="query_timeout_seconds = 1")).query(SILENT)


def test_a_slow_reader_blocks_nobody_and_is_dropped(start):
    server = start(config="max_running_queries = 1\nclient_timeout_seconds = 2")
    slow = Client(server)
    stream = slow.get(slow.info(LARGE))
    stream.read_chunk()
    assert Client(server).query(COUNT) == [{"n": 3}]
    eventually(lambda: server.metric('queries_total{state="failed"}'))
    with pytest.raises(flight.FlightTimedOutError, match="client_timeout_seconds"):
        stream.read_all()


def test_sessions_are_limited_and_a_gone_one_makes_room(start):
    server = start(config="max_sessions = 1")
    first, second = Client(server, "ana"), Client(server)
    with pytest.raises(EXHAUSTED, match="max_sessions is 1"):
        second.query(COUNT)
    first.flight.close()
    del first

    def admitted():
        try:
            return second.query(COUNT)
        except EXHAUSTED:
            return None

    assert eventually(admitted) == [{"n": 3}]


def test_statements_and_tickets_are_limited_for_each_user(start, users):
    server = start(config=f"max_prepared_statements = 2\n{users}")
    client = Client(server, "ana")
    handles = [client.prepare(COUNT) for _ in range(2)]
    with pytest.raises(EXHAUSTED, match="max_prepared_statements is 2"):
        client.prepare(COUNT)
    Client(server, "ben").prepare(COUNT)
    client.close(handles[0])
    handle = client.prepare(COUNT)
    assert [client.execute(handle) for _ in range(5)] == [[{"n": 3}]] * 5

    client.info(COUNT), client.info(COUNT)
    with pytest.raises(EXHAUSTED, match="tickets are unread"):
        client.info(COUNT)


def test_statements_end_with_their_connection(start):
    server = start()
    client = Client(server)
    client.prepare(COUNT)
    assert server.metric("prepared_statements") == 1
    client.flight.close()
    del client
    eventually(lambda: server.metric("prepared_statements") == server.metric("sessions") == 0)


def test_shutdown_lets_a_running_query_finish(start):
    server = start(config="shutdown_timeout_seconds = 0")
    client = Client(server)
    stream = client.get(client.info(LARGE))
    first = stream.read_chunk().data.num_rows
    server.process.send_signal(signal.SIGTERM)
    eventually(lambda: "stopping" in server.log.read_text())
    assert first + stream.read_all().num_rows == 5000
    assert server.process.wait(60) == 0


def test_shutdown_does_not_wait_for_ever(start):
    server = start(config="shutdown_timeout_seconds = 1")
    client = Client(server)
    stream = client.get(client.info(LARGE))
    stream.read_chunk()
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(60) == 0
    with pytest.raises(flight.FlightError):
        stream.read_all()

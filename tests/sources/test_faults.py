"""Against a mock cluster on loopback, with one index of three documents."""

import base64
import contextlib
import json
import signal
import ssl
import subprocess
import threading

import pytest

from benchmarks.engines.leeway import cursor_at, listening
from benchmarks.engines.opensearch import serving
from tests.sources.running import LEEWAY, leeway, query, rows

QUERY = "source=prod:logs | fields n"
ROWS = [[0], [1], [2]]
PASSWORD = "hunter2"
WHOLE = {"total": 1, "successful": 1, "failed": 0}


def failed_shard(kind):
    return {"_shards": WHOLE | {"successful": 0, "failed": 1, "failures": [{"reason": {"type": kind}}]}}


class Mock:
    """Each of `faults` changes the reply for one page: it gives a status, and members to replace."""

    def __init__(self, *faults, password=None, elasticsearch=False):
        self.faults, self.password, self.elasticsearch = list(faults), password, elasticsearch
        self.requests, self.released = [], threading.Event()

    def __call__(self, request, body):
        self.requests.append((request.command, request.path.split("?")[0]))
        login = "Basic " + base64.b64encode(f"ann:{self.password}".encode()).decode()
        if self.password and request.headers["Authorization"] != login:
            return 401, b"{}"
        status, reply = self.answer(*self.requests[-1], json.loads(body or "{}"))
        return status, json.dumps(reply).encode()

    def answer(self, method, path, body):
        match method, path, self.elasticsearch:
            case "GET", "/", _:
                return 200, {"version": {} if self.elasticsearch else {"distribution": "opensearch"}}
            case "GET", "/logs", _:
                mappings = {"properties": {"n": {"type": "long"}}}
                return 200, {"logs": {"mappings": mappings, "settings": {"index.number_of_shards": "1"}}}
            case ("POST", "/logs/_search/point_in_time", False) | ("POST", "/logs/_pit", True):
                return 200, {"id" if self.elasticsearch else "pit_id": "p"}
            case ("DELETE", "/_search/point_in_time", False) | ("DELETE", "/_pit", True):
                self.released.set()
                return 200, {}
            case "POST", "/_search", _:
                hits = [{"_source": {"n": n}, "sort": [n]} for n in range(3) if body["size"]]
                reply = {"_shards": WHOLE, "hits": {"total": {"value": 3}, "hits": hits}}
                status, changes = self.faults.pop(0)() if hits and self.faults else (200, {})
                return status, reply | {"aggregations": {"it": {"value": 2}}} | changes
        return 404, {}


@contextlib.contextmanager
def url_of(mock):
    with serving(mock) as port:
        yield f"http://127.0.0.1:{port}"


@pytest.mark.parametrize(
    ("status", "changes", "cause"),
    [
        (200, failed_shard("node_closed_exception"), "a shard failed: node_closed_exception"),
        (200, {"_shards": WHOLE | {"total": 2}}, "a shard failed"),
        (200, {"timed_out": True}, "timed out"),
        (200, {"hits": {"total": {"value": 0}, "hits": []}}, "gave 0 of 3 documents"),
        (200, {"hits": {"total": {"value": 3}, "hits": [{"sort": [0]}]}}, "_source"),
        (200, {"hits": 7}, "not one that OpenSearch gives"),
        (404, {}, "snapshot has expired"),
        (503, {"error": {"root_cause": [{"reason": "no shard is available"}]}}, "no shard is available"),
    ],
)
def test_a_fault_is_an_error_even_in_permissive_mode(status, changes, cause):
    with url_of(mock := Mock(lambda: (status, changes))) as url:
        done = query(url, QUERY, "--permissive")
    assert done.returncode and cause in done.stderr and "prod:logs" in done.stderr
    assert mock.released.is_set()


@pytest.mark.parametrize("elasticsearch", [False, True])
def test_a_busy_cluster_is_asked_again(elasticsearch):
    busy = [lambda: (429, {})] * 2 + [lambda: (200, failed_shard("rejected_execution_exception"))]
    with url_of(mock := Mock(*busy, elasticsearch=elasticsearch)) as url:
        assert rows(query(url, QUERY)) == ROWS
    assert mock.released.is_set() and not mock.faults


def test_ctrl_c_releases_the_snapshot():
    def interrupt():
        child.send_signal(signal.SIGINT)
        mock.released.wait(60)
        return 404, {}

    with url_of(mock := Mock(interrupt)) as url:
        child = subprocess.Popen([LEEWAY, "query", f"--source=prod={url}", QUERY])
        assert child.wait()
    assert mock.released.is_set()


def test_a_cancelled_query_releases_the_snapshot_on_a_server(tmp_path):
    def cancel():
        cursor.adbc_cancel()
        released_in_time.append(mock.released.wait(30))
        answered.set()
        return 404, {}

    released_in_time, answered = [], threading.Event()
    with (
        url_of(mock := Mock(cancel)) as url,
        listening([LEEWAY, "serve", f"--source=prod={url}", f"--data={tmp_path}"]) as (uri, _),
        cursor_at(uri) as cursor,
    ):
        with pytest.raises(Exception, match=r"(?i)cancel"):
            cursor.execute(QUERY)
            cursor.fetchall()
        answered.wait(60)
    assert released_in_time == [True]


def test_a_name_stays_one_segment_of_the_url():
    with url_of(mock := Mock()) as url:
        for name in ("logs/_close?x#", "_nodes", ".."):
            assert "no such index" in query(url, f"source=`prod:{name}`").stderr
    assert mock.requests == [("GET", "/logs%2F_close%3Fx%23")]


def test_a_password_is_sent_and_never_shown():
    with url_of(Mock(password=PASSWORD)) as url:
        assert rows(query(url.replace("//", f"//ann:{PASSWORD}@"), QUERY)) == ROWS
        assert rows(query(url.replace("//", "//ann@"), QUERY, LEEWAY_SOURCE_PROD_PASSWORD=PASSWORD)) == ROWS
        assert "needs a user and password" in query(url, QUERY).stderr
        wrong = url.replace("//", f"//bob:{PASSWORD}@")
        for done in (
            query(wrong, QUERY),
            query(wrong.replace("http", "ftp"), QUERY),
            query(wrong.replace("http", "https"), QUERY),
            leeway("query", f"--source={wrong}", QUERY),
        ):
            assert done.returncode and PASSWORD not in done.stderr


def test_a_server_reads_a_configured_cluster_over_tls(tmp_path):
    certificate, key, config = tmp_path / "cert.pem", tmp_path / "key.pem", tmp_path / "leeway.toml"
    options = "-x509 -newkey rsa:2048 -nodes -subj /CN=mock -addext subjectAltName=IP:127.0.0.1"
    options += " -addext basicConstraints=critical,CA:FALSE"
    subprocess.run(["openssl", "req", *options.split(), "-keyout", key, "-out", certificate], check=True)

    def secure(server):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        server.socket = context.wrap_socket(server.socket, server_side=True)

    with serving(mock := Mock(password=PASSWORD), secure) as port:
        url = f"https://127.0.0.1:{port}"
        assert "certificate" in query(url, QUERY).stderr
        config.write_text(f"[sources.prod]\nurl='{url}'\nuser='ann'\npassword='{PASSWORD}'\ntls_ca='{certificate}'")
        command = [LEEWAY, "serve", f"--config={config}", f"--data={tmp_path}"]
        with listening(command) as (uri, _), cursor_at(uri) as cursor:
            cursor.execute(QUERY)
            assert cursor.fetchall() == [(0,), (1,), (2,)]
            assert mock.released.wait(30)

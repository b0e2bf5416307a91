"""The throwaway cluster that `tests/opensearch` starts, and a proxy that sees what is read from it."""

import contextlib
import http.client
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from typing import Any

URL = os.environ.get("LEEWAY_TEST_OPENSEARCH", "")

Answer = Callable[[BaseHTTPRequestHandler, bytes], tuple[int, bytes]]


class Refused(Exception):
    pass


def send(method: str, path: str, body: bytes) -> tuple[int, bytes]:
    if not URL.startswith("http://127.0.0.1:"):
        raise RuntimeError("this needs a cluster to write to: run it as `tests/opensearch COMMAND`")
    with contextlib.closing(http.client.HTTPConnection(URL.removeprefix("http://"), timeout=600)) as connection:
        connection.request(method, path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, response.read()


def call(method: str, path: str, body: Any = None) -> Any:
    text = body if isinstance(body, str) else "" if body is None else json.dumps(body)
    status, reply = send(method, path, text.encode())
    if status >= 300 or json.loads(reply).get("errors"):
        raise Refused(reply[:1000].decode(errors="replace"))
    return json.loads(reply)


def write(index: str, documents: Iterable[Any], first_id: int = 0) -> None:
    """Each is JSON text, or a value. They can be searched once this returns."""
    texts = enumerate((each if isinstance(each, str) else json.dumps(each) for each in documents), first_id)
    while batch := list(islice(texts, 10_000)):
        call("POST", f"/{index}/_bulk", "".join(f'{{"index":{{"_id":"{n}"}}}}\n{text}\n' for n, text in batch))
    call("POST", f"/{index}/_refresh")


def create(index: str, mappings: Any, documents: Iterable[Any], **settings: Any) -> None:
    call("DELETE", f"/{index}?ignore_unavailable=true")
    call("PUT", f"/{index}", {"mappings": mappings, "settings": {"number_of_replicas": 0} | settings})
    write(index, documents)


@contextlib.contextmanager
def serving(answer: Answer, prepare: Callable[[ThreadingHTTPServer], None] | None = None) -> Iterator[int]:
    """Gives the port, on loopback."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            status, reply = answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

        do_POST = do_PUT = do_DELETE = do_GET

        def log_message(self, *_: Any, **__: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        if prepare:
            prepare(server)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@contextlib.contextmanager
def counting() -> Iterator[tuple[str, list[int]]]:
    """Gives a URL of the cluster, and how many documents each reply through it has held."""
    counts: list[int] = []

    def forward(request: BaseHTTPRequestHandler, body: bytes) -> tuple[int, bytes]:
        status, reply = send(request.command, request.path, body)
        counts.append(len(json.loads(reply).get("hits", {}).get("hits", [])))
        return status, reply

    with serving(forward) as port:
        yield f"http://127.0.0.1:{port}", counts

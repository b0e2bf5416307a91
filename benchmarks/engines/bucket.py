"""A folder as a read-only S3 bucket on loopback, which counts its requests."""

import contextlib
import datetime
import email.utils
import socket
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from benchmarks.data.source import BUCKET

KEY, SECRET, REGION = "tester", "secret", "us-east-1"


@dataclass
class Bucket:
    folder: Path
    endpoint: str = ""
    requests: list[str] = field(default_factory=list)
    fault: Callable[["Request"], bool] = lambda _: False
    """Sees each request for an object first, and tells whether it has dealt with it."""

    def environment(self) -> dict[str, str]:
        """With static credentials, so that no client looks anywhere else for them."""
        endpoints = {f"AWS_{name}": self.endpoint for name in ("ENDPOINT", "ENDPOINT_URL_S3", "METADATA_ENDPOINT")}
        keys = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_REGION": REGION}
        return endpoints | keys | {"AWS_EC2_METADATA_DISABLED": "true", "NO_PROXY": "127.0.0.1"}

    def listing(self, prefix: str, delimiter: str) -> bytes:
        start = self.folder / prefix.rpartition("/")[0]
        # As on S3, a listing by folders does not look into them.
        paths = start.glob("*") if delimiter else filter(Path.is_file, start.rglob("*"))
        keys = (str(path.relative_to(self.folder)) + "/" * path.is_dir() for path in paths)
        entries = {}
        for key in sorted(key for key in keys if key.startswith(prefix)):
            if key.endswith("/"):
                entries[key] = f"<CommonPrefixes><Prefix>{escape(key)}</Prefix></CommonPrefixes>"
                continue
            stat = (self.folder / key).stat()
            time = datetime.datetime.fromtimestamp(int(stat.st_mtime), datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
            facts = f'<Size>{stat.st_size}</Size><LastModified>{time}</LastModified><ETag>"{stat.st_mtime_ns}"</ETag>'
            entries[key] = f"<Contents><Key>{escape(key)}</Key>{facts}</Contents>"
        return f"<ListBucketResult>{''.join(entries.values())}</ListBucketResult>".encode()


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    bucket: Bucket

    def do_GET(self) -> None:
        self.bucket.requests.append(self.path)
        query = dict(parse_qsl(urlsplit(self.path).query))
        if "list-type" in query:
            listing = self.bucket.listing(query.get("prefix", ""), query.get("delimiter", ""))
            self.start(200, len(listing))
            self.wfile.write(listing)
        elif not self.bucket.fault(self):
            self.send_object()

    do_HEAD = do_GET

    def send_object(self, share: float = 1) -> None:
        """Hangs up after that share of the bytes."""
        file = self.bucket.folder / unquote(urlsplit(self.path).path).removeprefix(f"/{BUCKET}/")
        if not file.is_file():
            return self.start(404, 0)
        stat = file.stat()
        headers = {"ETag": f'"{stat.st_mtime_ns}"', "Last-Modified": email.utils.formatdate(stat.st_mtime, usegmt=True)}
        if self.headers.get("If-Match", headers["ETag"]) != headers["ETag"]:
            return self.start(412, 0)
        first, last = self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")
        span = range(stat.st_size)[int(first) : int(last) + 1 if last else None]
        if "Range" in self.headers:
            headers["Content-Range"] = f"bytes {span.start}-{span.stop - 1}/{stat.st_size}"
        self.start(206 if "Range" in self.headers else 200, len(span), **headers)
        if self.command == "GET" and (count := int(len(span) * share)):
            with file.open("rb") as content:
                self.connection.sendfile(content, span.start, count)
        if share < 1:
            self.connection.shutdown(socket.SHUT_RDWR)

    def start(self, status: int, length: int, **headers: str) -> None:
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(length)}).items():
            self.send_header(name, value)
        self.end_headers()

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, *_: Any, **__: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False


@contextlib.contextmanager
def bucket_of(folder: Path) -> Iterator[Bucket]:
    bucket = Bucket(folder)
    with Server(("127.0.0.1", 0), type("Handler", (Request,), {"bucket": bucket})) as server:
        bucket.endpoint = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield bucket
        finally:
            server.shutdown()

"""Starts the binary, as a server on a free loopback port or as a command."""

import contextlib
import json
import os
import re
import subprocess
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from adbc_driver_flightsql import dbapi

ROOT = Path(__file__).resolve().parents[2]
LEEWAY = str(Path(os.environ.get("LEEWAY_BIN", ROOT / "target/debug/leeway")).resolve())
SAMPLE = ROOT / "examples/logs"
PASSWORDS = {"ana": "correct horse: é", "ben": "battery-staple"}

# 200 MB, which is more than the buffers between a server and its client hold.
LARGE = f"source=many | eval a = '{'x' * 10_000}', text = concat(a, a, a, a) | fields text"
# Works for hours, in little memory, before it gives a row.
SILENT = "SELECT sum(a.n * b.n * c.n) FROM many a, many b, many c"
# Fails when strict; when permissive, gives one `cast_failed`.
DRIFTING = "source=web | eval next = status + 1 | fields next"


def environment(**extra):
    return {name: value for name, value in os.environ.items() if not name.startswith("LEEWAY_")} | extra


def leeway(*arguments, stdin="", text=True, **variables):
    command = [LEEWAY, *map(str, arguments)]
    stdin = stdin if text else stdin.encode()
    return subprocess.run(
        command, input=stdin, capture_output=True, text=text, env=environment(**variables), timeout=120, check=False
    )


def write_lines(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return outcome


def rows(connection, statement, parameters=None):
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchall()


def warned(connection):
    return [row[:3] for row in rows(connection, "SHOW WARNINGS")]


@dataclass
class Server:
    process: subprocess.Popen
    log: Path
    uri: str
    metrics_url: str
    certificate: Path | None

    @property
    def address(self):
        return self.uri.partition("://")[2]

    def connect(self, user=None, options=None):
        options = dict(options or {})
        if self.certificate:
            options["adbc.flight.sql.client_option.tls_root_certs"] = self.certificate.read_text()
        if user:
            options = {"username": user, "password": PASSWORDS.get(user, "none")} | options
        return dbapi.connect(self.uri, db_kwargs=options, autocommit=True)

    def metric(self, name):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.metrics_url) as page:
            values = dict(line.rsplit(" ", 1) for line in page.read().decode().splitlines())
        return float(values.get(f"leeway_{name}", 0))


@contextlib.contextmanager
def serve(scratch, data, *arguments, config="", certificate=None, **variables):
    if "query_timeout_seconds" not in config:
        variables["LEEWAY_QUERY_TIMEOUT_SECONDS"] = "60"  # so that a broken cancel fails its test, and does not hang
    (scratch / "leeway.toml").write_text(config)
    log = scratch / "server.log"
    command = [LEEWAY, "serve", "--data", data, "--config", scratch / "leeway.toml", *arguments]
    command += ["--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"]
    with log.open("w") as output, subprocess.Popen(command, stderr=output, env=environment(**variables)) as process:
        try:
            eventually(lambda: "listening on" in log.read_text() or process.poll() is not None)
            found = [re.search(url, log.read_text()) for url in (r"grpc\S*://[\d.:]+", r"http://[\d.:]+/metrics")]
            assert all(found), log.read_text()
            yield Server(process, log, found[0][0], found[1][0], certificate)
        finally:
            process.kill()
    assert "panicked" not in log.read_text(), log.read_text()

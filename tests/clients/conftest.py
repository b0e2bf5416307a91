import contextlib
import json
import subprocess

import pytest
from harness import PASSWORDS, leeway, serve, write_lines

EVERY_TYPE = {
    "flag": ("boolean", True),
    "tiny": ("byte", 1),
    "small": ("short", 2),
    "medium": ("integer", 3),
    "big": ("long", 2**53 + 1),
    "single": ("float", 1.5),
    "real": ("double", 2.25),
    "text": ("keyword", "héllo"),
    "moment": ("date", "2025-03-01T10:00:00.123456Z"),
    "address": ("ip", "192.0.2.1"),
    "tags": (None, ["a", "b"]),
    "host": (None, {"name": "node-1", "cores": 4}),
}


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    write_lines(
        folder / "web/a.ndjson",
        [
            {"@timestamp": "2025-03-01T10:00:00Z", "path": "/", "status": 200, "bytes": 10},
            {"@timestamp": "2025-03-01T10:01:00Z", "path": "/cart", "status": 500, "bytes": 20},
            {"@timestamp": "2025-03-01T10:03:00Z", "path": "/cart", "status": "n/a", "bytes": 40},
        ],
    )
    write_lines(folder / "payroll/a.ndjson", [{"salary": 1}])
    for file in range(50):
        write_lines(folder / f"many/{file:02}.ndjson", [{"n": file * 100 + n} for n in range(100)])
    write_lines(folder / "types/a.ndjson", [{name: value for name, (_, value) in EVERY_TYPE.items()}, {}])
    properties = {name: {"type": mapped} for name, (mapped, _) in EVERY_TYPE.items() if mapped}
    (folder / "types/_mapping.json").write_text(json.dumps({"mappings": {"properties": properties}}))
    return folder


@pytest.fixture(scope="session")
def server(tmp_path_factory, data):
    with serve(tmp_path_factory.mktemp("server"), data) as server:
        yield server


@pytest.fixture
def connection(server):
    with server.connect() as connection:
        yield connection


@pytest.fixture
def start(tmp_path_factory, data):
    """Starts a server for one test."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, data=data, **options: stack.enter_context(
            serve(tmp_path_factory.mktemp("server"), data, *arguments, **options)
        )


@pytest.fixture(scope="session")
def users():
    """The configuration of Ana, who reads all but the payroll and writes her own indices, and Ben, who only reads."""
    hashes = {name: leeway("hash-password", stdin=word + "\n").stdout.strip() for name, word in PASSWORDS.items()}
    return f"""
        [users.ana]
        password_hash = "{hashes["ana"]}"
        read = ["web*", "many", "types", "ana-*"]
        write = ["ana-*"]
        [users.ben]
        password_hash = "{hashes["ben"]}"
        read = ["*"]
    """


@pytest.fixture(scope="session")
def secure(tmp_path_factory, data, users):
    """A server with TLS and users."""
    scratch = tmp_path_factory.mktemp("secure")
    certificate, key = scratch / "certificate.pem", scratch / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=localhost"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    config = f'tls_certificate = "{certificate}"\ntls_key = "{key}"\nlog_level = "trace"\n{users}'
    with serve(scratch, data, config=config, certificate=certificate) as server:
        yield server

"""Past each stated limit comes a refusal that names it, within a cap on memory and on processor time."""

import gzip
import os
import resource
import subprocess

import pytest
from harness import LEEWAY, environment

MOST_MEGABYTES = 600
MOST_SECONDS = 60
ANY_FILE = {"t.ndjson": lambda: b'{"s":"' + b"a" * 64 + b'"}\n'}
MEGABYTE = gzip.compress(b"a" * (1 << 20))

CASES = {
    "query length": (ANY_FILE, "source=t | where s = '" + "x" * (2 << 20) + "'", "the limit is 1048576"),
    "query nesting": (ANY_FILE, "source=t | where " + "(" * 100_000 + "1" + ")" * 100_000, "100"),
    "SQL nesting": (ANY_FILE, "SELECT " + "(" * 4000 + "1" + ")" * 4000, "nest"),
    "subsearch nesting": (ANY_FILE, "source=t" + " | append [ source=t" * 5000 + " ]" * 5000, "100"),
    "commands": (ANY_FILE, "source=t" + " | head 1" * 5000, "1000"),
    "regex size": (ANY_FILE, "source=t | where regexp_match(s, '(a{1000}){1000}')", "compiles to more than"),
    "regex cost": (ANY_FILE, r"source=t | where regexp_match(s, '(a+)+\\1b')", "regexp_match"),
    "line length": ({"t.ndjson": lambda: b'{"s":"' + b"a" * (140 << 20) + b'"}\n'}, "source=t", "128 MiB"),
    "decompressed line": ({"t.log.gz": lambda: MEGABYTE * 20_000}, "source=t", "128 MiB"),
    "JSON depth": ({"t.ndjson": lambda: b'{"a":' * 10**6 + b"1" + b"}" * 10**6 + b"\n"}, "source=t", "128"),
    "key count": (
        {"t.ndjson": lambda: b"{" + b",".join(b'"%x":1' % key for key in range(1_100_000)) + b"}\n"},
        "source=t",
        "distinct keys",
    ),
    "dotted names": ({"t.ndjson": lambda: b'{"' + b"a." * 500_000 + b'a":1}\n'}, "source=t", "far too long"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_refusal_is_clear_and_cheap(tmp_path, name):
    files, query, cause = CASES[name]
    for file, content in files.items():
        (tmp_path / file).write_bytes(content())
    (script := tmp_path / "_script").write_text(query + ";\n")

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))

    with script.open() as statements:
        command, quiet = [LEEWAY, "query", "--data", tmp_path], subprocess.DEVNULL
        child = subprocess.Popen(
            command, stdin=statements, stdout=quiet, stderr=subprocess.PIPE, env=environment(), preexec_fn=cap
        )
    with child:
        error, most = child.stderr.read().decode(), peak_megabytes(child)
    assert child.returncode == 1 and cause in error and len(error) < 2000, error[:2000]
    assert most < MOST_MEGABYTES


def peak_megabytes(child):
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss >> 10

"""Runs the binary."""

import json
import os
import subprocess
from pathlib import Path

LEEWAY = os.environ.get("LEEWAY_BIN", Path(__file__).parents[2] / "target/debug/leeway")


def leeway(*arguments, **environment):
    environment = os.environ | {"NO_PROXY": "127.0.0.1"} | environment
    return subprocess.run([LEEWAY, *map(str, arguments)], capture_output=True, text=True, env=environment)


def query(url, text, *options, **environment):
    return leeway("query", f"--source=prod={url}", "--format=ndjson", *options, text, **environment)


def rows(done):
    assert done.returncode == 0, done.stderr
    return [list(json.loads(line).values()) for line in done.stdout.splitlines()]

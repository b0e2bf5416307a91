"""Holds the rows of a corpus's cases equal between files and a cluster, with pushdown on and off.

tests/opensearch .venv/bin/python -m tests.sources.corpus FOLDER [FILE.yaml ...]
"""

import json
import re
import sys
import tempfile
from pathlib import Path

import yaml

from benchmarks.engines.opensearch import URL, Refused, call, create
from tests.sources.running import query, rows

PREFIX = "corpus-"


def load(files):
    call("DELETE", f"/{PREFIX}*")
    for index in sorted({name.split("/")[0] for name in files}):
        own = {name: text for name, text in sorted(files.items()) if name.startswith(f"{index}/")}
        mapping = json.loads(own.pop(f"{index}/_mapping.json", "{}"))
        if not own or not all(name.endswith(".ndjson") and isinstance(text, str) for name, text in own.items()):
            raise Refused("it is not NDJSON")
        documents = [line for text in own.values() for line in text.splitlines() if line.strip()]
        create(PREFIX + index, mapping.get("mappings", mapping), documents)


def on_cluster(text):
    def renamed(found):
        return found[1] + ",".join(f"prod:{PREFIX}{name.strip()}" for name in found[2].split(","))

    return re.sub(r"(source\s*=\s*|lookup\s+)([\w*.-]+(?:\s*,\s*[\w*.-]+)*)", renamed, text)


def outcome(case, text, *options):
    done = query(URL, text, *options)
    done.stdout = done.stdout.replace(f"prod:{PREFIX}", "")
    if done.returncode:
        return "an error"
    return rows(done) if case.get("ordered", True) else sorted(rows(done), key=str)


def check(case):
    try:
        load(case["files"])
    except Refused:
        return "not accepted"
    with tempfile.TemporaryDirectory() as data:
        for name, text in case["files"].items():
            (Path(data) / name).parent.mkdir(parents=True, exist_ok=True)
            (Path(data) / name).write_text(text)
        expected = outcome(case, case["query"], f"--data={data}")
    if (expected == "an error") != ("error" in case):
        return "wrong from files"
    for pushdown in ("on", "off"):
        if (got := outcome(case, on_cluster(case["query"]), f"--set=pushdown={pushdown}")) != expected:
            print(f"{case['id']}, pushdown {pushdown}:\n  files   {expected}\n  cluster {got}")
            return "different"
    return "same"


def main(folder, *names):
    cases = [case for name in names or ["seeds.yaml"] for case in yaml.safe_load((Path(folder) / name).read_text())]
    verdicts = [check(case) for case in cases if "files" in case and "query" in case]
    print(", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in sorted(set(verdicts))))
    return "same" not in verdicts or "different" in verdicts


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

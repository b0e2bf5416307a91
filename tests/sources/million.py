"""Reads many documents from a cluster while others are added and rewritten. Each must come back whole, and once.

tests/opensearch .venv/bin/python -m tests.sources.million [COUNT]
"""

import itertools
import random
import sys
import threading
import time

from benchmarks.engines.opensearch import URL, call, create, write
from tests.sources.running import query, rows

MAPPING = {"dynamic": False, "properties": {"n": {"type": "long"}}}


def documents(first, count):
    return ({"n": n, "text": f"document {n * 7919:x}"} for n in range(first, first + count))


def check(count):
    create("million", MAPPING, documents(0, count), number_of_shards=3)
    stop, written = threading.Event(), []

    def keep_writing():
        chance = random.Random(1)
        for first in itertools.count(count, 200):
            old = chance.randrange(count - 200)
            write("million", documents(first, 200), first)
            write("million", documents(old, 200), old)
            written.append(400)
            if stop.wait(0.1):
                return

    writer = threading.Thread(target=keep_writing)
    writer.start()
    started = time.monotonic()
    try:
        done = query(URL, "SET unmapped_fields=load; source=prod:million | fields n, text")
    finally:
        stop.set()
        writer.join()
    seconds, found = time.monotonic() - started, dict(pairs := rows(done))
    call("DELETE", "/million")
    assert len(found) == len(pairs), "a document came twice"
    assert all(n in found for n in range(count)), "a document is missing"
    assert all(text == next(documents(n, 1))["text"] for n, text in pairs), "a document is not whole"
    return f"{len(found):,} documents, whole and once each, in {seconds:.0f} s, during {sum(written):,} writes"


if __name__ == "__main__":
    print(check(int(sys.argv[1]) if sys.argv[1:] else 1_000_000))

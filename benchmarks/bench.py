"""What a run was asked for, and the race that most suites are made of."""

import contextlib
import functools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

from benchmarks.answers import difference
from benchmarks.data.events import Events
from benchmarks.data.logs import Logs
from benchmarks.data.shapes import Shape
from benchmarks.data.source import Source
from benchmarks.engines import Ask, Engine
from benchmarks.engines.leeway import Process, Server
from benchmarks.engines.peers import PEERS
from benchmarks.queries import Query, literals
from benchmarks.report import Report, Seconds, comparison

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


@dataclass(frozen=True)
class Bench:
    binary: Path
    data: Path
    seed: int
    size: int
    shapes: list[Shape]
    engines: list[str]
    only: list[str]
    runs: int
    memory_limit: int | None

    def logs(self, shape: Shape) -> Logs:
        return Logs.of_size(self.data, shape, self.seed, self.size)

    def process(self, source: Source, *settings: str, name: str = "leeway") -> Process:
        return Process(self.binary, source, self.memory_limit, settings, name)

    def server(self, source: Source, *settings: str, name: str = "leeway", workers: int = 0) -> Server:
        return Server(self.binary, source, self.memory_limit, settings, name, workers)

    def beside_peers(self, leeway: Engine, source: Source) -> list[Engine]:
        engines = [leeway, *(peer(source, self.memory_limit) for peer in PEERS.values())]
        return [engine for engine in engines if engine.name in self.engines]

    def chosen(self, queries: Sequence[Query]) -> list[Query]:
        return [query for query in queries if any(part in query.name for part in self.only)]

    def race(
        self, title: str, engines: Sequence[Engine], queries: Sequence[Query], events: Events, *, cold: bool
    ) -> Report:
        """Engines take turns within each run. If `cold`, each starts afresh every time; else it warms up once."""
        seconds: Seconds = {}
        faults: list[str] = []
        with contextlib.ExitStack() as stack:
            running: dict[str, Ask] = {} if cold else {e.name: stack.enter_context(e.fresh()) for e in engines}

            def measure(engine: Engine, query: Query, run: int) -> tuple[float, pa.Table]:
                with engine.fresh() if cold else contextlib.nullcontext(running[engine.name]) as ask:
                    return timed(functools.partial(ask, query, literals(events, run)))

            for query in self.chosen(queries):
                times = seconds[query.name] = {engine.name: [] for engine in engines}
                for run in range(0 if cold else -1, self.runs):
                    # The first answer is a peer's, and the others are held against it.
                    reference: tuple[str, pa.Table] | None = None
                    for engine in [engine for engine in (*engines[1:], engines[0]) if engine.name in times]:
                        try:
                            elapsed, answer = measure(engine, query, run)
                            reference = reference or (engine.name, answer)
                            if wrong := difference(query, answer, reference[1]):
                                raise ValueError(f"differs from {reference[0]}: {wrong}")
                            times[engine.name] += [elapsed] if run >= 0 else []
                        except Exception as error:  # Each engine has errors of its own, and none ends the race.
                            faults.append(f"{engine.name}, {query.name}: {error}")
                            del times[engine.name]
        return comparison(title, [engine.name for engine in engines], seconds, faults)

"""Generates logs from a seed, and times Leeway beside its peers. Exits with 1 if any answer is missing or differs."""

import argparse
import dataclasses
import json
import os
import platform
import re
import sys
from importlib.metadata import version
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.data.shapes import SHAPES
from benchmarks.engines.opensearch import URL as CLUSTER
from benchmarks.engines.peers import PEERS
from benchmarks.report import Report
from benchmarks.suites import SUITES

ENGINES = ["leeway", *PEERS]


def size(text: str) -> int:
    if not (match := re.fullmatch(r"([1-9]\d*)([MG])B", text.upper())):
        raise argparse.ArgumentTypeError("a size looks like 10MB or 1GB")
    return int(match[1]) * {"M": 10**6, "G": 10**9}[match[2]]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {name:11} {suite.__doc__}" for name, suite in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suites", nargs="+", choices=[*SUITES, "all"], metavar="SUITE", help="from the list below, or `all`")
    add("--leeway", type=Path, default=Path("target/release/leeway"), help="the binary (%(default)s)")
    add("--data", type=Path, default=Path("target/benchmarks"), help="keeps the generated data (%(default)s)")
    add("--size", type=size, nargs="+", help="of the NDJSON (1GB); the rows of other suites scale with it")
    add("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    add("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    add("--only", nargs="+", default=[""], metavar="TEXT", help="the queries whose names hold one of these")
    add("--runs", type=int, choices=range(1, 1000), metavar="N", help="for each median (5)")
    add("--quick", action="store_true", help="10MB and one run, unless told otherwise")
    add("--memory-limit", type=size, help="for every engine (2GB from a size of 10GB, else none)")
    add("--seed", type=int, choices=range(1 << 15), metavar="N", default=1)
    add("--json", type=Path, help="where every time is saved (results.json in the data's folder)")
    options = parser.parse_args()
    if "leeway" in options.engines and not options.leeway.is_file():
        parser.error(f"{options.leeway} is missing: run `cargo build --release`, or give --leeway")
    return options


def main() -> int:
    options = arguments()
    versions = ", ".join(f"{package} {version(package)}" for package in ("duckdb", "chdb-core", "datafusion"))
    machine = f"{os.cpu_count()} cores, {platform.machine()} {platform.system()}; {versions}"
    print(f"{machine}\n")

    reports: list[Report] = []
    for data_size in options.size or [size("10MB" if options.quick else "1GB")]:
        bench = Bench(
            binary=options.leeway.resolve(),
            data=options.data.resolve(),
            seed=options.seed,
            size=data_size,
            shapes=[SHAPES[name] for name in options.shapes],
            engines=options.engines,
            only=options.only,
            runs=options.runs or (1 if options.quick else 5),
            memory_limit=options.memory_limit or (size("2GB") if data_size >= size("10GB") else None),
        )
        every = [name for name in SUITES if CLUSTER or name != "opensearch"]
        for name in every if "all" in options.suites else options.suites:
            for report in SUITES[name](bench):
                print(report.markdown(), flush=True)
                reports.append(report)
                saved = {"command": sys.argv[1:], "machine": machine, "reports": list(map(dataclasses.asdict, reports))}
                (options.json or options.data / "results.json").write_text(json.dumps(saved, indent=1))
    return 1 if any(report.faults for report in reports) else 0


if __name__ == "__main__":
    sys.exit(main())

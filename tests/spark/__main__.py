"""python -m tests.spark --leeway target/debug/leeway CORPUS..."""

import argparse
import sys
from collections import Counter
from pathlib import Path

from . import corpus, engines
from .compare import Outcome, compare_all


def main() -> int:
    parser = argparse.ArgumentParser(description=corpus.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--leeway", default="target/debug/leeway", help="the binary")
    parser.add_argument("--only", default="", help="comma-separated prefixes of ids")
    parser.add_argument("--ingest", action="store_true", help="ingest the data first")
    parser.add_argument("--conf", action="append", default=[], metavar="NAME=VALUE", help="a setting for Spark")
    parser.add_argument("--verbose", action="store_true", help="also list the cases that agree")
    args = parser.parse_args()

    counts: Counter[Outcome] = Counter()
    with engines.spark_session(dict(setting.split("=", 1) for setting in args.conf)) as spark:
        for data, listed in (group for path in args.corpus for group in corpus.groups(path)):
            chosen = (case for case in listed if case.id.startswith(tuple(args.only.split(","))))
            if cases := [case for case in chosen if not (args.ingest and case.raw_only)]:
                for case, outcome, reason in compare_all(spark, args.leeway, data, cases, args.ingest):
                    counts[outcome] += 1
                    if reason or args.verbose:
                        print(f"{outcome.value} {case.id}: {reason}", flush=True)
    print(", ".join(f"{counts[outcome]} {outcome.value}" for outcome in Outcome))
    return 1 if counts[Outcome.DIFFERENT] or not counts else 0


sys.exit(main())

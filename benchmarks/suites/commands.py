"""How each command's time grows with its input."""

import functools
import statistics
from collections.abc import Iterator

from adbc_driver_flightsql import dbapi

from benchmarks.bench import Bench, timed
from benchmarks.data.events import Events
from benchmarks.data.logs import Logs
from benchmarks.data.shapes import FLAT
from benchmarks.data.source import Source
from benchmarks.engines.leeway import cursor_at, drain
from benchmarks.queries import Query
from benchmarks.report import Report, milliseconds

# Each follows `source=columns`. Every row of the result is received, so that no work can be planned away.
PIPELINES = {
    "search": "level=ERROR deadline | fields id",
    "where": "| where latency > 100 and status != 200 | fields id",
    "regex": "| regex message='took=[0-9]{3}ms' | fields id",
    "fields": "| fields id, status",
    "rename": "| rename status as code | fields code",
    "eval": "| eval rate = bytes / (latency + 1), name = upper(service) | fields rate, name",
    "fieldformat": "| fieldformat status = tostring(status) | fields status",
    "foreach": "| foreach bytes latency [ eval <<FIELD>> = <<FIELD>> * 2 ] | fields bytes, latency",
    "sort": "| sort latency | fields id",
    "reverse": "| reverse | fields id",
    "head": "| sort - bytes | head 100 from 50 | fields id",
    "dedup": "| dedup path | fields id",
    "dedup consecutive": "| dedup level consecutive=true | fields id",
    "fillnull": "| fillnull with 0 in account | fields account",
    "replace": "| replace '*-api' with 'api' in service | fields service",
    "convert": "| convert auto(host) | fields host",
    "bin": "| bin latency bins=20 | fields latency",
    "parse": "| parse path '/api/(?<noun>[a-z]+)/.*' | fields noun",
    "grok": "| grok path '/api/%{WORD:noun}/%{NUMBER:key}' | fields noun, key",
    "spath": "| spath input=payload n | fields n",
    "rex": "| rex field=message 'took=(?<took>[0-9]+)' | fields took",
    "rex sed": "| rex field=path mode=sed 's/[0-9]+/N/' | fields path",
    "patterns": "| patterns message mode=aggregation",
    "patterns brain": "| patterns message method=brain mode=aggregation",
    "expand": "| expand tags | fields tags",
    "mvexpand": "| mvexpand tags | fields tags",
    "flatten": "| flatten peer | fields zone",
    "mvcombine": "| fields path, status | mvcombine status",
    "nomv": "| nomv tags | fields tags",
    "stats": "| stats count(), avg(latency), dc(account), percentile(latency, 95) by host",
    "eventstats": "| eventstats avg(latency) as mean by host | fields mean",
    "streamstats": "| streamstats sum(bytes) as sent by host | fields sent",
    "streamstats window": "| streamstats window=100 max(latency) as worst by service | fields worst",
    "streamstats reset": "| streamstats reset_after=(status = 500) count() as calm | fields calm",
    "top": "| top 3 path by service",
    "rare": "| rare 3 path by service",
    "chart": "| chart avg(latency) over service by host",
    "timechart": "| timechart span=1h count() by host",
    "timewrap": "| timechart span=1h count() | timewrap 1d",
    "trendline": "| trendline sma(20, latency) as simple wma(20, latency) as weighted | fields simple, weighted",
    "addtotals": "| fields bytes, latency | addtotals",
    "addcoltotals": "| fields bytes, latency | addcoltotals",
    "transpose": "| stats count() by service | transpose",
    "xyseries": "| xyseries path level in ('INFO', 'ERROR') latency",
    "join": "| join left=l right=r on l.account = r.key [ source=columns | eval key = id | fields key ] | fields key",
    "lookup": "| fields account | lookup columns id as account output status | fields status",
    "in subsearch": "| where id in [ source=columns | where status = 404 | fields account ] | fields id",
    "exists": "| eval key = account | where exists [ source=columns | where id = key and status = 404 ] | fields id",
    "append": "| fields id | append [ source=columns | fields bytes ]",
    "appendcol": "| fields id, bytes | appendcol [ eval twice = bytes * 2 | fields twice ]",
    "appendpipe": "| fields bytes | appendpipe [ stats sum(bytes) as sent ]",
    "union": "| fields id | union [ source=columns | fields id ]",
    "graphlookup": "| where id < 1000 | graphlookup columns start=account edge=account-->id maxDepth=3 as chain",
}
COMMANDS = [Query(name, f"source=columns {pipeline}") for name, pipeline in PIPELINES.items()] + [
    Query("multisearch", "multisearch [ source=columns level=WARN ] [ source=columns level=ERROR ] | fields id"),
    Query("describe", "describe columns"),
]


def table_of(bench: Bench, rows: int) -> Source:
    return Logs(bench.data, FLAT, Events(bench.seed, rows)).columns()


def commands(bench: Bench) -> Iterator[Report]:
    """Every PPL command on 1 and on 10 million rows. Growth near 10x is linear, and n log n is 12x."""
    sizes = {f"{rows:,} rows": rows for rows in (bench.size // 1000, bench.size // 100)}
    report = Report("Commands (ms)", ["command", *sizes, "growth"])
    for label, rows in sizes.items():
        server = bench.server(table_of(bench, rows))
        with server.started(), cursor_at(server.uri) as cursor:
            for query in bench.chosen(COMMANDS):
                times = report.seconds.setdefault(query.name, {})
                try:
                    times[label] = [timed(functools.partial(drain, cursor, query.ppl))[0] for _ in range(bench.runs)]
                except (dbapi.Error, OSError, ValueError) as error:
                    report.faults.append(f"{query.name}, {label}: {error}")
    for name, times in report.seconds.items():
        small, large = (times.get(label) for label in sizes)
        growth = f"{statistics.median(large) / statistics.median(small):.1f}x" if small and large else "-"
        report.rows.append([name, milliseconds(small), milliseconds(large), growth])
    yield report

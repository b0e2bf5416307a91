"""The queries, in PPL and in SQL. A `$name` is the table, a field of the data's shape, or one of a run's literals.

SQL may use `bucket(time, minutes)` and `capture(text, 'pattern')`, which each peer spells in its own way.
"""

import datetime
import random
from dataclasses import dataclass
from string import Template

from benchmarks.data.events import CAUSES, DAYS, NOUNS, SERVICES, START, USERS, Events

Literals = dict[str, object]


@dataclass(frozen=True)
class Query:
    name: str
    ppl: str
    sql: str = ""
    any_rows: bool = False
    """SQL leaves open which rows come, so only their number is compared."""

    def names(self) -> list[str]:
        return Template(self.sql).get_identifiers()


def literals(events: Events, run: int) -> Literals:
    """New for each run, so that no engine can remember an answer."""
    rng = random.Random(f"{events.seed}-{run}")
    since = START + datetime.timedelta(minutes=rng.randrange((DAYS - 1) * 24 * 60))
    return {
        "n": 10 + run % 10,
        "minutes": (60, 30, 20, 120, 15, 40)[run % 6],
        "slow": rng.randrange(100, 200),
        "since": since,
        "until": since + datetime.timedelta(hours=12),
        "a_service": rng.choice(SERVICES),
        "a_cause": rng.choice(CAUSES),
        "a_noun": rng.choice(NOUNS),
        "a_host": f"node-{rng.randrange(400)}",
        "an_account": rng.randrange(USERS // 100),
        "a_trace": events.trace(rng.randrange(events.rows)),
    }


GROUP_BY = Query(
    "group by",
    "source=$logs | stats count() as hits, avg($latency) as mean by $service | sort - hits, $service | head $n",
    "SELECT count(*) AS hits, avg($latency), $service FROM $logs GROUP BY $service"
    " ORDER BY hits DESC, $service LIMIT $n",
)
SUBSTRING = Query(
    "substring",
    "source=$logs | where like($message, '%$a_cause%', true) | stats count()",
    "SELECT count(*) FROM $logs WHERE $message LIKE '%$a_cause%'",
)
REX = Query(
    "rex",
    "source=$logs | rex field=$message 'took=(?<took>[0-9]+)ms' | where isnotnull(took)"
    " | stats count() as hits by took | sort - hits, took | head $n",
    "SELECT count(*) AS hits, took FROM (SELECT capture($message, 'took=([0-9]+)ms') AS took FROM $logs) AS found"
    " WHERE took IS NOT NULL GROUP BY took ORDER BY hits DESC, took LIMIT $n",
)
FILTER = Query(
    "filter",
    "source=$logs | where $status >= 500 and $latency > $slow | stats count(), sum($bytes)",
    "SELECT count(*), sum($bytes) FROM $logs WHERE $status >= 500 AND $latency > $slow",
)

CORE = [
    GROUP_BY,
    FILTER,
    Query(
        "time histogram",
        "source=$logs | stats count() by span($time, ${minutes}m)",
        "SELECT count(*), bucket($time, $minutes) AS slot FROM $logs GROUP BY slot",
    ),
    Query(
        "one id",
        "source=$logs | where $trace = '$a_trace' | fields $time, $service, $message",
        "SELECT $time, $service, $message FROM $logs WHERE $trace = '$a_trace'",
    ),
    SUBSTRING,
    Query(
        "top k",
        "source=$logs | sort - $bytes | head $n | fields $bytes, $time, $path",
        "SELECT $bytes, $time, $path FROM $logs ORDER BY $bytes DESC LIMIT $n",
    ),
    REX,
    Query(
        "sparse keys",
        "source=$logs | where $attr_30 = '$a_noun' | stats count(), max($attr_210) by $level",
        "SELECT count(*), max($attr_210), $level FROM $logs WHERE $attr_30 = '$a_noun' GROUP BY $level",
    ),
]

# What a dashboard over logs asks, in the manner of the Big5 workload.
DASHBOARD = [
    Query(
        "newest of a host",
        "source=$logs | where $host = '$a_host' | sort - $time, $trace | head $n | fields $time, $trace, $message",
        "SELECT $time, $trace, $message FROM $logs WHERE $host = '$a_host' ORDER BY $time DESC, $trace LIMIT $n",
    ),
    Query(
        "terms in a range",
        "source=$logs | where $time >= '$since' and $time < '$until' | stats count() by $service, $level",
        "SELECT count(*), $service, $level FROM $logs WHERE $time >= TIMESTAMP '$since' AND $time < TIMESTAMP '$until'"
        " GROUP BY $service, $level",
    ),
    Query(
        "histogram by term",
        "source=$logs | where $service = '$a_service' | stats count(), max($latency) by span($time, 120m), $level",
        "SELECT count(*), max($latency), bucket($time, 120) AS slot, $level FROM $logs WHERE $service = '$a_service'"
        " GROUP BY slot, $level",
    ),
    Query(
        "numeric ranges",
        "source=$logs | eval band = case($latency < 10, 'fast', $latency < $slow, 'fair' else 'slow')"
        " | stats count(), avg($bytes) by band",
        "SELECT count(*), avg($bytes), CASE WHEN $latency < 10 THEN 'fast' WHEN $latency < $slow THEN 'fair'"
        " ELSE 'slow' END AS band FROM $logs GROUP BY band",
    ),
    Query(
        "any case",
        "source=$logs | where like($message, '%$a_noun%', false) | stats count() by $level",
        "SELECT count(*), $level FROM $logs WHERE $message ILIKE '%$a_noun%' GROUP BY $level",
    ),
    Query(
        "bounds",
        "source=$logs | stats min($time), max($time), count() as hits | eval hits = hits + $n",
        "SELECT min($time), max($time), count(*) + $n FROM $logs",
    ),
]

# What web analytics asks, in the manner of ClickBench.
ANALYTICS = [
    Query(
        "top paths",
        "source=$logs | stats count() as hits by $path | sort - hits, $path | head $n",
        "SELECT count(*) AS hits, $path FROM $logs GROUP BY $path ORDER BY hits DESC, $path LIMIT $n",
    ),
    Query(
        "two wide keys",
        "source=$logs | stats sum($bytes) as sent by $client, $method | sort - sent, $client, $method | head $n",
        "SELECT sum($bytes) AS sent, $client, $method FROM $logs GROUP BY $client, $method"
        " ORDER BY sent DESC, $client, $method LIMIT $n",
    ),
    Query(
        "distinct by term",
        "source=$logs | stats dc($account) as people by $service | sort - people, $service | head $n",
        "SELECT count(DISTINCT $account) AS people, $service FROM $logs GROUP BY $service"
        " ORDER BY people DESC, $service LIMIT $n",
    ),
    Query(
        "one account",
        "source=$logs | where $account = $an_account | fields $time, $path",
        "SELECT $time, $path FROM $logs WHERE $account = $an_account",
    ),
    Query(
        "mean length",
        "source=$logs | eval size = length($path) | stats avg(size) as mean, count() as hits by $host"
        " | where hits > $n | sort - hits, $host | head 25",
        "SELECT avg(length($path)), count(*) AS hits, $host FROM $logs GROUP BY $host HAVING count(*) > $n"
        " ORDER BY hits DESC, $host LIMIT 25",
    ),
    Query(
        "drifted key",
        "source=$logs | where $latency < $slow | stats count() by $status",
        "SELECT count(*), $status FROM $logs WHERE $latency < $slow GROUP BY $status",
    ),
]

ALL = CORE + DASHBOARD + ANALYTICS

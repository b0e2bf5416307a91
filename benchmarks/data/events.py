"""A week of requests, as SQL. Each value depends only on the seed and the row's number, `i`."""

import datetime
import hashlib
from dataclasses import dataclass

from benchmarks.data.source import literal

START = datetime.datetime(2025, 3, 3)
DAYS = 7
SERVICES = [f"{area}-{part}" for area in ("cart", "search", "auth", "media", "pay") for part in ("api", "db", "job")]
REGIONS = ["eu-west", "eu-north", "us-east", "us-west", "ap-south", "sa-east"]
NOUNS = ["orders", "items", "users", "carts", "reviews", "images", "offers", "stores"]
CAUSES = [
    "deadline exceeded",
    "connection reset",
    "pool exhausted",
    "checksum mismatch",
    "quota reached",
    "stale lease",
]
AGENTS = [
    "Mozilla/5.0 (X11; Linux x86_64; rv:135.0) Gecko/20100101 Firefox/135.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_3 like Mac OS X) Mobile/15E148",
    "curl/8.12.1",
    "okhttp/4.12.0",
]
USERS = 200_000


def uniform(seed: int, stream: int) -> str:
    """A number in (0, 1], independent of every other stream."""
    return f"(((hash(i * 128 + {stream + (seed << 48)}) >> 11) + 1)::DOUBLE / {1 << 53})"


def below(limit: int, share: str) -> str:
    return f"(ceil({share} * {limit})::BIGINT - 1)"


def one_of(choices: list[str], share: str) -> str:
    return f"[{', '.join(map(literal, choices))}][{below(len(choices), share)} + 1]"


@dataclass(frozen=True)
class Events:
    seed: int
    rows: int

    def trace(self, row: int) -> str:
        return hashlib.md5(f"{self.seed}-{row}".encode(), usedforsecurity=False).hexdigest()

    def sql(self, rows: range) -> str:
        u = [uniform(self.seed, stream) for stream in range(20)]
        step = DAYS * 86_400_000 / self.rows
        return f"""
            SELECT * EXCLUDE (fate, kind), CASE
                WHEN status >= 500 THEN 'upstream ' || host || ' failed: "' || {one_of(CAUSES, u[0])} || '" attempt='
                    || {below(5, u[1])} || ' took=' || latency::BIGINT || 'ms'
                WHEN kind < 0.6 THEN 'handled ' || method || ' ' || path || ' took=' || latency::BIGINT || 'ms'
                WHEN kind < 0.9 THEN 'cache miss for key ' || {one_of(NOUNS, u[0])} || ':' || {below(10**6, u[1])}
                WHEN kind < 0.97 THEN 'session renewed for ' || client || ' in zone ' || region
                ELSE 'wrote "C:\\exports\\résumé-' || {below(10**4, u[1])} || '.pdf"' || chr(9) || 'done'
            END AS message
            FROM (
                SELECT i, {u[2]} AS fate, {u[3]} AS kind,
                    TIMESTAMP '{START}' + to_milliseconds(((i + {u[4]}) * {step})::BIGINT) AS time,
                    {one_of(SERVICES, f"pow({u[5]}, 2)")} AS service,
                    {one_of(REGIONS, u[6])} AS region,
                    'node-' || {below(400, u[7])} AS host,
                    {one_of(["GET", "GET", "GET", "POST", "PUT", "DELETE"], u[8])} AS method,
                    '/api/' || {one_of(NOUNS, u[9])} || '/' || {below(20_000, f"pow({u[10]}, 3)")} AS path,
                    CASE WHEN fate < 0.85 THEN 200 WHEN fate < 0.9 THEN 304 WHEN fate < 0.96 THEN 404
                        WHEN fate < 0.97 THEN 429 ELSE 500 + {below(5, u[11])} END::BIGINT AS status,
                    CASE WHEN status >= 500 THEN 'ERROR' WHEN status >= 400 THEN 'WARN' ELSE 'INFO' END AS level,
                    round(-80 * ln({u[12]}), 2) AS latency,
                    (400 / pow({u[13]}, 0.8))::BIGINT AS bytes,
                    '10.' || {below(4, u[14])} || '.' || {below(256, u[15])} || '.' || {below(256, u[16])} AS client,
                    CASE WHEN {u[17]} < 0.7 THEN {below(USERS, f"pow({u[18]}, 2)")} END AS account,
                    {one_of(AGENTS, u[19])} AS agent,
                    md5('{self.seed}-' || i) AS trace
                FROM range({rows.start}, {rows.stop}) AS numbers(i)
            )"""

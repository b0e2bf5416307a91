"""The ways in which an event is written as a line of JSON."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.data.events import NOUNS, below, one_of, uniform
from benchmarks.data.source import Field

SLOTS = 16
KEYS_PER_SLOT = 25


@dataclass(frozen=True)
class Shape:
    name: str
    fields: dict[str, Field]
    line: Callable[[int, float], str]
    """The SQL for an event's line, from the seed and how far through the week its file is."""


def text(value: str) -> str:
    """A JSON string of text that needs no escape."""
    return f"""'"' || {value} || '"'"""


def members(values: dict[str, str]) -> list[str]:
    return [f"""'"{key}":' || {value}""" for key, value in values.items()]


def document(parts: list[str]) -> str:
    """A part that is null is left out."""
    return f"""'{{' || concat_ws(',', {", ".join(parts)}) || '}}'"""


def nested(**values: str) -> str:
    return document(members(values))


def drifting_status(progress: float) -> str:
    return text("status") if progress >= 0.75 else "status"


TIME = text("strftime(time, '%Y-%m-%dT%H:%M:%S.%gZ')")
MESSAGE = "to_json(message)::VARCHAR"

FLAT_FIELDS = {
    "time": Field("@timestamp", "TIMESTAMP"),
    **{name: Field(name, "VARCHAR") for name in ("level", "service", "host", "method", "path", "client", "trace")},
    "status": Field("status", "BIGINT"),
    "bytes": Field("bytes", "BIGINT"),
    "latency": Field("latency", "DOUBLE"),
    "account": Field("account", "BIGINT", optional=True),
    "message": Field("message", "VARCHAR"),
}


def flat_values() -> dict[str, str]:
    values = {field.path: text(name) if field.type == "VARCHAR" else name for name, field in FLAT_FIELDS.items()}
    return values | {"@timestamp": TIME, "account": "coalesce(account::VARCHAR, 'null')", "message": MESSAGE}


def flat_line(_seed: int, _progress: float) -> str:
    return document(members(flat_values()))


NESTED_FIELDS = {
    "time": Field("@timestamp", "TIMESTAMP"),
    "level": Field("level", "VARCHAR"),
    "service": Field("service.name", "VARCHAR"),
    "version": Field("service.version", "VARCHAR"),
    "host": Field("host.name", "VARCHAR"),
    "region": Field("host.region", "VARCHAR"),
    "method": Field("http.request.method", "VARCHAR"),
    "path": Field("http.request.path", "VARCHAR"),
    "status": Field("http.response.status", "BIGINT"),
    "bytes": Field("http.response.bytes", "BIGINT"),
    "latency": Field("latency_ms", "DOUBLE"),
    "client": Field("client.ip", "VARCHAR"),
    "agent": Field("client.agent", "VARCHAR", optional=True),
    "account": Field("account.id", "BIGINT", optional=True),
    "trace": Field("trace_id", "VARCHAR"),
    "tags": Field("tags", "VARCHAR[]", optional=True),
    "error": Field("error", "JSON", optional=True),
    "message": Field("message", "VARCHAR"),
}


def nested_line(seed: int, progress: float) -> str:
    """Over the week, latencies gain fractions, `error` turns from text into an object, and statuses into text."""
    request = nested(method=text("method"), path=text("path"))
    response = nested(status=drifting_status(progress), bytes="bytes")
    error = nested(code="status", retry="'true'") if progress >= 0.5 else text("'E' || status")
    tags = f"""'["' || region || '","' || {one_of(NOUNS, uniform(seed, 20))} || '"]'"""
    values = {
        "@timestamp": TIME,
        "level": text("level"),
        "service": nested(name=text("service"), version=f"""'"2.{int(progress * 8)}.0"'"""),
        "host": nested(name=text("host"), region=text("region")),
        "http": nested(request=request, response=response),
        "latency_ms": "latency" if progress >= 0.25 else "latency::BIGINT",
        "client": nested(ip=text("client"), agent=f"CASE WHEN {uniform(seed, 21)} < 0.5 THEN {text('agent')} END"),
        "account": f"CASE WHEN account IS NOT NULL THEN {nested(id='account')} END",
        "trace_id": text("trace"),
        "tags": f"CASE WHEN {uniform(seed, 22)} < 0.3 THEN {tags} END",
        "error": f"CASE WHEN status >= 500 THEN {error} END",
        "message": MESSAGE,
    }
    parts = members(values)
    orders = [parts, members(dict(sorted(values.items()))), parts[::-1], parts[4:] + parts[:4]]
    arms = " ".join(f"WHEN {number} THEN {document(order)}" for number, order in enumerate(orders))
    return f"CASE {below(len(orders), f'pow({uniform(seed, 23)}, 2)')} {arms} END"


WIDE_FIELDS = FLAT_FIELDS | {
    f"attr_{key}": Field(f"attr_{key}", "VARCHAR" if key // KEYS_PER_SLOT % 2 else "BIGINT", optional=True)
    for key in range(SLOTS * KEYS_PER_SLOT)
}


def wide_line(seed: int, progress: float) -> str:
    """Each slot holds one of its own keys: numbers in the even slots, and text in the odd."""

    def slot(number: int) -> str:
        key = f"({number * KEYS_PER_SLOT} + {below(KEYS_PER_SLOT, uniform(seed, 32 + number))})"
        share = uniform(seed, 64 + number)
        return f"""'"attr_' || {key} || '":' || {text(one_of(NOUNS, share)) if number % 2 else below(10**5, share)}"""

    *first, message = members(flat_values() | {"status": drifting_status(progress), "account": "account"})
    return document([*first, *map(slot, range(SLOTS)), message])


FLAT = Shape("flat", FLAT_FIELDS, flat_line)
NESTED = Shape("nested", NESTED_FIELDS, nested_line)
WIDE = Shape("wide", WIDE_FIELDS, wide_line)
SHAPES = {shape.name: shape for shape in (FLAT, NESTED, WIDE)}

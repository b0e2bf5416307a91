"""The calls themselves, through pyarrow's bare Flight client."""

import json
import random

import pyarrow as pa
import pyarrow.flight as flight
import pytest
from harness import DRIFTING, LARGE
from protocol import Client, command, field

PERMISSIVE = f"SET ppl.query.permissive=true; {DRIFTING}"


def test_the_last_message_has_the_warnings(server):
    client = Client(server)
    *_, last = client.get(client.info(PERMISSIVE))
    (warning,) = json.loads(last.app_metadata.to_pybytes())["warnings"]
    assert (warning["type"], warning["field"], warning["count"]) == ("cast_failed", "status", 1)
    assert "a.ndjson:3" in warning["example"]


def test_a_cookie_follows_its_client_and_leaves_the_link(server):
    first = Client(server)
    first.query(PERMISSIVE)
    moved = Client(server, headers={"cookie": f"other=1; {first.seen.received['set-cookie'][0]}"})
    assert len(moved.query("SHOW WARNINGS")) == 1
    assert first.query("SHOW WARNINGS") == []


def test_made_up_tokens_and_cookies_share_nothing(server):
    headers = {"authorization": "Bearer None", "cookie": "arrow_flight_session_id=1"}
    first, second = Client(server, headers=headers), Client(server, headers=headers)
    first.query(PERMISSIVE)
    assert (len(first.query("SHOW WARNINGS")), second.query("SHOW WARNINGS")) == (1, [])


def test_a_token_wins_over_the_link(server):
    client = Client(server, "ana")
    client.query(PERMISSIVE)
    assert len(Client(server, headers=client.headers).query("SHOW WARNINGS")) == 1
    client.headers = {}
    assert client.query("SHOW WARNINGS") == []


def test_a_header_holds_for_its_call_alone(server):
    client = Client(server)
    client.query("SET ppl.query.permissive=false")
    client.headers = {"ppl.query.permissive": "true"}
    assert len(client.query(DRIFTING)) == 3
    client.headers = {}
    with pytest.raises(pa.ArrowInvalid, match="n/a"):
        client.query(DRIFTING)
    client.headers = {"unmapped_fields": "guess"}
    with pytest.raises(pa.ArrowInvalid, match="no value of unmapped_fields"):
        client.query(DRIFTING)


def test_a_prepared_statement_follows_later_settings(server):
    client = Client(server)
    handle = client.prepare(DRIFTING)
    client.query("SET ppl.query.permissive=true")
    assert len(client.execute(handle)) == 3
    client.close(handle)
    with pytest.raises(KeyError, match="no such prepared statement"):
        client.execute(handle)


def test_a_ticket_runs_once(server):
    client = Client(server)
    info = client.info("source=web")
    assert client.get(info).read_all().schema == info.schema
    with pytest.raises(KeyError, match="no such ticket"):
        client.get(info).read_all()


def test_cancel_flight_info(server):
    client = Client(server)
    info = client.info(LARGE)
    stream = client.get(info)
    stream.read_chunk()
    assert client.cancel(info) == [b"\x08\x01"]
    with pytest.raises(flight.FlightCancelledError):
        for _ in stream:
            pass


@pytest.mark.parametrize(
    ("name", "first_column", "count"),
    [
        ("CommandGetCatalogs", "catalog_name", 1),
        ("CommandGetXdbcTypeInfo", "type_name", 11),
        ("CommandGetSqlInfo", "info_name", 89),
        ("CommandGetPrimaryKeys", "catalog_name", 0),
        ("CommandGetImportedKeys", "pk_catalog_name", 0),
        ("CommandGetExportedKeys", "pk_catalog_name", 0),
        ("CommandGetCrossReference", "pk_catalog_name", 0),
    ],
)
def test_metadata(server, name, first_column, count):
    client = Client(server)
    info = client.info_of(name)
    table = client.get(info).read_all()
    assert (table.schema, table.column_names[0], table.num_rows) == (info.schema, first_column, count)


@pytest.mark.parametrize("garbage", [b"", b"source=web", b"\xff" * 40, command("CommandStatementQuery", b"\x0a\xff")])
def test_garbage_is_the_clients_mistake(server, garbage):
    client = Client(server).flight
    with pytest.raises(pa.ArrowInvalid):
        client.get_flight_info(flight.FlightDescriptor.for_command(garbage))
    with pytest.raises(pa.ArrowInvalid):
        client.do_get(flight.Ticket(garbage)).read_all()
    with pytest.raises(pa.ArrowInvalid):
        list(client.do_action(flight.Action("CreatePreparedStatement", garbage)))


def test_a_damaged_ticket_or_handle_is_the_clients_mistake_and_spoils_nothing(server):
    client, rng = Client(server), random.Random(1)
    info, handle = client.info("source=payroll"), client.prepare("source=payroll")
    ticket = info.endpoints[0].ticket.ticket

    def damaged(sound):
        at = rng.randrange(len(sound))
        return sound[:at] + rng.choice([b"", bytes([sound[at] ^ rng.randrange(1, 256)]) + sound[at + 1 :]])

    for _ in range(500):
        with pytest.raises((pa.ArrowInvalid, pa.ArrowNotImplementedError, KeyError)):
            client.flight.do_get(flight.Ticket(damaged(ticket))).read_all()
        with pytest.raises(KeyError):
            client.execute(damaged(handle))
    assert client.get(info).read_all().to_pylist() == client.execute(handle) == [{"salary": 1}]


def test_a_malformed_plan_is_refused(server):
    with pytest.raises(pa.ArrowInvalid, match="no Substrait plan"):
        Client(server).info_of("CommandStatementSubstraitPlan", field(1, field(1, b"plan")))


def test_a_long_error_still_arrives(server):
    with pytest.raises((pa.ArrowInvalid, KeyError), match="éééé"):
        Client(server).query(f"source=web | fields `{'é' * 20_000}`")

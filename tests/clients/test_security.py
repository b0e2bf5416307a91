"""Each guard is tried, and refuses."""

import base64

import pyarrow as pa
import pyarrow.flight as flight
import pytest
from adbc_driver_flightsql import dbapi
from harness import DRIFTING, PASSWORDS, eventually, leeway, rows, warned, write_lines
from protocol import Client, command, field

# Reserved for documentation: no machine has it, so even a broken guard could not listen there.
NOT_LOOPBACK = "192.0.2.1:50051"


def test_tls_and_a_password(secure):
    with secure.connect("ana") as connection:
        assert rows(connection, "source=web | stats count()") == [(3,)]


def test_plaintext_and_an_untrusted_certificate_are_refused(secure):
    for uri in (f"grpc://{secure.address}", secure.uri):
        done = leeway("query", "--server", uri, "--user", "ana", "source=web", LEEWAY_PASSWORD=PASSWORDS["ana"])
        assert (done.returncode, done.stdout) == (1, "")
    assert "certificate" in done.stderr


@pytest.mark.parametrize(("user", "password"), [("ana", "wrong"), ("ana", ""), ("eve", PASSWORDS["ben"])])
def test_a_wrong_password_is_refused(secure, user, password):
    with pytest.raises(dbapi.Error, match="wrong user name or password"):
        secure.connect(user, {"password": password})


@pytest.mark.parametrize("headers", [{}, {"authorization": "Bearer " + "0" * 48}, {"authorization": "Basic !"}])
def test_every_call_needs_credentials(secure, headers):
    client = Client(secure, headers=headers)
    descriptor = flight.FlightDescriptor.for_command(command("CommandStatementQuery", field(1, "source=web")))
    for call in [
        lambda: client.info("source=web"),
        lambda: client.flight.get_schema(descriptor, client.options),
        lambda: client.flight.do_get(flight.Ticket(command("CommandGetTables")), client.options).read_all(),
        lambda: client.flight.do_put(descriptor, pa.schema([]), client.options)[0].close(),
        lambda: client.act("GetSessionOptions"),
        lambda: client.flight.list_actions(client.options),
    ]:
        with pytest.raises((flight.FlightError, OSError), match="unauthenticated"):
            call()


def test_a_login_is_not_lent_to_its_link_or_by_cookie(secure):
    basic = base64.b64encode(f"ben:{PASSWORDS['ben']}".encode()).decode()
    client = Client(secure, headers={"authorization": f"Basic {basic}"})
    assert client.query("source=payroll") == [{"salary": 1}]
    token = Client(secure, "ben").headers["authorization"].split()[1]
    for client.headers in [{}, {"cookie": f"arrow_flight_session_id={token}"}]:
        with pytest.raises(flight.FlightUnauthenticatedError):
            client.query("source=payroll")


def test_a_token_expires(start, users):
    client = Client(start(config=users, LEEWAY_TOKEN_LIFETIME_SECONDS="1"), "ana")

    def refused():
        try:
            client.act("GetSessionOptions")
        except flight.FlightUnauthenticatedError as error:
            return "expired" in str(error)

    eventually(refused)


def test_closing_a_session_revokes_its_token(secure):
    client = Client(secure, "ana")
    client.act("CloseSession")
    with pytest.raises(flight.FlightUnauthenticatedError):
        client.query("source=web")


@pytest.mark.parametrize(
    "statement",
    [
        "source=payroll",
        "source=web,payroll",
        "describe payroll",
        "show drift payroll",
        "explain source=payroll",
        "SELECT * FROM payroll",
        "SELECT * FROM ppl('source=payroll')",
        "source=web | append [source=payroll]",
        "source=web | lookup payroll salary as bytes",
        "source=web | where bytes in [source=payroll | fields salary]",
    ],
)
def test_an_index_without_the_right_is_denied(secure, statement):
    with secure.connect("ana") as connection, pytest.raises(dbapi.Error, match="UNAUTHORIZED"):
        rows(connection, statement)


def test_an_index_without_the_right_is_not_seen(secure):
    client = Client(secure, "ana")
    assert "payroll" not in str(client.get(client.info_of("CommandGetTables")).read_all().to_pylist())
    assert "payroll" not in str(client.query("source=* | stats count() by _index"))
    assert "salary" not in str(client.query("show drift *") + client.query("SELECT * FROM information_schema.columns"))
    for statement in ("source=webb", "source=payrol", "source=pay*"):
        with pytest.raises((KeyError, flight.FlightUnauthorizedError)) as refusal:
            client.query(statement)
        assert "payroll" not in str(refusal.value)


@pytest.mark.parametrize("name", ["../outside", "`../outside`", "`inner/../../outside`", "`{root}/outside`"])
def test_no_name_leaves_the_data(start, tmp_path, name):
    write_lines(tmp_path / "outside/a.ndjson", [{"secret": 1}])
    write_lines(tmp_path / "data/inner/a.ndjson", [{"n": 1}])
    with pytest.raises((KeyError, pa.ArrowInvalid)):
        Client(start(data=tmp_path / "data")).query(f"source={name.format(root=tmp_path)}")


@pytest.mark.parametrize(
    "statement",
    [
        "COPY inner TO '{root}/copy.csv'",
        "CREATE EXTERNAL TABLE t STORED AS JSON LOCATION '{root}/outside/a.ndjson'",
        "SELECT * FROM '{root}/outside/a.ndjson'",
        "SELECT * FROM read_json('{root}/outside/a.ndjson')",
    ],
)
def test_no_sql_leaves_the_data(start, tmp_path, statement):
    write_lines(tmp_path / "outside/a.ndjson", [{"secret": 1}])
    write_lines(tmp_path / "data/inner/a.ndjson", [{"n": 1}])
    with pytest.raises((KeyError, pa.ArrowInvalid)):
        Client(start(data=tmp_path / "data")).query(statement.format(root=tmp_path))
    assert not (tmp_path / "copy.csv").exists()


def test_tickets_and_handles_are_their_users_own(secure):
    ana, ben = Client(secure, "ana"), Client(secure, "ben")
    info, handle = ben.info("source=payroll"), ben.prepare("source=payroll")
    for attempt in [lambda: ana.get(info).read_all(), lambda: ana.execute(handle), lambda: ana.cancel(info)]:
        with pytest.raises(KeyError, match="no such"):
            attempt()
    ana.close(handle)
    assert ben.get(info).read_all().to_pylist() == ben.execute(handle) == [{"salary": 1}]


def test_a_made_up_ticket_or_handle_is_refused(secure):
    client = Client(secure, "ana")
    ticket = client.info("source=web").endpoints[0].ticket.ticket
    for made_up in [ticket[:-1] + b"x", command("TicketStatementQuery", field(1, "source=payroll"))]:
        with pytest.raises(KeyError, match="no such ticket"):
            client.flight.do_get(flight.Ticket(made_up), client.options).read_all()
    with pytest.raises(KeyError, match="no such prepared statement"):
        client.execute(b"source=payroll")


def test_two_logins_of_one_user_share_no_warnings(secure):
    with secure.connect("ana") as first, secure.connect("ana") as second:
        rows(first, f"SET ppl.query.permissive=true; {DRIFTING}")
        assert (len(warned(first)), warned(second)) == (1, [])


def test_system_tables_show_a_user_only_their_own(start, users):
    server = start("--permissive", config=users)
    ana, ben = Client(server, "ana"), Client(server, "ben")
    ana.query(DRIFTING)
    with pytest.raises(KeyError):
        ben.query("source=nowhere")
    queries, warnings = "source=system.queries | fields user, query, state, rows", "source=system.warnings"
    assert Client(server, "ana").query(queries) == [{"user": "ana", "query": DRIFTING, "state": "finished", "rows": 3}]
    assert ben.query(queries) == [{"user": "ben", "query": "source=nowhere", "state": "failed", "rows": 0}]
    assert [(row["query_id"], row["type"], row["count"]) for row in ana.query(warnings)] == [(1, "cast_failed", 1)]
    assert ben.query(warnings) == []


def test_logs_hold_no_secret(secure):
    client = Client(secure, "ben")
    client.query("source=web | where path = 'literal-secret'")
    with pytest.raises(pa.ArrowInvalid):
        client.query("source=web | where path = 'literal-secret' | sort")
    with pytest.raises(dbapi.Error):
        secure.connect("mistyped-secret")
    log = secure.log.read_text()
    assert "login refused" in log
    for secret in [*PASSWORDS.values(), client.headers["authorization"].split()[1], "-secret", "argon2", "Basic"]:
        assert secret not in log


def test_off_loopback_it_needs_credentials_and_tls(tmp_path, users):
    done = leeway("serve", "--data", tmp_path, "--listen", NOT_LOOPBACK, LEEWAY_ALLOW_PLAINTEXT="true")
    assert (done.returncode, "without credentials" in done.stderr) == (1, True)
    (tmp_path / "leeway.toml").write_text(users)
    done = leeway("serve", "--data", tmp_path, "--listen", NOT_LOOPBACK, "--config", tmp_path / "leeway.toml")
    assert (done.returncode, "without TLS" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ('[users.ana]\npassword = "hunter2"', "needs `password_hash`"),
        ('[users.ana]\npassword_hash = "hunter2"', "no Argon2 hash"),
        ('[users]\nana = "hunter2"', "needs `password_hash`"),
        ('users = "ana:hunter2"', "must be a table"),
        ("[users.ana]\npassword_hash = hunter2", "leeway.toml:2"),
        ('tls_key = "hunter2"', "needs both"),
        ('max_session = "hunter2"', "unknown field `max_session`"),
    ],
)
def test_a_bad_configuration_is_refused_without_being_quoted(tmp_path, config, cause):
    (tmp_path / "leeway.toml").write_text(config)
    done = leeway("serve", "--data", tmp_path, "--listen", "127.0.0.1:0", "--config", tmp_path / "leeway.toml")
    assert (done.returncode, cause in done.stderr, "hunter2" in done.stderr) == (1, True, False)

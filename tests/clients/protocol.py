"""Flight SQL's calls one by one, for what the drivers hide."""

import pyarrow.flight as flight
from harness import PASSWORDS


def field(number, value):
    """A protobuf field of text or bytes."""
    value = value.encode() if isinstance(value, str) else value
    length, size = bytearray(), len(value)
    while size > 127:
        length.append(size & 127 | 128)
        size >>= 7
    return bytes([number << 3 | 2, *length, size]) + value


def first_field(message):
    """The value of a message's first field, which is shorter than 128 bytes."""
    return message[2 : 2 + message[1]]


def command(name, body=b""):
    return field(1, f"type.googleapis.com/arrow.flight.protocol.sql.{name}") + field(2, body)


class Headers(flight.ClientMiddlewareFactory):
    """Keeps the last headers that the server sent."""

    def __init__(self):
        self.received = {}

    def start_call(self, _):
        received = self.received

        class Listener(flight.ClientMiddleware):
            def received_headers(self, headers):
                received.update(headers)

        return Listener()


class Client:
    def __init__(self, server, user=None, headers=None):
        self.seen = Headers()
        self.flight = flight.FlightClient(
            server.uri,
            tls_root_certs=server.certificate and server.certificate.read_bytes(),
            middleware=[self.seen],
            generic_options=[("grpc.use_local_subchannel_pool", 1)],  # a TCP connection of its own
        )
        self.headers = dict(headers or {})
        if user:
            self.headers["authorization"] = self.flight.authenticate_basic_token(user, PASSWORDS[user])[1].decode()

    @property
    def options(self):
        return flight.FlightCallOptions(headers=[(key.encode(), value.encode()) for key, value in self.headers.items()])

    def info_of(self, name, body=b""):
        return self.flight.get_flight_info(flight.FlightDescriptor.for_command(command(name, body)), self.options)

    def info(self, statement):
        return self.info_of("CommandStatementQuery", field(1, statement))

    def get(self, info):
        (endpoint,) = info.endpoints
        return self.flight.do_get(endpoint.ticket, self.options)

    def query(self, statement):
        return self.get(self.info(statement)).read_all().to_pylist()

    def act(self, name, body=b""):
        return [result.body.to_pybytes() for result in self.flight.do_action(flight.Action(name, body), self.options)]

    def prepare(self, statement):
        request = command("ActionCreatePreparedStatementRequest", field(1, statement))
        (packed,) = self.act("CreatePreparedStatement", request)
        value = packed[2 + packed[1] + 1 :]
        while value[0] > 127:
            value = value[1:]
        return first_field(value[1:])

    def execute(self, handle):
        return self.get(self.info_of("CommandPreparedStatementQuery", field(1, handle))).read_all().to_pylist()

    def close(self, handle):
        self.act("ClosePreparedStatement", command("ActionClosePreparedStatementRequest", field(1, handle)))

    def cancel(self, info):
        return self.act("CancelFlightInfo", field(1, info.serialize()))

"""Opens a connection."""

from collections.abc import Mapping
from pathlib import Path

from adbc_driver_flightsql import DatabaseOptions, dbapi

from leeway.cursor import Cursor

LARGEST_MESSAGE = 2**31 - 1


class Connection:
    """`adbc` is the driver's own connection: for results too large to hold, for metadata, and for `adbc_ingest`."""

    def __init__(self, adbc: dbapi.Connection) -> None:
        self.adbc = adbc

    def cursor(self) -> Cursor:
        return Cursor(self.adbc)

    def commit(self) -> None:
        """Does nothing: every statement takes effect at once."""

    def rollback(self) -> None:
        """Does nothing, since connection pools call it on every return."""

    def close(self) -> None:
        self.adbc.close()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def connect(
    uri: str = "grpc://127.0.0.1:50051",
    *,
    user: str | None = None,
    password: str | None = None,
    tls_ca: str | Path | None = None,
    permissive: bool | None = None,
    settings: Mapping[str, str] | None = None,
) -> Connection:
    """Connect to `grpc://HOST:PORT` or `grpc+tls://HOST:PORT`. `tls_ca` is a PEM file of certificates to trust."""
    options = {DatabaseOptions.WITH_MAX_MSG_SIZE.value: str(LARGEST_MESSAGE)}
    if user is not None:
        options |= {"username": user, "password": password or ""}
    if tls_ca is not None:
        options[DatabaseOptions.TLS_ROOT_CERTS.value] = Path(tls_ca).read_text()
    chosen = dict(settings or {})
    if permissive is not None:
        chosen["ppl.query.permissive"] = str(permissive)

    adbc = dbapi.connect(uri, db_kwargs=options, autocommit=True)
    try:
        # As session options rather than headers, so that a wrong name is an error.
        for name, value in chosen.items():
            adbc.adbc_connection.set_options(**{f"adbc.flight.sql.session.option.{name}": value})
    except BaseException:
        adbc.close()
        raise
    return Connection(adbc)

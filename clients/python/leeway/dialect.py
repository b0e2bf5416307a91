"""The SQLAlchemy dialect: `leeway://USER:PASSWORD@HOST:PORT?tls=true&tls_ca=FILE&permissive=true&SETTING=VALUE`."""

from typing import Any

import pyarrow as pa
from adbc_driver_manager import AdbcStatusCode
from sqlalchemy import exc, types, util
from sqlalchemy.engine import URL, default
from sqlalchemy.sql import compiler

import leeway

DEFAULT_PORT = 50051
SCHEMA = "public"
TYPES: list[tuple[Any, types.TypeEngine[Any]]] = [
    (pa.types.is_boolean, types.BOOLEAN()),
    (pa.types.is_int64, types.BIGINT()),
    (pa.types.is_integer, types.INTEGER()),
    (pa.types.is_floating, types.FLOAT()),
    (pa.types.is_timestamp, types.TIMESTAMP(timezone=True)),
    (pa.types.is_date, types.DATE()),
    (pa.types.is_time, types.TIME()),
    (pa.types.is_string, types.VARCHAR()),
]
LOST = (AdbcStatusCode.IO, AdbcStatusCode.UNAUTHENTICATED)


class LeewayCompiler(compiler.SQLCompiler):
    def limit_clause(self, select: Any, **options: Any) -> str:
        """The counts are written out, since they cannot be parameters."""
        clauses = (("LIMIT", select._limit_clause), ("OFFSET", select._offset_clause))
        options |= {"literal_execute": True}
        return "".join(f" {word} {self.process(count, **options)}" for word, count in clauses if count is not None)


class LeewayDialect(default.DefaultDialect):
    name = "leeway"
    driver = "adbc"
    default_paramstyle = "qmark"
    statement_compiler = LeewayCompiler
    supports_statement_cache = True
    supports_native_boolean = True
    supports_alter = False

    @classmethod
    def import_dbapi(cls) -> Any:
        return leeway

    dbapi: Any = import_dbapi  # its name in SQLAlchemy 1.4

    def create_connect_args(self, url: URL) -> tuple[list[Any], dict[str, Any]]:
        settings = {name: value if isinstance(value, str) else value[-1] for name, value in url.query.items()}
        tls_ca, permissive = settings.pop("tls_ca", None), settings.pop("permissive", None)
        scheme = "grpc+tls" if util.asbool(settings.pop("tls", tls_ca is not None)) else "grpc"
        host = url.host or "127.0.0.1"
        host = f"[{host}]" if ":" in host else host
        return [f"{scheme}://{host}:{url.port or DEFAULT_PORT}"], {
            "user": url.username,
            "password": url.password,
            "tls_ca": tls_ca,
            "permissive": None if permissive is None else util.asbool(permissive),
            "settings": settings,
        }

    def do_ping(self, dbapi_connection: Any) -> bool:
        try:
            dbapi_connection.adbc.adbc_get_table_types()
        except (leeway.Error, pa.ArrowException, OSError):
            return False
        return True

    def is_disconnect(self, e: Any, connection: Any, cursor: Any) -> bool:
        """An expired token counts, so that the pool logs in again."""
        return getattr(e, "status_code", None) in LOST

    def _get_default_schema_name(self, connection: Any) -> str:
        return SCHEMA

    def get_schema_names(self, connection: Any, **_: Any) -> list[str]:
        return [schema["db_schema_name"] for schema in _schemas(connection, depth="db_schemas")]

    def get_table_names(self, connection: Any, schema: str | None = None, **_: Any) -> list[str]:
        return [table["table_name"] for table in _tables(connection, schema) if table["table_type"] != "VIEW"]

    def get_view_names(self, connection: Any, schema: str | None = None, **_: Any) -> list[str]:
        return [table["table_name"] for table in _tables(connection, schema) if table["table_type"] == "VIEW"]

    def has_table(self, connection: Any, table_name: str, schema: str | None = None, **_: Any) -> bool:
        return any(table["table_name"] == table_name for table in _tables(connection, schema))

    def get_columns(self, connection: Any, table_name: str, schema: str | None = None, **_: Any) -> list[Any]:
        if not self.has_table(connection, table_name, schema):
            raise exc.NoSuchTableError(table_name)
        pattern = table_name.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
        fields = connection.connection.adbc.adbc_get_table_schema(pattern, db_schema_filter=schema or SCHEMA)
        return [{"name": field.name, "type": _type(field.type), "nullable": True, "default": None} for field in fields]

    def get_pk_constraint(self, connection: Any, table_name: str, schema: str | None = None, **_: Any) -> Any:
        return {"name": None, "constrained_columns": []}

    def get_foreign_keys(self, connection: Any, table_name: str, schema: str | None = None, **_: Any) -> list[Any]:
        return []

    def get_indexes(self, connection: Any, table_name: str, schema: str | None = None, **_: Any) -> list[Any]:
        return []


def _schemas(connection: Any, **filters: Any) -> list[dict[str, Any]]:
    catalogs = connection.connection.adbc.adbc_get_objects(**filters).read_all().to_pylist()
    return [schema for catalog in catalogs for schema in catalog["catalog_db_schemas"]]


def _tables(connection: Any, schema: str | None) -> list[dict[str, Any]]:
    schemas = _schemas(connection, depth="tables", db_schema_filter=schema or SCHEMA)
    return [table for found in schemas for table in found["db_schema_tables"]]


def _type(arrow_type: pa.DataType) -> types.TypeEngine[Any]:
    """Arrays and objects arrive as lists and dicts, which SQLAlchemy must leave alone."""
    return next((sql_type for matches, sql_type in TYPES if matches(arrow_type)), types.NullType())

"""The peers, in this process. Each is told the types of just the fields that a query reads."""

import contextlib
import re
from collections.abc import Iterator
from string import Template
from typing import ClassVar

import chdb.session
import datafusion
import duckdb
import pyarrow as pa
from datafusion.object_store import AmazonS3

from benchmarks.data.source import BUCKET, Field, Source, Tree, duckdb_columns, literal, read_json, tree
from benchmarks.engines import Ask, Engine
from benchmarks.engines.bucket import KEY, REGION, SECRET
from benchmarks.queries import Literals, Query


class Peer(Engine):
    bucket: str
    capture: str

    def __init__(self, source: Source, memory_limit: int | None = None) -> None:
        self.source = source
        self.memory_limit = memory_limit

    def fields(self, query: Query) -> list[Field]:
        """A CSV file's columns go by position, so all of them are named."""
        read = [field for name, field in self.source.fields.items() if name in query.names()]
        return read if read and self.source.format != "csv" else list(self.source.fields.values())

    def column(self, field: Field) -> str:
        return ".".join(f'"{part}"' for part in field.path.split("."))

    def sql(self, query: Query, literals: Literals, table: str) -> str:
        columns = {name: self.column(self.source.fields[name]) for name in query.names() if name in self.source.fields}
        sql = Template(query.sql).substitute(literals | columns, logs=table)
        sql = re.sub(r"bucket\((\S+), (\d+)\)", self.bucket, sql)
        return re.sub(r"capture\((\S+), ('[^']*')\)", self.capture, sql)


class DuckDB(Peer):
    name = "duckdb"
    bucket = r"time_bucket(INTERVAL \2 MINUTE, \1)"
    capture = r"nullif(regexp_extract(\1, \2, 1), '')"

    @contextlib.contextmanager
    def started(self) -> Iterator[None]:
        with duckdb.connect(config={"preserve_insertion_order": False}) as self.database:
            self.database.execute("SET GLOBAL parquet_metadata_cache = true")
            if self.memory_limit:
                self.database.execute(f"SET memory_limit = '{self.memory_limit}B'")
            yield

    @contextlib.contextmanager
    def connected(self) -> Iterator[Ask]:
        with self.database.cursor() as cursor:
            yield lambda query, literals: pa.table(cursor.sql(self.sql(query, literals, self.table(query))))

    def table(self, query: Query) -> str:
        glob, columns = literal(self.source.glob), duckdb_columns(self.fields(query))
        match self.source.format:
            case "json":
                return read_json(self.source.glob, self.fields(query))
            case "csv":
                return f"read_csv({glob}, auto_detect=false, header=true, escape='\"', columns={columns})"
            case "text":
                return f"read_csv({glob}, auto_detect=false, delim='\x01', quote='', escape='', columns={columns})"
            case "parquet":
                # Later files are cast to the types of the first, which is clean.
                return f"read_parquet({glob})"


class ClickHouse(Peer):
    name = "clickhouse"
    bucket = r"toDateTime64(toStartOfInterval(\1, INTERVAL \2 MINUTE), 0)"
    capture = r"nullIf(extract(\1, \2), '')"
    FORMATS: ClassVar = {"json": "JSONEachRow", "csv": "CSVWithNames", "text": "LineAsString", "parquet": "Parquet"}
    TYPES: ClassVar = {"BIGINT": "Int64", "DOUBLE": "Float64", "TIMESTAMP": "DateTime64(6)"}

    @contextlib.contextmanager
    def connected(self) -> Iterator[Ask]:
        with chdb.session.Session() as session:
            session.query("SET session_timezone = 'UTC', use_cache_for_count_from_files = 0")
            session.query("SET output_format_arrow_compression_method = 'none'")
            # Compiling costs some 20 ms for each new literal, which these queries do not win back.
            session.query("SET compile_expressions = 0, compile_aggregate_expressions = 0")
            session.query(f"SET max_memory_usage = {self.memory_limit or 0}")

            def ask(query: Query, literals: Literals) -> pa.Table:
                answer = session.query(self.sql(query, literals, self.table(query)), "ArrowStream")
                return pa.ipc.open_stream(answer.bytes()).read_all()

            yield ask

    def table(self, query: Query) -> str:
        # Dotted names make it read single leaves of Parquet, and prune by them.
        fields = self.fields(query)
        columns: Tree = {field.path: field for field in fields} if self.source.format == "parquet" else tree(fields)
        reading = f"{self.FORMATS[self.source.format]}, '{self.structure(columns)}'"
        if endpoint := self.source.endpoint:
            return f"s3({literal(self.source.glob.replace('s3:/', endpoint))}, '{KEY}', '{SECRET}', {reading})"
        return f"file({literal(self.source.glob)}, {reading})"

    def structure(self, columns: Tree) -> str:
        def type_of(node: "Field | Tree") -> str:
            if not isinstance(node, Field):
                return f"Tuple({self.structure(node)})"
            scalar = self.TYPES.get(node.type, "String")
            return f"Nullable({scalar})" if node.optional else scalar

        return ", ".join(f"`{name}` {type_of(node)}" for name, node in columns.items())


class DataFusion(Peer):
    name = "datafusion"
    bucket = r"date_bin(INTERVAL '\2 minutes', \1)"
    capture = r"regexp_match(\1, \2)[1]"
    dynamic_filters = "true"
    TYPES: ClassVar = {"BIGINT": pa.int64(), "DOUBLE": pa.float64(), "TIMESTAMP": pa.timestamp("us")}

    @contextlib.contextmanager
    def connected(self) -> Iterator[Ask]:
        settings = {
            "datafusion.execution.parquet.pushdown_filters": "true",
            "datafusion.execution.parquet.reorder_filters": "true",
            "datafusion.optimizer.enable_dynamic_filter_pushdown": self.dynamic_filters,
        }
        runtime = datafusion.RuntimeEnvBuilder()
        if self.memory_limit:
            runtime = runtime.with_fair_spill_pool(self.memory_limit)
        context = datafusion.SessionContext(datafusion.SessionConfig(settings), runtime)

        def ask(query: Query, literals: Literals) -> pa.Table:
            table = "_".join(["logs", *query.names()])
            if not context.table_exist(table):
                self.register(context, table, self.schema(tree(self.fields(query))))
            return context.sql(self.sql(query, literals, table)).to_arrow_table()

        yield ask

    def column(self, field: Field) -> str:
        root, *members = field.path.split(".")
        return f'"{root}"' + "".join(f"['{member}']" for member in members)

    def register(self, context: datafusion.SessionContext, table: str, schema: pa.Schema) -> None:
        source, folder = self.source, f"{self.source.root}/{self.source.folder.name}/"
        if source.endpoint:
            keys = {"access_key_id": KEY, "secret_access_key": SECRET}
            context.register_object_store(
                "s3://", AmazonS3(BUCKET, REGION, endpoint=source.endpoint, allow_http=True, **keys)
            )
        match source.format:
            case "json":
                gzip = "gzip" if source.suffix.endswith(".gz") else None
                context.register_json(table, folder, schema, file_extension=source.suffix, file_compression_type=gzip)
            case "csv":
                context.register_csv(table, folder, schema)
            case "text":
                options = datafusion.CsvReadOptions(
                    has_header=False, delimiter="\x01", quote="\x02", schema=schema, file_extension=source.suffix
                )
                context.register_csv(table, folder, options=options)
            case "parquet":
                context.register_parquet(table, folder, schema=None if source.uniform else schema)

    def schema(self, columns: Tree) -> pa.Schema:
        def type_of(node: "Field | Tree") -> pa.DataType:
            return (
                self.TYPES.get(node.type, pa.string_view()) if isinstance(node, Field) else pa.struct(self.schema(node))
            )

        return pa.schema({name: type_of(node) for name, node in columns.items()})


class DataFusionUnfiltered(DataFusion):
    name = "datafusion, filters off"
    dynamic_filters = "false"


PEERS: dict[str, type[Peer]] = {"duckdb": DuckDB, "clickhouse": ClickHouse, "datafusion": DataFusion}

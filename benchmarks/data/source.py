"""Files to query, with the schema that the peers are given."""

import contextlib
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

import duckdb

BUCKET = "bucket"

Scalar: TypeAlias = Literal["VARCHAR", "BIGINT", "DOUBLE", "TIMESTAMP", "VARCHAR[]", "JSON"]
Tree: TypeAlias = "dict[str, Field | Tree]"


@dataclass(frozen=True)
class Field:
    path: str
    type: Scalar
    optional: bool = False


@dataclass(frozen=True)
class Source:
    """To Leeway, `folder` is an index."""

    folder: Path
    format: Literal["json", "parquet", "csv", "text"]
    suffix: str
    fields: dict[str, Field]
    """By the names that queries use."""
    uniform: bool = True
    """Whether all Parquet files have the same schema."""
    endpoint: str = ""
    """Of the S3 server whose bucket is the folder's parent, if the files are to be read from there."""

    @property
    def root(self) -> str:
        return f"s3://{BUCKET}" if self.endpoint else str(self.folder.parent)

    @property
    def glob(self) -> str:
        return f"{self.root}/{self.folder.name}/*{self.suffix}"

    def bytes(self) -> int:
        return folder_bytes(self.folder)


def folder_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def tree(fields: Iterable[Field]) -> Tree:
    """The fields, nested by their paths."""
    root: Tree = {}
    for field in fields:
        *parents, leaf = field.path.split(".")
        node = root
        for parent in parents:
            child = node.setdefault(parent, {})
            assert isinstance(child, dict)
            node = child
        node[leaf] = field
    return root


def literal(text: object) -> str:
    """Text as an SQL string."""
    return "'" + str(text).replace("'", "''") + "'"


def duckdb_columns(fields: Iterable[Field]) -> str:
    def type_of(node: "Field | Tree") -> str:
        if isinstance(node, Field):
            return node.type
        return "STRUCT(" + ", ".join(f'"{name}" {type_of(child)}' for name, child in node.items()) + ")"

    return "{" + ", ".join(f"'{name}': '{type_of(node)}'" for name, node in tree(fields).items()) + "}"


def read_json(glob: object, fields: Iterable[Field]) -> str:
    # Without `records`, DuckDB would put the whole line in a lone column.
    return f"read_json({literal(glob)}, format='newline_delimited', records=true, columns={duckdb_columns(fields)})"


def made(folder: Path, fill: Callable[[duckdb.DuckDBPyConnection, Path], None]) -> Path:
    """The folder, filled if it is not there. An interrupted run leaves nothing that looks whole."""
    if not folder.exists():
        draft = folder.with_name(f"_{folder.name}")
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(draft)
        draft.mkdir(parents=True)
        with duckdb.connect() as db:
            fill(db, draft)
        draft.rename(folder)
    return folder

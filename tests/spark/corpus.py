"""Cases and their data.

A corpus is a folder with `data/` and `cases/*.jsonl`, or with `*.yaml` lists of cases, or one such list. A case has an
`id` and a `query`, and `ordered: false` if its rows may come in any order. One in a list also has `data`, a folder
beside the list, or `files`: each path with its text. `.gz` is compressed, and `.parquet` is made from JSON lines. In
place of a text, `{repeat, times, then}` writes a line many times with `#` as its number, and `{bytes}` is the text.
"""

import gzip
import io
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow.json
import pyarrow.parquet
import yaml

Data = Path | dict[str, Any]


@dataclass(frozen=True)
class Case:
    id: str
    query: str
    ordered: bool = True
    raw_only: bool = False


def groups(corpus: Path) -> Iterator[tuple[Data, list[Case]]]:
    """Cases, with the data that they share."""
    lines = [line for page in sorted(corpus.glob("cases/*.jsonl")) for line in page.read_text().split("\n") if line]
    yield corpus / "data", _cases([json.loads(line) for line in lines])
    for page in [corpus] if corpus.is_file() else sorted(corpus.glob("*.yaml")):
        for case in yaml.safe_load(page.read_text()):
            yield case.get("files") or page.parent / case["data"], _cases([case])


def write(data: Data, folder: Path) -> None:
    if isinstance(data, Path):
        shutil.copytree(data, folder, copy_function=shutil.copyfile)
        return
    for name, content in data.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = _text(content).encode()
        if isinstance(content, dict) and "bytes" in content:
            path.write_bytes(text)
        elif path.suffix == ".parquet":
            pyarrow.parquet.write_table(pyarrow.json.read_json(io.BytesIO(text)), path)
        else:
            path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)


def _cases(listed: list[dict[str, Any]]) -> list[Case]:
    kept = (case for case in listed if "skip" not in case)
    return [Case(case["id"], case["query"], case.get("ordered", True), case.get("raw_only", False)) for case in kept]


def _text(content: str | dict[str, Any]) -> str:
    if isinstance(content, str):
        return content
    if "bytes" in content:
        return str(content["bytes"])
    lines = [content["repeat"].replace("#", str(number)) for number in range(content["times"])]
    return "\n".join([*lines, content.get("then", "")])

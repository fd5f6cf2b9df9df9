"""Has another engine read what a contender wrote."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import deltalake
import duckdb
import pyarrow.compute as pc
import pyarrow.dataset

from bench.data import cached
from bench.job import SILT, Case


def data_files(table: Path) -> list[str]:
    """The live files of a Delta table, according to delta-rs, or else all Parquet files."""
    if (table / "_delta_log").exists():
        return [
            unquote(uri).removeprefix("file://") for uri in deltalake.DeltaTable(table).file_uris()
        ]
    return [str(path) for path in table.rglob("*.parquet")]


def _fingerprint(files: list[str], columns: Sequence[str]) -> list[int]:
    row = ", ".join(f'"{column}"' for column in columns)
    query = f"SELECT count(*), sum(hash({row})) FROM read_parquet($files, hive_partitioning=false)"
    return list(duckdb.execute(query, {"files": files}).fetchall()[0])


def _key_totals(files: list[str], key: str) -> list[int]:
    keys = pyarrow.dataset.dataset(files).to_table(columns=[key])[key]
    return [len(keys), pc.sum(keys).as_py()]


def holds_source(
    case: Case, contender: str, _: object = None, *, flat: bool = False, copies: int = 1
) -> None:
    """Silt's output must hash as the source does in every column, and a peer's in the key."""
    data = case.data
    source = [str(data.parquet())]
    if contender == SILT and copies == 1:
        columns = (data.flat_schema() if flat else data.schema()).names
        path = data.folder / f"fingerprint-{duckdb.__version__}-{len(columns)}.json"
        cached(path, lambda new: new.write_text(json.dumps(_fingerprint(source, columns))))
        expected, found = json.loads(path.read_text()), _fingerprint(data_files(case.out), columns)
    else:
        expected = [copies * total for total in _key_totals(source, data.key)]
        found = _key_totals(data_files(case.out), data.key)
    if found != expected:
        raise AssertionError(f"{contender} wrote other rows: {found} instead of {expected}")


def same_rows(contender: str, found: Any, expected: list[tuple[Any, ...]]) -> None:
    """Sums of floating-point numbers may differ in their last digits."""

    def close(a: Any, b: Any) -> bool:
        return bool(a == b or (isinstance(a, float) and math.isclose(a, b, rel_tol=1e-9)))

    pairs = zip(sorted(found), sorted(expected), strict=True)
    if not all(close(a, b) for ours, theirs in pairs for a, b in zip(ours, theirs, strict=True)):
        raise AssertionError(f"{contender} returned {found} instead of {expected}")

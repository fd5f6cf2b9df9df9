"""The TPC-H queries on Silt tables, against DuckDB on the generated files."""

import os
import subprocess
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest

import silt

QUERIES = Path(__file__).with_name("tpch.sql").read_text().split(";")[:-1]
SCALE = os.environ.get("SILT_TPCH_SCALE", "0.1")


def same(ours, theirs):
    # Spark's averages and quotients are decimals of at least six places, and DuckDB's are doubles.
    if isinstance(ours, Decimal) and isinstance(theirs, float):
        return float(ours) == pytest.approx(theirs, abs=1e-6, rel=1e-12)
    return ours == theirs


def test_all_queries(tmp_path):
    subprocess.run(
        ["tpchgen-cli", "parquet", "-s", SCALE, "--output-dir", tmp_path],
        check=True,
        capture_output=True,
    )
    session, reference = silt.connect(tmp_path / "warehouse"), duckdb.connect()
    for file in tmp_path.glob("*.parquet"):
        session.sql(f"CREATE TABLE {file.stem} AS SELECT * FROM parquet.`{file}`")
        reference.sql(f"CREATE VIEW {file.stem} AS FROM '{file}'")
    assert len(QUERIES) == 22
    for number, query in enumerate(QUERIES, 1):
        ours, theirs = session.sql(query).fetchall(), reference.sql(query).fetchall()
        assert len(ours) == len(theirs) > 0, f"query {number}"
        for our_row, their_row in zip(ours, theirs, strict=True):
            assert all(map(same, our_row, their_row)), f"query {number}: {our_row} != {their_row}"

"""Compaction of files that delta-rs wrote."""

from collections.abc import Callable

import deltalake
import polars as pl

from bench.checks import data_files, holds_source
from bench.data import link_tree
from bench.engines import (
    SNAPPY,
    RunSql,
    connect_duckdb,
    delta,
    duckdb_copy,
    polars_file,
    quoted,
    with_sql_engines,
)
from bench.job import DELTA_RS, DUCKDB, POLARS, Case, Job


def _check(case: Case, contender: str, _: object) -> None:
    holds_source(case, contender)
    if contender not in (POLARS, DUCKDB) and len(data_files(case.out)) != 1:
        raise AssertionError(f"{contender} left more than one file")


def _job(name: str, rows_per_file: int, target: float) -> Job:
    def files(case: Case) -> str:
        return str(case.data.delta(rows_per_file) / "*.parquet")

    def with_sql(case: Case, run: RunSql) -> Callable[[], object]:
        link_tree(case.data.delta(rows_per_file), case.out)
        return lambda: run(f"OPTIMIZE {delta(case.out)}")

    def with_polars(case: Case) -> Callable[[], object]:
        out = polars_file(case)
        return lambda: pl.scan_parquet(files(case)).sink_parquet(
            out, compression="snappy", maintain_order=False
        )

    def with_delta_rs(case: Case) -> Callable[[], object]:
        link_tree(case.data.delta(rows_per_file), case.out)
        return lambda: deltalake.DeltaTable(case.out).optimize.compact(
            target_size=1 << 30, writer_properties=SNAPPY
        )

    def with_duckdb(case: Case) -> Callable[[], object]:
        return duckdb_copy(connect_duckdb(), f"FROM {quoted(files(case))}", case.out)

    return Job(
        name,
        f"OPTIMIZE, files of {rows_per_file:,} rows",
        with_sql_engines(
            with_sql, {POLARS: with_polars, DUCKDB: with_duckdb, DELTA_RS: with_delta_rs}
        ),
        target,
        check=_check,
        prepare=files,
    )


JOBS = [_job("optimize-small", 3000, 2.5), _job("optimize-large", 100_000, 4)]

"""Reading: a point query on a Z-ordered table, and an aggregate over all rows."""

from collections.abc import Callable

import deltalake
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from bench.checks import data_files, same_rows
from bench.engines import RunSql, connect_duckdb, delta, quoted, with_sql_engines
from bench.job import DELTA_RS, DUCKDB, POLARS, SILT, Case, Job
from bench.jobs.appends import appended_by
from bench.jobs.zorder import ordered_by


def _point(case: Case) -> tuple[str, int]:
    column = case.data.zorder_by[0]
    rows = next(pq.ParquetFile(case.data.parquet()).iter_batches(10, columns=[column]))
    return column, rows[column].drop_null()[-1].as_py()


def _point_query(case: Case, table: str) -> str:
    column, value = _point(case)
    return f"SELECT {case.data.key}, {case.data.group_by} FROM {table} WHERE {column} = {value}"


# Every engine reads the table that Silt ordered, since its layout prunes best.
def _point_sql(case: Case, run: RunSql) -> Callable[[], object]:
    query = _point_query(case, delta(ordered_by(SILT, case)))
    return lambda: run(query)


def _point_polars(case: Case) -> Callable[[], object]:
    path, (column, value) = str(ordered_by(SILT, case)), _point(case)
    return lambda: (
        pl.scan_delta(path)
        .filter(pl.col(column) == value)
        .select(case.data.key, case.data.group_by)
        .collect()
        .rows()
    )


def _point_delta_rs(case: Case) -> Callable[[], object]:
    path, query = ordered_by(SILT, case), _point_query(case, "t")

    def run() -> object:
        reader = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(path)).execute(query)
        return [tuple(row.values()) for row in pa.table(reader).to_pylist()]

    return run


def _aggregate(case: Case, table: str) -> str:
    sums = ", ".join(f"sum({column})" for column in case.data.summed)
    return f"SELECT {case.data.group_by}, count(*), {sums} FROM {table} GROUP BY 1"


def _scan_sql(case: Case, run: RunSql) -> Callable[[], object]:
    query = _aggregate(case, delta(appended_by(SILT, case)))
    return lambda: run(query)


def _scan_duckdb(case: Case) -> Callable[[], object]:
    files = ", ".join(map(quoted, data_files(appended_by(SILT, case))))
    connection, query = connect_duckdb(), _aggregate(case, f"read_parquet([{files}])")
    return lambda: connection.execute(query).fetchall()


def _answers_as_source(query: Callable[[Case, str], str]) -> Callable[[Case, str, object], None]:
    def check(case: Case, contender: str, rows: object) -> None:
        expected = connect_duckdb().execute(query(case, quoted(case.data.parquet()))).fetchall()
        same_rows(contender, rows, expected)

    return check


JOBS = [
    Job(
        "selective-query",
        "Point query on a Z-ordered table, open to result",
        with_sql_engines(_point_sql, {POLARS: _point_polars, DELTA_RS: _point_delta_rs}),
        2,
        check=_answers_as_source(_point_query),
        prepare=lambda case: ordered_by(SILT, case),
    ),
    Job(
        "full-scan",
        "Full-scan aggregate",
        with_sql_engines(_scan_sql, {DUCKDB: _scan_duckdb}),
        1.1,
        at_most=True,
        check=_answers_as_source(_aggregate),
        prepare=lambda case: appended_by(SILT, case),
    ),
]

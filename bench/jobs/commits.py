"""The fixed costs: many tiny commits, and a whole process for one row."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import deltalake
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

from bench.checks import data_files, same_rows
from bench.engines import SNAPPY, connect_silt, create_table, delta
from bench.job import DELTA_RS, SILT, Case, Figure, Job

_COMMITS = 1000
_ROWS = 10


def _repeat(append: Callable[[], object]) -> Figure:
    seconds = []
    for _ in range(_COMMITS):
        start = time.perf_counter()
        append()
        seconds.append(time.perf_counter() - start)
    millis = [1000 * value for value in seconds]
    median, first, last = map(statistics.median, (millis, millis[:100], millis[-100:]))
    p99 = statistics.quantiles(millis, n=100)[98]
    note = f"median {median:.2f}, p99 {p99:.1f}, first 100 {first:.2f}, last 100 {last:.2f}"
    return Figure(statistics.mean(millis), note)


def _ten_rows(case: Case) -> pa.Table:
    rows = pa.table(next(pq.ParquetFile(case.data.parquet()).iter_batches(_ROWS)))
    create_table(case.out, rows.schema)
    deltalake.DeltaTable(case.out).alter.set_table_properties({"delta.checkpointInterval": "10"})
    return rows


def _commits_silt(case: Case) -> Callable[[], object]:
    rows, session = _ten_rows(case), connect_silt(case)
    return lambda: _repeat(lambda: session.write(delta(case.out), rows))


def _commits_delta_rs(case: Case) -> Callable[[], object]:
    rows = _ten_rows(case)
    table = deltalake.DeltaTable(case.out)
    return lambda: _repeat(
        lambda: deltalake.write_deltalake(table, rows, mode="append", writer_properties=SNAPPY)
    )


def _check_commits(case: Case, contender: str, _: object) -> None:
    rows = pyarrow.dataset.dataset(data_files(case.out)).count_rows()
    same_rows(contender, [(rows,)], [(_COMMITS * _ROWS,)])


def _process(case: Case, command: list[str]) -> Callable[[], object]:
    create_table(case.out, pa.schema([("id", pa.int64()), ("name", pa.string())]))
    return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


# arro3 comes with delta-rs, and loads much faster than pyarrow.
_DELTA_RS_SCRIPT = """
import sys
from arro3.core import Array, DataType, Table
from deltalake import write_deltalake
row = {"id": Array([1], DataType.int64()), "name": Array(["a"], DataType.string())}
write_deltalake(sys.argv[1], Table.from_pydict(row), mode="append")
"""


def _check_row(case: Case, contender: str, _: object) -> None:
    rows = pq.read_table(data_files(case.out)).to_pylist()
    same_rows(contender, [tuple(row.values()) for row in rows], [(1, "a")])


JOBS = [
    Job(
        "small-commits",
        "Ten-row append, mean of 1,000 with checkpoints",
        {SILT: _commits_silt, DELTA_RS: _commits_delta_rs},
        2,
        unit="ms",
        check=_check_commits,
        prepare=lambda case: case.data.parquet(),
        data_sets=("lineitem",),
        max_runs=1,
    ),
    Job(
        "whole-process",
        "One-row INSERT, whole process",
        {
            SILT: lambda case: _process(
                case, ["silt", "-c", f"INSERT INTO {delta(case.out)} VALUES (1, 'a')"]
            ),
            DELTA_RS: lambda case: _process(
                case, [sys.executable, "-c", _DELTA_RS_SCRIPT, str(case.out)]
            ),
        },
        2,
        check=_check_row,
        data_sets=(),
    ),
]

"""Ten times the usual size under silt.memoryLimit = 1GB, against the usual size."""

import functools
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa

from bench.checks import holds_source
from bench.data import cached, join_tables, link_tree
from bench.engines import connect_silt, create_table, delta
from bench.job import SILT, Case, Job

_COPIES = {SILT: 10, "At the usual size": 1}

# Sets up the output table, given the input, and returns the statement to time.
Statement = Callable[[Case, Path], str]


def _input(case: Case, copies: int) -> Path:
    source = case.data.delta(100_000)
    return cached(
        case.data.folder / f"copies-{copies}", lambda path: join_tables([source] * copies, path)
    )


def _insert(case: Case, source: Path) -> str:
    schema = case.data.schema().append(pa.field("part", pa.int32()))
    create_table(case.out, schema, ["part"])
    date = case.data.partition_source
    month = f"year({date}) * 100 + month({date})"
    return f"INSERT INTO {delta(case.out)} SELECT *, {month} FROM {delta(source)}"


def _optimize(case: Case, source: Path) -> str:
    return f"OPTIMIZE {delta(link_tree(source, case.out))}"


def _zorder(case: Case, source: Path) -> str:
    return f"{_optimize(case, source)} ZORDER BY ({', '.join(case.data.zorder_by)})"


def _job(name: str, title: str, statement: Statement) -> Job:
    def set_up(copies: int, case: Case) -> Callable[[], object]:
        session = connect_silt(case, {"silt.memoryLimit": "1GB"})
        text = statement(case, _input(case, copies))
        return lambda: session.sql(text)

    return Job(
        f"memory-{name}",
        f"{title} at ten times the size, in 1 GB",
        {contender: functools.partial(set_up, copies) for contender, copies in _COPIES.items()},
        13,
        at_most=True,
        check=lambda case, contender, _: holds_source(case, contender, copies=_COPIES[contender]),
        prepare=lambda case: [_input(case, copies) for copies in _COPIES.values()],
        data_sets=("lineitem",),
        max_runs=1,
        max_peak=1_500_000_000,
    )


JOBS = [
    _job("insert", "Partitioned INSERT", _insert),
    _job("optimize", "OPTIMIZE", _optimize),
    _job("zorder", "ZORDER BY", _zorder),
]

"""REPLACE WHERE, DELETE, UPDATE and MERGE of 1% of the rows, clustered and scattered."""

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import deltalake
import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from bench.checks import data_files
from bench.data import DataSet, cached, join_tables, link_tree, read_once
from bench.engines import SNAPPY, connect_silt, delta, quoted, sql_runner
from bench.job import DELTA_RS, SILT, SPARK, Case, Job

Timed = Callable[[], object]
_ROWS_PER_FILE = 100_000


@dataclass(frozen=True)
class Change:
    """Which rows change. The predicate means the same in every engine's SQL."""

    data: DataSet
    scattered: bool

    @property
    def name(self) -> str:
        return "scattered" if self.scattered else "clustered"

    @property
    def column(self) -> str:
        """The one that an update increases by 1."""
        return self.data.summed[0]

    def predicate(self) -> str:
        def middle() -> str:
            keys = self.data.table()[self.data.key]
            low, high = keys[len(keys) // 2], keys[len(keys) * 51 // 100]
            return f"{self.data.key} >= {low} AND {self.data.key} <= {high}"

        if self.scattered:
            return f"{self.data.key} % 101 = 7"
        path = self.data.folder / "middle.json"
        return str(
            json.loads(cached(path, lambda p: p.write_text(json.dumps(middle()))).read_text())
        )

    def source_file(self) -> Path:
        """Those rows, with the column increased."""

        def make(path: Path) -> None:
            increased = f"CAST({self.column} + 1 AS {self._column_type()}) AS {self.column}"
            source = f"FROM {quoted(self.data.parquet())} WHERE {self.predicate()}"
            rows = duckdb.sql(f"SELECT * REPLACE ({increased}) {source}")
            pq.write_table(rows.to_arrow_table().cast(self.data.schema()), path)

        return cached(self.data.folder / f"changed-{self.name}.parquet", make)

    def source(self) -> pa.Table:
        return read_once(self.source_file())

    def on(self) -> str:
        return " AND ".join(f"t.{key} = s.{key}" for key in self.data.unique_key)

    def _column_type(self) -> str:
        return str(duckdb.sql(f"SELECT {self.column} FROM {quoted(self.data.parquet())}").types[0])


def _table(case: Case) -> Path:
    return link_tree(case.data.delta(_ROWS_PER_FILE), case.out)


def _statement(kind: str, change: Change, table: str, source: str) -> str:
    return {
        "replace": f"INSERT INTO {table} REPLACE WHERE {change.predicate()} SELECT * FROM {source}",
        "delete": f"DELETE FROM {table} WHERE {change.predicate()}",
        "update": f"UPDATE {table} SET {change.column} = {change.column} + 1 "
        f"WHERE {change.predicate()}",
        "merge": f"MERGE INTO {table} t USING {source} s ON {change.on()} "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
    }[kind]


def _silt(kind: str, scattered: bool, case: Case) -> Timed:
    change, session = Change(case.data, scattered), connect_silt(case)
    text, source = _statement(kind, change, delta(_table(case)), "changed"), change.source()
    return lambda: session.sql(text, tables={"changed": source})


def _spark(kind: str, scattered: bool, case: Case) -> Timed:
    change, run = Change(case.data, scattered), sql_runner(SPARK, case)
    text = _statement(kind, change, delta(_table(case)), f"parquet.`{change.source_file()}`")
    return lambda: run(text)


def _delta_rs(kind: str, scattered: bool, case: Case) -> Timed:
    change, path = Change(case.data, scattered), _table(case)
    predicate, source, column = change.predicate(), change.source(), change.column
    table = functools.partial(deltalake.DeltaTable, path)
    runs: dict[str, Timed] = {
        "replace": lambda: deltalake.write_deltalake(
            path, source, mode="overwrite", predicate=predicate, writer_properties=SNAPPY
        ),
        "delete": lambda: table().delete(predicate, writer_properties=SNAPPY),
        "update": lambda: table().update(
            {column: f"{column} + 1"}, predicate=predicate, writer_properties=SNAPPY
        ),
        # Without streaming, it can skip files by the source's keys.
        "merge": lambda: (
            table()
            .merge(source, change.on(), "s", "t", writer_properties=SNAPPY, streamed_exec=False)
            .when_matched_update_all()
            .when_not_matched_insert_all()
            .execute()
        ),
    }
    return runs[kind]


def _check(kind: str, scattered: bool, case: Case, contender: str, _result: object) -> None:
    """Silt's rows must hash as expected in every column, and a peer's in two."""
    change = Change(case.data, scattered)
    columns = case.data.schema().names if contender == SILT else [case.data.key, change.column]
    fingerprint = f"SELECT count(*), sum(hash({', '.join(columns)})) FROM "
    changed = "" if kind == "delete" else f" UNION ALL FROM {quoted(change.source_file())}"
    rows = f"(FROM {quoted(case.data.parquet())} WHERE NOT ({change.predicate()}){changed})"
    expected = cached(
        case.data.folder
        / f"changed-{change.name}-{bool(changed)}-{len(columns)}-{duckdb.__version__}",
        lambda path: path.write_text(str(duckdb.sql(fingerprint + rows).fetchall())),
    ).read_text()
    found = str(duckdb.sql(f"{fingerprint} read_parquet({data_files(case.out)})").fetchall())
    if found != expected:
        raise AssertionError(f"{contender} left other rows: {found} instead of {expected}")


def _job(kind: str, title: str, scattered: bool) -> Job:
    spread = "scattered" if scattered else "clustered"
    return Job(
        f"{kind}-{spread}",
        f"{title}, 1% of rows, {spread}",
        {
            name: functools.partial(contender, kind, scattered)
            for name, contender in {SILT: _silt, DELTA_RS: _delta_rs, SPARK: _spark}.items()
        },
        3,
        check=functools.partial(_check, kind, scattered),
        prepare=lambda case: (
            case.data.delta(_ROWS_PER_FILE),
            Change(case.data, scattered).source_file(),
        ),
        max_memory_share=None if kind == "replace" else 0.5,
    )


def _large_table(case: Case) -> Path:
    source = case.data.delta(_ROWS_PER_FILE)
    return cached(case.data.folder / "copies-10", lambda path: join_tables([source] * 10, path))


def _few_rows(case: Case) -> pa.Table:
    """A thousand from all over the data. Each matches a row in each of the ten copies."""
    rows = Change(case.data, scattered=True).source()
    return rows.take(list(range(0, rows.num_rows, rows.num_rows // 1000))[:1000])


def _merge_into_large(copies: int, case: Case) -> Timed:
    session = connect_silt(case)
    table = link_tree(_large_table(case), case.out) if copies > 1 else _table(case)
    text = _statement("merge", Change(case.data, scattered=True), delta(table), "changed")
    source = _few_rows(case)
    return lambda: session.sql(text, tables={"changed": source}).fetchall()


def _check_large(_case: Case, contender: str, result: object) -> None:
    rows = 10_000 if contender == SILT else 1000
    assert result == [(rows, rows, 0, 0)], result


JOBS = [
    *(
        _job(kind, title, scattered)
        for kind, title in {
            "replace": "REPLACE WHERE",
            "delete": "DELETE",
            "update": "UPDATE",
            "merge": "MERGE",
        }.items()
        for scattered in (False, True)
    ),
    Job(
        "memory-merge",
        "MERGE of 1,000 scattered rows into 60 million",
        {
            SILT: functools.partial(_merge_into_large, 10),
            "At the usual size": functools.partial(_merge_into_large, 1),
        },
        13,
        at_most=True,
        check=_check_large,
        prepare=lambda case: (_large_table(case), _few_rows(case)),
        data_sets=("lineitem",),
        max_runs=1,
        max_peak=1_500_000_000,
    ),
]

"""The Python front end."""

import pickle
import subprocess
import sys
import threading
from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import silt


@pytest.mark.parametrize(
    ("value", "sql_type"),
    [
        (None, "void"),
        (True, "boolean"),
        (3, "int"),
        (-(2**63), "bigint"),
        (2**64, "decimal(20,0)"),
        (Decimal("0.05"), "decimal(2,2)"),
        (1.5, "double"),
        ("'; DROP TABLE t; --\0北", "string"),
        (b"\x00\xff", "binary"),
        (date(1, 1, 1), "date"),
        (datetime(2025, 3, 1, 8, 0, 0, 1), "timestamp_ntz"),
        (datetime(1969, 3, 1, 8, 0, 0, 1, UTC), "timestamp"),
    ],
)
def test_a_parameter_comes_back_as_it_went_in(session, value, sql_type):
    result = session.sql("SELECT :v AS v", args={"v": value})
    assert (result.columns, result.types, result.fetchall()) == (["v"], [sql_type], [(value,)])


def test_nested_values_are_lists_and_dicts(session):
    result = session.sql("SELECT array(1, NULL), map('a', named_struct('b', 2)), map(array(1), 2)")
    assert result.fetchall() == [([1, None], {"a": {"b": 2}}, [([1], 2)])]


@pytest.mark.parametrize("zone", ["Asia/Shanghai", "+08:00"])
def test_timestamps_are_in_the_session_zone(tmp_path, zone):
    session = silt.connect(tmp_path, {"spark.sql.session.timeZone": zone})
    ((value,),) = session.sql("SELECT TIMESTAMP '2025-03-01 00:00:00Z'").fetchall()
    assert value.isoformat() == "2025-03-01T08:00:00+08:00"


@pytest.mark.parametrize("make", [pa.table, pa.record_batch, pl.DataFrame, pd.DataFrame])
def test_frames_go_in_and_come_out(session, make):
    columns = {"k": [1, 2], "s": ["a", "a string too long to be inlined"]}
    session.write("t", make(columns))
    result = session.sql(
        "SELECT * FROM t INTERSECT SELECT * FROM df ORDER BY k", tables={"df": make(columns)}
    )
    assert result.to_arrow().to_pydict() == columns
    assert result.to_polars().to_dict(as_series=False) == columns
    assert result.to_pandas().to_dict("list") == columns


@pytest.mark.parametrize(
    ("call", "error_class"),
    [
        (lambda s: s.write("t", [1, 2]), "INVALID_ARROW_DATA"),
        (lambda s: s.write("t", pa.chunked_array([[1]])), "INVALID_ARROW_DATA"),
        (lambda s: s.write("t", pa.table({"x": [1]}), mode="merge"), "INVALID_SAVE_MODE"),
        (lambda s: s.sql("SELECT :v", args={"v": [1]}), "INVALID_SQL_ARG"),
        (lambda s: s.sql("SELECT :v", args={"v": Decimal("NaN")}), "INVALID_SQL_ARG"),
        (lambda s: s.sql("SELECT DATE '0000-01-01'").fetchall(), "DATETIME_OVERFLOW"),
    ],
)
def test_bad_arguments_raise_with_a_class(session, call, error_class):
    with pytest.raises(silt.Error) as caught:
        call(session)
    assert caught.value.error_class == error_class


def test_an_error_has_its_position_and_survives_pickling(session):
    with pytest.raises(silt.Error) as caught:
        session.sql("SELECT 1 FROM\n  nowhere")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.error_class, error.position) == ("TABLE_OR_VIEW_NOT_FOUND", (2, 3))
    assert str(error).startswith("[TABLE_OR_VIEW_NOT_FOUND] ")


def test_another_thread_runs_during_a_statement_and_can_cancel_it(session):
    started, cancelled = threading.Event(), threading.Event()
    batch = pa.record_batch({"x": [1]})

    def batches():
        started.set()
        cancelled.wait()
        yield batch

    canceller = threading.Thread(target=lambda: (started.wait(), session.cancel(), cancelled.set()))
    canceller.start()
    with pytest.raises(silt.Error, match="OPERATION_CANCELED"):
        session.write("t", pa.RecordBatchReader.from_batches(batch.schema, batches()))
    canceller.join()
    assert session.sql("SHOW TABLES").fetchall() == []


def test_it_needs_no_other_package(tmp_path):
    script = (
        "import silt, sys; print(silt.connect().sql('SELECT 1.5 AS x'), 'pyarrow' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output == "+-----+\n|   x |\n+-----+\n| 1.5 |\n+-----+ False\n"

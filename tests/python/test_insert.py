"""What SQL files cannot show of INSERT: the log that it writes, and its inputs from Python."""

import json
from pathlib import Path

import deltalake
import pyarrow as pa
import pytest

import silt


def last_commit(path):
    file = max(Path(path, "_delta_log").glob("*.json"))
    actions = {}
    for line in file.read_text().splitlines():
        for kind, action in json.loads(line).items():
            actions.setdefault(kind, []).append(action)
    return actions


def rows(path):
    return sorted(
        (
            tuple(row.values())
            for row in deltalake.DeltaTable(path).to_pyarrow_table(engine="datafusion").to_pylist()
        ),
        key=str,
    )


def error_class(call, *args, **kwargs):
    with pytest.raises(silt.Error) as caught:
        call(*args, **kwargs)
    return caught.value.error_class


@pytest.fixture
def table(tmp_path):
    return f"delta.`{tmp_path}`"


def test_replace_where_reads_only_the_files_that_may_match(session, table, tmp_path):
    session.sql(f"CREATE TABLE {table} (n INT)")
    files = []
    for values in ("(1), (2)", "(10), (11)", "(12), (30)"):
        session.sql(f"INSERT INTO {table} VALUES {values}")
        files.append(tmp_path / last_commit(tmp_path)["add"][0]["path"])
    kept = files[0].read_bytes()
    files[0].unlink()
    files[1].unlink()
    session.sql(f"INSERT INTO {table} REPLACE WHERE n BETWEEN 10 AND 20 VALUES (15)")
    files[0].write_bytes(kept)

    assert rows(tmp_path) == [(1,), (15,), (2,), (30,)]
    info = last_commit(tmp_path)["commitInfo"][0]
    assert info["operationParameters"]["predicate"] == "n BETWEEN 10 AND 20"
    counts = {
        "numDeletedRows": "3",
        "numCopiedRows": "1",
        "numOutputRows": "2",
        "numRemovedFiles": "2",
        "numFiles": "2",
    }
    assert counts.items() <= info["operationMetrics"].items()


def test_partition_values_are_raw_in_the_log_and_escaped_in_paths(session, table, tmp_path):
    values = ["x/y", "/lead", "50%", "a%20b", "a b", "k=v", "a+b", "why?", "北京", "NULL", None]
    session.write(table, pa.table({"id": range(len(values)), "p": values}), partition_by=["p"])
    assert {add["partitionValues"]["p"] for add in last_commit(tmp_path)["add"]} == set(values)
    assert rows(tmp_path) == sorted(enumerate(values), key=str)


def test_timestamp_partition_values_are_written_in_utc(session, table, tmp_path):
    session.sql("SET TIME ZONE 'Asia/Shanghai'")
    session.sql(
        f"CREATE TABLE {table} PARTITIONED BY (p) "
        "AS SELECT 1 AS id, TIMESTAMP'2025-01-01 08:00:00' AS p"
    )
    assert last_commit(tmp_path)["add"][0]["partitionValues"] == {
        "p": "2025-01-01T00:00:00.000000Z"
    }


def test_a_value_that_is_too_large_names_its_column_and_leaves_no_file(session, table, tmp_path):
    session.sql(f"CREATE TABLE {table} (price DECIMAL(4,1))")
    with pytest.raises(silt.Error, match="price"):
        session.sql(f"INSERT INTO {table} SELECT if(id = 999999, 12345.6, 1.5) FROM range(1000000)")
    assert [path.name for path in tmp_path.iterdir()] == ["_delta_log"]
    assert deltalake.DeltaTable(tmp_path).version() == 0


@pytest.mark.parametrize("mode", ["append", "overwrite"])
def test_evolution_changes_only_the_new_column(session, table, tmp_path, mode):
    session.sql(f"""CREATE TABLE {table}
                    (Id INT COMMENT 'key', twice INT GENERATED ALWAYS AS (Id * 2), p VARCHAR(3))
                    PARTITIONED BY (p) TBLPROPERTIES (team = 'data')""")
    (before,) = last_commit(tmp_path)["metaData"]
    session.write(
        table,
        pa.table({"ID": [1], "p": ["a"], "note": ["n"]}),
        mode=mode,
        options={"mergeSchema": True},
    )
    (after,) = last_commit(tmp_path)["metaData"]
    old_fields, new_fields = (
        json.loads(metadata.pop("schemaString"))["fields"] for metadata in (before, after)
    )
    assert before == after
    assert new_fields == [
        *old_fields,
        {"name": "note", "type": "string", "nullable": True, "metadata": {}},
    ]
    assert rows(tmp_path) == [(1, 2, "a", "n")]


def test_writer_options(session, table, tmp_path):
    def write(keys, **kwargs):
        return session.write(
            table, pa.table({"k": keys, "p": [key % 2 for key in keys]}), **kwargs
        ).fetchall()

    for version in (1, 1, 2):
        write([version], partition_by=["p"], options={"txnAppId": "job", "txnVersion": version})
    assert rows(tmp_path) == [(1, 1), (2, 0)]
    write([3], mode="overwrite", options={"partitionOverwriteMode": "dynamic"})
    write([2, 4], mode="overwrite", options={"replaceUsing": "k"})
    write([5], mode="overwrite", replace_where="k > 3")
    assert rows(tmp_path) == [(2, 0), (3, 1), (5, 1)]
    assert (
        error_class(write, [1], mode="overwrite", replace_where="k > 3")
        == "DELTA_REPLACE_WHERE_MISMATCH"
    )
    assert error_class(write, [1], options={"mergeSchem": True}) == "INVALID_OPTIONS"
    assert (
        error_class(write, [1], options={"txnAppId": "job"})
        == "DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS"
    )
    assert error_class(write, [1], partition_by=["k"]) == "DELTA_METADATA_MISMATCH"
    session.write(
        table, pa.table({"other": ["x"]}), mode="overwrite", options={"overwriteSchema": True}
    )
    assert rows(tmp_path) == [("x",)]


def test_a_first_write_keeps_to_its_predicate(session, table):
    data = pa.table({"k": [1, 9]})
    assert (
        error_class(session.write, table, data, mode="overwrite", replace_where="k < 5")
        == "DELTA_REPLACE_WHERE_MISMATCH"
    )


def test_parameters_stay_values(session):
    text = "'); DROP TABLE t; -- \\ $0 \0 \u00a0"
    session.sql("CREATE TABLE IDENTIFIER(:name) (s STRING)", args={"name": "default.t"})
    session.sql("INSERT INTO t SELECT :text FROM range(1)", args={"text": text})
    assert session.sql("SELECT s FROM t WHERE s = :text", args={"text": text}).fetchall() == [
        (text,)
    ]
    assert (
        error_class(
            session.sql, "SELECT * FROM IDENTIFIER(:name)", args={"name": "t; DROP TABLE t"}
        )
        == "PARSE_SYNTAX_ERROR"
    )


def test_a_stream_can_be_read_twice_and_kept_in_a_view(session):
    def stream():
        return pa.table({"n": [1, 2]}).to_reader()

    assert session.sql("SELECT count(*) FROM s, s AS other", tables={"s": stream()}).fetchall() == [
        (4,)
    ]
    session.sql("CREATE TEMPORARY VIEW v AS SELECT n FROM s", tables={"s": stream()})
    assert [session.sql("SELECT sum(n) FROM v").fetchall() for _ in range(2)] == [[(3,)]] * 2

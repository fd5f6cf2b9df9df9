"""Runs libFuzzer on each target of tests/tools/fuzz.cc, from seeds that are valid input."""

import itertools
import json
import os
import re
import struct
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import silt
from support.data_files import actions, commits
from support.sql_file import SQL_TESTS, read_records

# The columns of Columns() in fuzz.cc.
ROWS = """
SELECT id % 2 = 0 flag, CAST(id AS TINYINT) tiny, nullif(CAST(id AS INT), 3) n, id * 99999999 big,
  CAST(id / 3 AS FLOAT) x, id / 7 y, CAST(id AS DECIMAL(9,2)) price,
  CAST(-id AS DECIMAL(38,10)) wide, DATE'2020-01-02' `day`, TIMESTAMP'2020-01-02 03:04:05.678' `at`,
  TIMESTAMP_NTZ'1969-12-31 23:59:59' `local`, repeat('é', CAST(id % 4 AS INT)) text, X'00FF' raw,
  named_struct('a', CAST(id AS INT), 'b', 'x') point, if(id = 2, NULL, array(1, NULL, 3)) list,
  map('k', CAST(id AS INT)) pairs
FROM range(20)"""
Z85 = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    session = silt.connect(warehouse := tmp_path_factory.mktemp("seeds"))
    session.sql(f"CREATE TABLE t AS {ROWS}")
    session.sql(f"INSERT OVERWRITE t {ROWS}")
    session.sql("ALTER TABLE t CLUSTER BY (n)")
    session.sql("ALTER TABLE t SET TBLPROPERTIES (delta.columnMapping.mode = 'name')")
    return warehouse / "t"


def of_kind(table, kind):
    return [action for commit in commits(table) for action in actions(commit, kind)]


def statements(table):
    return [
        record.sql for path in sorted(SQL_TESTS.rglob("*.test")) for record in read_records(path)
    ]


def log_lines(table):
    vector = {"storageType": "u", "pathOrInlineDv": "a" * 20, "offset": 1, "sizeInBytes": 9}
    add = of_kind(table, "add")[0] | {"partitionValues": {"p": "a", "q": None}, "baseRowId": 1}
    rare = [
        {"add": add | {"deletionVector": vector | {"cardinality": 2}, "tags": {"a": "b"}}},
        {"txn": {"appId": "a", "version": 1, "lastUpdated": 2}},
        {"cdc": {"path": "c", "partitionValues": {}, "size": 1, "dataChange": False}},
    ]
    return [json.dumps(action) for action in itertools.chain(rare, *commits(table))]


def partition_values(table):
    moment = "2020-01-02 03:04:05.678"
    texts = ["true", "-12", "7", "9" * 18, "1.5E10", "NaN", "1.25", "-1E+3", "2020-01-02"]
    texts += [moment.replace(" ", "T") + "Z", moment, "é", "\x01ÿ"]
    return [chr(column) + text for column, text in enumerate(texts)]


def deletion_vectors(table):
    listed = struct.pack("<IIHHI3H", 12346, 1, 0, 2, 16, 1, 5, 900)
    run = struct.pack("<HHBHHHHH", 12347, 0, 1, 0, 2, 1, 7, 2)
    for bitmap in (listed, run):
        portable = struct.pack("<IQI", 1681511377, 1, 0) + bitmap
        native = struct.pack("<III", 1681511376, 1, len(bitmap)) + bitmap
        for payload in (portable, native):
            words = struct.iter_unpack(">I", payload + bytes(-len(payload) % 4))
            yield b"\3" + bytes(Z85[w // 85**i % 85] for (w,) in words for i in (4, 3, 2, 1, 0))


def parquet_files(table):
    """Without checksums, which would stop most damage before it reaches the decoders."""
    rows = pq.read_table(next(table.glob("*.parquet")))
    for codec, dictionary, version in itertools.product(["none", "snappy"], [0, 1], ["1.0", "2.0"]):
        pq.write_table(
            rows,
            out := pa.BufferOutputStream(),
            compression=codec,
            use_dictionary=bool(dictionary),
            column_encoding=None if dictionary else {"flag": "PLAIN"},
            data_page_version=version,
            store_schema=False,
            store_decimal_as_integer=bool(dictionary),
        )
        yield out.getvalue().to_pybytes()


SEEDS = {
    "sql": statements,
    "actions": log_lines,
    "schema": lambda table: [metadata["schemaString"] for metadata in of_kind(table, "metaData")],
    "statistics": lambda table: [add["stats"] for add in of_kind(table, "add")],
    "partition_value": partition_values,
    "deletion_vector": deletion_vectors,
    "parquet": parquet_files,
}


@pytest.mark.parametrize("target", SEEDS)
def test_any_input_is_parsed_or_refused(table, tmp_path, trials, target):
    (corpus := tmp_path / "corpus").mkdir()
    for number, seed in enumerate(SEEDS[target](table)):
        (corpus / str(number)).write_bytes(seed if isinstance(seed, bytes) else seed.encode())
    length = f"-max_total_time={trials.seconds}" if trials.seconds else "-runs=5000"
    options = [f"-seed={trials.seed}", "-timeout=20", "-malloc_limit_mb=65536", "-verbosity=0"]
    # A direct child would inherit this process's peak memory, and take it for its own.
    in_shell = ["sh", "-c", '"$@"; exit $?', "sh"]
    done = subprocess.run(
        [*in_shell, "silt_fuzz", length, *options, "-print_final_stats=1", corpus],
        cwd=tmp_path,
        env=os.environ | {"SILT_FUZZ_TARGET": target},
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, f"The input is in {tmp_path}.\n{done.stderr[-6000:]}"
    trials.counts["inputs"] = int(re.search(r"executed_units: (\d+)", done.stderr)[1])

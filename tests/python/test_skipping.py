"""How many files a query reads. Other tests check that skipping loses no rows."""

import pytest

import silt

FILES = 12


@pytest.fixture(scope="module")
def one_row_per_file(tmp_path_factory):
    session = silt.connect(tmp_path_factory.mktemp("warehouse"))
    session.sql(
        "CREATE TABLE t (k INT, ts TIMESTAMP, d DATE, s STRUCT<a: STRING>, p STRING) "
        "PARTITIONED BY (p)"
    )
    for k in range(FILES):
        day = f"{2020 + k // 4}-0{1 + k % 4}-10"
        session.sql(
            f"INSERT INTO t VALUES ({k}, '{day} 08:00:00', '{day}', struct('{k}x'), 'p{k % 3}')"
        )
    return session


@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
@pytest.mark.parametrize(
    ("rest", "count"),
    [
        ("WHERE k IN (1, 7, 50)", 2),
        ("WHERE k > 9.5", 2),
        ("WHERE s.a LIKE '11%'", 1),
        ("WHERE CAST(ts AS DATE) = '2020-02-10'", 1),
        ("WHERE d > TIMESTAMP'2022-03-15 10:00:00'", 1),
        ("WHERE year(ts) = 2021", 4),
        ("WHERE date_trunc('MONTH', ts) = '2021-03-01'", 1),
        ("WHERE upper(p) = 'P1'", 4),
        ("JOIN (SELECT CAST(id * 9 AS INT) AS j FROM range(2)) ON k = j", 2),
    ],
)
def test_only_the_files_with_a_match_are_read(one_row_per_file, zone, rest, count):
    one_row_per_file.sql(f"SET TIME ZONE '{zone}'")
    (scan,) = one_row_per_file.sql(f"EXPLAIN ANALYZE SELECT k FROM t {rest}").to_arrow().to_pylist()
    assert (scan["files_read"], scan["result_rows"]) == (count, count)

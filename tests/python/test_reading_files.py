"""Files as people save them load like clean ones, and malformed ones name the cause."""

import datetime
import gzip
import math
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import silt

CLEAN = 'id,name,day,zip\n1,Ann,2024-01-31,01234\n2,"Bo, Jr",2024-02-01,98765\n'
ROWS = [
    (1, "Ann", datetime.date(2024, 1, 31), "01234"),
    (2, "Bo, Jr", datetime.date(2024, 2, 1), "98765"),
]
SCHEMA = ", schema => 'id INT, name STRING, day DATE, zip STRING'"


def read(session, folder, text, options=""):
    (folder / "data.csv").write_bytes(text.encode())
    return session.sql(f"SELECT * FROM read_files('{folder}'{options})").fetchall()


@pytest.mark.parametrize("options", ["", SCHEMA])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("; ", ", "),
        CLEAN.replace("id,name", "ID,Name"),
        "Customers, 2024\n\n" + CLEAN,
        "Customers,,,\n,,,\n" + CLEAN + ",,,\n\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("-", "/"),
        CLEAN.replace(",", ", ").replace(",  ", ", "),
    ],
)
def test_saved_forms_give_the_same_rows(session, tmp_path, text, options):
    assert read(session, tmp_path, text, options) == ROWS
    session.sql("CREATE TABLE t (id INT, name STRING, day DATE, zip STRING)")
    session.sql(f"COPY INTO t FROM '{tmp_path}' FILEFORMAT = CSV")
    assert session.sql("SELECT * FROM t ORDER BY id").fetchall() == ROWS


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (CLEAN + "3,Cy\n", "", "data.csv, line 4 has 2 fields"),
        (CLEAN + "3,Cy,2024-01-01,1,extra\n", "", "line 4 has 5 fields"),
        (
            CLEAN + "1.5,Cy,2024-01-01,1\n",
            SCHEMA,
            "'1.5' is malformed for the INT column id.*data.csv, line 4",
        ),
        (
            CLEAN + '3,"x\nx",2024-01-01,x\n\nx,Cy,2024-01-01,1\n',
            SCHEMA,
            "column id.*data.csv, line 7",
        ),
        ("a;b\n1,234;x\n", ", schema => 'a DOUBLE, b STRING'", "decimalSeparator"),
        ("id,day\n1,01/02/2024\n", "", "dateFormat"),
        ("name\nann\nbob\nSmith, J\nDoe, J\nRoe, R\n", "", "skipRows"),
        ("id,,\n1,a,b\n2,c,d\n", "", "skipRows"),
        ("1,2\n3,4\n", ", schema => 'a INT, b INT'", "header to false"),
        ('a,b\n1,"x\n2,y\n', "", "data.csv, line 2"),
        (CLEAN + "3,Cy,45322,1\n", SCHEMA, "'45322' is malformed for the DATE column day"),
        (CLEAN, ", schema => 'name STRING, key INT, day DATE, zip STRING'", "do not match"),
        (CLEAN, ", heder => true", "Did you mean header"),
    ],
)
def test_malformed_files_name_the_cause(session, tmp_path, text, options, cause):
    with pytest.raises(silt.Error, match=cause):
        read(session, tmp_path, text, options)


def test_a_late_fraction_is_not_rounded_into_an_inferred_integer(session, tmp_path):
    with pytest.raises(silt.Error, match=r"1\.5"):
        read(session, tmp_path, "a,b\n" + "1,2\n" * 100_000 + "1.5,2\n")


def test_patterns_nulls_and_compression(session, tmp_path):
    (tmp_path / "more.csv.gz").write_bytes(gzip.compress(b"day,n\n03/02/2024,1\n"))
    rows = read(
        session,
        tmp_path,
        "day,n\n01/02/2024,NA\n",
        ", dateFormat => 'dd/MM/yyyy', nullValue => 'NA', schema => 'n INT, day DATE'",
    )
    assert rows == [(None, datetime.date(2024, 2, 1)), (1, datetime.date(2024, 2, 3))]


def test_files_may_differ_in_layout_but_not_in_columns(session, tmp_path):
    (tmp_path / "other [1].csv").write_text("Prices\nB;a\n2,5;1\n")
    (tmp_path / "empty.csv").touch()
    assert sorted(read(session, tmp_path, "a,b\n3,4\n")) == [(1, 2.5), (3, 4.0)]
    with pytest.raises(silt.Error, match="mergeSchema"):
        read(session, tmp_path, "a,c\n3,4\n")
    assert len(read(session, tmp_path, "a,c\n3,4\n", ", mergeSchema => true")[0]) == 3


def test_whole_numbers_with_a_point_are_integers(session, tmp_path):
    assert read(session, tmp_path, "a,b\n1.0,1\n,2\n", ", schemaHints => 'a INT'") == [
        (1, 1),
        (None, 2),
    ]


def test_numbers_too_long_for_a_double_stay_text(session, tmp_path):
    assert read(session, tmp_path, f"a,b\n{10**20 + 1},1\n") == [(str(10**20 + 1), 1)]


def test_late_json_keys_and_fractions_are_kept_or_reported(session, tmp_path):
    (tmp_path / "a.json").write_text('{"n": 1}\n' * 50_000 + '{"m": 1.5, "n": 1.5, "late": true}\n')
    rows = session.sql(f"SELECT n, late FROM json.`{tmp_path}` WHERE n > 1").fetchall()
    assert rows == [(1.5, True)]
    with pytest.raises(silt.Error, match=r"column n.*a\.json, line 50001"):
        session.sql(f"SELECT * FROM read_files('{tmp_path}', schema => 'n INT')")


def test_a_failed_load_records_no_file_and_a_changed_file_gets_a_notice(session, tmp_path):
    session.sql("CREATE TABLE t (a INT, b INT)")
    copy = f"COPY INTO t FROM '{tmp_path}' FILEFORMAT = CSV"
    (tmp_path / "1.csv").write_text("a,b\n1,1\n")
    (tmp_path / "2.csv").write_text("a,b\n2,2\nx,3\n")
    with pytest.raises(silt.Error, match=r"2\.csv, line 3"):
        session.sql(copy)
    (tmp_path / "2.csv").write_text("a,b\n2,2\n")
    assert session.sql(copy).fetchall() == [(2, 2, 0)]
    (tmp_path / "2.csv").write_text("a,b\n2,2\n3,3\n")
    again = session.sql(copy)
    assert again.fetchall() == [(0, 0, 0)]
    assert "2.csv" in again.notices[0]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.csv.gz", "gzip"), ("a.csv.zst", "zstd"), ("a.json.gz", "gzip")]
)
def test_a_compressed_file_that_is_cut_short_is_refused(session, tmp_path, name, codec):
    whole = pa.compress(
        "".join(f'{{"a":{i}}}\n' for i in range(100_000)).encode(), codec, asbytes=True
    )
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(silt.Error, match=f"FAILED_READ_FILE.*{name}"):
        session.sql(f"SELECT * FROM read_files('{tmp_path}')")


def test_a_field_of_megabytes(session, tmp_path):
    assert read(session, tmp_path, f"a,b\n1,{'x' * 3_000_000}\n") == [(1, "x" * 3_000_000)]


def test_json_keys_match_in_any_case_and_numbers_keep_their_digits(session, tmp_path):
    (tmp_path / "a.json").write_text(
        '[{"id": 1, "d": 12345678901234567.89, "s": {"x": [0.123456789012345678, null]},'
        ' "m": {"k": 2}},\n'
        ' {"ID": 2, "d": null, "s": null, "f": NaN, "id_2": "kept"}]'
    )
    assert session.sql(f"SELECT * FROM json.`{tmp_path}`").columns == [
        "id",
        "d",
        "s",
        "m",
        "f",
        "id_2",
    ]
    session.sql(
        "CREATE TABLE t (id INT, d DECIMAL(20,2), s STRUCT<X: ARRAY<DECIMAL(38,18)>>, "
        "m MAP<STRING, INT>, f DOUBLE, id_2 STRING)"
    )
    session.sql(f"COPY INTO t FROM '{tmp_path}' FILEFORMAT = JSON")
    first, second = session.sql("SELECT * FROM t ORDER BY id").fetchall()
    exact = Decimal("12345678901234567.89"), {"X": [Decimal("0.123456789012345678"), None]}
    assert first == (1, *exact, {"k": 2}, None, None)
    assert second[:4] == (2, None, None, None) and math.isnan(second[4]) and second[5] == "kept"


@pytest.mark.parametrize(
    "record", ['{"s": {"x": 1.5}}', '{"a": [2.7]}', '{"a": 1}', '{"s": 1, "S": 2}', "3"]
)
def test_json_that_does_not_fit_is_refused(session, tmp_path, record):
    (tmp_path / "a.json").write_text('{"s": {"x": 4}, "a": [5]}\n' + record + "\n")
    with pytest.raises(silt.Error, match=r"a\.json, line 2"):
        session.sql(
            f"SELECT * FROM read_files('{tmp_path}', schema => 's STRUCT<x: INT>, a ARRAY<INT>')"
        )


def test_parquet_files_with_exact_and_floating_numbers_are_not_mixed(session, tmp_path):
    pq.write_table(pa.table({"n": [2**53 + 1]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"N": [1.5]}), tmp_path / "b.parquet")
    with pytest.raises(silt.Error, match="CANNOT_MERGE_SCHEMAS"):
        session.sql(f"SELECT * FROM parquet.`{tmp_path}`")


@pytest.mark.parametrize("kind", ["DOUBLE", "DECIMAL(9,2)", "DECIMAL(30,2)", "INT"])
@pytest.mark.parametrize("text", ["1_0", "1.2.3", "0x10", "2f", "1.5d"])
def test_what_only_looks_like_a_number_is_not_read_as_one(session, tmp_path, kind, text):
    with pytest.raises(silt.Error, match="line 3"):
        read(session, tmp_path, f"n\n1\n{text}\n", f", schema => 'n {kind}'")
    assert read(session, tmp_path, f"n\n1\n{text}\n") == [("1",), (text,)]


def test_digits_do_not_become_infinity_or_lose_their_zeros(session, tmp_path):
    with pytest.raises(silt.Error, match="1e40"):
        read(session, tmp_path, "n\n1e40\n", ", schema => 'n FLOAT'")
    words = read(session, tmp_path, "n\n-inf\nInfinity\n2.\n", ", schema => 'n FLOAT'")
    assert words == [(-math.inf,), (math.inf,), (2.0,)]
    assert read(session, tmp_path, "n\n-007\n") == [("-007",)]


def test_decimal_commas_leave_no_room_for_a_point(session, tmp_path):
    options = ", decimalSeparator => ',', schema => 'k INT, n DECIMAL(9,2)'"
    rows = read(session, tmp_path, "k;n\n1;-1,5\n2;2,005\n3;7\n", options)
    assert rows == [(1, Decimal("-1.50")), (2, Decimal("2.01")), (3, Decimal("7.00"))]
    with pytest.raises(silt.Error, match=r"1\.000"):
        read(session, tmp_path, "k;n\n1;1.000\n", options)


def save(path, n):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.table({"n": [n]}), path)
    else:
        path.write_text(f"n\n{n}\n" if path.suffix == ".csv" else f'{{"n": {n}}}\n')


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_folders_give_columns(session, tmp_path, kind):
    folders = [
        "y=2024/m=01/c=a%2F[b]",
        "y=NULL/m=02/c=NULL",
        "y=7/m=03/c=__HIVE_DEFAULT_PARTITION__",
    ]
    for n, folder in enumerate(folders):
        save(tmp_path / folder / f"data.{kind}", n)
    rows = [(0, 2024, "01", "a/[b]"), (1, None, "02", "NULL"), (2, 7, "03", None)]
    assert session.sql(f"SELECT * FROM {kind}.`{tmp_path}` ORDER BY n").fetchall() == rows
    typed = f"read_files('{tmp_path}', schema => 'n INT, m INT')"
    assert session.sql(f"SELECT * FROM {typed} WHERE m > 2").fetchall() == [(2, 3)]
    session.sql("CREATE TABLE t (c STRING, m INT, n INT, y INT)")
    session.sql(f"COPY INTO t FROM '{tmp_path / folders[1]}' FILEFORMAT = {kind}")
    assert session.sql("SELECT * FROM t").fetchall() == [("NULL", 2, 1, None)]


@pytest.mark.parametrize("kind", ["parquet", "csv", "json"])
def test_folders_neither_replace_values_nor_get_lost(session, tmp_path, kind):
    root = tmp_path / "n=x" / "run=1"
    for n, folder in enumerate(["d=2024-01-31", "d=2024-13-45", "."]):
        save(root / folder / f"data.{kind}", n)
    session.sql("CREATE TABLE t (n INT, d STRING)")
    session.sql(f"COPY INTO t FROM '{root}' FILEFORMAT = {kind}")
    rows = [(0, "2024-01-31"), (1, "2024-13-45"), (2, None)]
    assert session.sql("SELECT * FROM t ORDER BY n").fetchall() == rows
    assert session.sql(f"SELECT n, d FROM {kind}.`{root}` ORDER BY n").fetchall() == rows
    with pytest.raises(silt.Error, match="d=2024-13-45/data"):
        session.sql(f"SELECT * FROM read_files('{root}', schema => 'd DATE')")
    one = f"(SELECT n + 5, d FROM '{root}/d=2024-01-31')"
    session.sql(
        f"COPY INTO t (n, d) FROM {one} FILEFORMAT = {kind} COPY_OPTIONS ('force' = 'true')"
    )
    assert session.sql("SELECT d FROM t WHERE n = 5").fetchall() == [("2024-01-31",)]


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("2024-01-01", "2024-01-01 10:30:00"),
        ("10001", "02134"),
        ("1.5", "9007199254740993"),
        ("true", "no"),
    ],
)
def test_a_late_value_loses_nothing_to_an_inferred_type(session, tmp_path, early, late):
    with pytest.raises(silt.Error, match=r"(?s)line 30002.*schemaHints"):
        read(session, tmp_path, "k,v\n" + f"1,{early}\n" * 30_000 + f"2,{late}\n")


def test_a_whole_number_among_fractions_keeps_its_digits_in_json(session, tmp_path):
    (tmp_path / "a.csv.json").write_text('{"a": 1.5}\n{"a": 9007199254740992}\n')
    assert session.sql(f"SELECT max(a) FROM read_files('{tmp_path}')").fetchall() == [(2.0**53,)]
    (tmp_path / "b.json").write_text('{"a": 9007199254740993}\n')
    with pytest.raises(silt.Error, match=r"b\.json"):
        session.sql(f"SELECT * FROM json.`{tmp_path}`")
    with pytest.raises(silt.Error, match=r"b\.json"):
        session.sql(f"SELECT * FROM read_files('{tmp_path}', schemaHints => 'other INT')")
    hinted = f"SELECT max(a) FROM read_files('{tmp_path}', schemaHints => 'a DOUBLE')"
    assert session.sql(hinted).fetchall() == [(2.0**53,)]


@pytest.mark.parametrize("record", ['{"a": [2],}', '{"a": [2,]}'])
def test_a_trailing_comma_in_json_is_reported_with_its_line(session, tmp_path, record):
    (tmp_path / "a.json").write_text('{"a": [1]}\n' + record)
    with pytest.raises(silt.Error, match=r"MALFORMED_RECORD.*comma.*a\.json, line 2"):
        session.sql(f"SELECT * FROM json.`{tmp_path}`")


def test_json_goes_into_a_variant_column_as_what_it_is(session, tmp_path):
    values = ['{"a":[1,"x"]}', '"3"', "null"]
    records = [f'{{"k": {k}, "v": {value}}}\n' for k, value in enumerate(values)]
    (tmp_path / "a.json").write_text("".join(records) + '{"k": 3}')
    session.sql("CREATE TABLE t (k INT, v VARIANT)")
    session.sql(f"COPY INTO t FROM '{tmp_path}' FILEFORMAT = JSON")
    rows = session.sql("SELECT to_json(v) FROM t ORDER BY k").fetchall()
    assert rows == [(value,) for value in [*values, None]]
    (tmp_path / "b.json").write_text('{"v": 1}\n{"v": {"x": 1, "x": 2}}')
    with pytest.raises(silt.Error, match=r"v has the key .* twice, in .*b\.json, line 2"):
        session.sql(f"COPY INTO t FROM '{tmp_path}' FILEFORMAT = JSON")


def test_codes_are_no_truth_values(session, tmp_path):
    assert read(session, tmp_path, "country,sex,paid\nNO,F,TRUE\n") == [("NO", "F", True)]


def test_a_point_marks_no_fraction_among_decimal_commas(session, tmp_path):
    assert read(session, tmp_path, "n;price\n1.234;12,50\n") == [("1.234", 12.5)]
    (tmp_path / "more.csv").write_text("n;price\n1;1.234\n")
    with pytest.raises(silt.Error, match=r"more\.csv"):
        session.sql(f"SELECT * FROM read_files('{tmp_path}', schemaHints => 'price DOUBLE')")


def test_every_file_is_read_once(session, tmp_path):
    save(tmp_path / "_p=1" / "a1.csv", 1)
    for pattern in ("", "*/{a*,*1}.csv", "{*,*/*}"):
        assert session.sql(f"SELECT n FROM csv.`{tmp_path}/{pattern}`").fetchall() == [(1,)]

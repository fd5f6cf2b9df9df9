"""Files as people save them load like clean ones, and malformed ones name the cause."""

import datetime
import gzip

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
    ],
)
def test_saved_forms_give_the_same_rows(session, tmp_path, text, options):
    assert read(session, tmp_path, text, options) == ROWS


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (CLEAN + "3,Cy\n", "", "Line: 4"),
        (CLEAN + "3,Cy,2024-01-01,1,extra\n", "", "Line: 4"),
        (CLEAN + "1.5,Cy,2024-01-01,1\n", SCHEMA, "'1.5' is malformed for the INT column id"),
        ("id,day\n1,01/02/2024\n", "", "dateFormat"),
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


def test_files_with_different_headers_are_refused(session, tmp_path):
    (tmp_path / "other.csv").write_text("b,a\n1,2\n")
    with pytest.raises(silt.Error, match="header"):
        read(session, tmp_path, "a,b\n1,2\n")

"""Quotes, comments, line endings and inferred types of CSV files, small and large."""

import csv
import gzip
import io
import random

import pytest

import silt


@pytest.fixture
def read(session, tmp_path):
    def run(text, options=""):
        more = options and ", " + options
        (tmp_path / "data.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return session.sql(f"SELECT * FROM read_files('{tmp_path}/data.csv'{more})")

    return run


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("a,b\r\n1,x\n2,y\r3,z", "", [(1, "x"), (2, "y"), (3, "z")]),
        ("a,b\n1,x\n  \n,\n2,y,,\n", "", [(1, "x"), (2, "y")]),
        ('a,b\n1,5" pipe\n2, "x,""y" \n', "", [(1, '5" pipe'), (2, 'x,"y')]),
        ("a\n1\n\n2\n", "", [(1,), (None,), (2,)]),
        ("1,x\n\n,\n", "header => false", [(1, "x"), (None, None)]),
        ('a,b\n1,"\\"C:\\new\\\\"\n', r"escape => '\\'", [(1, '"C:\\new\\')]),
        ('a,b\n1,"x\n', "quote => ''", [(1, '"x')]),
        ("a\r\r\n1\r\r\n2\r\r\n", "", [(1,), (2,)]),
        ("a\nx\ty\nz\nw\n", "", [("x\ty",), ("z",), ("w",)]),
        ('a\tb\n1\t  "5\n2\t7"\n', "", [(1, '  "5'), (2, '7"')]),
        ('a, b\n1, " x"\n', "", [(1, " x")]),
        ("a,b\n" + '1,"x; y\nz; w"\n' * 9, "", [(1, "x; y\nz; w")] * 9),
        ('note, "odd\na;b\n1;"x"\n2;y\n', "skipRows => 1", [(1, "x"), (2, "y")]),
        ("#note\n" * 20_000 + "a,b\n1,x\n", "comment => '#'", [(1, "x")]),
        ('1|he said, "hi\n2|x\n', "header => false", [(1, 'he said, "hi'), (2, "x")]),
        ("1,5;2,5\n3,5;4,5\n", "header => false", [(1.5, 2.5), (3.5, 4.5)]),
        ("tags\nred|blue\n", "sep => ','", [("red|blue",)]),
        ("a||b\n1||x|y\n", "sep => '||'", [(1, "x|y")]),
        ("a\tb\n1\tx\n", r"sep => '\\t'", [(1, "x")]),
        ("#note\na,b\n1,x\n#2,y\n3,No #1\n", "comment => '#'", [(1, "x"), (3, "No #1")]),
        ('5" pipes\n"All" of them\na;b\n1;x\n', "skipRows => 2", [(1, "x")]),
        ("a, b\nNA, NA\n1, x\n", "nullValue => 'NA'", [(None, None), (1, "x")]),
        (b"\xe9\xa7b\n1\xa7\xfc\n", "encoding => 'ISO-8859-1', sep => '§'", [(1, "ü")]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_rows(read, text, options, rows):
    assert read(text, options).fetchall() == rows


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ('a,b\n1,"x\ny"\n2,"x"y\n', "", "line 4 has a quote that does not close"),
        (b"a,b\n1,x\n2,\xfc\n", "", "line 3 is not UTF-8"),
        (b"a,b\n1,\x80\n", "encoding => 'latin1'", "not in ISO-8859-1"),
        ("a,b\n".encode("utf-16"), "", "UTF-16"),
        ("a,b,\n" + "1,2,\n" * 20_000 + "1,2,3\n", "", "line 20002 has 3 fields"),
        ('a,b\n1,"' + "x\n" * 9_000_000, "", "line 2 is longer than 16 MB"),
        ("a," * 40_000 + "a\n", "", "more than 32768 columns"),
        ("a,b\n1,2\n", "skipRows => 5", "empty below skipRows"),
        ("a,b\n" + "1,2024-01-01\n" * 30_000 + "1,2024-01-02 10\n", "", "line 30002"),
        ("tags\nred|blue\nred|green\n", "", "could be on line 1"),
        ("1,2,3\n", "header => false, schema => 'a INT, A INT, b INT'", "has A twice"),
        ("a,b\n1,2\n", "quote => 'ab'", "one ASCII character"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults(read, text, options, cause):
    with pytest.raises(silt.Error, match=cause):
        read(text, options)


def test_names_are_made_distinct(read):
    assert read(", a ,A,a\n1,2,3,4\n").columns == ["column0", "a", "A_1", "a_2"]


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (["1", " ", "-2"], "int64"),
        (["1", "1.0"], "double"),
        (["1e5", "inf"], "double"),
        (["2024-01-31", "2024/2/1"], "date32[day]"),
        (["2024-01-31", "2024-01-31T10:30:00Z"], "timestamp[us, tz=UTC]"),
        (["1.2.10"], "string"),
        (["+4912345"], "string"),
        (["2024-01"], "string"),
        (["2024-13-45"], "string"),
        (["1.5", "1234567890123456"], "string"),
        ([""], "string"),
    ],
)
def test_inferred_types(read, values, kind):
    rows = read("k,v\n" + "".join(f"1,{value}\n" for value in values)).to_arrow()
    assert str(rows.schema.field("v").type) == kind


def test_a_pattern_types_just_what_it_reads_whole(read):
    text = "a,b,c\n31 Jan 2024,31 Jan 2024 1030,2024-01-31\n"
    rows = read(text, "dateFormat => 'dd MMM yyyy[ HHmm]'").to_arrow()
    assert list(map(str, rows.schema.types)) == ["date32[day]", "string", "timestamp[us, tz=UTC]"]


def test_large_files_give_the_rows_that_python_wrote_in_order(session, tmp_path):
    rng = random.Random(8)
    parts = ["some text", ",", '"', "\n", "\r\n", "é", "1,2,3\n"]
    rows = []
    for name in ["1.csv.gz", "2.csv", "3.csv.gz", "4.csv.gz"]:
        own = [
            (len(rows) + i, "".join(rng.choices(parts, k=rng.randrange(15))) or None, rng.random())
            for i in range(25_000)
        ]
        text = io.StringIO()
        csv.writer(text).writerows([("id", "text", "x"), *own])
        data = text.getvalue().encode()
        (tmp_path / name).write_bytes(gzip.compress(data, 1) if name.endswith("gz") else data)
        rows += own
    assert session.sql(f"SELECT * FROM csv.`{tmp_path}/*.csv*`").fetchall() == rows

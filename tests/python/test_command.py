"""The `silt` command."""

import json
import subprocess

import pytest

VALUES = """SELECT 1e7 AS d, 1.50 AS n, 'a,"b"\\n北' AS s, '' AS e, NULL AS z, X'00FF' AS b,
    array(named_struct('t', TIMESTAMP '2025-03-01 08:00:00.25')) AS l, map(1, double('NaN')) AS m"""


@pytest.fixture
def run(tmp_path):
    def run(*arguments, stdin=""):
        done = subprocess.run(
            ["silt", *arguments], cwd=tmp_path, input=stdin, capture_output=True, text=True
        )
        return done.returncode, done.stdout, done.stderr

    return run


def test_table_format_aligns_wide_characters_and_escapes_controls(run):
    assert run("-c", "SELECT * FROM VALUES (5, '北\\n'), (NULL, '\\u001b') AS t(n, s)")[
        1
    ].splitlines() == [
        "+------+------+",
        "|    n | s    |",
        "+------+------+",
        "|    5 | 北\\n |",
        "| NULL | \\x1B |",
        "+------+------+",
    ]


def test_csv_format_tells_null_from_empty(run):
    header = "d,n,s,e,z,b,l,m\n"
    row = '1.0E7,1.50,"a,""b""\n北","",,[00 FF],[{2025-03-01 08:00:00.25}],{1 -> NaN}\n'
    assert run("--format", "csv", "-c", VALUES) == (0, header + row, "")


def test_json_format_nests(run):
    assert json.loads(run("--format", "json", "-c", VALUES)[1]) == {
        "d": 1e7,
        "n": 1.5,
        "s": 'a,"b"\n北',
        "e": "",
        "z": None,
        "b": "AP8=",
        "l": [{"t": "2025-03-01 08:00:00.25"}],
        "m": {"1": "NaN"},
    }


def test_a_variant_is_printed_as_json(run):
    query = """SELECT parse_json('{"a": [1]}') AS v"""
    assert run("--format", "json", "-c", query)[1] == '{"v":{"a":[1]}}\n'
    assert run("--format", "csv", "-c", query)[1] == 'v\n"{""a"":[1]}"\n'


def test_a_nested_variant_makes_its_column_json(run):
    query = "SELECT array(parse_json('true'), NULL) AS v"
    assert run("--format", "csv", "-c", query)[1] == 'v\n"[true,null]"\n'


def test_a_script_comes_from_a_file_or_standard_input_with_settings_and_parameters(run, tmp_path):
    script = "SELECT :a AS a;\nSELECT CAST(timestamp_seconds(0) AS STRING) || :b AS b;"
    (tmp_path / "script.sql").write_text("\ufeff" + script)
    options = [
        "--format",
        "csv",
        "--set",
        "spark.sql.session.timeZone=+08:00",
        "--param",
        "a=x=';",
        "--param",
        "b=!",
    ]
    expected = (0, "a\nx=';\nb\n1970-01-01 08:00:00!\n", "")
    assert run(*options, "-f", "script.sql") == run(*options, stdin=script) == expected


def test_an_error_stops_the_script_and_earlier_statements_stay(run, tmp_path):
    script = "CREATE TABLE t (x INT); INSERT INTO t VALUES (1);\n"
    script += "INSERT INTO t VALUES ('x'); DROP TABLE t"
    code, _, errors = run("--warehouse", "lake", "-c", script)
    assert code == 1 and errors.startswith("[CAST_INVALID_INPUT] ")
    assert run("--warehouse", "lake", "--format", "csv", "-c", "SELECT * FROM t") == (
        0,
        "x\n1\n",
        "",
    )
    assert [path.name for path in tmp_path.iterdir()] == ["lake"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["--format", "xml"],
        ["--set", "x"],
        ["-c", "SELECT 1", "-f", "x"],
        ["-f", "missing"],
        ["-f", "."],
        ["stray"],
    ],
    ids=str,
)
def test_bad_usage_exits_with_2(run, arguments):
    code, output, errors = run(*arguments)
    assert (code, output) == (2, "") and errors


def test_rows_go_out_while_the_query_runs(tmp_path):
    endless = ["silt", "--format", "csv", "-c", "SELECT id FROM range(1000000000000)"]
    with subprocess.Popen(endless, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline() for _ in range(100_001)]
        process.kill()
    assert lines == ["id\n", *(f"{n}\n" for n in range(100_000))]


def test_each_result_of_a_script_has_its_header(run):
    script = "SELECT id AS a FROM range(2); SELECT id AS b FROM range(0); SELECT 1.5 AS c"
    assert run("--format", "csv", "-c", script) == (0, "a\n0\n1\nb\nc\n1.5\n", "")

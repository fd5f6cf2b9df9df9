"""Each kind of bad input gives a class and a place, exits with 1 and adds no version."""

import subprocess

import pytest


@pytest.mark.parametrize(
    ("statement", "damage", "start", "place"),
    [
        ("INSERT INTO t\n  VALUE (1)", None, "[PARSE_SYNTAX_ERROR]", "(line 2, column 3)"),
        ("INSERT INTO u VALUES (1)", None, "[TABLE_OR_VIEW_NOT_FOUND]", "(line 1, column 13)"),
        ("INSERT INTO t VALUES (array(1))", None, "[DATATYPE_MISMATCH", "(line 1, column 1)"),
        ("INSERT INTO t VALUES ('x')", None, "[CAST_INVALID_INPUT]", "column n"),
        ("INSERT INTO t VALUES (1)", '{"protocol":', "[DELTA_", f"{0:020}.json"),
    ],
)
def test_bad_input_changes_nothing(tmp_path, statement, damage, start, place):
    def run(sql):
        command = ["silt", "--warehouse", tmp_path, "-c", sql]
        return subprocess.run(command, capture_output=True, text=True)

    assert run("CREATE TABLE t (n INT)").returncode == 0
    if damage:
        (tmp_path / "t" / "_delta_log" / f"{0:020}.json").write_text(damage)
    before = sorted(tmp_path.rglob("*"))
    failed = run(statement)
    assert failed.returncode == 1
    assert failed.stderr.startswith(start)
    assert place in failed.stderr
    assert sorted(tmp_path.rglob("*")) == before

import runpy
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_generated_pages_are_current():
    for path, text in runpy.run_path(ROOT / "tools" / "generate_docs.py")["pages"]().items():
        assert path.read_text() == text, "Run ./dev run python tools/generate_docs.py"


def test_every_deliberate_difference_from_spark_is_listed():
    listed = (ROOT / "docs" / "spark-differences.md").read_text()
    reasons = {
        line.removeprefix("skipif spark: ")
        for path in (ROOT / "tests" / "sql").rglob("*.test")
        for line in path.read_text().splitlines()
        if line.startswith("skipif spark: ")
    }
    assert [reason for reason in sorted(reasons) if reason not in listed] == []


def test_the_insert_examples_run(tmp_path):
    command = ["silt", "--format", "csv", "-f", ROOT / "examples" / "insert.sql"]
    output = subprocess.run(
        command, cwd=tmp_path, check=True, capture_output=True, text=True
    ).stdout
    assert output.endswith("2022-10-05,6328\n2022-11-01,3214\n")

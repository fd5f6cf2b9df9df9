import pytest

import silt
from support.sql_file import SQL_TESTS, check, read_records, silt_engine


@pytest.mark.parametrize(
    "path", sorted(SQL_TESTS.rglob("*.test")), ids=lambda path: str(path.relative_to(SQL_TESTS))
)
def test_sql_file(path, tmp_path):
    run = silt_engine(silt.connect(warehouse=tmp_path / "warehouse"))
    for record in read_records(path):
        check(record, run, tmp_path)

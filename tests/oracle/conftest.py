import logging

import pytest

from support.spark import start_spark


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    # PySpark logs each failed statement, and many are meant to fail.
    logging.disable(logging.ERROR)
    session = start_spark(tmp_path_factory.mktemp("spark-warehouse"))
    yield session
    session.stop()

"""The SQL test files on Delta Spark, which then reads the tables that Silt made from them."""

import pytest

import silt
from support.spark import spark_engine
from support.sql_file import check, files_and_configurations, read_records, settings_of, silt_engine

each_file = pytest.mark.parametrize(("path", "configuration"), files_and_configurations())


@pytest.fixture
def fresh_spark(spark, configuration):
    session = spark.newSession()
    for name, value in settings_of(configuration).items():
        session.conf.set(name, value)
    yield session
    for (schema,) in spark.sql("SHOW SCHEMAS").collect():
        for table in spark.sql(f"SHOW TABLES IN {schema}").where("NOT isTemporary").collect():
            spark.sql(f"DROP TABLE {schema}.`{table.tableName}`")
        if schema != "default":
            spark.sql(f"DROP SCHEMA {schema}")


@each_file
def test_spark_gives_the_same_answers(path, configuration, fresh_spark, tmp_path):
    run_on_spark = spark_engine(fresh_spark)
    run_on_silt = silt_engine(
        silt.connect(tmp_path / "silt" / "warehouse", settings_of(configuration))
    )
    differences = []
    for record in read_records(path, configuration):
        ours = check(record, run_on_silt, tmp_path / "silt")
        if record.spark_differs:
            continue
        try:
            theirs = check(record, run_on_spark, tmp_path / "spark", record.spark_sql)
            assert not ours or ours.types == theirs.types, (
                f"{record.place}: {ours.types} against {theirs.types}"
            )
        except AssertionError as difference:
            differences.append(str(difference))
    if differences:
        pytest.fail("\n\n".join(differences), pytrace=False)


@each_file
def test_spark_reads_the_tables_that_silt_wrote(path, configuration, fresh_spark, tmp_path):
    run_on_silt = silt_engine(silt.connect(tmp_path / "warehouse", settings_of(configuration)))
    for record in read_records(path, configuration):
        check(record, run_on_silt, tmp_path)
    tables = [log.parent for log in tmp_path.rglob("_delta_log")]
    if not tables:
        pytest.skip("it leaves no table")
    read_on_silt = silt_engine(silt.connect())
    for table in tables:
        query = f"SELECT * FROM delta.`{table}`"
        # Equal variants may differ in their bytes.
        if any("variant" in type_ for type_ in read_on_silt(query).types):
            query = f"SELECT to_json(struct(*)) FROM delta.`{table}`"
        ours, theirs = read_on_silt(query), spark_engine(fresh_spark)(query)
        assert (sorted(ours.rows), ours.types) == (sorted(theirs.rows), theirs.types), table

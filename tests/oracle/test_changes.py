"""Silt and Delta Spark taking turns on one table that has every feature on."""

import json
from random import Random

import pyarrow as pa

import silt
from support.spark import spark_engine
from support.sql_file import CONFIGURATIONS, silt_engine

PROPERTIES = CONFIGURATIONS["together"] | {
    "enableInCommitTimestamps": "true",
    "enableTypeWidening": "true",
}


def statements(random):
    """Each kind twice in a row, so that each engine runs it."""
    for turn in range(2 * 7):
        low, mod = random.randrange(40), random.randrange(3, 7)
        rows = (
            f"SELECT id, {turn} AS n, named_struct('a', 'x') AS s, CAST(id % 3 AS INT) AS p "
            f"FROM range({low}, {low + 25})"
        )
        yield [
            f"UPDATE $t SET n = n + 1, s.a = 'u{turn}' WHERE id % {mod} = 0",
            f"DELETE FROM $t WHERE id % {mod + 4} = 1",
            f"MERGE INTO $t t USING ({rows}) s ON t.id = s.id "
            f"WHEN MATCHED AND t.id % {mod} = 2 THEN DELETE "
            "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
            "OPTIMIZE $t ZORDER BY (id)",
            f"UPDATE $t SET p = (p + 1) % 3 WHERE id % {mod} = 1",
            f"INSERT INTO $t REPLACE WHERE id >= {low} AND id < {low + 25} {rows}",
            "REORG TABLE $t APPLY (PURGE)" if turn % 2 else f"DELETE FROM $t WHERE id = {low}",
        ][turn // 2]


def test_silt_and_spark_take_turns(spark, tmp_path):
    """Spark alone runs the same statements on a second table, which must come out the same."""
    on_spark, on_silt = spark_engine(spark), silt_engine(silt.connect(tmp_path / "warehouse"))
    shared, alone = f"delta.`{tmp_path}/shared`", f"delta.`{tmp_path}/alone`"
    properties = ", ".join(f"'delta.{name}' = '{value}'" for name, value in PROPERTIES.items())
    fewer = "delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'name', "
    fewer += "delta.enableTypeWidening = true"
    first = [
        "CREATE TABLE $t (id BIGINT, n SMALLINT, s STRUCT<a: STRING>, p INT) "
        f"PARTITIONED BY (p) TBLPROPERTIES ({properties})",
        "INSERT INTO $t SELECT id, 0, named_struct('a', 'first'), id % 3 FROM range(50)",
    ]
    last = [
        "ALTER TABLE $t RENAME COLUMN n TO m",
        "ALTER TABLE $t DROP COLUMN s",
        "ALTER TABLE $t ALTER COLUMN m TYPE INT",
        "UPDATE $t SET m = m + 100000 WHERE id > 30",
    ]
    query = "SELECT *{} FROM {} ORDER BY id"
    tracked = query.format(", _metadata.row_commit_version, _metadata.row_id", shared)
    ids = {}
    for turn, statement in enumerate([*first, *statements(Random(1)), *last]):
        if statement == last[0]:
            changes = "SELECT * EXCEPT ({}) FROM table_changes('{}', 0)"
            timed = f"SELECT * FROM table_changes('{shared}', 0)"
            assert sorted(on_silt(timed).rows) == sorted(on_spark(timed).rows)
            untimed = "_commit_timestamp, _commit_version"
            assert sorted(on_silt(changes.format(untimed, shared)).rows) == sorted(
                on_spark(changes.format(untimed, alone)).rows
            )
        (on_spark if turn % 2 else on_silt)(statement.replace("$t", shared))
        on_spark(statement.replace("$t", alone).replace(properties, fewer))
        rows = on_spark(tracked).rows
        assert on_silt(tracked).rows == rows, statement
        values = [row.rsplit(" | ", 2)[0] for row in rows]
        assert values == on_silt(query.format("", alone)).rows, statement
        before, ids = ids, {row.split()[0]: row.split()[-1] for row in rows}
        assert len(set(ids.values())) == len(ids)
        if "REPLACE WHERE" not in statement:
            assert all(ids[key] == before[key] for key in ids.keys() & before.keys()), statement


def test_variants_survive_changes_to_their_rows(spark, tmp_path):
    table = f"delta.`{tmp_path}/t`"
    spark.sql(
        f"CREATE TABLE {table} AS "
        "SELECT id, parse_json(to_json(named_struct('k', id))) AS v FROM range(4)"
    )
    session = silt.connect(tmp_path / "warehouse")
    session.sql(f"DELETE FROM {table} WHERE id = 0")
    session.sql(f"UPDATE {table} SET id = 10 WHERE id = 1")
    session.sql(
        f"MERGE INTO {table} t USING {table} s ON t.id = s.id + 1 "
        "WHEN MATCHED THEN UPDATE SET v = s.v "
        "WHEN NOT MATCHED AND id = 10 THEN INSERT (id, v) VALUES (11, v)"
    )
    session.sql(f"OPTIMIZE {table}")
    rows = spark_engine(spark)(f"SELECT id, to_json(v) FROM {table} ORDER BY id").rows
    assert rows == ['2 | {"k":2}', '3 | {"k":2}', '10 | {"k":1}', '11 | {"k":1}']


def random_json(random, depth=0):
    kind = random.randrange(4 if depth > 2 else 6)
    size = random.choice([0, 2, 5, 300 if depth == 0 else 1])
    return [
        lambda: random.choice([None, True, False]),
        lambda: random.randrange(-(2 ** random.randrange(70)), 2 ** random.randrange(70)),
        lambda: random.uniform(-1, 1) * 10.0 ** random.randrange(-20, 25),
        lambda: 'é"x' * random.choice([0, 1, 40]),
        lambda: [random_json(random, depth + 1) for _ in range(size)],
        lambda: {f"k{random.randrange(999)}": random_json(random, depth + 1) for _ in range(size)},
    ][kind]()


def test_each_engine_reads_the_variants_that_the_other_parsed(spark, tmp_path):
    random = Random(8)
    texts = pa.table({"id": range(300), "j": [json.dumps(random_json(random)) for _ in range(300)]})
    table, session = f"delta.`{tmp_path}/t`", silt.connect(tmp_path / "warehouse")
    session.sql(f"CREATE TABLE {table} AS SELECT *, parse_json(j) AS v FROM r", tables={"r": texts})
    spark.sql(f"INSERT INTO {table} SELECT id + 1000, j, parse_json(j) FROM {table}")
    parts = ", ".join(f"try_variant_get(v, '$.k{key}', 'string')" for key in range(0, 999, 50))
    query = f"SELECT to_json(v), try_cast(v AS DOUBLE), {parts} FROM {table} ORDER BY id"
    rows = spark_engine(spark)(query).rows
    assert rows[:300] == rows[300:]
    assert silt_engine(session)(query).rows == rows

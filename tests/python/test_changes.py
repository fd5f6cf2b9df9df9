"""DELETE, UPDATE and MERGE: what they write, as other engines read it, and their Python methods."""

import json
from random import Random

import deltalake
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import silt
from support.data_files import actions, assert_holds, commit_files, commits, live_files, path_of
from support.random_arrow import in_other_layout, random_table

DEFAULTS = "spark.databricks.delta.properties.defaults."


class Lake:
    def __init__(self, folder, **properties):
        self.path = folder / "t"
        self.name = f"delta.`{self.path}`"
        settings = {DEFAULTS + name: value for name, value in properties.items()}
        self.session = silt.connect(folder / "warehouse", settings)

    def sql(self, statement, **tables):
        return self.session.sql(statement.replace("$t", self.name), tables=tables).fetchall()

    def as_delta_rs_reads(self, query="SELECT * FROM t ORDER BY id"):
        result = (
            deltalake.QueryBuilder().register("t", deltalake.DeltaTable(self.path)).execute(query)
        )
        return [tuple(row.values()) for row in pa.table(result.read_all()).to_pylist()]

    def metrics(self):
        metrics = actions(commits(self.path)[-1], "commitInfo")[0]["operationMetrics"]
        return {name: int(value) for name, value in metrics.items()}


def numbers(count):
    ids = np.arange(count)
    return pa.table({"id": ids, "n": ids % 1000, "text": pa.array(ids).cast(pa.string())})


def chunk_bytes(path):
    """The stored bytes of each column of each row group."""
    data, footer = path.read_bytes(), pq.read_metadata(path)
    groups = []
    for group in map(footer.row_group, range(footer.num_row_groups)):
        chunks = [group.column(i) for i in range(group.num_columns)]
        starts = [chunk.dictionary_page_offset or chunk.data_page_offset for chunk in chunks]
        groups.append(
            [data[at : at + c.total_compressed_size] for at, c in zip(starts, chunks, strict=True)]
        )
    return groups


@pytest.mark.parametrize("seed", range(24))
def test_random_changes_to_random_tables_leave_the_right_rows_and_statistics(tmp_path, seed):
    random = Random(seed)
    both = random_table(random, 2 * (count := random.choice([5, 300, 5000])))
    old, new = (
        both.slice(0, count),
        both.slice(count).set_column(0, "id", both["id"].slice(0, count)),
    )
    lake = Lake(tmp_path, dataSkippingNumIndexedCols=-1)
    lake.session.write(lake.name, old.slice(0, 0))
    # Another writer's files, with several row groups of several pages.
    paths = [lake.path / "a.parquet", lake.path / "b.parquet"]
    for path, rows in zip(paths, [old.slice(0, count // 2), old.slice(count // 2)], strict=True):
        options = {"row_group_size": random.choice([7, 2100]) if count < 1000 else 2100}
        pq.write_table(
            rows, path, data_page_size=500, compression=random.choice(["snappy", "zstd"]), **options
        )
    commit_files(lake.path, paths)

    weights = random.choice([(1, 1, 1), (50, 1, 1), (5, 5, 0), (1, 0, 20), (0, 1, 0)])
    fates = []
    while len(fates) < count:
        fates += random.choices("kud", weights) * random.choice([1, 1, 1, 40])
    # Each file changes, so that all have Silt's statistics.
    fates = np.array(["u", *fates[1 : count - 1], "u"])
    assigned = random.sample(old.column_names[1:], random.randint(1, old.num_columns - 1))
    source = new.append_column("fate", pa.array(fates)).filter(fates != "k")
    result = lake.sql(
        "MERGE INTO $t t USING s ON t.id = s.id WHEN MATCHED AND fate = 'd' THEN DELETE "
        f"WHEN MATCHED THEN UPDATE SET {', '.join(f'{c} = s.{c}' for c in assigned)}",
        s=source,
    )
    assert result[0][1:] == ((fates == "u").sum(), (fates == "d").sum(), 0)
    updated = pa.table({c: (new if c in assigned else old)[c] for c in old.column_names})
    assert_holds(
        lake.path, pa.concat_tables([old.filter(fates == "k"), updated.filter(fates == "u")])
    )


@pytest.mark.parametrize("seed", range(24))
def test_an_upsert_from_any_arrow_layout_in_any_order(tmp_path, seed):
    random = Random(seed)
    count = random.choice([4, 3000])
    rows = random_table(random, 3 * count)
    old, ids = rows.slice(0, count), random.sample(range(2 * count), count)
    new = rows.slice(2 * count).set_column(0, "id", pa.array(ids))
    columns = [in_other_layout(random, column.combine_chunks()) for column in new.columns]
    source = pa.table(columns, new.column_names).to_batches(random.choice([count // 4, count]))
    lake = Lake(tmp_path, dataSkippingNumIndexedCols=-1)
    lake.session.write(lake.name, old)
    # An expression takes the values through the engine, and * takes them straight to the writer.
    computed = ", ".join(f"{c} = if(s.id >= 0, s.{c}, t.{c})" for c in old.column_names)
    lake.sql(
        "MERGE INTO $t t USING s ON t.id = s.id "
        f"WHEN MATCHED THEN UPDATE SET {computed if seed % 2 else '*'} "
        "WHEN NOT MATCHED THEN INSERT *",
        s=pa.Table.from_batches(source),
    )
    assert_holds(lake.path, pa.concat_tables([old.filter(~np.isin(old["id"], ids)), new]))


@pytest.mark.parametrize("page_version", ["1.0", "2.0"])
@pytest.mark.parametrize("statement", ["DELETE FROM $t", "UPDATE $t SET text = 'new', n = NULL"])
def test_pages_beside_a_changed_range_are_copied(tmp_path, page_version, statement):
    lake, ids = Lake(tmp_path), np.arange(40_000)
    rows = numbers(40_000).set_column(1, "n", pa.array(ids * 7, mask=ids % 9 == 0))
    lake.session.write(lake.name, rows.slice(0, 0))
    original = lake.path / "a.parquet"
    options = {"data_page_version": page_version, "dictionary_pagesize_limit": 20_000}
    pq.write_table(rows, original, max_rows_per_page=5000, **options)
    commit_files(lake.path, [original])
    lake.sql(statement + " WHERE id BETWEEN 7000 AND 24999")

    changed = (ids >= 7000) & (ids < 25_000)
    updated = pa.table({"id": ids[changed], "n": [None] * 18_000, "text": ["new"] * 18_000})
    updated = updated.cast(rows.schema).slice(0, 0 if "DELETE" in statement else None)
    assert_holds(lake.path, pa.concat_tables([rows.filter(~changed), updated]))
    (before,), (after,) = map(chunk_bytes, [original, path_of(lake.path, *live_files(lake.path))])
    assert (before[2][-30_000:] == after[2][-30_000:]) == (page_version == "1.0")


def test_row_groups_and_columns_that_do_not_change_are_copied(tmp_path):
    lake = Lake(tmp_path)
    lake.session.write(lake.name, numbers(1).slice(0, 0))
    # Silt would not encode them like this.
    pq.write_table(
        numbers(30_000), lake.path / "a.parquet", row_group_size=10_000, data_page_size=999
    )
    commit_files(lake.path, [lake.path / "a.parquet"])

    def same_chunks_after(statement):
        before = chunk_bytes(path_of(lake.path, *live_files(lake.path)))
        lake.sql(statement)
        after = chunk_bytes(path_of(lake.path, *live_files(lake.path)))
        return [
            [a == b for a, b in zip(*pair, strict=True)] for pair in zip(before, after, strict=True)
        ]

    same, none = [True] * 3, [False] * 3
    assert same_chunks_after("UPDATE $t SET n = -1 WHERE id = 15000") == [
        same,
        [True, False, True],
        same,
    ]
    assert same_chunks_after("DELETE FROM $t WHERE id = 5") == [none, same, same]
    assert lake.metrics()["numCopiedRows"] == 29_999
    assert pq.read_table(path_of(lake.path, *live_files(lake.path)))["id"].to_pylist() == [
        i for i in range(30_000) if i != 5
    ]


def test_deleting_from_long_columns_of_few_strings(tmp_path):
    lake, ids = Lake(tmp_path), np.arange(100_000)
    words = pa.array(ids * ids % 89, mask=ids % 11 == 0).cast(pa.string())
    lists = pa.ListArray.from_arrays(np.arange(100_001) // 2, words)
    rows = pa.table({"id": ids, "word": words, "words": lists})
    lake.session.write(lake.name, rows)
    lake.sql("DELETE FROM $t WHERE word = '0' OR id % 997 < 3 OR id BETWEEN 40000 AND 45000")
    gone = (
        ((ids % 89 == 0) & (ids % 11 > 0)) | (ids % 997 < 3) | ((ids >= 40_000) & (ids <= 45_000))
    )
    assert_holds(lake.path, rows.filter(~gone))


def test_deleted_values_leave_the_new_file_altogether(tmp_path):
    lake = Lake(tmp_path, **{"parquet.compression.codec": "uncompressed"})
    lake.sql("CREATE TABLE $t AS SELECT id, if(id = 7, 'zz-secret', 'plain') AS s FROM range(5000)")
    lake.sql("DELETE FROM $t WHERE id = 7")
    assert b"zz-secret" not in path_of(lake.path, *live_files(lake.path)).read_bytes()


def test_an_update_of_more_values_than_memory_holds(tmp_path):
    lake = Lake(tmp_path)
    lake.session.write(lake.name, numbers(400_000), options={"maxRecordsPerFile": 150_000})
    lake.sql("SET silt.memoryLimit = 128MB")
    lake.sql("UPDATE $t SET text = repeat(text, 40) WHERE id % 10 > 0")
    rows = pq.read_table([path_of(lake.path, add) for add in live_files(lake.path)])
    text = rows["id"].cast(pa.string())
    changed = pa.array(rows["id"].to_numpy() % 10 > 0)
    assert len(rows) == 400_000
    assert rows["text"] == pc.if_else(changed, pc.binary_repeat(text, 40), text)


def test_a_merge_from_a_stream_that_is_too_large_to_hold(tmp_path):
    lake = Lake(tmp_path)
    lake.session.write(lake.name, numbers(300_000))
    lake.sql("SET silt.memoryLimit = 128MB")
    source = numbers(700_000).slice(100_000)
    stream = pa.RecordBatchReader.from_batches(source.schema, source.to_batches(10_000))
    clauses = "WHEN MATCHED THEN UPDATE SET n = -s.id, text = s.text WHEN NOT MATCHED THEN INSERT *"
    counts = lake.sql(f"MERGE INTO $t t USING s ON t.id = s.id {clauses}", s=stream)
    assert counts == [(600_000, 200_000, 0, 400_000)]
    totals = "SELECT count(DISTINCT id), count(*) FILTER (WHERE n = -id AND id > 0) FROM t"
    assert lake.as_delta_rs_reads(totals) == [(700_000, 200_000)]


def test_a_small_source_whose_matches_are_too_many_to_hold(tmp_path):
    lake = Lake(tmp_path)
    lake.sql("CREATE TABLE $t AS SELECT id, id % 4 AS n, 'old' AS text FROM range(1000000)")
    lake.sql("SET silt.memoryLimit = 128MB")
    counts = lake.sql(
        "MERGE INTO $t t USING s ON t.n = s.n WHEN MATCHED THEN UPDATE SET text = s.text "
        "WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY SOURCE THEN DELETE",
        s=pa.table({"id": [-1] * 4, "n": [2, 9, 0, 1], "text": list("cxab")}),
    )
    assert counts == [(1_000_001, 750_000, 250_000, 1)]
    assert lake.as_delta_rs_reads("SELECT n, text, count(*) FROM t GROUP BY 1, 2 ORDER BY 1") == [
        (0, "a", 250_000),
        (1, "b", 250_000),
        (2, "c", 250_000),
        (9, "x", 1),
    ]


def test_constraints_are_checked_to_the_end_of_a_stream(tmp_path):
    lake, rows = Lake(tmp_path), numbers(30_000)
    lake.session.write(lake.name, rows.slice(0, 0))
    lake.sql("ALTER TABLE $t ADD CONSTRAINT early CHECK (id < 29999)")

    def stream(count):
        return pa.RecordBatchReader.from_batches(rows.schema, rows[:count].to_batches(10))

    with pytest.raises(silt.Error, match="id = 29999"):
        lake.session.write(lake.name, stream(30_000))
    assert not list(lake.path.glob("*.parquet"))
    lake.session.write(lake.name, stream(29_999))
    assert_holds(lake.path, rows[:29_999])


@pytest.mark.parametrize("value", ["s.v", "s.v.inner"])
def test_a_source_whose_views_add_up_to_more_than_4_gib(tmp_path, value):
    lake, ids = Lake(tmp_path), np.arange(440_000)
    texts = pl.Series(["a" * 10_000, "b" * 10_000]).gather((ids >= 400_000).astype(int))
    source = pl.DataFrame({"id": ids, "v": texts})
    if value != "s.v":
        source = source.with_columns(v=pl.struct(inner="v"))
    lake.sql("CREATE TABLE $t AS SELECT 435000L AS id, 'x' AS v")
    lake.sql(
        f"MERGE INTO $t t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = left({value}, 3)",
        s=source,
    )
    assert lake.as_delta_rs_reads() == [(435_000, "bbb")]


@pytest.mark.parametrize("chunks", [1, 2])
@pytest.mark.parametrize("value", ["s.text", "upper(s.text)"])
def test_an_index_outside_a_dictionary_of_the_source_is_refused(tmp_path, chunks, value):
    lake = Lake(tmp_path)
    lake.session.write(lake.name, numbers(3))
    texts = [
        pa.DictionaryArray.from_arrays([index], [text], safe=False)
        for index, text in [(1, "a"), (0, "b")][:chunks]
    ]
    with pytest.raises(silt.Error, match=r"INVALID_ARROW_DATA.*text"):
        lake.sql(
            f"MERGE INTO $t t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET text = {value}",
            s=pa.table({"id": range(chunks), "text": pa.chunked_array(texts)}),
        )


def test_a_variant_comes_back_from_arrow_if_its_bytes_are_sound(tmp_path):
    lake = Lake(tmp_path)
    lake.sql("CREATE TABLE $t AS SELECT parse_json('[1]') AS v UNION ALL SELECT NULL")
    lake.session.write(lake.name, lake.session.sql(f"SELECT * FROM {lake.name}").to_arrow())
    with pytest.raises(silt.Error, match="MALFORMED_VARIANT"):
        lake.session.write(lake.name, pa.table({"v": [{"value": b"\2", "metadata": b"\1\0\0"}]}))
    assert lake.sql("SELECT to_json(v) AS j FROM $t ORDER BY j") == [(None,)] * 2 + [("[1]",)] * 2


def test_merge_opens_only_the_files_that_the_source_keys_can_be_in(tmp_path):
    lake = Lake(tmp_path)
    lake.session.write(lake.name, numbers(100_000), options={"maxRecordsPerFile": 10_000})
    files = sorted(
        live_files(lake.path), key=lambda add: json.loads(add["stats"])["minValues"]["id"]
    )
    for add in files[3:9]:
        path_of(lake.path, add).write_bytes(b"unreadable")
    merge = "MERGE INTO $t t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = 0"
    for keys in ([5, 99_999, None], range(25_000)):
        assert lake.sql(merge, s=pa.table({"id": pa.array(keys)}))[0][0] == len(set(keys) - {None})
    lake.sql("INSERT INTO $t REPLACE USING (id) VALUES (5, 0, ''), (99999, 0, '')")
    assert lake.metrics()["numDeletedRows"] == 2


def test_delta_rs_reads_deletion_vectors_before_and_after_compaction(tmp_path):
    lake = Lake(tmp_path, enableDeletionVectors=True)
    lake.session.write(lake.name, numbers(200_000), options={"maxRecordsPerFile": 150_000})
    written = {add["path"] for add in actions(commits(lake.path)[0], "add")}
    lake.sql("DELETE FROM $t WHERE id % 7 = 0")
    lake.sql("DELETE FROM $t WHERE id BETWEEN 70000 AND 140000")
    assert lake.metrics().items() >= {"numDeletionVectorsUpdated": 1, "numAddedFiles": 0}.items()
    (masked,) = actions(commits(lake.path)[-1], "add")
    assert masked["path"] in written
    assert json.loads(masked["stats"]).items() >= {"tightBounds": False}.items()
    lake.sql("UPDATE $t SET n = -1 WHERE id = 199999")

    kept = [i for i in range(200_000) if i % 7 and not 70_000 <= i <= 140_000]
    query, totals = "SELECT count(*), sum(id), min(n) FROM t", [(len(kept), sum(kept), -1)]
    assert lake.as_delta_rs_reads(query) == totals
    lake.sql("OPTIMIZE $t")
    removed = actions(commits(lake.path)[-1], "remove")
    assert {remove["path"] for remove in removed if "deletionVector" in remove} == written
    assert lake.as_delta_rs_reads(query) == totals
    lake.sql("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
    lake.sql("VACUUM $t RETAIN 0 HOURS")
    assert not list(lake.path.glob("deletion_vector_*"))


def test_reorg_takes_dropped_columns_out_of_the_files(tmp_path):
    lake = Lake(tmp_path, **{"columnMapping.mode": "name"})
    lake.sql("CREATE TABLE $t AS SELECT 1 AS id, array(named_struct('a', 1, 'b', 2)) AS l, 3 AS c")
    for column, leaves in (("l.element.b", 3), ("c", 2)):
        lake.sql(f"ALTER TABLE $t DROP COLUMN {column}")
        for _ in range(2):
            lake.sql("REORG TABLE $t APPLY (PURGE)")
        assert pq.read_metadata(path_of(lake.path, *live_files(lake.path))).num_columns == leaves
    assert len(commits(lake.path)) == 5


def changes_in(rows):
    rows = pa.table(rows).select(["_commit_version", "_change_type", "id", "n"]).to_pylist()
    return sorted(tuple(row.values()) for row in rows)


def test_silt_and_delta_rs_read_each_others_change_feed(tmp_path):
    lake = Lake(tmp_path, enableChangeDataFeed=True)
    lake.session.write(lake.name, numbers(6), partition_by="text")
    lake.sql("INSERT INTO $t VALUES (6, 6, 'a/b'), (7, 7, 'a/b'), (8, 8, 'a/b')")
    lake.sql("UPDATE $t SET n = n + 10 WHERE id IN (1, 6)")
    lake.sql("DELETE FROM $t WHERE id IN (2, 7)")
    deltalake.DeltaTable(lake.path).update({"n": "n + 100"}, predicate="id = 8")
    deltalake.DeltaTable(lake.path).delete("id = 6")
    ours = changes_in(lake.session.sql(f"SELECT * FROM table_changes_by_path('{lake.path}', 0)"))
    assert ours == changes_in(deltalake.DeltaTable(lake.path).load_cdf(0).read_all())
    assert [change for change in ours if change[2] == 6] == [
        (1, "insert", 6, 6),
        (2, "update_postimage", 6, 16),
        (2, "update_preimage", 6, 6),
        (5, "delete", 6, 16),
    ]

    follower = silt.TableFollower(lake.session, lake.name, read_change_feed=True)
    first = next(iter(follower))
    rest = silt.TableFollower(
        lake.session, lake.name, position=first.position, read_change_feed=True
    )
    assert sorted(change for batch in [first, *rest] for change in changes_in(batch.rows)) == ours


def test_other_engines_change_feeds_read_as_in_delta_rs(session, shared_tables):
    def rows(changes):
        return sorted(map(repr, pa.table(changes).drop_columns("_commit_timestamp").to_pylist()))

    tables = sorted(shared_tables("features").glob("cdf-table*"))
    assert len(tables) == 12
    for table in tables:
        ours = session.sql(
            "SELECT * FROM table_changes_by_path(:path, 0)", args={"path": str(table)}
        )
        assert rows(ours) == rows(deltalake.DeltaTable(table).load_cdf(0).read_all()), table.name


@pytest.mark.parametrize("vectors", [False, True])
def test_a_failed_change_leaves_no_file_behind(tmp_path, vectors):
    lake = Lake(tmp_path, enableChangeDataFeed=True, enableDeletionVectors=vectors)
    lake.sql("CREATE TABLE $t (id BIGINT, n BIGINT NOT NULL)")
    for start in (0, 10):
        lake.sql(f"INSERT INTO $t SELECT id, id FROM range({start}, {start + 10})")
    before = {path for path in lake.path.rglob("*") if path.is_file()}
    with pytest.raises(silt.Error, match="DELTA_NOT_NULL_CONSTRAINT_VIOLATED"):
        lake.sql("UPDATE $t SET n = nullif(id, 15) WHERE id % 5 = 0")
    assert {path for path in lake.path.rglob("*") if path.is_file()} == before


def test_delta_table_methods(tmp_path):
    lake = Lake(tmp_path)
    lake.session.write(lake.name, numbers(5))
    table = silt.DeltaTable.forPath(lake.session, lake.path)
    assert table.delete("id = 0 -- the first").fetchall() == [(1,)]
    table.alias("x").update("x.id = 1", {"n": "n + 10", "`text`": "'it''s'"})
    source = pd.DataFrame({"id": [2, 3, 8, 9], "n": [20, 30, 80, 90], "text": "s", "more": True})
    merge = (
        table.alias("t")
        .merge(source, "t.id = s.id", source_alias="s")
        .withSchemaEvolution()
        .whenNotMatchedBySourceDelete("t.id = 4")
        .whenMatchedUpdate("s.id = 2", {"n": "s.n"})
        .whenMatchedUpdateAll()
        .whenNotMatchedInsert("s.id = 8", {"id": "s.id"})
        .whenNotMatchedInsertAll()
    )
    assert merge.execute().fetchall() == [(5, 2, 1, 2)]
    assert lake.as_delta_rs_reads()[1:] == [
        (2, 20, "2", None),
        (3, 30, "s", True),
        (8, None, None, None),
        (9, 90, "s", True),
    ]
    with pytest.raises(silt.Error, match="read its source already"):
        merge.execute()

    lake.sql("CREATE TEMPORARY VIEW gone AS SELECT 9 AS key")
    by_name = table.merge("gone", "id = source.key").whenMatchedDelete()
    assert by_name.whenNotMatchedBySourceUpdate(set={"n": "0"}).execute().fetchall() == [
        (5, 4, 1, 0)
    ]
    for piece in ({"n": "1 WHERE false"}, {"n = 1, id": "2"}, {}):
        with pytest.raises(silt.Error, match="PARSE_SYNTAX_ERROR"):
            table.update(set=piece)
    assert table.delete().fetchall() == [(4,)]

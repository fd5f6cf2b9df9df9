"""Time travel, RESTORE, VACUUM and following a table."""

import datetime
import json
import os
import time

import deltalake
import pytest

import silt

DAY = 86400


class Table:
    def __init__(self, session, path, properties=""):
        self.session, self.path, self.name = session, path, f"delta.`{path}`"
        self.sql(f"CREATE TABLE $t (id INT, p STRING) PARTITIONED BY (p) {properties}")

    def sql(self, statement):
        return self.session.sql(statement.replace("$t", self.name))

    def ids(self, clause=""):
        return sorted(key for (key,) in self.sql(f"SELECT id FROM $t {clause}").fetchall())

    def insert(self, *keys):
        for key in keys:
            self.sql(f"INSERT INTO $t VALUES ({key}, 'a')")

    def commit(self, version):
        return self.path / "_delta_log" / f"{version:020}.json"

    def data_files(self):
        return set(self.path.glob("p=*/*.parquet"))

    def refusal(self, statement):
        with pytest.raises(silt.Error) as caught:
            self.sql(statement)
        return caught.value.error_class

    def age(self, days):
        """Moves everything that has happened so far into the past."""
        for commit in self.path.glob("_delta_log/*.json"):
            actions = [json.loads(line) for line in commit.read_text().splitlines()]
            for action in actions:
                if "remove" in action:
                    action["remove"]["deletionTimestamp"] -= days * DAY * 1000
            before = commit.stat()
            commit.write_text("".join(json.dumps(action) + "\n" for action in actions))
            os.utime(commit, (before.st_atime, before.st_mtime))
        for path in self.path.rglob("*"):
            os.utime(path, (0, path.lstat().st_mtime - days * DAY), follow_symlinks=False)


@pytest.fixture
def table(session, tmp_path):
    return Table(session, tmp_path / "t")


def test_a_timestamp_selects_the_newest_version_at_or_before_it(table):
    table.insert(1, 2, 3)
    start = datetime.datetime(2024, 5, 1, tzinfo=datetime.UTC)
    # The clock stepped back before version 2.
    for version, hour in enumerate([0, 2, 1, 4]):
        os.utime(table.commit(version), (0, start.timestamp() + 3600 * hour))
    assert table.ids("TIMESTAMP AS OF '2024-05-01 01:30:00'") == []
    assert table.ids("TIMESTAMP AS OF '2024-05-01 02:00:00'") == [1]
    assert table.ids("TIMESTAMP AS OF '2024-05-01 02:00:00.001'") == [1, 2]
    table.sql("SET spark.sql.session.timeZone = 'Asia/Shanghai'")
    assert table.ids("TIMESTAMP AS OF '2024-05-01 12:00:00'") == [1, 2, 3]


def test_history_and_detail_agree_with_delta_rs(table):
    table.insert(1, 2)
    table.sql("OPTIMIZE $t")
    peer = deltalake.DeltaTable(table.path)
    history = table.sql("DESCRIBE HISTORY $t").to_arrow().to_pylist()
    assert [(row["version"], row["operation"]) for row in history] == [
        (row["version"], row["operation"]) for row in peer.history()
    ]
    assert dict(history[1]["operationMetrics"])["numOutputRows"] == "1"
    assert len(table.sql("DESCRIBE HISTORY $t LIMIT 1").fetchall()) == 1
    (detail,) = table.sql("DESCRIBE DETAIL $t").to_arrow().to_pylist()
    (live,) = peer.file_uris()
    assert (detail["id"], detail["numFiles"]) == (peer.metadata().id, 1)
    assert detail["sizeInBytes"] == os.path.getsize(live)


def test_vacuum_keeps_what_is_still_needed(table):
    table.insert(1, 2)
    stray = table.path / "p=a" / "left-by-a-crash.parquet"
    stray.touch()
    table.age(30)
    table.sql("OPTIMIZE $t")
    (table.path / "p=a" / "not-yet-committed.parquet").touch()
    before = table.data_files()
    assert table.sql("VACUUM $t DRY RUN").fetchall() == [(str(stray),)]
    assert table.data_files() == before
    table.sql("VACUUM $t")
    assert table.data_files() == before - {stray}
    assert table.ids("VERSION AS OF 2") == [1, 2]

    table.age(8)
    table.sql("VACUUM $t")
    assert (len(table.data_files()), table.ids()) == (1, [1, 2])
    assert table.refusal("SELECT * FROM $t VERSION AS OF 2") == "DELTA_FILE_NOT_FOUND"
    assert table.refusal("RESTORE $t VERSION AS OF 2") == "DELTA_MISSING_FILES_UNEXPECTED_VERSION"


def test_vacuum_honours_retain(table):
    table.insert(1)
    table.age(30)
    table.sql("INSERT OVERWRITE $t VALUES (2, 'b')")
    table.age(10)
    # The checkpoint drops the tombstone, which has outlived the table's retention.
    table.sql("CHECKPOINT $t")
    table.session = silt.connect(table.path.with_name("warehouse"))
    table.sql("VACUUM $t RETAIN 480 HOURS")
    assert table.ids("VERSION AS OF 1") == [1]
    assert table.refusal("VACUUM $t RETAIN 1 HOURS") == "DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT"
    table.sql("SET spark.databricks.delta.retentionDurationCheck.enabled = false")
    table.sql("VACUUM $t RETAIN 0 HOURS")
    assert (table.ids(), (table.path / "p=a").exists()) == ([2], False)


@pytest.mark.parametrize("mode", ["FULL", "LITE"])
def test_vacuum_never_leaves_the_table(table, tmp_path, mode):
    outside = tmp_path / "outside"
    outside.mkdir()
    spared = [outside / name for name in ("linked", "relative", "absolute")]
    spared += [table.path / "_notes", table.path / "nested" / "data"]
    (table.path / "nested" / "_delta_log").mkdir(parents=True)
    for path in spared:
        path.touch()
        os.utime(path, (0, 0))
    (table.path / "link").symlink_to(outside)
    paths = ["link/linked", "../outside/relative", spared[2].as_uri(), table.commit(0).as_uri()]
    removes = ({"remove": {"path": path, "deletionTimestamp": 0}} for path in paths)
    table.commit(1).write_text("".join(json.dumps(action) + "\n" for action in removes))
    table.age(30)
    table.sql(f"VACUUM $t {mode}")
    assert all(path.exists() for path in [*spared, table.commit(0), table.path / "link"])


def test_vacuum_lite_needs_every_commit_since_the_last_vacuum(table):
    table.insert(1, 2)
    table.sql("OPTIMIZE $t")
    (table.path / "p=a" / "stray.parquet").touch()
    table.age(40)
    table.sql("VACUUM $t LITE")
    assert len(table.data_files()) == 2

    table.insert(3, 4, 5)
    table.sql("CHECKPOINT $t")
    table.age(40)
    table.sql("CHECKPOINT $t")
    assert not table.commit(7).exists()
    assert table.refusal("VACUUM $t LITE") == "DELTA_CANNOT_VACUUM_LITE"
    table.sql("VACUUM $t FULL")
    table.sql("VACUUM $t LITE")
    assert table.ids() == [1, 2, 3, 4, 5]


def test_in_commit_timestamps_survive_a_copy(session, tmp_path):
    table = Table(session, tmp_path / "t", "TBLPROPERTIES (delta.enableInCommitTimestamps = true)")
    table.insert(1, 2)
    when = table.sql("DESCRIBE HISTORY $t").fetchall()[1][1]
    for version in range(3):
        os.utime(table.commit(version), (0, time.time() + DAY))
    assert table.ids(f"TIMESTAMP AS OF '{when}'") == [1]


def follow(table, **options):
    return silt.TableFollower(table.session, table.name, **options)


def added(follower):
    return [(batch.version, batch.rows.fetchall()) for batch in follower]


def test_following_yields_each_added_row_once(table):
    table.insert(1, 2)
    table.sql("OPTIMIZE $t")
    follower = follow(table, since_version=1)
    assert added(follower) == [(2, [(2, "a")])]
    assert added(follower) == []
    table.sql("ALTER TABLE $t ADD COLUMNS (extra INT)")
    table.sql("INSERT INTO $t VALUES (3, 'b', 30)")
    assert added(follower) == [(5, [(3, "b", 30)])]

    first = next(iter(follow(table)))
    assert [version for version, _ in added(follow(table, position=first.position))] == [2, 5]
    assert added(follow(table, position=follower.position)) == []


def test_following_stops_at_a_commit_that_removes_rows(table):
    table.sql("INSERT OVERWRITE $t VALUES (1, 'a')")
    table.sql("INSERT OVERWRITE $t VALUES (2, 'a')")
    table.insert(3)
    follower = follow(table, since_version=1)
    for _ in range(2):
        with pytest.raises(silt.Error, match="DELTA_SOURCE_TABLE_IGNORE_CHANGES"):
            added(follower)
    skipping = follow(table, position=follower.position, skip_change_commits=True)
    assert added(skipping) == [(3, [(3, "a")])]


def test_following_refuses_a_start_that_is_not_in_this_table(table, tmp_path):
    other = Table(table.session, tmp_path / "other")
    for options, error_class in [
        ({"position": follow(other).position}, "DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE"),
        ({"position": "nonsense"}, "DELTA_INVALID_SOURCE_OFFSET_FORMAT"),
        ({"since_version": 1}, "DELTA_VERSION_NOT_FOUND"),
    ]:
        with pytest.raises(silt.Error, match=error_class):
            added(follow(table, **options))

"""Tables with very long logs. Their add actions are generated, and only one data file exists."""

import datetime
import json
import random
import tarfile
import uuid
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq

import silt
from bench.data import CACHE, cached, link_tree
from bench.engines import delta

MILLION = 1_000_000
SMALL_COMMITS = 10
FEATURES_ARCHIVE = Path(__file__).parents[2] / "shared" / "tables" / "features.tar.xz"

_ROWS_PER_FILE = 1000
_REAL_FILE = 54_321
# Only the real file can hold it.
WANTED_ID = _REAL_FILE * _ROWS_PER_FILE + 7

_SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "ts": pa.timestamp("us", "UTC"),
        "user": pa.string(),
        "amount": pa.float64(),
        "qty": pa.int32(),
        "day": pa.date32(),
    }
)


def _row(key: int) -> pa.Table:
    now = datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)
    return pa.table([[key], [now], ["user"], [1.5], [1], [now.date()]], schema=_SCHEMA)


def _add_action(table: Path, number: int, draw: random.Random) -> str:
    day = datetime.date(2020, 1, 1) + datetime.timedelta(number // 1000)
    path = f"day={day}/part-00000-{uuid.UUID(int=draw.getrandbits(128))}-c000.snappy.parquet"
    size = draw.randrange(100_000, 150_000)
    if number == _REAL_FILE:
        (table / path).parent.mkdir()
        pq.write_table(_row(WANTED_ID).drop_columns("day"), table / path)
        size = (table / path).stat().st_size

    def bounds(top: int) -> dict[str, object]:
        return {
            "id": (number + top) * _ROWS_PER_FILE - top,
            "ts": f"{day}T{23 * top:02}:{draw.randrange(60):02}:00.{draw.randrange(1000):03}Z",
            "user": f"user-{9 * top}{draw.randrange(10_000):04}",
            "amount": 900 * top + draw.randrange(10_000) / 100,
            "qty": 1 + top * draw.randrange(100),
        }

    stats = {
        "numRecords": _ROWS_PER_FILE,
        "minValues": bounds(0),
        "maxValues": bounds(1),
        "nullCount": {"id": 0, "ts": 0, "user": draw.randrange(7), "amount": 0, "qty": 0},
    }
    add = {
        "path": path,
        "partitionValues": {"day": str(day)},
        "size": size,
        "modificationTime": 1_700_000_000_000 + number,
        "dataChange": True,
        "stats": json.dumps(stats, separators=(",", ":")),
    }
    return json.dumps({"add": add}, separators=(",", ":")) + "\n"


def generated_commits(commits: int, files_each: int) -> Path:
    """A table of JSON commits alone."""

    def make(table: Path) -> None:
        deltalake.DeltaTable.create(table, _SCHEMA, partition_by=["day"])
        draw = random.Random(1)
        for commit in range(commits):
            numbers = range(commit * files_each, (commit + 1) * files_each)
            with (table / "_delta_log" / f"{commit + 1:020}.json").open("w") as out:
                out.writelines(_add_action(table, number, draw) for number in numbers)

    return cached(CACHE / "logs" / f"{commits}x{files_each}", make)


def million_by_delta_rs() -> Path:
    """A checkpoint of a million files, then ten small commits."""

    def make(path: Path) -> None:
        table = deltalake.DeltaTable(link_tree(generated_commits(10, MILLION // 10), path))
        table.create_checkpoint()
        for key in range(SMALL_COMMITS):
            deltalake.write_deltalake(table, _row(-1 - key), mode="append")

    return cached(CACHE / "logs" / f"million-delta-rs-{deltalake.__version__}", make)


def million_by_silt(folder: Path, policy: str) -> Path:
    """The same, with a classic or a V2 checkpoint."""

    def make(path: Path) -> None:
        table = delta(link_tree(generated_commits(10, MILLION // 10), path))
        session = silt.connect(path.with_name("warehouse"))
        session.sql(
            f"ALTER TABLE {table} SET TBLPROPERTIES "
            f"(delta.checkpointPolicy = '{policy}', delta.checkpointInterval = 30)"
        )
        session.sql(f"CHECKPOINT {table}")
        for key in range(SMALL_COMMITS):
            session.write(table, _row(-1 - key))

    return cached(folder / f"million-{policy}", make)


def kernel_log() -> Path:
    """The 300,000 files, in JSON commits, of delta-kernel-rs's test data."""
    name = "300k-add-files-100-col-partitioned"

    def make(path: Path) -> None:
        with tarfile.open(FEATURES_ARCHIVE) as archive:
            members = (member for member in archive if name in member.name)
            archive.extractall(path.with_name("unpacked"), members, filter="data")
        next(path.with_name("unpacked").rglob(name)).rename(path)

    return cached(CACHE / "logs" / name, make)

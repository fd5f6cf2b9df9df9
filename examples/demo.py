"""Silt's story in a few seconds: small inserts, OPTIMIZE, a query, and ZORDER BY."""

import tempfile
import time

import silt

INSERTS = 200
ROWS_PER_INSERT = 10_000
LOOKUP = "SELECT count(*), sum(amount) FROM orders WHERE customer = 4242"


def timed(session: silt.Session, statement: str) -> silt.Result:
    start = time.perf_counter()
    result = session.sql(statement)
    print(f"\n> {statement}\n  {time.perf_counter() - start:.2f} s")
    return result


def show_files(session: silt.Session) -> None:
    detail = session.sql("DESCRIBE DETAIL orders")
    row = dict(zip(detail.columns, detail.fetchall()[0], strict=True))
    print(f"  files in the table: {row['numFiles']} ({row['sizeInBytes'] / 1e6:.1f} MB)")


def show_files_read(session: silt.Session) -> None:
    _, files_read, files, bytes_read, *_ = session.sql(f"EXPLAIN ANALYZE {LOOKUP}").fetchall()[0]
    print(
        f"  looking up one customer reads {files_read} of {files} files ({bytes_read / 1e6:.1f} MB)"
    )


def load(session: silt.Session) -> None:
    session.sql(
        "CREATE TABLE orders (id BIGINT, customer INT, product INT, day DATE, amount DECIMAL(8,2))"
    )
    start = time.perf_counter()
    for batch in range(INSERTS):
        session.sql(
            """INSERT INTO orders
               SELECT id, pmod(hash(id), 50000), pmod(hash(id, 1), 2000),
                      date_add(DATE'2026-01-01', :batch), pmod(hash(id, 2), 20000) / 100
               FROM range(:batch * :rows, (:batch + 1) * :rows)""",
            args={"batch": batch, "rows": ROWS_PER_INSERT},
        )
    print(f"> INSERT INTO orders SELECT ..., {INSERTS} times {ROWS_PER_INSERT:,} rows")
    print(f"  {time.perf_counter() - start:.2f} s, each one synced to disk")


def main() -> None:
    with tempfile.TemporaryDirectory() as warehouse:
        # Files of 1 MB stand in for the usual 1 GB, to suit a table this small.
        session = silt.connect(warehouse, {"spark.databricks.delta.optimize.maxFileSize": "1m"})
        load(session)
        show_files(session)

        timed(session, "OPTIMIZE orders")
        show_files(session)
        show_files_read(session)

        timed(session, "OPTIMIZE orders ZORDER BY (customer, product)")
        show_files(session)
        show_files_read(session)

        query = "SELECT month(day), sum(amount) FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 3"
        for month, revenue in timed(session, query).fetchall():
            print(f"  month {month}: {revenue:,}")


if __name__ == "__main__":
    main()

"""A generated event table with NULLs, skew, long strings, timestamps and nested columns."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ROWS = 2_000_000


def generate() -> pa.Table:
    random = np.random.default_rng(2027)

    def skewed(distinct: int, count: int = ROWS) -> pa.Array:
        weights = 1 / np.arange(1, distinct + 1)
        return pa.array(random.choice(distinct, count, p=weights / weights.sum()))

    def pick(choices: list[str], count: int = ROWS) -> pa.Array:
        return pa.array(choices).take(skewed(len(choices), count))

    def sometimes_null(values: pa.Array, share: float) -> pa.Array:
        return pc.if_else(random.random(ROWS) < share, pa.scalar(None, values.type), values)

    def digits(limit: int) -> pa.Array:
        return pa.array(random.integers(0, limit, ROWS)).cast(pa.string())

    def offsets(most: int) -> pa.Array:
        return pa.array(np.append(0, random.integers(0, most + 1, ROWS).cumsum()), pa.int32())

    words = ["".join(random.choice(list("etaoinshrdlu"), 3 + i % 7)) for i in range(5000)]
    agents = [
        f"Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) {word}/{i}.0.1"
        for i, word in enumerate(words[:400])
    ]
    path = ["https://shop.example.com", pick(words), pick(words), pick(words), digits(10**12)]
    start = 1_767_225_600_000_000
    tags = offsets(4)
    counters = offsets(2)
    entries = counters[-1].as_py()
    places = np.arange(entries) - np.repeat(counters.to_numpy()[:-1], np.diff(counters))
    return pa.table(
        {
            "event_id": np.arange(ROWS),
            "ts": pa.array(
                start + random.integers(1, 10**6, ROWS).cumsum(), pa.timestamp("us", "UTC")
            ),
            "user_id": random.integers(0, 500_000, ROWS),
            "country": pick([f"c{i:02}" for i in range(80)]),
            "kind": pick(["view", "click", "search", "cart", "purchase", "refund"]),
            "product_id": sometimes_null(skewed(100_000).cast(pa.int32()), 0.2),
            "amount": sometimes_null(pa.array(random.lognormal(3, 1, ROWS).round(2)), 0.1),
            "mobile": random.random(ROWS) < 0.6,
            "url": pc.binary_join_element_wise(*path, "/"),
            "agent": sometimes_null(pick(agents), 0.05),
            "device": pa.StructArray.from_arrays(
                [pick(["android", "ios", "linux", "windows"]), skewed(30).cast(pa.int32())],
                ["os", "version"],
                mask=pa.array(random.random(ROWS) < 0.1),
            ),
            "tags": pa.ListArray.from_arrays(tags, pick(words[:200], tags[-1].as_py())),
            "counters": pa.MapArray.from_arrays(
                counters, pa.array(["retries", "millis"]).take(places), skewed(1000, entries)
            ),
        }
    )

"""Seeded random schemas and values, in the many layouts that Arrow producers hand over."""

import math
import struct
from decimal import Context, Decimal

import pyarrow as pa
import pyarrow.compute as pc

PRIMITIVES = [
    *(pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64()),
    *(pa.decimal128(9, 2), pa.decimal128(18, 0), pa.decimal128(19, 19), pa.decimal128(38, 6)),
    *(
        pa.string(),
        pa.string(),
        pa.binary(),
        pa.date32(),
        pa.timestamp("us", "UTC"),
        pa.timestamp("us"),
    ),
]
_TEXT = 'ab \0\x7f"\\é北😀\U0010ffff'
_FIRST_DAY, _LAST_DAY, _DAY = -719_162, 2_932_896, 86_400_000_000


def random_type(random, depth=3):
    kind = random.choice(["struct", "list", "map"]) if random.random() < 0.15 * depth else None
    if kind == "struct":
        return pa.struct(
            (f"f{i}", random_type(random, depth - 1)) for i in range(random.randint(1, 3))
        )
    if kind == "list":
        return pa.list_(random_type(random, depth - 1))
    if kind == "map":
        return pa.map_(random.choice([pa.string(), pa.int32()]), random_type(random, depth - 1))
    return random.choice(PRIMITIVES)


def _integer(random, low, high):
    near_zero = max(low, min(high, random.randint(-1 << 20, 1 << 20)))
    return random.choice([low, high, 0, near_zero, near_zero, random.randint(low, high)])


def _primitive(random, kind):
    if pa.types.is_boolean(kind):
        return random.random() < 0.5
    if pa.types.is_integer(kind):
        return _integer(random, -(1 << kind.bit_width - 1), (1 << kind.bit_width - 1) - 1)
    if pa.types.is_floating(kind):
        special = [math.nan, math.inf, -math.inf, -0.0, 0.0, 1e-45, 3.4e38]
        number = random.choice(special) if random.random() < 0.05 else random.uniform(-1e6, 1e6)
        return struct.unpack("f", struct.pack("f", number))[0] if kind == pa.float32() else number
    if pa.types.is_decimal(kind):
        most = 10**kind.precision - 1
        return Decimal(_integer(random, -most, most)).scaleb(-kind.scale, Context(prec=38))
    if pa.types.is_temporal(kind):
        unit = 1 if pa.types.is_date(kind) else _DAY
        margin = 1000 * (random.random() < 0.05)
        return _integer(random, (_FIRST_DAY - margin) * unit, (_LAST_DAY + 1 + margin) * unit - 1)
    text = "".join(random.choices(_TEXT, k=random.choice([0, 1, 3, 7, 12, 31, 33, 90])))
    return text if pa.types.is_string(kind) else text.encode()[1:]


def _value_source(random, kind):
    """Returns a function that gives one value after another, dates and times as integers."""
    null_share = random.choice([0, 0, 0.01, 0.4, 0.4, 1])
    if pa.types.is_struct(kind):
        fields = {field.name: _value_source(random, field.type) for field in kind}
        make = lambda: {name: source() for name, source in fields.items()}  # noqa: E731
    elif pa.types.is_map(kind):
        item, key = (
            _value_source(random, kind.item_type),
            str if kind.key_type == pa.string() else int,
        )
        make = lambda: [(key(i), item()) for i in range(random.randint(0, 3))]  # noqa: E731
    elif pa.types.is_list(kind):
        element = _value_source(random, kind.value_type)
        make = lambda: [element() for _ in range(random.choice([0, 1, 2, 9]))]  # noqa: E731
    else:
        pool = [_primitive(random, kind) for _ in range(random.choice([0, 1, 5, 300]))]
        make = lambda: random.choice(pool) if pool else _primitive(random, kind)  # noqa: E731
    return lambda: None if random.random() < null_share else make()


def random_table(random, rows):
    """A column `id` that numbers the rows, and some of random types, in the plain layouts."""
    columns = {"id": pa.array(range(rows), pa.int64())}
    for i in range(random.randint(2, 6)):
        kind = random_type(random)
        source = _value_source(random, kind)
        columns[f"c{i}"] = pa.array([source() for _ in range(rows)], kind)
    return pa.table(columns)


def _primitive_layout(random, array):
    kind = array.type
    layouts = [kind]
    if pa.types.is_string(kind):
        layouts += [pa.large_string(), pa.string_view()]
    elif pa.types.is_binary(kind):
        layouts += [pa.large_binary(), pa.binary_view()]
    elif pa.types.is_date(kind):
        layouts += [pa.date64()]
    elif pa.types.is_decimal(kind):
        widths = [(9, pa.decimal32), (18, pa.decimal64), (76, pa.decimal256)]
        layouts += [
            make(kind.precision, kind.scale) for most, make in widths if kind.precision <= most
        ]
    encoding = random.choice([None, None, "dictionary", "runs"])
    if encoding == "dictionary":
        encoded = array.dictionary_encode(random.choice(["mask", "encode"]))
        indices = encoded.indices.cast(random.choice([pa.uint16(), pa.int32(), pa.int64()]))
        return pa.DictionaryArray.from_arrays(
            indices, encoded.dictionary.cast(random.choice(layouts))
        )
    return pc.run_end_encode(array) if encoding else array.cast(random.choice(layouts))


def in_other_layout(random, array):
    """The same values, at an offset, in some other Arrow type of the same meaning."""
    padding = min(len(array), random.choice([0, 3]))
    array = pa.concat_arrays([array[:padding], array])
    mask, kind = array.is_null(), array.type
    if pa.types.is_struct(kind):
        children = [in_other_layout(random, array.field(i)) for i in range(kind.num_fields)]
        array = pa.StructArray.from_arrays(children, [field.name for field in kind], mask=mask)
    elif pa.types.is_map(kind):
        array = pa.MapArray.from_arrays(
            array.offsets, array.keys, in_other_layout(random, array.items), mask=mask
        )
    elif pa.types.is_list(kind) and random.random() < 0.4:
        # Views may point anywhere, so every other list comes from a second copy of the elements.
        elements = in_other_layout(random, pa.concat_arrays([array.values, array.values]))
        starts = [
            start + i % 2 * len(array.values)
            for i, start in enumerate(array.offsets.to_pylist()[:-1])
        ]
        views = random.choice([pa.ListViewArray, pa.LargeListViewArray])
        array = views.from_arrays(starts, array.value_lengths().fill_null(0), elements, mask=mask)
    elif pa.types.is_list(kind):
        lists = random.choice([pa.ListArray, pa.LargeListArray])
        array = lists.from_arrays(array.offsets, in_other_layout(random, array.values), mask=mask)
    else:
        array = _primitive_layout(random, array)
    return array[padding:]


def without_times(kind):
    """`kind` with integers for dates and times, which Python's own types cannot all hold."""
    if pa.types.is_struct(kind):
        return pa.struct((field.name, without_times(field.type)) for field in kind)
    if pa.types.is_map(kind):
        return pa.map_(kind.key_type, without_times(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(without_times(kind.value_type))
    if pa.types.is_temporal(kind):
        return pa.int32() if pa.types.is_date(kind) else pa.int64()
    return kind


def comparable(table):
    """The rows as text in the order of `id`. NaN then equals itself, and -0.0 differs from 0.0."""
    plain = table.cast(pa.schema((field.name, without_times(field.type)) for field in table.schema))
    return [repr(row) for row in sorted(plain.to_pylist(), key=lambda row: row["id"])]

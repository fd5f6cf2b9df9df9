"""Python's date, time and number objects, to and from the plain numbers of the native module."""

import numbers
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

from silt._error import Error

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def _out_of_range() -> Error:
    return Error(
        "DATETIME_OVERFLOW",
        "Python has no dates outside the years 1 to 9999.",
        "Use to_arrow(), or cast the value to a string.",
    )


def _zone(name: str) -> tzinfo | None:
    if name == "UTC":
        return UTC
    return (
        datetime.fromisoformat(f"1970-01-01T00:00{name}").tzinfo
        if name[0] in "+-"
        else ZoneInfo(name)
    )


def to_timedelta(micros: int) -> timedelta:
    return _MICROSECOND * micros


def to_date(days: int) -> date:
    try:
        return date.fromordinal(_EPOCH.toordinal() + days)
    except (ValueError, OverflowError):
        raise _out_of_range() from None


def datetime_reader(zone_name: str) -> Callable[[int], datetime]:
    """Reads microseconds as a datetime in the zone, or as a naive one if the name is empty."""
    zone = _zone(zone_name) if zone_name else None

    def read(micros: int) -> datetime:
        try:
            elapsed = _MICROSECOND * micros
            return (_UTC_EPOCH + elapsed).astimezone(zone) if zone else _EPOCH + elapsed
        except OverflowError:
            raise _out_of_range() from None

    return read


def describe_parameter(value: object) -> tuple[str, object]:
    """The SQL type of a parameter, and its value as a number, text or bytes."""
    match value:
        case None:
            return "void", None
        case bool():
            return "boolean", value
        case numbers.Integral():
            number = int(value)
            if -(2**63) <= number < 2**63:
                return "int" if -(2**31) <= number < 2**31 else "bigint", number
            return "decimal", str(number)
        case Decimal():
            return "decimal", format(value, "f")
        case numbers.Real():
            return "double", float(value)
        case str():
            return "string", value
        case bytes() | bytearray() | memoryview():
            return "binary", bytes(value)
        case datetime() if value.utcoffset() is None:
            return "timestamp_ntz", (value - _EPOCH) // _MICROSECOND
        case datetime():
            return "timestamp", (value - _UTC_EPOCH) // _MICROSECOND
        case date():
            return "date", value.toordinal() - _EPOCH.toordinal()

    raise Error(
        "INVALID_SQL_ARG",
        f"A {type(value).__name__} cannot be a parameter.",
        "Pass a number, string, bytes, date or datetime, or pass a table through tables=.",
    )

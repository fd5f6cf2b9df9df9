from __future__ import annotations

from typing import TYPE_CHECKING, Any

from silt import _native

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

_ROWS_SHOWN = 20


class Result:
    """What a finished statement returned. It can be read any number of times."""

    __module__ = "silt"

    def __init__(self, native: _native.Result) -> None:
        self._native = native

    @property
    def columns(self) -> list[str]:
        return self._native.columns

    @property
    def types(self) -> list[str]:
        """The SQL type of each column, such as "decimal(10,2)"."""
        return self._native.types

    @property
    def notices(self) -> list[str]:
        """Remarks that are not errors, such as that a setting has no effect here."""
        return self._native.notices

    def fetchall(self) -> list[tuple[Any, ...]]:
        """The rows. An array is a list; a struct or a map is a dict. Needs no other package."""
        return self._native.rows()

    def to_arrow(self) -> pyarrow.Table:
        import pyarrow

        return pyarrow.RecordBatchReader.from_stream(self).read_all()

    def to_pandas(self) -> pandas.DataFrame:
        return self.to_arrow().to_pandas()

    def to_polars(self) -> polars.DataFrame:
        import polars

        return polars.DataFrame(self)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.stream()

    def __repr__(self) -> str:
        hidden = self._native.num_rows - _ROWS_SHOWN
        text = self._native.head_as_text(_ROWS_SHOWN) + (
            f"and {hidden:,} more rows" if hidden > 0 else ""
        )
        return text.rstrip("\n") or "OK"

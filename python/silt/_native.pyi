import enum
from typing import Any

version: str

class Result:
    columns: list[str]
    types: list[str]
    notices: list[str]
    num_rows: int
    def rows(self) -> list[tuple[Any, ...]]: ...
    def stream(self) -> object: ...
    def head_as_text(self, rows: int, /) -> str: ...

class AddedRows:
    version: int
    rows: Result
    position: str

class TableFollower:
    def __init__(
        self,
        session: Session,
        table: str,
        since_version: int | None,
        position: str | None,
        skip_change_commits: bool,
    ) -> None: ...
    def next(self) -> AddedRows | None: ...
    def position(self) -> str: ...

class WriteMode(enum.Enum):
    append = 0
    overwrite = 1
    error = 2
    errorifexists = 2
    ignore = 3

class Session:
    def __init__(self, warehouse: str, settings: dict[str, str], /) -> None: ...
    def sql(
        self, statement: str, tables: dict[str, object], parameters: dict[str, object], /
    ) -> Result: ...
    def write(
        self,
        table: str,
        data: object,
        mode: WriteMode,
        partition_by: list[str],
        replace_where: str | None,
        options: dict[str, str],
    ) -> Result: ...
    def cancel(self) -> None: ...

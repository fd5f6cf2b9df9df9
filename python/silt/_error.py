class Error(Exception):
    """What every Silt failure raises. Branch on `error_class`, never on the wording.

    A statement that raises has changed nothing, unless the class is DELTA_COMMIT_OUTCOME_UNKNOWN.
    `position` is the line and column in the SQL text, if the error has one.
    """

    __module__ = "silt"

    def __init__(
        self,
        error_class: str,
        message: str,
        hint: str = "",
        position: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(error_class, message, hint, position)
        self.error_class = error_class
        self.message = message
        self.hint = hint
        self.position = position

    def __str__(self) -> str:
        where = " (line {}, column {})".format(*self.position) if self.position else ""
        hint = f"\nHint: {self.hint}" if self.hint else ""
        return f"[{self.error_class}] {self.message}{where}{hint}"

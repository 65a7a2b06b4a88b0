"""The one record behind every warning, whichever command prints it."""

from dataclasses import dataclass

from envbuild.jsontypes import JsonObject


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """A warning about a file. It names places and never holds a captured value."""

    code: str
    message: str
    file: str
    pointers: tuple[str, ...] = ()
    help: str = ""
    line: int | None = None
    column: int | None = None

    def to_json(self) -> JsonObject:
        position = {} if self.line is None else {"line": self.line, "column": self.column}
        claim = {"code": self.code, "message": self.message, "file": self.file, "pointers": list(self.pointers)}
        return {**claim, "help": self.help, **position}

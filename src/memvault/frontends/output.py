"""What a command prints: results on stdout, warnings and progress on stderr."""

from __future__ import annotations

import sys

from memvault.records import Record, Step
from memvault.text.ndjson import json_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from memvault.records import Finding

# A note can hold escape sequences, and a terminal would obey them.
_INERT = {code: "�" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}


class Table(Record):
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


def plan_table(steps: Sequence[Step]) -> Table:
    return Table(("Action", "Path", "Detail"), [(step.action, step.path, step.detail) for step in steps])


def finding_lines(findings: Iterable[Finding]) -> list[str]:
    return [f"{found.path}:{found.line}: {found.message}\n    fix: {found.fix}" for found in findings]


class Output:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self.note(f"warning: {message}")

    def note(self, message: str) -> None:
        print(message.translate(_INERT), file=sys.stderr)

    def progress(self, task: str, done: int, total: int) -> None:
        """Called often by long work. `total` is 0 when it is not known."""

    def json(self, reply: dict[str, object]) -> None:
        print(json_line({**reply, "warnings": self.warnings} if self.warnings else reply))

    def lines(self, lines: Iterable[str | Table], *, to_stderr: bool = False) -> None:
        for line in lines:
            shown = _plain_table(line) if isinstance(line, Table) else line
            print(shown.replace("\r\n", "\n").translate(_INERT), file=sys.stderr if to_stderr else sys.stdout)


def _plain_table(table: Table) -> str:
    rows = [
        [" ".join(str("" if cell is None else cell).split()) for cell in row] for row in (table.columns, *table.rows)
    ]
    widths = [min(60, max(len(row[n]) for row in rows)) for n in range(len(table.columns))]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

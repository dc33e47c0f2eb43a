"""What a command prints: results on stdout, warnings and progress on stderr. A pipe gets plain text.

The exit code says what became of the vault. So a stream that is full or closed loses its text, and raises nothing.
"""

from __future__ import annotations

import errno
import os
import sys
import time

from memvault.core.text.ndjson import json_line
from memvault.records import Record, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import TextIO

    from memvault.frontends.cli.terminal import ProgressBar
    from memvault.records import Finding

# A note can hold escape sequences, and a terminal would obey them.
_INERT = {code: "�" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"}
_QUIET_SECONDS = 1.0
_JSON_MEMBERS = 1000
_PREFIX_COLOURS = {"error:": "31", "warning:": "33", "## ": "1;36", "    fix:": "32"}


class Table(Record):
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


def plan_table(steps: Sequence[Step]) -> Table:
    return Table(("Action", "Path", "Detail"), [(step.action, step.path, step.detail) for step in steps])


def finding_lines(findings: Iterable[Finding]) -> list[str]:
    return [f"{found.path}:{found.line}: {found.message}\n    fix: {runnable(found.fix)}" for found in findings]


def runnable(hint: str) -> str:
    """An installed skill is not on the PATH, so its hints name it by its path, as the host's rules allow it.

    Give it only our own words. A note's text is shown as it is stored.
    """
    if "memvault " not in hint:
        return hint
    from memvault.core.store.assets import in_installed_skill

    if not in_installed_skill():
        return hint
    import re

    from memvault.frontends.cli.commands import COMMANDS
    from memvault.frontends.launcher import own_command

    # At the start of a line, or as in "Run `memvault sync`" and "Next: memvault sync".
    command = rf"(?m)(?:^|(?<=`)|(?<=: ))memvault(?= (?:{'|'.join(COMMANDS)})\b)"
    return re.sub(command, lambda _: own_command(), hint)


def rest_line(total: int, shown: int, indent: str = "") -> list[str]:
    """What follows a list that was cut short."""
    return [f"{indent}and {total - shown:,} more; --json lists them all"] if total > shown else []


def claim_marks(claim_id: str, added: str | None, tag: str | None) -> str:
    return " ".join(filter(None, (claim_id, (added or "")[:10], tag and f"[{tag}]")))


class Output:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.warnings: list[str] = []
        self.reader_gone = False  # Whether stdout's pipe was closed, as by `head`.
        self._next_report = time.monotonic() + _QUIET_SECONDS
        self._bar: ProgressBar | None = None

    def warn(self, message: str) -> None:
        if (message := runnable(message)) not in self.warnings:
            self.warnings.append(message)
            self.note(f"warning: {message}")

    def note(self, message: str) -> None:
        self.lines([message], to_stderr=True)

    def progress(self, task: str, done: int, total: int) -> None:
        """Called often by long work, and shown once a second has passed. `total` is 0 when it is not known."""
        now = time.monotonic()
        if now < self._next_report:
            return
        if self._bar is None and _rich_terminal(sys.stderr):
            from memvault.frontends.cli.terminal import ProgressBar

            self._bar = ProgressBar()
        if self._bar:
            self._bar.update(task, done, total)
        else:
            self.note(f"{task}: {done * 100 // total}%" if total else f"{task}: {done:,}")
        # An agent pays for each line that it reads, so a pipe gets few.
        self._next_report = now + (0.1 if self._bar else 5.0)

    def json(self, reply: dict[str, object]) -> None:
        pieces = _json_pieces({**reply, "warnings": self.warnings} if self.warnings else reply)
        self._write(sys.stdout, lambda stream: stream.writelines(pieces))

    def lines(self, lines: Iterable[str | Table], *, to_stderr: bool = False) -> None:
        self._write(sys.stderr if to_stderr else sys.stdout, lambda stream: _print_lines(lines, stream))

    def flush(self) -> None:
        for stream in (sys.stdout, sys.stderr):
            self._write(stream, lambda stream: stream.flush())

    def _write(self, stream: TextIO | None, write: Callable[[TextIO], None]) -> None:
        """Python gives None for a stream that was closed before it started."""
        if stream is None:
            return
        try:
            if bar := self._bar:
                self._bar = None
                bar.stop()
            write(stream)
        except OSError as error:
            # Python flushes once more as it exits, and a failure there would make the exit code 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            if stream is sys.stdout:
                # Windows calls a pipe with no reader an invalid argument.
                self.reader_gone = error.errno == errno.EPIPE or (os.name == "nt" and error.errno == errno.EINVAL)
                if not self.reader_gone:
                    self.note(f"warning: The output is incomplete: {error.strerror}. The exit code still holds.")


def _print_lines(lines: Iterable[str | Table], stream: TextIO) -> None:
    coloured = _is_terminal(stream) and not os.environ.get("NO_COLOR") and _knows_escapes()
    for line in lines:
        if isinstance(line, Table):
            _print_table(line, stream)
        else:
            text = line.replace("\r\n", "\n").translate(_INERT)
            print("\n".join(map(_colour, text.split("\n"))) if coloured else text, file=stream)


def _json_pieces(reply: dict[str, object]) -> Iterator[str]:
    """One line of JSON, with a long list in parts, so that it is never in memory as one text."""
    piece = "{"
    for number, (name, value) in enumerate(reply.items()):
        piece += f"{',' if number else ''}{json_line(name)}:"
        if not isinstance(value, list | tuple) or len(value) <= _JSON_MEMBERS:
            piece += json_line(value)
            continue
        for start in range(0, len(value), _JSON_MEMBERS):
            yield piece + ("," if start else "[") + json_line(value[start : start + _JSON_MEMBERS])[1:-1]
            piece = ""
        piece = "]"
    yield piece + "}\n"


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def _knows_escapes() -> bool:
    """Windows' old console prints them as text. Windows Terminal, editors and Git Bash each set one of these."""
    return os.name != "nt" or any(name in os.environ for name in ("WT_SESSION", "TERM_PROGRAM", "TERM"))


def _rich_terminal(stream: TextIO) -> bool:
    if not _is_terminal(stream):
        return False
    from importlib.util import find_spec

    return find_spec("rich") is not None


def _colour(line: str) -> str:
    for prefix, code in _PREFIX_COLOURS.items():
        if line.startswith(prefix):
            end = len(prefix) if prefix.endswith(":") else len(line)
            return f"\x1b[{code}m{line[:end]}\x1b[0m{line[end:]}"
    return line


def _print_table(table: Table, stream: TextIO) -> None:
    rows = [[" ".join(str("" if cell is None else cell).split()).translate(_INERT) for cell in r] for r in table.rows]
    if _rich_terminal(stream) and not os.environ.get("NO_COLOR"):
        from memvault.frontends.cli.terminal import print_table

        print_table(table.columns, rows, stream)
        return
    rows.insert(0, list(table.columns))
    widths = [min(60, max(len(row[n]) for row in rows)) for n in range(len(table.columns))]
    print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows), file=stream)

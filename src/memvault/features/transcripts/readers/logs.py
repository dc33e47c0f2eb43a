"""A host's log: JSON records, one to a line. The first record that a reader knows decides the format."""

from __future__ import annotations

from memvault.core.text.tokens import count_tokens
from memvault.features.transcripts.readers.claude_code import ClaudeCodeReader, is_claude_code
from memvault.features.transcripts.readers.codex import CodexReader, is_codex
from memvault.features.transcripts.readers.cursor import CursorReader, is_cursor
from memvault.features.transcripts.readers.gemini import GeminiReader, is_gemini
from memvault.features.transcripts.readers.json_stream import DECODER
from memvault.features.transcripts.readers.scan import OutOfTime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from memvault.features.transcripts.readers.scan import Events, Json, Scan

    Reader = GeminiReader | CursorReader | ClaudeCodeReader | CodexReader


def _reader_for(scan: Scan, record: Json) -> Reader | None:
    if is_gemini(record):  # Before Claude Code, whose records have a `sessionId` too.
        return GeminiReader(scan)
    if is_claude_code(record):
        return ClaudeCodeReader(scan)
    if is_cursor(record):
        return CursorReader(scan)
    return CodexReader(scan) if is_codex(record) else None


class LogReader:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._reader: Reader | None = None
        self._tokens = 0  # Of the records that no reader has been given.
        self._unknown = 0

    def read(self, record: Json, tokens: int) -> Events:
        self._reader = self._reader or _reader_for(self._scan, record)
        if self._reader is None:
            self._tokens += tokens
            self._unknown += 1
        else:
            self._scan.recognized = True
            tokens, self._tokens = tokens + self._tokens, 0
            yield from self._reader.read(record, tokens)

    def finish(self) -> Events:
        if self._unknown and self._scan.recognized:
            self._scan.skip("records of no known format", self._unknown)
        if self._reader:
            yield from self._reader.finish()


def read_log(scan: Scan, lines: Iterable[str]) -> Events:
    logs = LogReader(scan)
    try:
        for line in lines:
            if record := _record(scan, line):
                yield from logs.read(record, count_tokens(line))
    except OutOfTime:
        yield from logs.finish()
        raise
    scan.line = 0
    yield from logs.finish()


def _record(scan: Scan, line: str) -> Json | None:
    if line.isspace():
        return None
    try:
        record = DECODER.decode(line.lstrip("\ufeff\0"))  # Left by joined files, and by a power cut.
    except (ValueError, RecursionError):
        scan.skip("lines that are not JSON" if line.endswith("\n") else "cut-off last lines", damage=True)
        return None
    if isinstance(record, dict):
        return record
    scan.skip("values that are no record", damage=True)
    return None

"""Telling a file's format from its content, and handing it to its reader."""

from __future__ import annotations

import io

from memvault.core.markdown.fences import fence_opened_by
from memvault.core.text.encoding import UnknownEncoding, decode
from memvault.core.text.patterns import pattern
from memvault.errors import MemvaultError
from memvault.features.transcripts.readers import dialogue
from memvault.features.transcripts.readers.json_stream import CHUNK, DECODER, JsonStream
from memvault.features.transcripts.readers.scan import MAX_RECORD_CHARS, too_long

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import IO

    from memvault.features.transcripts.readers.scan import Events, Scan

FORMATS = "a Claude Code, Codex, Gemini CLI or Cursor transcript, a claude.ai or ChatGPT export, or text"

_HEAD_CHARS = 64 * 1024
_ARRAY = pattern(r"\[\s*+(?:[\[{]\s*+[\"\[{}]|\]\s*+$|$)")
# JSON that was pasted in a code fence, or under a comment. Read as text, its tool output would be shown.
_PREFACE = pattern(r"\s*+(?:(?:```(?:jsonl?|ndjson)?|//[^\n]*+)\n\s*+)++(?=[\[{])")
_OBJECT = pattern(r'\{\s*+(?:"|$)')
_EXPORT_KEYS = ("mapping", "chat_messages", "conversations", "messages")
_EXPORT_KEY = pattern(r'"(?:mapping|chat_messages|conversations)"\s*:')
_LOG_KEY = pattern(r'"(?:sessionId|payload|parentUuid)"\s*:|"message"\s*:\s*\{')


def read_file(scan: Scan, binary: IO[bytes], tick: Callable[[], None]) -> Events:
    """`tick` reports progress."""
    encoding = _encoding(binary.read(4))
    binary.seek(0)
    errors = "surrogateescape" if encoding == "utf-8-sig" else "replace"
    with io.TextIOWrapper(binary, encoding, errors) as file:
        head = file.read(_HEAD_CHARS)
        file.seek(0)
        if (preface := _PREFACE.match(head)) and (_EXPORT_KEY.search(head) or _LOG_KEY.search(head)):
            head, scan.line = head[preface.end() :], file.read(preface.end()).count("\n")

        def read(size: int) -> str:
            scan.check_time()
            tick()
            return file.read(size)

        lines, start = _lines(scan, file, tick), head.lstrip()
        if _is_document(start):
            from memvault.features.transcripts.readers.exports import read_export

            yield from read_export(scan, JsonStream(read, scan.file))
        elif _is_log(start):
            from memvault.features.transcripts.readers.logs import read_log

            yield from read_log(scan, lines)
        elif f"\n{dialogue.MARK}" in f"\n{head[:2000]}":
            yield from dialogue.read_dialogue(scan, lines)
        elif "\0" in head:
            if scan.named:
                raise MemvaultError(
                    "unknown_format",
                    f"{scan.file} holds NUL bytes; it may be binary, or UTF-16 without a mark.",
                    f"Give {FORMATS}, saved as UTF-8.",
                )
        elif start and not start[:20].lower().startswith(("<!doctype", "<html", "%pdf")):
            from memvault.features.transcripts.readers.plain import has_speakers, read_plain

            if scan.named or has_speakers(head):
                yield from read_plain(scan, lines, head)
        if not scan.recognized and _is_manifest(scan.file, start):
            if scan.named:
                raise MemvaultError(
                    "unknown_format",
                    f"{scan.file} is the manifest of an export: it links to zips, and holds no conversation.",
                    "Download the zips from its links in your browser, then import their folder.",
                )
            scan.recognized = True
            scan.skip_file("files that only link to an export's zips, which must be downloaded")


def _is_manifest(name: str, start: str) -> bool:
    """claude.ai's export can be one. Its fields are not published, so any two signs will do."""
    signs = ("manifest" in name.lower(), ".zip" in start, "conversations" in start)
    return start.startswith(("{", "[")) and '"https:' in start and sum(signs) >= 2


def _encoding(first_bytes: bytes) -> str:
    for size in (4, 2):
        try:
            if (marked := decode(first_bytes[:size])[1]).startswith(("utf-16", "utf-32")):
                return marked[:6]
        except UnknownEncoding:
            continue
    return "utf-8-sig"


def _parsed(line: str) -> object:
    try:
        return DECODER.decode(line)
    except (ValueError, RecursionError):
        return None


def _is_document(start: str) -> bool:
    if not _OBJECT.match(start):
        return bool(_ARRAY.match(start))
    first, _, rest = start.partition("\n")
    if isinstance(record := _parsed(first), dict):
        return any(key in record for key in _EXPORT_KEYS)
    # The first line is too long to judge whole, or damaged, or only the start of a pretty-printed value.
    export, log = _EXPORT_KEY.search(first), _LOG_KEY.search(first)
    return bool(export and not (log and log.start() < export.start())) or (bool(rest) and rest[0] != "{")


def _is_log(start: str) -> bool:
    """A log may open with damage, but most of its lines are records, which no prose about logs can say."""
    lines = [line for line in start.split("\n", 40)[:40] if line.strip()]
    records = sum(line.lstrip("\0 ").startswith('{"') for line in lines)
    quoted = any(map(fence_opened_by, lines))
    return bool(_OBJECT.match(start)) or (records > 0 and 2 * records >= len(lines) and not quoted)


def _lines(scan: Scan, file: IO[str], tick: Callable[[], None]) -> Iterator[str]:
    unreported = 0
    while line := file.readline(CHUNK):
        scan.line += 1
        scan.check_time()
        if len(line) == CHUNK and line[-1] != "\n":
            line = _long_line(scan, file, line)
        if (unreported := unreported + len(line)) > CHUNK:
            unreported = 0
            tick()
        if line:
            yield line


def _long_line(scan: Scan, file: IO[str], start: str) -> str:
    """The whole line, or nothing if it is past the limit and may be skipped. Never more than the limit is held."""
    pieces, size, piece = [start], len(start), start
    while piece[-1:] not in ("", "\n"):
        scan.check_time()
        piece = file.readline(CHUNK)
        pieces.append(piece)
        if (size := size + len(piece)) > MAX_RECORD_CHARS:
            if not scan.skip_long_lines:
                raise too_long(
                    f"Line {scan.line} of {scan.file}", "Pass --skip-long-lines to read the rest without it."
                )
            pieces.clear()
    if not pieces:
        scan.skip(f"lines over the limit of {MAX_RECORD_CHARS >> 20} MB", damage=True)
    return "".join(pieces)

"""What the readers share: conversations, turns, and the account of what was left out."""

from __future__ import annotations

import time

from memvault.core.text.dates import timestamp
from memvault.core.text.digests import digest
from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import one_line
from memvault.errors import MemvaultError
from memvault.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Json = dict[str, Any]
    # Each turn as it is read; then None, once the conversation's title and size are final.
    Events = Iterator[tuple["Conversation", "Turn | None"]]

MAX_RECORD_CHARS = 32 * 1024 * 1024  # One line, or one message of an export.
USER, ASSISTANT, TEXT = "User", "Assistant", "Text"

ROLES = {"user": USER, "assistant": ASSISTANT}  # As most formats name them.
_MAX_REASONS = 200
_NAMED_PLACES = 10
_SURROGATE = pattern("[\ud800-\udfff]")
_CONTROL = pattern(r"\x1b\[[0-9;?]*+[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_NOT_IN_ID = pattern(r"[^\w.:@+\[\]-]+")


class Turn:
    __slots__ = ("role", "text", "time")

    def __init__(self, role: str, text: str, time: float | None = None) -> None:
        self.role = role
        self.text = text
        self.time = time


class Conversation:
    def __init__(self, format: str, file: str, given_id: object = "") -> None:
        self.format = format
        self.file = file
        self.given_id = string(given_id)
        self.id = ""  # Set at its first turn.
        self.title = ""
        self.raw_tokens = 0
        self.partial = False
        self.by_subagent = False  # Then its "user" is another agent.


class Skipped(Record):
    reason: str
    count: int
    where: list[str]  # The first few files, with lines where there are any.
    damage: bool  # Whether dialogue may have been lost, as against noise stripped.
    whole_files: bool = False  # Then `where` is worth showing.


class OutOfTime(Exception):
    """The deadline has passed."""


class Scan:
    """One pass over some files."""

    def __init__(self, *, skip_long_lines: bool = False, deadline: float | None = None, per_file: bool = False) -> None:
        """With `per_file`, only what the present file left out is kept."""
        self._per_file = per_file
        self.skip_long_lines = skip_long_lines
        self.deadline = deadline
        self.file = ""
        self.line = 0
        self.named = False  # Whether the caller chose this very file, so that any text in it counts.
        self.modified = 0.0  # When the file, or its zip, was last written.
        self.recognized = False  # Whether the present file is in a known format.
        self._skipped: dict[str, Skipped] = {}
        self._ids: dict[str, int] = {}

    def begin_file(self, named: bool) -> None:
        self.line, self.recognized, self.named = 0, False, named
        if self._per_file:
            self._skipped.clear()

    def skip(self, reason: str, count: int = 1, *, damage: bool = False) -> Skipped:
        if reason not in self._skipped and len(self._skipped) >= _MAX_REASONS:
            reason = "other records"
        if (entry := self._skipped.get(reason)) is None:
            entry = self._skipped[reason] = Skipped(reason, 0, [], damage)
        entry.count += count
        if len(entry.where) < _NAMED_PLACES:
            place = f"{self.file}:{self.line}" if self.line else self.file
            entry.where += [] if place in entry.where else [place]
        return entry

    def skip_file(self, reason: str) -> None:
        self.skip(reason).whole_files = True

    def skip_type(self, what: str, kind: object) -> None:
        self.skip(f"{what} of type {_NOT_IN_ID.sub('_', string(kind)[:200]) or 'unknown'}")

    def skipped(self) -> list[Skipped]:
        return sorted(self._skipped.values(), key=lambda entry: (not entry.damage, -entry.count, entry.reason))

    def check_time(self) -> None:
        if self.deadline is not None and time.monotonic() > self.deadline:
            raise OutOfTime

    def clean(self, text: str) -> str:
        """Text that can be written as UTF-8 and shelved: no lone surrogates, colour codes or carriage returns."""
        if not text.isascii():
            text, replaced = _SURROGATE.subn("\ufffd", text)
            if replaced:
                self.skip("characters that are lone surrogates or not UTF-8 (shown as \ufffd)", replaced, damage=True)
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        return _CONTROL.sub("", text).strip()

    def say(self, conversation: Conversation, role: str, text: str, moment: float | None = None) -> Events:
        if conversation.by_subagent and not self.named:
            self.skip("subagent messages")
        elif text := self.clean(text):
            if not conversation.id:
                conversation.id = self._unique_id(conversation, text)
            yield conversation, Turn(role, text, moment)

    def close(self, conversation: Conversation) -> Events:
        if conversation.id:
            conversation.title = self.clean(conversation.title[:2000])
            yield conversation, None

    def _unique_id(self, conversation: Conversation, opening: str) -> str:
        # Many files are called chat.txt, so a name alone would make one look shelved for another.
        stem = self.file.rpartition("/")[2].partition(".")[0][:80]
        name = _NOT_IN_ID.sub("_", conversation.given_id[:200] or f"{stem}-{digest(one_line(opening[:2000]), 6)}")
        repeats = self._ids[name] = self._ids.get(name, 0) + 1
        return name if repeats == 1 else f"{name}~{repeats}"


def too_long(what: str, hint: str) -> MemvaultError:
    return MemvaultError("too_large", f"{what} is over the limit of {MAX_RECORD_CHARS >> 20} MB.", hint)


def string(value: object) -> str:
    """Any field may hold any JSON value, so each is read through one of these three."""
    return value if isinstance(value, str) else ""


def table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def members(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def moment_of(value: object) -> float | None:
    """Seconds since the epoch, from a date or from seconds or milliseconds."""
    if isinstance(value, int | float):
        return next((value / unit for unit in (1, 1000) if 1e8 * unit < value < 1e10 * unit), None)
    try:
        return timestamp(string(value))
    except OverflowError:
        return None


def spoken_blocks(scan: Scan, content: object) -> list[str]:
    """The text of a message's content, which is a string or a list of blocks. Other blocks are counted."""
    texts = []
    for block in [content] if isinstance(content, str) else members(content):
        kind = string(table(block).get("type"))
        if isinstance(block, str):
            texts.append(block)
        elif kind.lower() in ("text", "input_text", "output_text") or (not kind and "text" in table(block)):
            texts.append(string(block.get("text")))
        else:
            scan.skip_type("blocks", kind)
    return [text for text in texts if text and not text.isspace()]

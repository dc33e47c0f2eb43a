"""Walking a JSON document of any size: containers are entered, and only their members are decoded whole."""

from __future__ import annotations

import json

from memvault.core.text.patterns import pattern
from memvault.core.text.tokens import count_tokens
from memvault.features.transcripts.readers.scan import MAX_RECORD_CHARS, too_long

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

CHUNK = 256 * 1024
_MARGIN = 40  # A number or an escape this near the end of the buffer may go on in the next chunk.
_NOT_SPACE = pattern(r"[^ \t\r\n]")

DECODER = json.JSONDecoder(strict=False)


class BrokenJson(ValueError):
    """The document is cut off or damaged from here on."""


class JsonStream:
    def __init__(self, read: Callable[[int], str], name: str) -> None:
        self._read = read
        self._name = name
        self._buffer = ""
        self._at = 0
        self._ended = False
        self._counted = 0  # How much of the buffer `_tokens` covers.
        self._tokens = 0

    def tokens(self) -> int:
        """The size of what has been consumed since the last call."""
        tokens = self._tokens + count_tokens(self._buffer[self._counted : self._at])
        self._tokens, self._counted = 0, self._at
        return tokens

    def peek(self) -> str:
        """The next character that is no whitespace; empty at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if self._ended:
                return ""
            self._fill()
        self._at = found.start()
        return found[0]

    def value(self) -> object:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._at)
                if self._ended or end + _MARGIN < len(self._buffer):
                    self._at = end
                    return value
            except json.JSONDecodeError as error:
                unfinished = error.pos + _MARGIN >= len(self._buffer) or error.msg.startswith("Unterminated")
                if self._ended or not unfinished:
                    raise BrokenJson from None
            except (ValueError, RecursionError):
                raise BrokenJson from None
            if len(self._buffer) - self._at > MAX_RECORD_CHARS:
                raise too_long(f"One message in {self._name}", "Remove that message from a copy of the export.")
            self._fill()

    def elements(self) -> Iterator[None]:
        """Stops at each element of an array, which the caller must consume."""
        return self._members("[", "]")

    def fields(self) -> Iterator[str]:
        """Stops after each key of an object. The caller must consume its value."""
        for _ in self._members("{", "}"):
            if not isinstance(key := self.value(), str):
                raise BrokenJson
            self._take(":")
            yield key

    def _members(self, opener: str, closer: str) -> Iterator[None]:
        self._take(opener)
        while self.peek() != closer:
            yield
            if self.peek() != closer:
                self._take(",")
        self._at += 1

    def _take(self, char: str) -> None:
        if self.peek() != char:
            raise BrokenJson
        self._at += 1

    def _fill(self) -> None:
        """Doubles what is unread, so that a long value is decoded only a few times."""
        self._tokens = self.tokens()
        self._buffer, self._at, self._counted = self._buffer[self._at :], 0, 0
        unread = len(self._buffer)
        more = self._read(max(CHUNK, min(unread, MAX_RECORD_CHARS - unread)))
        self._buffer += more
        self._ended = not more

"""Erasing a text in every form that memvault gives it, and finding one of which only a hash is kept. No I/O."""

from __future__ import annotations

import re

from memvault.core.text.digests import digest
from memvault.core.text.patterns import pattern

PURGED = "(purged)"
_MIN_CUT = 4  # A shorter beginning gives nothing away, and would match by chance.
_SPACE = r"(?:\s|\\[nrt]|\\)+"
# What memvault adds to a note: `rev`, a block id, a signal's header and an episode's stamp.
_STRUCTURE = pattern(
    r"(?m)^<!-- rev .*?-->|(?<=\s)\^[A-Za-z0-9-]+-[0-9a-f]{6,16}(?:-[0-9a-f]{4})?(?=\s*$)"
    r"|^- `\d+ [a-z]+(?: [a-z]+=[\w-]+)* check=[0-9a-f]{8}`|^shelve_id: \"?[0-9a-f]{16}\b"
)
_CUT_ANYWHERE = pattern("…")
_CUT_IN_CHANGE_LOG = pattern(r"…(?= \^log-)")


def canonical(text: str) -> str:
    """What is left the same by Markdown's escapes, an item's indentation and a view's single line."""
    return " ".join(text.replace("\\", "").split())


def outside_structure(text: str, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Without those that lie wholly in what memvault added, where a match is only chance."""
    if not spans:
        return spans
    added = bytearray(len(text))
    for match in _STRUCTURE.finditer(text):
        added[match.start() : match.end()] = b"\1" * len(match[0])
    return [(start, end) for start, end in spans if 0 in added[start:end]]


class Eraser:
    def __init__(self, text: str) -> None:
        self.text = canonical(text)
        words = (r"\\*".join(map(_spellings, word)) for word in self.text.split(" "))
        escape = "" if self.text[0].isalnum() and self.text[0].isascii() else r"(?<!\\)\\*"
        self._pattern = re.compile(escape + _SPACE.join(words))

    def spans(self, text: str, *, derived: bool = False) -> list[tuple[int, int]]:
        """Where it stands, never inside a note's structure.

        A beginning that was cut off counts in a Change Log, and anywhere in `derived` text.
        """
        spans = outside_structure(text, [match.span() for match in self._pattern.finditer(text)])
        if "…" in text:
            cuts = (_CUT_ANYWHERE if derived else _CUT_IN_CHANGE_LOG).finditer(text)
            spans += filter(None, (self._beginning(text, cut.start()) for cut in cuts))
        return spans

    def _beginning(self, text: str, end: int) -> tuple[int, int] | None:
        start = text.find(self.text[0], max(text.rfind("\n", 0, end) + 1, end - 600), end)
        while start >= 0:
            shown = canonical(text[start:end])
            if len(shown) >= _MIN_CUT and self.text.startswith(shown):
                return start, end
            start = text.find(self.text[0], start + 1, end)
        return None


def _spellings(char: str) -> str:
    """The character itself, or as JSON may write it."""
    if char.isascii():
        return re.escape(char)
    units = char.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    escaped = r"\\+".join(f"u(?i:{unit})" for unit in units)
    return rf"(?:{re.escape(char)}|(?<=\\){escaped})"


def erase(text: str, spans: list[tuple[int, int]]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], PURGED]
        done = max(done, end)
    return "".join(parts) + text[done:]


class Fingerprint:
    """A salted hash and a length, by which a text is known again.

    Hashing every window of a vault would take minutes. So the hash's first byte depends on only
    three bytes of the window, and is worked out for all windows at once; one in 256 is then hashed.
    """

    def __init__(self, salt: str, length: int, hashed: str = "") -> None:
        self.salt, self.length, self.hash = salt, length, hashed
        self._tables = [bytes.fromhex("".join(digest(f"{salt} {n} {k}", 128) for k in range(4))) for n in range(3)]

    @classmethod
    def of(cls, text: str, salt: str) -> Fingerprint:
        data = canonical_bytes(text)
        made = cls(salt, len(data))
        made.hash = made._sieve(data).hex() + made._digest(data)
        return made

    def find(self, data: bytes) -> str | None:
        """The text itself, if `data`, which is canonical, holds it."""
        sieve, mark = self._sieve(data), bytes.fromhex(self.hash[:2])
        at = sieve.find(mark)
        while at >= 0:
            if self._digest(window := data[at : at + self.length]) == self.hash[2:]:
                return window.decode(errors="replace")
            at = sieve.find(mark, at + 1)
        return None

    def _digest(self, window: bytes) -> str:
        return digest(self.salt + window.decode("latin-1"), 32)

    def _sieve(self, data: bytes) -> bytes:
        windows, mixed = max(0, len(data) - self.length + 1), 0
        for table, offset in zip(self._tables, (0, self.length // 2, self.length - 1), strict=True):
            mixed ^= int.from_bytes(data[offset : offset + windows].translate(table))
        return mixed.to_bytes(windows)


def canonical_bytes(text: str) -> bytes:
    return canonical(text).encode(errors="replace")

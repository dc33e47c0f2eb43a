"""The files and lines that a source cites, and fingerprints by which they are known again. No I/O."""

from __future__ import annotations

from itertools import accumulate
from zlib import crc32

from memvault.core.text.digests import digest
from memvault.core.text.patterns import pattern
from memvault.records import Record

# `src/pay.py`, `src/pay.py:88`, `src/pay.py:88-120`, `src/pay.py:88:4`, `src/pay.py#L88-L120`, `src/pay.py::test_x`.
_CITATION = pattern(
    r"((?:[A-Za-z]:[\\/])?[^:#]+?)(?:(?::L?|#L)(\d{1,7})(?::\d+)?(?:[-–]L?(\d{1,7}))?|::?[^\W\d][\w.:]*)?[.:]?"
)
_SEPARATOR = pattern(r"""[\s,;`'"，；、]+""")
_SKETCH_LINES = 4
_TELLING_LENGTH = 12  # A shorter line, such as `import os`, is in too many files to tell one from another.


class Citation(Record):
    path: str  # As it was typed, with forward slashes.
    first: int = 0  # 0: the whole file.
    last: int = 0

    @property
    def mark(self) -> str:
        """Ties a fingerprint to its citation, so that it is ignored once someone types another source."""
        return digest(f"{self.path}:{self.first}-{self.last}", 4)


def cited(source: str) -> tuple[Citation, ...]:
    """Whatever in a source could name a file. A path may hold spaces, so the whole text is tried too."""
    words = [word for word in _SEPARATOR.split(source) if word and "://" not in word]
    whole = [source.strip("` ")] if len(words) > 1 and "://" not in source else []
    enclosed = (word.strip("()[]<>") if word[0] in "([<" else word.rstrip(")]>") for word in words)
    citations = []
    for found in filter(None, map(_CITATION.fullmatch, dict.fromkeys((*whole, *enclosed)))):
        first = int(found[2] or 0)
        citations.append(Citation(found[1].replace("\\", "/"), first, int(found[3] or first)))
    return tuple(citations)


class Lines:
    """A file's lines with all white space taken out, so that indenting, wrapping and line ends change nothing."""

    def __init__(self, text: str) -> None:
        lines = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")
        self.lines = ["".join(line.split()) for line in lines]

    def fingerprint(self, first: int, last: int) -> tuple[int, str]:
        """The length and hash of those lines together."""
        text = "".join(self.lines[first - 1 : last])
        return len(text), digest(text, 10)

    def holds(self, length: int, hashed: str) -> bool:
        """Whether some run of whole lines has that fingerprint."""
        text, ends = "".join(self.lines), {0, *accumulate(map(len, self.lines))}
        return any(digest(text[start : start + length], 10) == hashed for start in ends if start + length in ends)

    def sketch(self) -> str:
        """Short hashes of a few lines, chosen by their hashes, by which the file is known under a new name."""
        telling = {line for line in self.lines if len(line) >= _TELLING_LENGTH} or set(self.lines) - {""}
        return "".join(f"{hashed & 0xFFFF:04x}" for hashed in sorted(map(_hash, telling))[:_SKETCH_LINES])

    def likeness(self, sketch: str) -> float:
        """The share of a sketch's lines that are here."""
        here = {f"{_hash(line) & 0xFFFF:04x}" for line in self.lines}
        wanted = [sketch[at : at + 4] for at in range(0, len(sketch), 4)]
        return sum(hashed in here for hashed in wanted) / len(wanted) if wanted else 0.0


def _hash(line: str) -> int:
    return crc32(line.encode(errors="replace"))

"""A list of strings that are decoded only when they are used, since a call needs a few of an index's thousands."""

from __future__ import annotations

from itertools import accumulate

_ANY_CHARACTER = "surrogatepass"


class Texts:
    def __init__(self, data: bytes | memoryview = b"", lengths: list[int] | None = None) -> None:
        """Takes what `saved` gave."""
        self._data, self._lengths = data, lengths or []
        self._starts = list(accumulate(self._lengths, initial=0))
        self._count = len(self._lengths)
        self._read: dict[int, str] = {}
        self._changed: set[int] = set()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, n: int) -> str:
        if n not in self._read:
            if not 0 <= n < self._count:
                raise IndexError(n)
            self._read[n] = str(self._data[self._starts[n] : self._starts[n + 1]], "utf-8", _ANY_CHARACTER)
        return self._read[n]

    def __setitem__(self, n: int, text: str) -> None:
        self._read[n] = text
        self._changed.add(n)

    def append(self, text: str) -> None:
        self[self._count] = text
        self._count += 1

    def pop(self) -> None:
        self._count -= 1
        self._read.pop(self._count, None)
        self._changed.discard(self._count)

    def saved(self) -> tuple[list[bytes | memoryview], list[int]]:
        """Pieces that, joined, are all of them in a row; and the length of each. Unchanged runs are not copied."""
        pieces: list[bytes | memoryview] = []
        lengths: list[int] = []
        for n in (*sorted(self._changed), self._count):
            if (first := len(lengths)) < n:
                pieces.append(self._data[self._starts[first] : self._starts[n]])
                lengths += self._lengths[first:n]
            if n < self._count:
                pieces.append(self._read[n].encode(errors=_ANY_CHARACTER))
                lengths.append(len(pieces[-1]))
        return pieces, lengths
